"""Dates and periods as contracts spell them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from lexeval.contracts.extract.date_order import DateOrder, date_order
from lexeval.contracts.records import Period
from lexeval.documents.patterns import before, pattern

_MONTHS = str.split("january february march april may june july august september october november december")
_UNITS = str.split(
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_ORDINALS = str.split(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth"
)
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_VALUES = {
    **{word: value for words in (_UNITS, _ORDINALS) for value, word in enumerate(words, 1)},
    **{spelt: value * 10 for value, word in enumerate(_TENS, 2) for spelt in (word, f"{word[:-1]}ieth")},
}
_A_TEN = f"(?:{'|'.join(_TENS)})"
_TO_99 = rf"(?:{_A_TEN}(?:[-\s]{{0,2}}(?:{'|'.join(_UNITS[:9])}))?|{'|'.join(reversed(_UNITS))})"
NUMBER = rf"(?:\d{{1,3}}|(?:a|one|two|three)[-\s]hundred(?:(?: and)?[-\s]{{1,2}}{_TO_99})?|{_TO_99})"
ORDINAL = (
    rf"(?:\d{{1,2}} ?(?:s ?t|n ?d|r ?d|t ?h)|(?:{_A_TEN}[-\s]{{1,2}})?(?:{'|'.join(_ORDINALS)})|twentieth|thirtieth)"
)
_MONTH = rf"(?:{'|'.join(_MONTHS)}|(?:sept|{'|'.join(month[:3] for month in _MONTHS)})\.?)"
_DAY = rf"[_\[]{{0,4}}(?P<day>{ORDINAL}|\d{{1,2}})[_\]]{{0,4}}(?: ?\(\w{{1,4}}\))?"
_YEAR = re.compile(r"(?:19|20)\d\d(?!\d)")
_BEFORE_YEAR = (
    pattern(rf"(?<![^\W_])(?P<month>{_MONTH})_{{0,4}} ?(?:the )?{_DAY}(?: ?[,.] ?| (?:of )?)$"),
    pattern(
        rf"(?:(?<![\w.])|(?<=\bof)){_DAY}[-\s]{{0,2}}(?:day )?(?:of (?:the month of )?)?_{{0,4}}"
        rf"(?P<month>{_MONTH})_{{0,4}} ?[-,]? ?(?:in the year |of |a\.d\.,? )?$"
    ),
)
_NUMERIC = re.compile(r"(\d\d?(?:\d\d)?)([/.-]) ?(\d\d?)\2 ?(\d\d?(?:\d\d)?)(?![\d/-]|\.\d)")
_FILING_FOOTER = re.compile(r"Source: [^\n]{1,120}, $")  # added by a filing service, not by the parties
_PERIOD = pattern(
    rf"(?<![\d.,$])\b(?P<count>{NUMBER})\)?(?: ?[(\[](?:(?P<digits>\d{{1,3}})|[a-z\s-]{{3,30}})[)\]])?[\s-]{{0,3}}"
    rf"(?:,? ?(?:(?:but|and) not?|nor) more than {NUMBER}(?: ?\(\d+\))? )?"
    r"(?:(?:full|consecutive|calendar|contract|clear|additional|further|more|(?P<business>business|working)) ){0,2}"
    r"(?P<unit>year|month|week|day)s?\b"
)
_GAP = r"(?:_{2,40}|\[[^\[\]]{0,25}\]|[●•*]{1,5}|\.{4,40}|-{3,40}|x{2,4})"
BLANK = pattern(
    rf"(?:(?:the|this) )?(?:{_GAP}|(?:{_GAP} ?(?:th )?)?day of\b|{_MONTH} ?(?:{_GAP}|,? ?(?:19|20)\d\d)|, ?(?:19|20)|"
    rf"\d\d?\w{{0,2}} day of (?:{_GAP}|,))"
)


@dataclass(frozen=True, slots=True)
class DateMention:
    """A full date in a text. If its order is in doubt, `value` has the month first and `day_first` is the other."""

    start: int
    end: int
    value: date
    day_first: date | None = None


def number(spelt: str) -> int:
    """The value of "36", "3rd", "thirty-six" or "twenty-first"."""
    digits = re.match(r"\d+", spelt)
    if digits:
        return int(digits[0])
    hundreds, hundred, rest = spelt.lower().rpartition("hundred")
    below = sum(_VALUES.get(word, 0) for word in re.findall("[a-z]+?ty(?!-)|[a-z]+", rest))
    return below + (100 * (number(hundreds) or 1) if hundred else 0)


def find_periods(text: str, start: int, end: int) -> Iterator[tuple[re.Match[str], Period]]:
    """Each "ninety (90) days" or "two-year" in a stretch of text."""
    for match in _PERIOD.finditer(text, start, end):
        unit: Any = "business day" if match["business"] else match["unit"].lower()
        if count := number(match["digits"] or match["count"]):
            yield match, Period(count, unit)


def find_dates(text: str) -> list[DateMention]:
    """Every date that has a day, a month and a year, in order."""
    mentions = [*_written(text), *_numeric(text)]
    return sorted(mentions, key=lambda mention: mention.start)


def _written(text: str) -> Iterator[DateMention]:
    # Years are rare and quick to find, so the costly patterns only look just before them.
    for year in _YEAR.finditer(text):
        for rule in _BEFORE_YEAR:
            if match := rule.search(text, max(0, year.start() - 56), year.start()):
                month = next(n for n, name in enumerate(_MONTHS, 1) if name.startswith(match["month"][:3].casefold()))
                if day := _valid(int(year[0]), month, number(match["day"])):
                    yield DateMention(match.start(), year.end(), day)
                break


def _numeric(text: str) -> Iterator[DateMention]:
    """Dates in figures, in the order that the text uses. With dots, the day is first unless the text says otherwise."""
    matches = [
        match for match in _NUMERIC.finditer(text) if not re.match(r"[\w/.§-]", text[match.start() - 1 : match.start()])
    ]
    matches = [
        match
        for match in matches
        if len(match[1]) == 4 or len(match[4]) == 4 or (match[2] != "." and len(match[4]) == 2)
    ]
    readings = [(match, _readings(match)) for match in matches]
    own = [(match, days) for match, days in readings if not _FILING_FOOTER.search(before(text, match.start(), 130))]
    order = None
    if any(len(set(days.values())) > 1 for _, days in own):
        shown = {next(iter(days)) for _, days in own if len(days) == 1}
        if not shown and all(match[2] == "." for match, days in own if len(set(days.values())) > 1):
            shown = {"day first"}
        order = date_order(text, shown)
    for match, days in readings:
        if len(set(days.values())) == 1:
            yield DateMention(match.start(), match.end(), next(iter(days.values())))
        elif days and order:
            yield DateMention(match.start(), match.end(), days[order])
        elif days:
            is_footer = _FILING_FOOTER.search(before(text, match.start(), 130))
            yield DateMention(match.start(), match.end(), days["month first"], None if is_footer else days["day first"])


def _readings(match: re.Match[str]) -> dict[DateOrder, date]:
    """The date that the figures give in each order in which they give one."""
    first, second, last = int(match[1]), int(match[3]), int(match[4])
    year = last if last > 99 else last + (1900 if last >= 70 else 2000)
    days: dict[DateOrder, date | None]
    if len(match[1]) == 4:
        days = {"month first": _valid(first, second, last), "day first": _valid(first, second, last)}
    else:
        days = {"month first": _valid(year, first, second), "day first": _valid(year, second, first)}
    return {order: day for order, day in days.items() if day}


def _valid(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day) if 1900 <= year < 2100 else None
    except ValueError:
        return None
