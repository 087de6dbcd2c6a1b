"""Finding what an amendment points at in the agreement as it then stands. Anything in doubt is an `UnsafeError`."""

import re
from collections.abc import Iterator
from itertools import pairwise

from lexeval.contracts.amended.grammar import Span
from lexeval.contracts.amended.pointers import Pointer, path_of
from lexeval.contracts.amended.records import UnsafeError
from lexeval.contracts.amended.sentences import ABBREVIATION, signatures_at
from lexeval.contracts.amended.sheet import Slot, WorkingCopy
from lexeval.contracts.extract.labels import label_heading
from lexeval.documents.numerals import numeral

NUMBER = re.compile(
    r"(?:(?P<kind>(?i:article|section|clause))\s+(?P<named>\d{1,2}[A-Z]?(?:\.\d{1,2})*|[IVX]{1,6})\b[.:]?|"
    r"(?P<bare>\d{1,2}[A-Z]?(?:\.\d{1,2})*|[IVX]{1,6}(?=[.)]))(?:[.):]|(?=\s+[A-Z\"“(\[]))(?!\d)|(?P<item>\(\w{1,4}\)|"
    r"[a-zA-Z][.)](?=\s)))"
    r"(?:\s*[-–—:](?=\s))?\s*"
)
HEADING = re.compile(
    r"[A-Z][\w’'/&-]*[,;]?(?:[ \t](?:[A-Z][\w’'/&-]*|of|and|or|to|the|for|in|on|by|with|&)[,;]?){0,11}(?:[.:]\s+|"
    r"\n\s*|\t)(?=\S)"
)
_OPENS = (
    r"(?:^|(?<=[.:;]\s)|(?<=[.:;][\"”]\s)|(?<=\n\n)|(?<=[.:;]\s\s)|(?<=; and\s)|(?<=; or\s)|(?<=[A-Z]{3}\s)|(?<=\t))"
)
_CITED = re.compile(r"(?i)(?:sections?|paragraphs?|clauses?|articles?|\w\))\s?$|\d$")
_BREAKS = {
    "sentence": re.compile(rf"(?:(?<={ABBREVIATION}\.)|(?<=\.[\"”)]))\s+(?=[A-Z(\"“])"),
    "paragraph": re.compile(r"(?<=[.:;\"”])\n\n"),
}
_DEFINED = r"(?:[Tt]he\s+term\s+|An?\s+)?[\"“]{}[,.]?[\"”]\s*(?:\w+\s+){{0,2}}(?:means?|ha(?:s|ve)|includes?|refers?|:)"


def locate(sheet: WorkingCopy, pointer: Pointer) -> Span:
    """The span that a pointer means; the whole text, for one that points nowhere."""
    span, steps = (0, len(sheet.text)), pointer.path
    if pointer.attachment:
        span = _only(sheet, attached(sheet, pointer), pointer)
    elif pointer.path and not pointer.is_relative:
        span, steps = _section(sheet, pointer), steps[1:]
    elif pointer.title:
        span = _only(sheet, titled(sheet, pointer.title), pointer)
    elif pointer.words and not pointer.term:
        raise UnsafeError(f"it does not say which section {pointer.words} is in")
    for depth, step in enumerate(steps, len(pointer.path) - len(steps)):
        span = _item(sheet.text, span, step, pointer.path[:depth], pointer)
    if pointer.title and pointer.path and not _may_be_titled(sheet, span, pointer):
        raise UnsafeError(f"the agreement's {pointer.words} is not headed “{pointer.title}”")
    if pointer.term:
        span = _definition(sheet.text, span, pointer.term)
    for unit, nth in pointer.parts:
        span = _part(sheet.text, span, unit, nth)
    return span


def body_start(text: str, start: int, end: int) -> int:
    """Where a section's words start, after its number and heading."""
    number = NUMBER.match(text, start, end)
    heading = HEADING.match(text, number.end() if number else start, end)
    return heading.end() if heading else number.end() if number else start


def number_of(text: str, start: int = 0) -> tuple[str, ...]:
    """The path of the number that a text starts with, if any."""
    match = NUMBER.match(text, start)
    if match and match["item"]:
        return (f"({match['item'].strip('().').lower()})",)
    return path_of(match["named"] or match["bare"]) if match else ()


def attached(sheet: WorkingCopy, pointer: Pointer) -> list[Slot]:
    """The attachments of a name."""
    slots = [slot for slot in sheet.spans if slot.attachment]
    by_label = pointer.attachment == "fee schedule"
    return [slot for slot in slots if (slot.label if by_label else slot.attachment) == pointer.attachment]


def titled(sheet: WorkingCopy, title: str) -> list[Slot]:
    """The sections with this heading, or else on its subject."""
    slots, label = [slot for slot in sheet.spans if not slot.attachment], label_heading(title)
    same = [slot for slot in slots if _stems(slot.title) == _stems(title)]
    return same or [
        slot for slot in slots if label not in (None, "miscellaneous") and label_heading(slot.title) == label
    ]


def words_at(text: str, span: Span, words: str) -> list[Span]:
    """Where a span has these whole words, however its lines break and its quotation marks curl."""
    parts = (re.sub("['‘’]", "['‘’]", re.sub('["“”]', '["“”]', re.escape(word))) for word in words.split())
    rule = (r"(?<![\w-])(?<!\d[.,])" if words[:1].isalnum() else "") + r"\s+".join(parts)
    rule += r"(?![\w-]|[.,]\d)" if words[-1:].isalnum() else ""
    for flags in (0, re.IGNORECASE):
        if words.strip() and (spans := [each.span() for each in re.compile(rule, flags).finditer(text, *span)]):
            return spans
    return []


def _only(sheet: WorkingCopy, slots: list[Slot], pointer: Pointer) -> Span:
    if len(slots) != 1:
        raise _missing(pointer, len(slots))
    start, end = sheet.spans[slots[0]]
    if len(path := number_of(sheet.text, start)) == 1 and path[0][0] != "(" and not pointer.attachment:
        return _section(sheet, Pointer(pointer.words, path=path))
    return start, end


def _missing(pointer: Pointer, count: int = 0) -> UnsafeError:
    name = (
        f"section on “{pointer.title}”" if pointer.title and not (pointer.path or pointer.attachment) else pointer.words
    )
    return UnsafeError(f"the agreement has more than one {name}" if count else f"no {name} was found in the agreement")


def sections(sheet: WorkingCopy, only: str = "") -> Iterator[tuple[str, Span]]:
    """Each main section's number and span, or `only` those of one number."""
    starts: list[tuple[str, int]] = []
    for slot, (start, _) in sheet.spans.items():
        closes = slot.attachment or slot.title == "Signatures"
        major = "" if closes else next(iter(number_of(sheet.text, start)), "(")
        if major[:1] != "(" and (not starts or starts[-1][0] != major):
            starts.append((major, start))
    for (major, start), (_, end) in pairwise([*starts, ("", len(sheet.text))]):
        if major and only in ("", major):
            # The splitter may have missed the next heading, or a signature block with no "In witness".
            after = str(int(major) + 1) if major.isdigit() else ""
            lead = r"\n" if after in dict(starts) else r"(?:[\n\t]|(?<=[.;]) )"
            rule = rf"{lead}(?i:section |article )?{after}\.\s+[A-Z]|\n(?i:section|article) {after}\s*\n"
            missed = after and re.compile(rule)
            inner = missed.search(sheet.text, start, end) if missed else None
            end = signatures_at(sheet.text[: inner.start() if inner else end], start)
            yield major, (start, start + len(sheet.text[start:end].rstrip()))


def _section(sheet: WorkingCopy, pointer: Pointer) -> Span:
    spans = [span for _, span in sections(sheet, pointer.path[0])]
    if len(spans) != 1:
        raise _missing(pointer, len(spans))
    number = NUMBER.match(sheet.text, spans[0][0])
    in_articles = pointer.kind == "section" and number and (number["kind"] or "").lower() == "article"
    if in_articles and re.search(rf"\n(?i:section) {pointer.path[0]}\.?\s+[A-Z]", sheet.text):
        raise UnsafeError(f"the agreement numbers its articles and sections apart, so {pointer.words} is in doubt")
    return spans[0]


def _item(text: str, span: Span, step: str, above: tuple[str, ...], pointer: Pointer) -> Span:
    """A numbered or lettered part of a span, up to the next of its kind."""
    inner = span[0] + bool(step[0] == "(" or number_of(text, span[0]) == above)
    marks = _marks(text, (inner, span[1]), step, above)
    opening = [at for at, opens in marks if opens]
    if len(starts := opening or [at for at, _ in marks]) != 1:
        raise _missing(pointer, len(starts))
    rest = (starts[0] + 1, span[1])
    ends = [
        at
        for name in _next(step, text[span[0] : starts[0]])
        for at, opens in _marks(text, rest, name, above)
        if opens or not opening
    ]
    end = min(ends, default=span[1])
    if not opening:  # one of a list inside a sentence
        stop = re.compile(rf"{ABBREVIATION}\.(?:\s|$)").search(text, starts[0], end)
        end = stop.start() if stop else end
    elif not ends and step[0] == "(" and re.search(r"\.\n\n[A-Z][a-z]", text[body_start(text, starts[0], end) : end]):
        raise UnsafeError(f"it is not clear where {pointer.words} ends")
    own = re.sub(r"(?:[,;]\s+(?:and|or)|[,;])?\s*$", "", text[starts[0] : end][-20:])
    return starts[0], max(end - 20, starts[0]) + len(own)


def _marks(text: str, span: Span, step: str, above: tuple[str, ...]) -> list[tuple[int, bool]]:
    """Where a step's number stands in a span, and whether it opens a sentence there."""
    if step[0] == "(":
        rule = rf"(?i:{re.escape(step)})|(?<=\n)(?i:{step[1:-1]})[.)](?=\s)"
    else:
        dotted = r"\.0?".join([*map(re.escape, above), step])
        rule = rf"(?:(?i:section)\s)?(?<![\d.$])(?:{dotted}\.?|{step}\.)(?=\s+[A-Z\"“(\[])"
    positions = [each.start() for each in re.compile(rule).finditer(text, *span)]
    positions = [at for at in positions if text[at - 1 : at] == "\n" or not _CITED.search(text[max(at - 12, 0) : at])]
    opens = re.compile(rf"{_OPENS}|(?<=[a-z]\n)(?=\d)")
    marks = [(at, bool(opens.match(text, at))) for at in positions]
    return marks if step[0] == "(" else [mark for mark in marks if mark[1]]


def _next(step: str, before: str) -> list[str]:
    """The numbers that may follow one: an earlier amendment may have deleted the very next."""
    name, form = step.strip("()"), "({})" if step[0] == "(" else "{}"
    romans = [numeral(n, "i") for n in range(1, 30)]
    if name.isdigit():
        return [form.format(int(name) + n) for n in (1, 2, 3)]
    if name in romans[:-3] and (len(name) > 1 or f"({chr(ord(name) - 1)})" not in before):
        return [form.format(each) for each in romans[romans.index(name) + 1 :][:3]]
    return [form.format(chr(ord(name[0]) + n)) for n in (1, 2) if name[0].isalpha() and (n == 1 or name[0] != "g")]


def _may_be_titled(sheet: WorkingCopy, span: Span, pointer: Pointer) -> bool:
    start = sheet.spans[sheet.touching(*span)[0]][0] if pointer.attachment else _section(sheet, pointer)[0]
    heads = [sheet.text[at : body_start(sheet.text, at, span[1])] for at in (start, span[0])]
    label = label_heading(pointer.title)
    if any(
        _stems(pointer.title) & _stems(head) or (label and label == label_heading(head.strip(". \n"))) for head in heads
    ):
        return True
    return not any(_stems(head) for head in heads)


def _stems(title: str) -> set[str]:
    words = re.findall(r"[a-z]{3,}", title.lower())
    return {word.removesuffix("s")[:6] for word in words if word not in ("and", "the", "for", "section", "article")}


def _definition(text: str, span: Span, term: str) -> Span:
    own = list(re.compile(_DEFINED.format(r"\s+".join(map(re.escape, term.split())))).finditer(text, *span))
    if len(own) != 1:
        raise UnsafeError(f"the definition of “{term}” was not found once in the agreement")
    another = _DEFINED.format('[^"“”]{1,60}')
    following = re.compile(rf"(?<=[.;])\s+(?:\(?[\w.]{{1,5}}[.)]?\s+)?{another}|(?<=\.)\n\n(?!\()")
    end = following.search(text, own[0].end(), span[1])
    return own[0].start(), end.start() if end else span[1]


def _part(text: str, span: Span, unit: str, nth: int) -> Span:
    start = body_start(text, *span)
    gaps = [gap.span() for gap in _BREAKS[unit].finditer(text, start, span[1])]
    parts = list(zip([start, *(end for _, end in gaps)], [*(start for start, _ in gaps), span[1]], strict=True))
    parts = [part for part in parts if re.search("[a-z]{3}", text[slice(*part)])]
    if not -len(parts) <= nth < len(parts) or (unit == "paragraph" and "\n\n" not in text[: span[0]].strip()):
        raise UnsafeError(f"the {unit} that it names was not found in the agreement")
    return body_start(text, *parts[nth]) if NUMBER.match(text, parts[nth][0]) else parts[nth][0], parts[nth][1]
