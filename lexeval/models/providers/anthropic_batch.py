"""Anthropic's Message Batches API.

A batch has no field for a name of ours, so each request's `custom_id` starts with that name. These ids can be read
only once the batch has ended. Until then, a batch whose id was lost is waited for if it is new and has the right size.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

from lexeval.models.batch_api import BatchLine, BatchState, GoneError
from lexeval.models.direct_batch import DirectBatchApi
from lexeval.models.providers.anthropic import ClaudeModel, surcharge_for

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic
    from anthropic.types.messages import MessageBatch
    from pydantic_ai.models.anthropic import AnthropicModel


class AnthropicBatchApi(DirectBatchApi[ClaudeModel]):
    """There are no files. Deleting the batch deletes its requests and results."""

    async def prepare(self, lines: Sequence[BatchLine]) -> dict[str, str]:
        async def note_newest() -> dict[str, str]:
            page = await self._sdk.messages.batches.list(limit=1)
            if not page.data:
                return {}
            # The time is the server's own, and still marks the place if that batch is deleted.
            return {"previous": page.data[0].id, "since": str(page.data[0].created_at.timestamp())}

        return {"size": str(len(lines)), **await self._call(note_newest)}

    async def find(self, name: str, notes: Mapping[str, str]) -> BatchState | None:
        candidates = await self._call(lambda: self._candidates(notes))
        for batch in candidates:
            if batch.has_ended:
                with suppress(GoneError):
                    results = await self._download(batch.id)
                    if any(result["custom_id"].startswith(f"{name}-") for result in results):
                        return batch
        if all(batch.has_ended for batch in candidates):
            return None
        return BatchState("", "in_progress")

    async def retrieve(self, batch_id: str) -> BatchState:
        async def fetch() -> BatchState:
            return _state(await self._sdk.messages.batches.retrieve(batch_id))

        return await self._call(fetch)

    async def results(self, batch: BatchState) -> dict[str, Any]:
        from pydantic_ai.models.batch import BatchResult

        results = {}
        for line in await self._download(batch.id):
            key = line["custom_id"].partition("-")[2]
            results[key] = BatchResult(custom_id=key, status=line["result"]["type"], body=json.dumps(line["result"]))
        return results

    @property
    def _sdk(self) -> AsyncAnthropic:
        return cast("AsyncAnthropic", cast("AnthropicModel", self._model.connect()).client)

    async def _candidates(self, notes: Mapping[str, str]) -> list[BatchState]:
        """The batches of the noted size that were made since the notes were taken. The list has the newest first."""
        candidates = []
        async for batch in self._sdk.messages.batches.list(limit=100):
            if batch.id == notes.get("previous") or batch.created_at.timestamp() < float(notes.get("since", 0)):
                break
            state = _state(batch)
            if state.total == int(notes["size"]):
                candidates.append(state)
        return candidates

    async def _download(self, batch_id: str) -> list[dict[str, Any]]:
        async def download() -> list[dict[str, Any]]:
            # The SDK's own method sends the key to the batch's `results_url`, which is another host behind a gateway.
            content = await self._sdk.get(f"/v1/messages/batches/{batch_id}/results", cast_to=bytes)
            return [json.loads(line) for line in content.splitlines() if line.strip()]

        return await self._call(download)

    async def _create(self, name: str, notes: Mapping[str, str], lines: Sequence[BatchLine]) -> str:
        from pydantic_ai.models.batch import EncodedBatchRequest

        requests = [
            EncodedBatchRequest(custom_id=f"{name}-{line.key}", group=line.group, body=line.data.decode())
            for line in lines
        ]
        batch = await self._model.connect().batch_create(requests)
        return batch.id

    async def _delete(self, file: str) -> None:
        await self._sdk.messages.batches.delete(file)

    def _surcharge(self, result_body: str) -> float | None:
        return surcharge_for(json.loads(result_body)["message"].get("usage") or {})


def _state(batch: MessageBatch) -> BatchState:
    counts = batch.request_counts
    done = counts.succeeded + counts.errored + counts.canceled + counts.expired
    status: str = batch.processing_status
    if status == "ended":
        status = "cancelled" if counts.canceled else "completed"
    return BatchState(batch.id, status, done, done + counts.processing, (batch.id,))
