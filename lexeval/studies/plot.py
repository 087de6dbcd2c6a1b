"""A study's scores against their cost."""

from __future__ import annotations

from matplotlib.figure import Figure

from lexeval.report.canvas import INK, TEXT
from lexeval.report.cost_plot import plot_cost
from lexeval.report.plots import Styles
from lexeval.report.ranking import LeaderboardView
from lexeval.report.standings import Standings
from lexeval.results.leaderboard import Leaderboard


def plot_frontier(board: Leaderboard, title: str, styles: Styles | None = None) -> Figure:
    """Plot the cost and score of every scored arm, with the frontier and a line at `at_least`."""
    tasks = []
    for task in board.tasks:
        runs = {name: board.runs[task][name] for name in board.scores}
        if runs:
            tasks.append(Standings(task, runs))
    figure = plot_cost([LeaderboardView(title, board, tasks)], styles)
    bar = board.at_least
    if bar is not None and any(name in board.costs for name in board.scores):
        (ax,) = figure.axes
        ax.axhline(100 * bar, color=INK, linestyle=(0, (8, 4)), linewidth=0.8)
        ax.text(
            0.01, 100 * bar + 1, f"at least {100 * bar:g}", transform=ax.get_yaxis_transform(), size=TEXT, color=INK
        )
    return figure
