"""The schedules that a clause refers to, without which it says little: "the fees set out in Schedule B"."""

from collections.abc import Sequence

from lexeval.contracts.amended.conformed import Conformed
from lexeval.contracts.amended.pointers import pointers
from lexeval.contracts.amended.records import AmendedClause
from lexeval.documents.sections import ATTACHMENT


def with_schedules(clauses: Sequence[AmendedClause], agreement: Conformed) -> list[AmendedClause]:
    """Return these clauses, followed by the agreement's attachments that they name."""
    names = set()
    for clause in clauses:
        for _, _, targets in pointers(clause.text, clause.text, ""):
            names |= {target.attachment for target in targets if target.attachment}
    if not names:
        return list(clauses)
    known = {clause.number for clause in clauses}
    others = [clause for clause in agreement.clauses() if clause.number and clause.number not in known]
    return [*clauses, *(clause for clause in others if names & _names_of(clause))]


def _names_of(clause: AmendedClause) -> set[str]:
    heading = ATTACHMENT.match(clause.text.strip() or clause.revisions[0].text)
    if not heading:
        return set()
    names = {f"{heading['word']} {heading['letter'] or ''}".strip().lower()}
    if clause.label == "fee schedule":
        names.add("fee schedule")
    return names
