"""What a study's runs show: which arm leads, which arms are tied with it, and which reach `at_least`."""

from __future__ import annotations

import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from lexeval.results.record import StudyRecord
from lexeval.results.run import Run
from lexeval.scoring.arms import Lineup, TaskMean, frontier, task_mean
from lexeval.scoring.measure import Difference
from lexeval.scoring.sequential import AtLeast, at_least


@dataclass(frozen=True)
class Findings:
    """The `runs` of each task, by their arm's name. An arm that lacks a task has no mean, and takes no part."""

    record: StudyRecord
    runs: Mapping[str, Mapping[str, Run]]

    @cached_property
    def names(self) -> list[str]:
        listed = dict.fromkeys(arm.name for arm in self.record.arms)
        return [name for name in listed if all(name in runs for runs in self.runs.values())]

    @cached_property
    def metrics(self) -> dict[str, str]:
        return {task: self.record.metric or next(iter(runs.values())).main_metric for task, runs in self.runs.items()}

    @cached_property
    def dropped(self) -> dict[str, int]:
        """The rows of each task after which the race dropped an arm."""
        return {arm.name: arm.dropped_at for arm in self.record.arms if arm.dropped_at}

    def of(self, name: str) -> list[Run]:
        """An arm's run on each task."""
        return [runs[name] for runs in self.runs.values()]

    def on(self, task: str) -> Findings:
        """One task by itself. The race and the bar are for the mean, and say nothing of it."""
        arms = [arm.updated(dropped_at=None) for arm in self.record.arms]
        return Findings(self.record.updated(arms=arms, race=False, at_least=None), {task: self.runs[task]})

    def lineup(self, names: Collection[str], rows: Mapping[str, Sequence[int]] | None = None) -> Lineup:
        """These arms, on these rows of each task or else on all that they have."""
        marks = {
            task: {name: runs[name].marks().only(rows[task]) if rows else runs[name].marks() for name in names}
            for task, runs in self.runs.items()
        }
        tallies = {task: {name: own.tallies for name, own in each.items()} for task, each in marks.items()}
        places = {task: {name: own.places for name, own in each.items()} for task, each in marks.items()}
        return Lineup(tallies, self.metrics, places)

    @cached_property
    def scores(self) -> dict[str, TaskMean]:
        """Of each arm that has an answer on every task."""
        lineup = self.lineup([name for name in self.names if all(run.is_scored for run in self.of(name))])
        return {name: task_mean(lineup.parts(name)) for name in lineup.names}

    @cached_property
    def costs(self) -> dict[str, float]:
        """What 1,000 documents cost when the answers were paid for, where that is known."""
        each = {name: [run.cost_usd_per_1000 for run in self.of(name)] for name in self.names}
        return {name: fmean(usd or 0 for usd in own) for name, own in each.items() if None not in own}

    @cached_property
    def best(self) -> str | None:
        """The highest on the rows that the leaders share. An arm with a few lucky rows is not among them."""
        if not (left := [name for name in self.scores if name not in self.dropped]):
            return None
        sizes = {name: sum(len(run.marks().places) for run in self.of(name)) for name in left}
        reference = max(left, key=lambda name: self.scores[name].ci[0])
        leaders = [name for name in left if 2 * sizes[name] > sizes[reference]]
        shared = {
            task: sorted(set.intersection(*(set(runs[name].marks().places) for name in leaders)))
            for task, runs in self.runs.items()
        }
        lineup = self.lineup(leaders, shared if all(shared.values()) else None)
        return max(leaders, key=lambda name: (round(lineup.score(name), 12), -self.costs.get(name, 0)))

    @cached_property
    def gaps(self) -> Mapping[str, Difference]:
        """Each other arm less the best."""
        return self.lineup(self.scores).from_best(self.best).differences if self.best else {}

    @cached_property
    def tied(self) -> list[str]:
        """The arms that cannot be told from the best. A race looks many times, so only its own rule counts."""
        if self.record.race:
            return [name for name in self.ranked if name in self.gaps and name not in self.dropped]
        return [name for name in self.ranked if name in self.gaps and self.gaps[name].ci[1] >= 0]

    @cached_property
    def ranked(self) -> list[str]:
        """The best first, and those with no score last."""

        def rank(name: str) -> tuple[bool, bool, bool, float]:
            behind = -self.gaps[name].value if name in self.gaps else 0
            return name != self.best, name not in self.scores, name in self.dropped, behind

        return sorted(self.names, key=rank)

    @cached_property
    def bar(self) -> AtLeast | None:
        """Where each arm stands against `at_least`."""
        if self.record.at_least is None:
            return None
        costs = {name: self.costs.get(name, sys.float_info.max) for name in self.names}
        return at_least(self.lineup(self.names), self.record.at_least, costs=costs)

    @property
    def frontier(self) -> list[str]:
        """The arms that no other beats for the same cost or less, cheapest first."""
        return frontier({name: (self.costs[name], s.value) for name, s in self.scores.items() if name in self.costs})
