"""The store's tables, and opening them."""

import os
import sqlite3
from pathlib import Path

from lexeval._support.files import private_file
from lexeval.errors import DataError

FILE_NAME = "contracts.sqlite"
VERSION = 3
CLAUSE_BITS = 16  # a clause's row in the index is its contract's row, shifted, plus its number
INDEX_COLUMNS = "title, body, tokenize='porter unicode61', content=''"

_TABLES = f"""
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE files (path TEXT PRIMARY KEY, signature TEXT NOT NULL);
CREATE TABLE retired (id TEXT PRIMARY KEY);
CREATE TABLE contracts (
    n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, rules INTEGER NOT NULL, kind TEXT NOT NULL, title TEXT,
    amends TEXT, dated TEXT, effective TEXT, master_date TEXT, synthetic INTEGER NOT NULL, master_id TEXT,
    day TEXT NOT NULL, pushed INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX contracts_by_day ON contracts (day, id, kind);
CREATE INDEX contracts_by_master ON contracts (master_id);
CREATE TABLE facts (n INTEGER PRIMARY KEY REFERENCES contracts ON DELETE CASCADE, json TEXT NOT NULL);
CREATE TABLE texts (
    n INTEGER PRIMARY KEY REFERENCES contracts ON DELETE CASCADE, clauses TEXT NOT NULL, text TEXT NOT NULL
);
CREATE TABLE sources (
    path TEXT NOT NULL, position INTEGER NOT NULL, n INTEGER NOT NULL REFERENCES contracts ON DELETE CASCADE,
    json TEXT NOT NULL, parties TEXT NOT NULL, PRIMARY KEY (path, position)
);
CREATE INDEX sources_by_contract ON sources (n, path, position);
CREATE TABLE parties (
    n INTEGER NOT NULL REFERENCES contracts ON DELETE CASCADE, key TEXT NOT NULL, role TEXT NOT NULL,
    name TEXT NOT NULL, PRIMARY KEY (n, key)
) WITHOUT ROWID;
CREATE INDEX parties_by_key ON parties (key, role, n);
CREATE TABLE spellings (key TEXT PRIMARY KEY, entity TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX spellings_by_entity ON spellings (entity);
CREATE TABLE entities (
    entity TEXT NOT NULL, role TEXT NOT NULL, name TEXT NOT NULL, contracts INTEGER NOT NULL, PRIMARY KEY (entity, role)
) WITHOUT ROWID;
CREATE VIRTUAL TABLE clause_index USING fts5({INDEX_COLUMNS});
"""
# Version 2 also has more in `facts.json`, which `writer.refresh` rewrites from the texts.
_READINGS = """
CREATE TABLE readings (id TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX contracts_by_rules ON contracts (rules);
"""
_SUCCESSORS = """
CREATE TABLE successors (
    id TEXT NOT NULL, successor_id TEXT NOT NULL, certain INTEGER NOT NULL, passage TEXT NOT NULL,
    PRIMARY KEY (id, successor_id)
) WITHOUT ROWID;
"""
_STEPS = (_TABLES, _READINGS, _SUCCESSORS)


def connect(folder: Path, *, write: bool = False) -> sqlite3.Connection:
    """Open a store's database; a writer makes it if it is new."""
    file = folder / FILE_NAME
    missing = DataError(
        f"no contract store in {folder}. Make one with `lexeval contracts ingest PATH --store {folder}`."
    )
    if not write and not file.is_file():
        raise missing
    try:
        if write:
            os.close(private_file(file))  # SQLite gives its journals the mode of the database
        # Where no journal can be made beside the file, as on a read-only share, nothing else writes to it either.
        frozen = not os.access(folder, os.W_OK) and not Path(f"{file}-wal").exists()
        mode = "rw" if write else "ro&immutable=1" if frozen else "ro"
        db = sqlite3.connect(f"{file.resolve().as_uri()}?mode={mode}", uri=True, check_same_thread=False, timeout=30)
        stored_version = version(db)
        if write and stored_version <= VERSION:
            db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;")
            migrate(db)
    except (OSError, sqlite3.OperationalError) as error:
        reason = getattr(error, "strerror", error)
        raise DataError(f"cannot open {file} as a contract store: {reason}. Choose another --store folder.") from None
    except sqlite3.DatabaseError as error:
        raise damaged(folder, error) from None
    if stored_version > VERSION or not (stored_version or write):
        db.close()
        if not stored_version:
            raise missing
        raise DataError(
            f"{folder} was written by a newer lexeval (store format {stored_version}, not {VERSION}). Upgrade lexeval."
        )
    return db


def version(db: sqlite3.Connection) -> int:
    """The format of a store; 0 for an empty database."""
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: sqlite3.Connection) -> None:
    """Add the tables that a store lacks."""
    db.execute("PRAGMA foreign_keys=ON")
    if steps := _STEPS[version(db) :]:
        db.executescript(f"BEGIN; {''.join(steps)} PRAGMA user_version = {VERSION}; COMMIT;")


def damaged(folder: Path, cause: object) -> DataError:
    """The error for a file that is no longer a whole store."""
    return DataError(
        f"{folder / FILE_NAME} is damaged, or is not a contract store ({str(cause)[:60]}). Restore it from a backup, "
        f"or move it away and read the contracts again: lexeval contracts ingest PATH --store {folder}"
    )


def setting(db: sqlite3.Connection, key: str) -> str | None:
    """A value from the `meta` table."""
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return row[0] if row else None
