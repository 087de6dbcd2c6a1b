"""Recover a regulation's outline from its flat paragraphs.

The CFR marks depth only by the kind of marker: (a), (1), (i), (A), then (1) and (i) again. A marker can be read
several ways, as (i) follows both (h) and (1), and abridged texts skip some. So each reading has a cost, and a beam
search keeps the cheapest reading of the whole section.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from lexeval.tax.law.section import Line

ITALIC = "\ue000"
"""Put before a marker's letters to say that the source prints it in italics."""

_BEAM = 6
_SKIP, _REPEAT, _LONE, _WRONG_FACE, _AS_TEXT = 2.0, 1.5, 1.0, 2.0, 5.0
_KINDS = (("lower",), ("digit",), ("roman",), ("upper", "lower"), ("digit",), ("roman",))
_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN = {
    tens + unit: 10 * t + u for t, tens in enumerate(("", "x", "xx", "xxx", "xl")) for u, unit in enumerate(_UNITS)
}

_MARKER = re.compile(rf"\(({ITALIC}?)(\d{{1,3}}|[a-z]{{1,7}}|[A-Z]{{1,2}})\) ?")
_OPENS = rf"(?=\({ITALIC}?[1iAa]\)[ (])"
_HEADING = re.compile(rf"([A-Z\[](?:[^.—]|\.(?! )){{0,200}}?)(?:(?:\. |— ?| ?- ){_OPENS}(?P<opens>)|\. |\.$| ?[-—]$)")
_EXAMPLE = re.compile(r"Example(?: \(?\d{1,3}\)?)?[.:]")


class _Level(NamedTuple):
    kind: str
    ordinal: int
    marker: str


_Stack = tuple[_Level, ...]
_IN_EXAMPLE = _Level("example", 0, "")


@dataclass(frozen=True, slots=True)
class _Piece:
    text: str
    marker: str = ""
    italic: bool = False
    heading: str = ""
    inline: bool = False


def outline(paragraphs: Iterable[str], *, italics: bool = False) -> tuple[Line, ...]:
    """Give each paragraph its path. `italics` says that italic markers are flagged with `ITALIC`."""
    pieces = [piece for paragraph in paragraphs if paragraph for piece in _split(paragraph)]
    beam: dict[_Stack, float] = {(): 0.0}
    steps: list[dict[_Stack, tuple[_Stack, bool]]] = []
    for piece in pieces:
        costs: dict[_Stack, float] = {}
        came: dict[_Stack, tuple[_Stack, bool]] = {}
        for stack, so_far in beam.items():
            for after, cost in _readings(stack, piece, italics):
                if so_far + cost < costs.get(after, float("inf")):
                    costs[after], came[after] = so_far + cost, (stack, after != stack)
        beam = {stack: costs[stack] for stack in sorted(costs, key=costs.__getitem__)[:_BEAM]}
        steps.append({stack: came[stack] for stack in beam})
    stack = min(beam, key=lambda last: beam[last] + _closing(last[1:]))
    lines = []
    for piece, step in zip(reversed(pieces), reversed(steps), strict=True):
        before, moved = step[stack]
        heading = piece.heading if moved and _IN_EXAMPLE not in stack else ""
        lines.append(Line(tuple(level.marker for level in _outside_example(stack)), piece.text, heading))
        stack = before
    return tuple(reversed(lines))


def _split(paragraph: str) -> Iterator[_Piece]:
    """One paragraph can open several levels: `(c) Sale of stock—(1) In general. (i) ...`."""
    at = 0
    for depth in range(len(_KINDS)):
        marker = _MARKER.match(paragraph, at)
        if not marker or not _ordinals(marker[2]):
            break
        heading = _HEADING.match(paragraph, marker.end())
        following = _MARKER.match(paragraph, marker.end())
        if following and _ordinals(following[2]):
            end = marker.end()
        else:
            end = heading.end() if heading and heading["opens"] is not None else len(paragraph)
        name = (
            heading[1] if heading and len(heading[1]) < 120 and not re.search(r" (?:is|shall|may) ", heading[1]) else ""
        )
        yield _Piece(paragraph[at:end].replace(ITALIC, "").strip(), marker[2], bool(marker[1]), name, depth > 0)
        at = end
    if at < len(paragraph):
        yield _Piece(paragraph[at:].replace(ITALIC, ""))


@lru_cache(maxsize=1024)
def _ordinals(marker: str) -> dict[str, int]:
    if marker.isdigit():
        return {"digit": int(marker)}
    ordinals = {"roman": _ROMAN[marker]} if marker in _ROMAN else {}
    if len(set(marker)) == 1 and len(marker) < 3:  # after (z) comes (aa)
        ordinals["lower" if marker.islower() else "upper"] = ord(marker[0].lower()) - 96 + 26 * (len(marker) - 1)
    return ordinals


def _outside_example(stack: _Stack) -> _Stack:
    return stack[: stack.index(_IN_EXAMPLE)] if _IN_EXAMPLE in stack else stack


def _closing(levels: _Stack) -> float:
    """A list seldom ends at its first item."""
    return _LONE * sum(level.ordinal == 1 for level in levels)


def _readings(stack: _Stack, piece: _Piece, italics: bool) -> Iterator[tuple[_Stack, float]]:
    if not piece.marker:
        yield ((*_outside_example(stack), _IN_EXAMPLE) if _EXAMPLE.match(piece.text) else stack), 0.0
        return
    yield stack, _AS_TEXT
    formal = len(_outside_example(stack))
    for depth in range(len(stack), -1, -1):
        for kind, ordinal in _ordinals(piece.marker).items():
            cost = _step(stack, depth, formal, kind, ordinal)
            if cost is None:
                continue
            if piece.inline and depth < len(stack):
                cost += _AS_TEXT
            if italics and depth <= formal and piece.italic != (depth > 3 or (depth == 3 and kind == "lower")):
                cost += _WRONG_FACE
            # The small last term settles a tie in favour of the list that is open.
            cost += _closing(stack[depth + 1 :]) + 0.01 * (len(stack) - depth)
            yield (*stack[:depth], _Level(kind, ordinal, piece.marker)), cost


def _step(stack: _Stack, depth: int, formal: int, kind: str, ordinal: int) -> float | None:
    """The cost of putting a marker at this depth, or None where it cannot stand."""
    if depth < len(stack) and stack[depth] != _IN_EXAMPLE:
        gap = ordinal - stack[depth].ordinal
        if kind != stack[depth].kind or gap < 0:
            return None
        if gap == 0:
            return _REPEAT
    elif depth > formal:  # an example numbers its own parts in any way
        # Its first part is often on the line of the word "Example", so the second may be the first one seen.
        return 0.5 * (ordinal - 1) if ordinal < 3 and depth <= formal + 3 else None
    elif depth < len(_KINDS) and kind in _KINDS[depth]:
        gap = ordinal
    else:
        return None
    return 0.0 if gap == 1 else _SKIP + 0.1 * abs(gap)
