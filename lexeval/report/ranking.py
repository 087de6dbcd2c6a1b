"""A leaderboard as a report shows it: on one task, or on the mean of several."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from lexeval._support.display import Table, percent
from lexeval.report import conclusion
from lexeval.report.comparison import difference_cells
from lexeval.report.conclusion import cost_cell, filled, listed, seconds_cell
from lexeval.report.standings import EARLIER_GOLD, Standings, marked
from lexeval.results import notes
from lexeval.results.leaderboard import DEFAULT_MARGIN, Leaderboard
from lexeval.scoring.measure import Difference
from lexeval.scoring.metrics import Interval


@dataclass(frozen=True, slots=True)
class Contender:
    """One line of a ranking. `name` is the `system` with its marks, and `gap` is its score minus the leader's."""

    system: str
    name: str
    value: float
    ci: Interval
    usd: float | None
    gap: Difference | None

    @property
    def cost(self) -> str:
        """The cost of 1,000 examples."""
        return cost_cell(self.usd)


@dataclass(frozen=True)
class LeaderboardView:
    """The words and the table that display a leaderboard, whose tasks are `tasks`.

    `studies` has the leaderboards of the studies that some of the runs came from.
    """

    title: str
    board: Leaderboard
    tasks: Sequence[Standings]
    studies: Sequence[Leaderboard] = ()

    @property
    def metric(self) -> str:
        return conclusion.metric_title(self.board)

    @cached_property
    def contenders(self) -> list[Contender]:
        """Every system that has a score, the leader first."""
        board = self.board
        contenders = []
        for system in board.ranked:
            if system in board.scores:
                score = board.scores[system]
                name = marked(system, self._marks(system))
                usd = board.costs.get(system)
                contenders.append(Contender(system, name, score.value, score.ci, usd, board.gaps.get(system)))
        return contenders

    @property
    def leader(self) -> Contender:
        return self.contenders[0]

    @property
    def rivals(self) -> list[tuple[Contender, Difference]]:
        """The systems that can be compared with the leader, each with its score minus the leader's."""
        return [(each, each.gap) for each in self.contenders if each.gap]

    @property
    def is_lead_shown(self) -> bool:
        """Whether the leader is shown to be ahead of every system that can be judged, and there is one."""
        return not self.board.tied and any(each.system not in self.board.too_few_rows for each, _ in self.rivals)

    @property
    def lead(self) -> str:
        """The lead over the nearest rival, in points."""
        if not self.rivals:
            return ""
        _, gap = self.rivals[0]
        return difference_cells(Difference(0 - gap.value, (0 - gap.ci[1], 0 - gap.ci[0]), gap.p_value))[0]

    @property
    def headline(self) -> str:
        leader = self.leader
        if not self.rivals or self.rivals[0][0].system in self.board.too_few_rows:
            return f"{leader.name} scores {percent(leader.value)}."
        rival, gap = self.rivals[0]
        evidence = self.board.gap(rival.system, leader.system)
        rows = ""
        if evidence and evidence.rows < max(self.board.rows[leader.system], self.board.rows[rival.system]):
            rows = f", on the {evidence.rows:,} examples that both have"
        if gap.value > 1e-9:
            return f"{leader.name} is close behind {rival.name}{rows}."
        if gap.value > -1e-9:
            return f"{leader.name} is level with {rival.name}{rows}."
        return f"{leader.name} leads {rival.name} by {percent(-gap.value)} points{rows}."

    @property
    def sentences(self) -> list[str]:
        """How certain the headline is, and which system to use."""
        sentences = []
        if self.board.tied:
            sentences.append(f"That may be chance: it is not significantly better than {listed(self.board.tied)}.")
        elif self.is_lead_shown:
            sentences.append("Its lead is statistically significant.")
        sentences += conclusion.recommendation(self.board)
        for study in self.studies:
            sentences += self._at_least(study)
        return sentences

    @property
    def alerts(self) -> list[str]:
        """A warning for each run whose score is not meaningful."""
        alerts = []
        for task in self.tasks:
            where = f" on {task.title}" if len(self.tasks) > 1 else ""
            for contender in self.contenders:
                for warning in notes.mostly_unread(task.runs[contender.system]):
                    alerts.append(f"{contender.name}{where}: {warning}")
        return alerts

    @property
    def warnings(self) -> list[str]:
        """What could make the conclusion wrong."""
        runs = [run for system in self.board.scores for run in self.board.runs_of(system)]
        warnings = []
        if any(run.record.data.is_sample for run in runs):
            warnings.append(notes.SAMPLE)
        incomplete = sum(run.answers_cut for run in runs)
        if incomplete:
            names = [
                each.name for each in self.contenders if any(run.answers_cut for run in self.board.runs_of(each.system))
            ]
            warnings.append(
                f"{incomplete:,} replies of {listed(names)} are incomplete, and count as wrong. Raise --max-output."
            )
        if any(EARLIER_GOLD in self._marks(system) for system in self.board.scores):
            warnings.append(f"A run marked '{EARLIER_GOLD}' shows its old score, but is compared on the newer labels.")
        if len({run.record.method == "trained" for run in runs}) > 1 and any(run.matcher == "paper" for run in runs):
            warnings.append("A trained baseline is compared using the strict matcher.")
        return warnings

    def table(self) -> Table:
        """Return a row for each contender."""
        rows = []
        for each in self.contenders:
            gap = difference_cells(each.gap)[0] if each.gap else ""
            cost = conclusion.arm_cost_cell(self.board, each.system)
            latency = seconds_cell(self.board.latency(each.system))
            standing = conclusion.standing(self.board, each.system)
            rows.append([each.name, percent(each.value, each.ci), gap, cost, latency, standing])
        method = "Differences are paired by example, and their 95% intervals are corrected for the number of runs."
        if len(self.tasks) > 1:
            method += " Each score is the arithmetic mean over the tasks."
        header = ["", self.metric, "From the leader", "Cost of 1,000", "Latency", "Standing"]
        return filled(Table(f"{self.title}: which run leads", header, rows, [method] if self.rivals else []))

    def _at_least(self, study: Leaderboard) -> list[str]:
        """Return a study's own answer to `at_least`, if it ran on these tasks. Its arms get the report's names."""
        if study.at_least is None:
            return []
        systems = {run.folder: system for task in self.tasks for system, run in task.runs.items()}
        names = {}
        for arm in study.scores:
            folders = [run.folder for run in study.runs_of(arm)]
            if not all(folder in systems for folder in folders):
                return []
            system = systems[folders[0]]
            names[arm] = marked(system, self._marks(system))
        runs = {task: {names.get(arm, arm): run for arm, run in arms.items()} for task, arms in study.runs.items()}
        renamed = replace(study, runs=runs)
        scope = f"A study compared only {listed(renamed.names)}, on {listed(renamed.tasks)}."
        return [scope, *conclusion.at_least(renamed)]

    def _marks(self, system: str) -> list[str]:
        return list(dict.fromkeys(mark for task in self.tasks if system in task.runs for mark in task.marks(system)))


def rank_tasks(
    tasks: Sequence[Standings], margin: float = DEFAULT_MARGIN, studies: Sequence[Leaderboard] = ()
) -> LeaderboardView:
    """Rank the systems on these tasks. `studies` says which of the runs were asked in rounds, or lost a race."""
    dropped = {}
    in_rounds = set()
    for system in dict.fromkeys(system for task in tasks for system in task.runs):
        folders = {task.runs[system].folder for task in tasks if system in task.runs}
        for study in studies:
            for arm in set(study.in_rounds) & set(study.names):
                arm_folders = {run.folder for run in study.runs_of(arm)}
                if folders & arm_folders:
                    in_rounds.add(system)
                if folders == arm_folders and arm in study.dropped:
                    dropped[system] = study.dropped[arm]
    board = Leaderboard({task.title: task.runs for task in tasks}, margin, dropped=dropped, in_rounds=in_rounds)
    shared = [task for task in tasks if task.title in board.tasks]
    title = f"Mean of {len(shared):,} tasks" if len(shared) > 1 else shared[0].title
    return LeaderboardView(title, board, shared, studies)


def rank_overall(
    tasks: Sequence[Standings], margin: float = DEFAULT_MARGIN, studies: Sequence[Leaderboard] = ()
) -> LeaderboardView | None:
    """Rank the systems on the largest set of tasks with labels that one system has, if that is more than one task."""
    tasks_of: dict[str, list[Standings]] = {}
    for task in tasks:
        if task.first.marks().columns:
            for system in task.runs:
                tasks_of.setdefault(system, []).append(task)
    widest = max(tasks_of.values(), key=len, default=[])
    return rank_tasks(widest, margin, studies) if len(widest) > 1 else None
