"""The trusts and funds that a contract lists in a schedule."""

import re
from collections.abc import Iterator, Sequence

from lexeval.contracts.extract.organisations import is_organisation, tidy_name
from lexeval.contracts.extract.preamble import Named, Preamble
from lexeval.documents.patterns import pattern
from lexeval.documents.sections import ATTACHMENT, Provision

_REFERENCE = pattern(
    r"\b(?:entit(?:y|ies)|funds?|trusts?|series|portfolios?|compan(?:y|ies)|part(?:y|ies)|customers?|clients?|"
    r"registrants?)\b"
    r"[^.;]{0,90}?\b(?:on|in) (?:the )?(?:attached )?(appendix|schedule|exhibit|annex|attachment) [\"“]?"
    r"([A-Z\d][\w-]{0,3})\b"
)
_OF_AGENTS = pattern(
    r"sub-? ?custodian|depositor(?:y|ies)|foreign custod|correspondent|network|authori[sz]ed (?:person|sign)"
)
_OF_FUNDS = pattern(r"\b(?:funds|portfolios|series|trusts|entities)\b")
_FUND_WORD = pattern(r"\b(?:funds?|portfolios?|etfs?|trust|series)\b")
_NOT_A_NAME = pattern(
    r"\b(?:agreement|contract|list|names?|schedule|appendix|exhibit|dated|shall|each|following|fees?|per|covered|"
    r"series of|"
    r"of the funds?)\b|[$%:]"
    r"|^(?:(?:the|and|of|funds?|portfolios?|series|trusts?|participating|additional|new)\b[\s/(),s]*)+$"
)
_FUND_LINE = re.compile(r"[^\t]{5,100} (?:Fund|Portfolio|ETF)(?: [IVX]{1,4})?(?:\t|$)", re.IGNORECASE)
_CELL = re.compile(r"[^\n\t;•]+")
_MARGINS = re.compile(
    r"(?:\(?\w{1,3}[.)]\s|[-*·o]\s)?\s*(.*?)(?:,?\s+(?:on behalf of|an? [A-Z]\w+ \w+|a series).*|\s*\([^()]*\)|"
    r"[*†\s,:]+)?$"
)
_BETWEEN_FUNDS = re.compile(
    r"(?<=\bFund|\bFUND),?\s(?:and\s)?(?=[A-Z]|i[A-Z])|(?:(?<=\bPortfolio)|(?<=\bETF)),?\s(?=[A-Z]|i[A-Z])"
)


def read_schedules(text: str, preamble: Preamble, sections: Sequence[Provision], *, fund_side: bool) -> Iterator[Named]:
    """Names from the schedules that the preamble points at and, if a fund is on one side, from its list of funds."""
    pointed_at = _references(text, preamble.start, preamble.end)
    mentioned = _references(text, 0, min(len(text), preamble.end + 4000)) if fund_side else set()
    for section in sections:
        heading = ATTACHMENT.match(text, section.start) if section.attachment else None
        if not heading or _OF_AGENTS.search(section.title):
            continue
        name = (heading["word"].lower(), (heading["letter"] or "").lower())
        if name in pointed_at or name in mentioned or (fund_side and _OF_FUNDS.search(section.title)):
            yield from _listed(text, heading.end(), section.end, any_organisation=name in pointed_at)
        elif fund_side and _mostly_funds(text[heading.end() : section.end]):
            yield from _listed(text, heading.end(), section.end, any_organisation=False)


def fund_names(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Split "A Fund B Fund", as text that has lost its line breaks has it, into its names."""
    for joint in _BETWEEN_FUNDS.finditer(text, start, end):
        rest = text[joint.end() : min(end, joint.end() + 120)]
        if (word := _FUND_WORD.search(rest)) and word.start() > 0 and not re.match(r"(?:[IVX]+|Inc\.?|LLC)\b", rest):
            yield start, joint.start()
            start = joint.end()
    yield start, end


def _references(text: str, start: int, end: int) -> set[tuple[str, str]]:
    return {
        (match[1].lower(), match[2].lower())
        for match in _REFERENCE.finditer(text, start, end)
        if not _OF_AGENTS.search(match[0])
    }


def _mostly_funds(schedule: str) -> bool:
    """Whether a schedule that does not say what it holds is a list of funds."""
    lines = [line for line in schedule.splitlines() if line]
    return 3 * sum(bool(_FUND_LINE.match(line)) for line in lines) >= len(lines)


def _listed(text: str, start: int, end: int, *, any_organisation: bool) -> Iterator[Named]:
    for cell in _CELL.finditer(text, start, end):
        if len(cell[0]) < 80 and _OF_AGENTS.search(cell[0]) and not re.search(r"(?i)\b(?:fund|etf)\b", cell[0]):
            return
        for begin, finish in fund_names(text, *cell.span()):
            inner = _MARGINS.match(text, begin, finish) if finish - begin < 200 else None
            if inner and _is_name(name := tidy_name(inner[1]), any_organisation):
                yield Named(name, *inner.span(1), text[inner.end(1) : finish])


def _is_name(name: str, any_organisation: bool) -> bool:
    words = name.split()
    plain = sum(word.islower() and word not in ("of", "and", "the", "for", "ex", "de") for word in words)
    listed = _FUND_WORD.search(name) or (any_organisation and is_organisation(name))
    return bool(listed) and 2 <= len(words) <= 14 and not plain and not _NOT_A_NAME.search(name)
