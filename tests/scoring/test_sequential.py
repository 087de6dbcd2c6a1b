import numpy as np
import pytest

from lexeval.scoring.arms import Lineup
from lexeval.scoring.metrics import Tallies
from lexeval.scoring.sequential import at_least, race, rounds
from tests.scoring.samples import credits, draw, on_one_task

METRICS = ["accuracy", "micro_f1", "macro_f1", "balanced_accuracy"]


def survivors(arms, metric):
    running = list(arms)
    for size in rounds(len(arms[running[0]])):
        lap = race(on_one_task({name: arms[name].only(range(size)) for name in running}, metric), entered=len(arms))
        running = [lap.best, *lap.tied]
    return running


def test_more_rows_keep_the_earlier_rounds():
    assert rounds(5) == [5]
    assert rounds(1000)[-1] == 1000
    assert rounds(1000)[: len(rounds(300)) - 1] == rounds(300)[:-1]


@pytest.mark.parametrize("metric", METRICS)
def test_a_race_drops_the_poor_arm_and_keeps_the_twins(metric):
    good, poor = draw(np.random.default_rng(0), 200, 0.8, 0.4)
    assert survivors({"poor": poor, "good": good, "twin": good}, metric) == ["good", "twin"]


@pytest.mark.parametrize("metric", ["micro_f1", "macro_f1"])
def test_looking_often_drops_an_equal_arm_at_most_5_times_in_100(metric):
    rng = np.random.default_rng(0)
    left = [survivors(dict(zip("ab", draw(rng, 200, 0.6, 0.6), strict=True)), metric) for _ in range(100)]
    assert np.mean(["a" not in each for each in left]) <= 0.05


def test_many_small_wins_do_not_beat_a_few_large_ones_of_the_same_sum():
    rng = np.random.default_rng(0)
    arms = [{"a": Tallies(rng.random(400) < 0.1), "b": Tallies(np.full(400, 0.1))} for _ in range(60)]
    assert np.mean(["a" not in survivors(each, "accuracy") for each in arms]) <= 0.05


def test_the_cheapest_arm_that_is_shown_to_reach_the_bar_is_named():
    arms = {"dear": credits(198, 2), "fair": credits(190, 10), "near": credits(165, 35), "poor": credits(100, 100)}
    found = at_least(on_one_task(arms, "accuracy"), 0.8, costs={"dear": 9, "fair": 3, "near": 2, "poor": 1})
    assert (found.cheapest, found.open) == ("fair", ("near",))
    assert [each.status for each in found.arms.values()] == ["reaches", "reaches", "undecided", "below"]


def test_the_rows_that_it_asks_for_do_settle_it():
    def standing(n):
        return at_least(on_one_task({"a": credits(round(0.9 * n), round(0.1 * n))}, "accuracy"), 0.8, costs={"a": 1})

    more = standing(30).arms["a"].more_rows
    assert [standing(n).cheapest for n in (30, 30 + more // 2, 30 + more)] == [None, None, "a"]


def test_half_a_point_from_the_bar_can_be_settled():
    found = at_least(on_one_task({"a": credits(805, 195)}, "accuracy"), 0.8, costs={"a": 1})
    assert 25_000 < found.arms["a"].more_rows < 250_000  # a single look would need 25,000


def test_an_arm_on_the_bar_is_said_to_reach_it_at_most_5_times_in_100():
    def ever(tallies):
        return any(
            at_least(on_one_task({"a": tallies.only(range(n))}, "accuracy"), 0.8, costs={"a": 1}).cheapest
            for n in rounds(300)
        )

    rng = np.random.default_rng(0)
    assert np.mean([ever(Tallies(rng.random(300) < 0.8)) for _ in range(150)]) <= 0.05


@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_can_be_held_to_a_bar(metric):
    arms = dict(zip("ab", draw(np.random.default_rng(0), 300, 0.4, 0.95), strict=True))
    found = at_least(on_one_task(arms, metric), 0.75, costs={"a": 1, "b": 2})
    assert (found.cheapest, found.arms["a"].status) == ("b", "below")


def test_a_large_task_does_not_outvote_a_small_one():
    def lineup(first, second):
        tasks = {"large": {"a": credits(600, 400), "b": credits(400, 600)}, "small": {"a": first, "b": second}}
        return Lineup(tasks, dict.fromkeys(tasks, "accuracy"))

    assert race(lineup(credits(42, 58), credits(58, 42)), entered=2).dropped == ()
    assert race(lineup(credits(58, 42), credits(42, 58)), entered=2).dropped == ("b",)


def test_a_bar_is_for_the_mean_of_the_tasks_and_not_of_the_rows():
    tasks = {"large": {"a": credits(950, 50)}, "small": {"a": credits(50, 50)}}
    lineup = Lineup(tasks, dict.fromkeys(tasks, "accuracy"))
    found = [at_least(lineup, bar, costs={"a": 1}).arms["a"].status for bar in (0.6, 0.72, 0.85)]
    assert found == ["reaches", "undecided", "below"]
