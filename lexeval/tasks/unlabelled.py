"""Texts that have no labels yet, read a row at a time."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any

from lexeval.errors import DataError
from lexeval.tasks import tables
from lexeval.tasks.cells import as_text, other_cells, own_text
from lexeval.tasks.choices import choice_columns, choices_of
from lexeval.tasks.examples import Example
from lexeval.tasks.label_set import check_label_set, read_labels
from lexeval.tasks.layout import FileOptions
from lexeval.tasks.lexglue import LEXGLUE
from lexeval.tasks.own import text_column
from lexeval.tasks.tables import Sheet, SheetRow, Stream, fold
from lexeval.tasks.task import Task, resolve_task_labels, task_given_as_labels

Texts = Iterable[Any] | PathLike[str]
"""A list or series of texts, a data frame, a data set, a file, or a folder of documents."""


@dataclass(frozen=True, slots=True)
class Unlabelled:
    """Rows that were checked and counted, and are read again each time that they are iterated over."""

    head: Sheet
    """Their origin, columns and format, without the rows."""
    column: str
    rows: int
    texts: int
    """How many of the rows have a text."""
    revision: str
    reopen: Callable[[], Stream]
    choices: Sequence[str] = ()
    """The columns with a question's choices."""
    digest: str = ""
    """The same for the same texts in any order, whereas `revision` changes with their order."""

    def __iter__(self) -> Iterator[tuple[SheetRow, Example | None]]:
        """Each row as it came, and its example unless it has no text. An example's id is its row's place."""
        others = [name for name in self.head.columns if name not in (self.column, *self.choices)]
        for i, row in enumerate(self.reopen()[1]):
            example = _example(self.head, i, row, self.column, self.choices)
            yield row, example and replace(example, fields=other_cells(row, others))


def stream_unlabelled(
    texts: Texts | Callable[[], Stream], layout: FileOptions, *, usual: str | None = None, questions: bool = False
) -> Unlabelled:
    """Go through the rows once, so that a fault in the last one is found before anything is paid for.

    Unless the layout names the texts' column, it is the `usual` one, or else `text`.
    """
    names = _text_column_names(layout, usual, questions)
    reopen = texts if callable(texts) else _opener(texts, names)
    head, rows = reopen()
    top = tables.whole(head, islice(rows, tables.HEADER_WITHIN))
    layout = layout.updated(text_column=next(filter(top.find, names), names[0]))
    listed = choice_columns(top) if questions else []
    if questions and not listed:
        raise DataError(f"{head.origin} has no choices for its questions. List each row's in a column 'choices'.")
    rows = chain(top.rows, rows)
    columns = dict.fromkeys(head.columns)
    wanted = fold(layout.text_column or "text")
    column = head.find(wanted)
    revision = hashlib.sha256()
    count = filled = fingerprint_sum = 0
    for count, row in enumerate(rows, 1):
        if row.cells.keys() - columns.keys():
            columns |= dict.fromkeys(row.cells)
            head = replace(head, columns=tuple(columns))
            column = head.find(wanted)
        if example := _example(head, count - 1, row, column or "", listed):
            fingerprint = example.fingerprint
            revision.update(f"{example.id} {fingerprint}".encode())
            fingerprint_sum += int(fingerprint, 16)
            filled += 1
    if not filled:
        if columns:
            text_column(head, layout)
        raise DataError(f"{head.origin} has no text to label. Check --text-column.")
    digest = hashlib.sha256(str(fingerprint_sum).encode()).hexdigest()[:12]
    return Unlabelled(head, text_column(head, layout), count, filled, revision.hexdigest(), reopen, listed, digest)


def _text_column_names(layout: FileOptions, usual: str | None, questions: bool) -> list[str]:
    """Return the names that the column of texts may have, in order of preference."""
    if layout.text_column:
        return [layout.text_column]
    names = [usual, "text"] if usual else ["text"]
    if questions:
        names.append("question")
    return names


def task_of(layout: FileOptions, name: str) -> Task:
    """A task with no rows. Where `layout.labels` names a task or its file, it has that task's template."""
    built_in = LEXGLUE.get(layout.labels.lower()) if isinstance(layout.labels, str) else None
    labels_task = built_in or task_given_as_labels(layout.labels)
    layout = resolve_task_labels(layout.updated(labels=labels_task or layout.labels))
    labels = read_labels(() if layout.labels is None else layout.labels)
    check_label_set(labels, "--labels", least=1 if layout.multi_label else 2)
    return Task(
        name, name, "multi" if layout.multi_label else "single", labels, None, getattr(labels_task, "template", "")
    )


def _example(head: Sheet, place: int, row: SheetRow, column: str, listed: Sequence[str]) -> Example | None:
    if not as_text(row.cells.get(column)).strip():
        return None
    return Example(place, own_text(head, row, column), (), choices_of(head, row, listed) if listed else ())


def _opener(texts: Any, names: Sequence[str]) -> Callable[[], Stream]:
    """In memory, a blank row keeps its place, so that the labels line up with what was passed."""
    if isinstance(texts, str) and Path(texts).suffix.lower() not in (*tables.READERS, ".txt"):
        raise DataError(
            f"{texts[:40]!r} is not a file of a known format. Pass a list of texts, or a file such as texts.csv."
        )
    if isinstance(texts, str | PathLike):
        return lambda: _open_file(Path(texts).expanduser(), names)
    if hasattr(texts, "features") or hasattr(texts, "columns"):
        table = tables.from_dataset(texts, "the data set") if hasattr(texts, "features") else tables.from_pandas(texts)
        kept = {row.number: row for row in table.rows}
        rows = [kept.get(number, SheetRow(number, {})) for number in range(1, len(texts) + 1)]
    else:
        listed = texts.astype(object).where(texts.notna(), None) if hasattr(texts, "notna") else texts
        table = Sheet("the list", (names[0],), ())
        rows = [SheetRow(number, {names[0]: text}) for number, text in enumerate(listed, 1)]
    return lambda: (replace(table, rows=()), iter(rows))


def _open_file(file: Path, names: Sequence[str]) -> Stream:
    """Open a table. A .txt file that does not start with the column's name is read as one text per line."""
    if file.suffix.lower() != ".txt":
        return tables.open_table(file, names)
    first_cells = next(tables.read_lines(file), "").split("\t")
    if set(map(fold, names)) & set(map(fold, first_cells)):
        return tables.open_table(file, names)
    lines = enumerate(tables.read_lines(file), 1)
    rows = (SheetRow(number, {names[0]: line.strip()}) for number, line in lines if line.strip())
    return Sheet(str(file), (names[0],), (), file=file), rows
