"""Recognising the pages of a PDF whose text layer is missing or garbled, and reading them with OCR."""

import re
import unicodedata
from functools import cache
from importlib.util import find_spec
from statistics import fmean
from typing import Any

from lexeval.documents.layout import Box, Fragment, PrintedPage, in_rows
from lexeval.documents.unread import placeholder

_LONGEST_SIDE = 2000  # pixels, which is the most that RapidOCR uses
_LEAST_CONFIDENCE = 0.85  # the mean over a page's lines
_SMALLEST_SCAN = 0.15  # of the page's area
_LONGEST_STAMP = 200  # characters, such as a Bates number or an e-signature's id on top of a scan
_FEWEST_OUTLINES = 50  # a page with this many shapes and no text may have its letters drawn as shapes
_COMMON_WORDS = frozenset(str.split("the of and to in or by for shall is der die und de la le et el en di che van na"))
_UNMAPPED = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_NAME = re.compile(r"\b[A-Z][a-z]{0,3}[aeiouy][a-z]+\b")
_SYMBOL = re.compile(r"[!\"#&'+;<>?@\\^`{}~]")


def is_garbled(text: str) -> bool:
    """Whether a page's text is what a font with a wrong character map gives, rather than words of any language."""
    characters = "".join(text.split())
    if len(characters) < 40:
        return False
    if len(_UNMAPPED.findall(characters)) > len(characters) / 5:
        return True
    words = text.lower().split()
    if sum(word in _COMMON_WORDS for word in words) > len(words) / 25:
        return False
    if len(_NAME.findall(text)) > len(words) / 4:
        return False  # a list of names
    if len(_SYMBOL.findall(characters)) > len(characters) / 5:
        return True
    # Identifiers such as CUSIPs have few vowels too, so words that are mostly digits are not counted.
    spelt = [word for word in words if sum(map(str.isdigit, word)) <= len(word) / 3]
    letters = re.findall("[a-z]", unicodedata.normalize("NFD", "".join(spelt)))
    if len(letters) < max(60, len(characters) / 2):
        return False
    return sum(letter in "aeiouy" for letter in letters) < 0.3 * len(letters)


def is_scan(raw: Any, page: Any, layer: Any) -> bool:
    """Whether much of a page is a picture with next to no text on it."""
    covered, characters, shapes = 0.0, 0, 0
    seen = set()
    for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH]):
        if each.type == raw.FPDF_PAGEOBJ_PATH:
            shapes += 1
            continue
        while each.container is not None:  # only the outermost object has its bounds in the page's units
            each = each.container
        box = Box(*each.get_bounds())
        if box not in seen:
            seen.add(box)
            covered += box.height * (box.right - box.left)
            characters += len(layer.get_text_bounded(*box).strip())
    if layer.count_chars() < _LONGEST_STAMP / 4 and shapes >= _FEWEST_OUTLINES:
        return True
    if covered and not layer.count_chars():
        return True
    width, height = page.get_size()
    return bool(covered > _SMALLEST_SCAN * width * height and characters < _LONGEST_STAMP)


def read_scan(page: Any, number: int, readable: PrintedPage) -> PrintedPage:
    """Read a page with OCR. If that is not possible, return its `readable` text with a placeholder for the rest."""
    width, height = page.get_size()
    scale = _LONGEST_SIDE / max(width, height, 1)
    bitmap = page.render(scale=scale)
    pixels = bitmap.to_numpy()
    if pixels.min() > 200:
        return readable  # the page is blank
    if has_ocr():
        result = _engine()(pixels[:, :, :3].copy())
        fragments = []
        for corners, text in zip(result.boxes if result.txts else (), result.txts or (), strict=True):
            (left, top), (right, bottom) = corners.min(axis=0) / scale, corners.max(axis=0) / scale
            fragments.append(Fragment(text, Box(left, height - bottom, right, height - top)))
        if _length(fragments) > _length(readable.fragments) + 5 and fmean(result.scores) >= _LEAST_CONFIDENCE:
            return PrintedPage(Box(0, 0, width, height), [fragment for row in in_rows(fragments) for fragment in row])
    readable.unplaced += placeholder(f"page {number}", pixels.tobytes())
    return readable


def _length(fragments: list[Fragment]) -> int:
    return sum(len(fragment.text.replace(" ", "")) for fragment in fragments)


def has_ocr() -> bool:
    """Whether the `ocr` extra is installed."""
    return find_spec("rapidocr") is not None


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    # Its models come with the package. The classifier of upside-down lines is off, because it flips upright ones too.
    return RapidOCR(params={"Global.log_level": "error", "Global.use_cls": False})
