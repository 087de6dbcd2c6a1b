"""Choose texts of a corpus for a person to label: a random sample, or the most useful ones for training."""

from __future__ import annotations

import hashlib
from array import array
from collections.abc import Collection, Iterator, Sequence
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
from lexeval.tasks.corrections import corrected
from lexeval.tasks.examples import Scheme, Split, each_file
from lexeval.tasks.layout import FileOptions
from lexeval.tasks.own import UserData
from lexeval.tasks.returned import ReturnedSheet
from lexeval.tasks.reviewed import REVIEW, REVIEWED, TRAINING_PICK
from lexeval.tasks.samples import DRAW, FOR_TRAINING, LABEL_SET, Draw, label_set_cell, spread
from lexeval.tasks.selection import read_training
from lexeval.tasks.tables import SheetRow
from lexeval.tasks.task import Task, task_given_as_labels
from lexeval.tasks.unlabelled import task_of

if TYPE_CHECKING:
    import pandas as pd

MOST_FOR_TRAINING = 2000
_SHOWN_ROWS = 5
_SHOWN_CHARACTERS = 70


@dataclass(frozen=True, slots=True)
class _SampledRow:
    row: SheetRow
    example: Example
    guess: tuple[int, ...] | None = None
    """The labels to fill in, for a row that was picked for training."""


@takes(PickOptions)
def pick(options: PickOptions) -> Sample:
    """Choose `n` texts of a table or a folder of documents, for a person to label. Nothing is sent.

    By default they are a random sample. Once it is labelled, it gives an accuracy guarantee for these texts. The same
    seed gives the same sample, and a larger `n` extends it.

    With `purpose="training"`, they are the texts that would teach `baseline:hybrid` most, given the labelled rows in
    `train_data` and in `output`. They are never used to measure a model.

    With `output`, the texts are written as a sheet that keeps any labels already in that file.

    >>> len(pick(["Rent is due monthly.", "The term is a year.", "Send notices by post."], ["Payment", "Term"], n=2))
    2
    """
    if options.purpose != "training":
        options.refuse("train_data", why="a random sample does not depend on labels", fix="Add --for training.")
    as_for_classify = options.to(ClassifyOptions, n=ClassifyOptions.n)
    task, text_column = _task_of(as_for_classify)
    corpus = open_corpus(as_for_classify, usual=text_column, questions=task.kind == "choice")
    if options.purpose == "training":
        sample = _pick_for_training(task, corpus, options)
    else:
        sample = Sample(task, corpus, _draw(corpus, options.n, options.seed), options)
    if options.output:
        sample.save(options.output)
    return sample


def _is_a_run(like: Any) -> bool:
    return isinstance(like, Run | RunGroup) or (isinstance(like, str | PathLike) and Path(like).expanduser().is_dir())


def _task_of(options: ClassifyOptions) -> tuple[Scheme, str | None]:
    """The labels to choose from, and the usual name of the text column. A run's model is not needed."""
    like = options.like
    if like is None and options.labels is None:  # the labelled rows bring their labels
        like = Task.from_file(
            each_file(options.train_data)[0], text_column=options.text_column, multi_label=options.multi_label
        )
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


def _pick_for_training(task: Scheme, corpus: Corpus, options: PickOptions) -> Sample:
    from lexeval.training.acquisition import RANDOM_CANDIDATES, most_useful, search_by_label

    if task.kind == "choice":
        raise InputError("--for training needs one set of labels for all texts, and each question has its own choices.")
    if options.n > MOST_FOR_TRAINING:
        raise InputError(f"--for training picks at most {MOST_FOR_TRAINING:,} texts. Lower -n, and pick in rounds.")
    if options.output:
        _sheet_of(task, corpus, [], options).check(Path(options.output).expanduser())
    reviewed = _reviewed_in(options.output, task, corpus)
    labelled = [row for row in _training_rows(task, corpus, options) if row.fingerprint not in reviewed]
    labelled += reviewed.values()
    known = {row.identity for row in labelled}

    # In the random sample's order, the shortlist would hold all of that sample, and many picks would be scored rows.
    shortlist = _draw(corpus, RANDOM_CANDIDATES, f"shortlist {options.seed}", known)
    candidates = [each.example for each in shortlist]
    if len(candidates) == RANDOM_CANDIDATES:
        candidates += search_by_label(task, (each.example for each in _rows(corpus, known)), candidates, labelled)
    distinct = list({row.identity: row for row in candidates}.values())
    suggestions = most_useful(task, distinct, labelled, options.n, seed=options.seed, progress=options.progress)

    # The reviewed rows keep their place at the top of the sheet.
    guesses = {fingerprint: row.gold for fingerprint, row in reviewed.items()}
    guesses |= {each.example.fingerprint: each.guess for each in suggestions}
    rows: dict[str, _SampledRow] = {}
    for each in _rows(corpus):
        if (fingerprint := each.example.fingerprint) in guesses:
            rows.setdefault(fingerprint, replace(each, guess=guesses[fingerprint]))
    earlier = [rows[fingerprint] for fingerprint in reviewed if fingerprint in rows]
    picked = [rows[each.example.fingerprint] for each in suggestions]
    return Sample(task, corpus, picked, options, earlier, from_elsewhere=len(reviewed) - len(earlier))


def _training_rows(task: Scheme, corpus: Corpus, options: PickOptions) -> list[Example]:
    """The rows of `--train-data`. The sheet that is being written is read apart, because it may have no review yet."""
    output = Path(options.output).expanduser().resolve() if options.output else None
    files = [file for file in each_file(options.train_data) if Path(file).expanduser().resolve() != output]
    if not files:
        return []
    layout = FileOptions(text_column=corpus.rows.column)
    return list(read_training(Task.of(task, UserData(Split((), "the texts", ""), layout)), files).examples)


def _reviewed_in(output: str | PathLike[str] | None, task: Scheme, corpus: Corpus) -> dict[str, Example]:
    """The rows that a person has reviewed in an earlier sheet of this name, by their fingerprints."""
    sheet = ReturnedSheet.open(Path(output).expanduser()) if output else None
    if sheet is None or not [row for row in sheet if row.reviewed]:
        return {}
    examples, _ = corrected(task, [], output, corpus.rows.column)
    return {example.fingerprint: example for example in examples}


def _rows(corpus: Corpus, leave_out: Collection[str] = ()) -> Iterator[_SampledRow]:
    """The rows that have a text, except those whose identity is in `leave_out`."""
    for row, example in corpus.rows:
        if example and not (leave_out and example.identity in leave_out):
            yield _SampledRow(row, example)


def _draw(corpus: Corpus, n: int, seed: int | str, leave_out: Collection[str] = ()) -> list[_SampledRow]:
    """The first `n` texts in the seed's random order. Only those are kept in memory.

    It is the same as drawing rows one by one and skipping copies of a text that is already drawn. So a text that
    fills many rows is very likely to be checked, and nobody labels it twice.
    """
    hashes = array("Q")
    for each in _rows(corpus, leave_out):
        hashes.append(_hash(each.example, seed))
    distinct, first_places, copies = np.unique(np.frombuffer(hashes, np.uint64), return_index=True, return_counts=True)

    # Weighted sampling without replacement (Efraimidis and Spirakis), with each text's hash as its random number.
    uniform = (distinct.astype(float) + 1) / 2.0**64
    order = np.argsort(-np.log(uniform) / copies, kind="stable")
    ranks = {int(place): rank for rank, place in enumerate(first_places[order[:n]])}

    drawn = {}
    for place, each in enumerate(_rows(corpus, leave_out)):
        if place in ranks:
            drawn[ranks[place]] = each
            if len(drawn) == len(ranks):
                break
    return [drawn[rank] for rank in sorted(drawn)]


def _hash(example: Example, seed: int | str) -> int:
    """A random number that depends on the text alone, so that sorting or renaming a corpus keeps its sample."""
    text = "\0".join(["pick", str(seed), example.identity, *example.choices])
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8])


class Sample(Displayable):
    """Texts to label, in order. Each of `rows` has a `text` and its `source`, and for training also a `guess`.

    The sheet starts with the `earlier` rows, which were picked for training before and have been reviewed.
    It also keeps a number of reviewed rows `from_elsewhere`, whose texts are not in this corpus.
    """

    def __init__(
        self,
        task: Scheme,
        corpus: Corpus,
        drawn: Sequence[_SampledRow],
        options: PickOptions,
        earlier: Sequence[_SampledRow] = (),
        from_elsewhere: int = 0,
    ) -> None:
        self._corpus = corpus
        self._options = options
        self.rows: list[dict[str, Any]] = [
            {"text": each.example.text, "source": corpus.source(each.row)} for each in drawn
        ]
        for row, each in zip(self.rows, drawn, strict=True):
            if each.guess is not None:
                row["guess"] = _label_cell(task, each.guess)
        self.output: Path | None = None
        self._sheet = _sheet_of(task, corpus, [*earlier, *drawn], options)
        self._from_elsewhere = from_elsewhere
        self._sheet_rows = len(earlier) + len(drawn) + from_elsewhere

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
        return self._from_elsewhere + sum(values["status"] == REVIEWED for values in self._sheet.values())

    @property
    def warnings(self) -> list[str]:
        """What to know before labelling the sample."""
        warnings = list(self._sheet.warnings)
        if len(self) < self._options.n and self._options.purpose == "training":
            warnings.append(f"Only {len(self):,} text(s) were picked. The rest are labelled, or are near-duplicates.")
        elif len(self) < self._options.n:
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
            "purpose": self._options.purpose,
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
            notes.append(
                f"Written to {self.output}, where {self.labelled:,} of {self._sheet_rows:,} rows are labelled."
            )
            notes += self._next_steps()
        if self._sheet.backup:
            notes.append(f"A copy of the edited file is in {self._sheet.backup}")
        title = f"A random sample of {len(self):,} from {self._corpus.id.size:,} texts"
        if self._options.purpose == "training":
            title = f"{len(self):,} texts to label for training, from {self._corpus.id.size:,}"
        return [Table(title, ("Source", "Text"), shown, notes, 2)]

    def _next_steps(self) -> list[str]:
        if self._options.purpose == "training":
            files = dict.fromkeys(map(str, [*each_file(self._options.train_data), self.output]))
            train_data = " ".join(f"--train-data {file}" for file in files)
            return [
                "Each label is a guess. Correct it, or write ok as its status: only reviewed rows are used.",
                "Then run the same command again for more rows, or measure the model on a random sample: "
                f"lexeval eval SAMPLE --model baseline:hybrid {train_data}",
            ]
        then = f"Then run: lexeval eval {self.output} --model MODEL --target-accuracy 0.9 --out RUN"
        if _is_a_run(self._options.like):
            then = (
                "Then run `lexeval classify` on the same texts, with the same --like and "
                f"--corrections {self.output} --target-accuracy 0.9"
            )
        return ["Label the rows from the top, and skip none: a sample with gaps is not random.", then]


def _label_cell(task: Scheme, labels: Sequence[int]) -> str | list[str]:
    names = task.names(labels)
    return names if task.kind == "multi" else names[0]


def _sheet_of(task: Scheme, corpus: Corpus, drawn: Sequence[_SampledRow], options: PickOptions) -> ReviewSheet:
    head, text_column = corpus.rows.head, corpus.rows.column
    texts = [spread(text_column, each.example.text) for each in drawn]
    longest = max(texts, key=len, default={})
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
    command = TRAINING_PICK if options.purpose == "training" else "pick"
    sheet = ReviewSheet(head, added, command, multi=task.kind == "multi", ranked=False, labels=names)

    # Every row records the labels, so that deleting a row cannot change the prompt.
    label_set = label_set_cell(task.labels)
    for number, (each, text) in enumerate(zip(drawn, texts, strict=True), 1):
        values: dict[str, Any] = {
            "label": None,
            "status": REVIEW,
            "reason": "",
            "source": corpus.source(each.row),
            DRAW: str(Draw(number, corpus.id, options.seed)),
            LABEL_SET: label_set,
        }
        if each.guess is not None:
            values |= {"label": _label_cell(task, each.guess), DRAW: FOR_TRAINING}
        row = SheetRow(each.row.number, {**each.row.cells, **text})
        sheet.add(row, each.example.fingerprint, {name: values[name] for name in added})
    return sheet


def _start_of(text: str) -> str:
    line = " ".join(text.split())
    if len(line) <= _SHOWN_CHARACTERS:
        return line
    return line[: _SHOWN_CHARACTERS - 3] + "..."
