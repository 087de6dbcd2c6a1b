"""One round of batch work for all of a session's clients: collect what has ended, submit what fits, and wait."""

from __future__ import annotations

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from lexeval.errors import StoppedError
from lexeval.models import batch
from lexeval.models.batch import BatchClient
from lexeval.models.client import Client
from lexeval.models.shared import Shared

FIRST_POLL = 1.0
LONGEST_POLL = 60.0


async def advance_batches(all_clients: Sequence[Client], shared: Shared) -> None:
    """Submit the requests that fit the budget, and return once some results have arrived.

    Raises:
        StoppedError: Nothing fits the budget, or the results are not ready and the user did not ask to wait.
    """
    clients = [client for client in all_clients if isinstance(client, BatchClient) and client.has_requests]
    pause = FIRST_POLL
    shown = ""
    while not shared.halt:
        async with _batch_lock(shared):
            if shared.settle_batches():
                break
            collected = [await client.collect() for client in clients]
            if any(collected):
                break
            submitted = [await client.submit() for client in clients]
        if any(submitted):
            if any(client.failure for client in clients):
                break
            continue
        states = ", ".join(dict.fromkeys(state for client in clients for state in client.states))
        _stop_unless_waiting(clients, shared, states)
        if shared.access.progress and states != shown:
            print(states, file=sys.stderr)
            shown = states
        for _ in range(int(10 * pause)):
            await asyncio.sleep(0 if shared.halt else 0.1)
        pause = min(2 * pause, LONGEST_POLL)
    for client in clients:
        client.clear_requests()


def _stop_unless_waiting(clients: Sequence[BatchClient], shared: Shared, states: str) -> None:
    """Raise the reason to stop, unless batches are open and the user wants to wait for them."""
    if not states:
        raise shared.budget.reached()
    if not shared.access.batch:
        raise StoppedError(
            f"the other requests are in a batch that is already submitted: {states}. Run the same command "
            "later to pick up the results, or add --batch --wait. To pay for them again now, add --no-cache."
        )
    if shared.access.wait:
        return
    message = (
        f"submitted, and waiting for the server: {states}. Run the same command later to pick up the results, or add "
        "--wait."
    )
    unsubmitted = sum(client.count_unsubmitted() for client in clients)
    if unsubmitted:
        message += (
            f" {unsubmitted:,} more request(s) are not submitted yet, and follow once these results are picked up. "
            "A model that can reason is tried on a few first, and the budget or the server's queue can also delay "
            "requests."
        )
    raise StoppedError(message)


@asynccontextmanager
async def _batch_lock(shared: Shared) -> AsyncIterator[None]:
    """One process at a time submits or downloads batches, so that two never submit the same request."""
    from filelock import FileLock, Timeout

    lock = FileLock(shared.cache.path.with_name("batches.lock"), timeout=0, thread_local=False)
    deadline = time.monotonic() + batch.MAKING
    while not lock.is_locked:
        try:
            lock.acquire()
        except Timeout:
            if shared.halt or time.monotonic() > deadline:
                raise StoppedError("another lexeval is still submitting a batch. Run this again later.") from None
            await asyncio.sleep(0.05)
    try:
        yield
    finally:
        lock.release()
