"""Fetching 485BPOS filings into a store. Only their headers and wanted exhibits are kept, under `filings/`."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path

from lexeval._support.files import append_journal, read_journal, replacing
from lexeval.contracts.edgar import listings
from lexeval.contracts.edgar.client import Edgar
from lexeval.contracts.edgar.listings import Listed
from lexeval.contracts.ingestion import Ingested, ingest
from lexeval.contracts.options import FetchOptions
from lexeval.contracts.read import exhibits, submission
from lexeval.contracts.read.files import Skipped
from lexeval.contracts.store import writer
from lexeval.errors import DataError, InputError, RequestError, ServerError
from lexeval.options import takes

FORM = "485BPOS"
_FAILURES_IN_A_ROW = 5
_SETTLED_AFTER = timedelta(days=7)


@dataclass(frozen=True, slots=True)
class Fetched:
    """The result of `fetch`.

    `listed` counts the filings that EDGAR lists, `fetched` those that were downloaded now, and `exhibits` the
    exhibits that were kept. `ingested` says what was added to the store. The same call fetches the `failed` and
    `remaining` filings.
    """

    listed: int
    fetched: int
    exhibits: int
    remaining: int
    failed: tuple[Skipped, ...]
    ingested: Ingested


@dataclass
class _FetchTally:
    listed: int = 0
    fetched: int = 0
    exhibits: int = 0
    remaining: int = 0
    failed: list[Skipped] = field(default_factory=list)


class _FetchJournal:
    """The filings and whole quarters that are done, one a line, added only once their files are in place."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / ".done-v1.jsonl"
        self._done = {record.get("done") for record in read_journal(self._file)}

    def __contains__(self, name: str) -> bool:
        return name in self._done

    def add(self, name: str) -> None:
        self._done.add(name)
        append_journal(self._file, {"done": name})


@takes(FetchOptions)
def fetch(options: FetchOptions) -> Fetched:
    """Download custody and fund-services exhibits from EDGAR, and add them to the store in the folder `store`.

    Choose the filings by filer (`ciks`), by period (`since` and `until`), or by both. The result counts what was
    fetched and lists the filings that failed.
    """
    ciks = [options.ciks] if isinstance(options.ciks, int | str) else options.ciks
    filers = list(dict.fromkeys(listings.read_cik(cik) for each in ciks for cik in str(each).split(",") if cik))
    if not filers and not options.since:
        raise InputError("say which filings to fetch: --cik for a filer, --since for a period, or both.")
    period, store, opensearch = _period(options.since, options.until), options.store, options.opensearch
    user = options.user or os.environ.get("EDGAR_IDENTITY", "")
    base_url = options.base_url or os.environ.get("LEXEVAL_EDGAR_URL")
    if opensearch:  # a server that is down should show before hours of fetching, not after
        from lexeval.contracts.store.opensearch import ClauseIndex

        ClauseIndex(opensearch).close()
    folder, tally = Path(store).expanduser() / "filings", _FetchTally()
    stopped = None
    with Edgar(user, base_url) as edgar, writer.writing(folder.parent):
        folder.mkdir(0o700, exist_ok=True)
        run = _Fetcher(edgar, folder, _FetchJournal(folder), tally, options.limit, options.progress)
        try:
            run.filers(filers, *period) if filers else run.period(*period)
        except ServerError as error:
            stopped = error
        except RequestError as error:
            stopped = ServerError(f"{error} Run the same command again to continue.")
    ingested = ingest(folder, store, opensearch=opensearch)
    if stopped:
        raise stopped
    return Fetched(tally.listed, tally.fetched, tally.exhibits, tally.remaining, tuple(tally.failed), ingested)


def _period(since: date | str | None, until: date | str | None) -> tuple[date, date]:
    first = max(listings.read_period(str(since))[0] if since else date.min, listings.FIRST_DAY)
    last = min(listings.read_period(str(until))[1] if until else date.max, date.today())
    if first > last:
        raise InputError(f"the period from {first} to {last} is empty. EDGAR has filings from 1993 to today.")
    return first, last


@dataclass
class _Fetcher:
    edgar: Edgar
    folder: Path
    journal: _FetchJournal
    tally: _FetchTally
    limit: int | None
    progress: Callable[[int, int], None] | None
    failures: int = 0

    def filers(self, ciks: list[int], since: date, until: date) -> None:
        rows = [row for cik in ciks for row in listings.by_filer(self.edgar, cik, since, until)]
        self._take([row for row in rows if row.form == FORM and since <= row.filed <= until])

    def period(self, since: date, until: date) -> None:
        for year, quarter in listings.quarters(since, until):
            name = f"{year}Q{quarter}"
            if name in self.journal:
                continue
            settled = listings.read_period(name)[1] + _SETTLED_AFTER < date.today()
            rows = listings.by_quarter(self.edgar, year, quarter, FORM)
            if rows is None:
                if settled:
                    self.tally.failed.append(Skipped(name, name, "EDGAR has no index for this quarter."))
                continue
            self._take([row for row in rows if since <= row.filed <= until])
            if settled and all(row.accession in self.journal for row in rows):
                self.journal.add(name)
            if self.tally.remaining:
                return

    def _take(self, rows: list[Listed]) -> None:
        """Fetch each filing once, though an index lists it under every one of its filers."""
        unique = {row.accession: row for row in sorted(rows)}
        new = [row for row in unique.values() if row.accession not in self.journal]
        todo = new if self.limit is None else new[: self.limit - self.tally.fetched]
        self.tally.listed += len(unique)
        self.tally.remaining += len(new) - len(todo)
        for done, row in enumerate(todo, 1):
            try:
                self.tally.exhibits += self._keep_exhibits(row)
            except RequestError as error:
                self.tally.failed.append(Skipped(row.accession, self._url(row), str(error)))
                self.failures += 1
                if self.failures >= _FAILURES_IN_A_ROW and not isinstance(error, _MissingError):
                    raise
            else:
                self.journal.add(row.accession)
                self.tally.fetched += 1
                self.failures = 0
            if self.progress:
                self.progress(done, len(todo))

    def _url(self, row: Listed) -> str:
        return f"{self.edgar.archives}/Archives/edgar/data/{row.cik}/{row.accession}.txt"

    def _keep_exhibits(self, row: Listed) -> int:
        # The list of documents is a few kilobytes, the submission often tens of megabytes, and most hold no contract.
        listed = listings.contents(self.edgar, row)
        if listed and not any(map(exhibits.may_be_wanted, listed)):
            return 0
        data = self.edgar.get(self._url(row))
        if data is None:
            raise _MissingError("EDGAR lists this filing but does not have it.")
        documents = list(submission.documents(data)) if submission.is_submission(data) else []
        if not documents or not documents[-1].whole:
            raise RequestError("EDGAR's response is not a complete submission.")
        kept = [document.block for document in documents if _worth_keeping(document)]
        if kept:
            with replacing(self.folder / f"{row.accession}.txt") as draft:
                draft.write_bytes(submission.header_of(data) + b"\n".join(kept) + b"\n")
        return len(kept)


class _MissingError(RequestError):
    """A listed filing has been withdrawn: no sign that the server is in trouble."""


def _worth_keeping(document: submission.Enclosure) -> bool:
    try:
        return exhibits.may_be_wanted(document) and exhibits.is_wanted(document, document.text())
    except DataError:
        return True  # so that ingest reports it, and the user can see why
