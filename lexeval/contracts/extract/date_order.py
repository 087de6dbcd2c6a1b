"""Whether a contract writes the day or the month first in a date such as 03/04/2024."""

import re
from typing import Literal

from lexeval.contracts.extract.law import american_places, places_named, read_law

DateOrder = Literal["day first", "month first"]

_STATED: dict[DateOrder, re.Pattern[str]] = {
    "day first": re.compile(r"(?i)\b(?:dd?|day)[\s/.,-]{1,3}(?:mm?|month)[\s/.,-]{1,3}(?:and )?(?:yy|year)"),
    "month first": re.compile(r"(?i)\b(?:mm?|month)[\s/.,-]{1,3}(?:dd?|day)[\s/.,-]{1,3}(?:and )?(?:yy|year)"),
}
_ABOUT_DATES = re.compile(
    r"(?i)\bdates\b[^.;]{0,80}\b(?:format|convention|notation|style|(?:day|month)\s+(?:first|before))\b|"
    r"\bdate\s+(?:format|convention|notation)"
)
_NAMED: dict[DateOrder, re.Pattern[str]] = {
    "day first": re.compile(r"\b(?:U\.?K|British|European|Australian|day\s+(?:first|before))\b"),
    "month first": re.compile(r"\b(?:U\.?S|United\s+States|American|month\s+(?:first|before))\b"),
}
# These places use both orders, or write the year first.
_NO_USUAL_ORDER = str.split(
    "Canada, Alberta, British Columbia, Manitoba, New Brunswick, Newfoundland, Nova Scotia, Ontario, Quebec, "
    "Saskatchewan, Hungary, Japan, Kenya, Marshall Islands, Panama, People's Republic of China, Philippines, "
    "Puerto Rico, South Africa, South Korea, Taiwan",
    ", ",
)
_OPENING = 1500  # characters, which hold the parties and where they are from


def date_order(text: str, shown: set[DateOrder]) -> DateOrder | None:
    """Return the order that a contract states, shows or has from its jurisdiction, or None if that is in doubt.

    Args:
        text: The contract.
        shown: The orders of its dates that can be read in only one way, such as 25/04/2024.
    """
    stated = {order for order, rule in _STATED.items() if rule.search(text)}
    statement = _ABOUT_DATES.search(text)
    if statement and not stated:
        words = text[max(0, statement.start() - 20) : statement.end() + 20]
        stated = {order for order, rule in _NAMED.items() if rule.search(words)}
    if stated or shown:
        return _only(set(stated or shown))
    if statement:
        return None  # it says something about its dates, which may overrule its jurisdiction

    law = read_law(text)
    orders = {_order_in(place) for place in places_named(text[:_OPENING])}
    if law:
        # A party from a place with the other order may have written the date in its own way.
        return _only({_order_in(law.value), *(orders - {None})})
    if "£" in text or "€" in text:
        orders.add("day first")
    return _only(orders or {_order_in(place) for place in places_named(text)})


def _order_in(place: str) -> DateOrder | None:
    if place in _NO_USUAL_ORDER or not places_named(place):
        return None
    return "month first" if place in american_places() else "day first"


def _only(orders: set[DateOrder | None]) -> DateOrder | None:
    return next(iter(orders)) if len(orders) == 1 else None
