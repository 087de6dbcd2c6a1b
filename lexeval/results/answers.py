"""A model's answers without their gold: all that is known of a row when it is accepted or sent to review."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lexeval.matching import Match
from lexeval.models.ledger import Ledger
from lexeval.results.marks import READER
from lexeval.results.record import Record
from lexeval.results.rows import Output, text_key

if TYPE_CHECKING:
    from lexeval.results.run import Run

SOURCE, CHANCES = "confidence_from", "chances"
"""The keys of an output's details: the source of its confidence and, if several labels may apply, each one's chance."""
REFUSED = "refused_labels"
"""The key of an output's details that lists the labels which a decision model would not answer about."""
ESCALATED = "the escalation model"

_UNREAD = {
    "refused": "the model refused",
    "filtered": "the provider filtered it",
    "cut": "the reply was incomplete",
    "blank": "the reply was blank",
}
_PROMPT_SETTINGS = ("template", "system", "shots", "demos", "demo_tokens", "train_data", "cot", "structured")


@dataclass(frozen=True, slots=True)
class ScoredAnswer:
    """One answer.

    Attributes:
        text: A digest of the row's text. Copies share it, whatever their spacing and letter case.
        words: The length of the text.
        labels: The task's columns that the answer names or, for a question, the choice.
        confidence: None if the model gave none.
        decisions: In a multi-label task, the confidence in giving or not giving each label.
        source: Where the confidence is from, such as log-probabilities.
        model: The model that answered, as its server named it. A cascade names both of its models.
        prompt: A digest of how the model was asked, and of how its answer was read.
        doubt: Why the row must be reviewed whatever its confidence. It is empty if there is no such reason.
        no_confidence: Why there is no confidence, if the solver says why.
    """

    text: str
    words: int
    labels: Sequence[int]
    confidence: float | None
    decisions: Sequence[float]
    source: str
    model: str
    prompt: str
    doubt: str
    no_confidence: str = ""

    @property
    def is_escalated(self) -> bool:
        """Whether a cascade's second model gave it."""
        return self.source == ESCALATED

    @property
    def usable_confidence(self) -> float | None:
        """The confidence, unless the row must be reviewed in any case."""
        return None if self.doubt else self.confidence


def answers_of(run: Run) -> list[ScoredAnswer]:
    """The answers of a run, in the order of its marks."""
    marks, truncated = run.marks(), run.truncated
    prompt = prompt_digest(run.record)
    columns = _columns_by_name(run)
    second_models = _unrecorded_second_models(run)

    answers = []
    for place, match in zip(marks.places, marks.matches, strict=True):
        row, output = run.rows[place], run.outputs[0][place]
        assert output
        source = output.details.get(SOURCE, "")
        models = [output.model, *output.other_models]
        if source == ESCALATED and not output.other_models:
            models += second_models
        decisions: Sequence[float] = ()
        if run.task.kind == "multi":
            decisions = _decisions(output, match, columns, len(run.task.labels))
        answer = ScoredAnswer(
            text=text_key(row),
            words=len((row.document or "").split()),
            labels=match.labels,
            confidence=output.confidence,
            decisions=decisions,
            source=source,
            model=" and ".join(filter(None, models)),
            prompt=prompt,
            doubt=doubt(output, match, truncated[place]),
            no_confidence=output.details.get("no_confidence", ""),
        )
        answers.append(answer)
    return answers


def prompt_digest(record: Record) -> str:
    """A digest of the labels that were offered, the prompt around them, and the matcher that read the answers."""
    offered = record.asked.task if record.asked else record.task
    parts: list[object] = [[label.name, label.description] for label in offered.labels]
    if not record.starts_with_baseline:
        parts += [record.matcher, *(record.settings.get(name) for name in _PROMPT_SETTINGS)]
    parts += record.settings.get("demonstrations", ())
    if "learn" in record.settings:  # Other training rows give other answers and confidences.
        parts.append(sorted(record.settings["learn"].items()))
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def doubt(output: Output, match: Match, truncated: bool) -> str:
    """Why a row must be reviewed, whatever its confidence."""
    reasons = []
    if output.outcome in _UNREAD:
        reasons.append(_UNREAD[output.outcome])
    elif not match.labels:
        reasons.append("the answer names no label")
    elif match.doubtful and match.rule != READER:
        if match.contradictory:
            reasons.append("the answer can be read two ways")
        elif match.guessed:
            reasons.append("the model only guessed")
        else:
            reasons.append("the answer does not name the label plainly")
    if truncated:
        reasons.append("the document was truncated")
    return "; ".join(reasons)


def _columns_by_name(run: Run) -> dict[str, int | None]:
    """The column that each label which the model was offered has now."""
    if asked := run.record.asked:
        return dict(zip(asked.task.task().columns, asked.columns, strict=True))
    return {name: column for column, name in enumerate(run.task.columns)}


def _decisions(output: Output, match: Match, columns: dict[str, int | None], width: int) -> list[float]:
    chances = output.details.get(CHANCES)
    if chances is None:
        return [] if output.confidence is None else [output.confidence] * width
    of_label = [0.0] * width
    for name, chance in chances.items():
        column = columns.get(name)
        if column is not None and column < width:
            of_label[column] = max(of_label[column], chance)
    decisions = [chance if column in match.labels else 1 - chance for column, chance in enumerate(of_label)]
    for name in output.details.get(REFUSED, ()):
        column = columns.get(name)
        if column is not None and column < width:
            decisions[column] = 0.0
    return decisions


def _unrecorded_second_models(run: Run) -> list[str]:
    """Version 0.2.0 named a cascade's second model only in the ledger."""
    outputs = [output for output in run.outputs[0] if output]
    if not any(output.details.get(SOURCE) == ESCALATED and not output.other_models for output in outputs):
        return []
    others = {output.model for output in outputs}
    others.update(verdict.model for verdicts in run.verdicts for verdict in verdicts if verdict)
    return sorted({reply.model for reply in Ledger(run.folder).replies.values()} - others)
