"""Which plots a report has, and each as the bytes of a file."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from lexeval.report.cost_plot import plot_cost
from lexeval.report.label_plots import plot_confusions, plot_labels
from lexeval.report.plots import plot_standings
from lexeval.report.ranking import Ranking
from lexeval.report.standings import MOST_TASKS
from lexeval.report.summary import Report
from lexeval.report.trust_plot import plot_trust
from lexeval.results.run import Run
from lexeval.results.trust import trust_of

Plots = Iterator[tuple[str, Figure]]
_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}


def overview_plots(report: Report) -> Plots:
    """Yield the plots that show all the tasks together."""
    if 1 < len(report.tasks) <= MOST_TASKS:
        yield "Scores by task", plot_standings(report.tasks)
    if report.one_study and report.studies[0].best:
        yield "Cost against score", report.studies[0].plot()
    elif report.overall:
        yield from _cost(report.overall)


def task_plots(report: Report, decision: Ranking) -> Plots:
    """Yield the plots of one task: the scores, the costs, and how reliable each run's confidence is."""
    yield f"{decision.title}: scores", plot_standings(decision.tasks)
    if len(report.tasks) > 1 or not report.one_study:
        yield from _cost(decision)
    for name, run in decision.tasks[0].runs.items():
        if trust_of(run):
            yield f"{decision.title}, {name}: accuracy against coverage, and calibration", plot_trust(run)


def _cost(decision: Ranking) -> Plots:
    costs = [each.usd for each in decision.contenders if each.usd is not None]
    if any(costs) or len(costs) > 1:
        yield f"{decision.title}: cost against score", plot_cost([decision])


def run_plots(name: str, run: Run) -> Plots:
    """Yield the plots of one run's errors."""
    if run.labels:
        yield f"{run.task.title}, {name}: F1 by label", plot_labels(run)
        yield f"{run.task.title}, {name}: confusions", plot_confusions(run)


def all_plots(report: Report) -> Plots:
    """Yield the plots of the page, and those of each run."""
    yield from overview_plots(report)
    for each in report.decisions:
        yield from task_plots(report, each)
        for name, run in each.tasks[0].runs.items():
            yield from run_plots(name, run)


def save(figure: Figure, kind: str) -> bytes:
    """Render a figure reproducibly as `svg`, `pdf` or `png`. A PDF has TrueType fonts, which journals require."""
    image = io.BytesIO()
    settings = matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "lexeval", "pdf.fonttype": 42})
    with settings, warnings.catch_warnings():
        if kind == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing from")  # the browser has fonts of its own
        figure.savefig(image, format=kind, dpi=200, metadata=_UNDATED.get(kind))
    return image.getvalue()
