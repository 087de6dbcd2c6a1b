"""Notice that going on would only waste money or time."""

from __future__ import annotations

from collections import deque

from lexeval.errors import ServerError
from lexeval.models.base import Completion, Fault

BLANKS = 3
STRIKES = 12
"""A run ends when this many requests in a row have failed after their retries."""


class Watch:
    """Keeps the last replies and failures of one model."""

    def __init__(self) -> None:
        self._blank: deque[bool] = deque(maxlen=20)
        self._strikes = 0
        self._last = ""
        self._fatal = ""
        self._is_final = False

    def replied(self, reply: Completion) -> None:
        """Note a reply, fresh or saved."""
        if reply.outcome != "too_long" and not reply.filled_context:  # those are asked again with a shorter prompt
            self._blank.append(reply.outcome == "blank")
            self._strikes = 0

    def gave_up(self, fault: Fault) -> None:
        """Note a request that was given up. It counts four times if its retries cost money, or nothing ever worked."""
        self._strikes += 4 if fault.next == "retry" and (fault.billed or not self._blank) else 1
        self._last = fault.message

    @property
    def struck_out(self) -> bool:
        """Whether too many requests in a row have failed."""
        return self._strikes >= STRIKES

    def stop(self, message: str, *, final: bool = False) -> ServerError:
        """Let no further request go. If that is `final`, `forget` does not undo it."""
        if not self._is_final:
            self._fatal = message
            self._is_final = final
        return ServerError(message)

    def forget(self) -> None:
        """Give the server another chance."""
        self._blank.clear()
        self._strikes = 0
        if not self._is_final:
            self._fatal = ""

    def check(self) -> None:
        """Raise `ServerError` if nothing more should be sent."""
        if self._fatal:
            raise ServerError(self._fatal)
        if (blanks := sum(self._blank)) >= max(BLANKS, len(self._blank) / 2):
            raise ServerError(
                f"{blanks} of the last {len(self._blank)} answers are blank: the model reached its output token "
                "limit while reasoning. Raise --max-output (try 2000, with --context to match), or lower "
                "--reasoning-effort."
            )
        if self.struck_out:
            raise ServerError(
                f"too many requests in a row failed. The last error was: {self._last} Run it again once that is fixed."
            )
