"""Find the rows whose gold label is most likely wrong, because reliable, confident runs agree on another answer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lexeval.scoring.metrics import Matrix

_PRIOR_ROWS = 10
"""A run's precision on each label is smoothed towards its overall precision, with the weight of this many rows."""
_LEAST_VOTE = 0.2
"""The fewest log-odds that a vote is worth, since a few rows cannot show that a run is no better than chance."""


@dataclass(frozen=True, slots=True)
class Suspect:
    """A row whose gold label should be checked."""

    row: int
    suggested: tuple[int, ...]
    """The columns of the likeliest answer."""
    agreeing: tuple[int, ...]
    """The runs that gave that answer."""
    score: float
    """Higher is more suspect. It is not a probability, since models share their mistakes."""


def suspects(
    gold: Matrix, predictions: Sequence[Matrix], confidences: Sequence[ArrayLike | None] | None = None
) -> list[Suspect]:
    """Return the rows where the runs' votes favour another answer than the gold, most suspect first.

    Args:
        gold: A matrix with a row for each example, and 1 in the column of each gold label.
        predictions: For each run, a matrix like `gold`. A row of zeros means that the run has no answer.
        confidences: For each run, one confidence for each row or each cell, or None. Only their order matters.
    """
    rates = (gold.sum(0) + 0.5) / (len(gold) + 1)
    votes = np.zeros(gold.shape)
    for predicted, confidence in zip(predictions, confidences or [None] * len(predictions), strict=True):
        votes += _votes(gold, predicted, rates) * _confidence_weights(confidence, predicted)
    beliefs = votes + _log_odds(rates)

    # How far each run's answer leads the gold. A common label has high odds anyway, so the votes alone must favour it.
    leads = np.full((len(predictions), len(gold)), -np.inf)
    for lead, predicted in zip(leads, predictions, strict=True):
        favoured = predicted.any(1) & (((predicted - gold) * votes).sum(1) > 0)
        lead[favoured] = ((predicted - gold) * beliefs).sum(1)[favoured]

    rows = []
    for row in np.flatnonzero(np.isfinite(leads).any(0)).tolist():
        answer = predictions[int(leads[:, row].argmax())][row]
        agreeing = tuple(run for run, predicted in enumerate(predictions) if (predicted[row] == answer).all())
        rows.append(Suspect(row, tuple(np.flatnonzero(answer).tolist()), agreeing, float(leads[:, row].max())))
    return sorted(rows, key=lambda suspect: -suspect.score)


def _votes(gold: Matrix, predicted: Matrix, rates: Matrix) -> Matrix:
    """Return how far each of a run's decisions moves a label's log-odds, judging by its agreement with the gold."""
    votes = np.zeros(gold.shape)
    for sign, decisions in ((1, predicted), (-1, (1 - predicted) * predicted.any(1, keepdims=True))):
        with_label, times = (decisions * gold).sum(0), decisions.sum(0)
        lift = _log_odds((with_label.sum() + 0.5) / (times.sum() + 1)) - _log_odds(np.mean(rates))
        usual = 1 / (1 + np.exp(-lift - _log_odds(rates)))
        shift = _log_odds((with_label + _PRIOR_ROWS * usual) / (times + _PRIOR_ROWS)) - _log_odds(rates)
        votes += decisions * sign * np.maximum(sign * shift, _LEAST_VOTE)
    return votes


def _confidence_weights(confidence: ArrayLike | None, predicted: Matrix) -> Matrix:
    """Return each vote's weight: from 0 for a run's least confident answer to 2 for its most confident, or 1 if
    unknown.
    """
    if confidence is None:
        return np.ones(1)
    values = np.asarray(confidence, dtype=float)
    values = np.broadcast_to(values if values.ndim == 2 else values[:, None], predicted.shape)
    weights = np.ones(predicted.shape)
    for side in (predicted > 0, predicted == 0):
        cells = side & ~np.isnan(values)
        ranked = np.sort(values[cells])
        weights[cells] = (ranked.searchsorted(values[cells]) + ranked.searchsorted(values[cells], "right")) / len(
            ranked
        )
    return weights


def _log_odds(share: ArrayLike) -> Matrix:
    return np.asarray(np.log(share) - np.log1p(np.negative(share)))
