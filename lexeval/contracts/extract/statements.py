"""The sentences in which a contract speaks of itself or of its term."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lexeval.contracts.extract.calendar import NUMBER
from lexeval.contracts.extract.patterns import CLOSE_QUOTE, OPEN_QUOTE, Keywords, sentence_end, sentence_start
from lexeval.documents.patterns import before, pattern

# The subjects of a sentence about the term: "this Custody Agreement", "the initial term of this Agreement".
THIS = (
    r"(?:(?:this|the) (?:(?:(?!term\b)[\w-]+ ){0,4}?|(?:(?-i:[A-Z][a-z])[\w-]+,? (?:and )?){4,7}?)"
    r"(?:agreement|contract)|"
    r"this (?:(?:\w+ )?amendment|addendum|distributorship|(?:sub)?lease|licen[cs]e|(?-i:[A-Z]{3,5}))\b)"
)
_ASIDE = r"(?: ?\([^()]{0,90}\)|,[^.;]{0,140}?,| and [^.;,]{0,70}?| hereof| hereunder| automatically| granted here\w+)"
_THE_TERM = (
    rf"(?:(?:the|its|an?) {OPEN_QUOTE}?)?(?:(?:initial|original|primary) )?(?:term|duration|period|validity)"
    rf"{CLOSE_QUOTE}?(?: ?\([^()]{{0,40}}\))? (?:of|for|under) (?:{THIS}|this \w+)",
    rf"the terms of {THIS}(?= (?:shall|will) be (?:for )?{NUMBER}\b)",  # a common slip for "term"
    r"the period of (?:service|cooperation|performance)",
    rf"the (?:cooperation|service|agreement|contract|licen[cs]e|validity) (?:period|term)(?: under {THIS})?",
    r"the (?:initial )?term of (?:[\w'’]+ ){0,2}(?:appointment|engagement|employment|services|licen[cs]e|franchise|"
    rf"sponsorship|cooperation)(?: granted)?(?: (?:under|pursuant to|by) {THIS}| herein)?",
    rf"(?:the|its|an?) {OPEN_QUOTE}?(?:(?:initial|original|primary|current|contract|agreement) )?term\b",
    rf"(?<={OPEN_QUOTE})(?:(?:initial|contract|agreement) )?(?:term|(?<=contract\s)period)",
    r"(?:expiration|expiry|termination|end) date",
    r"term(?= ?:)",
)
_PREDICATE = (
    rf"{_ASIDE}{{0,2}}(?: ?:| (?:shall|will|is|means?|has|commences|begins|becomes|continues|remains|expires|"
    r"terminates|ends|lasts|takes|comes|runs|covers)\b)"
)
_STATEMENT = pattern(
    rf"\b(?:(?P<term>{'|'.join(_THE_TERM)}){CLOSE_QUOTE}?|{THIS}|(?:appointment|engagement) hereunder|"
    rf"licen[cs]e (?:hereby )?granted){_PREDICATE}"
)
# Most of a contract's "Agreement"s are no subject. Seeing that first spares the costly search around them.
_MAY_BE_SUBJECT = pattern(rf"\w*(?: period)?{CLOSE_QUOTE}?(?:{_PREDICATE}|(?: ?\([^()]{{0,40}}\))? (?:of|for|under) )")
_ENGAGEMENT = pattern(
    r"\b(?:hereby (?:appoints|engages|retains)|is (?:hereby )?(?:appointed|engaged)|"
    r"agrees? to (?:appoint|employ|engage)|"
    r"(?:hereby|agrees? to|parties) (?:extend|renew|terminate)s? the (?:term|agreement))\b"
)
_ENGAGEMENT_WORD = Keywords(r"appoint|engage|retain|extend|renew|to employ|terminate(?= the [Aa]gr)")
_IT_SHALL = pattern(r"\.? It (?:shall|will)\b", case=True)
# Parts of words that a subject holds, which are quick to scan for.
_KEYWORD = Keywords(
    r"greement|GREEMENT|ontract|ONTRACT|mendment|Term\b|term\b|TERM\b|uration|ion [Dd]ate|iry [Dd]ate|nd [Dd]ate|"
    r"ment hereunder|e granted|y granted|his [A-Z]{3}|his Dis|his Subl|his L[ei]|his Add|ion [Pp]eriod|ice [Pp]eriod|"
    r"nse [Pp]eriod|ity [Pp]eriod|ent [Pp]eriod"
)
# A heading, and then no sentence but only the period: "2. Term. Two (2) years from May 1, 2021."
_HEADED = pattern(
    r"(?:Term|TERM|Duration|DURATION)(?i: of (?:the |this )?agreement)?(?:\.| ?[-–—]|(?=[\n\t])) "
    rf"(?=(?i:{NUMBER}(?: ?\(\d+\))?[\s-](?:year|month))|From\b|Commencing|Beginning|Until|Through|"
    rf"[A-Z][a-z]+ \d\d?, \d{{4}})",
    case=True,
)
NAMED_TERM = pattern(rf"\([^()]{{0,30}}{OPEN_QUOTE}(?:Initial |Original |Primary )?Term\W?{CLOSE_QUOTE}", case=True)


@dataclass(frozen=True, slots=True)
class Statement:
    """A sentence about the contract, whose subject and verb run from `start` to `verb`; `term` if that is its term."""

    start: int
    verb: int
    end: int
    term: str | None


def find_statements(text: str) -> Iterator[Statement]:
    """Each "This Agreement shall" or "The term is", then each (the "Term"), then each "hereby appoints"."""
    done = 0
    for word in _KEYWORD.finditer(text):
        if word.start() >= done and _MAY_BE_SUBJECT.match(text, word.end()):
            match = _STATEMENT.search(text, max(done, word.start() - 70), word.end() + 260)
            if match and match.start() <= word.end():
                done = match.end()
                end = sentence_end(text, done, 600)
                if carried_on := _IT_SHALL.match(text, end):
                    end = sentence_end(text, carried_on.end())
                yield Statement(match.start(), done, end, match["term"])
    for named in NAMED_TERM.finditer(text):
        start = sentence_start(text, named.start(), 200)
        yield Statement(start, start, named.end(), "term")
    for heading in _HEADED.finditer(text):
        if not re.search(r"\b[a-z]+\s(?:[A-Z]\w+\s)?$", before(text, heading.start(), 30)):
            yield Statement(heading.start(), heading.end(), sentence_end(text, heading.end()), "term")
    for word in _ENGAGEMENT_WORD.finditer(text):
        if match := _ENGAGEMENT.search(text, max(0, word.start() - 12), word.end() + 18):
            end = sentence_end(text, match.end())
            if "terminat" in word[0] or re.search(
                r"(?i)\bfor\s+(?:an?|the)\s+(?:initial\s+)?(?:term|period)|term\s+of\s+th", text[word.end() : end]
            ):
                yield Statement(match.start(), word.start(), end, None)
