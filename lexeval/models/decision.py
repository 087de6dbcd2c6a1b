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
    """

    text: str
    kind: str
    options: tuple[Option, ...]
    demonstrations: tuple[Demonstration, ...] = ()


class LabelDecision(NamedTuple):
    """A decision model's answer. It needs no matcher.

    Attributes:
        labels: The positions of the options that the model gives. It is empty if none applies.
        probabilities: One for each option, in order. They sum to 1, unless several options may apply.
        confidence: The probability that exactly these labels are right, if the model states one.
        truncated: Whether the model read only a part of the text.
    """

    labels: Sequence[int]
    probabilities: Sequence[float]
    confidence: float | None = None
    truncated: bool = False
