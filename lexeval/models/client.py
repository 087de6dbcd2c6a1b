"""The metered client. Every model call of every suite passes through `Client.ask`."""

from __future__ import annotations

import asyncio
import time
import warnings
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from lexeval.errors import BudgetError, InputError, LexevalWarning, RequestError, ServerError, StoppedError
from lexeval.models.access import AccessOptions
from lexeval.models.adapter import ModelAdapter
from lexeval.models.api import ApiModel
from lexeval.models.base import Completion, Fault, Request
from lexeval.models.budget import Budget
from lexeval.models.cache import Cache, Saved, request_key
from lexeval.models.claims import Claims
from lexeval.models.ledger import Ledger, Ticket
from lexeval.models.meter import Meter
from lexeval.models.notes import unheeded_in
from lexeval.models.open_batches import OpenBatches
from lexeval.models.output_limit import LOCAL_STEPS, STEPS, OutputLimits
from lexeval.models.prices import Price, dollars
from lexeval.models.quoting import quoted
from lexeval.models.throttle import Throttle, backoff
from lexeval.models.watch import Watch
from lexeval.models.window import ServerWindow

LONGEST_RETRY_AFTER = 600.0
_KEYED = 4096
"""So many requests keep their keys, as each is looked up many times on its way."""
Notice = Callable[[str], object]
"""Is told, in a sentence, why a reply is late. What it raises ends the request."""


@dataclass(slots=True)
class Shared:
    """What the clients under one cap have in common. Once `halt` is set, nothing more is sent."""

    access: AccessOptions
    budget: Budget
    cache: Cache
    claims: Claims
    batches: OpenBatches
    halt: StoppedError | None = None
    ledgers: list[Ledger] = field(default_factory=list)
    """The accounts that count against the cap."""
    arm_ledgers: list[Ledger] = field(default_factory=list)
    """The accounts of this command's arms, which use each other's replies and batches even with `--no-cache`."""
    flying: dict[str, asyncio.Event] = field(default_factory=dict)
    """The requests that are being asked, by `Client.name`."""
    logprobs_wanted: set[str] = field(default_factory=set)
    """The requests that some arm will ask with log-probabilities, by `Client.name`."""
    can_wait: bool = False
    """Whether the jobs under way can be put aside until a batch ends."""
    payers: set[Path] = field(default_factory=set)
    """The folders of the runs whose batches were downloaded here."""

    def settle_batches(self) -> bool:
        """Enter the batch results that have come in since the last call, and say whether there were any."""
        charges = [charge for ledger in self.ledgers for charge in self.batches.settle(ledger)]
        for charge in charges:
            self.budget.book(charge.usd - charge.ticket.usd)
        return bool(charges)


class _OutgrownError(Exception):
    """While a request waited for its turn, it was answered, or another allowance turned out better."""


@dataclass(frozen=True, slots=True)
class Order:
    """One request on its way to the model."""

    request: Request
    key: str
    name: str
    ledger: Ledger
    notice: Notice
    outgrown: Callable[[], bool]
    answered: Callable[[], bool]


class Client:
    """One model behind the cap, the cache and the one layer of retries. `Session.client` makes it."""

    def __init__(self, model: ModelAdapter, price: Price, shared: Shared, access: AccessOptions) -> None:
        self.model, self.price, self.meter, self.watch = model, price, Meter(model, price), Watch()
        self.access = access
        self.concurrency: int = model.concurrency or access.concurrency
        self._shared = shared
        self._identity = model.identity
        probe = not price.is_free or isinstance(model, ApiModel)
        self._throttle = Throttle(self.concurrency, access.rpm, access.tpm, probe=probe)
        self._output_limits = OutputLimits(LOCAL_STEPS if model.is_local else STEPS)
        self._claims = shared.claims if self._identity and access.cache and not price.is_free else None
        self._steps = lru_cache(_KEYED)(self._keyed_steps)
        self._flying = shared.flying if self._identity else {}
        self._shares_logprobs = bool(self._identity and model.gives_logprobs)
        self._gone: set[str] = set()
        """Other runs' batches that the server does not show to this one."""
        self.failure: ServerError | None = None
        """Why the last request ended this model's work, if it did."""
        self._window = ServerWindow()
        self._reused: set[str] = set()
        """What the saved answers that this work builds on call their model."""
        self._said: set[str] = set()
        self._reached = self._answered = False
        self._unanswered: Fault | None = None
        """The last fault that may have been billed, if no reply has come since."""

    def key(self, request: Request) -> str:
        """The request's key in the ledger and the cache."""
        return next(iter(self._steps(request)))

    def name(self, request: Request) -> str:
        """A key that is the same with and without log-probabilities, where one reply can serve both."""
        if request.logprobs and self._shares_logprobs:
            return self.key(replace(request, logprobs=None))
        return self.key(request)

    def expect(self, request: Request) -> None:
        """Announce a request. If it needs log-probabilities, the same request without them will ask for them too."""
        if request.logprobs:
            self._shared.logprobs_wanted.add(self.name(request))

    def share(self, ledger: Ledger) -> None:
        """Let the command's other arms use what this ledger pays for."""
        if ledger not in self._shared.arm_ledgers:
            self._shared.arm_ledgers.append(ledger)

    def _sharing(self, ledger: Ledger) -> list[Ledger]:
        """A ledger and, with `--no-cache`, those of the other arms. Otherwise arms share through the cache."""
        if self._identity and not self.access.cache:
            return [ledger, *self._shared.arm_ledgers]
        return [ledger]

    def batch_of(self, key: str, ledger: Ledger) -> str | None:
        """The name of the open batch that has this request. It may be another run's."""
        for payer in self._sharing(ledger):
            ticket = payer.batched.get(key)
            if ticket and (payer is ledger or ticket.batch not in self._gone):
                return ticket.batch
        if not (self._identity and self.access.cache):
            return None
        name = self._shared.batches.holding(key)
        return None if name in self._gone else name

    def unsent(self, request: Request, ledger: Ledger) -> Request | None:
        """What `ask` has to pay for next; None if the reply is saved, or will come from an open batch."""
        step = self._next(request, ledger)
        if isinstance(step, Completion) or self.batch_of(self.key(step), ledger):
            return None
        return step

    def pays_again(self, request: Request, ledger: Ledger) -> bool:
        """Whether an unsent request was paid for already, but without the log-probabilities that it now needs."""
        return bool(request.logprobs) and self.unsent(replace(request, logprobs=None), ledger) is None

    def saved(self, key: str, ledger: Ledger) -> Completion | None:
        """The reply with this key, if this command or the cache has it. It may be one that is cut; see `found`."""
        for payer in self._sharing(ledger):
            reply = payer.replies.get(key)
            if reply and (payer is ledger or key not in ledger.batched):
                self.check_served([reply.model])
                return reply
        # Read with --no-cache too: it may close an open attempt, and a cache that cannot be used shows before paying.
        if not self._identity or not (found := self._shared.cache.get(key, strict=self.access.cache)):
            return None
        if ticket := ledger.open.get(found.ticket):  # stopped between the two writes
            ledger.settle(ticket, found.usd, found.reply)
            self._shared.budget.book(found.usd - ticket.usd)
            return found.reply
        # A batch is billed whether or not it is picked up, so its own reply is waited for.
        usable = self.access.cache and key not in ledger.batched and self.model.serves(found.reply.model)
        if usable:
            self._reused.add(found.reply.model)
        return found.reply if usable else None

    def found(self, request: Request, ledger: Ledger) -> Completion | None:
        """What `ask` returns, if it has to send nothing for that."""
        step = self._next(request, ledger)
        return step if isinstance(step, Completion) else None

    def check_served(self, names: Iterable[str]) -> None:
        """Refuse to go on from answers with these `Completion.model` names, if the server now has another model."""
        for name in set(names):
            if not self.model.serves(name):
                raise InputError(self._another_model(name))
            self._reused.add(name)

    def still_to_pay(self, requests: Iterable[Request], ledger: Ledger) -> float:
        """The most that those of these requests cost that are neither saved, repeated, nor in an open batch."""
        if self.price.is_free:
            return 0.0
        self._recall(ledger)
        seen, usd = set(ledger.batched), 0.0
        for request in requests:
            if isinstance(step := self._next(request, ledger), Request) and (key := self.key(step)) not in seen:
                usd += self.meter.most(step)
                seen.add(key)
        return usd

    async def ask(self, request: Request, ledger: Ledger, notice: Notice | None = None) -> Completion:
        """The reply, saved or fresh. `RequestError`: this one failed for good. `StoppedError`: send no more.

        A reply that is cut is asked for again with more tokens if the request `grows`. Its `usd` covers every try.
        """
        name = self.name(request)
        while twin := self._flying.get(name):
            await twin.wait()
        self._flying[name] = asyncio.Event()

        def outgrown() -> bool:
            return request.grows and self._next(request, ledger) != step

        def answered() -> bool:
            return self.found(request, ledger) is not None

        try:
            while isinstance(step := self._next(request, ledger), Request):
                with suppress(_OutgrownError):
                    await self._send(Order(step, self.key(step), name, ledger, notice or _unheard, outgrown, answered))
        except ServerError as error:
            self.failure = error
            raise
        finally:
            self._flying.pop(name).set()
        self.watch.replied(step)
        return step

    def forget(self, request: Request, ledger: Ledger) -> None:
        """Drop a saved reply that answered nothing, so that the request is sent again."""
        keys = list(self._steps(request))
        if richer := self._with_logprobs(request):
            for key in self._steps(richer):
                reply = self.saved(key, ledger)
                if reply and reply.outcome == "too_long":
                    keys.append(key)
        for key in keys:
            for payer in self._sharing(ledger):
                if key in payer.replies:
                    payer.forget(key)
            if self._identity:
                self._shared.cache.drop(key)

    def _another_model(self, earlier: str) -> str:
        return (
            f"the saved answers are from {quoted(earlier)}, and the server now has another model under the name "
            f"{self.model.name}. Start anew with --no-cache."
        )

    def _vetted(self, request: Request, reply: Completion) -> Completion:
        """A user's own server may have changed its model, or may have read only a part of the prompt."""
        if not (reply.usage and isinstance(self.model, ApiModel) and self.model.own_server):
            return reply
        earlier = self._reused - {""}
        if reply.model and not self._answered and earlier and reply.model not in earlier:
            raise Fault(self._another_model(min(earlier)), "stop", True, bill=reply)
        self._answered |= bool(reply.model)
        cut = self._window.was_cut(request, reply.usage.input)
        return replace(reply, text="", outcome="too_long", finish_reason=None, logprobs=None) if cut else reply

    def _keyed_steps(self, request: Request) -> dict[str, Request]:
        """The request with each allowance that it may get, by key."""
        identity = self._identity or {"name": self.model.name}
        return {request_key(identity, step): step for step in self._output_limits.ladder(request)}

    def _with_logprobs(self, request: Request) -> Request | None:
        """The same request with log-probabilities, if it has none and the model gives them."""
        if request.logprobs or not self._shares_logprobs:
            return None
        return replace(request, logprobs=True)

    def _next(self, request: Request, ledger: Ledger) -> Completion | Request:
        """The request's answer, or else what to send for it now. A reply with log-probabilities answers it too."""
        step, richer = self._next_step(request, ledger), self._with_logprobs(request)
        if richer is None:
            return step
        # This run's own batch is billed whether or not it is picked up, so it comes before any other reply.
        if isinstance(step, Request) and self.key(step) in ledger.batched:
            return step
        if ledger.batched and any(key in ledger.batched for key in self._steps(richer)):
            step = richer
        if isinstance(step, Completion):
            return step
        richer_step = self._next_step(richer, ledger)
        if isinstance(richer_step, Completion):
            return _without_logprobs(richer_step)
        if self.batch_of(self.key(richer_step), ledger):
            return richer_step
        if self.key(request) in self._shared.logprobs_wanted and not self.batch_of(self.key(step), ledger):
            return richer_step
        return step

    def _next_step(self, request: Request, ledger: Ledger) -> Completion | Request:
        """The reply to just this request, or else the request with the output token limit to try next."""
        steps = self._steps(request)
        ladder = list(steps.values())
        fragment, usd, left = None, 0.0, ladder
        for at, (key, step) in enumerate(steps.items()):
            if reply := self.saved(key, ledger):
                usd += reply.usd or 0
                if fragment and reply.outcome == "too_long":  # the context has no room for a longer reply
                    return replace(fragment, usd=usd)
                if not reply.cut or reply.final or step is ladder[-1]:
                    return replace(reply, usd=usd)
                fragment, left = reply, ladder[at + 1 :]
            elif self.batch_of(key, ledger):
                return step
        return self._output_limits.first(left)

    async def _send(self, order: Order) -> Completion:
        fault, faults = None, 0
        if self._throttle.blocked:
            order.notice("Waiting for an earlier request, which the server has not answered yet.")
        async with AsyncExitStack() as slot:
            await slot.enter_async_context(self._throttle.slot())
            if order.outgrown():
                raise _OutgrownError
            while True:
                try:
                    return await self._attempt(order, again=faults > 0)
                except ServerError:
                    if fault and fault.next == "retry" and self.watch.struck_out:  # one more of those that fail
                        raise RequestError(fault.message) from fault
                    raise
                except Fault as caught:
                    fault = caught
                if fault.next == "again":
                    continue
                faults += 1
                self._give_up_if_due(fault, faults)
                order.notice(
                    f"{fault.message[0].upper()}{fault.message[1:]} Trying again ({faults} of {self.access.retries})."
                )
                # In an outage one request keeps its place, so that the server is not tried with one after another.
                leave = self._throttle.crowded or not self._throttle.probing
                if leave:
                    await slot.aclose()
                await asyncio.sleep(backoff(faults, fault, self.access.retries))
                if leave:
                    await slot.enter_async_context(self._throttle.slot())

    def _give_up_if_due(self, fault: Fault, faults: int) -> None:
        retries = self.access.retries
        if fault.next == "stop" or (fault.unreachable and not self._reached and faults > min(retries, 1)):
            raise self.watch.stop(fault.message)
        if (fault.retry_after or 0) > LONGEST_RETRY_AFTER:
            raise self.watch.stop(f"{fault.message} It asks to wait {fault.retry_after:,.0f} s. Run it again then.")
        if fault.next == "skip" or faults > retries:
            self.watch.gave_up(fault)
            raise RequestError(fault.message) from fault

    def _check(self) -> None:
        if self._shared.halt:
            raise self._shared.halt.with_traceback(None)
        self.watch.check()

    async def _attempt(self, order: Order, *, again: bool) -> Completion:
        self._check()
        await self._throttle.turn(self.meter.likely_tokens(order.request) if self.access.tpm else 0)
        async with self._claims.hold(order.name) if self._claims else nullcontext():
            # Another process may have paid for it while this one waited.
            if self._claims and (reply := self.saved(order.key, order.ledger)):
                return reply
            if self._claims and order.answered():
                raise _OutgrownError
            return await self._pay_for(order.request, order.key, order.ledger, again=again)

    async def _pay_for(self, request: Request, key: str, ledger: Ledger, *, again: bool) -> Completion:
        budget = self._shared.budget
        self._recall(ledger)
        tokens = 0 if self.price.is_free else self.meter.prompt_tokens(request)
        held, cost = await self._reserve(request, tokens), 0.0
        try:
            self._check()
            self.model.connect()  # a missing key must not leave an attempt open
            (ticket,) = ledger.reserve([(key, min(held, self.meter.most(request, tokens)))])
            cost, sent = ticket.usd, time.monotonic()  # from here on, a kill or a cancellation costs the worst case
            try:
                reply = self._vetted(request, await self.model.complete(request))
            except Fault as fault:
                cost = self._lose(ticket, fault, ledger)
                self._reached |= not fault.unreachable
                self._unanswered = fault if cost and not fault.stated else self._unanswered
                if fault.next == "retry":
                    self._throttle.failed(sent, min(fault.retry_after or 0, LONGEST_RETRY_AFTER), again=again)
                budget.lost += 0 if fault.stated else cost
                if fault.bill and not self.price.is_free:
                    self._learn(ticket, request, replace(fault.bill, usd=cost), ledger, tokens)
                raise
            cost = self.meter.charge(reply, ticket.usd)
            reply = replace(reply, usd=cost, seconds=round(time.monotonic() - sent, 3))
            self._reached, self._unanswered = True, None
            reply = self._keep(ticket, request, reply, ledger, tokens)
            self._throttle.worked(useful=not reply.cut and reply.outcome != "too_long", wary=self.meter.wary)
            return reply
        finally:
            budget.settle(held, cost)

    async def _reserve(self, request: Request, tokens: int) -> float:
        budget = self._shared.budget
        try:
            return await budget.reserve(lambda: self.meter.hold(request, tokens, alone=not budget.in_flight))
        except BudgetError:
            if not self._unanswered:
                raise
            raise ServerError(
                f"{self._unanswered.message} Attempts that may have been billed hold {dollars(budget.lost)} of the "
                f"{dollars(budget.cap or 0)} budget, which leaves too little for another. Once the server answers, "
                "run it again with a higher --budget."
            ) from None

    def _recall(self, ledger: Ledger) -> None:
        if excess := ledger.excess.get(self.model.name):
            self.meter.allow(excess)

    def _lose(self, ticket: Ticket, fault: Fault, ledger: Ledger) -> float:
        """Close an attempt that brought no answer, at what the server says that it cost or else at the worst."""
        cost = cost_of_fault(fault, ticket, self.meter)
        ledger.settle(ticket, cost, billed=fault.stated)
        return cost

    def _keep(self, ticket: Ticket, request: Request, reply: Completion, ledger: Ledger, tokens: int) -> Completion:
        """Learn from a priced reply, and save it in both places, even if one cannot be written."""
        reply, cost = self._output_limits.note(request, reply), reply.usd or 0.0
        try:
            if self._identity:
                self._shared.cache.put(ticket.key, Saved(reply, ticket.id, cost))
        finally:
            ledger.settle(ticket, cost, reply)
        self._review(ticket, request, reply, ledger, tokens)
        return reply

    def _review(
        self, ticket: Ticket, request: Request | None, reply: Completion, ledger: Ledger, tokens: int = 0
    ) -> None:
        """Warn of settings that a fresh reply ignored, and allow for a bill that is higher than expected."""
        cost = reply.usd or 0.0
        self._warn_of_ignored_settings(reply)
        if cost and self.price.is_free and isinstance(self.model, ApiModel):
            self.watch.stop(f"the server charged {dollars(cost)}, and --price is 0,0. Give its price and a --budget.")
        elif request and not self.price.is_free:
            self._learn(ticket, request, reply, ledger, tokens or self.meter.prompt_tokens(request))

    def _learn(self, ticket: Ticket, request: Request, reply: Completion, ledger: Ledger, tokens: int) -> None:
        first, cost = not ledger.excess.get(self.model.name), reply.usd or 0.0
        if self.meter.learn(request, tokens, reply):
            ledger.note_excess(self.model.name, self.meter.excess)
            if first and cost > ticket.usd:
                self._warn(
                    f"the server billed {dollars(cost)} for a request that should cost at most {dollars(ticket.usd)}, "
                    "so the estimate is too low. From now on, more of the budget is held for each request."
                )

    def _warn_of_ignored_settings(self, reply: Completion) -> None:
        for sentence in unheeded_in(reply.parameters):
            self._warn(sentence)

    def _warn(self, sentence: str) -> None:
        if sentence not in self._said:
            self._said.add(sentence)
            warnings.warn(sentence, LexevalWarning, stacklevel=1)


def cost_of_fault(fault: Fault, ticket: Ticket, meter: Meter) -> float:
    """What the server says that a failed attempt cost or, if it does not say, the most that it may have."""
    worst = ticket.usd if fault.billed else 0.0
    return meter.charge(fault.bill, worst) if fault.bill else worst


def _without_logprobs(reply: Completion) -> Completion:
    """The reply as it would be, had no log-probabilities been asked for."""
    parameters = {name: value for name, value in reply.parameters.items() if name != "logprobs"}
    for listing in ("dropped", "ignored"):
        if names := [name for name in parameters.pop(listing, ()) if name != "logprobs"]:
            parameters[listing] = names
    return replace(reply, logprobs=None, parameters=parameters)


def _unheard(sentence: str) -> None:
    pass
