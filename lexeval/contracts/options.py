"""The options of the commands that write or read a store. The agent's are in `agent/settings.py`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date
from os import PathLike
from typing import Literal

from lexeval.options import Options, option

PathName = str | PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Writing(Options):
    """Writing a store."""

    opensearch: str | None = option(None, "keep the clause index on this OpenSearch server", "URL")
    progress: Callable[[int, int], None] | None = None
    """Called with the number done and the total."""


@dataclass(frozen=True, kw_only=True)
class IngestOptions(Writing):
    """Reading files."""

    paths: PathName | Iterable[PathName] = field(kw_only=False)
    store: PathName = field(kw_only=False)
    all_exhibits: bool = option(
        False, "read every kind of agreement in an EDGAR submission, not only custody and fund-services ones"
    )
    workers: int | None = option(None, "the number of worker processes (default: one for each core)", least=1)


@dataclass(frozen=True, kw_only=True)
class FetchOptions(Writing):
    """Which filings."""

    store: PathName = field(kw_only=False)
    user: str = option(
        "", 'your identity, as "Your Name you@example.org", which EDGAR requires (default: $EDGAR_IDENTITY)', "TEXT"
    )
    ciks: Iterable[int | str] | int | str = option(
        (), "fetch the filings of these filers, by their central index key on EDGAR", "CIK", many=True, short="--cik"
    )
    since: date | str | None = option(
        None, "fetch filings from the start of this period, such as 2020, 2020Q1, 2020-03 or 2020-03-18", "PERIOD"
    )
    until: date | str | None = option(None, "fetch filings up to the end of this period (default: today)", "PERIOD")
    limit: int | None = option(None, "fetch at most this many new filings", least=1)
    base_url: str | None = option(
        None, "the URL of a mirror of EDGAR (default: $LEXEVAL_EDGAR_URL, else sec.gov)", "URL", short="--edgar-url"
    )


@dataclass(frozen=True, kw_only=True)
class SampleOptions(Writing):
    """Synthetic contracts."""

    store: PathName = field(kw_only=False)
    families: int = option(40, "the number of master agreements to generate", least=1)
    seed: int = option(42, "the random seed; the same seed gives the same contracts")
    workers: int | None = None


@dataclass(frozen=True, kw_only=True)
class ContractFilter(Options):
    """Which contracts. A contract must match every filter that is given."""

    fund: str | None = option(None, "only the contracts of this fund")
    trust: str | None = option(None, "only the contracts of this trust")
    custodian: str | None = option(None, "only the contracts of this custodian")
    party: str | None = option(None, "only the contracts of this party, in any role")
    kind: str | None = option(None, "only the contracts of this kind", choices=("master", "amendment", "other"))


@dataclass(frozen=True, kw_only=True)
class DateOptions(Options):
    """Dates."""

    as_of: str | None = option(None, "count amendments and renewals up to this day (default: today)", "YYYY-MM-DD")
    dates: Literal["iso", "dmy"] = option(
        "iso", "show dates as YYYY-MM-DD (iso) or DD/MM/YYYY (dmy); JSON always uses iso", choices=("iso", "dmy")
    )
