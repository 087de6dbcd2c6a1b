"""A multiple-choice question."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Question:
    """A multiple-choice question.

    Attributes:
        type: The type of question, by which scores are grouped.
        question: The facts and what is asked, without the options.
        options: The text of each option.
        answer: The index of the correct option, counted from 0.
        explanation: Why that option is correct.
        citations: The provisions that decide the question, such as "83(b)".
    """

    type: str
    question: str
    options: tuple[str, ...]
    answer: int
    explanation: str = ""
    citations: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The question as `lexeval tax generate` prints it."""
        return {
            "type": self.type,
            "question": self.question,
            "options": list(self.options),
            "answer": self.answer,
            "explanation": self.explanation,
            "citations": list(self.citations),
        }

    def option(self, index: int) -> str:
        """An option as a model sees it, numbered from 1."""
        return f"({index + 1}) {self.options[index]}"
