"""An amendment's sentences, with what it quotes blanked out, so that quoted words are never taken for its own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

OPEN, FILL, CLOSE = "\x01", "\x02", "\x03"
"""A quotation's marks and its characters. Tidied text holds none of them."""
QUOTE = rf"{OPEN}[{FILL}.]*{CLOSE}"
ABBREVIATION = (
    r"(?<!\b[A-Z]\.[A-Z])(?<!\b[a-z]\.[a-z])(?<!\bInc)(?<!\bCo)(?<!\bCorp)(?<!\bLtd)(?<!\bNo)(?<!\bSt)(?<!\bM[rs])"
    r"(?<!\bSec)(?<!\bINC)"
)
"""Before a full stop: it is not one that ends an abbreviation."""

_MARK = re.compile(r"[\"“”]")
_SINGLE = re.compile(r"(?<=[\s(])[‘'](?=\S)((?:[^‘'’\x01-\x03]|(?<=\w)['’](?=\w)|(?<=s)['’](?= notice)){1,2000})['’]")
_NUMBER = re.compile(
    r"(?:(?P<word>(?i:section|article|item|paragraph))\s(?P<named>\d{1,2}|[IVX]{1,5})(?:[.:]\s|\n)|"
    r"(?P<plain>\d{1,2})(?:\.\d{1,2}\.?\s|[.)](?!\d))|\(\w{1,4}\)|(?:[A-Za-z]|[IVXivx]{2,4})[.)](?=\s|[A-Z][a-zA-Z])|"
    r"[•·*-]\s)\s*"
)
_END = re.compile(
    rf"(?:{ABBREVIATION}\.|\.{CLOSE})\s+(?![a-z]\w|[a-z] |[,;])|(?P<colon>:)\s+|\n\n(?![a-z]\w|[a-z] )|"
    r"(?:;(?: and)?\s+|\n)(?=\(\w{1,4}\)\s|\d{1,2}\.\s|WHEREAS|NOW\b)"
)
_STANDS_ALONE = re.compile(rf"{OPEN}{FILL}*(?:\.{CLOSE}|{CLOSE}(?=[.;,\n]|\s*$|\s+(?:and|with|is|in)\s))")
_SIGNATURES = re.compile(
    r"IN WITNESS|In [Ww]itness|^(?:[^\n]{0,150}(?<![a-z]{4}\.)\n\n?)?(?:By\b ?[:_/]|/s/)|"
    r"^(?:Sincerely|Very truly yours|Yours (?:sincerely|faithfully|truly))",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Stretch:
    """`words` run from `start` to `end`; the number of the item that they open, if any, is at `lead`."""

    lead: int
    start: int
    end: int
    words: str
    item: int | None
    """Its number, if it opens one of the amendment's main items or looks as if it did."""
    opens_line: bool

    @property
    def is_numbered(self) -> bool:
        return self.lead < self.start


def signatures_at(text: str, start: int = 0) -> int:
    """Where the signature block starts, or else the text's end."""
    match = _SIGNATURES.search(text, start)
    return match.start() if match else len(text)


def sentences(text: str) -> Iterator[Stretch]:
    """The sentences before the signatures. A colon ends one too, unless a quotation completes it."""
    masked = blanked(text)
    masked, at = masked[: signatures_at(masked)].rstrip(), 0
    while at < len(masked):
        start, item = at, None
        while (number := _NUMBER.match(masked, start)) and start - at < 20:
            written = number["named"] or number["plain"] or ""
            start, item = number.end(), item or (int(written) if written.isdigit() else None)
        ends = _END.finditer(masked, start)
        end = next((each for each in ends if not (each["colon"] and _STANDS_ALONE.match(masked, each.end()))), None)
        stop = end.end() if end else len(masked)
        words = masked[start:stop].rstrip()
        yield Stretch(at, start, start + len(words), words, item, masked[at - 1 : at] in ("", "\n"))
        at = stop


def blanked(text: str) -> str:
    """The text, as long as before, with each outermost quotation blanked out but for a closing full stop."""
    parts, done, opened = [], 0, list[int]()
    for mark in _MARK.finditer(text):
        at = mark.start()
        lead, rest = text[max(at - 1, 0) : at], text[at + 1 : at + 2]
        if mark[0] == "“" or (mark[0] == '"' and lead in ("", *' \n\t([:"“') and rest.strip() and rest not in ".,;"):
            repeats = (
                opened and text[at - 2 : at] == "\n\n" and not re.match(r".[^\"”\n]{1,60}[\"”] ", text[at : at + 64])
            )
            if not repeats:  # as a quotation of several paragraphs does at the start of each
                opened.append(at)
        elif opened and (start := opened.pop()) >= 0 and not opened:
            parts += [text[done:start], _blank(text[start + 1 : at])]
            done = at + 1
    return _SINGLE.sub(lambda found: _blank(found[1]), "".join([*parts, text[done:]]))


def _blank(quoted: str) -> str:
    return OPEN + (FILL * (len(quoted) - 1) + "." if quoted.endswith(".") else FILL * len(quoted)) + CLOSE
