"""What every table reader returns, and the limits that they all enforce."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from lexeval.errors import DataError

MAX_BYTES = 1 << 30
MAX_ROWS = 1_000_000
MAX_CELL = 50_000_000
"""The most characters in a cell, and in a line of a file that is read line by line."""
BLOCK = 1 << 21
"""How many bytes are read at a time."""


@dataclass(frozen=True, slots=True)
class SheetRow:
    """One row, and its number as the user's editor shows it."""

    number: int
    cells: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Sheet:
    """Rows under named columns. `classes` has the names behind columns that store labels as numbers."""

    origin: str
    columns: tuple[str, ...]
    rows: Sequence[SheetRow]
    classes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    typed: bool = True
    """False where the format makes every cell text."""
    file: Path | None = None
    delimiter: str = ","
    sheet: str = ""
    header_row: int = 1
    note: str = ""
    """What a user should know of how the rows were read."""

    def find(self, *names: str) -> str | None:
        """The one column with any of these names, in any letter case."""
        matches = [column for column in self.columns if fold(column) in map(fold, names)]
        if len(matches) > 1:
            raise DataError(
                f"{self.origin} has both {matches[0]!r} and {matches[1]!r} as columns. Remove or rename one."
            )
        return matches[0] if matches else None

    def column(self, *names: str, fix: str = "Rename the column.") -> str:
        """Return the one column with any of these names. If there is none, the error ends with the advice in `fix`."""
        match = self.find(*names)
        if match is None:
            present = ", ".join(repr(column[:40]) for column in self.columns[:12])
            raise DataError(f"{self.origin} has no column {' or '.join(map(repr, names))}; it has {present}. {fix}")
        return match

    def error(self, row: SheetRow, cause: str) -> DataError:
        """An error that points at a row."""
        return DataError(f"{self.origin}, row {row.number}: {cause}")


Stream = tuple[Sheet, Iterator[SheetRow]]
"""A sheet without its rows, and the rows as they are read. JSON's columns are known only from its rows."""


def fold(name: str) -> str:
    """A name without the differences that people don't mean: case, stray spaces and how a letter is encoded."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


def is_blank(cell: Any) -> bool:
    """Return whether a cell is missing or holds only white space."""
    return cell is None or (isinstance(cell, str) and (not cell or cell.isspace()))


def checked_file(path: str | PathLike[str]) -> Path:
    """Return the path of a file that exists and is within the size limit."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise DataError(f"there is no file {file}. Check the path.")
    check_size(file, file.stat().st_size)
    return file


def check_size(file: Path, size: int, rows: int = 0) -> None:
    """Refuse a file that has too many bytes or too many rows."""
    if size > MAX_BYTES or rows > MAX_ROWS:
        raise DataError(f"{file} is past the limit of 1 GiB (unpacked) or {MAX_ROWS:,} rows. Split it, or sample it.")


def too_long(where: str, what: str = "a cell") -> DataError:
    """Return the error for a cell or a line that is longer than `MAX_CELL`."""
    return DataError(f"{where}: {what} is past the limit of {MAX_CELL:,} characters. Shorten it, or remove the row.")


@contextmanager
def reading(file: Path, kind: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn a library's `errors` into a message that the file is not of this `kind`."""
    try:
        yield
    except errors as error:
        raise DataError(f"{file} cannot be read as {kind} ({error}). Save it again as {file.suffix}.") from None
