"""What the batch APIs behind pydantic-ai share. The library encodes each request and decodes each result."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from lexeval.errors import ServerError
from lexeval.models.api import Sent
from lexeval.models.base import Completion, Fault, Request
from lexeval.models.batch_api import BatchApi, BatchLine, T, no_result
from lexeval.models.direct import DirectModel, record_wire
from lexeval.models.refusal import Refusal, retry_after

if TYPE_CHECKING:
    from pydantic_ai.models.batch import BatchRequest

DirectT = TypeVar("DirectT", bound=DirectModel)


class DirectBatchApi(BatchApi[DirectT]):
    """A provider's `results` are pydantic-ai's `BatchResult`."""

    def may_reason(self, requests: Iterable[Request]) -> bool:
        return self._model.reasons or any(request.reasoning_effort not in (None, "none") for request in requests)

    async def encode(self, key: str, request: Request) -> BatchLine:
        from pydantic_ai.exceptions import UserError

        try:
            encoded = await self._model.connect().batch_encode(self._library_request(key, request))
        except UserError as error:
            raise ServerError(self._model.unsendable(error).message) from None
        body = self._complete_body(json.loads(encoded.body))
        return BatchLine(key, self._model.parameters_in(body, request), self._line(key, body), encoded.group)

    def read(self, result: Any, request: Request, sent: Sent) -> Completion:
        from pydantic_ai.exceptions import ModelHTTPError

        if result.status in ("expired", "canceled"):
            raise no_result(result.status)
        try:
            response = self._model.connect().batch_decode(result, self._library_request(result.custom_id, request))
        except ModelHTTPError as error:
            return self._model.read_refusal(self._model.refusal(error.status_code, error.body), error, request, sent)
        except Exception:  # an SDK that is given a body of another shape raises whatever it runs into
            raise no_result("its reply cannot be read", billed=True) from None
        return self._model.read(response, request, sent, self._surcharge(result.body))

    def _complete_body(self, body: dict[str, Any]) -> dict[str, Any]:
        """Add to a request's body what the model's client would add when it sends one."""
        return body

    def _line(self, key: str, body: dict[str, Any]) -> bytes:
        """The `data` of a request with this body."""
        return json.dumps(body).encode()

    def _surcharge(self, result_body: str) -> float | None:
        """`Completion.surcharge`, from a result as it came."""
        return None

    def _fault(self, refusal: Refusal, method: str, path: str) -> Fault:
        """What to do about the error response to a call."""
        if refusal.status == 404:
            return self._not_found()
        return self._model.fault(refusal)

    def _library_request(self, key: str, request: Request) -> BatchRequest:
        from pydantic_ai.models.batch import BatchRequest

        messages, settings, shape = self._model.arguments(request)
        messages = self._model.connect().prepare_messages(messages)
        return BatchRequest(custom_id=key, messages=messages, model_settings=settings, model_request_parameters=shape)

    async def _once(self, call: Callable[[], Awaitable[T]]) -> T:
        import httpx2

        self._model.connect()
        wire = record_wire()
        try:
            return await call()
        except Exception as error:  # each SDK has errors of its own, so the last exchange says what happened
            if not wire:
                raise self._model.unsendable(error) from None
            response = wire[-1]
            if isinstance(response, httpx2.Response) and not response.is_success:
                refusal = self._model.refusal(response.status_code, _body(response), retry_after(response.headers))
                fault = self._fault(refusal, response.request.method, response.request.url.path)
            else:
                fault = self._model.broken(error)
            # Without a whole reply, the server may still be making the batch.
            raise replace(fault, late=fault.late or fault.billed) from None


def _body(response: Any) -> Any:
    try:
        return response.json()
    except (ValueError, RuntimeError):  # a streamed body cannot be read again
        return None
