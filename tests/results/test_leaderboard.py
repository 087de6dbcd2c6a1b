"""The rule of the recommendation, as studies and reports show it."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom

import lexeval
from lexeval import write_report
from lexeval.scoring.arms import Lineup, MeanGap
from lexeval.scoring.measure import differences
from lexeval.scoring.metrics import Tallies
from lexeval.scoring.recommendation import RecommendationRule
from tests.helpers import write_jsonl

LABELS = ("Term", "Rent")


def clauses(path="clauses.jsonl", n=100, start=0):
    rows = [{"text": f"Clause #{i}.", "label": LABELS[i % 2]} for i in range(start, start + n)]
    return write_jsonl(path, rows)


def model(name, wrong=()):
    def answer(prompt):
        row = int(re.search(r"#(\d+)", prompt)[1])
        return LABELS[(row + (row in wrong)) % 2]

    answer.__name__ = name
    return answer


def run(file, name, wrong=(), **options):
    return lexeval.evaluate(file, model=model(name, wrong), name=name, progress=False, **options)


def study(file, *models, **options):
    return lexeval.study(file, model=list(models), progress=False, out="runs/study", budget=9, **options)


def test_a_pilot_does_not_hide_a_real_lead():
    file = clauses()
    full = [run(file, "good", range(45), price="2,2", budget=9), run(file, "fair", range(57), price="1,1", budget=9)]
    pilot = run(file, "pilot", range(71), n=20, price="0,0")
    report = write_report([*full, pilot], "r.md")
    assert report.to_json()["recommended"] == ["good"]
    assert "pilot has too few rows to judge" in report.path.read_text()
    assert report.opening[0].lead == write_report(full, "two.md").opening[0].lead


def test_a_study_on_few_rows_does_not_point_to_its_cheapest_arm():
    arms = [model(f"m{score}", range(score - 64, 36)) for score in (74, 72, 70, 68, 66)]
    arms.append(model("m64", range(64, 100)))
    result = study(clauses(), *arms, price=[f"{price},0" for price in range(6, 0, -1)])
    shown = result.to_json()
    assert (result.best, shown["recommended"]) == ("m74", None)
    assert f"about {shown['more_rows']:,} more rows" in " ".join(result.verdict)


def test_the_margin_decides_whether_a_cheaper_arm_is_recommended():
    result = study(clauses(), model("big"), model("small", [3]), price=["9,9", "1,1"], margin=0.1)
    assert (result.best, result.to_json()["recommended"]["name"]) == ("big", "small")
    assert "margin = 0.1" in Path("runs/study/study.toml").read_text()
    assert write_report("runs/study", "r.md").to_json()["recommended"] == ["small"]
    assert write_report("runs/study", "r.md", margin=0.02).to_json()["recommended"] == [None]


def test_a_race_has_one_decision_and_chance_baselines_on_all_rows():
    file = clauses(n=60)
    result = study(file, model("bad", range(60)), model("a"), model("b", [1]), race=True, metric="macro_f1")
    assert result["bad"].answered == 16
    assert write_report("runs", "parent.md").to_json()["verdict"] == result.verdict
    report = write_report([run(file, "other", range(30)), result], "r.md")
    (ranking,) = report.opening
    assert (report.studies, ranking.metric, ranking.leader.name) == ([], "Macro-F1", "a")
    assert list(ranking.board.dropped) == ["bad"]
    assert {row["n"] for row in write_report(result, "s.md").rows() if row["source"] == "guesser"} == {60}
    assert "The chance baselines use the rows of a." in Path("s.md").read_text()


def test_a_function_with_no_price_has_an_unknown_cost():
    file = clauses(n=10)
    unpriced, free = run(file, "unpriced", out="unpriced"), run(file, "gratis", price="0,0")
    assert (lexeval.load_run("unpriced").cost_usd_per_1000, free.cost_usd_per_1000) == (None, 0)
    assert "Cost: unknown" in repr(unpriced)
    report = write_report([unpriced, free], "r.md")
    assert re.search(r"\| unpriced .*unknown", report.path.read_text())


def test_a_study_of_functions_with_no_price_can_still_be_plotted():
    result = study(clauses(n=10), model("a"), model("b", [1]), at_least=0.1)
    assert result.plot().axes
    assert "is unknown" in " ".join(result.verdict)


def test_a_model_that_lacks_a_task_is_compared_on_the_others():
    files = [clauses(f"t{k}.jsonl", n=6) for k in range(7)]
    runs = [run(file, "whole", range(4)) for file in files] + [run(file, "short") for file in files[:6]]
    overall = write_report(runs, "r.md").overall
    assert (overall.title, overall.leader.name) == ("Mean of 6 tasks", "short")
    assert "short has no score on t6." in overall.sentences


def test_two_files_of_one_name_are_two_tasks():
    ours, theirs = clauses("a/clauses.jsonl", n=20), clauses("b/clauses.jsonl", n=20, start=19)
    report = write_report([run(ours, "one"), run(theirs, "other")], "r.md")
    assert [list(task.runs) for task in report.tasks] == [["one"], ["other"]]
    assert report.opening[0].metric == "Accuracy"


def test_the_interval_and_the_p_value_of_a_difference_agree():
    rng = np.random.default_rng(0)
    for _ in range(20):
        gold = rng.zipf(1.5, 40) % 12
        answers = [np.where(rng.random(40) < skill, gold, rng.integers(12, size=40)) for skill in (0.8, 0.55)]
        a, b = (Tallies.of_labels(gold[:, None], given[:, None], 12) for given in answers)
        for gap in differences(a, b, ["macro_f1", "accuracy"]).values():
            assert (gap.p_value < 0.05) == (gap.ci[0] > 0 or gap.ci[1] < 0)


@pytest.mark.parametrize("rows", [20, 100, 150, 210, 300, 400, 1000])
def test_near_identical_runs_are_wrongly_recommended_at_most_one_time_in_twenty(rows):
    """The cheap run loses each row with a chance of 2%, which is the margin, so the risk is a binomial sum."""
    risk = 0
    for lost in range(20):
        tallies = {"best": Tallies(np.ones(rows)), "cheap": Tallies(np.arange(rows) >= lost)}
        lineup = Lineup({"task": tallies}, {"task": "accuracy"})

        def gap(first, second, lineup=lineup):
            return MeanGap.of(lineup.gaps(first, second))

        rule = RecommendationRule("best", ["cheap"], gap, {"best": 2, "cheap": 1}, 0.02, 2)
        if rule.choose(rule.tied()) == "cheap":
            risk += binom.pmf(lost, rows, 0.02)
    assert risk <= 0.05
    assert (risk > 0) == (rows > 200)


def test_scoring_a_study_on_its_file_says_how_to_use_corrected_labels():
    file = clauses(n=4)
    with pytest.raises(lexeval.InputError, match="run the study again"):
        lexeval.score(file, study(file, model("a")).folder)


def test_a_study_beside_another_run_keeps_its_answer_to_at_least():
    file = clauses(n=60)
    result = study(file, model("big"), model("small", [1]), price=["9,9", "1,1"], at_least=0.5)
    report = write_report([result, run(file, "other", range(30))], "r.md")
    verdict = " ".join(report.to_json()["verdict"])
    assert "The cheapest arm that is shown to reach 50.0 is small" in verdict
    assert "The cheapest arm that is shown to reach 50.0 is small" in report.path.read_text()
    assert "A study compared only big" in verdict


def test_two_model_objects_with_one_identity_are_refused():
    class House:
        def __init__(self, name):
            self.name = name
            self.identity = {"weights": "2026-03"}

        async def complete(self, request):
            return lexeval.Completion("Term")

    with pytest.raises(lexeval.InputError, match="big and small have the same `identity`"):
        study(clauses(n=4), House("big"), House("small"))
