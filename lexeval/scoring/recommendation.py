"""The rule that recommends one arm, or none, from the paired gaps between the arms and their costs."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from lexeval.scoring.arms import MeanGap
from lexeval.scoring.binomial import RISK, z_of

_GROWTH_STEP = 1.1
_MAX_ROWS = 1_000_000
_SAME_COST = 0.99
"""Costs within 1% of each other count as equal, because the length of the replies varies by that much."""


@dataclass(frozen=True)
class RecommendationRule:
    """Recommend the cheapest arm that is shown to be within `margin` of the best, or else a leader whose lead is shown.

    The leader may have been lucky, so an arm must be within the margin of every other arm. One of those is truly the
    best. A bad arm is therefore recommended only if its test against that arm fails, and the risk of 5% is divided
    among those tests.

    Attributes:
        leader: The arm with the highest score.
        rivals: The other arms that could be the best.
        gap: Returns the first arm's score minus the second's, or None if they have no row in common.
        costs: The cost of each arm, where it is known.
        margin: How much worse than the best a recommended arm may be.
        arms: How many arms took part, including those that a race dropped.
        looks: How many times the scores were looked at to decide whether to go on.
    """

    leader: str
    rivals: Sequence[str]
    gap: Callable[[str, str], MeanGap | None]
    costs: Mapping[str, float]
    margin: float
    arms: int
    looks: int = 1

    @property
    def comparisons(self) -> int:
        """The number of comparisons that intervals and p-values are corrected for."""
        return max(math.comb(self.arms, 2), 1) * self.looks

    def tied(self, growth: float = 1) -> list[str]:
        """Return the rivals that are not shown to be behind the leader, with `growth` times as many rows."""
        tied = []
        for name in self.rivals:
            gap = self.gap(name, self.leader)
            if gap is None or gap.grown(growth).difference(self.comparisons).ci[1] >= 0:
                tied.append(name)
        return tied

    def choose(self, tied: Collection[str], growth: float = 1) -> str | None:
        """Return the recommended arm, or None. `tied` has the rivals that are not shown to be behind the leader."""
        cheaper = [name for name in self.rivals if self.is_cheaper(name, self.leader)]
        for name in sorted(cheaper, key=self.costs.__getitem__):
            if self.is_within_margin(name, growth):
                return name
        if not tied:
            return self.leader
        if all(self._costs_no_more(self.leader, name) for name in tied) and self.is_within_margin(self.leader, growth):
            return self.leader
        return None

    def more_rows(self) -> int | None:
        """Return about how many more rows would give a recommendation at the present scores, if a million would."""
        gaps = [self.gap(name, self.leader) for name in self.tied() or self.rivals]
        rows = min((gap.rows if gap else 0 for gap in gaps), default=0)
        growth = _GROWTH_STEP
        while rows and rows * (growth - 1) <= _MAX_ROWS:
            if self.choose(self.tied(growth), growth):
                more = math.ceil(rows * (growth - 1))
                return round(more, 2 - len(str(more)))  # two significant digits
            growth *= _GROWTH_STEP
        return None

    def is_cheaper(self, name: str, other: str) -> bool:
        """Return whether an arm is known to cost less than another."""
        return name in self.costs and other in self.costs and self.costs[name] < _SAME_COST * self.costs[other]

    def is_within_margin(self, name: str, growth: float = 1) -> bool:
        """Return whether an arm is shown to be no more than the margin below any other."""
        for other in (self.leader, *self.rivals):
            if other == name:
                continue
            gap = self.gap(name, other)
            if gap is None or self._lower_bound(gap.grown(growth)) < -self.margin:
                return False
        return True

    def _costs_no_more(self, name: str, other: str) -> bool:
        return name in self.costs and other in self.costs and not self.is_cheaper(other, name)

    def _lower_bound(self, gap: MeanGap) -> float:
        """Return the lowest gap that the rows allow. It is never above the low end of the interval that is shown.

        Two arms may differ on few rows by luck, which makes the observed variance too small. A true gap that is lower
        by `reach` needs `reach / step` more differing rows, and each adds `step ** 2` to the variance. As in a score
        test, the bound uses that larger variance: it solves `reach ** 2 = z ** 2 * (variance + step * reach)`.
        """
        z = z_of(1 - 2 * RISK / ((self.arms - 1) * self.looks))
        half = z**2 * gap.step / 2
        reach = half + math.sqrt(half**2 + z**2 * gap.variance)
        return min(gap.value + min(gap.drift, 0) - reach, gap.difference(self.comparisons).ci[0])
