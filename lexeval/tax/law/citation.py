"""Citations: `83(b)(1)` in the Code, `1.1031(a)-1(b)` in the regulations."""

from __future__ import annotations

import re
from dataclasses import dataclass

_MARKER = r"\([A-Za-z0-9]{1,6}\)"
REGULATION = rf"\d{{1,3}}[a-z]?\.\d{{1,5}}[A-Z]{{0,2}}\d?(?:{_MARKER}){{0,4}}-\d{{1,3}}[A-Z]{{0,2}}"
STATUTE = r"\d{1,5}(?:[A-Z]{1,3}(?:-\d)?)?"
PATH = rf"(?:{_MARKER}){{0,8}}"

_PREFIX = re.compile(
    r"(?:26|i\.?r\.?c|u\.?s\.?c|c\.?f\.?r|treas(?:ury)?|reg(?:ulation)?s?|sec(?:tion)?|code)\.? ?", re.I
)
_WHOLE = re.compile(rf"({REGULATION}|\d{{1,4}}[a-z]?\.\d{{1,5}}[a-z]?|{STATUTE})({PATH})", re.I)
_NAMED = re.compile(
    rf"(?<![\w.$])({REGULATION})({PATH})"
    rf"|(?:(?i:\bsections?|\bsec\.|\bI\.?R\.?C\.?|\bU\.?S\.?C\.?)|§)\s{{0,3}}({STATUTE})(?!\w|[.,]\d)({PATH})"
    rf"|(?<![\w.,$(-])({STATUTE})(\([a-z]{{1,2}}\){PATH})"
)
_DASHES = str.maketrans("‐‑‒–—−", "------")


@dataclass(frozen=True, slots=True)
class Cite:
    """A section's number, and the markers that lead down from it."""

    section: str
    path: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.section + "".join(f"({marker})" for marker in self.path)

    def holds(self, other: Cite) -> bool:
        """Whether `other` is this provision or lies inside it."""
        return self.section.upper() == other.section.upper() and other.path[: len(self.path)] == self.path

    def overlaps(self, other: Cite) -> bool:
        """Whether either lies inside the other."""
        return self.holds(other) or other.holds(self)


def plain_dashes(text: str) -> str:
    """`text` with a hyphen for every dash and minus sign."""
    return text.translate(_DASHES)


def parse_citation(text: str) -> Cite | None:
    """One citation as people write it, such as `26 U.S.C. § 83(b)` or `Treas. Reg. 1.83-1(b)(2)`."""
    text = " ".join(plain_dashes(text[:100]).replace("§", " ").split()).rstrip(".")
    while not (whole := _WHOLE.fullmatch(text.replace(" (", "("))):
        if not (prefix := _PREFIX.match(text)):
            return None
        text = text[prefix.end() :]
    section = whole[1] if "." in whole[1] else whole[1].upper()
    return Cite(section, _markers(whole[2]))


def find_citations(text: str) -> list[Cite]:
    """The provisions that running text names, each once, in order."""
    citations = (
        Cite(match[1] or match[3] or match[5], _markers(match[2] or match[4] or match[6] or ""))
        for match in _NAMED.finditer(plain_dashes(text))
    )
    return list(dict.fromkeys(citations))


def implemented(section: str) -> str | None:
    """The Code section that a Treasury regulation is numbered after: 83 for 1.83-1."""
    match = re.match(r"\d+[a-z]?\.(\d+[A-Z]*)", section)
    return match[1] if match else None


def _markers(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\((\w+)\)", text))
