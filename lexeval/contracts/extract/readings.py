"""Facts that a model reads where the rules found none. One counts only if the contract bears it out."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any

from lexeval.contracts.extract.calendar import ORDINAL, find_dates, find_periods, number
from lexeval.contracts.extract.facts import Extracted
from lexeval.contracts.extract.law import places_named
from lexeval.contracts.extract.organisations import is_organisation
from lexeval.contracts.extract.parties import role_of
from lexeval.contracts.extract.patterns import passage
from lexeval.contracts.extract.preamble import Named, can_be_party
from lexeval.contracts.extract.term import read_term
from lexeval.contracts.names import same_name
from lexeval.contracts.records import Contract, Party, Passage, Period, Stated, value_of
from lexeval.documents.patterns import one_line

Readings = Mapping[str, Any]
"""By fact, a model's `value` and `quote` as it gave them."""

_DATES = {"dated_date": "dated", "effective_date": "effective", "master_date": "master"}
_SHORTEST_QUOTE, _LONGEST_QUOTE = 8, 1500
_ONE = {Period(1, "year"): r"annual|year", Period(1, "month"): r"month"}


def null_facts(contract: Contract | Extracted) -> list[str]:
    """The facts that the rules left null and that a contract of its kind may state."""
    term, master = contract.term, contract.kind == "master"
    null = {
        "dated_date": not contract.dates.dated,
        "effective_date": not contract.dates.effective,
        "master_date": not master and not contract.dates.master,
        "term_end": not term.end and term.kind in ("unstated", "fixed", "renews", "renewable"),
        "renewal": master and not term.renewal and (term.kind == "renews" or not term.renewal_passage),
        "notice": master and not contract.notice,
        "governing_law": master and not contract.law,
        "parties": sum(party.found_in != "filing" for party in contract.parties) < 2,
    }
    if contract.kind == "other" or contract.unsigned:
        return []
    return [fact for fact, is_null in null.items() if is_null or fact in contract.read_by_model]


def with_readings(contract: Extracted, readings: Readings) -> Extracted:
    """A contract as the rules read it, with each reading that fills a null and holds. `read_by_model` names them."""
    for fact in null_facts(contract):
        reading = readings.get(fact)
        if fact in contract.read_by_model or not isinstance(reading, Mapping):
            continue
        quotation = _find(contract.text, reading.get("quote"))
        if not quotation:
            continue
        if new := _with(contract, fact, reading.get("value"), quotation):
            counted = ["term_end"] if fact in _DATES and new.term.end != contract.term.end else []
            contract = replace(new, read_by_model=(*contract.read_by_model, fact, *counted))
    return contract


def _find(text: str, quote: object) -> Passage | None:
    """Where a quotation stands, whatever its line breaks, case, and style of quotation marks and dashes."""
    words = quote.strip(' \n"“”.…').split() if isinstance(quote, str) else []
    if not _SHORTEST_QUOTE <= len(" ".join(words)) <= _LONGEST_QUOTE:
        return None
    rule = r"\s+".join(map(re.escape, words))
    rule = re.sub(r"\\-|[–—]", "[-–—]", re.sub("[\"“”'‘’]", "[\"“”'‘’]", rule))
    match = re.search(rf"(?<![^\W_]){rule}(?![^\W_])", text, re.IGNORECASE)
    return match and passage(text, *match.span())


def _with(contract: Extracted, fact: str, value: object, quotation: Passage) -> Extracted | None:
    if fact == "parties":
        return _with_parties(contract, value if isinstance(value, list) else [value], quotation)
    value, term = one_line(str(value or "")), contract.term
    if fact in _DATES:
        return _with_date(contract, _DATES[fact], value, quotation)
    if fact == "governing_law":
        law = _law(value, quotation.text)
        return replace(contract, law=Stated(law, quotation)) if law else None
    period = _period(value, quotation.text)
    if fact == "notice":
        return replace(contract, notice=Stated(period, quotation)) if period else None
    if fact == "renewal":
        renewing = replace(term, kind="renews", renewal=period, renewal_passage=quotation)
        return replace(contract, term=renewing) if period else None
    # Where the rules saw a period and gave no end, it runs from an undated event.
    start = None if term.passage else value_of(contract.dates.effective or contract.dates.dated)
    end = start + period.delta if start and period else _day(value, quotation.text)
    kind = "fixed" if term.kind == "unstated" else term.kind
    months = period.months if period else term.months
    return replace(contract, term=replace(term, kind=kind, end=end, months=months, passage=quotation)) if end else None


def _with_date(contract: Extracted, name: str, value: str, said: Passage) -> Extracted | None:
    day, dated = _day(value, said.text), value_of(contract.dates.dated)
    if name == "effective" and value == str(dated) and re.search(r"(?i)effect|force|commenc|begin|start", said.text):
        day = day or (None if find_dates(said.text) else dated)  # "takes effect when signed"
    if not day:
        return None
    dates = replace(contract.dates, **{name: Stated(day, said)})
    if contract.kind == "master":
        dates = replace(dates, master=dates.effective or dates.dated)
    if contract.term.end:
        return replace(contract, dates=dates)
    return replace(
        contract, dates=dates, term=read_term(contract.text, find_dates(contract.text), dates, contract.kind)
    )


def _day(value: str, quote: str) -> date | None:
    """A date, if the quotation has it or, in a spelling that the rules do not know, its year and its day."""
    try:
        day = date.fromisoformat(value)
    except ValueError:
        return None
    if written := find_dates(quote):
        return day if day in {each.value for each in written} else None
    numbers = {number(each) for each in re.findall(rf"(?i)\d{{1,4}}|{ORDINAL}", quote)}
    return day if day.day in numbers and {day.year, day.year % 100} & numbers and 1900 <= day.year < 2100 else None


def _period(value: str, quote: str) -> Period | None:
    period = next((period for _, period in find_periods(value, 0, len(value))), None)
    if written := [each for _, each in find_periods(quote, 0, len(quote))]:
        return next((each for each in written if period and each.delta == period.delta), None) or _one(period, quote)
    return _one(period, quote)


def _one(period: Period | None, quote: str) -> Period | None:
    """One year or month, where the quotation says so without a number: "annually", "from month to month"."""
    for match, _ in reversed(list(find_periods(quote, 0, len(quote)))):
        quote = quote[: match.start()] + quote[match.end() :]
    return period if period in _ONE and re.search(_ONE[period], quote, re.IGNORECASE) else None


def _law(value: str, quote: str) -> str | None:
    if listed := places_named(value):
        return listed[0] if listed[0] in places_named(quote) else None
    return value if value[:1].isupper() and len(value) < 60 and value.lower() in one_line(quote).lower() else None


def _with_parties(contract: Extracted, names: list[Any], quotation: Passage) -> Extracted | None:
    parties = list(contract.parties)
    for name in (one_line(name) for name in names if isinstance(name, str)):
        match = re.search(r"\s+".join(map(re.escape, name.split())), quotation.text, re.IGNORECASE)
        named = match and (is_organisation(name) or name.istitle()) and can_be_party("", 0, name)
        if match and named and not any(same_name(name, party.name) for party in parties):
            role = role_of(
                Named(name, 0, 0, quotation.text[match.end() :].partition(")")[0]),
                "custod" in (contract.title or "").lower(),
            )
            parties.append(Party(one_line(match[0]), role, "preamble", quotation))
    return replace(contract, parties=tuple(parties)) if len(parties) > len(contract.parties) else None
