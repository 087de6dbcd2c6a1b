"""Rows for a person to review, kept on disk, and written to a sheet whose earlier edits they keep."""

from __future__ import annotations

import json
import shutil
import sqlite3
import weakref
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

from lexeval._support.files import private_folder, replacing
from lexeval._support.home import home
from lexeval._support.outputs import Target
from lexeval.errors import InputError, StoppedError
from lexeval.labelling.edits import EARLIER_REVIEW, Edits
from lexeval.labelling.guide import guide_for
from lexeval.labelling.row_matching import RowLocation, document_columns, match_rows, wording
from lexeval.report.rows_file import check_format, write_rows
from lexeval.report.workbook import count_formulas
from lexeval.tasks import tables
from lexeval.tasks.cells import as_text
from lexeval.tasks.returned import ReturnedRow, ReturnedSheet, messages_about_other_copies
from lexeval.tasks.reviewed import (
    ACCEPTED,
    KEY,
    REVIEW,
    REVIEWED,
    UNCHECKED,
    RowKey,
    cell_mark,
    free_name,
    label_set_mark,
    split_marks,
    status_word,
    version_1_mark,
)
from lexeval.tasks.tables import Sheet, SheetRow, fold

_SCHEMA = """
PRAGMA temp_store = FILE;
CREATE TABLE rows (number, fingerprint, wording, own, copy, rank, cells, added, reviewed, edits);
CREATE INDEX by_wording ON rows (wording, own, copy);
CREATE INDEX by_fingerprint ON rows (fingerprint);
CREATE TABLE earlier (wording, key, edited);
CREATE INDEX earlier_by_wording ON earlier (wording);
"""
_ADD = """
INSERT INTO rows VALUES (
    :number, :fingerprint, :wording, :own,
    (SELECT coalesce(max(copy), 0) + 1 FROM rows WHERE wording = :wording AND own = :own),
    :rank, :cells, :added, 0, '{}'
)
"""
_NEIGHBOURS = """
coalesce((SELECT substr(fingerprint, 1, 4) FROM rows AS other WHERE other.rowid = rows.rowid - 1), '0000')
|| coalesce((SELECT substr(fingerprint, 1, 4) FROM rows AS other WHERE other.rowid = rows.rowid + 1), '0000')
"""
_LONGEST_CLAUSE = 20_000
"""A longer text may be shown only in part."""


class ReviewSheet:
    """The user's rows under `head`, each with the `added` values, which include `label`, `status` and `reason`.

    `labels` are the names that a reviewer may choose from. A task whose rows have their own choices has none.
    """

    def __init__(
        self, head: Sheet, added: Sequence[str], command: str, *, multi: bool, ranked: bool, labels: Sequence[str] = ()
    ) -> None:
        self.head, self.command, self.ranked, self.multi, self.labels = head, command, ranked, multi, tuple(labels)
        shown = {name: "labels" if name == "label" and multi else name for name in (*added, KEY)}
        self.names = {name: free_name(title, head.columns) for name, title in shown.items()}
        self.backup: Path | None = None
        """Where the edited sheet was put before it was written again."""
        self.warnings: list[str] = []
        """What the last `save` found in the reviewer's work that it could not use as it stood."""
        self._further: list[str] = []
        self._strays: list[Mapping[str, Any]] = []
        self._labelled = self._texts = 0
        self._store = sqlite3.connect("", check_same_thread=False)  # a private file that goes when it is closed
        self._store.executescript(_SCHEMA)
        weakref.finalize(self, self._store.close)

    def add(self, row: SheetRow, fingerprint: str, added: Mapping[str, Any], rank: float = 0) -> None:
        """Add the next row. In a ranked sheet, the lowest rank comes first."""
        self._texts += bool(fingerprint)
        self._labelled += added["label"] is not None
        if not fingerprint:  # there is no text to know the row by
            fingerprint = version_1_mark(map(row.cells.get, self.head.columns)).zfill(16)
        values = {
            "number": row.number,
            "fingerprint": fingerprint,
            "wording": self._wording(row) or fingerprint,
            "own": "".join(cell_mark(name, row.cells.get(name)) for name in self.head.columns),
            "rank": rank,
            "cells": json.dumps(row.cells, default=str),
            "added": json.dumps(added),
        }
        with _room_on_disk():
            self._store.execute(_ADD, values)

    def values(self) -> Iterator[dict[str, Any]]:
        """Each row's added values, with a reviewer's changes, in the order in which the rows came."""
        for added, reviewed, edits in self._store.execute("SELECT added, reviewed, edits FROM rows ORDER BY rowid"):
            changed = json.loads(edits)
            values = self._written(json.loads(added), reviewed, changed)
            yield {name: changed.get(self.names[name], value) for name, value in values.items()}

    def cells(self) -> Iterator[dict[str, Any]]:
        """Each row's own cells, in the same order."""
        return (json.loads(cells) for (cells,) in self._store.execute("SELECT cells FROM rows ORDER BY rowid"))

    def statuses(self) -> Counter[tuple[str, str]]:
        """How many rows have each status and reason."""
        return Counter((as_text(each["status"]), as_text(each["reason"])) for each in self.values())

    def overturned(self) -> int:
        """How many rows that lexeval accepted have another label from a reviewer."""
        count = 0
        for stored in self._store.execute("SELECT added, edits FROM rows WHERE reviewed"):
            added, edits = map(json.loads, stored)
            label = edits.get(self.names["label"], added["label"])
            count += added["status"] == ACCEPTED and fold(as_text(label)) != fold(as_text(added["label"]))
        return count

    def withdraw_acceptance(self, reason: str) -> None:
        """Make every accepted row `unchecked`."""
        self._store.execute(
            "UPDATE rows SET added = json_set(added, '$.status', ?, '$.reason', ?) "
            "WHERE json_extract(added, '$.status') = ?",
            [UNCHECKED, reason, ACCEPTED],
        )

    def check(self, path: Path, *inputs: str | PathLike[str] | None) -> Target:
        """Refuse, before anything is spent, a file that could not or should not be written."""
        check_format(path)
        target = Target(path, self.command).check(self.head.file, *inputs, merged=True)
        return target.check(merged=self._earlier(path) is not None)

    def save(self, path: Path, *, partial: bool = False, notes: Callable[[], Sequence[str]] = tuple) -> None:
        """Write the sheet. If an earlier one is there, what was edited in it stays.

        A `partial` sheet does not replace one with more labels. `notes` is called once the edits are read, and gives
        the text for the first sheet of a workbook.
        """
        target = self.check(path)
        edited = path.exists() and not target.is_ours
        with _room_on_disk():
            labelled = self._merge(path)
            if partial and (target.has_more_than(self._labelled) or labelled > self._labelled):
                raise InputError(
                    f"{path} holds more labels than the {self._labelled:,} of this run, so it is left as it is."
                )
            if edited:
                self._back_up(path)
            self._write(target, notes(), edited=edited)

    def _back_up(self, path: Path) -> None:
        """Keep the edited file, because its colours, comments, formulas and further sheets are not carried over."""
        private_folder(home())
        self.backup = home() / "edited" / f"{path.stem}-{tables.digest(path)[:8]}{path.suffix}"
        with replacing(self.backup) as draft:
            shutil.copyfile(path, draft)
        if formulas := count_formulas(path):
            self.warnings.append(
                f"{path.name} is rewritten without its {formulas:,} formula(s). A formula in a data row is replaced "
                f"by its value. Your edited file, with its formulas, is saved as {self.backup}."
            )

    def _write(self, target: Target, notes: Sequence[str], *, edited: bool) -> None:
        head = self.head
        if self.ranked or self._strays or self.command != "classify" or self._has_edited_own_cells():
            head = replace(head, sheet="")  # the rows are no longer those of the user's workbook, so it is not copied
        columns = [*self.head.columns, *self.names.values(), *self._further]
        rows = chain(self._rows(), (SheetRow(0, cells) for cells in self._strays))
        guide = guide_for(self.command, self.names, self.labels, notes, multi=self.multi)
        with target.writing(done=self._labelled, merged=edited) as draft:
            self.warnings += write_rows(draft, head, columns, rows, guide)

    def _has_edited_own_cells(self) -> bool:
        edited = self._store.execute("SELECT edits FROM rows WHERE edits != '{}'").fetchall()
        return any(name in self.head.columns for (edits,) in edited for name in json.loads(edits))

    def _written(self, added: dict[str, Any], reviewed: bool, edits: Mapping[str, Any]) -> dict[str, Any]:
        """A row's added values as lexeval has them, before the cells that a reviewer typed are put over them."""
        if reviewed:
            return added | {"status": REVIEWED, "reason": ""}
        if edits.get(EARLIER_REVIEW) and added["status"] != REVIEWED:
            return added | {"status": REVIEW, "reason": "it was reviewed under other labels"}
        return added

    def _rows(self) -> Iterator[SheetRow]:
        order = "rank, rowid" if self.ranked else "rowid"
        label_set = label_set_mark(self.labels)
        fields = f"number, fingerprint, own, copy, {_NEIGHBOURS}, reviewed, cells, added, edits"
        for stored in self._store.execute(f"SELECT {fields} FROM rows ORDER BY {order}"):
            number, fingerprint, own, copy, neighbours, reviewed = stored[:6]
            cells, added, edits = map(json.loads, stored[6:])
            added = self._written(added, reviewed, edits)
            status = added["status"]
            if status == REVIEW and status_word(edits.get(self.names["status"])) == REVIEW:
                status = UNCHECKED  # so that the status still reads as the reviewer's, who has not yet decided
            key = RowKey(
                command=self.command,
                fingerprint=fingerprint,
                copy=copy,
                status=status,
                label=cell_mark("label", added["label"]),
                own=split_marks(own),
                added=tuple(cell_mark(name, added[name]) for name in added if name not in ("label", "status")),
                label_set=label_set,
                neighbours=neighbours,
                sheet_rows=self._texts,
                borrowed=status == REVIEWED and not reviewed,
            )
            added[KEY] = str(key)
            yield SheetRow(number, cells | {self.names[name]: value for name, value in added.items()} | edits)

    def _wording(self, row: SheetRow) -> str:
        """The same for a clause after it is renumbered. A question is also known by its choices, so it has none."""
        text = row.cells.get("text")
        if self.labels and isinstance(text, str) and len(text) < _LONGEST_CLAUSE:
            return wording(text)
        return ""

    def _earlier(self, path: Path) -> ReturnedSheet | None:
        """The file, if it is a sheet of this command's."""
        sheet = ReturnedSheet.open(path, (self.names[KEY], self.names["status"]))
        return sheet if sheet and sheet.command == self.command else None

    def _merge(self, path: Path) -> int:
        """Take up the file's edits, and count the labels in it that are no person's."""
        self.warnings = []
        if not (sheet := self._earlier(path)):
            self.warnings += messages_about_other_copies(path, set())
            return 0
        edits = Edits(sheet, self.head.columns, self.names, self.labels, multi=self.multi)
        edited = self._store_earlier(edits)
        places = self._find_rows(edited)
        self._store.execute("UPDATE rows SET reviewed = 0, edits = '{}' WHERE reviewed OR edits != '{}'")
        self._strays, gone = [], 0
        for number, row in edited.items():
            if number in places:
                (cells,) = self._store.execute("SELECT cells FROM rows WHERE rowid = ?", [places[number]]).fetchone()
                reviewed, changes = edits.changes(row, json.loads(cells))
                update = "UPDATE rows SET reviewed = ?, edits = ? WHERE rowid = ?"
                self._store.execute(update, [reviewed, json.dumps(changes, default=str), places[number]])
            else:
                self._strays.append(edits.whole_row(row))
                gone += row.key is not None
        self._further = list(edits.further)
        self.warnings += edits.messages()
        if gone:
            self.warnings.append(
                f"{gone:,} edited row(s) of {path} are no longer among its rows, or cannot be told from a copy. They "
                "are kept at the end of the sheet, and their edits are applied to no other row."
            )
        self.warnings += messages_about_other_copies(path, edits.reviews)
        return edits.model_labels

    def _store_earlier(self, edits: Edits) -> dict[int, ReturnedRow]:
        """Store every earlier key, because an untouched row claims its place too. Return the edited rows by id."""
        self._store.execute("DELETE FROM earlier")
        edited = {}
        for row, is_edited in edits:
            group = None
            if row.key:
                query = "SELECT wording FROM rows WHERE fingerprint = ? LIMIT 1"
                known = self._store.execute(query, [row.key.fingerprint]).fetchone()
                group = known[0] if known else self._wording(row.row)
            insert = self._store.execute("INSERT INTO earlier VALUES (?, ?, ?)", [group, str(row.key), is_edited])
            if is_edited:
                edited[insert.lastrowid or 0] = row
        return dict(sorted(edited.items(), key=lambda pair: pair[1].row.number))

    def _find_rows(self, edited: Mapping[int, ReturnedRow]) -> dict[int, int]:
        """Today's row for each edited row that is still there."""
        documents = document_columns(self.head.columns)
        places: dict[int, int] = {}
        groups = self._store.execute("SELECT DISTINCT wording FROM earlier WHERE edited AND wording != ''").fetchall()
        for group in groups:
            earlier: dict[str, RowLocation] = {}  # a row that was pasted twice counts once
            query = "SELECT rowid, key FROM earlier WHERE wording = ? ORDER BY edited DESC, rowid"
            for number, text in self._store.execute(query, group):
                if key := RowKey.read(text):
                    earlier.setdefault(text, RowLocation(number, key.own, key.copy, key.neighbours, number in edited))
            query = f"SELECT rowid, own, copy, {_NEIGHBOURS} FROM rows WHERE wording = ? ORDER BY rowid"
            stored = self._store.execute(query, group)
            current = [RowLocation(number, split_marks(own), copy, around) for number, own, copy, around in stored]
            places |= match_rows(list(earlier.values()), current, documents)
        return {number: place for number, place in places.items() if number in edited}


@contextmanager
def _room_on_disk() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise StoppedError(
            f"cannot keep the sheet's rows in the temporary folder: {error}. Free some space there, or set TMPDIR to "
            "another folder, and run the command again. Saved answers and any earlier sheet are kept."
        ) from None
