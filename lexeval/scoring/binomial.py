"""Binomial intervals and tests. They avoid scipy.stats, which takes a second to import."""

from __future__ import annotations

import math
from statistics import NormalDist

import numpy as np

from lexeval.scoring.metrics import Interval

RISK = 0.05
LEAN = 0.82
"""The pseudo-count that is added against each end of an interval. Jeffreys' 1/2 gives as little as 87% coverage near a
perfect score, and Clopper and Pearson's 1 makes the interval wider than necessary."""


def z_of(level: float) -> float:
    """How many standard errors a two-sided interval reaches."""
    return NormalDist().inv_cdf((1 + level) / 2)


def share_interval(right: float, n: float) -> Interval:
    """A 95% interval that holds at any size and share. The counts may be fractional."""
    if n <= 0:
        return 0.0, 1.0
    return min(_lower(right, n - right), right / n), max(1 - _lower(n - right, right), right / n)


def _lower(right: float, wrong: float) -> float:
    """The 2.5% point of a beta distribution, by summing its density over the log-odds."""
    if right < 1e-9:
        return 0.0
    a, b = right + 1 - LEAN, wrong + LEAN
    odds = math.log(a / b) + math.sqrt(1 / a + 1 / b) * np.linspace(-20, 20, 2001)
    density = a * odds - (a + b) * np.logaddexp(0, odds)
    mass = np.exp(density - density.max())
    return 1 / (1 + math.exp(-np.interp(0.025 * mass.sum(), mass.cumsum() - mass / 2, odds)))


def at_most(wrong: int, n: int, rate: float) -> float:
    """The exact chance of no more than `wrong` mistakes in `n` rows, each wrong at `rate`."""
    k = np.arange(wrong)
    steps = np.log((n - k) / (k + 1)) + math.log(rate / (1 - rate))
    return float(np.exp(n * math.log1p(-rate) + np.append(0, steps.cumsum())).sum())
