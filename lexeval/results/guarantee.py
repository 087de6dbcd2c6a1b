"""The accuracy guarantee: which answers need no review, and the evidence for that."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from lexeval.results.answers import ScoredAnswer
from lexeval.results.evidence import DRAW_A_SAMPLE, Evidence, LabelledAnswer
from lexeval.results.population import Population
from lexeval.scoring.binomial import RISK
from lexeval.scoring.curves import Band
from lexeval.scoring.threshold import LabelThresholds, Threshold, find_threshold, label_thresholds
from lexeval.tasks.reviewed import ACCEPTED, REVIEW, UNCHECKED

_MANY_COPIES = 10
_LABELS_NAMED = 5


class RowStatus(NamedTuple):
    """A row's `status`, and the `reason` for any status other than `accepted`."""

    status: str
    reason: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class Guarantee:
    """With 95% confidence, at least `target` of the accepted answers are right.

    Attributes:
        target: The accuracy that is guaranteed.
        evidence: The labelled rows that it rests on.
        accepted: How many of those rows it accepts, and how many of them are right.
        chosen_on: How many rows the thresholds were chosen on.
        overall: The threshold, unless the task is multi-label.
        by_label: A multi-label task's thresholds. `accepted` then describes the rows that did not choose them.
        blockers: The few confident errors without which there would be a threshold.
        withheld: Why it does not apply at all, and what to do. It is empty if it applies.
        repeated: The texts that have so many copies in the corpus that one error could break it, with their counts.
    """

    target: float
    evidence: Evidence = field(repr=False)
    accepted: Band
    chosen_on: int = 0
    overall: Threshold | None = None
    by_label: Mapping[str, LabelThresholds] = field(default_factory=dict)
    blockers: Sequence[LabelledAnswer] = field(default=(), repr=False)
    withheld: str = ""
    repeated: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, evidence: Evidence, target: float) -> Guarantee:
        """The guarantee that this evidence gives, if it gives one."""
        if evidence.problem:
            return _withheld(evidence, target, evidence.problem)
        # The arms of a study share the risk, so the guarantee holds for whichever one is chosen afterwards.
        risk = RISK / evidence.rivals
        if evidence.run.task.kind == "multi":
            return _for_each_label(evidence, target, risk)
        return _for_all_labels(evidence, target, risk)

    def on(self, population: Population) -> Guarantee:
        """The guarantee for the answers on a corpus. It is withheld if the evidence says nothing about them."""
        if mismatch := self.evidence.mismatch(population):
            return self.withdrawn(mismatch)
        return self.with_copies(population.copies, rows=population.copies.total())

    def with_copies(self, copies: Mapping[str, int], *, rows: int) -> Guarantee:
        """The guarantee for so many rows, among which each of these texts has so many copies."""
        half_the_errors = (1 - self.target) / 2 * rows
        many = max(_MANY_COPIES, half_the_errors)
        return replace(self, repeated={text: count for text, count in copies.items() if count >= many})

    def withdrawn(self, reason: str) -> Guarantee:
        """A guarantee that accepts nothing, for this reason."""
        return _withheld(self.evidence, self.target, reason)

    def after_review(self, accepted: int, wrong: int) -> Guarantee:
        """The guarantee, once reviewers have found `wrong` errors among the `accepted` answers on a corpus.

        Reviewers choose their rows, so a few errors prove nothing. More than the target allows among all the accepted
        answers disprove it. A multi-label task's guarantee is of each label, so wrong rows do not disprove that.
        """
        if self.by_label or not accepted or (accepted - wrong) / accepted >= self.target:
            return self
        reason = (
            f"Reviewers changed {wrong:,} of the {accepted:,} labels that met the threshold, which is more than the "
            f"target allows. {DRAW_A_SAMPLE}"
        )
        return self.withdrawn(reason)

    @property
    def threshold(self) -> float | None:
        """None if there is no guarantee, and for a multi-label task."""
        return self.overall.value if self.overall else None

    @property
    def coverage(self) -> float:
        """The share of the labelled rows that are accepted."""
        return self.accepted.coverage

    @property
    def holds(self) -> bool:
        """Whether any answer can be accepted."""
        thresholds = [side.value for pair in self.by_label.values() for side in (pair.given, pair.withheld)]
        return any(value is not None for value in (self.threshold, *thresholds))

    def decide(self, answer: ScoredAnswer) -> RowStatus:
        """The status of an answer. Nothing else in lexeval makes a row `accepted`."""
        evidence = self.evidence
        if answer.doubt:
            return RowStatus(REVIEW, answer.doubt)
        if unseen := self._unseen_label(answer):
            return RowStatus(REVIEW, f"no evaluated row has the label {unseen}")
        if self.withheld:
            return RowStatus(UNCHECKED, self.withheld)
        if answer.confidence is None:
            return RowStatus(REVIEW, f"there is no confidence: {answer.no_confidence or 'the model gave none'}")
        if answer.source not in evidence.sources:
            return RowStatus(REVIEW, f"the run did not measure confidences from {answer.source}")
        if answer.model != evidence.models.get(answer.is_escalated):
            return RowStatus(UNCHECKED, evidence.other_model(answer.model, answer.is_escalated))
        if answer.prompt != evidence.prompt:
            reason = "The labelled rows had another prompt or matcher. Use the same ones, or evaluate the new ones."
            return RowStatus(UNCHECKED, reason)
        if shortfall := self.shortfall(answer):
            return RowStatus(REVIEW, shortfall)

        agrees = evidence.agrees_with(answer)
        if agrees is False:
            return RowStatus(REVIEW, "a labelled row has the same text and another label")
        if agrees is None and answer.text in self.repeated:
            return RowStatus(
                REVIEW, f"{self.repeated[answer.text]:,} rows have this text, so an error would count often"
            )
        return RowStatus(ACCEPTED)

    def shortfall(self, answer: ScoredAnswer) -> str:
        """Why an answer does not meet the thresholds. It is empty if it does."""
        if self.withheld or answer.doubt:
            return answer.doubt or self.withheld
        if self.by_label:
            return _uncertain_labels(self.by_label, answer)
        if self.threshold is None:
            return "no threshold can be shown"
        if answer.confidence is None or not answer.confidence >= self.threshold:
            return "the confidence is below the threshold"
        return ""

    def to_json(self) -> dict[str, Any]:
        """A multi-label task's `threshold` has each label's pair."""
        threshold: Any = self.threshold
        if self.by_label and self.holds:
            pairs = self.by_label.items()
            threshold = {name: {"given": pair.given.value, "withheld": pair.withheld.value} for name, pair in pairs}
        return {
            "target_accuracy": self.target,
            "threshold": threshold,
            "coverage": self.coverage,
            "accepted_accuracy": self.accepted.accuracy,
            "rows_needed": self.overall.rows_needed if self.overall else None,
            "guarantee": {
                "holds": self.holds,
                "withheld": self.withheld or None,
                "blocking_rows": [self.describe(labelled) for labelled in self.blockers],
                "evidence": self.evidence.to_json(),
            },
        }

    def describe(self, labelled: LabelledAnswer) -> dict[str, Any]:
        """A labelled row, with the names of its labels."""
        row, answer = labelled.row, labelled.answer
        names = row.choices or self.evidence.run.task.columns
        return {
            "id": row.id,
            "text": row.document,
            "gold": [names[column] for column in labelled.gold],
            "predicted": [names[column] for column in answer.labels if column < len(names)],
            "confidence": answer.confidence,
        }

    def _unseen_label(self, answer: ScoredAnswer) -> str:
        if self.evidence.problem:
            return ""
        columns = self.evidence.run.task.columns
        return next((columns[label] for label in answer.labels if label not in self.evidence.labels), "")


def _withheld(evidence: Evidence, target: float, reason: str) -> Guarantee:
    return Guarantee(target, evidence, Band(0, 0.0, None, (0.0, 1.0)), withheld=reason)


def _for_all_labels(evidence: Evidence, target: float, risk: float) -> Guarantee:
    rows, texts = evidence.rows, evidence.run.marks().tallies.texts
    confidence = np.array([row.answer.usable_confidence for row in rows], dtype=float)
    right = np.array([row.right for row in rows], dtype=bool)
    threshold = find_threshold(confidence, right, target, texts, risk=risk)
    band = Band.among(threshold.accepts(confidence), right, texts)
    blockers = {rows[place].answer.text: rows[place] for place in threshold.blocking}
    return Guarantee(target, evidence, band, len(rows), threshold, blockers=list(blockers.values()))


def _for_each_label(evidence: Evidence, target: float, risk: float) -> Guarantee:
    """Two thirds of the texts choose the thresholds, and the others show how many whole rows are then right."""
    names = [label.name for label in evidence.run.task.labels]
    rows, tallies = evidence.rows, evidence.run.marks().tallies
    choosing = [place for place, row in enumerate(rows) if int(row.answer.text, 16) % 3]
    reporting = sorted(set(range(len(rows))).difference(choosing))

    gold, predicted = np.zeros((2, len(choosing), len(names)))
    confidence = np.full(gold.shape, math.nan)
    for number, place in enumerate(choosing):
        answer = rows[place].answer
        gold[number, [column for column in rows[place].gold if column < len(names)]] = 1
        predicted[number, [column for column in answer.labels if column < len(names)]] = 1
        if answer.decisions and not answer.doubt:
            confidence[number] = answer.decisions
    chosen = replace(tallies.only(choosing), gold=gold, predicted=predicted)
    thresholds = dict(zip(names, label_thresholds(chosen, confidence, target, risk=risk), strict=True))

    answers = [rows[place].answer for place in reporting]
    accepted = [not answer.doubt and not _uncertain_labels(thresholds, answer) for answer in answers]
    band = Band.among(accepted, [rows[place].right for place in reporting], tallies.only(reporting).texts)
    return Guarantee(target, evidence, band, len(choosing), by_label=thresholds)


def _uncertain_labels(thresholds: Mapping[str, LabelThresholds], answer: ScoredAnswer) -> str:
    if not answer.decisions:
        return "the model gave no confidence"
    names = []
    for column, (name, pair) in enumerate(thresholds.items()):
        threshold = pair.given if column in answer.labels else pair.withheld
        if threshold.value is None or not answer.decisions[column] >= threshold.value:
            names.append(name)
    if not names:
        return ""
    more = ", ..." if len(names) > _LABELS_NAMED else ""
    return f"the confidence is too low for {', '.join(names[:_LABELS_NAMED])}{more}"
