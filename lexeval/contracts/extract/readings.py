"""Facts that a model reads. One counts only if the contract supports it, and it never replaces what the rules read."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from datetime import date
from typing import Any

from lexeval.contracts.extract.calendar import ORDINAL, find_dates, find_periods, number
from lexeval.contracts.extract.facts import Extracted
from lexeval.contracts.extract.law import places_named
from lexeval.contracts.extract.organisations import is_organisation
from lexeval.contracts.extract.parties import role_of
from lexeval.contracts.extract.preamble import Named, can_be_party
from lexeval.contracts.extract.quotations import find_quotation
from lexeval.contracts.extract.term import read_term
from lexeval.contracts.names import same_name
from lexeval.contracts.records import Contract, Party, Passage, Period, Stated, value_of
from lexeval.documents.patterns import one_line

Readings = Mapping[str, Any]
"""By fact, a model's `value` and `quote` as it gave them."""

_DATES = {"dated_date": "dated", "effective_date": "effective", "master_date": "master"}
_ONE = {Period(1, "year"): r"annual|year", Period(1, "month"): r"month"}


@dataclass(frozen=True, slots=True)
class Dispute:
    """A fact that a model reads differently from the rules, with the passage that the model quoted."""

    contract_id: str
    source: str
    fact: str
    by_rules: str
    by_model: str
    passage: Passage

    def __str__(self) -> str:
        return (
            f"Check the {self.fact.replace('_', ' ')} of {self.source}. The rules read {self.by_rules}, but a model "
            f"reads {self.by_model}, from “{one_line(self.passage.text)}”."
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the dispute as plain values."""
        return asdict(self)


def facts_of_kind(contract: Contract | Extracted) -> list[str]:
    """Return the facts that a signed contract of this kind may state."""
    if contract.kind == "other" or contract.unsigned:
        return []
    if contract.kind == "master":
        return ["dated_date", "effective_date", "term_end", "renewal", "notice", "governing_law", "parties"]
    return ["dated_date", "effective_date", "master_date", "term_end", "parties"]


def null_facts(contract: Contract | Extracted) -> list[str]:
    """The facts that the rules left null and that a contract of its kind may state."""
    term = contract.term
    null = {
        "dated_date": not contract.dates.dated,
        "effective_date": not contract.dates.effective,
        "master_date": not contract.dates.master,
        "term_end": not term.end and term.kind in ("unstated", "fixed", "renews", "renewable"),
        "renewal": not term.renewal and (term.kind == "renews" or not term.renewal_passage),
        "notice": not contract.notice,
        "governing_law": not contract.law,
        "parties": sum(party.found_in != "filing" for party in contract.parties) < 2,
    }
    return [fact for fact in facts_of_kind(contract) if null[fact] or fact in contract.read_by_model]


def with_readings(contract: Extracted, readings: Readings) -> Extracted:
    """A contract as the rules read it, with each reading that fills a null and holds. `read_by_model` names them."""
    for fact in null_facts(contract):
        reading = readings.get(fact)
        if fact in contract.read_by_model or not isinstance(reading, Mapping):
            continue
        quotation = find_quotation(contract.text, reading.get("quote"))
        if not quotation:
            continue
        if new := _with(contract, fact, reading.get("value"), quotation):
            counted = ["term_end"] if fact in _DATES and new.term.end != contract.term.end else []
            contract = replace(new, read_by_model=(*contract.read_by_model, fact, *counted))
    return contract


def disputes(contract: Contract | Extracted, text: str, readings: Readings) -> dict[str, tuple[str, str, Passage]]:
    """Return the rules' value, the model's value and its quotation, for each fact that the two read differently."""
    missing = null_facts(contract)
    disputed = {}
    for fact in facts_of_kind(contract):
        reading = readings.get(fact)
        if fact in missing or not isinstance(reading, Mapping):
            continue
        quotation = find_quotation(text, reading.get("quote"))
        if not quotation:
            continue
        values = _differing_values(contract, fact, one_line(str(reading.get("value"))), quotation.text)
        if values:
            by_rules, by_model = values
            disputed[fact] = (str(by_rules or "none"), str(by_model), quotation)
    return disputed


def _differing_values(
    contract: Contract | Extracted, fact: str, value: str, quote: str
) -> tuple[object, object] | None:
    """Return the rules' value and the model's, if the quotation states the model's and the two differ."""
    if fact in _DATES:
        stated, day = value_of(getattr(contract.dates, _DATES[fact])), _day(value, quote)
        return (stated, day) if day and day != stated else None
    if fact == "governing_law":
        law = _law(value, quote)
        return (value_of(contract.law), law) if law and law != value_of(contract.law) else None

    term = contract.term
    period = _period(value, quote)
    if fact in ("notice", "renewal"):
        known = value_of(contract.notice) if fact == "notice" else term.renewal
        agrees = known and period and known.delta == period.delta
        return (known, period) if period and not agrees else None
    if fact != "term_end":
        return None
    if period and term.months and period.months == term.months:
        return None
    start = value_of(contract.dates.effective or contract.dates.dated)
    end = start + period.delta if start and period else _day(value, quote)
    # A term of one year from 1 January is said to end on 31 December as well as on 1 January.
    if not end or (term.end and abs((end - term.end).days) <= 1):
        return None
    return term.end, end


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
        return day if any(day in (each.value, each.day_first) for each in written) else None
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
