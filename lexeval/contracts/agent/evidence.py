"""Which passages an answer rests on. The tools note them, so a program can neither forget nor forge one."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeVar

from lexeval.contracts.records import Contract, Passage
from lexeval.contracts.store.reader import Store

R = TypeVar("R", bound=Mapping[str, Any])
CONTRACT_ID = re.compile(r"\b[0-9a-f]{16}\b")
_OPENING = 300
_NAMED = 20


class Place(NamedTuple):
    """A passage of a contract; with none, the contract as a whole."""

    contract_id: str
    passage: Passage | None = None


class Noted(NamedTuple):
    """A record that a tool returned, and the places that it came from."""

    record: Mapping[str, Any]
    places: Sequence[Place]


@dataclass(frozen=True, slots=True)
class Citation:
    """A passage that an answer rests on: `text` is `store.text(contract_id)[start:end]`."""

    contract_id: str
    title: str
    source: str
    between: str
    start: int
    end: int
    text: str


class CitedPassages:
    """The records that the tools gave one program, each with the places that it came from."""

    def __init__(self) -> None:
        self.contract_ids: set[str] = set()
        self.selection: list[str] = []
        """The contracts that the last search for contracts found."""
        self.notes: list[str] = []
        """What the tools left out or assumed, in sentences."""
        self.dated = False
        """Whether a tool's result depends on the day."""
        self.records: list[Noted] = []
        self.searches: dict[str, list[str]] = {}
        """The contracts that were found for each party's name."""
        self.listed_names: dict[str, None] = {}
        """The names of parties that a tool returned without their contracts."""
        self.unjudged: list[str] = []
        """The contracts that the answer could not judge. A note gives the reason."""
        self.tagged_value: Any = None
        """The program's result with an id beside each title, if `title_tags` could work that out."""
        self._last_step: Literal["search", "select", "read"] = "select"
        self._last_keys: set[str] = set()
        self._searched: list[str] = []

    def select(self, ids: list[str]) -> None:
        """Note contracts that a tool returned as a whole."""
        self.contract_ids.update(ids)
        self.selection = ids
        self._last_step = "select"

    def search(self, names: Iterable[str], ids: list[str]) -> None:
        """Note the contracts that a search for these parties found."""
        self.select(ids)
        self._last_step = "search"
        self._searched += ids
        for name in names:
            self.searches.setdefault(name, []).extend(ids)

    def note(self, records: Iterable[tuple[R, Sequence[Place]]]) -> list[R]:
        """Note the records of one call of a tool, and return them."""
        returned = []
        self._last_step = "read"
        self._last_keys = set()
        for record, places in records:
            self.records.append(Noted(record, places))
            self.contract_ids.update(place.contract_id for place in places)
            self._last_keys = set(record)
            returned.append(record)
        return returned

    def leave_unjudged(self, contracts: Sequence[Contract], reason: str) -> None:
        """Record that the answer could not judge these contracts, in a note that starts with `reason`."""
        if contracts:
            self.unjudged += [each.id for each in contracts]
            self.notes.append(f"{reason}: {named(contracts)}.")

    def latest(self) -> list[Place]:
        """What the last tool read, in all its calls. That is all that can be said of a count or a yes."""
        if self._last_step == "search":
            return [Place(id_) for id_ in self._searched]
        if self._last_step == "select":
            return [Place(id_) for id_ in self.selection]
        return [place for record, places in self.records if record.keys() == self._last_keys for place in places]


def cite(store: Store, places: Sequence[Place]) -> list[Citation]:
    """A citation for each place. A contract as a whole is cited by the passage that dates it or names a party."""
    contracts = {each.id: each for each in store.get_many({place.contract_id for place in places})}
    citations = []
    for id_, passage in places:
        contract = contracts[id_]
        passage = passage or _opening(store, contract)
        about = (title_of(contract.title), contract.source, between(contract))
        citations.append(Citation(id_, *about, passage.start, passage.end, passage.text))
    return citations


@lru_cache(maxsize=1024)
def title_of(title: str | None) -> str:
    """A title on one line."""
    return " ".join((title or "Untitled").split())


def between(contract: Contract) -> str:
    """The two main parties: the trust before the custodian, and funds last."""
    order = ("trust", "custodian", "other", "fund")
    return " / ".join(party.name for party in sorted(contract.parties, key=lambda party: order.index(party.role))[:2])


def named(contracts: Sequence[Contract]) -> str:
    """The first of some contracts, each by its title, date and file."""
    names = [f"{title_of(each.title)} ({each.day or 'undated'}, {each.source})" for each in contracts[:_NAMED]]
    return "; ".join(names) + (f"; and {len(contracts) - _NAMED:,} more" if len(contracts) > _NAMED else "")


def _opening(store: Store, contract: Contract) -> Passage:
    stated = (contract.dates.dated, contract.dates.effective, *contract.parties)
    if passage := next((each.passage for each in stated if each and each.passage), None):
        return passage
    text = store.text(contract.id)[:_OPENING]
    return Passage(0, len(text), text)
