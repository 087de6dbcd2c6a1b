"""Compare, plot and report runs of any suite."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexeval.errors import InputError, unknown
from lexeval.options import Options, option, takes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from lexeval.report.comparison import Comparison
    from lexeval.report.summary import Report
    from lexeval.results.loading import RunLike, RunsLike


@dataclass(frozen=True)
class ReportOptions(Options):
    """The report."""

    runs: RunsLike
    out: str | PathLike[str] | None = option(
        None, "the file to write, ending in .html, .md, .tex or .csv (default: report.html)", "FILE", short="-o"
    )
    format: str | None = option(None, "the format: html, markdown, latex or csv (default: from --out)")
    matcher: str | None = option(None, "score all runs with this matcher (default: that of the first run)")
    margin: float | None = option(
        None, "how much worse a cheaper run may be, and still be recommended (default: 0.02)", "SHARE", most=1
    )
    title: str = option("lexeval report", "the page's heading", "TEXT")
    plots: str | PathLike[str] | None = option(None, "also save the main plots in this folder, as PDF and PNG", "DIR")
    only: str | None = option(
        None, "write one table or figure, such as results, contrasts or cost-plot; a wrong name lists them all", "NAME"
    )
    examples: bool = option(True, "include documents and answers in the page")


@takes(ReportOptions)
def write_report(options: ReportOptions) -> Report:
    """Write a report as one HTML page, or as Markdown, LaTeX or CSV.

    `runs` may be runs, groups of runs, or their folders. The returned `Report` has the tables and the file's `path`.
    """
    from lexeval.report import page
    from lexeval.report.standings import standings
    from lexeval.report.summary import Report
    from lexeval.results.leaderboard import DEFAULT_MARGIN
    from lexeval.results.loading import all_runs, opened

    # The formats that `only` allows depend on what it names, so they are checked once the runs are open.
    path, format = page.target(options.out, options.format) if options.only is None else (Path(), "")
    results = opened(options.runs)
    runs = all_runs(results)
    tasks = standings(runs, options.matcher)
    studies: list[Any] = [each for each in results if hasattr(each, "verdict")]
    # A study's conclusion holds for its own matcher, so it is left out if the report uses another.
    same = [each for each in studies if all(options.matcher in (None, run.matcher) for run in each.runs)]
    margin = options.margin
    if margin is None:
        margin = min((each.leaderboard.margin for each in studies), default=DEFAULT_MARGIN)
    # Beside other runs, a study's arms are ranked with them, so that the report has one decision.
    one_study = len(same) == 1 and len(runs) == len(all_runs(same))
    summaries = []
    if one_study:
        study = same[0].with_margin(margin)
        same = [study]
        summaries.append(study)
    boards = [each.leaderboard for each in same]
    holds_text = format == "html" and options.examples
    report = Report(options.title, tasks, path, holds_text, summaries, one_study, margin, boards)
    if options.only is not None:
        return page.write_only(report, options.only, options.out, options.format, plots=options.plots)
    return page.write(report, format, plots=options.plots)


def compare(a: RunLike, b: RunLike, *, matcher: str | None = None) -> Comparison:
    """Test whether the scores of two runs of one task differ, on the examples that both have.

    Args:
        a: A run, or its folder.
        b: The run to compare it with, or its folder.
        matcher: The matcher that scores both runs. The default is that of `a`.

    Returns:
        The differences (`a` minus `b`), with their intervals and p-values.
    """
    from lexeval.report.comparison import comparison
    from lexeval.results.loading import one_run

    return comparison(one_run(a), one_run(b), matcher)


def plot_runs(runs: RunsLike, kind: str = "scores", *, matcher: str | None = None) -> Figure:
    """Plot several runs together, and return the Matplotlib figure.

    Args:
        runs: Runs, groups of runs, or their folders.
        kind: "scores" for their scores beside the baselines, or "cost" for their cost against their score.
        matcher: The matcher that scores all the runs. The default is that of the first run.
    """
    from lexeval.report.cost_plot import plot_cost
    from lexeval.report.plots import plot_standings, styles_of
    from lexeval.report.ranking import rank_overall, rank_tasks
    from lexeval.report.standings import MOST_TASKS, standings
    from lexeval.results.loading import all_runs

    if kind not in ("scores", "cost"):
        raise InputError(unknown("plot", kind, ("scores", "cost")))
    tasks = standings(all_runs(runs), matcher)
    if kind == "scores":
        return plot_standings(tasks)
    overall = rank_overall(tasks)
    decisions = [overall] if overall else []
    if not overall or len(tasks) <= MOST_TASKS:
        decisions += [rank_tasks([task]) for task in tasks]
    return plot_cost(decisions, styles_of(tasks))
