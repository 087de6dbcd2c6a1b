"""OpenAI's Batch API, which Azure and some other servers also have. A lost batch is found by its input file."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Final

from lexeval.errors import ServerError
from lexeval.models.api import Sent
from lexeval.models.base import Completion, Fault, Request
from lexeval.models.batch_api import QUEUE_FULL, BatchApi, BatchLine, BatchState, QueueFull, T, no_result, pause
from lexeval.models.providers.openai import OpenAIModel
from lexeval.models.refusal import retry_after

if TYPE_CHECKING:
    from openai.types import Batch

URL: Final = "/v1/chat/completions"
_LOOKS = 30
"""How often an uploaded file is looked at until it is processed. With growing pauses, that is about ten minutes."""


class OpenAIBatchApi(BatchApi[OpenAIModel]):
    """Requests go up in one file, and results come back in an output file and an error file."""

    def may_reason(self, requests: Iterable[Request]) -> bool:
        return self._model.reasons

    def adopt(self, sent: Sent) -> None:
        self._model.adopt(sent)

    async def encode(self, key: str, request: Request) -> BatchLine:
        parameters = self._model.parameters(request, batch=True)
        line = {"custom_id": key, "method": "POST", "url": URL, "body": self._model.body(request, parameters)}
        return BatchLine(key, parameters, json.dumps(line).encode() + b"\n")

    async def prepare(self, lines: Sequence[BatchLine]) -> dict[str, str]:
        files = self._model.connect().files
        content = b"".join(line.data for line in lines)
        file = await self._call(lambda: _parsed(files.create(file=("lexeval.jsonl", content), purpose="batch")))
        name = file.id
        for look in range(1, _LOOKS):
            if str(file.status) not in ("pending", "running"):
                break
            await pause(look, Fault("", "retry"))
            file = await self._call(lambda: _parsed(files.retrieve(name)))
        if str(file.status) in ("pending", "running", "error"):
            with suppress(ServerError):
                await self.delete(name)
            raise ServerError(f"the server has not processed the batch's file ({file.status}). Run it again later.")
        return {"file": name}

    async def find(self, name: str, notes: Mapping[str, str]) -> BatchState | None:
        async def search() -> BatchState | None:
            async for batch in self._model.connect().batches.list(limit=100):
                if batch.input_file_id == notes["file"]:
                    return _state(batch)
            return None

        return await self._call(search)

    async def retrieve(self, batch_id: str) -> BatchState:
        return _state(await self._call(lambda: _parsed(self._model.connect().batches.retrieve(batch_id))))

    async def results(self, batch: BatchState) -> dict[str, Any]:
        async def download() -> dict[str, Any]:
            results = {}
            for file in batch.results:
                content = (await self._model.connect().files.content(file)).content
                for line in content.splitlines():
                    if line.strip():
                        result = json.loads(line)
                        results[result["custom_id"]] = result
            return results

        return await self._call(download)

    def read(self, result: Any, request: Request, sent: Sent) -> Completion:
        response = result.get("response")
        if not response:
            raise no_result(str((result.get("error") or {}).get("code") or "no reason given"))
        return self._model.read(response.get("status_code", 0), response.get("body"), request, sent)

    async def _create(self, name: str, notes: Mapping[str, str], lines: Sequence[BatchLine]) -> str:
        batches = self._model.connect().batches
        batch = await _parsed(batches.create(input_file_id=notes["file"], endpoint=URL, completion_window="24h"))
        return batch.id

    async def _delete(self, file: str) -> None:
        await _parsed(self._model.connect().files.delete(file))

    async def _once(self, call: Callable[[], Awaitable[T]]) -> T:
        import openai

        try:
            return await call()
        except openai.NotFoundError:
            raise self._not_found() from None
        except openai.APIStatusError as error:
            refusal = self._model.refusal(error.status_code, error.body, retry_after(error.response.headers))
            fault = self._model.fault(refusal)
            raise (QueueFull(fault.message, "stop") if refusal.code == QUEUE_FULL else fault) from None
        except openai.APIConnectionError as error:
            raise self._model.broken(error) from None
        except (ValueError, KeyError):
            raise Fault("the Batch API's answer was cut off, or is not JSON.", "retry") from None


async def _parsed(call: Awaitable[T]) -> T:
    """The result of a call. The SDK passes on a body that is not JSON as a string, which is an error here."""
    result = await call
    if isinstance(result, str):
        raise ValueError
    return result


def _state(batch: Batch) -> BatchState:
    fields: dict[str, Any] = batch.to_dict(warnings=False)
    counts = fields.get("request_counts") or {}
    errors = (fields.get("errors") or {}).get("data") or [{}]
    files = tuple(fields[name] for name in ("error_file_id", "output_file_id") if fields.get(name))
    return BatchState(batch.id, batch.status, counts.get("completed") or 0, counts.get("total") or 0, files, errors[0])
