"""Find the confidence threshold above which answers need no review, with a guarantee on their accuracy.

Thresholds are tested from the highest down with exact binomial tests, by the fallback procedure (Wiens, 2003). The 5%
risk is divided among a few starting points. A test that passes hands its risk to the next, and one that fails loses it.
Which thresholds are tested, and where risk is added, depends on the confidences alone. The chance that any threshold
passes wrongly is therefore at most 5%, whether or not accuracy falls with confidence.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lexeval.scoring.binomial import RISK, at_most
from lexeval.scoring.copies import first_copies
from lexeval.scoring.curves import CoverageCurve, coverage_curve
from lexeval.scoring.metrics import Matrix, Tallies

_STARTS = {0.0: 0.1, 0.25: 0.5, 0.6: 0.4}
"""The share of the risk that is added at each coverage. With one start, a few confident errors would end the search."""
_FEW_LEVELS = 11
"""Votes give so few different confidences that each is worth a test."""
_MOST_ROWS = 100_000
_FEWEST = 10
"""Fewer accepted rows than this say nothing of how many more it would take."""
_MOST_BLOCKING = 5
"""More errors than this are not a few wrong gold labels, but a model that misses the target."""


@dataclass(frozen=True, slots=True)
class Threshold:
    """Answers with a confidence of `value` or more are right `target` of the time or more, with 95% confidence."""

    target: float
    value: float | None
    """None if no threshold can be shown."""
    n: int
    coverage: float = 0.0
    """The share of the `n` labelled rows that it accepts."""
    rows_needed: int | None = None
    """With no value: about how many rows like these, in all, would show one. None if no number would."""
    blocking: tuple[int, ...] = ()
    """With no value: the indexes of the few most confident wrong rows, if there would be one were they right."""

    def accepts(self, confidence: ArrayLike) -> NDArray[np.bool_]:
        """Return which answers need no review. One with a missing confidence (None or NaN) always needs it."""
        return np.asarray(confidence, dtype=float) >= (math.inf if self.value is None else self.value)


@dataclass(frozen=True, slots=True)
class LabelThresholds:
    """The thresholds for giving a label and for withholding it. A single one would hide a rare label's wrong uses."""

    given: Threshold
    withheld: Threshold

    def accepts(self, predicted: ArrayLike, confidence: ArrayLike) -> NDArray[np.bool_]:
        """Return which decisions on this label need no review."""
        return np.where(predicted, self.given.accepts(confidence), self.withheld.accepts(confidence))


def find_threshold(
    confidence: ArrayLike, right: ArrayLike, target: float, texts: ArrayLike | None = None, *, risk: float = RISK
) -> Threshold:
    """Return the lowest threshold at which the accuracy is shown to reach `target`.

    Args:
        confidence: Each row's confidence. The rows must be a random sample of those that the threshold is for.
        right: Whether each row was answered correctly.
        target: The accuracy to guarantee, such as 0.9.
        texts: A number for each row, which is the same for copies of a text.
        risk: The allowed probability that the guarantee is wrong.
    """
    if not 0 < target < 1:
        raise ValueError(f"a target accuracy must be above 0 and below 1, such as 0.9, but it is {target}")
    curve = coverage_curve(confidence, right, texts)
    rate = 1 - target
    thresholds, sizes, wrong = _evidence(curve)
    last = _last_shown(sizes, wrong, rate, risk)
    if last is not None:
        value = float(thresholds[last])
        return Threshold(target, value, curve.n, float(np.mean(curve.confidence >= value)))
    needed = _rows_needed(curve, rate, risk)
    return Threshold(target, None, curve.n, rows_needed=needed, blocking=_blocking_rows(curve, rate, risk))


def label_thresholds(
    tallies: Tallies, confidence: ArrayLike, target: float, *, risk: float = RISK
) -> list[LabelThresholds]:
    """Find the thresholds of each label of a multi-label task. `confidence` has a cell for each row and label."""
    assert tallies.gold is not None and tallies.predicted is not None
    columns = zip(np.asarray(confidence, dtype=float).T, tallies.predicted.T > 0, tallies.gold.T > 0, strict=True)
    thresholds = []
    for cells, predicted, gold in columns:
        sides = []
        for side in (predicted, ~predicted):
            threshold = find_threshold(cells[side], (predicted == gold)[side], target, tallies.texts[side], risk=risk)
            blocking = np.flatnonzero(side)[list(threshold.blocking)]
            sides.append(replace(threshold, blocking=tuple(blocking.tolist())))
        thresholds.append(LabelThresholds(*sides))
    return thresholds


def _evidence(curve: CoverageCurve) -> tuple[Matrix, NDArray[np.int64], Matrix]:
    """The thresholds, highest first, with how many distinct texts each accepts and how many count as wrong.

    Each text is one trial, judged by its first copy. But the guarantee is about rows, and a wrong text may have many
    copies. So the texts are taken to be wrong at least as often as the rows are.
    """
    first = first_copies(curve.texts)
    distinct = coverage_curve(curve.confidence[first], curve.right[first])
    levels = np.searchsorted(-curve.thresholds, -distinct.thresholds)
    wrong_by_rows = curve.wrong[levels] / curve.rows[levels] * distinct.rows
    return distinct.thresholds, distinct.rows, np.maximum(distinct.wrong, wrong_by_rows)


def _last_shown(sizes: NDArray[np.int64], wrong: Matrix, rate: float, risk: float) -> int | None:
    """The last level at which the share of mistakes is shown to be under `rate`."""
    available, last = 0.0, None
    for level, added in _plan(sizes, rate, risk).items():
        available += added
        if available and at_most(math.ceil(wrong[level] - 1e-9), int(sizes[level]), rate) <= available + 1e-15:
            last = level
        else:
            available = 0.0
    return last


def _plan(sizes: NDArray[np.int64], rate: float, risk: float) -> dict[int, float]:
    """The levels to test in order, and the risk that is added at each. It must not depend on which rows are wrong."""
    if not len(sizes):
        return {}
    n, final = int(sizes[-1]), len(sizes) - 1
    plan = {final: 0.0}
    ends = [*list(_STARTS)[1:], 1.0]
    for (start, share), end in zip(_STARTS.items(), ends, strict=True):
        if len(sizes) <= _FEW_LEVELS:
            fewest = max(start * n, _fewest(0, rate, risk * share))
            candidates = [size for size in sizes.tolist() if size >= fewest] or [n]
        else:
            candidates = [size for size in _efficient_sizes(n, rate, risk * share) if size >= start * n]
        tested = [candidates[0], *(size for size in candidates if size < end * n)]
        levels = np.minimum(np.searchsorted(sizes, tested), final).tolist()
        for level in levels:
            plan.setdefault(level, 0.0)
        plan[levels[0]] += risk * share
    return dict(sorted(plan.items()))


def _efficient_sizes(n: int, rate: float, risk: float) -> list[int]:
    """The fewest rows that allow 0, 1, 2... mistakes, up to `n` or past it. Sizes in between only fail more often."""
    allowed, sizes = 0, [_fewest(0, rate, risk)]
    while sizes[-1] < n:
        allowed += 1 + allowed // 20
        sizes.append(_fewest(allowed, rate, risk))
    return sizes


@lru_cache(maxsize=10_000)
def _fewest(wrong: int, rate: float, risk: float) -> int:
    """The fewest rows in which so many mistakes pass a test."""
    sizes = range(wrong + 1, math.ceil(2 * (wrong + 1 - math.log(risk)) / rate))
    return sizes[bisect_left(sizes, True, key=lambda size: at_most(wrong, size, rate) <= risk)]


def _rows_needed(curve: CoverageCurve, rate: float, risk: float) -> int | None:
    """About how many rows like these would show a threshold, if they had copies as often as these do."""
    _, sizes, wrong = _evidence(curve)
    if not len(sizes):
        return None if curve.n else _fewest(0, rate, risk)
    kept = sizes >= min(_FEWEST, sizes[-1])
    sizes, wrong = sizes[kept], wrong[kept]
    if not (wrong < rate * sizes).any():
        return None

    def is_enough(rows: int) -> bool:
        return _last_shown(sizes * rows // curve.n, wrong * rows / curve.n, rate, risk) is not None

    too_few, sufficient = curve.n, 2 * curve.n
    while not is_enough(sufficient):
        if sufficient >= _MOST_ROWS:
            return None
        too_few, sufficient = sufficient, 2 * sufficient
    candidates = range(too_few + 1, sufficient, 1 + too_few // 40)
    place = bisect_left(candidates, True, key=is_enough)
    return candidates[place] if place < len(candidates) else sufficient


def _blocking_rows(curve: CoverageCurve, rate: float, risk: float) -> tuple[int, ...]:
    """The wrong rows of the fewest confident texts that stand in the way of a threshold, most confident first."""
    errors = np.flatnonzero((curve.right < 1) & ~np.isnan(curve.confidence))
    errors = errors[np.argsort(-curve.confidence[errors], kind="stable")]
    wrong_texts = curve.texts[errors][first_copies(curve.texts[errors])]
    for count in range(1, min(len(wrong_texts), _MOST_BLOCKING) + 1):
        blocking = errors[np.isin(curve.texts[errors], wrong_texts[:count])]
        corrected = curve.right.copy()
        corrected[blocking] = 1
        _, sizes, wrong = _evidence(coverage_curve(curve.confidence, corrected, curve.texts))
        if _last_shown(sizes, wrong, rate, risk) is not None:
            return tuple(blocking.tolist())
    return ()
