"""The agent as Python code and notebooks use it."""

from __future__ import annotations

import asyncio
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Self, TypeVar

from lexeval.contracts.agent.answer import Answer
from lexeval.contracts.agent.caller import Progress
from lexeval.contracts.agent.queries import Query
from lexeval.contracts.agent.service import NeedsModelError, Service
from lexeval.contracts.agent.settings import AgentOptions, then_takes
from lexeval.contracts.agent.turn import Earlier, Turn
from lexeval.contracts.opening import open_store
from lexeval.contracts.store.reader import Store
from lexeval.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])


class Agent:
    """Answers questions about the contracts in a store. A question may refer to the previous answer.

    With a `model`, the model writes a program for each question that is given as text. With `prefer_scripts`, the
    fixed questions use their built-in scripts instead. With no model, only the fixed questions are answered. One
    `budget` covers all the questions.

    >>> with Agent("sample") as agent:
    ...     agent.ask("Find the master agreements of Vantry Custody Bank").status
    'answered'
    """

    @then_takes(AgentOptions)
    def __init__(self, options: AgentOptions) -> None:
        """`store` is a `Store`, its folder, or "sample"."""
        store = options.store
        self.store = store if isinstance(store, Store) else open_store(store)
        self._service = Service(self.store, options)
        self._prefer_scripts = options.prefer_scripts
        self.last: Earlier | None = None
        """The earlier answer that a follow-up question refers to. Set it to None to start a new conversation."""
        # A loop of its own keeps the client and its budget alive between questions, and clear of Jupyter's loop.
        self._loop = asyncio.new_event_loop()
        thread = threading.Thread(target=_serve, args=(self._loop,), daemon=True)
        thread.start()
        own_store = None if store is self.store else self.store
        self._close = weakref.finalize(self, _shut_down, self._loop, thread, self._service, own_store)
        self._close.atexit = False  # no thread can start by then, and the workers end with the process

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def spent_usd(self) -> float:
        """The cost of all questions so far, including money reserved for requests that may have been billed."""
        return self._service.session.budget.spent

    def register(self, function: F) -> F:
        """Add a function as a tool that the model's programs can call, and return it, so this works as a decorator.

        The function needs type hints and a docstring. If its first parameter has the type `Store`, it gets the
        store.
        """
        self._service.answerer.toolbox.add(function)
        return function

    def ask(self, question: str | Query, *, progress: Progress | None = None) -> Answer:
        """Answer a question.

        Args:
            question: A question in words, or a fixed question as a `Query`.
            progress: A function that is called with a description of each step.

        Returns:
            The answer and its sources. If the question could not be answered, the answer's `status` says why.
        """
        future = self._submit(question, progress)
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C, nothing more is sent

    async def aask(self, question: str | Query, *, progress: Progress | None = None) -> Answer:
        """Do the same as `ask`, without blocking the running event loop."""
        return await asyncio.wrap_future(self._submit(question, progress))

    def close(self) -> None:
        """Close the model and the sandbox. The store is closed too, if this agent opened it."""
        self._close()

    def _submit(self, question: str | Query, progress: Progress | None) -> Future[Answer]:
        if not self._close.alive:
            raise InputError("this agent is closed. Create a new Agent to ask more questions.")
        if not isinstance(question, str | Query):
            raise InputError(f"a question must be a str or a Query, not a {type(question).__name__}.")
        return asyncio.run_coroutine_threadsafe(self._ask(question, progress), self._loop)

    async def _ask(self, question: str | Query, progress: Progress | None) -> Answer:
        turn = Turn(str(question), earlier=self.last, progress=progress or (lambda step: None))
        answer = await self._service.ask(question, turn, prefer_scripts=self._prefer_scripts)
        if answer.status == "needs_model":
            raise NeedsModelError(answer.suggestions)
        if answer.status == "answered":
            self.last = turn.remembered(answer)
        return answer


@then_takes(AgentOptions)
def ask(question: str | Query, options: AgentOptions) -> Answer:
    """Answer one question, in words or as a `Query`, and return the answer with its sources.

    `store` is a `Store`, its folder, or "sample". Use `Agent` for follow-up questions."""
    with Agent(**options.given) as agent:
        return agent.ask(question)


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    try:
        loop.run_forever()
    finally:
        loop.close()


def _shut_down(
    loop: asyncio.AbstractEventLoop, thread: threading.Thread, service: Service, store: Store | None
) -> None:
    async def close() -> None:
        try:
            await service.aclose()
        finally:
            if store is not None:
                store.close()
            loop.call_soon(loop.stop)

    loop.call_soon_threadsafe(loop.create_task, close())
    if threading.current_thread() is not thread:
        thread.join()
