"""Read a user's column of labels: names, lists, numbers or vectors."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from lexeval.errors import DataError
from lexeval.tasks.cells import LabelIndex, as_list, as_text, split_names
from lexeval.tasks.examples import Label
from lexeval.tasks.exports import keeping, ticked
from lexeval.tasks.tables import Sheet, SheetRow, fold

_JOINED = re.compile(r"[^\s#]#[^\s#]")
"""As doccano's CSV joins labels. `C#` and `Form #2` are names."""


def read_gold(
    table: Sheet, column: str, given: Sequence[Label], multi: bool | None, empty_labels: str | None = None
) -> tuple[Sheet, bool]:
    """Return the labelled rows, with a list of names in `column`, and whether a text may have several.

    `multi` and `empty_labels` are the user's choices, as in `FileOptions`, or None to tell them from the file.
    """
    if empty_labels == "skip":
        labelled = [row for row in table.rows if not _is_empty(row.cells.get(column))]
        kept = keeping(table, labelled, len(table.rows) - len(labelled), "with no label")
        table = replace(kept, columns=table.columns)
    elif empty_labels == "none" and multi is None:
        multi = True
    inferred = multi is None and empty_labels is None
    known = LabelIndex(given).known
    values = [ticked(row.cells.get(column)) for row in table.rows]
    whole = {fold(as_text(value)) for value in values}
    values = _unbracketed(values, given, whole)
    for row, value in zip(table.rows, values, strict=True):
        if any(isinstance(item, dict | list) for item in as_list(value) or [value] if item != []):
            raise table.error(row, f"{column!r} holds nested data, such as spans. Put a label, or a list, there.")
    if multi is None:
        multi = _is_multi(table, column, values, given, whole)
        if empty_labels == "skip" and _has_lists_of_one(column, values):
            multi = False
    # Where a file separates labels by something else, a comma is part of a name.
    texts = [value for value in values if isinstance(value, str)]
    separators = ";|\n" + "," * bool(given)
    if not any(set(text) & set(";|") for text in texts):
        separators += "#" if any(_JOINED.search(text) and fold(text) not in known for text in texts) else ","
    names = [split_names(value, known, separators if multi else "") for value in values]
    if not any(isinstance(value, tuple) for value in values):
        names = _named(table, column, names, given)
    if inferred and multi:
        _refuse_unclear_empty_rows(table, column, names)
    pairs = zip(table.rows, names, strict=True)
    rows = [SheetRow(row.number, {**row.cells, column: found}) for row, found in pairs if found != [""]]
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
    is_multi_label = fold(column) == "labels" or column in table.classes or any(len(found) > 1 for found in names)
    if is_doccano or not is_multi_label:
        raise table.error(
            empty[0],
            f"{column!r} is empty in {len(empty):,} of {len(table.rows):,} rows, which could mean that they are "
            "unlabelled, or that their label is None. Pass --empty-labels skip to leave them out, or "
            "--empty-labels none to score them as rows to which no label applies.",
        )


def _unbracketed(values: Sequence[Any], given: Sequence[Label], whole: set[str]) -> list[Any]:
    """`[a, b]` as a list, where every cell is so written or `a` is a label. Else it is a name, as `[Reserved]` is."""
    known = LabelIndex(given).known
    inner = [re.fullmatch(r"\s*\[(.*)\]\s*", value, re.DOTALL) if isinstance(value, str) else None for value in values]
    every = all(found or not as_text(value).strip() for found, value in zip(inner, values, strict=True))
    read = list(values)
    for i, found in enumerate(inner):
        if found and as_list(found[0]) is None and fold(found[0]) not in known:
            names = split_names(found[1], known, ",;")
            if every or len(names) > 1 or any(fold(name) in whole or fold(name) in known for name in names):
                read[i] = names
    return read


def _is_multi(table: Sheet, column: str, values: Sequence[Any], given: Sequence[Label], whole: set[str]) -> bool:
    if all(isinstance(value, tuple) for value in values):
        return any(len(value) > 1 for value in values) or (() in values and column in table.classes)
    if fold(column) == "labels" or any(as_list(value) is not None for value in values):
        return True
    if given:
        known = LabelIndex(given).known
        return any(len(split_names(value, known, ",;|\n#")) > 1 for value in values)
    joined = [split_names(value, (), "#") for value in values if _JOINED.search(as_text(value))]
    if any(fold(name) in whole for names in joined if not names[-1].isdecimal() for name in names):
        return True
    for row, value in zip(table.rows, values, strict=True):
        parts = split_names(value)
        marked = len(split_names(value, (), ";|")) > 1 or _JOINED.search(as_text(value))
        if marked or (len(parts) > 1 and any(fold(part) in whole for part in parts)):
            raise table.error(row, f"{value!r} could be one label or several. Pass --multi-label or --no-multi-label.")
    return False


def _named(table: Sheet, column: str, names: list[list[str]], given: Sequence[Label]) -> list[list[str]]:
    """Names in the place of numbers and of vectors of ones and zeros. -1 gets the empty name."""
    classes = table.classes.get(column) or [label.name for label in given]
    used = {name for found in names for name in found}
    if used <= {"True", "False"} and min(map(len, names)) > 1:
        names, used = [[str(int(name == "True")) for name in found] for found in names], {"0", "1"}
    if not used or not all(re.fullmatch(r"-1|\d{1,6}", name.removesuffix(".0")) for name in used):
        return [[""] if found == ["-1"] and "-1" not in classes else found for found in names]
    numbers = [[int(name.removesuffix(".0")) for name in found] for found in names]
    seen, widths = {number for found in numbers for number in found}, set(map(len, numbers))
    fix = "List the labels' names, in the order of their numbers, with --labels."
    if seen <= {0, 1} and len(widths) == 1 and (width := max(widths)) > 1 and column not in table.classes:
        if len(classes) != width:
            raise DataError(f"{table.origin}: {column!r} holds vectors of {width} ones and zeros. {fix}")
        return [[name for name, mark in zip(classes, found, strict=True) if mark] for found in numbers]
    if column not in table.classes and (not given or used - {"-1"} <= LabelIndex(given).known.keys()):
        if -1 in seen and not given:
            row = table.rows[next(i for i, found in enumerate(numbers) if -1 in found)]
            raise table.error(row, f"the labels are numbers, and -1 usually marks an unlabelled row. {fix}")
        return [[""] if found == ["-1"] and "-1" not in classes else found for found in names]
    if column not in table.classes and any(name.isdecimal() for name in classes):
        return names  # the labels are themselves numbers, and a row has one that is not listed
    first = 0 if column in table.classes or 0 in seen else 1 if len(classes) in seen else None
    if first is None:
        raise DataError(f"{table.origin}: the labels' numbers could count from 0 or from 1. Write their names instead.")
    by_number = {-1: ""} | dict(enumerate(classes, first))
    for row, found in zip(table.rows, numbers, strict=True):
        if nameless := set(found) - by_number.keys():
            raise table.error(row, f"label {min(nameless)} has no name, as there are {len(classes)}. {fix}")
    return [[by_number[number] for number in found] for found in numbers]
