"""Anytime-valid sequential tests: which arms have lost a race, and which reach a minimum score (the bar).

They can be checked after every round without raising the error rate. The method is testing by betting. The evidence
against a claim is the factor by which a series of bets has grown, where each bet is fair or losing if the claim is
true. The probability that it then ever grows by a factor of 20 is at most 5% (Ville's inequality). The rows must come
in a random order.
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
    """The state of a race after one round. The race is over when no arm is `tied`, or when no rows are left."""

    best: str
    tied: tuple[str, ...]
    """The other arms that stay, since they are not yet significantly worse than the best."""
    dropped: tuple[str, ...]


def race(running: Lineup, *, entered: int) -> Lap:
    """Decide which of the `running` arms to drop. The truly best arm is dropped with a probability of at most 5%.

    An arm is dropped when the average evidence that a rival is better is strong enough. `entered` is the number of
    arms at the start of the race.
    """
    names = running.names
    sufficient = math.log(max(entered - 1, 1) / RISK)
    best = max(names, key=running.score)
    tied = []
    dropped = []
    for name in names:
        if name == best:
            continue
        evidence = [_ahead(running.gaps(rival, name)) for rival in names if rival != name]
        if np.logaddexp.reduce(evidence) >= sufficient:
            dropped.append(name)
        else:
            tied.append(name)
    return Lap(best, tuple(tied), tuple(dropped))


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
    """Test whether each arm's score reaches `bar`, on the rows that it has. `costs` are for equal numbers of rows.

    Over all arms and rounds, the probability of saying that an arm reaches the bar when it does not is at most 5%. So
    is that of the opposite mistake.
    """
    sufficient = math.log(len(arms.names) / RISK)
    verdicts = {name: _reach(arms.parts(name), bar, sufficient) for name in arms.names}
    order = sorted(verdicts, key=costs.__getitem__)
    cheapest = next((name for name in order if verdicts[name].status == "reaches"), None)
    limit = math.inf if cheapest is None else costs[cheapest]
    return AtLeast(
        cheapest, verdicts, tuple(n for n in order if verdicts[n].status == "undecided" and costs[n] < limit)
    )


def _reach(tasks: Sequence[tuple[Tallies, str]], bar: float, sufficient: float) -> Reach:
    if bar <= 0:
        return Reach("reaches")
    if not all(len(tallies) for tallies, _ in tasks):
        return Reach("undecided")
    parts = [Jackknife.of(tallies, METRICS[metric]) for tallies, metric in tasks]
    n = sum(len(tallies) for tallies, _ in tasks)
    score = fmean(part.value for part in parts)
    rows = len(parts) * harmonic_mean([part.rows for part in parts])
    above = score >= bar
    if bar >= 1:
        return Reach("undecided" if above else "below")
    if any(METRICS[metric].mistakes for _, metric in tasks):
        # As many right-or-wrong rows as would give this end of the interval by Wilson's formula.
        end = task_mean(tasks).ci[0 if above else 1]
        rows = min(rows, z_of(0.95) ** 2 * end * (1 - end) / max((end - score) ** 2, 1e-12))
    stakes = _BAR_STAKES if above else -_BAR_STAKES
    each_row = stakes * score - np.log1p(bar * np.expm1(stakes))
    if _mixed(rows * each_row, _BAR_SHARES) >= sufficient:
        return Reach("reaches" if above else "below")
    for size in rounds(_MOST_ROWS):
        if size > n and _mixed(rows * size / n * each_row, _BAR_SHARES) >= sufficient:
            return Reach("undecided", size - n)
    return Reach("undecided")
