"""Runs that were made together, under one budget."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from lexeval._support.display import Displayable, Table, urgent_first
from lexeval.errors import InputError, StoppedError
from lexeval.models.ledger import Ledger, Spend
from lexeval.models.prices import dollars
from lexeval.results import notes
from lexeval.results.record import RECORD, GroupRecord, Record, read_record
from lexeval.results.rows import read_outputs
from lexeval.results.run import Run, unrecorded

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

R = TypeVar("R", bound=Run)


class RunGroup(Displayable, Generic[R]):
    """Runs that were made together, under one budget.

    A group is indexed by name, and iterating over it gives the names. A subclass says what the names stand for in
    `_members`, and what its data frame holds in `_frame_rows`.

    Attributes:
        runs: Every run in the group.
        folder: The folder that holds the runs' folders.
        stopped: Why the group ended early, and how to finish it.
        skipped: The tasks that could not be scored, each with the reason.
    """

    def __init__(
        self,
        runs: Sequence[R],
        folder: Path | None = None,
        stopped: StoppedError | None = None,
        skipped: Mapping[str, str] | None = None,
    ) -> None:
        self.runs = list(runs)
        self.folder = folder
        self.stopped = stopped
        self.skipped = dict(skipped or {})
        earlier_folders = left_out(folder, (run.folder for run in self.runs)) if folder else []
        self._left_out = [spend_in(earlier) for earlier in earlier_folders]

    def _members(self) -> Sequence[tuple[str, Any]]:
        """Return each name with what it stands for. By default, that is each task's run."""
        return [(run.task.name, run) for run in self.runs]

    def _frame_rows(self) -> list[dict[str, Any]]:
        """Return the rows of the data frame. By default, there is one for each run."""
        rows = []
        for run in self.runs:
            scores = [name + ending for name in run.metrics for ending in ("", "_ci")]
            summary = run.to_json()
            columns = ["task", "model", "n", "answered", *scores, "answers_cut", "cost_usd"]
            rows.append({column: summary[column] for column in columns})
        return rows

    def __iter__(self) -> Iterator[Any]:
        return (name for name, _ in self._members())

    def __len__(self) -> int:
        return len(self._members())

    def __getitem__(self, name: str) -> Any:
        members = dict(self._members())
        if name not in members:
            raise KeyError(f"There is no {name!r} here. Choose from: {list(members)}")
        return members[name]

    @classmethod
    def read(cls, folder: Path, record: GroupRecord, open_run: Callable[[Path], Any]) -> Self:
        """Return the group in a folder. `open_run` opens the folder of one run."""
        return cls([open_run(folder / name) for name in record.runs], folder, None, record.skipped)

    @property
    def complete(self) -> bool:
        return all(run.complete for run in self.runs)

    @property
    def cost_usd(self) -> float:
        """Everything that was spent in the folder. This is the amount that the budget limits."""
        return sum(run.cost_usd for run in self.runs) + self.left_out_usd

    @property
    def left_out_usd(self) -> float:
        """The part of `cost_usd` that went to earlier runs in the folder, which were left out this time."""
        return sum(spend.usd for spend in self._left_out)

    @property
    def warnings(self) -> list[str]:
        """The warnings of every run."""
        warnings = [f"{run.name} on {run.task.title}: {warning}" for run in self.runs for warning in run.warnings]
        return urgent_first(warnings)

    def to_pandas(self) -> pd.DataFrame:
        """Return the scores as a data frame."""
        import pandas as pd

        return pd.DataFrame(self._frame_rows())

    def plot(self) -> Figure:
        """Draw each run's scores."""
        from lexeval.report.api import plot_runs

        if not self.runs:
            raise InputError("this group has no runs to draw. Plot one of its members instead.")
        return plot_runs(self)

    def tables(self, *, details: bool = False) -> list[Table]:
        return [table for run in self.runs for table in run.tables(details=details)]

    def to_json(self) -> dict[str, Any]:
        """Return the keys that every kind of group has."""
        return {
            "complete": self.complete,
            "cost_usd": self.cost_usd,
            "left_out_usd": self.left_out_usd,
            "run_dir": self.folder and str(self.folder),
            "stopped": self.stopped and str(self.stopped),
        }

    def _runs_by_warning(self) -> dict[str, list[R]]:
        """Return the runs that have each warning, so that a warning can be shown once."""
        runs: dict[str, list[R]] = {}
        for run in self.runs:
            for warning in run.warnings:
                runs.setdefault(warning, []).append(run)
        return runs

    def _cost_notes(self) -> list[str]:
        """Return the last notes of a table: what the group cost, and where it is saved."""
        messages = notes.cost(self.runs)
        if self.left_out_usd:
            messages.append(
                f"The folder has cost {dollars(self.cost_usd)} in all, of which {dollars(self.left_out_usd)} went to "
                "earlier runs that were left out this time."
            )
        pending_usd = sum(spend.pending_usd for spend in self._left_out)
        if pending_usd:
            messages.append(
                "The folder has earlier runs that are not part of this result. Their batches are not billed yet, "
                f"and may cost up to {dollars(pending_usd)} more."
            )
        if self.folder:
            messages.append(f"Saved in {self.folder}")
        return messages


def left_out(top: Path, included: Iterable[Path | None]) -> list[Path]:
    """The folders of a group's earlier runs that are not among the `included` ones."""
    record = read_record(top) if (top / RECORD).exists() else None
    if not isinstance(record, GroupRecord):
        return []
    others = {top / name for name in record.runs} - set(included)
    return sorted(folder for folder in others if (folder / RECORD).exists())


def spend_in(folder: Path) -> Spend:
    """What the run in a folder has spent, even if its ledger was deleted or cut short."""
    spend = Ledger(folder).spend
    record = read_record(folder) if (folder / RECORD).exists() else None
    if not isinstance(record, Record):
        return spend
    _, shown_by_answers = read_outputs(folder, record)
    _, shown_by_verdicts = read_outputs(folder, record, verdicts=True)
    missing = unrecorded(spend, record, shown_by_answers, shown_by_verdicts)
    return replace(spend, answers_usd=spend.answers_usd + missing)
