"""Which clauses a subject such as "fees" or "force majeure" means."""

import re

from rapidfuzz import process
from rapidfuzz.distance import OSA

from lexeval.contracts.amended import AmendedClause, Conformed
from lexeval.contracts.records import CLAUSE_LABELS
from lexeval.contracts.store.reader import Store
from lexeval.contracts.store.search import query_words

_OTHER_NAMES = {
    "fees and expenses": "fee, expenses, compensation",
    "foreign custodian and subcustodian": "foreign custodian, foreign custody, foreign subcustodian",
    "governing law": "applicable law, choice of law",
    "limitations and scope of use or liability": "limitation, limitation of liability, liability",
    "proprietary information": "confidentiality, confidential information",
    "recitals": "preamble",
    "standard of care liabilities": "standard of care",
    "subcustodians and securities depositories": "subcustodian, securities depositories, depositories",
    "termination": "term, term and termination",
    "authorized persons": "authorised persons",
    "duties and responsibilities": "duties, responsibilities",
    "instructions": "proper instructions",
}
_LABELS = {name: label for label in CLAUSE_LABELS for name in (label, *_OTHER_NAMES.get(label, "").split(", ")) if name}


def label_of(subject: str) -> str | None:
    """The one of the paper's titles that these words name, if any."""
    own = stems(subject) - stems("clause section provision")
    return next((label for name, label in _LABELS.items() if own and stems(name) == own), None)


def respelt(subject: str) -> str | None:
    """The title that these words are a slip or two away from, if any."""
    typed = " ".join(subject.lower().split())
    names = [*_LABELS, "fees"]
    best_match = process.extractOne(typed, names, scorer=OSA.distance, score_cutoff=min((len(typed) + 1) // 5, 2))
    return _LABELS.get(best_match[0], "fees and expenses") if best_match else None


def stems(text: str) -> set[str]:
    """The words that count, without their endings."""
    return {word.removesuffix("s")[:7] for word in query_words(text.lower().replace("sub-", "sub"))}


def on_subject(store: Store, agreement: Conformed, subject: str) -> list[AmendedClause]:
    """The clauses with the subject's label or all its words in their headings, or else the best whose text has them."""
    clauses = agreement.clauses()
    if label := label_of(subject):
        return [clause for clause in clauses if clause.label == label]
    wanted = stems(subject)
    if headed := [clause for clause in clauses if wanted <= stems(clause.title)]:
        return headed
    rules = [re.compile(rf"\b{re.escape(stem)}", re.IGNORECASE) for stem in wanted]
    with_all_words = [clause for clause in clauses if all(rule.search(clause.text) for rule in rules)]
    if len(with_all_words) > 1:
        ranks = {hit.clause.number: n for n, hit in enumerate(store.search(subject, agreement.master.id))}
        return [min(with_all_words, key=lambda clause: ranks.get(clause.number, -1 if clause.changes else len(ranks)))]
    if with_all_words:
        return with_all_words
    # No clause's text has the words, but a change that could not be applied to a clause may have them.
    unplaced = set(agreement.unplaced())
    matching = []
    for clause in clauses:
        changes = set(clause.unapplied) - unplaced
        if any(all(rule.search(change.passage.text) for rule in rules) for change in changes):
            matching.append(clause)
    return matching
