"""OpenAI's Chat Completions API, at OpenAI or at any compatible server."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from lexeval.errors import SetupError
from lexeval.models import prices, profiles
from lexeval.models.address import Address
from lexeval.models.api import CONNECT_TIMEOUT, TOP_LOGPROBS, ApiModel, Sent, recorded, sendable, with_dropped
from lexeval.models.base import Completion, Fault, Message, Request
from lexeval.models.notes import LIMITS
from lexeval.models.quoting import quoted
from lexeval.models.refusal import Refusal, retry_after
from lexeval.models.replies import error_in, read_bill, read_reply, shows_reasoning
from lexeval.models.routing import is_openai_model, objection_to, responses_only_models

if TYPE_CHECKING:
    import httpx2
    import openai

REGIONAL_RATE = 1.1
LISTING_TIMEOUT = 5.0
_BREAKPOINT = "prompt_cache_breakpoint"
_AT_OPENAI = re.compile(r"https://(\w+\.)?api\.openai\.com(:443)?(/.*)?", re.IGNORECASE)
_NOT_A_CHAT_MODEL = re.compile(r"only supported in v1/responses|not a chat model|chatCompletion operation does not")
_NEEDS_CHAT_API = (
    "lexeval uses the Chat Completions API, so choose another model, or give --base-url a gateway that translates "
    "between the two."
)
_BEFORE_MARCH_2026 = re.compile(r"(ft:)?(gpt-([34]|5(\.[123])?(-|$))|o\d)")
_SINCE_GPT_5_6 = re.compile(r"(?<![a-z])gpt-(5\.([6-9]|\d\d)|[6-9](?!\d))", re.IGNORECASE)
"""These write each prompt of 1,024 tokens or more to the cache, unless they are told not to."""


class OpenAIModel(ApiModel):
    """A chat model. The key is read from the environment when first needed."""

    SELLER = "openai"
    KEYS: ClassVar[tuple[str, ...]] = ("OPENAI_API_KEY",)
    URL = "https://api.openai.com/v1"
    URL_VARIABLE = "OPENAI_BASE_URL"
    ENDING = "/chat/completions"
    _sdk: openai.AsyncOpenAI | None = None
    _reasons = False
    """Whether the server has shown that the model reasons, where no profile says so."""
    _other_tier = False
    _wrote_cache = False
    """Whether a reply has reported a cache write, whatever the model's name says."""

    @cached_property
    def seller(self) -> str | None:
        return self.SELLER if self._at_provider else profiles.seller_at(self.url)

    @cached_property
    def profile(self) -> profiles.Profile:
        if self.seller == "openai" and not self.maker and not is_openai_model(self.name):
            return {}  # loading the profiles takes a second, and they do not know this name
        source = profiles.SOURCES.get(self.maker or "") or profiles.SOURCES.get(self.seller or "")
        return profiles.profile_of(source, self.name.rpartition("/")[2]) if source else {}

    @cached_property
    def gives_logprobs(self) -> bool:  # type: ignore[override]
        return self.maker not in ("anthropic", "google", "x-ai") and self._samples(self._least_effort)

    @property
    def reasons(self) -> bool:
        """Whether the model is known to be one that can use up its output token limit on reasoning."""
        return self._reasons or bool(self._refused) or bool(self._least_effort)

    @property
    def may_write_cache(self) -> bool:
        return self._is_known_to_write_cache

    @property
    def marks_prefix(self) -> bool:
        return self._takes_cache_options and self._refused.isdisjoint(("prompt_cache_options", _BREAKPOINT))

    @property
    def caches_prefix(self) -> bool:
        # OpenAI's earlier models cache the start of every prompt without being asked, and charge nothing to write it.
        return self.marks_prefix or (self.maker == "openai" and not self._is_known_to_write_cache)

    @property
    def _is_known_to_write_cache(self) -> bool:
        return bool(_SINCE_GPT_5_6.search(self.name) or self.profile.get("openai_supports_prompt_cache_breakpoints"))

    def objection_to_default(self) -> str:
        """The `objection`, if the user gave neither a prefix nor `--base-url`."""
        return objection_to(self.name, self.url, at_openai=self._at_provider)

    def check(self) -> str:
        # A gateway may translate between the two APIs, so only OpenAI's own address is refused.
        if self._at_provider and self.name in responses_only_models():
            raise SetupError(f"{self.name} has only OpenAI's Responses API. {_NEEDS_CHAT_API}")
        return super().check()

    def fault(self, refusal: Refusal, culprit: str = "") -> Fault:
        fault = super().fault(refusal, culprit)
        is_listed = refusal.status == 404 and self.name in responses_only_models()
        if refusal.status in (400, 404) and (is_listed or _NOT_A_CHAT_MODEL.search(refusal.message)):
            problem = f"{self.name} seems to have only the Responses API ({quoted(refusal.message)})."
            return Fault(f"{problem} {_NEEDS_CHAT_API}", "stop")
        return fault

    def list_price(self, *, batch: bool = False) -> prices.Price:
        return self.with_regional_rate(super().list_price(batch=batch))

    def with_regional_rate(self, price: prices.Price) -> prices.Price:
        """The price at this address. OpenAI's regional addresses charge more for its newer models."""
        address = _AT_OPENAI.fullmatch(self.url)
        regional = address and address[1] and not _BEFORE_MARCH_2026.match(self.name)
        return price.times(REGIONAL_RATE, "regional") if regional else price

    def serves(self, name: str) -> bool:
        # A server that lists the name it was asked for may well call the model something else in its replies.
        return name in ("", self.name) or not self._listed or bool({name, self.name} & self._listed)

    def connect(self) -> openai.AsyncOpenAI:
        if self._sdk is None:
            self._sdk = self._open(self._options(self._timeout))
        return self._sdk

    def sdk_on(self, http: httpx2.AsyncClient, key: str) -> openai.AsyncOpenAI:
        """A client for another of this server's APIs, with that API's HTTP client and key."""
        options = self._options(self._timeout, key)
        return self._open({**options, "http_client": http, "timeout": http.timeout})

    async def aclose(self) -> None:
        if self._sdk is not None:
            sdk, self._sdk = self._sdk, None
            await sdk.close()

    def parameters(self, request: Request, *, batch: bool = False) -> Sent:
        """What is sent beside the name, the messages and `param`. A schema, which may vary by row, is only named."""
        limits = reversed(LIMITS) if self.profile.get("openai_supports_reasoning") and self._is_openais else LIMITS
        effort = request.reasoning_effort or self._least_effort
        samples = self._samples(effort)
        wanted: Sent = {
            next((name for name in limits if name not in self._refused), LIMITS[-1]): request.max_output,
            "temperature": request.temperature if samples else None,
            "reasoning_effort": effort,
            "response_format": "json_schema" if request.schema else None,
            "logprobs": True if request.logprobs and samples else None,
            # With none, the project's own tier applies, which may be more expensive.
            "service_tier": "default" if (self._is_openais or self._other_tier) and not (batch or self.tier) else None,
        }
        if "store" not in self.param and self._may_be_stored:
            wanted["store"] = False
        # Each prompt ends differently, so the cache entry that is written for it by default would never be read.
        if "prompt_cache_options" not in self.param and self._takes_cache_options:
            wanted["prompt_cache_options"] = {"mode": "explicit"}
        if request.has_prefix and self.marks_prefix:
            wanted[_BREAKPOINT] = True
        refused = self._refused - {*LIMITS, "reasoning_effort"}
        return with_dropped({k: v for k, v in wanted.items() if v is not None and k not in refused}, request)

    def body(self, request: Request, sent: Sent) -> dict[str, Any]:
        """The whole request, for these `parameters`."""
        messages = [self._message(message, marked=_BREAKPOINT in sent) for message in request.messages]
        parameters = {name: value for name, value in sent.items() if name not in ("dropped", _BREAKPOINT)}
        body = {"model": self.name, "messages": messages, **parameters}
        if request.schema:
            schema = {"name": "answer", "strict": True, "schema": _respelled(request.schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body | ({"top_logprobs": TOP_LOGPROBS} if "logprobs" in sent else {}) | self.param

    def adopt(self, sent: Mapping[str, Any]) -> None:
        """Go on as an earlier request with these parameters had adapted."""
        self._refused |= {*sent.get("dropped", ())}
        if "max_completion_tokens" in sent:
            self._refused.add("max_tokens")
            self._reasons = True
        if (effort := sent.get("reasoning_effort")) in profiles.EFFORTS:
            self._refused |= {*profiles.EFFORTS[: profiles.EFFORTS.index(effort)]}

    def read(self, status: int, body: Any, request: Request, sent: Sent, wait: float | None = None) -> Completion:
        """The completion in a response to a request with the parameters `sent`, or else its `Fault`."""
        if status != 200:
            return self._refused_with(self.refusal(status, body, wait), request, sent)
        if error := error_in(body):
            refusal = self.refusal(500, {"error": error})
            if refusal.code in ("401", "402", "403", "429"):
                refusal = self.refusal(int(refusal.code), {"error": error})
            completion = refusal.completion()
            if completion:
                return replace(completion, parameters=recorded(sent))
            fault = self.fault(refusal)
            raise replace(
                fault, message=fault.message.replace("HTTP 500", "status 200 with an error"), bill=read_bill(body)
            )
        reply = read_reply(body)
        self._other_tier |= reply.tier in ("priority", "fast")
        self._wrote_cache |= bool(reply.usage and reply.usage.cache_write)
        if request.schema:
            reply = replace(reply, text=_as_spelled(reply.text, request.schema))
        return self._finished(reply, request, sent, tuple(self._ignored(sent, reasoned=shows_reasoning(body))))

    async def _send(self, request: Request) -> Completion:
        import openai

        sent = self.parameters(request)
        try:
            # `post` skips the typed method's copying of every message and reply, which is most of its time.
            text = await self.connect().post("/chat/completions", cast_to=str, body=self.body(request, sent))
        except openai.APIStatusError as error:
            return self.read(error.status_code, error.body, request, sent, retry_after(error.response.headers))
        except openai.APIConnectionError as error:
            raise self.broken(error) from None
        try:
            body = json.loads(text)
        except (ValueError, TypeError, RecursionError):
            message = "the server answered with status 200, but not with whole JSON. Check --base-url."
            raise Fault(message, "retry", billed=True) from None
        if not self._accepted and "reasoning_effort" not in sent and shows_reasoning(body):
            self._reasons = True
            if self._least_effort:  # asked again, so that all of a run's answers are made in one way
                raise Fault("the model reasons by default.", "again", True, bill=read_bill(body))
        return self.read(200, body, request, sent)

    def _message(self, message: Message, *, marked: bool) -> dict[str, Any]:
        """A message as it is sent. A marked prefix is a part of its own."""
        text = sendable(message.content)
        if not (marked and message.prefix):
            return {"role": message.role, "content": text}
        end = len(message.prefix)
        parts = [{"type": "text", "text": text[:end], **self._prefix_mark}, {"type": "text", "text": text[end:]}]
        return {"role": message.role, "content": parts}

    @property
    def _prefix_mark(self) -> dict[str, Any]:
        return {_BREAKPOINT: {"mode": "explicit"}}

    @property
    def _at_provider(self) -> bool:
        return bool(_AT_OPENAI.fullmatch(self.url))

    @property
    def _gets_usual_key(self) -> bool:
        return self._at_provider or self.url == Address.of(self._usual_url, self.ENDING).url

    @property
    def _is_openais(self) -> bool:
        """Whether OpenAI serves the model, perhaps through a gateway."""
        return self.seller == "openai" or (self.maker == "openai" and "oss" not in self.name and not self.seller)

    @property
    def _may_be_stored(self) -> bool:
        """Whether the request may reach OpenAI, where a project's setting can keep every prompt."""
        return self._is_openais or (not self.seller and is_openai_model(self.name))

    @property
    def _takes_cache_options(self) -> bool:
        if self.seller not in ("openai", "azure", None):
            return False
        return self._wrote_cache or self._is_known_to_write_cache

    @property
    def _least_effort(self) -> str | None:
        if "reasoning_effort" in self._refused or self._effort_in_param:
            return None
        efforts = profiles.efforts_of(self.profile) or (profiles.EFFORTS[:3] if self._reasons else ())
        return next((effort for effort in efforts if effort not in self._refused), None)

    def _samples(self, effort: str | None) -> bool:
        """Whether the profile allows a temperature and log-probabilities at this effort."""
        reasons = effort != "none" if effort else self.profile.get("thinking_enabled_by_default")
        barred = reasons and self.profile.get("openai_supports_reasoning")
        return not (barred or self.profile.get("anthropic_disallows_sampling_settings"))

    def _ignored(self, sent: Sent, *, reasoned: bool) -> Iterator[str]:
        api, effort = self.seller or self.maker, sent.get("reasoning_effort")  # an unknown address may be a relay
        deaf = self.profile.get("google_ignores_sampling_params") or (reasoned and api == "deepseek")
        if "temperature" in sent and deaf:
            yield "temperature"
        # Anthropic's compatible endpoint takes any effort, and heeds none.
        if effort and (reasoned if effort == "none" else not reasoned and api == "anthropic"):
            yield "reasoning_effort"

    def _do_without(self, name: str, refusal: Refusal, request: Request, sent: Sent) -> bool:
        if name in LIMITS:
            if refusal.out_of_range:
                return False
            self._refused.add(name)
            self._reasons |= name == "max_tokens"  # only reasoning models refuse it
            return not self._refused.issuperset(LIMITS)
        if name == "reasoning_effort" and not request.reasoning_effort and "parameter" not in refusal.code:
            self._refused.add(sent[name])
            return True
        return super()._do_without(name, refusal, request, sent)

    def _options(self, seconds: float, key: str = "") -> dict[str, Any]:
        key = key or self.check()
        import openai

        headers: dict[str, Any] = {}
        if self.SELLER != "openai" or not self._gets_usual_key:  # the SDK adds these from the environment
            custom = re.findall(r"^\s*([^:\n]+?)\s*:", os.environ.get("OPENAI_CUSTOM_HEADERS", ""), re.MULTILINE)
            names = [name for name in custom if name.lower() != "authorization"]
            headers = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *names], openai.omit)
            headers["Authorization"] = f"Bearer {key}"
        timeout = openai.Timeout(seconds, connect=min(seconds, CONNECT_TIMEOUT))
        query = dict(self.address.query)
        return {
            "api_key": key,
            "max_retries": 0,
            "timeout": timeout,
            "default_headers": headers,
            "default_query": query,
        }

    def _open(self, options: dict[str, Any]) -> openai.AsyncOpenAI:
        import openai

        return openai.AsyncOpenAI(base_url=self.address.whole, **options)

    @cached_property
    def _listed(self) -> frozenset[str]:
        """The models that a user's own server lists; none if it does not say."""
        import openai

        if self.own_server:
            with (
                suppress(openai.OpenAIError, SetupError, ValueError, TypeError, KeyError),
                openai.OpenAI(base_url=self.address.whole, **self._options(LISTING_TIMEOUT)) as sdk,
            ):
                return frozenset(
                    quoted(str(each["id"])) for each in json.loads(sdk.get("/models", cast_to=str))["data"]
                )
        return frozenset()


def _spelling(label: str) -> str:
    """A strict schema's enum may hold neither a straight quotation mark nor a line break."""
    return re.sub(r"[\r\n]+", " ", label).replace('"', "”")


def _respelled(schema: Any) -> Any:
    if not isinstance(schema, Mapping):
        return schema
    respelled = {name: _respelled(value) for name, value in schema.items()}
    if isinstance(labels := schema.get("enum"), list | tuple):
        respelled["enum"] = [_spelling(each) if isinstance(each, str) else each for each in labels]
    return respelled


def _as_spelled(text: str, schema: Any) -> str:
    """An answer with its labels as the schema had them."""
    for name, value in schema.items() if isinstance(schema, Mapping) else ():
        for label in value if name == "enum" else ():
            if isinstance(label, str) and (safe := _spelling(label)) != label:
                for written in (json.dumps(safe), json.dumps(safe, ensure_ascii=False)):
                    text = text.replace(written, json.dumps(label, ensure_ascii=False))
        text = _as_spelled(text, value)
    return text
