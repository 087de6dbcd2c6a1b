"""Look up the replies that are already paid for, and work out what must be sent for a request that has none."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import lru_cache

from lexeval.errors import InputError
from lexeval.models.adapter import ModelAdapter
from lexeval.models.base import Completion, Request
from lexeval.models.cache import request_key
from lexeval.models.ledger import Ledger
from lexeval.models.output_limit import LOCAL_STEPS, STEPS, OutputLimits
from lexeval.models.quoting import quoted
from lexeval.models.shared import Shared

_REMEMBERED_KEYS = 4096
"""The keys of this many requests are remembered, because each is looked up many times."""


class SavedReplies:
    """One model's replies in the run's ledger, the other arms' ledgers, the cache and open batches."""

    def __init__(self, model: ModelAdapter, shared: Shared, *, use_cache: bool) -> None:
        self.output_limits = OutputLimits(LOCAL_STEPS if model.is_local else STEPS)
        self.hidden_batches: set[str] = set()
        """Other runs' batches that the server does not show to this one."""
        self.reused_models: set[str] = set()
        """The model names in the saved answers that this work builds on."""
        self._model = model
        self._identity = model.identity if model.uses_cache else {}
        self._shared = shared
        self._use_cache = use_cache
        self._shares_between_arms = bool(self._identity) and not use_cache
        """With `--no-cache`, arms read each other's ledgers. Otherwise they share through the cache."""
        self._shares_logprobs = bool(self._identity and model.gives_logprobs)
        self._steps = lru_cache(_REMEMBERED_KEYS)(self._steps_by_key)

    def key(self, request: Request) -> str:
        """The request's key in the ledger and the cache."""
        return next(iter(self._steps(request)))

    def common_key(self, request: Request) -> str:
        """A key that is the same with and without log-probabilities, where one reply can serve both."""
        if request.logprobs and self._shares_logprobs:
            return self.key(replace(request, logprobs=None))
        return self.key(request)

    def expect(self, request: Request) -> None:
        """Announce a request. If it needs log-probabilities, the same request without them will ask for them too."""
        if request.logprobs:
            self._shared.logprobs_wanted.add(self.common_key(request))

    def share(self, ledger: Ledger) -> None:
        """Let the command's other arms use what this ledger pays for."""
        if ledger not in self._shared.arm_ledgers:
            self._shared.arm_ledgers.append(ledger)

    def answer(self, request: Request, ledger: Ledger) -> Completion | None:
        """The final reply to a request, if nothing more has to be sent for it."""
        step = self.next_step(request, ledger)
        return step if isinstance(step, Completion) else None

    def unsent(self, request: Request, ledger: Ledger) -> Request | None:
        """What must be paid for next. It is None if the reply is saved, or will come from an open batch."""
        step = self.next_step(request, ledger)
        if isinstance(step, Completion) or self.batch_of(self.key(step), ledger):
            return None
        return step

    def pays_again(self, request: Request, ledger: Ledger) -> bool:
        """Whether an unsent request was paid for already, but without the log-probabilities that it now needs."""
        return bool(request.logprobs) and self.unsent(replace(request, logprobs=None), ledger) is None

    def next_step(self, request: Request, ledger: Ledger) -> Completion | Request:
        """The request's answer, or else what to send for it now. A reply with log-probabilities answers it too."""
        step = self._next_exact_step(request, ledger)
        richer = self._with_logprobs(request)
        if richer is None:
            return step
        # This run's own batch is billed whether or not it is picked up, so it comes before any other reply.
        if isinstance(step, Request) and self.key(step) in ledger.batched:
            return step
        if ledger.batched and any(key in ledger.batched for key in self._steps(richer)):
            step = richer
        if isinstance(step, Completion):
            return step
        richer_step = self._next_exact_step(richer, ledger)
        if isinstance(richer_step, Completion):
            return _without_logprobs(richer_step)
        if self.batch_of(self.key(richer_step), ledger):
            return richer_step
        if self.key(request) in self._shared.logprobs_wanted and not self.batch_of(self.key(step), ledger):
            return richer_step
        return step

    def get(self, key: str, ledger: Ledger) -> Completion | None:
        """The reply with this key, if this command or the cache has it. Unlike `answer`, it may be incomplete."""
        reply = self._from_ledgers(key, ledger)
        if not self._identity:
            return reply
        if reply:
            self.check_served([reply.model])
            return reply
        # The cache is read with --no-cache too. It may close an open attempt, and a broken cache shows before paying.
        cached = self._shared.cache.get(key, strict=self._use_cache)
        if not cached:
            return None
        ticket = ledger.open.get(cached.ticket)
        if ticket:  # An earlier command stopped between writing to the cache and writing to the ledger.
            ledger.settle(ticket, cached.usd, cached.reply)
            self._shared.budget.book(cached.usd - ticket.usd)
            return cached.reply
        # A batch is billed whether or not it is picked up, so its own reply is waited for.
        if not self._use_cache or key in ledger.batched or not self._model.serves(cached.reply.model):
            return None
        self.reused_models.add(cached.reply.model)
        return cached.reply

    def batch_of(self, key: str, ledger: Ledger) -> str | None:
        """The name of the open batch that has this request. It may be another run's."""
        for payer in self._ledgers(ledger):
            ticket = payer.batched.get(key)
            if ticket and (payer is ledger or ticket.batch not in self.hidden_batches):
                return ticket.batch
        if not (self._identity and self._use_cache):
            return None
        name = self._shared.batches.holding(key)
        return None if name in self.hidden_batches else name

    def forget(self, request: Request, ledger: Ledger) -> None:
        """Drop a saved reply that answered nothing, so that the request is sent again."""
        keys = list(self._steps(request))
        richer = self._with_logprobs(request)
        if richer:
            for key in self._steps(richer):
                reply = self.get(key, ledger)
                if reply and reply.outcome == "too_long":
                    keys.append(key)
        for key in keys:
            for payer in self._ledgers(ledger):
                if key in payer.replies:
                    payer.forget(key)
            if self._identity:
                self._shared.retired.drop(key)
                self._shared.cache.drop(key)

    def forget_requests(self) -> None:
        """Free the requests whose keys are remembered. They hold whole prompts."""
        self._steps.cache_clear()

    def check_served(self, names: Iterable[str]) -> None:
        """Refuse to build on answers with these `Completion.model` names, if the server now has another model."""
        for name in set(names):
            if not self._model.serves(name):
                raise InputError(self.changed_model_message(name))
            self.reused_models.add(name)

    def changed_model_message(self, earlier: str) -> str:
        """What to tell a user whose saved answers came from the `earlier` model."""
        return (
            f"the saved answers are from {quoted(earlier)}, and the server now has another model under the name "
            f"{self._model.name}. Add --no-cache to ask the new model from the start. If this run had --no-cache "
            "already, also give it a new --out."
        )

    def _ledgers(self, ledger: Ledger) -> list[Ledger]:
        if self._shares_between_arms:
            return [ledger, *self._shared.arm_ledgers]
        return [ledger]

    def _from_ledgers(self, key: str, ledger: Ledger) -> Completion | None:
        if key in ledger.replies:
            return ledger.replies[key]
        if not self._shares_between_arms or key in ledger.batched:
            return None
        for payer in self._shared.arm_ledgers:
            if key in payer.replies:
                return payer.replies[key]
        return self._shared.retired.get(key)

    def _steps_by_key(self, request: Request) -> dict[str, Request]:
        """The request with each output token limit that it may get, from the lowest to the highest."""
        identity = self._identity or {"name": self._model.name}
        return {request_key(identity, step): step for step in self.output_limits.ladder(request)}

    def _with_logprobs(self, request: Request) -> Request | None:
        """The same request with log-probabilities, if it has none and the model gives them."""
        if request.logprobs or not self._shares_logprobs:
            return None
        return replace(request, logprobs=True)

    def _is_new(self, keys: Collection[str], ledger: Ledger) -> bool:
        """Whether none of these keys has a reply or a batch. That is the usual case, and one query settles it."""
        if self._shares_between_arms or any(key in ledger.replies or key in ledger.batched for key in keys):
            return False
        return not (self._identity and self._shared.cache.knows_any(keys))

    def _next_exact_step(self, request: Request, ledger: Ledger) -> Completion | Request:
        """The reply to just this request, or else the request with the output token limit to try next."""
        steps = self._steps(request)
        ladder = list(steps.values())
        if self._is_new(steps, ledger):
            return self.output_limits.first(ladder)
        untried = ladder
        incomplete = None
        usd = 0.0
        for position, (key, step) in enumerate(steps.items()):
            reply = self.get(key, ledger)
            if reply:
                usd += reply.usd or 0
                if incomplete and reply.outcome == "too_long":  # The context has no room for a longer reply.
                    return replace(incomplete, usd=usd)
                if not reply.incomplete or reply.final or step is ladder[-1]:
                    return replace(reply, usd=usd)
                incomplete = reply
                untried = ladder[position + 1 :]
            elif self.batch_of(key, ledger):
                return step
        return self.output_limits.first(untried)


def _without_logprobs(reply: Completion) -> Completion:
    """The reply as it would be, had no log-probabilities been asked for."""
    parameters = {name: value for name, value in reply.parameters.items() if name != "logprobs"}
    for listing in ("dropped", "ignored"):
        names = [name for name in parameters.pop(listing, ()) if name != "logprobs"]
        if names:
            parameters[listing] = names
    return replace(reply, logprobs=None, parameters=parameters)
