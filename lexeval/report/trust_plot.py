"""Accuracy against coverage, beside calibration."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lexeval.errors import InputError
from lexeval.report.canvas import COLOURS, GREY, INK, TEXT, canvas, percent_axis, tidy
from lexeval.results.run import Run
from lexeval.results.trust import Trust, trust_of
from lexeval.results.trust_tables import statement

_POINTS = 200


def plot_trust(run: Run) -> Figure:
    """Plot how accurate the most confident answers are, and whether a confidence can be read as a probability."""
    trust = trust_of(run)
    if not trust:
        raise InputError(f"{run.name} has no confidences. Evaluate it again with --confidence.")
    note = f"Bands and bars are 95% intervals. {statement(trust.guarantee) if trust.guarantee else ''}"
    figure = canvas(8, 3.2, f"{run.name} on {run.task.title}: how reliable its confidence is", note)
    left, right = figure.subplots(1, 2, sharey=True)
    _coverage(left, trust)
    _calibration(right, trust)
    for ax, name in ((left, "Rows accepted, most confident first"), (right, "Mean confidence")):
        tidy(ax, "both")
        percent_axis(ax, name)
    left.set_ylim(0, 102)
    left.set_ylabel("Accuracy (%)", size=TEXT, color=INK)
    return figure


def _coverage(ax: Any, trust: Trust) -> None:
    levels = trust.curve.thresholds
    steps = np.unique(np.linspace(0, len(levels) - 1, min(len(levels), _POINTS)).astype(int))
    bands = [trust.curve.at(float(level)) for level in levels[steps]]
    x, y, low, high = 100 * np.reshape([(b.coverage, b.accuracy, *b.accuracy_ci) for b in bands], (-1, 4)).T
    ax.fill_between(x, low, high, color=COLOURS[0], alpha=0.15, linewidth=0)
    ax.plot(x, y, color=COLOURS[0], marker="o" if len(bands) < 12 else "", markersize=4, clip_on=False)
    if guarantee := trust.guarantee:
        ax.axhline(100 * guarantee.target, color=GREY, linestyle="--", linewidth=1, label="target")
        if guarantee.accepted.accuracy is not None:
            point = 100 * guarantee.coverage, 100 * guarantee.accepted.accuracy
            ax.plot(*point, "D", color=COLOURS[1], label="accepted", clip_on=False)
        ax.legend(loc="lower left", frameon=False, fontsize=TEXT)


def _calibration(ax: Any, trust: Trust) -> None:
    calibration = trust.calibration
    y, low, high = 100 * np.reshape([(band.accuracy, *band.accuracy_ci) for band in calibration.bands], (-1, 3)).T
    ax.plot([0, 100], [0, 100], color=GREY, linestyle="--", linewidth=1, label="calibrated")
    x = 100 * np.array(calibration.confidences)
    ax.vlines(x, low, high, color=COLOURS[0], linewidth=1, clip_on=False)
    ax.plot(x, y, "o", color=COLOURS[0], markersize=4, clip_on=False)
    ax.legend(loc="lower right", frameon=False, fontsize=TEXT)
