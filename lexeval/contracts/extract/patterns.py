"""What the rules share: patterns that span line breaks, sentences, and the parts of a contract."""

import re

from lexeval.contracts.records import Passage
from lexeval.documents.patterns import before, pattern

OPEN_QUOTE, CLOSE_QUOTE = "[\"“”'‘]", "[\"”“'’]"
_REACH = 300
_SHORTEST_LEAD = 15  # a date alone on a cover keeps the title above it


_ABBREVIATION = pattern(
    r"(?:\b(?:inc|corp|co|ltd|nos?|st|mrs?|ms|dr|jr|sec|art|bros|sept?|jan|feb|aug|oct|nov|dec)|\b[a-z])$"
)
_FULL_STOP = re.compile(r"\.[\"”’)]?\s+(?=[A-Z(\"“\d\[])")
_RECITALS = pattern(
    r"\b(?:WHEREAS|Whereas|W ?I ?T ?N ?E ?S ?S ?E ?T ?H|Witnesseth|R ?E ?C ?I ?T ?A ?L|Recitals?\b|BACKGROUND|"
    r"Background\b|PRELIMINARY STATEMENT|NOW,? THEREFORE|Now,? [Tt]herefore)",
    case=True,
)
_CLOSING = pattern(r"IN WITNESS|In [Ww]itness|\bBy ?: ?(?:/[sS]/|__)", case=True)
_CONTENTS = pattern(r"table of contents|\bcontents\s|\bindex\n")
_PREAMBLE = pattern(
    r"\b(?:agreement|contract|amendment|addendum)\b[^.]{0,150}?\b(?:made|entered|dated|effective|between|among)\b"
    r".{0,400}?\([^()]{0,40}[\"“]"
)


class Keywords:
    """Short rules that each start with plain letters. One scan for each is several times faster than one for all."""

    def __init__(self, rules: str) -> None:
        self._rules = [re.compile(rule) for rule in rules.split("|")]

    def finditer(self, text: str) -> list[re.Match[str]]:
        """Every match, in order."""
        return sorted((match for rule in self._rules for match in rule.finditer(text)), key=re.Match.start)


def sentence_start(text: str, position: int, reach: int = _REACH) -> int:
    """Where the sentence around a position starts, looking back at most `reach` characters."""
    start = max(0, position - reach)
    stops = [stop.end() for stop in _FULL_STOP.finditer(text, start, position + 1) if _ends_sentence(text, stop)]
    return stops[-1] if stops else start


def sentence_end(text: str, position: int, reach: int = _REACH) -> int:
    """Where the sentence around a position ends, looking ahead at most `reach` characters."""
    end = min(len(text), position + reach)
    return next(
        (stop.start() + 1 for stop in _FULL_STOP.finditer(text, position, end) if _ends_sentence(text, stop)), end
    )


def passage(text: str, start: int, end: int) -> Passage:
    """The passage between two offsets, without the white space at its ends."""
    cut = text[start:end]
    start += len(cut) - len(cut.lstrip())
    return Passage(start, start + len(cut.strip()), cut.strip())


def sentence(text: str, start: int, end: int) -> Passage:
    """The sentence around a match or, of a long one, the whole words nearest to it."""
    left, right = sentence_start(text, start), sentence_end(text, end)
    if left == start - _REACH:
        left = max(left, text.find(" ", left, start))
    left = max(left, text.rfind("\n\n", left, max(left, start - _SHORTEST_LEAD)))
    if right == end + _REACH:
        right = max(end, text.rfind(" ", end, right))
    return passage(text, left, right)


def contents_start(text: str) -> int | None:
    """Where a table of contents begins, if there is one."""
    match = _CONTENTS.search(text, 0, 5000)
    return match.start() if match else None


def opening_end(text: str) -> int:
    """Where the cover, the table of contents and the preamble end, and the recitals or the first clauses begin."""
    reach = 5000 if contents_start(text) is None else 30_000
    preamble = _PREAMBLE.search(text, 0, reach)
    start = preamble.start() if preamble else 0
    recitals = _RECITALS.search(text, start, start + 4000)
    if recitals and recitals.start() > 0:
        return recitals.start()
    end = min(len(text), (preamble.end() if preamble else 0) + 1500)
    closing = _CLOSING.search(text, preamble.end() if preamble else 300, end)
    return closing.start() if closing else end


def _ends_sentence(text: str, stop: re.Match[str]) -> bool:
    return not _ABBREVIATION.search(before(text, stop.start(), 6))
