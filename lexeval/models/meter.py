"""The most that a request can cost."""

from __future__ import annotations

import json
import math
from typing import NamedTuple

from lexeval.models.adapter import ModelAdapter
from lexeval.models.base import Completion, Request, Usage
from lexeval.models.prices import CACHE_WRITE_RATE, Price, tier_rate
from lexeval.models.tokens import billed_tokens, most_tokens

_SCHEMA_FRAMING = 64
_PREFIX_FRAMING = 4
"""A marked message is sent in two parts, which may take a few more tokens than one."""
_MARGIN, _SURPRISE = 4, 8192
"""Where the bound is in doubt, this multiple of the worst case and these further output tokens are reserved."""


class Excess(NamedTuple):
    """How far a server was seen to bill past the bound: input by a factor and by tokens, output, and price."""

    factor: float = 1.0
    input: int = 0
    output: int = 0
    rate: float = 1.0


class Meter:
    """Bounds a model's bill for a request, and raises the bound if the server is seen to count more."""

    def __init__(self, model: ModelAdapter, price: Price) -> None:
        self.model, self.price = model, price
        rate = max(self._tier_rate(model.tier, Usage(1, 1)), 1)
        self.excess = Excess(rate=rate * model.highest_surcharge)
        self._doubted = False

    @property
    def wary(self) -> bool:
        """Whether a reply may well cost more than `most`."""
        return not self.price.is_free and (self._doubted or self.excess.output > 0 or self.unbounded)

    @property
    def unbounded(self) -> bool:
        """Whether the model is known to bill reasoning past its output token limit."""
        return self.model.bounded is False and not self.price.is_free

    def prompt_tokens(self, request: Request) -> int:
        """A count of input tokens that the bill should not pass, chat framing included."""
        tokenizer = self.model.tokenizer
        schema = most_tokens(tokenizer, json.dumps(request.schema)) + _SCHEMA_FRAMING if request.schema else 0
        text = sum(most_tokens(tokenizer, message.content, message.tokens) for message in request.messages)
        if self._marks_prefix(request):
            text += _PREFIX_FRAMING
        text += self.model.added_tokens(request).most
        return text + schema + tokenizer.framing(len(request.messages))

    def likely_tokens(self, request: Request) -> int:
        """What a rate limit counts: the prompt and the whole output token limit."""
        tokenizer = self.model.tokenizer
        text = sum(message.tokens or tokenizer.count(message.content) for message in request.messages)
        text += self.model.added_tokens(request).likely
        return billed_tokens(tokenizer, text) + tokenizer.framing(len(request.messages)) + request.max_output

    def most(self, request: Request, prompt_tokens: int | None = None) -> float:
        """The worst case in US dollars; pass `prompt_tokens(request)` if it is at hand."""
        if self.price.is_free:
            return 0.0
        tokens = self.prompt_tokens(request) if prompt_tokens is None else prompt_tokens
        tokens = max(math.ceil(tokens * self.excess.factor), tokens + self.excess.input)
        answer = request.max_output + self.excess.output
        usd = self.price.most(tokens, answer)
        if self._marks_prefix(request):  # Any read may miss, and the prefix is then written again.
            usd = max(usd, self.price.cost(Usage(tokens, answer, cache_write=tokens)))
        return self.excess.rate * usd

    def hold(self, request: Request, prompt_tokens: int, *, alone: bool) -> float:
        """The money to reserve. If the bound is in doubt, requests go together only while far more is left."""
        most = self.most(request, prompt_tokens)
        return most if alone or not self.wary else _MARGIN * most + self.price.most(0, _SURPRISE)

    def charge(self, reply: Completion, worst: float) -> float:
        """A reply's cost: as it states it, or by its tokens, tier and region, or else the worst case."""
        if reply.usd is not None:
            self._doubted = True  # the next reply may come from a more expensive seller
            return reply.usd
        if reply.usage is None:
            return worst
        return self.price.cost(reply.usage) * self._tier_rate(reply.tier, reply.usage) * (reply.surcharge or 1)

    def learn(self, request: Request, prompt_tokens: int, reply: Completion) -> bool:
        """Learn from a bill. A server may add a system prompt, reason past the token limit, or charge more."""
        if not (usage := reply.usage) or not (listed := self.price.cost(usage)):
            return False
        rate = round((reply.usd or 0) / listed, 6)
        self._doubted |= rate > self.excess.rate or (usage.reasoning > 0 and not self.model.bounded)
        if usage.cache_write and not (self.price.cache_write or self._marks_prefix(request)):
            rate = max(rate, CACHE_WRITE_RATE)
        # Twice the longest, as one answer's reasoning bounds no other's.
        beyond = 2 * usage.output - request.max_output if usage.output > request.max_output else 0
        return self.allow(Excess(usage.input / prompt_tokens, usage.input - prompt_tokens, beyond, rate))

    def allow(self, seen: Excess) -> bool:
        """Raise the bound to cover this, and say whether it rose."""
        old = self.excess
        self.excess = Excess._make(map(max, old, seen))
        return self.excess != old

    def _marks_prefix(self, request: Request) -> bool:
        return request.has_prefix and self.model.marks_prefix

    def _tier_rate(self, tier: str | None, usage: Usage) -> float:
        return tier_rate(self.model.name, tier, usage) if tier and not self.price.is_free else 1.0
