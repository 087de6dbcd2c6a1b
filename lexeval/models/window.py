"""Notice, from the tokens that a server reports, that its context ended a prompt or a reply without its saying so."""

from __future__ import annotations

from lexeval.models.base import Completion, Request

_SMALLEST = 128
_CERTAIN, _LIKELY = 0.75, 1.15
"""Tokens for each word. No vocabulary takes as few as the first, and legal English takes more than the second."""
_SLACK = 2
_ROUND_SIZES = (256, 500)
"""A context is nearly always a multiple of one of these."""


class ServerWindow:
    """What one server's counts have shown of its context."""

    def __init__(self) -> None:
        self._known: set[int] = set()
        self._most, self._words = 0, 0

    def was_truncated(self, request: Request, reported: int) -> bool:
        """Whether the server read only a part of this request."""
        if reported < _SMALLEST:
            return False
        words = sum(len(message.content.split()) for message in request.messages)
        # Contexts are multiples of 1,024, and prompts of different lengths do not share the highest count by chance.
        at_ceiling = (reported + _SLACK) % 1024 <= 2 * _SLACK
        at_ceiling |= reported == self._most and abs(words - self._words) > words / 10
        truncated = reported < words * (_LIKELY if at_ceiling else _CERTAIN)
        if truncated and at_ceiling:
            self._known.add(reported)
        if reported > self._most:
            self._most, self._words = reported, words
        return truncated or reported in self._known


def reached_context(request: Request, reply: Completion, stated_context: int | None) -> bool:
    """Whether an incomplete reply ended at the server's context. llama.cpp gives the reason `length` for that too.

    Stopping short of the output token limit is not enough to go by, as some servers leave reasoning out of the count.
    """
    if not reply.incomplete or not reply.usage or reply.usage.output >= request.max_output:
        return False
    total = reply.usage.input + reply.usage.output
    if stated_context:
        return total >= stated_context - _SLACK
    return total >= _SMALLEST and any((total + 1) % size <= _SLACK for size in _ROUND_SIZES)
