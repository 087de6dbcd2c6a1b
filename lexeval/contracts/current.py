"""A contract as it stands on a day: amendments counted, renewals rolled forward, and the day by which notice is due."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any, Literal, NamedTuple

from dateutil.relativedelta import relativedelta

from lexeval.contracts.business_days import holiday_place, last_day_for_notice
from lexeval.contracts.extract.reading_doubts import doubt_reason
from lexeval.contracts.extract.readings import Dispute
from lexeval.contracts.records import NOT_FOUND, Contract, DateStyle, Passage, Period, Term, format_date
from lexeval.documents.patterns import pattern
from lexeval.errors import InputError

AsOf = date | str | None
TermStatus = Literal["running", "renewed", "ended", "open", "unknown"]

_NO_END = f"the end of its term was {NOT_FOUND}"
_MAY_BE_REPLACED = "a later agreement may have replaced it"
_DATE_FACTS = ("dated_date", "effective_date", "term_end", "renewal", "notice")
_EXTENDS = pattern(r"\b(?:extend|renew)(?:s|ed)?\b")
_THE_AMENDMENT = pattern(r"\b(?:this|the) (?:\w+ )?(?:amendment|addendum|letter|supplement|joinder)\b")
_AND_THE_AGREEMENT = pattern(r"agreement,? (?:as|and)\b|and the agr")
_A_PART = pattern(
    r"\b(?:with respect to|in respect of|as to|as regards|as it (?:relates|applies) to|for(?= (?:the )?(?-i:[A-Z])))"
    r"(?! (?:each|all|any|every|an?|(?:the )?funds?\b(?! (?:listed|named)))\b) (?:[\w&-]+ ){1,6}?"
    r"(?:fund|portfolio|etf)s?\b(?!,? (?:inc|trust|serv|acc|adm))|"
    r"\bterm of this (?:\w+ )?(?:amendment|addendum|letter)|^(?:the )?(?:accounts?|loans?)\b"
)
# Whatever is said to run or to end, as in "the lending service continues".
_SUBJECT = pattern(
    r"\b(?:the|this|such) (?P<name>(?:(?!the\b|this\b|of\b)[\w-]+ ){0,5}?)"
    r"(?:(?P<agreement>agreement|contract)|(?P<term>term)|amendment|addendum|letter|waiver|service|program|facility) "
    r"(?:(?:shall|will|is|be|hereby|automatically) ){0,3}(?:continu|remain|expir|terminat|renew|ends?\b|extended)"
)
_ANY_NAME = {"origin", "existi", "princi", "master", "base", "amende", "and", "restat", "custod"}


class Ground(NamedTuple):
    """The passage that one of a family's facts rests on, and the contract that holds it."""

    fact: Literal["term", "renewal", "notice", "law"]
    contract_id: str
    passage: Passage


class TermDoubt(NamedTuple):
    """Why a person has to check a term, and the passage to read."""

    reason: str
    contract_id: str
    passage: Passage | None


class Successor(NamedTuple):
    """A later master agreement that replaces a contract, or that may do so."""

    contract: Contract
    passage: Passage
    is_certain: bool


@dataclass(frozen=True, slots=True)
class CurrentTerm:
    """The term of a master agreement on the day `as_of`, after its amendments and renewals.

    `term` is the term as it is written in the contract whose id is `set_by`. `end` is the end of the current period,
    after `renewals` renewals. `notice_deadline` is the last day to give the required `notice`. `grounds` has the
    passage behind each fact. `notes` name the amendments that may be relevant but could not be counted.

    `next_notice_deadline` is the first deadline that can still be met, which belongs to a later period once
    `notice_deadline` has passed. `check` says why a person has to read the contract. `superseded_by` is the id of the
    agreement that replaced this one. `read_by_model` names the facts behind the dates that a model read.
    """

    master: Contract
    as_of: date
    term: Term
    set_by: str
    status: TermStatus
    end: date | None
    renewals: int
    notice: Period | None
    notice_deadline: date | None
    law: str | None
    grounds: tuple[Ground, ...]
    notes: tuple[str, ...] = ()
    next_notice_deadline: date | None = None
    check: TermDoubt | None = None
    superseded_by: str | None = None
    read_by_model: tuple[str, ...] = ()

    @property
    def next_day(self) -> date | None:
        """The next notice deadline or the end of the term, whichever comes first. None if the term has ended."""
        if self.status == "ended":
            return None
        return min(filter(None, (self.next_notice_deadline, self.end)), default=None)

    @property
    def holidays(self) -> str | None:
        """The place whose public holidays were left out, if the notice is counted in business days."""
        return holiday_place(self.law) if self.notice and self.notice.unit == "business day" else None

    @property
    def replacement_warning(self) -> str | None:
        """What to show with the text of an agreement that a later one has replaced, or may have replaced."""
        source = self.master.source
        if self.superseded_by:
            return f"The text of {source} is out of date. The agreement {self.superseded_by} replaced it on {self.end}."
        if self.check and self.check.reason == _MAY_BE_REPLACED:
            return f"The text of {source} may be out of date. The agreement {self.check.contract_id} may replace it."
        return None

    @property
    def summary(self) -> str:
        """Where the term stands, in a phrase."""
        term = self.term
        if self.master.unsigned:
            return "an unsigned form"
        if self.superseded_by:
            return f"superseded by {self.superseded_by}"
        if self.check and self.check.reason != _NO_END:
            return f"check: {self.check.reason}"
        if self.status == "open":
            return "runs until an event" if term.kind == "until_event" else "runs until terminated"
        if self.status == "ended":
            return "ended, unless the parties renewed it" if term.kind == "renewable" else "ended"
        if self.status == "unknown":
            return f"renews; the end of its term was {NOT_FOUND}" if term.kind == "renews" else f"end {NOT_FOUND}"
        past = {0: "", 1: "renewed once; "}.get(self.renewals, f"renewed {self.renewals} times; ")
        if term.kind == "renews" and self.renewals != term.most_renewals:
            return past + (f"renews for {term.renewal}" if term.renewal else "renews")
        later = {"renewable": "ends unless the parties renew it", "until_terminated": "then runs until terminated"}
        return past + later.get(term.kind, "ends")

    def to_dict(self, style: DateStyle = "iso") -> dict[str, Any]:
        """What `list` and `due` add to a contract's row."""
        return {
            "governing_law": self.law,
            "current_term_end": format_date(self.end, style),
            "term_status": self.status,
            "notice_days": self.notice and self.notice.days,
            "notice_period": self.notice and str(self.notice),
            "notice_deadline": format_date(self.notice_deadline, style),
            "next_notice_deadline": format_date(self.next_notice_deadline, style),
            "holidays": self.holidays,
            "superseded_by": self.superseded_by,
            "check": self.check and self.check.reason,
            "check_passage": self.check.passage.text if self.check and self.check.passage else None,
            "term_read_by_model": list(self.read_by_model),
            "as_of": format_date(self.as_of, style),
        }


def read_day(as_of: AsOf) -> date:
    """The day that a user gave, or today."""
    if isinstance(as_of, date):
        return as_of.date() if isinstance(as_of, datetime) else as_of
    try:
        day = date.today() if as_of in (None, "today") else date.fromisoformat(str(as_of).strip())
    except ValueError:
        day = date.min
    if not 1900 <= day.year < 2200:
        raise InputError(f"--as-of is {as_of!r}. Give a day from 1900 to 2199 as YYYY-MM-DD, such as 2027-01-15.")
    return day


def current_term(family: Sequence[Contract], as_of: AsOf = None, successors: Sequence[Successor] = ()) -> CurrentTerm:
    """A master and its amendments, oldest first, as of a day. Later amendments and unsigned forms do not count."""
    day, master = read_day(as_of), family[0]
    term, notice, law = Term(), None, None
    amendments = [(each, _of_the_whole(each, master)) for each in family[1:] if not each.unsigned]
    notes = [
        f"{each.source} gives a term or notice for something other than the whole agreement."
        for each, whole in amendments
        if (each.term, each.notice) != (whole.term, whole.notice)
    ]
    grounds: dict[str, Ground] = {}
    for each in (master, *(whole for _, whole in amendments)):
        if each is not master and (not each.day or each.day > day):
            if not each.day and (each.term.kind != "follows_master" or each.notice or each.law):
                notes.append(
                    f"{each.source} changes the term, notice or law. It was not counted, "
                    f"because its date was {NOT_FOUND}."
                )
            continue
        new = each.term
        if new.kind != "follows_master" or each is master:
            keeps_renewal = each is not master and _keeps_renewal(term, new)
            if not keeps_renewal:
                grounds.pop("renewal", None)
            if new.replaces and not keeps_renewal:
                notice = None
                grounds.pop("notice", None)
            term = new if each is master else _amended(term, new, each.day or day, keeps_renewal)
            if new.passage:
                grounds["term"] = Ground("term", each.id, new.passage)
            if new.renewal_passage:
                grounds["renewal"] = Ground("renewal", each.id, new.renewal_passage)
        if each.notice:
            notice, grounds["notice"] = each.notice.value, Ground("notice", each.id, each.notice.passage)
        if each.law:
            law, grounds["law"] = each.law.value, Ground("law", each.id, each.law.passage)
    check = _doubt_from_amendments([whole for _, whole in amendments], day)
    status, end, renewals = ("unknown", None, 0) if master.unsigned or check else _rolled(term, day)
    deadline = last_day_for_notice(notice, end, law) if notice and end and _goes_on(term, renewals) else None
    set_by = grounds["term"].contract_id if "term" in grounds else master.id
    ordered_grounds = tuple(grounds[fact] for fact in ("term", "renewal", "notice", "law") if fact in grounds)
    now = CurrentTerm(
        master, day, term, set_by, status, end, renewals, notice, deadline, law, ordered_grounds, tuple(notes)
    )
    counted = {master.id} | {ground.contract_id for ground in ordered_grounds}
    by_model = {fact for each in family if each.id in counted for fact in each.read_by_model}
    now = replace(
        now,
        next_notice_deadline=_next_notice_deadline(now),
        check=check or _doubt(now, grounds),
        read_by_model=tuple(fact for fact in _DATE_FACTS if fact in by_model),
    )
    return _after_successors(now, successors)


def _doubt_from_amendments(amendments: Sequence[Contract], day: date) -> TermDoubt | None:
    """An amendment that may have changed the term in a way that is not known, unless a later one restated the term."""
    doubt = None
    for each in amendments:
        term, notice = each.term, each.notice.passage if each.notice else None
        if not each.day:
            if changed := term.passage or term.renewal_passage or term.unexplained or notice:
                return TermDoubt("an undated amendment changes its term or notice", each.id, changed)
        elif each.day > day:
            continue
        elif term.replaces == "clause":
            doubt = None
        elif term.kind == "follows_master" and term.unexplained:
            is_read_as_notice = notice and notice.start < term.unexplained.end and term.unexplained.start < notice.end
            if not is_read_as_notice:
                doubt = TermDoubt("an amendment to its term could not be applied", each.id, term.unexplained)
    return doubt


def _goes_on(term: Term, renewals: int) -> bool:
    """Whether the contract outlasts the period after this many renewals, unless notice is given."""
    return term.kind == "until_terminated" or (term.kind == "renews" and renewals != term.most_renewals)


def _next_notice_deadline(now: CurrentTerm) -> date | None:
    deadline, end = now.notice_deadline, now.end
    while now.notice and deadline and end and deadline < now.as_of:
        _, end, renewals = _rolled(now.term, end + timedelta(1))
        if not end or not _goes_on(now.term, renewals):
            return None
        deadline = last_day_for_notice(now.notice, end, now.law)
    return deadline


def _doubt(now: CurrentTerm, grounds: dict[str, Ground]) -> TermDoubt | None:
    """Why the term as it is written has to be checked, if it has to be."""
    if now.master.unsigned:
        return None
    if unexplained := now.term.unexplained:
        holder = grounds["renewal"].contract_id if "renewal" in grounds else now.master.id
        return TermDoubt(doubt_reason(now.term), holder, unexplained)
    if now.status != "unknown":
        return None
    if now.term.end and "renewal" in grounds:
        _, holder, passage = grounds["renewal"]
        return TermDoubt(f"the length of its renewal was {NOT_FOUND}", holder, passage)
    ground = grounds.get("term") or grounds.get("renewal")
    if ground:
        return TermDoubt(_NO_END, ground.contract_id, ground.passage)
    return TermDoubt(_NO_END, now.master.id, None)


def with_dispute(now: CurrentTerm, dispute: Dispute) -> CurrentTerm:
    """Mark a term for checking if a model disputes a fact behind its dates. The dates stay as the rules read them."""
    if now.check or now.superseded_by or dispute.fact not in _DATE_FACTS:
        return now
    fact = dispute.fact.replace("_", " ")
    reason = f"a model reads its {fact} as {dispute.by_model}, and the rules read {dispute.by_rules}"
    return replace(now, check=TermDoubt(reason, dispute.contract_id, dispute.passage))


def _after_successors(now: CurrentTerm, successors: Sequence[Successor]) -> CurrentTerm:
    """End a term on the day when a later agreement replaced it. If that is not certain, the term is unknown."""
    in_effect = [each for each in successors if not each.contract.day or each.contract.day <= now.as_of]
    for each in successors:
        if each not in in_effect:
            note = f"{each.contract.source} may replace {now.master.source} on {each.contract.day}."
            now = replace(now, notes=(*now.notes, note))
    if not in_effect or now.master.unsigned:
        return now
    successor = min(in_effect, key=lambda each: (not each.is_certain, each.contract.day or date.max))
    contract = successor.contract
    if now.status == "ended" and now.end and now.end <= (contract.day or date.max):
        return now
    now = replace(now, renewals=0, notice_deadline=None, next_notice_deadline=None)
    if not successor.is_certain:
        check = TermDoubt(_MAY_BE_REPLACED, contract.id, successor.passage)
        return replace(now, status="unknown", end=None, check=check)
    grounds = (Ground("term", contract.id, successor.passage), *(each for each in now.grounds if each.fact == "law"))
    return replace(
        now,
        status="ended",
        end=contract.day,
        check=None,
        superseded_by=contract.id,
        set_by=contract.id,
        grounds=grounds,
    )


def _of_the_whole(amendment: Contract, master: Contract) -> Contract:
    """An amendment without the term, notice and law that are only its own, one fund's or one service's."""
    term, notice, law = amendment.term, amendment.notice, amendment.law
    if (term_passage := term.passage or term.renewal_passage or term.unexplained) and _is_of_a_part(
        term_passage, master
    ):
        term = Term("follows_master")
    return replace(
        amendment,
        term=term,
        notice=None if notice and _is_of_a_part(notice.passage, master) else notice,
        law=law if law and _is_the_agreements_law(law.passage.text) else None,
    )


def _is_of_a_part(passage: Passage, master: Contract) -> bool:
    if _A_PART.search(passage.text):
        return True
    titles = _ANY_NAME | {word[:6] for word in (master.title or "").lower().split()}
    is_whole_agreement = [
        subject["term"] or (subject["agreement"] and {word[:6] for word in subject["name"].lower().split()} <= titles)
        for subject in _SUBJECT.finditer(passage.text)
    ]
    return bool(is_whole_agreement) and not any(is_whole_agreement)


def _is_the_agreements_law(words: str) -> bool:
    return not _A_PART.search(words) and bool(_AND_THE_AGREEMENT.search(words) or not _THE_AMENDMENT.search(words))


def _keeps_renewal(old: Term, new: Term) -> bool:
    """Whether the renewal outlives a new end date: it does unless the words that held it were replaced."""
    if new.kind != "fixed" or new.renewal_passage or not old.renewal_passage or new.replaces == "clause":
        return False
    return not (new.replaces and old.passage and old.passage.start == old.renewal_passage.start)


def _amended(old: Term, new: Term, day: date, keeps_renewal: bool) -> Term:
    if not new.passage:  # only the renewal changes, from the end of the term that is running
        status, end, _ = _rolled(old, max(day, new.end or day))
        if status == "unknown" or (new.end and new.end != end):
            # Which period was running is not known, or the day that stops the renewals does not end a period.
            return replace(new, end=None, passage=old.passage, unexplained=new.renewal_passage)
        return replace(new, end=end or old.end, months=old.months, passage=old.passage)
    if not new.end and new.months and _EXTENDS.search(new.passage.text) and (end := _rolled(old, day)[1]):
        new = replace(new, end=end + relativedelta(months=new.months))
    if not keeps_renewal:
        if not (new.replaces or new.renewal_passage or old.renewal_passage):
            return replace(new, unexplained=old.unexplained)  # a new end date does not explain it
        return new
    first = old.first_renewal if _rolled(old, day)[0] == "running" else None
    return replace(old, end=new.end, months=new.months, passage=new.passage, first_renewal=first)


def _rolled(term: Term, day: date) -> tuple[TermStatus, date | None, int]:
    """Where a term stands on a day, the end of the period that holds that day, and how often it has renewed."""
    status, end, renewals = _rolled_as_written(term, day)
    is_certain = status == "running" or (status == "renewed" and term.most_renewals)
    if term.unexplained and not is_certain:
        return "unknown", None, 0
    return status, end, renewals


def _rolled_as_written(term: Term, day: date) -> tuple[TermStatus, date | None, int]:
    if term.end and term.end >= day:
        return "running", term.end, 0
    if term.end and term.first_renewal:
        later = replace(term, end=term.end + term.first_renewal.delta, first_renewal=None)
        status, end, count = _rolled_as_written(later, day)
        return "renewed" if status == "running" else status, end, count + 1
    if term.kind in ("until_terminated", "until_event"):
        return "open", None, 0
    if not term.end or (term.kind == "renews" and not term.renewal):
        return "unknown", None, 0
    if term.kind != "renews" or not term.renewal:
        return "ended", term.end, 0
    # Counted from the first end, so that a short month on the way does not shorten every later term.
    month_end = term.renewal.months and term.end.day == 30 and (term.end + timedelta(1)).day == 1 and not term.months
    count = max(1, (day - term.end).days * 29 // (30 * term.renewal.days))
    count = min(count, term.most_renewals or count)
    while (end := term.end + term.renewal.delta * count + relativedelta(day=31 if month_end else None)) < day:
        if count == term.most_renewals:
            return "ended", end, count
        count += 1
    return "renewed", end, count
