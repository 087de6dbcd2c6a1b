"""One cap over any number of models and run folders."""

from __future__ import annotations

import asyncio
import sys
import threading
import warnings
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Self, TypeVar

from lexeval._support.progress import progress_bar
from lexeval.errors import InputError, LexevalError, LexevalWarning, ServerError, StoppedError
from lexeval.models.access import AccessOptions
from lexeval.models.adapter import ModelAdapter
from lexeval.models.batch import BatchClient, Pending
from lexeval.models.budget import Budget
from lexeval.models.cache import Cache
from lexeval.models.claims import Claims
from lexeval.models.client import Client, Shared
from lexeval.models.ledger import FILE as LEDGER
from lexeval.models.ledger import Ledger, Spend
from lexeval.models.open_batches import OpenBatches
from lexeval.models.prices import Price, dollars, suggested_budget
from lexeval.models.providers.openai import OpenAIModel
from lexeval.options import check_number

T = TypeVar("T")
LOCK = ".lock"
DRAIN = 5.0
"""Seconds for which Ctrl-C waits for replies in flight, which are paid for either way."""


class Interrupted(StoppedError):
    """Ctrl-C."""


class Session:
    """Use it with `async with`, on one event loop."""

    def __init__(self, access: AccessOptions) -> None:
        self.access, self.budget = access, Budget(access.budget)
        cache = Cache()
        self._shared = Shared(access, self.budget, cache, Claims(access.timeout), OpenBatches(cache))
        self._clients: list[Client] = []
        self._locks = ExitStack()
        self._errands: SimpleQueue[Callable[[], None]] | None = None
        self.interrupted = False
        """Whether Ctrl-C was pressed, even if it came too late to stop anything."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        with self._locks:
            self._settle_payers()
            self._shared.cache.close()
            self._shared.claims.close()
            for client in self._clients:
                await client.model.aclose()

    def client(self, model: ModelAdapter, price: Price, access: AccessOptions | None = None) -> Client:
        """A client under this cap, for what `resolve` returns. `access` gives it limits and retries of its own."""
        access = access or self.access
        kind = BatchClient if isinstance(model, OpenAIModel) else Client
        self._clients.append(kind(model, price, self._shared, access))
        return self._clients[-1]

    def ledger(self, folder: Path | None = None) -> Ledger:
        """Lock a run folder and open its account. What it has spent before counts against the cap."""
        ledger = self._open(folder)
        if not self.access.batch and ledger.batched:
            raise InputError(
                f"{folder} has a batch at the server, which would be paid for twice. Add --batch. If the data or the "
                "settings have changed since, choose another --out instead."
            )
        ledger.on_restore = self.budget.book
        return ledger

    def count_earlier(self, folder: Path, spend: Spend) -> None:
        """Count what a run has spent against the cap, although it takes no part in this work."""
        if Ledger(folder).batched:  # its batch may end during this work, and free what is reserved for it
            self._open(folder)
        else:
            self._count(spend)

    def _open(self, folder: Path | None) -> Ledger:
        if folder:
            self._locks.enter_context(lock_folder(folder))
        ledger = Ledger(folder)
        if ledger.batched:
            self._shared.batches.settle(ledger)
            self._shared.batches.publish(ledger, list(ledger.batched.values()))
        self._shared.ledgers.append(ledger)
        self._count(ledger.spend)
        return ledger

    def _count(self, spend: Spend) -> None:
        self.budget.book(spend.usd + spend.pending_usd)
        self.budget.lost += spend.lost_usd

    def _settle_payers(self) -> None:
        """Enter the cost of other runs' batches in their own folders. One that is in use does that itself."""
        for folder in self._shared.payers:
            if (folder / LEDGER).exists():
                with suppress(LexevalError), lock_folder(folder):
                    self._shared.batches.settle(Ledger(folder))

    def approve(self, most: float) -> None:
        """Before the first request: see that work of this worst case has a key and a budget; warn if that is short."""
        if not most:
            return
        for client in self._clients:
            client.model.check()
        total = self.budget.spent + most
        if self.budget.cap is None and self.access.ask_budget:
            self.budget.cap = self.in_caller(partial(self.access.ask_budget, total))
            check_number("budget", self.budget.cap, 0, whole=False)
        if self.budget.cap is None:
            raise InputError(
                f"this can cost up to {dollars(total)}, so it needs a cap. Add --budget {suggested_budget(total)} "
                f"(in Python: budget={suggested_budget(total)})."
            )
        if not self.budget.fits(most):
            warnings.warn(
                f"the estimate, at most {dollars(total)}, is over the {dollars(self.budget.cap)} budget. The run "
                "stops at the cap, unless short answers leave it room to finish.",
                LexevalWarning,
                stacklevel=2,
            )

    @property
    def halted(self) -> bool:
        """Whether nothing more will be sent: the budget is spent, Ctrl-C was pressed, or every server has failed."""
        return self._shared.halt is not None

    def halt(self, reason: StoppedError) -> None:
        """Send nothing more."""
        self.interrupted |= isinstance(reason, Interrupted)
        self._shared.halt = self._shared.halt or reason

    async def each(
        self, jobs: Sequence[T], work: Callable[[T], Awaitable[None]], *, what: str, done: int = 0
    ) -> StoppedError | None:
        """Do the jobs concurrently, in order, until done or stopped; return what stopped them.

        `work` catches its own `RequestError`. With batches it is called again for a job that was waiting for one.
        """
        batches = [client for client in self._clients if isinstance(client, BatchClient)]
        before = self.budget.spent
        show = self.access.progress and bool(jobs) and not any(client.access.batch for client in batches)
        self._shared.can_wait = True
        with progress_bar(what, done + len(jobs), done=done, show=show) as bar:
            try:
                jobs = await self._round(jobs, work, bar)
                while jobs and not self._shared.halt:
                    await BatchClient.advance(batches, self._shared)
                    jobs = await self._round(jobs, work, bar)
            except StoppedError as error:
                self.halt(error)
            except InputError as error:
                if self.budget.spent == before:
                    raise
                self._shared.halt = StoppedError(str(error))  # an InputError promises that nothing was spent
            finally:
                self._shared.can_wait = False
        stop, failed = self._shared.halt, [client.failure is not None for client in self._clients]
        if isinstance(stop, ServerError) and any(failed) and not all(failed) and not self.interrupted:
            self._shared.halt = None  # it ends these jobs, and the other servers may still be given others
        return stop

    async def _round(self, jobs: Sequence[T], work: Callable[[T], Awaitable[None]], bar: Any) -> list[T]:
        queue, waiting = iter(jobs), []

        async def worker() -> None:
            for job in queue:
                try:
                    await work(job)
                except Pending:
                    waiting.append(job)
                except StoppedError as error:
                    self.halt(error)
                    return
                else:
                    bar.set_postfix_str(f"{dollars(self.budget.spent)} spent", refresh=False)
                    bar.update()
                if self._shared.halt:
                    return

        count = max((client.concurrency for client in self._clients), default=1)
        workers = [asyncio.create_task(worker()) for _ in range(min(count, len(jobs)))]
        try:
            await self._supervise(set(workers))
        finally:
            for task in workers:
                task.cancel()
            await asyncio.gather(*workers, return_exceptions=True)
        return waiting

    async def _supervise(self, workers: set[asyncio.Task[None]]) -> None:
        """Wait for the workers; after a halt, only for the attempts that are in flight."""
        grace, failure = DRAIN, None
        while workers and grace > 0:
            finished, workers = await asyncio.wait(workers, timeout=0.1)
            if failure := failure or next(filter(None, (task.exception() for task in finished)), None):
                self.halt(StoppedError("stopped by an error."))
            if self._shared.halt and not self.budget.in_flight:
                break
            grace -= 0.1 * bool(self.interrupted or failure)
        if failure:
            raise failure

    def in_caller(self, errand: Callable[[], T]) -> T:
        """Under `run_sync`, do this on the caller's thread: only there does Ctrl-C break into `input`."""
        if self._errands is None:
            return errand()
        outcome: Future[T] = Future()

        def do() -> None:
            try:
                outcome.set_result(errand())
            except BaseException as error:
                outcome.set_exception(error)

        self._errands.put(do)
        return outcome.result()


def lock_folder(folder: Path) -> ExitStack:
    """Make a run folder, and keep other runs out of it until what is returned is closed."""
    from filelock import FileLock, Timeout

    held = ExitStack()
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        held.enter_context(FileLock(folder / LOCK, timeout=0, thread_local=False))
    except Timeout:
        raise InputError(f"another lexeval is working in {folder}. Wait for it, or choose another --out.") from None
    except FileExistsError:
        raise InputError(f"{folder} is a file, and a run needs a folder. Choose another --out.") from None
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}. Choose another --out.") from None
    return held


def run_sync(session: Session, work: Coroutine[Any, Any, T]) -> T:
    """Run `work` on a loop of its own, so that Jupyter's is no obstacle. Ctrl-C halts it; a second one leaves."""
    result: Future[T] = Future()
    errands = session._errands = SimpleQueue()

    def attend() -> None:
        while not result.done():
            with suppress(Empty):
                errands.get(timeout=0.5)()

    result.add_done_callback(lambda _: errands.put(lambda: None))
    try:
        threading.Thread(target=_run_loop, args=(work, result), name="lexeval-session", daemon=True).start()
        attend()
    except KeyboardInterrupt:
        session.halt(Interrupted("interrupted. Run it again to go on; the saved answers are not paid for twice."))
        if session.access.progress and session.budget.in_flight:
            print(f"\nWaiting up to {DRAIN:g} s for the replies in flight. Ctrl-C again leaves now.", file=sys.stderr)
        attend()
    return result.result()


def _run_loop(work: Coroutine[Any, Any, T], result: Future[T]) -> None:
    loop = asyncio.new_event_loop()  # not asyncio.run, which would wait for a model's thread after Ctrl-C
    task = loop.create_task(work)
    try:
        try:
            value = loop.run_until_complete(task)
        finally:
            if task.cancel():  # a model's SystemExit breaks out of the loop, with the folders still locked
                with suppress(BaseException):
                    loop.run_until_complete(task)
            loop.run_until_complete(loop.shutdown_asyncgens())
            loop.close()
    except BaseException as error:
        result.set_exception(error)
    else:
        result.set_result(value)
