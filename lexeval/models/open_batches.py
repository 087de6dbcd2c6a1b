"""The batches that runs have submitted, kept in the answer cache so that no other run submits their requests again.

The run that submits a batch pays for it. Any run that needs one of its replies may download the results. That run
saves the replies and what each request cost, and the paying run's ledger is settled from those.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from lexeval.models.cache import Cache
from lexeval.models.ledger import Ledger, Ticket


class Charge(NamedTuple):
    """What one request of a batch cost. Unless `billed`, the server did not say, and this is the worst case."""

    ticket: Ticket
    usd: float
    billed: bool


class OpenBatches:
    """A batch has the name that its ledger gave it, and the notes of `Ledger.batches`."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def holding(self, key: str) -> str | None:
        """The name of an open batch that has this request."""
        rows = self._cache.read("SELECT batch FROM batch_requests WHERE key = ? AND cost IS NULL LIMIT 1", key)
        return rows[0][0] if rows else None

    def tickets(self, name: str) -> list[Ticket]:
        """The requests of a batch that has not been downloaded yet."""
        rows = self._cache.read("SELECT ticket, key, usd FROM batch_requests WHERE batch = ? AND cost IS NULL", name)
        return [Ticket(ticket, key, usd, name) for ticket, key, usd in rows]

    def notes(self, name: str) -> dict[str, str]:
        """What is known about a batch, such as the server's `id` for it."""
        return dict(self._cache.read("SELECT name, value FROM batch_notes WHERE batch = ?", name))

    def note(self, name: str, notes: Mapping[str, str]) -> None:
        """Add to what is known about a batch."""
        rows = [(name, *note) for note in notes.items()]
        self._cache.write("INSERT OR REPLACE INTO batch_notes VALUES (?, ?, ?)", rows)

    def publish(self, ledger: Ledger, tickets: Sequence[Ticket]) -> None:
        """Make these requests of a ledger's open batches known to other runs."""
        for name in {ticket.batch for ticket in tickets}:
            self.note(name, ledger.batches[name])
            if ledger.path:
                self.note(name, {"folder": str(ledger.path.parent.resolve())})
        rows = [(ticket.id, ticket.key, ticket.batch, ticket.usd) for ticket in tickets]
        self._cache.write("INSERT OR IGNORE INTO batch_requests VALUES (?, ?, ?, ?, NULL, NULL)", rows)

    def close(self, charges: Iterable[Charge]) -> None:
        """Record what a batch's requests cost. Their replies must be in the cache already."""
        rows = [(charge.usd, charge.billed, charge.ticket.id) for charge in charges]
        self._cache.write("UPDATE batch_requests SET cost = ?, billed = ? WHERE ticket = ?", rows)

    def settle(self, ledger: Ledger) -> list[Charge]:
        """Enter in a ledger the results of its batches, whichever run downloaded them."""
        charges = []
        for name in {ticket.batch for ticket in ledger.batched.values()}:
            query = "SELECT ticket, cost, billed FROM batch_requests WHERE batch = ? AND cost IS NOT NULL"
            closed = [row for row in self._cache.read(query, name) if row[0] in ledger.open]
            if closed and self.notes(name).get("answered"):
                ledger.note_batch(name, answered="yes")
            for ticket_id, usd, billed in closed:
                ticket = ledger.open[ticket_id]
                saved = self._cache.get(ticket.key, strict=False)
                if saved and saved.ticket == ticket.id:
                    ledger.settle(ticket, usd, saved.reply)
                else:
                    ledger.settle(ticket, usd, billed=bool(billed))
                charges.append(Charge(ticket, usd, bool(billed)))
        return charges

    def folder(self, name: str) -> Path | None:
        """Where the run that pays for a batch was last seen."""
        folder = self.notes(name).get("folder")
        return Path(folder) if folder else None

    def files_to_delete(self, identity: Mapping[str, object]) -> list[str]:
        """The files at this model's server that are no longer needed."""
        rows = self._cache.read("SELECT file FROM batch_files WHERE model = ?", _text(identity))
        return [file for (file,) in rows]

    def mark_for_deletion(self, identity: Mapping[str, object], files: Iterable[str]) -> None:
        """Remember files until the server has deleted them."""
        self._cache.write("INSERT OR IGNORE INTO batch_files VALUES (?, ?)", [(_text(identity), f) for f in files])

    def mark_deleted(self, identity: Mapping[str, object], file: str) -> None:
        """Forget a file that the server no longer has."""
        self._cache.write("DELETE FROM batch_files WHERE model = ? AND file = ?", [(_text(identity), file)])


def _text(identity: Mapping[str, object]) -> str:
    return json.dumps(identity, sort_keys=True)
