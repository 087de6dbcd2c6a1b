"""One question under way, and what the next one needs of it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from lexeval.contracts.agent.answer import Answer, Status
from lexeval.contracts.agent.caller import Caller, NoReplyError, Progress
from lexeval.contracts.agent.mistakes import Repair
from lexeval.contracts.store.entities import UnknownEntityError
from lexeval.errors import RequestError
from lexeval.models.base import Fault

_NEXT_STEPS = {
    "retry": "Ask again in a moment, or raise --retries or --timeout. The replies so far are not paid for twice.",
    "skip": "The same request would be rejected again. Reword the question, or check --model and its options.",
}


@dataclass(frozen=True, slots=True)
class Earlier:
    """What a follow-up needs of the answer before it."""

    question: str
    code: str
    contract_ids: Sequence[str]
    whose: str = ""
    """The parties that a fixed question named."""

    @property
    def about(self) -> str:
        """Whose contracts these are, for a heading."""
        return self.whose or f"the answer to “{self.question}”"


@dataclass(slots=True)
class Turn:
    """One question under way."""

    question: str
    caller: Caller | None = None
    earlier: Earlier | None = None
    progress: Progress = lambda step: None
    code: str = ""
    attempts: int = 0
    repairs: list[Repair] = field(default_factory=list)
    fault: str | None = None
    """Why a request failed for good, which is no fault of the model's."""
    window: range | None = None
    """The part of a fixed question's contracts that is wanted. It is dropped for a question that needs them all."""
    unknown: str | None = None
    """A name that fits no party."""
    whose: str = ""
    """The parties that a fixed question names."""
    as_of: date | None = None
    """The day as of which to answer, if it is not the agent's own."""
    manual: str = "program"
    """The template that tells the model of its tools."""
    stopped: asyncio.Event = field(default_factory=asyncio.Event)

    def failed(self, error: RequestError) -> Answer:
        """The answer to a question whose request brought nothing."""
        self.fault = None if isinstance(error, NoReplyError) else str(error)
        step = _NEXT_STEPS.get(error.__cause__.next, "") if isinstance(error.__cause__, Fault) else ""
        return self.ending("failed", f"No answer: {error} {step}".strip())

    def forget_unusable_replies(self) -> None:
        """Drop the saved replies that made this question fail, so that asking it again sends new requests."""
        if not self.caller:
            return
        ask = self.caller.ask
        every_program_failed = len(self.repairs) == self.attempts
        for role, request, reply in ask.replies:
            is_program = request.messages[0].role == "system"
            if reply.outcome != "ok" or not reply.text.strip() or (is_program and every_program_failed):
                ask.models[role].client.saved.forget(request, ask.ledger)

    def unknown_entity(self, error: UnknownEntityError) -> Answer:
        """The closest names, in place of an answer."""
        text, self.unknown = str(error), getattr(error, "name", None)
        return self.ending("unknown_entity", text[0].upper() + text[1:], closest=error.closest)

    def ending(self, status: Status, text: str, **more: Any) -> Answer:
        """The answer to a question that came to nothing."""
        return self.finish(Answer(self.question, status, text, **more))

    def finish(self, answer: Answer) -> Answer:
        """The answer, with how it came about."""
        model = self.caller.name if self.caller and self.caller.replies else None
        return replace(answer, code=self.code, attempts=self.attempts, repairs=tuple(self.repairs), model=model)

    def remembered(self, answer: Answer) -> Earlier:
        """What the next question may refer to, once this one is answered."""
        return Earlier(answer.question, answer.code, answer.contract_ids, self.whose or answer.about)
