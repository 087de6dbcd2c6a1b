"""Contracts as rows, as CSV and as a calendar of deadlines."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from lexeval._support.display import csv_text
from lexeval._support.outputs import Target
from lexeval.contracts.current import AsOf, CurrentTerm, current_term, read_day
from lexeval.contracts.events import calendar_file, corrections, events_of
from lexeval.contracts.options import PathName
from lexeval.contracts.records import Contract, Dates, DateStyle, Term
from lexeval.contracts.store.reader import Store
from lexeval.contracts.store.schema import FILE_NAME
from lexeval.errors import InputError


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


def write_calendar(
    terms: Iterable[CurrentTerm], path: PathName, *, store: Store | None = None, as_of: AsOf = None
) -> Path:
    """Write each contract's next notice deadline and end of term as all-day events in an iCalendar file.

    Args:
        terms: Current terms, such as those that `Store.due` returns.
        path: The file to write.
        store: The store of these terms. If it is given, the future events of the file that is replaced are checked
            against it, and those that no longer hold are moved or cancelled.
        as_of: The day on which those events are checked. The default is today.

    Returns:
        The path of the file.
    """
    target = _target(path, "contracts due --ics")
    events = {uid: event for now in terms for uid, event in events_of(now).items()}
    if store is not None and target.is_ours:
        events = corrections(target.path.read_bytes(), store, read_day(as_of)) | events
    return target.write(calendar_file(events.values()))


def calendar_of(terms: Iterable[CurrentTerm]) -> bytes:
    """The content of that file."""
    return calendar_file(event for now in terms for event in events_of(now).values())


def _target(path: PathName, command: str) -> Target:
    if (
        Path(path).name.lower().startswith(FILE_NAME)
    ):  # also a journal that is not there now, and that SQLite would read
        raise InputError(f"{path} is the name of a store's own file. Give another name.")
    return Target(Path(path).expanduser(), command)
