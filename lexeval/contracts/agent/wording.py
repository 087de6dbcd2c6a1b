"""Telling whether a typed question is one of the fixed ones, or refers to the last answer."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from itertools import islice
from typing import Any

from dateutil.relativedelta import relativedelta

from lexeval.contracts.agent.naming import UnknownNameError, is_part_of, spelling
from lexeval.contracts.agent.queries import Query, Task
from lexeval.contracts.agent.subjects import label_of, respelt
from lexeval.contracts.current import read_day
from lexeval.contracts.extract.calendar import find_dates
from lexeval.contracts.records import Role
from lexeval.contracts.store.reader import Store
from lexeval.documents.numerals import numeral

_OPENING = r"(?:please |can you |could you )*"
_FIND = r"(?:(?:explore|find|list|show|get|give|tell|(?:what|which|who|when) (?:is|are|was|were)|what's) )?(?:me )?"
_ALL = r"(?:all (?:of )?)?(?:the )?"
_NOW = r"(?:(?:current|present|amended|latest) )?"
_CONTRACTS = r"(?:custody )?(?:contracts?|agreements?)"
_CLAUSE = rf"{_NOW}(?:(?:clause|section) (?P<named>.+?)(?= (?:for|in) )|(?P<clause>.+?) (?:clause|section|provision)s?)"
_OF = r" (?:of|for|in|to|with|between|under|across|involving) "
_SUBJECTS: tuple[tuple[Task, str], ...] = (
    ("summarise", rf"(?:summari[sz]e|(?:give me )?(?:a )?summary of) {_ALL}{_CLAUSE}"),
    (
        "compare",
        rf"(?:compare|redline|what (?:has )?changed in|{_FIND}{_ALL}(?:changes to|history of)) {_ALL}{_CLAUSE}",
    ),
    ("master_dates", rf"{_FIND}{_ALL}(?:master (?:agreement )?dates?|dates? of the master {_CONTRACTS})"),
    ("current_term", rf"{_FIND}{_ALL}(?:(?:end of the )?(?:current )?terms?(?: ends?)?|notice (?:deadline|period)s?)"),
    ("termination", rf"{_FIND}{_ALL}{_NOW}(?:termination|expiry|expiration|end|renewal) dates?"),
    ("law", rf"{_FIND}{_ALL}{_NOW}(?:governing|applicable|choice of) laws?"),
    ("masters", rf"{_FIND}{_ALL}(?:masters?|master {_CONTRACTS})"),
    ("funds", rf"{_FIND}{_ALL}{_NOW}funds"),
    ("parties", rf"{_FIND}{_ALL}parties"),
    ("explore", rf"{_FIND}{_ALL}{_CONTRACTS}"),
    ("clause", rf"(?=\w){_FIND}{_ALL}{_CLAUSE}"),
)
_RULES = [(task, re.compile(rf"{_OPENING}{subject}{_OF}(?P<who>.+)", re.IGNORECASE)) for task, subject in _SUBJECTS]
_SENTENCES: tuple[tuple[Task, str], ...] = (
    ("termination", r"when (?:does|do|will|did) (?P<who>.+) (?:terminate|expire|end|renew|run out)"),
    ("current_term", r"(?:by )?when is (?:the )?notice due (?:for|on|under) (?P<who>.+)"),
    ("law", r"(?:what|which|whose)(?: state['’]s)? laws? (?:governs?|appl(?:y|ies) to) (?P<who>.+)"),
    ("law", r"(?:what|which) laws? (?:is|are) (?P<who>.+) (?:governed by|under)"),
    ("funds", r"(?:what|which) funds (?:does|do) (?P<who>.+) cover"),
    ("funds", r"(?:what|which) funds are covered (?:by|under) (?P<who>.+)"),
    ("parties", r"who (?:signed|is (?:a )?party to) (?P<who>.+)"),
)
_ARE_DUE = (
    r"(?:(?:is|are|falls?|comes?) )?(?:coming |falling )?"
    r"(?:due(?: for (?:notice|renewal)| to (?:end|expire|renew))?|up for renewal|"
    r"ends?|ending|expires?|expiring|renews?|"
    r"terminates?|(?:needs?|requires?) (?:a )?notice)"
)
_DUE = re.compile(
    rf"{_OPENING}{_FIND}(?:what['’]s |what |which |is anything )?"
    rf"(?:{_ALL}(?:{_CONTRACTS}|masters|notices?|deadlines) )?"
    rf"(?:(?:of|for|with) (?P<whose>.+?) )?(?:that )?{_ARE_DUE}(?: (?:or|and) {_ARE_DUE})?"
    rf"(?: soon)?(?:{_OF}(?P<who>.+))?",
    re.IGNORECASE,
)
_UNITS = {"day": 1, "week": 7, "month": 30, "quarter": 90, "year": 365}
_COUNTS = {numeral(n, "One").lower(): n for n in range(1, 21)} | {"thirty": 30, "sixty": 60, "ninety": 90}
_WITHIN = re.compile(
    rf" (?:(?:with)?in (?:the (?:next|coming) )?|over the next )(?:(?P<count>\d{{1,5}}|{'|'.join(_COUNTS)}) |an? |)"
    rf"(?P<unit>{'|'.join(_UNITS)})s?\b| (?:in |within )?this (?P<this>month|quarter|year)\b",
    re.IGNORECASE,
)
_MONTHS = str.split("january february march april may june july august september october november december")
_YEAR = r"\b(?:19|20|21)\d\d\b"
_PERIOD = re.compile(
    rf" (?:(?:in|during) (?:the year |(?P<month>{'|'.join(_MONTHS)}),? )?(?P<year>{_YEAR})|(?<!the )next year)"
    rf"(?=$|{_OF})",
    re.IGNORECASE,
)
_AS_OF = re.compile(
    r",? as (?:of|at) (?P<day>[\w ,/-]{5,30})$|^as (?:of|at) (?P<first>[\w ,/-]{5,30}), ", re.IGNORECASE
)
_AS_AMENDED = re.compile(r",? (?:as amended|as it stands|now|today)(?=$|,? (?:of|for|in) ),?", re.IGNORECASE)
_BARE_LABEL = re.compile(
    rf"{_OPENING}(?P<verb>summari[sz]e|compare|find|show|what (?:is|are)) {_ALL}{_NOW}(?P<rest>.+)", re.IGNORECASE
)
_ORDERS = re.compile(rf"{_OPENING}(?:find|show) ", re.IGNORECASE)
_POSSESSIVE = re.compile(
    rf"(?P<verb>{_OPENING}(?:summari[sz]e |compare |{_FIND}))(?P<who>.+)['’]s "
    rf"(?P<what>{_CONTRACTS}|parties|masters?|master {_CONTRACTS}|funds|governing law|current term|"
    rf"notice deadline|\w+ dates?|[\w ]+ clauses?)",
    re.IGNORECASE,
)
_WHOSE = re.compile(
    rf"^(?:{_ALL}(?:current )?terms? of )?(?:{_ALL}(?:master )?{_CONTRACTS}{_OF})?|"
    rf"(?:['’]s?|(?<!\ball)(?<!\bevery)(?<!\bthe)) (?:master )?{_CONTRACTS}$",
    re.IGNORECASE,
)
_THOSE = re.compile(
    rf"{_ALL}(?:(?:those|these|that|this|same|previous)(?: {_CONTRACTS}| ones?)?|them|they|it)", re.IGNORECASE
)
_OF_THOSE = re.compile(rf"(?:explore|list|show) {_THOSE.pattern}", re.IGNORECASE)
_EVERYTHING = re.compile(rf"(?:the |this )?(?:whole )?store|(?:all|every) (?:the )?{_CONTRACTS}", re.IGNORECASE)
_ROLE = re.compile(r"(?:the )?(fund|trust|custodian|party):? (.+)", re.IGNORECASE)
_AND = re.compile(r",? (?:and|with|at) ", re.IGNORECASE)
_REFERS = re.compile(
    r"\b(?:those|these|them|they|their|it|its|same|previous|above)\b"
    r"|\b(?:that|this|last) (?:one|answer|contract|agreement)\b|^(?:and|now|what about|how about)\b",
    re.IGNORECASE,
)
_QUOTES = "\"'“”‘’"
_MOST_SPLITS = 4
_LONGEST_SUBJECT = 7


def refers_back(question: str) -> bool:
    """Whether a question may lean on the one before it."""
    return bool(_REFERS.search(question))


def as_of_in(question: str) -> tuple[str, date | None]:
    """A question without its "as of DATE", and that day."""
    text = " ".join(question.split()).rstrip(".?! ")
    match = _AS_OF.search(text)
    day_text = (match["day"] or match["first"]) if match else ""
    days = [
        each.value
        for each in find_dates(day_text)
        if each.end == len(day_text) and day_text[: each.start] in ("", "the ")
    ]
    if not match or not (days or day_text.lower() == "today"):
        return text, None
    return text[: match.start()] + text[match.end() :], read_day(days[0] if days else None)


def read_query(question: str, store: Store, as_of: date | None = None) -> Query | None:
    """The fixed question that these words spell, if any. Raises UnknownNameError where only its names fail."""
    text = _AS_AMENDED.sub("", as_of_in(question)[0])
    if due := _DUE.fullmatch(_PERIOD.sub("", _WITHIN.sub("", text, count=1), count=1)):
        who = due["who"] or due["whose"] or "store"
        try:
            query = _about("due", None, who, store)
        except UnknownNameError as error:
            if re.search(_YEAR, who) and not error.is_partial:
                return None  # It is a period that these rules do not know, and not a name.
            raise
        return replace(query, within=_days_ahead(text, as_of or date.today()))
    if owned := _POSSESSIVE.fullmatch(text):
        text = f"{owned['verb']}{owned['what']} of {owned['who']}" if not _sentence(text) else text
    if _OF_THOSE.fullmatch(text):
        return Query("explore", previous=True)
    return next((_about(*reading, store) for reading in _readings(text)), None)


def period_in(question: str, as_of: date) -> tuple[date, date] | None:
    """Return the first and last day of the year or month in a question such as "Which contracts expire in 2027?".

    A period that is under way starts on the day `as_of`.
    """
    match = _PERIOD.search(_WITHIN.sub("", as_of_in(question)[0], count=1))
    if not match:
        return None
    year = int(match["year"] or as_of.year + 1)
    first, last = date(year, 1, 1), date(year, 12, 31)
    if match["month"]:
        first = date(year, _MONTHS.index(match["month"].lower()) + 1, 1)
        last = first + relativedelta(day=31)
    if first < as_of <= last:
        first = as_of
    return first, last


def _about(task: Task, clause: str | None, who: str, store: Store) -> Query:
    who = _WHOSE.sub("", who)
    if _THOSE.fullmatch(who):
        return Query(task, clause, previous=True)
    return Query(task, clause, **({} if _EVERYTHING.fullmatch(who) else _entities(who, store)))


def _days_ahead(text: str, as_of: date) -> int | None:
    if period := period_in(text, as_of):
        return (period[1] - period[0]).days
    if not (match := _WITHIN.search(text)):
        return None
    if match["this"]:
        months = {"month": 1, "quarter": 3, "year": 12}[match["this"].lower()]
        return (as_of + relativedelta(months=-as_of.month % months, day=31) - as_of).days
    count, unit = _COUNTS.get((match["count"] or "one").lower()) or int(match["count"]), match["unit"].lower()
    if unit in ("month", "year") and count < 100:
        return (as_of + relativedelta(months=count * (12 if unit == "year" else 1)) - as_of).days
    return count * _UNITS[unit]


def _sentence(text: str) -> tuple[Task, None, str] | None:
    for task, rule in _SENTENCES:
        if match := re.fullmatch(_OPENING + rule, text, re.IGNORECASE):
            return task, None, match["who"]
    return None


def _readings(text: str) -> Iterator[tuple[Task, str | None, str]]:
    if reading := _sentence(text):
        yield reading
    for task, rule in _RULES:
        if match := rule.fullmatch(text):
            clause = (match.groupdict().get("clause") or match.groupdict().get("named") or "").strip(_QUOTES + " ")
            asks_more = task == "clause" and not (label_of(clause) or respelt(clause)) and not _ORDERS.match(text)
            if "clause" not in rule.groupindex or (0 < len(clause.split()) <= _LONGEST_SUBJECT and not asks_more):
                yield task, clause or None, match["who"]
    if match := _BARE_LABEL.fullmatch(text):  # "compare the fee schedule of ...", without the word "clause"
        tasks: dict[str, Task] = {"sum": "summarise", "com": "compare"}
        for of in islice(re.finditer(_OF, match["rest"]), _MOST_SPLITS):
            if label_of(clause := match["rest"][: of.start()]) or respelt(clause):
                yield tasks.get(match["verb"][:3].lower(), "clause"), clause, match["rest"][of.end() :]


def _entities(who: str, store: Store) -> dict[str, Any]:
    """One name, or else two: a name may itself hold "and"."""
    splits = [(who[: each.start()], who[each.end() :]) for each in islice(_AND.finditer(who), _MOST_SPLITS)]
    failure = None
    for names in [(who,), *splits]:
        entities = []
        for name in names:
            try:
                entities.append(_entity(name, store))
            except UnknownNameError as error:
                missed = error
                failure = failure or error
        if len(entities) == len(names):
            return _by_field(entities)
        if entities and failure and not failure.is_partial:
            failure = missed  # one of the pair exists, so it is the other that needs suggestions
    raise failure or missed


def _entity(words: str, store: Store) -> tuple[str, str]:
    if typed := _ROLE.fullmatch(words):
        role: Any = typed[1].lower()
        try:
            return role, _party_name(store, typed[2].strip(_QUOTES), None if role == "party" else role)
        except UnknownNameError:
            with suppress(UnknownNameError):  # as in "Trust for Advised Portfolios"
                return "party", _party_name(store, words)
            raise
    return "party", _party_name(store, words.strip(_QUOTES))


def _party_name(store: Store, typed: str, role: Role | None = None) -> str:
    """A partial name stays as it was typed, so that the answer can say which party it was taken for."""
    name = spelling(store, typed, role)
    return typed if is_part_of(typed, name) else name


def _by_field(found: list[tuple[str, str]]) -> dict[str, str]:
    fields: dict[str, str] = {}
    for role, name in found:
        fields["other_party" if role in fields else role] = name
    return fields
