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
from lexeval.tax.exams.question import Question
from lexeval.tax.grading.sources import cited_by
from lexeval.tax.results import marks, tables
from lexeval.tax.results.marks import Accuracy, Mark, MarkedExam, TaxScorer
from lexeval.tax.setting import Setting

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class TaxRun(Run):
    """Its answers are marked afresh, by their chosen option or by a grader."""

    @staticmethod
    def scorer(record: Record) -> TaxScorer:
        return TaxScorer(record)

    @cached_property
    def script(self) -> MarkedExam:
        """The marked answers, as the suite's tables and figures take them."""
        outputs = [None if output and output.failed else output for output in self.outputs[0]]
        marked = self.scorer(self.record).marked(self.rows, outputs, self.verdicts[0])
        return MarkedExam(self.record, self.setting, self.questions, marked, self.cost_usd)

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
    def accuracy(self) -> float | None:
        """None if nothing is answered."""
        return self.score().accuracy

    @property
    def by_type(self) -> dict[str, float | None]:
        """The accuracy on each type."""
        return {kind: self.score(kind).accuracy for kind in self.script.types}

    @property
    def hit_rate(self) -> float | None:
        """The share of questions for which the search found the section that they turn on; None without a search."""
        return self.sources()["shown_section"] if self.setting.context_from == "search" else None

    def score(self, part: str | None = None) -> Accuracy:
        """Of all the answers, or those of one type or exam."""
        return self.script.score(part)

    def sources(self, part: str | None = None) -> dict[str, float | None]:
        """The shares of questions for which the right law was shown, and was cited."""
        return marks.sources(self.script.of(part))

    def facts(self) -> list[str]:
        said = [notes.how_read(self), *notes.doubtful_answers(self, "--grader MODEL")] if self.is_scored else []
        if (rate := self.hit_rate) is not None:
            settings = self.record.settings
            query = "the model's own queries" if settings["rewrite"] else "the questions alone"
            said.append(f"With {query}, {settings['retriever']} search found the cited section for {percent(rate)}%.")
        return said

    def cautions(self) -> list[str]:
        counts = {
            "have no clear choice, and count as wrong.": sum(m.unclear and m.verdict is None for m in self.script.of()),
            "had their context cut to fit.": sum(self.truncated),
            "have no readable verdict from the grader, and keep the mark of their chosen option.": self.script.unread,
        }
        return [f"{count:,} of {self.n:,} {words}" for words, count in counts.items() if count]

    def to_pandas(self, what: str = "examples") -> pd.DataFrame:
        """A row for each answer."""
        import pandas as pd

        if what != "examples":
            return super().to_pandas(what)
        return pd.DataFrame(self._row(i, each) for i, each in self.script.marks.items())

    def plot(self, kind: str = "types") -> Figure:
        """Accuracy by type, with intervals, beside chance and the paper's models."""
        from lexeval.tax.results.figures import run_figure

        return run_figure(self.script) if kind == "types" else super().plot(kind)

    def tables(self, *, details: bool = False) -> list[Table]:
        said = [*notes.facts(self), *(f"Warning: {each}" for each in self.warnings), *notes.cost([self])]
        return tables.of_run(self.script, [*said, f"Saved in {self.folder}"])

    def to_json(self) -> dict[str, Any]:
        script, whole = self.script, self.score()
        return super().to_json() | {
            "model": self.model,
            "setting": str(self.setting),
            **asdict(self.setting),
            "chance": whole.chance,
            "unclear": whole.unclear,
            "by_type": self.by_type,
            "by_exam": {exam: self.score(exam).accuracy for exam in script.exams},
            "types": {kind: {**asdict(self.score(kind)), "sources": self.sources(kind)} for kind in script.types},
            "sources": self.sources(),
            "hit_rate": self.hit_rate,
            "grading": script.grading,
            "second_pass": script.second_pass,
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
