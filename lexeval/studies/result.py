"""The result of a study: its runs, and what they decide."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, Self

from lexeval._support.display import Table, urgent_first
from lexeval.errors import DataError, InputError, StoppedError, unknown
from lexeval.report.curve_table import curve_table
from lexeval.results import notes
from lexeval.results.group import RunGroup
from lexeval.results.leaderboard import Leaderboard
from lexeval.results.record import RECORD, GroupRecord
from lexeval.results.run import Run
from lexeval.scoring.metrics import METRICS
from lexeval.studies import verdict

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_MAX_ARMS_NAMED = 5
_MAX_TASKS_NAMED = 3


class ArmRuns(RunGroup[Run], Mapping[str, Run]):
    """One arm of a study of several tasks: a mapping from each task's name to the arm's run on it."""

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"tasks": {task: run.to_json() for task, run in self.items()}}


class StudyResult(RunGroup[Run], Mapping[str, Any]):
    """The runs of a study, and what they decide.

    It is a mapping from each arm's name to its run. In a study of several tasks, `result["arm"]` is a mapping from
    each task's name to the arm's run on it, and `result["arm", "task"]` is one of those runs.
    """

    def __init__(
        self, group: GroupRecord, runs: Mapping[str, Run], folder: Path, stopped: StoppedError | None = None
    ) -> None:
        assert group.study
        self._group = group
        self._record = group.study
        self._arms = [arm for arm in group.study.arms if arm.place in runs]
        named = {}
        for arm in self._arms:
            run = runs[arm.place]
            named[arm.place] = replace(run, record=run.record.updated(name=arm.name, metric=group.study.metric))
        super().__init__(list(named.values()), folder, stopped, group.skipped)

    @cached_property
    def leaderboard(self) -> Leaderboard:
        """The figures behind the decision."""
        return Leaderboard.of_study(self._record, self._runs_by_place)

    @property
    def _runs_by_place(self) -> dict[str, Run]:
        """The runs by the name of their folder. This is not stored, because `load_run` may rescore the runs."""
        return dict(zip(dict.fromkeys(arm.place for arm in self._arms), self.runs, strict=True))

    @classmethod
    def read(cls, folder: Path, record: GroupRecord, open_run: Callable[[Path], Any]) -> Self:
        arms = record.study.arms if record.study else []
        runs = {arm.place: open_run(folder / arm.place) for arm in arms if (folder / arm.place / RECORD).exists()}
        if not runs:
            raise DataError(f"the study in {folder} has no runs. Run it again; saved answers are not paid for twice.")
        return cls(record, runs, folder)

    def _members(self) -> list[tuple[str, Run | ArmRuns]]:
        runs_by_place = self._runs_by_place
        runs_by_arm: dict[str, list[Run]] = {}
        for arm in self._arms:
            runs_by_arm.setdefault(arm.name, []).append(runs_by_place[arm.place])
        if len({arm.task for arm in self._record.arms}) > 1:
            return [(name, ArmRuns(runs)) for name, runs in runs_by_arm.items()]
        return [(name, runs[0]) for name, runs in runs_by_arm.items()]

    def __getitem__(self, key: str | tuple[str, str]) -> Any:
        if not isinstance(key, tuple):
            return super().__getitem__(key)
        places = {(arm.name, arm.task): arm.place for arm in self._arms}
        if key not in places:
            raise KeyError(f"There is no {key!r} here. Choose from: {list(places)}")
        return self._runs_by_place[places[key]]

    @property
    def complete(self) -> bool:
        """Whether no request is left to send. An arm that a race dropped does not need every row."""
        return self._group.complete and len(self._arms) == len(self._record.arms)

    @property
    def best(self) -> str | None:
        """The name of the arm that leads."""
        return self.leaderboard.best

    @property
    def tied(self) -> list[str]:
        """The arms that are not shown to be worse than the best one, including those with too few rows to judge."""
        board = self.leaderboard
        small = [name for name in board.too_few_rows if name not in board.gaps or board.gaps[name].ci[1] >= 0]
        return [*board.tied, *small]

    @property
    def recommended(self) -> str | None:
        """The name of the arm to use, or None if there is not enough evidence.

        It is the cheapest arm that is shown to be within the margin of the best, or else a leader whose lead is shown.
        """
        return self.leaderboard.recommended

    def with_margin(self, margin: float) -> Self:
        """Return the same runs, decided with another margin."""
        group = self._group.updated(study=self._record.updated(margin=margin))
        assert self.folder
        return type(self)(group, self._runs_by_place, self.folder, self.stopped)

    @property
    def cheapest(self) -> str | None:
        """The name of the cheapest arm that is shown to reach `at_least`."""
        return self.leaderboard.bar.cheapest if self.leaderboard.bar else None

    @property
    def verdict(self) -> list[str]:
        """The decision, in sentences."""
        sentences = list(verdict.sentences(self.leaderboard, race=self._record.race))
        if not self.complete:
            sentences.append("The study is unfinished.")
        return sentences

    @cached_property
    def warnings(self) -> list[str]:
        """The warnings of the runs, each given once. Those that the study's table already shows are left out."""
        messages = []
        for warning, runs in self._runs_by_warning().items():
            affected = [run for run in runs if not self._table_shows(warning, run)]
            if affected:
                messages.append(self._scope(affected) + warning)
        skipped = [f"{task} is left out: {reason}" for task, reason in self.skipped.items()]
        return urgent_first(messages) + skipped

    def _table_shows(self, warning: str, run: Run) -> bool:
        if warning.startswith("Partial:"):
            return True
        is_out_of_contest = run.name in self.leaderboard.dropped or run.name.startswith("baseline:")
        return is_out_of_contest and (warning.startswith("Incomplete:") or notes.BELOW_MAJORITY in warning)

    def plot(self, styles: Mapping[str, dict[str, Any]] | None = None, *, against: str | None = None) -> Figure:
        """Draw the scores.

        Args:
            styles: Each arm's Matplotlib `color` and `marker`, in the plot against cost.
            against: `cost`, with the frontier, or `labels`. The default is `labels` if the study has a learning curve.
        """
        from lexeval.report.curve_plot import plot_curves
        from lexeval.studies.plot import plot_frontier

        if against not in (None, "cost", "labels"):
            raise InputError(unknown("axis", str(against), ("cost", "labels")))
        if against == "labels" or (against is None and self.leaderboard.learning.curves):
            is_sample = any(run.record.data.is_sample for run in self.runs)
            return plot_curves(self.leaderboard, self._title, notes.SAMPLE if is_sample else "")
        return plot_frontier(self.leaderboard, self._title, styles)

    def summary(self) -> list[Table]:
        """Return the table of arms, then their scores on each of several tasks, and any learning curve."""
        messages = [*verdict.method(self.leaderboard), *(f"Warning: {warning}" for warning in self.warnings)]
        tables = [verdict.table(self.leaderboard, self._title, messages, race=self._record.race)]
        if len(self.leaderboard.runs) > 1:
            tables.append(verdict.by_task(self.leaderboard))
        curves = curve_table(self.leaderboard)
        if curves:
            tables.append(curves)
        return tables

    def tables(self, *, details: bool = False) -> list[Table]:
        tables = [*self.summary(), *self.leaderboard.contrasts.tables(by_task=details)]
        if details and len(self.leaderboard.runs) > 1:
            tables += [verdict.table(self.leaderboard.on(task), task) for task in self.leaderboard.runs]
        return [*tables, Table("Decision", (), (), [*self.verdict, *self._cost_notes()])]

    @property
    def _title(self) -> str:
        tasks = len(self.leaderboard.runs)
        if tasks > 1:
            return f"Study of {tasks} tasks"
        return f"Study of {self.runs[0].task.title}"

    def to_json(self) -> dict[str, Any]:
        board = self.leaderboard
        overall = {name: self._row(board, name) for name in board.names}
        more_rows = [board.more_rows]
        if board.bar:
            more_rows = [board.bar.arms[name].more_rows for name in board.bar.open]
        return {
            **super().to_json(),
            "arms": self._frame_rows(),
            "means": list(overall.values()) if len(board.runs) > 1 else [],
            "best": overall.get(self.best or ""),
            "tied": self.tied,
            "recommended": overall.get(self.recommended or ""),
            "margin": board.margin,
            "too_few_rows": board.too_few_rows,
            "cheapest": overall.get(self.cheapest or ""),
            "more_rows": min(filter(None, more_rows), default=None),
            **board.contrasts.to_json(),
            "learning_curve": board.learning.to_json(board),
            "frontier": board.frontier,
            "verdict": self.verdict,
            "skipped": self.skipped,
            "warnings": self.warnings,
        }

    def _frame_rows(self) -> list[dict[str, Any]]:
        """Return a row for each arm on each task."""
        return [self._row(self._leaderboard_by_task[arm.task], arm.name) for arm in self._arms]

    @cached_property
    def _leaderboard_by_task(self) -> dict[str, Leaderboard]:
        return {task: self.leaderboard.on(task) for task in self.leaderboard.runs}

    def _row(self, board: Leaderboard, name: str) -> dict[str, Any]:
        """Return the figures of one arm on one task, or its means over several tasks."""
        runs = board.runs_of(name)
        score = board.scores.get(name)
        gap = board.gaps.get(name)
        model = next(arm.model for arm in self._arms if arm.name == name)
        task = board.tasks[0] if len(runs) == 1 else "mean"
        row = {
            "name": name,
            "model": model,
            "task": task,
            "n": sum(run.n for run in runs),
            "answered": sum(run.answered for run in runs),
            "partial": not all(run.complete for run in runs),
            "metric": ", ".join(dict.fromkeys(board.metrics[task] for task in board.tasks)),
            "score": score and score.value,
            "score_ci": score and list(score.ci),
        }
        for metric in METRICS:
            row[metric] = row[f"{metric}_ci"] = None
            if score and all(metric in run.scores.values for run in runs):
                row[metric] = fmean(run.scores.values[metric] for run in runs)
                if len(runs) == 1:
                    row[f"{metric}_ci"] = list(runs[0].scores.intervals[metric])
        reach = board.bar and board.bar.arms[name]
        folder = runs[0].folder if len(runs) == 1 else self.folder
        return row | {
            "diff": gap and gap.value,
            "diff_ci": gap and list(gap.ci),
            "p_value": gap and gap.p_value,
            "dropped_at": self.leaderboard.dropped.get(name),
            "at_least": reach and reach.status,
            "more_rows": reach and reach.more_rows,
            "answers_cut": sum(run.answers_cut for run in runs),
            "cost_usd": sum(run.cost_usd for run in runs),
            "cost_usd_per_1000": board.costs.get(name),
            "latency": board.latency(name),
            "run_dir": str(folder),
        }

    def _scope(self, runs: list[Run]) -> str:
        """Name the arms and tasks of these runs, as in `(a; b on ledgar) `. It is empty if they are all of them."""
        arms = dict.fromkeys(run.name for run in runs)
        tasks = dict.fromkeys(run.task.name for run in runs)
        parts = []
        if len(arms) < len({run.name for run in self.runs}):
            parts.append("; ".join(arms) if len(arms) <= _MAX_ARMS_NAMED else f"{len(arms)} arms")
        if len(tasks) < len({run.task.name for run in self.runs}):
            parts.append(", ".join(tasks) if len(tasks) <= _MAX_TASKS_NAMED else f"{len(tasks)} tasks")
        return f"({' on '.join(parts)}) " if parts else ""
