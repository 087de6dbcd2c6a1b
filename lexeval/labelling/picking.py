"""Draw a random sample of a corpus, as a sheet for a person to label."""

from __future__ import annotations

import hashlib
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lexeval._support.display import Displayable, Table
from lexeval.classification.options import ClassifyOptions, PickOptions
from lexeval.classification.run import ClassificationRun
from lexeval.errors import InputError
from lexeval.labelling.corpus import Corpus, open_corpus
from lexeval.labelling.sheet import ReviewSheet
from lexeval.options import takes
from lexeval.results.group import RunGroup
from lexeval.results.loading import one_run
from lexeval.results.run import Run
from lexeval.tasks import Example, get_task
from lexeval.tasks.examples import Scheme
from lexeval.tasks.layout import FileOptions
from lexeval.tasks.own import UserData
from lexeval.tasks.reviewed import REVIEW, REVIEWED
from lexeval.tasks.samples import DRAW, LABEL_SET, Draw, label_set_cell, spread
from lexeval.tasks.tables import SheetRow
from lexeval.tasks.task import Task, task_given_as_labels
from lexeval.tasks.unlabelled import task_of

if TYPE_CHECKING:
    import pandas as pd

_SHOWN_ROWS = 5
_SHOWN_CHARACTERS = 70


@dataclass(frozen=True, slots=True)
class _SampledRow:
    row: SheetRow
    example: Example


@takes(PickOptions)
def pick(options: PickOptions) -> Sample:
    """Draw `n` texts of a table or a folder of documents at random, for a person to label. Nothing is sent.

    Once it is labelled, the sample gives an accuracy guarantee for these texts. The same seed gives the same sample,
    and a larger `n` extends it. With `output`, it is written as a sheet that keeps any labels already in that file.

    >>> len(pick(["Rent is due monthly.", "The term is a year.", "Send notices by post."], ["Payment", "Term"], n=2))
    2
    """
    as_for_classify = options.to(ClassifyOptions, n=ClassifyOptions.n)
    task, text_column = _task_of(as_for_classify)
    corpus = open_corpus(as_for_classify, usual=text_column, questions=task.kind == "choice")
    sample = Sample(task, corpus, _draw(corpus, options.n, options.seed), options)
    if options.output:
        sample.save(options.output)
    return sample


def _is_a_run(like: Any) -> bool:
    return isinstance(like, Run | RunGroup) or (isinstance(like, str | PathLike) and Path(like).expanduser().is_dir())


def _task_of(options: ClassifyOptions) -> tuple[Scheme, str | None]:
    """The labels to choose from, and the usual name of the text column. A run's model is not needed."""
    like = options.like
    if _is_a_run(like):
        run = one_run(like)
        if not isinstance(run, ClassificationRun):
            raise InputError(f"{run.name} is not a run of a classification task. Pass --like a run of `eval`.")
        return run.task, run.record.lineage.text_column
    if like is None:
        return task_of(options.to(FileOptions), "sample"), None
    task = task_given_as_labels(like) or get_task(like)
    if isinstance(task, Task) and isinstance(task.source, UserData):
        return task, task.source.layout.text_column
    return task, None


def _draw(corpus: Corpus, n: int, seed: int) -> list[_SampledRow]:
    """The first `n` texts in the seed's random order. Only those are kept in memory.

    It is the same as drawing rows one by one and skipping copies of a text that is already drawn. So a text that
    fills many rows is very likely to be checked, and nobody labels it twice.
    """
    hashes = array("Q")
    for _, example in corpus.rows:
        if example:
            hashes.append(_hash(example, seed))
    distinct, first_places, copies = np.unique(np.frombuffer(hashes, np.uint64), return_index=True, return_counts=True)

    # Weighted sampling without replacement (Efraimidis and Spirakis), with each text's hash as its random number.
    uniform = (distinct.astype(float) + 1) / 2.0**64
    order = np.argsort(-np.log(uniform) / copies, kind="stable")
    ranks = {int(place): rank for rank, place in enumerate(first_places[order[:n]])}

    drawn = {}
    with_text = (_SampledRow(row, example) for row, example in corpus.rows if example)
    for place, each in enumerate(with_text):
        if place in ranks:
            drawn[ranks[place]] = each
            if len(drawn) == len(ranks):
                break
    return [drawn[rank] for rank in sorted(drawn)]


def _hash(example: Example, seed: int) -> int:
    """A random number that depends on the text alone, so that sorting or renaming a corpus keeps its sample."""
    text = "\0".join(["pick", str(seed), example.identity, *example.choices])
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8])


class Sample(Displayable):
    """Texts to label, in their random order. Each of `rows` has a `text` and its `source`."""

    def __init__(self, task: Scheme, corpus: Corpus, drawn: Sequence[_SampledRow], options: PickOptions) -> None:
        self._corpus = corpus
        self._options = options
        self.rows = [{"text": each.example.text, "source": corpus.source(each.row)} for each in drawn]
        self.output: Path | None = None
        self._sheet = _sheet_of(task, corpus, drawn, options.seed)

    def __len__(self) -> int:
        return len(self.rows)

    def save(self, path: str | PathLike[str]) -> None:
        """Write an xlsx, CSV, TSV, JSON, JSON Lines or parquet file. A reviewer's work in an earlier one is kept."""
        output = Path(path).expanduser()
        self._sheet.save(output)
        self.output = output

    @property
    def labelled(self) -> int:
        """How many of the rows have a person's label in the saved sheet."""
        return sum(values["status"] == REVIEWED for values in self._sheet.values())

    @property
    def warnings(self) -> list[str]:
        """What to know before labelling the sample."""
        warnings = list(self._sheet.warnings)
        if len(self) < self._options.n:
            warnings.append(f"There are only {len(self):,} different texts, so the sample has all of them.")
        if unread := self._corpus.unread:
            name, reason = next(iter(unread.items()))
            warnings.append(f"{len(unread):,} file(s) could not be read, and were left out. {name}: {reason}")
        return warnings

    def to_pandas(self) -> pd.DataFrame:
        """The texts and their sources."""
        import pandas as pd

        return pd.DataFrame(self.rows, columns=["text", "source"])

    def to_json(self) -> dict[str, Any]:
        corpus = self._corpus.id
        return {
            "n": len(self),
            "labelled": self.labelled,
            "seed": self._options.seed,
            "corpus": {"name": corpus.name, "digest": corpus.digest, "size": corpus.size},
            "output": str(self.output) if self.output else None,
            "unread": self._corpus.unread,
            "warnings": self.warnings,
            "rows": self.rows,
        }

    def tables(self) -> list[Table]:
        shown = [(row["source"], _start_of(row["text"])) for row in self.rows[:_SHOWN_ROWS]]
        notes = [f"Warning: {warning}" for warning in self.warnings]
        if self.output:
            notes.append(f"Written to {self.output}, where {self.labelled:,} of {len(self):,} rows are labelled.")
            notes.append("Label the rows from the top, and skip none: a sample with gaps is not random.")
            notes.append(self._next_step())
        if self._sheet.backup:
            notes.append(f"A copy of the edited file is in {self._sheet.backup}")
        title = f"A random sample of {len(self):,} from {self._corpus.id.size:,} texts"
        return [Table(title, ("Source", "Text"), shown, notes, 2)]

    def _next_step(self) -> str:
        if _is_a_run(self._options.like):
            return (
                "Then run `lexeval classify` on the same texts, with the same --like and "
                f"--corrections {self.output} --target-accuracy 0.9"
            )
        return f"Then run: lexeval eval {self.output} --model MODEL --target-accuracy 0.9 --out RUN"


def _sheet_of(task: Scheme, corpus: Corpus, drawn: Sequence[_SampledRow], seed: int) -> ReviewSheet:
    head, text_column = corpus.rows.head, corpus.rows.column
    texts = [spread(text_column, each.example.text) for each in drawn]
    longest = max(texts, key=len)
    continued = list(longest)[1:]
    head = replace(head, columns=(*head.columns, *continued), sheet="")

    added = ["label", "status", "reason"]
    if not corpus.documents:
        added.append("source")
    added.append(DRAW)
    names = []
    if task.kind != "choice":
        added.append(LABEL_SET)
        names = [label.name for label in task.labels]
    sheet = ReviewSheet(head, added, "pick", multi=task.kind == "multi", ranked=False, labels=names)

    # Every row records the labels, so that deleting a row cannot change the prompt.
    label_set = label_set_cell(task.labels)
    for number, (each, text) in enumerate(zip(drawn, texts, strict=True), 1):
        values = {
            "label": None,
            "status": REVIEW,
            "reason": "",
            "source": corpus.source(each.row),
            DRAW: str(Draw(number, corpus.id, seed)),
            LABEL_SET: label_set,
        }
        row = SheetRow(each.row.number, {**each.row.cells, **text})
        sheet.add(row, each.example.fingerprint, {name: values[name] for name in added})
    return sheet


def _start_of(text: str) -> str:
    line = " ".join(text.split())
    if len(line) <= _SHOWN_CHARACTERS:
        return line
    return line[: _SHOWN_CHARACTERS - 3] + "..."
