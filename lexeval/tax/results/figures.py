"""The paper's figures: accuracy with its interval, beside chance and the published results."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from lexeval.report import canvas
from lexeval.tax.results.marks import Accuracy
from lexeval.tax.results.published import MODELS, published
from lexeval.tax.results.tables import NAMES, exams_of, types_of
from lexeval.tax.setting import Setting

if TYPE_CHECKING:
    from lexeval.tax.results.run import TaxRun

_PAPER_SHAPES = dict(zip(MODELS, "v^sD", strict=True))
_PANELS_ACROSS = 4
_MAX_PANELS = 24
_MAX_NAME_LENGTH = 60


@dataclass(frozen=True, slots=True)
class _PlotRow:
    label: str
    setting: Setting
    part: str | None
    scores: dict[str, Accuracy]


def run_figure(run: TaxRun) -> Figure:
    """Draw a row for each type and exam."""
    rows = []
    for part in (*run.types[:_MAX_PANELS], *run.exams):
        rows.append(_PlotRow(NAMES.get(part, part), run.setting, part, {run.model: run.score(part)}))
    return _draw({f"{run.model}, {run.setting}": rows}, [run.model])


def grid_figure(runs: Sequence[TaxRun], *, by_type: bool) -> Figure:
    """Draw a panel for each exam or type, with a row for each setting."""
    parts: Sequence[str | None] = types_of(runs)[:_MAX_PANELS] if by_type else exams_of(runs) or [None]
    panels = {}
    for part in parts:
        rows = []
        for setting in dict.fromkeys(run.setting for run in runs):
            scores = {run.model: run.score(part) for run in runs if run.setting == setting}
            rows.append(_PlotRow(str(setting), setting, part, scores))
        panels[NAMES.get(part) or str(part)] = rows
    return _draw(panels, list(dict.fromkeys(run.model for run in runs)))


def _draw(panels: dict[str, list[_PlotRow]], models: Sequence[str]) -> Figure:
    across = min(len(panels), _PANELS_ACROSS)
    down = math.ceil(len(panels) / _PANELS_ACROSS)
    panel_height = 0.9 + max(map(len, panels.values())) * (0.24 + 0.1 * len(models))
    legend_height = 0.22 * (len(models) + len(MODELS) + 3)
    note = "Lines are 95% intervals. Any results from the paper are for its own questions."
    figure = canvas.canvas(max(4 + 3.3 * across, 9), max(panel_height * down, legend_height), "Tax exam accuracy", note)
    axes = figure.subplots(down, across, sharey=True, squeeze=False, gridspec_kw={"wspace": 0.06}).ravel()

    keys: dict[str, Any] = {}
    for ax, (title, rows) in zip(axes, panels.items(), strict=False):
        for y, row in enumerate(rows):
            keys |= _draw_row(ax, y, row, models)
        canvas.name_rows(ax, [canvas.plain(row.label, _MAX_NAME_LENGTH) for row in rows])
        ax.set_xlim(-0.03, 1.03)
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.set_title(canvas.plain(title, _MAX_NAME_LENGTH), size=canvas.TEXT + 1)
    for ax in axes[len(panels) :]:
        ax.set_visible(False)
    if keys:
        models_first = sorted(keys, key=lambda name: name not in models)
        canvas.legend(figure, {name: keys[name] for name in models_first})
    return figure


def _draw_row(ax: Any, y: int, row: _PlotRow, models: Sequence[str]) -> dict[str, Any]:
    """Draw one row, and return what was drawn by its name in the legend."""
    keys = {}
    step = 0.8 / (len(models) + 1)
    if y % 2 == 0:
        ax.axhspan(y - 0.5, y + 0.5, color="0.96", zorder=0, linewidth=0)
    for i, model in enumerate(models):
        score = row.scores.get(model)
        if not score or score.accuracy is None:
            continue
        height = y - 0.4 + step * (i + 0.5)
        colour = canvas.COLOURS[i % len(canvas.COLOURS)]
        shape = canvas.SHAPES[(i // len(canvas.COLOURS)) % len(canvas.SHAPES)]
        ax.plot(score.interval, [height, height], color=colour, linewidth=1.4)
        (keys[model],) = ax.plot(score.accuracy, height, shape, color=colour, markersize=5.5)
        (keys["chance"],) = ax.plot([score.chance] * 2, [y - 0.5, y + 0.5], ":", color=canvas.INK, linewidth=1.2)
    for model, shape in _PAPER_SHAPES.items():
        accuracy = published(model, row.setting, row.part or "")
        if accuracy is not None:
            fill = "full" if model == "gpt-4" else "none"
            style = {"color": canvas.GREY, "markersize": 4.5, "fillstyle": fill}
            (keys[f"paper: {model}"],) = ax.plot(accuracy, y + 0.4 - step / 2, shape, **style)
    return keys
