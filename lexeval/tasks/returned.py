"""Read a review sheet as it comes back: give each row its own key, and report the edits that could not be used."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from lexeval.errors import DataError
from lexeval.tasks import tables
from lexeval.tasks.cell_values import readings
from lexeval.tasks.cells import as_text, plain
from lexeval.tasks.examples import Example
from lexeval.tasks.reviewed import (
    ACCEPTED,
    CONFIRMED,
    KEEP,
    KEY,
    REVIEW,
    REVIEWED,
    STATUSES,
    UNCHECKED,
    USE_SUGGESTED,
    ReviewColumns,
    RowKey,
    cell_mark,
    is_blank,
    possible_marks,
    status_word,
    unguarded,
    version_1_mark,
)
from lexeval.tasks.tables import Sheet, SheetRow

_CANDIDATES = 200
"""The most keys that one row is compared with."""
_VERSION_1_REASON = re.compile(
    r"((the (answer|model|document|confidence|run) |no threshold |not answered yet|there is no text)[^;]*(; |$))+"
    r"|\d+ of \d+ agree: .*",
    re.DOTALL,
)
_PROBLEMS = {
    "status": "have a status that lexeval does not know, and do not count as reviewed. Write ok as the status of a "
    "row whose label is right.",
    "no label": "are confirmed but have no label, and do not count as reviewed. Fill in the label.",
    "misplaced": "have a confirmation outside the status column, and do not count as reviewed. Write it as the status.",
    "note": "have a note as their reason, and do not count as reviewed. Change the label, or write ok as the status.",
    "still review": "have a changed label and the status review, and do not count as reviewed. Write ok as the status.",
    "suggestion": "have ok beside a suggestion, so they keep their label and the suggestion is not taken. Write "
    f"'{USE_SUGGESTED}' as the status to take it, or '{KEEP}' if the label is right.",
    "no key": f"have lost their {KEY}, so it is not known whether their labels were changed. Write ok as the status "
    "of each one that was reviewed.",
    "sorted": f"were sorted without the column {KEY}, and were matched to their keys again. Sort all columns together.",
}


@dataclass(frozen=True, slots=True)
class ReturnedRow:
    """A row with its key. A row that a person added has none."""

    row: SheetRow
    key: RowKey | None
    reviewed: bool = False
    changed: dict[str, Any] | None = None
    """The other cells that a person changed. None if the key is too old to tell which of its own cells those are."""


class ReturnedSheet:
    """The rows of a review sheet, which can be iterated over once. Their order may differ from the sheet's."""

    def __init__(self, head: Sheet, review: ReviewColumns, rows: Iterable[SheetRow], command: str = "") -> None:
        self.head, self.review, self.command = head, review, command
        self._rows = rows
        self._problems: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)

    @classmethod
    def open(cls, path: Path, header: Sequence[str] = (KEY, "status")) -> ReturnedSheet | None:
        """Start to read a file. None if it is not a review sheet. A fault in a review sheet's rows is an error."""
        try:
            head, rows = tables.open_table(path, header)
        except DataError:
            return None
        try:
            top = tables.whole(head, islice(rows, 1000))
        except DataError:
            if ReviewColumns.find(head.columns):
                raise
            return None
        if not (review := ReviewColumns.find(top.columns)):
            return None
        for row in top.rows:
            if key := RowKey.read(row.cells.get(review.key)):
                return cls(replace(top, rows=()), review, chain(top.rows, rows), key.command)
        return None

    def __iter__(self) -> Iterator[ReturnedRow]:
        doubtful: list[tuple[SheetRow, RowKey | None]] = []
        for row in self._rows:
            key = RowKey.read(row.cells.get(self.review.key))
            if key and key.version == 1 and self._version_1_cells(row) == key.own[0]:
                key = self._upgraded(row, key)
            if key and key.version > 1:
                changed = self.review.changed_cells(row, key)
                if not any(self._identifies(name, key) for name in changed):
                    yield self._read(row, key, changed)
                    continue
            doubtful.append((row, key))
        for row, key in self._with_own_keys(doubtful):
            if key is None:
                yield self._read(row, None, {})
            elif key.version > 1:
                yield self._read(row, key, self.review.changed_cells(row, key))
            else:
                upgraded = self._upgraded(row, key)
                returned = self._read(row, upgraded, self.review.changed_cells(row, upgraded))
                yield returned if self._version_1_cells(row) == key.own[0] else replace(returned, changed=None)

    def messages(self) -> list[str]:
        """What the reviewer did that has no effect, or may not have the intended one. Read the rows first."""
        messages = []
        for problem, rows in self._problems.items():
            number, typed = min(rows)
            first = f"first in row {number}: {typed[:40]!r}" if typed else f"first in row {number}"
            messages.append(f"In {self.head.origin}, {len(rows):,} row(s) ({first}) {_PROBLEMS[problem]}")
        return messages

    def _read(self, row: SheetRow, key: RowKey | None, changed: dict[str, Any]) -> ReturnedRow:
        review, cells = self.review, dict(row.cells)
        if key:
            cells[review.key] = str(key)
            if key.audit and status_word(cells.get(review.status)) in (USE_SUGGESTED, "suggested"):
                cells[review.label] = cells.get(review.column("suggested"))
                cells[review.status] = REVIEWED
        row = SheetRow(row.number, cells)
        returned = ReturnedRow(row, key, review.is_reviewed(row, key), changed)
        if problem := self._problem(returned):
            self._problems[problem[0]].append((row.number, as_text(problem[1])))
        return returned

    def _problem(self, returned: ReturnedRow) -> tuple[str, Any] | None:
        """The kind of problem that a row has, and the cell that shows it."""
        review, cells, key = self.review, returned.row.cells, returned.key
        label, typed = cells.get(review.label), cells.get(review.status)
        status, changed = status_word(typed), returned.changed or {}
        if key is None:
            return ("no key", "") if status in (ACCEPTED, REVIEW, UNCHECKED) else None
        if returned.reviewed:
            return ("suggestion", typed) if is_unclear_confirmation(review, returned) else None
        if status not in ("", key.status):
            if status in CONFIRMED:
                return "no label", typed
            if status not in STATUSES:
                return "status", typed
        if not key.has_label(label):
            return "still review", label
        for name, cell in changed.items():
            if status_word(cell) in CONFIRMED and (name in review.roles or not review.was_written(name, key)):
                return "misplaced", cell
        note = changed.get(review.column("reason"))
        return None if is_blank(note) else ("note", note)

    def _identifies(self, name: str, key: RowKey) -> bool:
        """Whether a change in this column may mean that the key is another row's."""
        return self.review.roles.get(name) not in ("reason", "confidence") and self.review.was_written(name, key)

    def _with_own_keys(self, rows: list[tuple[SheetRow, RowKey | None]]) -> list[tuple[SheetRow, RowKey | None]]:
        """Rows that differ from their keys were edited, or sorted apart from them. Undo the latter."""
        text = self._text_column(rows)
        holders: defaultdict[str, dict[int, RowKey]] = defaultdict(dict)
        for place, (_, key) in enumerate(rows):
            for mark in _identifying_marks(key):
                holders[mark][place] = key  # type: ignore[assignment]
        taken: dict[int, int] = {}  # by the place of a row, the place of the key that is its own
        for place, (row, _) in enumerate(rows):
            key_place = self._best_key(row, place, text, holders)
            if key_place is not None:
                taken[place] = key_place
                for mark in _identifying_marks(rows[key_place][1]):
                    holders[mark].pop(key_place, None)
        moved = [place for place, key_place in taken.items() if key_place != place]
        if len(moved) < 2:
            return rows
        self._check_rows_are_whole([(*rows[place], rows[taken[place]][1]) for place in moved])
        self._problems["sorted"] = [(rows[place][0].number, "") for place in moved]
        claimed, repaired = set(taken.values()), []
        for place, (row, key) in enumerate(rows):
            if place in taken:
                repaired.append((row, rows[taken[place]][1]))
            elif place in claimed:
                repaired.append((SheetRow(row.number, {**row.cells, self.review.key: ""}), None))
            else:
                repaired.append((row, key))
        return repaired

    def _text_column(self, rows: list[tuple[SheetRow, RowKey | None]]) -> str:
        """The user's own column with the most text in it."""
        lengths = Counter[str]()
        for row, key in rows:
            for name in self._own_columns():
                if key and (key.version == 1 or self.review.was_written(name, key)):
                    lengths[name] += len(as_text(row.cells.get(name)))
        if "text" in lengths:
            return "text"
        return max(lengths, key=lengths.__getitem__, default="")

    def _best_key(self, row: SheetRow, place: int, text: str, holders: dict[str, dict[int, RowKey]]) -> int | None:
        """The place of the free key that has the row's text, and most of its other cells."""
        document = plain(as_text(unguarded(row.cells.get(text))))
        old_marks = [self._version_1_cells(row), Example(0, document, ()).fingerprint]
        for mark in [*possible_marks(text, row.cells.get(text)), *old_marks]:
            if same_text := holders.get(mark):
                break
        else:
            return None
        marks = [cell_mark(name, cell) for name, cell in row.cells.items()]
        rarest = min((holders[mark] for mark in marks if holders.get(mark)), key=len, default=same_text)
        places = [place, *islice(rarest, _CANDIDATES), *islice(same_text, _CANDIDATES)]
        candidates = [each for each in dict.fromkeys(places) if each in same_text]
        if len(candidates) == 1:
            return candidates[0]
        return max(candidates, key=lambda each: len(self._columns_as_written(row, same_text[each])))

    def _columns_as_written(self, row: SheetRow, key: RowKey | None) -> list[str]:
        return [name for name, cell in row.cells.items() if key and self.review.is_as_written(name, cell, key)]

    def _check_rows_are_whole(self, moved: list[tuple[SheetRow, RowKey | None, RowKey | None]]) -> None:
        """Refuse a sheet in which another column stayed behind with the keys."""
        with_key, with_text = Counter[str](), Counter[str]()
        for row, key_beside, own_key in moved:
            with_key.update(self._columns_as_written(row, key_beside))
            with_text.update(self._columns_as_written(row, own_key))
        columns = self.head.columns
        in_sort = [place for place, name in enumerate(columns) if with_text[name] > with_key[name]]
        # A sort covers adjacent columns, so one between two that moved can only differ because it was edited.
        outside = [*columns[: in_sort[0]], *columns[in_sort[-1] + 1 :]] if in_sort else columns
        if behind := [name for name in outside if with_key[name] > with_text[name]]:
            raise DataError(
                f"{self.head.origin} was sorted without the column(s) {', '.join([*behind, self.review.key])}, so "
                f"{len(moved):,} rows mix the cells of different texts. Undo the sort, or go back to an earlier copy. "
                "Then sort all columns together."
            )

    def _own_columns(self) -> Sequence[str]:
        return self.head.columns[: self.head.columns.index(self.review.label)]

    def _version_1_cells(self, row: SheetRow) -> str:
        return version_1_mark(map(row.cells.get, self._own_columns()))

    def _upgraded(self, row: SheetRow, key: RowKey) -> RowKey:
        """A key of version 2 for one of version 1, which recorded only the label and all own cells together."""
        review, cells = self.review, row.cells
        label = cell_mark("label", cells.get(review.label)) if key.has_label(cells.get(review.label)) else "0" * 8
        written = {role: cells.get(name) for name, role in review.roles.items() if name not in self._own_columns()}
        if not self._is_version_1_reason(row, key):
            written["reason"] = ""
        own = tuple(cell_mark(name, cells.get(name)) for name in self._own_columns())
        added = tuple(cell_mark(role, cell) for role, cell in written.items())
        return replace(key, label=label, own=own, added=added, version=2)

    def _is_version_1_reason(self, row: SheetRow, key: RowKey) -> bool:
        """Whether the row's reason is lexeval's, and not a reviewer's note."""
        if key.status != REVIEW:
            return False
        unreadable_file = "text" in row.cells and is_blank(row.cells["text"])
        reason = readings(row.cells.get(self.review.column("reason")))[0]
        return unreadable_file or _VERSION_1_REASON.fullmatch(reason) is not None


def is_unclear_confirmation(review: ReviewColumns, returned: ReturnedRow) -> bool:
    """Whether an audit's row is confirmed with a word that could mean its label or the suggestion."""
    cells, key = returned.row.cells, returned.key
    if not (key and key.audit and key.has_label(cells.get(review.label))):
        return False
    if readings(cells.get(review.label)) == readings(cells.get(review.column("suggested"))):
        return False
    return status_word(cells.get(review.status)) in CONFIRMED - {KEEP, REVIEWED}


def messages_about_other_copies(path: Path, reviews: set[tuple[str, str]]) -> list[str]:
    """Point out a copy of the sheet in another format that has reviews besides these, which `review_of` gave."""
    messages = []
    for ending in tables.READERS:
        other = path.with_suffix(ending)
        if ending == path.suffix.lower() or not other.is_file():
            continue
        try:
            if not (sheet := ReturnedSheet.open(other)):
                continue
            missing = sum(each.reviewed and review_of(sheet.review, each) not in reviews for each in sheet)
        except DataError as error:
            messages.append(f"{other} is not used, and cannot be read: {error}")
            continue
        if missing:
            messages.append(
                f"{other} has {missing:,} review(s) that are not in {path.name}, and they are not used. To use them, "
                f"run the command again with {other.name} instead of {path.name}. If the command writes the sheet, "
                f"give --output {other.name}."
            )
    return messages


def review_of(review: ReviewColumns, returned: ReturnedRow) -> tuple[str, str]:
    """A reviewed row's text and label, the same in every copy of the sheet."""
    fingerprint = returned.key.fingerprint if returned.key else ""
    return fingerprint, cell_mark("label", returned.row.cells.get(review.label))


def _identifying_marks(key: RowKey | None) -> tuple[str, ...]:
    return () if key is None else (*key.own, key.fingerprint)
