"""The interval of a mean over labels, such as macro-F1.

Resampling rows is not enough: a label with one row, or none, looks certain. So each label is also given a few drawn
hits and mistakes at about the rate of the rare labels, as in a beta-binomial model.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lexeval.scoring.binomial import LEAN
from lexeval.scoring.copies import row_worth
from lexeval.scoring.metrics import Counts, Interval, Matrix, Tallies

DRAWS = 1000
_TAIL = 0.02
"""A little under 2.5%, for the noise of so few draws."""
_BLOCK = 500
"""Rows are weighted this many at a time, so that memory stays flat."""
_POOLINGS = np.geomspace(0.5, 16, 11)
"""How many rows' worth a label may borrow from the others."""
_ENOUGH = 10
"""Past about this many hits and mistakes, a label speaks for itself and borrows only one row."""
_WORTH = 0.6
"""What a label's trial counts for in the shared rate. One wrong answer is a mistake of two labels."""
_UNSEEN = 0.85
"""For the lower end, a label that no row shows does this well beside the rare ones. Real models do worse on those."""


def labels_in_play(counts: Counts, trials: Matrix) -> NDArray[np.bool_]:
    """The labels that more rows could bring into the mean.

    Where 600 rows hold no rare label, an absent one is taken not to occur: it is in under 1 row of 200.
    """
    settled = counts.rows >= 600 and not ((counts.support > 0) & (counts.support < 5)).any()
    return trials > 0 if (settled or counts.paper) and trials.any() else np.ones(len(trials), dtype=bool)


def worth_of_counts(tallies: Tallies, mistakes: Callable[[Counts], Matrix]) -> tuple[float, Matrix]:
    """The factors for `Counts.scaled` that turn counts with copies into counts of independent rows."""
    each_row = Counts.of(tallies.table(), tallies.paper)
    by_label = row_worth(each_row.hits + mistakes(each_row), tallies.texts)
    return float(row_worth(each_row.rows, tallies.texts)), by_label


class LabelMeans:
    """Draws the rows' weights once, for any number of metrics."""

    def __init__(self, tallies: Tallies) -> None:
        self._tallies = tallies

    def interval(self, of: Callable[[Counts], Matrix], mistakes: Callable[[Counts], Matrix]) -> Interval:
        """The 95% interval of the metric with this function and these mistakes."""
        rng = np.random.default_rng(1)
        worth = worth_of_counts(self._tallies, mistakes)
        counts = self._tallies.counts().scaled(*worth)
        drawn = self._reweighted.scaled(*worth)
        kept = labels_in_play(counts, counts.hits + mistakes(counts))
        right, wrong = counts.hits[kept], mistakes(counts)[kept]
        rows = np.stack([drawn.hits[:, kept], np.maximum(mistakes(drawn)[:, kept], 0)])
        need = 1 / (1 + ((right + wrong) / _ENOUGH) ** 2)
        zeros = ((0, 0), (0, 0), (0, int((~kept).sum()) if counts.paper else 0))

        def point(share: float, pooling: Matrix, rate: Matrix) -> float:
            borrowed = rng.standard_gamma((1 + (pooling - 1) * need) * np.stack([rate, 1 - rate]), rows.shape)
            hits, missed = np.pad(rows + borrowed, zeros)
            smoothed = Counts(drawn.rows, drawn.credit, drawn.blank, hits, hits, hits + missed, paper=True)
            return float(np.quantile(of(smoothed), share))

        # Rare labels may be worse than common ones, so for the lower end they borrow little, and from one another.
        # For the upper end they borrow as much as the labels' likeness allows.
        little, fitted = np.ones((DRAWS, 1)), rng.choice(_POOLINGS, (DRAWS, 1), p=_likeness(right, wrong))
        poor = _shared_rate(right, wrong, little, 1.0, LEAN, rng) * np.where(right + wrong > 0, 1, _UNSEEN)
        low = point(_TAIL, little, poor)
        high = point(1 - _TAIL, fitted, _shared_rate(right, wrong, fitted, 0.5, 1 - LEAN, rng))
        value = float(of(self._tallies.counts()))
        return min(low, value), max(high, value)

    @cached_property
    def _reweighted(self) -> Counts:
        """The Bayesian bootstrap over texts. Those with equal counts are drawn as one, in an order of their own."""
        rng, table = np.random.default_rng(0), self._tallies.table_by_text()
        keys = (table * rng.random(table.shape[1])).sum(1)
        _, first, times = np.unique(keys, return_index=True, return_counts=True)
        sums = np.zeros((DRAWS, table.shape[1]))
        for start in range(0, len(first), _BLOCK):
            block = slice(start, start + _BLOCK)
            weights = rng.standard_gamma(times[block], (DRAWS, len(times[block])), dtype=np.float32)
            sums += weights @ table[first[block]].astype(np.float32)
        return Counts.of(sums, self._tallies.paper)


def _shared_rate(
    right: Matrix, wrong: Matrix, pooling: Matrix, rarity: float, lean: float, rng: np.random.Generator
) -> Matrix:
    """Draws of the labels' common rate of hits. The higher `rarity` is, the more the rare labels decide it."""
    trials = right + wrong
    weights = _WORTH * (1 + pooling) / (np.maximum(trials, 1) ** rarity * (trials + pooling))
    return np.asarray(rng.beta(weights @ right + 1 - lean, weights @ wrong + lean))[:, None]


def _likeness(right: Matrix, wrong: Matrix) -> Matrix:
    """The chance of each of `_POOLINGS`, by how alike the labels score."""
    pooling, trials = _POOLINGS[:, None], right + wrong
    weights = 1 / (trials + pooling)
    rate = ((weights @ right + 0.01) / (weights @ trials + 0.02))[:, None]
    fit = (_rising(pooling * rate, right) + _rising(pooling * (1 - rate), wrong) - _rising(pooling, trials)).sum(1)
    chances = np.exp(fit - fit.max())
    return np.asarray(chances / chances.sum())


def _rising(start: Matrix, steps: Matrix) -> Matrix:
    """The log of the rising factorial."""
    log_gamma = np.vectorize(math.lgamma)
    return np.asarray(log_gamma(start + steps) - log_gamma(start))
