"""The state that all the clients of a session share."""

from __future__ import annotations

import asyncio
import json
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lexeval.errors import StoppedError
from lexeval.models.access import AccessOptions
from lexeval.models.base import Completion
from lexeval.models.budget import Budget
from lexeval.models.cache import Cache
from lexeval.models.claims import Claims
from lexeval.models.ledger import Ledger
from lexeval.models.open_batches import OpenBatches
from lexeval.models.prompt_cache import WarmPrefixes


class RetiredReplies:
    """The replies of runs that have left memory. They are in a temporary database, which is deleted when closed."""

    def __init__(self) -> None:
        self._db: sqlite3.Connection | None = None

    def add(self, replies: Mapping[str, Completion]) -> None:
        """Keep these replies, by their requests' keys."""
        if self._db is None:
            self._db = sqlite3.connect("")
            self._db.execute("CREATE TABLE replies (key TEXT PRIMARY KEY, reply TEXT, usd REAL)")
        rows = ((key, json.dumps(reply.to_json()), reply.usd or 0.0) for key, reply in replies.items())
        with self._db:
            self._db.executemany("INSERT OR IGNORE INTO replies VALUES (?, ?, ?)", rows)

    def get(self, key: str) -> Completion | None:
        """The reply with this key, if there is one."""
        if self._db is None:
            return None
        row = self._db.execute("SELECT reply, usd FROM replies WHERE key = ?", (key,)).fetchone()
        return Completion.from_json(json.loads(row[0]), row[1]) if row else None

    def drop(self, key: str) -> None:
        """Forget the reply with this key."""
        if self._db:
            with self._db:
                self._db.execute("DELETE FROM replies WHERE key = ?", (key,))

    def close(self) -> None:
        """Delete the database."""
        if self._db:
            self._db.close()
            self._db = None


@dataclass(slots=True)
class Shared:
    """What the clients under one budget have in common. Once `halt` is set, nothing more is sent."""

    access: AccessOptions
    budget: Budget
    cache: Cache
    claims: Claims
    batches: OpenBatches
    prefixes: WarmPrefixes = field(default_factory=WarmPrefixes)
    halt: StoppedError | None = None
    ledgers: list[Ledger] = field(default_factory=list)
    """The open ledgers, which count against the budget."""
    arm_ledgers: list[Ledger] = field(default_factory=list)
    """The ledgers of this command's arms, which use each other's replies and batches even with `--no-cache`."""
    retired: RetiredReplies = field(default_factory=RetiredReplies)
    """With `--no-cache`, the replies of this command's arms that are no longer in memory."""
    in_flight: dict[str, asyncio.Event] = field(default_factory=dict)
    """The requests that are being asked, by `SavedReplies.common_key`."""
    logprobs_wanted: set[str] = field(default_factory=set)
    """The requests that some arm will ask with log-probabilities, by `SavedReplies.common_key`."""
    can_wait: bool = False
    """Whether the jobs in progress can be put aside until a batch ends."""
    payers: set[Path] = field(default_factory=set)
    """The folders of the other runs whose batches were downloaded here."""

    def settle_batches(self) -> bool:
        """Record the batch results that have arrived since the last call, and return whether there were any."""
        charges = [charge for ledger in self.ledgers for charge in self.batches.settle(ledger)]
        for charge in charges:
            self.budget.book(charge.usd - charge.ticket.usd)
        return bool(charges)

    def retire(self, ledger: Ledger) -> None:
        """Drop a ledger from memory, and keep its replies available to the arms that come later."""
        if not self.access.cache:
            self.retired.add(ledger.replies)
        self.ledgers = [each for each in self.ledgers if each is not ledger]
        self.arm_ledgers = [each for each in self.arm_ledgers if each is not ledger]
        self.logprobs_wanted.clear()

    def close(self) -> None:
        """Close the databases, and give up every claim."""
        self.cache.close()
        self.claims.close()
        self.retired.close()
