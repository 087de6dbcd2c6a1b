"""A provider's prompt cache, which bills the start of a prompt at a lower price when it has seen that start before."""

from __future__ import annotations

import asyncio
import json
import re
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from lexeval.models.adapter import ModelAdapter
from lexeval.models.base import Request, Usage
from lexeval.models.tokens import billed_tokens

USUAL_MINIMUM = 1024
_HIGHER_MINIMUMS = {r"claude-(haiku-4.5|opus-4.[56])": 4096, r"claude-3.*haiku": 2048}
WARM_SECONDS = 240.0
"""How long a prefix is taken to stay cached without use. The shortest lifetime is Anthropic's five minutes."""


def minimum_prefix(model: ModelAdapter) -> int:
    """The fewest tokens that the model's provider is known to cache."""
    for pattern, tokens in _HIGHER_MINIMUMS.items():
        if re.search(pattern, model.name):
            return tokens
    return USUAL_MINIMUM


class PrefixUsage:
    """Predicts how one model's requests are billed, if each prefix is written once and then always read."""

    def __init__(self, model: ModelAdapter) -> None:
        self._model = model
        self._tokens: dict[str, int] = {}
        self._written: set[str] = set()

    def cached_tokens(self, request: Request) -> int:
        """The tokens of a request that can be cached. A prefix that is under the provider's minimum has none."""
        key = prefix_key(self._model, request)
        if key is None or not self._model.caches_prefix:
            return 0
        if key not in self._tokens:
            tokens = prefix_tokens(self._model, request)
            self._tokens[key] = tokens if tokens >= minimum_prefix(self._model) else 0
        return self._tokens[key]

    def next_usage(self, request: Request, input_tokens: int) -> Usage:
        """The input of the next request that is sent, which has so many tokens in all."""
        tokens = min(self.cached_tokens(request), input_tokens)
        key = prefix_key(self._model, request)
        if key is None or key in self._written:
            return Usage(input_tokens, cached=tokens)
        self._written.add(key)
        return Usage(input_tokens, cache_write=tokens if self._model.marks_prefix else 0)


class WarmPrefixes:
    """Lets the first request with each prefix go alone. Requests that are sent together would each write the cache."""

    def __init__(self) -> None:
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._last_reply: dict[str, float] = {}

    @asynccontextmanager
    async def turn(self, key: str | None) -> AsyncIterator[None]:
        """Wait until the prefix is cached, or until it is this request's turn to write it."""
        if key is not None and not self._is_warm(key):
            async with self._locks[key]:
                if not self._is_warm(key):
                    yield
                    return
        yield

    def replied(self, key: str | None) -> None:
        """Note that the provider has just read a prompt with this prefix."""
        if key is not None:
            self._last_reply[key] = time.monotonic()

    def _is_warm(self, key: str) -> bool:
        return key in self._last_reply and time.monotonic() - self._last_reply[key] < WARM_SECONDS


def prefix_key(model: ModelAdapter, request: Request) -> str | None:
    """What is equal for requests that can read each other's cache entry. It is None if there is no shared prefix."""
    if not request.has_prefix:
        return None
    settings = json.dumps([model.identity, request.schema, request.reasoning_effort], default=str)
    return "\0".join([settings, *_prefix_texts(request)])


def prefix_tokens(model: ModelAdapter, request: Request) -> int:
    """The tokens of a request's shared prefix, which includes any system prompt."""
    tokenizer = model.tokenizer
    return billed_tokens(tokenizer, sum(map(tokenizer.count, _prefix_texts(request))))


def _prefix_texts(request: Request) -> list[str]:
    texts: list[str] = []
    for message in request.messages:
        if message.prefix:
            return [*texts, message.prefix]
        texts.append(message.content)
    return []
