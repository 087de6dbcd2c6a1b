"""Requests, replies, and the protocol that a user's own model follows."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from lexeval._support.files import shallow
from lexeval.models.decision import LabelDecision, LabelQuestion
from lexeval.models.ranking import Ranking
from lexeval.models.reasoning import without_reasoning

Outcome = Literal["ok", "refused", "filtered", "blank", "too_long"]
"""`blank`: the output token limit was reached before any text. `too_long`: the prompt did not fit the context."""
INTERRUPTED = ("error", "insufficient_system_resource", "abort")
"""Each `finish_reason` of a reply that the server broke off."""
CONTEXT_FULL = "model_context_window_exceeded"
"""The `finish_reason` of a reply that ran into the end of the server's context."""
_AT_A_LIMIT = re.compile(r"length|limit|max\w*token|context|truncat|incomplete", re.IGNORECASE)
_AT_THE_CONTEXT = re.compile(r"context|model_length", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Message:
    """One turn of a chat."""

    role: Literal["system", "user", "assistant"]
    content: str
    tokens: int | None = field(default=None, compare=False)
    """The content's count by the model's own tokenizer, where it is at hand. It only saves counting again."""
    prefix: str = field(default="", compare=False)
    """The start of the content that other requests share. It changes only the bill, so it is not in the cache key."""


@dataclass(frozen=True, slots=True)
class Request:
    """Everything that decides an answer, and so everything in its cache key but the model."""

    messages: tuple[Message, ...]
    max_output: int = 100
    temperature: float | None = 0.0
    reasoning_effort: str | None = None
    """None asks for the least that the model allows."""
    schema: Mapping[str, Any] | None = field(default=None, hash=False)
    """A JSON schema that the answer must follow."""
    ranking: Ranking | None = None
    """Candidates to rank by likelihood instead of generating; for in-process models alone."""
    question: LabelQuestion | None = None
    """What a decision model is asked."""
    repeat: int = 0
    """Tells apart requests that are the same on purpose. It is never sent."""
    sample: int | None = None
    """Tells apart a solver's votes, from 1. It is never sent."""
    logprobs: bool | None = None
    """Whether to ask for `Completion.logprobs`."""
    grows: bool = False
    """Whether an incomplete reply may be asked for again with more tokens. It is not part of the cache key."""

    @property
    def has_prefix(self) -> bool:
        """Whether it starts with a prefix that other requests share."""
        return any(message.prefix for message in self.messages)


@dataclass(frozen=True, slots=True)
class TokenChance:
    """One token of a reply with its log-probability, and those of the likeliest tokens in its place."""

    token: str
    logprob: float
    top: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens as billed: `input` includes `cached` and `cache_write`, and `output` includes `reasoning`."""

    input: int = 0
    output: int = 0
    cached: int = 0
    reasoning: int = 0
    cache_write: int = 0


@dataclass(frozen=True, slots=True)
class Completion:
    """A model's reply. `usage` is None where the server reported none."""

    text: str
    outcome: Outcome = "ok"
    usage: Usage | None = None
    finish_reason: str | None = None
    model: str = ""
    """The model as the server named it."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """What was really sent beside the messages. `dropped` and `ignored` list the settings that had no effect."""
    usd: float | None = None
    """What it cost when it was paid for, by this run or an earlier one."""
    seconds: float | None = None
    """How long it took to come."""
    logprobs: tuple[TokenChance, ...] | None = None
    chances: Mapping[str, float] | None = None
    """Each candidate answer's probability, where they were ranked."""
    decision: LabelDecision | None = None
    """A decision model's answer to `Request.question`."""
    tier: str | None = None
    """The service tier that the server says it billed."""
    final: bool = False
    """Whether it is incomplete, and more tokens were not worth trying."""
    surcharge: float | None = None
    """How many times the price the server billed because of the region that it ran in."""
    stated_context: int | None = None
    """The size of the server's context, where its rejection of a long prompt states it."""
    stated_prompt: int | None = None
    """The server's count of that prompt, where it states that too."""

    @property
    def incomplete(self) -> bool:
        """Whether the reply stopped at a limit, so that the text is at best a fragment."""
        return stopped_at_limit(self.finish_reason) or self.outcome == "blank"

    @property
    def filled_context(self) -> bool:
        """Whether that limit was the server's context, which a higher output token limit does not change."""
        return bool(_AT_THE_CONTEXT.search(self.finish_reason or ""))

    def to_json(self) -> dict[str, Any]:
        """The stored form."""
        usage = self.usage and shallow(self.usage)
        logprobs = self.logprobs and [[each.token, each.logprob, dict(each.top)] for each in self.logprobs]
        stored = {**shallow(self), "logprobs": logprobs, "chances": self.chances and dict(self.chances)}
        present = {name: value for name, value in stored.items() if value is not None and value is not False}
        return {**present, "usage": usage, "parameters": dict(self.parameters)}

    @staticmethod
    def from_json(stored: Mapping[str, Any], usd: float) -> Completion | None:
        """From the stored form and what was paid for it; None for a server's failure that was stored as a reply."""
        if stored["outcome"] == "empty" or stored.get("finish_reason") in INTERRUPTED:
            return None
        usage = Usage(**stored["usage"]) if stored["usage"] else None
        logprobs = tuple(TokenChance(*each) for each in stored.get("logprobs") or ()) or None
        decision = LabelDecision(*stored["decision"]) if stored.get("decision") else None
        return Completion(**{**stored, "usage": usage, "logprobs": logprobs, "decision": decision, "usd": usd})


def stopped_at_limit(finish_reason: str | None) -> bool:
    """Whether a finish reason names a limit, as `length`, `MAX_TOKENS` and `model_length` do."""
    return bool(_AT_A_LIMIT.search(finish_reason or ""))


def outcome_of(text: str, finish_reason: str | None) -> Outcome:
    """What a reply comes to. Gemini adds its reason to `content_filter`."""
    if (finish_reason or "").startswith("content_filter"):
        return "filtered"
    return "blank" if stopped_at_limit(finish_reason) and not without_reasoning(text) else "ok"


@dataclass(eq=False)
class Fault(Exception):
    """One attempt went wrong.

    `next` is what to do: `retry` after a pause; send `again` at once, as the model has adapted; `skip` this request;
    or `stop` the run. `billed` is true where the server may have charged for the attempt.
    """

    message: str
    next: Literal["retry", "again", "skip", "stop"]
    billed: bool = False
    retry_after: float | None = None
    unreachable: bool = False
    limited: bool = False
    """Whether it is a rate limit, which may take a minute to pass."""
    late: bool = False
    """Whether the wait ran out, so that the server may still be at work on it."""
    bill: Completion | None = None
    """The failed reply, where it says what it used or cost."""

    @property
    def stated(self) -> bool:
        """Whether the server said what it billed."""
        return self.bill is not None and (self.bill.usage is not None or self.bill.usd is not None)


@runtime_checkable
class Model(Protocol):
    """Answers one request with one attempt; the metered client adds the cap, the cache and the retries.

    A model may also have `identity`, a JSON mapping of all that decides its answers (without it nothing is cached);
    `tokenizer`; `concurrency`, how many requests it takes at once; `ranks`, true if it wants `Request.ranking`;
    `context_limit`; `gives_logprobs`; and `async aclose()`. `ModelAdapter` has their defaults.
    """

    @property
    def name(self) -> str:
        """The name shown in tables."""

    async def complete(self, request: Request) -> Completion:
        """Send the request once; raise `Fault` if no reply comes of it."""
