"""Reading files into a store, on all cores."""

import os
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lexeval.contracts.extract.facts import RULES, extract
from lexeval.contracts.extract.filers import filed_parties
from lexeval.contracts.extract.reading_doubts import reading_warnings
from lexeval.contracts.options import IngestOptions
from lexeval.contracts.read.files import Skipped, printable, read_contracts, skip
from lexeval.contracts.store import writer
from lexeval.contracts.store.schema import FILE_NAME
from lexeval.contracts.workers import cores, in_order
from lexeval.documents import find_files, unread_message
from lexeval.errors import DataError
from lexeval.options import takes

_Read = tuple[list[writer.Found], list[Skipped], list[str]]


@dataclass(frozen=True, slots=True)
class Ingested:
    """The result of `ingest`.

    `ingested` counts the new contracts, `duplicates` the copies of contracts that were already in the store, and
    `unchanged` the files that had been read before. `skipped` lists what could not be read, with the reasons.
    `contracts` is the number of contracts now in the store. `warnings` names the pages that were not read in a
    contract that was stored, and the dates whose order is in doubt.
    """

    ingested: int
    duplicates: int
    unchanged: int
    skipped: tuple[Skipped, ...]
    contracts: int
    warnings: tuple[str, ...] = ()


@takes(IngestOptions)
def ingest(options: IngestOptions) -> Ingested:
    """Add the contracts in `paths`, which are files or folders, to the store in the folder `store`.

    A file that cannot be read is skipped, and a file that has not changed is not read again. The result counts the
    new contracts and lists the skipped files.
    """
    paths = [options.paths] if isinstance(options.paths, str | os.PathLike) else options.paths
    roots = [Path(path).expanduser() for path in paths]
    if missing := [path for path in roots if not path.exists()]:
        raise DataError(f"no such file or folder: {printable(missing[0])}.")
    folder = Path(options.store).expanduser().resolve()
    index = None
    if options.opensearch:
        from lexeval.contracts.store.opensearch import ClauseIndex

        index = ClauseIndex(options.opensearch)
    all_files = dict.fromkeys(find_files((path.resolve() for path in roots), leave_out=folder))
    files = [path for path in all_files if not (path.parent == folder and path.name.startswith(FILE_NAME))]
    with writer.writing(folder) as db:
        result = _add(db, files, options)
        if index:
            with closing(index):
                index.push(db)
    return result


def _add(db: sqlite3.Connection, files: list[Path], options: IngestOptions) -> Ingested:
    all_exhibits, workers = options.all_exhibits, options.workers or cores()
    signatures = {path: _signature(path, all_exhibits) for path in files}
    todo = [path for path in files if not writer.is_unchanged(db, printable(path), signatures[path])]
    new = contracts_read = 0
    skipped: list[Skipped] = []
    warnings: list[str] = []
    for done, (path, read) in enumerate(in_order(partial(_read, all_exhibits=all_exhibits), todo, workers), 1):
        contracts, problems, doubts = read or ([], [skip(path, "reading it crashed the worker process.")], [])
        warnings += doubts
        skipped += problems
        if contracts:
            # A file with missing parts is read again each time, since OCR may have been installed meanwhile.
            is_whole = not problems and not any(unread_message(contract.text) for _, contract, _ in contracts)
            new += writer.put_file(db, printable(path), signatures[path] if is_whole else None, contracts)
            contracts_read += len(contracts)
        if done % writer.COMMIT_EVERY == 0:
            db.commit()
        if options.progress:
            options.progress(done, len(todo))
    db.commit()
    writer.finish(db)
    total = db.execute("SELECT count(*) FROM contracts").fetchone()[0]
    return Ingested(new, contracts_read - new, len(files) - len(todo), tuple(skipped), total, tuple(warnings))


def _signature(path: Path, all_exhibits: bool) -> str:
    try:
        status = path.stat()
    except OSError:
        return "unreadable"
    return f"{status.st_size} {status.st_mtime_ns} {RULES} {all_exhibits}"


def _read(path: Path, all_exhibits: bool) -> _Read:
    contracts: list[writer.Found] = []
    skipped = []
    warnings: list[str] = []
    try:
        for item in read_contracts(path, all_exhibits=all_exhibits):
            if isinstance(item, Skipped):
                skipped.append(item)
            else:
                source, contract = item[0], extract(item[1])
                contracts.append((source, contract, filed_parties(contract.text, contract.parties, source.filing)))
                warnings += [f"{source.name}: {warning}" for warning in reading_warnings(contract.text)]
    except Exception as error:  # one odd file must not cost the user the other 17,000
        skipped.append(skip(path, f"could not be parsed: {type(error).__name__}: {error}"))
    return contracts, skipped, warnings
