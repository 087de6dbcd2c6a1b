"""The options that every suite shares: how a model is reached and paid for, and how it is asked."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal

from lexeval.errors import DataError, InputError
from lexeval.models.adapter import ModelAdapter
from lexeval.models.base import Message, Request
from lexeval.models.prices import Price
from lexeval.options import Options, listed, option

MODEL_HELP = (
    "the model: an OpenAI model's name; openai:NAME, anthropic:NAME, google:NAME, openrouter:NAME, azure:NAME, "
    "bedrock:NAME or google-cloud:NAME; "
    "a decision API, such as openai-decisions:NAME or typesafe:NAME; local; or hf:REPO_OR_FOLDER"
)
_RESERVED = {
    **dict.fromkeys(["maxtokens", "maxcompletiontokens", "maxoutputtokens"], "--max-output"),
    **dict.fromkeys(["n", "bestof", "candidatecount"], "--repeats"),
    **dict.fromkeys(["system", "systeminstruction"], "--system"),
    **dict.fromkeys(["messages", "contents", "stream"], ""),
    "model": "--model",
    "temperature": "--temperature",
    "reasoningeffort": "--reasoning-effort",
}


@dataclass(frozen=True, kw_only=True)
class AccessOptions(Options):
    """Server and money."""

    budget: float | None = option(None, "the most that the whole run may cost, in US dollars", "USD")
    price: str | Sequence[float] | Price | None = option(
        None,
        "the price in USD per million input and output tokens; 0,0 for your own server (default: looked up)",
        "IN,OUT",
    )
    base_url: str | None = option(
        None, "the address of an OpenAI-compatible server, or another address for the provider", "URL"
    )
    api_key_env: str | None = option(None, "the environment variable that holds this server's key", "NAME")
    api_version: str | None = option(None, "the API version, for Azure OpenAI", "DATE")
    param: Mapping[str, Any] | Sequence[str] | None = option(
        None, "add this field to every request, such as top_p=0.9", "KEY=JSON", many=True, none_is_off=True
    )
    generate: bool = option(False, "have a local model write its answer, instead of ranking the labels")
    concurrency: int = option(32, "the number of requests to send at the same time", least=1)
    rpm: float | None = option(None, "send at most this many requests a minute", least=0.001)
    tpm: float | None = option(None, "send at most this many tokens a minute", least=0.001)
    retries: int = option(5, "how many times to retry a request that fails")
    timeout: float = option(120.0, "how long to wait for one reply", "SECONDS", least=0.001)
    cache: bool = option(True, "reuse cached answers")
    batch: bool = option(
        False, "use the provider's cheaper batch API; run the same command later to collect the answers"
    )
    wait: bool = option(False, "with --batch, wait until the batch has finished")
    progress: bool = option(True, "show a progress bar")
    ask_budget: Callable[[float], float] | None = None
    """Called with the maximum cost when paid work has no budget. It returns the budget to use."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.wait and not self.batch:
            raise InputError("--wait waits for a batch. Add --batch, or drop --wait.")

    @property
    def fields(self) -> dict[str, Any]:
        """`param` as request fields. A value that is a bare word need not be quoted."""
        param = self.param or {}
        try:
            if not isinstance(param, Mapping):
                param = _parse_fields(listed(param))
            fields = json.loads(json.dumps(dict(param)))
        except InputError:
            raise
        except (ValueError, TypeError):
            raise InputError("""cannot read --param. Write it like seed=7 or 'stop=["END"]'.""") from None
        inner = fields.get("generationConfig") or fields.get("generation_config")
        for name in [*fields, *(inner if isinstance(inner, dict) else ())]:
            if (flag := _RESERVED.get(name.replace("_", "").lower())) is not None:
                fix = f"Use {flag}." if flag else "Drop it."
                raise InputError(f"--param cannot set {name}, because the estimate and the budget depend on it. {fix}")
        return dict(fields)


def _parse_fields(texts: Sequence[str]) -> dict[str, Any]:
    """Read `KEY=JSON` texts. A second value for a key is refused, because it would silently replace the first."""
    fields: dict[str, Any] = {}
    for name, value in map(_parse_field, texts):
        if fields.setdefault(name, value) != value:
            raise InputError(
                f"--param sets {name} more than once. Give it once. To compare several values, write an arm for each "
                "in a study's file."
            )
    return fields


def _parse_field(text: str) -> tuple[str, Any]:
    name, value = (part.strip() for part in text.split("=", 1))
    if not name or not value:
        raise ValueError
    try:
        return name, json.loads(value)
    except ValueError:
        if value[0] in '{["':
            raise
        return name, value


@dataclass(frozen=True, kw_only=True)
class RequestOptions(Options):
    """Requests."""

    DEFAULT_OUTPUT_LIMIT: ClassVar[int] = 100

    context: int | Literal["max"] = option(
        4096,
        "the token limit for the prompt and reply together, or max for the model's own limit",
        least=1,
        choices=["max"],
    )
    max_output: int | None = option(
        None,
        "the output token limit (default: 100 for classification, otherwise 1024; raised if replies are incomplete)",
        least=1,
    )
    temperature: float | Literal["none"] | None = option(
        0.0, "the sampling temperature, or none to leave it out of the request", "T", choices=["none"]
    )
    reasoning_effort: str | None = option(
        None,
        "how much a reasoning model may think, such as low or high (default: the least it allows)",
        "LEVEL",
        none_is_off=True,
    )
    system: str | None = option(None, "a system prompt, or a file that contains one", "TEXT_OR_FILE", none_is_off=True)

    @property
    def output_limit(self) -> int:
        """The output token limit for the first attempt at a reply."""
        return self.max_output or self.DEFAULT_OUTPUT_LIMIT

    @cached_property
    def system_text(self) -> str:
        """The system prompt: the text of the file that `system` names, or else `system` itself."""
        system = os.fspath(self.system or "")
        path = os.path.expanduser(system)  # noqa: PTH111 (pathlib raises for a text that is too long to be a name)
        if not os.path.isfile(path):  # noqa: PTH113
            if re.fullmatch(r"\S+\.(txt|md)|[.~]{0,2}[/\\]\S+", system, re.IGNORECASE):
                raise InputError(f"--system names a file, {system}, that is not there. Check the path.")
            return system.strip()
        from lexeval._support.text import decode

        try:
            text = decode(Path(path).read_bytes())
        except (OSError, DataError) as error:
            raise InputError(f"cannot read --system {system}: {getattr(error, 'strerror', error)}") from None
        return text.replace("\r\n", "\n").replace("\r", "\n").strip()

    def window(self, model: ModelAdapter) -> int:
        """Return the token limit for this model's prompt and reply together, not counting the system prompt."""
        limit = model.context_limit
        tokenizer = model.tokenizer
        if self.context != "max":
            whole = min(self.context, limit or self.context)
        elif limit:
            whole = int(limit)
        else:
            raise InputError(f"the context of {model.name} is not known. Give --context a number of tokens.")
        if not self.system_text:
            return whole
        system = tokenizer.count(self.system_text) + tokenizer.framing(2) - tokenizer.framing(1)
        if system + self.output_limit >= whole:
            raise InputError(f"--system takes {system:,} of {whole:,} tokens. Shorten it, or raise --context.")
        return whole - system

    def request(self, *messages: Message, **more: Any) -> Request:
        """The request for these messages. `more` are further fields of it."""
        if self.system_text and messages[0].role == "system":  # some servers take only one
            messages = (Message("system", f"{self.system_text}\n\n{messages[0].content}"), *messages[1:])
        elif self.system_text:
            messages = (Message("system", self.system_text), *messages)
        grows = self.max_output is None
        return replace(
            Request(messages, self.output_limit, self._temperature, self.reasoning_effort, grows=grows), **more
        )

    def stored(self) -> dict[str, Any]:
        """What decides the answers, as a run stores it."""
        return {
            "context": self.context,
            "max_output": self.output_limit,
            "temperature": self._temperature,
            "reasoning_effort": self.reasoning_effort,
            **({"system": self.system_text} if self.system_text else {}),
        }

    @property
    def _temperature(self) -> float | None:
        return None if self.temperature is None or self.temperature == "none" else float(self.temperature)
