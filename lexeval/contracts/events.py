"""Deadlines as iCalendar events."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from typing import TYPE_CHECKING

from lexeval._support.display import printable
from lexeval.contracts.current import CurrentTerm
from lexeval.contracts.records import sides
from lexeval.contracts.store.reader import Store
from lexeval.errors import InputError

if TYPE_CHECKING:
    from icalendar import Component

_REMINDER = timedelta(days=14)
_EPOCH = datetime(2020, 1, 1, tzinfo=UTC)


def calendar_file(events: Iterable[Component]) -> bytes:
    """The content of an iCalendar file with these events."""
    from icalendar import Calendar

    calendar = Calendar({"prodid": "-//lexeval//contracts//EN", "version": "2.0"})
    for event in events:
        calendar.add_component(event)
    return bytes(calendar.to_ical())


def events_of(now: CurrentTerm) -> dict[str, Component]:
    """A contract's next notice deadline and end of term, by UID.

    A UID holds no date, so that importing a later file moves the event and does not add a second one.
    """
    from icalendar import Alarm

    if now.status == "ended":
        return {}
    name = f"{now.master.title or now.master.source} ({sides(now.master)})"
    if now.read_by_model:
        name += " [read by a model]"
    events = {}
    for kind, day, what in (("notice", now.next_notice_deadline, "Last day for notice"), ("end", now.end, "Term ends")):
        if day is None:
            continue
        uid = f"{now.master.id}-{kind}@lexeval"
        events[uid] = event = _event(uid, day, f"{what}: {name}")
        event.add("description", printable(_description(now)))
        if kind == "notice":
            alarm = Alarm()
            alarm.update(action="DISPLAY", description=event["summary"])
            alarm.add("trigger", -_REMINDER)
            event.add_component(alarm)
    return events


def corrections(earlier_file: bytes, store: Store, as_of: date) -> dict[str, Component]:
    """By UID, the events that move or cancel those future events of an earlier file which no longer hold."""
    from icalendar import Calendar

    known = set(store.ids())
    corrected: dict[str, Component] = {}
    for old in Calendar.from_ical(earlier_file).walk("VEVENT"):
        uid, day = str(old["uid"]), old.decoded("dtstart")
        contract_id = uid.partition("-")[0]
        if day < as_of:
            continue
        if contract_id not in known:
            contract_id = _edited_contract(old, store)
            if not contract_id:
                continue  # it is from another store, where it may still hold
        current = events_of(store.current_term(contract_id, as_of))
        if uid not in current:
            corrected[uid] = _event(uid, day, str(old["summary"]))
            corrected[uid].add("description", str(old.get("description", "")).rpartition("\n")[2])
            corrected[uid].add("status", "CANCELLED")
            corrected |= current
        elif current[uid].decoded("dtstart") != day:
            corrected[uid] = current[uid]
    return corrected


def _edited_contract(event: Component, store: Store) -> str:
    """The id that an event's file has had since it was edited. It is empty if the store has no such file."""
    file_name = str(event.get("description", "")).rpartition("\n")[2].removeprefix("From ")
    try:
        return store.find(file_name).id
    except InputError:
        return ""


def _event(uid: str, day: date, summary: str) -> Component:
    from icalendar import Event

    written = datetime.now(UTC)
    event = Event()
    event.add("uid", uid)
    event.add("dtstamp", written)
    event.add("sequence", int((written - _EPOCH).total_seconds()))  # an update needs a higher number than before
    event.add("dtstart", day)
    event.add("dtend", day + timedelta(1))
    event.add("transp", "TRANSPARENT")
    event.add("summary", printable(summary))
    return event


def _description(now: CurrentTerm) -> str:
    lines = [f"The term ends on {now.end}: {now.summary}."]
    if now.next_notice_deadline and now.next_notice_deadline != now.notice_deadline:
        lines.append(f"Its notice deadline passed on {now.notice_deadline}. The next is {now.next_notice_deadline}.")
    if now.holidays:
        lines.append(f"Business days leave out the public holidays of {now.holidays}.")
    if now.read_by_model:
        lines.append(f"These facts were read by a model: {', '.join(now.read_by_model)}.")
    passages = [ground.passage for ground in now.grounds if ground.fact != "law"]
    if now.check and now.check.passage:
        passages.append(now.check.passage)
    quotations = dict.fromkeys(textwrap.shorten(passage.text, 800) for passage in passages)
    return "\n\n".join([*lines, *quotations, *now.notes, f"From {now.master.source}"])
