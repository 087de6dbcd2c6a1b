"""Read CSV and TSV files, whichever separator they use."""

from __future__ import annotations

import csv
import io
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path

from lexeval.errors import DataError
from lexeval.tasks.tables import base
from lexeval.tasks.tables.base import Sheet, Stream, too_long
from lexeval.tasks.tables.grid import HEADER_WITHIN, find_header, named_rows
from lexeval.tasks.tables.text_files import open_text, read_lines

_DELIMITERS = ",;\t|"
_TOP_CHARACTERS = 1_000_000
"""How much of a file is searched for its header. Only a title or notes come before the header."""


def open_csv(file: Path, header: frozenset[str]) -> Stream:
    """Start to read a delimited file, by the separator under which its header has most of the wanted names."""
    csv.field_size_limit(base.MAX_CELL)
    with open_text(file) as text:
        start = text.read(min(_TOP_CHARACTERS, base.MAX_CELL))
    tops = {delimiter: list(islice(_parse(io.StringIO(start), delimiter), HEADER_WITHIN)) for delimiter in _DELIMITERS}
    shapes = {}
    for delimiter, top in tops.items():
        hits, index = find_header(top, header)
        shapes[delimiter] = (hits, len(top[index]) if top else 0)

    hits, width = max(shapes.values())
    candidates = [delimiter for delimiter in _DELIMITERS if shapes[delimiter] == (hits, width)]
    if file.suffix.lower() != ".csv":
        candidates.sort(key=lambda delimiter: delimiter != "\t")
    chosen = candidates[0]
    if width == 1:
        # A lone column has no separator to show, so prefer one that splits none of its texts.
        chosen = next((delimiter for delimiter in candidates if _splits_nothing(file, delimiter)), chosen)
    head = Sheet(str(file), (), (), delimiter=chosen)
    return named_rows(head, tops[chosen], _delimited(file, chosen, width), header)


def _parse(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _splits_nothing(file: Path, delimiter: str) -> bool:
    try:
        return all(len(row) <= 1 for row in _parse(read_lines(file), delimiter))
    except csv.Error:  # a cell is too long, which is reported with its row when the rows are read
        return False


def _delimited(file: Path, delimiter: str, width: int) -> Iterator[list[str]]:
    """Rows of cells. Tabs are often written with no quoting, so a line that cannot be a quoted row is read as it is."""
    lines, taken, again = read_lines(file), list[str](), deque[str]()

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            yield line

    for number in count(1):
        taken.clear()
        try:
            cells = next(csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True), None)
            if cells is None:
                return
        except csv.Error as error:
            cells = taken[0].removesuffix("\n").split("\t")
            if delimiter != "\t" or len(cells) < width:
                if "field limit" in str(error):
                    raise too_long(f"{file}, row {number}", "a cell, or a quote that is never closed,") from None
                raise DataError(
                    f"{file}, row {number}: a quote is not closed where its cell ends. Put quotes around the whole "
                    'cell, and double each quote inside it ("").'
                ) from None
            again.extendleft(reversed(taken[1:]))
        else:
            is_row = (line.count("\t") == width - 1 > 0 for line in taken if line.strip())
            if len(taken) > 1 and delimiter == "\t" and all(is_row):
                raise DataError(
                    f"{file}, row {number}: its quotation mark closes {len(taken) - 1} line(s) further down, so these "
                    "could be one row or several. Save the file as .xlsx or .csv."
                )
        yield cells
