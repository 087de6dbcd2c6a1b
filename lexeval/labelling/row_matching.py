"""Find which current row each row of an earlier sheet is, after the source has changed.

Only rows with the same wording are compared. A row that could be one of several is matched to none of them.
"""

from __future__ import annotations

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from lexeval.tasks.reviewed import column_mark, column_of
from lexeval.tasks.tables import fold

_DOCUMENT_COLUMN = re.compile(r"(source|file|doc|document|contract|agreement|path)([ _]?(name|id|path|file))?")
_CLAUSE_NUMBER = re.compile(
    r"^[ \t]*(?:(?i:section|article|clause|§)[ \t]*[\dIVXLC]+(?:\.\d+)*[.:]?|\d+(?:\.\d+)+\.?|\d+[.)]|\(\w{1,4}\))"
    r"(?=[\s–—-]+[A-Z\"“(])",
    re.MULTILINE,
)
_FEWEST_WORDS = 3

Cells = frozenset[str]


@dataclass(frozen=True, slots=True)
class RowLocation:
    """What tells a row from others with its wording. `own`, `copy` and `neighbours` are as in `RowKey`."""

    id: int
    own: tuple[str, ...]
    copy: int
    neighbours: str
    edited: bool = False


def wording(text: str) -> str:
    """A digest of a clause without its numbering. It is empty if the text has no numbering, or little else."""
    bare, numbers = _CLAUSE_NUMBER.subn("", text)
    if not numbers or len(words := bare.split()) < _FEWEST_WORDS:
        return ""
    return hashlib.sha256(" ".join(words).encode(errors="replace")).hexdigest()[:16]


def document_columns(columns: Iterable[str]) -> set[str]:
    """The marks of the columns that say which document a row is from."""
    return {column_mark(name) for name in columns if _DOCUMENT_COLUMN.fullmatch(fold(name))}


def match_rows(earlier: Sequence[RowLocation], current: Sequence[RowLocation], documents: set[str]) -> dict[int, int]:
    """The current id of each edited row that is still there. `documents` comes from `document_columns`."""
    shared = _columns(earlier) & _columns(current)
    before, now = _by_cells(earlier, shared), _by_cells(current, shared)
    pairs: dict[int, int] = {}
    for cells, rows in before.items():
        if not any(row.edited for row in rows):
            continue
        successor: Cells | None = cells
        if cells not in now:
            successor = _closest(cells, now, documents)
            if successor is None or successor in before or _closest(successor, before, documents) != cells:
                continue
        pairs |= _match_copies(rows, now[successor or cells])
    return pairs


def _columns(rows: Sequence[RowLocation]) -> set[str]:
    return {column_of(mark) for row in rows for mark in row.own}


def _by_cells(rows: Sequence[RowLocation], columns: set[str]) -> dict[Cells, list[RowLocation]]:
    groups = defaultdict(list)
    for row in rows:
        groups[frozenset(mark for mark in row.own if column_of(mark) in columns)].append(row)
    return dict(groups)


def _closest(cells: Cells, others: Iterable[Cells], documents: set[str]) -> Cells | None:
    """Of the rows from the same document, the one that shares more cells with this row than any other does."""
    document = {mark for mark in cells if column_of(mark) in documents}
    by_overlap = defaultdict(list)
    for other in others:
        if document <= other:
            by_overlap[len(cells & other)].append(other)
    most = max(by_overlap, default=0)
    if len(by_overlap[most]) != 1:
        return None
    if not document and 2 * most < len(cells) and len(cells) > 1:  # the same text, but mostly other cells
        return None
    return by_overlap[most][0]


def _match_copies(earlier: Sequence[RowLocation], current: Sequence[RowLocation]) -> dict[int, int]:
    """Rows that are the same in every cell are told apart by the rows around them, and then by their order."""
    before = {row.id: row for row in sorted(earlier, key=lambda row: row.copy)}
    now = {row.id: row for row in current}
    pairs: dict[int, int] = {}

    def match_by(feature: Callable[[RowLocation], Hashable]) -> None:
        new_ids = _unique(now.values(), feature)
        for value, old_id in _unique(before.values(), feature).items():
            if value and value in new_ids:
                pairs[old_id] = new_ids[value]
                del before[old_id], now[new_ids[value]]

    match_by(lambda row: row.neighbours)
    match_by(lambda row: row.neighbours[:4])
    match_by(lambda row: row.neighbours[4:])
    if len(before) == len(now):
        return pairs | dict(zip(before, now, strict=True))
    match_by(lambda row: row.copy)
    return pairs


def _unique(rows: Iterable[RowLocation], feature: Callable[[RowLocation], Hashable]) -> dict[Hashable, int]:
    """The id of the row that has each value, for the values that only one row has."""
    ids = defaultdict(list)
    for row in rows:
        ids[feature(row)].append(row.id)
    return {value: each[0] for value, each in ids.items() if len(each) == 1}
