"""The reading order of printed pages: columns, table rows, footnotes, and running headers and footers.

The order in which a file draws its text is kept, unless the positions show that a person would read it otherwise.
"""

import itertools
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from lexeval.documents.marks import RAISED_START
from lexeval.documents.sections import ATTACHMENT

_PAGE_NUMBER = re.compile(r"[-–—(\[ ]*(?:[A-Z] ?- ?)?(?:\d{1,3}|[ivx]{1,5})(?: ?(?:of|/) ?\d{1,4})?[-–—)\] ]*")
_PAGE_LABEL = re.compile(r"(?i)(?<!\bon )(?<!\bat )(?<!\bsee )\b(?:page|seite|página) \d{1,4}\b")
_MOST_MARGIN_ROWS = 3
_MARGIN = 0.07  # of the page's height


class Box(NamedTuple):
    """A rectangle in points, measured from the bottom left of the page."""

    left: float
    bottom: float
    right: float
    top: float

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.bottom + self.top) / 2

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def is_level_with(self, other: "Box") -> bool:
        """Whether the two are on the same line of text."""
        return abs(self.y - other.y) <= min(self.height, other.height) / 2


@dataclass(frozen=True, slots=True, eq=False)
class Fragment:
    """Words on one line with no wide gap between them."""

    text: str
    box: Box


@dataclass(slots=True)
class PrintedPage:
    """A page's fragments in the order in which they were drawn, and any text that has no position."""

    box: Box
    fragments: list[Fragment]
    unplaced: str = ""


_Row = list[Fragment]


def pages_text(pages: list[PrintedPage]) -> str:
    """Return the text of the pages in reading order, without running headers and footers, and then the footnotes."""
    running = _running_fragments(pages)
    lines, notes = [], []
    for page in pages:
        body = [fragment for fragment in page.fragments if fragment not in running]
        footnotes = _footnotes(body)
        body = [fragment for fragment in body if fragment not in footnotes]
        lines += [_row_text(row) for row in _join_table_columns(_lines(_order_columns(body)))]
        notes += [_row_text(row) for row in _lines(footnotes)]
        if page.unplaced:
            lines.append(page.unplaced)
    return "\n".join([*lines, "", *notes])


def in_rows(fragments: list[Fragment]) -> list[_Row]:
    """Group fragments into rows from the top of the page down, each from left to right."""
    rows: list[_Row] = []
    for fragment in sorted(fragments, key=lambda each: -each.box.y):
        if rows and fragment.box.is_level_with(rows[-1][0].box):
            rows[-1].append(fragment)
        else:
            rows.append([fragment])
    return [sorted(row, key=lambda each: each.box.left) for row in rows]


def _lines(fragments: list[Fragment]) -> list[_Row]:
    """Group the fragments that follow one another on a line, and keep their order."""
    lines: list[_Row] = []
    for fragment in fragments:
        if lines and fragment.box.is_level_with(lines[-1][-1].box):
            lines[-1].append(fragment)
        else:
            lines.append([fragment])
    return [sorted(line, key=lambda each: each.box.left) for line in lines]


def _row_text(row: _Row) -> str:
    text = row[0].text
    for previous, fragment in itertools.pairwise(row):
        is_cell = fragment.box.left - previous.box.right > 2 * fragment.box.height
        text += ("\t" if is_cell else " ") + fragment.text
    return text


def _running_fragments(pages: list[PrintedPage]) -> set[Fragment]:
    """Find the page numbers, and the rows that several pages repeat at the same place in their margins."""
    margins = [(number, row) for number, page in enumerate(pages) for row in _margin_rows(page)]
    places: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for number, row in margins:
        for key in _repeat_keys(_row_text(row), number):
            places[key].append((number, row[0].box.y))

    running: set[Fragment] = set()
    for number, row in margins:
        text, box = _row_text(row), row[0].box
        repeats = {
            other for key in _repeat_keys(text, number) for other, y in places[key] if abs(y - box.y) < box.height
        }
        is_page_number = bool(_PAGE_NUMBER.fullmatch(text)) and _is_outermost(row, pages[number])
        is_header = box.y > pages[number].box.y
        # The first time that a title or a schedule's name is printed, it is a heading.
        if is_header and number == min(repeats, default=number) and (number == 0 or ATTACHMENT.match(text)):
            running.update(each for each in row if is_page_number or _PAGE_LABEL.match(each.text))
        elif len(repeats) > 1 or is_page_number or (_PAGE_LABEL.search(text) and len(text) < 120):
            running.update(row)
    return running


def _is_outermost(row: _Row, page: PrintedPage) -> bool:
    heights = [fragment.box.y for fragment in page.fragments]
    box = row[0].box
    return box.top >= max(heights) or box.bottom <= min(heights)


def _margin_rows(page: PrintedPage) -> list[_Row]:
    """Return the first and last rows of a page, if they are in its margins or a gap sets them apart from its body."""
    rows = in_rows(page.fragments)
    if not rows:
        return []
    gaps = [upper[0].box.y - lower[0].box.y for upper, lower in itertools.pairwise(rows)]
    usual_gap = sorted(gaps)[len(gaps) // 3] if len(gaps) > 2 else rows[0][0].box.height
    margin_rows = []
    for edge, ordered, steps in ((page.box.top, rows, gaps), (page.box.bottom, rows[::-1], gaps[::-1])):
        count = 0
        for index, row in enumerate(ordered[:_MOST_MARGIN_ROWS]):
            distance = abs(row[0].box.y - edge) / (page.box.height or 1)
            is_apart = index < len(steps) and steps[index] > 1.4 * usual_gap
            if is_apart and edge == page.box.top and ordered[index + 1][0].box.y < page.box.y:
                is_apart = False  # this is the body of a short page, with only a footer after it
            if distance < _MARGIN or (is_apart and distance < 2 * _MARGIN):
                count = index + 1
        outermost = _row_text(ordered[0])
        if not count and len(outermost) < 20 and _PAGE_LABEL.match(outermost):
            count = 1
        margin_rows += ordered[:count]
    return margin_rows


def _repeat_keys(text: str, page_number: int) -> list[str]:
    """Return the text, and the text with each number counted from the page's own, since one may rise page by page."""
    keys = [text]
    for match in re.finditer(r"\d{1,9}", text):
        keys.append(f"{text[: match.start()]}<{int(match[0]) - page_number}>{text[match.end() :]}")
    return keys


def _footnotes(fragments: list[Fragment]) -> list[Fragment]:
    """Return the small print at the foot of a page, from the first line that starts with a note mark."""
    if not any(fragment.text.startswith(RAISED_START) for fragment in fragments):
        return []
    usual_height = median(fragment.box.height for fragment in fragments)
    notes: list[Fragment] = []
    small_print: list[Fragment] = []
    for row in reversed(in_rows(fragments)):
        if any(fragment.box.height > 0.95 * usual_height for fragment in row):
            break
        small_print = row + small_print
        if row[0].text.startswith(RAISED_START):
            notes = small_print
    return notes


def _order_columns(fragments: list[Fragment]) -> list[Fragment]:
    """Where prose stands on both sides of a gutter, put the whole left column before the right one."""
    if not fragments or _is_drawn_by_columns(fragments):
        return fragments
    left = min(fragment.box.left for fragment in fragments)
    width = max(fragment.box.right for fragment in fragments) - left
    starts = Counter(int(each.box.left // 4) * 4 for each in fragments if each.box.left > left + width / 4)
    for gutter in sorted(start - 4 for start, count in starts.most_common(4) if count > 1):
        ordered: list[Fragment] = []
        has_columns = False
        for band in _bands(fragments, gutter):
            first = [fragment for fragment in band if fragment.box.left < gutter]
            second = [fragment for fragment in band if fragment.box.left >= gutter]
            if _are_columns(first, second, width):
                ordered += [*first, *_order_columns(second)]
                has_columns = True
            else:
                ordered += band
        if has_columns:
            return ordered
    return fragments


def _is_drawn_by_columns(fragments: list[Fragment]) -> bool:
    """Whether the file already goes from the foot of one column up to the head of the next."""
    lines = _lines(fragments)
    for index in range(3, len(lines)):
        previous, box = lines[index - 1][-1].box, lines[index][0].box
        if box.left > previous.right and box.y > previous.y + 2 * box.height:
            beside = [line for line in lines[:index] if line[0].box.y <= box.top and line[-1].box.right < box.left]
            if len(beside) >= 3 and sum(line[0].box.left >= box.left - box.height for line in lines[index:]) >= 3:
                return True
    return False


def _bands(fragments: list[Fragment], gutter: float) -> list[list[Fragment]]:
    """Split a page, from the top down, at each row that crosses the gutter."""
    bands: list[list[Fragment]] = [[]]
    for row in in_rows(fragments):
        if any(fragment.box.left < gutter < fragment.box.right for fragment in row):
            bands += [row, []]
        else:
            bands[-1] += row
    return bands


def _are_columns(first: list[Fragment], second: list[Fragment], page_width: float) -> bool:
    """Whether two sides of a gutter are columns of prose. The last column of a document may be only a line or two."""
    if not second or len(in_rows(first)) < 3 or not _is_prose(first, page_width):
        return False
    if len(second) < 3:
        return second[0].box.y >= first[0].box.bottom and len(second[0].text.split()) >= 5
    return _is_prose(second, page_width)


def _is_prose(column: list[Fragment], page_width: float) -> bool:
    """Whether lines are long and run on into one another, which the cells of a table do not."""
    lines = in_rows(column)
    widths = sorted(line[-1].box.right - line[0].box.left for line in lines)
    words = sum(len(fragment.text.split()) for fragment in column)
    running_on = sum(line[0].text[:1].islower() for line in lines)
    return widths[len(widths) // 2] > page_width / 5 and words >= 4 * len(lines) and running_on >= len(lines) / 5


def _join_table_columns(lines: list[_Row]) -> list[_Row]:
    """Where a table was drawn one column after another, put each cell back in its row."""
    rows: list[_Row] = []
    index = 0
    while index < len(lines):
        pairs: list[tuple[_Row, _Row]] = []
        for line in lines[index:]:
            box = line[0].box
            row = next((row for row in rows if row[-1].box.right < box.left and row[-1].box.is_level_with(box)), None)
            if row is None or (pairs and box.y > pairs[-1][1][0].box.y):
                break
            pairs.append((row, line))
        # A run that has more lines straight above or below it is only a stretch of a column of prose.
        end = index + len(pairs)
        is_whole = not _is_straight_below(lines, index) and not _is_straight_below(lines, end)
        if is_whole and _are_cells([line for _, line in pairs]) and not _runs_on([row for row, _ in pairs]):
            for row, line in pairs:
                row.extend(line)
        else:
            rows += lines[index : index + max(1, len(pairs))]
        index += max(1, len(pairs))
    return rows


def _is_straight_below(lines: list[_Row], index: int) -> bool:
    """Whether a line starts under the one that was drawn before it."""
    if not 0 < index < len(lines):
        return False
    upper, lower = lines[index - 1][0].box, lines[index][0].box
    return upper.y > lower.y and abs(upper.left - lower.left) < 3 * lower.height


def _runs_on(lines: list[_Row]) -> bool:
    return sum(line[0].text[:1].islower() for line in lines) > len(lines) / 4


def _are_cells(lines: list[_Row]) -> bool:
    """Whether lines are a table's cells, rather than one wrapped cell or a signature block."""
    text = " ".join(_row_text(line) for line in lines)
    if len(lines) < 2 or ":" in text or _runs_on(lines) or len(text.split()) > 6 * len(lines):
        return False
    return len(lines) > 2 or any(map(str.isdigit, text))
