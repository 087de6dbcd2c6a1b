"""A provider's own API, through pydantic-ai's direct requests."""

from __future__ import annotations

import json
import warnings
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from lexeval.errors import InputError, unknown
from lexeval.models import profiles
from lexeval.models.api import CONNECT_TIMEOUT, ApiModel, Sent, sendable, with_dropped
from lexeval.models.base import Completion, Fault, Request, Usage, outcome_of, stopped_at_limit
from lexeval.models.quoting import quoted
from lexeval.models.refusal import Refusal, retry_after
from lexeval.models.replies import believable

if TYPE_CHECKING:
    import httpx2
    from pydantic_ai.messages import ModelMessage, ModelResponse
    from pydantic_ai.models import Model as LibraryModel
    from pydantic_ai.models import ModelRequestParameters

_EFFORTS = (*profiles.EFFORTS, "xhigh", "max")
_wire: ContextVar[list[Any]] = ContextVar("wire")
"""This task's HTTP request, and then its response. The library drops settings silently; these show what was sent."""


class DirectModel(ApiModel):
    """A provider writes `_open` and `_sent`."""

    _model: LibraryModel[Any] | None = None

    @abstractmethod
    def _open(self, key: str, http: httpx2.AsyncClient) -> LibraryModel[Any]:
        """pydantic-ai's model, on this HTTP client and without retries."""

    @abstractmethod
    def _sent(self, body: Mapping[str, Any]) -> Sent:
        """The parameters in a request's body; None for one that it lacks."""

    @property
    def identity(self) -> Mapping[str, Any]:
        return {**super().identity, "api": self.SELLER}

    @property
    def marks_prefix(self) -> bool:
        return self.maker == "anthropic"

    @property
    def reasons(self) -> bool:
        """Whether the model may reason although no effort is asked for."""
        return bool(profiles.efforts_of(self.profile)) or self._effort_in_param

    def connect(self) -> LibraryModel[Any]:
        if self._model is None:
            key = self.check()
            import httpx2

            async def note(part: httpx2.Request | httpx2.Response) -> None:
                note_on_wire(part)
                if isinstance(part, httpx2.Request) and self.address.query:
                    part.url = part.url.copy_merge_params(self.address.query)

            # Its warnings of dropped settings and retired models are recorded and worded here.
            warnings.filterwarnings("ignore", category=UserWarning, module="pydantic_ai")
            self._http = httpx2.AsyncClient(
                timeout=httpx2.Timeout(self._timeout, connect=min(self._timeout, CONNECT_TIMEOUT)),
                limits=httpx2.Limits(max_connections=None),
                event_hooks={"request": [note], "response": [note]},
            )
            self._model = self._open(key, self._http)
        return self._model

    async def aclose(self) -> None:
        if self._model is not None:
            self._model = None
            await self._http.aclose()

    def _settings(self, request: Request) -> dict[str, Any]:
        settings: dict[str, Any] = {"max_tokens": request.max_output}
        if request.temperature is not None and "temperature" not in self._refused:
            settings["temperature"] = request.temperature
        if effort := request.reasoning_effort:
            if effort not in _EFFORTS:
                raise InputError(unknown("--reasoning-effort", effort, _EFFORTS))
            settings["thinking"] = effort != "none" and effort
        elif "reasoning_effort" not in self._refused and not self._effort_in_param:
            settings["thinking"] = False  # for a model that always thinks, the library sends its least effort
        return settings

    def _surcharge(self, response: httpx2.Response) -> float | None:
        """`Completion.surcharge`, from the response as it came."""
        return None

    def _completion(self, response: ModelResponse, request: Request, sent: Sent, reply: Completion) -> Completion:
        """`reply`, with what only this provider tells."""
        return self._finished(reply, request, sent)

    def arguments(self, request: Request) -> tuple[list[ModelMessage], Any, ModelRequestParameters]:
        """A request as pydantic-ai takes it: the messages, the settings and the shape of the answer."""
        from pydantic_ai.models import ModelRequestParameters
        from pydantic_ai.output import OutputObjectDefinition

        shape = ModelRequestParameters()
        if request.schema and self.connect().profile.get("supports_json_schema_output"):
            schema = OutputObjectDefinition(json.loads(json.dumps(request.schema)), "answer", strict=True)
            shape = ModelRequestParameters(output_mode="native", output_object=schema)
        return _messages(request, mark_prefix=self.marks_prefix), self._settings(request), shape

    def parameters_in(self, body: Mapping[str, Any], request: Request) -> Sent:
        """The parameters that this body sends for a request, and those that it leaves out."""
        sent = self._sent(body)
        if request.reasoning_effort == "none" and not sent["reasoning_effort"]:
            sent["reasoning_effort"] = "none"  # a model that does not think unasked is told nothing
        return with_dropped({name: value for name, value in sent.items() if value is not None}, request)

    def read(self, response: ModelResponse, request: Request, sent: Sent, surcharge: float | None) -> Completion:
        """The completion in a response to a request with the parameters `sent`, or else its `Fault`."""
        reply = replace(_read(response), surcharge=surcharge)
        if not reply.incomplete and response.finish_reason not in ("stop", "content_filter"):
            message = f"the server broke off its reply ({reply.finish_reason or 'no reason given'})."
            raise Fault(message, "retry", True, bill=reply)
        if not reply.filled_context:
            reply = replace(reply, finish_reason="length" if reply.incomplete else response.finish_reason)
        return self._completion(response, request, sent, reply)

    def read_refusal(self, refusal: Refusal, error: Exception | None, request: Request, sent: Sent) -> Completion:
        """What became of a request that the server refused, or else its `Fault`. `error` is pydantic-ai's."""
        from pydantic_ai import exceptions

        if isinstance(error, exceptions.ModelContextWindowExceededError):
            refusal = replace(refusal, code="context_length_exceeded")
        elif isinstance(error, exceptions.ModelQuotaExceededError):
            refusal = replace(refusal, type="insufficient_quota")
        elif isinstance(error, exceptions.ModelNotFoundError):
            refusal = replace(refusal, code="model_not_found")
        return self._refused_with(refusal, request, sent)

    def unsendable(self, error: Exception | None) -> Fault:
        """The fault for an error that the library raised before it sent anything."""
        message = quoted(self._without_keys(str(error)))
        return Fault(f"{self.name} cannot be asked with these settings ({message}).", "stop")

    async def _send(self, request: Request) -> Completion:
        from pydantic_ai.direct import model_request

        messages, settings, shape = self.arguments(request)
        wire = record_wire()
        try:
            response = await model_request(
                self.connect(), messages, model_settings=settings, model_request_parameters=shape, instrument=False
            )
        except Exception as error:  # an SDK that is given a body of another shape raises whatever it runs into
            return self._failed(error, wire, request)
        try:
            return self.read(response, request, self._recorded(wire, request), self._surcharge(wire[-1]))
        except Fault as fault:
            if fault.next == "retry" and not fault.stated:  # the body may be an error with status 200
                return self._failed(None, wire, request)
            raise

    def _recorded(self, wire: list[Any], request: Request) -> Sent:
        return self.parameters_in(json.loads(wire[0].content), request)

    def _failed(self, error: Exception | None, wire: list[Any], request: Request) -> Completion:
        from pydantic_ai import exceptions

        if not wire:
            raise self.unsendable(error) from None
        if error and (len(wire) < 2 or isinstance(error, exceptions.ModelConnectionError)):
            raise self.broken(error) from None
        response, body = wire[-1], getattr(error, "body", None)
        with suppress(ValueError, RuntimeError):
            body = response.json()
        if response.status_code == 200 and not (isinstance(body, dict) and body.get("error")):
            message = "the server answered with status 200, but not with a whole reply. Check --base-url."
            raise Fault(message, "retry", True) from None
        refusal = self.refusal(
            500 if response.is_success else response.status_code, body, retry_after(response.headers)
        )
        return self.read_refusal(refusal, error, request, self._recorded(wire, request))


def record_wire() -> list[Any]:
    """Return a list that receives this task's next HTTP request, and then its response."""
    wire: list[Any] = []
    _wire.set(wire)
    return wire


def note_on_wire(part: httpx2.Request | httpx2.Response) -> None:
    """Add a request or a response to the list that `record_wire` returned."""
    _wire.get([]).append(part)


def _messages(request: Request, *, mark_prefix: bool) -> list[ModelMessage]:
    from pydantic_ai.messages import CachePoint, ModelRequest, ModelResponse, SystemPromptPart, TextPart, UserPromptPart

    turns: list[ModelMessage] = []
    for message in request.messages:
        text = sendable(message.content)
        if message.role == "assistant":
            turns.append(ModelResponse([TextPart(text)]))
        elif message.prefix and mark_prefix:
            end = len(message.prefix)
            turns.append(ModelRequest([UserPromptPart([text[:end], CachePoint(), text[end:]])]))
        else:
            turns.append(ModelRequest([SystemPromptPart(text) if message.role == "system" else UserPromptPart(text)]))
    return turns


def _read(response: ModelResponse) -> Completion:
    used, details = response.usage, response.provider_details or {}
    reasoning = max(used.details.get(name, 0) for name in ("thoughts_tokens", "thinking_tokens"))
    usage = Usage(used.input_tokens, used.output_tokens, used.cache_read_tokens, reasoning, used.cache_write_tokens)
    text = sendable("".join(part.content for part in response.parts if part.part_kind == "text"))
    finish = quoted(str(details.get("finish_reason") or ""))
    if response.finish_reason == "length" and not stopped_at_limit(finish):
        finish = "length"
    return believable(
        Completion(
            text,
            outcome_of(text, finish if stopped_at_limit(finish) else response.finish_reason),
            usage if usage.input > 0 and usage.output >= 0 else None,
            finish,
            quoted(response.model_name or ""),
            tier=details.get("speed") or details.get("service_tier"),
        )
    )
