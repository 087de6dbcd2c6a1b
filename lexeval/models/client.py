"""The metered client. Every model call of every suite passes through `Client.ask`."""

from __future__ import annotations

import asyncio
import time
import warnings
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace

from lexeval.errors import BudgetError, LexevalWarning, RequestError, ServerError
from lexeval.models.access import AccessOptions
from lexeval.models.adapter import ModelAdapter
from lexeval.models.api import ApiModel
from lexeval.models.base import Completion, Fault, Request
from lexeval.models.cache import Saved
from lexeval.models.ledger import Ledger, Ticket
from lexeval.models.meter import Meter
from lexeval.models.notes import unheeded_in
from lexeval.models.prices import Price, dollars
from lexeval.models.prompt_cache import prefix_key
from lexeval.models.saved import SavedReplies
from lexeval.models.shared import Shared
from lexeval.models.throttle import Throttle, backoff
from lexeval.models.watch import Watch
from lexeval.models.window import ServerWindow

LONGEST_RETRY_AFTER = 600.0
Notice = Callable[[str], object]
"""Receives a sentence that says why a reply is late. An exception that it raises ends the request."""


class _SupersededError(Exception):
    """While a request waited for its turn, it was answered, or another output token limit turned out better."""


@dataclass(frozen=True, slots=True)
class Outgoing:
    """One request on its way to the model."""

    asked: Request
    """The request as the solver made it."""
    request: Request
    """What is sent for it, which may have a higher output token limit or ask for log-probabilities."""
    key: str
    ledger: Ledger
    notice: Notice


class Client:
    """One model behind the budget, the cache and the only layer of retries. `Session.client` makes it."""

    def __init__(self, model: ModelAdapter, price: Price, shared: Shared, access: AccessOptions) -> None:
        self.model = model
        self.price = price
        self.access = access
        self.meter = Meter(model, price)
        self.watch = Watch()
        self.saved = SavedReplies(model, shared, use_cache=access.cache)
        self.concurrency: int = model.concurrency or access.concurrency
        self.failure: ServerError | None = None
        """Why the last request ended this model's work, if it did."""
        self._shared = shared
        self._is_cached = bool(model.identity) and model.uses_cache
        probe = not price.is_free or isinstance(model, ApiModel)
        self._throttle = Throttle(self.concurrency, access.rpm, access.tpm, probe=probe)
        self._needs_claims = self._is_cached and access.cache and not price.is_free
        self._in_flight = shared.in_flight if self._is_cached else {}
        self._window = ServerWindow()
        self._warnings: set[str] = set()
        self._server_was_reached = False
        self._model_was_named = False
        self._billed_fault: Fault | None = None
        """The last fault that may have been billed, if no reply has come since."""

    def still_to_pay(self, requests: Iterable[Request], ledger: Ledger) -> float:
        """The most that these requests cost, without those that are saved, repeated or in an open batch."""
        if self.price.is_free:
            return 0.0
        self._recall_excess(ledger)
        counted = set(ledger.batched)
        usd = 0.0
        for request in requests:
            step = self.saved.next_step(request, ledger)
            if isinstance(step, Request) and self.saved.key(step) not in counted:
                usd += self.meter.most(step)
                counted.add(self.saved.key(step))
        return usd

    async def ask(self, request: Request, ledger: Ledger, notice: Notice | None = None) -> Completion:
        """Return the saved reply to a request, or else send it.

        If the request `grows`, an incomplete reply is asked for again with a higher output token limit. The reply's
        `usd` covers every try.

        Args:
            request: What to ask.
            ledger: The ledger of the run that pays.
            notice: Receives a sentence whenever the reply is delayed.

        Raises:
            RequestError: This request failed, and its retries are used up.
            StoppedError: Nothing more can be sent.
        """
        common_key = self.saved.common_key(request)
        while common_key in self._in_flight:
            await self._in_flight[common_key].wait()
        self._in_flight[common_key] = asyncio.Event()
        try:
            while isinstance(step := self.saved.next_step(request, ledger), Request):
                outgoing = Outgoing(request, step, self.saved.key(step), ledger, notice or _ignore)
                self._defer_to_batch(outgoing)
                with suppress(_SupersededError):
                    await self._send(outgoing)
        except ServerError as error:
            self.failure = error
            raise
        finally:
            self._in_flight.pop(common_key).set()
        self.watch.replied(step)
        return step

    def _defer_to_batch(self, outgoing: Outgoing) -> None:
        """Raise `Pending` if the reply has to come from a batch. Only a `BatchClient` has batches."""

    async def _send(self, outgoing: Outgoing) -> None:
        """Try a request until its reply is saved or its retries are used up."""
        fault = None
        faults = 0
        retries = self.access.retries
        if self._throttle.blocked:
            outgoing.notice("Waiting for an earlier request, which the server has not answered yet.")
        async with AsyncExitStack() as slot:
            await slot.enter_async_context(self._throttle.slot())
            if outgoing.asked.grows and self.saved.next_step(outgoing.asked, outgoing.ledger) != outgoing.request:
                raise _SupersededError
            while True:
                try:
                    async with self._shared.prefixes.turn(self._prefix_key(outgoing)), self._turn(outgoing):
                        return await self._attempt(outgoing, is_retry=faults > 0)
                except ServerError:
                    if fault and fault.next == "retry" and self.watch.struck_out:  # It fails as the others did.
                        raise RequestError(fault.message) from fault
                    raise
                except Fault as caught:
                    fault = caught
                if fault.next == "again":
                    continue
                faults += 1
                self._give_up_if_due(fault, faults)
                outgoing.notice(f"{fault.message[0].upper()}{fault.message[1:]} Trying again ({faults} of {retries}).")
                # In an outage one request keeps its slot, so that the server is not tried with one after another.
                frees_slot = self._throttle.crowded or not self._throttle.probing
                if frees_slot:
                    await slot.aclose()
                await asyncio.sleep(backoff(faults, fault, retries))
                if frees_slot:
                    await slot.enter_async_context(self._throttle.slot())

    def _prefix_key(self, outgoing: Outgoing) -> str | None:
        """Only a server has a prompt cache, so no other model waits for one to be written."""
        return prefix_key(self.model, outgoing.request) if isinstance(self.model, ApiModel) else None

    def _give_up_if_due(self, fault: Fault, faults: int) -> None:
        retries = self.access.retries
        never_reached = fault.unreachable and not self._server_was_reached
        if fault.next == "stop" or (never_reached and faults > min(retries, 1)):
            raise self.watch.stop(fault.message)
        if (fault.retry_after or 0) > LONGEST_RETRY_AFTER:
            raise self.watch.stop(f"{fault.message} It asks to wait {fault.retry_after:,.0f} s. Run it again then.")
        if fault.next == "skip" or faults > retries:
            self.watch.gave_up(fault)
            raise RequestError(fault.message) from fault

    def _raise_if_stopped(self) -> None:
        if self._shared.halt:
            raise self._shared.halt.with_traceback(None)
        self.watch.check()

    @asynccontextmanager
    async def _turn(self, outgoing: Outgoing) -> AsyncIterator[None]:
        """Wait for the rate limits, and keep other processes from paying for the same request meanwhile."""
        self._raise_if_stopped()
        await self._throttle.turn(self.meter.likely_tokens(outgoing.request) if self.access.tpm else 0)
        if not self._needs_claims:
            yield
            return
        async with self._shared.claims.hold(self.saved.common_key(outgoing.asked)):
            # Another process may have paid for it while this one waited.
            if self.saved.get(outgoing.key, outgoing.ledger) or self.saved.answer(outgoing.asked, outgoing.ledger):
                raise _SupersededError
            yield

    async def _attempt(self, outgoing: Outgoing, *, is_retry: bool) -> None:
        """Reserve the request's worst case, send it once, and record its real cost and its reply."""
        request, ledger = outgoing.request, outgoing.ledger
        self._recall_excess(ledger)
        tokens = 0 if self.price.is_free else self.meter.prompt_tokens(request)
        reserved = await self._reserve(request, tokens)
        cost = 0.0
        try:
            self._raise_if_stopped()
            self.model.connect()  # A missing key must not leave an attempt open.
            attempt = (outgoing.key, min(reserved, self.meter.most(request, tokens)))
            (ticket,) = ledger.reserve([attempt], baseline=self.model.is_baseline)
            cost = ticket.usd  # From here on, a kill or a cancellation costs the worst case.
            sent_at = time.monotonic()
            try:
                reply = self._checked(request, await self.model.complete(request))
            except Fault as fault:
                cost = cost_of_fault(fault, ticket, self.meter)
                self._record_fault(fault, ticket, cost, outgoing, tokens)
                if fault.next == "retry":
                    self._throttle.failed(sent_at, min(fault.retry_after or 0, LONGEST_RETRY_AFTER), again=is_retry)
                raise
            cost = self.meter.charge(reply, ticket.usd)
            reply = replace(reply, usd=cost, seconds=round(time.monotonic() - sent_at, 3))
            self._record_reply(reply, ticket, outgoing, tokens)
        finally:
            self._shared.budget.settle(reserved, cost)

    async def _reserve(self, request: Request, tokens: int) -> float:
        budget = self._shared.budget
        try:
            return await budget.reserve(lambda: self.meter.hold(request, tokens, alone=not budget.in_flight))
        except BudgetError:
            if not self._billed_fault:
                raise
            raise ServerError(
                f"{self._billed_fault.message} Attempts that may have been billed take up {dollars(budget.lost)} of "
                f"the {dollars(budget.cap or 0)} budget, which leaves too little for another. Once the server "
                "answers, run it again with a higher --budget."
            ) from None

    def _checked(self, request: Request, reply: Completion) -> Completion:
        """A user's own server may have changed its model, or may have read only a part of the prompt."""
        if not (reply.usage and isinstance(self.model, ApiModel) and self.model.own_server):
            return reply
        if reply.model and not self._model_was_named:
            earlier = self.saved.reused_models - {""}
            if earlier and reply.model not in earlier:
                raise Fault(self.saved.changed_model_message(min(earlier)), "stop", True, bill=reply)
            self._model_was_named = True
        if self._window.was_truncated(request, reply.usage.input):
            return replace(reply, text="", outcome="too_long", finish_reason=None, logprobs=None)
        return reply

    def _record_fault(self, fault: Fault, ticket: Ticket, cost: float, outgoing: Outgoing, tokens: int) -> None:
        """Close an attempt that brought no answer."""
        outgoing.ledger.settle(ticket, cost, billed=fault.stated)
        if not fault.unreachable:
            self._server_was_reached = True
        if cost and not fault.stated:
            self._billed_fault = fault
            self._shared.budget.lost += cost
        if fault.bill and not self.price.is_free:
            self._learn_excess(ticket, outgoing.request, replace(fault.bill, usd=cost), outgoing.ledger, tokens)

    def _record_reply(self, reply: Completion, ticket: Ticket, outgoing: Outgoing, tokens: int) -> None:
        """Save a reply in the cache and the ledger. The ledger is written even if the cache cannot be."""
        self._server_was_reached = True
        self._billed_fault = None
        if reply.outcome != "too_long":
            self._shared.prefixes.replied(self._prefix_key(outgoing))
        reply = self.saved.output_limits.note(outgoing.request, reply)
        cost = reply.usd or 0.0
        try:
            if self._is_cached:
                self._shared.cache.put(ticket.key, Saved(reply, ticket.id, cost))
        finally:
            outgoing.ledger.settle(ticket, cost, reply)
        self._review(ticket, outgoing.request, reply, outgoing.ledger, tokens)
        self._throttle.worked(useful=not reply.incomplete and reply.outcome != "too_long", wary=self.meter.wary)

    def _review(
        self, ticket: Ticket, request: Request | None, reply: Completion, ledger: Ledger, tokens: int = 0
    ) -> None:
        """Warn of settings that a new reply ignored, and allow for a bill that is higher than expected."""
        cost = reply.usd or 0.0
        self._warn_of_ignored_settings(reply)
        if cost and self.price.is_free and isinstance(self.model, ApiModel):
            message = f"the server charged {dollars(cost)}, and --price is 0,0. Give its price and a --budget."
            self.watch.stop(message, final=True)
        elif request and not self.price.is_free:
            self._learn_excess(ticket, request, reply, ledger, tokens or self.meter.prompt_tokens(request))

    def _recall_excess(self, ledger: Ledger) -> None:
        """Allow for what this server billed beyond the worst case earlier in the run."""
        excess = ledger.excess.get(self.model.name)
        if excess:
            self.meter.allow(excess)

    def _learn_excess(self, ticket: Ticket, request: Request, reply: Completion, ledger: Ledger, tokens: int) -> None:
        is_first = not ledger.excess.get(self.model.name)
        cost = reply.usd or 0.0
        if not self.meter.learn(request, tokens, reply):
            return
        ledger.note_excess(self.model.name, self.meter.excess)
        if is_first and cost > ticket.usd:
            self._warn(
                f"the server billed {dollars(cost)} for a request that should cost at most {dollars(ticket.usd)}, "
                "so the estimate is too low. From now on, more of the budget is reserved for each request."
            )

    def _warn_of_ignored_settings(self, reply: Completion) -> None:
        for sentence in unheeded_in(reply.parameters):
            self._warn(sentence)

    def _warn(self, sentence: str) -> None:
        if sentence not in self._warnings:
            self._warnings.add(sentence)
            warnings.warn(sentence, LexevalWarning, stacklevel=1)


def cost_of_fault(fault: Fault, ticket: Ticket, meter: Meter) -> float:
    """What the server says that a failed attempt cost or, if it does not say, the most that it may have."""
    worst = ticket.usd if fault.billed else 0.0
    return meter.charge(fault.bill, worst) if fault.bill else worst


def _ignore(sentence: str) -> None:
    pass
