"""Find the rows whose gold label is most likely wrong, and write them as a sheet to correct."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any

import numpy as np

from lexeval._support.display import Displayable, Table
from lexeval.classification.options import AuditOptions
from lexeval.classification.run import ClassificationRun
from lexeval.errors import InputError
from lexeval.labelling.sheet import ReviewSheet
from lexeval.options import takes
from lexeval.results.loading import all_runs
from lexeval.results.pairing import partners, regold
from lexeval.results.rows import Row
from lexeval.scoring.audit import Suspect, suspects
from lexeval.scoring.metrics import Matrix, matrix
from lexeval.tasks import NONE
from lexeval.tasks.reviewed import KEEP, REVIEW, USE_SUGGESTED, ReviewColumns
from lexeval.tasks.samples import CELL_LENGTH
from lexeval.tasks.tables import Sheet, SheetRow, fold

if TYPE_CHECKING:
    import pandas as pd

_ADDED = ("label", "suggested", "status", "reason", "source")
_SHOWN_ROWS = 15
_NAMED_RUNS = 5
_CAUTION = (
    "The most doubtful labels come first. Models often make the same mistakes, so read a row before you change it."
)


class Audit(Displayable):
    """Suspect `rows`, most suspect first. Each row's gold is that of the latest run that has it."""

    def __init__(self, runs: Sequence[ClassificationRun], top: int | None = None) -> None:
        latest = _all_rows(runs)
        self._task = latest.task
        self._runs = runs
        self.n = latest.n
        self.rows: list[dict[str, Any]] = []
        self.output: Path | None = None
        self._own_columns = _own_columns(latest.rows[0])
        self._sheet = _empty_sheet(latest, self._own_columns)

        columns = latest.task.columns
        none = (len(columns) - 1,) if len(columns) > len(latest.task.labels) else ()
        gold = matrix([row.gold or none for row in latest.rows], len(columns))
        predictions, confidences = zip(*(_votes(run, latest) for run in runs), strict=True)
        for suspect in suspects(gold, predictions, confidences)[:top]:
            answering = sum(bool(predicted[suspect.row].any()) for predicted in predictions)
            self._add(latest.rows[suspect.row], suspect, answering)

    def _add(self, row: Row, suspect: Suspect, answering: int) -> None:
        """Add a suspect row to the sheet and to `rows`. `answering` is the number of runs that answered it."""
        agreeing = [self._runs[index].name for index in suspect.agreeing]
        named = agreeing[:_NAMED_RUNS]
        if len(agreeing) > _NAMED_RUNS:
            named.append("...")
        values = {
            "label": self._names(row.gold, row),
            "suggested": self._names(suspect.suggested, row),
            "status": REVIEW,
            "reason": f"{len(agreeing)} of {answering} agree: {'; '.join(named)}",
            "source": f"{Path(self._sheet.head.origin).name}, example {row.id}",
        }
        cells = {name: row.fields.get(name) for name in self._own_columns}
        cells["text"] = (row.document or row.prompt)[:CELL_LENGTH]
        if row.choices:
            lettered = zip(ascii_uppercase, row.choices, strict=False)
            cells["choices"] = "\n".join(f"{letter}. {choice}" for letter, choice in lettered)

        rank = len(self.rows)
        self._sheet.add(SheetRow(rank + 1, cells), row.fingerprint, values, rank)
        self.rows.append(
            {
                "id": row.id,
                "text": cells["text"],
                "gold": values["label"],
                "suggested": values["suggested"],
                "agreeing": agreeing,
                "answering": answering,
                "score": suspect.score,
            }
        )

    @property
    def usual_name(self) -> str:
        """The sheet's name, if none is given."""
        return re.sub(r"[^\w.-]+", "-", self._task.name).strip(".") + ".audit.csv"

    def save(self, path: str | PathLike[str]) -> None:
        """Write the sheet. A reviewer's edits to an earlier one are kept."""
        output = Path(path).expanduser()
        self._sheet.save(output, notes=lambda: [_CAUTION])
        self.output = output

    @property
    def warnings(self) -> list[str]:
        """What could not be used of a reviewer's edits to an earlier sheet."""
        return list(self._sheet.warnings)

    def to_pandas(self) -> pd.DataFrame:
        """The suspect rows."""
        import pandas as pd

        return pd.DataFrame(self.rows, columns=["id", "text", "gold", "suggested", "agreeing", "answering", "score"])

    def to_json(self) -> dict[str, Any]:
        names = [run.name for run in self._runs]
        output = self.output and str(self.output)
        return {"n": self.n, "runs": names, "output": output, "warnings": self.warnings, "suspects": self.rows}

    def tables(self) -> list[Table]:
        rows = []
        for row in self.rows[:_SHOWN_ROWS]:
            runs = f"{len(row['agreeing'])} of {row['answering']}"
            rows.append((_short(row["text"]), _short(row["gold"]), _short(row["suggested"]), runs, str(row["id"])))

        notes = [_CAUTION]
        if len(self._runs) == 1:
            notes.append(
                "With one run, these are the rows where it disagrees most confidently with the gold label. Add runs "
                "of other models for a more reliable list."
            )
        if self.output:
            notes.append(
                f"All {len(self.rows):,} are in {self.output}. Write '{KEEP}' as the status of a row whose label is "
                f"right, or '{USE_SUGGESTED}', or change the label. Then pass the sheet as --corrections with your "
                "file."
            )
        notes += [f"Warning: {warning}" for warning in self.warnings]
        title = f"{self._task.title}: the gold of {len(self.rows):,} of {self.n:,} rows may be wrong"
        return [Table(title, ("Text", "Gold", "Suggested", "Runs", "Example"), rows, notes, 3)]

    def _names(self, columns: Sequence[int], row: Row) -> str | list[str]:
        names = self._task.names([i for i in columns if i < len(row.choices or self._task.labels)], row.choices)
        return names if self._task.kind == "multi" else names[0]


@takes(AuditOptions)
def audit(options: AuditOptions) -> Audit:
    """List the rows whose gold label is most likely wrong, because confident runs agree on another label.

    It uses the stored answers of one or more runs of the same task, so it costs nothing. With `output`, it also writes
    a sheet for a person to correct.
    """
    runs = all_runs(options.runs)
    if wrong := [run for run in runs if not isinstance(run, ClassificationRun) or not run.is_scored]:
        raise InputError(
            f"{wrong[0].name} on {wrong[0].task.title} is not a scored classification run, so it cannot be used to "
            "check the gold labels. Leave it out."
        )
    result = Audit([run for run in runs if isinstance(run, ClassificationRun)], options.top)
    if options.output:
        result.save(options.output)
    return result


def _empty_sheet(run: ClassificationRun, own_columns: Sequence[str]) -> ReviewSheet:
    columns = [*own_columns, "text"]
    labels = []
    if run.task.kind == "choice":
        columns.append("choices")
    else:
        labels = [label.name for label in run.task.labels]
    head = Sheet(run.record.data.origin, tuple(columns), ())
    return ReviewSheet(head, _ADDED, "audit", multi=run.task.kind == "multi", ranked=True, labels=labels)


def _own_columns(row: Row) -> list[str]:
    """The user's other columns. A sample's status is left out, or a reviewer would take it for the audit's."""
    names = [name for name in row.fields if fold(name) not in ("text", "choices")]
    sample = ReviewColumns.find([*names, "label"]) if row.provenance.corpus else None
    if sample is None:
        return names
    return [name for name in names if name not in (sample.key, sample.status, sample.column("reason"))]


def _all_rows(runs: Sequence[ClassificationRun]) -> ClassificationRun:
    """The latest run, with the further rows of the others that have its labels."""
    latest, *earlier = sorted(runs, key=lambda run: run.record.created, reverse=True)
    rows = list(latest.rows)
    for run in earlier:
        if run.task.name != latest.task.name or run.task.columns != latest.task.columns:
            continue
        known = {row.fingerprint for row in rows} | {""}
        rows += [row for row in run.rows if row.fingerprint not in known]
    return replace(latest, rows=rows)


def _votes(run: ClassificationRun, latest: ClassificationRun) -> tuple[Matrix, Matrix]:
    """A run's labels and confidences on the latest run's rows. An answer that may be misread is left out."""
    pairs = partners(run.record, run.rows, latest.record, latest.rows)
    if not pairs and [row.gold for row in run.rows] == [row.gold for row in latest.rows]:
        pairs = [(i, i) for i in range(run.n)]  # a file of answers may have no texts
    if not pairs or run.task.kind != latest.task.kind:
        raise InputError(f"{run.name} and {latest.name} have no rows in common. Audit the runs of one task.")
    run = regold(run, latest.record, latest.rows, pairs)[0]
    marks = run.marks()
    confidences = np.full(latest.n, np.nan)
    predicted = np.zeros((latest.n, len(latest.task.columns)))
    for place, match, doubtful in zip(marks.places, marks.matches, marks.doubtful, strict=True):
        if (output := run.outputs[0][place]) and not doubtful:
            predicted[pairs[place][1], list(match.labels)] = 1
            confidences[pairs[place][1]] = np.nan if output.confidence is None else output.confidence
    return predicted, confidences


def _short(value: str | list[str]) -> str:
    text = " ".join((value if isinstance(value, str) else "; ".join(value) or NONE).split())
    return text if len(text) <= 50 else text[:47] + "..."
