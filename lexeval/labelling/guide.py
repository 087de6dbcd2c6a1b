"""The instructions on the first sheet of a review workbook."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from lexeval.report.workbook import Guide
from lexeval.tasks.reviewed import KEEP, KEY, REVIEW, TRAINING_PICK, USE_SUGGESTED
from lexeval.tasks.samples import LABEL_SET

_STATUSES = {
    "review": "review: a person needs to read this row. The reason is beside it.",
    "accepted": (
        "accepted: the model's label is covered by the accuracy guarantee. Nobody has read the row. The guarantee "
        "does not say that this row is right, and a rare label may be wrong far more often than the rest."
    ),
    "unchecked": "unchecked: no accuracy guarantee covers the model's label. Nobody has read the row.",
    "reviewed": "reviewed: a person has chosen or confirmed the label.",
}


def guide_for(
    command: str, names: Mapping[str, str], labels: Sequence[str], notes: Sequence[str], *, multi: bool
) -> Guide:
    """Return the guide to a sheet that `command` wrote. `names` are the titles of the columns that lexeval added."""
    label, status = f"the column '{names['label']}'", f"the column '{names['status']}'"
    confirmations = ["ok"]
    statuses = [_STATUSES["review"], _STATUSES["reviewed"]]
    if command == "pick":
        steps = [
            f"Read each text on the next sheet, and choose its label in {label}.",
            "Work from the top, and do not skip or delete a row. You may stop at any row, but skipping the hard ones "
            "would make the measured accuracy too high.",
        ]
        statuses = []
    elif command == TRAINING_PICK:
        steps = [
            f"Each text on the next sheet has a model's guess in {label}. A guess is not used until you review it.",
            "If the guess is wrong, choose the right label there.",
            f"If the guess is right, choose 'ok' in {status}.",
            "You may skip a row, or stop at any row.",
        ]
    elif command == "audit":
        confirmations = [KEEP, USE_SUGGESTED]
        steps = [
            f"Each row on the next sheet has its present label in {label}, and another that the models suggest.",
            f"If the present label is right, choose '{KEEP}' in {status}.",
            f"If the suggestion is right, choose '{USE_SUGGESTED}' there. If neither is right, change the label.",
        ]
    else:
        statuses = list(_STATUSES.values())
        steps = [
            "A model labelled the texts on the next sheet. Start with the rows whose status is review.",
            f"If a label is wrong, choose the right one in {label}.",
            f"If a label is right, choose 'ok' in {status}.",
        ]
    if multi:
        steps.append("A text may have several labels. Type them with semicolons between them, or type None.")
    steps += [
        f"You may add columns for notes, or write a note in the column '{names['reason']}'.",
        "To sort or filter, use the arrows in the header, so that whole rows move together.",
        f"Leave the column '{names[KEY]}' as it is. It tells lexeval which row is which.",
        "Save the workbook under the same name. Colours and comments are not read.",
    ]
    sections = {
        "How to review this workbook": steps,
        "About these rows": list(notes),
        "What each status means": statuses,
    }
    choices = {names["label"]: list(labels), names["status"]: [*confirmations, REVIEW]}
    bookkeeping = [names[column] for column in (KEY, LABEL_SET) if column in names]
    return Guide(sections, choices, strict=() if multi else (names["label"],), narrow=bookkeeping)
