"""Counting and cutting text by tokens."""

from __future__ import annotations

import math
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Protocol

from lexeval.errors import StoppedError

if TYPE_CHECKING:
    import tiktoken

DOWNLOAD_TIMEOUT = 20.0
_FAMILY = re.compile(r"(~?openai/|ft:)?(gpt-(?!3|4(-|$)|oss)|chatgpt-|o\d)")
"""OpenAI's models since GPT-4o, which have had one vocabulary."""
_FAMILY_MARGIN = 1.05
_EARLIER_CLAUDE = re.compile(r"claude-(instant|v?[123]|\w+-4([-.][0-6])?(?![-.]?\d{1,2}\b))")
"""Claude models up to 4.6. Those from 4.7 on have a vocabulary that gives about 30% more tokens."""
_CLAUDE_SCALE = 1.35


class Tokenizer(Protocol):
    """A model's way of counting. `head` and `tail` never split a character."""

    @property
    def name(self) -> str:
        """The vocabulary's name, as recorded in a run."""

    @property
    def exact(self) -> bool:
        """Whether counts are the model's own."""

    def count(self, text: str) -> int:
        """The tokens in `text`, special tokens' spellings being ordinary text."""

    def head(self, text: str, tokens: int) -> str:
        """The start of `text`, of about `tokens` tokens."""

    def tail(self, text: str, tokens: int) -> str:
        """The end of `text`, of about `tokens` tokens."""

    def framing(self, messages: int) -> int:
        """The tokens that the chat format adds around this many messages."""


@dataclass(frozen=True, slots=True)
class Tiktoken:
    """One of OpenAI's vocabularies."""

    name: str
    exact: bool = True
    """False for a model that tiktoken does not know, of a family whose vocabulary this is."""

    @property
    def encoding(self) -> tiktoken.Encoding:
        """The vocabulary, which is read again from tiktoken's cache if `free_vocabularies` has dropped it."""
        import tiktoken

        try:
            return tiktoken.get_encoding(self.name)
        except (OSError, ValueError) as error:
            raise StoppedError(f"cannot load the vocabulary {self.name} again ({error}). Run it again.") from None

    def count(self, text: str) -> int:
        return len(self.encoding.encode_ordinary(text))

    def head(self, text: str, tokens: int) -> str:
        return self._decode(self.encoding.encode_ordinary(text)[:tokens])

    def tail(self, text: str, tokens: int) -> str:
        return self._decode(self.encoding.encode_ordinary(text)[-tokens:]) if tokens else ""

    def framing(self, messages: int) -> int:
        # OpenAI's cookbook: 3 around each message (4 for the first gpt-3.5-turbo), 1 for its role, 3 for the reply.
        # The harmony format of gpt-oss puts a system message of its own in front.
        return 5 * messages + 3 + 128 * (self.name == "o200k_harmony")

    def _decode(self, tokens: Sequence[int]) -> str:
        return self.encoding.decode(tokens, errors="ignore")  # drops a character that the truncation split


@dataclass(frozen=True, slots=True)
class Approximate:
    """Stands in for a vocabulary that is not available. It is meant to count English legal text a little high."""

    scale: float = 1.0
    """The model's real tokens for each one counted here. Only `billed_tokens` applies it, because the plain count
    decides where a document is truncated, and so which cached answers match."""

    name = "approximate"
    exact = False
    # Names are split into shorter tokens than common words are.
    _piece = re.compile(r" ?[A-Z][a-z]{1,3}| ?[a-z]{1,9}| ?[A-Z]{1,2}|[0-9]{1,3}|\s{1,8}(?!\S)| ?[^\s0-9]|\s")

    def count(self, text: str) -> int:
        return len(self._piece.findall(text))

    def head(self, text: str, tokens: int) -> str:
        return "".join(self._piece.findall(text)[:tokens])

    def tail(self, text: str, tokens: int) -> str:
        return "".join(self._piece.findall(text)[-tokens:]) if tokens else ""

    def framing(self, messages: int) -> int:
        return 8 * messages + 32  # chat templates often add a system prompt of their own


def billed_tokens(tokenizer: Tokenizer, counted: int) -> int:
    """How many tokens the provider is likely to bill for a text in which `tokenizer` counts so many."""
    if isinstance(tokenizer, Approximate):
        return round(counted * tokenizer.scale)
    return counted


def most_tokens(tokenizer: Tokenizer, text: str, counted: int | None = None) -> int:
    """A count that the bill should not pass. With no vocabulary to go by it is the bytes, as no token is shorter."""
    if tokenizer.exact or isinstance(tokenizer, Tiktoken):
        return math.ceil((counted or tokenizer.count(text)) * (1 if tokenizer.exact else _FAMILY_MARGIN))
    return len(text.encode(errors="replace"))


@cache
def tokenizer_for(model: str) -> Tokenizer:
    """An API model's tokenizer or its family's; the approximate one if it is unknown or cannot be downloaded."""
    import tiktoken

    with suppress(KeyError):
        return _vocabulary(tiktoken.encoding_name_for_model(model))
    if _FAMILY.match(model):
        family = _vocabulary("o200k_base")
        if isinstance(family, Tiktoken):
            return replace(family, exact=False)
    if "claude" in model.lower() and not _EARLIER_CLAUDE.search(model.lower()):
        return Approximate(_CLAUDE_SCALE)
    return Approximate()


def free_vocabularies() -> None:
    """Drop tiktoken's vocabularies from memory, where each takes up to 80 MB. They are loaded again when needed."""
    from tiktoken.registry import ENCODINGS

    ENCODINGS.clear()


@cache
def _vocabulary(name: str) -> Tokenizer:
    import tiktoken

    loaded: list[Tokenizer] = []

    def load() -> None:
        with suppress(OSError, ValueError):
            tiktoken.get_encoding(name)
            loaded.append(Tiktoken(name))

    # tiktoken downloads with no time-out, so a firewall that drops packets would hang it.
    thread = threading.Thread(target=load, name="lexeval-tiktoken", daemon=True)
    thread.start()
    thread.join(DOWNLOAD_TIMEOUT)
    return loaded[0] if loaded else Approximate()
