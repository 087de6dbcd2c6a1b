"""Which passages an answer rests on. The tools note them, so a program can neither forget nor forge one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeVar

from lexeval.contracts.agent.values import strings
from lexeval.contracts.records import Contract, Passage
from lexeval.contracts.store.reader import Store

R = TypeVar("R", bound=Mapping[str, Any])
_FACTS: tuple[str, ...] = (
    "master_date",
    "termination_date",
    "current_term_end",
    "notice_deadline",
    "governing_law",
    "name",
)
_FACTS += ("text", "redline", "summary", "changes", "diff")
_OPENING = 300
_NAMED = 20


class Place(NamedTuple):
    """A passage of a contract; with none, the contract as a whole."""

    contract_id: str
    passage: Passage | None = None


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
        self._noted: list[tuple[Mapping[str, Any], Sequence[Place]]] = []
        self._latest: list[Place] | None = None

    def select(self, ids: list[str]) -> None:
        """Note contracts that a tool returned as a whole."""
        self.contract_ids.update(ids)
        self.selection, self._latest = ids, None

    def note(self, records: Iterable[tuple[R, Sequence[Place]]]) -> list[R]:
        """Note the records of one call of a tool, and return them."""
        noted = list(records)
        self._noted += noted
        self._latest = [place for _, places in noted for place in places]
        self.contract_ids.update(place.contract_id for place in self._latest)
        return [record for record, _ in noted]

    def latest(self) -> list[Place]:
        """What the last tool read: all that can be said of a count or a yes."""
        return [Place(id_) for id_ in self.selection] if self._latest is None else self._latest

    def places(self, value: object) -> list[Place]:
        """What a part of the answer rests on: a record as it came, else the contracts or facts that it names."""
        if isinstance(value, dict) and (whole := self._by_record.get(repr(value))):
            return list(whole)
        texts = list(dict.fromkeys(strings(value)))
        ids = [text for text in texts if text in self.contract_ids]
        if isinstance(value, dict) and "kind" in value and value.get("id") in ids:
            return [Place(value["id"])]
        by_fact = [noted for text in texts for noted in self._by_fact.get(text, ())]
        if not ids:
            return [place for _, places in by_fact for place in places]
        own = [place for record, places in by_fact if not set(ids).isdisjoint(strings(record)) for place in places]
        cited = {place.contract_id for place in own}
        return own + [Place(id_) for id_ in ids if id_ not in cited]

    @cached_property
    def _by_record(self) -> dict[str, Sequence[Place]]:
        return {repr(record): places for record, places in self._noted}

    @cached_property
    def _by_fact(self) -> dict[str, list[tuple[Mapping[str, Any], Sequence[Place]]]]:
        records_by_fact = defaultdict(list)
        for record, places in self._noted:
            for fact in filter(None, map(record.get, _FACTS)):
                records_by_fact[fact].append((record, places))
        return records_by_fact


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
