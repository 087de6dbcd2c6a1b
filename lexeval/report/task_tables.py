"""The tables that set the runs of one task side by side."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from lexeval._support.display import Table, percent
from lexeval.report.comparison import Comparison, difference_cells
from lexeval.report.decision import cost_cell, filled, seconds_cell
from lexeval.report.standings import EARLIER_GOLD, Standings
from lexeval.results import notes, trust_tables
from lexeval.results.run import INTERVALS


def scores_table(task: Standings) -> Table:
    """The runs, the guessers and the published figures."""
    rows = [
        [
            entry.name,
            *(percent(entry.values.get(metric), entry.intervals.get(metric, ())) for metric in task.metrics),
            f"{entry.n:,}" if entry.n else "",
            f"{entry.run.answers_cut:,}" if entry.run else "",
            cost_cell(entry.run.cost_usd_per_1000) if entry.run else "",
            seconds_cell(entry.run.latency) if entry.run else "",
        ]
        for entry in task.entries
    ]
    header = ["", *task.metrics.values(), "Examples", "Answers cut", "Cost of 1,000", "Latency"]
    return filled(Table(task.title, header, rows, _notes(task)))


def reading_table(task: Standings) -> Table:
    """How each run's answers were read, and how far the doubtful ones could move its score."""
    rows, metric = [], task.first.main_metric
    for system, run in task.runs.items():
        if run.record.method in ("generated", "given") and (run.task.labels or run.rows[0].choices):
            marks = run.marks()
            reach = " to ".join(map(percent, marks.doubt_range(metric))) if any(marks.doubtful) else ""
            counts = (f"{count:,}" for count in (*marks.read.values(), sum(marks.doubtful)))
            rows.append([task.name(system), *counts, reach])
    header = ["", "Exactly", "By a rule", "By embedding", "By a model", "Not at all", "Doubtful"]
    header.append(f"{task.metrics[metric]} if those went either way")
    return filled(Table(f"{task.title}: how the answers were read", header, rows))


def paired_table(task: Standings, pairs: Mapping[tuple[str, str], Comparison]) -> Table:
    """The pairs that have a permutation test."""
    rows = [
        [
            f"{task.name(a)} less {task.name(b)}",
            *(cell for metric in task.metrics for cell in difference_cells(found.differences[metric])),
            f"{found.n:,}",
        ]
        for (a, b), found in pairs.items()
        if found.exact
    ]
    said = ["95% paired intervals and two-sided permutation tests, on the examples in common."]
    said[0] += " They are not corrected for the number of comparisons." if rows[1:] else ""
    if any(found.a.matcher != task.first.matcher for found in pairs.values()):
        said.append("A comparison with a trained baseline is under the strict matcher.")
    if any(EARLIER_GOLD in task.marks(system) for system in task.runs):
        said.append("Each pair is scored on the gold of its later run.")
    header = ["", *(cell for title in task.metrics.values() for cell in (title, "p")), "Examples"]
    return Table(f"{task.title}: paired differences", header, rows, said)


def confidence_tables(task: Standings) -> list[Table]:
    """Of each run that has confidences."""
    return [
        replace(table, title=f"{task.title}, {task.name(system)}: {table.title.lower()}")
        for system, run in task.runs.items()
        for table in trust_tables.tables(run)
    ]


def _notes(task: Standings) -> list[str]:
    said, runs = [INTERVALS], task.runs
    if task.task.labels and any(run.record.method != "trained" for run in runs.values()):
        said[0] += f" Answers are read by the {task.first.matcher} matcher."
    if len({frozenset(run.rows[i].fingerprint for i in run.marks().places) for run in runs.values()}) > 1:
        chance_baselines = f" The guessers are on those of {next(iter(runs))}." if task.first.baselines else ""
        said.append(f"The runs are on different rows.{chance_baselines}")
    said += _of_some(task, "", {name: notes.averaged(run) for name, run in runs.items()})
    said += _of_some(task, "", {name: [notes.RANKED] for name, run in runs.items() if run.record.method == "ranked"})
    if task.is_lexglue:
        said.append(
            "Published figures are on the paper's or the leaderboard's rows, ChatGPT's under the paper matcher."
        )
    if any(EARLIER_GOLD in task.marks(system) for system in runs):
        said.append(
            f"Warning: a run {EARLIER_GOLD} is scored on labels that a later run has changed. Add --task FILE to "
            "score all on the gold as it is now."
        )
    return said + _of_some(task, "Warning", {name: notes.warnings(run) for name, run in runs.items()})


def _of_some(task: Standings, start: str, by_run: Mapping[str, Iterable[str]]) -> list[str]:
    """Each sentence once, with the runs that it is about unless it is about all."""
    about: dict[str, list[str]] = {}
    for name, sentences in by_run.items():
        for sentence in sentences:
            about.setdefault(sentence, []).append(name)
    said = []
    for sentence, names in about.items():
        whose = "; ".join(names) if len(names) < len(task.runs) else ""
        head = f"{start} ({whose})" if start and whose else start or whose
        said.append(f"{head}: {sentence}" if head else sentence)
    return said
