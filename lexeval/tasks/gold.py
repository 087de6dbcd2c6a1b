"""Read a user's column of labels: names, lists, numbers or vectors."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import Any

from lexeval.errors import DataError
from lexeval.tasks.cells import LabelIndex, as_list, as_text, split_names
from lexeval.tasks.examples import Label
from lexeval.tasks.exports import keeping, ticked
from lexeval.tasks.tables import Sheet, SheetRow, fold

_JOINED = re.compile(r"[^\s#]#[^\s#]")
"""doccano's CSV joins labels with `#`. This does not match names such as `C#` and `Form #2`."""
_LIST_NAMES = "List the labels' names, in the order of their numbers, with --labels."


def read_gold(
    table: Sheet, column: str, labels: Sequence[Label], multi: bool | None, empty_labels: str | None = None
) -> tuple[Sheet, bool]:
    """Return the labelled rows, with a list of names in `column`, and whether a text may have several.

    `labels` are those that the user listed, if any. `multi` and `empty_labels` are as in `FileOptions`.
    """
    if empty_labels == "skip":
        labelled = [row for row in table.rows if not _is_empty(row.cells.get(column))]
        kept = keeping(table, labelled, len(table.rows) - len(labelled), "with no label")
        table = replace(kept, columns=table.columns)
    elif empty_labels == "none" and multi is None:
        multi = True
    inferred = multi is None and empty_labels is None
    known = LabelIndex(labels).known
    values = [ticked(row.cells.get(column)) for row in table.rows]
    whole_cells = {fold(as_text(value)) for value in values}
    values = _read_bracketed_lists(values, labels, whole_cells)
    for row, value in zip(table.rows, values, strict=True):
        if any(isinstance(item, dict | list) for item in as_list(value) or [value] if item != []):
            raise table.error(
                row, f"{column!r} holds nested data, such as spans. Write a label or a list of labels there."
            )
    if multi is None:
        multi = _is_multi(table, column, values, labels, whole_cells)
        if empty_labels == "skip" and _has_lists_of_one(column, values):
            multi = False
    # Where a file separates labels by something else, a comma is part of a name.
    texts = [value for value in values if isinstance(value, str)]
    separators = ";|\n," if labels else ";|\n"
    if not any(set(text) & set(";|") for text in texts):
        separators += "#" if any(_JOINED.search(text) and fold(text) not in known for text in texts) else ","
    names = [split_names(value, known, separators if multi else "") for value in values]
    if not any(isinstance(value, tuple) for value in values):
        names = _numbers_to_names(table, column, names, labels)
    if inferred and multi:
        _refuse_unclear_empty_rows(table, column, names)
    pairs = zip(table.rows, names, strict=True)
    rows = [SheetRow(row.number, {**row.cells, column: row_names}) for row, row_names in pairs if row_names != [""]]
    kept = keeping(table, rows, len(names) - len(rows), "marked -1 for unlabelled")
    return replace(kept, columns=table.columns), multi


def _is_empty(cell: Any) -> bool:
    """Return whether a cell is blank or an empty list. A tuple is a labelling tool's record that no label applies."""
    return not isinstance(cell, tuple) and (as_list(cell) == [] or not as_text(cell).strip())


def _has_lists_of_one(column: str, values: Sequence[Any]) -> bool:
    """Return whether each row lists exactly one label, which is how doccano exports a single-label project."""
    return fold(column) != "labels" and all(len(as_list(value) or ()) == 1 for value in values)


def _refuse_unclear_empty_rows(table: Sheet, column: str, names: Sequence[Sequence[str]]) -> None:
    """Stop if rows with no label could be rows that nobody has labelled yet."""
    empty = [row for row in table.rows if _is_empty(row.cells.get(column))]
    if not empty:
        return
    # doccano exports every row, labelled or not, and always adds these two columns.
    is_doccano = {"id", "Comments"} <= set(table.columns)
    is_multi_label = (
        fold(column) == "labels" or column in table.classes or any(len(row_names) > 1 for row_names in names)
    )
    if is_doccano or not is_multi_label:
        raise table.error(
            empty[0],
            f"{column!r} is empty in {len(empty):,} of {len(table.rows):,} rows, which could mean that they are "
            "unlabelled, or that their label is None. Pass --empty-labels skip to leave them out, or "
            "--empty-labels none to score them as rows to which no label applies.",
        )


def _read_bracketed_lists(values: Sequence[Any], labels: Sequence[Label], whole_cells: set[str]) -> list[Any]:
    """Turn a cell such as `[a, b]` into a list, unless its brackets are part of a name, as in `[Reserved]`.

    It is a list if every cell has brackets, if it holds several names, or if its one name is a label elsewhere.
    `whole_cells` has the folded text of every cell in the column.
    """
    known = LabelIndex(labels).known
    matches = [
        re.fullmatch(r"\s*\[(.*)\]\s*", value, re.DOTALL) if isinstance(value, str) else None for value in values
    ]
    all_bracketed = all(match or not as_text(value).strip() for match, value in zip(matches, values, strict=True))
    cells = list(values)
    for position, match in enumerate(matches):
        if match and as_list(match[0]) is None and fold(match[0]) not in known:
            names = split_names(match[1], known, ",;")
            if (
                all_bracketed
                or len(names) > 1
                or any(fold(name) in whole_cells or fold(name) in known for name in names)
            ):
                cells[position] = names
    return cells


def _is_multi(table: Sheet, column: str, values: Sequence[Any], labels: Sequence[Label], whole_cells: set[str]) -> bool:
    """Return whether the column shows a multi-label task. Raise an error if a cell could be read either way."""
    if all(isinstance(value, tuple) for value in values):
        return any(len(value) > 1 for value in values) or (() in values and column in table.classes)
    if fold(column) == "labels" or any(as_list(value) is not None for value in values):
        return True
    if labels:
        known = LabelIndex(labels).known
        return any(len(split_names(value, known, ",;|\n#")) > 1 for value in values)
    joined = [split_names(value, (), "#") for value in values if _JOINED.search(as_text(value))]
    if any(fold(name) in whole_cells for names in joined if not names[-1].isdecimal() for name in names):
        return True
    for row, value in zip(table.rows, values, strict=True):
        parts = split_names(value)
        has_separator = len(split_names(value, (), ";|")) > 1 or _JOINED.search(as_text(value))
        if has_separator or (len(parts) > 1 and any(fold(part) in whole_cells for part in parts)):
            raise table.error(row, f"{value!r} could be one label or several. Pass --multi-label or --no-multi-label.")
    return False


def _numbers_to_names(table: Sheet, column: str, names: list[list[str]], labels: Sequence[Label]) -> list[list[str]]:
    """Replace label numbers, and vectors of ones and zeros, by label names. -1 (unlabelled) becomes the empty name."""
    declares_classes = column in table.classes
    classes = table.classes.get(column) or [label.name for label in labels]
    used = set(chain.from_iterable(names))
    if used <= {"True", "False"} and min(map(len, names)) > 1:
        names = [[str(int(name == "True")) for name in row_names] for row_names in names]
        used = {"0", "1"}
    if not used or not all(re.fullmatch(r"-1|\d{1,6}", name.removesuffix(".0")) for name in used):
        return _blank_unlabelled(names, classes)

    numbers = [[int(name.removesuffix(".0")) for name in row_names] for row_names in names]
    seen = set(chain.from_iterable(numbers))
    widths = set(map(len, numbers))
    if seen <= {0, 1} and len(widths) == 1 and max(widths) > 1 and not declares_classes:
        if len(classes) != max(widths):
            raise DataError(f"{table.origin}: {column!r} holds vectors of {max(widths)} ones and zeros. {_LIST_NAMES}")
        return [list(compress(classes, vector)) for vector in numbers]

    if not declares_classes and (not labels or used - {"-1"} <= LabelIndex(labels).known.keys()):
        if -1 in seen and not labels:
            row = next(row for row, row_numbers in zip(table.rows, numbers, strict=True) if -1 in row_numbers)
            raise table.error(row, f"the labels are numbers, and -1 usually marks an unlabelled row. {_LIST_NAMES}")
        return _blank_unlabelled(names, classes)
    if not declares_classes and any(name.isdecimal() for name in classes):
        return names  # the labels are themselves numbers, and a row has one that is not listed
    return _look_up_numbers(table, column, numbers, classes)


def _blank_unlabelled(names: list[list[str]], classes: Sequence[str]) -> list[list[str]]:
    """Give the empty name to each row that is marked -1, unless that is the name of a label."""
    if "-1" in classes:
        return names
    return [[""] if row_names == ["-1"] else row_names for row_names in names]


def _look_up_numbers(table: Sheet, column: str, numbers: list[list[int]], classes: Sequence[str]) -> list[list[str]]:
    """Return each row's names, where its numbers are positions in `classes`, counted from 0 or from 1."""
    seen = set(chain.from_iterable(numbers))
    if column in table.classes or 0 in seen:
        first = 0
    elif len(classes) in seen:
        first = 1
    else:
        raise DataError(f"{table.origin}: the labels' numbers could count from 0 or from 1. Write their names instead.")

    by_number = {-1: ""} | dict(enumerate(classes, first))
    names = []
    for row, row_numbers in zip(table.rows, numbers, strict=True):
        if nameless := set(row_numbers) - by_number.keys():
            raise table.error(
                row, f"label {min(nameless)} has no name, because only {len(classes)} are listed. {_LIST_NAMES}"
            )
        names.append([by_number[number] for number in row_numbers])
    return names
