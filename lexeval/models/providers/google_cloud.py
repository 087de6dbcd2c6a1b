"""Gemini and Claude at Google Cloud's Vertex AI."""

from __future__ import annotations

import os
import re
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from lexeval._support.extras import require
from lexeval.errors import SetupError
from lexeval.models import prices, profiles
from lexeval.models.providers.anthropic import ClaudeModel
from lexeval.models.providers.cloud import CloudModel
from lexeval.models.providers.google import GeminiModel
from lexeval.models.quoting import quoted

if TYPE_CHECKING:
    import httpx2
    from pydantic_ai.models import Model as LibraryModel

REGIONAL_RATE = 1.1
"""Times the price, in any location but `global`, for Gemini from version 3 and Claude from version 4.5."""
_SAME_PRICE_EVERYWHERE = re.compile(r"gemini-[12]\b|claude-(3|\w+-4(-[01])?(@|$|-\d{8}))")
_SCOPE = "https://www.googleapis.com/auth/cloud-platform"


class VertexModel(CloudModel):
    """A model that signs in with Application Default Credentials. The Gemini API's key is never used."""

    PREFIX = "google-cloud"
    SELLER = "google"
    KEYS: ClassVar[tuple[str, ...]] = ("GOOGLE_APPLICATION_CREDENTIALS",)
    URL = ""
    URL_VARIABLE = "GOOGLE_VERTEX_BASE_URL"
    ENDING = "/v1(beta1)?(/projects/.*)?"
    SIGN_IN = (
        "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a service account's "
        "key file."
    )

    @cached_property
    def location(self) -> str:
        """Where documents are processed. It has no default, because that is for the user to decide."""
        location = os.environ.get("GOOGLE_CLOUD_LOCATION", "").strip().lower()
        if not re.fullmatch(r"[a-z0-9-]*", location):
            raise SetupError("GOOGLE_CLOUD_LOCATION is not a location's name. Write it like europe-west4 or global.")
        return location

    @cached_property
    def profile(self) -> profiles.Profile:
        source = profiles.SOURCES.get(self.maker or "")
        return profiles.profile_of(source, self.name) if source else {}

    def list_price(self, *, batch: bool = False) -> prices.Price:
        price = super().list_price(batch=batch)
        if self.location == "global" or _SAME_PRICE_EVERYWHERE.search(self.name):
            return price
        return price.times(REGIONAL_RATE, "regional")

    def check(self) -> str:
        require("requests", "google-cloud")  # google-auth fetches its tokens with it
        if self.key_variable not in self.KEYS:
            raise SetupError(f"google-cloud: takes no API key, so drop --api-key-env. {self.SIGN_IN}")
        if not self.location:
            raise SetupError(
                f"{self.name} needs a Google Cloud location. Run: export GOOGLE_CLOUD_LOCATION=global, or name the "
                "region that must process your documents, such as europe-west4."
            )
        _, project = self._account
        if not project:
            raise SetupError(f"{self.name} needs a Google Cloud project. Run: export GOOGLE_CLOUD_PROJECT=...")
        return ""

    @cached_property
    def _account(self) -> tuple[Any, str]:
        """The credentials and the project."""
        import google.auth
        from google.auth.exceptions import GoogleAuthError

        try:
            credentials, project = google.auth.default(scopes=[_SCOPE])
        except GoogleAuthError as error:
            raise SetupError(
                f"there are no Google Cloud credentials for {self.name} ({quoted(str(error.args[0]))}). {self.SIGN_IN}"
            ) from None
        return credentials, os.environ.get("GOOGLE_CLOUD_PROJECT", "").strip() or project or ""

    @property
    def _usual_url(self) -> str:
        if super()._usual_url or not self.location:
            return super()._usual_url
        if self.location == "global":
            return "https://aiplatform.googleapis.com"
        if self.location in ("us", "eu"):
            return f"https://aiplatform.{self.location}.rep.googleapis.com"
        return f"https://{self.location}-aiplatform.googleapis.com"


class VertexGeminiModel(VertexModel, GeminiModel):
    """A model that is asked in the Gemini API's format."""

    def _open(self, key: str, http: httpx2.AsyncClient) -> LibraryModel[Any]:
        from google.genai import Client
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google_cloud import GoogleCloudProvider

        credentials, project = self._account
        options = self.http_options(http)
        sdk = Client(
            vertexai=True, credentials=credentials, project=project, location=self.location, http_options=options
        )
        return GoogleModel(self.name, provider=GoogleCloudProvider(client=sdk))


class VertexClaudeModel(VertexModel, ClaudeModel):
    """A model that is asked in the format of Anthropic's Messages API. Its location is part of its listed price."""

    @property
    def highest_surcharge(self) -> float:
        return 1.0

    def _surcharge(self, response: httpx2.Response) -> float | None:
        return None

    def _open(self, key: str, http: httpx2.AsyncClient) -> LibraryModel[Any]:
        from anthropic import AsyncAnthropicVertex
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        credentials, project = self._account
        sdk = AsyncAnthropicVertex(
            region=self.location,
            project_id=project,
            credentials=credentials,
            base_url=f"{self.address.whole}/v1",
            http_client=http,
            timeout=http.timeout,
            max_retries=0,
        )
        return AnthropicModel(self.name, provider=AnthropicProvider(anthropic_client=sdk))


def vertex_model(name: str, **options: Any) -> VertexModel:
    """The model of this name, in the format that its maker uses."""
    kind = VertexClaudeModel if name.startswith("claude") else VertexGeminiModel
    return kind(name, **options)
