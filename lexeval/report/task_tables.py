"""The tables that set the runs of one task side by side."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from lexeval._support.display import Table, percent
from lexeval.report.comparison import Comparison, difference_cells
from lexeval.report.conclusion import cost_cell, filled, seconds_cell
from lexeval.report.standings import EARLIER_GOLD, PUBLISHED_NOTE, Standings
from lexeval.results import notes, trust_tables
from lexeval.results.run import INTERVALS, Run

_SHARED_ROWS = 0.95
"""A few failed requests do not stop a score from being compared with the others."""


def scores_table(task: Standings) -> Table:
    """Return the scores of the runs and the chance baselines, and the published scores."""
    rows = []
    for entry in task.entries:
        row = [entry.name]
        row += [percent(entry.values.get(metric), entry.intervals.get(metric, ())) for metric in task.metrics]
        row.append(f"{entry.n:,}" if entry.n else "")
        run = entry.run
        if run:
            row += [
                truncated_cell([run]),
                f"{run.answers_cut:,}",
                cost_cell(run.cost_usd_per_1000),
                seconds_cell(run.latency),
            ]
        else:
            row += ["", "", "", ""]
        rows.append(row)
    header = ["", *task.metrics.values(), "Examples", "Truncated", "Incomplete replies", "Cost of 1,000", "Latency"]
    table = filled(Table(task.title, header, rows, _notes(task)))
    candidates = [row for row, entry in enumerate(task.entries) if entry.run and is_comparable(task, entry.system)]
    return table.with_best(range(1, len(task.metrics) + 1), candidates)


def is_comparable(task: Standings, system: str) -> bool:
    """Return whether a system was scored on nearly the same rows as the largest run, and on the current labels."""
    largest = max((run.marks().tallies.texts for run in task.runs.values()), key=len)
    own = task.runs[system].marks().tallies.texts
    return EARLIER_GOLD not in task.marks(system) and bool(np.isin(largest, own).mean() >= _SHARED_ROWS)


def truncated_cell(runs: Sequence[Run]) -> str:
    """Format how many documents of these runs were truncated. For a file of answers that is unknown."""
    if any(run.record.method == "given" for run in runs):
        return ""
    truncated = sum(sum(run.truncated) for run in runs)
    return f"{truncated:,} of {sum(run.n for run in runs):,}" if truncated else "0"


def reading_table(task: Standings) -> Table:
    """Return how each run's answers were matched to labels, and how far the doubtful ones could move its score."""
    rows = []
    metric = task.first.main_metric
    for system, run in task.runs.items():
        if run.record.method in ("generated", "given") and (run.task.labels or run.rows[0].choices):
            marks = run.marks()
            reach = " to ".join(map(percent, marks.doubt_range(metric))) if any(marks.doubtful) else ""
            counts = (f"{count:,}" for count in (*marks.read.values(), sum(marks.doubtful)))
            rows.append([task.name(system), *counts, reach])
    header = ["", "Exactly", "By a rule", "By embedding", "By a model", "Not at all", "Doubtful"]
    header.append(f"{task.metrics[metric]} if those are all wrong or all right")
    return filled(Table(f"{task.title}: how the answers were read", header, rows))


def paired_table(task: Standings, pairs: Mapping[tuple[str, str], Comparison]) -> Table:
    """Return the differences between the pairs of runs that have a permutation test."""
    rows = []
    for (a, b), comparison in pairs.items():
        if not comparison.exact:
            continue
        row = [f"{task.name(a)} minus {task.name(b)}"]
        for metric in task.metrics:
            row += difference_cells(comparison.differences[metric])
        rows.append([*row, f"{comparison.n:,}"])
    method = "Brackets are 95% intervals, and p is from a two-sided permutation test on the examples that both have."
    if len(rows) > 1:
        method += " They are not corrected for the number of comparisons."
    table_notes = [method]
    if any(comparison.a.matcher != task.first.matcher for comparison in pairs.values()):
        table_notes.append("A comparison with a trained baseline uses the strict matcher.")
    if any(EARLIER_GOLD in task.marks(system) for system in task.runs):
        table_notes.append("If two runs have different gold labels, both are scored on those of the newer run.")
    header = ["", *(cell for title in task.metrics.values() for cell in (title, "p")), "Examples"]
    return Table(f"{task.title}: paired differences", header, rows, table_notes)


def confidence_tables(task: Standings, systems: Iterable[str]) -> list[Table]:
    """Return the confidence tables of those of these systems that have confidences."""
    return [
        replace(table, title=f"{task.title}, {task.name(system)}: {table.title.lower()}")
        for system in systems
        for table in trust_tables.tables(task.runs[system])
    ]


def _notes(task: Standings) -> list[str]:
    runs = task.runs
    sentences = [INTERVALS]
    if task.task.labels and any(run.record.method != "trained" for run in runs.values()):
        sentences[0] += f" Answers are matched to labels by the {task.first.matcher} matcher."
    if len({frozenset(run.rows[i].fingerprint for i in run.marks().places) for run in runs.values()}) > 1:
        sentences.append("The runs are on different rows.")
        if task.first.baselines:
            largest = next(name for name, run in runs.items() if run is task.first)
            sentences[-1] += f" The chance baselines use the rows of {largest}."
    sentences += _merge_notes(task, "", {name: notes.averaged(run) for name, run in runs.items()})
    ranked = {name: [notes.RANKED] for name, run in runs.items() if run.record.method == "ranked"}
    sentences += _merge_notes(task, "", ranked)
    if task.is_lexglue:
        sentences.append(PUBLISHED_NOTE)
    if any(EARLIER_GOLD in task.marks(system) for system in runs):
        sentences.append(
            f"Warning: a run marked '{EARLIER_GOLD}' is scored on labels that have since changed. Add --task FILE to "
            "score every run against the current labels."
        )
    return sentences + _merge_notes(task, "Warning", {name: notes.warnings(run) for name, run in runs.items()})


def _merge_notes(task: Standings, prefix: str, by_run: Mapping[str, Iterable[str]]) -> list[str]:
    """Return each note once. A note that applies to only some of the runs starts with their names."""
    about: dict[str, list[str]] = {}
    for name, sentences in by_run.items():
        for sentence in sentences:
            about.setdefault(sentence, []).append(name)
    merged = []
    for sentence, names in about.items():
        heading = prefix
        if len(names) < len(task.runs):
            run_names = "; ".join(names)
            heading = f"{prefix} ({run_names})" if prefix else run_names
        merged.append(f"{heading}: {sentence}" if heading else sentence)
    return merged
