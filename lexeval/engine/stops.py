"""Tell the user why work ended early, how far it came, and how to finish it."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import TypeVar

from lexeval.errors import BudgetError, LexevalWarning, NothingAnsweredError, ServerError, SetupError, StoppedError
from lexeval.models.budget import Budget
from lexeval.models.prices import dollars, suggested_budget
from lexeval.models.session import Interrupted

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Progress:
    """How far some work came."""

    total: int = 0
    left: int = 0
    """How many of the `total` examples still need an answer or a verdict."""
    remaining_usd: float = 0.0
    """The most that those can cost."""
    has_output: bool = False
    """Whether any example has an answer or a recorded failure."""
    has_answer: bool = False
    last_error: str = ""
    """Why the last failed request failed."""
    stopped_arm: str = ""
    """The name and the error of an arm whose server failed."""

    def __add__(self, later: Progress) -> Progress:
        return Progress(
            total=self.total + later.total,
            left=self.left + later.left,
            remaining_usd=self.remaining_usd + later.remaining_usd,
            has_output=self.has_output or later.has_output,
            has_answer=self.has_answer or later.has_answer,
            last_error=later.last_error or self.last_error,
            stopped_arm=later.stopped_arm or self.stopped_arm,
        )


def explain_stop(halt: StoppedError | None, progress: Progress, budget: Budget) -> StoppedError | None:
    """The error that describes unfinished work, or None if nothing is left to do.

    Args:
        halt: What halted the session. It is None if every example was tried.
        progress: How far the work came.
        budget: The session's budget.

    Raises:
        SetupError: The server failed before anything was answered or spent.
    """
    if not progress.left:
        return None
    answered = f"{progress.total - progress.left:,} of {progress.total:,} answered"
    if isinstance(halt, BudgetError):
        return BudgetError(
            f"stopped at the {dollars(budget.cap or 0)} budget with {answered}. Run it again with --budget "
            f"{suggested_budget(budget.spent + progress.remaining_usd)} to finish; the saved answers are not "
            "paid for twice."
        )
    if halt and not isinstance(halt, ServerError):
        return type(halt)(f"{halt} So far, {answered}.")

    failure = ServerError if budget.spent or progress.has_answer else NothingAnsweredError
    if halt:
        if not budget.spent and not progress.has_output:
            raise SetupError(str(halt))
        return failure(f"{halt} So far, {answered}.")
    if progress.stopped_arm:
        return failure(f"{progress.stopped_arm} The others went on. So far, {answered}.")
    return failure(
        f"the requests for {progress.left:,} of {progress.total:,} examples failed, and they are not scored. "
        f"The last error was: {progress.last_error} Run it again to try just those."
    )


def warn_if_stopped(result: T) -> T:
    """Warn a Python caller if the work ended early, and return the result.

    Ctrl-C is raised again as `KeyboardInterrupt`, so that the caller's loop does not go on spending.
    """
    stopped = getattr(result, "stopped", None)
    if isinstance(stopped, Interrupted):
        raise KeyboardInterrupt(str(stopped))
    if stopped:
        warnings.warn(str(stopped), LexevalWarning, stacklevel=4)
    return result
