"""The same model with no tools, reading contracts that are chosen for it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from random import Random

from lexeval.contracts.agent.answerer import Answerer
from lexeval.contracts.agent.caller import Caller
from lexeval.contracts.agent.prompts import render
from lexeval.contracts.agent.queries import Query, Task
from lexeval.contracts.bench.items import ANALYTICAL, STANDING, Tally, items, tally
from lexeval.contracts.bench.queryset import DUE_WITHIN, Case
from lexeval.contracts.extract.calendar import find_dates
from lexeval.models.base import Message, Request
from lexeval.models.reasoning import without_reasoning
from lexeval.prompts.truncate import truncate

SHOWN = 4
_SLACK = 32
_VERDICT = re.compile(r"\b(?:(not true|false|no)|true|yes)\b", re.IGNORECASE)
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+|\*\*|\s*\([^()]*\)\s*$")


@dataclass(frozen=True, slots=True)
class Probe:
    """One request: the contracts that it shows, and the items that a right reply gives."""

    contract_ids: tuple[str, ...]
    truth: frozenset[str] = frozenset()


class Baseline:
    """Chooses each query's contracts and words its requests."""

    def __init__(self, engine: Answerer, seed: int) -> None:
        self._engine, self._store, self._seed = engine, engine.store, seed
        self._all, self._masters = self._store.ids(), self._store.ids(kind="master")
        self._cut: Callable[..., str] = lru_cache(maxsize=256)(
            lambda id_, tokens, by: truncate(self._store.text(id_), tokens, "end", by)
        )

    async def probes(self, case: Case) -> list[Probe]:
        """Four right and four wrong contracts to judge, or four to extract from, as far as there are so many."""
        query, random = case.query, Random(f"{self._seed} {case.query}")
        if query.task in ANALYTICAL:
            chosen = self._store.outlines(_some(random, sorted(case.truth)))
            return [Probe(tuple(each.id for each in sorted(chosen, key=lambda each: (each.day is None, each.day))))]
        own = self._store.ids(**query.entities)  # type: ignore[arg-type]
        if query.task in STANDING:
            return await self._of_families(case, own, random)
        if query.task in ("explore", "masters"):
            right = [Probe((id_,), frozenset(["true"])) for id_ in _some(random, sorted(case.truth))]
            return right + [Probe((id_,)) for id_ in self._wrong(case, own, random)]
        if query.task == "parties":
            contracts = self._store.get_many(_some(random, own))
            return [Probe((each.id,), frozenset(party.name for party in each.parties)) for each in contracts]
        holder, key = ("id", "master_date") if query.task == "master_dates" else ("set_by", "termination_date")
        dates = {record[holder]: record[key] for record in await self._engine.script_value(query) if record[key]}
        return [Probe((id_,), frozenset([dates[id_]])) for id_ in _some(random, list(dates))]

    def requests(self, query: Query, probes: Sequence[Probe], caller: Caller) -> Iterator[Request]:
        """Each probe's request. A contract loses as much of its end as the context demands."""
        for probe in probes:
            count, wording = len(probe.contract_ids), partial(render, "baseline", query=query, as_of=self._engine.as_of)
            frame = caller.tokenizer.count(wording(contracts=[""] * count))
            room = (caller.room() - frame - _SLACK) // count // 64 * 64  # rounded, so that queries share cuts
            texts = [self._cut(id_, max(room, 64), caller.tokenizer) for id_ in probe.contract_ids]
            yield caller.request([Message("user", wording(contracts=texts))])

    async def _of_families(self, case: Case, own: list[str], random: Random) -> list[Probe]:
        """A master with all its amendments to each request, since none of them has the answer alone."""
        task, records = case.query.task, await self._engine.script_value(case.query)
        if task == "due":
            others = [id_ for id_ in self._masters if id_ in own and id_ not in case.truth]
            others = _some(random, others) + _some(random, self._not_due)
            truths = dict.fromkeys(_some(random, sorted(case.truth)), frozenset(["true"]))
            truths |= dict.fromkeys(list(dict.fromkeys(others))[:SHOWN], frozenset())
        else:
            ids = list(dict.fromkeys(each["id"] for each in records if task != "clause" or each["redline"]))
            items_by_id = {id_: items(task, [each for each in records if each["id"] == id_]) for id_ in ids}
            truths = {id_: items_by_id[id_] for id_ in _some(random, [id_ for id_ in ids if items_by_id[id_]])}
        return [Probe(tuple(each.id for each in self._store.family(id_)), truth) for id_, truth in truths.items()]

    @cached_property
    def _not_due(self) -> list[str]:
        due = {now.master.id for now in self._store.due(DUE_WITHIN, self._engine.as_of)}
        return [id_ for id_ in self._masters if id_ not in due]

    def _wrong(self, case: Case, own: list[str], random: Random) -> list[str]:
        """Others' contracts. For masters, up to half are the entity's own amendments, and the rest others' masters."""
        near = [id_ for id_ in own if id_ not in case.truth]
        taken = case.truth | set(own)
        far = [id_ for id_ in (self._masters if case.query.task == "masters" else self._all) if id_ not in taken]
        return (_some(random, near)[: SHOWN // 2] + _some(random, far))[:SHOWN]


def marked(task: Task, probes: Sequence[Probe], replies: Sequence[str]) -> Tally:
    """The items of a retrieval query's replies, counted contract by contract."""
    each = (tally(task, probe.truth, _said(task, reply)) for probe, reply in zip(probes, replies, strict=True))
    return sum(each, Tally(0, 0, 0))


def _said(task: Task, reply: str) -> list[str]:
    reply = without_reasoning(reply)
    if task in ("clause", "law"):
        return [reply] if reply.strip() else []
    if task in ("explore", "masters", "due"):
        return ["true"] if (verdict := _VERDICT.search(reply)) and not verdict[1] else []
    if task == "parties":
        lines = (_BULLET.sub("", line).strip() for line in reply.splitlines())
        return [line for line in lines if line and not line.endswith(":")]
    # A reply that reasons gives the start of the term before its end.
    return [mention.value.isoformat() for mention in find_dates(reply)[-1:]]


def _some(random: Random, ids: Sequence[str]) -> list[str]:
    return random.sample(ids, min(SHOWN, len(ids)))
