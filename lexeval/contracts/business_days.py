"""Counting business days, with the public holidays of the place whose law governs a contract."""

from __future__ import annotations

from datetime import date, timedelta
from functools import cache
from typing import TYPE_CHECKING

from lexeval.contracts.records import Period

if TYPE_CHECKING:
    from holidays import HolidayBase

_DEFAULT_PLACE = "United States"
_COUNTRIES_WITH_REGIONAL_LAW = ("US", "CA", "AU", "GB")
_LIBRARY_NAMES = {
    "England and Wales": "England",
    "People's Republic of China": "China",
    "Czech Republic": "Czechia",
    "Newfoundland": "Newfoundland and Labrador",
    "Isle of Man": "IM",
}


def last_day_for_notice(notice: Period, end: date, law: str | None) -> date:
    """Count a period of notice back from the end of a term."""
    if notice.unit != "business day":
        return end - notice.delta
    calendars = _calendars(holiday_place(law))
    day, remaining = end, notice.count
    while remaining:
        day -= timedelta(1)
        if day.weekday() < 5 and all(calendar.is_working_day(day) for calendar in calendars):
            remaining -= 1
    return day


def holiday_place(law: str | None) -> str:
    """The place whose holidays are used: that of the governing law, or the United States if it has no calendar."""
    return law if law and _calendars(law) else _DEFAULT_PLACE


@cache
def _calendars(place: str) -> tuple[HolidayBase, ...]:
    """A country's calendar, or those of a region and its country. A state's own calendar may omit federal holidays."""
    from holidays import country_holidays

    name = _LIBRARY_NAMES.get(place, place)
    for code in _COUNTRIES_WITH_REGIONAL_LAW:
        country = country_holidays(code)
        if name in country.subdivisions_aliases:
            return country, country_holidays(code, subdiv=name)
    try:
        return (country_holidays(name.replace(" ", "")),)
    except NotImplementedError:
        return ()
