"""A study's decision in words, and its tables."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from lexeval._support.display import Table, percent
from lexeval.report import conclusion
from lexeval.report.comparison import difference_cells
from lexeval.results.leaderboard import Leaderboard
from lexeval.scoring.metrics import value


def sentences(board: Leaderboard, *, race: bool) -> list[str]:
    """Return the answer to what the study asked."""
    if board.best is None:
        return ["No arm has answers to score yet."]
    lines = conclusion.at_least(board)
    if race or not board.bar:
        lines += [_lead(board, board.best), *conclusion.recommendation(board)]
    paid = [run for name in board.names for run in board.runs_of(name) if run.record.method != "trained"]
    if board.in_rounds and (full := sum(run.n for run in paid)):
        asked = sum(run.answered for run in paid)
        lines.append(f"The study needed {asked:,} of the {full:,} possible answers ({asked / full:.0%}).")
    return lines


def table(board: Leaderboard, title: str, notes: Sequence[str] = (), *, race: bool = False) -> Table:
    """Return a row for each arm, the best first."""
    columns: dict[str, Callable[[str], str]] = {
        "": lambda name: name,
        "Rows": lambda name: _rows(board, name),
        score_title(board): lambda name: conclusion.score_cell(board, name),
        "From the best": lambda name: _gap(board, name),
        "p": lambda name: _p_value(board, name),
        "Cost of 1,000": lambda name: conclusion.arm_cost_cell(board, name),
        "Latency": lambda name: conclusion.seconds_cell(board.latency(name)),
        "Standing": lambda name: _standing(board, name, race=race),
    }
    rows = [[cell(name) for cell in columns.values()] for name in board.ranked]
    return conclusion.filled(Table(title, list(columns), rows, notes))


def score_title(board: Leaderboard) -> str:
    """Return a title such as `Micro-F1`, or `Mean micro-F1`."""
    return f"Mean {conclusion.metric_name(board)}" if len(board.tasks) > 1 else conclusion.metric_title(board)


def by_task(board: Leaderboard) -> Table:
    """Each arm's score on each task. Whichever there are fewer of goes across."""
    names = list(dict.fromkeys([*board.ranked, *(name for runs in board.runs.values() for name in runs)]))
    grid = [["", *names]]
    for task, runs in board.runs.items():
        metric = board.metrics[task]
        scores = {name: value(run.marks().tallies, metric) for name, run in runs.items() if run.is_scored}
        grid.append([task, *(percent(scores.get(name)) for name in names)])
    header, *rows = grid if len(grid) > len(names) + 1 else zip(*grid, strict=True)
    return Table(f"By task: {conclusion.metric_name(board)}", header, rows)


def method(board: Leaderboard) -> list[str]:
    """How to read the table."""
    lines = ["Scores are percentages with 95% intervals. Costs are for 1,000 documents that have no saved answer."]
    if board.gaps:
        lines.append("Differences are paired, and their intervals and p-values are corrected for all pairs of arms.")
    if len(board.runs) > 1:
        lines.append("The mean over tasks is arithmetic. Its interval applies to these tasks only.")
    if not all(run.complete for name in board.names for run in board.runs_of(name)):
        lines.append("A partial score uses the arm's own rows. A difference uses the rows that both arms have.")
    if board.in_rounds:
        lines.append(
            "Rely on the Standing column. It uses an anytime-valid sequential test, so checking after every round "
            "does not raise its error rate. The intervals have no such protection."
        )
    return lines


def _lead(board: Leaderboard, best: str) -> str:
    figures = conclusion.figures(board, best)
    behind = [name for name in board.gaps if name not in board.too_few_rows]
    if not behind:
        return f"{best} scores {figures}."
    if board.tied:
        return f"{best} leads with {figures}, but it is not significantly better than {conclusion.listed(board.tied)}."
    others = "Every other arm"
    if len(behind) < len(board.scores) - 1:
        others += " that can be judged"
    elif len(board.scores) < len(board.names):
        others += " that has answers"
    return f"The best is {best}: {figures}. {others} is shown to be behind it."


def _rows(board: Leaderboard, name: str) -> str:
    runs = board.runs_of(name)
    return f"{sum(run.answered for run in runs):,}" + ("" if all(run.complete for run in runs) else " (partial)")


def _gap(board: Leaderboard, name: str) -> str:
    gap = board.gaps.get(name)
    return difference_cells(gap)[0] if gap else ""


def _p_value(board: Leaderboard, name: str) -> str:
    gap = board.gaps.get(name)
    return "" if not gap else "<0.001" if gap.p_value < 0.001 else f"{gap.p_value:.3f}"


def _standing(board: Leaderboard, name: str, *, race: bool) -> str:
    if name not in board.scores:
        return "no answers"
    parts: list[str] = []
    if board.bar:
        parts.append("cheapest to reach" if name == board.bar.cheapest else board.bar.arms[name].status)
    if race or not board.bar:
        parts.append(conclusion.standing(board, name))
    return ", ".join(filter(None, parts))
