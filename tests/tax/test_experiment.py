"""Whole experiments against the loopback server, checked against its own bill."""

import asyncio
import math
import re
from collections import Counter

import pytest

from lexeval import tax
from lexeval.errors import InputError, LexevalWarning
from tests.fake_openai import Error, Reply

API = {"model": "gpt-4o-mini", "price": "1,2", "budget": 5, "progress": False}
TOO_LONG = Error(400, "context_length_exceeded", message="This model's maximum context length is 900 tokens.")


@pytest.fixture
def right(asked):
    return lambda call: f"Answer: {asked(call.prompt).option(asked(call.prompt).answer)}"


@pytest.fixture
def wrong(asked):
    return lambda call: f"Answer: {asked(call.prompt).option(int(not asked(call.prompt).answer))}"


def grading(call):
    return call.prompt.startswith("You are marking")


def test_both_exams_run_in_every_setting(server, law, asked, right, wrong):
    server.answer = lambda call: (wrong if asked(call.prompt).type == "usc_basis" else right)(call)
    every = {"context_from": ["none", "search", "gold", "notes"], "cot": [False, True], "shots": [0, 3]}
    grid = tax.grid(**API, n=1, law=law, self_check=[False, True], **every)
    assert len(grid) == 32 and grid.complete
    assert {(run.score("cfr").accuracy, run.score("usc").accuracy, run.by_type["usc_basis"]) for run in grid} == {
        (1, 0.75, 0)
    }
    assert len(server.calls) == 33 * 7  # a self-check shares its first pass, and each search its query
    assert grid.cost_usd == pytest.approx(server.bill)


def test_the_estimate_sends_nothing_and_bounds_a_bill_of_full_answers(server, law):
    server.answer = lambda call: Reply("word\n" * (call.output_limit // 2), tokens=math.inf)
    options = {**API, "n": 1, "law": law, "context_from": "search", "rewrite": True, "self_check": True}
    options |= {"grader": "gpt-4o-mini", "context": 2000, "max_output": 200}
    estimate = tax.estimate(**options)
    assert not server.calls
    tax.evaluate(**options)
    assert estimate.total().requests == len(server.calls) == 4 * 7
    assert server.bill <= estimate.max_cost_usd


def test_one_cap_holds_over_a_grid_and_its_grader_and_the_advice_finishes_it(server):
    server.answer = lambda call: Reply("CORRECT" if grading(call) else f"Hard to say {call.number}.", tokens=math.inf)
    options = {
        **API,
        "n": 2,
        "context_from": ["none", "notes"],
        "grader": "gpt-4o-mini",
        "grade": "all",
        "concurrency": 4,
    }
    with pytest.warns(LexevalWarning) as warned:
        partial = tax.grid(**options | {"budget": 0.05})
    assert 0.03 < server.bill <= 0.05 and not partial.complete
    assert abs(partial.runs[0].answered - partial.runs[1].answered) <= 1
    assert max(Counter(partial.runs[0].to_pandas().type).values()) <= 2
    advice = float(re.search(r"--budget ([\d.]+) to finish", str(warned[-1].message))[1])
    grid = tax.grid(**options | {"budget": advice})
    assert grid.complete and len(server.calls) == 2 * 2 * 14
    assert grid.cost_usd == pytest.approx(server.bill)


def test_a_priced_model_or_grader_needs_a_budget(server):
    for options in ({"model": "gpt-4o-mini"}, {"model": lambda _: "Unsure.", "grader": "gpt-4o-mini"}):
        with pytest.raises(InputError, match="needs a cap"):
            tax.evaluate(n=1, progress=False, **options)
    assert not server.calls


def test_a_grader_added_to_a_finished_run_is_all_that_is_paid_for(server, asked, right, wrong):
    def answer(call):
        kind = asked(call.prompt).type
        if grading(call):
            return "INCORRECT" if kind == "usc_199A" else "Correct."
        return {"usc_basis": "Unsure.", "usc_restricted_stock": wrong(call)}.get(kind) or right(call)

    server.answer, options = answer, {**API, "exam": "usc", "n": 1}
    assert tax.evaluate(**options).accuracy == 2 / 4
    run = tax.evaluate(**options, grader="gpt-4o-mini")
    assert (len(server.calls), run.accuracy, run.grading["unclear_credited"]) == (5, 3 / 4, 1)
    run = tax.evaluate(**options, grader="gpt-4o-mini", grade="all")
    assert (len(server.calls), run.by_type["usc_199A"], run.by_type["usc_restricted_stock"]) == (8, 0, 1)
    assert [run.grading[key] for key in ("agreement", "agreement_on_clear", "accuracy_without")] == [
        1 / 4,
        1 / 3,
        2 / 4,
    ]
    assert tax.load_run(run.run_dir).to_json() == run.to_json()
    assert run.cost_usd == pytest.approx(server.bill)


def test_a_grader_is_costed_at_its_own_price(server):
    options = {**API, "n": 1, "price": "0,0", "grader": "gpt-4o"}
    with pytest.warns(LexevalWarning, match="add --grader-price"):
        assert tax.estimate(**options).max_cost_usd == 0
    assert tax.evaluate(**options, grader_price="1,2").cost_usd == pytest.approx(
        sum(call.usd for call in server.calls if grading(call))
    )


def test_a_graders_allowance_grows_unless_it_is_the_users(server):
    server.answer = lambda call: Reply("CORRECT") if call.output_limit > 512 else Reply("", "length", tokens=math.inf)
    options = {**API, "n": 1, "grader": "gpt-4o-mini", "concurrency": 1}
    with pytest.warns(LexevalWarning, match="Raise --grader-max-output"):
        assert not tax.evaluate(**options, grader_max_output=512).complete
    assert tax.evaluate(**options).accuracy == 1


def test_a_self_check_can_mend_spoil_or_leave_an_answer(server, asked, right, wrong):
    turns = {"cfr_forfeiture": (wrong, right), "cfr_part_gift": (right, wrong)}
    turns["cfr_check_the_box"] = (right, lambda _: "I stand by it.")
    server.answer = lambda call: turns[asked(call.prompt).type][len(call.messages) > 1](call)
    run = tax.evaluate(**API, exam="cfr", n=1, self_check=True)
    assert list(run.by_type.values()) == [1, 0, 1]
    assert run.to_json()["second_pass"] == {"accuracy_before": 2 / 3, "mended": 1, "spoilt": 1}
    assert [message["role"] for message in server.calls[-1].messages] == ["user", "assistant", "user"]


def test_an_api_models_own_query_steers_the_search_by_default(server, law, right):
    server.answer = lambda call: "section 4001(b)" if "search query" in call.prompt else right(call)
    run = tax.evaluate(**API, n=1, law=law, context_from="search")
    rows = run.to_pandas()
    assert run.record.settings["retriever"] == "keyword" and f"section for {100 * run.hit_rate:.1f}%" in repr(run)
    assert {shown[0] for shown in rows.shown} == {"4001(b)"} and set(rows["query"]) == {"section 4001(b)"}


def test_a_run_keeps_the_search_that_it_began_with(server, law, right):
    server.answer, options = right, {**API, "n": 1, "law": law, "context_from": "search", "out": "run"}
    tax.evaluate(**options, rewrite=False)
    assert tax.evaluate(**options).record.settings["retriever"] == "hybrid" and len(server.calls) == 7


def test_cited_sources_are_checked(server, law):
    replies = {"A": "Sources: 83(b), 61\n(1)", "B": "By section 83(h), (1)", "C": "Sources: § 1015(a)\n(1)", "D": "(1)"}
    server.answer = lambda call: replies[re.search("Question: (.)", call.prompt)[1]]
    questions = [tax.Question("own", f"{name} employee elect", ("a", "b"), 0, citations=("83(b)",)) for name in replies]
    sources = tax.evaluate(**API, questions=questions, law=law, context_from="search", rewrite=False).sources()
    shares = [sources[key] for key in ("shown_provision", "cited_any", "cited_section", "cited_provision", "precision")]
    assert shares == [1, 3 / 4, 2 / 4, 1 / 4, 2 / 4]


def test_context_is_cut_further_for_a_server_with_a_smaller_window(server, law, right):
    server.answer = lambda call: TOO_LONG if len(call.prompt) > 3000 else right(call)
    run = tax.evaluate(**API, exam="usc", n=1, law=law, context_from="gold")
    assert run.accuracy == 1 and run.warnings == ["1 of 4 had their context truncated to fit."]


@pytest.mark.parametrize("fault", [Error(400), TOO_LONG])
def test_a_failed_question_is_not_scored_and_is_asked_again(server, asked, right, fault):
    server.answer, server.fault = right, lambda call: fault if asked(call.prompt).type == "usc_basis" else None
    with pytest.warns(LexevalWarning, match="1 of 7 examples failed"):
        run = tax.evaluate(**API, n=1)
    assert (run.accuracy, run.answered, run.complete) == (1, 6, False)
    server.fault, before = None, len(server.calls)
    assert tax.evaluate(**API, n=1).accuracy == 1 and len(server.calls) == before + 1


def test_a_derivation_that_was_cut_off_is_not_read_as_a_choice(server, asked):
    server.answer = lambda call: Reply(f"First, take {asked(call.prompt).options[0]} as a step. Then", "length")
    run = tax.evaluate(**API, exam="usc", n=1, max_output=200)
    assert (run.answers_cut, run.accuracy, run.score().unclear) == (4, 0, 4) and "4 incomplete" in run.warnings[1]


def test_a_folder_resumes_only_with_its_own_settings_and_a_grid_can_grow(server):
    tax.evaluate(**API, n=1, out="one")
    with pytest.raises(InputError, match="--cot was false"):
        tax.evaluate(**API, n=1, out="one", cot=True)
    with pytest.raises(InputError, match="another kind of run"):
        tax.grid(**API, n=1, out="one")
    for setting in ("none", "notes"):
        tax.grid(**API, n=1, out="grid", settings=[setting])
    assert [str(run.setting) for run in tax.load_run("grid")] == ["none", "notes"] and len(server.calls) == 14


def test_a_batch_carries_each_step(server, right):
    server.answer = right
    run = tax.evaluate(**API, n=1, self_check=True, batch=True, wait=True)
    assert run.accuracy == 1 and [call.batch for call in server.calls] == [True] * 14
    assert run.cost_usd == pytest.approx(server.bill)


def test_it_runs_on_the_callers_event_loop(server, right):
    server.answer = right
    assert asyncio.run(tax.aevaluate(**API, n=1)).accuracy == 1
