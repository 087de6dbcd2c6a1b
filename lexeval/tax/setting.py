"""One cell of the experiment: what the model is shown, and how it is asked."""

from __future__ import annotations

from dataclasses import dataclass

from lexeval.errors import InputError, unknown
from lexeval.options import check_number

CONTEXTS = ("none", "search", "notes", "gold")
MOST_SHOTS = 20


@dataclass(frozen=True, slots=True)
class Setting:
    """One way of prompting a model on the exam.

    Attributes:
        context_from: Where the legal text in the prompt comes from, such as "none", "notes" or "gold".
        cot: Whether the model is asked to reason step by step (chain of thought).
        shots: The number of example questions in the prompt.
        self_check: Whether the model reviews its answer in a second request.
    """

    context_from: str = "none"
    cot: bool = False
    shots: int = 0
    self_check: bool = False

    def __post_init__(self) -> None:
        if self.context_from not in CONTEXTS:
            raise InputError(unknown("--context-from", str(self.context_from), CONTEXTS))
        for name in ("cot", "self_check"):
            if not isinstance(getattr(self, name), bool):
                raise InputError(f"{name} must be True or False, not {getattr(self, name)!r}.")
        check_number("shots", -1 if self.shots is None else self.shots, 0)
        if self.shots > MOST_SHOTS:
            raise InputError(f"--shots can be at most {MOST_SHOTS}, not {self.shots}.")

    def __str__(self) -> str:
        parts = [self.context_from]
        if self.cot:
            parts.append("cot")
        if self.shots:
            parts.append(f"{self.shots}-shot")
        if self.self_check:
            parts.append("check")
        return "+".join(parts)

    @property
    def needs_text(self) -> bool:
        """Whether the model must write more than its choice: reasons, sources or a review."""
        return self.cot or self.self_check or self.context_from == "search"


PAPER = (
    *(Setting(context, cot) for context in CONTEXTS for cot in (False, True)),
    *(Setting("none", cot, 3) for cot in (False, True)),
    Setting("gold", cot=True, shots=3),
)
"""The eleven settings of Nay et al. The last is their "mega run"."""
