"""Turn chats and plain prompts into a model's tokens. A special token's spelling in a document stays text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from lexeval.errors import RequestError
from lexeval.models.base import Message
from lexeval.models.local.tokenizer import encodable

Tokens = tuple[int, ...]

_SLOT = re.compile("\ue000([0-9]+)\ue001")


class Encoder:
    """Wraps a transformers tokenizer."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self._has_chat = bool(tokenizer.chat_template)
        added = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
        self._special = {*added, *tokenizer.all_special_tokens}
        first = tuple(tokenizer.encode("law")[:1])
        self._start: Tokens = first if first == (tokenizer.bos_token_id,) else ()

    def plain(self, text: str) -> Tokens:
        """The start of a document."""
        return self._start + self._encode(text)

    def continuation(self, text: str) -> Tokens:
        """Text that goes on from other text, so without the space that some tokenizers put at a start."""
        line, both = self._encode("\n"), self._encode("\n" + text)
        return both[len(line) :] if both[: len(line)] == line else self._encode(text)

    def chat(self, messages: Sequence[Message]) -> Tokens:
        """A chat, up to the start of the assistant's reply."""
        if not self._has_chat:
            if len(messages) == 1:
                return self.plain(messages[0].content)
            turns = "".join(f"{message.role.title()}: {message.content}\n\n" for message in messages)
            return self.plain(f"{turns}Assistant:")
        contents = [message.content for message in messages]
        if not any(special in content for content in contents for special in self._special):
            return self._encode(self._render(messages), special=True)
        slots = [Message(message.role, f"\ue000{i}\ue001") for i, message in enumerate(messages)]
        tokens: Tokens = ()
        for i, piece in enumerate(_SLOT.split(self._render(slots))):
            tokens += self._encode(contents[int(piece)]) if i % 2 else self._encode(piece, special=True)
        return tokens

    def _render(self, messages: Sequence[Message]) -> str:
        from jinja2 import TemplateError

        turns = [{"role": message.role, "content": message.content} for message in messages]
        try:
            # Left to think aloud, a reasoning model uses up a low output token limit before it answers.
            options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
            return str(self.tokenizer.apply_chat_template(turns, **options))
        except TemplateError as error:
            if len(messages) > 1 and messages[0].role == "system":  # some templates have no such role
                system, user, *rest = messages
                return self._render([Message("user", f"{system.content}\n\n{user.content}"), *rest])
            raise RequestError(f"the model's chat template refuses this chat: {error}") from None

    def _encode(self, text: str, *, special: bool = False) -> Tokens:
        options = {"add_special_tokens": False, "split_special_tokens": not special, "verbose": False}
        return tuple(self.tokenizer.encode(encodable(text), **options))
