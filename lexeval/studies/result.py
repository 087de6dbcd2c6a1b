"""A study as users see it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, Self

from lexeval._support.display import Table, urgent_first
from lexeval.errors import DataError, StoppedError
from lexeval.models.prices import dollars
from lexeval.results.group import RunGroup
from lexeval.results.record import RECORD, GroupRecord
from lexeval.results.run import Run
from lexeval.scoring.metrics import METRICS
from lexeval.studies import verdict
from lexeval.studies.findings import Findings

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class StudyResult(RunGroup[Run]):
    """The runs of a study and what they decide. `result["name"]` is an arm's run, or `result["name", "task"]`."""

    def __init__(
        self, group: GroupRecord, runs: Mapping[str, Run], folder: Path, stopped: StoppedError | None = None
    ) -> None:
        assert group.study
        self._group, self._arms = group, [arm for arm in group.study.arms if arm.place in runs]
        own = {arm.place: {"name": arm.name, "metric": group.study.metric} for arm in self._arms}
        named = {place: replace(runs[place], record=runs[place].record.updated(**own[place])) for place in own}
        super().__init__(list(named.values()), folder, stopped, group.skipped)
        self._record = group.study

    @cached_property
    def findings(self) -> Findings:
        """The figures behind the decision."""
        return Findings(self._record, self._record.by_task(self._named))

    @property
    def _named(self) -> dict[str, Run]:
        """The runs by their place. `load_run` may have put them under another matcher."""
        return dict(zip(dict.fromkeys(arm.place for arm in self._arms), self.runs, strict=True))

    @classmethod
    def read(cls, folder: Path, record: GroupRecord, open_run: Callable[[Path], Any]) -> Self:
        places = [arm.place for arm in record.study.arms] if record.study else []
        if not (runs := {place: open_run(folder / place) for place in places if (folder / place / RECORD).exists()}):
            raise DataError(f"the study in {folder} has no runs. Run it again; saved answers are not paid for twice.")
        return cls(record, runs, folder)

    def __getitem__(self, key: str | tuple[str, str]) -> Run:
        name, task = (key, None) if isinstance(key, str) else key
        found = [arm for arm in self._arms if arm.name == name and task in (None, arm.task)]
        if len(found) != 1:
            raise KeyError(f"{key!r} is not one run. Choose from: {[(arm.name, arm.task) for arm in self._arms]}")
        return self._named[found[0].place]

    @property
    def complete(self) -> bool:
        """Whether nothing is left to ask. The arms of a race need not have every row."""
        return self._group.complete and len(self._arms) == len(self.findings.record.arms)

    @property
    def best(self) -> str | None:
        """The name of the arm that leads."""
        return self.findings.best

    @property
    def tied(self) -> list[str]:
        """The arms that cannot be told from it."""
        return self.findings.tied

    @property
    def cheapest(self) -> str | None:
        """The name of the cheapest arm that is shown to reach `at_least`."""
        return self.findings.bar.cheapest if self.findings.bar else None

    @property
    def verdict(self) -> list[str]:
        """The decision, in sentences."""
        return verdict.sentences(self.findings) + ([] if self.complete else ["The study is unfinished."])

    @cached_property
    def warnings(self) -> list[str]:
        """Those of the runs, each once, but for what the table shows."""
        runs: dict[str, list[Run]] = {}
        for run in self.runs:
            lost = run.name in self.findings.dropped or run.name.startswith("baseline:")
            shown = ("Partial:", "Incomplete:", "Micro-F1 is below", "Accuracy is below") if lost else ("Partial:",)
            for warning in (each for each in run.warnings if not each.startswith(shown)):
                runs.setdefault(warning, []).append(run)
        said = [f"{self._whose(own)}{warning}" for warning, own in runs.items()]
        return urgent_first(said) + [f"{task} is left out: {reason}" for task, reason in self.skipped.items()]

    def plot(self) -> Figure:
        """Draw score against cost, with the frontier."""
        from lexeval.studies.plot import plot_frontier

        return plot_frontier(self.findings, self._title)

    def to_pandas(self) -> pd.DataFrame:
        """A row for each arm on each task."""
        import pandas as pd

        return pd.DataFrame(self._rows)

    def summary(self) -> list[Table]:
        """The one table and, with several tasks, the scores on each."""
        notes = [*verdict.method(self.findings), *(f"Warning: {each}" for each in self.warnings)]
        several = len(self.findings.runs) > 1
        return [
            verdict.table(self.findings, self._title, notes),
            *([verdict.by_task(self.findings)] if several else []),
        ]

    def tables(self, *, details: bool = False) -> list[Table]:
        tasks = self.findings.runs if details and len(self.findings.runs) > 1 else ()
        said = [*self.verdict, f"Spent: {dollars(self.cost_usd)}. Saved in {self.folder}", *self.left_out_notes]
        each = (verdict.table(self.findings.on(task), task) for task in tasks)
        return [*self.summary(), *each, Table("Decision", (), (), said)]

    @property
    def _title(self) -> str:
        tasks = len(self.findings.runs)
        return f"Study of {f'{tasks} tasks' if tasks > 1 else self.runs[0].task.title}"

    def to_json(self) -> dict[str, Any]:
        findings, bar = self.findings, self.findings.bar
        overall = {name: self._row(findings, name) for name in findings.names}
        more = [bar.arms[name].more_rows for name in bar.open] if bar else []
        return {
            "cost_usd": self.cost_usd,
            "left_out_usd": self.left_out_usd,
            "complete": self.complete,
            "arms": self._rows,
            "means": list(overall.values()) if len(findings.runs) > 1 else [],
            "best": overall.get(self.best or ""),
            "tied": self.tied,
            "cheapest": overall.get(self.cheapest or ""),
            "more_rows": min(filter(None, more), default=None),
            "frontier": findings.frontier,
            "verdict": self.verdict,
            "run_dir": str(self.folder),
            "skipped": self.skipped,
            "stopped": self.stopped and str(self.stopped),
            "warnings": self.warnings,
        }

    @cached_property
    def _rows(self) -> list[dict[str, Any]]:
        whole = self.findings
        tasks = {task: whole.on(task) if len(whole.runs) > 1 else whole for task in whole.runs}
        return [self._row(tasks[arm.task], arm.name) for arm in self._arms]

    def _row(self, findings: Findings, name: str) -> dict[str, Any]:
        """One arm on one task, or its means over several."""
        runs, score, gap = findings.of(name), findings.scores.get(name), findings.gaps.get(name)
        scores = [run.scores for run in runs if score]
        row = {
            "name": name,
            "model": next(arm.model for arm in self._arms if arm.name == name),
            "task": next(iter(findings.runs)) if len(runs) == 1 else "mean",
            "n": sum(run.n for run in runs),
            "answered": sum(run.answered for run in runs),
            "partial": not all(run.complete for run in runs),
            "metric": ", ".join(dict.fromkeys(findings.metrics.values())),
            "score": score and score.value,
            "score_ci": score and list(score.ci),
        }
        for metric in METRICS:
            known = scores and all(metric in each.values for each in scores)
            row[metric] = fmean(each.values[metric] for each in scores) if known else None
            row[f"{metric}_ci"] = list(scores[0].intervals[metric]) if known and len(runs) == 1 else None
        reach = findings.bar and findings.bar.arms[name]
        return row | {
            "diff": gap and gap.value,
            "diff_ci": gap and list(gap.ci),
            "p_value": gap and gap.p_value,
            "dropped_at": self.findings.dropped.get(name),
            "at_least": reach and reach.status,
            "more_rows": reach and reach.more_rows,
            "answers_cut": sum(run.answers_cut for run in runs),
            "cost_usd": sum(run.cost_usd for run in runs),
            "cost_usd_per_1000": findings.costs.get(name),
            "latency": verdict.latency(findings, name),
            "run_dir": str(runs[0].folder if len(runs) == 1 else self.folder),
        }

    def _whose(self, runs: list[Run]) -> str:
        names, tasks = dict.fromkeys(run.name for run in runs), dict.fromkeys(run.task.name for run in runs)
        who = "; ".join(names) if len(names) < 6 else f"{len(names)} arms"
        who = who if len(names) < len({run.name for run in self.runs}) else ""
        where = ", ".join(tasks) if len(tasks) < 4 else f"{len(tasks)} tasks"
        where = where if len(tasks) < len({run.task.name for run in self.runs}) else ""
        return f"({' on '.join(filter(None, (who, where)))}) " if who or where else ""
