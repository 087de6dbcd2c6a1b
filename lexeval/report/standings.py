"""The runs of one task beside its baselines and published figures: what every plot and report is made from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from lexeval.errors import InputError
from lexeval.results.pairing import changed_gold, partners
from lexeval.results.record import RECORD
from lexeval.results.run import Run
from lexeval.scoring.measure import Scores
from lexeval.scoring.metrics import Interval
from lexeval.tasks import Task

Origin = Literal["model", "trained", "guesser", "published"]
EARLIER_GOLD = "on earlier gold"
PUBLISHED_NOTE = (
    "Published figures come from the rows that the paper or the leaderboard used. ChatGPT's use the paper matcher."
)
MOST_TASKS = 12
"""With more, the tasks have no plots of their own, which would take minutes to draw."""


@dataclass(frozen=True, slots=True)
class Entry:
    """One system's figures, as fractions. A published one has no intervals, and may lack a metric."""

    name: str
    source: Origin
    values: Mapping[str, float]
    intervals: Mapping[str, Interval]
    n: int | None = None
    run: Run | None = None
    system: str = ""
    """A run's name without its marks, which is the same on every task."""


@dataclass(frozen=True, eq=False)
class Standings:
    """The runs of one task, by their systems' names."""

    title: str
    runs: Mapping[str, Run]

    @cached_property
    def first(self) -> Run:
        """The run with current labels that has the most scored rows. The chance baselines are scored on those."""
        name = min(self.runs, key=lambda name: (name in self._superseded, -len(self.runs[name].marks().places)))
        return self.runs[name]

    @property
    def task(self) -> Task:
        return self.first.task

    @property
    def metrics(self) -> dict[str, str]:
        return self.first.metrics

    @property
    def is_lexglue(self) -> bool:
        return self.first.record.data.paper_rows is not None

    @cached_property
    def entries(self) -> list[Entry]:
        """The runs, the chance baselines, and then what was published."""
        unmarked = entries(self.runs, self.first.baselines, self.first.published)
        return [replace(each, name=self.name(each.name), system=each.name) if each.run else each for each in unmarked]

    def marks(self, system: str) -> list[str]:
        """Why a run's score may not stand beside the others as it is."""
        run = self.runs[system]
        unfinished = [] if run.complete else ["partial" if run.outcomes["not_sent"] else "incomplete"]
        return unfinished + ([EARLIER_GOLD] if system in self._superseded else [])

    def name(self, system: str) -> str:
        """With its marks."""
        return marked(system, self.marks(system))

    @cached_property
    def _superseded(self) -> set[str]:
        runs = self.runs.values()
        return {name for name, run in self.runs.items() if any(_superseded(run, by) for by in runs if by is not run)}


def marked(name: str, marks: Iterable[str]) -> str:
    """A name with its marks in brackets."""
    joined = ", ".join(marks)
    return f"{name} ({joined})" if joined else name


def entries(
    runs: Mapping[str, Run], chance_baselines: Mapping[str, Scores], published: Mapping[str, Mapping[str, float]]
) -> list[Entry]:
    """Return the runs, the chance baselines (the strongest kind first) and the published figures."""
    rows = []
    for name, run in runs.items():
        source: Origin = "trained" if run.record.method == "trained" else "model"
        rows.append(Entry(name, source, run.scores.values, run.scores.intervals, run.scores.n, run))
    rows += [
        Entry(name, "guesser", each.values, each.intervals, each.n) for name, each in [*chance_baselines.items()][::-1]
    ]
    return rows + [Entry(f"{name} (published)", "published", values, {}) for name, values in published.items()]


def standings(runs: Sequence[Run], matcher: str | None = None) -> list[Standings]:
    """Runs by task, all under one matcher: the one named, or else the first model's."""
    models = (run.matcher for run in runs if run.record.method != "trained" and run.task.labels)
    matcher, tasks = matcher or next(models, "strict"), list[list[Run]]()
    for run in filter(lambda run: run.is_scored, (each.rescore(matcher) for each in runs)):
        if same := next((same for same in tasks if any(_same_task(each, run) for each in same)), None):
            same.append(run)
        else:
            tasks.append([run])
    if not tasks:
        raise InputError("none of these runs has an answer to score yet. Finish one first.")
    tasks = [_with_one_metric(same) for same in tasks]
    titles = _numbered([same[0].task.title for same in tasks])
    names = _systems(tasks)
    return [Standings(title, {names[run]: run for run in same}) for title, same in zip(titles, tasks, strict=True)]


def _same_task(a: Run, b: Run) -> bool:
    """Return whether two runs are of one task, although its labels or some of its rows may have been edited."""
    if (a.record.task.name, a.record.task.kind) != (b.record.task.name, b.record.task.kind):
        return False
    ours, theirs = a.record.data, b.record.data
    is_users_file = a.task.labels and ours.paper_rows is None and not a.task.balanced
    is_other_file = is_users_file and ours.split and theirs.split and ours.revision != theirs.revision
    if set(a.task.columns) == set(b.task.columns) and not is_other_file:
        return True
    # Two files may have one name, and a few standard clauses in common. Samples of one file would share this many rows.
    expected = a.n * b.n / max(ours.rows, theirs.rows, a.n, b.n)
    return len(partners(a.record, a.rows, b.record, b.rows)) >= expected / 2


def _with_one_metric(runs: Sequence[Run]) -> list[Run]:
    """Return the runs of one task with the same main metric: the first that a study chose, if any did."""
    metric = next((run.record.metric for run in runs if run.record.metric), None)
    return [
        run if run.record.metric == metric else replace(run, record=run.record.updated(metric=metric)) for run in runs
    ]


def _systems(tasks: Sequence[Sequence[Run]]) -> dict[Run, str]:
    """Runs of one name are one system, until a task has two. Then those that were made together stay together."""
    bundles: dict[tuple[str, object, int], dict[int, Run]] = {}
    for task, same in enumerate(tasks):
        seen = Counter[tuple[str, object]]()
        for run in same:
            key = (f"{run.name}, ranked" if run.record.method == "ranked" else run.name, _home(run) or run)
            seen[key] += 1
            bundles.setdefault((*key, seen[key]), {})[task] = run
    systems: dict[str, list[dict[int, Run]]] = {}
    for (name, *_), bundle in sorted(bundles.items(), key=lambda each: (-len(each[1]), -_size(each[1].values()))):
        own = systems.setdefault(name, [])
        if free := next((system for system in own if not system.keys() & bundle.keys()), None):
            free |= bundle
        else:
            own.append(bundle)
    names, members = [], []
    for name, own in systems.items():
        for system in own:
            widest = all(len(system) > len(other) for other in own if other is not system)
            homes = {home.name for run in system.values() if (home := _home(run))}
            names.append(name if widest else marked(name, sorted(homes)[:1]))
            members.append(system.values())
    return {run: name for name, runs in zip(_numbered(names), members, strict=True) for run in runs}


def _home(run: Run) -> Path | None:
    """The folder of the group that a run was made in, or else its own."""
    if not (folder := run.folder and run.folder.resolve()):
        return None
    groups = (each for each in folder.parents[:2] if (each / RECORD).exists())
    return next(groups, folder.parent if folder.name == run.task.name else folder)


def _size(runs: Iterable[Run]) -> int:
    return sum(run.answered for run in runs)


def _superseded(run: Run, by: Run) -> bool:
    if run.record.data.revision == by.record.data.revision or run.record.created > by.record.created:
        return False
    return bool(changed_gold(run, by, partners(run.record, run.rows, by.record, by.rows)))


def _numbered(names: Sequence[str]) -> list[str]:
    return [f"{name} #{names[: i + 1].count(name)}" if names.count(name) > 1 else name for i, name in enumerate(names)]
