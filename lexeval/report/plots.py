"""Plots of scores and costs. Each is a Matplotlib figure, for a notebook or for `savefig`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure

from lexeval._support.display import percent
from lexeval.engine.estimate import Cost
from lexeval.errors import InputError, unknown
from lexeval.models.prices import dollars
from lexeval.report import canvas
from lexeval.report.canvas import COLOURS, GREY, INK, ROW, SHAPES, TEXT, plain
from lexeval.report.label_plots import plot_confusions, plot_labels
from lexeval.report.standings import PUBLISHED_NOTE, Entry, Standings, standings
from lexeval.report.trust_plot import plot_trust
from lexeval.results import notes
from lexeval.results.run import Run
from lexeval.scoring import published
from lexeval.scoring.measure import Difference

Styles = Mapping[str, dict[str, Any]]
"""The colour and the marker of each system."""

_STYLES: dict[str, dict[str, Any]] = {
    "model": {"color": COLOURS[0], "marker": "o"},
    "trained": {"color": COLOURS[1], "marker": "s"},
    "guesser": {"color": GREY, "marker": "o"},
    "published": {"color": INK, "marker": "D", "markerfacecolor": "white"},
}
REFERENCE_STYLES: dict[str, dict[str, Any]] = {
    "majority": {"color": GREY, "marker": "x"},
    f"{published.ZERO_SHOT} (published)": _STYLES["published"],
    f"{published.LEGAL_BERT} (published)": {"color": INK, "marker": "D"},
}
"""The markers of the scores that runs are compared with: the majority baseline and published results."""
_INTERVALS = "Lines are 95% intervals."


def plot_run(run: Run, kind: str = "scores") -> Figure:
    """Plot one run's `scores`, the F1 of its `labels`, its `confusions`, or the reliability of its `confidence`."""
    kinds = ("scores", "labels", "confusions", "confidence") if run.task.labels else ("scores",)
    if kind not in kinds:
        raise InputError(unknown("plot", kind, kinds))
    if not run.is_scored:
        raise InputError(f"{run.name} has no answers to plot yet. Finish the run first.")
    if kind == "scores":
        return plot_standings(standings([run]))
    return {"labels": plot_labels, "confusions": plot_confusions, "confidence": plot_trust}[kind](run)


def plot_standings(tasks: Sequence[Standings], styles: Styles | None = None) -> Figure:
    """A row for each system on one task, or a row for each of several tasks."""
    styles = styles or styles_of(tasks)
    if len(tasks) > 1:
        return _plot_tasks(tasks, styles)
    return plot_entries(tasks[0].title, tasks[0].metrics, tasks[0].entries, caveats(tasks), styles)


def plot_entries(
    title: str, metrics: Mapping[str, str], entries: Sequence[Entry], caveat: str = "", styles: Styles | None = None
) -> Figure:
    """A row for each entry, and a panel for each metric."""
    styles = {**REFERENCE_STYLES, **(styles or {})}
    sizes = {entry.n for entry in entries if entry.n}
    if len(sizes) == 1:
        title += f", {min(sizes):,} examples"
    note = _note(caveat, has_published=any(entry.source == "published" for entry in entries))
    figure = canvas.canvas(4 + 2.5 * len(metrics), 0.6 + ROW * len(entries), title, note)
    for ax, metric in zip(figure.subplots(1, len(metrics), sharey=True, squeeze=False)[0], metrics, strict=True):
        for row, entry in enumerate(entries):
            _mark(ax, entry, metric, row, styles.get(entry.system or entry.name, _STYLES[entry.source]))
            canvas.margin_text(ax, row, percent(entry.values.get(metric)), INK if entry.run else GREY)
            if row and not entry.run and entry.source != entries[row - 1].source:
                ax.axhline(row - 0.5, color=canvas.RULE, linewidth=0.7)
        counts = [f" (n = {entry.n:,})" if entry.n and len(sizes) > 1 else "" for entry in entries]
        canvas.name_rows(ax, [plain(entry.name, 44) + count for entry, count in zip(entries, counts, strict=True)])
        canvas.percent_axis(ax, metrics[metric])
    return figure


def _plot_tasks(tasks: Sequence[Standings], run_styles: Styles) -> Figure:
    """Plot a row of scores for each task, with its main metric on the left and macro-F1 on the right."""
    styles = {**run_styles, **REFERENCE_STYLES}
    most = max(len(each.runs) for each in tasks)
    note = _note(caveats(tasks), has_published=any(each.is_lexglue for each in tasks))
    height = max(0.6 + (0.3 + 0.13 * most) * len(tasks), 0.22 * len(styles))
    figure = canvas.canvas(10, height, "Scores by task", note)
    keys = {}
    mains = dict.fromkeys(each.metrics[each.first.main_metric] for each in tasks)
    for ax, main in zip(figure.subplots(1, 2, sharey=True), (True, False), strict=True):
        for row, each in enumerate(tasks):
            metric = each.first.main_metric if main else "macro_f1"
            for place, entry in enumerate(each.entries):
                name = entry.system or entry.name
                if name in styles and metric in entry.values:
                    # Each run has its own lane within the task's row. The reference scores share the last lane.
                    lane = (min(place, len(each.runs)) + 1) / (len(each.runs) + 2)
                    keys[name] = _mark(ax, entry, metric, row - 0.5 + lane, styles[name])
            ax.axhline(row - 0.5, color=canvas.RULE, linewidth=0.7)
        canvas.name_rows(ax, [plain(each.title, 24) for each in tasks])
        ax.set_ylim(len(tasks) - 0.5, -0.5)
        canvas.percent_axis(ax, " or ".join(mains) if main else "Macro-F1")
    canvas.legend(figure, {name: keys[name] for name in styles if name in keys})
    return figure


def plot_differences(differences: Mapping[str, Difference], title: str, note: str) -> Figure:
    """Each paired difference, by its metric's title, with its interval."""
    figure = canvas.canvas(7.5, 0.7 + 0.35 * len(differences), title, f"{note} Lines are 95% paired intervals.")
    ax = figure.subplots()
    for row, difference in enumerate(differences.values()):
        ax.plot([100 * end for end in difference.ci], [row, row], color=COLOURS[0], linewidth=1.4)
        ax.plot(100 * difference.value, row, **_STYLES["model"])
        canvas.margin_text(ax, row, f"{100 * difference.value:+.1f}  (p = {difference.p_value:.4f})")
    reach = 110 * max(0.01, *(abs(end) for difference in differences.values() for end in difference.ci))
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.set_xlim(-reach, reach)
    ax.set_xlabel("← B is better      A minus B, in points      A is better →", size=TEXT, color=INK)
    canvas.name_rows(ax, list(differences))
    return figure


def plot_costs(named: Mapping[str, Cost], title: str) -> Figure:
    """A bar for each cost."""
    costs = named.values()
    note = "The dark part is the cost of the prompts. The whole bar assumes that every reply reaches its token limit."
    if any(cost.approximate for cost in costs):
        note += " Token counts are approximate, so the whole bar is far above the real cost."
    figure = canvas.canvas(7.5, 0.6 + 0.3 * len(costs), title, note)
    ax = figure.subplots()
    rows = range(len(costs))
    ax.barh(rows, [cost.max_cost_usd for cost in costs], height=0.62, color="#b3d4e8")
    ax.barh(rows, [cost.input_cost_usd for cost in costs], height=0.62, color=COLOURS[0])
    for row, cost in enumerate(costs):
        canvas.margin_text(ax, row, plain(f"{dollars(cost.input_cost_usd)} to {dollars(cost.max_cost_usd)}"))
    canvas.name_rows(ax, [plain(name, 40) for name in named])
    ax.set_xlim(left=0)
    ax.set_xlabel("US dollars", size=TEXT, color=INK)
    return figure


def _note(caveat: str, *, has_published: bool) -> str:
    sentences = [_INTERVALS]
    if caveat:
        sentences.append(caveat)
    if has_published:
        sentences.append(PUBLISHED_NOTE)
    return " ".join(sentences)


def _mark(ax: Any, entry: Entry, metric: str, row: float, style: dict[str, Any]) -> Any:
    if metric not in entry.values:
        return None
    if interval := entry.intervals.get(metric):
        ax.plot([100 * end for end in interval], [row, row], color=style["color"], linewidth=1.4)
    return ax.plot(100 * entry.values[metric], row, linestyle="", markersize=5, clip_on=False, zorder=3, **style)[0]


def styles_of(tasks: Sequence[Standings]) -> Styles:
    """Return a style for each system of these tasks. Pass it to every plot of them, so that their markers agree."""
    return series([system for task in tasks for system in task.runs])


def series(names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """A colour and a shape for each name."""
    return {
        name: {"color": COLOURS[i % len(COLOURS)], "marker": SHAPES[i % len(SHAPES)]}
        for i, name in enumerate(dict.fromkeys(names))
    }


def caveats(tasks: Sequence[Standings]) -> str:
    """Return the caveats to print on a plot, so that they stay with it when it is pasted elsewhere."""
    runs = [run for task in tasks for run in task.runs.values()]
    sentences = []
    matchers = [run.matcher for run in runs if run.record.method != "trained" and run.task.labels]
    if matchers:
        sentences.append(f"Answers are matched to labels by the {matchers[0]} matcher.")
    marks = dict.fromkeys(mark for task in tasks for system in task.runs for mark in task.marks(system))
    for mark in marks:
        sentences.append(f"At least one run is {mark}.")
    if any(run.record.data.is_sample for run in runs):
        sentences.append(notes.SAMPLE)
    return " ".join(sentences)
