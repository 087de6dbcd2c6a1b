"""A session that stays open, and answers single rows for any thread or event loop. It has no run folder."""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine, Hashable
from concurrent.futures import Future
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any, Generic, TypeVar

from lexeval.engine.experiment import Experiment, PricedModel
from lexeval.engine.runner import Runner
from lexeval.errors import InputError, RequestError
from lexeval.models.access import AccessOptions
from lexeval.models.session import Session
from lexeval.results.run import Run

R = TypeVar("R", bound=Run)
T = TypeVar("T")


class LoadedExperiment(Generic[R]):
    """Keeps an experiment's models loaded, under one budget.

    All the work is done on one event loop, which has a thread of its own. The budget and the clients therefore need no
    locks. Each row has a ledger of its own, in memory, so nothing grows with the number of rows.
    """

    def __init__(self, experiment: Experiment[R], access: AccessOptions) -> None:
        """Check the keys and the budget, and load the models. Unless `access.cache` is set, no reply is stored."""
        if access.budget is None and not experiment.is_free:
            raise InputError("the run's model has a price, so it needs a cap. Add budget=, in US dollars.")
        models = dict(experiment.models)
        if not access.cache:
            models = {role: _without_cache(priced) for role, priced in models.items()}
        for priced in models.values():
            priced.model.check()
            priced.model.prepare()

        self.experiment = replace(experiment, models=models)
        self.session = Session(access)
        self._runner: Runner[R] = Runner(self.session, [], "")
        self._answering: dict[Hashable, asyncio.Task[R]] = {}
        self._submitted: set[Future[Any]] = set()
        self._is_stopped = False
        self._stop_lock = threading.RLock()
        self._stopped = asyncio.Event()
        self._process = os.getpid()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._run_loop, name="lexeval-service", daemon=True)
        self._thread.start()

    def submit(self, work: Callable[[], Coroutine[Any, Any, T]]) -> Future[T]:
        """Start an async function on the service's event loop. Any thread may call this."""
        if os.getpid() != self._process:
            raise InputError(
                "this classifier was made in another process, and its budget cannot be shared. "
                "Make one in each worker process, after the process has started."
            )
        with self._stop_lock:
            if self._is_stopped:
                raise InputError("this classifier is closed. Make a new one.")
            future = asyncio.run_coroutine_threadsafe(work(), self._loop)
            self._submitted.add(future)
        future.add_done_callback(self._submitted.discard)
        return future

    async def answer(self, key: Hashable, build: Callable[[], Experiment[R]]) -> R:
        """Return the run of an experiment with one row. Only work that was given to `submit` may call this.

        Args:
            key: What identifies the row. Calls that overlap and have the same key share one answer.
            build: Makes the experiment, with the models of `self.experiment`.
        """
        if key not in self._answering:
            task = asyncio.create_task(self._answer(build()))
            task.add_done_callback(lambda _: self._forget(key))
            self._answering[key] = task
        # A request that has been sent is paid for in any case, and other callers may be waiting for its reply.
        return await asyncio.shield(self._answering[key])

    def stop(self) -> None:
        """Take no more work, and close the connections once the work in progress is done. It does not wait."""
        if os.getpid() != self._process:
            return
        with self._stop_lock:
            if not self._is_stopped:
                self._is_stopped = True
                self._loop.call_soon_threadsafe(self._stopped.set)

    def close(self) -> None:
        """Stop, and wait for the work in progress."""
        self.stop()
        self._thread.join()

    async def _answer(self, experiment: Experiment[R]) -> R:
        # A run ends when its server keeps failing. A service has to work again once the server does.
        self.session.forget_failures()
        arm = self._runner.new_arm(experiment)
        await arm.answer(0, 0)
        await arm.judge(0, 0)
        output = arm.outputs[0][0]
        if output is None or output.failed:
            raise RequestError(arm.last_error or "the solver gave no answer.")
        return arm.result()

    def _forget(self, key: Hashable) -> None:
        task = self._answering.pop(key)
        if not task.cancelled():
            task.exception()  # If every caller has left, asyncio would otherwise log the error.
        for client in self.session.clients:
            client.saved.forget_requests()

    def _run_loop(self) -> None:
        serving = self._loop.create_task(self._serve())
        while not serving.done():
            with suppress(SystemExit, KeyboardInterrupt):  # A model that raises these ends only its own call.
                self._loop.run_until_complete(serving)
        self._loop.run_until_complete(self._loop.shutdown_asyncgens())
        self._loop.close()

    async def _serve(self) -> None:
        async with self.session:
            await self._stopped.wait()
            await asyncio.gather(*map(asyncio.wrap_future, self._submitted.copy()), return_exceptions=True)
            await asyncio.gather(*self._answering.values(), return_exceptions=True)


def _without_cache(priced: PricedModel) -> PricedModel:
    model = copy(priced.model)  # It may be the user's own object, which other runs still use with the cache.
    model.uses_cache = False
    return replace(priced, model=model)
