"""The paper's figures: accuracy with its interval, beside chance and the published results."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from lexeval._support.display import printable
from lexeval.tax.results.marks import Accuracy, MarkedExam, parts
from lexeval.tax.results.published import MODELS, published
from lexeval.tax.results.tables import NAMES
from lexeval.tax.setting import Setting

_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_SHAPES = "osD^vPX"
_PAPER_SHAPES = dict(zip(MODELS, "v^sD", strict=True))
_ACROSS, _MOST_PANELS = 4, 24


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """Lets Jupyter show a figure that pyplot knows nothing of."""
        self.savefig(image := io.BytesIO(), format="png", dpi=110)
        return image.getvalue()


@dataclass(frozen=True, slots=True)
class _PlotRow:
    label: str
    setting: Setting
    part: str | None
    scores: dict[str, Accuracy]


def run_figure(run: MarkedExam) -> Figure:
    """A row for each type and exam."""
    shown = [*run.types[:_MOST_PANELS], *run.exams]
    rows = [_PlotRow(NAMES.get(part, part), run.setting, part, {run.model: run.score(part)}) for part in shown]
    return _draw({f"{run.model}, {run.setting}": rows}, [run.model])


def grid_figure(grid: Sequence[MarkedExam], *, by_type: bool) -> Figure:
    """A panel for each exam or type, with a row for each setting."""
    exams, types = parts(grid)
    shown: Sequence[str | None] = types[:_MOST_PANELS] if by_type else exams or [None]
    settings = dict.fromkeys(run.setting for run in grid)
    panels = {
        NAMES.get(part) or str(part): [
            _PlotRow(
                str(setting), setting, part, {run.model: run.score(part) for run in grid if run.setting == setting}
            )
            for setting in settings
        ]
        for part in shown
    }
    return _draw(panels, list(dict.fromkeys(run.model for run in grid)))


def _draw(panels: dict[str, list[_PlotRow]], models: Sequence[str]) -> Figure:
    across, down = min(len(panels), _ACROSS), math.ceil(len(panels) / _ACROSS)
    height = 0.8 + max(map(len, panels.values())) * (0.24 + 0.1 * len(models))
    figure = _Figure(figsize=(max(1.6 + 3.3 * across, 8), 0.9 + height * down), layout="constrained")
    axes = figure.subplots(down, across, sharey=True, squeeze=False, gridspec_kw={"wspace": 0.06}).ravel()
    keys: dict[str, Any] = {}
    for ax, (title, rows) in zip(axes, panels.items(), strict=False):
        for y, row in enumerate(rows):
            keys |= _draw_row(ax, y, row, models)
        ax.set_yticks(range(len(rows)), [_text(row.label) for row in rows])
        ax.set(xlim=(-0.03, 1.03), ylim=(len(rows) - 0.5, -0.5))
        ax.set_title(_text(title), fontsize=11)
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.tick_params(length=0, labelsize=9)
        ax.grid(axis="x", color="0.88", linewidth=0.6)
        ax.set_axisbelow(True)
        ax.spines[:].set_visible(False)
    for ax in axes[len(panels) :]:
        ax.set_visible(False)
    names = sorted(keys, key=lambda name: name not in models)
    title = "Accuracy, with 95% intervals" + ". The paper's results are for its own questions." * any(
        name.startswith("paper: ") for name in names
    )
    if names:
        figure.legend(
            [keys[name] for name in names],
            [*map(_text, names)],
            loc="outside lower center",
            ncols=4,
            frameon=False,
            fontsize=9,
            title=title,
            title_fontsize=9,
        )
    return figure


def _draw_row(ax: Any, y: int, row: _PlotRow, models: Sequence[str]) -> dict[str, Any]:
    """Returns what it drew, by its name in the legend."""
    keys, step = {}, 0.8 / (len(models) + 1)
    if y % 2 == 0:
        ax.axhspan(y - 0.5, y + 0.5, color="0.96", zorder=0, linewidth=0)
    for i, model in enumerate(models):
        if (score := row.scores.get(model)) and score.accuracy is not None:
            at, colour = y - 0.4 + step * (i + 0.5), _COLOURS[i % len(_COLOURS)]
            ax.plot(score.interval, [at, at], color=colour, linewidth=1.4)
            shape = _SHAPES[(i // len(_COLOURS)) % len(_SHAPES)]
            (keys[model],) = ax.plot(score.accuracy, at, shape, color=colour, markersize=5.5)
            (keys["chance"],) = ax.plot([score.chance] * 2, [y - 0.5, y + 0.5], ":", color="0.25", linewidth=1.2)
    for model, shape in _PAPER_SHAPES.items():
        if (accuracy := published(model, row.setting, row.part or "")) is not None:
            style = {"color": "0.45", "markersize": 4.5, "fillstyle": "full" if model == "gpt-4" else "none"}
            (keys[f"paper: {model}"],) = ax.plot(accuracy, y + 0.4 - step / 2, shape, **style)
    return keys


def _text(name: str) -> str:
    """A name that Matplotlib will not read as a formula."""
    return printable(name if len(name) < 60 else f"{name[:28]}…{name[-28:]}").replace("$", r"\$")
