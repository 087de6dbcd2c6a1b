"""Combine another model's answers with the small model's probabilities, by a logistic regression.

A label's log-odds are a weighted sum of a few signals, whose weights all labels share, plus a correction for each label
that the other model gave. Those corrections learn its systematic confusions, such as answering A where B is right.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit

from lexeval.training.calibration import Array, label_thresholds
from lexeval.training.decision import Decider

_FOLDS = 5
_CORRECTION_SPREADS = (0.3, 1.0, 3.0)
"""The standard deviations that are tried for the prior on the corrections. A small one keeps them close to zero."""
_SMALLEST_PROBABILITY = 1e-6
_SMALLEST_STATED_PROBABILITY = 1e-3
"""Providers round their probabilities, so a zero does not rule a label out."""
_PRIORS = {
    "small model": (0.9, 0.3),
    "given": (1.5, 1.5),
    "stated probability": (0.2, 0.5),
    "share of the answer": (0.0, 1.0),
    "similar to the answer": (0.0, 1.5),
    "rare": (0.0, 1.0),
    "rare and given": (0.0, 1.0),
    "constant": (0.0, 1.5),
}
"""The mean and the standard deviation of the prior on each signal's weight, in the order of `_signals`."""


@dataclass(frozen=True, slots=True)
class Opinions:
    """What the two models say. Each array has a row for each text, and a column for each label.

    Attributes:
        small: The small model's probabilities.
        given: 1 where the other model's answer has the label.
        stated: The other model's probabilities, which are 0 where it gave none.
    """

    small: Array
    given: Array
    stated: Array


@dataclass(frozen=True, slots=True)
class LabelFacts:
    """How many training rows each label has, and the cosine similarity of each pair of labels' names."""

    counts: Array
    similarity: Array


@dataclass(frozen=True, slots=True)
class Combiner:
    """A fitted combination.

    Attributes:
        weights: The weight of each signal.
        corrections: What is added to the log-odds of a column's label, when the other model gives a row's label.
        facts: What is known of the labels.
        rule: Turns log-odds into labels and probabilities.
    """

    weights: Array
    corrections: Array
    facts: LabelFacts
    rule: Decider

    def log_odds(self, opinions: Opinions) -> Array:
        """The log-odds of each label of each row."""
        signals = _signals(opinions, self.facts, self.rule.several)
        return _log_odds(self.weights, self.corrections, signals, opinions.given)

    def arrays(self) -> dict[str, Any]:
        """The combiner as arrays, for a safetensors file. `from_arrays` reads them."""
        return {
            "combiner.weights": self.weights,
            "combiner.corrections": self.corrections,
            "combiner.counts": self.facts.counts,
            "combiner.similarity": self.facts.similarity,
            "combiner.thresholds": np.atleast_1d(self.rule.threshold),
        }

    @staticmethod
    def from_arrays(arrays: Mapping[str, Any], small_rule: Decider) -> Combiner:
        """The combiner whose `arrays` these are. It gives as many labels as the small model's rule allows."""
        facts = LabelFacts(arrays["combiner.counts"], arrays["combiner.similarity"])
        rule = Decider(small_rule.several, small_rule.always, tuple(arrays["combiner.thresholds"].tolist()))
        return Combiner(arrays["combiner.weights"], arrays["combiner.corrections"], facts, rule)


def fit(opinions: Opinions, targets: Array, facts: LabelFacts, small_rule: Decider) -> Combiner:
    """Fit a combiner to training rows. Cross-validation chooses how large the corrections may be, and the thresholds.

    Args:
        opinions: What the models say of distinct texts, in a random order. The small model's probabilities must be
            out-of-fold, or it would be trusted too much.
        targets: 1 where a row has a label.
        facts: What is known of the labels. The counts include these rows.
        small_rule: The small model's rule, which says how many labels a row may get.
    """
    several = small_rule.several
    # A row is not counted among the examples of its own label, just as a new text would not be.
    signals = _signals(opinions, LabelFacts(facts.counts - targets, facts.similarity), several)
    trials = {}
    for spread in _CORRECTION_SPREADS:
        trials[spread] = _out_of_fold(signals, opinions.given, targets, spread, several)
    best_spread = min(trials, key=lambda spread: _loss_and_errors(trials[spread], targets, several)[0])

    weights, corrections = _solve(signals, opinions.given, targets, best_spread, several)
    thresholds = label_thresholds(trials[best_spread], targets) if several else 0.0
    return Combiner(weights, corrections, facts, Decider(several, small_rule.always, thresholds))


def _signals(opinions: Opinions, facts: LabelFacts, several: bool) -> Array:
    """The signals of `_PRIORS`, in the shape (signal, row, label)."""
    given = opinions.given
    share = given / given.sum(axis=1, keepdims=True).clip(1)
    # The small model underrates a label of which it has seen few examples, and the other model does not.
    rarity = np.broadcast_to(1 / (1 + facts.counts), given.shape)
    stated = _on_log_scale(opinions.stated, _SMALLEST_STATED_PROBABILITY, several)
    signals: Sequence[Array] = [
        _on_log_scale(opinions.small, _SMALLEST_PROBABILITY, several),
        given,
        stated - np.log(_SMALLEST_STATED_PROBABILITY),
        share,
        share @ facts.similarity,
        rarity,
        rarity * given,
        np.ones_like(given),
    ]
    return np.array(signals, dtype=float)


def _on_log_scale(probabilities: Array, smallest: float, several: bool) -> Array:
    bounded = probabilities.clip(smallest, 1 - smallest)
    return np.asarray(logit(bounded) if several else np.log(bounded))


def _log_odds(weights: Array, corrections: Array, signals: Array, given: Array) -> Array:
    return np.asarray(np.tensordot(weights, signals, 1) + given @ corrections)


def _out_of_fold(signals: Array, given: Array, targets: Array, spread: float, several: bool) -> Array:
    log_odds = np.zeros(targets.shape)
    folds = np.arange(len(targets)) % _FOLDS
    for fold in range(_FOLDS):
        held_out = folds == fold
        weights, corrections = _solve(signals[:, ~held_out], given[~held_out], targets[~held_out], spread, several)
        log_odds[held_out] = _log_odds(weights, corrections, signals[:, held_out], given[held_out])
    return log_odds


def _solve(signals: Array, given: Array, targets: Array, spread: float, several: bool) -> tuple[Array, Array]:
    """Return the most probable weights and corrections, under their normal priors."""
    means, spreads = np.array(list(_PRIORS.values())).T
    count, labels = len(means), targets.shape[1]

    def unpack(deviations: Array) -> tuple[Array, Array]:
        return means + spreads * deviations[:count], spread * deviations[count:].reshape(labels, labels)

    def loss_and_gradient(deviations: Array) -> tuple[float, Array]:
        loss, errors = _loss_and_errors(_log_odds(*unpack(deviations), signals, given), targets, several)
        by_weight = spreads * np.tensordot(signals, errors, 2)
        by_correction = spread * (given.T @ errors).ravel()
        return loss + float(deviations @ deviations) / 2, np.concatenate([by_weight, by_correction]) + deviations

    start = np.zeros(count + labels**2)
    return unpack(minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x)


def _loss_and_errors(log_odds: Array, targets: Array, several: bool) -> tuple[float, Array]:
    """The total log loss, and its derivative by each of the log-odds."""
    if several:
        return float((np.logaddexp(0, log_odds) - targets * log_odds).sum()), expit(log_odds) - targets
    log_probabilities = log_softmax(log_odds, axis=1)
    return float(-(targets * log_probabilities).sum()), np.exp(log_probabilities) - targets
