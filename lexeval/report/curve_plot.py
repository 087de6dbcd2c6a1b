"""Score against the number of labels, with a level line for each model that uses none."""

from __future__ import annotations

from itertools import cycle
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from lexeval.errors import InputError
from lexeval.models.prices import dollars
from lexeval.report import canvas, conclusion
from lexeval.report.canvas import COLOURS, INK, SHAPES, TEXT
from lexeval.results.leaderboard import Leaderboard

_NOTE = "Bars and bands are 95% intervals. Costs are for 1,000 documents."


def plot_curves(board: Leaderboard, title: str, caveat: str = "") -> Figure:
    """Draw a leaderboard's learning curves. `caveat` is added to the note beneath."""
    learning = board.learning
    if not learning.curves:
        raise InputError("these runs form no learning curve. Repeat --train-rows in a study.")
    entries = len(learning.curves) + len(learning.lines)
    figure = canvas.canvas(8.5, max(3.3, 0.4 * entries + 0.9), f"{title}: score against labels", f"{_NOTE} {caveat}")
    ax = figure.add_subplot()
    colours = cycle(COLOURS)
    keys: dict[str, Any] = {}
    for (curve, arms), shape in zip(learning.curves.items(), cycle(SHAPES)):
        colour = next(colours)
        scores = [board.scores[arm] for arm in arms.values()]
        for labels, score in zip(arms, scores, strict=True):
            # The bars of several curves overlap, so each has caps to show where it ends.
            ax.plot([labels, labels], [100 * end for end in score.ci], color=colour, linewidth=1.2, marker="_")
        (key,) = ax.plot(list(arms), [100 * score.value for score in scores], color=colour, marker=shape)
        keys[curve + _costs(board, list(arms.values()))] = key
    for line in learning.lines:
        colour = next(colours)
        score = board.scores[line]
        ax.axhspan(*(100 * end for end in score.ci), color=colour, alpha=0.12, linewidth=0)
        keys[line + _costs(board, [line])] = ax.axhline(100 * score.value, color=colour, linestyle="--")

    sizes = sorted({labels for arms in learning.curves.values() for labels in arms})
    ax.set_xscale("log")
    ax.set_xticks(sizes, [f"{labels:,}" for labels in sizes])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_xlabel("Labelled training rows (log scale)", size=TEXT, color=INK)
    ax.set_ylabel(f"{conclusion.metric_title(board)} (%)", size=TEXT, color=INK)
    canvas.tidy(ax, "both")
    canvas.legend(figure, keys)
    return figure


def _costs(board: Leaderboard, arms: list[str]) -> str:
    """What the arms cost, for the legend. A cascade's cost changes along its curve."""
    if not all(arm in board.costs for arm in arms):
        return ""
    costs = sorted(board.costs[arm] for arm in arms)
    ends = dict.fromkeys(dollars(usd) if usd else "free" for usd in (costs[0], costs[-1]))
    return f" ({' to '.join(ends)})"
