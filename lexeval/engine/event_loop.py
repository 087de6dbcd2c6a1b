"""Run the engine from ordinary code. Its event loop gets a thread of its own, so this also works in Jupyter."""

from __future__ import annotations

import asyncio
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from lexeval.engine import workers
from lexeval.models.access import AccessOptions
from lexeval.models.session import INTERRUPTED, Interrupted, Session

T = TypeVar("T")


def run_sync(
    access: AccessOptions, work: Callable[[Session], Coroutine[Any, Any, T]], *, keep_partial: bool = True
) -> T:
    """Do some work in a new session, and return its result. Ctrl-C halts the session, and a second one leaves.

    Args:
        access: The session's budget and other options.
        work: An async function, which is given the session and must enter it.
        keep_partial: Whether the work has a useful result after Ctrl-C. If not, `KeyboardInterrupt` is raised.
    """
    session = Session(access)
    result: Future[T] = Future()
    queue = session.caller_queue = SimpleQueue()

    def wait() -> None:
        while not result.done():
            with suppress(Empty):
                queue.get(timeout=0.5)()

    result.add_done_callback(lambda _: queue.put(lambda: None))
    try:
        threading.Thread(target=_run_loop, args=(work(session), result), name="lexeval-session", daemon=True).start()
        wait()
    except KeyboardInterrupt:
        session.halt(Interrupted(INTERRUPTED))
        if access.progress and session.budget.in_flight:
            seconds = workers.GRACE_SECONDS
            print(f"\nWaiting up to {seconds:g} s for the replies in flight. Ctrl-C again leaves now.", file=sys.stderr)
        wait()
    value = result.result()
    if session.interrupted and not keep_partial:
        raise KeyboardInterrupt
    return value


def _run_loop(work: Coroutine[Any, Any, T], result: Future[T]) -> None:
    loop = asyncio.new_event_loop()  # asyncio.run would wait for a model's thread after Ctrl-C.
    task = loop.create_task(work)
    try:
        try:
            value = loop.run_until_complete(task)
        finally:
            if task.cancel():  # A model's SystemExit breaks out of the loop while the folders are still locked.
                with suppress(BaseException):
                    loop.run_until_complete(task)
            loop.run_until_complete(loop.shutdown_asyncgens())
            loop.close()
    except BaseException as error:
        result.set_exception(error)
    else:
        result.set_result(value)
