"""OpenRouter, which passes a request on to one of a model's sellers, and states what that one charged."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property
from typing import Any

from lexeval.errors import InputError
from lexeval.models import profiles
from lexeval.models.api import Sent
from lexeval.models.base import Request
from lexeval.models.providers.openai import OpenAIModel
from lexeval.models.refusal import Refusal

_OF_THE_ACCOUNT = re.compile(r"\b(key|limit|credits?|region|account)\b", re.IGNORECASE)


class OpenRouterModel(OpenAIModel):
    """A model named `maker/model`."""

    SELLER = seller = "openrouter"
    KEYS = ("OPENROUTER_API_KEY",)
    URL = "https://openrouter.ai/api/v1"
    URL_VARIABLE = "OPENROUTER_BASE_URL"
    own_server = False
    _gets_usual_key = True

    def __init__(self, name: str, **reach: Any) -> None:
        if "/" not in name:
            raise InputError(f"OpenRouter names a model with its maker. Write --model openrouter:MAKER/{name}.")
        super().__init__(name, **reach)

    @cached_property
    def profile(self) -> profiles.Profile:
        return profiles.profile_of("pydantic_ai.providers.openrouter:OpenRouterProvider.model_profile", self.name)

    @property
    def _at_provider(self) -> bool:
        return self.url == self.URL

    @property
    def marks_prefix(self) -> bool:
        return self.maker == "anthropic" or self._is_known_to_write_cache

    @property
    def _prefix_mark(self) -> dict[str, Any]:
        return {"cache_control": {"type": "ephemeral"}} if self.maker == "anthropic" else super()._prefix_mark

    def body(self, request: Request, sent: Sent) -> dict[str, Any]:
        body = super().body(request, sent)
        if effort := body.pop("reasoning_effort", None):
            body["reasoning"] = {"effort": effort, **body.get("reasoning", {})}
        return body

    def refusal(self, status: int, body: Any, wait: float | None = None) -> Refusal:
        return self.with_moderation(super().refusal(status, body, wait))

    def with_moderation(self, refusal: Refusal) -> Refusal:
        """Mark a 403 as the work of a content filter, unless it is about the account."""
        flagged = refusal.status == 403 and not _OF_THE_ACCOUNT.search(refusal.message)
        return replace(refusal, type="content_filter") if flagged else refusal
