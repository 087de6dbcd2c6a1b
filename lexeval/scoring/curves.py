"""Measure confidences on labelled rows: accuracy against coverage, and calibration.

A missing confidence (None or NaN) counts among the rows, and is never accepted. `texts` has a number for each row,
which is the same for copies of a text. Copies count in every share, but do not narrow its interval.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lexeval.scoring.binomial import share_interval
from lexeval.scoring.copies import Texts, row_worth, text_ids
from lexeval.scoring.metrics import Interval, Matrix


@dataclass(frozen=True, slots=True)
class Band:
    """The rows in one range of confidence."""

    rows: int
    coverage: float
    """Their share of all rows."""
    accuracy: float | None
    accuracy_ci: Interval

    @classmethod
    def among(cls, chosen: ArrayLike, right: ArrayLike, texts: ArrayLike | None = None) -> Band:
        """The rows that the mask `chosen` marks."""
        mask = np.asarray(chosen, dtype=bool)
        rows = int(mask.sum())
        if not rows:
            return cls(0, 0.0, None, (0.0, 1.0))
        credit = float(np.asarray(right, dtype=float)[mask].sum())
        worth = float(row_worth(mask, text_ids(texts, len(mask))))
        return cls(rows, rows / len(mask), credit / rows, share_interval(credit * worth, rows * worth))


@dataclass(frozen=True, slots=True, eq=False)
class CoverageCurve:
    """For each distinct confidence, highest first: how many of `n` rows have that or more, and how many are wrong."""

    thresholds: Matrix
    rows: NDArray[np.int64]
    wrong: Matrix
    confidence: Matrix
    """Each row's confidence. `right` and `texts` also have one entry for each row."""
    right: Matrix
    texts: Texts

    @property
    def n(self) -> int:
        return len(self.confidence)

    @property
    def coverage(self) -> Matrix:
        return self.rows / self.n

    @property
    def accuracy(self) -> Matrix:
        return 1 - self.wrong / self.rows

    def at(self, threshold: float | None) -> Band:
        """The rows that a threshold accepts. The rows that chose the threshold overstate its accuracy."""
        lowest = np.inf if threshold is None else threshold
        return Band.among(self.confidence >= lowest, self.right, self.texts)


@dataclass(frozen=True, slots=True)
class Calibration:
    """Each band's mean confidence beside its accuracy, least confident first."""

    confidences: tuple[float, ...]
    bands: tuple[Band, ...]
    error: float | None
    """The mean distance between the two, over rows (expected calibration error)."""


def coverage_curve(confidence: ArrayLike, right: ArrayLike, texts: ArrayLike | None = None) -> CoverageCurve:
    """Return the accuracy and coverage at each threshold. Rows with the same confidence are accepted together."""
    confidences = np.asarray(confidence, dtype=float).ravel()
    credit = np.asarray(right, dtype=float).ravel()
    known = ~np.isnan(confidences)
    levels, level, rows = np.unique(-confidences[known], return_inverse=True, return_counts=True)
    wrong = np.bincount(level, 1 - credit[known])
    return CoverageCurve(-levels, rows.cumsum(), wrong.cumsum(), confidences, credit, text_ids(texts, len(confidences)))


def calibration(
    confidence: ArrayLike, right: ArrayLike, bands: int = 10, texts: ArrayLike | None = None
) -> Calibration:
    """Compare confidence with accuracy, in about this many `bands` of rows.

    The bands have about the same number of rows, since most confidences are near 1. Equal confidences share a band.
    """
    curve = coverage_curve(confidence, right, texts)
    if not len(curve.rows):
        return Calibration((), (), None)
    rows = np.diff(curve.rows, prepend=0)
    wrong = np.diff(curve.wrong, prepend=0)
    if len(rows) <= bands + 1:
        band = np.arange(len(rows))
    else:
        middles = (curve.rows - rows / 2) / curve.rows[-1]
        band = np.unique(middles * bands // 1, return_inverse=True)[1]
    sizes, mistakes, sums = (np.bincount(band, each)[::-1] for each in (rows, wrong, rows * curve.thresholds))
    results = []
    for number in range(len(sizes))[::-1]:
        chosen = np.isin(curve.confidence, curve.thresholds[band == number])
        results.append(Band.among(chosen, curve.right, curve.texts))
    error = float(np.abs(sums - (sizes - mistakes)).sum() / sizes.sum())
    return Calibration(tuple((sums / sizes).tolist()), tuple(results), error)
