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
from lexeval.results.answers import ESCALATED, REFUSED, SOURCE
from lexeval.results.record import Record
from lexeval.results.rows import Row, text_numbers
from lexeval.results.run import Run
from lexeval.scoring.chance_baselines import chance_baselines
from lexeval.scoring.measure import Scores
from lexeval.scoring.metrics import applicable, matrix, value
from lexeval.scoring.published import PUBLISHED

NO_LABEL_RATES = "The biased and majority baselines need label rates from training rows. Pass --train-data to add them."


@dataclass(frozen=True, repr=False, eq=False)
class ClassificationRun(Run):
    """A run whose answers can be read by either matcher, and are shown beside baselines and published results."""

    @staticmethod
    def scorer(record: Record) -> LabelScorer:
        return LabelScorer(record)

    def rescore(self, matcher: str) -> Self:
        if matcher not in MATCHERS:
            raise InputError(unknown("matcher", matcher, MATCHERS))
        return self if matcher == self.matcher else replace(self, record=self.record.updated(matcher=matcher))

    @cached_property
    def by_matcher(self) -> dict[str, Scores]:
        """The scores under each matcher. The other matcher is left out if its embedding model is not available."""
        scores = {self.matcher: self.scores}
        if self.record.method == "trained":
            return scores
        for matcher in MATCHERS:
            with suppress(SetupError):
                if self.marks(matcher).places:
                    scores[matcher] = self.marks(matcher).scores
        return scores

    @property
    def _is_users_task(self) -> bool:
        """Whether the task is from neither LexGLUE nor LegalBench, so that there is no paper to compare with."""
        return self.record.data.paper_rows is None and not self.task.balanced

    def table_metrics(self, *, details: bool = False) -> dict[str, str]:
        """A user's own task leads with accuracy. Micro-F1 is a detail where it is always the same number."""
        metrics = self.metrics
        if not self._is_users_task or self.record.metric:
            return metrics
        metrics = {"accuracy": metrics["accuracy"], **metrics}
        if not details and self.task.kind != "multi" and self.matcher == "strict":
            del metrics["micro_f1"]
        return metrics

    def table_scores(self, *, details: bool = False) -> dict[str, Scores]:
        name = f"{self.name}, ranked" if self.record.method == "ranked" else self.name
        hides_paper_matcher = self._is_users_task and self.matcher == "strict" and not details
        if hides_paper_matcher or self.record.method == "trained":
            return {name: self.scores}
        return {f"{name} ({matcher})": scores for matcher, scores in self.by_matcher.items()}

    @cached_property
    def baselines(self) -> dict[str, Scores]:
        return guessed(self.record, [self.rows[i] for i in self.marks().places])

    @property
    def published(self) -> dict[str, dict[str, float]]:
        return published_for(self.record)

    @property
    def shares(self) -> dict[str, float]:
        """The shares of the scored rows that were matched by embedding, unanswered, contradictory and truncated."""
        marks = self.marks()
        truncated = self.truncated
        shares = {}
        shares["fallback"] = fmean(match.method == "embedding" for match in marks.matches)
        shares["unanswered"] = fmean(not match.labels for match in marks.matches)
        shares["contradictory"] = fmean(match.contradictory for match in marks.matches)
        shares["truncated"] = fmean(truncated[place] for place in marks.places)
        return shares

    @property
    def predictions(self) -> list[list[str]]:
        """The label names read from each row's answer. The list is empty if the row has no answer, or no label."""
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
        messages = []
        if record.training:
            messages.append(record.training["summary"])
        if self.form:
            messages.append(f"This is LegalBench's {self.form} prompt.")
        messages += notes.truncation([self])
        partly_refused = sum(REFUSED in output.details for output in self.outputs[0] if output)
        if partly_refused:
            messages.append(
                f"The model refused to answer about some label in {partly_refused:,} of the rows. Such a label counts "
                "as not given, and its row has a confidence of 0."
            )
        second_model = record.settings.get("escalate_to")
        if second_model:
            messages.append(f"Escalated to {second_model['model']}: {self.escalated:,} of {self.answered:,}.")
        if self.is_scored:
            messages += notes.doubtful_answers(self, "--reader MODEL")
        if self.is_scored and self.published:
            # These two decide whether the score can be compared with the published ones.
            rows = "These are the paper's rows." if record.data.paper_rows else "These rows differ from the paper's."
            messages.append(f"ChatGPT's published scores (Chalkidis, 2023) use the paper matcher. {rows}")
            messages += notes.averaged(self)
        return messages

    def detail_notes(self) -> list[str]:
        record = self.record
        messages = []
        if record.method != "trained":
            messages.append(notes.how_read(self))
            if len(self.by_matcher) == 1:
                messages.append("The other matcher's score is missing, because the embedding model cannot be loaded.")
        if not self.published:
            messages += notes.averaged(self)
        if record.label_counts:
            messages.append(f"Baselines are on the same rows, with label rates from {record.label_counts.origin}.")
        else:
            messages.append(NO_LABEL_RATES)
        return messages

    def cautions(self) -> list[str]:
        messages = []
        nulls = self.outcomes["null"]
        if nulls:
            messages.append(
                f"Null answers: {nulls:,}. The strict matcher counts them as wrong, and the paper matcher leaves "
                "them out."
            )
        reasons = Counter(output.details.get(NO_CONFIDENCE) for output in self.outputs[0] if output)
        for reason, count in reasons.items():
            if reason:
                messages.append(f"{count:,} of {self.answered:,} answers have no confidence, because {reason}.")
        if self.task.balanced and self.record.data.split == "train" and self.form != "zero-shot":
            messages.append(
                "LegalBench's prompts show its train rows with their answers, so this is no benchmark score."
            )
        if self.is_scored and not self.record.data.unlabelled:
            # `baselines` and `scores` would also work out the interval of macro-F1, which is slow.
            marks = self.marks()
            majority = guessed(self.record, [self.rows[i] for i in marks.places], ["micro_f1"]).get("majority")
            if majority and value(marks.tallies, "micro_f1") < majority.micro_f1:
                metric = self.table_metrics().get("micro_f1", "Accuracy")
                floor = percent(majority.micro_f1)
                messages.append(
                    f"{metric} {notes.BELOW_MAJORITY}, which scores {floor} without reading the text. "
                    "Read some of the answers, and check the prompt and the labels."
                )
        return messages

    def to_json(self) -> dict[str, Any]:
        result = super().to_json()
        result["matcher"] = self.matcher
        result["paper_rows"] = self.record.data.paper_rows
        result["published"] = self.published
        if "escalate_to" in self.record.settings:
            result["escalated"] = self.escalated
        if self.is_scored:
            result["shares"] = self.shares
        if self.form:
            result["form"] = self.form
        return result


def guessed(record: Record, rows: Sequence[Row], metrics: Sequence[str] = ()) -> dict[str, Scores]:
    """Return the chance baselines' scores on the gold labels of these rows, in these metrics or else in all."""
    task, counts = record.task.task(), record.label_counts
    gold = matrix([gold_columns(task, row.gold, row.choices) for row in rows], len(task.columns))
    known: dict[str, Any] = {name: getattr(counts, name) for name in ("counts", "rows", "unlabelled") if counts}
    paper = record.matcher == "paper"
    metrics = metrics or applicable(task.kind)
    texts = text_numbers(rows)
    return chance_baselines(gold, multi=task.kind == "multi", **known, metrics=metrics, paper=paper, texts=texts)


def published_for(record: Record) -> dict[str, dict[str, float]]:
    """The published figures of a LexGLUE task, as fractions."""
    known = PUBLISHED[record.task.name] if record.data.paper_rows is not None else {}
    return {name: {"micro_f1": round(a / 100, 3), "macro_f1": round(b / 100, 3)} for name, (a, b) in known.items()}
