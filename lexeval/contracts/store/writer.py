"""The one writer of a store. Each file goes in whole or not at all, so a kill loses only uncommitted files."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from lexeval._support.progress import progress_bar
from lexeval.contracts.extract.facts import RULES, Extracted, extract
from lexeval.contracts.extract.filers import filed_parties, merge_parties
from lexeval.contracts.extract.readings import Readings, disputes, with_readings
from lexeval.contracts.names import name_key
from lexeval.contracts.records import Party, Source, format_date, value_of
from lexeval.contracts.store import codec, links, successors
from lexeval.contracts.store.schema import CLAUSE_BITS, FILE_NAME, VERSION, connect, damaged, setting, version
from lexeval.contracts.store.search import index_rows
from lexeval.contracts.workers import cores, in_order
from lexeval.errors import DataError, InputError, StoppedError

COMMIT_EVERY = 100
Found = tuple[Source, Extracted, tuple[Party, ...]]
"""A contract in a file, and the parties that the file's EDGAR header adds."""


@contextmanager
def writing(folder: Path) -> Iterator[sqlite3.Connection]:
    """Hold a store for writing, making it if it is new."""
    lock = FileLock(folder / f"{FILE_NAME}.lock")
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        lock.acquire(timeout=2)  # the workers of a killed run take a moment to let go
    except Timeout:
        raise InputError(f"another ingest or fetch is writing to {folder}. Wait for it to finish.") from None
    except OSError as error:
        raise DataError(f"cannot use {folder} as a store: {error.strerror}. Give --store a folder.") from None
    try:
        with closing(connect(folder, write=True)) as db:
            refresh(db)
            yield db
    except sqlite3.OperationalError as error:
        raise StoppedError(
            f"cannot write to {folder}: {error}. Fix that, then run the command again to continue."
        ) from None
    except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
        raise damaged(folder, error) from None
    finally:
        lock.release()


def is_outdated(db: sqlite3.Connection) -> bool:
    """Whether an earlier release wrote any of a store."""
    return version(db) < VERSION or bool(db.execute("SELECT 1 FROM contracts WHERE rules < ?", (RULES,)).fetchone())


def refresh(db: sqlite3.Connection) -> None:
    """Read the facts again from the stored texts that older rules read. No file is needed, and ids stay."""
    rows = db.execute("SELECT n, id FROM contracts WHERE rules < ?", (RULES,)).fetchall()
    texts = (db.execute("SELECT text FROM texts WHERE n = ?", (n,)).fetchone()[0] for n, _ in rows)
    results = in_order(extract, texts, cores() if len(rows) > COMMIT_EVERY else 1)
    with (
        progress_bar("Updating the store", len(rows), unit="contract")
        if len(rows) > COMMIT_EVERY
        else nullcontext() as bar
    ):
        for done, ((text, read), (n, id_)) in enumerate(zip(results, rows, strict=True), 1):
            put_again(db, n, replace(read or extract(text), id=id_))
            if done % COMMIT_EVERY == 0:
                db.commit()
            if bar:
                bar.update()
    if rows:
        finish(db)


def put_again(db: sqlite3.Connection, n: int, contract: Extracted) -> None:
    """Replace the facts of a contract that the store has."""
    db.execute("INSERT OR REPLACE INTO meta VALUES ('unlinked', 'yes')")
    _put_contract(db, contract, n)
    for row, source in db.execute("SELECT rowid, json FROM sources WHERE n = ?", (n,)).fetchall():
        filed = filed_parties(contract.text, contract.parties, codec.load_source(source).filing)
        db.execute("UPDATE sources SET parties = ? WHERE rowid = ?", (codec.dump(filed), row))
    _refresh_parties(db, n)


def put_readings(db: sqlite3.Connection, contract_id: str, readings: Readings) -> set[str]:
    """Store those of a model's readings that add a fact or dispute one, and name those that add one."""
    n, contract = _read_again(db, contract_id)
    old = _readings(db, contract_id)
    filled = with_readings(contract, readings)
    held = {fact: readings[fact] for fact in filled.read_by_model if fact in readings}
    disputed = {fact: readings[fact] for fact in disputes(filled, contract.text, readings)}
    read_again = disputes(with_readings(contract, old), contract.text, old).keys() & readings.keys()
    new = {fact: reading for fact, reading in old.items() if fact not in read_again} | held | disputed
    if new != old:
        db.execute("INSERT OR REPLACE INTO readings VALUES (?, ?)", (contract_id, json.dumps(new)))
        put_again(db, n, contract)
    return set(held)


def forget_readings(db: sqlite3.Connection) -> int:
    """Leave only what the rules read, and count the contracts that change."""
    ids = db.execute("SELECT id FROM readings JOIN contracts USING (id)").fetchall()
    db.execute("DELETE FROM readings")
    for (contract_id,) in ids:
        put_again(db, *_read_again(db, contract_id))
    finish(db)
    return len(ids)


def is_unchanged(db: sqlite3.Connection, path: str, signature: str) -> bool:
    """Whether the store has this very file."""
    return bool(db.execute("SELECT 1 FROM files WHERE path = ? AND signature = ?", (path, signature)).fetchone())


def put_file(db: sqlite3.Connection, path: str, signature: str | None, contracts: Sequence[Found]) -> int:
    """Make these the contracts of a file, and count the new ones. With no signature, the next run reads it again."""
    touched = {n for (n,) in db.execute("SELECT n FROM sources WHERE path = ?", (path,))}
    db.execute("DELETE FROM sources WHERE path = ?", (path,))
    db.execute("INSERT OR REPLACE INTO files VALUES (?, ?)", (path, signature or ""))
    db.execute("INSERT OR REPLACE INTO meta VALUES ('unlinked', 'yes')")
    new = 0
    for position, (source, contract, filed) in enumerate(contracts):
        row = db.execute("SELECT n FROM contracts WHERE id = ?", (contract.id,)).fetchone()
        new += row is None
        n = row[0] if row else _put_contract(db, contract, None)
        values = (path, position, n, codec.dump(source), codec.dump(filed))
        db.execute("INSERT INTO sources VALUES (?, ?, ?, ?, ?)", values)
        touched.add(n)
    for n in touched:
        _refresh_parties(db, n)
    return new


def finish(db: sqlite3.Connection) -> None:
    """Drop contracts that no file holds any longer, group spellings, and link amendments to their masters."""
    if setting(db, "unlinked"):
        for (n,) in db.execute("SELECT n FROM contracts WHERE n NOT IN (SELECT n FROM sources)").fetchall():
            _unindex(db, n)
            db.execute("DELETE FROM contracts WHERE n = ?", (n,))
        links.group_entities(db)
        links.link_amendments(db)
        successors.link_successors(db)
        db.execute("DELETE FROM meta WHERE key = 'unlinked'")
    db.commit()


def _put_contract(db: sqlite3.Connection, contract: Extracted, outdated: int | None) -> int:
    contract = with_readings(contract, _readings(db, contract.id))
    dates = contract.dates
    dated, effective, master = (format_date(value_of(day)) for day in (dates.dated, dates.effective, dates.master))
    row = {
        "id": contract.id,
        "rules": RULES,
        "kind": contract.kind,
        "title": contract.title,
        "amends": contract.amends,
        "dated": dated,
        "effective": effective,
        "master_date": master,
        "synthetic": contract.synthetic,
        "day": effective or dated or "undated",  # which sorts after every date
        "pushed": False,
    }
    if outdated:
        _unindex(db, outdated)
    columns, marks = ", ".join(row), ", ".join(f":{column}" for column in row)
    upsert = (
        f"INSERT INTO contracts ({columns}) VALUES ({marks}) ON CONFLICT (id) DO UPDATE SET ({columns}) = ({marks})"
    )
    n: int = db.execute(upsert, row).lastrowid or 0
    n = outdated or n
    db.execute("INSERT OR REPLACE INTO meta VALUES ('opensearch behind', 'yes')")
    db.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (n, codec.dump_facts(contract)))
    db.execute("INSERT OR REPLACE INTO texts VALUES (?, ?, ?)", (n, codec.dump(contract.clauses), contract.text))
    rows = _numbered(n, index_rows(contract.clauses, contract.text))
    db.executemany("INSERT INTO clause_index (rowid, title, body) VALUES (?, ?, ?)", rows)
    return n


def _readings(db: sqlite3.Connection, contract_id: str) -> Readings:
    row = db.execute("SELECT json FROM readings WHERE id = ?", (contract_id,)).fetchone()
    return dict(json.loads(row[0])) if row else {}


def _read_again(db: sqlite3.Connection, contract_id: str) -> tuple[int, Extracted]:
    n, text = db.execute("SELECT n, text FROM contracts JOIN texts USING (n) WHERE id = ?", (contract_id,)).fetchone()
    return n, replace(extract(text), id=contract_id)


def _unindex(db: sqlite3.Connection, n: int) -> None:
    db.execute("INSERT OR IGNORE INTO retired SELECT id FROM contracts WHERE n = ?", (n,))
    db.execute("INSERT OR REPLACE INTO meta VALUES ('opensearch behind', 'yes')")
    clauses, text = db.execute("SELECT clauses, text FROM texts WHERE n = ?", (n,)).fetchone()
    rows = _numbered(n, index_rows(json.loads(clauses), text))
    db.executemany("INSERT INTO clause_index (clause_index, rowid, title, body) VALUES ('delete', ?, ?, ?)", rows)


def _numbered(n: int, rows: Iterable[tuple[int, str, str]]) -> Iterator[tuple[int, str, str]]:
    return (((n << CLAUSE_BITS) + number, title, body) for number, title, body in rows)


def _refresh_parties(db: sqlite3.Connection, n: int) -> None:
    own = codec.load_facts(db.execute("SELECT json FROM facts WHERE n = ?", (n,)).fetchone()[0])["parties"]
    stored = db.execute("SELECT parties FROM sources WHERE n = ? AND parties != '[]' ORDER BY path, position", (n,))
    parties = merge_parties(own, [party for (each,) in stored for party in codec.load_parties(json.loads(each))])
    db.execute("DELETE FROM parties WHERE n = ?", (n,))
    rows = [(n, name_key(party.name), party.role, party.name) for party in parties]
    db.executemany("INSERT OR IGNORE INTO parties VALUES (?, ?, ?, ?)", rows)
