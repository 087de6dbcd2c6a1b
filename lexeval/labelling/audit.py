"""The rows whose gold label is most likely wrong, as a sheet to correct."""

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
from lexeval.scoring.audit import suspects
from lexeval.scoring.metrics import Matrix, matrix
from lexeval.tasks import NONE
from lexeval.tasks.reviewed import KEEP, REVIEW, USE_SUGGESTED, ReviewColumns
from lexeval.tasks.tables import Sheet, SheetRow, fold

if TYPE_CHECKING:
    import pandas as pd

_ADDED = ("label", "suggested", "status", "reason", "source")
_SHOWN, _CELL = 15, 30_000
_CAUTION = "Most suspect first. Models share their mistakes, so read a row before you change it."


class Audit(Displayable):
    """Suspect `rows`, most suspect first. Each row's gold is that of the latest run that has it."""

    def __init__(self, runs: Sequence[ClassificationRun], top: int | None = None) -> None:
        latest = _all_rows(runs)
        self._task, self._runs, self.n, self.rows = latest.task, runs, latest.n, list[dict[str, Any]]()
        self.output: Path | None = None
        own = _own_columns(latest.rows[0])
        head = Sheet(latest.record.data.origin, (*own, "text", *["choices"] * (latest.task.kind == "choice")), ())
        kind = latest.task.kind
        labels = [] if kind == "choice" else [label.name for label in latest.task.labels]
        self._sheet = ReviewSheet(head, _ADDED, "audit", multi=kind == "multi", ranked=True, labels=labels)
        columns = latest.task.columns
        none = (len(columns) - 1,) if len(columns) > len(latest.task.labels) else ()
        gold = matrix([row.gold or none for row in latest.rows], len(columns))
        given, sure = zip(*(_votes(run, latest) for run in runs), strict=True)
        for rank, found in enumerate(suspects(gold, given, sure)[:top]):
            row, answering = latest.rows[found.row], sum(bool(each[found.row].any()) for each in given)
            agreeing = [runs[i].name for i in found.agreeing]
            named = [*agreeing[:5], "..."] if agreeing[5:] else agreeing
            values = {
                "label": self._names(row.gold, row),
                "suggested": self._names(found.suggested, row),
                "status": REVIEW,
                "reason": f"{len(agreeing)} of {answering} agree: {'; '.join(named)}",
                "source": f"{Path(head.origin).name}, example {row.id}",
            }
            cells = {name: row.fields.get(name) for name in own} | {"text": (row.document or row.prompt)[:_CELL]}
            if row.choices:
                cells["choices"] = "\n".join(map(". ".join, zip(ascii_uppercase, row.choices, strict=False)))
            self._sheet.add(SheetRow(rank + 1, cells), row.fingerprint, values, rank)
            about = {"id": row.id, "text": cells["text"], "gold": values["label"], "suggested": values["suggested"]}
            self.rows.append(about | {"agreeing": agreeing, "answering": answering, "score": found.score})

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
        rows = [
            (
                *map(_short, (row["text"], row["gold"], row["suggested"])),
                f"{len(row['agreeing'])} of {row['answering']}",
                str(row["id"]),
            )
            for row in self.rows[:_SHOWN]
        ]
        said = [_CAUTION]
        said += ["With one run, these are its surest disagreements. Runs of other models sharpen the list."] * (
            len(self._runs) == 1
        )
        if self.output:
            said.append(
                f"All {len(self.rows):,} are in {self.output}. Write '{KEEP}' as the status of a row whose label is "
                f"right, or '{USE_SUGGESTED}', or change the label. Then pass the sheet as --corrections with your "
                "file."
            )
        said += [f"Warning: {warning}" for warning in self.warnings]
        title = f"{self._task.title}: the gold of {len(self.rows):,} of {self.n:,} rows may be wrong"
        return [Table(title, ("Text", "Gold", "Suggested", "Runs", "Example"), rows, said, 3)]

    def _names(self, columns: Sequence[int], row: Row) -> str | list[str]:
        names = self._task.names([i for i in columns if i < len(row.choices or self._task.labels)], row.choices)
        return names if self._task.kind == "multi" else names[0]


@takes(AuditOptions)
def audit(options: AuditOptions) -> Audit:
    """List the rows where sure and agreeing runs of one task give another label than the gold. It costs nothing."""
    runs = all_runs(options.runs)
    if wrong := [run for run in runs if not isinstance(run, ClassificationRun) or not run.is_scored]:
        raise InputError(f"{wrong[0].name} on {wrong[0].task.title} has no labels to check the gold by. Leave it out.")
    found = Audit([run for run in runs if isinstance(run, ClassificationRun)], options.top)
    if options.output:
        found.save(options.output)
    return found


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
    for run in (run for run in earlier if (run.task.name, run.task.columns) == (latest.task.name, latest.task.columns)):
        known = {row.fingerprint for row in rows} | {""}
        rows += [row for row in run.rows if row.fingerprint not in known]
    return replace(latest, rows=rows)


def _votes(run: ClassificationRun, latest: ClassificationRun) -> tuple[Matrix, Matrix]:
    """A run's labels and confidences on the latest run's rows. An answer that may be misread is no vote."""
    pairs = partners(run.record, run.rows, latest.record, latest.rows)
    if not pairs and [row.gold for row in run.rows] == [row.gold for row in latest.rows]:
        pairs = [(i, i) for i in range(run.n)]  # a file of answers may have no texts
    if not pairs or run.task.kind != latest.task.kind:
        raise InputError(f"{run.name} and {latest.name} have no rows in common. Audit the runs of one task.")
    run = regold(run, latest.record, latest.rows, pairs)[0]
    marks, sure = run.marks(), np.full(latest.n, np.nan)
    given = np.zeros((latest.n, len(latest.task.columns)))
    for place, found, doubtful in zip(marks.places, marks.matches, marks.doubtful, strict=True):
        if (output := run.outputs[0][place]) and not doubtful:
            given[pairs[place][1], list(found.labels)] = 1
            sure[pairs[place][1]] = np.nan if output.confidence is None else output.confidence
    return given, sure


def _short(value: str | list[str]) -> str:
    text = " ".join((value if isinstance(value, str) else "; ".join(value) or NONE).split())
    return text if len(text) <= 50 else text[:47] + "..."
