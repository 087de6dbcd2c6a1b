"""Plots of where one run goes wrong."""

from __future__ import annotations

import math

import numpy as np
from matplotlib.figure import Figure

from lexeval.report import canvas
from lexeval.report.canvas import COLOURS, INK, ROW, TEXT, plain
from lexeval.results import notes
from lexeval.results.marks import UNANSWERED
from lexeval.results.run import Run
from lexeval.scoring.metrics import ratio

_MOST_LABELS, _LABELS_IN_ONE_PANEL = 120, 30
_MOST_IN_MATRIX, _MOST_PAIRS = 15, 15


def plot_labels(run: Run) -> Figure:
    """Plot the F1 of each label that occurs in the gold labels or the answers, the most common first."""
    present = sorted((s for s in run.labels if s.support or s.predicted), key=lambda score: -score.support)
    shown = present[:_MOST_LABELS]
    panels = 1 if len(present) <= _LABELS_IN_ONE_PANEL else 2
    down = math.ceil(len(shown) / panels)
    note = "Lines are 95% intervals. The number in brackets is how many examples have the label."
    left_out = [f"{len(present) - len(shown):,} rarer labels are not shown."] if len(shown) < len(present) else []
    note = " ".join([note, *notes.averaged(run), *left_out])
    height = 0.6 + down * (ROW if panels == 1 else 0.18)
    figure = canvas.canvas(5.5 + 2.2 * panels, height, _title(run, "F1 by label"), _note(run, note))
    for panel, ax in enumerate(figure.subplots(1, panels, squeeze=False)[0]):
        scores = shown[panel * down : (panel + 1) * down]
        rows = range(len(scores))
        ax.barh(rows, [100 * score.f1 for score in scores], height=0.66, color="#8fc1e0")
        ax.hlines(rows, *100 * np.array([score.f1_ci for score in scores]).T, color=INK, linewidth=0.9)
        for row, score in enumerate(scores):
            canvas.margin_text(ax, row, f"{100 * score.f1:.0f}")
        canvas.name_rows(ax, [f"{plain(score.label, 34)} ({score.support:,})" for score in scores], room=down)
        canvas.percent_axis(ax, "F1", step=25)
    return figure


def plot_confusions(run: Run) -> Figure:
    """Plot a confusion matrix for a single-label task with few labels, and otherwise the most common confusions."""
    small = run.task.kind != "multi" and len(run.task.columns) <= _MOST_IN_MATRIX
    return _matrix(run) if small else _pairs(run)


def _matrix(run: Run) -> Figure:
    tallies = run.marks().tallies
    names = [plain(name, 28) for name in run.task.columns]
    assert tallies.gold is not None and tallies.predicted is not None
    unanswered = ~tallies.predicted.any(axis=1)
    predicted = np.column_stack([tallies.predicted, unanswered]) if unanswered.any() else tallies.predicted
    counts = tallies.gold.T @ np.asarray(predicted, np.float64)
    shares = ratio(counts, tallies.gold.sum(0)[:, None])
    note = _note(run, "Each cell counts examples, and is shaded by its share of its row.")
    side = 1.9 + 0.36 * len(names)
    figure = canvas.canvas(max(side + 1.2, 6.5), side - 0.4, _title(run, "confusions"), note)
    ax = figure.subplots()
    ax.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=1)
    for row, column in zip(*counts.nonzero(), strict=True):
        colour = "white" if shares[row, column] > 0.55 else INK
        count = f"{counts[row, column]:,.0f}"
        ax.text(column + 0.5, row + 0.5, count, ha="center", va="center", size=TEXT, color=colour)
    across = [*names, UNANSWERED][: counts.shape[1]]
    ax.set_xticks(np.arange(len(across)) + 0.5, across, rotation=35, ha="right", rotation_mode="anchor")
    ax.set_yticks(np.arange(len(names)) + 0.5, names)
    ax.invert_yaxis()
    ax.set_xlabel("Predicted", size=TEXT, color=INK, weight="bold")
    ax.set_ylabel("Gold", size=TEXT, color=INK, weight="bold")
    ax.tick_params(labelsize=TEXT, length=0, labelcolor=INK)
    ax.spines[:].set_visible(False)
    return figure


def _pairs(run: Run) -> Figure:
    pairs = run.marks().confusions().most_common(_MOST_PAIRS)
    note = _note(run, "Gold → predicted: the gold label was missed, and the other was given wrongly.")
    figure = canvas.canvas(7.7, 0.6 + ROW * max(len(pairs), 2), _title(run, "most common confusions"), note)
    ax = figure.subplots()
    if not pairs:
        ax.text(0.5, 0.5, "No label was given in place of another.", ha="center", size=TEXT, color=INK)
        ax.set_axis_off()
        return figure
    bars = ax.barh(range(len(pairs)), [count for _, count in pairs], height=0.66, color=COLOURS[1])
    ax.bar_label(bars, fmt="{:,.0f}", padding=3, size=TEXT, color=INK)
    canvas.name_rows(ax, [f"{plain(gold, 28)} → {plain(wrong, 28)}" for (gold, wrong), _ in pairs], room=2)
    ax.locator_params(axis="x", integer=True, nbins=6)
    ax.margins(x=0.1)
    ax.set_xlabel("Examples", size=TEXT, color=INK)
    return figure


def _title(run: Run, what: str) -> str:
    return f"{run.name} on {run.task.title}: {what}"


def _note(run: Run, note: str) -> str:
    return f"{note} {notes.SAMPLE}" if run.record.data.is_sample else note
