"""The tables that set every system beside every task, as a paper prints them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lexeval._support.display import Table, percent
from lexeval.report.standings import MOST_TASKS, Standings, marked
from lexeval.report.task_tables import is_comparable, scores_table, truncated_cell
from lexeval.results import notes
from lexeval.scoring.metrics import value

if TYPE_CHECKING:
    from lexeval.report.summary import Report

_FEWER_ROWS = "†"
_UNREAD = "‡"


def results_table(report: Report) -> Table:
    """Return the main metric of each system on each task, with the mean over tasks and the truncated documents."""
    if len(report.tasks) == 1:
        return scores_table(report.tasks[0])
    overall = report.overall
    tasks = report.tasks
    if overall and len(tasks) > MOST_TASKS:
        tasks = [task for task in tasks if task not in overall.tasks]
    systems = _systems(report.tasks)

    header = ["", *(task.title for task in tasks)]
    columns = [_score_column(task, systems) for task in tasks]
    if overall:
        means = {each.system: each for each in overall.contenders}
        column = []
        for system in systems:
            mean = means.get(system)
            column.append(percent(mean.value, mean.ci) + _mark(overall.tasks, system) if mean else "")
        header.append("Mean")
        columns.append(column)
    header.append("Truncated")
    columns.append(
        [truncated_cell([task.runs[name] for task in report.tasks if name in task.runs]) for name in systems]
    )

    names = [_marked_name(report.tasks, system) for system in systems]
    rows = [list(row) for row in zip(names, *columns, strict=True)]
    table = Table("Scores on each task", header, rows, _results_notes(report, rows))
    for number, column in enumerate(columns[:-1], 1):
        table = table.with_best([number], [row for row, cell in enumerate(column) if _FEWER_ROWS not in cell])
    return table


def truncation_table(tasks: Sequence[Standings]) -> Table:
    """Return how many documents of each task were truncated for each system."""
    rows = []
    for system in _systems(tasks):
        rows.append([system, *(truncated_cell([task.runs[system]]) if system in task.runs else "" for task in tasks)])
    return Table("Documents that were truncated to fit the prompt", ["", *(task.title for task in tasks)], rows)


def _systems(tasks: Sequence[Standings]) -> list[str]:
    return list(dict.fromkeys(system for task in tasks for system in task.runs))


def _marked_name(tasks: Sequence[Standings], system: str) -> str:
    marks = [mark for task in tasks if system in task.runs for mark in task.marks(system)]
    return marked(system, dict.fromkeys(marks))


def _score_column(task: Standings, systems: Sequence[str]) -> list[str]:
    cells = []
    for system in systems:
        run = task.runs.get(system)
        if run:
            # `run.scores` would also work out the interval of macro-F1, which is slow.
            cells.append(percent(value(run.marks().tallies, task.first.main_metric)) + _mark([task], system))
        else:
            cells.append("")
    return cells


def _mark(tasks: Sequence[Standings], system: str) -> str:
    mark = ""
    if not all(is_comparable(task, system) for task in tasks):
        mark += _FEWER_ROWS
    if any(notes.mostly_unread(task.runs[system]) for task in tasks):
        mark += _UNREAD
    return mark


def _results_notes(report: Report, rows: Sequence[Sequence[str]]) -> list[str]:
    tasks_by_metric: dict[str, list[str]] = {}
    for task in report.tasks:
        tasks_by_metric.setdefault(task.metrics[task.first.main_metric], []).append(task.title)
    commonest = max(tasks_by_metric, key=lambda metric: len(tasks_by_metric[metric]))
    sentences = [f"{commonest} in percent."]
    for metric, titles in tasks_by_metric.items():
        if metric != commonest:
            where = ", ".join(titles) if len(titles) <= MOST_TASKS else f"{len(titles):,} tasks"
            sentences.append(f"{metric} for {where}.")

    if report.overall:
        left_out = [task.title for task in report.tasks if task not in report.overall.tasks]
        scope = f"{len(report.overall.tasks):,} tasks"
        if left_out:
            scope += f" (without {', '.join(left_out)})"
        sentences.append(f"The mean is the arithmetic mean of {scope}, with its 95% interval.")
    sentences.append("Truncated counts the documents that did not fit the prompt.")
    if any(_FEWER_ROWS in cell for row in rows for cell in row[1:]):
        sentences.append(f"{_FEWER_ROWS} Scored on fewer or other rows, so it cannot be marked as the best.")
    if any(_UNREAD in cell for row in rows for cell in row[1:]):
        sentences.append(f"{_UNREAD} Not meaningful: most answers to a task could not be read, and count as wrong.")

    rankings = [report.overall] if report.overall else []
    rankings += [each for each in report.decisions if not rankings or each.tasks[0] not in rankings[0].tasks]
    warnings = [warning for each in rankings for warning in each.warnings]
    if any(run.record.method == "ranked" for task in report.tasks for run in task.runs.values()):
        sentences.append(f"In the runs marked 'ranked': {notes.RANKED}")
    return sentences + [f"Warning: {warning}" for warning in dict.fromkeys(warnings)]
