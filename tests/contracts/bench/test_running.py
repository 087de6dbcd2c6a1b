"""Whole runs with scripted models. Their scores test the scoring, and are no model's."""

import asyncio
import json
from collections import Counter
from datetime import date
from pathlib import Path

import pytest
from scipy.stats import binomtest

from lexeval.contracts import Limits, Store, estimate_bench, run_bench
from lexeval.contracts.agent.answerer import Answerer
from lexeval.contracts.agent.toolbox import Toolbox
from lexeval.contracts.bench.items import RETRIEVAL
from lexeval.contracts.bench.known import KnownAnswers
from lexeval.contracts.bench.queryset import draw
from lexeval.contracts.synthetic import build_store, known_facts
from lexeval.errors import InputError, LexevalWarning
from lexeval.models.embeddings import DEFAULT
from tests.contracts.agent.scripted import MODEL, block, right_program, wants_program, write_store
from tests.contracts.drafts import master
from tests.fake_openai import Error, Reply
from tests.helpers import read_jsonl

QUICK = MODEL | {"n": 1, "progress": False}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with build_store(tmp_path_factory.mktemp("bench"), families=6, workers=1) as built:
        yield built


def capable(call):
    return block(right_program(call)) if wants_program(call) else f"True. Text {len(call.prompt)}."


def means(result, task, system="agent"):
    return {metric: round(score.mean, 6) for metric, score in result.means(task, system).items()}


def test_right_programs_score_in_full_and_a_yes_man_has_poor_precision(store, server):
    server.answer = capable
    estimate = estimate_bench(store, **QUICK)
    assert not server.calls and not Path("runs").exists()
    result = run_bench(store, encoder=DEFAULT, **QUICK | {"budget": 2})
    assert (result.n, result.complete, result.repairs) == (66, True, Counter())
    for task in RETRIEVAL:
        assert means(result, task) == {"hit_rate": 1, "precision": 1}
        assert task == "clause" or means(result, task, "agent_on_known")["hit_rate"] == 1
    assert means(result, "summarise") == means(result, "compare") == {"bertscore_f1": 1}
    assert 0 < means(result, "compare", "baseline")["bertscore_f1"] < 1
    assert means(result, "explore", "baseline")["hit_rate"] == 1
    assert means(result, "explore", "baseline")["precision"] <= 0.6
    assert means(result, "termination", "baseline") == {"hit_rate": 0}
    assert result.cost_usd == pytest.approx(server.bill) and server.bill <= estimate.max_cost_usd
    assert len(server.calls) == sum(part.requests for part in estimate.costs if "repairs" not in part.setting)
    assert "94.4" in repr(result) and "synthetic" in repr(result)
    assert len(read_jsonl(result.folder / "results.jsonl")) == 66


def test_returning_everything_hits_all_and_is_caught_by_precision(store, server):
    server.answer = block("find_contracts()")
    result = run_bench(store, tasks="explore", baseline=False, **QUICK)
    sizes = [outcome.script_on_known.tally.true for outcome in result.trials]
    assert means(result, "explore") == {"hit_rate": 1, "precision": round(sum(sizes) / len(sizes) / len(store), 6)}


def test_repairs_are_counted_no_answer_is_a_miss_and_the_estimate_covers_the_worst(store, server):
    def answer(call):
        hopeless = "custodian" in call.messages[1]["content"]
        return Reply(block("x = ("), tokens=1024) if hopeless or len(call.messages) == 2 else block(right_program(call))

    server.answer = answer
    options = QUICK | {"tasks": "masters", "baseline": False}
    most = estimate_bench(store, **options).max_cost_usd
    result = run_bench(store, **options)
    assert result.repairs == {("static", "syntax"): 3 * 3 + 3}
    assert means(result, "masters") == {"hit_rate": 0.5, "precision": 1}
    wilson = binomtest(3, 6).proportion_ci(method="wilson")
    assert result.means("masters")["hit_rate"].ci == pytest.approx(tuple(wilson), abs=1e-6)
    masters = result.to_json()["tasks"]["masters"]
    assert (masters["first_attempt"], masters["repaired"], masters["no_answer"]) == (0, 3, 3)
    assert masters["agent_usd"] == pytest.approx(server.bill) and server.bill <= most


def test_known_facts_catch_an_error_that_the_scripts_share(tmp_path, server):
    server.answer = capable
    with build_store(tmp_path / "wrong", families=2, workers=1) as wrong:
        known = json.loads((file := wrong.folder / "known.json").read_text())
        for facts in known["contracts"].values():
            facts["master_date"] = "1990-01-01"
        file.write_text(json.dumps(known))
        result = run_bench(wrong, tasks="master_dates", baseline=False, **QUICK)
    assert [means(result, "master_dates", each)["hit_rate"] for each in ("agent", "agent_on_known")] == [1, 0]


def test_a_run_stops_at_its_cap_and_resumes_without_paying_twice(store, server, cli):
    server.answer = capable
    command = ("contracts", "bench", "--store", store.folder, "-n", 1, "--tasks", "explore,parties", "--json")
    command += ("--model", "gpt-4o-mini", "--price", "1,2")
    first = cli(*command, "--budget", 0.03, "--concurrency", 2)
    assert (first.code, first.json["complete"]) == (3, False) and 0 < first.json["answered"] < 12
    assert "Estimate" in first.err and "to finish" in first.err and server.bill <= 0.03
    second = cli(*command, "--budget", 1)
    assert (second.code, second.json["answered"], second.json["run_dir"]) == (0, 12, first.json["run_dir"])
    assert len(set(server.prompts)) == len(server.prompts)
    assert second.json["cost_usd"] == pytest.approx(server.bill)


def test_the_estimate_of_a_resumed_run_counts_only_the_requests_left(store, server):
    server.answer = capable
    options = QUICK | {"tasks": "explore,law", "concurrency": 1, "attempts": 1}

    def left():
        return sum(part.requests for part in estimate_bench(store, **options).costs)

    whole = left()
    with pytest.warns(LexevalWarning, match="budget"):
        run_bench(store, **options | {"budget": 0.05})
    assert 0 < left() == whole - len(server.calls) < whole
    assert run_bench(store, **options).complete and len(server.calls) == whole
    assert (left(), estimate_bench(store, **options | {"attempts": 3}).max_cost_usd) == (0, 0)


def test_the_facts_as_signed_are_wrong_answers_to_the_questions_of_today(store, server):
    def as_signed(call):
        ends = "[each['termination_date'] for each in get_termination_dates(contracts)]"
        return block(right_program(call).replace("get_termination_dates(contracts)", ends))

    server.answer = as_signed
    result = run_bench(store, tasks="termination,current_term", baseline=False, **QUICK | {"n": 3})
    assert means(result, "current_term")["hit_rate"] < means(result, "termination")["hit_rate"] == 1


def test_the_scripts_agree_with_the_generator_on_what_holds_today(sample):
    engine = Answerer(sample, Toolbox(), Limits(), day := date(2027, 1, 15))
    cases = asyncio.run(draw(engine, ["current_term", "due", "law"], 3, 1))
    known = KnownAnswers(known_facts(sample), [name for case in cases for name in case.query.entities.values()], day)
    assert len(cases) > 40 and [case.truth for case in cases] == [known.items(case.query) for case in cases]


def test_a_failed_request_leaves_the_run_incomplete_until_it_is_tried_again(store, server):
    server.answer, server.fault = capable, lambda call: Error(400) if call.number == 1 else None
    options = QUICK | {"tasks": "masters", "baseline": False}
    with pytest.warns(LexevalWarning, match="examples failed"):
        assert not run_bench(store, **options).complete
    assert means(run_bench(store, **options), "masters")["hit_rate"] == 1 and len(server.calls) == 7


def test_a_batch_carries_the_loop_round_by_round(store, server):
    server.answer = lambda call: "oops(" if len(call.messages) == 2 else capable(call)
    result = run_bench(store, tasks="masters", batch=True, wait=True, **QUICK)
    assert means(result, "masters")["hit_rate"] == 1 and all(call.batch for call in server.calls)
    assert len(server.batches.made) == 2 and result.cost_usd == pytest.approx(server.bill)


def test_a_store_of_ones_own_has_no_known_facts_and_long_contracts_are_cut(tmp_path, server):
    server.answer = capable
    with Store(write_store(tmp_path, {"a.txt": master() + "\n6. Notices. " + "In writing. " * 9000})) as own:
        result = run_bench(own, tasks="parties", context=4096, **QUICK)
    assert result.n == 3 and "known" not in repr(result) and "too few" in " ".join(result.warnings)
    assert max(call.prompt_tokens for call in server.calls) > 2500
    assert all(len(prompt) < 20_000 for prompt in server.prompts)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": None}, "needs a cap"),
        ({"tasks": ["explor"]}, "Did you mean 'explore'"),
        ({"n": 0}, "-n must be"),
        ({"tasks": "summarise", "encoder": "./none"}, "--encoder"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_sent(store, server, options, message):
    with pytest.raises(InputError, match=message):
        run_bench(store, **QUICK | {"tasks": "masters"} | options)
    assert not server.calls
