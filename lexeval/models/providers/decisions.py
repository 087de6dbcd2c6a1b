"""The providers of decision APIs. To add one, write its class and list it in `DECISION_APIS`."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from lexeval.errors import InputError
from lexeval.models import prices, profiles
from lexeval.models.api import Sent
from lexeval.models.decision_api import DecisionApi
from lexeval.models.providers.google import GeminiModel
from lexeval.models.providers.openai import OpenAIModel
from lexeval.models.providers.openrouter import OpenRouterModel
from lexeval.models.refusal import Refusal

if TYPE_CHECKING:
    import httpx2
    from pydantic_ai.models.decision import DecisionModel


class OpenAIDecisions(DecisionApi):
    """OpenAI's `/decisions`. Its key, organisation and project go where those of its chat API go."""

    PREFIX = SELLER = "openai-decisions"
    KEYS = OpenAIModel.KEYS
    URL = OpenAIModel.URL
    URL_VARIABLE = OpenAIModel.URL_VARIABLE
    ENDING = "/decisions"
    MAX_CHOICES = 255
    max_questions = 200  # The API takes 400, but pydantic-ai sends no more than this.
    may_write_cache = True
    own_server = False

    def list_price(self, *, batch: bool = False) -> prices.Price:
        return self._chat.with_regional_rate(super().list_price())

    @cached_property
    def _chat(self) -> OpenAIModel:
        return OpenAIModel(self.name.partition(":")[2], base_url=self.address.whole)

    @property
    def _at_provider(self) -> bool:
        return self._chat._at_provider

    @property
    def _gets_usual_key(self) -> bool:
        return self._chat._gets_usual_key

    def _optional_fields(self) -> Sent:
        if "prompt_cache_options" in self._refused:
            return {}
        # Each text is different, so the cache entry that is written for it by default would never be read.
        return {"prompt_cache_options": {"mode": "explicit"}}

    def _open(self, key: str, http: httpx2.AsyncClient) -> DecisionModel[Any]:
        from pydantic_ai.models.openai_decisions import OpenAIDecisionsModel
        from pydantic_ai.providers.openai import OpenAIProvider

        sdk = self._chat.sdk_on(http, key)
        return OpenAIDecisionsModel(self.model_id, provider=OpenAIProvider(openai_client=sdk))


class GoogleDecisions(DecisionApi):
    """The Gemini API's `/decisions`."""

    PREFIX = "google-decisions"
    SELLER = GeminiModel.SELLER
    KEYS = GeminiModel.KEYS
    URL = GeminiModel.URL
    URL_VARIABLE = GeminiModel.URL_VARIABLE
    ENDING = "/v1(beta)?(/decisions)?"
    MAX_CHOICES = 255
    max_questions = 1000
    own_server = False

    def _open(self, key: str, http: httpx2.AsyncClient) -> DecisionModel[Any]:
        from google.genai import Client
        from pydantic_ai.models.google_decisions import GoogleDecisionsModel
        from pydantic_ai.providers.google import GoogleProvider

        chat = GeminiModel(self.model_id, base_url=self.address.whole, timeout=self._timeout)
        sdk = Client(vertexai=False, api_key=key, http_options=chat.http_options(http))
        return GoogleDecisionsModel(self.model_id, provider=GoogleProvider(client=sdk))


class OpenRouterDecisions(DecisionApi):
    """OpenRouter's `/systemone`. Its limits depend on the model, and it states what each request cost."""

    PREFIX = "openrouter-decisions"
    SELLER = OpenRouterModel.SELLER
    KEYS = OpenRouterModel.KEYS
    URL = OpenRouterModel.URL
    URL_VARIABLE = OpenRouterModel.URL_VARIABLE
    ENDING = "/systemone"
    own_server = False

    def __init__(self, name: str, **reach: Any) -> None:
        if "/" not in name:
            raise InputError(f"OpenRouter names a model with its maker. Write --model {self.PREFIX}:MAKER/{name}.")
        super().__init__(name, **reach)
        self._chat = OpenRouterModel(name, base_url=self.address.whole)

    def refusal(self, status: int, body: Any, wait: float | None = None) -> Refusal:
        return self._chat.with_moderation(super().refusal(status, body, wait))

    def _open(self, key: str, http: httpx2.AsyncClient) -> DecisionModel[Any]:
        from pydantic_ai.models.openrouter_decisions import OpenRouterDecisionsModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        sdk = self._chat.sdk_on(http, key)
        return OpenRouterDecisionsModel(self.model_id, provider=OpenRouterProvider(openai_client=sdk))


class TypeSafeDecisions(DecisionApi):
    """TypeSafe's API, which serves the Jev models."""

    PREFIX = SELLER = "typesafe"
    KEYS = ("TYPESAFE_API_KEY",)
    URL = "https://api.typesafe.ai"
    URL_VARIABLE = "TYPESAFE_BASE_URL"
    ENDING = "/v1(/systemone)?"
    MAX_CHOICES = 255
    REQUEST_TOKENS = 260  # as pydantic-ai measured it
    own_server = False

    def _open(self, key: str, http: httpx2.AsyncClient) -> DecisionModel[Any]:
        from pydantic_ai.models.typesafe import TypeSafeModel
        from pydantic_ai.providers.typesafe import TypeSafeProvider
        from typesafe_sdk import AsyncTypeSafeClient, RetryPolicy

        sdk = AsyncTypeSafeClient(
            api_key=key,
            base_url=self.address.whole,
            http_client=http,
            timeout=http.timeout,
            retry=RetryPolicy(max_retries=0),
        )
        return TypeSafeModel(self.model_id, provider=TypeSafeProvider(typesafe_client=sdk))


class SystemOneDecisions(DecisionApi):
    """A user's own server with the `/v1/systemone` API. It needs no key."""

    PREFIX = SELLER = "system-one"
    KEYS = ("SYSTEM_ONE_API_KEY",)
    URL = ""
    URL_VARIABLE = "SYSTEM_ONE_BASE_URL"
    ENDING = "/v1(/systemone)?"

    def __init__(self, name: str, **reach: Any) -> None:
        super().__init__(name, **{**reach, "needs_key": False})

    @cached_property
    def seller(self) -> str | None:
        return profiles.seller_at(self.url)

    def _open(self, key: str, http: httpx2.AsyncClient) -> DecisionModel[Any]:
        from pydantic_ai.models.system_one import SystemOneModel
        from pydantic_ai.providers.system_one import SystemOneProvider

        provider = SystemOneProvider(base_url=self.address.whole, api_key=self._key or None, http_client=http)
        return SystemOneModel(self.model_id, provider=provider)


DECISION_APIS: tuple[type[DecisionApi], ...] = (
    OpenAIDecisions,
    GoogleDecisions,
    OpenRouterDecisions,
    TypeSafeDecisions,
    SystemOneDecisions,
)
