"""Read an Excel workbook as its owner sees it."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from lexeval.errors import DataError
from lexeval.tasks.tables import base
from lexeval.tasks.tables.base import Sheet, Stream, check_size, reading, too_long
from lexeval.tasks.tables.grid import HEADER_WITHIN, find_header, named_rows

GUIDE_SHEET = "How to review"
LABELS_SHEET = "Label list"
"""The sheets that a review workbook has beside its rows."""

_MERGED_CELL = re.compile(rb"""mergeCell ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")
_VALUE_END = re.compile(rb"</(?<!></)(?:\w+:)?[vt]>")
"""The end of a cell's value or inline text, unless that is empty."""
_ROW_START = re.compile(rb"<(?:\w+:)?row[\s>/]")
_ROW_NUMBER = re.compile(rb"""[^>]*?\br=["'](\d+)["']""")
_OVERLAP = 1_000
"""How much of one block of XML is scanned again with the next, so that no tag is split between them."""


@dataclass(frozen=True, slots=True)
class _WorksheetSize:
    """What openpyxl's read-only mode does not tell of a sheet."""

    merges: dict[int, dict[int, int]]
    """The last row of each merged cell, by its first row and its column."""
    last_row: int | None
    """The last row that holds a value, or None if the file does not number it."""


def open_xlsx(file: Path, header: frozenset[str]) -> Stream:
    """Start to read the one sheet of a workbook that has most of the wanted columns."""
    import openpyxl

    def read() -> Iterator[Any]:
        """Yield the title and top of that sheet, and then its rows."""
        with (
            reading(file, "an Excel workbook", zipfile.BadZipFile, KeyError, SyntaxError, OSError),
            file.open("rb") as stream,
        ):
            check_size(file, sum(entry.file_size for entry in zipfile.ZipFile(stream).infolist()))
            sheets = openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets
            sheets = [sheet for sheet in sheets if sheet.title not in (GUIDE_SHEET, LABELS_SHEET)] or sheets
            grids = {sheet.title: _sheet_rows(file, sheet) for sheet in sheets}
            tops = {title: list(islice(grid, HEADER_WITHIN)) for title, grid in grids.items()}
            hits = {title: find_header(top, header)[0] for title, top in tops.items()}
            best, *others = [title for title in tops if hits[title] == max(hits.values())]
            if others and hits[best]:
                raise DataError(
                    f"{file}: the sheets {best!r} and {others[0]!r} both have the columns. Save one of them as a "
                    "separate file."
                )
            yield best, tops[best]
            yield from chain(tops[best], grids[best])

    title, top = next(grid := read())
    return named_rows(Sheet(str(file), (), (), sheet=title), top, grid, header)


def _shown(cell: Any) -> str:
    """A spreadsheet cell as its owner sees it: 7 in the format 000 is 007."""
    if isinstance(cell.value, bool):
        return str(cell.value).upper()
    if isinstance(cell.value, int) and set(cell.number_format) == {"0"}:
        return str(cell.value).zfill(len(cell.number_format))
    return "" if cell.value is None else str(cell.value).replace("_x000D_", "").replace("\r\n", "\n")


def _outline(sheet: Any) -> _WorksheetSize:
    """Scan a sheet's XML, which is far quicker than parsing a million rows that only hold formatting."""
    from openpyxl.utils import range_boundaries

    merges: dict[int, dict[int, int]] = {}
    last_row: int | None = 0
    open_row: int | None = None  # the row in which the previous block ended
    with sheet._get_source() as xml:
        block = b""
        while more := xml.read(base.BLOCK):
            block = block[-_OVERLAP:] + more
            for cells in _MERGED_CELL.findall(block):
                column, first, _, last = range_boundaries(cells.decode())
                merges.setdefault(first, {})[column - 1] = last
            # A value that ends in the overlap was counted with the previous block.
            value_end = max((value.end() for value in _VALUE_END.finditer(block)), default=0)
            if value_end > len(block) - len(more):
                last_row = _row_at(block, value_end, open_row)
            open_row = _row_at(block, len(block), open_row)
    return _WorksheetSize(merges, last_row)


def _row_at(block: bytes, position: int, earlier_row: int | None) -> int | None:
    """Return the number of the last row that starts before a position, or `earlier_row` if none does."""
    while (position := block.rfind(b"row", 0, position)) >= 0:
        tag_start = block.rfind(b"<", max(position - 20, 0), position)
        if tag := _ROW_START.match(block, max(tag_start, 0), position + 4):
            number = _ROW_NUMBER.match(block, tag.end() - 1)
            return int(number[1]) if number else None
    return earlier_row


def _sheet_rows(file: Path, sheet: Any) -> Iterator[list[str]]:
    """Yield rows of cells, in which a cell that is merged downwards stands in each of its rows."""
    sheet.reset_dimensions()  # some programs record a wrong size
    outline = _outline(sheet)
    above: dict[int, tuple[int, str]] = {}
    for number, row in enumerate(islice(sheet.iter_rows(), outline.last_row), 1):
        cells = dict(enumerate(map(_shown, row)))
        if max(map(len, cells.values()), default=0) > base.MAX_CELL:
            raise too_long(f"{file}, row {number}")
        if any(cells.values()):
            cells |= {column: text for column, (last, text) in above.items() if number <= last}
        for column, last in outline.merges.get(number, {}).items():
            above[column] = (last, cells.get(column, ""))
        yield [cells.get(column, "") for column in range(max(cells, default=-1) + 1)]
