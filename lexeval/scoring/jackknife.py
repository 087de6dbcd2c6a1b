"""How much each text moves a score, or the gap between two scores. Intervals, the race and the bar all start here."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from lexeval.scoring.binomial import z_of
from lexeval.scoring.label_means import labels_in_play, worth_of_counts
from lexeval.scoring.metrics import Counts, Interval, Matrix, Metric, Tallies

_UNSEEN_GAP = 0.1
"""The standard deviation allowed for the mean gap between two models on labels that no row has shown yet."""


@dataclass(frozen=True, slots=True, eq=False)
class Jackknife:
    """A score or a gap, taken apart by leaving out each text in turn, with all its copies (the jackknife)."""

    value: float
    pulls: Matrix
    """Each text's pull on the value, divided by its share of the rows. For accuracy, its credit minus the mean."""
    copies: Matrix
    """How many rows each text has."""
    step: float
    """About how far one more row could move the value."""
    drift: float = 0.0
    """For a mean over labels, what more rows are expected to add as they bring in rarer labels."""
    unseen: float = 0.0
    """For a mean over labels, the share of labels that the rows say nothing of."""

    @classmethod
    def of(cls, tallies: Tallies, metric: Metric) -> Jackknife:
        table = tallies.table_by_text()
        counts = Counts.of(table.sum(0), tallies.paper)
        copies = Counts.of(table, tallies.paper).rows
        value = float(metric.of(counts))
        if len(table) < 2:
            return cls(value, np.zeros(len(table)), copies, 1.0)
        without = metric.of(Counts.of(table.sum(0) - table, tallies.paper))
        # This is the jackknife for groups of unequal size (Busing, Meijer and van der Leeden, 1999).
        pulls = (len(tallies) / copies - 1) * (value - without)
        mean_pull = float(np.average(pulls, weights=copies))
        pulls -= mean_pull
        if metric.mistakes is None:
            return cls(value, pulls, copies, 1 / tallies.effective_rows)
        counts = counts.scaled(*worth_of_counts(tallies, metric.mistakes))
        trials = counts.hits + metric.mistakes(counts)
        trials = trials[labels_in_play(counts, trials)]
        step = math.sqrt(np.mean(1 / (trials + 1) ** 2)) / len(trials)
        drift = 0.0 if tallies.paper else mean_pull
        return cls(value, pulls, copies, step, drift, float(np.mean(trials == 0)))

    def __sub__(self, other: Jackknife) -> Jackknife:
        """The gap between two scores of the same rows, whose tallies are `paired`."""
        step, unseen = max(self.step, other.step), max(self.unseen, other.unseen)
        pulls = self.pulls - other.pulls
        return Jackknife(self.value - other.value, pulls, self.copies, step, self.drift - other.drift, unseen)

    @property
    def rows(self) -> float:
        """For a score: the effective sample size, in independent right-or-wrong rows.

        For accuracy without copies, it is their number.
        """
        if not len(self.pulls):
            return 0.0
        n = float(self.copies.sum() ** 2 / (self.copies @ self.copies))
        return n * (n * self.value * (1 - self.value) + 1) / (n**2 * self._seen_variance + 1)

    @property
    def variance(self) -> float:
        """For a gap: its variance. Each side gets one extra win (Bonett and Price, 2012), so that it is never 0."""
        return self._seen_variance + 2 * self.step**2 + (_UNSEEN_GAP * self.unseen) ** 2

    @property
    def _seen_variance(self) -> float:
        """The few texts with many copies may agree by luck, so they are taken to vary at least as the rows do."""
        shares = self.copies / max(self.copies.sum(), 1)
        observed = shares**2 @ self.pulls**2
        expected = (shares @ shares) * (shares @ self.pulls**2)
        return float(max(observed, expected))

    @property
    def least(self) -> float:
        """For a gap: its value, minus what it may lose when more rows bring in rarer labels."""
        return self.value + min(self.drift, 0) - _UNSEEN_GAP * self.unseen


def gap_interval(value: float, drift: float, variance: float, level: float) -> Interval:
    """Return the interval around a gap, widened in the direction in which more rows are expected to move it."""
    reach = z_of(level) * math.sqrt(variance)
    return max(value + min(drift, 0) - reach, -1.0), min(value + max(drift, 0) + reach, 1.0)


def gap_p_value(value: float, drift: float, variance: float) -> float:
    """Return the two-sided p-value of a gap. It is below 0.05 exactly when the 95% `gap_interval` excludes 0."""
    distance = max(min(value, value + drift), -max(value, value + drift), 0)
    return 2 * NormalDist().cdf(-distance / math.sqrt(variance))
