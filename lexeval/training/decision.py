"""From a score for each label to labels and confidences, by a rule that is tuned on the validation rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from lexeval.models.decision import LabelDecision
from lexeval.scoring.metrics import Matrix, Tallies, matrix, value
from lexeval.tasks import Example, Task
from lexeval.training.job import TrainingJob

_LARGEST_SCORE = 1e3
"""Stands for an infinite score, which an SVM gives to a label that no training row has."""


@dataclass(frozen=True, slots=True)
class Decider:
    """Gives each label above `threshold` if `several` may apply, and the best label `always` or only if above it.

    `threshold` is one for all labels, or one for each.
    `slope` and `offset` turn scores into log-odds. They change no label.
    """

    several: bool
    always: bool
    threshold: float | tuple[float, ...]
    slope: float = 1.0
    offset: float = 0.0

    def given(self, scores: Matrix) -> NDArray[np.bool_]:
        """Whether each row gets each label."""
        chosen = scores > np.asarray(self.threshold) if self.several else np.zeros(scores.shape, dtype=bool)
        if self.always:
            chosen[np.arange(len(scores)), scores.argmax(axis=1)] = True
        return chosen

    def chances(self, scores: Matrix) -> Matrix:
        """The probability that each label applies."""
        odds = self.slope * scores.astype(np.float64).clip(-_LARGEST_SCORE, _LARGEST_SCORE) + self.offset
        return np.asarray(expit(odds) if self.several else softmax(odds, axis=1))

    def label(self, scores: Matrix, truncated: Sequence[bool]) -> Iterator[LabelDecision]:
        """Each row's labels, with the probability that they are all right and that none is missing."""
        for chosen, chances, is_truncated in zip(self.given(scores), self.chances(scores), truncated, strict=True):
            confidence = np.where(chosen, chances, 1 - chances).prod() if self.several else chances.max()
            yield LabelDecision(
                tuple(np.flatnonzero(chosen).tolist()), chances.tolist(), float(confidence), is_truncated
            )


@dataclass(frozen=True, slots=True)
class Tuned:
    """A threshold, with its scores on the validation rows."""

    threshold: float
    micro_f1: float
    macro_f1: float

    @property
    def merit(self) -> float:
        """What tuning maximises. Micro-F1 alone would favour never giving a rare label."""
        return (self.micro_f1 + self.macro_f1) / 2


def targets(task: Task, rows: Sequence[Example]) -> Matrix:
    """1 where a row has a label."""
    return matrix([row.gold for row in rows], len(task.labels))


def decider(job: TrainingJob, threshold: float) -> Decider:
    """The rule with this threshold. It gives no label only if a training row has none."""
    return Decider(job.task.kind == "multi", all(row.gold for row in job.rows.train), threshold)


def tune(job: TrainingJob, scores: Matrix, thresholds: Iterable[float] = (0.0,)) -> Tuned:
    """The first of the best thresholds for these scores of the validation rows."""
    task, tried = job.task, []
    none = range(len(task.labels), len(task.columns))
    gold = [row.gold or none for row in job.rows.validation]
    for threshold in thresholds:
        predicted = [np.flatnonzero(row).tolist() or none for row in decider(job, threshold).given(scores)]
        tallies = Tallies.of_labels(gold, predicted, len(task.columns))
        tried.append(Tuned(threshold, value(tallies, "micro_f1"), value(tallies, "macro_f1")))
    return max(tried, key=lambda each: each.merit)


def calibrated(job: TrainingJob, scores: Matrix, threshold: float) -> Decider:
    """The rule whose confidences fit these scores of the validation rows best, by Platt scaling."""
    from scipy.optimize import minimize

    rule, gold = decider(job, threshold), targets(job.task, job.rows.validation).astype(bool)
    right = gold if rule.several else gold[rule.given(scores)]
    # Short of 0 and 1, so that a few rows that are all right do not make every confidence 1.
    wanted = np.where(right, (right.sum() + 1) / (right.sum() + 2), 1 / ((~right).sum() + 2))

    def scaled(values: Matrix) -> Decider:
        return replace(rule, slope=float(np.exp(values[0])), offset=float(values[1]) if rule.several else 0.0)

    def loss(values: Matrix) -> float:
        chances = scaled(values).chances(scores).clip(1e-12, 1 - 1e-12)
        stated = chances if rule.several else chances.max(axis=1)
        return -float(np.mean(wanted * np.log(stated) + (1 - wanted) * np.log1p(-stated)))

    start = [[0.0, 0.0], [1.0, 0.0], [0.0, -1.0]]
    bounds = [(-3, 6), (None, None)]
    return scaled(minimize(loss, start[0], method="Nelder-Mead", bounds=bounds, options={"initial_simplex": start}).x)
