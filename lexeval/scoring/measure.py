"""Compute the scores of one set of answers, and the differences between two sets."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lexeval.scoring.binomial import share_interval, z_of
from lexeval.scoring.copies import row_worth, sum_by_text, text_ids
from lexeval.scoring.jackknife import Jackknife, gap_interval, gap_p_value
from lexeval.scoring.label_means import LabelMeans
from lexeval.scoring.metrics import METRICS, Counts, Interval, Tallies, paired, ratio

PERMUTATIONS = 9999
_CELLS = 500_000
"""Swaps are drawn in blocks of about this many numbers, so that memory stays flat."""


@dataclass(frozen=True)
class Scores:
    """Fractions over `n` rows, with 95% intervals. Each metric is also an attribute: `micro_f1`, `micro_f1_ci`."""

    n: int
    values: Mapping[str, float]
    intervals: Mapping[str, Interval]
    labels_averaged: int = 0
    """How many labels macro-F1 is the mean of."""
    labels_absent: int = 0
    """How many labels are in neither the gold nor the answers. Only the paper's rules count them, as 0."""

    def __getattr__(self, name: str) -> Any:
        if "values" in vars(self):  # it is not set yet while the object is being copied
            scores = self.to_json()
            if name in scores:
                return tuple(scores[name]) if name.endswith("_ci") else scores[name]
        raise AttributeError(f"these scores have no {name!r}")

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.to_json()})

    def to_json(self) -> dict[str, Any]:
        """`n`, each metric, and each one's interval under its name and `_ci`."""
        return {"n": self.n, **self.values, **{f"{name}_ci": list(ends) for name, ends in self.intervals.items()}}


@dataclass(frozen=True, slots=True)
class LabelScore:
    """One column's scores."""

    label: str
    precision: float
    recall: float
    f1: float
    f1_ci: Interval
    support: int
    predicted: int


@dataclass(frozen=True, slots=True)
class Difference:
    """The first run's score minus the second's."""

    value: float
    ci: Interval
    p_value: float


def wilson(right: float, n: float) -> Interval:
    """Wilson's 95% interval. Fractions of credit vary no more than ones and zeros do, so it holds for them too."""
    if not n:
        return 0.0, 1.0
    z = z_of(0.95)
    centre = (right + z**2 / 2) / (n + z**2)
    half = z * math.sqrt(max(right * (n - right), 0) / n + z**2 / 4) / (n + z**2)
    return max(min(centre - half, right / n), 0.0), min(max(centre + half, right / n), 1.0)


def credit_interval(credit: ArrayLike, texts: ArrayLike | None = None) -> Interval:
    """Wilson's interval of the mean credit. `texts` has a number for each row, which is the same for copies."""
    credit = np.asarray(credit, dtype=float)
    worth = float(row_worth(np.ones(len(credit)), text_ids(texts, len(credit))))
    return wilson(float(credit.sum()) * worth, len(credit) * worth)


def mcnemar(first: Sequence[bool], second: Sequence[bool], texts: ArrayLike | None = None) -> float:
    """The exact two-sided p-value of a difference between two runs on the same questions.

    Copies of a question count once, for the run that got more of them right.
    """
    gains = sum_by_text(np.subtract(second, first, dtype=float), text_ids(texts, len(first)))
    changed = int((gains != 0).sum())
    fewer = min(int((gains > 0).sum()), int((gains < 0).sum()))
    return min(2 * sum(math.comb(changed, k) for k in range(fewer + 1)) / (1 << changed), 1.0)


def measure(tallies: Tallies, metrics: Sequence[str]) -> Scores:
    """Compute the named metrics on these rows, each with a 95% interval for its value on unlimited rows."""
    counts, means = tallies.counts(), LabelMeans(tallies)
    values, intervals = {}, {}
    for name in metrics:
        metric = METRICS[name]
        value = values[name] = float(metric.of(counts))
        if tallies.gold is None or not len(tallies):
            low, high = credit_interval(tallies.credit, tallies.texts)
        elif metric.mistakes:
            low, high = means.interval(metric.of, metric.mistakes)
        else:
            rows = Jackknife.of(tallies, metric).rows
            low, high = share_interval(value * rows, rows)
        intervals[name] = min(low, value), max(high, value)
    absent = int((counts.predicted + counts.support == 0).sum())
    return Scores(len(tallies), values, intervals, round(counts.averaged.sum()), absent)


def by_label(tallies: Tallies, names: Sequence[str]) -> list[LabelScore]:
    """Return the precision, recall and F1 of each label. `names` has the name of each column."""
    counts = tallies.counts()
    each_row = Counts.of(tallies.table(), tallies.paper)
    worths = row_worth(each_row.predicted + each_row.support - each_row.hits, tallies.texts)
    columns = zip(names, counts.hits, counts.predicted, counts.support, counts.f1, worths, strict=True)
    scores = []
    for name, hits, predicted, support, f1, worth in columns:
        # F1 is 2J / (1 + J), where J is the share of hits among the rows that have the label or were given it.
        ends = share_interval(float(hits * worth), float((predicted + support - hits) * worth))
        low, high = (2 * end / (1 + end) for end in ends)
        precision, recall = float(ratio(hits, predicted)), float(ratio(hits, support))
        scores.append(LabelScore(name, precision, recall, float(f1), (low, high), int(support), int(predicted)))
    return scores


def differences(a: Tallies, b: Tallies, metrics: Sequence[str], *, level: float = 0.95) -> dict[str, Difference]:
    """Return `a` minus `b` for each metric. Both must have the same rows and columns.

    The p-value is from a two-sided permutation test, which swaps their answers. Copies of a text are swapped together.
    That test knows nothing of labels that the rows have not shown, so the p-value is never below the one that the
    interval implies. In turn, the interval includes 0 unless the p-value is significant.
    """
    a, b = paired(a, b)
    gaps = {name: Jackknife.of(a, METRICS[name]) - Jackknife.of(b, METRICS[name]) for name in metrics}
    as_large = dict.fromkeys(metrics, 1)
    for ours, theirs in _swapped(a, b):
        for name, gap in gaps.items():
            of = METRICS[name].of
            as_large[name] += int((np.abs(of(ours) - of(theirs)) >= abs(gap.value) - 1e-9).sum())
    results = {}
    for name, gap in gaps.items():
        p_value = max(as_large[name] / (PERMUTATIONS + 1), gap_p_value(gap.value, gap.drift, gap.variance))
        low, high = gap_interval(gap.value, gap.drift, gap.variance, level)
        if p_value >= round(1 - level, 12):
            low, high = min(low, 0.0), max(high, 0.0)
        results[name] = Difference(gap.value, (low, high), p_value)
    return results


def _swapped(a: Tallies, b: Tallies) -> Iterator[tuple[Counts, Counts]]:
    """Yield blocks of permutations: the counts of both runs, after swapping their answers on random texts."""
    table_a = a.table_by_text()
    table_b = b.table_by_text()
    change = (table_b - table_a)[(table_b != table_a).any(1)]
    total_a = table_a.sum(0)
    total_b = table_b.sum(0)
    block = max(_CELLS // max(change.shape), 1)
    rng = np.random.default_rng(0)
    for start in range(0, PERMUTATIONS, block):
        swaps = rng.integers(2, size=(min(block, PERMUTATIONS - start), len(change))).astype(np.float64)
        moved = swaps @ change
        yield Counts.of(total_a + moved, a.paper), Counts.of(total_b - moved, b.paper)
