"""Score against cost, with a line through the runs that no cheaper run beats."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from lexeval.errors import InputError
from lexeval.models.prices import dollars
from lexeval.report import canvas
from lexeval.report.canvas import GREY, INK, TEXT, plain
from lexeval.report.plots import REFERENCE_STYLES, caveats, plot_standings, series
from lexeval.report.ranking import LeaderboardView
from lexeval.scoring.arms import frontier

_FRONTIER = "the best for its cost"


def plot_cost(decisions: Sequence[LeaderboardView], styles: Mapping[str, dict[str, Any]] | None = None) -> Figure:
    """Draw a panel for each ranking that has a run with a known cost. `styles` has the marker of each system.

    Functions with no price have no place on a cost axis. If there are no other runs, only the scores are drawn.
    """
    shown = [each for each in decisions if any(one.usd is not None for one in each.contenders)]
    if not shown and any(
        run.record.is_unpriced for each in decisions for run in each.board.runs_of(each.leader.system)
    ):
        return plot_standings(list({task.title: task for each in decisions for task in each.tasks}.values()))
    if not shown:
        raise InputError(
            "none of these runs has a known cost. Their answers came from files, from the cache, or from a function "
            "with no price."
        )
    everyone = sorted((one for each in decisions for one in each.contenders), key=lambda one: one.name)
    priced = [one for one in everyone if one.usd is not None]
    by_system = series([*(styles or ()), *(one.system for one in priced)]) | dict(styles or {})
    order = list(by_system)  # the legend lists the systems as the other figures do
    priced.sort(key=lambda one: order.index(one.system))
    styles = {one.name: by_system[one.system] for one in priced}
    keys: dict[str, Any] = {}
    missing = ", ".join(dict.fromkeys(one.name for one in everyone if one.usd is None))
    note = f"Lines are 95% intervals. {caveats([task for each in decisions for task in each.tasks])}"
    if missing:
        note += f" These runs are left out because their cost is unknown: {missing}."
    across = min(len(shown), 3)
    down = math.ceil(len(shown) / 3)
    title = "Cost against score" if len(shown) > 1 else f"{shown[0].title}: cost against score"
    figure = canvas.canvas(min(5.5 + 3 * across, 12), max(3.3 * down, 0.22 * len(styles) + 0.9), title, note)
    for place, each in enumerate(shown, 1):
        ax = figure.add_subplot(down, across, place)
        keys |= _panel(ax, each, styles)
        ax.set_title(plain(each.title, 30) if len(shown) > 1 else "", size=TEXT + 1, loc="left", color=INK)
    canvas.legend(figure, {name: keys[name] for name in (*styles, _FRONTIER, *REFERENCE_STYLES) if name in keys})
    return figure


def _panel(ax: Any, decision: LeaderboardView, styles: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """Draw one decision, and return its legend entries. A partial run is on the frontier if it leads a report."""
    priced = [(one, one.usd) for one in decision.contenders if one.usd is not None]
    keys = {}
    free = _cost_axis(ax, [usd for _, usd in priced])
    for one, usd in priced:
        x = usd or free.pop(0)
        style = styles[one.name]
        ax.plot([x, x], [100 * end for end in one.ci], color=style["color"], linewidth=1.4)
        (keys[one.name],) = ax.plot(x, 100 * one.value, linestyle="", clip_on=False, **style)
    points = {}
    for one, usd in priced:
        if one.name == one.system or one is decision.leader or decision.board.is_study:
            points[one.name] = (usd, one.value)
    best = frontier(points)
    if len(best) > 1:
        steps = zip(*(keys[name].get_xydata()[0] for name in best), strict=True)
        (keys[_FRONTIER],) = ax.step(*steps, where="post", color=INK, linewidth=0.8, zorder=1)
    task, *others = decision.tasks
    for entry in [] if others else task.entries:
        if entry.run or entry.name not in REFERENCE_STYLES:
            continue
        dashes = (":", "--", "-.")[list(REFERENCE_STYLES).index(entry.name)]
        score = entry.values[task.first.main_metric]
        keys[entry.name] = ax.axhline(100 * score, color=GREY, linestyle=dashes, linewidth=1)
    ax.set_ylim(0, 100)
    over_tasks = f", mean of {len(decision.tasks)} tasks" if others else ""
    ax.set_ylabel(f"{decision.metric}{over_tasks} (%)", size=TEXT, color=INK)
    return keys


def _cost_axis(ax: Any, costs: Sequence[float]) -> list[float]:
    """Draw a logarithmic axis with "free" at its left end, and return an x position there for each free run."""
    paid = [usd for usd in costs if usd]
    free = costs.count(0)
    low = math.floor(math.log10(min(paid, default=0.1)))
    high = math.floor(math.log10(max(paid, default=0.1))) + 1
    ax.set_xscale("log")
    ax.set_xlim(10 ** (low - (1 if free else 0.1)), 10 ** (high + 0.1))
    ticks = [10.0**power for power in range(low, high + 1)]
    if free:
        ticks.insert(0, 10 ** (low - 0.6))
    ax.set_xticks(ticks)
    ax.xaxis.set_major_formatter(FuncFormatter(lambda x, _: "free" if x < 0.9 * 10**low else plain(dollars(x))))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_xlabel("Cost of 1,000 documents (log scale)", size=TEXT, color=INK)
    canvas.tidy(ax, "both")
    return [10 ** (low - 0.6 + 0.4 * ((i + 0.5) / free - 0.5)) for i in range(free)]
