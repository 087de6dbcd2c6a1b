"""Decisions that may be checked after every round: which arms have lost, and which reach a bar.

Evidence is the winnings of a bet that is fair or losing if the claim is false. Such winnings ever multiply by 20 at
most 1 time in 20 (Ville's inequality), so looking often costs nothing. The rows must come in a random order.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, harmonic_mean
from typing import Literal

import numpy as np

from lexeval.scoring.arms import Lineup, task_mean
from lexeval.scoring.binomial import RISK, z_of
from lexeval.scoring.jackknife import Jackknife
from lexeval.scoring.metrics import METRICS, Matrix, Tallies

_FIRST_ROUND, _GROWTH = 16, 1.15
_STAKES = np.array([0.125, 0.25, 0.5, 1.0, 2.0])
"""In log-odds. Small stakes find small gaps and large ones find large gaps soon; each gets an equal share."""
_BAR_STAKES = np.append(2.0 ** np.arange(-7, -3), _STAKES)
_BAR_SHARES = np.array([0.01] * 4 + [0.192] * 5)
"""A score within a point of a bar needs smaller stakes. It is seldom worth the rows, so they get little."""
_MOST_ROWS = 1_000_000


def rounds(n: int) -> list[int]:
    """How many rows each arm has after each round, ending at `n`. A larger `n` keeps the same earlier rounds."""
    sizes = [_FIRST_ROUND]
    while sizes[-1] < n:
        sizes.append(max(sizes[-1] + _FIRST_ROUND // 2, round(sizes[-1] * _GROWTH)))
    return [*sizes[:-1], n]


@dataclass(frozen=True, slots=True)
class Lap:
    """A race after one round. It is over when nothing is `tied`, or the rows run out."""

    best: str
    tied: tuple[str, ...]
    """The other arms that stay, since they cannot be told from the best yet."""
    dropped: tuple[str, ...]


def race(running: Lineup, *, entered: int) -> Lap:
    """Judge the arms still `running`, of `entered` at the start. A true best is ever dropped at most 1 time in 20.

    Against each arm there is an equal bet on every rival, and the arm goes when together they have won sufficient.
    """
    names, sufficient = running.names, math.log(max(entered - 1, 1) / RISK)
    best = max(names, key=running.score)
    others = [name for name in names if name != best]
    against = {name: [_ahead(running.gaps(rival, name)) for rival in names if rival != name] for name in others}
    dropped = tuple(name for name in others if np.logaddexp.reduce(against[name]) >= sufficient)
    return Lap(best, tuple(name for name in others if name not in dropped), dropped)


def _ahead(gaps: Sequence[Jackknife]) -> float:
    """The log of the evidence that the tasks' mean gap is above 0. Exact for credits; for F1, to first order."""
    if not all(len(gap.pulls) for gap in gaps) or sum(gap.least for gap in gaps) <= 0:
        return -math.inf
    # Copies add no evidence, so there is one bet on each text. But they do count in the score, so an arm that wins on
    # most texts must also win when each text counts as often as it occurs.
    by_text = _winnings(gaps, [np.ones(len(gap.pulls)) for gap in gaps])
    by_row = _winnings(gaps, [gap.copies for gap in gaps])
    return min(by_text, by_row)


def _winnings(gaps: Sequence[Jackknife], bets_on_text: Sequence[Matrix]) -> float:
    """The log of the winnings, with this many bets on each text of each task."""
    fewest = min(each.sum() for each in bets_on_text)
    # A task with more bets stakes less on each, so that all tasks count the same.
    tasks = zip(gaps, bets_on_text, strict=True)
    gains = np.concatenate([(gap.pulls + gap.least) * (fewest / each.sum()) for gap, each in tasks])
    # One row can move an F1 by more than its share, and no bet may lose more than it has.
    bets = np.tanh(_STAKES)[:, None] * gains / -gains.min(initial=-1)
    return _mixed(np.log1p(bets) @ np.concatenate(bets_on_text), 1 / len(_STAKES))


def _mixed(winnings: Matrix, shares: Matrix | float) -> float:
    return float(np.logaddexp.reduce(winnings + np.log(shares)))


@dataclass(frozen=True, slots=True)
class Reach:
    """Where one arm stands against a bar."""

    status: Literal["reaches", "below", "undecided"]
    more_rows: int | None = None
    """If undecided, about how many more rows would settle it at this score; None if over a million would."""


@dataclass(frozen=True, slots=True)
class AtLeast:
    """The cheapest arm that is shown to reach a bar, if any is."""

    cheapest: str | None
    arms: Mapping[str, Reach]
    open: tuple[str, ...]
    """The undecided arms that could still be the answer, cheapest first. Only these need more rows."""


def at_least(arms: Lineup, bar: float, *, costs: Mapping[str, float]) -> AtLeast:
    """Judge every arm of the study, each on the rows that it has. `costs` are for the same number of rows.

    Over all arms and all looks, one below the bar is said to reach it at most 1 time in 20, and so the other way.
    """
    sufficient = math.log(len(arms.names) / RISK)
    found = {name: _reach(arms.parts(name), bar, sufficient) for name in arms.names}
    order = sorted(found, key=costs.__getitem__)
    cheapest = next((name for name in order if found[name].status == "reaches"), None)
    limit = math.inf if cheapest is None else costs[cheapest]
    return AtLeast(cheapest, found, tuple(n for n in order if found[n].status == "undecided" and costs[n] < limit))


def _reach(tasks: Sequence[tuple[Tallies, str]], bar: float, sufficient: float) -> Reach:
    if bar <= 0:
        return Reach("reaches")
    if not all(len(tallies) for tallies, _ in tasks):
        return Reach("undecided")
    parts, n = [Jackknife.of(tallies, METRICS[metric]) for tallies, metric in tasks], sum(len(t) for t, _ in tasks)
    score, rows = fmean(each.value for each in parts), len(parts) * harmonic_mean([each.rows for each in parts])
    if (above := score >= bar) and bar >= 1:
        return Reach("undecided")
    if bar >= 1:
        return Reach("below")
    if any(METRICS[metric].mistakes for _, metric in tasks):
        # As many right-or-wrong rows as would give this end of the interval by Wilson's formula.
        end = task_mean(tasks).ci[0 if above else 1]
        rows = min(rows, z_of(0.95) ** 2 * end * (1 - end) / max((end - score) ** 2, 1e-12))
    stakes = _BAR_STAKES if above else -_BAR_STAKES
    each_row = stakes * score - np.log1p(bar * np.expm1(stakes))
    if _mixed(rows * each_row, _BAR_SHARES) >= sufficient:
        return Reach("reaches" if above else "below")
    sizes = (
        size
        for size in rounds(_MOST_ROWS)
        if size > n and _mixed(rows * size / n * each_row, _BAR_SHARES) >= sufficient
    )
    return Reach("undecided", next((size - n for size in sizes), None))
