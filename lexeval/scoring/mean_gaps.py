"""The mean of several paired differences that may be measured on the same documents."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from lexeval.scoring.arms import MeanGap
from lexeval.scoring.copies import Texts, sum_by_text
from lexeval.scoring.jackknife import Jackknife
from lexeval.scoring.measure import Difference


@dataclass(frozen=True, slots=True, eq=False)
class TextGap:
    """A difference between scores, with the number of the text that each of its pulls belongs to."""

    gap: Jackknife
    texts: Texts

    def corrected(self, comparisons: int) -> Difference:
        """Return the difference, with Bonferroni's correction of its interval and p-value for this many comparisons.

        Both come from one z-test, so the interval excludes 0 exactly when the p-value is below 0.05.
        """
        return MeanGap.of([self.gap]).difference(comparisons)


def distinct(texts: Texts) -> Texts:
    """Return each text once, in the order of their first rows, which is the order of a jackknife's pulls."""
    _, first_rows = np.unique(texts, return_index=True)
    return texts[np.sort(first_rows)]


def mean_within_task(parts: Sequence[TextGap]) -> TextGap:
    """Return the mean of differences on one task. One more row could move all of them at once."""
    return _mean(parts, fmean(part.gap.step for part in parts))


def mean_over_tasks(parts: Sequence[TextGap]) -> TextGap:
    """Return the unweighted mean of one difference for each task."""
    return _mean(parts, math.hypot(*(part.gap.step for part in parts)) / len(parts))


def _mean(parts: Sequence[TextGap], step: float) -> TextGap:
    """Add up each text's effects on the parts first, so that a text which many runs answered counts as one."""
    gaps = [part.gap for part in parts]
    texts = np.concatenate([part.texts for part in parts])
    effects = np.concatenate([gap.pulls * gap.copies / gap.copies.sum() for gap in gaps]) / len(gaps)
    copies = np.concatenate([gap.copies for gap in gaps])
    effects, copies, appearances = sum_by_text(np.column_stack([effects, copies, np.ones(len(texts))]), texts).T
    copies = copies / appearances
    mean = Jackknife(
        value=fmean(gap.value for gap in gaps),
        pulls=effects * copies.sum() / copies,
        copies=copies,
        step=step,
        drift=fmean(gap.drift for gap in gaps),
        unseen=fmean(gap.unseen for gap in gaps),
    )
    return TextGap(mean, distinct(texts))
