"""The result of `classify`: each row's label, whether it needs review, and each label's share of the corpus."""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

from lexeval._support.display import Displayable, Table, percent
from lexeval._support.files import shallow
from lexeval.classification.run import ClassificationRun
from lexeval.errors import SetupError, StoppedError
from lexeval.labelling.corpus import Corpus
from lexeval.labelling.like import Like
from lexeval.labelling.parts import Portion, Receiver
from lexeval.labelling.reviews import Reviews
from lexeval.labelling.sheet import ReviewSheet
from lexeval.models.prices import dollars
from lexeval.results.answers import ScoredAnswer, answers_of
from lexeval.results.evidence import Evidence
from lexeval.results.guarantee import Guarantee, RowStatus
from lexeval.results.marks import UNANSWERED
from lexeval.results.population import Population
from lexeval.results.trust import has_confidences
from lexeval.results.trust_tables import blocker_tables, statement
from lexeval.scoring.shares import LabelShare, label_shares
from lexeval.tasks.cells import LabelIndex, split_names
from lexeval.tasks.reviewed import ACCEPTED, KEY, REVIEW, REVIEWED, UNCHECKED
from lexeval.tasks.tables import SheetRow, fold

if TYPE_CHECKING:
    import pandas as pd

Assigned = str | list[str] | None
_REASONS = 12
_NO_TARGET = "No row is accepted, because there is no accuracy guarantee. To get one, {}."
_RANKS = {REVIEW: 0, UNCHECKED: 2, ACCEPTED: 2, REVIEWED: 4}
"""Added to the confidence, these put the rows to review first, the least confident at the top."""
_NOT_ANSWERED_RANK = 6


class Classified(Displayable):
    """A label for each row, in the order given. It can be indexed and iterated as its `labels`."""

    def __init__(self, like: Like, corpus: Corpus) -> None:
        self._like = like
        self._task = like.task
        self._corpus = corpus
        self._name = ""
        self.guarantee: Guarantee | None = None
        """The accuracy guarantee for these texts, or why there is none. None without a target accuracy."""
        self._reviews = Reviews(like, corpus)
        self._population = Population(corpus.id)
        self._evidence: Evidence | None = None
        self._mismatch = ""
        self._sheet = _empty_sheet(like, corpus)
        self.answered = 0
        self.escalated = 0
        self.cost_usd = 0.0
        self.complete = True
        self.output: Path | None = None
        self.folder: Path | None = None
        self.stopped: StoppedError | None = None
        """Why the work ended early, and how to finish it."""
        self._predicted = Counter[int]()
        self._accepted = self._corrected = 0
        """How many answers the guarantee accepts, and how many of those have another label in `--corrections`."""

    @contextmanager
    def receiving(self, *, in_parts: bool) -> Iterator[Receiver]:
        """Give a function that takes each part's answers. On leaving, give each row its status.

        Whether the guarantee applies depends on all the answers, so the rows wait in a temporary file until then.
        """
        self._population.in_parts = in_parts
        with TemporaryFile("w+", encoding="utf-8") as waiting:

            def receive(portion: Portion, run: ClassificationRun | None) -> None:
                waiting.writelines(json.dumps(row, default=str) + "\n" for row in self._take(portion, run))

            yield receive
            self._weigh_evidence()
            waiting.seek(0)
            for line in waiting:
                self._add_to_sheet(**json.loads(line))
        self._weigh_reviews()

    def check(self, path: Path, *inputs: Any) -> None:
        """Refuse a file that `save` would refuse, or that is one of these inputs."""
        self._sheet.check(path, *inputs)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a CSV, TSV, xlsx, JSON, JSON Lines or parquet file. A reviewer's edits to an earlier one are kept."""

        def notes() -> list[str]:
            self._weigh_reviews()
            return self._guarantee_notes()

        output = Path(path).expanduser()
        self._sheet.save(output, partial=not self.complete, notes=notes)
        self.output = output
        vars(self).pop("labels", None)

    @cached_property
    def labels(self) -> list[Assigned]:
        """A name, or with `multi_label` a list of names. None where there is no text, or no answer that names one."""
        return list(self._labels())

    @property
    def answers(self) -> list[str | None]:
        """The model's raw answer for each row."""
        return [each["raw_answer"] and sys.intern(each["raw_answer"]) for each in self._sheet.values()]

    @property
    def statuses(self) -> list[str]:
        """Each row's status: `accepted`, `review`, `unchecked` (there is no threshold) or `reviewed` (by a person)."""
        return [sys.intern(each["status"]) for each in self._sheet.values()]

    @cached_property
    def shares(self) -> list[LabelShare]:
        """Each label's share of the corpus, corrected for the model's mistakes. Empty if that is not possible."""
        if not self._evidence or self._no_shares:
            return []
        names = self._task.columns
        predicted = [self._predicted[i] for i in range(len(names))]
        return label_shares(self._evidence.run.marks().tallies, names, predicted, self.answered)

    def __len__(self) -> int:
        return self._corpus.rows.rows

    def __iter__(self) -> Iterator[Assigned]:
        return iter(self.labels)

    def __getitem__(self, row: int) -> Assigned:
        return self.labels[row]

    def to_pandas(self) -> pd.DataFrame:
        """The rows as they came, with the sheet's columns added."""
        import pandas as pd

        rows, names = self._corpus.rows, self._sheet.names
        cells = self._sheet.cells() if rows.head.file else (row.cells for row in rows.reopen()[1])
        added = pd.DataFrame(self._sheet.values(), columns=[name for name in names if name != KEY])
        added = added.assign(label=pd.Series(self.labels, dtype=object)).rename(columns=names)
        return pd.DataFrame(cells, columns=list(rows.head.columns)).join(added)

    def to_json(self) -> dict[str, Any]:
        statuses = self.statuses
        guarantee = self.guarantee.to_json() if self.guarantee else {}
        return {
            "n": len(self),
            "answered": self.answered,
            "complete": self.complete,
            "cost_usd": self.cost_usd,
            "run_dir": self.folder and str(self.folder),
            "output": self.output and str(self.output),
            "stopped": self.stopped and str(self.stopped),
            "threshold": guarantee.get("threshold"),
            "guarantee": guarantee.get("guarantee"),
            "accepted": statuses.count(ACCEPTED),
            "to_review": statuses.count(REVIEW),
            "escalated": self.escalated,
            "shares": {share.label: asdict(share) for share in self.shares},
            "unread": self._corpus.unread,
            "warnings": self.warnings,
            "labels": self.labels,
            "answers": self.answers,
            "statuses": statuses,
        }

    def _label_warnings(self) -> list[str]:
        warnings = []
        # Without a target, rows that are no fair test only cost the corrected shares, and their table says so.
        if self._evidence and self._mismatch and (self.guarantee or not self._evidence.problem):
            warnings.append(f"No row is accepted. {self._mismatch}")
        if unread := self._corpus.unread:
            name, reason = next(iter(unread.items()))
            warnings.append(
                f"{len(unread):,} file(s) could not be read. The sheet gives the reason for each. {name}: {reason}"
            )
        return warnings

    @property
    def warnings(self) -> list[str]:
        """What to know before relying on the labels."""
        return [*self._label_warnings(), *self._sheet.warnings]

    def tables(self) -> list[Table]:
        counted = Counter(name for label in self._labels() for name in _names(label))
        shares = {share.label: percent(share.value, share.ci) for share in self.shares}
        rows = [[name, f"{count:,}", percent(count / len(self))] for name, count in counted.most_common()]
        rows += [[share.label, "0", percent(0)] for share in self.shares if share.value and share.label not in counted]
        header = ["Label", "Rows", "%"]
        notes = []
        if self._evidence and shares:
            header.append("True share")
            for row in rows:
                row.append(shares.get(row[0], ""))
            notes.append(
                "The true share is an estimate, with a 95% interval, that corrects for the model's mistakes on "
                f"{len(self._evidence.texts):,} evaluated rows. It is valid only if those rows are a random sample of "
                "these texts."
            )
        elif self._evidence:
            notes.append(f"The shares are not corrected for the model's mistakes, because {self._no_shares}.")
        title = f"{len(self):,} rows, labelled by {self._name}"
        if not self.complete:
            title += " (partial)"
        tables = [] if self._task.kind == "choice" else [Table(title, header, rows, notes)]
        return [*tables, self._review_table(), *blocker_tables(self.guarantee)]

    def _guarantee_notes(self) -> list[str]:
        """The guarantee or why there is none, for the terminal and the workbook alike."""
        notes = []
        if self.guarantee is None:
            step = "add --target-accuracy 0.9" if self._like.run else "pass --like RUN and --target-accuracy"
            notes.append(_NO_TARGET.format(step))
        elif not self.guarantee.withheld:
            notes.append(statement(self.guarantee))
        if self._reviews.note:
            notes.append(self._reviews.note)
        return notes + [f"Warning: {warning}" for warning in self._label_warnings()]

    def _review_table(self) -> Table:
        counted = self._sheet.statuses()
        merged = Counter[tuple[str, str]]()
        most_common = dict(counted.most_common(_REASONS))
        for (status, reason), count in counted.items():
            if reason and reason == self._mismatch:
                merged[status, "no guarantee: see the warning"] += count
            elif reason and (status, reason) not in most_common:
                merged[status, "other reasons"] += count
            else:
                merged[status, reason] += count
        rows = [
            (*key, f"{count:,}", percent(count / len(self)))
            for key, count in sorted(merged.items(), key=lambda pair: (pair[0][0], -pair[1]))
        ]
        notes = self._guarantee_notes() + [f"Warning: {warning}" for warning in self._sheet.warnings]
        if self.escalated:
            notes.append(f"Escalated to the stronger model: {self.escalated:,} rows.")
        notes.append(f"Cost of this job so far: {dollars(self.cost_usd)}.")
        if self.output:
            first = ", least confident first" if self._sheet.ranked else ""
            notes.append(
                f"Written to {self.output}{first}. To review a row, change its label, or write ok as its status."
            )
        if self._sheet.backup:
            notes.append(f"Your edits are kept. A copy of the edited file is in {self._sheet.backup}")
        return Table("What to review", ("Status", "Reason", "Rows", "%"), rows, notes, 2)

    def _labels(self) -> Iterator[Assigned]:
        """Yield each row's label in the task's own spelling, since a reviewer may have typed it differently."""
        index = LabelIndex(self._task.labels)
        multi = self._task.kind == "multi"

        def spelt(name: str) -> str:
            place = None if self._task.kind == "choice" else index.known.get(fold(name))
            return name if place is None else self._task.labels[place].name

        for label in (each["label"] for each in self._sheet.values()):
            if label is None or not multi:
                yield spelt(str(label)) if label not in (None, "") else None
            else:
                names = split_names(label, index.known)
                yield [spelt(name) for name in names if fold(name) != "none" or "none" in index.known]

    def _take(self, portion: Portion, run: ClassificationRun | None) -> Iterator[dict[str, Any]]:
        """Count a part's answers, and give the arguments of `_add_to_sheet` for each of its rows."""
        answers = self._read(run) if run else {}
        self.complete &= bool(run and run.complete)
        self._population.unasked += run.outcomes["not_sent"] if run else len(portion.examples)
        for row, example in portion.rows:
            source = self._corpus.source(row)
            values: dict[str, Any] = {"label": None, "confidence": None, "raw_answer": None, "source": source}
            answer = None
            decision = None
            corrected = False
            if example is None:
                decision = RowStatus(REVIEW, self._corpus.unread.get(source, "there is no text"))
            elif example.id in answers:
                answer, values["raw_answer"] = answers[example.id]
                values["confidence"] = answer.confidence
                if answer.labels:
                    values["label"] = self._assigned(answer.labels, example.choices)
            if example and (gold := self._reviews.gold(example)) is not None:
                values["label"] = self._assigned(gold, example.choices)
                decision = RowStatus(REVIEWED)
                corrected = answer is not None and set(gold) != set(answer.labels)
            shown = self._corpus.shown(row)
            yield {
                "row": [shown.number, shown.cells],
                "fingerprint": example.fingerprint if example else "",
                "values": values,
                "answer": answer and shallow(answer),
                "decision": decision,
                "corrected": corrected,
            }

    def _read(self, run: ClassificationRun) -> dict[int, tuple[ScoredAnswer, str | None]]:
        """Each answer and its raw text, by the id of its row."""
        try:
            run.marks()
        except SetupError:  # the paper's matcher needs the embedding model; the strict one marks those rows instead
            run = run.rescore("strict")
        self._name = run.name
        self.answered += run.answered
        self.cost_usd += run.cost_usd
        self.escalated += run.escalated
        self._reviews.collect(run)
        answers = {}
        for place, answer in zip(run.marks().places, answers_of(run), strict=True):
            output = run.outputs[0][place]
            answers[run.rows[place].id] = (answer, output.text if output else None)
            self._predicted.update(answer.labels)
            if self._like.run or self._like.options.corrections:
                self._population.add(answer)
        return answers

    def _assigned(self, labels: Sequence[int], choices: Sequence[str]) -> Assigned:
        names = self._task.names([label for label in labels if label < len(choices or self._task.labels)], choices)
        return names if self._task.kind == "multi" else names[0]

    def _weigh_evidence(self) -> None:
        """A reviewed sample of the corpus says more about it than the rows of the run, so it goes first."""
        run, target = self._like.run, self._like.target
        self._evidence = self._reviews.evidence(self._population)
        if self._evidence is None and run is not None:
            self._evidence = Evidence.of(run)
            self._population.added_cascade = self._like.added_cascade
        if self._evidence and target:
            self.guarantee = Guarantee.of(self._evidence, target).on(self._population)
            self._mismatch = self.guarantee.withheld
        elif self._evidence:
            self._mismatch = self._evidence.mismatch(self._population)

    def _weigh_reviews(self) -> None:
        """Withdraw a guarantee that the reviewers' labels disprove."""
        if self.guarantee is None or not self.guarantee.holds:
            return
        self.guarantee = self.guarantee.after_review(self._accepted, self._corrected + self._sheet.overturned())
        if self.guarantee.withheld:
            self._mismatch = self.guarantee.withheld
            self._sheet.withdraw_acceptance(self._mismatch)
            # These cached properties depend on `_mismatch`, so they must be computed again.
            vars(self).pop("shares", None)
            vars(self).pop("_no_shares", None)

    def _add_to_sheet(
        self,
        row: list[Any],
        fingerprint: str,
        values: dict[str, Any],
        answer: dict[str, Any] | None,
        decision: list[str] | None,
        corrected: bool,
    ) -> None:
        decided = self.guarantee.decide(ScoredAnswer(**answer)) if self.guarantee and answer else None
        if decided and decided.status == ACCEPTED:
            self._accepted += 1
            self._corrected += corrected

        if decision:
            status, reason = decision
        elif answer is None:
            status, reason = REVIEW, "not answered yet"
        elif decided:
            status, reason = decided
        else:
            status, reason = (REVIEW if answer["doubt"] else UNCHECKED), answer["doubt"]

        rank = _RANKS[status] + (-1 if values["confidence"] is None else values["confidence"])
        if answer is None and not decision:
            rank = _NOT_ANSWERED_RANK
        values |= {"status": status, "reason": reason}
        added = {name: value for name, value in values.items() if name in self._sheet.names}
        self._sheet.add(SheetRow(*row), fingerprint, added, rank)

    @cached_property
    def _no_shares(self) -> str:
        """Why the labels' shares cannot be corrected. It is empty if they can."""
        assert self._evidence
        run = self._evidence.run
        if self._task.kind == "choice":
            return "each question has its own choices"
        if not self.complete:
            return "not every row is answered yet"
        if self.escalated and "escalate_to" not in run.record.settings:
            return "the evaluated run had no cascade"
        if run.record.data.is_sample:
            return "the evaluated rows are the model-written sample"
        if self._mismatch:
            return f"the evaluated rows do not measure these answers. {self._mismatch.rstrip('.')}"
        return ""


def _empty_sheet(like: Like, corpus: Corpus) -> ReviewSheet:
    """Return a sheet with the columns that `classify` adds to the corpus's own."""
    added = ["label", "raw_answer"]
    run_has_confidences = like.run is not None and has_confidences(like.run)
    states_confidence = like.roles[0]["main"].model.states_confidence
    if run_has_confidences or states_confidence or like.options.wants_confidence or like.options.solver is not None:
        added.append("confidence")
    added += ["status", "reason"]
    if not corpus.documents:
        added.append("source")
    ranked = like.run is not None or like.options.wants_confidence
    kind = like.task.kind
    names = [] if kind == "choice" else [label.name for label in like.task.labels]
    return ReviewSheet(corpus.rows.head, added, "classify", multi=kind == "multi", ranked=ranked, labels=names)


def _names(label: Assigned) -> list[str]:
    """Return the names under which a row is counted in the table of labels."""
    if label is None:
        return [UNANSWERED]
    if isinstance(label, str):
        return [label]
    return label or ["None"]
