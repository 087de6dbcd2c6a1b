"""Read one cell as a text, a list, or label names."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Container, Iterable, Sequence
from typing import Any
from unicodedata import normalize

from lexeval.errors import unknown
from lexeval.tasks.examples import Label
from lexeval.tasks.tables import Sheet, SheetRow, fold

_LONGEST_NAME = 4
"""The most pieces that a label's own commas may split it into."""


def as_text(value: Any) -> str:
    """A cell as text: 3.0 is "3", and a missing value is empty."""
    if value is None or value != value:
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def as_list(value: Any) -> list[Any] | None:
    """A list, or one that JSON, Python or numpy wrote into a text cell; else None."""
    if isinstance(value, list | tuple):
        return list(value)
    text = value.strip() if isinstance(value, str) else ""
    if text[:1] + text[-1:] not in ("[]", "()", "{}"):
        return None
    # numpy writes whole numbers without commas, as "[1 2]" or "[1. 2.]", which neither JSON nor Python can parse.
    numbers = re.sub(r"(?<=\d)\.0*(?!\d)", "", text)  # "1." and "1.0" become "1"
    if re.fullmatch(r"\[[\d\s,]*\]", numbers):
        return re.findall(r"\d+", numbers)
    parsed = literal(text)
    return list(parsed) if isinstance(parsed, list | tuple) else None


def literal(text: str) -> Any:
    """The value that JSON, Python or numpy wrote as this text, with a set as a list; else None."""
    for parse in (json.loads, ast.literal_eval):
        try:
            parsed = parse(re.sub(r"'\s+'", "', '", text) if parse is ast.literal_eval else text)
        except (ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            continue
        return sorted(parsed, key=str) if isinstance(parsed, set) else parsed
    return None


def document(table: Sheet, row: SheetRow, column: str) -> str:
    """A row's text, which must be there; a list of paragraphs is joined by line breaks."""
    value = row.cells.get(column)
    parts = value if isinstance(value, list) else [value]
    if any(isinstance(part, list | dict) for part in parts):
        raise table.error(row, f"{column!r} holds nested data. Put plain text there.")
    text = "\n".join(map(as_text, parts)).replace("\r\n", "\n").strip()
    if not text:
        raise table.error(row, f"{column!r} is empty. Fill it in, or remove the row.")
    return text.encode(errors="replace").decode()  # JSON can spell half a character, which no server takes


def split_names(value: Any, known: Container[str] = (), separators: str = ",;|\n") -> list[str]:
    """The names in a cell. One that is `known` (in folded form) stays whole, whatever separators it holds."""
    items = as_list(value)
    if items is not None and not (isinstance(value, str) and fold(value) in known):
        return [name for item in items if (name := " ".join(plain(as_text(item)).split()))]
    pieces = re.split(f"([{re.escape(separators)}])", as_text(value)) if separators else [as_text(value)]
    names, at = [], 0
    while at < len(pieces):
        ends = range(min(len(pieces), at + 2 * _LONGEST_NAME - 1), at, -2)
        end = next((end for end in ends if fold("".join(pieces[at:end])) in known), at + 1)
        names.append(" ".join(plain("".join(pieces[at:end])).split()))
        at = end + 1
    return [name for name in names if name]


class LabelIndex:
    """Finds a task's labels by name or code, in any letter case."""

    def __init__(self, labels: Sequence[Label]) -> None:
        self.labels = labels
        self.known = {fold(label.code): i for i, label in enumerate(labels) if label.code}
        self.known |= {fold(label.name): i for i, label in enumerate(labels)}

    def find(self, name: str, table: Sheet, row: SheetRow, hint: str) -> int:
        """The index of one label, or an error at this row."""
        if (index := self.known.get(fold(name))) is None:
            raise table.error(row, unknown("label", name[:80], (label.name for label in self.labels), hint=hint))
        return index


def own_text(table: Sheet, row: SheetRow, column: str) -> str:
    """A row's text, the same however it was typed."""
    return plain(document(table, row, column))


def plain(text: str) -> str:
    """A text with its accents composed, and without no-break spaces, which cost tokens and mean nothing."""
    return normalize("NFC", text.encode(errors="replace").decode()).replace("\N{NO-BREAK SPACE}", " ")


def other_cells(row: SheetRow, columns: Iterable[str]) -> dict[str, str]:
    """These cells as text, by their columns."""
    return {name: plain(as_text(row.cells.get(name))).strip() for name in columns}
