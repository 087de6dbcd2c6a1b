"""The effect of each factor of a grid, on each task and in their mean."""

from __future__ import annotations

import math

from matplotlib.figure import Figure

from lexeval.report import canvas
from lexeval.report.canvas import GREY, INK, ROW, TEXT, plain
from lexeval.report.standings import MOST_TASKS
from lexeval.results.contrasts import Contrasts

_PANELS_ACROSS = 3
_MEAN = "Arithmetic mean"


def plot_contrasts(contrasts: Contrasts, caveat: str) -> Figure:
    """Draw a panel for each contrast, with a row for each task and a row for the mean."""
    tasks = list(dict.fromkeys(task for contrast in contrasts.contrasts for task in contrast.tasks))
    names = tasks if len(tasks) <= MOST_TASKS else []
    if len(tasks) > 1:
        names = [*names, _MEAN]
    across = min(len(contrasts.contrasts), _PANELS_ACROSS)
    down = math.ceil(len(contrasts.contrasts) / across)
    note = f"Lines are 95% paired intervals, corrected for the number of comparisons. {caveat}"
    figure = canvas.canvas(2.5 + 2.8 * across, down * (0.9 + ROW * len(names)), "The effect of each factor", note)

    first = None
    for place, contrast in enumerate(contrasts.contrasts):
        ax = figure.add_subplot(down, across, place + 1, sharex=first)
        first = first or ax
        for row, name in enumerate(names):
            effect = contrast.overall if name == _MEAN else contrast.tasks.get(name)
            if effect:
                colour = INK if name == names[-1] else GREY
                ax.plot([100 * end for end in effect.difference.ci], [row, row], color=colour, linewidth=1.4)
                ax.plot(100 * effect.difference.value, row, color=colour, marker="|", markersize=9, markeredgewidth=2)
        ax.axvline(0, color=INK, linewidth=0.8)
        canvas.name_rows(ax, [plain(name, 24) if place % across == 0 else "" for name in names])
        ax.set_title(plain(contrast.title, 40), size=TEXT, loc="left", color=INK)
        ax.set_xlabel("Difference in the main metric (points)", size=TEXT, color=INK)
    return figure
