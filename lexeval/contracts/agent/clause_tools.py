"""The tools for clauses. Their signatures and docstrings are the model's whole manual."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import pairwise
from textwrap import shorten

from lexeval.contracts.agent import comparison, summary
from lexeval.contracts.agent.comparison import Version
from lexeval.contracts.agent.desk import Desk
from lexeval.contracts.agent.evidence import Place, between, named, title_of
from lexeval.contracts.agent.records import Applied, Change, ClauseRecord, ContractRecord, NotApplied, Summary
from lexeval.contracts.agent.subjects import label_of, on_subject, respelt, stems
from lexeval.contracts.amended import AmendedClause, Revision, Unapplied
from lexeval.contracts.amended.diff import word_diff
from lexeval.contracts.amended.records import NOT_CURRENT
from lexeval.contracts.amended.schedules import with_schedules
from lexeval.contracts.records import Clause, Contract, format_date
from lexeval.errors import InputError


def get_clauses(desk: Desk, contracts: Sequence[ContractRecord | str], subject: str) -> list[ClauseRecord]:
    """The clauses on a subject, such as "indemnification" or "force majeure", of each agreement that these contracts
    are or amend. `text` is the clause as amended, and `not_applied` holds changes that could not be worked into it.

    >>> get_clauses(find_contracts(fund="Acme Growth Fund"), "fees and expenses")
    """
    if not stems(subject):
        raise InputError("the subject is empty. Name one, such as 'termination'.")
    heads = desk.signed(desk.heads(contracts, others=True))
    clauses_by_id = {head.id: on_subject(desk.store, desk.amended(head.id), subject) for head in desk.each(heads)}
    if not any(clauses_by_id.values()) and not label_of(subject) and (meant := respelt(subject)):
        desk.evidence.notes.append(f"“{subject}” was read as “{meant}”.")
        return get_clauses(desk, contracts, meant)
    for change in (
        each for id_ in desk.each(clauses_by_id) if not clauses_by_id[id_] for each in desk.amended(id_).unplaced()
    ):
        words, amendment = shorten(change.passage.text, 300), named([desk.store.get(change.contract_id)])
        desk.evidence.notes.append(f"This change could not be matched to any clause: “{words}”, in {amendment}.")
    _note_gaps(desk, heads, clauses_by_id, subject)
    for id_, clauses in clauses_by_id.items():
        clauses_by_id[id_] = with_schedules(clauses, desk.amended(id_))
    return _noted(desk, [(id_, clause) for id_, clauses in clauses_by_id.items() for clause in clauses])


def search_clauses(desk: Desk, words: str, k: int = 20) -> list[ClauseRecord]:
    """The `k` clauses of the whole store that best match some words, as amended.

    >>> search_clauses("overdraft interest", k=5)
    """
    hits = desk.store.search(words, k=k)
    if len(hits) == k:
        desk.evidence.notes.append(f"Only the best {k:,} matches for “{words}” were read. Other clauses may match too.")
    return _noted(desk, [each for hit in desk.each(hits) for each in _as_amended(desk, hit.clause)])[:k]


async def summarize_clauses(desk: Desk, clauses: Sequence[ClauseRecord]) -> Summary:
    """One summary of all these clauses as they stand, with their names and dates.

    >>> summarize_clauses(get_clauses(find_contracts(trust="Acme Series Trust"), "termination"))
    """
    histories = await desk.in_thread(_histories, desk, clauses)
    parties = (party.name for contract, _ in histories for party in contract.parties)
    names = list({name.casefold(): name for name in parties}.values())
    same_text = defaultdict(list)
    for contract, clause in histories:
        days = ", ".join(dict.fromkeys(str(each.day) for each in clause.changes))
        about = _about(contract) + (f", as amended on {days}:" if days else ":")
        if not clause.is_current:
            about += f" {NOT_CURRENT}"
        version = Version(contract.id, None, about, clause.text.strip(), tuple(clause.unapplied))
        same_text[" ".join(version.words.split())].append(version)
    texts = {each[0]: "\n".join(version.about for version in each) for each in same_text.values()}
    if not histories:
        text = "There is no such clause to summarise."
    elif desk.caller:
        passages = [f"{lines}\n{each.words}" for each, lines in texts.items()]
        written = await summary.summarise(desk.caller, passages, desk.question)
        source_texts = (
            words for each in texts for words in (each.text, *(change.passage.text for change in each.unapplied))
        )
        text = summary.with_facts(written, "\n\n".join(source_texts), names)
    else:
        extracts = ([lines, summary.extract(each.text, names), *each.beside] for each, lines in texts.items())
        text = "\n\n".join("\n".join(filter(None, lines)) for lines in extracts)
    places = [place for _, clause in histories for place in _places(clause.revisions, clause.upcoming)]
    return desk.evidence.note([(Summary(summary=text), places)])[0]


async def compare_clauses(desk: Desk, clauses: Sequence[ClauseRecord]) -> list[Change]:
    """What each amendment changed in these clauses, and how each agreement's differ from those of the one before it.

    >>> compare_clauses(get_clauses(find_contracts(fund="Acme Growth Fund"), "indemnification"))
    """
    steps = await desk.in_thread(lambda: list(_steps(desk, clauses)))
    pairs = [(older, newer) for older, newer, _ in steps]
    diffs = await desk.in_thread(lambda: [word_diff(older.text, newer.text) for older, newer in desk.each(pairs)])
    if desk.caller:
        changes = await comparison.compare(desk.caller, pairs)
    else:
        changes = [comparison.SAME if newer.same_as(older) else "" for older, newer in pairs]
    records = []
    for (older, newer, places), description, diff in zip(steps, changes, diffs, strict=True):
        record = Change(
            older_id=older.contract_id,
            older_date=older.date,
            newer_id=newer.contract_id,
            newer_date=newer.date,
            newer_title=_title(desk, newer.contract_id),
            changes=description,
            diff=diff,
            current_text=newer.text if newer.is_current else None,
            not_applied=_not_applied(desk, newer.unapplied),
        )
        records.append((record, places))
    return desk.evidence.note(records)


def _note_gaps(
    desk: Desk, heads: Sequence[Contract], clauses_by_id: Mapping[str, Sequence[AmendedClause]], subject: str
) -> None:
    """Name the agreements that have no clause on the subject, and those whose clause only mentions its words."""
    missing, mentioning = [], []
    for head in heads:
        clauses = clauses_by_id[head.id]
        if not clauses:
            missing.append(head)
        elif not label_of(subject) and not any(stems(subject) <= stems(clause.title) for clause in clauses):
            mentioning.append(head)
    desk.evidence.leave_unjudged(
        missing, f"No clause on “{subject}” was found in these contracts, but they may cover it in other words"
    )
    desk.evidence.leave_unjudged(
        mentioning,
        f"These contracts have no clause headed “{subject}”. A clause that only mentions those words was used "
        "instead, and it may be about something else",
    )


def _as_amended(desk: Desk, hit: Clause) -> list[tuple[str, AmendedClause]]:
    """A clause as amended or, for an amendment's, the clauses that it changes."""
    if master_id := desk.outlines([hit.contract_id])[0].master_id:
        start, end = hit.passage.start, hit.passage.end
        changed = [
            (master_id, clause)
            for clause in desk.amended(master_id).clauses()
            for id_, passage in _places(clause.changes)
            if id_ == hit.contract_id and passage and passage.start < end and start < passage.end
        ]
        if changed:
            return changed
    return [(hit.contract_id, desk.amended(hit.contract_id).together([hit.number]))]


def _noted(desk: Desk, clauses: Iterable[tuple[str, AmendedClause]]) -> list[ClauseRecord]:
    records = []
    for id_, clause in dict.fromkeys(clauses):
        changes = [(older, newer) for older, newer in pairwise(clause.revisions) if newer.passages]
        record = ClauseRecord(
            id=id_,
            number=clause.number,
            date=format_date((changes[-1][1] if changes else clause.revisions[0]).day),
            heading=clause.title,
            label=clause.label,
            text=clause.marked_text,
            redline=clause.redline,
            amended_by=[
                Applied(
                    id=newer.contract_id,
                    title=_title(desk, newer.contract_id),
                    date=format_date(newer.day),
                    diff=word_diff(older.text, newer.text),
                )
                for older, newer in changes
            ],
            not_applied=_not_applied(desk, clause.unapplied),
        )
        records.append((record, _places(clause.revisions, clause.upcoming)))
    agreements = desk.store.get_many(dict.fromkeys(record["id"] for record, _ in records))
    for term in desk.store.current_terms(agreements, desk.as_of):
        if term.replacement_warning:
            desk.evidence.notes.append(term.replacement_warning)
    return desk.evidence.note(records)


def _not_applied(desk: Desk, changes: Iterable[Unapplied]) -> list[NotApplied]:
    return [
        NotApplied(id=id_, title=_title(desk, id_), date=format_date(each.day), reason=each.reason, text=words)
        for each in changes
        for id_, words in [(each.contract_id, each.passage.text)]
    ]


def _histories(desk: Desk, clauses: Iterable[ClauseRecord]) -> list[tuple[Contract, AmendedClause]]:
    """Each agreement's clauses as one, oldest first. Their text is read from the store, never from the program."""
    numbers = defaultdict(set)
    for clause in clauses:
        if not isinstance(clause, dict) or not {"id", "number"} <= clause.keys():
            raise InputError("it takes a list of clauses, as get_clauses returns them.")
        numbers[clause["id"]].add(clause["number"])
    histories = []
    for contract in desk.each(sorted(desk.store.get_many(numbers), key=lambda each: (each.day or date.max, each.id))):
        agreement = desk.amended(contract.id)
        if not numbers[contract.id] <= agreement.numbers:
            raise InputError(f"the contract {contract.id} has no clause of that number.")
        histories.append((contract, agreement.together(numbers[contract.id])))
    return histories


def _steps(desk: Desk, clauses: Iterable[ClauseRecord]) -> Iterator[tuple[Version, Version, list[Place]]]:
    """Each version with the one before it. A master's is that of the agreement before, as it stood on the day."""
    before: list[tuple[Revision, Version]] = []
    for contract, clause in _histories(desk, clauses):
        if contract.unsigned:
            continue
        later = [Revision(each.contract_id, each.day, clause.text, (), (each,)) for each in clause.upcoming]
        revisions = [*clause.revisions, *later]
        own = [
            (each, Version(by.id, format_date(each.day), f"{_about(by)}:", each.text.strip(), each.unapplied))
            for each, by in zip(revisions, desk.store.get_many(each.contract_id for each in revisions), strict=True)
        ]
        last = len(clause.revisions) - 1
        own[last] = (revisions[last], replace(own[last][1], is_current=clause.is_current))
        then = [each for each in before if (each[0].day or date.max) <= (contract.day or date.max)][-1:]
        for (old, older), (new, newer) in pairwise(then + own):
            yield older, newer, _places([old]) + _places([new])
        before = own


def _places(revisions: Sequence[Revision], upcoming: Iterable[Unapplied] = ()) -> list[Place]:
    beside = [*(change for each in revisions for change in each.unapplied), *upcoming]
    places = [Place(each.contract_id, passage) for each in revisions for passage in each.passages]
    opening = [Place(each.contract_id) for each in revisions[:1] if not each.passages and not each.unapplied]
    return opening + places + [Place(each.contract_id, each.passage) for each in beside]


def _title(desk: Desk, contract_id: str) -> str:
    return title_of(desk.outlines([contract_id])[0].title)


def _about(contract: Contract) -> str:
    return f"{title_of(contract.title)} ({contract.day or 'undated'}), {between(contract) or contract.source}"
