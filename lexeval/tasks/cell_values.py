"""Compare cells by value, because a spreadsheet respells numbers, dates and truth values when it saves a file."""

from __future__ import annotations

import json
import re
from decimal import Decimal
from typing import Any
from unicodedata import normalize

from lexeval.tasks.cells import as_text

_UNSTORABLE = re.compile("[\x00-\x08\x0e-\x1b\ufffd]")
"""Control characters, and the character that stands for them in a workbook."""
_LONGEST_VALUE = 40
_NUMBER = re.compile(r"([+-]?)[$€£]?((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)(e[+-]?\d{1,3})? ?(%?)", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+ ?%?")
_TIME = r"(?:[ T]?(\d\d?):(\d\d)(?::(\d\d))? ?([AP]M)?)?"
_YEAR_FIRST = re.compile(r"\d\d(\d\d)[-/](\d\d?)[-/](\d\d?)" + _TIME)
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](?:\d\d)?(\d\d)" + _TIME)
_CLOCK = re.compile(_TIME)
_MONTHS = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_DAMAGED = re.compile(rf"-?\d([.,]\d+)?E\+\d\d+|\d\d?-({_MONTHS})(-\d\d)?|({_MONTHS})-\d\d|#NAME\?|#VALUE!")


def flat(value: Any) -> Any:
    """A list of labels as a sheet shows it, in a form that reads back as the same labels."""
    if isinstance(value, list) and all(isinstance(item, str) and ";" not in item for item in value):
        return "; ".join(value) or "None"
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value


def readings(cell: Any) -> list[str]:
    """The cell's value in a standard spelling, and then the other values that a spreadsheet may have spelled so.

    >>> readings("01030") == readings(1030.0)
    True
    >>> readings("2024-01-05")[0] in readings("1/5/24")
    True
    """
    text = cell if isinstance(cell, str) else as_text(flat(cell))
    if not text.isascii():
        text = normalize("NFC", text.encode(errors="replace").decode())
    if not text.isprintable() or "  " in text or "\ufffd" in text:
        text = " ".join(_UNSTORABLE.sub(" ", text).split())
    text = text.strip().lstrip("'")
    if len(text) > _LONGEST_VALUE:
        return [text]
    if text[:1].isalpha():
        return [text.lower() if text.lower() in ("true", "false") else text]
    return _numbers(text) or _dates(text) or [text]


def same_value(written: Any, cell: Any) -> bool:
    """Whether a cell that came back from a spreadsheet still holds the value that was written."""
    return readings(written)[0] in readings(cell) or is_damaged(cell)


def is_damaged(cell: Any) -> bool:
    """Whether this is what Excel leaves of a value that it misread, such as `1.23457E+18`, or `4-Mar` for `3-4`."""
    return isinstance(cell, str) and _DAMAGED.fullmatch(cell) is not None


def _numbers(text: str) -> list[str]:
    spellings = [text]
    if _DECIMAL_COMMA.fullmatch(text):
        spellings.append(text.replace(",", "."))
    numbers = []
    for spelling in spellings:
        if match := _NUMBER.fullmatch(spelling):
            sign, digits, exponent, percent = match.groups("")
            number = float(Decimal(sign + digits.replace(",", "") + exponent) / (100 if percent else 1))
            numbers.append(f"{round(number, 6) + 0.0:.15g}")  # a spreadsheet keeps at most 15 digits
    return numbers


def _dates(text: str) -> list[str]:
    """A date whose year comes last may have its day or its month first."""
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = map(int, match.groups()[:3])
        dates = [f"{year}-{month}-{day}", f"{month}/{day}/{year}", f"{day}/{month}/{year}"]
    elif match := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups()[:3])
        dates = [f"{first}/{second}/{year}", f"{year}-{first}-{second}", f"{year}-{second}-{first}"]
    elif text and (match := _CLOCK.fullmatch(text)):
        dates = [""]
    else:
        return []
    hour, minute, second_of_minute, half = match.groups("0")[-4:]
    hours = int(hour)
    if half in ("AM", "PM"):
        hours = hours % 12 + (12 if half == "PM" else 0)
    return [f"{date} {hours}:{int(minute)}:{int(second_of_minute)}" for date in dates]
