"""Read citations of articles, as in "Articles 3, 6 § 1 and 13" or "Art. 1 of Protocol No. 1"."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from lexeval.matching.masks import OUTSIDE, Mention

_LABEL = re.compile(r"article (\d{1,4}|p\d+-\d+)")
_ORDINALS = {"first": 1, "1st": 1, "additional": 1, "fourth": 4, "sixth": 6, "seventh": 7, "twelfth": 12, "i": 1}
_WORDS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_NUMBERS = {word: number for number, word in enumerate(_WORDS.split(), 1)}
_NUMBER = rf"(?:\d{{1,4}}|{'|'.join(_NUMBERS)})\b"
_AND = r"(?: ?[,;/&+] ?(?:and |or )?| and | or | and/or )"
_PROTOCOL = (
    r"(?:(?P<ordinal>first|1st|additional|fourth|sixth|seventh|twelfth) protocol\b"
    r"|(?:protocol|prot\.?|p) ?(?:no\.? ?|number |n[°o] ?|#)?(?P<number>\d{1,2}|i|one)(?![a-z\d]|-\d))"
)


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_START = _compile(
    r"\b(?:(?:art(?:icle)?s?\.?[ _-]?)?p ?(?P<protocol>\d{1,2}) ?[-–_] ?(?:a ?)?(?P<of_protocol>\d{1,2})\b"
    r"|a(?P<short>\d)[ -]?p(?P<short_protocol>\d{1,2})\b"
    rf"|(?P<before>{_PROTOCOL}(?: to the convention)? ?[,:(–-]? ?)?"
    rf"art(?:icle)?(?P<plural>s)?\.?:?[ _*-]{{0,3}}(?={_NUMBER}))"
)
_BARE = _compile(r"""(?:^|(?<=\n)|(?<=[:"\[(]))[ *-]{0,4}(?=\d{1,2}\b(?![.)] ?\S))""")
_BARE_END = _compile(r"""[ *]{0,3}(?:$|[\n,;.:"()\]–-]|and\b)""")
_ITEM = _compile(_NUMBER)
_PART = _compile(
    r" ?(?P<sign>§ ?§|§|,? ?para(?:graph)?s?\.?) ?(?P<first>\d)\b|[.-][1-5]\b| ?\((?:\d|[a-z])\)"
    r"|(?: and|,) \((?:\d|[a-z])\)"
)
_FURTHER_PART = _compile(rf"{_AND}(?P<sign>§ ?)?(?P<number>[1-5])\b(?! ?(?:§|of (?:the )?(?:first )?prot))")
_NEXT = _compile(rf"{_AND}(?=\d{{1,4}}\b)")
_QUANTITY = _compile(r"\d+ (?!and|or|of|echr|para|were|are|appl|taken|in )[a-z]")
_RANGE = _compile(r"(?: ?[-–] ?| to | through )(\d{1,2})\b")
_OF_PROTOCOL = _compile(rf"(?P<link> of | to |,? ?\(?| ?[-–/] ?)(?:the )?{_PROTOCOL}(?P<more>,? ?\(?art)?")
_OF_OTHER_LAW = _compile(r" of the (?:\w+ ){0,3}(?:code|constitution|act|law|charter|covenant|treaty)\b")


class Articles:
    """Finds articles for a task whose labels are all articles. Any other article is named, and is no label."""

    def __init__(self, columns: dict[str, int]) -> None:
        self._columns = columns
        self._convention = any(name.startswith("p") for name in columns)

    @staticmethod
    def of(names: Sequence[str]) -> "Articles | None":
        """The reader for these columns, if they are articles."""
        columns = {label[1]: i for i, name in enumerate(names) if (label := _LABEL.fullmatch(name.lower()))}
        return Articles(columns) if len(columns) >= max(len(names) - 1, 2) else None

    def mentions(self, text: str, *, bare: bool) -> Iterator[Mention]:
        """Each article cited; with `bare`, also a list of numbers with no word before it."""
        at = 0
        while start := _START.search(text, at):
            if short := start["of_protocol"] or start["short"]:
                name = f"p{start['protocol'] or start['short_protocol']}-{short}"
                cited = [(start.start(), start.end(), name)]
            else:
                cited = self._list(text, start.end(), plural=bool(start["plural"]), protocol=_protocol(start))
                cited[0] = (start.start(), *cited[0][1:])
            at = cited[-1][1]
            yield from self._mentions(cited)
        at = 0
        while bare and (start := _BARE.search(text, at)):
            cited = self._list(text, start.end(), plural=True, protocol=0)
            at = cited[-1][1]
            if _BARE_END.match(text, at):
                yield from self._mentions(cited)

    def _mentions(self, cited: list[tuple[int, int, str]]) -> Iterator[Mention]:
        return (Mention(start, end, self._columns.get(name, OUTSIDE)) for start, end, name in cited)

    def _list(self, text: str, at: int, *, plural: bool, protocol: int) -> list[tuple[int, int, str]]:
        """The articles of one citation, each with its span."""
        items: list[tuple[int, int, int]] = []
        while item := _ITEM.match(text, at):
            number = _NUMBERS.get(item[0].casefold()) or (int(item[0]) if item[0].isdecimal() else 0)
            at = item.end()
            if plural and (span := _RANGE.match(text, at)) and int(span[1]) > max(number, 5):
                at = span.end()
                items.append((item.start(), at, number))
                items += [(at, at, within) for within in range(number + 1, int(span[1]) + 1)]
            else:
                at = _past_paragraphs(text, at, plural=plural)
                items.append((item.start(), at, number))
            following = _NEXT.match(text, at)
            if not following or (not plural and _QUANTITY.match(text, following.end())):
                break
            at = following.end()
        cited = [(start, end, f"p{protocol}-{number}" if protocol else str(number)) for start, end, number in items]
        end = items[-1][1]
        if (of := _OF_PROTOCOL.match(text, end)) and not protocol and _is_its_protocol(of, items[-1][2]):
            rising = all(a[2] < b[2] and a[1] - a[0] < 3 for a, b in pairwise(items))
            for i in range(0 if rising else len(items) - 1, len(items)):
                cited[i] = (*cited[i][:2], f"p{_protocol(of)}-{items[i][2]}")
            cited[-1] = (cited[-1][0], of.start("more") if of["more"] else of.end(), cited[-1][2])
        elif self._convention and _OF_OTHER_LAW.match(text, end):
            cited = [(start, end, "") for start, end, _ in cited]
        return cited


def _past_paragraphs(text: str, at: int, *, plural: bool) -> int:
    """Skip "§ 1 (c)", and "§§ 1 and 3", where 3 is a paragraph and not an article."""
    last, several = 0, False
    while True:
        if part := _PART.match(text, at):
            if sign := part["sign"]:
                last, several = int(part["first"]), not plural or sign.count("§") > 1 or "s" in sign
            at = part.end()
        elif (part := _FURTHER_PART.match(text, at)) and (part["sign"] or (several and int(part["number"]) > last)):
            last, at = int(part["number"]), part.end()
        else:
            return at


def _is_its_protocol(of: re.Match[str], article: int) -> bool:
    """In "Article 6, Protocol 1, Article 1" the protocol belongs to the article after it."""
    return of["link"].strip() in ("of", "to") or article == 1 or (not of["more"] and "," not in of["link"])


def _protocol(match: re.Match[str]) -> int:
    word = (match["ordinal"] or match["number"] or "0").casefold()
    return int(word) if word.isdecimal() else _ORDINALS.get(word, 1)
