"""One run's ledger. Every attempt is recorded before it is sent, and closed with its cost and its reply."""

from __future__ import annotations

import math
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lexeval._support.files import append_journal, read_journal
from lexeval.errors import DataError
from lexeval.models.base import Completion
from lexeval.models.meter import Excess

FORMAT = 1
FILE = "ledger.jsonl"


@dataclass(frozen=True, slots=True)
class Ticket:
    """An attempt whose cost is not known yet."""

    id: str
    key: str
    usd: float
    batch: str = ""


@dataclass(frozen=True, slots=True)
class Spend:
    """A run's money. `lost` is reserved for attempts that may have been billed, and `pending` for open batches."""

    answers_usd: float = 0.0
    """What replies say was billed, failed ones included."""
    lost_usd: float = 0.0
    lost_requests: int = 0
    pending_usd: float = 0.0
    requests: int = 0
    unmetered_requests: int = 0
    """Replies that reported no usage, and are in `answers_usd` at their worst case."""

    @property
    def usd(self) -> float:
        """All that counts as spent."""
        return self.answers_usd + self.lost_usd


class Ledger:
    """The account in a folder, or with none, in memory alone."""

    def __init__(self, folder: Path | None = None) -> None:
        self.path = folder / FILE if folder else None
        self.replies: dict[str, Completion] = {}
        self.open: dict[str, Ticket] = {}
        self.batches: dict[str, dict[str, str]] = {}
        self.batched: dict[str, Ticket] = {}
        """The open attempts that are in a batch, by key."""
        self.excess: dict[str, Excess] = {}
        self.on_restore: Callable[[float], None] = lambda usd: None
        self.closed_usd = 0.0
        """What has certainly been billed so far. It is a running total of `spend.answers_usd`."""
        self._paid: list[float] = []
        self._lost: list[float] = []
        self._requests = self._unmetered = 0
        for record in read_journal(self.path) if self.path else ():
            try:
                newer = record.get("format", FORMAT) > FORMAT
                if not newer:
                    self._apply(record)
            except (KeyError, TypeError, ValueError):
                raise DataError(f"{self.path} holds a line that lexeval did not write. Choose another --out.") from None
            if newer:
                raise DataError(f"{self.path} was written by a newer lexeval. Upgrade lexeval.")

    @property
    def spend(self) -> Spend:
        """The sums so far. An attempt never closed, as after a kill, counts at its worst case."""
        lost = self._lost + [ticket.usd for ticket in self.open.values() if not ticket.batch]
        pending = math.fsum(ticket.usd for ticket in self.open.values() if ticket.batch)
        return Spend(math.fsum(self._paid), math.fsum(lost), len(lost), pending, self._requests, self._unmetered)

    def reserve(
        self, attempts: Sequence[tuple[str, float]], batch: str = "", *, baseline: bool = False
    ) -> list[Ticket]:
        """Record attempts that are about to be sent. Each is a request's key and its worst case in US dollars.

        A `baseline` sends nothing, so its attempts are not counted as requests.
        """
        tickets = [Ticket(uuid.uuid4().hex[:16], key, usd, batch) for key, usd in attempts]
        shared: dict[str, Any] = {"batch": batch}
        if baseline:
            shared["baseline"] = True
        self._enter(*({"format": FORMAT, "reserve": t.id, "key": t.key, "usd": t.usd, **shared} for t in tickets))
        return tickets

    def settle(self, ticket: Ticket, usd: float, reply: Completion | None = None, *, billed: bool = False) -> None:
        """Close an attempt. A cost with no reply is only presumed, unless the server said that it was `billed`."""
        record = {"settle": ticket.id, "key": ticket.key, "usd": usd, "reply": reply and reply.to_json()}
        self._enter(record | {"billed": True} if billed else record)

    def note_batch(self, batch: str, **ids: str) -> None:
        """Record what the server calls a batch and its file."""
        self._enter({"batch": batch, "ids": ids})

    def note_excess(self, model: str, excess: Excess) -> None:
        """Record that the server bills this model past the bound, so that a resumed run allows for it."""
        self._enter({"excess": excess, "model": model})

    def restore(self, usd: float, requests: int) -> None:
        """Enter spending that a run's saved answers show and this account has lost. It counts against the cap."""
        self._enter({"format": FORMAT, "restore": requests, "usd": usd})
        self.on_restore(usd)

    def forget(self, key: str) -> None:
        """Have a request sent again, in spite of its reply."""
        self._enter({"forget": key})

    def _enter(self, *records: Mapping[str, Any]) -> None:
        if self.path:
            append_journal(self.path, *records)
        for record in records:
            self._apply(record)

    def _apply(self, record: Mapping[str, Any]) -> None:
        if "reserve" in record:
            ticket = Ticket(record["reserve"], record["key"], float(record["usd"]), record["batch"])
            self.open[ticket.id] = ticket
            if not record.get("baseline"):
                self._requests += 1
            if ticket.batch:
                self.batched[ticket.key] = ticket
        elif "settle" in record:
            self._close(record["settle"], record["key"], float(record["usd"]), record["reply"], "billed" in record)
        elif "ids" in record:
            self.batches.setdefault(record["batch"], {}).update(record["ids"])
        elif "excess" in record:
            self.excess[record["model"]] = Excess(*record["excess"])
        elif "restore" in record:
            self._pay(float(record["usd"]))
            self._requests += int(record["restore"])
        elif "forget" in record:
            self.replies.pop(record["forget"], None)

    def _pay(self, usd: float) -> None:
        self._paid.append(usd)
        self.closed_usd += usd

    def _close(self, ticket: str, key: str, usd: float, reply: Mapping[str, Any] | None, billed: bool) -> None:
        if (closed := self.open.pop(ticket, None)) and closed.batch:
            self.batched.pop(key, None)
        if answer := reply and Completion.from_json(reply, usd):
            self.replies[key] = answer
            self._pay(usd)
            self._unmetered += bool(usd and not answer.usage)
        elif billed:
            self._pay(usd)
        elif usd:
            self._lost.append(usd)
