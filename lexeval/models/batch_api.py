"""The calls of the OpenAI Batch API, with retries that never make a batch twice."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Final, TypeVar

from lexeval.errors import ServerError
from lexeval.models.base import Fault
from lexeval.models.providers.openai import OpenAIModel
from lexeval.models.refusal import retry_after
from lexeval.models.throttle import LONGEST_PAUSE, backoff

if TYPE_CHECKING:
    import openai

T = TypeVar("T")
URL: Final = "/v1/chat/completions"
MAX_REQUESTS, MAX_BYTES = 50_000, 200_000_000
QUEUE_FULL = "token_limit_exceeded"
_LOOKS = 30
"""At an uploaded file, with growing pauses: about ten minutes."""


class QueueFull(Fault):
    """The account may not have so many tokens waiting."""


class NotFound(Fault):
    """The server has no such batch or file, or shows it only to another key."""


class GoneError(ServerError):
    """A call ended in `NotFound`."""


class BatchApi:
    """Batches are plain dictionaries, as the server describes them."""

    def __init__(self, model: OpenAIModel, retries: int) -> None:
        self._model, self._retries = model, retries

    async def upload(self, lines: bytes) -> str:
        """Store a file of requests, which is free, and return its id once the server has processed it."""
        file = await self._call(lambda sdk: sdk.files.create(file=("lexeval.jsonl", lines), purpose="batch"))
        name = file.id
        for look in range(1, _LOOKS):
            if str(file.status) not in ("pending", "running"):
                break
            await _pause(look, Fault("", "retry"))
            file = await self._call(lambda sdk: sdk.files.retrieve(name))
        if str(file.status) in ("pending", "running", "error"):
            with suppress(ServerError):
                await self.delete(name)
            raise ServerError(f"the server has not processed the batch's file ({file.status}). Run it again later.")
        return name

    async def create(self, file: str, when_late: Callable[[], None]) -> str | None:
        """Start a batch. `Fault` means that none was made; after None or `ServerError`, only `find` can tell.

        A creation that timed out may still be under way, so it is looked for and not repeated.
        """
        late = False
        for attempt in range(self._retries + 1):
            try:
                if not late:
                    made = await self._once(
                        lambda sdk: sdk.batches.create(input_file_id=file, endpoint=URL, completion_window="24h")
                    )
                    return made.id
            except Fault as fault:
                if fault.next != "retry":
                    raise
                if late := fault.late:
                    when_late()
                last = fault
            await _pause(attempt, last)
            listed = await self.find(file)
            if listed:
                return str(listed["id"])
        if late:
            return None
        raise ServerError("the server did not take the batch. Run the same command again later.")

    async def retrieve(self, batch: str) -> dict[str, Any]:
        """A batch's state."""
        return (await self._call(lambda sdk: sdk.batches.retrieve(batch))).to_dict(warnings=False)

    async def find(self, file: str) -> dict[str, Any] | None:
        """The batch made from this file, if there is one."""

        async def search(sdk: openai.AsyncOpenAI) -> dict[str, Any] | None:
            async for batch in sdk.batches.list(limit=100):
                if batch.input_file_id == file:
                    return batch.to_dict(warnings=False)
            return None

        return await self._call(search)

    async def results(self, batch: dict[str, Any]) -> dict[str, dict[str, Any]]:
        """The lines of a batch's error and output files, by `custom_id`."""

        async def download(sdk: openai.AsyncOpenAI) -> dict[str, dict[str, Any]]:
            files = [batch[name] for name in ("error_file_id", "output_file_id") if batch.get(name)]
            contents = [(await sdk.files.content(file)).content for file in files]
            lines = [json.loads(line) for content in contents for line in content.splitlines() if line.strip()]
            return {line["custom_id"]: line for line in lines}

        return await self._call(download)

    async def delete(self, file: str) -> None:
        """Remove a file from the account, unless it is gone already."""
        with suppress(GoneError):
            await self._call(lambda sdk: sdk.files.delete(file))

    async def _call(self, call: Callable[[openai.AsyncOpenAI], Awaitable[T]]) -> T:
        attempt = 0
        while True:
            try:
                return await self._once(call)
            except NotFound as fault:
                raise GoneError(fault.message) from None
            except Fault as fault:
                if fault.next != "retry" or attempt == self._retries:
                    raise ServerError(fault.message) from None
                await _pause(attempt := attempt + 1, fault)

    async def _once(self, call: Callable[[openai.AsyncOpenAI], Awaitable[T]]) -> T:
        model, sdk = self._model, self._model.connect()
        import openai

        try:
            if isinstance(result := await call(sdk), str):  # the SDK passes on a body that is not JSON
                raise ValueError
            return result
        except openai.NotFoundError:
            raise NotFound(
                f"{model.url} has no Batch API, or not this batch or its results. Check --base-url and the key; "
                "if the batch is gone, start anew with another --out.",
                "stop",
            ) from None
        except openai.APIStatusError as error:
            refusal = model.refusal(error.status_code, error.body, retry_after(error.response.headers))
            fault = model.fault(refusal)
            raise (QueueFull(fault.message, "stop") if refusal.code == QUEUE_FULL else fault) from None
        except openai.APIConnectionError as error:
            raise model.broken(error) from None
        except (ValueError, KeyError):
            raise Fault("the Batch API's answer was cut off, or is not JSON.", "retry") from None


async def _pause(attempt: int, fault: Fault) -> None:
    await asyncio.sleep(max(backoff(attempt, fault, 0), min(fault.retry_after or 0, 2 * LONGEST_PAUSE)))
