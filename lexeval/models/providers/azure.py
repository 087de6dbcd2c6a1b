"""Azure's form of the OpenAI API, where a model's name is that of its deployment."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from lexeval.models.providers.openai import OpenAIModel
from lexeval.models.routing import is_openai_model

if TYPE_CHECKING:
    import openai

VERSION = "2025-04-01-preview"
"""Reasoning models need one from 2024-12-01-preview on."""


class AzureModel(OpenAIModel):
    """A deployment. An endpoint that ends in `/openai/v1` needs no version."""

    SELLER = seller = "azure"
    KEYS = ("AZURE_OPENAI_API_KEY",)
    URL = ""
    URL_VARIABLE = "AZURE_OPENAI_ENDPOINT"
    ENDING = "/openai(/deployments/.*)?|/chat/completions"
    own_server = _at_provider = False
    _gets_usual_key = True

    @property
    def identity(self) -> Mapping[str, Any]:
        identity = dict(super().identity)
        if {name for name, _ in self.address.query} <= {"api-version"}:
            identity.pop("query", None)
        return identity

    @property
    def may_write_cache(self) -> bool:
        return True  # a deployment of any name may hold any model

    @property
    def _takes_cache_options(self) -> bool:
        # Where the name says nothing, the option is tried. An older model rejects it for free.
        return super()._takes_cache_options or not is_openai_model(self.name)

    def _open(self, options: dict[str, Any]) -> openai.AsyncOpenAI:
        import openai

        options["default_query"].pop("api-version", None)
        if self.url.endswith("/openai/v1"):
            return super()._open(options)
        options["default_headers"]["Authorization"] = openai.omit
        return openai.AsyncAzureOpenAI(
            azure_endpoint=self.address.whole,
            api_version=self._version or os.environ.get("OPENAI_API_VERSION") or VERSION,
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),  # `api-key` would follow to any host
            **options,
        )
