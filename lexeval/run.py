"""A run of any suite as users see it, and the ways to open, compare and report runs."""

from __future__ import annotations

import pkgutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from lexeval._support.display import Displayable, Table, urgent_first
from lexeval.engine import folder as folders
from lexeval.errors import DataError, InputError, StoppedError, unknown
from lexeval.models.prices import dollars
from lexeval.report import notes
from lexeval.report.comparison import Comparison, comparison
from lexeval.report.run_json import run_json
from lexeval.report.run_tables import run_tables
from lexeval.results.record import RECORD, GroupRecord, Record, read_record
from lexeval.results.result import Result
from lexeval.results.trust import Trust, trust_of

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

SUITES = {
    "classification": "lexeval.classification.run:ClassificationRun",
    "lexglue": "lexeval.classification.run_set:RunSet",
    "legalbench": "lexeval.classification.run_set:RunSet",
    "tax": "lexeval.tax.results.run:TaxRun",
    "tax-grid": "lexeval.tax.results.grid:Grid",
    "study": "lexeval.studies.result:StudyResult",
    "contracts": "lexeval.contracts.bench.result:BenchResult",
}
"""The class that opens each kind of folder. It is imported only when such a folder is met."""


@dataclass(frozen=True, repr=False, eq=False)
class Run(Result, Displayable):
    """One model on one task of any suite: its raw answers, and the scores, tables and plots that follow from them."""

    @property
    def warnings(self) -> list[str]:
        """What to know before publishing the score."""
        return notes.warnings(self)

    @cached_property
    def trust(self) -> Trust | None:
        """What its confidences are worth, and the threshold for its target accuracy. None without either."""
        return trust_of(self)

    def to_pandas(self, what: str = "examples") -> pd.DataFrame:
        """A frame of the `examples`, the `labels` or the `confusions`."""
        import pandas as pd

        if what == "examples":
            return pd.DataFrame(self.examples())
        if what == "labels":
            return pd.DataFrame(map(asdict, self.labels))
        if what != "confusions":
            raise InputError(unknown("frame", what, ("examples", "labels", "confusions")))
        counted = self.marks().confusions().most_common()
        return pd.DataFrame([(*pair, count) for pair, count in counted], columns=["gold", "predicted", "count"])

    def plot(self, kind: str = "scores") -> Figure:
        """Draw the `scores` beside the baselines, the F1 of the `labels`, the `confusions`, or the `confidence`."""
        from lexeval.report.plots import plot_run

        return plot_run(self, kind)

    def tables(self, *, details: bool = False) -> list[Table]:
        return run_tables(self, details=details)

    def to_json(self) -> dict[str, Any]:
        return run_json(self)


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
        others = folders.left_out(folder, (run.folder for run in self.runs)) if folder else []
        self._left_out = [folders.spend_in(other) for other in others]

    @classmethod
    def read(cls, folder: Path, record: GroupRecord) -> Self:
        """The group in a folder."""
        runs: list[Any] = [one_run(folder / name) for name in record.runs]
        return cls(runs, folder, None, record.skipped)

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
        return plot_runs(self)

    def tables(self, *, details: bool = False) -> list[Table]:
        return [table for run in self.runs for table in run.tables(details=details)]


RunLike = Run | RunGroup[Any] | str | PathLike[str]
RunsLike = RunLike | Iterable[RunLike]


def load_run(path: str | PathLike[str], *, matcher: str | None = None) -> Run | Any:
    """The run or group of runs in a folder, of any suite, finished or not, under another matcher if one is named."""
    folder = Path(path).expanduser()
    record = read_record(folder)
    if _is_unlabelled(record):
        raise DataError(f"{folder} holds answers that have no gold to score, as `classify` gives. Use a run of `eval`.")
    if record.suite not in SUITES:
        raise DataError(f"{folder} is a run of an unknown kind, {record.suite!r}. Upgrade lexeval.")
    found = pkgutil.resolve_name(SUITES[record.suite]).read(folder, record)
    if matcher and isinstance(found, RunGroup):
        found.runs = [run.rescore(matcher) for run in found.runs]
    return found.rescore(matcher) if matcher and isinstance(found, Run) else found


def one_run(run: RunLike) -> Run:
    """A run, or the one in a folder."""
    found = run if isinstance(run, Run | RunGroup) else load_run(run)
    if isinstance(found, RunGroup):
        raise InputError(f"{found.folder} holds several runs. Name one, such as {found.runs[0].folder}.")
    return found


def opened(runs: RunsLike) -> list[Run | RunGroup[Any]]:
    """Runs and groups of runs. A folder of run folders stands for all of them."""
    given = [runs] if isinstance(runs, Run | RunGroup | str | PathLike) else list(runs)
    if wrong := [each for each in given if not isinstance(each, Run | RunGroup | str | PathLike)]:
        raise InputError(f"a {type(wrong[0]).__name__} is not a run. Pass runs, or their folders.")
    if not given:
        raise InputError("no run was given. Pass at least one run, or its folder.")
    return [run for each in given for run in ([each] if isinstance(each, Run | RunGroup) else _inside(Path(each)))]


def all_runs(runs: RunsLike) -> list[Run]:
    """Each run once. A group stands for its runs."""
    listed = [run for each in opened(runs) for run in (each.runs if isinstance(each, RunGroup) else [each])]
    return list({(run.folder.resolve(), run.record.created) if run.folder else id(run): run for run in listed}.values())


def compare(a: RunLike, b: RunLike, *, matcher: str | None = None) -> Comparison:
    """Test whether two runs of one task differ, under one matcher: the one named, or else the first run's."""
    return comparison(one_run(a), one_run(b), matcher)


def plot_runs(runs: RunsLike, kind: str = "scores", *, matcher: str | None = None) -> Figure:
    """Draw runs, or those in these folders: their `scores` beside the baselines, or their `cost` against score."""
    from lexeval.report.cost_plot import plot_cost
    from lexeval.report.decision import across, decide
    from lexeval.report.plots import plot_standings
    from lexeval.report.standings import MOST_TASKS, standings

    if kind not in ("scores", "cost"):
        raise InputError(unknown("plot", kind, ("scores", "cost")))
    tasks = standings(all_runs(runs), matcher)
    if kind == "scores":
        return plot_standings(tasks)
    overall = [*filter(None, [across(tasks)])]
    each = () if overall and len(tasks) > MOST_TASKS else tasks
    return plot_cost(overall + [decide([task], list(task.runs)) for task in each])


def _inside(folder: Path) -> list[Run | Any]:
    folder = folder.expanduser()
    inside = [] if (folder / RECORD).exists() else [*folder.glob(f"*/{RECORD}"), *folder.glob(f"*/*/{RECORD}")]
    scored = sorted(each.parent for each in inside if not _is_unlabelled(read_record(each.parent)))
    return [load_run(each) for each in scored or [folder]]


def _is_unlabelled(record: Record | GroupRecord) -> bool:
    return record.data.unlabelled if isinstance(record, Record) else record.suite == "classify"
