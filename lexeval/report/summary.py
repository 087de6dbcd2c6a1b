"""The tables and figures of a report, whatever form it is written in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, Protocol

from lexeval._support.display import Displayable, Table, percent
from lexeval.report.comparison import Comparison, shared
from lexeval.report.conclusion import filled
from lexeval.report.curve_table import curve_table
from lexeval.report.ranking import LeaderboardView, rank_overall, rank_tasks
from lexeval.report.standings import EARLIER_GOLD, MOST_TASKS, Entry, Standings
from lexeval.report.table_two import table_two
from lexeval.report.task_tables import confidence_tables, paired_table, reading_table, scores_table
from lexeval.results import trust_tables
from lexeval.results.contrasts import Contrasts
from lexeval.results.leaderboard import DEFAULT_MARGIN, Leaderboard
from lexeval.results.trust import trust_of
from lexeval.scoring.metrics import METRICS

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

MOST_RUNS = 8
"""With more runs of a task, permuting every pair would take minutes, so only the first run's pairs are permuted."""


class StudySummary(Protocol):
    """What a report shows of a study."""

    @property
    def verdict(self) -> Sequence[str]:
        """What the study decided, in sentences."""

    @property
    def best(self) -> str | None:
        """The name of the arm that leads."""

    def summary(self) -> list[Table]:
        """Return the study's own tables, with its table of arms first."""

    def plot(self, styles: Mapping[str, dict[str, Any]] | None = None, *, against: str | None = None) -> Figure:
        """Plot score against `cost`, with the bar that was set, or against `labels`."""


@dataclass(frozen=True, repr=False)
class Report(Displayable):
    """What `write_report` wrote to `path`. If it is of `one_study` alone, that study's decision is its own."""

    title: str
    tasks: Sequence[Standings]
    path: Path
    holds_text: bool = False
    studies: Sequence[StudySummary] = ()
    one_study: bool = False
    margin: float = DEFAULT_MARGIN
    study_boards: Sequence[Leaderboard] = ()
    """The leaderboards of the studies that the runs came from, which know what their races dropped."""
    selected: Sequence[Table] | None = None
    """The tables that were written, if they are not all of them."""

    @cached_property
    def contrasts(self) -> Contrasts:
        """What each factor changes, for the settings that differ between the runs."""
        return Leaderboard({task.title: task.runs for task in self.tasks}).contrasts

    @cached_property
    def overall(self) -> LeaderboardView | None:
        """The decision on the mean over tasks, where a system has several."""
        return rank_overall(self.tasks, self.margin, self.study_boards)

    @cached_property
    def decisions(self) -> list[LeaderboardView]:
        """For each task."""
        return [rank_tasks([task], self.margin, self.study_boards) for task in self.tasks]

    @property
    def opening(self) -> list[LeaderboardView]:
        """The overall decision, and that of each task outside it."""
        inside = [task.title for task in self.overall.tasks] if self.overall else []
        outside = [each for each in self.decisions if each.title not in inside]
        return [] if self.one_study else [*filter(None, [self.overall]), *outside]

    @property
    def recommended(self) -> list[str | None]:
        """For each task, the name of the run to use, or None if there is not enough evidence."""
        if self.one_study and len(self.study_boards[0].runs) == 1:
            return [self.study_boards[0].recommended]
        return [each.board.recommended for each in self.decisions]

    @property
    def recommended_overall(self) -> str | None:
        """The name of the system to use on the mean of several tasks, or None."""
        if self.one_study and len(self.study_boards[0].runs) > 1:
            return self.study_boards[0].recommended
        return self.overall.board.recommended if self.overall else None

    @cached_property
    def thresholds(self) -> list[tuple[Standings, str, str]]:
        """For each run that was given a target accuracy: its task, its system, and what is guaranteed."""
        runs = ((task, system, trust_of(run)) for task in self.tasks for system, run in task.runs.items())
        return [
            (task, system, trust_tables.statement(own.guarantee)) for task, system, own in runs if own and own.guarantee
        ]

    @cached_property
    def comparisons(self) -> list[dict[tuple[str, str], Comparison]]:
        """For each task, every two runs that have examples in common. A test is made only when it is read."""
        return [self.comparisons_on(task) for task in self.tasks]

    def comparisons_on(self, task: Standings) -> dict[tuple[str, str], Comparison]:
        """Return a comparison of every two runs of the task that have examples in common."""
        comparisons = {}
        for a, b in combinations(task.runs, 2):
            comparison = shared(task.runs[a], task.runs[b])
            if comparison:
                exact = len(task.runs) <= MOST_RUNS or task.runs[a] is task.first
                comparisons[a, b] = replace(comparison, exact=exact)
        return comparisons

    def task_tables(self) -> list[list[Table]]:
        """For each task: its scores, how the answers were read, its paired differences, and its runs' confidences."""
        each = (
            (scores_table(task), reading_table(task), paired_table(task, pairs), *confidence_tables(task, task.runs))
            for task, pairs in zip(self.tasks, self.comparisons, strict=True)
        )
        return [[table for table in tables if table.rows] for tables in each]

    @property
    def curve_board(self) -> Leaderboard | None:
        """The leaderboard whose learning curves the report shows, if it has any."""
        if self.one_study:
            board = self.study_boards[0]
        elif self.overall or len(self.tasks) == 1:
            board = (self.overall or self.decisions[0]).board
        else:
            return None
        return board if board.learning.curves else None

    def overview(self) -> list[Table]:
        """The tables that span tasks."""
        tables = [
            *self.contrasts.tables(by_task=len(self.tasks) <= MOST_TASKS),
            table_two(self.tasks),
            self.categories_table(),
            self.leaders_table(),
        ]
        if self.curve_board and not self.one_study:  # A study's own tables have its curve.
            tables.insert(0, curve_table(self.curve_board))
        return [table for table in tables if table and table.rows]

    def ranking_table(self, ranking: LeaderboardView | None = None) -> Table | None:
        """Return a ranking's table with its conclusion in the notes. The default is the report's first ranking."""
        if ranking is None and self.one_study:
            table = self.studies[0].summary()[0]
            return replace(table, notes=[*self.studies[0].verdict, *table.notes])
        ranking = ranking or self.opening[0]
        if len(ranking.contenders) == 1 and ranking is not self.overall:
            return None
        notes = [" ".join([ranking.headline, *ranking.sentences])]
        notes += [f"Warning: {warning}" for warning in (*ranking.warnings, *ranking.alerts)]
        table = ranking.table()
        return replace(table, notes=[*notes, *table.notes])

    def tables(self) -> list[Table]:
        if self.selected is not None:
            return list(self.selected)
        opening = [self.ranking_table(ranking) for ranking in self.opening]
        if self.one_study:
            opening = [self.ranking_table(), *self.studies[0].summary()[1:]]
        return [*filter(None, opening), *self.overview(), *(table for each in self.task_tables() for table in each)]

    def rows(self) -> list[dict[str, Any]]:
        """A flat record for each task and system, with scores as fractions."""
        return [_record(each, entry) for each in self.decisions for entry in each.tasks[0].entries]

    def to_pandas(self) -> pd.DataFrame:
        """A row for each task and system."""
        import pandas as pd

        return pd.DataFrame(self.rows())

    def to_json(self) -> dict[str, Any]:
        """`p_value` and the differences are the first comparison's, and `threshold` the first guarantee's, or null."""
        paired = [
            comparison.to_json(examples=False)
            for each in self.comparisons
            for comparison in each.values()
            if comparison.exact
        ]
        first = {key: paired[0][key] if paired else None for key in ("micro_f1_diff", "macro_f1_diff", "p_value")}
        leaders = {each.title: each.leader.name for each in (self.overall, *self.decisions) if each}
        verdict = [sentence for each in self.studies for sentence in each.verdict]
        for each in self.opening if self.study_boards else ():
            verdict += [each.headline, *each.sentences]
        own = {"verdict": verdict, "path": str(self.path), "holds_text": self.holds_text, "leaders": leaders}
        warnings = [alert for each in self.opening for alert in each.alerts]
        warnings += [warning for each in self.opening for warning in each.warnings]
        guarantees = []
        for task in self.tasks:
            for system, run in task.runs.items():
                if (confidences := trust_of(run)) and confidences.guarantee:
                    guarantees.append({"task": task.task.name, "model": system, **confidences.guarantee.to_json()})
        for key in ("target_accuracy", "threshold", "coverage"):
            first[key] = guarantees[0][key] if guarantees else None
        return {
            "warnings": warnings,
            **own,
            "recommended": self.recommended,
            "recommended_overall": self.recommended_overall,
            "more_rows": [each.board.more_rows for each in self.decisions],
            "margin": self.margin,
            **self.contrasts.to_json(),
            **first,
            "comparisons": paired,
            "guarantees": guarantees,
            "scores": self.rows(),
        }

    def leaders_table(self) -> Table:
        """Return the leader of each task."""
        rows = [
            [each.title, each.leader.name, each.lead, "yes" if each.is_lead_shown else "no", each.leader.cost]
            for each in self.decisions
            if self.overall and each.rivals
        ]
        header = ["Task", "Leader", "Lead", "Significant", "Cost of 1,000"]
        return filled(Table("The leader on each task", header, rows, left=2))

    def categories_table(self) -> Table:
        """Return each system's mean on each category of LegalBench."""
        groups: dict[str, list[Standings]] = {}
        for task in (task for task in self.tasks if task.task.balanced):
            groups.setdefault(task.task.category or "other", []).append(task)
        tasks_with_category = [task for tasks in groups.values() for task in tasks]
        rows = []
        if len(tasks_with_category) > 1:
            systems = dict.fromkeys(system for task in tasks_with_category for system in task.runs)
            for system in systems:
                is_complete = all(task.runs[system].complete for task in self.tasks if system in task.runs)
                name = system if is_complete else f"{system} (partial)"
                rows.append([name, *(_category_mean(system, tasks) for tasks in groups.values())])
        notes = ["Each cell is the arithmetic mean of balanced accuracy in percent, or empty if a run lacks a task."]
        return Table("LegalBench", ["", *(f"{name} ({len(tasks)})" for name, tasks in groups.items())], rows, notes)


def _category_mean(system: str, tasks: Sequence[Standings]) -> str:
    if not all(system in task.runs for task in tasks):
        return ""
    return percent(fmean(task.runs[system].scores.balanced_accuracy for task in tasks))


def _record(decision: LeaderboardView, entry: Entry) -> dict[str, Any]:
    run, task = entry.run, decision.tasks[0]
    record: dict[str, Any] = {"task": task.task.name, "system": entry.name, "source": entry.source, "n": entry.n}
    for metric in sorted(METRICS, key="accuracy".__eq__):
        low, high = entry.intervals.get(metric, (None, None))
        record |= {metric: entry.values.get(metric), f"{metric}_low": low, f"{metric}_high": high}
    gap = next((each.gap for each in decision.contenders if run and each.system == entry.system), None)
    return {
        **record,
        "matcher": run.matcher if run and entry.source == "model" and run.task.labels else None,
        "cost_usd": run.cost_usd if run and run.record.method != "given" else None,
        "cost_usd_per_1000": run and run.cost_usd_per_1000,
        "complete": run and run.complete,
        "is_sample": entry.source != "published" and (run or task.first).record.data.is_sample,
        "run_dir": str(run.folder) if run and run.folder else None,
        "earlier_gold": run and EARLIER_GOLD in task.marks(entry.system),
        "answers_cut": run and run.answers_cut,
        "truncated": sum(run.truncated) if run and run.record.method != "given" else None,
        "doubtful": run and sum(run.marks().doubtful),
        "latency": run and run.latency,
        "from_leader": gap and gap.value,
        "from_leader_low": gap and gap.ci[0],
        "from_leader_high": gap and gap.ci[1],
    }
