import numpy as np
import pytest

from lexeval.scoring.arms import Lineup, frontier, task_mean
from lexeval.scoring.metrics import Tallies
from tests.scoring.samples import credits, draw, gap, on_one_task


def test_two_arms_get_bonett_and_prices_interval():
    # Of 200 rows, only a is right in 30 and only b in 10.
    a, b = (Tallies(np.repeat(side, [100, 30, 10, 60])) for side in ([1, 1, 0, 0], [1, 0, 1, 0]))
    found = gap(on_one_task({"b": b, "a": a}, "accuracy"), "b", "a")
    reach = 1.96 * np.sqrt((31 / 202 + 11 / 202 - (20 / 202) ** 2) / 202)
    assert found.ci == pytest.approx((-20 / 202 - reach, -20 / 202 + reach), abs=0.002)


@pytest.mark.parametrize("metric", ["micro_f1", "macro_f1"])
def test_of_six_equal_arms_any_is_called_worse_at_most_5_times_in_100(metric):
    rng = np.random.default_rng(0)
    mistakes = 0
    for _ in range(200):
        lineup = on_one_task(dict(zip("abcdef", draw(rng, 150, *[0.6] * 6), strict=True)), metric)
        best = max(lineup.names, key=lineup.score)
        gaps = [gap(lineup, name, best, comparisons=15) for name in lineup.names if name != best]
        assert all((each.p_value < 0.05) == (each.ci[1] < 0) for each in gaps)
        mistakes += any(each.ci[1] < 0 for each in gaps)
    assert mistakes / 200 <= 0.05


def test_arms_are_paired_on_the_rows_that_both_have():
    arms = {"whole": Tallies([0, 1, 1, 1]), "gaps": Tallies([1, 0])}
    lineup = on_one_task(arms, "accuracy", places={"whole": [0, 1, 2, 3], "gaps": [3, 0]})
    assert gap(lineup, "gaps", "whole").value == 0


def test_arms_with_no_row_in_common_cannot_be_told_apart():
    found = gap(on_one_task({"a": credits(50, 0), "failed": credits(0, 0)}, "accuracy"), "failed", "a")
    assert (found.ci, found.p_value) == ((-1, 1), 1)


def test_tasks_count_the_same_and_together_show_what_none_does_alone():
    tasks = {f"task {i}": {"a": credits(16 * k, 4 * k), "b": credits(15 * k, 5 * k)} for i, k in enumerate([1, 2] * 6)}
    tasks["task 0"] = {"a": credits(4, 16), "b": credits(3, 17)}
    lineup = Lineup(tasks, dict.fromkeys(tasks, "accuracy"))
    assert [task_mean(lineup.parts(name)).value for name in "ab"] == pytest.approx([0.75, 0.7])
    assert all(gap(on_one_task(arms, "accuracy"), "b", "a").ci[1] >= 0 for arms in tasks.values())
    assert gap(lineup, "b", "a").ci[1] < 0


def test_a_mean_over_small_tasks_is_covered():
    rng = np.random.default_rng(0)
    skills = rng.uniform(0.5, 0.98, 8)
    found = [task_mean([(Tallies(rng.random(20) < p), "accuracy") for p in skills]).ci for _ in range(200)]
    assert np.mean([low <= skills.mean() <= high for low, high in found]) >= 0.93


def test_the_frontier_drops_what_is_dearer_and_no_better():
    points = {"dear": (9, 0.9), "waste": (5, 0.7), "mid": (2, 0.7), "free": (0, 0.3), "poor": (0, 0.1)}
    assert frontier(points) == ["free", "mid", "dear"]
