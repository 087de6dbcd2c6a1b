"""Google's Gemini API."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from lexeval.models import profiles
from lexeval.models.api import TOP_LOGPROBS, Sent
from lexeval.models.base import Completion, Request, TokenChance
from lexeval.models.direct import DirectModel

if TYPE_CHECKING:
    import httpx2
    from google.genai.types import HttpOptions
    from pydantic_ai.messages import ModelResponse
    from pydantic_ai.models import Model as LibraryModel


class GeminiModel(DirectModel):
    """A Gemini model. Few give log-probabilities, so none are counted on, but a request for them is passed on."""

    SELLER = "google"
    KEYS: ClassVar[tuple[str, ...]] = ("GOOGLE_API_KEY", "GEMINI_API_KEY")
    URL = "https://generativelanguage.googleapis.com"
    URL_VARIABLE = "GOOGLE_GEMINI_BASE_URL"
    ENDING = "/v1(beta)?(/models.*)?"

    @cached_property
    def _deaf(self) -> dict[str, bool]:
        """Whether each model that has answered ignores temperature. An old name may be served by a newer model."""
        return {}

    def _open(self, key: str, http: httpx2.AsyncClient) -> LibraryModel[Any]:
        from google.genai import Client
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        sdk = Client(vertexai=False, api_key=key, http_options=self.http_options(http))
        return GoogleModel(self.name, provider=GoogleProvider(client=sdk))

    def http_options(self, http: httpx2.AsyncClient) -> HttpOptions:
        """The SDK's settings for this server, on this HTTP client and without retries."""
        from google.genai import types

        return types.HttpOptions(
            base_url=self.address.whole,
            httpx_async_client=http,
            timeout=int(1000 * self._timeout),
            extra_body=self.param or None,
            retry_options=types.HttpRetryOptions(attempts=1),
        )

    def _settings(self, request: Request) -> dict[str, Any]:
        settings = super()._settings(request) | {"thinking_summary": False}
        if request.logprobs and "logprobs" not in self._refused:
            settings |= {"google_logprobs": True, "google_top_logprobs": TOP_LOGPROBS}
        return settings

    def _sent(self, body: Mapping[str, Any]) -> Sent:
        config = body["generationConfig"]
        thinking = {name.replace("_", "").lower(): value for name, value in config.get("thinkingConfig", {}).items()}
        budget = thinking.get("thinkingbudget")
        return {
            "max_tokens": config["maxOutputTokens"],
            "temperature": config.get("temperature"),
            "reasoning_effort": str(thinking.get("thinkinglevel", "")).lower() or ("none" if budget == 0 else budget),
            "response_format": "json_schema" if config.get("responseJsonSchema") else None,
            "logprobs": config.get("responseLogprobs"),
        }

    def _completion(self, response: ModelResponse, request: Request, sent: Sent, reply: Completion) -> Completion:
        if reply.model not in self._deaf:
            profile = profiles.profile_of(profiles.SOURCES["google"], reply.model)
            self._deaf[reply.model] = bool(profile.get("google_ignores_sampling_params"))
        ignored = ("temperature",) if self._deaf[reply.model] and request.temperature is not None else ()
        reply = replace(reply, logprobs=_chances((response.provider_details or {}).get("logprobs")))
        return self._finished(reply, request, sent, ignored)


def _chances(logprobs: Any) -> tuple[TokenChance, ...] | None:
    with suppress(KeyError, TypeError):
        chosen, places = logprobs["chosen_candidates"], logprobs["top_candidates"] or ()
        tops = [{each["token"]: each["log_probability"] or 0.0 for each in place["candidates"]} for place in places]
        return tuple(
            TokenChance(each["token"], each["log_probability"] or 0.0, tops[at] if at < len(tops) else {})
            for at, each in enumerate(chosen)
        )
    return None
