"""The loop: the model writes a program, the checks send it back or let it run, and its value is the answer."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import Any

from lexeval.contracts.agent import checks, suggestions, wording
from lexeval.contracts.agent.answer import NOTHING, Answer, answered
from lexeval.contracts.agent.caller import Caller, NoReplyError, Rehearsal
from lexeval.contracts.agent.desk import Desk
from lexeval.contracts.agent.fact_tools import as_records
from lexeval.contracts.agent.mistakes import Declined, Mistake
from lexeval.contracts.agent.naming import UnknownNameError
from lexeval.contracts.agent.prompts import render
from lexeval.contracts.agent.queries import TEXT_TASKS, Query
from lexeval.contracts.agent.records import ContractRecord
from lexeval.contracts.agent.sandbox import Sandbox
from lexeval.contracts.agent.scripts import Script
from lexeval.contracts.agent.settings import Limits
from lexeval.contracts.agent.toolbox import Toolbox
from lexeval.contracts.agent.turn import Turn
from lexeval.contracts.agent.values import strings
from lexeval.contracts.current import AsOf, read_day
from lexeval.contracts.names import name_key
from lexeval.contracts.store.entities import UnknownEntityError
from lexeval.contracts.store.reader import Store
from lexeval.engine.ask import Ask
from lexeval.errors import InputError, RequestError
from lexeval.models.base import Message, Request

_POSSESSIVE = re.compile(r"['’]s\b")
_SCRIPT_SECONDS = 3600.0
_CORRECTION_TOKENS = 400
_NOTHING = {
    "clause": "No clause on “{query.clause}” was found in these contracts.",
    "compare": "There is nothing to compare. These contracts do not have two versions of a clause on “{query.clause}”.",
    "due": "No contract was found that ends or needs notice within {query.days} days.",
}
_NO_MODEL = {
    "summarise": (
        "No model was used, so this is an extract: the first sentences, and those with names, dates or figures. "
        "Add --model for a written summary."
    ),
    "compare": "No model was used, so the changes are shown only as a diff. Add --model to have them explained.",
}


class Answerer:
    """Answers questions on one store, any number at once. Only a stop of the client is raised."""

    def __init__(self, store: Store, toolbox: Toolbox, limits: Limits, as_of: AsOf = None) -> None:
        self.store, self.toolbox, self.limits = store, toolbox, limits
        self.as_of = None if as_of is None else read_day(as_of)
        self.sandbox = Sandbox(toolbox)

    def caller(self, ask: Ask) -> Caller:
        """Create the object that sends one question's requests to the model."""
        return Caller(ask, self.limits.model_calls)

    async def run_script(self, query: Query, turn: Turn) -> Answer:
        """Answer a fixed question with its script."""
        script, desk = Script(query), self._desk(turn, turn.caller, _SCRIPT_SECONDS)
        turn.code, turn.whose = script.code, "" if query.previous else query.whose
        try:
            value = await script.run(desk, self._previous(turn, desk) if query.previous else (), turn.window)
        except UnknownEntityError as error:
            return turn.unknown_entity(error)
        except Mistake as mistake:
            fix = "Ask about fewer contracts, for example by naming a second party."
            if mistake.kind == "model_calls":
                fix = "Name a second party, or raise --model-calls."
            return turn.ending("failed", f"No answer: {mistake} {fix}")
        except RequestError as error:
            return turn.failed(error)
        nothing = _NOTHING.get(query.task, NOTHING).format(query=query)
        answer = await asyncio.to_thread(answered, turn.question, value, desk, nothing)
        notes = [_NO_MODEL[query.task]] if query.task in _NO_MODEL and not turn.caller and answer.sources else []
        return turn.finish(
            replace(
                answer,
                contract_ids=tuple(desk.evidence.selection),
                notes=(*notes, *answer.notes),
                about=turn.earlier.about if query.previous and turn.earlier else "",
                suggestions=suggestions.instead_of(query) if not answer.sources and desk.evidence.selection else (),
            )
        )

    async def script_value(self, query: Query) -> Any:
        """The bare result of a fixed question's script, with no model."""
        return await Script(query).run(self._desk(Turn(""), None, _SCRIPT_SECONDS), ())

    async def run_model(self, turn: Turn, caller: Caller) -> Answer:
        """Answer any question with a program that the model writes, and repairs a bounded number of times."""
        try:
            while turn.attempts < self.limits.attempts:
                try:
                    return await self._attempt(turn, caller)
                except Mistake as mistake:
                    turn.repairs.append(mistake.repair(turn.code))
                    turn.progress(f"Attempt {turn.attempts} failed: {mistake}")
        except UnknownEntityError as error:
            return turn.unknown_entity(error)
        except Declined as reason:
            return turn.ending("declined", f"The model says that the tools cannot answer this: {str(reason)[:500]}")
        except RequestError as error:
            return turn.failed(error)
        last = turn.repairs[-1].problem
        return turn.ending(
            "failed",
            "No answer: every program that the model wrote failed. Reword the question, split it into simpler ones, "
            f"or choose a stronger --model. The last error: {last}",
        )

    def first_request(self, turn: Turn, caller: Caller) -> Request:
        """The request for a program."""
        return caller.request(self._messages(turn, caller))

    def repairs_cost(self, turn: Turn, caller: Caller) -> float:
        """The most that all the repairs of a question can cost, each after a program of the greatest length."""
        meter, request = caller.role.client.meter, self.first_request(turn, caller)
        first, exact = meter.prompt_tokens(request), caller.tokenizer.exact
        more = (request.max_output + _CORRECTION_TOKENS) * (1 if exact else 4)  # without a vocabulary, bytes count
        return sum(meter.most(request, first + repairs * more) for repairs in range(1, self.limits.attempts))

    async def rehearse(self, query: Query, turn: Turn, ask: Ask) -> list[Request]:
        """The requests that a fixed question's script will make. Nothing is sent."""
        rehearsal = Rehearsal(ask)
        if query.task in TEXT_TASKS:
            await self.run_script(query, Turn(turn.question, self.caller(rehearsal), turn.earlier, as_of=turn.as_of))
        return rehearsal.requests

    async def _attempt(self, turn: Turn, caller: Caller) -> Answer:
        turn.progress("Ask the model for a program" if not turn.attempts else "Ask the model to fix it")
        reply = await caller.send(caller.request(self._messages(turn, caller)))
        turn.attempts += 1
        if reply.outcome in ("refused", "filtered"):
            raise NoReplyError(f"the model gave no program ({reply.outcome}). Reword the question.")
        turn.code = checks.program_in(reply)
        cut_off = reply.incomplete and reply.text.count("```") < 2
        turn.code = checks.checked(turn.code, self.toolbox, cut_off=cut_off, has_previous=turn.earlier is not None)
        desk = self._desk(turn, caller, self.limits.tool_seconds)
        if turn.manual != "paper":  # The benchmark's requests stay the same, so that its scores compare.
            desk.question = turn.question
        earlier = turn.earlier if checks.uses_previous(turn.code) else None
        previous = self._previous(turn, desk) if earlier else ()
        try:
            value = await self.sandbox.run(turn.code, desk, self.limits, previous)
        except UnknownNameError as error:
            raise self._miscopied(error, turn) or error from None
        answer = await asyncio.to_thread(self._cited, turn, value, desk)
        return turn.finish(replace(answer, about=earlier.about if earlier else ""))

    def _desk(self, turn: Turn, caller: Caller | None, seconds: float) -> Desk:
        return Desk(self.store, caller, seconds, turn.progress, turn.as_of or self.as_of or date.today())

    def _previous(self, turn: Turn, desk: Desk) -> Sequence[ContractRecord]:
        """The last answer's contracts. A master brings its amendments, unless that answer chose among them."""
        try:
            own = desk.outlines(turn.earlier.contract_ids if turn.earlier else ())
        except InputError:
            raise InputError(
                "some contracts of the previous answer are no longer in the store. Ask the previous question again."
            ) from None
        if not own:
            desk.evidence.notes.append("The previous answer named no contracts. Ask again with the name of a party.")
        if more := self.store.amendments({each.id for each in own} - {each.master_id for each in own}):
            own = sorted(own + more, key=lambda each: (each.day is None, each.day, each.id))
        desk.evidence.select([each.id for each in own])
        return as_records(own)

    def _cited(self, turn: Turn, value: Any, desk: Desk) -> Answer:
        # A user's tool notes no evidence, so any contract's id that it returns is cited as a whole.
        for text in {text for text in strings(value) if len(text) == 16} - desk.evidence.contract_ids:
            with suppress(InputError):
                desk.evidence.contract_ids.add(self.store.outlines([text])[0].id)
        return answered(turn.question, value, desk, code=turn.code)

    def _messages(self, turn: Turn, caller: Caller) -> list[Message]:
        tools = list(self.toolbox.tools.values())
        manual = render(turn.manual, records=self.toolbox.records, tools=tools, modules=checks.MODULES)
        # Any other question must make the same request whatever came before it, or it would be paid for twice.
        follows = turn.earlier and turn.earlier.question != turn.question and wording.refers_back(turn.question)
        earlier = turn.earlier if follows else None
        opening = [
            Message("system", manual),
            Message("user", render("question", question=turn.question, earlier=earlier)),
        ]
        for dropped in range(len(turn.repairs) + 1):
            messages = list(opening)
            for repair in turn.repairs[dropped:]:
                messages.append(Message("assistant", f"```python\n{repair.code}\n```"))
                messages.append(Message("user", render("repair", repair=repair, question=turn.question)))
            needed = sum(caller.tokenizer.count(message.content) for message in messages) - caller.room(len(messages))
            if needed <= 0:
                return messages
        raise InputError(
            f"the tool descriptions and the question do not fit a context of {caller.context:,} tokens. Use "
            f"--context {caller.context + needed} or more, or a lower --max-output."
        )

    def _miscopied(self, error: UnknownNameError, turn: Turn) -> Mistake | None:
        """The model's mistake, if it is not the user's name that is unknown. That one it could only fix by a guess."""
        with suppress(UnknownEntityError):
            entity = self.store.entity(error.name)
            return Mistake("entity", f"{error.name!r} is not in that role; its role is {entity.role}.")
        words = f"{turn.question} {turn.earlier.question if turn.earlier else ''}"
        asked = f" {name_key(words)} {name_key(_POSSESSIVE.sub('', words))} "
        passed = name_key(error.name)
        longer = [key for each in error.closest if passed in (key := name_key(each.name)) and f" {key} " in asked]
        if longer or f" {passed} " not in asked:
            return Mistake("entity", "a name that was passed to a tool is not as the question has it.")
        return None
