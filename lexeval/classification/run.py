"""A run on a classification task."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any, Self

from lexeval._support.display import percent
from lexeval.classification.confidence import NO_CONFIDENCE
from lexeval.classification.scorer import LabelScorer
from lexeval.errors import InputError, SetupError, unknown
from lexeval.matching import MATCHERS, gold_columns
from lexeval.results import notes
from lexeval.results.answers import ESCALATED, SOURCE
from lexeval.results.record import Record
from lexeval.results.rows import Row, text_numbers
from lexeval.results.run import Run
from lexeval.scoring.chance_baselines import chance_baselines
from lexeval.scoring.measure import Scores
from lexeval.scoring.metrics import applicable, matrix
from lexeval.scoring.published import PUBLISHED


@dataclass(frozen=True, repr=False, eq=False)
class ClassificationRun(Run):
    """Its answers can be read by either matcher, and stand beside baselines and published figures."""

    @staticmethod
    def scorer(record: Record) -> LabelScorer:
        return LabelScorer(record)

    def rescore(self, matcher: str) -> Self:
        if matcher not in MATCHERS:
            raise InputError(unknown("matcher", matcher, MATCHERS))
        return self if matcher == self.matcher else replace(self, record=self.record.updated(matcher=matcher))

    @cached_property
    def by_matcher(self) -> dict[str, Scores]:
        """The other matcher's are missing where its embedding model cannot be had."""
        found = {self.matcher: self.scores}
        for other in (name for name in MATCHERS if name != self.matcher and self.record.method != "trained"):
            with suppress(SetupError):
                found |= {other: self.marks(other).scores} if self.marks(other).places else {}
        return found

    @cached_property
    def baselines(self) -> dict[str, Scores]:
        return guessed(self.record, [self.rows[i] for i in self.marks().places])

    @property
    def published(self) -> dict[str, dict[str, float]]:
        return published_for(self.record)

    @property
    def shares(self) -> dict[str, float]:
        """Of the scored rows, those read by the embedding fallback, unanswered, contradictory and truncated."""
        marks, cut = self.marks(), self.truncated
        return {
            "fallback": fmean(found.method == "embedding" for found in marks.matches),
            "unanswered": fmean(not found.labels for found in marks.matches),
            "contradictory": fmean(found.contradictory for found in marks.matches),
            "truncated": fmean(cut[i] for i in marks.places),
        }

    @property
    def predictions(self) -> list[list[str]]:
        """The label names read from each row's answer; none for None, and for no answer."""
        return [row["predicted"] for row in self.examples()]

    @property
    def form(self) -> str:
        """Which form of a LegalBench prompt ran: `few-shot` or `zero-shot`."""
        return self.record.template.form if self.record.template else ""

    @property
    def escalated(self) -> int:
        """How many rows a cascade sent to its second model."""
        return sum(output.details.get(SOURCE) == ESCALATED for output in self.outputs[0] if output)

    def facts(self) -> list[str]:
        record = self.record
        if record.training:
            return [record.training["summary"]]
        cut = sum(self.truncated)
        guessed = " (by approximate counts)" if cut and record.tokenizer == "approximate" else ""
        said = [f"This is LegalBench's {self.form} prompt."] if self.form else []
        said.append(f"Documents cut: {cut:,} of {self.n:,}{guessed}. Answers cut off: {self.answers_cut:,}.")
        if stronger := record.settings.get("escalate_to"):
            said.append(f"Escalated to {stronger['model']}: {self.escalated:,} of {self.answered:,}.")
        return said + (notes.reading(self, "--reader MODEL") if self.is_scored else [])

    def basis(self) -> list[str]:
        record, said = self.record, notes.averaged(self)
        if record.label_counts:
            said.append(f"Baselines are on the same rows, with label rates from {record.label_counts.origin}.")
        else:
            said.append("Without training label rates there is no biased or majority baseline; pass --train-data.")
        if record.data.paper_rows is not None:
            rows = "These are the paper's rows." if record.data.paper_rows else "These rows differ from the paper's."
            said.append(f"ChatGPT's published figures (Chalkidis, 2023) are under the paper matcher. {rows}")
        if len(self.by_matcher) == 1 and record.method != "trained":
            said.append("The other matcher's score is missing, as the embedding model cannot be loaded.")
        return said

    def cautions(self) -> list[str]:
        said = []
        if nulls := self.outcomes["null"]:
            said.append(f"Null answers: {nulls:,}. The strict matcher counts them wrong; the paper's leaves them out.")
        reasons = Counter(output.details.get(NO_CONFIDENCE) for output in self.outputs[0] if output)
        for reason, count in reasons.items():
            if reason:
                said.append(f"{count:,} of {self.answered:,} answers have no confidence, because {reason}.")
        if self.task.balanced and self.record.data.split == "train" and self.form != "zero-shot":
            said.append("LegalBench's prompts show its train rows with their answers, so this is no benchmark score.")
        majority = self.baselines.get("majority") if self.is_scored and not self.record.data.unlabelled else None
        if majority and self.scores.micro_f1 < majority.micro_f1:
            floor = percent(majority.micro_f1)
            said.append(f"Micro-F1 is below the majority baseline's {floor}, which never reads the text.")
        return said

    def to_json(self) -> dict[str, Any]:
        own: dict[str, Any] = {"matcher": self.matcher, "paper_rows": self.record.data.paper_rows}
        own["published"] = self.published
        own |= {"escalated": self.escalated} if "escalate_to" in self.record.settings else {}
        own |= {"shares": self.shares} if self.is_scored else {}
        return super().to_json() | own | ({"form": self.form} if self.form else {})


def guessed(record: Record, rows: Sequence[Row]) -> dict[str, Scores]:
    """The guessers' scores against the true gold of these rows."""
    task, counts = record.task.task(), record.label_counts
    gold = matrix([gold_columns(task, row.gold, row.choices) for row in rows], len(task.columns))
    known: dict[str, Any] = {name: getattr(counts, name) for name in ("counts", "rows", "unlabelled") if counts}
    paper = record.matcher == "paper"
    metrics, texts = applicable(task.kind), text_numbers(rows)
    return chance_baselines(gold, multi=task.kind == "multi", **known, metrics=metrics, paper=paper, texts=texts)


def published_for(record: Record) -> dict[str, dict[str, float]]:
    """The published figures of a LexGLUE task, as fractions."""
    known = PUBLISHED[record.task.name] if record.data.paper_rows is not None else {}
    return {name: {"micro_f1": round(a / 100, 3), "macro_f1": round(b / 100, 3)} for name, (a, b) in known.items()}
