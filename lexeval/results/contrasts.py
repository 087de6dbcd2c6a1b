"""What each factor of a grid changes: the paired difference between two levels, averaged over the other factors."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from lexeval._support.display import Table, percent
from lexeval.results.factors import FactorGrid, Level, RunsByTask
from lexeval.results.run_gaps import RunGaps
from lexeval.results.wordings import Wordings, wordings_of
from lexeval.scoring.mean_gaps import TextGap, mean_over_tasks, mean_within_task
from lexeval.scoring.measure import Difference

_MOST_LEVELS = 5
"""With more levels, each is compared with the first one only."""
_LEVEL_WIDTH = 40
_MOST_TASKS_NAMED = 7


@dataclass(frozen=True, slots=True)
class Effect:
    """A mean difference over some `pairs` of runs, which together have `n` distinct documents."""

    difference: Difference
    pairs: int
    n: int

    def to_json(self) -> dict[str, Any]:
        gap = self.difference
        return {"difference": gap.value, "ci": list(gap.ci), "p_value": gap.p_value, "pairs": self.pairs, "n": self.n}

    def cells(self) -> list[str]:
        """Return the table cells of the difference, the p-value and the two counts."""
        gap = self.difference
        sign = "+" if round(gap.value, 12) > 0 else ""
        p_value = "<0.001" if gap.p_value < 0.001 else f"{gap.p_value:.3f}"
        return [sign + percent(gap.value, gap.ci), p_value, f"{self.pairs:,}", f"{self.n:,}"]


@dataclass(frozen=True, slots=True)
class Contrast:
    """The score at level `a` of a factor minus the score at level `b`, on each task and in their mean."""

    factor: str
    a: Level
    b: Level
    overall: Effect
    tasks: Mapping[str, Effect]

    @property
    def title(self) -> str:
        return f"{self.factor.replace('_', ' ')}: {_level_name(self.a)} minus {_level_name(self.b)}"

    def to_json(self) -> dict[str, Any]:
        tasks = [{"task": task, **effect.to_json()} for task, effect in self.tasks.items()]
        return {"factor": self.factor, "a": self.a, "b": self.b, **self.overall.to_json(), "tasks": tasks}


@dataclass(frozen=True)
class Contrasts:
    """The contrasts of every factor that some runs vary, and with several templates the spread across them."""

    contrasts: Sequence[Contrast]
    wordings: Wordings | None
    untruncated: Sequence[str] = ()
    """The tasks on which `context` varies, but every document fits at every level."""

    @property
    def varies_settings(self) -> bool:
        """Whether there is a contrast of any factor but the model."""
        return any(contrast.factor != "model" for contrast in self.contrasts)

    def tables(self, *, by_task: bool) -> list[Table]:
        """Return the table of contrasts and the table of templates, where they say more than a ranking does."""
        tables = []
        if self.varies_settings:
            tables.append(self.table())
            if by_task and self.has_several_tasks:
                tables.append(self.task_table())
        if self.wordings:
            tables.append(self.wordings.table())
        return tables

    def table(self) -> Table:
        """Return a row for each contrast, with its mean over the tasks."""
        rows = [[each.title, *each.overall.cells(), str(len(each.tasks))] for each in self.contrasts]
        header = ["Contrast", "Difference", "p", "Pairs of runs", "Documents", "Tasks"]
        note = "Paired differences in the main metric, in points, averaged over the other settings"
        if self.has_several_tasks:
            note += " and then over the tasks (arithmetic mean)"
        else:
            header.pop()
            rows = [row[:-1] for row in rows]
        notes = [f"{note}. {_correction_note(len(rows))}"]
        if self.untruncated:
            notes.append(self._untruncated_note())
        return Table("The effect of each factor", header, rows, notes)

    def _untruncated_note(self) -> str:
        names = ", ".join(self.untruncated)
        if len(self.untruncated) > _MOST_TASKS_NAMED:
            names = f"{len(self.untruncated)} tasks"
        note = f"No document was truncated in {names}, so a larger context added no text there."
        if self.has_several_tasks:
            note += " Such tasks still count in the mean."
        return note

    @property
    def has_several_tasks(self) -> bool:
        return len({task for contrast in self.contrasts for task in contrast.tasks}) > 1

    def task_table(self) -> Table:
        """Return a row for each contrast on each task. The models' are left out if another factor varies."""
        rows = []
        for contrast in self.contrasts:
            if contrast.factor == "model" and self.varies_settings:
                continue
            for place, (task, effect) in enumerate(contrast.tasks.items()):
                rows.append(["" if place else contrast.title, task, *effect.cells()])
        header = ["Contrast", "Task", "Difference", "p", "Pairs of runs", "Documents"]
        comparisons = sum(len(contrast.tasks) for contrast in self.contrasts)
        note = f"Paired differences in points, averaged over the other settings. {_correction_note(comparisons)}"
        if comparisons > len(rows):
            note += f" The {comparisons - len(rows):,} comparisons between models are not shown here."
        return Table("The effect of each factor on each task", header, rows, [note], left=2)

    def to_json(self) -> dict[str, Any]:
        """Return the keys `contrasts` and `wordings`."""
        return {
            "contrasts": [contrast.to_json() for contrast in self.contrasts],
            "wordings": self.wordings and self.wordings.to_json(),
        }


def contrasts_of(runs: RunsByTask) -> Contrasts:
    """Find the factors that these runs vary, and measure each on the pairs of runs that differ in nothing else.

    Args:
        runs: The runs by their task's title, and then by their name.
    """
    grid = FactorGrid.of(runs)
    run_gaps = RunGaps()
    measured: list[tuple[str, Level, Level, dict[str, list[TextGap]]]] = []
    for factor, a, b in _level_pairs(grid):
        by_task = {}
        for task in grid.cells:
            gaps = run_gaps.of_pairs((ours.run, theirs.run) for ours, theirs in grid.matches(task, factor, a, b))
            if gaps:
                by_task[task] = gaps
        if by_task:
            measured.append((factor, a, b, by_task))

    # The overall contrasts are one family of tests, and the contrasts on single tasks are another.
    task_tests = sum(len(by_task) for *_, by_task in measured)
    contrasts = []
    for factor, a, b, by_task in measured:
        means = {task: mean_within_task(gaps) for task, gaps in by_task.items()}
        tasks = {task: _effect(means[task], len(gaps), task_tests) for task, gaps in by_task.items()}
        pairs = sum(effect.pairs for effect in tasks.values())
        overall = _effect(mean_over_tasks(list(means.values())), pairs, len(measured))
        contrasts.append(Contrast(factor, a, b, overall, tasks))
    return Contrasts(contrasts, wordings_of(grid, run_gaps), _untruncated_tasks(grid, contrasts))


def _untruncated_tasks(grid: FactorGrid, contrasts: Sequence[Contrast]) -> list[str]:
    """Return the tasks that have a contrast of `context`, but no truncated document."""
    tasks = dict.fromkeys(task for contrast in contrasts if contrast.factor == "context" for task in contrast.tasks)
    return [task for task in tasks if not any(any(cell.run.truncated) for cell in grid.cells[task])]


def _level_pairs(grid: FactorGrid) -> Iterator[tuple[str, Level, Level]]:
    """Yield each factor with two of its levels, the later level first."""
    for factor in grid.factors():
        levels = grid.levels(factor)
        reference = next(level for level in levels if level is not None)
        for b, a in combinations(levels, 2):
            if len(levels) <= _MOST_LEVELS or b in (None, reference):
                yield factor, a, b


def _effect(gap: TextGap, pairs: int, comparisons: int) -> Effect:
    return Effect(gap.corrected(comparisons), pairs, len(gap.texts))


def _correction_note(comparisons: int) -> str:
    if comparisons == 1:
        return "Brackets are 95% intervals."
    return f"The 95% intervals and p-values are Bonferroni-corrected for {comparisons:,} comparisons."


def _level_name(level: Level) -> str:
    if level is None:
        return "off"
    if level is True:
        return "on"
    if isinstance(level, str) and " " in level:
        return textwrap.shorten(level, _LEVEL_WIDTH, placeholder="...")
    return str(level)
