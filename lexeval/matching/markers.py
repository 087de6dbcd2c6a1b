"""Read "B", "(2)" or "Option 2" as the option that the prompt showed under that marker."""

import re
from collections.abc import Iterator, Sequence
from string import ascii_lowercase

from lexeval.matching.masks import MASKS, OUTSIDE, L, Mention, column_of, tidy

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_NOUN = r"(?:option|choice|holding|answer|label|number|letter|category)"
_ROMAN = r"(?:[ivx]{2,5}|[IVX]{2,5})"
_FOLLOWS = r"(?![\w']|[.,/-]\w|\.\.)(?! (?!(?:and|or|is|because|since|as|fits|seems|applies|does|would)\b)\w)"
_CITED = re.compile(
    rf"(?<![\w{MASKS}])(?:(?i:{_NOUN}s?) (?:[Nn]o\. ?|#)?\(?(?P<named>\d{{1,4}}\b|[A-Z]\b|[a-z]{_FOLLOWS}"
    rf"|{_ROMAN}\b)\)?"
    rf"|(?i:(?:the )?(?P<ordinal>{'|'.join(_ORDINALS)}|last|[1-9](?:st|nd|rd|th)) (?:{_NOUN}|one)\b)"
    rf"|(?<!\))[(\[](?P<bracketed>\d{{1,3}}|[A-Za-z]|{_ROMAN})[)\]]"
    rf"|(?P<bare>\d{{1,4}}|[A-Za-z]|{_ROMAN}){_FOLLOWS}\)?)"
)
_HINT = re.compile(rf"\d|\b(?:[a-z]|{_ROMAN}|{'|'.join(_ORDINALS)}|last)\b|[_\"'*>]", re.IGNORECASE)
_BEFORE_BARE = re.compile(
    r"""(?:^|[\n:,;&*"`#\[]|[.-] |\bis \(|\b(?:is|are|be|and|or|not|but|choose|pick|with|say)) ?$"""
)
_BEFORE_LABEL = re.compile(rf"""[ .:)*"'–—-]{{0,6}}\(?{L}""")
_NUMBERED_LINE = re.compile(r"^[ *#]{0,5}(\(?\d{1,3})[.)][ *]{1,3}\S", re.MULTILINE)
_SHOWN = re.compile(r"""(?<![^\s(\[*|])(\d{1,4}|[a-z]|[ivx]{2,5})\*{0,2}(?:[.):\]]| ?[–=-])[.:*]{0,3} ?["']?\Z""")


class Markers:
    """What the markers of one prompt stand for. The prompt is read only if an answer seems to use one."""

    def __init__(self, options: Sequence[str], prompt: str, *, counted: bool) -> None:
        """With `counted`, options count as lettered and numbered from 1 where the prompt is not known."""
        self._options, self._prompt = options, prompt
        self._counted = counted and not prompt
        self._shown: dict[str, int] | None = None

    @property
    def shown(self) -> dict[str, int]:
        """Each marker of the prompt's list of options, with its column; empty if the list is dashed."""
        if self._shown is None:
            self._shown = _read_prompt(self._prompt, self._options)
        return self._shown

    def mentions(self, text: str) -> Iterator[Mention]:
        """The options that a masked answer cites by marker or position."""
        steps = step_numbers(text)
        for cited in _CITED.finditer(text):
            start, end = cited.span()
            marker = (cited["named"] or cited["ordinal"] or cited["bracketed"] or cited["bare"]).lower()
            explicit = bool(cited["named"] or cited["ordinal"])
            placed = explicit or _BEFORE_BARE.search(text, max(start - 8, 0), start)
            if own := _BEFORE_LABEL.match(text, end):  # the marker only introduces the option's own words, which decide
                if placed and "\n" not in text[max(start - 3, 0) : start] and start:
                    yield Mention(start, own.end(), column_of(own[0][-1]))
            elif placed and start not in steps and (column := self._column(marker, explicit=explicit)) is not None:
                yield Mention(start, end, column)

    def column_of(self, letter: str) -> int | None:
        """Return the column that the prompt showed under a lower-case letter, if it lettered its options."""
        if self.shown:
            return self.shown.get(letter)
        return self._column(letter, explicit=False)

    def _column(self, marker: str, *, explicit: bool) -> int | None:
        if marker in self.shown:
            return self.shown[marker]
        order = list(self.shown.values()) or list(range(len(self._options)))
        same_kind = any(other.isdigit() == marker.isdigit() for other in self.shown) and len(marker) < 3
        if not (explicit or self.shown or self._counted):
            return None
        position = _position(marker, len(order))
        return order[position] if 0 <= position < len(order) and not same_kind else OUTSIDE


def may_cite(text: str) -> bool:
    """False only where the text is sure to hold no marker or quotation, so that the prompt cannot matter."""
    return not text.isascii() or bool(_HINT.search(text))


def step_numbers(text: str) -> set[int]:
    """Where the answer numbers lines of its own, which cites nothing."""
    places = {line.start(1) for line in _NUMBERED_LINE.finditer(text)} if "\n" in text else set()
    return places if len(places) > 1 else set()


def _position(marker: str, count: int) -> int:
    if marker in _ORDINALS:
        return _ORDINALS.index(marker)
    if marker[0].isdecimal():
        return int(marker.rstrip("stndrh")) - 1
    return count - 1 if marker == "last" else ascii_lowercase.find(marker) if len(marker) == 1 else -1


def _read_prompt(prompt: str, options: Sequence[str]) -> dict[str, int]:
    """Each option's last marker, since the list comes after any document or demonstration that looks like it."""
    prompt, places = tidy(prompt).lower(), dict[int, tuple[str, int]]()
    for column, name in sorted(enumerate(tidy(name).lower() for name in options), key=lambda each: -len(each[1])):
        at = len(prompt)
        while name and (at := prompt.rfind(name, 0, at + len(name) - 1)) > 0:
            if at not in places and (marker := _SHOWN.search(prompt, max(at - 16, 0), at)):
                places[at] = marker[1], column
                break
    shown = dict(places[at] for at in sorted(places))
    return shown if len(shown) >= max(len(options) - 1, 2) else {}
