"""The answers on a corpus, counted so that they can be compared with the answers on the labelled rows."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lexeval.results.answers import ScoredAnswer
from lexeval.scoring.binomial import fisher_tails
from lexeval.tasks.provenance import CorpusId

FALSE_ALARM = 0.001
"""The most that the chance may be of finding a difference between a corpus and a true random sample of it."""
_CONFIDENCE_LEVELS = (0.3, 0.5, 0.7, 0.9, 0.99, 0.999, 0.99999)
_WORD_COUNTS = (50, 200, 1000)


class _Kind(NamedTuple):
    """Answers that the comparison does not tell apart. A `level` or a `length` is the place of a bin."""

    labels: tuple[int, ...]
    level: int | None
    length: int
    escalated: bool


@dataclass(slots=True)
class Population:
    """The rows that a guarantee is asked to cover.

    Attributes:
        corpus: What identifies the corpus.
        added_cascade: The confidence below which rows were escalated, if the labelled rows had no cascade.
        in_parts: Whether the corpus is asked a part at a time. The rows of one part are asked in random order.
        unasked: How many rows have not been asked yet.
        copies: How many rows have each distinct text.
        models: Each model that answered, with whether it did so after an escalation.
        false_alarm: The most that the chance may be that `differs_from` finds a difference where there is none.
    """

    corpus: CorpusId | None = None
    added_cascade: float | None = None
    in_parts: bool = False
    unasked: int = 0
    copies: Counter[str] = field(default_factory=Counter)
    models: set[tuple[bool, str]] = field(default_factory=set)
    false_alarm: float = FALSE_ALARM
    _kinds: Counter[_Kind] = field(default_factory=Counter)

    def add(self, answer: ScoredAnswer) -> None:
        """Count an answer. Copies of a text are not independent, so only the first enters the comparison."""
        self.copies[answer.text] += 1
        if answer.confidence is not None:
            self.models.add((answer.is_escalated, answer.model))
        if self.copies[answer.text] == 1:
            self._kinds[_kind_of(answer, answer.is_escalated)] += 1

    def share_outside(self, labels: Collection[int]) -> float:
        """The share of the distinct texts whose answers name another label than these."""
        outside = sum(count for kind, count in self._kinds.items() if not set(kind.labels).issubset(labels))
        return outside / max(len(self.copies), 1)

    def differs_from(
        self, sample: Sequence[ScoredAnswer], *, by_label: bool, within: Collection[int] | None = None
    ) -> bool:
        """Whether some label, confidence or length is far more or less common here than in a supposed sample.

        Each is tested with Fisher's exact test, and the tests share one chance of a false alarm.

        Args:
            sample: One answer for each distinct labelled text.
            by_label: False for questions, whose choices differ from row to row.
            within: If given, answers that name another label than these are left out on both sides.
        """
        sample_kinds = Counter(_kind_of(answer, self._would_escalate(answer)) for answer in sample)
        has_confidences = any(answer.confidence is not None for answer in sample)
        sizes, counts = [], []
        for kinds in (sample_kinds, self._kinds):
            size, features = 0, Counter[tuple[str, int]]()
            for kind, count in kinds.items():
                if within is None or set(kind.labels).issubset(within):
                    size += count
                    features.update(dict.fromkeys(self._features(kind, by_label, has_confidences), count))
            sizes.append(size)
            counts.append(features)

        names = list(counts[0].keys() | counts[1].keys())
        if not names or not all(sizes):
            return False
        tails: list[float] = []
        for name in names:
            tails += fisher_tails(counts[0][name], sizes[0], counts[1][name], sizes[1])
        return min(tails) * len(tails) < self.false_alarm

    def _would_escalate(self, answer: ScoredAnswer) -> bool:
        if self.added_cascade is None:
            return answer.is_escalated
        return answer.confidence is None or answer.confidence < self.added_cascade

    def _features(self, kind: _Kind, by_label: bool, by_confidence: bool) -> Iterable[tuple[str, int]]:
        for length in range(kind.length):
            yield "longer than", length
        if kind.escalated and by_confidence:
            yield "escalated", 0
        if self.added_cascade is not None and (kind.escalated or not by_confidence):
            return  # the second model never saw the labelled rows
        if by_label:
            for label in kind.labels:
                yield "label", label
        if by_confidence and kind.level is not None:
            for level in range(kind.level, len(_CONFIDENCE_LEVELS)):
                yield "confidence below", level


def _kind_of(answer: ScoredAnswer, escalated: bool) -> _Kind:
    level = None if answer.confidence is None else bisect_right(_CONFIDENCE_LEVELS, answer.confidence)
    return _Kind(tuple(answer.labels), level, bisect_right(_WORD_COUNTS, answer.words), escalated)
