"""How an amendment points at a part of its agreement: "the last sentence of Section 6(a)", "Appendix A"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from lexeval.contracts.amended.sentences import CLOSE, OPEN, QUOTE
from lexeval.documents.numerals import numeral
from lexeval.documents.patterns import one_line, pattern

_COUNTS = {numeral(n, style).lower(): str(n) for n in range(1, 40) for style in ("I", "One")}
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_NTH = {word: n for n, word in enumerate(ORDINALS)} | {"last": -1, "final": -1, "penultimate": -2}
_KIND = r"(?i:(?:sub-?)?(?:sections?|clauses?|paragraphs?)|articles?|sec\.|§§?)"
_LEVELS = r"(?:\s?\((?:[a-zA-Z]|[ivx]{2,5}|\d{1,2})\))"
_NUMBER = (
    r"(?:\d{1,2}[A-Z]?|[IVX]{1,6}|(?i:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve))"
    rf"(?:\.(?:\d{{1,2}}|[A-Za-z]\b))*\b{_LEVELS}*"
)
_TITLE = r"[A-Z][\w’'/-]*(?:[,;]? (?:(?:and|of|or|to|for|the|&) ){0,2}[A-Z][\w’'/-]*){0,7}"
_LETTER = rf"(?:[A-Z]{{1,3}}(?:-\d)?\b|\d{{1,2}}(?:\.\d{{1,2}})?\b|{OPEN}.{{1,3}}{CLOSE})"
_AND = r"(?:,? (?:and|&) |, )"
_POINTER = pattern(
    rf"(?P<new>(?i:new|(?<=the\s)following|\bas) )?"
    rf"(?:(?P<kind>{_KIND}) ?(?P<numbers>{_NUMBER}(?:(?:, {_NUMBER})*,? (?:and|&) {_NUMBER})?|{_LEVELS}+)|"
    rf"(?P<annex>(?i:schedules?|appendix|appendices|exhibits?|annex|attachment)) (?P<letters>{_LETTER}"
    rf"(?:{_AND}{_LETTER})*)|"
    r"(?P<fees>(?i:fee schedule|schedule of fees))|"
    rf"(?i:the )(?P<nth>(?i:{'|'.join(_NTH)})) (?:full |complete )?(?P<unit>sentence|paragraph)|"
    rf"(?i:definition of (?:the term )?)(?P<term>{QUOTE}|{_TITLE})|"
    rf"(?i:the )(?P<called>{QUOTE}|{_TITLE}|[a-z]+(?: [a-z]+)??)(?<!following)(?<!new) (?:section|clause|"
    rf"provision)\b(?! ?[\d(])|"
    rf"(?i:(?:section|clause|provision|paragraph))(?= ?(?:\x04+ ?)?(?:entitled|titled|headed|captioned))|"
    r"(?P<subject>(?i:section|clause) (?:\x04+ )?on this subject))",
    case=True,
)
_HEADING = pattern(
    rf" ?(?:\x04+)?,? ?(?:\((?:entitled |titled )?(?P<a>{QUOTE}|{_TITLE})\)|"
    rf"(?:entitled|titled|headed|captioned|under the heading) (?P<b>{QUOTE}|{_TITLE})|"
    rf"(?:(?<=[,–—-]\s)|[–—-] )(?P<c>{QUOTE}|{_TITLE})(?=,| \x04| ?(?:is|are|shall) )|"
    rf"(?<=,\s)on (?P<d>[a-z]+(?: [a-z]+){{0,3}}),|"
    rf"(?P<e>{QUOTE}|{_TITLE})(?= \x04))",
    case=True,
)
_IS_ADDED = pattern(r"(?: \([^()]*\))? (?:is|shall be) (?:hereby )?(?:added|inserted)\b")
_RANGE = pattern(
    rf"{_KIND} ?(?P<head>(?:\d{{1,2}}\.)?)(?P<first>\d{{1,2}}) ?(?:through|to|[–-]) ?(?P=head)(?P<last>\d{{1,2}})\b"
)
_WITHIN = pattern(r",? ?(?:\x04+ )?(?:of|in|to|under) (?:the )?")


@dataclass(frozen=True, slots=True)
class Pointer:
    """A section by its `path` of numbers or its `title`, or an `attachment`; then `parts` of it, largest first."""

    words: str = ""
    kind: str = ""
    path: tuple[str, ...] = ()
    title: str = ""
    attachment: str = ""
    parts: tuple[tuple[str, int], ...] = ()
    term: str = ""
    """A defined term, whose definition is meant."""
    new: bool = False

    @property
    def is_relative(self) -> bool:
        """Whether it needs a section to be within, as "paragraph (b)" and "the last sentence" do."""
        return not (self.title or self.attachment or (self.path and self.path[0][0] != "("))

    def within(self, outer: "Pointer") -> "Pointer":
        """This part of a larger one."""
        repeated = self.path[: len(outer.path)] == outer.path and len(self.path) > 1
        return replace(
            outer,
            words=f"{self.words} of {outer.words}" if outer.words else self.words,
            path=self.path if repeated else outer.path + self.path,
            title=outer.title or self.title,
            parts=outer.parts + self.parts,
            term=self.term or outer.term,
            new=self.new,
        )


def path_of(number: str) -> tuple[str, ...]:
    """("6", "2", "(a)") for "6.2(a)" and for "VI.2.A"."""
    steps = re.findall(r"\(\w+\)|\w+", number.lower())
    path = [_COUNTS.get(step, step) for step in steps[:1]]
    path += [f"({step})" if step.isalpha() else step for step in steps[1:]]
    if path[1:] == ["0"]:
        path = path[:1]
    return tuple(step.lstrip("0") or "0" for step in path)


def in_ranges(words: str) -> Iterator[Pointer]:
    """Each section of a range, such as "Sections 2 through 4"."""
    for match in _RANGE.finditer(words):
        for count in range(int(match["first"]), int(match["last"]) + 1):
            number = f"{match['head']}{count}"
            yield Pointer(f"Section {number}", kind="section", path=path_of(number))


def pointers(masked: str, text: str, subject: str) -> list[tuple[int, int, list[Pointer]]]:
    """Each stretch of a sentence that points somewhere, and where. `subject` is the heading over the sentence."""
    references: list[tuple[int, int, list[Pointer]]] = []
    at = 0
    while match := _POINTER.search(masked, at):
        start, at = match.span()
        own = list(_read(match, text, subject))
        heading = None if match["term"] else _HEADING.match(masked, at)
        if heading and not (heading["c"] and _is_no_heading(heading, text, masked[:start])):
            at, title = heading.end(), _unquoted(text[slice(*heading.span(heading.lastgroup or 0))])
            own = [replace(each, title=title) for each in own] if len(own) == 1 else own
        if references and len(own) == 1:
            first, end, last = references[-1]
            joint = masked[end:start]
            if _WITHIN.fullmatch(joint) and not own[0].new and not (last[0].attachment or last[0].new):
                start, own = first, [each.within(own[0]) for each in references.pop()[2]]
            elif joint.strip() in ("", ",") and len(last) == 1 and not own[0].attachment:  # "Article V, Section 2"
                start, own = first, [own[0].within(references.pop()[2][0])]
            elif joint.strip(", \n") == "and":
                start, own = first, references.pop()[2] + own
        references.append((start, at, own))
    return references


def _is_no_heading(heading: re.Match[str], text: str, before: str) -> bool:
    """Whether the words after a comma are those to be changed, as in: In Schedule B, "$9" is replaced."""
    closed = "," in text[heading.end() - 2 : heading.end() + 1]
    unclosed_quote = heading["c"][0] == OPEN and "," in heading[0] and not closed
    return unclosed_quote or bool(re.search(r"(?i)\b(?:in|from|under|within)\s+(?:the\s+)?$", before))


def _read(match: re.Match[str], text: str, subject: str) -> Iterator[Pointer]:
    def said(group: str | int) -> str:
        return _unquoted(text[slice(*match.span(group))])

    plain = Pointer(said(0), new=bool(match["new"] or (match["kind"] and _IS_ADDED.match(text, match.end()))))
    if match["kind"]:
        kind = match["kind"].lower().removesuffix("s")
        for number in re.split(r",?\s+(?:and|&)\s+|,\s+", match["numbers"]):
            yield replace(plain, words=f"{kind.capitalize()} {number.strip()}", kind=kind, path=path_of(number))
    elif match["annex"]:
        kind = match["annex"].lower().replace("ices", "ix").removesuffix("s")
        for letter in re.findall(r"[A-Z\d][A-Z\d.-]*", said("letters")):
            yield replace(plain, words=f"{kind.capitalize()} {letter}", attachment=f"{kind} {letter.lower()}")
    elif match["fees"]:
        yield replace(plain, attachment="fee schedule")
    elif match["nth"]:
        yield replace(plain, parts=((match["unit"], _NTH[match["nth"].lower()]),))
    elif match["term"]:
        yield replace(plain, term=said("term"))
    else:
        yield replace(plain, title=said("called") if match["called"] else subject if match["subject"] else "")


def _unquoted(words: str) -> str:
    return one_line(words).strip("\"“”‘’',. ")
