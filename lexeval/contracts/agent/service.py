"""Answer questions under one budget: choose a script or the model for each, and record its cost."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from lexeval.contracts.agent import suggestions, wording
from lexeval.contracts.agent.answer import Answer
from lexeval.contracts.agent.answerer import Answerer
from lexeval.contracts.agent.naming import UnknownNameError
from lexeval.contracts.agent.queries import TEXT_TASKS, Query
from lexeval.contracts.agent.settings import LONGEST_QUESTION, AgentOptions, AgentSampling, Limits
from lexeval.contracts.agent.toolbox import Toolbox
from lexeval.contracts.agent.turn import Turn
from lexeval.contracts.records import ROLES
from lexeval.contracts.store.reader import Store
from lexeval.engine.ask import Ask, Role
from lexeval.errors import BudgetError, InputError, ServerError, SetupError, StoppedError
from lexeval.models.access import AccessOptions
from lexeval.models.base import Message
from lexeval.models.client import Client, Notice
from lexeval.models.ledger import Ledger, Ticket
from lexeval.models.prices import dollars
from lexeval.models.resolve import resolve
from lexeval.models.session import Session

EXAMPLE = 'Find the termination dates of the trust "NAME"'
_NEEDS_MODEL = "This question needs a model: add --model. These similar questions work without one:"


class NeedsModelError(InputError):
    """A question is not one of the fixed ones, and there is no model."""

    def __init__(self, suggestions: Sequence[str]) -> None:
        super().__init__(" ".join([_NEEDS_MODEL[0].lower() + _NEEDS_MODEL[1:], *suggestions]))
        self.suggestions = suggestions


class Delay(str):
    """A step of a question's progress that tells of a timeout, a retry or a wait."""


class _StoppableLedger(Ledger):
    """Every attempt is entered just before it is sent, so this also stops a retry, and one that waited its turn."""

    def __init__(self, turn: Turn) -> None:
        super().__init__()
        self._turn = turn

    def check(self) -> None:
        if self._turn.stopped.is_set():
            raise StoppedError("stopped at your request.")

    def reserve(
        self, attempts: Sequence[tuple[str, float]], batch: str = "", *, baseline: bool = False
    ) -> list[Ticket]:
        self.check()
        return super().reserve(attempts, batch, baseline=baseline)

    def tell(self, sentence: str) -> None:
        self.check()
        self._turn.progress(Delay(sentence))


class Service:
    """An answerer, and a model if there is one. It lives on one event loop."""

    def __init__(self, store: Store, options: AgentOptions) -> None:
        access, model = options.to(AccessOptions, generate=True), options.model
        self.answerer = Answerer(store, Toolbox(options.tools), options.to(Limits), options.as_of)
        self.session = Session(access)
        self.client = None if model is None else self.session.client(*resolve(model, access))
        self._sampling = options.to(AgentSampling)

    def require_cap(self) -> None:
        """See at once that a model with a price has its key and a budget, rather than at the first question."""
        if self.client and not self.client.price.is_free:
            caller = self.answerer.caller(self._ask(self.client, Ledger()))
            if self.session.budget.cap is None:
                raise InputError(
                    f"{self.client.model.name} is a paid model, so it needs a budget that covers all questions. "
                    "Add --budget USD."
                )
            self.session.approve(self.client.meter.most(self.answerer.first_request(Turn(""), caller)))

    def spending(self) -> str:
        """What all the questions have cost, in words."""
        budget = self.session.budget
        spending = f"{dollars(budget.spent - budget.lost)} billed"
        if budget.lost:
            spending += f", and {dollars(budget.lost)} reserved for requests that may have been billed"
        return spending

    def warm_up(self) -> None:
        """Read the parties' names, so that the first question is as quick as the rest."""
        for role in (None, *ROLES):
            self.answerer.store.closest("fund", role)

    async def aclose(self) -> None:
        """Close the model, the cache and the sandbox."""
        await self.session.__aexit__()
        await asyncio.to_thread(self.answerer.sandbox.close)

    async def ask(self, question: str | Query, turn: Turn, *, prefer_scripts: bool) -> Answer:
        """Answer by script where the question is a `Query`, or is a fixed one in words and scripts are preferred."""
        if not turn.question.strip() or len(turn.question) > LONGEST_QUESTION:
            raise InputError(f"a question must have 1 to {LONGEST_QUESTION:,} characters. For example: {EXAMPLE}.")
        query, store = question if isinstance(question, Query) else None, self.answerer.store
        turn.as_of = wording.as_of_in(turn.question)[1] or turn.as_of or self.answerer.as_of
        try:
            if not query and (prefer_scripts or not self.client):
                query = await asyncio.to_thread(wording.read_query, turn.question, store, turn.as_of)
        except UnknownNameError as error:
            if error.is_partial:
                return turn.unknown_entity(error)
            if not self.client:
                hint = "If that text is not just a party's name, the question needs a model: add --model."
                return replace(turn.unknown_entity(error), notes=(hint,))
        if query and query.task == "due" and (period := wording.period_in(turn.question, turn.as_of or date.today())):
            turn.as_of = period[0]
        if query and query.previous and not turn.earlier:
            raise InputError("there is no earlier answer for this question to refer to. Name a party instead.")
        if not query or (self.client and query.task in TEXT_TASKS):
            turn.window = None
        if query and not (self.client and query.task in TEXT_TASKS):
            return await self.answerer.run_script(query, turn)
        if not self.client:
            near = await asyncio.to_thread(suggestions.nearest, turn.question, store, has_earlier=bool(turn.earlier))
            return turn.ending("needs_model", _NEEDS_MODEL, suggestions=near)
        return await self._with_model(query, turn, self.client)

    def _ask(self, client: Client, ledger: Ledger, notice: Notice | None = None) -> Ask:
        return Ask({"main": Role(client, self._sampling)}, ledger, notice=notice)

    async def _with_model(self, query: Query | None, turn: Turn, client: Client) -> Answer:
        ledger, budget = _StoppableLedger(turn), self.session.budget
        turn.caller = caller = await asyncio.to_thread(self.answerer.caller, self._ask(client, ledger, ledger.tell))
        caller.stopped, caller.progress = turn.stopped, turn.progress
        client.watch.forget()
        if budget.cap is None and not client.price.is_free:
            self.session.approve(await self._estimate(query, turn, client))
        try:
            answer = await (self.answerer.run_script(query, turn) if query else self.answerer.run_model(turn, caller))
        except BudgetError:
            answer = turn.ending(
                "stopped",
                f"Stopped at the {dollars(budget.cap or 0)} budget, with {self.spending()}. Ask again with a higher "
                "--budget. The replies so far are cached, and are not paid for twice.",
            )
        except StoppedError as error:
            if isinstance(error, ServerError) and not ledger.spend.usd and not ledger.replies:
                raise SetupError(str(error)) from None
            answer = turn.ending("stopped", f"No answer: {error}")
        return replace(answer, cost_usd=ledger.spend.answers_usd, held_usd=ledger.spend.lost_usd)

    async def _estimate(self, query: Query | None, turn: Turn, client: Client) -> float:
        """Suggest a budget. The model's program is not known yet, so assume that it sends one full context."""
        ask = self._ask(client, Ledger())
        if query:
            return client.still_to_pay(await self.answerer.rehearse(query, turn, ask), ask.ledger)
        caller = self.answerer.caller(ask)
        text = client.meter.most(caller.request([Message("user", "")]), caller.room())
        first = client.meter.most(self.answerer.first_request(turn, caller))
        return first + self.answerer.repairs_cost(turn, caller) + text
