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


def fisher_tails(hits: int, n: int, other_hits: int, other_n: int) -> tuple[float, float]:
    """Fisher's exact test: the chances of so few and of so many `hits` in `n` rows, if both groups have one rate."""
    all_hits = hits + other_hits
    fewest, most = max(all_hits - other_n, 0), min(all_hits, n)
    k = np.arange(fewest, most, dtype=float)
    # Each step is the log of the ratio between the hypergeometric chances of k + 1 hits and of k hits.
    steps = np.log((all_hits - k) * (n - k) / ((k + 1) * (other_n - all_hits + k + 1)))
    log_chances = np.append(0, steps.cumsum())
    chances = np.exp(log_chances - log_chances.max())
    chances /= chances.sum()
    position = hits - fewest
    return float(chances[: position + 1].sum()), float(chances[position:].sum())
