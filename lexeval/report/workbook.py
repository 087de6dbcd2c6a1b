"""Write rows as an Excel workbook that is ready for a reviewer. Text stays text."""

from __future__ import annotations

import math
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from lexeval.errors import InputError
from lexeval.tasks.cell_values import flat
from lexeval.tasks.tables import GUIDE_SHEET, LABELS_SHEET, Sheet, SheetRow

_CELL_LIMIT = 32_767
"""The most characters that Excel keeps in a cell."""
_WIDEST, _WIDEST_CHOICE, _GUIDE_WIDTH, _NARROW = 70, 40, 80, 12
_LINE_HEIGHT, _TALLEST = 15, 409
"""In points. Excel allows no taller row."""


@dataclass(frozen=True, slots=True)
class Guide:
    """What a workbook has besides its rows."""

    sections: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The paragraphs of its first sheet, by their heading."""
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The entries of each column's drop-down."""
    strict: Sequence[str] = ()
    """The columns that warn of a value that is not in the drop-down."""
    narrow: Sequence[str] = ()
    """The columns that are not meant to be read."""


def write_workbook(
    path: Path, columns: Sequence[str], rows: Iterable[SheetRow], guide: Guide, *, title: str = "labels"
) -> None:
    """Write a new workbook, a row at a time, to a sheet with this `title`."""
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    with _scratch_files(book):
        _add_guide(book, guide)
        sheet = book.create_sheet(title)
        rows = iter(rows)
        top = list(islice(rows, 50))
        widths = {name: _width(name, top, guide) for name in columns}
        for column, name in enumerate(columns, 1):
            sheet.column_dimensions[_letter(column)].width = widths[name]
        sheet.freeze_panes = "A2"
        sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
        sheet.sheet_properties.pageSetUpPr.fitToPage = True
        sheet.append([_as_heading(_new_cell(sheet, name)) for name in columns])
        last_row = 1
        for last_row, row in enumerate(chain(top, rows), 2):
            cells = {name: _styled(_new_cell(sheet, row.cells.get(name)), name, guide) for name in columns}
            _fit_row(
                sheet, last_row, [(cells[name].value, widths[name]) for name in columns if name not in guide.narrow]
            )
            sheet.append(list(cells.values()))
            sheet.row_dimensions.pop(last_row, None)  # the row is written, and memory should stay flat
        sheet.auto_filter.ref = f"A1:{_letter(len(columns))}{last_row}"
        _add_drop_downs(book, sheet, {name: i for i, name in enumerate(columns, 1)}, (2, last_row), guide)
        book.active = book.index(sheet)
        book.save(path)


def copy_workbook(path: Path, head: Sheet, columns: Sequence[str], rows: Iterable[SheetRow], guide: Guide) -> list[str]:
    """Put the added columns into a copy of the rows' own workbook, and return any warnings.

    The copy keeps its numbers, dates, formulas and other sheets. The rows must be in the workbook's order.
    """
    import openpyxl

    assert head.file
    book = openpyxl.load_workbook(head.file)
    for title in {GUIDE_SHEET, LABELS_SHEET} & set(book.sheetnames) - {head.sheet}:
        del book[title]
    sheet = book[head.sheet]
    listed = list(rows)
    replaced = _replace_formulas(sheet, head, {row.number for row in listed} | {head.header_row})
    header = [cell for cell in sheet[head.header_row] if cell.value is not None]
    added = [name for name in columns if name not in head.columns]
    places = {name: column for column, name in enumerate(added, header[-1].column + 1)}
    for name, column in places.items():
        _as_heading(_filled(sheet.cell(head.header_row, column), name))
        sheet.column_dimensions[_letter(column)].width = _width(name, listed[:50], guide)
        for row in listed:
            _styled(_filled(sheet.cell(row.number, column), row.cells.get(name)), name, guide)
    for cell in header:
        _wrap_long_texts(sheet, cell.column, listed)
    last_row = max((row.number for row in listed), default=head.header_row)
    sheet.freeze_panes = sheet.freeze_panes or f"A{head.header_row + 1}"
    _add_filter(sheet, f"{header[0].coordinate}:{_letter(max(places.values()))}{last_row}")
    _add_drop_downs(book, sheet, places, (head.header_row + 1, last_row), guide)
    _add_guide(book, guide)
    book.active = book.index(sheet)
    for each in book.worksheets:
        each.sheet_view.tabSelected = each is sheet
    with _scratch_files(book):
        book.save(path)
    if not replaced:
        return []
    return [
        f"The sheet has the values of {replaced:,} formula(s) in the rows of {head.file.name}, so that it can be "
        f"sorted and read back. Its other formulas are kept, and {head.file.name} itself is unchanged."
    ]


def count_formulas(path: Path) -> int:
    """How many cells of a file hold a formula. Only a workbook has any."""
    if path.suffix.lower() != ".xlsx":
        return 0
    with zipfile.ZipFile(path) as archive:
        sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/")]
        return sum(len(re.findall(rb"<(?:\w+:)?f[ >]", archive.read(name))) for name in sheets)


@contextmanager
def _scratch_files(book: Any) -> Iterator[None]:
    """openpyxl keeps each sheet in a temporary file. Report a full disk there as the `OSError` that it is."""
    from lxml.etree import LxmlError

    try:
        yield
    except BaseException as error:
        for sheet in book.worksheets if book.write_only else ():
            with suppress(Exception):  # or the half-written sheet prints a traceback when it is collected
                sheet.close()
        if isinstance(error, LxmlError):
            raise OSError(f"the temporary folder cannot hold the workbook ({error})") from None
        raise


def _replace_formulas(sheet: Any, head: Sheet, numbers: set[int]) -> int:
    """Put values in place of the formulas in these rows, because openpyxl cannot save a formula with its result."""
    import openpyxl

    formulas = [cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f" and cell.row in numbers]
    if not formulas:
        return 0
    results = openpyxl.load_workbook(head.file, data_only=True)[head.sheet]
    replaced = 0
    for cell in formulas:
        result = results[cell.coordinate]
        if result.value is not None:
            cell.value, cell.data_type = result.value, result.data_type
            replaced += 1
    return replaced


def _wrap_long_texts(sheet: Any, column: int, rows: Sequence[SheetRow]) -> None:
    cells = [sheet.cell(row.number, column) for row in rows]
    if any(isinstance(cell.value, str) and len(cell.value) > _WIDEST for cell in cells):
        dimensions = sheet.column_dimensions[_letter(column)]
        dimensions.width = max(dimensions.width, _WIDEST)
        for cell in cells:
            cell.alignment = _alignment(wrap=True)
            _fit_row(sheet, cell.row, [(cell.value, dimensions.width)])


def _fit_row(sheet: Any, number: int, values: Iterable[tuple[Any, float]]) -> None:
    """Make a row tall enough for these values, each in a column of its width. Not every program does that itself."""
    lines = 1
    for value, width in values:
        if isinstance(value, str):
            lines = max(lines, sum(math.ceil((len(line) + 1) / width) for line in value.split("\n")))
    if lines == 1:
        return
    height = min(_LINE_HEIGHT * (lines + 1), _TALLEST)
    if number in sheet.row_dimensions:
        sheet.row_dimensions[number].height = max(height, sheet.row_dimensions[number].height or 0)
    else:
        sheet.row_dimensions[number] = _automatic_row()(sheet, index=number, ht=height)


@cache
def _automatic_row() -> Any:
    """A kind of row whose height is only a start, so that a spreadsheet may fit it again after a sort."""
    from openpyxl.worksheet.dimensions import RowDimension

    return type("AutomaticRow", (RowDimension,), {"customHeight": False})


def _add_filter(sheet: Any, cells: str) -> None:
    """Filter over all the columns. An Excel table is widened, or its own filter would sort without the added ones."""
    from openpyxl.worksheet.cell_range import CellRange
    from openpyxl.worksheet.filters import AutoFilter
    from openpyxl.worksheet.table import TableColumn

    wanted = CellRange(cells)
    tables = [table for table in sheet.tables.values() if not CellRange(table.ref).isdisjoint(wanted)]
    if not tables:  # Excel refuses a workbook with two filters on the same cells
        sheet.auto_filter = AutoFilter(ref=cells)
    elif len(tables) == 1 and (area := CellRange(tables[0].ref)).min_row == wanted.min_row:
        (table,) = tables
        for column in range(area.max_col + 1, wanted.max_col + 1):
            number = max(each.id for each in table.tableColumns) + 1
            heading = sheet.cell(area.min_row, column)
            _filled(heading, str(heading.value or f"Column{number}"))
            table.tableColumns.append(TableColumn(id=number, name=heading.value))
        area.expand(right=max(wanted.max_col - area.max_col, 0))
        table.ref = area.coord
        area.shrink(bottom=table.totalsRowCount or 0)
        table.autoFilter = AutoFilter(ref=area.coord)


def _add_guide(book: Any, guide: Guide) -> None:
    from openpyxl.styles import Font

    if not guide.sections:
        return
    sheet = book.create_sheet(GUIDE_SHEET, 0)
    sheet.column_dimensions["A"].width = _GUIDE_WIDTH
    sheet.sheet_view.showGridLines = False
    sheet.page_setup.orientation = "landscape"  # or a printed page cuts off the ends of the lines
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    lines: list[tuple[str, bool]] = []
    for heading, paragraphs in guide.sections.items():
        if paragraphs:
            lines += [(heading, True), *((paragraph, False) for paragraph in paragraphs), ("", False)]
    for number, (text, is_heading) in enumerate(lines, 1):
        cell = _new_cell(sheet, text)
        cell.alignment = _alignment(wrap=True)
        if is_heading:
            cell.font = Font(name="Calibri", bold=True, size=13)
        _fit_row(sheet, number, [(text, _GUIDE_WIDTH)])
        sheet.append([cell])


def _add_drop_downs(book: Any, sheet: Any, places: Mapping[str, int], rows: tuple[int, int], guide: Guide) -> None:
    """The entries go on a hidden sheet, because a list within the rule holds only 255 characters and no comma."""
    from openpyxl.worksheet.datavalidation import DataValidation

    choices = {name: entries for name, entries in guide.choices.items() if entries and name in places}
    if not choices:
        return
    lists = book.create_sheet(LABELS_SHEET)
    first = 1
    lists.sheet_state = "hidden"
    for name, entries in choices.items():
        for entry in entries:
            lists.append([_new_cell(lists, entry)])
        letter = _letter(places[name])
        rule = DataValidation(
            type="list",
            formula1=f"'{lists.title}'!$A${first}:$A${first + len(entries) - 1}",
            sqref=f"{letter}{rows[0]}:{letter}{max(rows)}",
            allow_blank=True,
            showErrorMessage=name in guide.strict,
            errorStyle="warning",
            error="This is not one of the labels. Choose one from the list.",
        )
        sheet.data_validations.append(rule)
        first += len(entries)


def _width(name: str, rows: Sequence[SheetRow], guide: Guide) -> int:
    if name in guide.narrow:
        return _NARROW
    widths = [len(name) + 3]  # the filter's arrow takes room in the header
    widths += [min(len(entry), _WIDEST_CHOICE) for entry in guide.choices.get(name, ())]
    widths += [len(value) for row in rows if isinstance(value := flat(row.cells.get(name)), str)]
    return min(max(widths), _WIDEST) + 2


def _letter(column: int) -> str:
    from openpyxl.utils import get_column_letter

    return str(get_column_letter(column))


@cache
def _alignment(*, wrap: bool) -> Any:
    from openpyxl.styles import Alignment

    return Alignment(vertical="top", wrap_text=wrap, shrink_to_fit=not wrap)


def _styled(cell: Any, column: str, guide: Guide) -> Any:
    cell.alignment = _alignment(wrap=column not in guide.narrow)
    if column in guide.choices:
        cell.number_format = "@"  # or Excel turns a label such as 1.10 into a number
    return cell


def _as_heading(cell: Any) -> Any:
    from openpyxl.styles import Font, PatternFill

    cell.font = Font(name="Calibri", size=11, bold=True)
    cell.fill = PatternFill("solid", fgColor="DDE3EA")
    return cell


def _new_cell(sheet: Any, value: Any) -> Any:
    from openpyxl.cell import WriteOnlyCell

    return _filled(WriteOnlyCell(sheet), value)


def _filled(cell: Any, value: Any) -> Any:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if (value := flat(value)) is None or isinstance(value, int | float):
        cell.value = value
    elif len(str(value)) > _CELL_LIMIT:
        raise InputError(f"{str(value)[:40]!r} is too long for an Excel cell. Use a .csv file for --output.")
    else:
        cell.value = ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value))
        cell.data_type = "s"  # never a formula
    return cell
