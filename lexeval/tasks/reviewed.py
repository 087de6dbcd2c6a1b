"""The keys and statuses of a sheet that `classify`, `audit` or `pick` wrote.

Each row's key records which row it is, and a short digest (a "mark") of each cell as it was written.
So an edit shows in the sheet alone, wherever that has been, and however it was sorted.
"""

from __future__ import annotations

import hashlib
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Self

from lexeval.tasks.cell_values import is_damaged, readings
from lexeval.tasks.cells import as_text
from lexeval.tasks.tables import SheetRow, fold

KEY = "row_key"
ACCEPTED, REVIEW, UNCHECKED, REVIEWED = "accepted", "review", "unchecked", "reviewed"
STATUSES = (ACCEPTED, REVIEW, UNCHECKED, REVIEWED)
KEEP = "keep"
CONFIRMED = frozenset(
    {ACCEPTED, REVIEWED, KEEP, "accept", "ok", "okay", "o.k", "yes", "y", "done", "checked", "confirm", "confirmed"}
    | {"correct", "corrected", "approve", "approved", "agree", "agreed", "verified", *"✓✔☑✅"}
)
"""What a reviewer may write as the status of a row whose label is right."""
USE_SUGGESTED = "use suggested"

TRAINING_PICK = "pick --for training"

_COMMANDS = {"c": "classify", "a": "audit", "p": "pick", "t": TRAINING_PICK}
_LETTERS = {command: letter for letter, command in _COMMANDS.items()}
_BORROWED = len(STATUSES)
_ROLES = ("raw_answer", "confidence", "reason", "source", "suggested", "random_draw", "label_set")
_MARK_LENGTH, _COLUMN_LENGTH = 8, 3
_POSITION = re.compile(r", (row|part|example) \d+$")
_VERSION_1 = re.compile(r"([ac])-([0-9a-f]{16})-(\d{1,7})-([0-3])([0-9a-f]{6})([0-9a-f]{6})")
_VERSION_2 = re.compile(
    r"(?P<command>[acpt])2-(?P<fingerprint>[0-9a-f]{16})-(?P<copy>\d{1,7})-(?P<neighbours>[0-9a-f]{8})?"
    r"-(?P<status>[0-4])(?P<label>[0-9a-f]{8})(?P<label_set>[0-9a-f]{8})?"
    r"-(?P<own>(?:[0-9a-f]{8})*)-(?P<added>(?:[0-9a-f]{8})*)"
    r"-(?P<sheet_rows>\d{1,9})"
)


@dataclass(frozen=True, slots=True)
class RowKey:
    """What was written in one row of a sheet."""

    command: str
    fingerprint: str
    """The fingerprint of the row's text."""
    copy: int
    """The row's place, from 1, among the rows that have the same text and the same cells."""
    status: str
    label: str
    """The label's mark."""
    own: tuple[str, ...] = ()
    """The marks of the user's own cells."""
    added: tuple[str, ...] = ()
    """The marks of the other cells that lexeval added."""
    label_set: str = ""
    """The `label_set_mark` of the labels that the reviewer could choose from. Empty if that is not known."""
    neighbours: str = ""
    """The first four digits of the fingerprints before and after it in the source, which tell copies apart."""
    sheet_rows: int = 0
    """How many rows with a text were written, which shows whether some were deleted. 0 if that is not known."""
    borrowed: bool = False
    """Whether the row was written as reviewed because of a review in another sheet."""
    version: int = 2

    @property
    def audit(self) -> bool:
        """Whether `audit` wrote the row."""
        return self.command == "audit"

    def __str__(self) -> str:
        letter = _LETTERS[self.command]
        status = _BORROWED if self.borrowed else STATUSES.index(self.status)
        if self.version == 1:
            return f"{letter}-{self.fingerprint}-{self.copy}-{status}{self.label}{self.own[0]}"
        parts = [f"{letter}2", self.fingerprint, str(self.copy), self.neighbours]
        parts += [f"{status}{self.label}{self.label_set}", "".join(self.own), "".join(self.added)]
        return "-".join([*parts, str(self.sheet_rows)])

    @classmethod
    def read(cls, cell: Any) -> Self | None:
        """The key in a cell, or None for a cell that is no key."""
        text = as_text(cell).strip().lower()
        if old := _VERSION_1.fullmatch(text):
            return cls(_COMMANDS[old[1]], old[2], int(old[3]), STATUSES[int(old[4])], old[5], (old[6],), version=1)
        if not (match := _VERSION_2.fullmatch(text)):
            return None
        status = int(match["status"])
        return cls(
            command=_COMMANDS[match["command"]],
            fingerprint=match["fingerprint"],
            copy=int(match["copy"]),
            status=REVIEWED if status == _BORROWED else STATUSES[status],
            label=match["label"],
            own=split_marks(match["own"]),
            added=split_marks(match["added"]),
            label_set=match["label_set"] or "",
            neighbours=match["neighbours"] or "",
            sheet_rows=int(match["sheet_rows"]),
            borrowed=status == _BORROWED,
        )

    def has_label(self, cell: Any) -> bool:
        """Whether this is the label that was written."""
        if self.version == 1:
            return version_1_mark([cell]) == self.label
        return self.label in possible_marks("label", cell)


@dataclass(frozen=True, slots=True)
class ReviewColumns:
    """Where a sheet has its keys, labels and statuses. A name that was taken gets `predicted_` in front."""

    key: str
    label: str
    status: str
    roles: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The usual name, such as `reason`, of each other column that lexeval may have added."""

    @classmethod
    def find(cls, columns: Sequence[str]) -> Self | None:
        """None for any other table."""

        def last(*names: str) -> str:
            own = (each for each in columns if re.sub("^(predicted_)+", "", fold(each).replace(" ", "_")) in names)
            return max(own, key=lambda each: fold(each).count("predicted_"), default="")

        key, label, status = last(KEY), last("label", "labels"), last("status")
        if not (key and label and status):
            return None
        return cls(key, label, status, {last(role): role for role in _ROLES if last(role)})

    def column(self, role: str) -> str:
        """The column that has this usual name; empty if there is none."""
        return next((name for name, each in self.roles.items() if each == role), "")

    def is_reviewed(self, row: SheetRow, key: RowKey | None = None) -> bool:
        """Whether a person has changed the row's label, confirmed it in its status, or added the row."""
        label, status = row.cells.get(self.label), status_word(row.cells.get(self.status))
        key = key or RowKey.read(row.cells.get(self.key))
        if key is None:  # a row that still has a status from lexeval has only lost its key
            return not is_blank(label) and status not in (ACCEPTED, REVIEW, UNCHECKED)
        changed = not key.has_label(label)
        if status != key.status:
            if status in CONFIRMED:
                return changed or key.status == REVIEWED or not is_blank(label)
            if status == REVIEW:
                return False
        return changed or key.status == REVIEWED

    def changed_cells(self, row: SheetRow, key: RowKey) -> dict[str, Any]:
        """The cells, other than the label and the status, that a person has changed or filled in."""
        changed = {}
        for name, cell in row.cells.items():
            if name in (self.key, self.label, self.status) or self.is_as_written(name, cell, key):
                continue
            if not is_blank(cell) or self.was_written(name, key):
                changed[name] = cell
        return changed

    def is_as_written(self, name: str, cell: Any, key: RowKey) -> bool:
        """Whether the cell in this column holds the value that the key records."""
        if name == self.label:
            return key.has_label(cell)
        if name == self.status:
            return status_word(cell) == key.status
        marks = possible_marks(name, cell)
        if any(mark in key.own for mark in marks):
            return True
        if self.roles.get(name, name) != name:
            marks = possible_marks(self.roles[name], cell)
        if any(mark in key.added for mark in marks):
            return True
        return is_damaged(cell) and self.was_written(name, key)

    def was_written(self, name: str, key: RowKey) -> bool:
        """Whether lexeval wrote this column, and not the reviewer."""
        if column_mark(name) in map(column_of, key.own):
            return True
        return column_mark(self.roles.get(name, name)) in map(column_of, key.added)


def free_name(name: str, columns: Iterable[str]) -> str:
    """The name for a column that is added to these."""
    family = "labels?" if name in ("label", "labels") else name
    taken = [fold(each).count("predicted_") for each in columns if re.fullmatch(f"(predicted_)*{family}", fold(each))]
    return "predicted_" * (max(taken, default=-1) + 1) + name


def status_word(cell: Any) -> str:
    """A status without the differences in how people type it: `Ok.` is `ok`."""
    return fold(as_text(cell)).rstrip(".! \N{VARIATION SELECTOR-16}")


def is_blank(cell: Any) -> bool:
    """Whether a cell holds nothing."""
    return not as_text(cell).strip()


def label_set_mark(names: Iterable[str]) -> str:
    """A short digest of a task's label names, in any order or letter case. It is empty if there are none."""
    folded = sorted(map(fold, names))
    if not folded:
        return ""
    return hashlib.sha256("\0".join(folded).encode(errors="replace")).hexdigest()[:_MARK_LENGTH]


def cell_mark(column: str, cell: Any) -> str:
    """A short digest of a column's name, followed by one of the cell's value."""
    return possible_marks(column, cell)[0]


def possible_marks(column: str, cell: Any) -> list[str]:
    """The marks of the values that a spreadsheet may have saved as this cell. The cell's own mark is the first."""
    prefix = column_mark(column)
    if column == "source" and isinstance(cell, str):
        cell = _POSITION.sub("", cell)  # a row is the same row after others are put in front of it
    return [f"{prefix}{zlib.crc32(value.encode()) & 0xFFFFF:05x}" for value in readings(cell)]


@lru_cache(maxsize=4096)
def column_mark(column: str) -> str:
    """How each mark of this column starts."""
    return hashlib.sha256(fold(column).encode(errors="replace")).hexdigest()[:_COLUMN_LENGTH]


def column_of(mark: str) -> str:
    """The `column_mark` in a cell's mark."""
    return mark[:_COLUMN_LENGTH]


def split_marks(joined: str) -> tuple[str, ...]:
    """The marks that were joined into this text."""
    return tuple(joined[start : start + _MARK_LENGTH] for start in range(0, len(joined), _MARK_LENGTH))


def version_1_mark(cells: Iterable[Any]) -> str:
    """The digest in a key of version 1, which is of the cells' spelling."""
    texts = (("; ".join(map(as_text, cell)) or "None") if isinstance(cell, list) else as_text(cell) for cell in cells)
    joined = "\0".join(" ".join(text.split()).lstrip("'") for text in texts)
    return hashlib.sha256(joined.encode(errors="replace")).hexdigest()[:6]


def unguarded(cell: Any) -> Any:
    """A cell without the apostrophe that kept a spreadsheet from running it."""
    return re.sub(r"^'(?=\s*[=+@-])", "", cell) if isinstance(cell, str) else cell
