"""The Gemini API's batches.

pydantic-ai gives every job the same display name, so jobs are made with Google's own client. A job whose id was lost
is then found by its name.
"""

from __future__ import annotations

import io
import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from pydantic.alias_generators import to_snake

from lexeval.models.base import Fault
from lexeval.models.batch_api import BatchLine, BatchState, QueueFull
from lexeval.models.direct_batch import DirectBatchApi
from lexeval.models.providers.google import GeminiModel
from lexeval.models.refusal import Refusal

if TYPE_CHECKING:
    from google.genai.client import AsyncClient
    from google.genai.types import BatchJob
    from pydantic_ai.models.google import GoogleModel

_STATUSES = {"succeeded": "completed", "partially_succeeded": "completed"}


class GoogleBatchApi(DirectBatchApi[GeminiModel]):
    """Requests go up in one file. Results come back in another, which Google refuses to delete apart from its job."""

    async def prepare(self, lines: Sequence[BatchLine]) -> dict[str, str]:
        content = b"".join(line.data for line in lines)
        config = _config(mime_type="application/jsonl", display_name="lexeval")
        file = await self._call(lambda: self._sdk.files.upload(file=io.BytesIO(content), config=config))
        return {"file": str(file.name)}

    async def find(self, name: str, notes: Mapping[str, str]) -> BatchState | None:
        async def search() -> str | None:
            async for job in await self._sdk.batches.list(config=_config(page_size=100)):
                if job.display_name == f"lexeval-{name}":
                    return job.name
            return None

        batch_id = await self._call(search)
        return await self.retrieve(batch_id) if batch_id else None

    async def retrieve(self, batch_id: str) -> BatchState:
        return _state(batch_id, await self._call(lambda: self._sdk.batches.get(name=batch_id, config=_config())))

    async def results(self, batch: BatchState) -> dict[str, Any]:
        from pydantic_ai.models.batch import BatchResult

        async def download() -> dict[str, Any]:
            job = await self._sdk.batches.get(name=batch.id, config=_config())
            if not job.dest or not job.dest.file_name:
                return {}
            content = await self._sdk.files.download(file=job.dest.file_name, config=_config())
            results = {}
            for line in content.strip().splitlines():
                result = json.loads(line)
                key = result["key"]
                if "response" in result:
                    results[key] = BatchResult(custom_id=key, status="succeeded", body=json.dumps(result["response"]))
                else:
                    results[key] = BatchResult(custom_id=key, status="errored", body=json.dumps(result.get("error")))
            return results

        return await self._call(download)

    @property
    def _sdk(self) -> AsyncClient:
        return cast("GoogleModel", self._model.connect()).client.aio

    async def _create(self, name: str, notes: Mapping[str, str], lines: Sequence[BatchLine]) -> str:
        config = _config(display_name=f"lexeval-{name}")
        job = await self._sdk.batches.create(model=self._model.name, src=notes["file"], config=config)
        if not job.name:
            raise ValueError("the reply names no batch")
        return job.name

    async def _delete(self, file: str) -> None:
        if file.startswith("batches/"):
            await self._sdk.batches.delete(name=file, config=_config())
        else:
            await self._sdk.files.delete(name=file, config=_config())

    def _complete_body(self, body: dict[str, Any]) -> dict[str, Any]:
        return _merged(body, self._model.param)

    def _line(self, key: str, body: dict[str, Any]) -> bytes:
        return json.dumps({"key": key, "request": body}).encode() + b"\n"

    def _fault(self, refusal: Refusal, method: str, path: str) -> Fault:
        if method == "DELETE" and "/files/" in path and refusal.status == 403:
            return self._not_found()  # Google answers so for a file that has expired
        fault = super()._fault(refusal, method, path)
        if path.endswith(":batchGenerateContent") and refusal.limited and refusal.wait is None:
            return QueueFull(f"the account's quota for batches is used up. The cause: {fault.message}", "stop")
        return fault


def _config(**fields: Any) -> Any:
    """The options of one call. The client would add `--param` to every call, and it belongs only in the requests."""
    return {**fields, "http_options": {"api_version": "v1beta", "extra_body": {}}}


def _merged(body: Mapping[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    """A body with these fields added at any depth. Google takes a name in either snake case or camel case."""
    merged = dict(body)
    spellings = {to_snake(name): name for name in body}
    for typed_name, value in fields.items():
        name = spellings.get(to_snake(typed_name), typed_name)
        if isinstance(value, dict) and isinstance(merged.get(name), dict):
            value = _merged(merged[name], value)
        merged[name] = value
    return merged


def _state(batch_id: str, job: BatchJob) -> BatchState:
    status = job.state.value.removeprefix("JOB_STATE_").lower() if job.state else "pending"
    error = job.error.model_dump(exclude_none=True) if job.error else {}
    return BatchState(batch_id, _STATUSES.get(status, status), results=(batch_id,), error=error)
