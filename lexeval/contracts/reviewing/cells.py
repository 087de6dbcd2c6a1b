"""A cell of a review table, and how it is read from a model's reply."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

from lexeval.contracts.extract.quotations import find_quotation
from lexeval.models.base import Completion

CellStatus = Literal["answered", "not_stated", "not_read"]
_NOT_STATED = re.compile(r"not[ _](?:stated|specified|mentioned|addressed|found)\.?|null|n/a", re.IGNORECASE)
_MOST_BRACES = 500


class Excerpt(NamedTuple):
    """A part of a document that the model is shown under `heading`. `start` is its position in the document."""

    contract_id: str
    heading: str
    start: int
    text: str


@dataclass(frozen=True, slots=True)
class Finding:
    """A model's answer, and the passage that it quoted. `quote` equals `store.text(contract_id)[start:end]`."""

    value: str
    quote: str
    contract_id: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Cell:
    """What one contract says on one question.

    Attributes:
        status: "answered", "not_stated" if the model read all of the contract and found no answer, or "not_read".
        answer: The answer and its passage, if the status is "answered".
        reason: Why the status is "not_read".
        others: What the model found in other parts of a long contract. An amendment may have replaced these.
    """

    status: CellStatus
    answer: Finding | None = None
    reason: str | None = None
    others: tuple[Finding, ...] = ()

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Return the cell that `dataclasses.asdict` made this dictionary of."""
        answer = Finding(**stored["answer"]) if stored["answer"] else None
        others = tuple(Finding(**other) for other in stored["others"])
        return cls(stored["status"], answer, stored["reason"], others)

    @property
    def value(self) -> str | None:
        """The answer, in the model's words."""
        return self.answer.value if self.answer else None

    @property
    def quote(self) -> str | None:
        """The passage that supports the answer, in the contract's own words."""
        return self.answer.quote if self.answer else None


UNQUOTED = "the model's quotation is not in the contract"


def not_read(reason: str, others: Iterable[Finding] = ()) -> Cell:
    """Return a cell about which nothing is known."""
    return Cell("not_read", reason=reason, others=tuple(others))


def cells_in_reply(reply: Completion, names: Sequence[str], shown: Sequence[Excerpt]) -> dict[str, Cell]:
    """Read a cell for each column from a reply. Its quotations must be in the excerpts that were `shown`."""
    if reply.outcome in ("refused", "filtered"):
        return dict.fromkeys(names, not_read("the model refused to answer"))
    if reply.outcome != "ok" or reply.incomplete:
        return dict.fromkeys(names, not_read("the reply was incomplete; raise --max-output"))
    entries = _last_object(reply.text, {_key(name) for name in names})
    if entries is None:
        return dict.fromkeys(names, not_read("the reply was not the JSON that was asked for"))

    cells = {}
    for name in names:
        if _key(name) in entries:
            cells[name] = _cell(entries[_key(name)], shown)
        else:
            cells[name] = not_read("the reply left this question out")
    return cells


def _key(name: str) -> str:
    return name.strip().casefold()


def _last_object(reply: str, keys: set[str]) -> dict[str, Any] | None:
    """Return the last JSON object that has one of the keys, ignoring any prose or code fence around it."""
    decoder = json.JSONDecoder(strict=False)
    last = None
    position = reply.find("{")
    for _ in range(_MOST_BRACES):
        if position < 0:
            break
        end = position + 1
        try:
            parsed, parsed_end = decoder.raw_decode(reply, position)
        except (ValueError, RecursionError):
            parsed, parsed_end = {}, end
        entries = {_key(name): entry for name, entry in parsed.items()}
        if keys & entries.keys():
            last = entries
            end = parsed_end  # A column may be named "value", like a key of the objects inside this one.
        position = reply.find("{", end)
    return last


def _cell(entry: object, shown: Sequence[Excerpt]) -> Cell:
    if _says_not_stated(entry):
        return Cell("not_stated")
    if not isinstance(entry, dict) or "value" not in entry:
        return not_read("the reply had no value with a quotation")
    quote = entry.get("quote")
    if _says_not_stated(entry["value"]) and (not quote or _says_not_stated(quote)):
        return Cell("not_stated")
    value = _as_text(entry["value"])
    if not value or not quote or _says_not_stated(value):
        return not_read("the reply had no value with a quotation")

    for excerpt in reversed(shown):  # Where an amendment repeats the words, it is the one in force.
        passage = find_quotation(excerpt.text, quote)
        if passage:
            start, end = excerpt.start + passage.start, excerpt.start + passage.end
            return Cell("answered", Finding(value, passage.text, excerpt.contract_id, start, end))
    return not_read(UNQUOTED)


def _says_not_stated(value: object) -> bool:
    return value is None or (isinstance(value, str) and bool(_NOT_STATED.fullmatch(value.strip())))


def _as_text(value: object) -> str:
    """Return a JSON value as one line of text."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, list):
        return "; ".join(map(_as_text, value))
    if isinstance(value, dict):
        return "; ".join(f"{_as_text(name)}: {_as_text(part)}" for name, part in value.items())
    # JSON can spell half of a surrogate pair, which no file could store.
    return " ".join(str(value).split()).encode(errors="replace").decode()
