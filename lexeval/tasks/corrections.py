"""Apply reviewers' sheets to a task's gold labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike

from lexeval.errors import DataError
from lexeval.tasks.cells import LabelIndex, as_text, own_text, split_names
from lexeval.tasks.choices import readings
from lexeval.tasks.examples import Example, Files, Scheme, each_file
from lexeval.tasks.exports import reviewed_rows
from lexeval.tasks.provenance import Provenance
from lexeval.tasks.reviewed import KEY, ReviewColumns, RowKey, is_blank
from lexeval.tasks.samples import AUDITED, PICKED, SELECTED, joined, provenances
from lexeval.tasks.tables import Sheet, SheetRow, fold, read_table


@dataclass(frozen=True, slots=True)
class _Review:
    """A reviewer's label for a text, and how the text came to be reviewed."""

    example: Example
    gold: tuple[int, ...]
    provenance: Provenance


def corrected(task: Scheme, examples: Sequence[Example], sheets: Files, text: str) -> tuple[list[Example], str]:
    """Apply the sheets in order, so that a later one overrides an earlier one for the same text.

    Args:
        task: The labels that the reviewers may have given.
        examples: The rows to correct. With none, the result is the sheets' own reviewed rows.
        sheets: Files that `pick`, `classify` or `audit` wrote.
        text: The name of the sheets' text column.

    Returns:
        The examples with their reviewed labels, followed by the texts that the sheets add; and a note on what changed.
        An added text that was not drawn at random has the provenance `training`.
    """
    rows = list(examples)
    notes = []
    for path in each_file(sheets):
        reviews, messages = _read_reviews(task, rows, path, text, adds_audited=not examples)
        before = rows
        rows = [_reviewed(example, reviews.get(example.fingerprint)) for example in before]
        changed = sum(old.gold != new.gold for old, new in zip(before, rows, strict=True))
        added = [_added(review) for review in reviews.values() if review.example.id >= len(before)]
        rows += added
        notes += [_note(path, changed, added), messages]
    return rows, " ".join(filter(None, notes))


def _read_reviews(
    task: Scheme, examples: Sequence[Example], path: str | PathLike[str], text: str, *, adds_audited: bool
) -> tuple[dict[str, _Review], str]:
    """A sheet's reviews by their text's fingerprint, and what to know of them. A new text gets the next free id."""
    sheet = joined(read_table(path, (KEY, "status")))
    columns = ReviewColumns.find(sheet.columns)
    if columns is None:
        raise DataError(
            f"{path} lacks {KEY!r}, 'label' or 'status'. Pass a sheet that `pick`, `audit` or `classify` wrote."
        )
    table = reviewed_rows(sheet, columns, "label")
    known = {example.fingerprint: example for example in examples}
    empty_fields = dict.fromkeys(examples[0].fields, "") if examples else {}
    next_id = len(examples)

    reviews: dict[str, _Review] = {}
    for row, provenance in zip(table.rows, provenances(sheet, table.rows), strict=True):
        key = RowKey.read(row.cells.get(columns.key))
        example = known.get(key.fingerprint) if key else None
        if example is None:
            was_removed_since_audit = key and key.audit and not adds_audited
            if task.kind == "choice" or was_removed_since_audit:
                continue
            document = own_text(table, row, table.find(text) or table.column("text"))
            new = Example(next_id, document, (), fields=empty_fields)
            example = known.setdefault(new.fingerprint, new)
            if example is new:
                next_id += 1
        review = _Review(example, _gold(task, example, table, row), provenance)
        if reviews.setdefault(example.fingerprint, review).gold != review.gold:
            raise table.error(row, "another row gives the same text another label. Give both rows the same label.")
    return reviews, table.note


def _reviewed(example: Example, review: _Review | None) -> Example:
    """A row that was labelled already, after a review of its text."""
    if review is None:
        return example
    provenance = example.provenance
    if review.provenance.kind == "random":
        provenance = review.provenance
    elif provenance.kind == "training":
        if not review.provenance.is_biased:
            provenance = review.provenance
    elif review.provenance == PICKED and review.gold != example.gold:
        provenance = replace(SELECTED, corpus=provenance.corpus)  # the reviewer saw a model's guess
    elif review.provenance == AUDITED or (review.provenance.kind == "selected" and review.gold != example.gold):
        # Only labels that a model disputes get a second look, which moves the gold towards that model. The row stays
        # in its sample: without it, the sample would hold only the rows that the model got right.
        provenance = replace(review.provenance, corpus=provenance.corpus)
    return replace(example, gold=review.gold, provenance=provenance)


def _added(review: _Review) -> Example:
    provenance = review.provenance
    if provenance.is_biased:
        provenance = replace(provenance, kind="training")
    return replace(review.example, gold=review.gold, provenance=provenance)


def _note(path: str | PathLike[str], changed: int, added: Sequence[Example]) -> str:
    """Describe what one sheet changed. `results/gold.py` reads an older wording, from the runs of version 0.2.0."""
    effects = []
    if changed:
        effects.append(f"changes the label of {changed:,} row(s)")
    if added:
        effects.append(f"adds {len(added):,} reviewed row(s)")
    if not effects:
        return f"{path} changes no label and adds no row."
    note = f"{path} {' and '.join(effects)}."
    unfinished = [example.provenance for example in added if example.provenance.is_biased and example.provenance.corpus]
    if unfinished:
        note += f" {len(unfinished):,} of the added rows {unfinished[0].reason}"
    return note


def _gold(task: Scheme, example: Example, table: Sheet, row: SheetRow) -> tuple[int, ...]:
    """Return the indexes of the labels, or of the choice, that the reviewer gave a row."""
    cell = row.cells["label"]
    if task.kind == "choice":
        places = readings(as_text(cell), example.choices)
        place = places.get("text", places.get("letter"))
        if place is None:
            raise table.error(
                row, f"{as_text(cell)[:60]!r} is none of its choices. Write the right choice, or its letter."
            )
        return (place,)

    if task.kind == "single" and is_blank(cell):
        raise table.error(row, "its label was cleared. Give it a label, or delete the row to leave it out.")

    index = LabelIndex(task.labels)
    names = [as_text(cell)]
    if task.kind == "multi":
        names = split_names(cell, index.known)
        if "none" not in index.known:
            names = [name for name in names if fold(name) != "none"]
    return tuple(sorted({index.find(name, table, row, "Fix the cell, or list it in --labels.") for name in names}))
