"""Which run leads, and which to use. Studies and reports only display what this module concludes."""

from __future__ import annotations

import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

from lexeval.errors import InputError
from lexeval.results.contrasts import Contrasts, contrasts_of
from lexeval.results.curve import LearningCurves
from lexeval.results.pairing import paired_marks
from lexeval.results.record import StudyRecord
from lexeval.results.run import Run
from lexeval.scoring.arms import Lineup, MeanGap, TaskMean, frontier, task_mean
from lexeval.scoring.jackknife import Jackknife
from lexeval.scoring.measure import Difference, differences
from lexeval.scoring.metrics import METRICS, Tallies, paired
from lexeval.scoring.recommendation import RecommendationRule
from lexeval.scoring.sequential import AtLeast, at_least, rounds

DEFAULT_MARGIN = 0.02
ENOUGH_ROWS = 200
"""About the fewest rows that can show two runs to be within 2 points. A run with this many is always judged."""


@dataclass(frozen=True)
class Leaderboard:
    """Runs compared on paired rows. An arm is one model with its options, and has a run on each of some tasks.

    Attributes:
        runs: For each task, the run of each arm, by the arm's name.
        margin: How much worse than the best a cheaper arm may be, and still be recommended.
        at_least: The score that an arm is asked to reach, if there is one.
        dropped: For each arm that lost a race on these tasks, the rows of each task after which it was dropped.
        in_rounds: The arms whose scores were looked at after every round, to decide whether to go on.
        is_study: Whether the runs were planned together, so that those of one task have the same rows in one order.
    """

    runs: Mapping[str, Mapping[str, Run]]
    margin: float = DEFAULT_MARGIN
    at_least: float | None = None
    dropped: Mapping[str, int] = field(default_factory=dict)
    in_rounds: Collection[str] = ()
    is_study: bool = False

    @classmethod
    def of_study(cls, record: StudyRecord, runs: Mapping[str, Run]) -> Leaderboard:
        """Return the leaderboard of a study, whose `runs` are keyed by the names of their folders."""
        margin = DEFAULT_MARGIN if record.margin is None else record.margin
        dropped = {arm.name: arm.dropped_at for arm in record.arms if arm.dropped_at}
        in_rounds = set()
        if record.race or record.at_least is not None:
            in_rounds = {arm.name for arm in record.arms}
        by_task = record.by_task(runs)
        for arms in by_task.values():
            for name, run in arms.items():
                arms[name] = replace(run, record=run.record.updated(metric=record.metric))
        return cls(by_task, margin, record.at_least, dropped, in_rounds, is_study=True)

    def on(self, task: str) -> Leaderboard:
        """Return the leaderboard of one task. A race or `at_least` over several tasks says nothing about it."""
        if len(self.runs) == 1:
            return self
        return replace(self, runs={task: self.runs[task]}, at_least=None, dropped={})

    # What is compared

    @cached_property
    def missing(self) -> dict[str, list[str]]:
        """For every arm, the tasks on which it has no score."""
        names = dict.fromkeys(name for runs in self.runs.values() for name in runs)
        missing: dict[str, list[str]] = {name: [] for name in names}
        for task, runs in self.runs.items():
            for name in names:
                if name not in runs or not runs[name].is_scored:
                    missing[name].append(task)
        return missing

    @cached_property
    def tasks(self) -> list[str]:
        """The tasks that the arms share. An arm is left out if including it would leave half of the tasks or fewer."""
        shared = list(self.runs)
        if self.is_study and self.in_rounds:
            return shared
        for name in sorted(self.missing, key=lambda name: len(self.missing[name])):
            if self.is_study and not all(name in runs for runs in self.runs.values()):
                continue  # A baseline cannot run on every kind of task, and must not narrow the study.
            remaining = [task for task in shared if task not in self.missing[name]]
            if 2 * len(remaining) > len(self.runs):
                shared = remaining
        return shared

    @cached_property
    def names(self) -> list[str]:
        """The arms that have a run on each of the shared tasks."""
        return [name for name in self.missing if all(name in self.runs[task] for task in self.tasks)]

    @cached_property
    def metrics(self) -> dict[str, str]:
        """The name of the metric that is compared on each task."""
        return {task: next(iter(runs.values())).main_metric for task, runs in self.runs.items()}

    @cached_property
    def contrasts(self) -> Contrasts:
        """What each factor changes, for the settings that differ between the runs."""
        return contrasts_of(self.runs)

    @cached_property
    def learning(self) -> LearningCurves:
        """How the score grows with the training rows, and where it passes the models that use none."""
        return LearningCurves.of(self)

    def runs_of(self, name: str) -> list[Run]:
        """Return an arm's run on each of the shared tasks."""
        return [self.runs[task][name] for task in self.tasks]

    # The evidence

    @cached_property
    def scores(self) -> dict[str, TaskMean]:
        """The mean score of each arm that has answers on every shared task, on its own rows."""
        lineup = self._scored
        return {name: task_mean(lineup.parts(name)) for name in lineup.names}

    @cached_property
    def rows(self) -> dict[str, int]:
        """How many scored rows each arm has."""
        return {name: sum(len(run.marks().places) for run in self.runs_of(name)) for name in self.names}

    @cached_property
    def costs(self) -> dict[str, float]:
        """What 1,000 documents cost when the answers were paid for. An arm whose cost is unknown is left out."""
        costs = {}
        for name in self.names:
            known = [run.cost_usd_per_1000 for run in self.runs_of(name) if run.cost_usd_per_1000 is not None]
            if len(known) == len(self.tasks):
                costs[name] = fmean(known)
        return costs

    def latency(self, name: str) -> float | None:
        """Return the mean over the tasks of an arm's median time for an answer, in seconds."""
        known = [run.latency for run in self.runs_of(name) if run.latency is not None]
        return fmean(known) if known else None

    def lineup(self, names: Collection[str], rows: Mapping[str, Sequence[int]] | None = None) -> Lineup:
        """Return the tallies of these arms, on the given rows of each task or else on all that they have."""
        tallies: dict[str, dict[str, Tallies]] = {task: {} for task in self.tasks}
        places: dict[str, dict[str, Sequence[int]]] = {task: {} for task in self.tasks}
        for task in self.tasks:
            for name in names:
                marks = self.runs[task][name].marks()
                if rows:
                    marks = marks.only(rows[task])
                tallies[task][name] = marks.tallies
                places[task][name] = marks.places
        return Lineup(tallies, self.metrics, places)

    def gap(self, first: str, second: str) -> MeanGap | None:
        """Return one arm's score minus another's on the rows that both have, or None if a task has no such row."""
        if (first, second) not in self._gaps:
            parts = self._task_gaps(first, second)
            is_paired = parts and all(len(part.pulls) for part in parts)
            self._gaps[first, second] = MeanGap.of(parts) if is_paired else None
        return self._gaps[first, second]

    @cached_property
    def gaps(self) -> dict[str, Difference]:
        """Each other arm's score minus the best arm's, corrected for the number of comparisons."""
        if self.rule is None:
            return {}
        gaps = {}
        for name in self.scores:
            if name != self.rule.leader and (gap := self.gap(name, self.rule.leader)):
                gaps[name] = self._difference(name, gap, self.rule)
        return gaps

    # The conclusions

    @cached_property
    def too_few_rows(self) -> list[str]:
        """The arms that are too small to judge, such as a pilot. They take no part in the comparison of the others.

        Such an arm has under half the rows of the largest, and under `ENOUGH_ROWS`. It is still judged if its few
        rows show that it is ahead of the others' leader.
        """
        running = [name for name in self.scores if name not in self.dropped]
        if not running:
            return []
        enough = min(max(self.rows[name] for name in running) / 2, ENOUGH_ROWS)
        leader = self._leader([name for name in running if self.rows[name] >= enough])
        too_few = []
        for name in running:
            if self.rows[name] < enough:
                gap = self.gap(name, leader)
                if gap is None or gap.difference(self._all_pairs * self._looks(running)).ci[0] <= 0:
                    too_few.append(name)
        return too_few

    @cached_property
    def rule(self) -> RecommendationRule | None:
        """The rule of the recommendation, applied to the arms that can be judged. None if no arm has a score."""
        judged = [name for name in self.scores if name not in self.too_few_rows]
        running = [name for name in judged if name not in self.dropped]
        if not running:
            return None
        leader = self._leader(running)
        rivals = [name for name in running if name != leader]
        return RecommendationRule(leader, rivals, self.gap, self.costs, self.margin, len(judged), self._looks(running))

    @property
    def best(self) -> str | None:
        """The arm with the highest score on paired rows. Its lead may be chance."""
        return self.rule.leader if self.rule else None

    @cached_property
    def ranked(self) -> list[str]:
        """The best arm, then the others from the nearest, and last those that cannot be compared with it."""

        def rank(name: str) -> tuple[bool, bool, bool, bool, bool, float]:
            behind = -self.gaps[name].value if name in self.gaps else 0
            is_unscored = name not in self.scores
            is_unpaired = name not in self.gaps
            return name != self.best, is_unscored, is_unpaired, name in self.too_few_rows, name in self.dropped, behind

        return sorted(self.names, key=rank)

    @cached_property
    def tied(self) -> list[str]:
        """The arms that were judged, and are not shown to be worse than the best."""
        rivals = self.rule.rivals if self.rule else ()
        return [name for name in self.ranked if name in rivals and name in self.gaps and self.gaps[name].ci[1] >= 0]

    @cached_property
    def unpaired(self) -> list[str]:
        """The arms that have no row in common with the best."""
        return [name for name in self.scores if name != self.best and name not in self.gaps]

    @cached_property
    def recommended(self) -> str | None:
        """The arm to use, or None if there is not enough evidence."""
        if self.rule is None:
            return None
        won_race = self.dropped and self.best in self.in_rounds
        if not self.rule.rivals and not won_race:
            return None
        undecided = [name for name in self.rule.rivals if name in self.tied or name in self.unpaired]
        return self.rule.choose(undecided)

    @cached_property
    def more_rows(self) -> int | None:
        """If no arm is recommended, about how many more rows of each arm would settle it at the present scores."""
        if self.rule is None or self.recommended:
            return None
        return self.rule.more_rows()

    @cached_property
    def bar(self) -> AtLeast | None:
        """Where each arm stands against `at_least`."""
        if self.at_least is None:
            return None
        costs = {name: self.costs.get(name, sys.float_info.max) for name in self.names}
        return at_least(self.lineup(self.names), self.at_least, costs=costs)

    @property
    def frontier(self) -> list[str]:
        """The arms that no other beats for the same cost or less, cheapest first."""
        priced = [name for name in self.scores if name in self.costs]
        return frontier({name: (self.costs[name], self.scores[name].value) for name in priced})

    @cached_property
    def _scored(self) -> Lineup:
        return self.lineup([name for name in self.names if all(run.is_scored for run in self.runs_of(name))])

    @cached_property
    def _gaps(self) -> dict[tuple[str, str], MeanGap | None]:
        return {}

    @property
    def _all_pairs(self) -> int:
        return len(self.scores) * (len(self.scores) - 1) // 2

    def _looks(self, names: Collection[str]) -> int:
        """Return at how many points these arms could have stopped. An arm that has all its rows had only one."""
        sizes = [run.n for name in names if name in self.in_rounds for run in self.runs_of(name) if not run.complete]
        return len(rounds(max(sizes))) if sizes else 1

    def _leader(self, names: Sequence[str]) -> str:
        """Start from the arm with the most rows, which another must beat on paired rows. A draw goes to the cheaper."""
        leader, *challengers = sorted(names, key=lambda name: (-self.rows[name], self.costs.get(name, float("inf"))))
        for name in challengers:
            gap = self.gap(name, leader)
            if gap and gap.value > 1e-9:
                leader = name
        return leader

    def _difference(self, name: str, gap: MeanGap, rule: RecommendationRule) -> Difference:
        if name in self.too_few_rows:
            return gap.difference(self._all_pairs * rule.looks)
        if name in self.dropped:
            return gap.difference(max(rule.comparisons // rule.looks, 1))
        if rule.comparisons == 1 and len(self.tasks) == 1:
            # This is the test that `compare` makes, so the two never disagree.
            (task,) = self.tasks
            metric = self.metrics[task]
            return differences(*self._paired_tallies(task, name, rule.leader), [metric])[metric]
        return gap.difference(rule.comparisons)

    def _task_gaps(self, first: str, second: str) -> list[Jackknife]:
        if self.is_study:
            return self._scored.gaps(first, second)
        gaps = []
        for task in self.tasks:
            try:
                ours, theirs = self._paired_tallies(task, first, second)
            except InputError:  # The runs have no row in common.
                return []
            metric = METRICS[self.metrics[task]]
            gaps.append(Jackknife.of(ours, metric) - Jackknife.of(theirs, metric))
        return gaps

    def _paired_tallies(self, task: str, first: str, second: str) -> tuple[Tallies, Tallies]:
        a, b = self.runs[task][first], self.runs[task][second]
        if self.is_study:
            ours, theirs = a.marks().only(sorted(b.marks().places)), b.marks().only(sorted(a.marks().places))
        else:
            _, (ours, theirs) = paired_marks(a, b)
        return paired(ours.tallies, theirs.tallies)
