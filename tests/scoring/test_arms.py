import numpy as np
import pytest

from lexeval.scoring.arms import Lineup, frontier, task_mean
from lexeval.scoring.metrics import Tallies
from tests.scoring.samples import credits, draw, from_best


def test_two_arms_get_bonett_and_prices_interval():
    # Of 200 rows, only a is right in 30 and only b in 10.
    a, b = (Tallies(np.repeat(side, [100, 30, 10, 60])) for side in ([1, 1, 0, 0], [1, 0, 1, 0]))
    found = from_best({"b": b, "a": a}, "accuracy")
    reach = 1.96 * np.sqrt((31 / 202 + 11 / 202 - (20 / 202) ** 2) / 202)
    assert (found.best, found.tied) == ("a", [])
    assert found.differences["b"].ci == pytest.approx((-20 / 202 - reach, -20 / 202 + reach), abs=0.002)


@pytest.mark.parametrize("metric", ["micro_f1", "macro_f1"])
def test_of_six_equal_arms_any_is_called_worse_at_most_5_times_in_100(metric):
    rng = np.random.default_rng(0)
    found = [from_best(dict(zip("abcdef", draw(rng, 150, *[0.6] * 6), strict=True)), metric) for _ in range(200)]
    assert np.mean([len(each.tied) < 5 for each in found]) <= 0.05
    assert all((gap.p_value < 0.05) == (gap.ci[1] < 0) for each in found for gap in each.differences.values())


def test_arms_are_paired_on_the_rows_that_both_have():
    arms = {"whole": Tallies([0, 1, 1, 1]), "gaps": Tallies([1, 0])}
    found = from_best(arms, "accuracy", places={"whole": [0, 1, 2, 3], "gaps": [3, 0]})
    assert found.differences["gaps"].value == 0


def test_arms_with_no_row_in_common_cannot_be_told_apart():
    found = from_best({"a": credits(50, 0), "failed": credits(0, 0)}, "accuracy")
    assert (found.differences["failed"].ci, found.differences["failed"].p_value) == ((-1, 1), 1)


def test_tasks_count_the_same_and_together_show_what_none_does_alone():
    tasks = {f"task {i}": {"a": credits(16 * k, 4 * k), "b": credits(15 * k, 5 * k)} for i, k in enumerate([1, 2] * 6)}
    tasks["task 0"] = {"a": credits(4, 16), "b": credits(3, 17)}
    lineup = Lineup(tasks, dict.fromkeys(tasks, "accuracy"))
    gaps = lineup.from_best()
    assert [task_mean(lineup.parts(name)).value for name in "ab"] == pytest.approx([0.75, 0.7])
    assert all(from_best(arms, "accuracy").tied for arms in tasks.values())
    assert (gaps.best, gaps.tied) == ("a", [])


def test_a_mean_over_small_tasks_is_covered():
    rng = np.random.default_rng(0)
    skills = rng.uniform(0.5, 0.98, 8)
    found = [task_mean([(Tallies(rng.random(20) < p), "accuracy") for p in skills]).ci for _ in range(200)]
    assert np.mean([low <= skills.mean() <= high for low, high in found]) >= 0.93


def test_the_frontier_drops_what_is_dearer_and_no_better():
    points = {"dear": (9, 0.9), "waste": (5, 0.7), "mid": (2, 0.7), "free": (0, 0.3), "poor": (0, 0.1)}
    assert frontier(points) == ["free", "mid", "dear"]
