"""What a sheet records of how its rows were drawn, and the provenance that follows from it."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

from lexeval.errors import DataError
from lexeval.tasks.cells import as_text
from lexeval.tasks.examples import Label
from lexeval.tasks.label_set import read_labels
from lexeval.tasks.provenance import GIVEN, CorpusId, Provenance
from lexeval.tasks.reviewed import KEY, TRAINING_PICK, ReviewColumns, RowKey, unguarded
from lexeval.tasks.tables import Sheet, SheetRow, fold

DRAW, LABEL_SET = "random_draw", "label_set"
FOR_TRAINING = "none: picked for training"
"""What a row that was picked for training has in place of a random draw."""
CELL_LENGTH = 30_000
"""The characters of a text that go in one cell: an Excel cell holds little more."""

_DRAW = re.compile(r"(\d{1,7}) from (.*) \((\d{1,9}) texts, digest ([0-9a-f]+), seed (\d{1,40})\)")
_CONTINUED = re.compile(r"(.+) \(continued (\d{1,5})\)")
_ROWS_NAMED = 10
_DRAW_A_SAMPLE = "Label a random sample from `lexeval pick` to measure the model."

AUDITED = Provenance("selected", reason=f"were reviewed because `audit` doubted their labels. {_DRAW_A_SAMPLE}")
SELECTED = Provenance("selected", reason=f"were chosen for review from a model's answers. {_DRAW_A_SAMPLE}")
PICKED = Provenance("training", reason=f"were picked for training. {_DRAW_A_SAMPLE}")
NOT_DRAWN = Provenance("training", reason="are not part of the sheet's random sample.")


@dataclass(frozen=True, slots=True)
class Draw:
    """A row's `number`, from 1, in the random order that `seed` gives to the texts of a corpus."""

    number: int
    corpus: CorpusId
    seed: int

    def __str__(self) -> str:
        corpus = self.corpus
        return f"{self.number} from {corpus.name} ({corpus.size} texts, digest {corpus.digest}, seed {self.seed})"

    @classmethod
    def read(cls, cell: Any) -> Self | None:
        """The draw that a cell records, or None for any other cell."""
        match = _DRAW.fullmatch(" ".join(as_text(cell).split()))
        if match is None:
            return None
        number, name, size, digest, seed = match.groups()
        return cls(int(number), CorpusId(name, digest, int(size)), int(seed))


def provenances(sheet: Sheet, labelled: Sequence[SheetRow]) -> list[Provenance]:
    """The provenance of each labelled row.

    Args:
        sheet: The table as it was read, with the rows that nobody has reviewed.
        labelled: Those of its rows that have a person's label.
    """
    column = added_column(sheet, DRAW)
    draws = [Draw.read(row.cells.get(column)) for row in labelled]
    if any(draws):
        return _of_sample(sheet, column, draws)
    key_column = added_column(sheet, KEY)
    shared = _of_sheet(sheet, labelled)
    return [PICKED if _is_picked(row, column, key_column) else shared for row in labelled]


def _is_picked(row: SheetRow, draw_column: str, key_column: str) -> bool:
    """Whether the row was picked for training. Either column shows it, in case the other was deleted."""
    if fold(as_text(row.cells.get(draw_column))) == FOR_TRAINING:
        return True
    key = RowKey.read(row.cells.get(key_column))
    return key is not None and key.command == TRAINING_PICK


def _of_sheet(sheet: Sheet, labelled: Sequence[SheetRow]) -> Provenance:
    """The provenance that all the labelled rows share, in a table that holds no random sample."""
    review = ReviewColumns.find(sheet.columns)
    if review is None:
        # Without its keys, a sheet of `classify` no longer shows which labels are the model's own.
        has_answers = added_column(sheet, "raw_answer") and added_column(sheet, "status")
        return SELECTED if has_answers else GIVEN

    keys = [key for row in sheet.rows if (key := RowKey.read(row.cells.get(review.key)))]
    if any(key.audit for key in keys):
        return AUDITED
    reviewed = [key for row in labelled if (key := RowKey.read(row.cells.get(review.key)))]
    # The keys tell how many rows were written, so deleting the others does not make a selection look whole.
    written = max((key.sheet_rows for key in keys), default=0) or len(keys)
    return GIVEN if len(reviewed) >= written else SELECTED


def noted_provenance(notes: Iterable[str]) -> Provenance:
    """The provenance of the rows of a run that stored none, as far as the notes of lexeval 0.2.0 show it."""
    text = " ".join(notes)
    if re.search(r"audit\S* corrects [1-9]", text):
        return AUDITED
    if "that nobody reviewed" in text or "which are no random sample" in text:
        return SELECTED
    return GIVEN


def _of_sample(sheet: Sheet, column: str, draws: Sequence[Draw | None]) -> list[Provenance]:
    """The rows are a random sample if they are the first ones in their random order, with none left out.

    A sheet keeps reviewed rows from an earlier state of its corpus. Its sample is the one with the most labels.
    """
    numbers: dict[tuple[CorpusId, int], set[int]] = defaultdict(set)
    for draw in filter(None, draws):
        numbers[draw.corpus, draw.seed].add(draw.number)
    corpus, seed = max(numbers, key=lambda sample: len(numbers[sample]))

    provenance = Provenance("random", corpus)
    done = numbers[corpus, seed]
    if len(done) < max(done):
        provenance = Provenance("incomplete", corpus, _how_to_finish(sheet, column, done, corpus, seed))
    return [provenance if draw and (draw.corpus, draw.seed) == (corpus, seed) else NOT_DRAWN for draw in draws]


def _how_to_finish(sheet: Sheet, column: str, done: set[int], corpus: CorpusId, seed: int) -> str:
    skipped = {}
    for row in sheet.rows:
        draw = Draw.read(row.cells.get(column))
        if draw and (draw.corpus, draw.seed) == (corpus, seed) and draw.number < max(done) and draw.number not in done:
            skipped[draw.number] = row.number
    deleted = max(done) - len(done) - len(skipped)

    steps = []
    if skipped:
        steps.append(f"Label row(s) {_some(sorted(skipped.values()), len(skipped))} of {sheet.origin}.")
    if deleted:
        steps.append(f"Run the same `lexeval pick` again to restore {deleted:,} deleted row(s), and label them.")
    return "are no longer a random sample, because rows among them were skipped or deleted. " + " ".join(steps)


def _some(numbers: Iterable[int], count: int) -> str:
    named = ", ".join(map(str, islice(numbers, _ROWS_NAMED)))
    if count > _ROWS_NAMED:
        return f"{named} and {count - _ROWS_NAMED:,} more"
    return named


def added_column(sheet: Sheet, name: str) -> str:
    """The column that lexeval last added under this name, or an empty string. A taken name got `predicted_`."""
    pattern = re.compile(f"(predicted_)*{name}")
    columns = [column for column in sheet.columns if pattern.fullmatch(fold(column).replace(" ", "_"))]
    return max(columns, key=len, default="")


def label_set_cell(labels: Sequence[Label]) -> str:
    """The labels as one cell, with their descriptions if they have any and those fit."""
    described = json.dumps({label.name: label.description for label in labels}, ensure_ascii=False)
    if any(label.description for label in labels) and len(described) <= CELL_LENGTH:
        return described
    return json.dumps([label.name for label in labels], ensure_ascii=False)


def recorded_labels(sheet: Sheet) -> tuple[Label, ...]:
    """Return the labels that `pick` recorded in a sample, or no labels for any other sheet.

    A sample may have no row of some labels, and a model must still be offered all of them.
    """
    column = added_column(sheet, LABEL_SET)
    if not column or not added_column(sheet, DRAW):
        return ()
    for row in sheet.rows:
        if cell := as_text(row.cells.get(column)).strip():
            try:
                return read_labels(json.loads(cell))
            except (ValueError, TypeError, DataError):
                raise sheet.error(row, f"its {column!r} is not a list of labels. Fix it, or pass --labels.") from None
    raise DataError(
        f"{column!r} is empty in every row of {sheet.origin}, so the list of possible labels is not known. Pass "
        "--labels, or run the same `lexeval pick` again to restore it."
    )


def spread(column: str, text: str) -> dict[str, str]:
    """A text as cells. One that is too long for a cell goes on in further columns, so that none of it is lost."""
    pieces = []
    start = 0
    while len(text) - start > CELL_LENGTH:
        end = start + CELL_LENGTH
        # Spreadsheets trim spaces and run formulas at the edge of a cell, so cut between two letters.
        inside_word = (cut for cut in range(end, start + 1, -1) if text[cut - 1 : cut + 1].isalpha())
        end = next(inside_word, end)
        pieces.append(text[start:end])
        start = end
    first, *further = *pieces, text[start:]
    return {column: first} | {f"{column} (continued {number})": piece for number, piece in enumerate(further, 1)}


def joined(sheet: Sheet) -> Sheet:
    """The sheet with each text that was `spread` in one cell again."""
    further = []
    for column in sheet.columns:
        if (match := _CONTINUED.fullmatch(column)) and match[1] in sheet.columns:
            further.append((int(match[2]), match[1], column))
    if not further or not added_column(sheet, DRAW):
        return sheet

    further.sort()
    rows = []
    for row in sheet.rows:
        cells = dict(row.cells)
        for _, first, column in further:
            cells[first] = as_text(cells.get(first)) + as_text(unguarded(cells.pop(column, None)))
        rows.append(SheetRow(row.number, cells))
    dropped = {column for _, _, column in further}
    return replace(sheet, rows=rows, columns=tuple(column for column in sheet.columns if column not in dropped))
