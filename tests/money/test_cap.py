"""The server's own bill never passes the budget."""

import json
import math
import random
import re
from pathlib import Path

import pytest

import lexeval
from lexeval import tax
from lexeval.cli import main
from lexeval.errors import BudgetError, InputError
from tests.fake_openai import Broken, Error, Reply

WHOLE_ALLOWANCE = Reply("Notices", tokens=math.inf)


def needed(run):
    return float(re.search(r"--budget ([\d.]+) to finish", str(run.stopped))[1])


def test_the_cost_is_the_servers_bill_with_cached_and_reasoning_tokens(bench, server):
    server.answer = lambda call: Reply("Notices", reasoning=call.number, cached=25 * call.number)
    run = bench.run()
    assert run.complete
    assert run.cost_usd == pytest.approx(server.bill, rel=1e-12)
    assert (run.spend.requests, run.spend.lost_usd) == (40, 0)


def test_requests_carry_temperature_0_and_100_tokens(bench, server):
    assert bench.run().scores.micro_f1 == 1
    assert all(call.body.keys() == {"model", "messages", "temperature", "max_tokens"} for call in server.calls)
    assert {(call.body["temperature"], call.body["max_tokens"]) for call in server.calls} == {(0, 100)}


@pytest.mark.parametrize("concurrency", [1, 7, 64])
def test_the_cap_holds_and_is_used_up_at_any_concurrency(bench, server, concurrency):
    server.answer, server.latency = WHOLE_ALLOWANCE, 0.005
    budget = bench.estimate() / 2
    run = bench.run(budget=budget, concurrency=concurrency)
    assert isinstance(run.stopped, BudgetError)
    assert budget - 1.1 * max(call.usd for call in server.calls) < server.bill <= budget
    assert run.answered == len(server.calls)


@pytest.mark.parametrize("seed", range(3))
def test_the_cap_holds_across_retries_and_resumes_under_every_fault_at_once(bench, server, seed):
    faults = [Broken(how) for how in ("reset", "html", "cut", "half_json")]
    faults += [Error(429), Error(500), Error(504, billed=True), Reply("Notices", tokens=math.inf, usage=False)]
    luck, step = random.Random(seed), bench.estimate() / 2
    server.answer, server.latency = WHOLE_ALLOWANCE, lambda call: luck.random() / 100
    server.fault = lambda call: luck.choice(faults) if luck.random() < 0.35 else None
    for budget in (step, step, 2 * step, 20 * step):
        run = bench.run(budget=budget, retries=20)
        assert server.bill <= run.cost_usd + 1e-12 <= budget + 2e-12
    assert run.complete
    assert run.spend.lost_requests == sum(not call.answered and call.usd > 0 for call in server.calls) > 0


def test_one_cap_covers_all_tasks_and_leaves_a_share_of_each(bench, server):
    server.answer = Reply(refusal="No.", tokens=math.inf)
    budget = bench.estimate("all", data="sample", n=8) / 2
    for _ in range(2):
        runs = bench.run("all", data="sample", n=8, budget=budget)
        assert 0.85 * budget < server.bill <= budget
    assert runs.cost_usd == pytest.approx(server.bill)
    assert len(runs) == 7 and {run.answered for run in runs.values()} <= {3, 4, 5}
    assert bench.run("all", data="sample", n=8, budget=needed(runs)).complete
    assert len(server.calls) == len(set(server.prompts)) == 56


@pytest.mark.parametrize("options", [{}, {"structured": True}, {"repeats": 2, "max_output": 7}])
def test_a_budget_of_the_estimate_always_finishes(bench, server, options):
    server.answer = WHOLE_ALLOWANCE
    most = bench.estimate(**options)
    assert bench.run(budget=most, **options).complete
    assert 0.9 * most < server.bill <= most
    assert not [warning for warning in bench.warnings if "estimate" in warning]


@pytest.mark.parametrize("task", ["ledgar", "unfair_tos", "case_hold"])
def test_the_estimate_by_the_real_vocabulary_is_within_a_percent_above_the_bill(server, shared, task):
    server.answer, server.price = Reply(refusal="No.", tokens=math.inf), (0.15, 0.6)
    options = {"model": "gpt-4o-mini", "data": shared / "lexglue", "n": 40}
    most = lexeval.estimate(task, **options).max_cost_usd
    run = lexeval.evaluate(task, budget=most, progress=False, **options)
    assert run.complete and run.cost_usd == pytest.approx(server.bill)
    assert 0.99 * most < server.bill <= most


def test_requests_in_flight_settle_before_the_cap_is_called_reached(bench, server):
    """The worst case of four requests fills this budget, and the real cost of all forty does not."""
    server.price, server.latency = (0, 1000), 0.005
    run = bench.run(budget=0.4, concurrency=64)
    assert run.complete and server.bill == pytest.approx(40 * 7 / 1000)
    assert max(call.in_flight for call in server.calls) <= 4


def test_a_short_budget_is_said_before_the_first_request(bench, server, capsys):
    said = []
    server.fault = lambda call: said.append(capsys.readouterr().err)
    main(bench.argv("--budget", 0.01))
    assert re.search(r"warning: the estimate, at most \$0\.\d+, is over the \$0\.01 budget", said[0])


def test_the_cap_gives_exit_3_a_partial_score_and_the_sum_to_finish(bench, server, capsys):
    assert main(bench.argv("--budget", 0.02)) == 3
    out, err = capsys.readouterr()
    result, answered = json.loads(out), len(server.calls)
    assert (result["n"], result["answered"], result["complete"], result["micro_f1"]) == (40, answered, False, 1)
    assert f"stopped at the $0.02 budget with {answered} of 40 answered" in err
    assert main(bench.argv("--budget", re.search(r"--budget ([\d.]+) to finish", err)[1])) == 0
    assert json.loads(capsys.readouterr().out)["cost_usd"] == pytest.approx(server.bill)
    assert sorted(bench.rows_sent) == list(range(40))


def test_the_part_is_the_start_of_one_seeded_order_whatever_the_concurrency(bench, server):
    bench.run(concurrency=1, n="all")
    order, budget = bench.rows_sent, server.bill / 2
    assert order != sorted(order)
    server.calls.clear()
    bench.run(concurrency=64, n="all", budget=budget, cache=False)
    assert set(bench.rows_sent) == set(order[: len(server.calls)]) and 10 < len(server.calls) < 30
    server.calls.clear()
    bench.run(concurrency=1, n="all", seed=1, cache=False, out="other")
    assert bench.rows_sent != order


def test_a_reply_without_usage_counts_at_its_worst_case(bench, server):
    server.answer = Reply("Notices", usage=False)
    run = bench.run()
    assert run.cost_usd == pytest.approx(bench.estimate(cache=False)) and run.spend.unmetered_requests == 40


def test_a_budget_below_one_request_sends_nothing(bench, server):
    run = bench.run(budget=0)
    assert isinstance(run.stopped, BudgetError) and run.answered == 0 and not server.calls


def test_a_priced_model_needs_a_budget_and_is_told_one(bench, server):
    with pytest.raises(InputError, match=r"Add --budget [\d.]+") as refusal:
        bench.run(budget=None)
    assert not server.calls
    assert bench.run(budget=float(re.search(r"--budget ([\d.]+)", str(refusal.value))[1])).complete


def test_the_budget_can_be_asked_for(bench, server):
    asked = []
    run = bench.run(budget=None, ask_budget=lambda most: asked.append(most) or 0.01)
    assert asked == [pytest.approx(bench.estimate(cache=False))]
    assert isinstance(run.stopped, BudgetError) and 0 < server.bill <= 0.01


def test_a_server_that_adds_a_prompt_of_its_own_is_allowed_for_also_on_resuming(bench, server):
    server.answer, server.count = WHOLE_ALLOWANCE, lambda model, text: len(text) + 20_000
    bench.run(budget=0.1)
    assert sum("the estimate is too low" in warning for warning in bench.warnings) == 1
    run = bench.run(budget=0.1)
    assert 0.07 < server.bill <= 0.1
    assert bench.run(budget=needed(run)).complete


def test_the_cap_of_a_study_covers_the_arms_that_are_left_out(bench, server):
    server.answer = WHOLE_ALLOWANCE
    budget = 2.5 * bench.estimate(n=10)
    for models in ("ab", "ac", "de"):
        study = bench.study(*models, n=10, budget=budget)
        assert study.cost_usd == pytest.approx(server.bill) and server.bill <= budget
    assert isinstance(study.stopped, BudgetError) and "left out this time" in str(study)
    assert lexeval.load_run("st").to_json()["cost_usd"] == pytest.approx(server.bill)
    assert bench.study("d", "e", n=10, budget=needed(study)).complete


def test_an_arm_that_is_left_out_counts_even_without_its_ledger(bench, server):
    server.answer = WHOLE_ALLOWANCE
    budget = 1.5 * bench.estimate(n=10)
    bench.study("a", n=10, budget=budget)
    for ledger in Path("st").glob("*/ledger.jsonl"):
        ledger.unlink()
    assert bench.study("b", n=10, budget=budget).cost_usd == pytest.approx(server.bill)
    assert server.bill <= budget


def test_the_cap_of_a_tax_grid_covers_the_runs_that_are_left_out(bench, server):
    server.answer = Reply("Answer: (1)", tokens=math.inf)
    options = {"exam": "cfr", "n": 2, "price": server.price, "out": "grid", "progress": False}
    tax.grid(model=["a", "b"], budget=1, **options)
    budget = 1.5 * server.bill
    with pytest.warns(lexeval.errors.LexevalWarning):
        grid = tax.grid(model=["c", "d"], budget=budget, **options)
    assert server.bill <= budget and grid.to_json()["cost_usd"] == pytest.approx(server.bill)


def test_the_open_batch_of_an_arm_that_is_left_out_stays_reserved(bench, server):
    server.answer, server.batches.ending = WHOLE_ALLOWANCE, None
    budget = 1.5 * bench.estimate(n=10, batch=True)
    bench.study("a", n=10, batch=True, budget=budget)
    assert "Their batches are not billed yet" in str(bench.study("b", n=10, budget=budget))
    server.batches.ending = "completed"
    assert bench.study("a", n=10, batch=True, budget=budget).cost_usd == pytest.approx(server.bill)
    assert server.bill <= budget
