"""Runs that were made together, under one budget."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from lexeval._support.display import Displayable, Table, urgent_first
from lexeval.errors import StoppedError
from lexeval.models.ledger import Ledger, Spend
from lexeval.models.prices import dollars
from lexeval.results.record import RECORD, GroupRecord, Record, read_record
from lexeval.results.rows import read_outputs
from lexeval.results.run import Run, unrecorded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

R = TypeVar("R", bound=Run)


class RunGroup(Displayable, Generic[R]):
    """Runs that were made together, under one budget."""

    def __init__(
        self,
        runs: Sequence[R],
        folder: Path | None = None,
        stopped: StoppedError | None = None,
        skipped: Mapping[str, str] | None = None,
    ) -> None:
        self.runs, self.folder, self.stopped, self.skipped = list(runs), folder, stopped, dict(skipped or {})
        others = left_out(folder, (run.folder for run in self.runs)) if folder else []
        self._left_out = [spend_in(other) for other in others]

    @classmethod
    def read(cls, folder: Path, record: GroupRecord, open_run: Callable[[Path], Any]) -> Self:
        """Return the group in a folder. `open_run` opens the folder of one run."""
        return cls([open_run(folder / name) for name in record.runs], folder, None, record.skipped)

    @property
    def complete(self) -> bool:
        return all(run.complete for run in self.runs)

    @property
    def cost_usd(self) -> float:
        """All that was spent in the folder, which is what the budget caps."""
        return sum(run.cost_usd for run in self.runs) + self.left_out_usd

    @property
    def left_out_usd(self) -> float:
        """The part of `cost_usd` that went to earlier runs in the folder, which were left out this time."""
        return sum(spend.usd for spend in self._left_out)

    @property
    def left_out_notes(self) -> list[str]:
        """Sentences on what those earlier runs add to the folder's cost."""
        sentences = []
        if self.left_out_usd:
            sentences.append(
                f"The folder has cost {dollars(self.cost_usd)} in all, of which {dollars(self.left_out_usd)} went to "
                "earlier runs that were left out this time."
            )
        if pending := sum(spend.pending_usd for spend in self._left_out):
            sentences.append(f"Open batches of runs that were left out may cost up to {dollars(pending)} more.")
        return sentences

    @property
    def warnings(self) -> list[str]:
        """Those of each run."""
        warnings = [f"{run.name} on {run.task.title}: {warning}" for run in self.runs for warning in run.warnings]
        return urgent_first(warnings)

    def plot(self) -> Figure:
        """Draw each run's scores."""
        from lexeval.report.api import plot_runs

        return plot_runs(self)

    def tables(self, *, details: bool = False) -> list[Table]:
        return [table for run in self.runs for table in run.tables(details=details)]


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
