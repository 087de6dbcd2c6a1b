"""One model's results in one setting."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexeval._support.display import Table, percent
from lexeval.results import notes
from lexeval.results.record import Record
from lexeval.results.run import Run
from lexeval.tax.exams.generate import exam_of
from lexeval.tax.exams.question import Question
from lexeval.tax.grading.sources import cited_by
from lexeval.tax.results import marks, tables
from lexeval.tax.results.marks import Accuracy, Mark, TaxScorer
from lexeval.tax.setting import Setting

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class TaxRun(Run):
    """A run of the tax exam. Each answer is scored by the option that it chooses, or by a grader."""

    @staticmethod
    def scorer(record: Record) -> TaxScorer:
        return TaxScorer(record)

    @cached_property
    def marked(self) -> dict[int, Mark]:
        """The scored answers, by the position of their questions."""
        outputs = [None if output and output.failed else output for output in self.outputs[0]]
        return self.scorer(self.record).marked(self.rows, outputs, self.verdicts[0])

    def marked_in(self, part: str | None = None) -> list[Mark]:
        """Return all the scored answers, or those of the type or exam that `part` names."""
        if not part:
            return list(self.marked.values())
        return [mark for mark in self.marked.values() if part in (mark.question.type, exam_of(mark.question.type))]

    @property
    def model(self) -> str:
        return str(self.record.settings["model"])

    @property
    def setting(self) -> Setting:
        return Setting(*(self.record.settings[name] for name in ("context_from", "cot", "shots", "self_check")))

    @property
    def run_dir(self) -> Path | None:
        return self.folder

    @cached_property
    def questions(self) -> list[Question]:
        return list(map(marks.question_of, self.rows))

    @property
    def types(self) -> list[str]:
        """The types of question in the run."""
        return list(dict.fromkeys(question.type for question in self.questions))

    @property
    def exams(self) -> list[str]:
        """Which of `cfr` and `usc` the questions belong to."""
        return sorted(filter(None, set(map(exam_of, self.types))))

    @property
    def unreadable_verdicts(self) -> int:
        """How many of the grader's replies give no verdict."""
        return sum(mark.graded and mark.verdict is None for mark in self.marked_in())

    @property
    def grading(self) -> dict[str, Any] | None:
        """How well the grader agrees with the chosen options. None without a grader."""
        judge = self.record.judge
        if not judge:
            return None
        agreement = marks.agreement(self.marked_in())
        return {
            "grader": judge.name,
            "grade": judge.scope,
            **agreement,
            "unreadable_verdicts": self.unreadable_verdicts,
        }

    @property
    def second_pass(self) -> dict[str, Any] | None:
        """What the self-check changed. None without a self-check."""
        return marks.self_check_changes(self.marked_in()) if self.setting.self_check else None

    @property
    def accuracy(self) -> float | None:
        """The share of right answers. None if nothing is answered."""
        return self.score().accuracy

    @property
    def by_type(self) -> dict[str, float | None]:
        """The accuracy on each type."""
        return {kind: self.score(kind).accuracy for kind in self.types}

    @property
    def hit_rate(self) -> float | None:
        """The share of questions whose relevant section was found by the search. None without a search."""
        return self.sources()["shown_section"] if self.setting.context_from == "search" else None

    def score(self, part: str | None = None) -> Accuracy:
        """Return the accuracy of all the answers, or of those of the type or exam that `part` names."""
        return marks.accuracy_of(self.marked_in(part))

    def sources(self, part: str | None = None) -> dict[str, float | None]:
        """The shares of questions for which the right law was shown, and was cited."""
        return marks.sources(self.marked_in(part))

    def facts(self) -> list[str]:
        messages = notes.doubtful_answers(self, "--grader MODEL") if self.is_scored else []
        rate = self.hit_rate
        if rate is not None:
            settings = self.record.settings
            query = "the model's own queries" if settings["rewrite"] else "the questions alone"
            messages.append(
                f"With {query}, {settings['retriever']} search found the cited section for {percent(rate)}%."
            )
        return messages

    def detail_notes(self) -> list[str]:
        return [notes.how_read(self)]

    def cautions(self) -> list[str]:
        unclear = sum(mark.unclear and mark.verdict is None for mark in self.marked_in())
        counts = {
            "have no clear choice, and count as wrong.": unclear,
            "had their context truncated to fit.": sum(self.truncated),
            "have no readable verdict from the grader, and are scored by their choice.": self.unreadable_verdicts,
        }
        return [f"{count:,} of {self.n:,} {words}" for words, count in counts.items() if count]

    def to_pandas(self, what: str = "examples") -> pd.DataFrame:
        """A row for each answer."""
        import pandas as pd

        if what != "examples":
            return super().to_pandas(what)
        return pd.DataFrame(self._row(i, each) for i, each in self.marked.items())

    def plot(self, kind: str = "types") -> Figure:
        """Accuracy by type, with intervals, beside chance and the paper's models."""
        from lexeval.tax.results.figures import run_figure

        return run_figure(self) if kind == "types" else super().plot(kind)

    def tables(self, *, details: bool = False) -> list[Table]:
        return tables.of_run(self, self.table_notes(details=details))

    def to_json(self) -> dict[str, Any]:
        whole = self.score()
        return super().to_json() | {
            "model": self.model,
            "setting": str(self.setting),
            **asdict(self.setting),
            "chance": whole.chance,
            "unclear": whole.unclear,
            "by_type": self.by_type,
            "by_exam": {exam: self.score(exam).accuracy for exam in self.exams},
            "types": {kind: {**asdict(self.score(kind)), "sources": self.sources(kind)} for kind in self.types},
            "sources": self.sources(),
            "hit_rate": self.hit_rate,
            "grading": self.grading,
            "second_pass": self.second_pass,
        }

    def _row(self, i: int, mark: Mark) -> dict[str, Any]:
        question, output = mark.question, mark.output
        return {
            "id": i,
            "model": self.model,
            "setting": str(self.setting),
            "type": question.type,
            "question": question.question,
            "right": question.option(question.answer),
            "chosen": None if mark.choice is None else question.option(mark.choice),
            "verdict": mark.verdict,
            "correct": mark.correct,
            "response": mark.text or output.text,
            "outcome": output.outcome,
            "citations": list(question.citations),
            "shown": list(output.details["shown"]),
            "cited": [str(one) for one in cited_by(mark.written)],
            "query": output.details["query"],
            "prompt": output.prompt,
        }
