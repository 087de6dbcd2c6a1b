"""Amazon Bedrock's Converse API."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lexeval._support.extras import require
from lexeval.errors import SetupError
from lexeval.models import profiles
from lexeval.models.api import CONNECT_TIMEOUT, Sent
from lexeval.models.base import Completion, Request
from lexeval.models.direct import note_on_wire
from lexeval.models.providers.cloud import CloudModel
from lexeval.models.quoting import quoted
from lexeval.models.refusal import Refusal

if TYPE_CHECKING:
    import httpx2
    from pydantic_ai.models import Model as LibraryModel

_TOO_LONG = re.compile(r"input is too long|too many input tokens", re.IGNORECASE)
MOST_THREADS = 1024
"""boto3 needs a thread for each request in flight. Only as many are started as `--concurrency` asks for."""


class BedrockModel(CloudModel):
    """A model id or an inference profile. It signs in with a Bedrock API key, or else with AWS's usual credentials."""

    PREFIX = "bedrock"
    SELLER = "aws"
    KEYS = ("AWS_BEARER_TOKEN_BEDROCK",)
    URL = ""
    URL_VARIABLE = "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"
    ENDING = "/model/.*"
    SIGN_IN = (
        "Run `aws sso login` or `aws configure`, or set AWS_PROFILE, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
        "AWS_BEARER_TOKEN_BEDROCK."
    )

    @cached_property
    def maker(self) -> str | None:
        return next((maker for maker in ("anthropic", "openai", "google") if f"{maker}." in self.name), None)

    @cached_property
    def profile(self) -> profiles.Profile:
        return {}  # pydantic-ai applies its own, which cannot be read without the extra

    def check(self) -> str:
        require("boto3", "bedrock")
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            if not self._session.region_name:
                raise SetupError(
                    f"{self.name} needs an AWS region. Run: export AWS_REGION=us-east-1, or the region that you use."
                )
            if self._key or self.key_variable not in self.KEYS:
                return super().check()
            credentials = self._session.get_credentials()
            if credentials is None:
                raise SetupError(f"there are no AWS credentials for {self.name}. {self.SIGN_IN}")
            credentials.get_frozen_credentials()  # an expired sign-in fails here, before any money is reserved
        except (BotoCoreError, ClientError) as error:
            raise SetupError(f"cannot sign in to AWS ({quoted(str(error))}). {self.SIGN_IN}") from None
        return ""

    def refusal(self, status: int, body: Any, wait: float | None = None) -> Refusal:
        if isinstance(body, dict) and "Message" in body:
            body = {"message": body["Message"]}
        refusal = super().refusal(status, body, wait)
        if refusal.of_the_request and _TOO_LONG.search(refusal.message):
            return replace(refusal, code="context_length_exceeded")
        return refusal

    async def aclose(self) -> None:
        if self._model is not None:
            self._client.close()
        await super().aclose()

    @cached_property
    def _session(self) -> Any:
        import boto3

        # Unlike AWS's other tools, boto3 does not read AWS_REGION.
        return boto3.Session(region_name=os.environ.get("AWS_REGION", "").strip() or None)

    @property
    def _usual_url(self) -> str:
        """The endpoint that AWS's settings give. It is empty if they are incomplete, which `check` reports."""
        with suppress(ImportError):
            from botocore import UNSIGNED
            from botocore.exceptions import BotoCoreError

            with suppress(BotoCoreError, ValueError):
                return str(self._new_client(None, UNSIGNED).meta.endpoint_url)
        return ""

    def _new_client(self, url: str | None, signature: object) -> Any:
        """A client with its own retries off. One that signs nothing does not look for credentials."""
        from botocore.config import Config

        config = Config(
            signature_version=signature,
            retries={"total_max_attempts": 1, "mode": "standard"},
            connect_timeout=min(self._timeout, CONNECT_TIMEOUT),
            read_timeout=self._timeout,
            max_pool_connections=MOST_THREADS,
        )
        return self._session.client("bedrock-runtime", endpoint_url=url, config=config)

    def _open(self, key: str, http: httpx2.AsyncClient) -> LibraryModel[Any]:
        import httpx2
        from botocore import UNSIGNED
        from pydantic_ai.exceptions import UserError
        from pydantic_ai.models.bedrock import BedrockConverseModel
        from pydantic_ai.providers.bedrock import BedrockProvider

        def before_send(request: Any, **_: object) -> None:
            if key:
                request.headers["Authorization"] = f"Bearer {key}"
            note_on_wire(httpx2.Request(request.method, request.url, content=request.body))

        def before_parse(response_dict: Mapping[str, Any], **_: object) -> None:
            headers = {name: value for name, value in response_dict["headers"].items() if "retry" in name.lower()}
            note_on_wire(httpx2.Response(response_dict["status_code"], headers=headers, content=response_dict["body"]))

        self._client = self._new_client(self.address.whole, UNSIGNED if key else "v4")
        self._client.meta.events.register("before-send.bedrock-runtime", before_send)
        self._client.meta.events.register("before-parse.bedrock-runtime", before_parse)
        try:
            return BedrockConverseModel(self.name, provider=BedrockProvider(bedrock_client=self._client))
        except UserError:
            raise SetupError(
                f"Bedrock does not serve {self.name} through its Converse API, which is the one that lexeval uses. "
                "Choose another model."
            ) from None

    async def _send(self, request: Request) -> Completion:
        from anyio.to_thread import current_default_thread_limiter

        # With anyio's 40 threads, further requests would use up their time limit before they are sent.
        current_default_thread_limiter().total_tokens = MOST_THREADS
        return await super()._send(request)

    def _settings(self, request: Request) -> dict[str, Any]:
        return super()._settings(request) | {"bedrock_additional_model_requests_fields": dict(self.param)}

    def _sent(self, body: Mapping[str, Any]) -> Sent:
        config = body["inferenceConfig"]
        fields = body.get("additionalModelRequestFields") or {}
        thinking = fields.get("thinking") or {}
        efforts = [
            "none" if thinking.get("type") in ("disabled", "between_tools") else None,
            (fields.get("output_config") or {}).get("effort"),
            (fields.get("reasoning") or {}).get("effort"),
            (fields.get("reasoningConfig") or {}).get("maxReasoningEffort"),
            fields.get("reasoning_effort") or fields.get("reasoning_config"),
            thinking.get("budget_tokens") or thinking.get("type"),
        ]
        return {
            "max_tokens": config["maxTokens"],
            "temperature": config.get("temperature"),
            "reasoning_effort": next(filter(None, efforts), None),
            "response_format": "json_schema" if (body.get("outputConfig") or {}).get("textFormat") else None,
        }
