"""Reading a store: contracts, families, entities, clauses and search."""

import json
import os
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any, Self, TypedDict, TypeVar, Unpack

from lexeval.contracts.amended import Conformed, Instrument, amend
from lexeval.contracts.amended.rewording import reworded
from lexeval.contracts.current import AsOf, CurrentTerm, Successor, current_term, read_day, with_dispute
from lexeval.contracts.extract.filers import merge_parties
from lexeval.contracts.extract.readings import Dispute, disputes
from lexeval.contracts.options import ContractFilter
from lexeval.contracts.records import (
    CLAUSE_LABELS,
    NOT_FOUND,
    Clause,
    Contract,
    Entity,
    Hit,
    Kind,
    Overview,
    Party,
    Passage,
    Role,
    Source,
)
from lexeval.contracts.store import codec, entities, search, writer
from lexeval.contracts.store.schema import FILE_NAME, connect, damaged, migrate, setting
from lexeval.contracts.unapplied_terms import with_unapplied_changes
from lexeval.errors import InputError, unknown
from lexeval.options import check_number

_T = TypeVar("_T")
_PAGE = 500
_NAMED = 10
_ASKED = "id IN (SELECT value FROM json_each(?))"
_OUTLINES = "SELECT id, title, kind, nullif(day, 'undated'), master_id FROM contracts"
_OF_ENTITY = "SELECT n FROM spellings JOIN parties USING (key) WHERE entity = ?"
_ROLE_OF_FILTER: dict[str, Role | None] = {"fund": "fund", "trust": "trust", "custodian": "custodian", "party": None}


class Filters(TypedDict, total=False):
    """The fields of `ContractFilter`, as keyword arguments."""

    fund: str | None
    trust: str | None
    custodian: str | None
    party: str | None
    kind: Kind | None


class Store:
    """A folder of ingested contracts, opened for reading. Several threads may share one store.

    Methods that take `filters` accept `fund`, `trust`, `custodian`, `party` (in any role) and `kind`. A contract
    must match all of them. Methods that take `as_of` count amendments and renewals up to that day, or up to today.

    A store that an earlier release wrote is updated from its own texts when it is opened.
    """

    def __init__(self, folder: str | os.PathLike[str], *, opensearch: str | None = None) -> None:
        self.folder = Path(folder).expanduser()
        self._db = connect(self.folder)
        self._lock = threading.RLock()
        with self._reading() as db:
            if writer.is_outdated(db):
                self._update()
        self._index = None
        if opensearch:
            from lexeval.contracts.store.opensearch import ClauseIndex

            self._index = ClauseIndex.for_reading(opensearch, self._db)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Store({str(self.folder)!r})"

    def __len__(self) -> int:
        return int(self._rows("SELECT count(*) FROM contracts")[0][0])

    def __iter__(self) -> Iterator[Contract]:
        """Every contract, oldest first, a few hundred in memory at a time."""
        ids = self.ids()
        for start in range(0, len(ids), _PAGE):
            yield from self.get_many(ids[start : start + _PAGE])

    def close(self) -> None:
        """Close the database."""
        self._db.close()
        if self._index:
            self._index.close()

    @property
    def synthetic(self) -> bool:
        """Whether any of its contracts is generated, not real."""
        return bool(self._rows("SELECT 1 FROM contracts WHERE synthetic LIMIT 1"))

    @property
    def complete(self) -> bool:
        """False while an ingest is running or after one was stopped: the newest contracts are not linked yet."""
        with self._reading() as db:
            return not setting(db, "unlinked")

    @property
    def revision(self) -> int:
        """A number that changes whenever the store is written to, for example by an ingest."""
        return int(self._rows("PRAGMA data_version")[0][0])

    def ids(self, **filters: Unpack[Filters]) -> list[str]:
        """The ids of the contracts that pass the filters, oldest first and undated ones last."""
        where, values = self._where(filters)
        return [id_ for (id_,) in self._rows(f"SELECT id FROM contracts WHERE {where} ORDER BY day, id", *values)]

    def contracts(self, *, limit: int | None = None, offset: int = 0, **filters: Unpack[Filters]) -> list[Contract]:
        """Return the contracts that match the filters, oldest first. Skip `offset` and return at most `limit`."""
        return self.get_many(self.ids(**filters)[offset:][:limit])

    def get(self, contract_id: str) -> Contract:
        """Return the contract with this id."""
        return self.get_many([contract_id])[0]

    def find(self, id_or_file: str) -> Contract:
        """Return the contract with this id, or the only contract in the file with this name."""
        query = "SELECT id FROM contracts WHERE id = ?"
        by_name = "SELECT DISTINCT id FROM contracts JOIN sources USING (n) WHERE json_extract(json, '$[0]') = ?"
        ids = [id_ for (id_,) in self._rows(query, id_or_file) or self._rows(by_name, Path(id_or_file).name)]
        if len(ids) > 1:
            raise InputError(f"several contracts come from {id_or_file!r}. Give an id: {', '.join(ids[:10])}.")
        return self.get(ids[0] if ids else id_or_file)

    def get_many(self, ids: Iterable[str]) -> list[Contract]:
        """Return the contracts with these ids, in the same order."""
        ids = list(ids)
        sources: dict[str, list[Source]] = defaultdict(list)
        filed: dict[str, list[Party]] = defaultdict(list)
        query = f"SELECT id, json, parties FROM contracts JOIN sources USING (n) WHERE {_ASKED} ORDER BY path, position"
        contracts = {}
        with self._reading() as db:
            for id_, source, parties in db.execute(query, (json.dumps(ids),)):
                sources[id_].append(codec.load_source(source))
                if parties != "[]":
                    filed[id_].extend(codec.load_parties(json.loads(parties)))
            query = (
                f"SELECT id, title, kind, master_id, synthetic, json FROM contracts JOIN facts USING (n) WHERE {_ASKED}"
            )
            for id_, title, kind, master_id, synthetic, stored in db.execute(query, (json.dumps(ids),)):
                facts = codec.load_facts(stored)
                facts |= {"parties": merge_parties(facts["parties"], filed[id_]), "sources": tuple(sources[id_])}
                contracts[id_] = Contract(id_, title, kind, master_id=master_id, synthetic=bool(synthetic), **facts)
        return _in_order(contracts, ids)

    def outlines(self, ids: Iterable[str]) -> list[Overview]:
        """The title, kind, day and master of several contracts, in the order asked for."""
        ids = list(ids)
        rows = self._rows(f"{_OUTLINES} WHERE {_ASKED}", json.dumps(ids))
        return _in_order({row[0]: Overview(*row) for row in rows}, ids)

    def listing(self, **filters: Unpack[Filters]) -> list[Overview]:
        """The outlines of the contracts that pass the filters, in the order of `ids`."""
        where, values = self._where(filters)
        # The plus has SQLite read the table through and sort it, which is faster than a look-up for each row.
        return list(map(Overview._make, self._rows(f"{_OUTLINES} WHERE {where} ORDER BY +day, id", *values)))

    def family(self, contract_id: str) -> list[Contract]:
        """Return a contract's master agreement and then its amendments by date, or only the contract if it has none."""
        head = self.get(contract_id).master_id or contract_id
        amendments = self._rows("SELECT id FROM contracts WHERE master_id = ? ORDER BY day, id", head)
        return self.get_many([head, *(id_ for (id_,) in amendments)])

    def amendments(self, master_ids: Iterable[str]) -> list[Overview]:
        """The outlines of these masters' amendments, oldest first."""
        query = f"{_OUTLINES} WHERE master_{_ASKED} ORDER BY day, id"
        return list(map(Overview._make, self._rows(query, json.dumps(list(master_ids)))))

    def amended(self, contract_id: str, as_of: AsOf = None) -> Conformed:
        """Return a contract with the changes that its signed amendments had made by the day `as_of`."""
        own, *later = self.get_many([contract_id, *(each.id for each in self.amendments([contract_id]))])
        signed = [self._instrument(each) for each in later if not each.unsigned]
        return amend(self._instrument(own), signed, read_day(as_of))

    def current_term(self, contract_id: str, as_of: AsOf = None) -> CurrentTerm:
        """Return the term, notice deadline and governing law of a contract's master agreement on the day `as_of`."""
        return self.current_terms([self.get(contract_id)], as_of)[0]

    def current_terms(self, contracts: Iterable[Contract], as_of: AsOf = None) -> list[CurrentTerm]:
        """Return the result of `current_term` for each contract, in the same order."""
        day, contracts = read_day(as_of), list(contracts)
        known, heads = {each.id: each for each in contracts}, [each.master_id or each.id for each in contracts]
        families = {head: [head] for head in heads}
        for each in self.amendments(families):
            families[str(each.master_id)].append(each.id)
        lacking = (id_ for family in families.values() for id_ in family if id_ not in known)
        known |= {each.id: each for each in self.get_many(lacking)}
        query, terms = f"SELECT id, text FROM contracts JOIN texts USING (n) WHERE {_ASKED}", {}
        successors = self._successors(families)
        for head, ids in families.items():
            texts = dict(self._rows(query, json.dumps(ids[1:]))) if ids[1:] else {}
            family = reworded([known[id_] for id_ in ids], texts, self._instrument)
            family = with_unapplied_changes(family, texts, self._instrument, day)
            terms[head] = current_term(family, day, successors.get(head, ()))
        for dispute in self.disputes(known):
            head = known[dispute.contract_id].master_id or dispute.contract_id
            terms[head] = with_dispute(terms[head], dispute)
        return [terms[head] for head in heads]

    def due(self, within: int = 90, as_of: AsOf = None, **filters: Unpack[Filters]) -> list[CurrentTerm]:
        """The masters whose term ends, or whose notice is due, in the next `within` days; the soonest first."""
        check_number("within", within, 0, most=36_500)
        last = read_day(as_of) + timedelta(within)
        filters["kind"] = filters.get("kind") or "master"
        terms = self.current_terms((each for each in self.contracts(**filters) if not each.master_id), as_of)
        return sorted(
            (each for each in terms if each.next_day and each.next_day <= last), key=lambda each: each.next_day or last
        )

    def to_check(self, as_of: AsOf = None, **filters: Unpack[Filters]) -> list[CurrentTerm]:
        """Return the masters whose term a person has to check. Each one's `check` has the reason and the passage."""
        filters["kind"] = "master"
        return [now for now in self.current_terms(self.contracts(**filters), as_of) if now.check]

    def doubts(self, within: int = 90, as_of: AsOf = None, **filters: Unpack[Filters]) -> list[str]:
        """Return sentences that say what `due` may have missed or got wrong, for the same arguments."""
        filters["kind"] = "master"
        terms = self.current_terms(self.contracts(**filters), as_of)
        signed = [now.master for now in terms if not now.master.unsigned]
        filters["kind"] = "amendment"
        strays = [each for each in self.unlinked(signed) if each.term.kind != "follows_master" or each.notice]
        strays += [now.master for now in self.due(within, as_of, **filters) if now.master not in strays]
        undecided = [now.master for now in terms if now.status == "unknown" and not now.master.unsigned]
        named = {
            f"These contracts are left out, because the end of their term was unclear or {NOT_FOUND}": undecided,
            f"These amendments to a term were not counted, because their master agreement was {NOT_FOUND}": strays,
        }
        notes = [note for now in terms for note in now.notes]
        return [f"{why}: {_some(contracts)}." for why, contracts in named.items() if contracts] + notes[:_NAMED]

    def disputes(self, ids: Iterable[str] | None = None) -> list[Dispute]:
        """Return the facts that `fill` read differently from the rules, in these contracts or else in all of them."""
        query = f"SELECT id, json FROM readings JOIN contracts USING (id) WHERE {_ASKED} ORDER BY day, id"
        readings = dict(self._rows(query, json.dumps(self.ids() if ids is None else list(ids))))
        all_disputes = []
        for contract in self.get_many(readings):
            disputed = disputes(contract, self.text(contract.id), json.loads(readings[contract.id]))
            for fact, (by_rules, by_model, passage) in disputed.items():
                all_disputes.append(Dispute(contract.id, contract.source, fact, by_rules, by_model, passage))
        return all_disputes

    def unlinked(self, contracts: Iterable[Contract | Overview]) -> list[Contract]:
        """The signed amendments with no master that may belong to these contracts, oldest first.

        They share a party other than the custodian with one, or they name nobody but its custodian.
        """
        query = f"""
            WITH theirs AS (
                SELECT entity, role FROM contracts JOIN parties USING (n) JOIN spellings USING (key) WHERE {_ASKED}
            )
            SELECT id FROM contracts JOIN parties USING (n) JOIN spellings USING (key)
            WHERE kind = 'amendment' AND master_id IS NULL GROUP BY n
            HAVING max(entity IN (SELECT entity FROM theirs WHERE role != 'custodian') AND role != 'custodian')
                OR (max(entity IN (SELECT entity FROM theirs)) AND min(role = 'custodian'))
            ORDER BY day, id"""
        ids = self._rows(query, json.dumps([each.id for each in contracts]))
        return [each for each in self.get_many(id_ for (id_,) in ids) if not each.unsigned]

    def text(self, contract_id: str) -> str:
        """Return a contract's plain text. The `start` and `end` of its passages are positions in this text."""
        return self._text_and_clauses(contract_id)[0]

    def clauses(self, contract_id: str, label: str | None = None) -> list[Clause]:
        """Return a contract's clauses in order. With a `label` from CLAUSE_LABELS, return only those that have it."""
        label = label and " ".join(label.lower().replace("_", " ").split())
        if label is not None and label not in CLAUSE_LABELS:
            raise InputError(unknown("clause label", label, CLAUSE_LABELS))
        text, clauses = self._text_and_clauses(contract_id)
        return [
            Clause(contract_id, number, title, its_label, Passage(start, end, text[start:end]))
            for number, (start, end, title, its_label) in enumerate(json.loads(clauses))
            if label in (None, its_label)
        ]

    def search(self, query: str, contract_id: str | None = None, *, k: int = 20) -> list[Hit]:
        """Search the clauses by keyword, with BM25.

        Args:
            query: The words to search for.
            contract_id: Search only this contract. The default is the whole store.
            k: The greatest number of clauses to return.

        Returns:
            The clauses with their scores, best first.
        """
        if not 1 <= k <= 10_000:
            raise InputError(f"k is {k}; it must be from 1 to 10,000.")
        clauses = {} if contract_id is None else {contract_id: self.clauses(contract_id)}
        if not (words := search.query_words(query)):
            return []
        if self._index:
            ranked = self._index.rank(words, contract_id, k)
        else:
            with self._reading() as db:
                ranked = search.rank(db, words, contract_id, k)
        clauses |= {id_: self.clauses(id_) for id_ in {id_ for id_, _, _ in ranked} - clauses.keys()}
        return [Hit(clauses[id_][number], score) for id_, number, score in ranked]

    def entities(self, role: Role | None = None, *, limit: int | None = None) -> list[Entity]:
        """Return at most `limit` parties, those with the most contracts first. A `role` keeps only parties in it."""
        entities.check_role(role)
        query = (
            "SELECT name, role, contracts FROM entities WHERE ?1 IS NULL OR role = ?1 ORDER BY 3 DESC, 1, 2 LIMIT ?2"
        )
        return [Entity(*row) for row in self._rows(query, role, -1 if limit is None else limit)]

    def entity(self, name: str, role: Role | None = None) -> Entity:
        """Return the party with this name and, optionally, role. A partial name raises UnknownEntityError."""
        with self._reading() as db:
            return entities.resolve(db, name, role)[1]

    def closest(self, name: str, role: Role | None = None, *, limit: int = 5) -> list[Entity]:
        """Return at most `limit` parties whose names are like a partial or misspelt name, best first."""
        with self._reading() as db:
            return [entity for _, entity in entities.closest(db, name, role, limit)]

    def counterparties(self, name: str, role: Role | None = None) -> list[Entity]:
        """The entities, in `role` if given, that share contracts with this one; `contracts` counts the shared ones."""
        entities.check_role(role)
        with self._reading() as db:
            key = entities.resolve(db, name, None)[0]
        query = f"""
            SELECT name, role, shared FROM (
                SELECT entity, role, count(DISTINCT n) AS shared FROM parties JOIN spellings USING (key)
                WHERE n IN ({_OF_ENTITY}) AND entity != ?1 AND (?2 IS NULL OR role = ?2) GROUP BY entity, role
            ) JOIN entities USING (entity, role) ORDER BY 3 DESC, 1, 2"""
        return [Entity(*row) for row in self._rows(query, key, role)]

    def _successors(self, ids: Iterable[str]) -> dict[str, list[Successor]]:
        query = f"SELECT id, successor_id, passage, certain FROM successors WHERE {_ASKED}"
        successors = defaultdict(list)
        for id_, successor_id, passage, certain in self._rows(query, json.dumps(list(ids))):
            successors[id_].append(Successor(self.get(successor_id), Passage(*json.loads(passage)), bool(certain)))
        return successors

    def _instrument(self, contract: Contract) -> Instrument:
        funds = [party.name for party in contract.parties if party.role == "fund" and party.passage]
        return Instrument(contract.id, contract.day, self.text(contract.id), self.clauses(contract.id), funds)

    def _where(self, filters: Filters) -> tuple[str, list[str]]:
        conditions, values = ["1"], []
        for field, value in vars(ContractFilter.of(filters)).items():
            if value is None:
                continue
            if field == "kind":
                conditions.append("kind = ?")
                values.append(str(value))
                continue
            role = _ROLE_OF_FILTER[field]
            with self._reading() as db:
                values.append(entities.resolve(db, str(value), role)[0])
            conditions.append(f"n IN ({_OF_ENTITY}{' AND role = ?' if role else ''})")
            values.extend([role] if role else [])
        return " AND ".join(conditions), values

    def _text_and_clauses(self, contract_id: str) -> tuple[str, str]:
        rows = self._rows("SELECT text, clauses FROM contracts JOIN texts USING (n) WHERE id = ?", contract_id)
        if not rows:
            raise _no_contract(contract_id)
        if "\0" in rows[0][0] + rows[0][1]:  # SQLite does not notice when the last page of a long text is zeroed
            raise damaged(self.folder, "part of a contract's text is missing")
        return rows[0][0], rows[0][1]

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._reading() as db:
            return db.execute(query, values).fetchall()

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                yield self._db
            except sqlite3.ProgrammingError:
                raise
            except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
                raise damaged(self.folder, error) from None

    def _update(self) -> None:
        """Bring the file up to date or, where it cannot be written, a temporary copy of it."""
        if os.access(self.folder, os.W_OK) and os.access(self.folder / FILE_NAME, os.W_OK):
            with writer.writing(self.folder):
                return
        with closing(self._db) as original:
            self._db = sqlite3.connect("", check_same_thread=False)
            original.backup(self._db)
        migrate(self._db)
        writer.refresh(self._db)


def _in_order(found: dict[str, _T], ids: list[str]) -> list[_T]:
    try:
        return [found[id_] for id_ in ids]
    except KeyError as error:
        raise _no_contract(error.args[0]) from None


def _some(contracts: list[Contract]) -> str:
    more = f" and {len(contracts) - _NAMED:,} more" if len(contracts) > _NAMED else ""
    return ", ".join(each.source for each in contracts[:_NAMED]) + more


def _no_contract(contract_id: str) -> InputError:
    return InputError(f"no contract has the id {contract_id!r}. Run `lexeval contracts list` to see the ids.")
