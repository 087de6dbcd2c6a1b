"""Compare, plot and report runs of any suite."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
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
        None, "ending in .html, .md, .tex or .csv (default: report.html)", "FILE", short="-o"
    )
    format: str | None = option(None, "html, markdown, latex or csv (default: from --out)")
    matcher: str | None = option(None, "read all runs under this one (default: that of the first model's run)")
    title: str = option("lexeval report", "the page's heading", "TEXT")
    plots: str | PathLike[str] | None = option(None, "also save each plot there, as PDF and PNG", "DIR")
    examples: bool = option(True, "put documents and answers in the page")


@takes(ReportOptions)
def write_report(options: ReportOptions) -> Report:
    """Write runs, or those in these folders, as one HTML page, or as Markdown, LaTeX or CSV."""
    from lexeval.report import page
    from lexeval.report.standings import standings
    from lexeval.report.summary import Report, StudySummary
    from lexeval.results.loading import all_runs, opened

    path, format = page.target(options.out, options.format)
    given = opened(options.runs)
    tasks = standings(all_runs(given), options.matcher)
    studies: list[Any] = [each for each in given if hasattr(each, "verdict")]
    # A study decided under its own matcher, so under another its figures would not be the report's.
    same = [each for each in studies if all(options.matcher in (None, run.matcher) for run in each.runs)]
    summaries = [StudySummary(each.verdict, each.summary(), each.best, each.plot) for each in same]
    holds_text, one_study = format == "html" and options.examples, len(same) == len(given) == 1
    report = Report(options.title, tasks, path, holds_text, summaries, one_study)
    page.write(report, format, plots=options.plots)
    return report


def compare(a: RunLike, b: RunLike, *, matcher: str | None = None) -> Comparison:
    """Test whether two runs of one task differ, under one matcher: the one named, or else the first run's."""
    from lexeval.report.comparison import comparison
    from lexeval.results.loading import one_run

    return comparison(one_run(a), one_run(b), matcher)


def plot_runs(runs: RunsLike, kind: str = "scores", *, matcher: str | None = None) -> Figure:
    """Draw runs, or those in these folders: their `scores` beside the baselines, or their `cost` against score."""
    from lexeval.report.cost_plot import plot_cost
    from lexeval.report.decision import across, decide
    from lexeval.report.plots import plot_standings
    from lexeval.report.standings import MOST_TASKS, standings
    from lexeval.results.loading import all_runs

    if kind not in ("scores", "cost"):
        raise InputError(unknown("plot", kind, ("scores", "cost")))
    tasks = standings(all_runs(runs), matcher)
    if kind == "scores":
        return plot_standings(tasks)
    overall = [*filter(None, [across(tasks)])]
    each = () if overall and len(tasks) > MOST_TASKS else tasks
    return plot_cost(overall + [decide([task], list(task.runs)) for task in each])
