"""How long a contract runs: to a stated date, for a period, with renewals, or until it is terminated."""

import re
from bisect import bisect_left
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from dateutil.relativedelta import relativedelta

from lexeval.contracts.extract.calendar import NUMBER, ORDINAL, DateMention, number
from lexeval.contracts.extract.patterns import OPEN_QUOTE, passage, sentence, sentence_end, sentence_start
from lexeval.contracts.extract.renewal import at_will, with_renewal
from lexeval.contracts.extract.renewal_doubts import with_doubts
from lexeval.contracts.extract.statements import NAMED_TERM, Statement, find_statements
from lexeval.contracts.records import Dates, Kind, Stated, Term, TermKind, value_of
from lexeval.documents.patterns import before, pattern

_LASTS = pattern(
    r"\b(?:continu|remain|expir|terminat(?:e|es|ing)\b|end(?:s|ing)?\b|in (?:full )?(?:force|effect)|effective|valid|"
    r"term of|be for|for an? (?:initial )?(?:term|period)|duration|extend|runs?\b|lasts?\b|covers|conclud|commenc|"
    r"begin|"
    r"the period|binding for|subsist|is for|(?:year|month) (?:initial )?term|renewed)"
)
# "three (3) full years", "the third anniversary", "the end of year 3"
_PERIOD = pattern(
    rf"\b(?P<count>{NUMBER})(?P<half>\.5| and (?:a|one)[\s-]half)?\)?(?: ?\([\w\s./½-]{{1,14}}\))?[\s-]{{0,2}}"
    rf"(?:(?:full|consecutive|calendar|contract|successive) ){{0,2}}"
    rf"(?P<unit>year|month|day)s?\b"
    rf"(?:,? and (?P<months>{NUMBER})(?: ?\(\d+\))? months?\b(?!['’]| (?:notice|prior|adv|wri)))?|"
    rf"\b(?P<nth>{ORDINAL})\)?(?: ?\([\w\s]{{1,6}}\))? (?:(?:annual|year|yearly) )?"
    r"(?:anniversary|(?:contract|agreement) year)|(?<=end\sof\s)(?:contract )?year (?P<yearth>\d\d?)\b"
)
# The words before a date that make it the last day: "through", "shall expire at midnight on", "no later than".
_ENDS_ON = pattern(
    r"\b(?:until|till|through|thru|to|including|(?:end|expir|terminat|conclud)\w*"
    r"(?: date| the (?:\w+ ){0,4}agreement)?[\"”]?"
    r"(?: ?:| (?:automatically|shall|will|be|is|means?)\b){0,3})"
    r"(?:,? (?:on|at|as|of|upon|effective|with effect from|the|close|business|midnight|and|including|later|"
    r"earlier|\(\w\)|[\d:]{1,5}|"
    r"[ap]\.?m\.?|(?:\w+ ){1,3}time|[ecmp][sd]t|\([\w\s]{1,30}\)|unless [^,]{1,60})[,:]?){0,9} $"
    r"|\b(?:no|not|no event) later than $|\d{4} ?[-–—] ?$|\b(?:earlier|earliest|first|sooner) "
    r"(?:to occur )?of\b[^.]*(?:\b(?:and|or)|\(\w{1,3}\)) $"
)
_YEAR_END = pattern(r"\b(?:until|through|at) the end of (?:the )?(?:calendar )?(?:year )?((?:19|20)\d\d)\b")
# A period that is a deadline or a notice: "within 30 days", "60 days' prior written notice".
_NOT_THE_TERM = pattern(
    r"\b(?:within|notice|(?<!for\sat\s)least|than|upon|every|each|per|first|(?<!ll\s)last|final)(?: of| the)? \(?$"
)
_NOTICE = pattern(
    r"['’]?s? ?(?:(?:prior|advance|written|of) ){0,3}(?:notice|prior|before|in advance|(?:after|following|from) "
    r"(?:\w+ ){0,4}(?:terminat|expir|notice|receipt))"
)
_RENEWS = pattern(
    r"\b(?:(?!(?<=unless\s)|(?<=longer\s)|(?<=\bor\s)renewed)renew|successive|(?<!an\s)additional|year[\s-]to[\s-]year|"
    r"month[\s-]to[\s-]month|automatically (?:be )?extend|"
    r"extended automatically|thereafter,? (?!for an? (?:initial )?(?:period|term))(?:\w+ ){0,8}?(?:annual|for))"
)
_CONDITIONAL = pattern(
    r"\b(?:if|in the event|surviv\w+|(?-i:may)|not(?! (?:end|expire) until)|governed|construed|notice)\b"
)
_PROVISO = pattern(r"(?:unless|subject to|except|, if at all)\b.*?(?:,|\b(?:shall|will)\b)|\([^()]*\)")
_FROM_EVENT = pattern(
    r"(?: (?:initial )?(?:period|term))?(?: ?\([^()]{0,60}\))?,? (?:from|after|following|of|"
    r"(?:(?:which|that) (?:shall |will )?)?(?:commenc|beginn?|start)\w* (?:on|with|from|upon|when))(?: and after)? "
    r"(?:the )?(?P<event>[^.,;(]{1,60})"
)
# An end that is not the day or period itself: "the end of the month in which ... falls".
_ANOTHER_DAY = pattern(
    r"\b(?:until|through|(?:end|expir|terminat)\w* (?:on|at|upon)) the "
    r"(?:end|last day) of the (?:\w+ )?(?:month|quarter|year) (?:in|dur|foll|after)"
)
_STARTS_AT_EVENT = pattern(
    r"\b(?:commenc|begin|start|effective)\w* (?:on|upon|with|as of|from) (?:the )?(?P<event>[^.,;(]{1,60})"
)
# An event that is the contract's own start, such as "the date hereof", and not one such as "the Launch Date".
_IS_THE_START = pattern(
    rf"{OPEN_QUOTE}?(?:(?:agreement |amendment )?effective|(?:its |such )?(?:execution|sign)|commencement|start|"
    r"agreement|this|that|such|its (?:date|entry)|above date|"
    r"(?:date|day)(?: and year)? (?:here|first|last|above|set|written|stated|signed|"
    r"of (?:this|the agreement|the last|the exec|the sign|its|exec|sign|comm)|(?:it|this \w+) is))"
)
_OPEN_ENDS: tuple[tuple[TermKind, re.Pattern[str]], ...] = (
    (
        "until_terminated",
        pattern(
            r"\buntil(?: it is| this agreement is| such time as it is)?(?: (?:sooner|earlier|otherwise))? "
            r"(?:terminated|cancel|termination (?:by|in acc|pursuant|as))|indefinite|perpetu|"
            r"until (?:either|any|one) party"
        ),
    ),
    ("fixed", pattern(r"\b(?:for|of|until|on|in|be)(?: the)? (?:\[[^\]]{0,12}\]|\*|__)")),
    (
        "until_event",
        pattern(
            r"\b(?:until|through the|(?:so|as) long as|co-?terminous|for the (?:duration|term) of|"
            r"(?:terminate|expire|end|ending) (?:automatically )?(?:up)?on the)\b"
        ),
    ),
    ("until_terminated", pattern(r"\bunless(?: (?:sooner|earlier|otherwise))? (?:terminat|cancel)")),
)
_REWRITES = pattern(
    r"\b(?:(?P<sentence>sentence)|section|article|paragraph|clause)\b(?:(?!\bsentence)[^:]){0,140}?"
    r"\b(?:reads?|replac\w+|restated|substitut\w+|entirety|in lieu)\b[^:]{0,80}[:“\"][^.]{0,60}"
    r"(?:\.\W{0,4}[^.]{0,40}){0,3}$"
)
_FROM_DAY = pattern(r"\b(?:from(?: and after)?|(?:commenc|beginn?|start)\w*(?: on| with)?) (?:the )?$")
_TO_DAY = pattern(r",? ?(?:[-–—]|(?:to|through|thru|until)\b)")
_TERMINATES = pattern(r"\b(?:shall|will|is|be|hereby|agrees? to) terminate[ds]?\b|\bagreement (?:shall|will) end\b")
_ITS_FORERUNNER = pattern(r"the (?:prior|previous|former|old|original|existing) (?:\w+ ){0,3}?(?:agreement|contract)")
_RECITED = pattern(r"\bwhereas\b[^;\n]*$")
# A change to the term in words that give no new term: the old one must not be passed off as current.
_CHANGED = pattern(
    r"\b(?:(?:initial|renewal|current) (?:term|period)s?|term of (?:the|this) agreement|automatic renewals?|"
    r"(?:expiration|expiry|renewal) date)(?: (?:of|in|under)\b[^.;,]{0,40}?)? "
    r"(?:(?:is|are|shall|will|be|hereby|hereafter|now) ){1,4}"
    rf"(?:changed|extended|moved|shortened|lengthened|reduced|increased|postponed|eliminated|removed|{NUMBER}\b)"
)
_NO_MORE_RENEWALS = pattern(
    r"\b(?:agreement|term) (?:shall|will|does) no(?:t| longer) (?:be )?(?:automatically )?(?:be )?renew(?:ed)?\b"
)
_EXTENDS = pattern(r"\b(?:extend|renew)(?:s|ed)?\b")


@dataclass(frozen=True, slots=True)
class _TermPassage:
    """A passage that gives an end or a period, and how surely it speaks of the contract's own term."""

    weight: int
    start: int
    end: int
    ends: date | None
    months: int | None


def read_term(text: str, mentions: list[DateMention], dates: Dates, kind: Kind) -> Term:
    """The contract's own term. A period that starts at an undated event, or at a blank date, has no end."""
    term = _stated_term(text, mentions, dates, kind)
    if kind == "amendment" and not term.passage and term.kind != "renews":
        term = _end_of_renewals(text, mentions) or term
    return with_doubts(text, term, is_amendment=kind == "amendment")


def _end_of_renewals(text: str, mentions: list[DateMention]) -> Term | None:
    """An amendment's "shall not renew", with the day after which it shall not as `end`, if it gives one."""
    match = _NO_MORE_RENEWALS.search(text)
    if not match:
        return None
    stated = sentence(text, *match.span())
    day = next((each.value for each in mentions if 0 <= each.start - match.end() < 40), None)
    names_a_time = re.search(r"(?i)\b(?:after|beyond|more)\b(?!.*\bcurrent\b)", text[match.end() : stated.end])
    if re.search(r"(?i)\b(?:if|unless|event|notice)\b", stated.text) or (names_a_time and not day):
        return None
    return Term("fixed", day, renewal_passage=stated)


def _stated_term(text: str, mentions: list[DateMention], dates: Dates, kind: Kind) -> Term:
    is_amendment = kind == "amendment"
    statements = [
        statement
        for statement in find_statements(text)
        if kind != "master" or not _ITS_FORERUNNER.match(text, statement.start)
    ]
    if claims := [claim for statement in statements if (claim := _claim(text, statement, mentions, dates, kind))]:
        claim = max(claims, key=lambda each: each.weight)
        term_passage = passage(text, claim.start, sentence_end(text, claim.end, 500))
        term = with_renewal(
            text, Term("fixed", claim.ends, claim.months, term_passage), claim.end, is_amendment=is_amendment
        )
        if not is_amendment:
            term = _with_outside_date(text, term, claims)
    else:
        term = with_renewal(text, _open_term(text, statements, kind), None, is_amendment=is_amendment)
        if kind == "amendment" and term.renewal_passage:
            term = replace(term, passage=None)
        elif term.kind == "follows_master" and (changed := _CHANGED.search(text)):
            return Term(passage=sentence(text, *changed.span()))
    return replace(term, replaces=_replaces(text, term)) if kind == "amendment" else term


def _with_outside_date(text: str, term: Term, claims: list[_TermPassage]) -> Term:
    """Leave a renewal in doubt if another sentence ends the contract on a later day."""
    if term.kind != "renews" or not term.end:
        return term
    for claim in claims:
        if claim.ends and claim.ends > term.end + relativedelta(days=1) and not claim.months:
            return replace(term, unexplained=passage(text, claim.start, sentence_end(text, claim.end, 500)))
    return term


def _open_term(text: str, statements: list[Statement], kind: Kind) -> Term:
    """A term with no date or period. A right to end the contract for a breach says nothing of how long it runs."""
    weighed = [
        (weight, statement) for statement in statements if (weight := _weight(text, statement, statement.verb)) >= 0
    ]
    ends = [(weight, term) for weight, statement in weighed if (term := _open_end(text, statement))]
    if kind == "amendment":
        return next((term for _, term in ends if term.kind == "until_terminated"), Term("follows_master"))
    if ends:
        return max(ends, key=lambda each: each[0])[1]
    return next((Term("until_terminated", passage=passage(text, *span)) for span in at_will(text)), Term())


def _replaces(text: str, term: Term) -> Literal["clause", "sentence"] | None:
    """How much of the old term an amendment does away with. One that ends the contract leaves none of it."""
    if not (term_passage := term.passage):
        return None
    if rewrites := _REWRITES.search(
        before(text, term_passage.start, 300) + re.split(r"(?<=:)", term_passage.text)[0][:200]
    ):
        return "sentence" if rewrites["sentence"] else "clause"
    ends = _TERMINATES.search(term_passage.text) and not re.search("(?i)extend|initial", term_passage.text)
    return "clause" if ends or re.search(r"(?i)\bno(?:t|\slonger)\s(?:\w+\s)?renew", term_passage.text) else None


def _open_end(text: str, statement: Statement) -> Term | None:
    """A term that a sentence gives with no date or period, or with a blank for one."""
    for kind, rule in _OPEN_ENDS:
        match = rule.search(text, statement.verb, statement.end)
        lead = text[statement.verb : match.end()] if match else ""
        lasts = match and _LASTS.search(text, statement.verb - 10, match.end())  # the verb may be "continues"
        if (lasts or (lead and statement.term and kind == "fixed")) and not _CONDITIONAL.search(lead):
            return Term(kind, passage=passage(text, sentence_start(text, statement.start), statement.end))
    return None


def started_by_term(text: str, mentions: list[DateMention], dates: Dates, term: Term, kind: Kind) -> Dates:
    """A contract with no effective date takes effect when its term begins: on a stated day, or on its own date."""
    if dates.effective or not (term_passage := term.passage):
        return dates
    for each in mentions if kind == "master" and term.end else ():
        if (
            term_passage.start <= each.start < term_passage.end
            and each.value < (term.end or date.min)
            and _opens_term(text, each)
        ):
            return replace(dates, effective=Stated(each.value, term_passage), master=Stated(each.value, term_passage))
    if not (dates.dated and term.months):
        return dates
    counted_from_dated = term.end == dates.dated.value + relativedelta(months=term.months)
    return replace(dates, effective=Stated(dates.dated.value, term_passage)) if counted_from_dated else dates


def _opens_term(text: str, mention: DateMention) -> bool:
    return bool(_FROM_DAY.search(before(text, mention.start, 30)) or _TO_DAY.match(text, mention.end))


def _claim(
    text: str, statement: Statement, mentions: list[DateMention], dates: Dates, kind: Kind
) -> _TermPassage | None:
    extension = kind == "amendment" and bool(
        _EXTENDS.search(text, statement.verb, min(statement.end, statement.verb + 30))
    )
    renewal = None if extension else _RENEWS.search(text, statement.verb, statement.end)
    stop = renewal.start() if renewal else statement.end
    within = mentions[bisect_left(mentions, statement.verb, key=_start) : bisect_left(mentions, stop, key=_start)]
    until = _stated_end(text, statement.verb, stop, [each for each in within if each.value != _first_day(dates)])
    period = next((each for each in _PERIOD.finditer(text, statement.verb, stop) if _is_term(text, each)), None)
    if not (until or period):
        return None
    first = min(until.start if until else stop, period.start() if period else stop)
    lead = text[statement.verb : first]
    ended = kind == "amendment" and until and _TERMINATES.search(text, statement.start, first)
    lasts = statement.term or ended or _LASTS.search(text, statement.verb - 10, period.end() + 14 if period else first)
    if not lasts or _CONDITIONAL.search(_PROVISO.sub("", lead)):
        return None
    length = period and _length(period)
    weight = _weight(text, statement, first) - 2 * bool(length and length.days and not until)
    if weight < 0:
        return None
    if kind == "amendment" and not _RECITED.search(before(text, statement.start, 200)):
        weight += 10  # what it orders outranks the old term that it recites
    if _ANOTHER_DAY.search(lead):
        end = None
    elif period and length and not until and not (extension and not _FROM_EVENT.match(text, period.end())):
        starts = _starts(text, statement, period, within, mentions, dates)
        end = starts and starts + length
    else:
        end = until.value if until else None
    months = length.years * 12 + length.months if length else 0
    reached = max(until.end if until else 0, period.end() if period else 0)
    return _TermPassage(weight, sentence_start(text, statement.start), reached, end, months or None)


def _stated_end(text: str, start: int, stop: int, mentions: list[DateMention]) -> DateMention | None:
    if stated := [each for each in mentions if _ENDS_ON.search(text, max(start - 30, each.start - 200), each.start)]:
        return stated[0]
    year_end = _YEAR_END.search(text, start, stop)
    return year_end and DateMention(*year_end.span(), date(int(year_end[1]), 12, 31))


def _first_day(dates: Dates) -> date | None:
    return value_of(dates.effective or dates.dated)


def _start(mention: DateMention) -> int:
    return mention.start


def _weight(text: str, statement: Statement, first: int) -> int:
    lead = re.split(r":|\n\n", text[sentence_start(text, statement.start, 150) : statement.start].lower())[-1]
    lead = re.sub(r"(?:unless|subject to|except)[^,]*,", "", lead)
    return (
        2 * bool(statement.term and re.search("agreement|contract|initial", statement.term, re.IGNORECASE))
        + 2 * bool(re.search(r"\b(?:Term|TERM|Duration|DURATION|Period|PERIOD)\b", before(text, statement.start, 120)))
        + 2 * bool(NAMED_TERM.search(text, statement.start, statement.end))
        + bool(re.search(r"commenc|begin|effective|continu|remain", text[statement.verb : first], re.IGNORECASE))
        - 3
        * bool(
            re.search(r"\b(?:if|in the event|during|after|upon|following|prior to|within|notwithstanding any)\b", lead)
        )
        - 5 * bool(re.search(r"\b(?:of|under|to|in|by|with|for|during)\s+$", lead))
        - (first - statement.verb > 300)
        - (statement.start == statement.verb)
    )


def _is_term(text: str, period: re.Match[str]) -> bool:
    lead = before(text, period.start(), 30)
    return not _NOTICE.match(text, period.end()) and (bool(period["nth"]) or not _NOT_THE_TERM.search(lead))


def _length(period: re.Match[str]) -> relativedelta:
    count, unit = number(period["count"] or period["nth"] or period["yearth"]), (period["unit"] or "year").lower()
    if unit == "year":
        return relativedelta(years=count, months=6 if period["half"] else number(period["months"] or "0"))
    return relativedelta(months=count) if unit == "month" else relativedelta(days=count)


def _starts(
    text: str,
    said: Statement,
    period: re.Match[str],
    within: list[DateMention],
    mentions: list[DateMention],
    dates: Dates,
) -> date | None:
    """The day from which a period runs."""
    anchor = _FROM_EVENT.match(text, period.end()) or _STARTS_AT_EVENT.search(
        text, max(0, said.verb - 10), period.start()
    )
    if anchor is None:
        return within[0].value if within else _first_day(dates)
    if stated := [each for each in within if 0 <= each.start - anchor.start("event") < 30]:
        return stated[0].value
    event = anchor["event"]
    if _IS_THE_START.match(event):
        if re.search(r"hereof|execut|sign|first|of this", event, re.IGNORECASE) and "ffective" not in event:
            return value_of(dates.dated or dates.effective)
        return _first_day(dates)
    name = re.match(r"(?:[A-Z]\w*\s+){1,3}Date", event)
    defined = (each for each in mentions if name and name[0] in text[max(0, each.start - 50) : each.end + 45])
    return next((each.value for each in defined), None)
