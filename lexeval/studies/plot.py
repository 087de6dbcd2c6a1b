"""A study's scores against their cost."""

from __future__ import annotations

from matplotlib.figure import Figure

from lexeval.report.canvas import INK, TEXT
from lexeval.report.cost_plot import plot_cost
from lexeval.report.decision import Contender, Decision
from lexeval.report.standings import standings
from lexeval.studies import verdict
from lexeval.studies.findings import Findings


def plot_frontier(findings: Findings, title: str) -> Figure:
    """Plot the cost and score of every scored arm, with the frontier and a line at `at_least`."""
    contenders = []
    for name in findings.ranked:
        if name not in findings.scores:
            continue
        runs = findings.of(name)
        score = findings.scores[name]
        shown = name if all(run.complete for run in runs) else f"{name} (partial)"
        rows = sum(run.answered for run in runs)
        contenders.append(
            Contender(shown, shown, score.value, score.ci, rows, findings.costs.get(name), None, 0, None, 0)
        )
    tasks = standings([run for name in findings.scores for run in findings.of(name)])
    figure = plot_cost([Decision(title, verdict.score_title(findings), tasks, contenders)])
    if (bar := findings.record.at_least) is not None:
        (ax,) = figure.axes
        ax.axhline(100 * bar, color=INK, linestyle=(0, (8, 4)), linewidth=0.8)
        ax.text(
            0.01, 100 * bar + 1, f"at least {100 * bar:g}", transform=ax.get_yaxis_transform(), size=TEXT, color=INK
        )
    return figure
