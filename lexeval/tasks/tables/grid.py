"""Find the header in a grid of text cells, and name the cells below it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from lexeval.errors import DataError
from lexeval.tasks.tables.base import Sheet, SheetRow, Stream, fold, is_blank

HEADER_WITHIN = 50
"""How far down a sheet its header may be."""
_LONGEST_NAME = 10_000
"""A longer cell is a document, and comparing it with the wanted column names would be slow."""


def find_header(rows: Sequence[Sequence[str]], header: frozenset[str]) -> tuple[int, int]:
    """Return how many of the wanted names the likeliest header has, and its index in `rows`.

    If no row has a wanted name, the header is the first of the widest rows.
    """
    if not rows:
        return 0, 0
    hits = []
    for row in rows:
        names = {fold(cell) for cell in row if len(cell) <= _LONGEST_NAME}
        hits.append(len(header & names))
    if max(hits):
        return max(hits), hits.index(max(hits))
    widths = [sum(not is_blank(cell) for cell in row) for row in rows]
    return 0, widths.index(max(widths))


def named_rows(
    head: Sheet, top: Sequence[Sequence[str]], grid: Iterable[Sequence[str]], header: frozenset[str]
) -> Stream:
    """The rows of a grid, under the header that is among its `top` rows."""
    hits, at = find_header(top, header)
    names = [name.strip() for name in top[at]] if top else []
    named, origin = [name for name in names if name], head.origin
    head = replace(head, columns=tuple(named), typed=False, header_row=at + 1)
    if not hits:  # the caller names the missing column, which says more than any fault further down
        return head, iter([SheetRow(at + 1, {})] if named else [])
    if len(set(named)) < len(named):
        raise DataError(f"{origin}, row {at + 1}: two columns are named {max(named, key=named.count)!r}. Rename one.")
    width = max(i for i, name in enumerate(names) if name) + 1

    def rows() -> Iterator[SheetRow]:
        for number, cells in enumerate(islice(grid, at + 1, None), at + 2):
            if not all(map(is_blank, cells[width:])):
                raise DataError(
                    f"{origin}, row {number}: this row has more cells than the header has names. Put quotes around a "
                    "text that "
                    "holds the separator, or name the extra column."
                )
            if not all(map(is_blank, cells)) and [cell.strip() for cell in cells] != names:
                yield SheetRow(number, {name: cell for name, cell in zip(names, cells, strict=False) if name})

    return head, rows()
