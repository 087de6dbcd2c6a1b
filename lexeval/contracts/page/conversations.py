"""The page's questions: those under way, and the last answers, which an address brings back for nothing."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from lexeval.contracts.agent.answer import Answer
from lexeval.contracts.agent.queries import Query
from lexeval.contracts.agent.service import Delay, Service
from lexeval.contracts.agent.turn import Earlier, Turn
from lexeval.contracts.agent.wording import as_of_in, refers_back
from lexeval.contracts.current import read_day
from lexeval.contracts.page.views import answer_view
from lexeval.contracts.records import DateStyle, format_date
from lexeval.errors import InputError, LexevalError, SetupError
from lexeval.models.prices import dollars

PAGE_SIZE = 50
"""Contracts to a page of a fixed question's answer, which keeps it quick for a custodian with thousands."""
_REMEMBERED = 100


@dataclass(frozen=True, slots=True)
class Thread:
    """A question, after those that it may refer to, as of a day."""

    questions: tuple[str | Query, ...]
    as_of: date
    revision: int
    """The store's revision. An answer from before an ingest is not reused after it."""


class Posed(BaseModel):
    """A question in words, or a fixed one."""

    model_config = ConfigDict(extra="forbid")

    question: str = ""
    query: Query | None = None


class Asked(Posed):
    """What an address holds. Without `pay`, only saved replies are used."""

    after: list[Posed] = []
    offset: int = Field(0, ge=0, le=10**9)
    dates: DateStyle = "iso"
    as_of: str | None = None
    pay: bool = False


@dataclass(frozen=True, slots=True)
class Settled:
    """A finished question. `unpaid` is true if it needs new replies, which it was not allowed to request."""

    answer: Answer
    turn: Turn
    notices: list[str] = field(default_factory=list)
    unpaid: bool = False

    @property
    def is_answered(self) -> bool:
        """Whether there are rows to show, even if none."""
        return self.answer.status == "answered"

    @property
    def is_paged(self) -> bool:
        """Whether the answer covers only a part of its contracts."""
        window = self.turn.window
        return bool(window and (window.start or len(self.answer.contract_ids) > PAGE_SIZE))


class Conversations:
    """Answers what the page asks, all under the service's one budget."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._settled: dict[tuple[Thread, int | None], Settled] = {}
        self._running: dict[asyncio.Task[Settled], tuple[Thread, asyncio.Event]] = {}

    def day(self, as_of: str | None = None) -> date:
        """The day that the page has chosen, or else that of `--as-of`, or today."""
        return read_day(as_of or self._service.answerer.as_of)

    def _thread(self, asked: Asked) -> Thread:
        questions = tuple(each.query or each.question for each in (*asked.after, asked))
        day = as_of_in(asked.question)[1] or self.day(asked.as_of)
        return Thread(questions, day, self._service.answerer.store.revision)

    async def events(self, asked: Asked) -> AsyncGenerator[dict[str, Any]]:
        """Each step and notice, then the answer or the error. If the browser leaves, no new request is sent."""
        steps: asyncio.Queue[str | None] = asyncio.Queue()
        thread, stopped = self._thread(asked), asyncio.Event()
        if asked.pay:
            task = asyncio.create_task(self._answer(thread, asked.offset, steps.put_nowait, stopped))
            self._running[task] = thread, stopped
            task.add_done_callback(self._running.pop)
        else:
            task = asyncio.create_task(self._recall(thread, asked.offset, steps.put_nowait))

        def end(done: asyncio.Task[Settled]) -> None:
            if not done.cancelled():
                done.exception()  # fetched here, since a browser that has left never asks for it
            steps.put_nowait(None)

        task.add_done_callback(end)
        try:
            while step := await steps.get():
                yield {"notice" if isinstance(step, Delay) else "step": step}
            yield {"answer": _view(task.result(), asked)}
        except LexevalError as error:
            yield {"error": str(error), "again": isinstance(error, SetupError)}
        finally:
            stopped.set()

    async def whole(self, asked: Asked) -> Answer:
        """The answer in view, with all its pages."""
        thread = self._thread(asked)
        settled = await self._recall(thread, asked.offset)
        if settled.is_paged:
            settled = await self._answer(thread, None)
        if not settled.is_answered:
            raise InputError("this answer is no longer saved. Ask the question again.")
        return settled.answer

    async def drain(self) -> None:
        """Wait a moment for the replies in flight, which are paid for either way."""
        for _, stopped in self._running.values():
            stopped.set()
        if self._running:
            await asyncio.wait(self._running, timeout=5)

    def money(self) -> dict[str, Any]:
        """The sums since the page started. While it is `busy`, they may still rise."""
        client, budget = self._service.client, self._service.session.budget
        return {
            "model": client and client.model.name,
            "billed": dollars(budget.spent - budget.lost),
            "held": dollars(budget.lost) if budget.lost else None,
            "budget": None if budget.cap is None else dollars(budget.cap),
            "busy": bool(self._running),
        }

    async def _recall(self, thread: Thread, offset: int, progress: Callable[[str], None] | None = None) -> Settled:
        """The answer as it was given, or else as the saved replies give it."""
        if twins := [task for task, (asked, _) in self._running.items() if asked == thread]:
            if progress:
                progress("Waiting for the replies to requests that were already sent")
            await asyncio.wait(twins)
        return self._settled.get((thread, offset)) or await self._answer(thread, offset, progress)

    async def _answer(
        self,
        thread: Thread,
        offset: int | None,
        progress: Callable[[str], None] | None = None,
        stopped: asyncio.Event | None = None,
    ) -> Settled:
        """Only a question that someone can stop may send new requests."""
        question, notices = thread.questions[-1], []

        def tell(step: str) -> None:
            if isinstance(step, Delay):
                notices.append(str(step))
            if progress:
                progress(step)

        window = None if offset is None else range(offset, offset + PAGE_SIZE)
        earlier = await self._earlier(replace(thread, questions=thread.questions[:-1]))
        turn = Turn(str(question), earlier=earlier, progress=tell, window=window, as_of=thread.as_of)
        if stopped:
            turn.stopped = stopped
            before = self._settled.get((thread, offset))
            if before and before.answer.status == "failed":
                before.turn.forget_unusable_replies()
        else:
            turn.stopped.set()
        answer = await self._service.ask(question, turn, prefer_scripts=True)
        settled = Settled(answer, turn, notices, unpaid=answer.status == "stopped" and not stopped)
        if not settled.unpaid and offset is not None:
            self._remember(thread, offset, settled)
        return settled

    async def _earlier(self, thread: Thread) -> Earlier | None:
        if not thread.questions:
            return None
        try:
            settled = self._settled.get((thread, 0)) or await self._answer(thread, 0)
        except InputError:
            return None
        return settled.turn.remembered(settled.answer) if settled.is_answered else None

    def _remember(self, thread: Thread, offset: int, settled: Settled) -> None:
        for key in (thread, thread if _follows(settled.answer) else replace(thread, questions=thread.questions[-1:])):
            before = self._settled.pop((key, offset), settled)
            self._settled[key, offset] = settled if settled.is_answered or not before.is_answered else before
        while len(self._settled) > _REMEMBERED:
            del self._settled[next(iter(self._settled))]


def _follows(answer: Answer) -> bool:
    """Whether the answer could be another without the questions before it."""
    return bool(answer.about) or refers_back(answer.question)


def _view(settled: Settled, asked: Asked) -> dict[str, Any]:
    answer = settled.answer
    view: dict[str, Any] = answer_view(answer) | {"unknown": settled.turn.unknown, "notices": settled.notices}
    view |= {"follows": _follows(answer), "status": "unpaid" if settled.unpaid else answer.status}
    view["own_day"] = format_date(as_of_in(answer.question)[1])
    if answer.status == "failed" and answer.model:
        view["notes"].append("“Ask again” discards the replies that could not be used, and sends new requests.")
    if settled.is_paged and settled.is_answered:
        view["page"] = {"offset": asked.offset, "size": PAGE_SIZE, "total": len(answer.contract_ids)}
        view["notes"].append("This answer covers only the contracts on this page. Copy and Save include every page.")
    return view
