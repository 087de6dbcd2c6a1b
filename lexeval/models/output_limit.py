"""The output token limit, where the user gave none. It rises in fixed steps while replies are incomplete.

The steps are the same in every run, so a rerun finds the saved replies by looking at each.
"""

from __future__ import annotations

from collections import deque
from dataclasses import replace

from lexeval.models.base import Completion, Request

STEPS = (1024, 4096, 16384)
LOCAL_STEPS = (512,)
LONGEST_TEXT = 4096
"""Only hidden reasoning is given more than this. Text that long is a model that does not stop."""
FEW = 3
RECENT = 12


class OutputLimits:
    """What one model's incomplete replies have shown."""

    def __init__(self, steps: tuple[int, ...]) -> None:
        self._steps = steps
        self._outgrown = 0
        """The highest limit that has proved too low so often that it is now skipped."""
        self._recent: deque[bool] = deque(maxlen=RECENT)
        self._endless = 0
        """How many replies were still incomplete at the highest limit."""
        self._helped = 0
        """How many replies a higher limit has completed."""

    def ladder(self, request: Request) -> list[Request]:
        """The request, and the same with each higher output token limit that it may get."""
        grows = request.grows and not request.ranking
        return [request] + [replace(request, max_output=n) for n in self._steps if grows and n > request.max_output]

    def first(self, ladder: list[Request]) -> Request:
        """The step to start from."""
        worth = (step for step in ladder if self._hopeless or step.max_output > self._outgrown)
        return next(worth, ladder[-1])

    def note(self, request: Request, reply: Completion) -> Completion:
        """Learn from a new reply. Mark it as final if it is incomplete and more tokens are not worth trying."""
        if not request.grows or request.ranking:
            return reply
        if reply.filled_context:
            return replace(reply, final=True)
        grown = request.max_output in self._steps
        if not reply.incomplete:
            self._helped += grown and reply.outcome != "too_long"
        thinks = reply.outcome == "blank" or bool(reply.usage and reply.usage.reasoning)
        top = self._steps[-1] if thinks else min(LONGEST_TEXT, self._steps[-1])
        if reply.incomplete and (request.max_output >= top or self._hopeless):
            self._endless += request.max_output >= top
            return replace(reply, final=True)
        if request.max_output > self._outgrown:
            self._recent.append(reply.incomplete)
            if sum(self._recent) >= FEW and reply.incomplete:
                self._outgrown = request.max_output
                self._recent.clear()
        return reply

    @property
    def _hopeless(self) -> bool:
        return self._endless >= FEW and self._endless > self._helped
