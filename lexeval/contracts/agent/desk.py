"""What the built-in tools work with, and the clock that bounds every tool."""

import asyncio
import math
import threading
import time
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import date
from typing import Any, TypeVar

from lexeval.contracts.agent.caller import Caller, Progress
from lexeval.contracts.agent.evidence import CitedPassages, named
from lexeval.contracts.agent.mistakes import Mistake
from lexeval.contracts.amended import Conformed
from lexeval.contracts.records import Contract, Overview
from lexeval.contracts.store.reader import Store
from lexeval.errors import InputError

T = TypeVar("T")
_KEPT = 500


@dataclass(slots=True)
class Desk:
    """One program's store, model and evidence. With no `caller`, summaries are extracts and comparisons are diffs."""

    store: Store
    caller: Caller | None
    seconds: float
    """What is left of the time for tools."""
    progress: Progress
    as_of: date
    question: str = ""
    """The question that a summary should answer. It is empty for a fixed question, which asks for a plain summary."""
    evidence: CitedPassages = field(default_factory=CitedPassages)
    known: dict[str, Overview] = field(default_factory=dict)
    """The outlines that this program has read, by id."""
    _amended: dict[str, Conformed] = field(default_factory=dict)
    _deadline: float = math.inf

    def outlines(self, ids: Collection[str]) -> list[Overview]:
        """The outlines of these contracts, each read from the store once."""
        self.known |= {each.id: each for each in self.store.outlines(id_ for id_ in ids if id_ not in self.known)}
        return [self.known[id_] for id_ in ids]

    def heads(self, contracts: Iterable[Mapping[str, Any] | str], *, others: bool = False) -> list[Overview]:
        """The first contract of each family, oldest first: its master, or an amendment that has none in the store.

        `others` keeps powers of attorney and the like.
        """
        overviews = self.outlines(ids_of(contracts))
        heads = self.outlines({each.master_id or each.id for each in overviews if others or each.kind != "other"})
        return sorted(heads, key=lambda head: (head.day is None, head.day, head.id))

    def signed(self, heads: Iterable[Overview]) -> list[Contract]:
        """These contracts without the unsigned forms, unless there is nothing else. A note names the forms."""
        contracts = self.store.get_many(head.id for head in heads)
        signed = [each for each in contracts if not each.unsigned]
        if forms := [each for each in contracts if each.unsigned]:
            self.evidence.notes.append(f"Unsigned forms{', left out' if signed else ''}: {named(forms)}.")
        return signed or forms

    def amended(self, contract_id: str) -> Conformed:
        """A contract as its amendments have left it."""
        self.evidence.dated = True
        if contract_id not in self._amended:
            if len(self._amended) == _KEPT:
                self._amended.popitem()
            self._amended[contract_id] = self.store.amended(contract_id, self.as_of)
        return self._amended[contract_id]

    async def timed(self, work: Awaitable[T]) -> T:
        """Await a tool's work, for no longer than the tools have left."""
        self._deadline = time.monotonic() + self.seconds
        try:
            async with asyncio.timeout(self.seconds) as clock:
                return await work
        except TimeoutError:
            if clock.expired():
                raise _out_of_time() from None
            raise
        finally:
            self.seconds = self._deadline - time.monotonic()

    async def in_thread(self, function: Callable[..., T], *args: Any) -> T:
        """`timed`, for work that blocks."""
        return await self.timed(in_thread(function, *args))

    def each(self, items: Iterable[T]) -> Iterator[T]:
        """The items, until the time is up: a thread cannot be stopped from outside."""
        for item in items:
            if time.monotonic() > self._deadline:
                raise _out_of_time()
            yield item


def in_thread(function: Callable[..., T], *args: Any) -> Awaitable[T]:
    """Run in a thread of its own. Unlike `asyncio.to_thread`, one that hangs blocks neither others nor the exit."""
    result: Future[T] = Future()

    def run() -> None:
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(function(*args))
            except StopIteration:  # which an asyncio future refuses to carry
                result.set_exception(RuntimeError("StopIteration"))
            except BaseException as error:
                result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(result)


def ids_of(contracts: Iterable[Mapping[str, Any] | str]) -> list[str]:
    """The ids of a list of records or of ids, each once."""
    contracts = [contracts] if isinstance(contracts, str | dict) else contracts
    ids = [each.get("id") if isinstance(each, dict) else each for each in contracts]
    if not all(isinstance(id_, str) for id_ in ids):
        raise InputError("it takes a list of contracts, as find_contracts returns them, or of their ids.")
    return list(dict.fromkeys(map(str, ids)))


def _out_of_time() -> Mistake:
    return Mistake("tool_time", "the tools took longer than they are allowed.")
