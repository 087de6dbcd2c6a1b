"""What an amendment tells its agreement to do. All that is neither understood nor a formality is kept, unread."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from lexeval.contracts.amended.grammar import VERBS, Edit, Span, Symbols
from lexeval.contracts.amended.pointers import Pointer
from lexeval.contracts.amended.records import Instrument
from lexeval.contracts.amended.sentences import Stretch, sentences
from lexeval.contracts.extract.calendar import find_dates
from lexeval.contracts.records import Clause
from lexeval.documents.patterns import one_line, pattern
from lexeval.documents.sections import ATTACHMENT

UNREAD = "its wording is not a plain instruction to replace, add or delete"
_LIMITED = "it holds only for some funds, times or cases"
_LONGEST = 3000
_HEADING = re.compile(r"(?:(?:[A-Z\d(\x01][^\s:]*|of|and|or|to|the|for|in|on|no|&|[–-])(?:\s|$)){1,12}")
_VERB = pattern(r"\b(?:is|are|shall|will|be|reads?|means)\b")
_FORMALITY = pattern(
    r"\b(?:all else|all other (?:respects|terms|provisions)|everything else|nothing else|no other|counterparts?|"
    r"capitali[sz]ed|ratif|except as (?:\w+ ){0,2}(?:amended|modified|provided|set|changed|stated)|save as|"
    r"otherwise (?:unchanged|unaffected|remains?|stands)|remains? (?:unchanged|unaffected|the same)|"
    r"(?:remaining|other) (?:terms|provisions)|rest of the|signature page|intentionally (?:left )?blank|"
    r"entire agreement|in full force and effect\.|please (?:sign|indicate|acknowledge|confirm))|"
    r"^(?:\w+ ){0,4}?this (?:\w+ ){0,2}(?:amendment|letter|addendum)\b"
    r"(?![^.]*\b(?:fees?|reduce|increase|lower|raise|waive|change|extend|replac|"
    r"delet|add)s?\b)|"
    r"\b(?:conflict|inconsisten)\w+ between|^\W*(?:page )?\d*\W*$"
)
_CLOSING = pattern(
    r"\bthis (?:\w+ )?amendment\b|^(?:in )?all (?:else|other (?:respects|terms|provisions))|^everything else|"
    r"^(?:except|save) as [^.]{0,40}(?:amended|modified|hereby|above)"
)
_RECITAL = pattern(r"whereas|(?:now,? )?therefore|witnesseth")
_OPERATIVE = pattern(
    r"\b(?:is|are|be) (?:\w+ ){0,2}(?:amended|modified|deleted|replaced|struck|stricken|restated|added|removed|"
    r"inserted|"
    r"revised|changed|extended|reduced|increased|lowered|raised|superseded|renumbered|substituted)\b|now reads\b"
)
PRICE = pattern(r"[$€£%]|\bbasis points?\b|\bper ?cent")
_LEAD_IN = pattern(r"\b(?:agrees?d?|amend\w*|modif\w+)\b.*(?:follows|following \w+|below)[:.]$|\bagreed?(?: that)?:$")
_LIMIT = pattern(
    r"\b(?:only|solely|exclusively|(?:with respect|as) to (?!the agreement|section)|until|during|for the period|"
    r"subject to|"
    r"conditional|if|unless|upon (?!execution))\b"
)
_LIMITS_THE_LAST = pattern(
    r"(?:this|these|that|such|the (?:foregoing|above|new|reduced))\b(?: \w+){0,2} (?:shall |will )?(?:not )?"
    r"(?:only )?(?:appl|laps|expir|ceas|take|become|is effective|be effective|holds?)"
)
_FROM_DAY = pattern(
    r",? ?\b(?:(?:effective|with effect|beginning|commencing|starting)(?: (?:as )?(?:of|on|from|and after|at)\b)*|"
    r"as (?:of|from)|(?:from|on) and after|^from) (?:the )?"
)
_TODAY = pattern(
    r"(?:date (?:hereof|of this amendment|first (?:\w+ ){1,3}above)|(?:amendment )?effective date"
    r"(?: of this amendment)?|"
    r"immediately|today)\b"
)
_A_LIST = re.compile(r"[Ff]und|[Pp]ortfolio|ETF|series|Appendi|Schedule|Exhibit|Annex|Attachment")
_TAKES_OFF = re.compile(
    r"(?i)remov|delet|omit|stri[kc]|struck|longer|ceas|replac|substitut|supersed|restat|place\sof|read|"
    r"(?:is|are|be)\s+(?:\w+\s+)?(?:amended|updated|revised|modified)"
)
_RENUMBERS = pattern(r"re-?number|re-?letter|re-?designat")
_GOES_ON = pattern(r"(?:following|follows|below|read|reads|with|by)(?: \w+){0,12}?(?::|(?<=follows)\.?)$|:$")


@dataclass(frozen=True, slots=True)
class Instruction:
    """A stretch of an amendment: its edits or, with none, the `problem`. `subject` is the heading over it."""

    span: Span
    day: date | None
    subject: str
    targets: Sequence[Pointer]
    edits: Sequence[Edit] = ()
    problem: str = ""
    agreements: Sequence[str] = ()
    renumbers: bool = False


@dataclass(slots=True)
class _Scope:
    """What the sentences of one item take from those before them."""

    day: date | None
    limited: bool = False
    subject: str = ""
    targets: Sequence[Pointer] = ()
    instructions: list[Instruction] = field(default_factory=list)


def instructions(amendment: Instrument) -> list[Instruction]:
    """An amendment's instructions, in its own order."""
    text = amendment.text
    body = list(sentences(text[: _attachments_at(amendment)]))
    scopes = [whole := _Scope(amendment.day)]
    at, item, opened = 0, 0, False
    while at < len(body):
        sentence, at = body[at], at + 1
        if sentence.item and sentence.item != item:
            item, opened = sentence.item, True
            scopes.append(_Scope(whole.day, whole.limited))
        scope = scopes[-1]
        day, words = _dated(sentence.words[:_LONGEST], scope.day)
        if _RECITAL.match(words) and not _LEAD_IN.search(words) and "therefore" not in words[:20].lower():
            continue
        phrase = Symbols(text, sentence.start, words, scope.subject)
        may_head = sentence.is_numbered or (opened and sentence.opens_line and not scope.instructions)
        if may_head and _HEADING.fullmatch(words.rstrip(".:")) and not _VERB.search(words):
            scope.subject = one_line(text[sentence.start : sentence.end]).rstrip(".:")
            scope.targets = phrase.targets or scope.targets
            continue
        payload, after = _payload(body, at, item, text) if _GOES_ON.search(words) else (None, at)
        edits = phrase.edits(scope.targets, payload) if len(sentence.words) <= _LONGEST else None
        operative = bool(edits or _OPERATIVE.search(words) or PRICE.search(words))
        if _LEAD_IN.search(words) and not edits and not (payload and phrase.targets):
            scope.day, scope.targets, opened = day, phrase.targets or scope.targets, True
            scope.limited |= bool(_LIMIT.search(words.rpartition("acknowledged")[2])) or phrase.names_a_fund
            continue
        if not edits and (_is_formality(words, phrase) or not (opened or operative)):
            continue
        opened, at = True, after
        span = (sentence.start, body[at - 1].end)
        own = Instruction(span, day, scope.subject, phrase.targets or scope.targets, agreements=phrase.agreements)
        _enter(scope, replace(own, renumbers=bool(_RENUMBERS.search(words))), edits, words)
    return [each for scope in scopes for each in scope.instructions]


def _enter(scope: _Scope, own: Instruction, edits: Sequence[Edit] | None, words: str) -> None:
    last = scope.instructions[-1] if scope.instructions else None
    if edits:
        scope.instructions.append(replace(own, problem=_LIMITED) if scope.limited else replace(own, edits=edits))
    elif last and _LIMITS_THE_LAST.match(words):
        scope.instructions[-1] = replace(
            last, span=(last.span[0], own.span[1]), edits=(), problem=last.problem or _LIMITED
        )
    elif last and last.problem and own.span[0] - last.span[1] < 10 and own.targets == scope.targets:
        scope.instructions[-1] = replace(
            last, span=(last.span[0], own.span[1]), renumbers=last.renumbers or own.renumbers
        )
    else:
        scope.instructions.append(replace(own, problem=UNREAD, targets=own.targets or (last.targets if last else ())))


def _attachments_at(amendment: Instrument) -> int:
    """Where the attachments start. One that a colon leads into is part of the instruction."""
    starts = (clause.passage.start for clause in attachments(amendment))
    return next((start for start in starts if not amendment.text[:start].rstrip().endswith(":")), len(amendment.text))


def attachments(instrument: Instrument) -> Iterator[Clause]:
    """A contract's schedules and the like."""
    return (clause for clause in instrument.clauses if clause.passage.start and ATTACHMENT.match(clause.text))


def may_remove_funds(text: str) -> bool:
    """Whether an amendment has an instruction about a fund or a list. It takes a fraction of the time to read one."""
    parts = re.split(r"[.:]\s", text)
    return any(_A_LIST.search(part) and _TAKES_OFF.search(part) for part in parts)


def _is_formality(words: str, phrase: Symbols) -> bool:
    return bool(_FORMALITY.search(words)) and not phrase.targets and not PRICE.search(words)


def _dated(words: str, day: date | None) -> tuple[date | None, str]:
    """The day from which a sentence says that it holds, and the sentence with those words blanked out."""
    for lead in _FROM_DAY.finditer(words):
        dates = {mention.start: mention for mention in find_dates(words)}
        mention = dates.get(lead.end()) or dates.get(lead.end() - len("the "))
        if end := mention.end if mention else (today := _TODAY.match(words, lead.end())) and today.end():
            if mention and re.search(r"(?i)(?:dated|made|into)\s*$", words[: lead.start()]):
                continue
            return mention.value if mention else day, words[: lead.start()] + " " * (end - lead.start()) + words[end:]
    return day, words


def _payload(body: Sequence[Stretch], first: int, item: int, text: str) -> tuple[Span | None, int]:
    """The unquoted text after a colon, and the sentence after it. It ends where the amendment speaks again."""
    end = first
    for end in range(first, len(body) + 1):
        if end == len(body) or (
            end > first and body[end].item == item + 1 and item and not _continues(body, first, end)
        ):
            break
        words = body[end].words[:_LONGEST]
        if _CLOSING.search(words) or _instructs(text, body[end].start, words):
            while end > first and _HEADING.fullmatch(body[end - 1].words.rstrip(".:")) and body[end - 1].is_numbered:
                end -= 1
            break
    return ((body[first].lead, body[end - 1].end), end) if end > first else (None, first)


def _instructs(text: str, start: int, words: str) -> bool:
    operative = _OPERATIVE.search(words)
    if not (operative or VERBS.search(words)):
        return False
    phrase = Symbols(text, start, words)
    return bool((operative and phrase.targets) or phrase.edits([Pointer("it")], (0, 0) if words[-1] == ":" else None))


def _continues(body: Sequence[Stretch], first: int, at: int) -> bool:
    """Whether a number such as 2.2 goes on from the new text's own 2.1, rather than opening the next item."""
    return body[first].item == body[at].item and body[at].start - body[at].lead > len("2. ") + 1
