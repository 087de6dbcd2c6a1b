"""Contracts as rows, as CSV and as a calendar of deadlines."""

import textwrap
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from lexeval._support.display import csv_text, printable
from lexeval._support.outputs import Target
from lexeval.contracts.current import AsOf, CurrentTerm, current_term
from lexeval.contracts.options import PathName
from lexeval.contracts.records import Contract, Dates, DateStyle, Term
from lexeval.contracts.store.reader import Store
from lexeval.contracts.store.schema import FILE_NAME
from lexeval.errors import InputError

_REMINDER = timedelta(days=14)


def rows(
    store: Store, contracts: Sequence[Contract], as_of: AsOf = None, style: DateStyle = "iso"
) -> list[dict[str, Any]]:
    """A row of plain values for each contract: its own facts, then its family's as of a day."""
    pairs = zip(contracts, store.current_terms(contracts, as_of), strict=True)
    return [contract.to_dict(style) | now.to_dict(style) for contract, now in pairs]


def write_csv(
    store: Store, contracts: Iterable[Contract], path: PathName, *, as_of: AsOf = None, style: DateStyle = "iso"
) -> Path:
    """Write one row for each contract to a CSV file that a spreadsheet opens safely.

    Args:
        store: The store that contains the contracts.
        contracts: The contracts to write. A fact that is a list is joined with semicolons.
        path: The file to write.
        as_of: Count amendments and renewals up to this day. The default is today.
        style: "iso" writes dates as YYYY-MM-DD, and "dmy" as DD/MM/YYYY.

    Returns:
        The path of the file.
    """
    blank = Contract("", None, "other", Dates(), (), Term(), ())
    header = blank.to_dict() | current_term([blank]).to_dict()
    lines = []
    for row in rows(store, list(contracts), as_of, style):
        lines.append(["; ".join(cell) if isinstance(cell, list) else cell for cell in row.values()])
    marked = "\ufeff" + csv_text([header, *lines])  # the mark tells Excel that it is UTF-8
    return _target(path, "contracts --csv").write(marked)


def write_calendar(terms: Iterable[CurrentTerm], path: PathName) -> Path:
    """Write each future notice deadline and end of term as an all-day event in an iCalendar file.

    Args:
        terms: Current terms, such as those that `Store.due` returns.
        path: The file to write.

    Returns:
        The path of the file.
    """
    return _target(path, "contracts due --ics").write(calendar_of(terms))


def calendar_of(terms: Iterable[CurrentTerm]) -> bytes:
    """The content of that file."""
    from icalendar import Alarm, Calendar, Event

    calendar = Calendar({"prodid": "-//lexeval//contracts//EN", "version": "2.0"})
    for now in terms:
        name = f"{now.master.title or now.master.source} ({sides(now.master)})"
        quotes = dict.fromkeys(
            textwrap.shorten(ground.passage.text, 800) for ground in now.grounds if ground.fact != "law"
        )
        about = [f"The term ends on {now.end}: {now.summary}.", *quotes, *now.notes, f"From {now.master.source}"]
        for kind, day, what in (("notice", now.notice_deadline, "Last day for notice"), ("end", now.end, "Term ends")):
            if day is None or day < now.as_of:
                continue
            event, alarm = Event(), Alarm()
            # The same for every export, so that importing the file again updates its events.
            event.add("uid", f"{now.master.id}-{kind}-{now.end}@lexeval")
            event.add("dtstamp", datetime.now(UTC))
            event.add("dtstart", day)
            event.add("dtend", day + timedelta(1))
            event.add("transp", "TRANSPARENT")
            event.add("summary", printable(f"{what}: {name}"))
            event.add("description", printable("\n\n".join(about)))
            if kind == "notice":
                alarm.update(action="DISPLAY", description=event["summary"])
                alarm.add("trigger", -_REMINDER)
                event.add_component(alarm)
            calendar.add_component(event)
    return bytes(calendar.to_ical())


def sides(contract: Contract) -> str:
    """The first two parties, with funds last, and how many more there are."""
    names = [party.name for party in sorted(contract.parties, key=lambda party: party.role == "fund")]
    return "; ".join(names[:2]) + (f" +{len(names) - 2}" if len(names) > 2 else "")


def _target(path: PathName, command: str) -> Target:
    if (
        Path(path).name.lower().startswith(FILE_NAME)
    ):  # also a journal that is not there now, and that SQLite would read
        raise InputError(f"{path} is the name of a store's own file. Give another name.")
    return Target(Path(path).expanduser(), command)
