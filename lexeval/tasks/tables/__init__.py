"""The one place that reads users' files: any supported format in, rows of named cells out."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

from lexeval.errors import DataError
from lexeval.tasks.tables.base import MAX_BYTES, Sheet, SheetRow, Stream, check_size, checked_file, fold
from lexeval.tasks.tables.delimited import open_csv
from lexeval.tasks.tables.grid import HEADER_WITHIN
from lexeval.tasks.tables.records import from_records, open_json, open_parquet
from lexeval.tasks.tables.text_files import read_lines, read_text
from lexeval.tasks.tables.workbook import GUIDE_SHEET, LABELS_SHEET, open_xlsx

__all__ = [
    "GUIDE_SHEET",
    "HEADER_WITHIN",
    "LABELS_SHEET",
    "MAX_BYTES",
    "READERS",
    "Sheet",
    "SheetRow",
    "Stream",
    "digest",
    "fold",
    "from_dataset",
    "from_pandas",
    "open_table",
    "read_lines",
    "read_table",
    "read_text",
    "whole",
]

READERS: dict[str, Callable[[Path, frozenset[str]], Stream]] = {
    ".jsonl": open_json,
    ".parquet": open_parquet,
    ".csv": open_csv,
    ".tsv": open_csv,
    ".json": open_json,
    ".ndjson": open_json,
    ".xlsx": open_xlsx,
}


def digest(path: str | PathLike[str]) -> str:
    """A file's SHA-256."""
    with Path(path).expanduser().open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def open_table(path: str | PathLike[str], header: Sequence[str]) -> Stream:
    """Start to read a file by its ending. In a sheet, the header is the first row with most of `header`'s names."""
    file = checked_file(path)
    reader = (READERS | {".txt": open_csv}).get(file.suffix.lower())  # Excel's "Unicode Text"
    if reader is None:
        raise DataError(f"cannot tell the format of {file}. Save it as one of: {', '.join(READERS)}.")
    head, rows = reader(file, frozenset(map(fold, header)))
    return replace(head, file=file), _limited(file, rows)


def read_table(path: str | PathLike[str], header: Sequence[str]) -> Sheet:
    """Read the whole of a file, as `open_table` does."""
    table = whole(*open_table(path, header))
    if not table.rows:
        raise DataError(f"{table.file} has no rows. Check that it is the right file.")
    return table


def from_dataset(dataset: Any, origin: str) -> Sheet:
    """The rows of a `datasets.Dataset`."""
    if not hasattr(dataset, "features"):
        raise DataError(f"{origin} is not one split of a data set. Pass one, such as dataset['test'].")
    return whole(*from_records(origin, enumerate(dataset.with_format(None), 1), dataset.features))


def from_pandas(frame: Any) -> Sheet:
    """The rows of a `pandas.DataFrame`."""
    records = frame.astype(object).where(frame.notna(), None).rename(columns=str).to_dict("records")
    for record in records:
        for column, value in record.items():
            if hasattr(value, "tolist"):  # a numpy array or number
                record[column] = value.tolist()
    return whole(*from_records("the data frame", enumerate(records, 1)))


def whole(head: Sheet, stream: Iterable[SheetRow]) -> Sheet:
    """A sheet with these rows, and every column that they have."""
    rows = list(stream)
    return replace(head, rows=rows, columns=tuple(dict.fromkeys(chain(head.columns, *(row.cells for row in rows)))))


def _limited(file: Path, rows: Iterable[SheetRow]) -> Iterator[SheetRow]:
    for read, row in enumerate(rows, 1):
        check_size(file, 0, read)
        yield row
