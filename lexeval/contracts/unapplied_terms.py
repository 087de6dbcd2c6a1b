"""Finding amendments that may change the term, but from which no new term could be read."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import pairwise

from lexeval.contracts.amended import Instrument, amend
from lexeval.contracts.amended.conformed import Conformed
from lexeval.contracts.amended.pointers import in_ranges, path_of
from lexeval.contracts.extract.facts import extract
from lexeval.contracts.records import Clause, Contract, Passage, value_of
from lexeval.documents.patterns import pattern

_OF_A_TERM = pattern(r"\b(?:term|duration|anniversary|expir\w+|extend\w*|notice period)\b")
_SECTIONS = pattern(
    r"(?:\b(?:section|article|clause|paragraph)s?|§) ?(?=(?P<numbers>[\w.()]+(?:(?:,|,? and) [\w.()]+)*))"
)
_LEADING_NUMBER = pattern(r"^\W*(?:(?:section|article|clause) )?(?P<number>\w*)")
_DAY_OR_PERIOD = pattern(r"\b(?:(?:19|20)\d\d|days|weeks|months)\b")
_OF_ENDING = pattern(r"\b(?:ends?|ceases?|stops?|leave|exit|last day|final day|terminat\w+|cancel\w*)\b")


def with_unapplied_changes(
    family: Sequence[Contract], texts: Mapping[str, str], load: Callable[[Contract], Instrument], as_of: date
) -> list[Contract]:
    """Return a master and its amendments, with each such change as its amendment's `term.unexplained`."""
    master = family[0]
    stated = [each for each in (master.term.passage, master.term.renewal_passage) if each]
    signed = [each for each in family[1:] if not each.unsigned]
    silent = [each for each in signed if each.term.kind == "follows_master" and not each.notice]
    cues = (_OF_A_TERM, _SECTIONS, _OF_ENDING)
    suspects = {each.id for each in silent if any(cue.search(texts[each.id]) for cue in cues)}
    if not (stated and suspects):
        return list(family)  # as for most families, which are spared the work below
    instrument = load(master)
    clauses = [
        clause
        for clause in instrument.clauses
        if any(clause.passage.start < each.end and each.start < clause.passage.end for each in stated)
    ]
    suspects = {each for each in suspects if _may_change(texts[each], clauses)}
    if not (clauses and suspects):
        return list(family)
    numbers = [clause.number for clause in clauses]
    agreement = amend(instrument, map(load, signed), as_of)
    changes = dict(_changes_to_term(agreement, numbers, suspects))
    return [
        replace(each, term=replace(each.term, unexplained=changes[each.id])) if each.id in changes else each
        for each in family
    ]


def _may_change(amendment: str, clauses: Sequence[Clause]) -> bool:
    """Whether an amendment speaks of a term or cites one of these clauses. This is far quicker than applying it."""
    if _OF_A_TERM.search(amendment) or _OF_ENDING.search(amendment):
        return True
    cited = {pointer.path[:1] for pointer in in_ranges(amendment)}
    for match in _SECTIONS.finditer(amendment):
        cited.update(path_of(number)[:1] for number in match["numbers"].split())
    openings = (_LEADING_NUMBER.match(clause.text) for clause in clauses)
    return any(opening and path_of(opening["number"]) in cited for opening in openings)


def _changes_to_term(agreement: Conformed, numbers: Sequence[int], suspects: set[str]) -> Iterator[tuple[str, Passage]]:
    """The suspects' changes to the term's clauses that were not applied, or after which the term reads differently."""
    unplaced = set(agreement.unplaced())
    for earlier, revision in pairwise(agreement.together(numbers).revisions):
        if revision.contract_id not in suspects:
            continue
        if revision.passages and _reading(earlier.text) != _reading(revision.text):
            yield revision.contract_id, revision.passages[0]
        for change in revision.unapplied:
            words = change.passage.text
            # A change that names no clause counts if it gives a day or a period for ending something.
            if change not in unplaced or (_OF_ENDING.search(words) and _DAY_OR_PERIOD.search(words)):
                yield change.contract_id, change.passage


def _reading(clause: str) -> tuple[object, ...]:
    """What the rules read in a clause about the term, without the passages."""
    facts = extract(clause)
    term = facts.term
    return term.kind, term.end, term.months, term.renewal, term.most_renewals, value_of(facts.notice)
