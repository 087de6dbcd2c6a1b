"""A section of law as lines in an outline, and the documents that it is split into."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from textwrap import shorten
from typing import Literal, NamedTuple

from lexeval.tax.law.citation import Cite

LONGEST = 8000
"""The characters past which a subsection is split into its paragraphs."""
_LEAD_IN = 1000

Source = Literal["usc", "cfr"]


class Line(NamedTuple):
    """A run of text, and the markers of the provision that it belongs to."""

    path: tuple[str, ...]
    text: str
    heading: str = ""


@dataclass(frozen=True, slots=True)
class Document:
    """A provision. `heading` runs from the section's heading down to its own."""

    citation: str
    heading: str
    text: str
    source: Source = "usc"
    title: str = "26"

    @property
    def label(self) -> str:
        """The citation in full, such as `26 U.S.C. 83(b)`."""
        return f"{self.title} {'U.S.C.' if self.source == 'usc' else 'CFR'} {self.citation}"

    def to_dict(self) -> dict[str, str]:
        """The document as `lexeval tax search --json` prints it."""
        return asdict(self)

    def excerpt(self, length: int = 400) -> str:
        """Its label, headings and opening words."""
        return f"{self.label}: {self.heading}\n{shorten(self.text, length, placeholder=' [...]')}"


@dataclass(frozen=True, slots=True)
class Section:
    """One section of the US Code or the CFR."""

    source: Source
    title: str
    number: str
    heading: str
    lines: tuple[Line, ...]

    def provision(self, path: tuple[str, ...]) -> Document | None:
        """The text under `path`, with the words around it that complete its sentence."""
        if not any(line.path[: len(path)] == path for line in self.lines):
            return None
        return self._document(path, [x for x in self.lines if x.path[: len(path)] == path[: len(x.path)]])

    def documents(self) -> Iterator[tuple[Cite, Document]]:
        """One document a subsection, or several where it is long. Every line is in at least one."""
        # A Code section made of numbered paragraphs is one sentence, as a subsection is.
        subsections = any(line.path and line.path[0].isalpha() for line in self.lines)
        return self._cut((), self.lines, [], [], split=subsections)

    def _cut(
        self, path: tuple[str, ...], lines: Sequence[Line], before: list[Line], after: list[Line], split: bool = False
    ) -> Iterator[tuple[Cite, Document]]:
        own = [line for line in lines if line.path == path]
        if len(own) == len(lines) or (_size(lines) <= LONGEST and not split):
            yield from self._pieces(path, lines, before, after)
            return
        if _size(own) > _LEAD_IN:
            yield from self._pieces(path, own, before, after)
            before = before + [Line(path, "", line.heading) for line in own[:1]]
        else:
            first = next(i for i, line in enumerate(lines) if line.path != path)
            before, after = before + own[:first], own[first:] + after
        below = (line for line in lines if line.path != path)
        for child, group in groupby(below, key=lambda line: line.path[: len(path) + 1]):
            yield from self._cut(child, list(group), before, after)

    def _pieces(
        self, path: tuple[str, ...], lines: Sequence[Line], before: list[Line], after: list[Line]
    ) -> Iterator[tuple[Cite, Document]]:
        pieces: list[list[Line]] = [[]]
        size = 0
        for line in lines:
            if pieces[-1] and size + len(line.text) > LONGEST:
                pieces.append([])
                size = 0
            pieces[-1].append(line)
            size += len(line.text)
        for piece in filter(None, pieces):
            yield Cite(self.number, path), self._document(path, before + piece + after)

    def _document(self, path: tuple[str, ...], lines: Sequence[Line]) -> Document:
        headings = [self.heading, *(line.heading for line in lines if len(line.path) <= len(path))]
        text = "\n".join(line.text for line in lines if line.text)
        citation = str(Cite(self.number, path))
        return Document(citation, " > ".join(filter(None, headings)), text, self.source, self.title)


def squeeze(text: str) -> str:
    """`text` on one line, with single spaces."""
    return " ".join(text.split())


def _size(lines: Sequence[Line]) -> int:
    return sum(len(line.text) for line in lines)
