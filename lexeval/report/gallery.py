"""Which plots a report has, and each as the bytes of a file."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from lexeval.report.contrast_plot import plot_contrasts
from lexeval.report.cost_plot import plot_cost
from lexeval.report.curve_plot import plot_curves
from lexeval.report.plots import caveats, plot_standings, styles_of
from lexeval.report.ranking import LeaderboardView
from lexeval.report.standings import MOST_TASKS, Standings
from lexeval.report.summary import Report
from lexeval.report.trust_plot import plot_trust
from lexeval.results.trust import trust_of

Plots = Iterator[tuple[str, Figure]]
_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}


def overview_plots(report: Report) -> Plots:
    """Yield the page's plots that show all the tasks together."""
    if 1 < len(report.tasks) <= MOST_TASKS:
        yield "Scores by task", scores_plot(report, report.tasks)
    if (report.one_study or report.overall) and (figure := overall_cost_plot(report)):
        yield "Cost against score", figure
    if figure := learning_curve_plot(report):
        yield "Score against labels", figure
    if report.contrasts.varies_settings:
        yield "The effect of each factor", contrasts_plot(report)


def task_plots(report: Report, decision: LeaderboardView) -> Plots:
    """Yield the page's plots of one task: the scores, the costs, and how reliable each run's confidence is."""
    yield f"{decision.title}: scores", scores_plot(report, decision.tasks)
    if (len(report.tasks) > 1 or not report.one_study) and (figure := cost_plot(report, decision)):
        yield f"{decision.title}: cost against score", figure
    for name, run in decision.tasks[0].runs.items():
        if trust_of(run):
            yield f"{decision.title}, {name}: accuracy against coverage, and calibration", plot_trust(run)


def scores_plot(report: Report, tasks: Sequence[Standings]) -> Figure:
    """Plot the scores on some of the report's tasks."""
    return plot_standings(tasks, styles_of(report.tasks))


def cost_plot(report: Report, *rankings: LeaderboardView) -> Figure | None:
    """Plot score against cost, or return None if there are no costs to compare."""
    costs = [each.usd for ranking in rankings for each in ranking.contenders if each.usd is not None]
    if any(costs) or len(costs) > 1:
        return plot_cost(rankings, styles_of(report.tasks))
    return None


def overall_cost_plot(report: Report) -> Figure | None:
    """Plot score against cost for the whole report, or return None if there are no costs to compare."""
    if report.one_study:
        board = report.study_boards[0]
        has_costs = any(name in board.costs for name in board.scores)
        return report.studies[0].plot(styles_of(report.tasks), against="cost") if has_costs else None
    return cost_plot(report, *report.opening[:MOST_TASKS])


def learning_curve_plot(report: Report) -> Figure | None:
    """Plot score against the number of labels, or return None if the runs form no learning curve."""
    board = report.curve_board
    if board is None:
        return None
    title = report.tasks[0].title if len(report.tasks) == 1 else f"Mean of {len(board.tasks)} tasks"
    return plot_curves(board, title, caveats(report.tasks))


def contrasts_plot(report: Report) -> Figure:
    """Plot the effect of each factor."""
    return plot_contrasts(report.contrasts, caveats(report.tasks))


def save(figure: Figure, kind: str) -> bytes:
    """Render a figure reproducibly as `svg`, `pdf` or `png`. A PDF has TrueType fonts, which journals require."""
    image = io.BytesIO()
    settings = matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "lexeval", "pdf.fonttype": 42})
    with settings, warnings.catch_warnings():
        if kind == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing from")  # the browser has fonts of its own
        figure.savefig(image, format=kind, dpi=200, metadata=_UNDATED.get(kind))
    return image.getvalue()
