"""The seven LexGLUE tasks. To add one, add a line to `LEXGLUE` and a file `labels/<name>.tsv`."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lexeval.errors import DataError, unknown
from lexeval.tasks import hub
from lexeval.tasks.cells import LabelIndex, as_list, as_text, document, split_names
from lexeval.tasks.examples import Data, Example, Kind, Label, Scheme, Split
from lexeval.tasks.exports import reviewed_rows
from lexeval.tasks.reviewed import ReviewColumns
from lexeval.tasks.samples import joined, provenances
from lexeval.tasks.tables import READERS, Sheet, SheetRow, digest, fold, read_table
from lexeval.tasks.task import Task

REPO = "coastalcph/lex_glue"
REVISION = "c23fdff1a6bf74e0e1a71cb86f1e781d37da888c"
SPLITS = ("train", "validation", "test")
PLACEHOLDER = "[Masked Holding]"
_HERE = Path(__file__).parent


@dataclass(frozen=True, slots=True)
class LexGlue:
    """The source of one LexGLUE task, with the known facts of its whole splits."""

    train_size: int
    test_size: int
    train_counts: tuple[int, ...] | None
    text_column: str = "text"
    clean: Callable[[str], str] = str
    paragraphs: bool = False

    def load(self, task: Scheme, split: str, data: Data) -> Split:
        path = locate(task.name, split, data)
        label = ("labels", "label") if task.kind == "multi" else ("label",)
        table = read_table(path, (self.text_column, *label, "endings"))
        sheet = table = joined(table)
        if review := ReviewColumns.find(sheet.columns):  # a model's guess in a review sheet is not a gold label
            table = reviewed_rows(sheet, review, label[0])
        fix = f"Use the columns that {task.name} has on the hub. If the labels are your own, pass the file as the task."
        text_column, label_column = table.column(self.text_column, fix=fix), table.column(*label, fix=fix)
        endings = table.column("endings", fix=fix) if task.kind == "choice" else None
        _check_class_names(task, table, label_column)
        index = LabelIndex(task.labels)
        examples = [
            Example(
                position,
                self.clean(self._text(table, row, text_column)),
                _gold(task, index, table, row, label_column),
                _endings(task, table, row, endings) if endings else (),
                provenance=provenance,
            )
            for position, (row, provenance) in enumerate(zip(table.rows, provenances(sheet, table.rows), strict=True))
            if split == "train" or provenance.kind != "training"
        ]
        if data is None:
            return Split(examples, f"{REPO}:{task.name}/{split}", REVISION)
        return Split(examples, "sample" if data == "sample" else str(path), digest(path), is_sample=data == "sample")

    def _text(self, table: Sheet, row: SheetRow, column: str) -> str:
        if self.paragraphs and (listed := as_list(row.cells.get(column))):
            row = SheetRow(row.number, {column: listed})
        return document(table, row, column)


def lexglue(name: str, title: str, kind: Kind, *, train: int, test: int, **reading: Any) -> Task:
    """A LexGLUE task, with the labels and training counts in `labels/<name>.tsv`."""
    with (_HERE / "labels" / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    labels = tuple(Label(row["name"], row["description"], row["code"]) for row in rows)
    counts = tuple(int(row["train_rows"]) for row in rows) if rows[0]["train_rows"] else None
    return Task(name, title, kind, labels, LexGlue(train, test, counts, **reading))


def locate(task: str, split: str, data: Data) -> Path:
    """Return the file that holds a split. Without `data`, it is downloaded from the hub."""
    if data is None:
        if split not in SPLITS:
            raise DataError(unknown("split", split, SPLITS))
        return hub.download(REPO, f"{task}/{split}-00000-of-00001.parquet", REVISION)
    root = _HERE / "sample" if data == "sample" else Path(data).expanduser()
    if root.is_file():
        return root
    if not root.is_dir():
        raise DataError(f"there is no file or folder {root}. Pass --data a folder, one file, or 'sample'.")
    folder = root if root.resolve().name == task and not (root / task).is_dir() else root / task
    files = {file.name.lower(): file for file in folder.glob("*")}
    for name in (*(split + ending for ending in READERS), f"{split}-00000-of-00001.parquet"):
        if name.lower() in files:
            return files[name.lower()]
    if data == "sample":
        raise DataError(f"the sample has no {split!r} split. Use --split test or train.")
    raise DataError(f"there is no {folder / split}.jsonl, .parquet or .csv. Check --data and --split.")


def _check_class_names(task: Scheme, table: Sheet, column: str) -> None:
    """A file that names its label numbers must name them as the task does, or every score would be wrong."""
    names = table.classes.get(column)
    if names is None or task.kind == "choice":
        return
    if len(names) != len(task.labels):
        cause = f"has {len(names)} labels, and {task.name} has {len(task.labels)}"
    else:
        for number, (name, label) in enumerate(zip(names, task.labels, strict=True)):
            if fold(name) not in (fold(label.name), fold(label.code)):
                cause = f"calls label {number} {name!r}, and {task.name} calls it {label.name!r}"
                break
        else:
            return
    raise DataError(f"{table.origin} {cause}. Use the rows of {REPO}, or pass the file in place of the task.")


def _gold(task: Scheme, index: LabelIndex, table: Sheet, row: SheetRow, column: str) -> tuple[int, ...]:
    value = row.cells.get(column)
    if value is None and table.typed:
        raise table.error(row, f"{column!r} is missing. Give the row its label.")
    numeric_codes = any(label.code.isdecimal() and int(label.code) < len(task.labels) for label in task.labels[:1])
    gold = set()
    items: Sequence[Any]
    if isinstance(value, list):
        items = value
    elif table.typed:
        items = [value]
    else:
        items = split_names(value, index.known)
    for item in items:
        name = as_text(item).strip().removesuffix(".0")
        if not name.removeprefix("-").isdecimal() or (name in index.known and int(name) > 1000):
            if task.kind != "multi" or fold(name) != "none":
                gold.add(index.find(name, table, row, "Use the hub's label numbers, or the labels' names."))
        elif isinstance(item, str) and table.typed and numeric_codes:
            raise table.error(row, f"the label {item!r} could be a number or a name. Write its number without quotes.")
        elif 0 <= int(name) < len(task.labels):
            gold.add(int(name))
        else:
            last = len(task.labels) - 1
            raise table.error(row, f"label {name} is out of range. {task.name} numbers its labels from 0 to {last}.")
    if task.kind != "multi" and len(gold) != 1:
        raise table.error(
            row, f"this row has {len(gold)} labels, and {task.name} takes exactly one. Give the row one label."
        )
    return tuple(sorted(gold))


def _endings(task: Scheme, table: Sheet, row: SheetRow, column: str) -> tuple[str, ...]:
    choices = as_list(row.cells.get(column)) or []
    if len(choices) != len(task.labels) or not all(isinstance(choice, str) for choice in choices):
        raise table.error(row, f"{column!r} must be a list of {len(task.labels)} texts. Write it as a JSON list.")
    return tuple(choice.strip() for choice in choices)


def detokenise(sentence: str) -> str:
    """Undo UNFAIR-ToS's tokenisation as far as the paper does, so that a model reads the same sentence."""
    closed = re.sub(r" (?=[,.])", "", sentence.replace("\n", " "))
    return re.sub(r"`` | ''", "'", closed)


def mask_holding(context: str) -> str:
    """Replace CaseHOLD's `<HOLDING>`, which a chat model may take for markup."""
    return context.replace("<HOLDING>", PLACEHOLDER)


LEXGLUE = {
    task.name: task
    for task in (
        lexglue("ecthr_a", "ECtHR A", "multi", train=9_000, test=1_000, paragraphs=True),
        lexglue("ecthr_b", "ECtHR B", "multi", train=9_000, test=1_000, paragraphs=True),
        lexglue("scotus", "SCOTUS", "single", train=5_000, test=1_400),
        lexglue("eurlex", "EURLEX", "multi", train=55_000, test=5_000),
        lexglue("ledgar", "LEDGAR", "single", train=60_000, test=10_000),
        lexglue("unfair_tos", "UNFAIR-ToS", "multi", train=5_532, test=1_607, clean=detokenise),
        lexglue("case_hold", "CaseHOLD", "choice", train=45_000, test=3_600, text_column="context", clean=mask_holding),
    )
}
