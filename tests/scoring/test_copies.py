"""Copies of a text count in a score, but are no further evidence."""

from dataclasses import replace

import numpy as np
import pytest

import lexeval
from lexeval.scoring.chance_baselines import chance_baselines
from lexeval.scoring.curves import calibration, coverage_curve
from lexeval.scoring.measure import by_label, credit_interval, differences, mcnemar, measure, wilson
from lexeval.scoring.metrics import METRICS, Tallies
from lexeval.scoring.sequential import at_least, race
from lexeval.scoring.shares import label_shares
from lexeval.scoring.threshold import find_threshold
from tests.helpers import read_jsonl, write, write_jsonl
from tests.scoring.samples import credits, draw, gap, on_one_task

A, B = draw(np.random.default_rng(0), 20, 0.9, 0.5)
ROWS = np.tile(np.arange(20), 30)


@pytest.mark.parametrize("metric", METRICS)
def test_copies_leave_scores_intervals_and_comparisons_as_they_are(metric):
    once, copied = measure(A, [metric]), measure(A.only(ROWS), [metric])
    assert copied.values == pytest.approx(once.values)
    assert copied.intervals[metric] == pytest.approx(once.intervals[metric], abs=0.02)
    once, copied = (differences(A.only(rows), B.only(rows), [metric])[metric] for rows in (range(20), ROWS))
    assert (*copied.ci, copied.p_value) == pytest.approx((*once.ci, once.p_value))


def test_copies_narrow_no_interval_of_a_label_a_share_a_band_or_a_guesser():
    def intervals(rows):
        tallies, confidence = A.only(rows), np.linspace(0.5, 1, 20)[rows] // 0.2
        shares = label_shares(tallies, "abcdef", [10**8] * 6, 6 * 10**8)
        guessed = chance_baselines(tallies.gold, multi=False, metrics=["accuracy"], texts=tallies.texts)
        return [
            *(label.f1_ci for label in by_label(tallies, "abcdef")),
            *(share.ci for share in shares),
            *(band.accuracy_ci for band in calibration(confidence, tallies.credit, texts=tallies.texts).bands),
            coverage_curve(confidence, tallies.credit, tallies.texts).at(3).accuracy_ci,
            guessed["random"].accuracy_ci,
        ]

    assert np.array(intervals(ROWS)) == pytest.approx(np.array(intervals(np.arange(20))), abs=1e-4)


def test_unequal_copies_are_worth_kishs_effective_sample_size():
    texts = np.repeat([0, 1, 2, 3], [7, 1, 1, 1])
    size = 10**2 / (49 + 3)
    assert credit_interval(texts > 0, texts) == pytest.approx(wilson(0.3 * size, size))


def test_mcnemars_test_counts_a_question_once():
    assert mcnemar([True] * 90, [False] * 90, np.arange(90) % 3) == 2 / 2**3


def test_a_run_without_texts_takes_the_copies_of_the_run_that_it_is_compared_with():
    ours, theirs = A.only(ROWS), B.only(ROWS)
    textless = replace(theirs, texts=np.arange(600))
    assert differences(textless, ours, ["accuracy"]) == differences(theirs, ours, ["accuracy"])
    lineup = on_one_task({"ours": ours, "theirs": theirs, "textless": textless}, "accuracy")
    assert gap(lineup, "textless", "ours") == gap(lineup, "theirs", "ours")


@pytest.mark.parametrize(("texts", "decided"), [(4, False), (120, True)])
def test_copies_win_no_race_and_reach_no_bar(texts, decided):
    rows = np.arange(120) % texts
    arms = on_one_task({"a": credits(120, 0).only(rows), "b": credits(0, 120).only(rows)}, "accuracy")
    assert bool(race(arms, entered=2).dropped) == decided
    assert bool(at_least(arms, 0.8, costs={"a": 1, "b": 1}).cheapest) == decided


def test_a_race_keeps_an_arm_that_loses_most_texts_but_few_more_rows():
    rows = np.repeat(np.arange(41), [1] * 40 + [39])
    first = credits(40, 1).only(rows)
    arms = on_one_task({"a": first, "b": Tallies(1 - first.credit, texts=rows)}, "accuracy")
    assert race(arms, entered=2).tied == ("b",)


def test_copies_give_no_threshold_and_say_how_many_rows_would():
    found = find_threshold(np.ones(300), np.ones(300), 0.9, np.arange(300) % 10)
    assert found.value is None
    assert found.rows_needed == pytest.approx(29 * 30, rel=0.03)  # 0.9 ** 29 < 0.05


def test_a_wrong_text_with_many_copies_stops_a_threshold_and_a_right_one_does_not():
    texts = np.repeat(np.arange(100), [100] + [1] * 99)
    assert find_threshold(np.ones(199), np.ones(199), 0.9, texts).coverage == 1
    blocked = find_threshold(np.ones(199), texts > 0, 0.9, texts)
    assert (blocked.value, blocked.blocking) == (None, tuple(range(100)))


@pytest.mark.parametrize("copies", [5, 100 // np.arange(1, 61)], ids=["five", "unequal"])
def test_with_copies_the_guarantee_fails_at_most_5_times_in_100(copies):
    rng, texts = np.random.default_rng(0), np.repeat(np.arange(60), copies)
    shown = 0
    for confidence, luck in rng.random((100, 2, 60)):
        shown += find_threshold(confidence[texts], luck[texts] < 0.895, 0.9, texts).value is not None
    assert shown <= 5


@pytest.mark.parametrize("stored_identity", [True, False])
def test_a_run_knows_copies_in_any_case_and_spacing(stored_identity):
    spellings = ["Rent {} is due.", "RENT {} IS DUE.", "rent  {}  is due."]
    lines = [f"{spellings[copy % 3].format(i)},Payment\n" for i in range(10) for copy in range(30)]
    data = write("gold.csv", "text,label\n" + "".join(lines))
    folder = lexeval.evaluate(data, labels=["Payment", "Term"], model=lambda prompt: "Payment", out="run").folder
    if not stored_identity:  # as version 0.2.0 stored its rows
        rows = read_jsonl(folder / "examples.jsonl")
        write_jsonl(folder / "examples.jsonl", [{k: v for k, v in row.items() if k != "identity"} for row in rows])
    run = lexeval.load_run(folder)
    assert (run.scores.n, run.scores.accuracy) == (300, 1)
    assert run.scores.accuracy_ci == pytest.approx((0.72, 1), abs=0.02)  # Wilson's, for 10 of 10
    assert run.labels[0].f1_ci[0] < 0.85
    assert run.baselines["random"].accuracy_ci[0] < 0.4
