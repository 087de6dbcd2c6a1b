"""What the batch loop needs from a provider, with retries that never make a batch twice."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from lexeval.errors import ServerError
from lexeval.models.api import ApiModel, Sent
from lexeval.models.base import Completion, Fault, Request
from lexeval.models.quoting import quoted
from lexeval.models.throttle import LONGEST_PAUSE, backoff

T = TypeVar("T")
ModelT = TypeVar("ModelT", bound=ApiModel)
MAX_REQUESTS, MAX_BYTES = 50_000, 200_000_000
"""The limits on one batch. They are OpenAI's, which are the lowest."""
QUEUE_FULL = "token_limit_exceeded"


class QueueFull(Fault):
    """The account may not have so many tokens waiting."""


class NotFound(Fault):
    """The server has no such batch or file, or shows it only to another key."""


class GoneError(ServerError):
    """A call ended in `NotFound`."""


@dataclass(frozen=True, slots=True)
class BatchLine:
    """One request in the provider's format."""

    key: str
    parameters: Sent
    data: bytes
    group: str = ""
    """What else the requests of one batch must have in common, apart from their `parameters`."""


@dataclass(frozen=True, slots=True)
class BatchState:
    """A batch as the server reports it."""

    id: str
    """The server's name for it. It is empty while a running batch may be either ours or someone else's."""
    status: str
    """`completed`, `expired`, `cancelled` or `failed` once it has ended. Anything else means that it is running."""
    done: int = 0
    total: int = 0
    results: tuple[str, ...] = ()
    """What holds its results at the server. These are deleted once the results are saved."""
    error: Mapping[str, Any] = field(default_factory=dict)

    @property
    def has_ended(self) -> bool:
        return self.status in ("completed", "expired", "cancelled", "failed")

    def describe(self) -> str:
        """A phrase such as "batch_1 is in progress (3 of 40 done)"."""
        if not self.id:
            return "a batch whose submission was not confirmed seems to be running"
        if self.status == "failed":
            return quoted(f"{self.id} failed")
        progress = f" ({self.done} of {self.total} done)" if self.total else ""
        return quoted(f"{self.id} is {self.status.replace('_', ' ')}{progress}")


class BatchApi(ABC, Generic[ModelT]):
    """One provider's batches. A batch has a `name` of lexeval's own, and `notes` that are kept in the ledger."""

    def __init__(self, model: ModelT, retries: int) -> None:
        self._model = model
        self._retries = retries

    @abstractmethod
    def may_reason(self, requests: Iterable[Request]) -> bool:
        """Whether the replies to these requests could use up their output token limit on reasoning."""

    def adopt(self, sent: Sent) -> None:
        """Leave out the parameters that an earlier batch, which was sent with these, had to leave out."""
        return

    @abstractmethod
    async def encode(self, key: str, request: Request) -> BatchLine:
        """Put a request in the provider's format. Nothing is sent."""

    @abstractmethod
    async def prepare(self, lines: Sequence[BatchLine]) -> dict[str, str]:
        """Do the free part of a submission, and return the notes that `find` needs. A `file` is deleted later."""

    @abstractmethod
    async def find(self, name: str, notes: Mapping[str, str]) -> BatchState | None:
        """Look for a batch whose id was lost. None means that the server does not have it."""

    @abstractmethod
    async def retrieve(self, batch_id: str) -> BatchState:
        """A batch's current state."""

    @abstractmethod
    async def results(self, batch: BatchState) -> dict[str, Any]:
        """The results of a batch that has ended, by their requests' keys, in the form that `read` takes."""

    @abstractmethod
    def read(self, result: Any, request: Request, sent: Sent) -> Completion:
        """The reply in one result, or else its `Fault`."""

    @abstractmethod
    async def _create(self, name: str, notes: Mapping[str, str], lines: Sequence[BatchLine]) -> str:
        """Ask once for the batch to be made, and return its id."""

    @abstractmethod
    async def _delete(self, file: str) -> None:
        """Ask once for a file or a batch to be deleted."""

    @abstractmethod
    async def _once(self, call: Callable[[], Awaitable[T]]) -> T:
        """Make one call of the provider's client, and turn its errors into a `Fault`."""

    async def create(
        self, name: str, notes: Mapping[str, str], lines: Sequence[BatchLine], when_late: Callable[[], None]
    ) -> str | None:
        """Start a batch. `Fault` means that none was made; after None or `ServerError`, only `find` can tell.

        A creation that timed out may still be under way, so it is looked for and not repeated.
        """
        late = False
        for attempt in range(self._retries + 1):
            try:
                if not late:
                    return await self._once(lambda: self._create(name, notes, lines))
            except Fault as fault:
                if fault.next != "retry":
                    raise
                late = fault.late
                if late:
                    when_late()
                last = fault
            await pause(attempt, last)
            listed = await self.find(name, notes)
            if listed:
                return listed.id or None
        if late:
            return None
        raise ServerError("the server did not take the batch. Run the same command again later.")

    async def delete(self, file: str) -> None:
        """Remove a file or a batch from the account, unless it is gone already."""
        with suppress(GoneError):
            await self._call(lambda: self._delete(file))

    async def _call(self, call: Callable[[], Awaitable[T]]) -> T:
        """Make a call that is safe to repeat."""
        attempt = 0
        while True:
            try:
                return await self._once(call)
            except NotFound as fault:
                raise GoneError(fault.message) from None
            except Fault as fault:
                if fault.next != "retry" or attempt == self._retries:
                    raise ServerError(fault.message) from None
                attempt += 1
                await pause(attempt, fault)

    def _not_found(self) -> NotFound:
        return NotFound(
            f"{self._model.url} has no Batch API, or not this model, this batch or its results. Check --model, "
            "--base-url and the key; if the batch is gone, start again with another --out.",
            "stop",
        )


def no_result(reason: str, *, billed: bool = False) -> Fault:
    """The fault of a request that its batch did not answer. If the whole batch failed, it does not count as a try."""
    return Fault(f"the batch gave no result ({quoted(reason)}).", "again" if reason == "failed" else "retry", billed)


async def pause(attempt: int, fault: Fault) -> None:
    """Wait before the next try of a call."""
    await asyncio.sleep(max(backoff(attempt, fault, 0), min(fault.retry_after or 0, 2 * LONGEST_PAUSE)))
