"""Score tax answers. The scores depend only on the raw answers, so they can be computed again at no cost."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lexeval.matching import Match
from lexeval.results.marks import READER, Marks
from lexeval.results.migration import fingerprint
from lexeval.results.record import Record
from lexeval.results.rows import Output, Row, text_numbers
from lexeval.scoring.copies import Texts
from lexeval.scoring.measure import credit_interval
from lexeval.scoring.metrics import Tallies
from lexeval.tax.exams.question import Question
from lexeval.tax.grading.choice import match_choice
from lexeval.tax.grading.sources import cited_by, parsed, same_provision, same_section
from lexeval.tax.grading.verdict import read_verdict

_SOURCE_SHARES = ("shown_section", "shown_provision", "cited_any", "cited_section", "cited_provision", "precision")


def row_of(place: int, question: Question, truncated: bool) -> Row:
    """A question as a run stores it."""
    text, options = question.question, question.options
    fields = {"type": question.type, "explanation": question.explanation, "citations": list(question.citations)}
    return Row(place, fingerprint(text, *options), (question.answer,), options, text, truncated, (0, len(text)), fields)


def question_of(row: Row) -> Question:
    """The inverse of `row_of`."""
    own = row.fields
    return Question(own["type"], row.prompt, row.choices, row.gold[0], own["explanation"], tuple(own["citations"]))


@dataclass(frozen=True, slots=True)
class Mark:
    """One scored answer. Each of its `texts` has a match, and a self-check makes two. `verdict` is the grader's."""

    question: Question
    output: Output
    texts: tuple[str, ...]
    """A text is empty if the reply was a refusal or incomplete, because such a reply is not read."""
    matches: tuple[Match, ...]
    graded: bool = False
    verdict: bool | None = None

    @classmethod
    def of(cls, row: Row, output: Output) -> Mark:
        """Read the option that each reply chooses."""
        replies = output.details.get("replies") or [(output.text, output.outcome)]
        texts = tuple(text if outcome == "ok" else "" for text, outcome in replies)
        return cls(
            question_of(row), output, texts, tuple(match_choice(text, row.choices, row.prompt) for text in texts)
        )

    @property
    def match(self) -> Match:
        return self.matches[self._deciding]

    @property
    def text(self) -> str:
        return self.texts[self._deciding]

    @property
    def written(self) -> str:
        return "\n".join(self.texts)

    @property
    def choice(self) -> int | None:
        return self.match.labels[0] if self.match.labels else None

    @property
    def unclear(self) -> bool:
        """Whether the model wrote a whole answer that chooses no one option."""
        return self.choice is None and bool(self.text.strip())

    @property
    def chose_right(self) -> bool:
        return self.choice == self.question.answer

    @property
    def correct(self) -> bool:
        """The grader's verdict, where there is one."""
        return self.chose_right if self.verdict is None else self.verdict

    @property
    def _deciding(self) -> int:
        """The last reply with a clear choice, so that a self-check that names none leaves the first standing."""
        return max(range(len(self.texts)), key=lambda i: (bool(self.matches[i].labels), bool(self.texts[i].strip()), i))


class TaxScorer:
    """An answer is right if it chooses the right option or, where a grader was asked, if that says so."""

    name, version = "choice", 3

    def __init__(self, record: Record) -> None:
        self._all = bool(record.judge and record.judge.scope == "all")

    def doubts(self, row: Row, output: Output) -> bool:
        return self._wants_grader(Mark.of(row, output))

    def marked(
        self, rows: Sequence[Row], outputs: Sequence[Output | None], verdicts: Sequence[Output | None]
    ) -> dict[int, Mark]:
        """Return each answer's mark, by the position of its question."""
        marks = {}
        for place, output in enumerate(outputs):
            if not output:
                continue
            mark = Mark.of(rows[place], output)
            reply = verdicts[place]
            if reply and self._wants_grader(mark):
                verdict = read_verdict(reply.text) if reply.outcome == "ok" else None
                mark = replace(mark, graded=True, verdict=verdict)
            marks[place] = mark
        return marks

    def score(self, rows: Sequence[Row], outputs: Sequence[Output | None], verdicts: Sequence[Output | None]) -> Marks:
        marks = self.marked(rows, outputs, verdicts)
        matches = [mark.match if mark.verdict is None else replace(mark.match, rule=READER) for mark in marks.values()]
        credit = np.array([mark.correct for mark in marks.values()], float)
        return Marks(list(marks), matches, [rows[place].gold for place in marks], Tallies(credit))

    def _wants_grader(self, mark: Mark) -> bool:
        return mark.unclear or (self._all and bool(mark.text.strip()))


@dataclass(frozen=True, slots=True)
class Accuracy:
    """The accuracy of `n` answers, with its 95% Wilson interval and the accuracy of guessing. None if `n` is 0."""

    n: int
    accuracy: float | None
    interval: tuple[float, ...]
    chance: float | None
    unclear: int


def accuracy_of(marks: Sequence[Mark]) -> Accuracy:
    """Return the accuracy of these answers."""
    right = [mark.correct for mark in marks]
    chance = _mean(1 / len(mark.question.options) for mark in marks)
    interval = credit_interval(right, texts_of(marks)) if marks else ()
    return Accuracy(len(marks), _mean(right), interval, chance, sum(mark.choice is None for mark in marks))


def self_check_changes(marks: Sequence[Mark]) -> dict[str, Any]:
    """Return the accuracy before a self-check, and how many chosen options it made right and made wrong."""
    pairs = [(mark.matches[0].labels == (mark.question.answer,), mark.chose_right) for mark in marks]
    before = _mean(first for first, _ in pairs)
    return {"accuracy_before": before, "mended": pairs.count((False, True)), "spoilt": pairs.count((True, False))}


def texts_of(marks: Sequence[Mark]) -> Texts:
    """A number for each mark, which is the same for copies of a question."""
    return text_numbers(row_of(place, mark.question, False) for place, mark in enumerate(marks))


def sources(marks: Sequence[Mark]) -> dict[str, float | None]:
    """Return how often the right law was shown and was cited, among the questions that have citations."""
    hits: dict[str, list[bool]] = {name: [] for name in _SOURCE_SHARES}
    for mark in marks:
        right = parsed(mark.question.citations)
        if not right:
            continue
        shown = parsed(mark.output.details["shown"])
        cited = cited_by(mark.written)
        provisions = [citation for citation in cited if citation.path or citation in right]
        hits["shown_section"].append(same_section(shown, right))
        hits["shown_provision"].append(same_provision(shown, right))
        hits["cited_any"].append(bool(cited))
        hits["cited_section"].append(same_section(cited, right))
        hits["cited_provision"].append(same_provision(provisions, right))
        hits["precision"] += [same_section([citation], right) for citation in cited]
    return {name: _mean(values) for name, values in hits.items()}


def agreement(marks: Sequence[Mark]) -> dict[str, Any]:
    """Compare the grader's verdicts with the chosen options. An unclear answer counts as a wrong choice."""
    graded = [mark for mark in marks if mark.verdict is not None]
    clear = [mark for mark in graded if mark.choice is not None]
    unclear_credited = sum(mark.correct for mark in graded if mark.choice is None)
    accuracy_without = _mean(mark.chose_right for mark in marks)
    return {
        "graded": len(graded),
        "agreement": _mean(mark.verdict == mark.chose_right for mark in graded),
        "agreement_on_clear": _mean(mark.verdict == mark.chose_right for mark in clear),
        "unclear_credited": unclear_credited,
        "accuracy_without": accuracy_without,
    }


def _mean(values: Iterable[float]) -> float | None:
    numbers = list(values)
    return math.fsum(numbers) / len(numbers) if numbers else None
