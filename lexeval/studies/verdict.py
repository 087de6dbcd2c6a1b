"""A study's decision in words, and its tables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from statistics import fmean

from lexeval._support.display import Table, percent
from lexeval.models.prices import dollars
from lexeval.report.comparison import difference_cells
from lexeval.report.decision import cost_cell, filled, seconds_cell
from lexeval.scoring.metrics import METRICS
from lexeval.studies.findings import Findings

_NAMED = 5


def sentences(findings: Findings) -> list[str]:
    """The answer to what was asked."""
    if findings.best is None:
        return ["No arm has answers to score yet."]
    lines = _bar(findings) + (_lead(findings) if findings.record.race or not findings.bar else [])
    paid = [run for name in findings.names for run in findings.of(name) if run.record.method != "trained"]
    if (findings.record.race or findings.bar) and (full := sum(run.n for run in paid)):
        asked = sum(run.answered for run in paid)
        lines.append(f"The study needed {asked:,} of the {full:,} possible answers ({asked / full:.0%}).")
    return lines


def table(findings: Findings, title: str, notes: Sequence[str] = ()) -> Table:
    """A row for each arm, the best first."""
    columns: dict[str, Callable[[str], str]] = {
        "": lambda name: name,
        "Rows": lambda name: _rows(findings, name),
        score_title(findings): lambda name: _score(findings, name),
        "From the best": lambda name: _gap(findings, name),
        "p": lambda name: _p_value(findings, name),
        "Cost of 1,000": lambda name: cost_cell(findings.costs.get(name)),
        "Latency": lambda name: seconds_cell(latency(findings, name)),
        "Standing": lambda name: _standing(findings, name),
    }
    rows = [[cell(name) for cell in columns.values()] for name in findings.ranked]
    return filled(Table(title, list(columns), rows, notes))


def score_title(findings: Findings) -> str:
    """Such as `Micro-F1`, or `Mean micro-F1`."""
    metric = _metric(findings)
    return f"Mean {metric}" if len(findings.runs) > 1 else metric[0].upper() + metric[1:]


def by_task(findings: Findings) -> Table:
    """Each arm's score on each task. Whichever there are fewer of goes across."""
    names = list(dict.fromkeys([*findings.ranked, *(name for runs in findings.runs.values() for name in runs)]))
    grid = [["", *names]]
    for task, runs in findings.runs.items():
        scores = {name: run.scores.values[findings.metrics[task]] for name, run in runs.items() if run.is_scored}
        grid.append([task, *(percent(scores.get(name)) for name in names)])
    header, *rows = grid if len(grid) > len(names) + 1 else zip(*grid, strict=True)
    return Table(f"By task: {_metric(findings)}", header, rows)


def method(findings: Findings) -> list[str]:
    """How to read the table."""
    lines = ["Scores are percentages with 95% intervals. Costs are for 1,000 documents, without the cache."]
    if findings.gaps:
        lines.append("Differences are paired, and their intervals and p-values are corrected for the number of arms.")
    if len(findings.runs) > 1:
        lines.append("Each task has the same weight in a mean. Its interval applies to these tasks only.")
    if not all(run.complete for name in findings.names for run in findings.of(name)):
        lines.append("A partial score uses the arm's own rows. A difference uses the rows that both arms have.")
    if findings.record.race or findings.bar:
        lines.append(
            "Rely on the Standing column. It uses an anytime-valid sequential test, so checking after every round "
            "does not raise its error rate. The intervals have no such protection."
        )
    return lines


def latency(findings: Findings, name: str) -> float | None:
    """The mean over the tasks of the median seconds for an answer."""
    known = [run.latency for run in findings.of(name) if run.latency is not None]
    return fmean(known) if known else None


def _lead(findings: Findings) -> list[str]:
    best, tied = str(findings.best), findings.tied
    figures = _figures(findings, best)
    if not findings.gaps:
        return [f"{best} scores {figures}."]
    if not tied:
        rest = "" if len(findings.scores) == len(findings.names) else " that has answers"
        return [f"The best is {best}: {figures}. Every other arm{rest} is shown to be behind it."]
    lines = [f"{best} leads with {figures}, but it is not significantly better than {_listed(tied)}."]
    cheapest = min((best, *tied), key=lambda name: findings.costs.get(name, float("inf")))
    if cost_cell(findings.costs.get(cheapest)) == cost_cell(findings.costs.get(best)):
        return lines
    return [*lines, f"The cheapest of them is {cheapest}: {_figures(findings, cheapest)}."]


def _bar(findings: Findings) -> list[str]:
    if not (outcome := findings.bar):
        return []
    bar = percent(findings.record.at_least)
    if outcome.cheapest:
        figures = _figures(findings, outcome.cheapest)
        lines = [f"The cheapest arm that is shown to reach {bar} is {outcome.cheapest}: {figures}."]
    else:
        lines = [f"No arm is shown to reach {bar}." + ("" if outcome.open else " Every one is shown to be below it.")]
    for name in [name for name in outcome.open if name in findings.scores][:_NAMED]:
        more, cheaper = outcome.arms[name].more_rows, "cheaper and " if outcome.cheapest else ""
        side = "reach it" if findings.scores[name].value >= (findings.record.at_least or 0) else "fall short"
        need = (
            f"about {more:,} more rows at its score would show it to {side}"
            if more
            else "a million more rows would not settle it"
        )
        lines.append(f"{name} is {cheaper}undecided: {need}.")
    return lines


def _figures(findings: Findings, name: str) -> str:
    usd, mean = findings.costs.get(name), "mean " if len(findings.runs) > 1 else ""
    cost = "" if usd is None else f", at {dollars(usd)} for 1,000 documents" if usd else ", at no cost"
    return f"{mean}{_metric(findings)} {_score(findings, name)}{cost}"


def _metric(findings: Findings) -> str:
    titles = dict.fromkeys(METRICS[metric].title for metric in findings.metrics.values())
    return " or ".join(title[0].lower() + title[1:] for title in titles)


def _listed(names: Sequence[str]) -> str:
    rest = f", and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ("; " if any("," in name for name in names) else ", ").join(names[:_NAMED]) + rest


def _rows(findings: Findings, name: str) -> str:
    runs = findings.of(name)
    return f"{sum(run.answered for run in runs):,}" + ("" if all(run.complete for run in runs) else " (partial)")


def _score(findings: Findings, name: str) -> str:
    score = findings.scores.get(name)
    return percent(score.value, score.ci) if score else ""


def _gap(findings: Findings, name: str) -> str:
    gap = findings.gaps.get(name)
    return difference_cells(gap)[0] if gap else ""


def _p_value(findings: Findings, name: str) -> str:
    gap = findings.gaps.get(name)
    return "" if not gap else "<0.001" if gap.p_value < 0.001 else f"{gap.p_value:.3f}"


def _standing(findings: Findings, name: str) -> str:
    if name not in findings.scores:
        return "no answers"
    lines: list[str] = []
    if outcome := findings.bar:
        lines.append("cheapest to reach" if name == outcome.cheapest else outcome.arms[name].status)
    if name in findings.dropped:
        lines.append("dropped")
    elif findings.gaps and (findings.record.race or not outcome):
        lines.append("best" if name == findings.best else "tied" if name in findings.tied else "behind")
    return ", ".join(lines)
