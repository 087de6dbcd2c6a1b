"""A guarantee on answers that arrive one at a time, with no end."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import replace

from lexeval.results.answers import ScoredAnswer
from lexeval.results.guarantee import Guarantee, RowStatus
from lexeval.results.population import FALSE_ALARM, Population

REMEMBERED = 1000
_WINDOWS = (100, REMEMBERED)
"""So many of the latest distinct texts are compared. The first finds a sudden change, and the second a small one."""
_FIRST_STEP, _STEP = 10, 50
"""A comparison is made after every 10 new texts up to the 50th, and after every 50 from then on."""
_DIFFERENT_TEXTS = (
    "The latest texts differ from the labelled rows in the model's labels, in its confidences or in their length. "
    "Draw a random sample of such texts with `lexeval pick`, label it, and evaluate the model on it."
)


class AnswerStream:
    """Decides on each answer, and withdraws the guarantee for good once the texts differ from the labelled rows.

    It keeps digests and labels of the latest answers, and no text. Use it from one thread.
    """

    def __init__(self, guarantee: Guarantee) -> None:
        self.guarantee = guarantee
        self._distinct: dict[str, ScoredAnswer] = {}
        self._new_texts = 0
        self._comparisons = 0
        self._latest: deque[str] = deque()
        self._copies = Counter[str]()

    def decide(self, answer: ScoredAnswer) -> RowStatus:
        """Count an answer, and return its status."""
        if self.guarantee.holds:
            self._check_model(answer)
        if self.guarantee.holds and answer.text not in self._distinct:
            self._add_new_text(answer)
        copies = {answer.text: self._count_copy(answer.text)}
        return self.guarantee.with_copies(copies, rows=REMEMBERED).decide(answer)

    def _check_model(self, answer: ScoredAnswer) -> None:
        evidence = self.guarantee.evidence
        measured = evidence.models.get(answer.is_escalated, answer.model)
        if answer.confidence is not None and answer.model != measured:
            self.guarantee = self.guarantee.withdrawn(evidence.other_model(answer.model, answer.is_escalated))

    def _add_new_text(self, answer: ScoredAnswer) -> None:
        self._distinct[answer.text] = replace(answer, decisions=())
        if len(self._distinct) > REMEMBERED:
            del self._distinct[next(iter(self._distinct))]
        self._new_texts += 1
        step = _FIRST_STEP if self._new_texts < _STEP else _STEP
        if self._new_texts % step:
            return
        answers = list(self._distinct.values())
        sizes = sorted({min(size, len(answers)) for size in _WINDOWS})
        if any(self._differ(answers[-size:]) for size in sizes):
            self.guarantee = self.guarantee.withdrawn(_DIFFERENT_TEXTS)

    def _differ(self, answers: Iterable[ScoredAnswer]) -> bool:
        self._comparisons += 1
        population = Population(false_alarm=FALSE_ALARM * _share_of_risk(self._comparisons))
        for answer in answers:
            population.add(answer)
        return bool(self.guarantee.evidence.mismatch(population))

    def _count_copy(self, text: str) -> int:
        """Return how many of the latest answers, this one included, are for this text."""
        self._latest.append(text)
        self._copies[text] += 1
        if len(self._latest) > REMEMBERED:
            oldest = self._latest.popleft()
            self._copies[oldest] -= 1
            if not self._copies[oldest]:
                del self._copies[oldest]
        return self._copies[text]


def _share_of_risk(comparison: int) -> float:
    """The shares of comparisons 1, 2, 3 and so on add up to 1, so looking again never raises the total risk."""
    return 1 / math.log2(comparison + 1) - 1 / math.log2(comparison + 2)
