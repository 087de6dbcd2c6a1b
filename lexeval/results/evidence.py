"""The labelled rows behind a guarantee, and the conditions under which they say anything about other rows."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lexeval._support.local_paths import without_folders
from lexeval.results.answers import ScoredAnswer, answers_of, prompt_digest
from lexeval.results.gold import CurrentGold, current_gold
from lexeval.results.population import Population
from lexeval.results.record import RECORD, GroupRecord, read_record
from lexeval.results.rows import Row
from lexeval.tasks.provenance import CorpusId

if TYPE_CHECKING:
    from lexeval.results.run import Run

DRAW_A_SAMPLE = (
    "Draw a random sample of these texts with `lexeval pick`, label it, and pass it to `classify` as --corrections."
)
_MOST_FAILED = 0.05
"""The share of a run's requests that may have failed. Beyond it, the rest are no fair sample."""
_FEWEST_COMPARED = 100
"""An unfinished corpus needs this many answered texts, or a difference from the labelled rows could go unseen."""
_MANY_COPIES = 1.1
"""Rows for each distinct text."""
_MOST_UNSEEN = 1 / 3
"""Rows with a label that no labelled row has go to review. Beyond this share, they show that the corpus differs."""


@dataclass(frozen=True, slots=True)
class LabelledAnswer:
    """A labelled row with its answer. Its `gold` is given as the task's columns, like the answer's labels."""

    row: Row
    answer: ScoredAnswer
    gold: tuple[int, ...]
    right: bool


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a run measured.

    Attributes:
        run: The run, on the current gold.
        rows: Its scored rows, in the order of its marks.
        problem: Why these rows are no fair test of the model, and what to do. It is empty if they are one.
        note: What else a user should know of the gold.
        rivals: How many arms of a study, this one included, were compared on these rows.
        labelled: The names of the labels of every text in the user's file, by the text's digest.
    """

    run: Run
    rows: Sequence[LabelledAnswer]
    problem: str
    note: str
    rivals: int
    labelled: Mapping[str, Collection[str]]

    @classmethod
    def of(cls, run: Run, *, current: bool = True) -> Evidence:
        """The evidence of a run. With `current`, a labelled file of the user's is read again for its gold."""
        gold = current_gold(run) if current else CurrentGold(run)
        run, marks = gold.run, gold.run.marks()
        answers = answers_of(run)
        rows = []
        for place, answer, columns, right in zip(marks.places, answers, marks.golds, marks.right, strict=True):
            rows.append(LabelledAnswer(run.rows[place], answer, columns, right))
        problem = gold.problem or _how_drawn(run) or _unfinished(run) or _mixed_models(answers)
        return cls(run, rows, problem, gold.note, _rivals(run), gold.labelled)

    @cached_property
    def texts(self) -> dict[str, LabelledAnswer]:
        """The first row with each distinct text, by the text's digest. Copies are not independent evidence."""
        first: dict[str, LabelledAnswer] = {}
        for labelled in self.rows:
            first.setdefault(labelled.answer.text, labelled)
        return first

    @cached_property
    def answers(self) -> list[ScoredAnswer]:
        """One for each distinct text."""
        return [labelled.answer for labelled in self.texts.values()]

    @cached_property
    def models(self) -> dict[bool, str]:
        """The model that answered, as its server named it, by whether the row was escalated."""
        return {answer.is_escalated: answer.model for answer in self.answers if answer.confidence is not None}

    @cached_property
    def prompt(self) -> str:
        """A digest of how the model was asked."""
        return prompt_digest(self.run.record)

    @cached_property
    def sources(self) -> frozenset[str]:
        """The kinds of confidence that were measured."""
        return frozenset(answer.source for answer in self.answers if answer.usable_confidence is not None)

    @cached_property
    def labels(self) -> frozenset[int]:
        """The columns that occur in the gold. A question's choices are its own, so all of them count."""
        if self.run.task.kind == "choice":
            return frozenset(range(len(self.run.task.columns)))
        return frozenset(column for labelled in self.rows for column in labelled.gold)

    @cached_property
    def corpus(self) -> CorpusId | None:
        """The corpus that all the rows were drawn from at random, if that is recorded."""
        corpora = [row.provenance.corpus for row in self.run.rows]
        if corpora and all(corpus and corpora[0] and corpus.digest == corpora[0].digest for corpus in corpora):
            return corpora[0]
        return None

    def agrees_with(self, answer: ScoredAnswer) -> bool | None:
        """Whether an answer has the labels that a person gave to the same text. None if nobody labelled that text."""
        if evaluated := self.texts.get(answer.text):
            return set(evaluated.gold) == set(answer.labels)
        if answer.text not in self.labelled:
            return None
        labels = self.run.task.labels
        predicted = {labels[column].name for column in answer.labels if column < len(labels)}
        return predicted == set(self.labelled[answer.text])

    def mismatch(self, population: Population) -> str:
        """Why this evidence says nothing about the answers on a corpus, and what to do. It is empty if it does."""
        if self.problem:
            return self.problem
        for escalated, model in sorted(population.models):
            # One such answer is enough: the others are then the cached or the early ones, which are no random part.
            if self.models.get(escalated, model) != model:
                return self.other_model(model, escalated)
        ours, theirs = self.corpus, population.corpus
        if ours and theirs and ours.digest != theirs.digest:
            return (
                f"The labelled rows are a random sample of other texts: {ours.name}, which had {ours.size:,} texts "
                f"when they were drawn. {DRAW_A_SAMPLE}"
            )
        if population.unasked and (population.in_parts or len(population.copies) < _FEWEST_COMPARED):
            return (
                "Too little of the corpus is answered to check that it resembles the labelled rows. "
                "Run the same command again to finish it."
            )
        if ours and theirs and population.copies.total() > _MANY_COPIES * len(population.copies):
            return ""  # a sample of rows favours the repeated texts, so the comparison would raise a false alarm
        within = self.labels if population.share_outside(self.labels) <= _MOST_UNSEEN else None
        if population.differs_from(self.answers, by_label=self.run.task.kind != "choice", within=within):
            return (
                "The labelled rows are no random sample of these texts: the two differ in the model's labels, in its "
                f"confidences or in their length. {DRAW_A_SAMPLE}"
            )
        return ""

    def other_model(self, model: str, escalated: bool) -> str:
        """What to say of an answer from another model than the one that was measured."""
        unnamed = "a model with no name"
        return (
            f"The labelled rows were answered by {self.models.get(escalated) or unnamed}, and these texts by "
            f"{model or unnamed}. Evaluate the model that answers now, with --no-cache."
        )

    def to_json(self) -> dict[str, Any]:
        """What a guarantee rests on."""
        task = self.run.task
        gold = "".join(sorted(f"{labelled.answer.text}{labelled.gold}" for labelled in self.rows))
        labels = []
        if task.kind != "choice":
            labels = [task.columns[column] for column in sorted(self.labels)]
        models = [self.models[escalated] for escalated in sorted(self.models)]
        return {
            "models": models,
            "prompt": self.prompt,
            "gold": hashlib.sha256(gold.encode()).hexdigest()[:16],
            "origin": self.run.record.data.origin,
            "distinct_texts": len(self.texts),
            "labels": labels,
            "drawn": sorted({row.provenance.kind for row in self.run.rows}),
            "corpus": self.corpus.name if self.corpus else None,
            "arms_compared": self.rivals,
        }


def _how_drawn(run: Run) -> str:
    split = run.record.data.split
    if split in ("train", "validation"):
        return f"The rows of the {split} split are for training and tuning. Evaluate once with --split test."
    biased = [row.provenance for row in run.rows if row.provenance.is_biased]
    if biased:
        count = sum(provenance.reason == biased[0].reason for provenance in biased)
        return f"{count:,} labelled row(s) {biased[0].reason}"
    return ""


def _unfinished(run: Run) -> str:
    """A run that can be stopped whenever its figures look good would pass the test too often."""
    if run.outcomes["not_sent"] or run.outcomes["failed"] > _MOST_FAILED * run.n:
        return f"Only {run.answered:,} of the {run.n:,} labelled rows are answered. Finish the run first."
    return ""


def _mixed_models(answers: Sequence[ScoredAnswer]) -> str:
    for escalated in (False, True):
        models = {
            without_folders(each.model)
            for each in answers
            if each.confidence is not None and each.is_escalated == escalated
        }
        if len(models) > 1:
            return (
                f"The labelled rows were answered by more than one model: {', '.join(sorted(models)[:5])}. "
                "Evaluate again with --no-cache."
            )
    return ""


def _rivals(run: Run) -> int:
    """Count the arms that were compared on these rows. An arm's folder is inside the folder of its study."""
    if run.folder is None:
        return 1
    folder = run.folder.resolve()
    group = read_record(folder.parent) if (folder.parent / RECORD).is_file() else None
    if not isinstance(group, GroupRecord) or group.study is None:
        return 1
    tasks = {arm.task for arm in group.study.arms if arm.place == folder.name}
    return max(len({arm.place for arm in group.study.arms if arm.task in tasks}), 1)
