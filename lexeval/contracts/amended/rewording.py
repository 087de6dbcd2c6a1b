"""What an amendment does to the term, notice or law by changing a few words, and so without stating any of them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date

from lexeval.contracts.amended.conformed import amend
from lexeval.contracts.amended.records import Instrument
from lexeval.contracts.extract.facts import Extracted, extract
from lexeval.contracts.records import Contract, Passage, Stated, Term, value_of
from lexeval.documents.patterns import one_line, pattern

_FEW_WORDS = re.compile(
    r"(?<![\w.])(?<!\(the\s)(?<!\(this\s)(?<!\sa\s)(?<!\()[\"“‘]([^\"“”]{2,120}?)[.,]?(?:[\"”]|’(?![\w ]))|"
    r"\b(\d+\)?\s(?:days|months|years))"
)
"""A short quotation that defines no term, or a period."""
_CHANGES = pattern(r"replac|substitut|strik|struck|strick|delet|chang|\breads?\b|become|reduced|increased|refer|insert")
_ONLY_DELETES = pattern(
    r"\b(?:sentence|paragraph|section|article)s?\b[^.:\"“]{0,90}?\b(?:deleted|struck|stricken|removed)\b"
    r"(?: (?:out|in its entirety|in their entirety|in full))?\."
)
_NEAR = 80


def reworded(
    family: Sequence[Contract], texts: Mapping[str, str], load: Callable[[Contract], Instrument]
) -> list[Contract]:
    """A master and its amendments, each of those with the facts that its changes of words bring about."""
    counted = [each for each in family[1:] if each.day and not each.unsigned]
    if not any(_quotes(texts[each.id], family[:at]) for at, each in enumerate(family) if each in counted):
        return list(family)  # as for most, which are spared the reading below
    master, amendments = load(family[0]), [load(each) for each in counted]
    before, changed = extract(master.text), {}
    for count, amendment in enumerate(counted, 1):
        agreement = amend(master, amendments[:count], date.max)
        after = extract(agreement.text)
        changes = ((clause.label, each) for clause in agreement.clauses() for each in clause.changes)
        own = {label: each.passages for label, each in changes if each.contract_id == amendment.id}
        if quoting_passages := [each for passages in own.values() for each in passages if _quotes(each.text, [before])]:
            term, law = (own.get(label, quoting_passages)[0] for label in ("termination", "governing law"))
            changed[amendment.id] = _with_facts(amendment, before, after, term, law)
        before = after
    return [changed.get(each.id, each) for each in family]


def _quotes(text: str, contracts: Sequence[Contract | Extracted]) -> bool:
    """Whether a text changes words that state the term, notice or law of one of these, or may delete them."""
    if _ONLY_DELETES.search(text):
        return True
    passages = [passage for each in contracts for passage in (each.term.passage, each.term.renewal_passage)]
    passages += [fact.passage for each in contracts for fact in (each.notice, each.law) if fact]
    stated = _plain(" ".join(each.text for each in passages if each))
    return any(
        _plain(quote[1] or quote[2]) in stated and _CHANGES.search(text, quote.start() - _NEAR, quote.end() + _NEAR)
        for quote in _FEW_WORDS.finditer(text)
    )


def _plain(text: str) -> str:
    return one_line(text).lower().replace("’", "'")


def _with_facts(
    amendment: Contract, before: Extracted, after: Extracted, of_term: Passage, of_law: Passage
) -> Contract:
    old, new = before.term, after.term
    renewal = of_term if new.renewal_passage else None
    if (new.end, new.months) != (old.end, old.months):
        term = replace(new, passage=of_term, renewal_passage=renewal, replaces=None if renewal else "clause")
        term = replace(term, unexplained=new.unexplained and of_term)
    elif (new.kind, new.renewal, new.most_renewals) != (old.kind, old.renewal, old.most_renewals):
        term = replace(new, end=None, passage=None, renewal_passage=of_term, unexplained=new.unexplained and of_term)
    else:
        term = amendment.term if not _says(amendment.term.passage, of_term) else Term("follows_master")
    notice, law = amendment.notice, amendment.law
    if after.notice and (term.replaces or after.notice.value != value_of(before.notice)):
        notice = Stated(after.notice.value, of_term)
    if after.law and after.law.value != value_of(before.law):
        law = Stated(after.law.value, of_law)
    return replace(amendment, term=term, notice=notice, law=law)


def _says(passage: Passage | None, instruction: Passage) -> bool:
    """Whether what was read as the amendment's own term is only words that it quotes."""
    return bool(passage and passage.start < instruction.end and instruction.start < passage.end)
