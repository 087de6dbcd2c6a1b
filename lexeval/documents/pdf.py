"""The text of a PDF, with the values of a filled form in their places and without what is struck out."""

import ctypes
import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from lexeval.documents.layout import Box, Fragment, PrintedPage, pages_text
from lexeval.documents.marks import RAISED_END, RAISED_START, resolve_marks
from lexeval.documents.scans import is_garbled, is_scan, read_scan
from lexeval.documents.tidy import tidy
from lexeval.documents.unread import OCR_ADVICE
from lexeval.errors import DataError

_LINE_END_HYPHEN = re.compile("[\x02\ufffe]")  # PDFium's marks for a hyphen and the line break after it
_PIECE = re.compile(r"[^\s\d\x02\ufffe]+|.", re.DOTALL)  # digits stand alone, because any one may be a note mark
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_THICKEST_STRIKE, _TALLEST_STAMP = 3, 30  # points


@dataclass(slots=True)
class _Glyph:
    """A character or a word of a page. The spaces and line breaks that PDFium infers have no box."""

    text: str
    box: Box | None


def pdf_text(data: bytes, read_embedded: Callable[[bytes], str]) -> str:
    """The tidied text of a PDF's pages, and then of the files attached to it, which `read_embedded` reads."""
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(data) as pdf:
            if pdf.get_formtype() == pypdfium2.raw.FORMTYPE_XFA_FULL:
                raise DataError("an XFA form, which only Adobe Reader shows. Print it to a new PDF from there.")
            pdf.init_forms(pypdfium2.raw.FPDF_FORMFILLINFO(version=2))
            pages = []
            for number, page in enumerate(pdf, 1):
                pages.append(_PdfPage(pypdfium2.raw, page, pdf.formenv).read(number))
                page.close()
            attached = [bytes(pdf.get_attachment(index).get_data()) for index in range(pdf.count_attachments())]
    except pypdfium2.PdfiumError as error:
        raise DataError(f"a damaged or password-protected PDF: {error}") from None
    parts = [resolve_marks(pages_text(pages)), *map(read_embedded, attached)]
    text = tidy(_LINE_END_HYPHEN.sub("-\n", re.sub("[\x02\ufffe]\n", "-\n", "\n\n".join(parts))))
    if not text:
        raise DataError(f"a PDF with no text. {OCR_ADVICE}")
    return text


class _PdfPage:
    """One page, and what was written on it or drawn over it."""

    def __init__(self, raw: Any, page: Any, form: Any) -> None:
        self.raw, self.page, self.form = raw, page, form
        self.layer = page.get_textpage()
        self.values: list[tuple[Box, str]] = []
        self.strikes: list[Box] = []
        self.stamps: list[Box] = []

    def read(self, number: int) -> PrintedPage:
        """Return the page's text with its positions, from the text layer or else by OCR."""
        printed = PrintedPage(Box(*self.page.get_bbox()), [])
        text = self.layer.get_text_range()
        if is_garbled(text):
            return read_scan(self.page, number, printed)
        glyphs = self._edited_glyphs(text)
        if self._is_upright(text):
            printed.fragments = _fragments(glyphs)
        else:
            printed.unplaced = "".join(glyph.text for glyph in glyphs)
        if is_scan(self.raw, self.page, self.layer):
            return read_scan(self.page, number, printed)
        return printed

    def _is_upright(self, text: str) -> bool:
        """Whether most of the text runs from left to right, so that its positions give its order."""
        if len(_RIGHT_TO_LEFT.findall(text)) > len(text) / 10:
            return False
        angles = [self.raw.FPDFText_GetCharAngle(self.layer, index) for index in range(0, len(text), 25)]
        return sum(0.1 < angle < math.tau - 0.1 for angle in angles) <= len(angles) / 2

    def _edited_glyphs(self, text: str) -> list[_Glyph]:
        for index in range(self.raw.FPDFPage_GetAnnotCount(self.page)):
            note = self.raw.FPDFPage_GetAnnot(self.page, index)
            self._read_annotation(note)
            self.raw.FPDFPage_CloseAnnot(note)
        self._read_drawings()
        if not (self.values or self.strikes or self.stamps):
            # Words are several times quicker than characters, if the text's offsets are those of the layer.
            return list(self._words(text) if len(text) == self.layer.count_chars() else self._glyphs())
        glyphs = list(self._glyphs())
        _strike(glyphs, self.strikes)
        for box, value in sorted([*self.values, *_lift(glyphs, self.stamps)]):
            _insert(glyphs, box, value)
        return glyphs

    def _read_annotation(self, note: Any) -> None:
        raw, rect = self.raw, self.raw.FS_RECTF()
        unseen = raw.FPDFAnnot_GetFlags(note) & (raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW)
        if unseen or not raw.FPDFAnnot_GetRect(note, rect):
            return
        box = Box(rect.left, min(rect.bottom, rect.top), rect.right, max(rect.bottom, rect.top))
        kind, value = raw.FPDFAnnot_GetSubtype(note), ""
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            quad, lines = raw.FS_QUADPOINTSF(), []
            for index in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
                raw.FPDFAnnot_GetAttachmentPoints(note, index, quad)
                xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
                lines.append(Box(min(xs), min(ys), max(xs), max(ys)))
            self.strikes += lines or [box]
        elif kind == raw.FPDF_ANNOT_WIDGET and self.form:
            field = raw.FPDFAnnot_GetFormFieldType(self.form, note)
            if field in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
                value = "☒" if raw.FPDFAnnot_IsChecked(self.form, note) else "☐"
            else:
                value = _string(raw.FPDFAnnot_GetFormFieldValue, self.form, note)
        elif kind in (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_WIDGET):
            value = _string(raw.FPDFAnnot_GetStringValue, note, b"V" if kind == raw.FPDF_ANNOT_WIDGET else b"Contents")
        if value.strip():
            self.values.append((box, value.strip()))

    def _read_drawings(self) -> None:
        """Thin lines, which may strike text, and the small inserts that a flattened or e-signed form holds."""
        for each in self.page.get_objects([self.raw.FPDF_PAGEOBJ_PATH, self.raw.FPDF_PAGEOBJ_FORM], max_depth=1):
            box = Box(*each.get_bounds())
            if each.type == self.raw.FPDF_PAGEOBJ_PATH:
                if box.top - box.bottom <= _THICKEST_STRIKE < box.right - box.left:
                    self.strikes.append(box)
            elif box.top - box.bottom <= _TALLEST_STAMP:
                self.stamps.append(box)

    def _words(self, text: str) -> Iterator[_Glyph]:
        page = Box(*self.page.get_bbox())
        first, last = self.raw.FS_RECTF(), self.raw.FS_RECTF()
        for piece in _PIECE.finditer(text):
            if piece[0].isspace():
                yield _Glyph(piece[0], None)
                continue
            self.raw.FPDFText_GetLooseCharBox(self.layer.raw, piece.start(), first)
            self.raw.FPDFText_GetLooseCharBox(self.layer.raw, piece.end() - 1, last)
            box = Box(min(first.left, last.left), first.bottom, max(first.right, last.right), first.top)
            if box.right >= page.left and box.left <= page.right and page.bottom <= box.y <= page.top:
                yield _Glyph(piece[0], box)

    def _glyphs(self) -> Iterator[_Glyph]:
        page = Box(*self.page.get_bbox())
        for index in range(self.layer.count_chars()):
            text = chr(min(self.raw.FPDFText_GetUnicode(self.layer, index), 0x10FFFF))
            if self.raw.FPDFText_IsGenerated(self.layer, index):
                yield _Glyph(text, None)
            elif _holds(page, box := Box(*self.layer.get_charbox(index, loose=True))):
                yield _Glyph(text, box)


def _fragments(glyphs: list[_Glyph]) -> list[Fragment]:
    """Join glyphs into fragments, which end at each wide gap and each change of line. Raised text is marked."""
    fragments = []
    text = space = ""
    line: Box | None = None
    for glyph in glyphs:
        box = glyph.box
        if box is None or not glyph.text.strip():
            space = " " if glyph.text else space
            if box and line and not glyph.text and box.is_level_with(line):
                line = line._replace(right=max(line.right, box.right))  # struck text leaves no gap
            continue
        is_near = line is not None and line.left <= box.x and box.left - line.right < 0.9 * max(line.height, box.height)
        if line and is_near and _is_raised(box, line):
            gap = " " if box.left - line.right > 0.15 * line.height else ""
            text += f"{gap}{RAISED_START}{glyph.text}{RAISED_END}"
            line = line._replace(right=box.right)
        elif line and is_near and len(text) <= 4 and _is_raised(line, box):
            text = f"{RAISED_START}{text}{RAISED_END}{glyph.text}"
            line = box._replace(left=line.left)
        elif line and is_near and box.is_level_with(line):
            if text.endswith(RAISED_END) and box.left - line.right < 0.15 * line.height:
                space = ""  # PDFium infers a line break where the text comes down again
            text += space + glyph.text
            line = Box(line.left, line.bottom, max(line.right, box.right), line.top)
        else:
            if line:
                fragments.append(Fragment(text.strip(), line))
            text, line = glyph.text, box
        space = ""
    if line:
        fragments.append(Fragment(text.strip(), line))
    return fragments


def _is_raised(mark: Box, line: Box) -> bool:
    rise = mark.bottom - line.bottom
    return mark.height < 0.9 * line.height and 0.22 * line.height < rise < 0.8 * line.height


def _string(getter: Callable[..., int], *arguments: object) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(ctypes.c_ushort)), size)
    return buffer.raw[:-2].decode("utf-16-le", errors="replace")


def _holds(outer: Box, inner: Box) -> bool:
    return outer.left <= inner.x <= outer.right and outer.bottom <= inner.y <= outer.top


def _strike(glyphs: list[_Glyph], lines: list[Box]) -> None:
    """Drop the characters that a line runs through. One that reaches far past them is a rule or a blank."""
    placed = sorted(((glyph.box, glyph) for glyph in glyphs if glyph.box), key=lambda each: each[0].y)
    heights = [box.y for box, _ in placed]
    for line in lines:
        crossed = [
            (box, glyph)
            for box, glyph in placed[bisect_left(heights, line.y - 10) : bisect_right(heights, line.y + 10)]
            if line.left <= box.x <= line.right and abs(line.y - box.y) < 0.2 * (box.top - box.bottom)
        ]
        if sum(box.right - box.left for box, _ in crossed) > 0.6 * (line.right - line.left):
            for _, glyph in crossed:
                glyph.text = ""


def _lift(glyphs: list[_Glyph], stamps: list[Box]) -> Iterator[tuple[Box, str]]:
    """Take out the short lines that inserts add after the page's own text, and give each with its place."""
    while glyphs:
        start = next((n for n in range(len(glyphs) - 1, 0, -1) if glyphs[n - 1].text == "\n"), 0)
        boxes = [glyph.box for glyph in glyphs[start:] if glyph.box]
        stamp = next((each for each in stamps if all(_holds(each, box) for box in boxes)), None)
        if not (stamp and start and boxes):
            return
        yield stamp, "".join(glyph.text for glyph in glyphs[start:]).strip()
        del glyphs[start:]
        while glyphs and not glyphs[-1].box:
            glyphs.pop()


def _insert(glyphs: list[_Glyph], field: Box, value: str) -> None:
    """Put a value after the text on its left, else before that on its right, else under the line above it."""
    placed = [(glyph.box, index) for index, glyph in enumerate(glyphs) if glyph.box]
    beside = [(box, index) for box, index in placed if field.bottom <= box.y <= field.top]
    top = max((box.y for box, _ in beside), default=0)
    beside = [(box, index) for box, index in beside if top - box.y < (box.top - box.bottom) / 2]
    for box, index in beside:
        if box.right > field.left - 10 and box.left < field.right + 10:
            _clear_blank(glyphs, index)
    if left := [(box.x, index) for box, index in beside if box.x < field.left + 2]:
        at, text = max(left)[1] + 1, f" {value}"
    elif beside:
        at, text = min((box.x, index) for box, index in beside)[1], value
    elif above := [(-round(box.y), index) for box, index in placed if box.y > field.top]:
        at, text = max(above)[1] + 1, f"\n{value}"
    else:
        at, text = 0, f"{value}\n"
    if beside:
        line = beside[0][0]
        field = field._replace(bottom=line.bottom, top=line.top)
    following = next((glyph.text for glyph in glyphs[at:] if glyph.text.strip(" ")), "\n")
    glyphs.insert(at, _Glyph(text if following in ",.;\r\n" else f"{text} ", field))


def _clear_blank(glyphs: list[_Glyph], index: int) -> None:
    """Drop the run of underscores at a place, if there is one."""
    for places in (range(index, len(glyphs)), range(index - 1, -1, -1)) if glyphs[index].text == "_" else ():
        for glyph in takewhile(lambda glyph: glyph.text == "_", map(glyphs.__getitem__, places)):
            glyph.text = ""
