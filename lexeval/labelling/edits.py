"""What a reviewer changed in an earlier sheet, in the columns of the sheet that replaces it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from lexeval.tasks.cell_values import readings, same_value
from lexeval.tasks.cells import as_text, split_names
from lexeval.tasks.returned import ReturnedRow, ReturnedSheet, is_unclear_confirmation, review_of
from lexeval.tasks.reviewed import (
    ACCEPTED,
    CONFIRMED,
    KEY,
    REVIEW,
    REVIEWED,
    UNCHECKED,
    RowKey,
    cell_mark,
    is_blank,
    label_set_mark,
    status_word,
    unguarded,
)
from lexeval.tasks.tables import SheetRow, fold

EARLIER_REVIEW = "earlier_review"
"""The column for a label that was reviewed under another set of labels."""


class Edits:
    """Reads an earlier `sheet` for a new one, which has the user's `columns`, and added columns with these `names`."""

    def __init__(
        self, sheet: ReturnedSheet, columns: Sequence[str], names: Mapping[str, str], labels: Sequence[str], multi: bool
    ) -> None:
        self._sheet, self._review, self._multi = sheet, sheet.review, multi
        self._columns, self._names = {fold(name): name for name in columns}, names
        self._label_set = label_set_mark(labels)
        self._labels = {fold(name) for name in labels}
        self._label_values = {fold(readings(name)[0]) for name in labels}
        self.further: dict[str, None] = {}
        """The columns that the reviewer added."""
        self.reviews: set[tuple[str, str]] = set()
        self.model_labels = 0
        """How many rows have a label that no person gave."""
        self._seen_columns: set[str] = set()
        self._has_other_labels = False
        self._set_aside = 0
        self._unknown_labels: list[str] = []

    def __iter__(self) -> Iterator[tuple[ReturnedRow, bool]]:
        """Each row, and whether a person has done anything to it."""
        review = self._review
        for returned in self._sheet:
            label, key = returned.row.cells.get(review.label), returned.key
            if returned.reviewed:
                self.reviews.add(review_of(review, returned))
            if key is None:
                self._add_columns(returned.row.cells)
                yield returned, True
                continue
            self.model_labels += not returned.reviewed and not is_blank(label)
            if not key.label_set and key.has_label(label) and not self._is_known(label):
                self._has_other_labels = True  # a sheet of version 1 does not record its labels, but may show them
            unseen = [name for name in returned.row.cells if name not in self._seen_columns]
            self._seen_columns.update(unseen)
            self._add_columns([name for name in unseen if not review.was_written(name, key)])
            status = status_word(returned.row.cells.get(review.status))
            if key.borrowed and key.has_label(label) and status in ("", REVIEWED):
                returned = replace(returned, reviewed=False)
            has_decision = returned.reviewed or not key.has_label(label) or status not in ("", key.status)
            yield returned, has_decision or returned.changed is None or bool(self._typed_cells(returned, {}))

    def changes(self, returned: ReturnedRow, source: Mapping[str, Any]) -> tuple[bool, dict[str, Any]]:
        """Whether a row is reviewed, and the cells to put over its new ones. `source` has its current own cells."""
        returned = self._under_these_labels(returned)
        review, cells, key = self._review, returned.row.cells, returned.key
        assert key
        changes = self._typed_cells(returned, source)
        self._add_columns(changes)
        label = unguarded(cells.get(review.label))
        if returned.reviewed or not key.has_label(label):
            changes[self._names["label"]] = label
            if not self._is_known(label):
                self._unknown_labels.append(as_text(label))
        if self._keeps_typed_status(returned):
            changes[self._names["status"]] = as_text(cells.get(review.status))
        return returned.reviewed, changes

    def whole_row(self, returned: ReturnedRow) -> dict[str, Any]:
        """The cells of an edited row that has no place among the current rows."""
        returned = self._under_these_labels(returned)
        self._add_columns(self._typed_cells(returned, {}))
        cells = {self._new_name(name): unguarded(cell) for name, cell in returned.row.cells.items()}
        status, key = self._names["status"], returned.key
        if key is None:
            if status_word(cells.get(status)) == ACCEPTED:
                cells[status] = UNCHECKED
        elif not self._keeps_typed_status(returned):
            if returned.reviewed:
                key = replace(key, status=REVIEWED)
            elif key.status == ACCEPTED:  # the current guarantee does not cover this row
                key = replace(key, status=UNCHECKED)
            cells |= {status: key.status, self._names[KEY]: str(key)}
        return cells

    def messages(self) -> list[str]:
        """What the reviewer should be told, once the rows are read."""
        messages, origin = self._sheet.messages(), self._sheet.head.origin
        if self._set_aside:
            messages.append(
                f"{self._set_aside:,} row(s) of {origin} were reviewed under another set of labels, so they need "
                f"review again. The reviewer's labels are now in the column {EARLIER_REVIEW!r}."
            )
        if self._unknown_labels:
            messages.append(
                f"{len(self._unknown_labels):,} row(s) of {origin} have a label that the task does not have, such as "
                f"{self._unknown_labels[0][:40]!r}. Choose one of the task's labels."
            )
        return messages

    def _keeps_typed_status(self, returned: ReturnedRow) -> bool:
        """A plain confirmation becomes `reviewed`. One of no label is dropped, or it would confirm a later answer."""
        assert returned.key
        status = status_word(returned.row.cells.get(self._review.status))
        return status not in ("", returned.key.status, *CONFIRMED) or is_unclear_confirmation(self._review, returned)

    def _typed_cells(self, returned: ReturnedRow, source: Mapping[str, Any]) -> dict[str, Any]:
        """The cells other than the label and the status that a person typed, by their new names."""
        review, key, changed = self._review, returned.key, returned.changed
        if key is None:
            return {}
        if changed is None:  # an old key does not say which own cells changed, so the source has to
            changed = review.changed_cells(returned.row, key)
            for name, cell in returned.row.cells.items():
                is_own = name not in review.roles and name not in (review.key, review.label, review.status)
                if is_own and not same_value(source.get(name), cell):
                    changed[name] = cell
        typed = {}
        for name, cell in changed.items():
            role = review.roles.get(name)
            is_rounded = role == "confidence" and readings(cell)[0].replace(".", "").isdigit()
            if not (is_rounded and name not in self._columns) and not (role == "reason" and is_blank(cell)):
                typed[self._new_name(name)] = unguarded(cell)
        return typed

    def _under_these_labels(self, returned: ReturnedRow) -> ReturnedRow:
        """The row, with a review that was made for other labels moved to a column of its own."""
        review, key = self._review, returned.key
        if key is None or not self._is_for_other_labels(key):
            return returned
        label = returned.row.cells.get(review.label)
        if not returned.reviewed and key.has_label(label):
            return returned
        self._set_aside += 1
        cells = dict(returned.row.cells)
        shown = "; ".join(map(as_text, label)) if isinstance(label, list) else as_text(label)
        earlier = " | ".join(filter(None, [as_text(cells.get(EARLIER_REVIEW)), shown or "None"]))
        key = replace(key, status=REVIEW, label=cell_mark("label", None), label_set=self._label_set, borrowed=False)
        cells |= {EARLIER_REVIEW: earlier, review.label: None, review.key: str(key)}
        if status_word(cells.get(review.status)) in ("", returned.key and returned.key.status, *CONFIRMED):
            cells[review.status] = REVIEW
        changed = None if returned.changed is None else returned.changed | {EARLIER_REVIEW: earlier}
        return ReturnedRow(SheetRow(returned.row.number, cells), key, False, changed)

    def _is_for_other_labels(self, key: RowKey) -> bool:
        if key.label_set and self._label_set:
            return key.label_set != self._label_set
        return self._has_other_labels

    def _is_known(self, label: Any) -> bool:
        if not self._labels or is_blank(label):
            return True
        if not self._multi:
            return fold(readings(label)[0]) in self._label_values
        names = split_names(unguarded(label), self._labels)
        return all(fold(readings(name)[0]) in self._label_values or fold(name) == "none" for name in names)

    def _new_name(self, name: str) -> str:
        review = self._review
        roles = {**review.roles, review.key: KEY, review.label: "label", review.status: "status"}
        if roles.get(name) in self._names and not self._is_own_column(name):
            return self._names[roles[name]]
        return self._columns.get(fold(name), name)

    def _is_own_column(self, name: str) -> bool:
        """Whether a column with the name of an added one is the user's, and was so in the earlier sheet."""
        columns = self._sheet.head.columns
        if fold(name) not in self._columns or name not in columns:
            return False
        return columns.index(name) < columns.index(self._review.label)

    def _add_columns(self, names: Iterable[str]) -> None:
        for name in names:
            new_name = self._new_name(name)
            if fold(new_name) not in self._columns and new_name not in self._names.values():
                self.further[new_name] = None
