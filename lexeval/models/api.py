"""What every model behind an API has: a server, a key, a profile, and the settings that it has refused."""

from __future__ import annotations

import asyncio
import json
import os
import re
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from lexeval.errors import SetupError
from lexeval.models import prices, profiles
from lexeval.models.adapter import ModelAdapter
from lexeval.models.address import Address
from lexeval.models.base import CONTEXT_FULL, Completion, Fault, Request, Usage
from lexeval.models.notes import LIMITS
from lexeval.models.quoting import SHORTEST_KEY, without_keys
from lexeval.models.reasoning import without_reasoning
from lexeval.models.refusal import FLAGS, Refusal
from lexeval.models.tokens import Tokenizer, tokenizer_for
from lexeval.models.window import reached_context

CONNECT_TIMEOUT = 10.0
TOP_LOGPROBS = 5
Sent = dict[str, Any]
"""Parameters under the names of Chat Completions, whatever the provider calls them. See `Completion.parameters`."""
RETENTION = ("store", "prompt_cache_options", "prompt_cache_breakpoint")
"""Parameters that say what the provider may keep. They do not affect an answer, so they are not recorded with it."""
_SHORTEST_ECHO = 16
_NEVER_SENT = {
    *("ConnectError", "ConnectTimeout", "PoolTimeout", "ProxyError"),  # from httpx
    *("EndpointConnectionError", "ConnectTimeoutError", "ProxyConnectionError"),  # from botocore
}


class ApiModel(ModelAdapter):
    """A provider sets the class variables, and writes `connect`, `_send` and `aclose`."""

    SELLER: ClassVar[str]
    """Its name in genai-prices."""
    KEYS: ClassVar[tuple[str, ...]]
    """The variables that usually hold its key."""
    URL: ClassVar[str]
    URL_VARIABLE: ClassVar[str]
    ENDING: ClassVar[str]
    """A pattern for what the client adds to the address."""
    objection = ""
    """Why nothing may be sent, where the user has not named this provider. An estimate can still be made."""

    def __init__(
        self,
        name: str,
        *,
        base_url: str | None = None,
        api_key_env: str | None = None,
        api_version: str | None = None,
        param: Mapping[str, Any] | None = None,
        timeout: float = 120.0,
        needs_key: bool = True,
    ) -> None:
        self.name, self.param, self._timeout, self._version = name, dict(param or {}), timeout, api_version
        self.address = Address.of(base_url or self._usual_url, self.ENDING)
        self.url, self.tier = self.address.url, self.param.get("service_tier") or self.param.get("speed")
        usual = next((each for each in self.KEYS if os.environ.get(each, "").strip()), self.KEYS[0])
        self.key_variable = api_key_env or (usual if self._gets_usual_key else "")
        self._needs_key = bool(api_key_env) or self._at_provider or (needs_key and self._gets_usual_key)
        self._refused: set[str] = set()
        self._accepted: set[str] = set()
        self._longest = 0
        self._stated_context: int | None = None

    @property
    def identity(self) -> Mapping[str, Any]:
        more = {"query": self.address.query and self.address.digest, "param": self.param}
        return {"server": self.url, "model": self.name, **{name: value for name, value in more.items() if value}}

    @property
    def tokenizer(self) -> Tokenizer:
        return tokenizer_for(self.name)

    @cached_property
    def seller(self) -> str | None:
        """Whose prices apply. None is a server that no library knows."""
        return self.SELLER

    @cached_property
    def maker(self) -> str | None:
        return profiles.maker_of(self.name)

    @cached_property
    def profile(self) -> profiles.Profile:
        return profiles.profile_of(profiles.SOURCES[self.SELLER], self.name)

    @cached_property
    def context_limit(self) -> int | None:
        return prices.window_of(self.name, self.seller)

    @cached_property
    def own_server(self) -> bool:
        """Whether it is the user's own, where a name may come to mean another model."""
        return not self._at_provider and profiles.seller_at(self.url) is None

    @property
    def bounded(self) -> bool | None:
        """Whether the output limit bounds reasoning too; None where that is not known."""
        if "x-ai" in (self.seller, self.maker):
            return False
        return True if self.maker in ("openai", "anthropic", "google") else None

    @property
    def may_write_cache(self) -> bool:
        """Whether the provider may write a prompt to its cache, which costs more than plain input."""
        return False

    def list_price(self, *, batch: bool = False) -> prices.Price:
        """As genai-prices has it."""
        return prices.look_up(self.name, provider=self.seller, batch=batch)

    def retirement(self) -> str:
        """A sentence if the provider has retired this model or, at its own address, will."""
        if self.seller not in (self.SELLER, None) or self.maker != self.SELLER:
            return ""
        notice, gone = profiles.retirement(self.name, self.profile)
        return notice if self._at_provider or gone or "answers under" in notice else ""

    def check(self) -> str:
        """The API key, or an error that says what keeps a request from being sent."""
        if not self.url:
            raise SetupError(f"{self.name} needs its endpoint. Set {self.URL_VARIABLE}, or pass --base-url.")
        if self.objection:
            raise SetupError(self.objection)
        if self._at_provider and self.retirement() and profiles.retirement(self.name, self.profile)[1]:
            raise SetupError(self.retirement())
        if not self._key and self._needs_key:
            if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.key_variable):  # it may be the key itself
                raise SetupError("--api-key-env names no variable that is set. Give the variable's name, not the key.")
            raise SetupError(
                f"there is no API key for {self.name}. Run: export {self.key_variable}=... "
                "(--model local needs none, nor does a server of your own with --price 0,0)."
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise SetupError(f"{self.key_variable} holds a character that no API key has. Copy the key again.")
        return self._key or "none"

    @abstractmethod
    def connect(self) -> Any:
        """The library's client, made at first use, with its own retries off."""

    @abstractmethod
    async def _send(self, request: Request) -> Completion:
        """One attempt. A reply goes through `_finished`, and an error response through `_refused_with`."""

    @abstractmethod
    async def aclose(self) -> None:
        """Close the connections."""

    async def complete(self, request: Request) -> Completion:
        self.connect()
        try:
            # A library's time-out is for each read, so a server that drips bytes would never meet it.
            async with asyncio.timeout(1.1 * self._timeout):
                return await self._send(request)
        except TimeoutError as error:
            raise self.broken(error) from None

    def refusal(self, status: int, body: Any, wait: float | None = None) -> Refusal:
        """An error response, without the key if the server echoed it."""
        return Refusal.of(status, json.loads(self._without_keys(json.dumps(body, default=str))), wait)

    def fault(self, refusal: Refusal, culprit: str = "") -> Fault:
        """What to do about a refusal that cannot be met."""
        advice = f"Check {self.key_variable}."
        if not self.key_variable:
            advice = (
                f"No key was sent, as {self.KEYS[0]} goes only to OpenAI or to {self.URL_VARIABLE}. Name the "
                "variable that holds this server's key with --api-key-env NAME."
            )
        fault = refusal.fault(self.name, advice, culprit)
        if refusal.status == 404 and self.retirement():
            fault.message += f" {self.retirement()}"
        return fault

    def broken(self, error: BaseException) -> Fault:
        """The fault for a connection that failed. It may be billed, unless it was never made."""
        causes, cause = [], error
        while cause:
            causes.append(type(cause).__name__)
            cause = cause.__cause__  # type: ignore[assignment]
        if never := next((name for name in causes if name in _NEVER_SENT), None):
            message = f"cannot reach {self.url} ({never}). Check the connection and --base-url."
            return Fault(message, "retry", unreachable=True)
        late = any("Timeout" in name for name in causes)
        why = f"timed out; --timeout is {self._timeout:g} s" if late else causes[-1]
        return Fault(f"no whole reply came from {self.url} ({why}).", "retry", True, late=late)

    @property
    def _usual_url(self) -> str:
        return os.environ.get(self.URL_VARIABLE, "").strip() or self.URL

    @property
    def _at_provider(self) -> bool:
        return self.url == self.URL

    @property
    def _gets_usual_key(self) -> bool:
        return True

    @property
    def _key(self) -> str:
        return os.environ.get(self.key_variable, "").strip()

    @property
    def _effort_in_param(self) -> bool:
        return bool(re.search(r'"(\w*think\w*|reasoning|effort)":', json.dumps(self.param), re.IGNORECASE))

    def _without_keys(self, text: str) -> str:
        return without_keys(text.replace(self._key, "[key]") if len(self._key) >= SHORTEST_KEY else text)

    def _refused_with(self, refusal: Refusal, request: Request, sent: Sent) -> Completion:
        """What became of this example; or else a `Fault`, after which the request may go without a setting."""
        if reply := refusal.completion():
            self._stated_context = reply.stated_context or self._stated_context
            return replace(reply, parameters=recorded(sent))
        # Once a parameter has worked, its name in a message is more likely a quotation of the prompt.
        ours = sent.keys() - {"dropped", "ignored"}
        if 0 < self._longest < request.max_output and refusal.out_of_range and refusal.culprit(LIMITS) in LIMITS:
            return Completion("", "too_long", Usage(), parameters=recorded(sent))  # past the model's output limit
        culprit = refusal.culprit(sorted((ours | self.param.keys()) - self._accepted))
        if culprit in ours and self._do_without(culprit, refusal, request, sent):
            raise Fault(f"the server rejects {culprit}.", "again")
        raise self.fault(refusal, culprit if culprit in (*FLAGS, *self.param) else "") from None

    def _do_without(self, name: str, refusal: Refusal, request: Request, sent: Sent) -> bool:
        """Note that a parameter is refused, and say whether the request is worth sending without it."""
        optional = name in ("temperature", "logprobs", "service_tier") and not refusal.out_of_range
        if optional or name in RETENTION or (name == "reasoning_effort" and not request.reasoning_effort):
            self._refused.add(name)
            return name not in self.param and not (name == "reasoning_effort" and self._effort_in_param)
        return False

    def _finished(self, reply: Completion, request: Request, sent: Sent, ignored: tuple[str, ...] = ()) -> Completion:
        """The reply with the parameters that had an effect, and without the key if the server echoed it."""
        self._accepted |= sent.keys() | self.param.keys()
        self._longest = max(self._longest, request.max_output)
        whole = reply.outcome == "ok" and not reply.incomplete and bool(reply.text)
        unheeded = {
            *ignored,
            *(["response_format"] if whole and "response_format" in sent and not _is_json(reply.text) else []),
            *(["logprobs"] if whole and "logprobs" in sent and not reply.logprobs else []),
        }
        kept = {name: value for name, value in recorded(sent).items() if name not in {*unheeded, "dropped"}}
        lost = {"dropped": sorted({*sent.get("dropped", ())} - unheeded), "ignored": sorted(unheeded)}
        if request.logprobs and "logprobs" not in kept:
            self.gives_logprobs = False
        if reached_context(request, reply, self._stated_context):
            reply = replace(reply, finish_reason=CONTEXT_FULL)
        if len(self._key) >= _SHORTEST_ECHO and self._key in reply.text:
            reply = replace(reply, text=self._without_keys(reply.text), logprobs=None)
        return replace(reply, parameters=kept | {how: names for how, names in lost.items() if names})


def recorded(sent: Sent) -> Sent:
    """The parameters that are stored with a reply."""
    return {name: value for name, value in sent.items() if name not in RETENTION}


def with_dropped(sent: Sent, request: Request) -> Sent:
    """These parameters, and the list of those that the request has and they lack."""
    asked = {
        "logprobs": bool(request.logprobs),
        "reasoning_effort": bool(request.reasoning_effort),
        "response_format": bool(request.schema),
        "temperature": request.temperature is not None,
    }
    dropped = [name for name, wanted in asked.items() if wanted and name not in sent]
    return sent | {"dropped": dropped} if dropped else sent


def sendable(text: str) -> str:
    """Half a surrogate pair, which JSON allows and UTF-8 does not, goes as `?`."""
    return text.encode(errors="replace").decode()


def _is_json(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(without_reasoning(text)), dict)
    return False
