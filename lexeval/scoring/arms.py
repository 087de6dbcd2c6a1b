"""Compare several arms: the gaps between them, their means over tasks, and which are worth their cost."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from lexeval.scoring.jackknife import Jackknife, gap_interval, gap_p_value
from lexeval.scoring.measure import Difference, measure
from lexeval.scoring.metrics import METRICS, Interval, Tallies, paired, value

Places = Mapping[str, Sequence[int]]
"""For each arm, which row of the study each of its tallies is. Without it, an arm holds the first rows, in order."""


class Pairs:
    """The gaps between arms, each on the rows that both have."""

    def __init__(self, arms: Mapping[str, Tallies], metric: str, places: Places | None = None) -> None:
        self._arms, self._metric = arms, METRICS[metric]
        self._places = {name: np.array(places[name] if places else range(len(arms[name])), dtype=int) for name in arms}
        self._parts: dict[tuple[str, bytes, bytes], Jackknife] = {}

    def gap(self, first: str, second: str) -> Jackknife:
        """The score of `first` minus that of `second`."""
        _, *rows = np.intersect1d(self._places[first], self._places[second], assume_unique=True, return_indices=True)
        ours, theirs = paired(self._arms[first].only(rows[0]), self._arms[second].only(rows[1]))
        return self._part(first, rows[0], ours) - self._part(second, rows[1], theirs)

    def _part(self, name: str, rows: NDArray[np.intp], tallies: Tallies) -> Jackknife:
        key = (name, rows.tobytes(), tallies.texts.tobytes())
        if key not in self._parts:
            self._parts[key] = Jackknife.of(tallies, self._metric)
        return self._parts[key]


@dataclass(frozen=True, slots=True)
class TaskMean:
    """One model's mean score over tasks, each task counting the same."""

    value: float
    ci: Interval


@dataclass(frozen=True, slots=True)
class MeanGap:
    """The gap between two arms, averaged over tasks, on `rows` paired rows. `Jackknife` describes the other fields."""

    value: float
    variance: float
    step: float
    rows: int
    drift: float = 0.0

    @classmethod
    def of(cls, gaps: Sequence[Jackknife]) -> MeanGap:
        """Average the gaps of some tasks, each task counting the same."""
        return cls(
            value=fmean(gap.value for gap in gaps),
            variance=fmean(gap.variance for gap in gaps) / len(gaps),
            step=max(gap.step for gap in gaps) / len(gaps),
            rows=round(sum(gap.copies.sum() for gap in gaps)),
            drift=fmean(gap.drift for gap in gaps),
        )

    def difference(self, comparisons: int) -> Difference:
        """Return the gap with its 95% interval and p-value, both corrected for this many comparisons."""
        p_value = min(comparisons * gap_p_value(self.value, self.drift, self.variance), 1.0)
        interval = gap_interval(self.value, self.drift, self.variance, 1 - 0.05 / comparisons)
        return Difference(self.value, interval, p_value)

    def grown(self, growth: float) -> MeanGap:
        """Return about what the evidence would be if the same gap were seen on `growth` times as many rows."""
        if growth == 1:
            return self
        # The two extra wins in the variance stay two, however many rows there are.
        extra_wins = min(2 * self.step**2, self.variance)
        variance = (self.variance - extra_wins) / growth + extra_wins / growth**2
        return MeanGap(self.value, variance, self.step / growth, round(self.rows * growth), self.drift / growth)


@dataclass(frozen=True)
class Lineup:
    """The same arms on each of some tasks. An arm's score is its mean over them, each task counting the same."""

    tasks: Mapping[str, Mapping[str, Tallies]]
    metrics: Mapping[str, str]
    """The name of each task's metric."""
    places: Mapping[str, Places] | None = None

    @property
    def names(self) -> list[str]:
        return list(next(iter(self.tasks.values())))

    def parts(self, name: str) -> list[tuple[Tallies, str]]:
        """An arm's tallies and the metric, for each task."""
        return [(arms[name], self.metrics[task]) for task, arms in self.tasks.items()]

    def score(self, name: str) -> float:
        """Return an arm's mean score over the tasks, on the rows that it has."""
        return fmean(value(*part) for part in self.parts(name))

    def gaps(self, first: str, second: str) -> list[Jackknife]:
        """The score of `first` minus that of `second`, for each task."""
        return [each.gap(first, second) for each in self._pairs]

    @cached_property
    def _pairs(self) -> list[Pairs]:
        places = self.places or {}
        return [Pairs(arms, self.metrics[task], places.get(task)) for task, arms in self.tasks.items()]


def task_mean(tasks: Sequence[tuple[Tallies, str]]) -> TaskMean:
    """Return the mean of the tasks' scores. The half-widths of their intervals are combined like standard errors."""
    scores = [(measure(tallies, [metric]), metric) for tallies, metric in tasks]
    values = np.array([measured.values[metric] for measured, metric in scores])
    reaches = np.array([measured.intervals[metric] for measured, metric in scores]) - values[:, None]
    below, above = np.linalg.norm(reaches, axis=0) / len(tasks)
    # Where labels are rare, every task's score is off in the same direction, which no number of tasks averages out.
    drift = fmean(Jackknife.of(tallies, METRICS[metric]).drift for tallies, metric in tasks) * (1 - len(tasks) ** -0.5)
    mean = float(values.mean())
    low = max(mean - float(below) + min(drift, 0), 0.0)
    high = min(mean + float(above) + max(drift, 0), 1.0)
    return TaskMean(mean, (low, high))


def frontier(points: Mapping[str, tuple[float, float]]) -> list[str]:
    """Return the arms that no other beats at the same cost or less, cheapest first. A point is (cost, score)."""
    # Equal means can differ by floating-point error, which must not make the dearer arm look better.
    points = {name: (cost, round(score, 12)) for name, (cost, score) in points.items()}
    kept: list[str] = []
    for name in sorted(points, key=lambda name: (points[name][0], -points[name][1])):
        if not kept or points[name][1] > points[kept[-1]][1] or points[name] == points[kept[-1]]:
            kept.append(name)
    return kept
