"""Finding amendments that change the clause with the term, but that could be neither read nor applied."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date

from lexeval.contracts.amended import Instrument, amend
from lexeval.contracts.records import Contract
from lexeval.documents.patterns import pattern

_OF_A_TERM = pattern(r"\b(?:term|duration|anniversary|expir\w+|extend\w*|notice period)\b")


def with_unapplied_changes(
    family: Sequence[Contract], texts: Mapping[str, str], load: Callable[[Contract], Instrument], as_of: date
) -> list[Contract]:
    """Return a master and its amendments, with each such change as its amendment's `term.unexplained`."""
    master = family[0]
    stated = [each for each in (master.term.passage, master.term.renewal_passage) if each]
    signed = [each for each in family[1:] if not each.unsigned]
    silent = [each for each in signed if each.term.kind == "follows_master" and not each.notice]
    suspects = {each.id for each in silent if _OF_A_TERM.search(texts[each.id])}
    if not (stated and suspects):
        return list(family)  # as for most families, which are spared the work below
    instrument = load(master)
    numbers = [
        clause.number
        for clause in instrument.clauses
        if any(clause.passage.start < each.end and each.start < clause.passage.end for each in stated)
    ]
    if not numbers:
        return list(family)
    agreement = amend(instrument, map(load, signed), as_of)
    unplaced = set(agreement.unplaced())
    changes = {
        change.contract_id: change.passage
        for revision in agreement.together(numbers).revisions
        for change in revision.unapplied
        if change.contract_id in suspects and change not in unplaced
    }
    return [
        replace(each, term=replace(each.term, unexplained=changes[each.id])) if each.id in changes else each
        for each in family
    ]
