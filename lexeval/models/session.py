"""One budget over any number of models and run folders."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Self, TypeVar

from lexeval.errors import InputError, LexevalError, LexevalWarning, StoppedError
from lexeval.models.access import AccessOptions
from lexeval.models.adapter import ModelAdapter
from lexeval.models.batch import BatchClient
from lexeval.models.budget import Budget
from lexeval.models.cache import Cache
from lexeval.models.claims import Claims
from lexeval.models.client import Client
from lexeval.models.ledger import FILE as LEDGER
from lexeval.models.ledger import Ledger, Spend
from lexeval.models.open_batches import OpenBatches
from lexeval.models.prices import Price, dollars, suggested_budget
from lexeval.models.resolve import BATCH_APIS
from lexeval.models.shared import Shared
from lexeval.options import check_number

T = TypeVar("T")
LOCK = ".lock"
INTERRUPTED = "interrupted. Run it again to go on; the saved answers are not paid for twice."


class Interrupted(StoppedError):
    """The user pressed Ctrl-C."""


class Session:
    """The clients, locks and ledgers of one command. Use it with `async with`, on one event loop."""

    def __init__(self, access: AccessOptions) -> None:
        self.access = access
        self.budget = Budget(access.budget)
        cache = Cache()
        self.shared = Shared(access, self.budget, cache, Claims(access.timeout), OpenBatches(cache))
        self.clients: list[Client] = []
        self.caller_queue: SimpleQueue[Callable[[], None]] | None = None
        """Functions for the caller's thread to run, if the event loop has a thread of its own."""
        self.interrupted = False
        """Whether Ctrl-C was pressed, even if it came too late to stop anything."""
        self._locks: dict[Path, ExitStack] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        with ExitStack() as locks:
            for lock in self._locks.values():
                locks.push(lock)
            self._settle_other_runs()
            self.shared.close()
            for client in self.clients:
                await client.model.aclose()

    def client(self, model: ModelAdapter, price: Price, access: AccessOptions | None = None) -> Client:
        """Make a client under this budget. Pass `access` to give it its own rate limits and retries."""
        kind = BatchClient if type(model) in BATCH_APIS else Client
        client = kind(model, price, self.shared, access or self.access)
        self.clients.append(client)
        return client

    def lock(self, folder: Path) -> None:
        """Make a run folder, and keep other commands out of it until it is released or the session ends."""
        self._locks[folder] = lock_folder(folder)

    def ledger(self, folder: Path) -> Ledger:
        """Open the ledger of a locked folder. What it has spent before counts against the budget."""
        ledger = self._open_ledger(folder)
        if not self.access.batch and ledger.batched:
            raise InputError(
                f"{folder} has a batch at the server, which would be paid for twice. Add --batch. If the data or the "
                "settings have changed since, choose another --out instead."
            )
        ledger.on_restore = self.budget.book
        return ledger

    def release(self, ledger: Ledger, folder: Path | None) -> None:
        """Free a finished run's memory and its lock. Its cost still counts, and later runs can reuse its replies."""
        self.shared.retire(ledger)
        if folder:
            self._locks.pop(folder).close()

    def count_earlier(self, folder: Path, spend: Spend) -> None:
        """Count what a run has spent against the budget, although it takes no part in this work."""
        if Ledger(folder).batched:  # Its batch may end during this work, and free the money reserved for it.
            self.lock(folder)
            self._open_ledger(folder)
        else:
            self.count(spend)

    def count(self, spend: Spend) -> None:
        """Count earlier spending against the budget."""
        self.budget.book(spend.usd + spend.pending_usd)
        self.budget.lost += spend.lost_usd

    def uncount(self, spend: Spend) -> None:
        """Undo `count` for a run whose ledger is about to be opened, which counts it again."""
        self.budget.book(-spend.usd - spend.pending_usd)
        self.budget.lost -= spend.lost_usd

    def approve(self, max_usd: float) -> None:
        """Check that work which can cost `max_usd` has its API keys and a budget. Warn if the budget may run out."""
        if not max_usd:
            return
        for client in self.clients:
            client.model.check()
        total = self.budget.spent + max_usd
        if self.budget.cap is None and self.access.ask_budget:
            self.budget.cap = self.in_caller(partial(self.access.ask_budget, total))
            check_number("budget", self.budget.cap, 0, whole=False)
        if self.budget.cap is None:
            raise InputError(
                f"this can cost up to {dollars(total)}, so it needs a cap. Add --budget {suggested_budget(total)} "
                f"(in Python: budget={suggested_budget(total)})."
            )
        if not self.budget.fits(max_usd):
            warnings.warn(
                f"the estimate, at most {dollars(total)}, is over the {dollars(self.budget.cap)} budget. That is "
                "the worst case, so the run may finish for less. Otherwise it will stop at the budget.",
                LexevalWarning,
                stacklevel=2,
            )

    @property
    def halted(self) -> bool:
        """Whether nothing more will be sent: the budget is spent, Ctrl-C was pressed, or every server has failed."""
        return self.shared.halt is not None

    def halt(self, reason: StoppedError) -> None:
        """Send nothing more. The first reason is the one that is kept."""
        if isinstance(reason, Interrupted):
            self.interrupted = True
        self.shared.halt = self.shared.halt or reason

    def forget_failures(self) -> None:
        """Give the servers another chance after they failed. Ctrl-C stays in force."""
        self.shared.halt = None
        for client in self.clients:
            client.watch.forget()
            client.failure = None
        if self.interrupted:
            self.halt(Interrupted(INTERRUPTED))

    def in_caller(self, function: Callable[[], T]) -> T:
        """Run a function on the caller's thread, where Ctrl-C can interrupt it, and return its result."""
        if self.caller_queue is None:
            return function()
        outcome: Future[T] = Future()

        def run() -> None:
            try:
                outcome.set_result(function())
            except BaseException as error:
                outcome.set_exception(error)

        self.caller_queue.put(run)
        return outcome.result()

    def _open_ledger(self, folder: Path) -> Ledger:
        ledger = Ledger(folder)
        if ledger.batched:
            self.shared.batches.settle(ledger)
            self.shared.batches.publish(ledger, list(ledger.batched.values()))
        self.shared.ledgers.append(ledger)
        self.count(ledger.spend)
        return ledger

    def _settle_other_runs(self) -> None:
        """Record the cost of other runs' batches in their own folders. A run that is in progress does that itself."""
        for folder in self.shared.payers:
            if (folder / LEDGER).exists():
                with suppress(LexevalError), lock_folder(folder):
                    self.shared.batches.settle(Ledger(folder))


def lock_folder(folder: Path) -> ExitStack:
    """Make a run folder, and keep other commands out of it until the returned context is closed."""
    from filelock import FileLock, Timeout

    lock = ExitStack()
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        lock.enter_context(FileLock(folder / LOCK, timeout=0, thread_local=False))
    except Timeout:
        raise InputError(f"another lexeval is working in {folder}. Wait for it, or choose another --out.") from None
    except FileExistsError:
        raise InputError(f"{folder} is a file, and a folder is needed. Choose another --out.") from None
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}. Choose another --out.") from None
    return lock
