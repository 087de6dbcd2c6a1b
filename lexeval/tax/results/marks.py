"""Mark answers and sum the marks. It is all a pure function of the raw answers, so it can be redone for free."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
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
from lexeval.tax.exams.generate import exam_of
from lexeval.tax.exams.question import Question
from lexeval.tax.grading.choice import match_choice
from lexeval.tax.grading.sources import cited_by, parsed, same_provision, same_section
from lexeval.tax.grading.verdict import read_verdict
from lexeval.tax.setting import Setting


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
    """One answer, read: each of its `texts` (a self-check makes two) has a match. `verdict` is the grader's."""

    question: Question
    output: Output
    texts: tuple[str, ...]
    """Empty for a refusal or a fragment, which is not read."""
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
        """Each answer's mark, by its question's place."""
        found = {i: Mark.of(rows[i], output) for i, output in enumerate(outputs) if output}
        for i, mark in found.items():
            if (said := verdicts[i]) and self._wants_grader(mark):
                found[i] = replace(mark, graded=True, verdict=read_verdict(said.text) if said.outcome == "ok" else None)
        return found

    def score(self, rows: Sequence[Row], outputs: Sequence[Output | None], verdicts: Sequence[Output | None]) -> Marks:
        found = self.marked(rows, outputs, verdicts)
        matches = [each.match if each.verdict is None else replace(each.match, rule=READER) for each in found.values()]
        credit = np.array([each.correct for each in found.values()], float)
        return Marks(list(found), matches, [rows[i].gold for i in found], Tallies(credit))

    def _wants_grader(self, mark: Mark) -> bool:
        return mark.unclear or (self._all and bool(mark.text.strip()))


@dataclass(frozen=True, slots=True)
class Accuracy:
    """Over `n` answers, with its 95% Wilson interval and the accuracy of guessing. All None for none."""

    n: int
    accuracy: float | None
    interval: tuple[float, ...]
    chance: float | None
    unclear: int


@dataclass(frozen=True)
class MarkedExam:
    """One run's marked answers, by their questions' places."""

    record: Record
    setting: Setting
    questions: Sequence[Question]
    marks: Mapping[int, Mark]
    cost_usd: float

    @property
    def model(self) -> str:
        return str(self.record.settings["model"])

    @property
    def ranked(self) -> bool:
        return self.record.method == "ranked"

    @property
    def types(self) -> list[str]:
        return list(dict.fromkeys(question.type for question in self.questions))

    @property
    def exams(self) -> list[str]:
        """Which of `cfr` and `usc` the questions belong to."""
        return sorted({exam for kind in self.types if (exam := exam_of(kind))})

    @property
    def unread(self) -> int:
        """How many of the grader's replies hold no verdict."""
        return sum(each.graded and each.verdict is None for each in self.of())

    @property
    def grading(self) -> dict[str, Any] | None:
        """The grader's agreement with the chosen options; None without a grader."""
        if not (judge := self.record.judge):
            return None
        return {"grader": judge.name, "grade": judge.scope, **agreement(self.of()), "unreadable_verdicts": self.unread}

    @property
    def second_pass(self) -> dict[str, Any] | None:
        """What a self-check changed, by the chosen options; None without one."""
        if not self.setting.self_check:
            return None
        pairs = [(each.matches[0].labels == (each.question.answer,), each.chose_right) for each in self.of()]
        before = _mean(first for first, _ in pairs)
        return {"accuracy_before": before, "mended": pairs.count((False, True)), "spoilt": pairs.count((True, False))}

    def of(self, part: str | None = None) -> list[Mark]:
        """All the marks, or those of one type or exam."""
        return [m for m in self.marks.values() if not part or part in (m.question.type, exam_of(m.question.type))]

    def score(self, part: str | None = None) -> Accuracy:
        """The sum of those marks."""
        marks = self.of(part)
        right, chance = [each.correct for each in marks], _mean(1 / len(each.question.options) for each in marks)
        interval = credit_interval(right, texts_of(marks)) if marks else ()
        return Accuracy(len(marks), _mean(right), interval, chance, sum(each.choice is None for each in marks))


def texts_of(marks: Sequence[Mark]) -> Texts:
    """A number for each mark, which is the same for copies of a question."""
    return text_numbers(row_of(place, mark.question, False) for place, mark in enumerate(marks))


def parts(scripts: Sequence[MarkedExam]) -> tuple[list[str], list[str]]:
    """The exams, and the types, that any run has."""
    types = list(dict.fromkeys(kind for each in scripts for kind in each.types))
    return sorted({exam for each in scripts for exam in each.exams}), types


def sources(marks: Sequence[Mark]) -> dict[str, float | None]:
    """Of the answers to questions with citations: the shares that were shown, and that cited, the right law."""
    rows = [
        (parsed(each.output.details["shown"]), cited_by(each.written), right)
        for each in marks
        if (right := parsed(each.question.citations))
    ]
    return {
        "shown_section": _mean(same_section(shown, right) for shown, _, right in rows),
        "shown_provision": _mean(same_provision(shown, right) for shown, _, right in rows),
        "cited_any": _mean(bool(cited) for _, cited, _ in rows),
        "cited_section": _mean(same_section(cited, right) for _, cited, right in rows),
        "cited_provision": _mean(
            same_provision((c for c in cited if c.path or c in right), right) for _, cited, right in rows
        ),
        "precision": _mean(same_section([one], right) for _, cited, right in rows for one in cited),
    }


def agreement(marks: Sequence[Mark]) -> dict[str, Any]:
    """How the grader's verdicts compare with the chosen options, an unclear answer being a wrong one."""
    graded = [each for each in marks if each.verdict is not None]
    return {
        "graded": len(graded),
        "agreement": _mean(each.verdict == each.chose_right for each in graded),
        "agreement_on_clear": _mean(each.verdict == each.chose_right for each in graded if each.choice is not None),
        "unclear_credited": sum(each.correct for each in graded if each.choice is None),
        "accuracy_without": _mean(each.chose_right for each in marks),
    }


def _mean(values: Iterable[float]) -> float | None:
    found = list(values)
    return math.fsum(found) / len(found) if found else None
