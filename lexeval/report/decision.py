"""Which run leads, by how much, and at what cost: on one task, or in the mean of several."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from lexeval._support.display import Table, percent
from lexeval.models.prices import dollars
from lexeval.report.comparison import Comparison, difference_cells, shared
from lexeval.report.standings import EARLIER_GOLD, Standings, marked
from lexeval.results import notes
from lexeval.results.notes import mostly_unread
from lexeval.scoring.arms import mean_gap, task_mean
from lexeval.scoring.measure import Difference
from lexeval.scoring.metrics import Interval

_NAMED = 5


@dataclass(frozen=True, slots=True)
class Contender:
    """A system's score on its own `n` rows, and its `gap` from the leader on the `paired` rows that both have."""

    system: str
    name: str
    value: float
    ci: Interval
    n: int
    usd: float | None
    latency: float | None
    answers_cut: int
    gap: Difference | None
    paired: int

    @property
    def cost(self) -> str:
        """Of 1,000 examples."""
        return cost_cell(self.usd)


@dataclass(frozen=True)
class Decision:
    """The leader comes first, then the others from the nearest, and last those with no example in common with it."""

    title: str
    metric: str
    tasks: Sequence[Standings]
    contenders: Sequence[Contender]

    @property
    def leader(self) -> Contender:
        return self.contenders[0]

    @property
    def rivals(self) -> list[tuple[Contender, Difference]]:
        """Those that can be compared with the leader, each with its score less the leader's."""
        return [(each, each.gap) for each in self.contenders if each.gap]

    @property
    def tied(self) -> list[Contender]:
        """Those that these rows cannot tell from the leader."""
        return [each for each, gap in self.rivals if gap.ci[1] >= 0]

    @property
    def lead(self) -> str:
        """Over the nearest rival, in points."""
        gaps = [Difference(0 - gap.value, (0 - gap.ci[1], 0 - gap.ci[0]), gap.p_value) for _, gap in self.rivals]
        return difference_cells(gaps[0])[0] if gaps else ""

    @property
    def headline(self) -> str:
        leader = self.leader
        if not self.rivals:
            return f"{leader.name} scores {percent(leader.value)}."
        rival, gap = self.rivals[0]
        rows = f", on the {rival.paired:,} examples that both have" if rival.paired < max(leader.n, rival.n) else ""
        if gap.value > -1e-9:
            return f"{leader.name} is {'level with' if gap.value < 1e-9 else 'close behind'} {rival.name}{rows}."
        return f"{leader.name} leads {rival.name} by {percent(-gap.value)} points{rows}."

    @property
    def sentences(self) -> list[str]:
        """How certain the headline is, and what the choice costs."""
        leader, sentences = self.leader, []
        if self.tied:
            sentences.append(f"That may be chance: it is not significantly better than {_listed(self.tied)}.")
            cheapest = min([leader, *self.tied], key=lambda each: float("inf") if each.usd is None else each.usd)
            if any(each.usd and each.usd != cheapest.usd for each in (leader, *self.tied)):
                sentences.append(f"The cheapest of them is {cheapest.name}: {cheapest.cost} for 1,000 examples.")
        elif self.rivals:
            rival = self.rivals[0][0]
            sentences.append(
                f"Its lead {'over each other run ' if self.rivals[1:] else ''}is statistically significant."
            )
            if leader.cost and rival.cost and leader.cost != rival.cost:
                sentences.append(f"Cost of 1,000 examples: {leader.cost} with it, and {rival.cost} with {rival.name}.")
        if apart := [each for each in self.contenders[1:] if not each.gap]:
            sentences.append(f"It has no example in common with {_listed(apart)}, so they cannot be compared.")
        return sentences

    @property
    def alerts(self) -> list[str]:
        """A warning for each run whose score is not meaningful."""
        alerts = []
        for task in self.tasks:
            where = f" on {task.title}" if len(self.tasks) > 1 else ""
            for contender in self.contenders:
                for warning in mostly_unread(task.runs[contender.system]):
                    alerts.append(f"{contender.name}{where}: {warning}")
        return alerts

    @property
    def warnings(self) -> list[str]:
        """What could make the decision wrong."""
        runs = [task.runs[each.system] for task in self.tasks for each in self.contenders]
        sentences = [notes.SAMPLE] if any(run.record.data.is_sample for run in runs) else []
        if cut := [each for each in self.contenders if each.answers_cut]:
            count = sum(each.answers_cut for each in cut)
            sentences.append(
                f"{count:,} replies of {_listed(cut)} are incomplete, and count as wrong. Raise --max-output."
            )
        if any(EARLIER_GOLD in task.marks(each.system) for task in self.tasks for each in self.contenders):
            sentences.append(f"A run marked '{EARLIER_GOLD}' shows its old score, but is compared on the newer labels.")
        if len({run.record.method == "trained" for run in runs}) > 1 and any(run.matcher == "paper" for run in runs):
            sentences.append("A trained baseline is compared using the strict matcher.")
        return sentences

    def table(self) -> Table:
        """Every contender."""
        rows = [
            [
                each.name,
                percent(each.value, each.ci),
                difference_cells(each.gap)[0] if each.gap else "",
                each.cost,
                seconds_cell(each.latency),
            ]
            for each in self.contenders
        ]
        method = "Differences are paired by example, and their 95% intervals are corrected for the number of runs."
        header = ["", self.metric, "From the leader", "Cost of 1,000", "Latency"]
        return filled(Table(f"{self.title}: which run leads", header, rows, [method] if self.rivals else []))


def decide(tasks: Sequence[Standings], systems: Sequence[str], best: str | None = None) -> Decision:
    """The leader is chosen on the rows that runs share, so a few easy rows do not win. A study may name its `best`."""

    def pairs(first: str, second: str) -> list[Comparison]:
        paired_runs = [shared(task.runs[first], task.runs[second]) for task in tasks]
        return [each for each in paired_runs if each] if all(paired_runs) else []

    def gap(paired_runs: Sequence[Comparison]) -> Difference | None:
        return mean_gap([each.gap(each.a.main_metric) for each in paired_runs], len(systems)) if paired_runs else None

    def contender(system: str, paired_runs: Sequence[Comparison] = ()) -> Contender:
        runs = [task.runs[system] for task in tasks]
        mean = task_mean([(run.marks().tallies, run.main_metric) for run in runs])
        name = marked(system, dict.fromkeys(mark for task in tasks for mark in task.marks(system)))
        usd, latency = _mean([run.cost_usd_per_1000 for run in runs]), _mean([run.latency for run in runs])
        cut, paired = sum(run.answers_cut for run in runs), sum(each.n for each in paired_runs)
        return Contender(system, name, mean.value, mean.ci, rows[system], usd, latency, cut, gap(paired_runs), paired)

    rows = {system: sum(len(task.runs[system].marks().places) for task in tasks) for system in systems}
    leader, *challengers = sorted([each for each in systems if each == best] or systems, key=lambda each: -rows[each])
    for system in challengers:
        difference = gap(pairs(system, leader))
        if difference and difference.value > 1e-9:
            leader = system
    others = [contender(system, pairs(system, leader)) for system in systems if system != leader]
    others.sort(key=lambda each: -each.gap.value if each.gap else 2)
    metric = " or ".join(dict.fromkeys(task.metrics[task.first.main_metric] for task in tasks))
    title = f"Mean of {len(tasks):,} tasks" if tasks[1:] else tasks[0].title
    return Decision(title, metric, tasks, [contender(leader), *others])


def across(tasks: Sequence[Standings], best: str | None = None) -> Decision | None:
    """On the most tasks with labels that any one system has, among the systems that have them all."""
    own: dict[str, list[Standings]] = {}
    for task in (task for task in tasks if task.first.marks().columns):
        for system in task.runs:
            own.setdefault(system, []).append(task)
    if len(most := max(own.values(), key=len, default=[])) < 2:
        return None
    return decide(most, [system for system in own if all(system in task.runs for task in most)], best)


def cost_cell(usd: float | None) -> str:
    """Empty where the cost is unknown."""
    return "" if usd is None else dollars(usd) if usd else "free"


def seconds_cell(seconds: float | None) -> str:
    """Empty where the time is unknown."""
    return "" if seconds is None else f"{seconds:.2f} s"


def filled(table: Table) -> Table:
    """The table without its empty columns."""
    kept = [i for i in range(len(table.header)) if any(row[i] for row in table.rows)]
    header, *rows = ([row[i] for i in kept] for row in (table.header, *table.rows))
    return Table(table.title, header, rows, table.notes, table.left)


def _mean(values: Sequence[float | None]) -> float | None:
    return None if None in values else fmean(each or 0 for each in values)


def _listed(contenders: Sequence[Contender]) -> str:
    names = [each.name for each in contenders]
    names[_NAMED:] = [f"{len(names) - _NAMED} more"] if names[_NAMED:] else []
    return " and ".join(filter(None, ["; ".join(names[:-1]), names[-1]]))
