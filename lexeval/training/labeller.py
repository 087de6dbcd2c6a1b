"""Label new texts with a trained baseline."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from lexeval.errors import DataError
from lexeval.models.decision import LabelDecision
from lexeval.scoring.metrics import Matrix
from lexeval.tasks import Example, Task
from lexeval.training.decision import Decider

BATCH = 1024

Scoring = Callable[[Sequence[Example]], tuple[Matrix, Sequence[bool]]]
"""Gives a score for each label of each row, and whether some of each row was not read."""


@dataclass(frozen=True, slots=True)
class Labeller:
    """A trained baseline, as `training.load` gives it."""

    task: Task
    rule: Decider
    score: Scoring

    def label(self, texts: Iterable[str | Example]) -> Iterator[LabelDecision]:
        """A decision for each text, in order. Only one batch is in memory at a time."""
        rows = map(self._example, texts)
        while batch := list(islice(rows, BATCH)):
            scores, truncated = self.score(batch)
            yield from self.rule.label(scores, truncated)

    def _example(self, text: str | Example) -> Example:
        row = Example(0, text, ()) if isinstance(text, str) else text
        wanted = len(self.task.labels) if self.task.kind == "choice" else 0
        if len(row.choices) != wanted:
            raise DataError(f"this baseline was trained on {wanted} choices a row. Give each row as many.")
        return row
