"""Every table and figure of a report by its name, and the few that a paper needs. Each is made only when asked for."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from lexeval._support.display import Table
from lexeval.errors import InputError
from lexeval.report import gallery, task_tables
from lexeval.report.curve_table import curve_table
from lexeval.report.paper_tables import results_table, truncation_table
from lexeval.report.standings import MOST_TASKS
from lexeval.report.table_two import table_two
from lexeval.results.trust import trust_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from lexeval.report.summary import Report

_MOST_NAMES_LISTED = 40
_NAME_LENGTH = 80


@dataclass(frozen=True, slots=True)
class Exhibit:
    """A table or a figure. `make` returns None if the runs turn out to have nothing to put in it."""

    kind: str
    """What it shows, such as `confusions-plot`. Its name is this, followed by its task and run if it has them."""
    make: Callable[[], Any]
    task: str = ""
    run: str = ""
    is_default: bool = False

    @property
    def name(self) -> str:
        return "-".join(filter(None, (self.kind, self.task, self.run)))

    @property
    def is_figure(self) -> bool:
        return self.kind.endswith("-plot")


class Catalog:
    """The tables and figures that a report can give."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._task_names = _short_names([task.title for task in report.tasks])
        self._run_names = _short_names([system for task in report.tasks for system in task.runs])

    def paper_tables(self) -> dict[str, Table]:
        """Return the tables that a LaTeX report has, by name."""
        tables = {each.name: each.make() for each in self._overall_tables() if each.is_default}
        return {name: table for name, table in tables.items() if table and table.rows}

    def figures(self, *, every: bool = False) -> Iterator[tuple[str, Figure]]:
        """Yield the figures that `--plots` saves, or else `every` figure, each with its name."""
        for exhibit in self._exhibits() if every else self._overall_figures():
            if exhibit.is_figure and (every or exhibit.is_default) and (figure := exhibit.make()):
                yield exhibit.name, figure

    def find(self, name: str) -> Exhibit:
        """Return the exhibit that has this name, or this LaTeX label."""
        wanted = _short_name(name.removeprefix("tab:"), length=None)
        exhibits = []
        for exhibit in self._exhibits():
            if exhibit.name == wanted:
                return exhibit
            exhibits.append(exhibit)
        of_this_kind = [exhibit for exhibit in exhibits if exhibit.kind == wanted]
        if len(of_this_kind) == 1:
            return of_this_kind[0]

        names = [exhibit.name for exhibit in exhibits]
        if len(names) <= _MOST_NAMES_LISTED:
            raise InputError(f"this report has no table or figure named {name!r}. Choose from: {', '.join(names)}.")
        patterns = dict.fromkeys(
            "-".join(filter(None, (each.kind, each.task and "TASK", each.run and "RUN"))) for each in exhibits
        )
        raise InputError(
            f"this report has no table or figure named {name!r}. Choose from: {', '.join(patterns)}. "
            f"TASK is one of: {', '.join(self._task_names.values())}. "
            f"RUN is one of: {', '.join(self._run_names.values())}."
        )

    def _exhibits(self) -> Iterator[Exhibit]:
        yield from self._overall_tables()
        yield from self._overall_figures()
        for number in range(len(self._report.tasks)):
            yield from self._task_exhibits(number)

    def _overall_tables(self) -> Iterator[Exhibit]:
        report = self._report
        yield Exhibit("results", partial(results_table, report), is_default=True)
        yield Exhibit("ranking", report.ranking_table, is_default=True)
        if any(len(task.runs) > 1 for task in report.tasks):
            contrasts = report.contrasts
            if contrasts.contrasts:
                yield Exhibit("contrasts", contrasts.table, is_default=contrasts.varies_settings)
            if contrasts.has_several_tasks:
                is_default = contrasts.varies_settings and len(report.tasks) <= MOST_TASKS
                yield Exhibit("contrasts-by-task", contrasts.task_table, is_default=is_default)
            if contrasts.wordings:
                yield Exhibit("wordings", contrasts.wordings.table, is_default=True)
        if report.curve_board:
            yield Exhibit("learning-curve", partial(curve_table, report.curve_board), is_default=True)
        yield Exhibit("truncation", partial(truncation_table, report.tasks))
        if any(task.is_lexglue for task in report.tasks):
            yield Exhibit("lexglue", partial(table_two, report.tasks), is_default=True)
        if sum(task.task.balanced for task in report.tasks) > 1:
            yield Exhibit("legalbench", report.categories_table, is_default=True)
        if len(report.tasks) > 1:
            yield Exhibit("leaders", report.leaders_table)

    def _overall_figures(self) -> Iterator[Exhibit]:
        report = self._report
        if len(report.tasks) <= MOST_TASKS:
            yield Exhibit("scores-plot", partial(gallery.scores_plot, report, report.tasks), is_default=True)
        yield Exhibit("cost-plot", partial(gallery.overall_cost_plot, report), is_default=True)
        if report.curve_board:
            yield Exhibit("learning-curve-plot", partial(gallery.learning_curve_plot, report), is_default=True)
        if any(len(task.runs) > 1 for task in report.tasks) and report.contrasts.contrasts:
            yield Exhibit(
                "contrasts-plot", partial(gallery.contrasts_plot, report), is_default=report.contrasts.varies_settings
            )

    def _task_exhibits(self, number: int) -> Iterator[Exhibit]:
        report = self._report
        task = report.tasks[number]
        name = self._task_names[task.title]
        yield Exhibit("scores", partial(task_tables.scores_table, task), name)
        yield Exhibit("reading", partial(task_tables.reading_table, task), name)
        if len(task.runs) > 1:
            yield Exhibit("pairs", lambda: task_tables.paired_table(task, report.comparisons_on(task)), name)
        if len(report.tasks) > 1:
            yield Exhibit("ranking", lambda: report.ranking_table(report.decisions[number]), name)
            yield Exhibit("scores-plot", partial(gallery.scores_plot, report, [task]), name)
            yield Exhibit("cost-plot", lambda: gallery.cost_plot(report, report.decisions[number]), name)
        for system, run in task.runs.items():
            run_name = self._run_names[system]
            if run.marks().columns:
                yield Exhibit("labels-plot", partial(run.plot, "labels"), name, run_name)
                yield Exhibit("confusions-plot", partial(run.plot, "confusions"), name, run_name)
            if trust_of(run):
                yield Exhibit("confidence-plot", partial(run.plot, "confidence"), name, run_name)
                for place, table in enumerate(task_tables.confidence_tables(task, [system]), 1):
                    yield Exhibit(f"confidence-{place}", partial(_same, table), name, run_name)


def _same(table: Table) -> Table:
    return table


def _short_names(titles: list[str]) -> dict[str, str]:
    """Return a different short name for each title."""
    names: dict[str, str] = {}
    for title in dict.fromkeys(titles):
        name = stem = _short_name(title) or "unnamed"
        number = 1
        while name in names.values():
            number += 1
            name = f"{stem}-{number}"
        names[title] = name
    return names


def _short_name(title: str, length: int | None = _NAME_LENGTH) -> str:
    """Return a form of the title that is safe in a shell, in a file's name and in a LaTeX label."""
    return re.sub(r"[^a-z0-9.]+", "-", title.lower())[:length].strip("-.")
