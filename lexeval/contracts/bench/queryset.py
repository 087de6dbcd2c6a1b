"""The queries, drawn from a store: each task for each of six kinds of entity."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice, zip_longest
from random import Random
from typing import Any

from lexeval.contracts.agent.answerer import Answerer
from lexeval.contracts.agent.queries import CLAUSE_TASKS, Query, Task
from lexeval.contracts.agent.turn import Turn
from lexeval.contracts.amended import AmendedClause
from lexeval.contracts.bench.items import RETRIEVAL, STANDING, items
from lexeval.contracts.records import Role
from lexeval.contracts.store.reader import Store

KINDS: tuple[tuple[Role, ...], ...] = (
    ("fund",),
    ("trust",),
    ("custodian",),
    ("fund", "trust"),
    ("fund", "custodian"),
    ("trust", "custodian"),
)
MOST_CONTRACTS = 40
"""An entity with more is not drawn for a task on clauses, where each contract may cost a request."""
DUE_WITHIN = 365
_TRIES = 25
"""Entities looked at for each query wanted, so that a task that a large store cannot serve is soon given up."""


@dataclass(frozen=True, slots=True)
class Case:
    """A query. For a retrieval task, `truth` is what its script finds; else, the contracts with the clause."""

    query: Query
    truth: frozenset[str]

    @property
    def kind(self) -> str:
        """Its kind of entity, such as `fund+custodian`."""
        return "+".join(self.query.entities)

    def turn(self) -> Turn:
        """The paper's tasks keep one manual, of its own tools, so that their scores compare between releases."""
        return Turn(str(self.query), manual="program" if self.query.task in STANDING else "paper")


def wanted(task: Task, n: int) -> int:
    """The queries of a task for each kind of entity."""
    return n if task in RETRIEVAL else (n + 1) // 2


async def draw(engine: Answerer, tasks: Sequence[Task], n: int, seed: int) -> list[Case]:
    """The queries. Each has an answer and none comes twice, so a small store gives fewer than are wanted."""
    cases, clauses = [], cache(partial(_clauses, engine))
    for task in tasks:
        for kind in KINDS:
            cases_of_kind: list[Case] = []
            for names in islice(_entities(engine.store, kind, Random(f"{seed} {task} {kind}")), _TRIES * n):
                case = await _case(engine, task, names, Random(f"{seed} {task} {names}"), clauses)
                if case.truth:
                    cases_of_kind.append(case)
                if len(cases_of_kind) == wanted(task, n):
                    break
            cases += cases_of_kind
    return cases


async def case_of(engine: Answerer, query: Query) -> Case:
    """A query with its truth."""
    if query.task in RETRIEVAL:
        return Case(query, items(query.task, await engine.script_value(query)))
    clauses = await engine.script_value(replace(query, task="clause"))
    holders = (each for clause in clauses for each in (clause, *clause["amended_by"], *clause["not_applied"]))
    return Case(query, frozenset(each["id"] for each in holders))


def _entities(store: Store, kind: tuple[Role, ...], random: Random) -> Iterator[dict[Any, Any]]:
    """Entities in a seeded order. Pairs share a contract, and each first party has its turn before any has another."""
    names = sorted(entity.name for entity in store.entities(kind[0]))
    random.shuffle(names)
    if len(kind) == 1:
        yield from ({kind[0]: name} for name in names)
        return
    later = []
    for name in names:
        pairs = [{kind[0]: name, kind[1]: other.name} for other in store.counterparties(name, kind[1])]
        random.shuffle(pairs)
        yield from pairs[:1]
        later.append(pairs[1:])
    yield from (pair for turn in zip_longest(*later) for pair in turn if pair)


async def _case(
    engine: Answerer, task: Task, names: dict[Any, Any], random: Random, clauses: Callable[[str], list[AmendedClause]]
) -> Case:
    if task not in CLAUSE_TASKS:
        return await case_of(engine, Query(task, **names, within=DUE_WITHIN if task == "due" else None))
    own = engine.store.listing(**names)
    by_label: dict[str, list[AmendedClause]] = defaultdict(list)
    for head in sorted({each.master_id or each.id for each in own}) if len(own) <= MOST_CONTRACTS else ():
        for clause in clauses(head):
            by_label[clause.label].append(clause)
    labels = [label for label, labelled in by_label.items() if label != "other" and _serves(task, labelled)]
    query = Query(task, random.choice(sorted(labels) or ["none"]), **names)
    return await case_of(engine, query) if labels else Case(query, frozenset())


def _clauses(engine: Answerer, contract_id: str) -> list[AmendedClause]:
    store = engine.store
    return [] if store.get(contract_id).unsigned else store.amended(contract_id, engine.as_of).clauses()


def _serves(task: Task, clauses: Sequence[AmendedClause]) -> bool:
    """Whether these clauses of one label give a task something to do."""
    if task == "clause":  # some are amended, and the text of all is certain
        return any(each.redline for each in clauses) and not any(each.unapplied for each in clauses)
    texts: dict[str, list[str]] = defaultdict(list)
    for clause in clauses:
        texts[clause.revisions[0].contract_id] += clause.text.split()
    differ = len(set(map(tuple, texts.values()))) > 1 or any(each.redline for each in clauses)
    return differ or task == "summarise"
