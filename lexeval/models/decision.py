"""What a decision model is asked, and what it answers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Option(NamedTuple):
    """A label or a choice that a question offers."""

    name: str
    description: str = ""


class Demonstration(NamedTuple):
    """A text with the names of its right labels."""

    text: str
    labels: tuple[str, ...]


class LabelQuestion(NamedTuple):
    """Which of the options apply to a text? All of a question is part of its request's cache key.

    Attributes:
        kind: `single` if one label applies, `multi` if any number do, and `choice` if the options are this text's own.
        wording: The question in words, for a model that reads one. `{label}` stands for each option of a `multi`
            question. Such a model's `text` already has the demonstrations in it.
    """

    text: str
    kind: str
    options: tuple[Option, ...]
    demonstrations: tuple[Demonstration, ...] = ()
    wording: str = ""


class LabelDecision(NamedTuple):
    """A decision model's answer. It needs no matcher.

    Attributes:
        labels: The positions of the options that the model gives. It is empty if none applies.
        probabilities: One for each option, in order. They sum to 1, unless several options may apply.
        confidence: How likely these labels are to be right, if the model states that.
        truncated: Whether the model read only a part of the text.
        refused: The positions of the options that the model would not answer about. Their probabilities mean nothing.
    """

    labels: Sequence[int]
    probabilities: Sequence[float]
    confidence: float | None = None
    truncated: bool = False
    refused: Sequence[int] = ()
