"""Contracts as tables."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

from lexeval._support.display import Table
from lexeval.contracts.amended.schedules import with_schedules
from lexeval.contracts.current import CurrentTerm, read_day
from lexeval.contracts.extract.reading_doubts import reading_warnings
from lexeval.contracts.ingestion import Ingested
from lexeval.contracts.options import DateOptions
from lexeval.contracts.records import NOT_FOUND, Contract, DateStyle, Hit, Passage, Term, format_date, sides, value_of
from lexeval.contracts.store.reader import Store

if TYPE_CHECKING:
    from lexeval.contracts.edgar.fetching import Fetched

_LONGEST_LISTING = 200


def ingested(result: Ingested) -> Table:
    """What an ingest did, and each file that it skipped."""
    title = (
        f"New contracts: {result.ingested:,}. Duplicates: {result.duplicates:,}. Unchanged files: "
        f"{result.unchanged:,}. Skipped: {len(result.skipped):,}. Contracts in the store: {result.contracts:,}."
    )
    rows = [[each.source, each.reason] for each in result.skipped]
    return Table(title, ["skipped", "why"], rows, list(result.warnings), left=2)


def fetched(result: Fetched) -> Table:
    """What a fetch did, and each filing that it could not get."""
    title = f"Filings listed: {result.listed:,}. Newly fetched: {result.fetched:,}. Exhibits kept: {result.exhibits:,}."
    notes = ["Run the same command again to fetch the rest."] if result.remaining or result.failed else []
    return Table(title, ["failed", "why"], [[each.source, each.reason] for each in result.failed], notes, left=2)


def listing(store: Store, contracts: Sequence[Contract], options: DateOptions) -> Table:
    """A line for each of the first contracts. A family's term and law stand in its master's line."""
    shown, style, rows = contracts[:_LONGEST_LISTING], options.dates, []
    for each, now in zip(shown, store.current_terms(shown, options.as_of), strict=True):
        has_term = not each.unsigned and (each.kind == "master" or (not each.master_id and now.end))
        family = [_end(now, style), _deadline(now, style), now.law or NOT_FOUND] if has_term else ["", "", ""]
        kind = "unsigned form" if each.unsigned else each.kind
        master = each.master_id or (NOT_FOUND if each.is_amendment else "")
        rows.append([each.id, kind, _day(each.day, style), *family, master, sides(each)])
    notes = [f"Terms are as of {_day(read_day(options.as_of), style)}, after amendments and renewals."]
    if len(rows) < len(contracts):
        notes.append(f"Only the first {len(rows)} are shown. Use --json or --csv to get them all.")
    header = ["id", "kind", "date", "term ends", "notice by", "law", "master", "parties"]
    return Table(f"Contracts: {len(contracts):,}", header, rows, notes, left=len(header))


def due(terms: Sequence[CurrentTerm], within: int, options: DateOptions, notes: Sequence[str]) -> Table:
    """What ends or needs notice."""
    style = options.dates
    rows = []
    for now in terms:
        summary = now.summary
        if now.read_by_model:
            summary += f"; read by a model: {', '.join(now.read_by_model)}"
        rows.append([_deadline(now, style), _end(now, style), _notice(now), summary, now.master.id, sides(now.master)])
    title = f"Due within {within:,} days of {_day(read_day(options.as_of), style)}: {len(rows):,}"
    return Table(title, ["notice by", "term ends", "notice", "term", "id", "parties"], rows, notes, left=6)


def to_check(terms: Sequence[CurrentTerm]) -> Table:
    """The contracts whose term a person has to read, each with the reason and the passage."""
    rows = [
        [now.master.id, now.master.source, now.check.reason, _quote(now.check.passage)] for now in terms if now.check
    ]
    rows.sort(key=lambda row: (not row[3], row[2]))
    return Table(f"To check: {len(rows):,}", ["id", "file", "check", "passage"], rows, left=4)


def clauses_as_amended(store: Store, contract: Contract, label: str, options: DateOptions) -> str:
    """The clauses with a label as they stand, with their schedules and with the changes that were not applied."""
    agreement = store.amended(contract.id, options.as_of)
    label = " ".join(label.lower().replace("_", " ").split())
    clauses = with_schedules([clause for clause in agreement.clauses() if clause.label == label], agreement)
    paragraphs = []
    if clauses and (warning := store.current_term(contract.id, options.as_of).replacement_warning):
        paragraphs.append(warning)
    for clause in clauses:
        paragraphs.append(clause.marked_text or f"{clause.title} (Deleted.)")
        if clause.changes:
            sources = dict.fromkeys(store.get(each.contract_id).source for each in clause.changes)
            paragraphs.append(f"Amended by {', '.join(sources)}.")
    for change in dict.fromkeys(each for clause in clauses for each in clause.unapplied):
        source = store.get(change.contract_id).source
        paragraphs.append(f"Not applied, because {change.reason}: “{change.passage.text}”, in {source}.")
    return "\n\n".join(paragraphs)


def details(store: Store, contract: Contract, options: DateOptions) -> list[Table]:
    """A contract's facts beside their passages, its family as it stands, and its clauses by label."""
    style, term = options.dates, contract.term
    stated = {"dated": contract.dates.dated, "effective": contract.dates.effective}
    stated |= {"master's date": contract.dates.master} if contract.is_amendment else {}
    rows = [[name, _day(value_of(day), style), _quote(day.passage if day else None)] for name, day in stated.items()]
    rows.append(["term as written", _term(term, style), _quote(term.passage or term.renewal_passage)])
    for name, fact in (("notice", contract.notice), ("law", contract.law)):
        rows.append([name, str(fact.value), _quote(fact.passage)] if fact else [name, NOT_FOUND, ""])
    rows += [
        [party.role, party.name, f"{party.found_in}: {_quote(party.passage) or 'the EDGAR header'}"]
        for party in contract.parties
    ]
    kind = f"unsigned form of {contract.kind}" if contract.unsigned else contract.kind
    title = f"{contract.title or 'Untitled'} ({kind}), {contract.id}, from {contract.source}"
    notes = (
        [f"These facts were read by a model: {', '.join(contract.read_by_model)}."] if contract.read_by_model else []
    )
    notes += [str(dispute) for dispute in store.disputes([contract.id])]
    notes += reading_warnings(store.text(contract.id))
    tables = [Table(title, ["fact", "value", "passage"], rows, notes, left=3)]
    if (now := store.current_term(contract.id, options.as_of)).grounds and not now.master.unsigned:
        tables.append(_standing(now, style, store.unlinked([now.master])))
    if len(family := store.family(contract.id)) > 1:
        rows = [[each.id, _day(each.day, style), each.title or "", _term(each.term, style)] for each in family]
        tables.append(Table("Family", ["id", "date", "title", "term as written"], rows, left=4))
    headings = defaultdict(list)
    for clause in store.clauses(contract.id):
        headings[clause.label].append(clause.title or f"(clause {clause.number})")
    rows = [[label, textwrap.shorten("; ".join(titles), 200)] for label, titles in headings.items()]
    return [*tables, Table("Clauses", ["label", "headings"], rows, left=2)]


def hits(found: Sequence[Hit]) -> Table:
    """Search results, best first."""
    rows = [
        [f"{hit.score:.2f}", hit.clause.contract_id, hit.clause.label, _quote(hit.clause.passage, 200)] for hit in found
    ]
    return Table(f"Clauses found: {len(rows)}", ["score", "contract", "label", "text"], rows, left=4)


def _standing(now: CurrentTerm, style: DateStyle, unlinked: Sequence[Contract]) -> Table:
    values = {
        "term": ("superseded on" if now.superseded_by else "term ends", _end(now, style)),
        "renewal": ("renewal", now.summary),
        "notice": ("notice", str(now.notice)),
        "law": ("law", now.law or ""),
    }
    if now.notice_deadline:
        values["notice"] = ("notice by", f"{_deadline(now, style)} ({_notice(now)})")
    rows = [[*values[each.fact], each.contract_id, _quote(each.passage)] for each in now.grounds]
    others = "; ".join(each.source for each in unlinked if each.id != now.master.id)
    if now.check:
        rows.append(["check", now.check.reason, now.check.contract_id, _quote(now.check.passage)])
    notes = list(now.notes)
    if others:
        notes.append(f"These amendments were not counted, because their master agreement was {NOT_FOUND}: {others}.")
    return Table(f"As of {_day(now.as_of, style)}", ["fact", "value", "set by", "passage"], rows, notes, left=4)


def _day(day: date | None, style: DateStyle) -> str:
    return format_date(day, style) or NOT_FOUND


def _end(now: CurrentTerm, style: DateStyle) -> str:
    return "open" if now.status == "open" else _day(now.end, style) + (" ended" if now.status == "ended" else "")


def _notice(now: CurrentTerm) -> str:
    if now.holidays:
        return f"{now.notice}, holidays of {now.holidays}"
    return str(now.notice or "")


def _deadline(now: CurrentTerm, style: DateStyle) -> str:
    if now.notice_deadline:
        text = _day(now.notice_deadline, style)
        if now.notice_deadline < now.as_of:
            text += " passed"
            if now.next_notice_deadline:
                text += f"; next {_day(now.next_notice_deadline, style)}"
        return text
    if now.status == "ended":
        return ""
    return NOT_FOUND if now.term.kind == "renews" and now.renewals != now.term.most_renewals else ""


def _term(term: Term, style: DateStyle) -> str:
    kind = NOT_FOUND if term.kind == "unstated" else term.kind.replace("_", " ")
    parts = []
    if term.months:
        parts.append(f"{term.months} months")
    if term.end:
        parts.append(f"to {format_date(term.end, style)}")
    if term.renewal:
        parts.append(f"{kind} for {term.renewal}")
    elif kind != "fixed":
        parts.append(kind)
    return ", ".join(parts) or "fixed"


def _quote(passage: Passage | None, width: int = 400) -> str:
    return textwrap.shorten(passage.text[: 2 * width], width, placeholder=" ...") if passage else ""
