"""Write a user's rows back with columns added, a row at a time. Text stays text in every format."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from lexeval._support.display import csv_text
from lexeval.errors import InputError
from lexeval.report.workbook import Guide, copy_workbook, write_workbook
from lexeval.tasks.cell_values import flat
from lexeval.tasks.tables import READERS, Sheet, SheetRow


def check_format(path: Path) -> None:
    """Raise an error if the file name does not end in a known format."""
    if path.suffix.lower() not in READERS:
        raise InputError(f"cannot tell the format of {path}. End --output in one of: {', '.join(READERS)}.")


def write_rows(
    path: Path, head: Sheet, columns: Sequence[str], rows: Iterable[SheetRow], guide: Guide | None = None
) -> list[str]:
    """Write rows that came from `head`, in the format of the path's ending, and return any warnings.

    Only a workbook shows the `guide`.
    """
    ending = path.suffix.lower()
    if ending == ".xlsx" and head.sheet:
        return copy_workbook(path, head, columns, rows, guide or Guide())
    if ending == ".xlsx":
        write_workbook(path, columns, rows, guide or Guide())
    elif ending == ".parquet":
        _write_parquet(path, head, columns, rows)
    else:
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines(_lines(ending, head, columns, rows))
    return []


def _lines(ending: str, head: Sheet, columns: Sequence[str], rows: Iterable[SheetRow]) -> Iterator[str]:
    if ending in (".csv", ".tsv"):
        delimiter = "\t" if ending == ".tsv" else ","
        if head.file and head.file.suffix.lower() == ending:
            delimiter = head.delimiter
        yield "\ufeff" + csv_text([columns], delimiter)  # without the mark, Excel garbles accents
        yield from (csv_text([[flat(row.cells.get(name)) for name in columns]], delimiter) for row in rows)
        return
    lines = (
        json.dumps({name: row.cells.get(name) for name in columns}, ensure_ascii=False, default=str) for row in rows
    )
    if ending == ".json":
        yield "["
        separator = ""
        for line in lines:
            yield f"{separator}\n{line}"
            separator = ","
        yield "\n]\n"
    else:
        yield from (line + "\n" for line in lines)


def _write_parquet(path: Path, head: Sheet, columns: Sequence[str], rows: Iterable[SheetRow]) -> None:
    """Write a Parquet file. A column that came from Parquet keeps its type, although the rows have it as text."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    listed = list(rows)
    try:
        table = pa.table({name: [row.cells.get(name) for row in listed] for name in columns})
        if head.file and head.file.suffix.lower() == ".parquet" and all(row.number for row in listed):
            old = pq.read_table(head.file)
            for name, own in zip(old.column_names, old.columns, strict=True):
                if own.type != table[name].type and not pa.types.is_large_string(own.type):
                    table = table.set_column(columns.index(name), name, own.take([row.number - 1 for row in listed]))
    except pa.ArrowException as error:
        raise InputError(f"the rows cannot be stored as Parquet ({error}). Use a .jsonl file for --output.") from None
    pq.write_table(table, path)
