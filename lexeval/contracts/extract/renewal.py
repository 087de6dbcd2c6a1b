"""What follows a contract's first term, and how much notice stops it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise

from lexeval.contracts.extract.calendar import NUMBER, find_periods, number
from lexeval.contracts.extract.patterns import Keywords, passage, sentence_end, sentence_start
from lexeval.contracts.extract.renewal_doubts import NOTICE_BY_A_DAY, REPEATS, renewal_subject
from lexeval.contracts.extract.statements import THIS
from lexeval.contracts.records import Passage, Period, Stated, Term
from lexeval.documents.patterns import before, pattern

_SPAN = r"(?:years?|months?|terms?|periods?|annual|yearly|monthly|increments?)\b"
_EVERY = r"(?:year|month)[\s-]to[\s-](?:year|month)"
_RENEWS = pattern(
    r"\b(?:(?<!unless\s)(?<!\bor\s)(?<!\bto\s)(?<!non-)(?<!not\sbeen\s)(?:auto-?)?renew(?:s|ed|able|ing(?!\sth))?\b|"
    rf"{_EVERY}|"
    r"evergreen|"
    rf"(?:automatic|tacit)\w* (?:be )?(?:renew|exten|continu|prolong)|(?:extend|continu|prolong)\w* automatically|"
    rf"(?:option|right|elect|agree)\w* (?:[\w,]+ ){{0,5}}?to (?:renew|extend)|(?:be|is|then) (?:extend|prolong)(?:ed|"
    rf"s)|automatic (?:[\w()-]+ ){{1,3}}(?:renewal|extension)|extendable|"
    rf"(?:successive|consecutive|additional|subsequent|further|renewal) (?:[\w()-]+ ){{0,4}}?{_SPAN}|rolls? over|"
    r"(?:thereafter|after that|then),? (?!for an? (?:initial )?(?:period|term))(?:\w+ ){0,8}?(?:annual|for\b))"
)
_BY_ITSELF = pattern(
    rf"automatic(?!ally (?:terminat|expir|end))|auto-?renew|tacit|evergreen|{_EVERY}|"
    r"deemed (?:to (?:be|have been) )?(?:renew|extend)"
)
_BY_CHOICE = pattern(
    r"\b(?:(?-i:may|MAY)|can|options?|right to|entitled to|elects? to)\b[^.;]{0,130}?\b(?:renew|exten[ds]|continued)|"
    r"(?:renew|exten[ds])[^.;]{0,130}?\b(?:(?:by|upon|on|with|to) (?:the )?(?:mutual|written|prior written) "
    r"(?:\w+ ){0,2}(?:agreement|consent)|mutually agree|(?:at|upon) (?:[\w'’]+ ){1,3}(?:option|election|request)|"
    r"(?:if|provid\w+) (?:\w+ ){1,5}agree\b)|\b(?:negotiat|discuss)"
)
_ON_REQUEST = pattern(
    r"\bif (?!n(?:o|either)\b)(?:\w+ ){1,3}(?:notifies|elects|"
    r"gives)\b(?:(?!\bnot?\b)[^.;]){0,60}?\bto (?:so )?(?:renew|extend)"
)
_UNLESS = pattern(r"\b(?:unless|until|except)\b(?:(?!this agreement (?:shall|will) (?:automatic|renew))[^,;])*")
_GOES_ON = pattern(
    r"\b(?:renew(?:s|ed|able|ing)?|automatic [^.;]{0,30}(?:renewal|extension)s?|extend\w*|continu\w+|remains?|"
    r"prolong\w*|rolls?|thereafter|then)\b"
)
_NEVER = pattern(
    r"\b(?:(?:shall|will|does|is|may) no(?:t| longer)(?: (?:be|automatically|subject|to|automatic))* (?:renew|extend)|"
    r"no (?:automatic |right of |right to )?(?:renew|extension)|without (?:automatic )?renewal)"
)
_OPEN = pattern(
    r"\b(?:thereafter|after (?:that|which|the (?:\w+ ){0,4}term)|then|following the (?:\w+ ){0,4}term)\b[^.;]{0,110}?"
    r"(?:\buntil (?:\w+ ){0,4}(?:terminat|cancel)|\buntil (?:either|any|one) party|indefinite)|(?:indefinitely|"
    r"continues?) (?:after that|thereafter),? "
    r"(?:unless|until)|renew\w* (?:for an )?indefinite"
)
_OF_THE_CONTRACT = pattern(
    rf"(?:{THIS}|\bthe (?:initial |original )?term(?: hereof| of {THIS})?)(?:,[^.;]{{0,140}}?,| ?\([^()]{{0,90}}\))? "
    r"(?:(?:shall|will|is|be|then|thereafter|hereby|deemed|to|subject|an|automatically(?=\s(?:sh|w))),? )*"
    rf"(?:(?:automatic|tacit)\w* (?:be )?(?:renew|exten|continu)|renew(?:s|ed)?\b|extend(?:ed)? automatically|"
    rf"(?:continue|remain|extend)(?:s|ed)? [^.;]{{0,60}}?(?:{_EVERY}|successive))|\brenewed (?:tacitly|"
    r"automatically) (?:each|every)"
)
_RENEWAL_WORD = Keywords(r"enew|ENEW|utomatic|uccessive|ear[\s-]to[\s-]y|onth[\s-]to[\s-]m")
_YEARLY = pattern(
    r"year[\s-]to[\s-]year|\bannual|yearly|each anniversary|(?:each|every|another|additional|further|"
    r"successive) (?:\w+ )?year"
)
_MONTHLY = pattern(r"month[\s-]to[\s-]month|monthly|(?:each|every|another|additional|further|successive) month")
_AS_LONG = pattern(
    r"\b(?:(?:like|equal|identical|equivalent|same) (?:and successive )?(?:length|duration|periods?)|(?:like|"
    r"equal) terms?|"
    r"equal to the (?:initial|original) term)\b"
)
_TIMES = pattern(
    rf"\b(?P<times>{NUMBER}|single)(?: ?\(\d\d?\))?,? (?:(?:additional|successive|consecutive|further|renewal|"
    rf"more),? )+(?=(?:terms?|periods?)\b|{NUMBER}\b|\(\d)|\b(?P<once>once|one time) (?:only|for)"
)
_THEN = pattern(r"(?:\band|[,;]) (?:thereafter|then|after that|followed by)\b")
_AFTERWARDS = pattern(r"thereafter|after|following")
_DONE_ONCE = pattern(r"\b(?:is|has been|hereby) (?:renewed|extended)\b")
_ONE_MORE = pattern(r"\b(?:an?|one(?: ?\(1\))?) (?:additional|further|second)\b|\banother\b")

_NOTICE_WORD = pattern(r"\bnoti[cf]|\b(?:advise|inform|tell|object|cancel)s?\b|in writing")
_STOPS_RENEWAL = pattern(
    r"\bnon-? ?renew|\bnot (?:\w+ ){0,5}?(?:renew|extend)|\b(?:stop|prevent|avoid|declin|object|"
    r"opt)\w* (?:\w+ ){0,3}?renew"
)
_ENDS_IT = pattern(r"\b(?:terminat|cancel|end (?:it|this)|unless|objects?\b)")
_FOR_CAUSE = pattern(
    r"\b(?:breach|default|(?<!without\s)(?<!no\s)cause\b|cure|insolven|bankrupt|fail(?:s|ure)\b|force majeure|"
    r"change (?:of|in) control|following events)"
)
_OTHER_NOTICE = pattern(r"\b(?:prices?|pricing|rates?|fees?|invoice|forecast|audit)\b")
_INSURANCE = pattern(r"\b(?:insur(?:ance|ers?|ed)|coverage|polic(?:y|ies))\b")
_BEFORE_THE_END = pattern(
    r"[^.;]{0,90}?\b(?:prior to|before|in advance of|preceding|ahead of|of)\b[^.;]{0,50}?"
    r"\b(?:end|ends|expir\w+|conclusion|anniversary|renewal|last day|(?:current|initial|such|any) term|"
    r"termination date)\b"
)
_IS_NOTICE = pattern(
    r"['’]?s?['’]?\)?(?: ?\(\d+\))? ?(?:(?:prior|advanced?|written|of|previous),? ){0,3}(?:noti[cf]|prior\b|before\b|"
    r"in advance|ahead)"
)
_AT_LEAST = pattern(r"(?:least|(?:less|later|fewer) than|notice(?: period)? (?:of|is|shall be)|minimum of) \(?$")
_AT_MOST = pattern(r"\b(?:more|earlier|sooner|greater) than \(?$|\bfrom \(?$")
_RUNS_AFTER = pattern(r"['’]?s? (?:after|following|from|thereafter)\b")
_NON_RENEWAL_WORD = re.compile(r"on-? ?[Rr]enew|ot\sto\s(?:renew|extend)|ot\sbe\srenewed")
_AT_WILL_WORD = re.compile(r"(?:ay|an)\s(?:be\s)?terminate")
_AT_WILL = pattern(rf"(?:may|can) terminate {THIS}|{THIS} (?:may|can) be terminated")


def with_renewal(text: str, term: Term, after: int | None, *, is_amendment: bool) -> Term:
    """A term with what follows it. The sentences from `after` on are read first, and then the whole contract."""

    def read(start: int, end: int) -> Term | None:
        candidate = _renewal(text, start, end, term)
        stated = candidate and candidate.renewal_passage
        if stated and not is_amendment and renewal_subject(text, stated) == "other":
            return None
        return candidate

    candidates = [] if after is None else [read(*span) for span in _sentences(text, after, 3)]
    if not any(each and each.kind in ("renews", "fixed") for each in candidates):
        candidates += [read(*span) for span in _of_the_contract(text)]
    for first, rest in pairwise(candidates[:3]):
        once = first and first.kind == "renews" and first.most_renewals == 1
        if first and once and rest and rest.renewal_passage and _AFTERWARDS.match(rest.renewal_passage.text):
            return _staged(text, first, rest)
    order = ("renews", "fixed", "until_terminated", "renewable")
    return min(filter(None, candidates), key=lambda each: order.index(each.kind), default=term)


def read_notice(text: str, term: Term) -> Stated[Period] | None:
    """The notice that stops a renewal, or that ends a contract which runs until it is terminated."""
    goes_on = term.kind in ("renews", "until_terminated")
    anchor = term.renewal_passage or term.passage
    near = list(_sentences(text, anchor.start, 5)) if anchor and term.kind != "fixed" else []
    if near and term.renewal_passage:
        near.append((sentence_start(text, max(0, near[0][0] - 4), 500), near[0][0]))
    spans = [*near, *(_around(text, word.start()) for word in islice(_NON_RENEWAL_WORD.finditer(text), 20))]
    # Where a day of the year stops the renewal, a period that is stated elsewhere is for something else.
    if term.renewal_passage and NOTICE_BY_A_DAY.search(term.renewal_passage.text):
        return None
    if goes_on:
        spans += at_will(text)
    candidates = [
        (weight, Stated(period, passage(text, *span)))
        for span in spans
        for weight, period in _notices(text, *span, own=goes_on and span in near[:1], at_will=goes_on)
    ]
    if not candidates:
        return None
    weight, best = max(candidates, key=lambda each: each[0])
    # A sentence may give each party, or each term, its own period. Only the longest is never too late.
    rivals = [each for rank, each in candidates if each.passage == best.passage and rank >= weight - 1]
    return max(rivals, key=lambda each: each.value.days) if term.kind == "renews" else best


def at_will(text: str) -> Iterator[tuple[int, int]]:
    """The sentences that let a party end the contract on notice, with no cause."""
    for word in _AT_WILL_WORD.finditer(text):
        if _AT_WILL.search(text, max(0, word.start() - 80), word.end() + 80):
            start, end = _around(text, word.start())
            conditional = re.search(r"(?i)\b(?:if|in\sthe\sevent)\b", text[start:end])
            if _NOTICE_WORD.search(text, start, end) and not (conditional or _FOR_CAUSE.search(text, start, end)):
                yield start, end


def _around(text: str, position: int) -> tuple[int, int]:
    return sentence_start(text, position, 500), sentence_end(text, position, 700)


def _sentences(text: str, start: int, count: int) -> Iterator[tuple[int, int]]:
    """The rest of a sentence and those after it. Numbers and headings between them do not count."""
    limit = min(len(text), start + 1500)
    while count and start < limit:
        end = sentence_end(text, start, 800)
        yield start, end
        count -= end - start > 40
        start = end


def _of_the_contract(text: str) -> Iterator[tuple[int, int]]:
    done = 0
    for word in _RENEWAL_WORD.finditer(text):
        if word.start() > done and _OF_THE_CONTRACT.search(text, max(0, word.start() - 220), word.end() + 30):
            start, done = _around(text, word.start())
            yield start, done


def _renewal(text: str, start: int, end: int, term: Term) -> Term | None:
    cue, open_end = _RENEWS.search(text, start, end), _OPEN.search(text, start, end)
    if not (first := cue or open_end):
        return None
    renewal_passage = passage(text, sentence_start(text, first.start(), 500), end)
    words = _UNLESS.sub("", text[start:end])
    if _NEVER.search(words) and not re.search(r"(?i)\b(?:if|that|notice|long\sas)\b", words):
        return replace(term, kind="fixed", renewal_passage=renewal_passage) if term.passage else None
    period = _length(text, cue.start(), end) if cue else None
    if cue and not period and term.months and _AS_LONG.search(words):
        period = Period(term.months, "month") if term.months % 12 else Period(term.months // 12, "year")
    by_itself = _BY_ITSELF.search(words)
    if cue and period and (then := _THEN.search(text, cue.end(), end)):
        once, rest = _renewal(text, start, then.start(), term), _renewal(text, then.start(), end, term)
        if once and rest and once.kind == "renews" and not REPEATS.search(text, cue.start(), then.start()):
            return _staged(text, once, rest)
    if _DONE_ONCE.search(words) and not (by_itself or REPEATS.search(words)):
        return None
    if open_end and not period:
        return replace(term, kind="until_terminated", renewal_passage=renewal_passage)
    only_may = "renewable" in words.lower() and not re.search(r"(?is)\bunless\b.*\bnoti[cf]", text[start:end])
    if ((only_may or _BY_CHOICE.search(words)) and not by_itself) or _ON_REQUEST.search(words):
        return replace(term, kind="renewable", renewal=period, renewal_passage=renewal_passage)
    if not (_GOES_ON.search(words) and (period or re.search(r"(?i)\brenew(?:s|ed|able|ing)?\b|evergreen", words))):
        return None
    return replace(
        term,
        kind="renews",
        renewal=period,
        most_renewals=_times(text, renewal_passage),
        renewal_passage=renewal_passage,
    )


def _staged(text: str, first: Term, rest: Term) -> Term:
    """One renewal, and then others of another length or no end at all."""
    if not (first.renewal_passage and rest.renewal_passage and rest.kind in ("renews", "until_terminated")):
        return first
    both_passages = passage(text, first.renewal_passage.start, rest.renewal_passage.end)
    return replace(rest, first_renewal=first.renewal, renewal_passage=both_passages)


def _length(text: str, start: int, end: int) -> Period | None:
    for match, period in find_periods(text, start, end):
        lead = before(text, match.start(), 30)
        if not (
            _IS_NOTICE.match(text, match.end()) or _AT_LEAST.search(lead) or re.search(r"(?:within|than)\s$", lead)
        ):
            return period
    words = before(text, start, 20) + text[start:end]
    return Period(1, "year") if _YEARLY.search(words) else Period(1, "month") if _MONTHLY.search(words) else None


def _times(text: str, said: Passage) -> int | None:
    """How often it renews, where that is limited: "two further terms of one year", "one additional year"."""
    if times := _TIMES.search(said.text):
        count = number(times["times"] or "") or 1
        if count > 1 or not REPEATS.search(said.text):
            return count
    following = text[said.end : sentence_end(text, min(len(text), said.end + 200))]
    renews_again = _OF_THE_CONTRACT.search(text, said.end, said.end + 200) and REPEATS.search(following)
    again = REPEATS.search(said.text) or renews_again
    return 1 if _ONE_MORE.search(said.text) and not again else None


def _notices(text: str, start: int, end: int, *, own: bool, at_will: bool) -> Iterator[tuple[int, Period]]:
    """The periods of notice in a sentence, each weighted by how likely it is to be the one that stops a renewal."""
    stops = bool(_STOPS_RENEWAL.search(text, start, end))
    if not (stops or _NOTICE_WORD.search(text, start, end) or (own and _ENDS_IT.search(text, start, end))):
        return
    for match, period in find_periods(text, start, end):
        lead = before(text, match.start(), 40)
        timed = bool(_BEFORE_THE_END.match(text, match.end(), end))
        within = timed and re.search(r"within\s$", lead)
        is_notice = _IS_NOTICE.match(text, match.end()) or _AT_LEAST.search(lead) or within
        changed = stops and re.search(r"\b(?:to|be)\s$", lead)
        if not (is_notice or changed) or _AT_MOST.search(lead) or _RUNS_AFTER.match(text, match.end()):
            continue
        ends = bool(_ENDS_IT.search(text, start, end))
        around = max(start, match.start() - 200), min(end, match.end() + 120)
        aside = bool(_FOR_CAUSE.search(text, *around) or _OTHER_NOTICE.search(text, *around))
        if _INSURANCE.search(text, *around) and not own:
            continue
        weight = 4 * stops + 3 * own + 2 * (timed and ends and at_will) + ((ends or timed) and at_will) - 3 * aside
        if weight > 0:
            yield weight + timed, period
