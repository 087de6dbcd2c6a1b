"""What a contract's text leaves in doubt before any rule reads it: missing pages, open options and numeric dates."""

from dataclasses import replace
from datetime import date

from lexeval.contracts.extract.calendar import find_dates
from lexeval.contracts.extract.patterns import passage
from lexeval.contracts.records import Dates, Stated, Term, value_of
from lexeval.documents.marks import UNTICKED
from lexeval.documents.unread import PLACEHOLDER, unread_message

_MOST_DATES_SHOWN = 5


def reading_warnings(text: str) -> list[str]:
    """Name the parts of a contract that were not read, and give both readings of each date that is in doubt."""
    warnings = []
    if missing := unread_message(text):
        warnings.append(f"{missing} Until then, its facts come from the rest of the document.")
    doubtful = {text[each.start : each.end]: each for each in find_dates(text) if each.day_first}
    readings = [f"{written} is {each.value} or {each.day_first}" for written, each in doubtful.items()]
    if readings:
        warnings.append(
            f"{'; '.join(readings[:_MOST_DATES_SHOWN])}. The contract does not show whether the day or the month "
            "comes first, so a fact that depends on such a date is left empty."
        )
    return warnings


def agreed_facts(first: tuple[Dates, Term], second: tuple[Dates, Term]) -> tuple[Dates, Term]:
    """Keep the dates and the term's end that are the same in two readings of a contract."""
    (dates, term), (other_dates, other_term) = first, second
    agreed: dict[str, Stated[date] | None] = {}
    for name in ("dated", "effective", "master"):
        stated = getattr(dates, name)
        agreed[name] = stated if value_of(stated) == value_of(getattr(other_dates, name)) else None
    if term.end != other_term.end:
        term = replace(term, end=None, unexplained=term.unexplained or term.passage)
    return Dates(**agreed), term


def doubt_reason(term: Term) -> str:
    """Say why a term's `unexplained` passage has to be read by a person."""
    words = term.unexplained.text if term.unexplained else ""
    if PLACEHOLDER.search(words):
        return "a part of it could not be read"
    if UNTICKED in words:
        return "its term is in an option that is not ticked"
    if not term.end and term.unexplained == term.passage and term.kind == "fixed":
        return "its end date is unclear"
    return "its renewal wording is unclear"


def with_gaps(text: str, term: Term) -> Term:
    """Leave a term for a person to check if a part that was not read, or an option that is not ticked, could set it."""
    if term.unexplained:
        return term
    if gap := PLACEHOLDER.search(text):
        return replace(term, unexplained=passage(text, gap.start(), gap.end()))
    for source in (term.passage, term.renewal_passage):
        if source and UNTICKED in text[max(0, source.start - 3) : source.end]:
            return replace(term, unexplained=source)
    return term
