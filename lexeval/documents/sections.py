"""Splitting a contract by its headings and numbering, also where the text has lost its line breaks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from lexeval.documents.patterns import before, one_line, pattern

MAX_SECTIONS = 5000
ATTACHMENT = pattern(
    r"(?:(?:AMENDED|Amended|REVISED|Revised)(?: (?:AND RESTATED|and Restated))? )?"
    r"(?P<word>SCHEDULE|Schedule|APPENDIX|Appendix|EXHIBIT|Exhibit|ANNEX|Annex|ATTACHMENT|Attachment|FEE SCHEDULE|"
    r"Fee Schedule)"
    r"(?:[^\S\n][\"“]?(?P<letter>[A-Z]{1,3}(?:-\d)?|\d{1,2}(?:\.\d{1,2})?)\b[\"”]?|(?=\n))",
    case=True,
)
_ATTACHMENT_WORD = re.compile(r"SCHEDULE|Schedule|APPENDIX|Appendix|EXHIBIT|Exhibit|ANNEX|Annex|ATTACHMENT|Attachment")
_NUMBERED = re.compile(
    r"\s(?P<all>(?:(?P<word>ARTICLE|Article|SECTION|Section)\s)?"
    r"(?P<major>\d{1,2}|[IVX]{1,6})(?:\.(?P<minor>\d{1,2}))?(?P<stop>[.):])?)(?:\s?[-–—:])?"
    r"(?:\s{1,2}(?=[A-Z\"“(\[])|(?<=\.)(?=[A-Z][a-z]{2}|[A-Z]{3}))"
)
_LETTERED = re.compile(r"\s(\(?[a-zA-Z][.)])\s{1,2}(?=[A-Z])")
_SMALL = r"(?:of|and|or|to|the|for|in|on|by|with|from|a|an|as|at|upon|under|not|etc|its|be|into|outside|&|-|–)"
_TITLE_CASE = re.compile(
    rf"[A-Z][\w'’/&-]*[,;]?(?:[ \t](?:[A-Z(][\w'’/&()-]*|{_SMALL}|\d\w*(?:-\d)?)[,;]?){{0,15}}(?=[.:](?:\s|$)|"
    r"[ \t]?\n|\t|\s[-–—]\s|\s\d+\.\d|\s\(a\)|$)"
)
_CAPITALS = re.compile(r"[A-Z][A-Z'’/&-]+[,;]?(?:[ \t](?:[A-Z][A-Z'’/&-]+|&)[,;]?){0,11}(?![a-z])")
_RUN_IN = re.compile(
    rf"[A-Z][\w-]+(?: (?:[A-Z][\w-]+|{_SMALL})){{0,6}}?(?= (?:The|This|Each|In|If|Any|All|You|Neither|No|Except|"
    r"Subject|For|As|Unless|Upon) )"
)
_SHORT_PHRASE = re.compile(r"[A-Z][a-z]+(?: (?!shall|will|may|is|are)[a-z]+){1,4}(?=\.\s|\n)")
_OWN_LINE = re.compile(r"\n\n([A-Z][^\n]{2,70})(?=\n)")
_CROSS_REFERENCE = pattern(
    r"(?:\b(?:sections?|articles?|clauses?|paragraphs?|rule|exhibit|schedule|no\.|form)|"
    r"[a-z,] (?:and|or|of|in|to|under|this|with|by)|,)[ \t\n]?$"
)
_PAGE_NUMBER = re.compile(r"[\s.]\d{1,3}\s*(?:[ivx]+\s*)?$|\.{5}")
_SIGNATURES = pattern(r"IN WITNESS|In [Ww]itness [Ww]hereof", case=True)
_FIRST_SIGNATURE = pattern(r"/[sS]/|\b(?:By|BY) ?: ?_{3}|\bEXECUTION PAGE", case=True)
_CLAUSE_END = re.compile(r"(?<=[a-z\d)]{2}\.)(?<!Inc\.)(?<!Ltd\.)(?<!Corp\.)\s+(?=\S)|(?<=\.[\"”)])\s+(?=\S)")
_ROMAN = {"I": 1, "V": 5, "X": 10}


@dataclass(frozen=True, slots=True)
class Provision:
    """A stretch of a contract under one heading. `parent` is the heading above it."""

    start: int
    end: int
    title: str
    parent: str = ""
    attachment: bool = False


@dataclass(frozen=True, slots=True)
class _SectionStart:
    start: int
    major: int
    minor: int
    style: str
    title: str
    weight: float


def split_sections(text: str) -> list[Provision]:
    """Sections that cover the whole text: the opening, the numbered clauses, the signatures, the attachments."""
    marks = _best_sequence(_without_contents(text, list(_section_starts(text))))
    first = marks[0].start if marks else 0
    testimonium = _SIGNATURES.search(text, first)
    last = marks[-1].start if marks else 0
    signatures = None
    if testimonium:
        signatures = testimonium.start()
    elif marks:
        signatures = _signatures(text, last)
    heads = list(_attachments(text, last if signatures is None else signatures, signed=signatures is not None))
    if signatures is not None:
        body_end = signatures
    elif heads:
        body_end = heads[0].start
    else:
        body_end = len(text)
    marks = [mark for mark in marks if mark.start < body_end]
    body = list(_numbered(text, marks, body_end)) if len(marks) >= 2 else list(_unnumbered(text, body_end))
    if signatures is not None:
        body.append(Provision(body_end, 0, "Signatures"))
    heads = [Provision(0, 0, "Preamble"), *body, *heads][:MAX_SECTIONS]
    ends = [*(head.start for head in heads[1:]), len(text)]
    sections = (
        replace(head, end=head.start + len(text[head.start : end].rstrip()))
        for head, end in zip(heads, ends, strict=True)
    )
    return [section for section in sections if section.end > section.start]


def _signatures(text: str, last: int) -> int | None:
    """Where signatures start that no "In witness" announces: after the last full stop of the last clause."""
    signed = _FIRST_SIGNATURE.search(text, last)
    if not signed or next(_attachments(text[: signed.start()], last, signed=False), None):
        return None
    stops = [stop.end() for stop in _CLAUSE_END.finditer(text, max(last + 20, signed.start() - 700), signed.end())]
    return stops[-1] if stops else signed.start()


def _heading(text: str, start: int) -> str:
    for rule in (_TITLE_CASE, _CAPITALS, _SHORT_PHRASE, _RUN_IN):
        if match := rule.match(text, start, start + 200):
            return re.sub(r"(?<=[A-Z]{2}) Section$", "", one_line(match[0]).strip(",;"))
    return ""


def _section_starts(text: str) -> Iterator[_SectionStart]:
    for match in _NUMBERED.finditer(f"\n{text}"):
        start, end = match.start(), match.end() - 1
        lead = before(text, start, 14)
        own_line = not lead or lead.endswith("\n")
        if not lead.endswith("\n\n") and _CROSS_REFERENCE.search(lead):
            continue
        title = _heading(text, end)
        plain_number = not (match["word"] or match["stop"] or match["minor"])
        if (plain_number and not (title and own_line and match["major"].isdigit())) or not (
            own_line or title or re.search(r"[.:;]\W?\s$", lead)
        ):
            continue
        major = int(match["major"]) if match["major"].isdigit() else _roman(match["major"])
        style = f"{(match['word'] or '').lower()}{match['major'].isdigit()}{match['stop'] == ')'}"
        yield _SectionStart(
            start,
            major,
            int(match["minor"] or 0),
            style,
            title,
            1 + bool(title) + own_line / 2 + bool(match["word"] and title),
        )


def _roman(numeral: str) -> int:
    values = [_ROMAN[letter] for letter in numeral]
    return sum(-value if value < following else value for value, following in pairwise([*values, 0]))


def _without_contents(text: str, marks: list[_SectionStart]) -> list[_SectionStart]:
    """Drop the entries of a table of contents: runs of headings with at most a page number after them."""
    ends = [*(mark.start for mark in marks[1:]), len(text)]
    bare = [
        end - mark.start < len(mark.title) + 26
        or (end - mark.start < 220 and bool(_PAGE_NUMBER.search(text, mark.start + 6, end)))
        for mark, end in zip(marks, ends, strict=False)
    ]
    # The last entry runs on into the preamble, so it shows only by the numbering's starting again after it.
    for index in range(1, len(marks) - 1):
        bare[index] |= all(bare[max(0, index - 3) : index]) and marks[index + 1].major < marks[index].major
    runs = {index + step for index in range(len(marks)) if sum(bare[index : index + 4]) == 4 for step in range(4)}
    return [mark for index, mark in enumerate(marks) if index not in runs]


def _best_sequence(marks: list[_SectionStart]) -> list[_SectionStart]:
    """Return the rising sequence of numbers with the most weight. It leaves out cross-references and inner lists."""
    best: dict[tuple[int, int, str], tuple[float, int]] = {}
    previous: list[int] = []
    styles = {mark.style for mark in marks}
    latest: dict[tuple[int, str], tuple[float, int]] = {}
    for index, mark in enumerate(marks):
        options = [(0.0 if mark.major <= 1 else -2.0, -1)]
        for style in styles:
            cost = 0.0 if style == mark.style or mark.minor else 2.5
            earlier = [(latest.get((mark.major - step, style)), step) for step in (1, 2, 3)]
            earlier += [(best.get((mark.major, mark.minor - step, style)), step) for step in (1, 2, 3)]
            options += [
                (best_earlier[0] - (step - 1) * 0.9 - cost, best_earlier[1])
                for best_earlier, step in earlier
                if best_earlier
            ]
            if mark.minor == 1 and mark.title and (again := latest.get((mark.major, style))):
                options.append((again[0] - 4, again[1]))  # sub-sections that count from 1 a second time
        score, link = max(options)
        previous.append(link)
        entry = (score + mark.weight, index)
        # A sub-section carries on its parent's style, so that "ARTICLE II" may follow "1.4".
        if mark.minor and link >= 0:
            marks[index] = mark = replace(mark, style=marks[link].style)
        if entry[0] > best.get((mark.major, mark.minor, mark.style), (-9, 0))[0]:
            best[mark.major, mark.minor, mark.style] = entry
        if entry[0] > latest.get((mark.major, mark.style), (-9, 0))[0]:
            latest[mark.major, mark.style] = entry
    chain, index = [], max(best.values(), default=(0, -1))[1]
    while index >= 0:
        chain.append(marks[index])
        index = previous[index]
    return chain[::-1]


def _numbered(text: str, marks: list[_SectionStart], body_end: int) -> Iterator[Provision]:
    """A section for each top-level number, and for each sub-section that has a heading of its own."""
    parent, major, open_title = "", None, ""
    bare_heading: int | None = None
    for mark, end in zip(marks, [*(mark.start for mark in marks[1:]), body_end], strict=True):
        top = mark.major != major
        if top:
            parent, major = ("" if mark.minor else mark.title), mark.major
        if top and not mark.minor and end - mark.start < len(mark.title) + 20 and end != body_end:
            bare_heading = (
                mark.start if bare_heading is None else bare_heading
            )  # a bare heading goes with the sub-section under it
            continue
        if top or mark.title or bare_heading is not None or open_title:
            own = mark.title if mark.minor else ""
            yield Provision(
                mark.start if bare_heading is None else bare_heading, 0, mark.title or parent, parent if own else ""
            )
            open_title, bare_heading = own, None
        if not mark.minor or not mark.title:
            yield from _lettered(text, mark.start + len(mark.title) + 3, end, parent)


def _lettered(text: str, start: int, end: int, parent: str) -> Iterator[Provision]:
    """Sub-sections such as "(c) Governing Law. ..."."""
    for match in _LETTERED.finditer(text, start, end):
        heading = _TITLE_CASE.match(text, match.end(), match.end() + 120)
        starts_paragraph = re.search(r"(?:[.:]\W?\s?|\n)$", before(text, match.start(1), 4))
        if not (heading and starts_paragraph and text.startswith((".", ":"), heading.end())):
            continue
        abbreviated = re.search(r"(?i)\b(?:inc|co|corp|ltd|[a-z])$", heading[0])
        if len(heading[0]) > 3 and end - heading.end() > 40 and not abbreviated:
            yield Provision(match.start(1), 0, one_line(heading[0]), parent)


def _unnumbered(text: str, end: int) -> Iterator[Provision]:
    """Headings on lines of their own or, failing those, paragraphs."""
    lines = [
        match for match in _OWN_LINE.finditer(text, 200, end) if _heading(text, match.start(1)) == match[1].rstrip(".:")
    ]
    lines = [match for match in lines if re.search("[a-z]{3} [a-z]", text[match.end() : match.end() + 80])]
    if len(lines) >= 2:
        yield from (Provision(match.start(1), 0, match[1].rstrip(".:")) for match in lines)
        return
    start = 0
    for gap in re.compile(r"(?<=[.:])\n\n").finditer(text, 0, end):
        if gap.start() - start > 200 and gap.end() < end and not text.startswith(("WHEREAS", "NOW"), gap.end()):
            start = gap.end()
            heading = _TITLE_CASE.match(text, start, start + 80)
            yield Provision(start, 0, one_line(heading[0]) if heading else "")


def _attachments(text: str, start: int, *, signed: bool) -> Iterator[Provision]:
    """Schedules and the like. A heading repeated on each page opens only one."""
    last, heading_end = None, None
    for word in _ATTACHMENT_WORD.finditer(text, start):
        lead = re.search(r"(?i)(?:(?:amended|revised)(?: and restated)? |fee )?$", before(text, word.start(), 22))
        begin = word.start() - len(lead[0] if lead else "")
        match = ATTACHMENT.match(text, begin)
        if not match or (
            begin < 200 and not signed and match["word"].lower() == "exhibit" and not (match["letter"] or "").isalpha()
        ):
            continue
        own_line = begin == 0 or text[begin - 1] == "\n"
        shouted = (
            signed
            and match[0].isupper()
            and not re.search(r"(?i)\b(?:on|in|to|this|and|of)\s$", before(text, begin, 6))
        )
        running_on = re.match(
            r"[,.)]\s+[a-z]|[,)]|\s(?!to\b)[a-z]|\sto\s[^\n]{0,80}\b(?:is|shall)\b|\.\n",
            text[match.end() : match.end() + 100],
        )
        wrapped = re.search(r"[a-z,]\s(?:on|in|to|as|and|attached)\n$", before(text, begin, 14))
        if (own_line or shouted) and not running_on and not wrapped and one_line(match[0]).lower() != last:
            if heading_end is not None and not match["letter"] and not text[heading_end:begin].strip(" \n\t-–—:."):
                continue  # "Fee Schedule" under "SCHEDULE C" is that schedule's title
            last, heading_end = one_line(match[0]).lower(), match.end()
            yield Provision(begin, 0, one_line(f"{match[0]} {_subtitle(text, match.end())}"), attachment=True)


def _subtitle(text: str, start: int) -> str:
    """The line that says what an attachment holds, past any "to the Custody Agreement between ..."."""
    for line in re.split(r"[\n\t]+", text[start : start + 400])[:5]:
        line = line.strip(" -–—:.")
        if line and not re.match(r"(?i)(?:to|dated|between|and|as of|effective)\b|.*\b(?:agreement|contract)$", line):
            return _heading(f"{line}\n", 0)
    return ""
