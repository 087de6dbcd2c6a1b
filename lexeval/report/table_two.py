"""Table 2 of Chalkidis (2023), with a user's runs added."""

from __future__ import annotations

from collections.abc import Sequence

from lexeval._support.display import Table, percent
from lexeval.report.standings import EARLIER_GOLD, Standings
from lexeval.results import notes as run_notes
from lexeval.scoring import published
from lexeval.scoring.measure import Scores
from lexeval.tasks import LEXGLUE

_PUBLISHED = (
    *(published.RANDOM, published.BIASED, published.ZERO_SHOT),
    *(published.EIGHT_SHOT, published.SVM, published.LEGAL_BERT),
)
_MARKS = {
    "†": "The run used other rows than the paper.",
    "‡": "The run used the built-in sample, which a model wrote and labelled, so this is not a benchmark score.",
    "§": "The run is not complete.",
    "¶": "The gold labels have changed since this run.",
}


def table_two(tasks: Sequence[Standings]) -> Table | None:
    """Return a row for each system and matcher, and a column for each LexGLUE task that has a run, if any has."""
    systems: dict[str, dict[str, Standings]] = {}
    for each in tasks:
        if not each.is_lexglue:
            continue
        for name in each.runs:
            systems.setdefault(name, {})[each.task.name] = each
    if not systems:
        return None
    columns = [task for task in LEXGLUE if any(task in own for own in systems.values())]
    has_mean = len(columns) == len(LEXGLUE)
    ours = []
    for name in sorted(systems, key=lambda name: -len(systems[name])):
        ours += _rows(name, systems[name], columns)
    theirs = []
    for system in _PUBLISHED:
        cells = [printed(published.PUBLISHED[task].get(system)) for task in columns]
        if has_mean:
            cells.append(printed(published.HARMONIC_MEANS.get(system)))
        if any(cells):
            theirs.append([f"{system} (published)", *cells])
    mean_note = "The mean is harmonic, as in the paper. " if has_mean else ""
    used = "".join(cell for row in ours for cell in row[1:])
    notes = [
        f"Each cell is micro-F1 / macro-F1, in percent. {mean_note}Only the paper matcher is comparable "
        "with ChatGPT's figures, which are on 1,000 test rows. The SVM and Legal-BERT are from the "
        "LexGLUE leaderboard, on whole test splits.",
        " ".join(f"{mark} {meaning}" for mark, meaning in _MARKS.items() if mark in used),
    ]
    truncation = run_notes.truncation([each.runs[name] for name, own in systems.items() for each in own.values()])
    notes += [f"In all these runs together, {note}" for note in truncation]
    header = ["", *(LEXGLUE[task].title for task in columns)]
    if has_mean:
        header.append("Mean")
    return Table(
        "LexGLUE: Table 2 of Chalkidis (2023), with these runs added", header, ours + theirs, list(filter(None, notes))
    )


def _rows(name: str, tasks: dict[str, Standings], columns: Sequence[str]) -> list[list[str]]:
    runs = {task: each.runs[name] for task, each in tasks.items()}
    trained = all(run.record.method == "trained" for run in runs.values())
    marks = {task: _marks(each, name) for task, each in tasks.items()}
    rows = []
    for matcher in dict.fromkeys(matcher for run in runs.values() for matcher in run.by_matcher):
        by_task = {task: runs[task].by_matcher.get(matcher) if task in runs else None for task in columns}
        cells = [pair(scores) + marks[task] if scores else "" for task, scores in by_task.items()]
        if len(columns) == len(LEXGLUE):
            mean = mean_pair(list(by_task.values()), "harmonic")
            mean += "".join(mark for mark in _MARKS if mean and mark in "".join(marks.values()))
            cells.append(mean)
        row_name = name if trained else f"{name} ({matcher} matcher)"
        rows.append([row_name, *cells])
    return rows


def _marks(task: Standings, system: str) -> str:
    run = task.runs[system]
    marks = ""
    if run.record.data.is_sample:
        marks += "‡"
    elif not run.record.data.paper_rows:
        marks += "†"
    if not run.complete:
        marks += "§"
    if EARLIER_GOLD in task.marks(system):
        marks += "¶"
    return marks


def pair(scores: Scores | None) -> str:
    """Micro- and macro-F1 as `70.1 / 56.7`."""
    return f"{percent(scores.micro_f1)} / {percent(scores.macro_f1)}" if scores else ""


def mean_pair(scores: Sequence[Scores | None], kind: str) -> str:
    """Format the mean micro- and macro-F1 over tasks, or return "" if a task has no score."""
    if not all(scores):
        return ""
    return " / ".join(
        percent(published.means([getattr(s, f1) for s in scores])[kind]) for f1 in ("micro_f1", "macro_f1")
    )


def printed(figures: tuple[float, float] | None) -> str:
    """Format a published micro- and macro-F1, which are already in percent."""
    return f"{figures[0]:.1f} / {figures[1]:.1f}" if figures else ""
