"""Anthropic's Messages API."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from lexeval.models.api import Sent
from lexeval.models.base import Request
from lexeval.models.direct import DirectModel

if TYPE_CHECKING:
    import httpx2
    from pydantic_ai.models import Model as LibraryModel

US_ONLY_RATE = 1.1
"""Times the price, for inference that stays in the United States. A workspace can make that its default."""


def surcharge_for(usage: Mapping[str, Any]) -> float | None:
    """`Completion.surcharge`, from the `usage` of a reply."""
    return US_ONLY_RATE if usage.get("inference_geo") == "us" else None


class ClaudeModel(DirectModel):
    """A Claude model. The API gives no log-probabilities."""

    SELLER = "anthropic"
    KEYS: ClassVar[tuple[str, ...]] = ("ANTHROPIC_API_KEY",)
    URL = "https://api.anthropic.com"
    URL_VARIABLE = "ANTHROPIC_BASE_URL"
    ENDING = "/v1(/messages)?"

    @property
    def may_write_cache(self) -> bool:
        return "cache_control" in self.param

    @property
    def highest_surcharge(self) -> float:
        return 1.0 if self.param.get("inference_geo") == "global" else US_ONLY_RATE

    def _surcharge(self, response: httpx2.Response) -> float | None:
        # pydantic-ai passes the region on only if the request named one.
        try:
            return surcharge_for(response.json()["usage"])
        except (ValueError, KeyError, RuntimeError):  # a streamed body cannot be read again
            return self.highest_surcharge

    def _open(self, key: str, http: httpx2.AsyncClient) -> LibraryModel[Any]:
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        sdk = AsyncAnthropic(
            api_key=key, base_url=self.address.whole, http_client=http, timeout=http.timeout, max_retries=0
        )
        return AnthropicModel(self.name, provider=AnthropicProvider(anthropic_client=sdk))

    def _settings(self, request: Request) -> dict[str, Any]:
        return super()._settings(request) | ({"extra_body": dict(self.param)} if self.param else {})

    def _sent(self, body: Mapping[str, Any]) -> Sent:
        thinking, output = body.get("thinking") or {}, body.get("output_config") or {}
        off = "none" if thinking.get("type") in ("disabled", "between_tools") else None
        return {
            "max_tokens": body["max_tokens"],
            "temperature": body.get("temperature"),
            "reasoning_effort": off or output.get("effort") or thinking.get("budget_tokens") or thinking.get("type"),
            "response_format": "json_schema" if output.get("format") else None,
        }
