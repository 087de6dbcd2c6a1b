"""Each label's share of a corpus that a model has labelled, corrected by its mistakes on a labelled random sample.

This is prediction-powered inference with the weight on the model tuned, which for a yes or no is post-stratification:
the rows given a label have it as often as the sample's did, and so do the rest.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lexeval.scoring.binomial import share_interval
from lexeval.scoring.copies import row_worth
from lexeval.scoring.metrics import Interval, Tallies, ratio


@dataclass(frozen=True, slots=True)
class LabelShare:
    """The share of the corpus that has one label, with its 95% interval."""

    label: str
    value: float
    ci: Interval
    predicted: float
    """The share that the model gave it, uncorrected."""


def label_shares(sample: Tallies, names: Sequence[str], given: Sequence[int], total: int) -> list[LabelShare]:
    """`given` counts each column's predictions in a corpus of `total` rows. Each label is corrected by itself."""
    counts, n, found = sample.counts(), len(sample), []
    precision = float(ratio(counts.hits.sum(), counts.predicted.sum()))
    assert sample.predicted is not None
    worth_given = row_worth(sample.predicted, sample.texts)
    worth_withheld = row_worth(1 - sample.predicted, sample.texts)
    for column, (name, said) in enumerate(zip(names, given, strict=True)):
        hits, predicted, support = (float(each[column]) for each in (counts.hits, counts.predicted, counts.support))
        parts = (
            _part(hits, predicted, worth_given[column], said, precision),
            _part(support - hits, n - predicted, worth_withheld[column], total - said, 0.0),
        )
        values, below, above = np.transpose(parts) / max(total, 1)
        value = float(values.sum())
        ends = max(value - math.hypot(*below), 0.0), min(value + math.hypot(*above), 1.0)
        found.append(LabelShare(name, value, ends, said / max(total, 1)))
    return found


def _part(having: float, sampled: float, worth: float, size: int, otherwise: float) -> tuple[float, float, float]:
    """How many of `size` rows have the label, and how many fewer or more may. `worth` is that of one sampled row."""
    rate = having / sampled if sampled else otherwise
    low, high = share_interval(having * worth, sampled * worth)
    # A small corpus strays from the rate too. It is taken to have copies as often as the sample does.
    reach = math.sqrt(size * (size + sampled))
    return size * rate, min(reach * (rate - low), size * rate), min(reach * (high - rate), size * (1 - rate))
