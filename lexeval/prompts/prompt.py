"""A prompt that is ready to send, and the limits on its size."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from lexeval.models.ranking import Ranking

Side = Literal["end", "start", "middle"]


@dataclass(frozen=True, slots=True)
class Window:
    """The limits on a prompt's size.

    Attributes:
        context: The tokens that the prompt, the chat framing and the answer must fit in together.
        max_output: The tokens to leave for the answer.
        truncate: The part of a document to drop if it is too long.
        reserved_for: What `max_output` is left for, in messages. A decision API has a question in place of an answer.
    """

    context: int = 4096
    max_output: int = 100
    truncate: Side = "end"
    reserved_for: str = "the answer"


@dataclass(frozen=True, slots=True)
class Prompt:
    """The text sent for one example. `tokens` counts the text alone, without chat framing."""

    text: str
    tokens: int
    truncated: bool = False
    ranking: Ranking | None = None
    span: tuple[int, int] | None = None
    """Where the document is in the text; None if the template alters it."""
