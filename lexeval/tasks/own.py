"""Read a user's own labelled rows as a task."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from string import ascii_uppercase

from lexeval.errors import DataError
from lexeval.tasks.cells import LabelIndex, other_cells, own_text
from lexeval.tasks.choices import choice_columns, read_choices
from lexeval.tasks.corrections import corrected
from lexeval.tasks.examples import Data, Example, Files, Label, Scheme, Split
from lexeval.tasks.exports import plain_table
from lexeval.tasks.gold import read_gold
from lexeval.tasks.label_set import check_label_set, read_labels, spellings
from lexeval.tasks.layout import FileOptions
from lexeval.tasks.samples import DRAW, LABEL_SET, added_column, joined, provenances, recorded_labels
from lexeval.tasks.tables import Sheet, fold, read_table

_NO_LABELS = "Use --label-column to name the column that has the labels."


@dataclass(frozen=True, slots=True)
class UserData:
    """The source of a user's task: one split, already read. Other files are read in the same way.

    The rows in `training` come from reviews that were not drawn at random. They are used only for training.
    """

    rows: Split
    layout: FileOptions
    path: Path | None = None
    train_data: Files = None
    training: Sequence[Example] = ()

    def load(self, task: Scheme, split: str, data: Data) -> Split:
        if data is None and split == "test":
            return self.rows
        if data is None or not Path(data).expanduser().is_file():
            raise DataError(
                f"{self.rows.origin} is a single file, so --data and --train-data must each name another file with "
                "the same columns."
            )
        layout = self.layout.updated(corrections=None)
        if task.kind != "choice":
            layout = layout.updated(labels=task.labels, multi_label=task.kind == "multi")
        other_task, source = read(read_sheet(data, layout), task.name, layout)
        if other_task.kind != task.kind or len(other_task.labels) > len(task.labels):
            raise DataError(
                f"each row of {data} must be a question with at most {len(task.labels)} choices. Check the file."
            )
        if split == "train" and source.training:
            return Split.of([*source.rows.examples, *source.training], source.rows.origin)
        return source.rows


def _label_names(layout: FileOptions) -> tuple[str, ...]:
    return (layout.label_column,) if layout.label_column else ("label", "labels", "cats")


def read_sheet(path: str | PathLike[str], layout: FileOptions) -> Sheet:
    """Read a file that has these columns."""
    return read_table(path, (layout.text_column or "text", *_label_names(layout), "question", "choices", "answer"))


def text_column(table: Sheet, layout: FileOptions) -> str:
    """The column that holds the texts."""
    return table.column(layout.text_column or "text", fix="Use --text-column to name the column that has the texts.")


def read(table: Sheet, name: str, layout: FileOptions) -> tuple[Scheme, UserData]:
    """Read a table as a task.

    Args:
        table: The user's rows.
        name: The name to give the task.
        layout: How to read the table. If it lists no labels, they are those that the table records or uses.

    Returns:
        The task's kind and labels, and the source of its rows.
    """
    listed_labels = read_labels(layout.labels) if layout.labels is not None else recorded_labels(table)
    sheet = joined(table)
    table = plain_table(sheet, layout.text_column or "text", _label_names(layout), listed_labels)
    choices = [] if listed_labels or layout.multi_label else choice_columns(table)
    if choices:
        task, examples = _questions(table, name, layout, choices)
    else:
        text = text_column(table, layout)
        column = table.column(*_label_names(layout), fix=_NO_LABELS)
        table, multi = read_gold(table, column, listed_labels, layout.multi_label, layout.empty_labels)
        labels = listed_labels or _labels_in(table, column)
        check_label_set(labels, table.origin, least=1 if multi else 2)
        task = Scheme(name, name, "multi" if multi else "single", labels)
        examples = _examples(task, table, text, column)
    examples = _with_provenance(examples, sheet, table)

    note = table.note
    if layout.corrections:
        examples, changes = corrected(task, examples, layout.corrections, layout.text_column or "text")
        note = f"{note} {changes}".strip()
    training = [example for example in examples if example.provenance.kind == "training"]
    if training:
        examples = [example for example in examples if example.provenance.kind != "training"]
        note += f" {len(training):,} reviewed row(s) were not drawn at random, so they are used only for training."
        tested = {example.identity for example in examples}
        training = [example for example in training if example.identity not in tested]
    return task, UserData(Split.of(examples, table.origin, note.strip()), layout, table.file, training=training)


def _with_provenance(examples: Sequence[Example], sheet: Sheet, labelled: Sheet) -> list[Example]:
    """The examples of the `labelled` rows of a sheet, each with how it came to be labelled."""
    bookkeeping = {added_column(sheet, DRAW), added_column(sheet, LABEL_SET)}
    marked = []
    for example, provenance in zip(examples, provenances(sheet, labelled.rows), strict=True):
        if provenance != example.provenance:
            fields = {name: cell for name, cell in example.fields.items() if name not in bookkeeping}
            example = replace(example, fields=fields, provenance=provenance)
        marked.append(example)
    return marked


def _labels_in(table: Sheet, column: str) -> tuple[Label, ...]:
    """Return the labels that a table declares, or else those that its rows use.

    `Term.` beside `Term` would be scored as a separate label, so it is refused.
    """
    labels = spellings(name for row in table.rows for name in row.cells[column])
    known = LabelIndex(labels).known
    for row in table.rows:
        for name in row.cells[column]:
            bare = name.rstrip(".,;:")
            if bare != name and fold(bare) in known:
                raise table.error(row, f"is {name!r} the label {bare!r}? Fix the cell, or list both in --labels.")
    return tuple(map(Label, table.classes.get(column, ()))) or labels


def _examples(task: Scheme, table: Sheet, text: str, column: str) -> list[Example]:
    index = LabelIndex(task.labels)
    others = [name for name in table.columns if name not in (text, column)]
    examples = []
    for position, row in enumerate(table.rows):
        document = own_text(table, row, text)
        names = row.cells[column]
        if task.kind == "multi" and "none" not in index.known:
            names = [name for name in names if fold(name) != "none"]
        gold = tuple(sorted({index.find(name, table, row, "Fix the cell, or list it in --labels.") for name in names}))
        if task.kind == "single" and len(gold) > 1:
            raise table.error(
                row, "this row has several labels in a single-label task. Keep one, or pass --multi-label."
            )
        if not gold and task.kind == "single":
            raise table.error(
                row,
                "no label is given. Fill it in, or pass --empty-labels skip to leave out such rows. If no label "
                "applies to it, "
                "pass --multi-label.",
            )
        if not gold and "none" in index.known:
            raise table.error(
                row, "no label is given, while other rows say None. Write None here too, or remove the row."
            )
        examples.append(Example(position, document, gold, fields=other_cells(row, others), number=row.number))
    return examples


def _questions(table: Sheet, name: str, layout: FileOptions, listed: Sequence[str]) -> tuple[Scheme, list[Example]]:
    """Read multiple-choice questions, whose choices are in the `listed` columns."""
    text = None
    if not layout.text_column and not table.find("text"):
        text = table.find("question")
    text = text or text_column(table, layout)

    column = table.find(*_label_names(layout))
    if not column and not layout.label_column:
        column = table.find("answer")
    column = column or table.column(*_label_names(layout), fix=_NO_LABELS)

    choices, golds = read_choices(table, listed, column, layout.choices_from)
    others = [each for each in table.columns if each not in (text, column, *listed)]
    examples = []
    for position, row in enumerate(table.rows):
        question = own_text(table, row, text)
        fields = other_cells(row, others)
        examples.append(Example(position, question, (golds[position],), choices[position], fields, number=row.number))
    letters = ascii_uppercase[: max(map(len, choices))]
    return Scheme(name, name, "choice", tuple(map(Label, letters))), examples
