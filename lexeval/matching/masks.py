"""An answer with each label replaced by one character, so that no rule can mistake a label's words for grammar."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

OUTSIDE = -1
"""The column of something that is plainly named and is no label, such as Article 13."""

_STRENGTHS = 4
WORD, PHRASE, MARKED, QUOTED = range(_STRENGTHS)
"""How surely a label is meant as one: a plain word, several words, capitalised or cited, in quotes or bold."""

_FIRST = 0xF0000
MASKS = "\U000f0000-\U000fffff"
L = f"[{MASKS}]"
"""Any label, in a pattern."""
MASK = re.compile(L)

_PLAIN = str.maketrans(
    {"’": "'", "‘": "'", "。": ". ", "、": ", ", "‐": "-", "‑": "-", "−": "-", "\r": "\n", "\t": " "}
    | dict.fromkeys("“”„«»「」", '"')
    | dict.fromkeys("\u200b\ufeff\u00ad\ufe0f", "")
)
_SPACES = re.compile("  +")
_CROSS = re.compile(r"[❌✗✘☐]|\[ \]")
_MARK_AFTER = re.compile(rf"(?<={L})[ *:|–—-]{{0,8}}(?:([✅✓✔☑])|[❌✗✘])(?= \w)")
_STRUCK_OUT = re.compile("~~[^~\n]+~~")
_MARKUP = re.compile(r"""[*_`"#\[\]{}~✅✓✔☑☒]+|\[x\]|'(?!\w)|(?<!\w)'|</?[a-z]{1,10}/?>""")
_TABLE_ROW = re.compile(r"^ ?\|([^|\n]*)\|(.*)", re.MULTILINE)
_STAR_BULLET = re.compile(r"^ ?(?:[*+•·◦▪‣>–—] |•|(?:- )?\[x\])", re.MULTILINE)
_RUN_IN_HEADING = re.compile(rf"^([ -]*+{L})(?= +[A-Z](?![A-Z]))", re.MULTILINE)
_LOOSE_SPACE = re.compile(r" (?=[ .,:;!?)\n])|(?<=\n) ")


class Mention(NamedTuple):
    """Where an answer names a column."""

    start: int
    end: int
    column: int
    strength: int = MARKED


def tidy(text: str) -> str:
    """Text with one form of each quote, dash, space and accented letter."""
    if not text.isascii() or "\r" in text or "\t" in text:
        text = MASK.sub(" ", unicodedata.normalize("NFKC", text.replace("\r\n", "\n")).translate(_PLAIN))
    return _SPACES.sub(" ", text).strip()


def mask(text: str, mentions: Iterable[Mention], *, whole: bool = False) -> str:
    """Replace the mentions, of which the earlier, then the longer, wins an overlap; with `whole`, letter for letter."""
    parts: list[str] = []
    at, before = 0, WORD
    for start, end, column, strength in sorted(mentions, key=lambda mention: (mention.start, -mention.end)):
        names_a_kind = strength == WORD and before >= MARKED and text[at:start].strip('*"') == " "  # "a Fees term"
        if start >= at and not names_a_kind:
            parts += text[at:start], mask_of(column, strength) * (end - start if whole else 1)
            at, before = end, strength
    return "".join(parts) + text[at:]


def plain(masked: str) -> str:
    """Lower-case a masked answer and drop its Markdown, keeping what bullets, crosses and table cells say."""
    text = _STAR_BULLET.sub("- ", _STRUCK_OUT.sub("", masked))
    text = (
        _TABLE_ROW.sub(lambda row: f"- {row[1]}:{row[2].rstrip(' |')}", text).replace("|", ":") if "|" in text else text
    )
    text = _MARK_AFTER.sub(lambda mark: ": yes," if mark[1] else ": no,", text)
    text = _MARKUP.sub(" ", _CROSS.sub(" no ", text).replace("**", ""))
    return _LOOSE_SPACE.sub("", _RUN_IN_HEADING.sub(r"\1:", text)).lower().strip()


def mask_of(column: int, strength: int = MARKED) -> str:
    """The character that stands for a column."""
    return chr(_FIRST + _STRENGTHS * (column + 1) + strength)


def column_of(character: str) -> int:
    """The column that a character stands for."""
    return (ord(character) - _FIRST) // _STRENGTHS - 1


def strength_of(character: str) -> int:
    """How surely that mention was meant as a label."""
    return (ord(character) - _FIRST) % _STRENGTHS


def is_plain(text: str) -> bool:
    """Whether each label in a masked text is a plain word, which may be there in its everyday sense."""
    return {strength_of(character) for character in MASK.findall(text)} == {WORD}


def unmask(text: str, names: Sequence[str]) -> str:
    """A masked text with the labels' names back in it."""

    def name_of(match: re.Match[str]) -> str:
        column = column_of(match[0])
        return "" if column == OUTSIDE else names[column]

    return MASK.sub(name_of, text)


def columns_in(text: str) -> list[int]:
    """The columns that a masked text names, in order."""
    return [column_of(character) for character in MASK.findall(text)]
