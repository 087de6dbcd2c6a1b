import re

import pytest

import lexeval
from lexeval import write_report
from tests.fake_openai import Error
from tests.helpers import write_jsonl


def clauses(name="clauses", *, n=100, flipped=0):
    """Odd rows are Rent and even rows Term, but for the first `flipped`."""
    labels = [("Term", "Rent")[(i + (i < flipped)) % 2] for i in range(n)]
    return write_jsonl(f"{name}.jsonl", [{"text": f"{name} #{i}.", "label": label} for i, label in enumerate(labels)])


def answering(wrong):
    return lambda prompt: ("Term", "Rent")[((i := int(re.search(r"#(\d+)", prompt)[1])) + (i in wrong)) % 2]


def run(file, name, wrong=(), **options):
    return lexeval.evaluate(file, model=answering(wrong), name=name, progress=False, **options)


def decided(runs):
    return write_report(runs, "r.md").opening[0]


def test_the_leader_its_lead_and_those_that_cannot_be_told_from_it():
    file = clauses()
    found = decided([run(file, "poor", range(40)), run(file, "near", range(12)), run(file, "top", range(10))])
    assert found.headline == "top leads near by 2.0 points."
    assert [each.name for each in found.contenders] == ["top", "near", "poor"]
    assert found.sentences[0] == "That may be chance: it is not significantly better than near."


def test_a_tie_on_few_rows_recommends_nothing(server):
    file = clauses()
    server.answer = lambda call: answering(range(3 if call.body["model"] == "dear" else 4))(call.prompt)
    dear = lexeval.evaluate(file, model="dear", price="10,20", budget=9, progress=False)
    cheap = lexeval.evaluate(file, model="cheap", price=server.price, budget=9, progress=False)
    report = write_report([dear, cheap], "r.md")
    assert report.to_json()["recommended"] == [None]
    assert "not enough evidence" in report.path.read_text()


def test_a_run_on_a_few_easy_rows_does_not_lead():
    file = clauses()
    few = run(file, "few", n=10)
    hard = [i for i in range(100) if i not in {row.id for row in few.rows}][:30]
    found = decided([few, run(file, "whole", hard)])
    assert [(each.name, each.value) for each in found.contenders] == [("whole", 0.7), ("few", 1)]
    assert found.headline == "whole scores 70.0."


def test_runs_with_nothing_in_common_are_not_ranked():
    file = clauses(n=400)
    one, other = run(file, "one", n=2, seed=1), run(file, "other", n=2, seed=2)
    found = decided([one, other])
    assert found.sentences == ["one has no example in common with other, so they cannot be compared."]
    assert not found.lead


def test_several_tasks_are_decided_by_the_mean_among_those_that_have_them_all():
    one, other = clauses("one"), clauses("other")
    runs = [run(one, "a", range(30)), run(other, "a"), run(one, "b", range(20)), run(other, "b", range(50))]
    report = write_report([*runs, run(one, "c")], "r.md")
    assert report.overall.headline == "a leads b by 20.0 points."
    assert report.to_json()["leaders"] == {"Mean of 2 tasks": "a", "one": "c", "other": "a"}


def test_a_run_on_earlier_gold_is_marked_everywhere_and_compared_on_the_later():
    old = run(clauses(), "old")
    report = write_report([old, run(clauses(flipped=20), "new", range(20))], "r.md")
    assert report.opening[0].headline == "new leads old (on earlier gold) by 20.0 points."
    assert "| old |" not in report.path.read_text()
    assert [row["earlier_gold"] for row in report.rows()[:2]] == [True, False]
    alone = write_report(run(clauses(flipped=20), "new", range(20)), "new.md")
    assert [row["micro_f1"] for row in report.rows()[2:]] == [row["micro_f1"] for row in alone.rows()[1:]]


@pytest.mark.filterwarnings("ignore::lexeval.LexevalWarning")
def test_a_run_whose_requests_failed_is_marked_and_loses_nothing_by_them(server):
    file = clauses(n=30)
    server.answer = lambda call: Error(503) if "#7." in call.prompt else answering(())(call.prompt)
    failed = lexeval.evaluate(file, model="flaky", price="0,0", retries=0, progress=False)
    headline = decided([failed, run(file, "steady")]).headline
    assert headline == "steady is level with flaky (incomplete), on the 29 examples that both have."


def test_every_pair_is_tested_as_compare_tests_it():
    runs = [run(clauses(), name, range(wrong)) for name, wrong in (("a", 0), ("b", 5), ("c", 12))]
    found = write_report(runs, "r.md").to_json()["comparisons"]
    assert [(each["a"]["model"], each["b"]["model"]) for each in found] == [("a", "b"), ("a", "c"), ("b", "c")]
    assert found[2]["p_value"] == lexeval.compare(*runs[1:]).p_value == pytest.approx(2 / 2**7, abs=0.005)


def test_with_many_runs_any_two_still_have_a_test():
    (pairs,) = write_report([run(clauses(), f"m{k}", range(4 * k)) for k in range(9)], "r.md").comparisons
    assert len(pairs) == 36
    found = pairs["m1", "m8"]
    assert (found.micro_f1_diff, found.p_value < 0.001) == (pytest.approx(0.28), True)
    assert "z-test" in repr(found)
