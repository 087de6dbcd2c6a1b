"""The tools for contracts and their facts. Their signatures and docstrings are the model's whole manual."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta
from textwrap import shorten
from typing import Literal

from lexeval.contracts import records as stored
from lexeval.contracts.agent.desk import Desk, ids_of
from lexeval.contracts.agent.evidence import Place, named, title_of
from lexeval.contracts.agent.mistakes import Declined
from lexeval.contracts.agent.naming import is_part_of, spelling
from lexeval.contracts.agent.records import (
    ContractRecord,
    FundRecord,
    GoverningLaw,
    MasterDate,
    PartyRecord,
    Termination,
)
from lexeval.contracts.amended import Revision
from lexeval.contracts.amended.instructions import may_remove_funds
from lexeval.contracts.current import CurrentTerm
from lexeval.contracts.extract.calendar import find_dates
from lexeval.contracts.names import group_keys, name_key
from lexeval.contracts.records import NOT_FOUND, ROLES, format_date, value_of
from lexeval.options import check_number


def find_contracts(
    desk: Desk,
    *,
    fund: str | None = None,
    trust: str | None = None,
    custodian: str | None = None,
    party: str | None = None,
    other_party: str | None = None,
) -> list[ContractRecord]:
    """The contracts that have all the named parties, oldest first. `party` and `other_party` match any role.

    >>> find_contracts(fund="Acme Growth Fund", custodian="First Example Bank")
    """
    roles: tuple[stored.Role | None, ...] = ("fund", "trust", "custodian", None, None)
    typed = (fund, trust, custodian, party, other_party)
    names = [None if name is None else _full_name(desk, name, role) for name, role in zip(typed, roles, strict=True)]
    fund, trust, custodian, party, other_party = names
    matches = desk.store.listing(fund=fund, trust=trust, custodian=custodian, party=party)
    if other_party is not None:
        theirs = set(desk.store.ids(party=other_party))
        matches = [each for each in matches if each.id in theirs]
    ids = [each.id for each in matches]
    desk.known.update(zip(ids, matches, strict=True))
    desk.evidence.search({name for name in (*typed, *names) if name}, ids)
    return as_records(matches)


def find_masters(desk: Desk, contracts: Sequence[ContractRecord | str], unlinked: bool = False) -> list[ContractRecord]:
    """The master agreements that these contracts are or amend. `unlinked` adds amendments whose master is missing.

    >>> find_masters(find_contracts(trust="Acme Series Trust"))
    """
    heads = [head for head in desk.heads(contracts) if unlinked or head.kind == "master"]
    desk.evidence.select([head.id for head in heads])
    return as_records(heads)


def get_master_dates(desk: Desk, contracts: Sequence[ContractRecord | str]) -> list[MasterDate]:
    """The date of each master agreement that these contracts are or amend.

    >>> get_master_dates(find_contracts(custodian="First Example Bank"))
    """
    records = []
    for head in desk.store.get_many(head.id for head in desk.heads(contracts)):
        day = head.dates.master
        record = MasterDate(id=head.id, title=title_of(head.title), master_date=format_date(value_of(day)))
        places = [Place(head.id, day.passage if day else None)]
        if day and (signed := head.dates.dated) and signed.value == day.value and not find_dates(day.passage.text):
            places.insert(0, Place(head.id, signed.passage))  # what "the date hereof" means
        records.append((record, places))
    return desk.evidence.note(records)


def get_termination_dates(desk: Desk, contracts: Sequence[ContractRecord | str]) -> list[Termination]:
    """When each master agreement that these contracts are or amend ends, and by when notice is due. The end is
    `current_term_end`, after amendments and renewals; `termination_date` is the end before any renewal.

    >>> get_termination_dates(find_contracts(party="Acme Growth Fund"))
    """
    return desk.evidence.note(map(_termination, _terms(desk, contracts)))


def find_due(desk: Desk, contracts: Sequence[ContractRecord | str], within_days: int = 90) -> list[Termination]:
    """The master agreements of these contracts that end, or need notice, in the next days; the soonest first.

    >>> find_due(find_contracts(custodian="First Example Bank"), within_days=30)
    """
    check_number("within", within_days, 0, most=36_500)
    last = desk.as_of + timedelta(within_days)
    terms = [now for now in _terms(desk, contracts) if now.master.kind == "master" and not now.master.unsigned]
    desk.evidence.notes.append(
        f"A contract is due if its term ends, or its notice deadline falls, from {desk.as_of} to {last}."
    )
    desk.evidence.leave_unjudged(
        [now.master for now in terms if now.status == "unknown"],
        f"These contracts are left out, because the end of their term was unclear or {NOT_FOUND}",
    )
    due = sorted((now for now in terms if now.next_day and now.next_day <= last), key=lambda now: now.next_day or last)
    desk.evidence.select([now.master.id for now in due])
    return desk.evidence.note(map(_termination, due))


def get_governing_law(desk: Desk, contracts: Sequence[ContractRecord | str]) -> list[GoverningLaw]:
    """The state or country whose law governs each master agreement that these contracts are or amend.

    >>> get_governing_law(find_contracts(trust="Acme Series Trust"))
    """
    records = []
    for now in _terms(desk, contracts):
        id_ = now.master.id
        place = next((Place(each.contract_id, each.passage) for each in now.grounds if each.fact == "law"), Place(id_))
        record = GoverningLaw(id=id_, title=title_of(now.master.title), governing_law=now.law, set_by=place.contract_id)
        records.append((record, [place]))
    return desk.evidence.note(records)


def get_funds(desk: Desk, contracts: Sequence[ContractRecord | str]) -> list[FundRecord]:
    """The funds that each master agreement covers or once did, with the days when they were added and removed.

    >>> [fund for fund in get_funds(find_contracts(trust="Acme Series Trust")) if not fund["removed"]]
    """
    records, without_funds = [], []
    for head in desk.each(desk.signed(each for each in desk.heads(contracts) if each.kind == "master")):
        agreement = desk.amended(head.id)
        funds = agreement.funds()
        if not funds:
            without_funds.append(head)
        for fund in funds:
            added, removed = (format_date(each.day) if each else None for each in (fund.added, fund.removed))
            record = FundRecord(id=head.id, title=title_of(head.title), name=fund.name, added=added, removed=removed)
            records.append((record, [place for each in (fund.added, fund.removed) if each for place in _places(each)]))
        desk.evidence.notes += [
            f"Not applied, because {each.reason}: “{shorten(each.passage.text, 300)}”, in "
            f"{named([desk.store.get(each.contract_id)])}."
            for each in agreement.unapplied(about_funds=True)
        ]
    desk.evidence.leave_unjudged(without_funds, "No list of funds was found in these contracts")
    return desk.evidence.note(records)


def get_parties(desk: Desk, contracts: Sequence[ContractRecord | str]) -> list[PartyRecord]:
    """Every party to these contracts, once. `removed` is the day when an amendment took a fund off them.

    >>> [party for party in get_parties(find_contracts(trust="Acme Series Trust")) if party["role"] == "fund"]
    """
    contracts_read = desk.store.get_many(ids_of(contracts))
    mentions, removals = (
        [(each.id, party) for each in contracts_read for party in each.parties],
        _removals(desk, contracts_read),
    )
    entity_of = group_keys({name_key(party.name) for _, party in mentions})
    by_entity = defaultdict(list)
    for id_, party in mentions:
        by_entity[entity_of[name_key(party.name)]].append((id_, party))
    records = [_party(each, removals) for each in by_entity.values()]
    return desk.evidence.note(sorted(records, key=lambda each: (ROLES.index(each[0]["role"]), each[0]["name"])))


def list_parties(desk: Desk, role: Literal["trust", "fund", "custodian", "other"]) -> list[str]:
    """The names of all the store's parties in a role, those with most contracts first.

    >>> list_parties("custodian")
    """
    names = [entity.name for entity in desk.store.entities(role)]
    desk.evidence.select([])
    desk.evidence.listed_names |= dict.fromkeys(names)
    return names


def cannot_answer(reason: str) -> str:
    """End the program, when the tools cannot answer the question.

    >>> cannot_answer("The contracts do not give share prices.")
    """
    raise Declined(reason)


def as_records(outlines: Iterable[stored.Overview]) -> list[ContractRecord]:
    """Contracts as a program sees them."""
    return [
        {"id": id_, "title": title_of(title), "kind": kind, "date": day, "master_id": master_id}
        for id_, title, kind, day, master_id in outlines
    ]


def _full_name(desk: Desk, typed: str, role: stored.Role | None) -> str:
    name = spelling(desk.store, typed, role)
    if is_part_of(typed, name):
        desk.evidence.notes.append(f"“{typed}” was read as “{name}”, the only {role or 'party'} with those words.")
    return name


def _terms(desk: Desk, contracts: Sequence[ContractRecord | str]) -> list[CurrentTerm]:
    terms = desk.store.current_terms(desk.signed(desk.heads(contracts)), desk.as_of)
    desk.evidence.dated = True
    desk.evidence.notes += [note for now in terms for note in now.notes]
    return terms


def _termination(now: CurrentTerm) -> tuple[Termination, list[Place]]:
    record = Termination(
        id=now.master.id,
        title=title_of(now.master.title),
        current_term_end=format_date(now.end),
        term_status=now.status,
        standing=now.summary,
        notice_days=now.notice.days if now.notice else None,
        notice_period=str(now.notice) if now.notice else None,
        notice_deadline=format_date(now.notice_deadline),
        next_notice_deadline=format_date(now.next_notice_deadline),
        as_of=now.as_of.isoformat(),
        termination_date=format_date(now.term.end),
        term=now.term.kind,
        renewal_months=now.term.renewal_months,
        set_by=now.set_by,
    )
    places = [Place(each.contract_id, each.passage) for each in now.grounds if each.fact != "law"]
    if now.check and now.check.passage and (doubt := Place(now.check.contract_id, now.check.passage)) not in places:
        places.append(doubt)
    return record, places or [Place(now.master.id)]


def _removals(desk: Desk, contracts: Sequence[stored.Contract]) -> dict[str, Revision]:
    """By name, the funds that an amendment took off one of these contracts and that none of them still covers."""
    with_funds = {each.master_id or each.id for each in contracts if any(p.role == "fund" for p in each.parties)}
    amendments = desk.each(desk.store.amendments(with_funds))
    changed = {str(each.master_id) for each in amendments if may_remove_funds(desk.store.text(each.id))}
    funds = [fund for id_ in desk.each(sorted(changed)) for fund in desk.amended(id_).funds()]
    kept = {name_key(fund.name) for fund in funds if not fund.removed}
    unchanged = (each for each in contracts if each.kind != "other" and (each.master_id or each.id) not in changed)
    kept |= {name_key(party.name) for each in unchanged for party in each.parties if not each.unsigned}
    return {key: fund.removed for fund in funds if fund.removed and (key := name_key(fund.name)) not in kept}


def _party(mentions: list[tuple[str, stored.Party]], removals: dict[str, Revision]) -> tuple[PartyRecord, list[Place]]:
    names, roles = Counter(party.name for _, party in mentions), Counter(party.role for _, party in mentions)
    name = max(names, key=lambda name: (not name.isupper(), names[name]))
    role = max(roles, key=lambda role: (role != "other", roles[role]))
    id_, first = min(mentions, key=lambda each: (each[1].passage is None, each[1].name != name))
    ids = list(dict.fromkeys(id_ for id_, _ in mentions))
    gone = removals.get(name_key(name))
    record = PartyRecord(name=name, role=role, contract_ids=ids, removed=format_date(gone.day) if gone else None)
    return record, [Place(id_, first.passage), *(_places(gone) if gone else ())]


def _places(revision: Revision) -> list[Place]:
    return [Place(revision.contract_id, each) for each in revision.passages] or [Place(revision.contract_id)]
