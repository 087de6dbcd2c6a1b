"""Trace each row of an answer back to the contracts that it is about, and the passages that support it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lexeval.contracts.agent.desk import Desk
from lexeval.contracts.agent.evidence import CONTRACT_ID, Noted, Place, title_of
from lexeval.contracts.agent.values import strings

_FACTS = (
    "master_date",
    "termination_date",
    "current_term_end",
    "notice_deadline",
    "governing_law",
    "name",
    "text",
    "redline",
    "summary",
    "changes",
    "diff",
    "quote",
)


@dataclass(frozen=True, slots=True)
class RowEvidence:
    """The passages that a row cites, and the contracts that it is about. Both are empty if it cannot be traced."""

    places: Sequence[Place] = ()
    contract_ids: Sequence[str] = ()


class RowTracer:
    """Matches the ids, names, titles and facts in a row with what the tools gave the program."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._evidence = desk.evidence

    def trace(self, row: object) -> RowEvidence:
        """Return the evidence for one part of a program's result."""
        if isinstance(row, dict) and (noted := self._by_record.get(repr(row))):
            return RowEvidence(noted.places, _contracts_of([noted]))
        texts = list(dict.fromkeys(strings(row)))
        facts = [noted for text in texts for noted in self._by_fact.get(text, ())]
        if ids := self._ids_in(row, texts):
            return self._about(ids, facts)

        parties = self._mentioned(texts, self._evidence.searches)
        titles = self._mentioned(texts, self._by_title)
        groups = [self._evidence.searches[name] for name in parties]
        groups += [self._by_title[title] for title in titles]
        if not groups:
            return self._from_facts(facts) or self._from_listed_names(texts)
        fact_groups = [_contracts_of(self._by_fact[text]) for text in texts if text in self._by_fact]
        ids = _shared(groups + fact_groups) or _shared(groups)
        if not ids:  # The row lists several parties or titles.
            is_ambiguous = any(len(self._by_title[title]) > 1 for title in titles)
            ids = list(dict.fromkeys(id_ for group in groups for id_ in group))
        else:
            is_ambiguous = len(ids) > 1
        if is_ambiguous and not parties:  # Many contracts are called "Custody Agreement".
            return RowEvidence()
        return self._about(ids, facts)

    def _ids_in(self, row: object, texts: Sequence[str]) -> list[str]:
        known = self._evidence.contract_ids
        if isinstance(row, dict) and isinstance(row.get("id"), str) and row["id"] in known:
            return [row["id"]]
        return list(dict.fromkeys(id_ for text in texts for id_ in CONTRACT_ID.findall(text) if id_ in known))

    def _about(self, ids: Sequence[str], facts: Sequence[Noted]) -> RowEvidence:
        """Cite the facts that the row shows or, failing that, what the tools read in each of its contracts."""
        wanted = set(ids)
        shown = [noted for noted in facts if not wanted.isdisjoint(_contracts_of([noted]))]
        places = [place for noted in shown for place in noted.places]
        cited = {*_contracts_of(shown), *(place.contract_id for place in places)}
        for id_ in ids:
            if id_ not in cited:
                places += self._by_contract.get(id_) or [Place(id_)]
        return RowEvidence(places, ids)

    def _from_facts(self, facts: Sequence[Noted]) -> RowEvidence | None:
        if not facts:
            return None
        return RowEvidence([place for noted in facts for place in noted.places], _contracts_of(facts))

    def _from_listed_names(self, texts: Sequence[str]) -> RowEvidence:
        """A party that was only listed is cited where its first contract names it."""
        store = self._desk.store
        places, ids = [], []
        for name in self._mentioned(texts, self._evidence.listed_names):
            own = store.ids(party=name)
            for contract in store.get_many(own[:1]):
                passages = [party.passage for party in contract.parties if party.name == name]
                places.append(Place(contract.id, passages[0] if passages else None))
            ids += own
        return RowEvidence(places, ids)

    def _mentioned(self, texts: Sequence[str], names: Mapping[str, object]) -> list[str]:
        """The names that are whole cells of the row or, if there are none, those inside its sentences."""
        if whole := [text for text in texts if text in names]:
            return whole
        sentences = "\n".join(text for text in texts if text not in self._by_fact)
        inside = [name for name in names if name in sentences]
        return [name for name in inside if not any(name != other and name in other for other in inside)]

    @cached_property
    def _by_record(self) -> dict[str, Noted]:
        return {repr(noted.record): noted for noted in self._evidence.records}

    @cached_property
    def _by_fact(self) -> dict[str, list[Noted]]:
        by_fact = defaultdict(list)
        for noted in self._evidence.records:
            for fact in filter(None, map(noted.record.get, _FACTS)):
                by_fact[fact].append(noted)
        return dict(by_fact)

    @cached_property
    def _by_contract(self) -> dict[str, list[Place]]:
        by_contract: dict[str, list[Place]] = defaultdict(list)
        for record, places in self._evidence.records:
            if "id" in record:
                by_contract[record["id"]] += places
        return dict(by_contract)

    @cached_property
    def _by_title(self) -> dict[str, list[str]]:
        by_title = defaultdict(list)
        for outline in self._desk.outlines(sorted(self._evidence.contract_ids)):
            by_title[title_of(outline.title)].append(outline.id)
        return dict(by_title)


def _contracts_of(records: Iterable[Noted]) -> list[str]:
    ids: list[Any] = []
    for record, places in records:
        if "id" in record:
            ids.append(record["id"])
        else:
            ids += record.get("contract_ids") or [place.contract_id for place in places]
    return list(dict.fromkeys(ids))


def _shared(groups: Sequence[Sequence[str]]) -> list[str]:
    shared = set(groups[0]).intersection(*groups[1:])
    return [id_ for id_ in dict.fromkeys(groups[0]) if id_ in shared]
