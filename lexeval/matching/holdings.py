"""Recognise a row's own choices, which are long: re-punctuated, slightly reworded, or cut short."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from os.path import commonprefix

from lexeval.matching.masks import MARKED, OUTSIDE, WORD, Mention

_NOT_LETTERS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_WORD = re.compile(r"[^\W_]+")
_CUT = re.compile(r"""\.{3}|[ .]{0,2}(?:$|["\n])""")
_SLIGHT = frozenset(("a", "an", "the", "that"))
_SHORTEST_STUMP = 12
_FEWEST_SHINGLES = 9
_SAME = 0.8
"""The share of words and word pairs in common at which a text is one of the choices, a little changed."""


def whole(text: str, choices: Sequence[str]) -> int | None:
    """The choice that this whole text is, or begins; `OUTSIDE` if several begin so."""
    if text in choices:
        return choices.index(text)
    letters, options = _letters(text), list(map(_letters, choices))
    if letters and letters in options:
        return options.index(letters)
    begun = [i for i, option in enumerate(options) if option.startswith(letters)]
    if len(letters) < (_SHORTEST_STUMP if len(begun) == 1 else 4) or not begun:
        return None
    return begun[0] if len({options[i] for i in begun}) == 1 else OUTSIDE


def reworded(text: str, choices: Sequence[str], *, loosely: bool) -> int | None:
    """The choice with nearly the text's words; `loosely`, one that holds them, or has far more than any other."""
    if not loosely and len(text) > 2 * max(map(len, choices), default=0):
        return None
    words, options = _shingles(text), list(map(_shingles, choices))
    alike = [2 * len(words & option) / (len(words) + len(option) or 1) for option in options]
    if not loosely:
        return alike.index(max(alike)) if max(alike, default=0) >= _SAME else None
    within = [len(words & option) / max(min(len(words), len(option)), _FEWEST_SHINGLES) for option in options]
    for scores, least, lead in ((within, _SAME, 0.1), (alike, 0.5, 0.2)):
        second, first = sorted([0.0, 0.0, *scores])[-2:]
        if first >= least and first - second >= lead:
            return scores.index(first)
    return None


def mentions(text: str, choices: Sequence[str]) -> Iterator[Mention]:
    """Each choice that the text quotes, whole or only its start."""
    letters, options = _letters(text), list(map(_letters, choices))
    openings = {option[:_SHORTEST_STUMP] for option in options if option and option[:_SHORTEST_STUMP] in letters}
    places = [word.start() + i for word in _WORD.finditer(text) for i in range(len(word[0]))] if openings else []
    for at in (match.start() for opening in openings for match in re.finditer(re.escape(opening), letters)):
        start = places[at]
        shared = [len(commonprefix([letters[at : at + len(each)], each])) for each in options]  # noqa: RUF071
        for i, length in enumerate(shared if not text[start - 1 : start].isalnum() else ()):
            end = places[at + length - 1] + 1
            complete = 0 < length == len(options[i]) and not text[end : end + 1].isalnum()
            distinct = length >= _SHORTEST_STUMP and sorted(shared)[-2:][0] < length
            if complete or (distinct and _CUT.match(text, end)):
                yield Mention(start, end, i, MARKED if length >= 2 * _SHORTEST_STUMP else WORD)


def _letters(text: str) -> str:
    """A text's letters and digits in lower case, one for one."""
    if text.isascii():
        return text.lower().encode().translate(None, _NOT_LETTERS).decode()
    return "".join(_WORD.findall(text)).replace("İ", "i").lower()


def _shingles(text: str) -> set[object]:
    words = [word for word in re.sub(r"[^\w\s]+", "", text.lower()).split() if word not in _SLIGHT]
    return {*words, *pairwise(words)}
