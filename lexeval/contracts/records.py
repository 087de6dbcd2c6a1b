"""What the tools return: facts, each with the passage that it rests on."""

from dataclasses import asdict, dataclass
from datetime import date
from typing import Any, Generic, Literal, NamedTuple, TypeVar, get_args

from dateutil.relativedelta import relativedelta

T = TypeVar("T")
Role = Literal["trust", "fund", "custodian", "other"]
Kind = Literal["master", "amendment", "other"]
FoundIn = Literal["preamble", "signature", "schedule", "filing"]
TermKind = Literal["fixed", "renews", "renewable", "until_terminated", "until_event", "follows_master", "unstated"]
DateStyle = Literal["iso", "dmy"]

NOT_FOUND = "not found"
ROLES: tuple[Role, ...] = get_args(Role)
CLAUSE_LABELS = (
    "account transactions",
    "authorized persons",
    "definitions",
    "duties and responsibilities",
    "evidence of authority",
    "fee schedule",
    "fees and expenses",
    "foreign custodian and subcustodian",
    "governing law",
    "indemnification",
    "instructions",
    "limitations and scope of use or liability",
    "miscellaneous",
    "nominees",
    "proprietary information",
    "recitals",
    "standard of care liabilities",
    "subcustodians and securities depositories",
    "successor custodian",
    "termination",
    "other",
)


@dataclass(frozen=True, slots=True)
class Passage:
    """A part of a contract's text. `text` equals `store.text(contract.id)[start:end]`."""

    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Stated(Generic[T]):
    """A value, and where the contract states it."""

    value: T
    passage: Passage


@dataclass(frozen=True, slots=True)
class Period:
    """A length of time in the unit that the contract gives it."""

    count: int
    unit: Literal["day", "business day", "week", "month", "year"]

    def __str__(self) -> str:
        return f"{self.count} {self.unit}" + ("" if self.count == 1 else "s")

    @property
    def months(self) -> int | None:
        """Its length in months, if it is in months or years."""
        return {"month": self.count, "year": 12 * self.count}.get(self.unit)

    @property
    def days(self) -> int:
        """Its length in days, at 365 a year and 30 a month. Dates are counted by the calendar, not from this."""
        years, months = divmod(self.months or 0, 12)
        return 365 * years + 30 * months or self.count * (7 if self.unit == "week" else 1)

    @property
    def delta(self) -> relativedelta:
        """What to add to a date."""
        return relativedelta(months=self.months) if self.months else relativedelta(days=self.days)


@dataclass(frozen=True, slots=True)
class Dates:
    """When a contract was signed, when it took effect, and the date of its master."""

    dated: Stated[date] | None = None
    effective: Stated[date] | None = None
    master: Stated[date] | None = None


@dataclass(frozen=True, slots=True)
class Party:
    """A party, with its name as this contract spells it. `passage` is None if only the EDGAR filing names it."""

    name: str
    role: Role
    found_in: FoundIn
    passage: Passage | None


@dataclass(frozen=True, slots=True)
class Term:
    """How a contract ends, as it is written.

    Attributes:
        kind: Whether the contract ends on a day, renews, or runs until something ends it.
        end: The end of the initial term, or of the term that an amendment sets.
        months: The length of that term, if the contract gives one.
        passage: Where the contract states the term.
        renewal: The length of each renewal.
        most_renewals: The greatest number of renewals, if there is a limit.
        renewal_passage: Where the contract says what follows the term.
        replaces: For an amendment, how much of the master agreement's wording this term replaces.
        first_renewal: The length of the first renewal, if it differs from what follows it.
        unexplained: Wording about a renewal that could not be read with certainty. The term is then renewed no more
            than `most_renewals` times, or not at all, and its status after that is unknown.
    """

    kind: TermKind = "unstated"
    end: date | None = None
    months: int | None = None
    passage: Passage | None = None
    renewal: Period | None = None
    most_renewals: int | None = None
    renewal_passage: Passage | None = None
    replaces: Literal["clause", "sentence"] | None = None
    first_renewal: Period | None = None
    unexplained: Passage | None = None

    @property
    def renewal_months(self) -> int | None:
        """The length of one renewal."""
        return self.renewal.months if self.renewal else None


@dataclass(frozen=True, slots=True)
class Filing:
    """What an EDGAR header says of a submission."""

    accession: str | None = None
    form: str | None = None
    filed: date | None = None
    filers: tuple[str, ...] = ()
    ciks: tuple[int, ...] = ()
    funds: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Source:
    """A file that holds a contract; `exhibit` and `filing` are set when that file is an EDGAR submission.

    In an e-mail message, `exhibit` is the name of the attachment.
    """

    name: str
    path: str
    exhibit: str | None = None
    filing: Filing | None = None


@dataclass(frozen=True, slots=True)
class Contract:
    """The facts of one contract, as that document states them.

    `kind` is "master", "amendment", or "other" for a document such as a power of attorney. `master_id` is the id of
    the agreement that an amendment changes. `read_by_model` names the facts that `fill` added. Use
    `Store.current_term` for the term after amendments and renewals.
    """

    id: str
    title: str | None
    kind: Kind
    dates: Dates
    parties: tuple[Party, ...]
    term: Term
    sources: tuple[Source, ...]
    master_id: str | None = None
    synthetic: bool = False
    law: Stated[str] | None = None
    notice: Stated[Period] | None = None
    unsigned: bool = False
    read_by_model: tuple[str, ...] = ()

    @property
    def source(self) -> str:
        """The name of the first file that holds this contract."""
        return self.sources[0].name if self.sources else ""

    @property
    def is_amendment(self) -> bool:
        """Whether this contract changes another."""
        return self.kind == "amendment"

    @property
    def day(self) -> date | None:
        """Its place on a timeline: the effective date, else the dated date."""
        return value_of(self.dates.effective or self.dates.dated)

    def to_dict(self, style: DateStyle = "iso") -> dict[str, Any]:
        """The facts as plain values, without passages: its own part of a row of `lexeval contracts list --json`."""
        return {
            "id": self.id,
            "source": self.source,
            "title": self.title,
            "kind": self.kind,
            "parties": [party.name for party in self.parties],
            "roles": [party.role for party in self.parties],
            "dated_date": format_date(value_of(self.dates.dated), style),
            "effective_date": format_date(value_of(self.dates.effective), style),
            "master_date": format_date(value_of(self.dates.master), style),
            "termination_date": format_date(self.term.end, style),
            "term": self.term.kind,
            "term_months": self.term.months,
            "renewal_months": self.term.renewal_months,
            "is_amendment": self.is_amendment,
            "master_id": self.master_id,
            "sources": [source.name for source in self.sources],
            "synthetic": self.synthetic,
            "unsigned": self.unsigned,
            "read_by_model": list(self.read_by_model),
        }


class Overview(NamedTuple):
    """The few facts that a list of contracts needs. It loads much faster than a `Contract`. `day` is YYYY-MM-DD."""

    id: str
    title: str | None
    kind: Kind
    day: str | None
    master_id: str | None


@dataclass(frozen=True, slots=True)
class Clause:
    """The `number`th clause of a contract, from 0. `title` is its own heading; `label` is one of CLAUSE_LABELS."""

    contract_id: str
    number: int
    title: str
    label: str
    passage: Passage

    @property
    def text(self) -> str:
        """The clause, heading included."""
        return self.passage.text

    def to_dict(self) -> dict[str, Any]:
        """The clause as plain values."""
        own = {"contract_id": self.contract_id, "number": self.number, "title": self.title, "label": self.label}
        return own | asdict(self.passage)


@dataclass(frozen=True, slots=True)
class Hit:
    """A clause that a search found, with its BM25 score: higher is better."""

    clause: Clause
    score: float


@dataclass(frozen=True, slots=True)
class Entity:
    """A party across the store, under its commonest spelling, with the number of its contracts in this role."""

    name: str
    role: Role
    contracts: int


def sides(contract: Contract) -> str:
    """The first two parties, with funds last, and how many more there are."""
    names = [party.name for party in sorted(contract.parties, key=lambda party: party.role == "fund")]
    return "; ".join(names[:2]) + (f" +{len(names) - 2}" if len(names) > 2 else "")


def value_of(stated: Stated[T] | None) -> T | None:
    """The bare value, if there is one."""
    return stated.value if stated else None


def format_date(day: date | None, style: DateStyle = "iso") -> str | None:
    """Write a date as YYYY-MM-DD, or as DD/MM/YYYY."""
    if day is None:
        return None
    return day.isoformat() if style == "iso" else f"{day:%d/%m/%Y}"
