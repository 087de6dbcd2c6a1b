"""Each label's share of a corpus that a model has labelled, corrected by its mistakes on a labelled random sample.

The method is post-stratification. The corpus is split into the rows that the model gave a label and the rest, and each
group is assumed to have the label as often as the same group of the sample does. For a yes-or-no prediction, this
equals prediction-powered inference with a tuned weight on the model.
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


def label_shares(sample: Tallies, names: Sequence[str], predictions: Sequence[int], total: int) -> list[LabelShare]:
    """Estimate each label's true share of a corpus. Each label is corrected separately.

    Args:
        sample: The model's answers and the gold labels, on a random sample of the corpus.
        names: The name of each column.
        predictions: How many rows of the corpus the model gave each label.
        total: The number of rows in the corpus.
    """
    counts = sample.counts()
    n = len(sample)
    shares = []
    precision = float(ratio(counts.hits.sum(), counts.predicted.sum()))
    assert sample.predicted is not None
    worth_given = row_worth(sample.predicted, sample.texts)
    worth_withheld = row_worth(1 - sample.predicted, sample.texts)
    for column, (name, predicted_in_corpus) in enumerate(zip(names, predictions, strict=True)):
        hits, predicted, support = (float(each[column]) for each in (counts.hits, counts.predicted, counts.support))
        parts = (
            _rows_with_label(hits, predicted, worth_given[column], predicted_in_corpus, precision),
            _rows_with_label(support - hits, n - predicted, worth_withheld[column], total - predicted_in_corpus, 0.0),
        )
        values, below, above = np.transpose(parts) / max(total, 1)
        value = float(values.sum())
        ends = max(value - math.hypot(*below), 0.0), min(value + math.hypot(*above), 1.0)
        shares.append(LabelShare(name, value, ends, predicted_in_corpus / max(total, 1)))
    return shares


def _rows_with_label(
    having: float, sampled: float, worth: float, size: int, otherwise: float
) -> tuple[float, float, float]:
    """Estimate how many of `size` rows have the label, and how far below and above that the interval reaches.

    Of `sampled` such rows, `having` had the label, and each counts as `worth` independent rows. If none was sampled,
    the rate is `otherwise`.
    """
    rate = having / sampled if sampled else otherwise
    low, high = share_interval(having * worth, sampled * worth)
    # A small corpus strays from the rate too. It is taken to have copies as often as the sample does.
    reach = math.sqrt(size * (size + sampled))
    return size * rate, min(reach * (rate - low), size * rate), min(reach * (high - rate), size * (1 - rate))
