"""Replies already paid for, shared by every run and process of one user."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from lexeval._support.files import private_file, shallow
from lexeval._support.home import home
from lexeval.errors import SetupError, StoppedError
from lexeval.models.base import Completion, Request

FORMAT = 1
_TABLES = """
CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT, ticket TEXT, usd REAL);
CREATE TABLE IF NOT EXISTS batch_requests (
    ticket TEXT PRIMARY KEY, key TEXT, batch TEXT, usd REAL, cost REAL, billed INTEGER
);
CREATE INDEX IF NOT EXISTS open_requests ON batch_requests (key) WHERE cost IS NULL;
CREATE INDEX IF NOT EXISTS requests_by_batch ON batch_requests (batch);
CREATE TABLE IF NOT EXISTS batch_notes (batch TEXT, name TEXT, value TEXT, PRIMARY KEY (batch, name));
CREATE TABLE IF NOT EXISTS batch_files (model TEXT, file TEXT, PRIMARY KEY (model, file));
"""
"""The batch tables are for `OpenBatches`. A request's `usd` is its worst case, and `cost` is null until it ends."""


def request_key(identity: Mapping[str, Any], request: Request) -> str:
    """A digest of the server, the model, the messages and every parameter."""
    # Unset parameters are left out, so that adding one to `Request` leaves the saved keys valid.
    asked = {name: value for name, value in shallow(request).items() if value is not None and name != "grows"}
    asked["messages"] = [{"role": message.role, "content": message.content} for message in request.messages]
    if request.temperature is not None:
        asked["temperature"] = float(request.temperature)
    if request.ranking:
        asked["ranking"] = asdict(request.ranking)
    return hashlib.sha256(json.dumps([identity, asked], sort_keys=True).encode()).hexdigest()[:40]


@dataclass(frozen=True, slots=True)
class Saved:
    """A reply, with the attempt that paid for it."""

    reply: Completion
    ticket: str
    usd: float


class Cache:
    """An SQLite file in the user's cache folder, opened at first use."""

    def __init__(self) -> None:
        self.path = home() / "answers.sqlite"

    @cached_property
    def _database(self) -> sqlite3.Connection:
        from filelock import FileLock

        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        if not self.path.exists():  # closing a file drops this process's SQLite locks on it
            os.close(private_file(self.path))
        if (mode := self.path.stat().st_mode) & 0o007:  # a group that was let in keeps its rights
            with suppress(OSError):
                self.path.chmod(mode & 0o700)
        with FileLock(self.path.with_suffix(".lock")):  # SQLite does not wait for a switch to WAL
            database = sqlite3.connect(self.path, timeout=60, isolation_level=None, check_same_thread=False)
            if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                raise SetupError(f"{self.path} was written by a newer lexeval. Upgrade, or set LEXEVAL_HOME.")
            database.executescript(
                f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA user_version = {FORMAT}; {_TABLES}"
            )
        return database

    def get(self, key: str, *, strict: bool = True) -> Saved | None:
        """The reply saved for a request. Unless `strict`, a damaged one counts as none."""
        rows = self.read("SELECT reply, ticket, usd FROM replies WHERE key = ?", key)
        if not rows:
            return None
        stored, ticket, usd = rows[0]
        try:
            reply = Completion.from_json(json.loads(stored), float(usd))
        except (ValueError, TypeError, KeyError):
            if not strict:
                return None
            raise SetupError(
                f"the answer cache {self.path} holds a damaged reply. Add --no-cache to ask again, or delete the file."
            ) from None
        return Saved(reply, ticket, usd) if reply else None

    def knows_any(self, keys: Collection[str]) -> bool:
        """Whether any of these requests has a saved reply or is in an open batch."""
        listed = ", ".join(f"?{number}" for number in range(1, len(keys) + 1))
        query = (
            f"SELECT 1 FROM replies WHERE key IN ({listed}) "
            f"UNION ALL SELECT 1 FROM batch_requests WHERE key IN ({listed}) AND cost IS NULL LIMIT 1"
        )
        return bool(self.read(query, *keys))

    def put(self, key: str, saved: Saved) -> None:
        """Save a reply."""
        row = (key, json.dumps(saved.reply.to_json()), saved.ticket, saved.usd)
        self.write("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?)", [row])

    def drop(self, key: str) -> None:
        """Forget a reply."""
        self.write("DELETE FROM replies WHERE key = ?", [(key,)])

    def read(self, query: str, *values: object) -> list[Any]:
        """The rows that a query selects."""
        try:
            return self._database.execute(query, values).fetchall()
        except (sqlite3.Error, OSError) as error:
            raise SetupError(
                f"cannot use the answer cache {self.path} ({getattr(error, 'strerror', None) or error}). Make its "
                "folder writable, move the file away, or set LEXEVAL_HOME to another folder."
            ) from None

    def write(self, statement: str, rows: Sequence[tuple[object, ...]]) -> None:
        """Run a statement for each row, in one transaction."""
        try:
            with self._database as database:
                database.execute("BEGIN IMMEDIATE")
                database.executemany(statement, rows)
        except (sqlite3.Error, OSError) as error:
            raise StoppedError(
                f"cannot write the answer cache {self.path} ({error}). Free some space and run it again; what was "
                "saved is kept."
            ) from None

    def close(self) -> None:
        """Close the file, if it was opened."""
        if database := self.__dict__.pop("_database", None):
            database.close()
