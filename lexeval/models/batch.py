"""The client for providers' batches. A request with no saved reply is queued, and its job waits for the batch."""

from __future__ import annotations

import json
import math
import time
import uuid
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice
from typing import Any

from pydantic import TypeAdapter

from lexeval.errors import RequestError, ServerError, StoppedError
from lexeval.models.access import AccessOptions
from lexeval.models.adapter import ModelAdapter
from lexeval.models.api import ApiModel
from lexeval.models.base import Completion, Fault, Request
from lexeval.models.batch_api import (
    MAX_BYTES,
    MAX_REQUESTS,
    QUEUE_FULL,
    BatchLine,
    BatchState,
    GoneError,
    QueueFull,
    no_result,
)
from lexeval.models.cache import Saved
from lexeval.models.client import Client, Outgoing, cost_of_fault
from lexeval.models.ledger import Ledger, Ticket
from lexeval.models.meter import Meter
from lexeval.models.open_batches import Charge
from lexeval.models.prices import Price
from lexeval.models.quoting import quoted
from lexeval.models.resolve import BATCH_APIS, resolve
from lexeval.models.shared import Shared

PILOT = 8
"""The size of a reasoning model's first batch, since a whole one could come back blank and paid for."""
MAKING = 600.0
"""Seconds for which a batch whose creation timed out may still appear, and is not made again."""
_NEVER_MADE = BatchState("", "never made")


class Pending(Exception):
    """This request's reply has to come from a batch."""


@dataclass(frozen=True, slots=True)
class _Queued:
    line: BatchLine
    usd: float


class BatchClient(Client):
    """A client for a server that may have a Batch API. A batch's worst case is reserved until its results are in.

    Without `access.batch` it submits nothing, but it still waits for a request that is in another run's batch.
    """

    model: ApiModel

    def __init__(self, model: ModelAdapter, price: Price, shared: Shared, access: AccessOptions) -> None:
        super().__init__(model, price, shared, access)
        self._api = BATCH_APIS[type(self.model)](self.model, access.retries)
        self._wanted: dict[Ledger, dict[str, Request]] = {}
        self._awaited: dict[tuple[Ledger, str], str] = {}
        """The batch that each wanted request was last seen in."""
        self._tries: Counter[str] = Counter()
        self._failed: dict[str, str] = {}
        self.states: list[str] = []
        """A phrase for each batch that has not ended yet."""
        self._deletion_failed = False

    @property
    def has_requests(self) -> bool:
        """Whether any request is waiting for a batch."""
        return bool(self._wanted)

    def clear_requests(self) -> None:
        """Forget the waiting requests. Their jobs ask for them again in the next round."""
        self._wanted.clear()
        self._awaited.clear()

    async def submit(self) -> bool:
        """Submit the waiting requests that fit the budget. Return whether anything changed."""
        return bool(await self._unless_down(self._submit))

    async def collect(self) -> bool:
        """Download the batches that have ended. Return whether anything changed."""
        return bool(await self._unless_down(self._collect))

    def _defer_to_batch(self, outgoing: Outgoing) -> None:
        batch = self.saved.batch_of(outgoing.key, outgoing.ledger)
        if not self.access.batch and not (batch and self._shared.can_wait):
            return
        if self.failure:
            raise self.failure.with_traceback(None)
        if outgoing.key in self._failed:
            raise RequestError(self._failed[outgoing.key])
        self._wanted.setdefault(outgoing.ledger, {})[outgoing.key] = outgoing.request
        if batch:
            self._awaited[outgoing.ledger, outgoing.key] = batch
        raise Pending

    async def _unless_down(self, step: Callable[[], Awaitable[int]]) -> int:
        """A server's failure is kept for its own jobs, so that other servers' batches go on."""
        try:
            return await step()
        except ServerError as error:
            self.failure = error
            return 1
        finally:
            await self._delete_files()

    async def _delete_files(self) -> None:
        """Delete the prompts and replies that the server no longer needs to keep. A failure does not stop the run."""
        batches = self._shared.batches
        identity = self.model.identity
        files = [] if self._deletion_failed else batches.files_to_delete(identity)
        for at, file in enumerate(files):
            try:
                await self._api.delete(file)
            except ServerError as error:
                self._deletion_failed = True
                self._warn(
                    f"these batch files are still at the server: {quoted(', '.join(files[at:]))}. lexeval tries again "
                    f"with this model's next batch, or you can delete them in your account. The cause: {error}"
                )
                return
            batches.mark_deleted(identity, file)

    def _queue(self) -> Iterator[tuple[Ledger, str, Request]]:
        """What is wanted and not yet submitted, a request from each run in turn."""
        sent = {key for ledger in self._wanted for key in ledger.batched}
        places = [(place, ledger, key) for ledger, keys in self._wanted.items() for place, key in enumerate(keys)]
        for _, ledger, key in sorted(places, key=lambda entry: entry[0]):
            if key not in sent and not self.saved.batch_of(key, ledger):
                sent.add(key)
                yield ledger, key, self._wanted[ledger][key]

    def _notes(self) -> list[dict[str, str]]:
        """What the ledgers say of this model's batches, past and open."""
        return [ids for ledger in self._wanted for ids in ledger.batches.values() if ids["model"] == self.model.name]

    def _room(self) -> int | None:
        """How many more requests may be at the server, if there is a limit."""
        most = min((int(ids["most"]) for ids in self._notes() if ids.get("most")), default=math.inf)
        requests = (request for wanted in self._wanted.values() for request in wanted.values())
        if self._api.may_reason(requests) and not any(ids.get("answered") for ids in self._notes()):
            most = min(most, PILOT)
        return None if most == math.inf else max(int(most) - self._at_server(), 0)

    def count_unsubmitted(self) -> int:
        """How many wanted requests are in no batch."""
        wanted = {key: ledger for ledger, keys in self._wanted.items() for key in keys}
        submitted = {key for ledger in self._wanted for key in ledger.batched}
        return sum(key not in submitted and not self.saved.batch_of(key, ledger) for key, ledger in wanted.items())

    def _at_server(self) -> int:
        return sum(key in wanted for ledger, wanted in self._wanted.items() for key in ledger.batched)

    async def _submit(self) -> int:
        """Submit requests in order, as far as the cap and the server's queue allow."""
        if not self.access.batch:
            return 0
        for ledger in self._wanted:
            self._recall_excess(ledger)
        for ids in self._notes():  # an earlier process may have learnt which parameters are rejected
            self._api.adopt(json.loads(ids["parameters"]))
        chosen: dict[tuple[Ledger, str, str], list[_Queued]] = {}
        usd = 0.0
        for ledger, key, request in islice(self._queue(), self._room()):
            most = self.meter.most(request)
            usd += most
            if not self._shared.budget.fits(usd):
                break
            line = await self._api.encode(key, request)
            chosen.setdefault((ledger, json.dumps(line.parameters), line.group), []).append(_Queued(line, most))
        for (ledger, _, _), lines in chosen.items():
            for part in _parts(lines):
                if not await self._start(part, ledger):
                    return 1
        return len(chosen)

    async def _start(self, part: Sequence[_Queued], ledger: Ledger) -> bool:
        """Submit one batch. False means that the account's queue is full, and that less is to go at a time."""
        self._raise_if_stopped()
        batches = self._shared.batches
        name = uuid.uuid4().hex[:16]
        lines = [queued.line for queued in part]
        notes = await self._api.prepare(lines)
        try:
            self._raise_if_stopped()
        except StoppedError:
            batches.mark_for_deletion(self.model.identity, _uploads(notes))
            raise
        # Entered before the batch is made: if its id is then lost, these notes find it again.
        price = json.dumps(asdict(self.price))
        ledger.note_batch(name, model=self.model.name, parameters=json.dumps(lines[0].parameters), price=price, **notes)
        tickets = ledger.reserve([(queued.line.key, queued.usd) for queued in part], name)
        self._shared.budget.book(sum(ticket.usd for ticket in tickets))
        batches.publish(ledger, tickets)
        try:
            made = await self._api.create(name, notes, lines, lambda: self._note(name, late=str(time.time())))
        except Fault as fault:
            queued = self._at_server()
            batches.close(Charge(ticket, 0.0, billed=False) for ticket in tickets)
            batches.mark_for_deletion(self.model.identity, _uploads(notes))
            self._shared.settle_batches()
            if not isinstance(fault, QueueFull) or queued < 2:
                self._forget_limit()
                raise ServerError(fault.message) from None
            ledger.note_batch(name, most=str(queued // 2))
            return False
        if made:
            self._note(name, id=made)
        return True

    def _payer(self, name: str) -> Ledger | None:
        """The ledger that pays for a batch, if it is that of a run which is being worked on."""
        return next((ledger for ledger in self._wanted if name in ledger.batches), None)

    def _note(self, name: str, **notes: str) -> None:
        if ledger := self._payer(name):
            ledger.note_batch(name, **notes)
        self._shared.batches.note(name, notes)

    def _find_batches(self) -> bool:
        """Note the batch of each wanted request. True means that another process has downloaded some meanwhile."""
        downloaded = False
        for ledger, wanted in self._wanted.items():
            for key in wanted:
                if name := self.saved.batch_of(key, ledger):
                    self._awaited[ledger, key] = name
                elif (ledger, key) in self._awaited or self.saved.get(key, ledger):
                    downloaded = True
        return downloaded

    async def _collect(self) -> int:
        """Download the batches that have ended, and return how many there were."""
        self.states.clear()
        if self._find_batches():
            return 1
        ended = 0
        queued = self._at_server()
        for name in dict.fromkeys(self._awaited.values()):
            try:
                ended += await self._collect_one(name, queued)
            except GoneError:
                if self._payer(name):
                    raise
                self.saved.hidden_batches.add(name)
                self._warn(
                    "the server does not show another run's batch to this key, so the requests in it are sent again."
                )
                ended += 1
        return ended

    async def _collect_one(self, name: str, queued: int) -> bool:
        """Download a batch if it has ended, and say whether it has."""
        notes = self._shared.batches.notes(name)
        batch: BatchState | None
        if "id" in notes:
            batch = await self._api.retrieve(notes["id"])
        else:
            batch = await self._api.find(name, notes)
            if batch and batch.id:
                self._note(name, id=batch.id)
                batch = await self._api.retrieve(batch.id)
        if not batch and time.time() < float(notes.get("late", 0)) + MAKING:
            self.states.append("a batch is being made")
            return False
        if batch and not batch.has_ended:
            self.states.append(batch.describe())
            return False
        ledger = self._payer(name)
        if not batch and not ledger:  # only the key that submitted it can tell that it was never made
            self.saved.hidden_batches.add(name)
            return True
        await self._download(batch or _NEVER_MADE, name, notes)
        if ledger and batch and batch.status in ("failed", "cancelled"):
            self._note_ending(batch, name, ledger, queued)
        return True

    async def _download(self, batch: BatchState, name: str, notes: dict[str, str]) -> None:
        """Save all of a batch's replies and costs in the cache, and settle the ledgers from there."""
        results = await self._api.results(batch) if batch.id else {}
        sent = json.loads(notes["parameters"])
        batches = self._shared.batches
        payer = self._payer(name)
        meter = self._meter_for(name, notes)
        requests = {key: request for wanted in self._wanted.values() for key, request in wanted.items()}
        charges = []
        outcomes = Counter[str]()
        for ticket in batches.tickets(name):
            request = requests.get(ticket.key)
            try:
                reply = self._read(results.get(ticket.key), batch.status, request, sent)
            except Fault as fault:
                charges.append(Charge(ticket, cost_of_fault(fault, ticket, meter), fault.stated))
                if payer:
                    self._note_failure(ticket.key, fault)
                continue
            reply = self._save(ticket, request, reply, meter)
            charges.append(Charge(ticket, reply.usd or 0.0, billed=True))
            outcomes["incomplete" if reply.incomplete else reply.outcome] += 1
            if payer and meter is self.meter:
                self._review(ticket, request, reply, payer)
            elif payer:  # a bill at another price must not be taken for a surcharge on this one
                self._warn_of_ignored_settings(reply)
        if outcomes["ok"] > outcomes["incomplete"]:
            batches.note(name, {"answered": "yes"})
        batches.close(charges)
        self._shared.settle_batches()
        if not payer and (folder := batches.folder(name)):
            self._shared.payers.add(folder)
        batches.mark_for_deletion(self.model.identity, [*_uploads(notes), *batch.results])

    def _meter_for(self, name: str, notes: dict[str, str]) -> Meter:
        """A batch is charged at the price that it was submitted at, whichever command picks it up."""
        is_own = self._payer(name) is not None
        if "price" in notes:
            price = TypeAdapter(Price).validate_json(notes["price"])
        elif is_own:
            price = self.price
        else:
            _, price = resolve(self.model, self.access.updated(batch=True))
        if is_own and price == self.price:
            return self.meter
        return Meter(self.model, price)

    def _save(self, ticket: Ticket, request: Request | None, reply: Completion, meter: Meter) -> Completion:
        reply = replace(reply, tier=None)  # the batch's price is its tier's already
        cost = meter.charge(reply, ticket.usd)
        reply = replace(reply, usd=cost)
        if request:
            reply = self.saved.output_limits.note(request, reply)
        self._shared.cache.put(ticket.key, Saved(reply, ticket.id, cost))
        return reply

    def _read(self, result: Any, status: str, request: Request | None, sent: dict[str, Any]) -> Completion:
        if result is None:
            raise no_result(status, billed=status == "completed")
        return self._api.read(result, request or Request(()), sent)

    def _note_ending(self, batch: BatchState, name: str, ledger: Ledger, queued: int) -> None:
        """A batch too large for the account's queue goes again in halves; any other such ending stops the run."""
        error = self.model.refusal(400, dict(batch.error))
        if error.code == QUEUE_FULL and queued > 1:
            ledger.note_batch(name, most=str(queued // 2))
            return
        if error.code == QUEUE_FULL:
            self._forget_limit()
        reason = f" ({quoted(error.message)})" if error.message else ""
        self.watch.stop(f"{batch.describe()}{reason}. Run it again to submit the remaining requests.")

    def _forget_limit(self) -> None:
        """Other work fills the queue, so its size is not known after all."""
        for ledger in self._wanted:
            for limited in [name for name, ids in ledger.batches.items() if ids.get("most")]:
                ledger.note_batch(limited, most="")

    def _note_failure(self, key: str, fault: Fault) -> None:
        self._tries[key] += fault.next != "again"
        if fault.next == "stop":
            self.watch.stop(fault.message)
        elif fault.next == "skip" or self._tries[key] > self.access.retries:
            self._failed[key] = fault.message


def _uploads(notes: dict[str, str]) -> list[str]:
    """The file of requests that was uploaded for a batch, if its provider needs one."""
    return [notes["file"]] if "file" in notes else []


def _parts(lines: Sequence[_Queued]) -> Iterator[Sequence[_Queued]]:
    """Split by the API's limits on one batch."""
    start = size = 0
    for at, queued in enumerate(lines):
        if at > start and (at - start == MAX_REQUESTS or size + len(queued.line.data) > MAX_BYTES):
            yield lines[start:at]
            start, size = at, 0
        size += len(queued.line.data)
    yield lines[start:]
