"""From several signals for each label to log-odds, and from log-odds to a threshold for each label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit

Array = NDArray[np.floating[Any]]

_SLOPE_SPREAD = 3.0
"""The standard deviation of the prior on each slope, which keeps a fit to a few rows close to the usual values."""
_USUAL_OFFSET, _OFFSET_SPREAD, _LABEL_OFFSET_SPREAD = -5.0, 3.0, 0.7
_THRESHOLDS = np.linspace(0.5, 0.1, 17)
_PRIOR_POSITIVES = 30
"""A label with this many positive rows gets a threshold halfway between the shared one and its own best."""


@dataclass(frozen=True, slots=True)
class Calibrator:
    """A slope for each signal and an offset for each label. `loss` is the log loss on the rows that it was fit to."""

    slopes: Array
    offsets: Array
    loss: float

    def log_odds(self, signals: Array) -> NDArray[Any]:
        """Combine signals of the shape (signal, row, label)."""
        return np.asarray(np.tensordot(self.slopes, signals, 1) + self.offsets)


def calibrate(signals: Array, targets: Array, usual_slopes: Sequence[float], *, several: bool) -> Calibrator:
    """Fit a logistic regression whose slopes are shared by all labels, so that a label needs no rows of its own.

    Args:
        signals: Held-out scores, of the shape (signal, row, label).
        targets: 1 where a row has a label.
        usual_slopes: The slopes to use when there are no rows.
        several: Whether each label applies independently. Otherwise the labels share one softmax, with no offsets.
    """
    count, _, labels = signals.shape
    prior = np.array([*usual_slopes, _USUAL_OFFSET, *[0.0] * labels])
    spread = np.array([*[_SLOPE_SPREAD] * count, _OFFSET_SPREAD, *[_LABEL_OFFSET_SPREAD] * labels])

    def unpack(values: Array, loss: float = 0.0) -> Calibrator:
        offsets = values[count] + values[count + 1 :] if several else np.zeros(labels)
        return Calibrator(values[:count].astype(np.float32), offsets.astype(np.float32), loss)

    def loss_and_gradient(deviations: Array) -> tuple[float, Array]:
        odds = unpack(prior + spread * deviations).log_odds(signals)
        gradient = np.zeros(len(prior))
        if several:
            loss = (np.logaddexp(0, odds) - targets * odds).sum(dtype=float)
            errors = expit(odds) - targets
            gradient[count] = errors.sum()
            gradient[count + 1 :] = errors.sum(axis=0)
        else:
            log_chances = log_softmax(odds, axis=1)
            loss = -(targets * log_chances).sum(dtype=float)
            errors = np.exp(log_chances) - targets
        gradient[:count] = np.tensordot(signals, errors, 2)
        return loss + deviations @ deviations / 2, spread * gradient + deviations

    best = minimize(loss_and_gradient, np.zeros(len(prior)), jac=True, method="L-BFGS-B", options={"ftol": 1e-6})
    return unpack(prior + spread * best.x, float(best.fun))


def label_thresholds(log_odds: Array, targets: Array) -> tuple[float, ...]:
    """The log-odds that each label needs, for the best F1. A rare label stays close to the best shared threshold."""
    positives = targets.sum(axis=0)
    predictions = [log_odds > logit(threshold) for threshold in _THRESHOLDS]
    hits = np.array([(chosen * targets).sum(axis=0) for chosen in predictions])
    sizes = np.array([chosen.sum(axis=0) + positives for chosen in predictions]).clip(1)
    shared = _THRESHOLDS[(hits.sum(axis=1) / sizes.sum(axis=1)).argmax()]
    own = _THRESHOLDS[(hits / sizes).argmax(axis=0)]
    trust = positives / (positives + _PRIOR_POSITIVES)
    return tuple(logit(trust * own + (1 - trust) * shared).tolist())
