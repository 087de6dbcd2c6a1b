"""What an answer says, whatever its shape, and how much of the truth that is."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from lexeval.contracts.agent.queries import Task
from lexeval.contracts.amended.locating import body_start
from lexeval.contracts.names import group_keys, name_key

STANDING: tuple[Task, ...] = ("clause", "current_term", "due", "law")
"""The retrieval tasks that the paper does not have."""
RETRIEVAL: tuple[Task, ...] = ("explore", "masters", "master_dates", "termination", "parties", *STANDING)
ANALYTICAL: tuple[Task, ...] = ("summarise", "compare")

_ID = re.compile(r"\b[0-9a-f]{16}\b")
_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")
_WORD = re.compile(r"\w+(?:[.,]\d+)*")
_KEYS = {
    "explore": "id",
    "masters": "id",
    "master_dates": "master_date",
    "termination": "termination_date",
    "parties": "name",
    "clause": "text",
    "current_term": "current_term_end",
    "due": "id",
    "law": "governing_law",
    "summarise": "summary",
    "compare": "changes",
}


@dataclass(frozen=True, slots=True)
class Tally:
    """How many items are true, how many an answer gave, and how many are both."""

    true: int
    given: int
    right: int

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.true + other.true, self.given + other.given, self.right + other.right)

    @property
    def hit_rate(self) -> float | None:
        """The share of the true items that were given."""
        return self.right / self.true if self.true else None

    @property
    def precision(self) -> float | None:
        """The share of the given items that are true."""
        return self.right / self.given if self.given else None


def items(task: Task, value: Any) -> frozenset[str]:
    """The ids, dates, names or clauses that a value gives for a retrieval task."""
    texts = list(_texts(value, _KEYS[task]))
    if task == "clause":
        return frozenset(body for text in texts if not _ID.fullmatch(text) and (body := _body(text)))
    if task in ("parties", "law"):
        lines = (line.strip() for text in texts for line in text.splitlines())
        return frozenset(line for line in lines if line and not _ID.fullmatch(line) and not _is_label(line))
    rule = _ID if _KEYS[task] == "id" else _DATE
    return frozenset(item for text in texts for item in rule.findall(text))


def prose(task: Task, value: Any) -> str:
    """The text that a value gives for an analytical task."""
    return "\n\n".join(text for text in _texts(value, _KEYS[task]) if not _is_label(text))


def tally(task: Task, true: Iterable[str], predicted: Iterable[str]) -> Tally:
    """Count the items. Two spellings of a party's name are one, and a clause or a law may come among other words."""
    true, predicted = set(true), set(predicted)
    if task == "parties":
        entity_of = group_keys(map(name_key, true | predicted))
        true, predicted = ({entity_of[name_key(name)] for name in names} for names in (true, predicted))
    if task in ("clause", "law"):
        true, answer_texts = set(map(_plain, true)), set(map(_plain, predicted))
        predicted = {item for text in answer_texts for item in [each for each in true if each in text] or [text]}
    return Tally(len(true), len(predicted), len(true & predicted))


def _texts(value: Any, key: str) -> Iterator[str]:
    """Of a record that has the task's key, that alone: a contract's `master_id` is not an answer to "explore"."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts(value[key] if key in value else [*value, *value.values()], key)
    elif isinstance(value, list):
        for each in value:
            yield from _texts(each, key)


def _body(clause: str) -> str:
    """A clause without its number and heading, which an answer need not repeat."""
    return "" if _is_label(clause) else " ".join(clause[body_start(clause, 0, len(clause)) :].split())


def _plain(text: str) -> str:
    return f" {' '.join(re.findall(_WORD, text.lower()))} "


def _is_label(text: str) -> bool:
    return text.isidentifier() and text.islower()
