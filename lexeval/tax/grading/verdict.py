"""Read a grader's reply."""

from __future__ import annotations

import re

from lexeval.models.reasoning import without_reasoning

_VERDICT = re.compile(r"\b(incorrect|not correct|wrong|correct)\b")
_PLAIN = re.compile(r"(?:\W*(?:grade|verdict|mark)\b)?\W*(incorrect|correct)\b")


def read_verdict(reply: str) -> bool | None:
    """True for correct and False for incorrect; None where the reply says neither, or both."""
    text = without_reasoning(reply).strip().lower()
    verdicts = {word == "correct" for word in _VERDICT.findall(text)}
    last = text.rpartition("\n")[2]
    for line in (last, text.partition("\n")[0]):
        if (plain := _PLAIN.match(line)) and not re.match(r" \w", line[plain.end() :]):
            return plain[1] == "correct"
    return (
        verdicts.pop()
        if len(verdicts) == 1 and not re.search(r"\bthe correct\b|n't\b|\bnot (?!correct)", text)
        else None
    )
