"""Whether the law that an answer cites, or a search finds, is the law that the question turns on."""

from __future__ import annotations

import re
from collections.abc import Iterable

from lexeval.tax.law.citation import Cite, find_citations, parse_citation

_SOURCES = re.compile(r"(?im)^[ *#>-]{0,8}(?:sources?|citations?)(?: used)?[ *]{0,3}:(.*)$")


def cited_by(answer: str) -> list[Cite]:
    """The provisions that an answer names. On a line of sources, a bare number is a section too."""
    items = (item.strip(" *[].") for line in _SOURCES.findall(answer) for item in re.split(r"[,;]| and ", line))
    citations = list(dict.fromkeys([*parsed(items), *find_citations(answer)]))
    return [one for one in citations if one.path or not any(other.path and one.holds(other) for other in citations)]


def parsed(citations: Iterable[str]) -> list[Cite]:
    """Those of these citations that can be read."""
    return list(filter(None, map(parse_citation, citations)))


def same_section(found: Iterable[Cite], right: Iterable[Cite]) -> bool:
    """Whether any of `found` lies in the section of one of `right`."""
    return bool({one.section.upper() for one in found} & {one.section.upper() for one in right})


def same_provision(found: Iterable[Cite], right: Iterable[Cite]) -> bool:
    """Whether any of `found` holds one of `right`, or lies inside it."""
    wanted = list(right)
    return any(one.overlaps(other) for one in found for other in wanted)
