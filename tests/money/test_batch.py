"""The Batch API. Each `bench.run` is a new client, which knows only what the run folder says."""

import json
import math

import pytest

import lexeval
from lexeval.cli import main
from lexeval.errors import BudgetError, InputError, SetupError
from lexeval.models import batch
from tests.fake_openai import Broken, Error, Reply
from tests.money.test_faults import ADAPTED, BLANK, TOO_LONG, reasoning_model


def sizes(server):
    return [len(server.batches.lines(made)) for made in server.batches.made.values()]


def visit(bench, server, **options):
    """End the batches that are running, and run the command once; those that it submits keep running."""
    running = [made for made in server.batches.made.values() if made["status"] == "in_progress"]
    server.batches.ending = lambda made: "completed" if made in running else None
    return bench.run(batch=True, **options)


def once(server, name, fault):
    faults = [fault]
    server.batches.fault = lambda called: faults.pop() if called == name and faults else None


def test_submit_leave_and_pick_up_later_at_half_price(bench, server, capsys):
    server.batches.ending = None
    for _ in range(2):
        assert main(bench.argv("--budget", 1, "--batch")) == 3
        assert "batch_0 is in progress. Run the same command later" in capsys.readouterr().err
    spend = lexeval.load_run("run").spend
    assert (spend.usd, spend.pending_usd) == (0, pytest.approx(bench.estimate(cache=False) / 2))
    server.batches.ending = "completed"
    assert main(bench.argv("--budget", 1, "--batch")) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["micro_f1"] == 1 and result["cost_usd"] == pytest.approx(server.bill)
    assert sizes(server) == [40] and all(call.batch for call in server.calls)
    assert bench.run(out="live").complete and len(server.calls) == 40


def test_wait_polls_until_the_end(bench, server):
    looks = []
    server.batches.ending = lambda made: looks.append(made) or ("completed" if len(looks) == 3 else None)
    assert bench.run(batch=True, wait=True).complete and sizes(server) == [40]


@pytest.mark.parametrize(("limit", "value"), [("MAX_REQUESTS", 15), ("MAX_BYTES", 30_000)])
def test_batches_are_split_by_the_limits(bench, server, monkeypatch, limit, value):
    monkeypatch.setattr(batch, limit, value)
    assert bench.run(batch=True).scores.micro_f1 == 1
    lengths = [len(server.batches.files[made["input_file_id"]]) for made in server.batches.made.values()]
    assert max(sizes(server) if limit == "MAX_REQUESTS" else lengths) <= value and sum(sizes(server)) == 40


def test_saved_and_equal_prompts_are_left_out_of_a_batch(bench, server):
    bench.write([f"Clause #{i % 10}#." for i in range(40)])
    bench.run(n=1, out="live")
    assert bench.run(batch=True).answered == 40 and sizes(server) == [9]


def test_the_cap_holds_while_a_batch_is_open_and_after_it(bench, server):
    server.answer = Reply("Notices", tokens=math.inf)
    budget = bench.estimate(batch=True) / 2
    server.batches.ending = None
    for _ in range(2):
        bench.run(batch=True, budget=budget)
    assert len(sizes(server)) == 1
    server.batches.ending = "completed"
    run = bench.run(batch=True, budget=budget)
    assert isinstance(run.stopped, BudgetError) and 0.9 * budget < server.bill <= budget
    assert bench.run(batch=True, budget=2 * budget).complete and len(server.calls) == 40


def test_one_cap_covers_the_batches_of_all_tasks(bench, server):
    server.answer = Reply(refusal="No.", tokens=math.inf)
    options = {"data": "sample", "n": 6, "batch": True}
    budget = bench.estimate("all", **options) / 2
    runs = bench.run("all", budget=budget, **options)
    assert 0.8 * budget < server.bill <= budget and {run.answered for run in runs.values()} <= {2, 3, 4}


def test_failed_lines_are_submitted_again_a_bounded_number_of_times(bench, server):
    server.fault = lambda call: (
        Error(500) if bench.row(call) == 3 or (bench.row(call) < 8 and not call.attempt) else None
    )
    run = bench.run(batch=True, retries=2)
    assert sizes(server) == [40, 8, 1] and run.outcomes == {"ok": 39, "failed": 1}
    assert run.cost_usd == pytest.approx(server.bill)


def test_a_line_missing_from_the_results_counts_as_spent(bench, server):
    server.fault = lambda call: Broken("cut") if call.number == 0 else None
    run = bench.run(batch=True)
    assert run.complete and run.spend.lost_requests == 1 and run.cost_usd >= server.bill


def test_an_expired_batch_is_paid_for_its_answers_and_the_rest_go_again(bench, server):
    server.batches.ending = lambda made: "expired" if made["id"] == "batch_0" else "completed"
    run = bench.run(batch=True)
    assert sizes(server) == [40, 20] and run.scores.micro_f1 == 1 and run.cost_usd == pytest.approx(server.bill)


def test_a_batch_that_someone_cancelled_is_not_submitted_again_unasked(bench, server):
    server.batches.ending = "cancelled"
    run = bench.run(batch=True)
    assert "batch_0 is cancelled" in str(run.stopped) and run.answered == 20 and sizes(server) == [40]
    server.batches.ending = "completed"
    assert bench.run(batch=True).complete and len(server.calls) == 40


def test_a_batch_too_large_for_the_accounts_queue_goes_in_parts(bench, server):
    server.batches.ending = lambda made: "failed" if len(server.batches.lines(made)) > 12 else "completed"
    run = bench.run(batch=True, retries=0)
    assert sizes(server) == [40, 20, 10, 10, 10, 10] and run.complete and run.cost_usd == pytest.approx(server.bill)


def test_a_queue_filled_by_other_work_stops_the_run_and_sets_no_lasting_limit(bench, server):
    server.batches.ending = "failed"
    with pytest.raises(SetupError, match="enqueued token limit"):
        bench.run(batch=True)
    server.batches.ending = "completed"
    assert bench.run(batch=True).complete and sizes(server)[-2:] == [1, 40]


@pytest.mark.parametrize("name", ["upload", "create", "retrieve", "download"])
@pytest.mark.parametrize("fault", [Error(500), Broken("reset"), Broken("html"), Broken("cut")], ids=range(4))
def test_a_fault_in_any_call_never_makes_a_batch_twice(bench, server, name, fault):
    once(server, name, fault)
    assert bench.run(batch=True, n=3).scores.micro_f1 == 1 and sizes(server) == [3]


@pytest.mark.parametrize("create", [Broken("reset"), Error(500)], ids=["made", "not made"])
def test_a_rerun_finds_out_whether_a_batch_was_made(bench, server, create):
    server.batches.fault = {"create": create, "list": Error(500)}.get
    assert bench.run(batch=True, retries=0).spend.pending_usd > 0
    server.batches.fault = {}.get
    run = bench.run(batch=True)
    assert run.complete and sizes(server) == [40] and run.cost_usd == pytest.approx(server.bill)


def test_a_server_without_a_batch_api_says_so_and_holds_nothing(bench, server):
    server.batches.fault = {"create": Error(404)}.get
    with pytest.raises(SetupError, match="has no Batch API"):
        bench.run(batch=True)
    assert bench.run().cost_usd == pytest.approx(server.bill)


@pytest.mark.parametrize(
    ("options", "said"), [({}, "Add --batch"), ({"batch": True, "cache": False}, "Choose another --out")]
)
def test_an_open_batch_cannot_be_forgotten(bench, server, options, said):
    server.batches.ending = None
    bench.run(batch=True)
    with pytest.raises(InputError, match=said):
        bench.run(**options)


def test_a_batch_is_accounted_for_even_if_another_run_has_answered_its_prompts(bench, server):
    visit(bench, server)
    live = bench.run(out="live")
    run = visit(bench, server)
    assert run.spend.pending_usd == 0 and run.cost_usd + live.cost_usd == pytest.approx(server.bill)


def test_rejected_parameters_are_remembered_from_visit_to_visit(bench, server):
    server.fault = reasoning_model
    runs = [visit(bench, server) for _ in range(5)]
    assert runs[-1].complete and sizes(server) == [40, 8, 8, 32]
    assert runs[-1].record.served.parameters == [ADAPTED]


def test_a_reasoning_model_is_not_paid_for_a_whole_batch_of_blanks(bench, server):
    server.fault, server.answer = reasoning_model, BLANK
    run = bench.run(batch=True, max_output=100)
    assert "--max-output" in str(run.stopped) and sum(call.usd > 0 for call in server.calls) == 8


def test_a_line_too_long_is_cut_further_in_the_next_batch(bench, server):
    bench.write(["Clause #0#. " + "The parties so agree. " * 120, "Clause #1#."])
    server.fault = lambda call: TOO_LONG if len(call.prompt) > 4000 else None
    runs = [visit(bench, server, n="all", cache=False) for _ in range(3)]
    assert runs[-1].complete and runs[-1].truncated == [True, False]
