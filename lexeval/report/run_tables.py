"""The tables of one run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from lexeval._support.display import Table, percent
from lexeval.report import notes, trust
from lexeval.results.record import Record
from lexeval.results.result import Result
from lexeval.scoring import published
from lexeval.scoring.measure import Scores

CONFUSIONS = 10
INTERVALS = "Percent, with 95% intervals."


def score_row(name: str, scores: Scores, metrics: Iterable[str]) -> list[str]:
    """A system's scores with their intervals."""
    return [name, *(percent(scores.values[metric], scores.intervals[metric]) for metric in metrics)]


def published_rows(figures: Mapping[str, Mapping[str, float]], metrics: Iterable[str]) -> list[list[str]]:
    """Published figures, as far as there are any for these metrics."""
    return [[f"{name} (published)", *(percent(own.get(metric)) for metric in metrics)] for name, own in figures.items()]


def pair(scores: Scores | None) -> str:
    """Micro- and macro-F1 as `70.1 / 56.7`."""
    return f"{percent(scores.micro_f1)} / {percent(scores.macro_f1)}" if scores else ""


def mean_pair(scores: Sequence[Scores | None], kind: str) -> str:
    """The same for a mean over tasks, or nothing if one is missing."""
    if not all(scores):
        return ""
    return " / ".join(
        percent(published.means([getattr(s, f1) for s in scores])[kind]) for f1 in ("micro_f1", "macro_f1")
    )


def printed(figures: tuple[float, float] | None) -> str:
    """A published pair."""
    return f"{figures[0]:.1f} / {figures[1]:.1f}" if figures else ""


def rows_title(record: Record) -> str:
    """Which rows a run is on."""
    data, n = record.data, len(record.data.row_ids)
    part = f"{n:,} examples" if data.rows == n else f"{n:,} of {data.rows:,} examples"
    origin = "the sample" if data.is_sample else data.origin
    return f"{part} from {origin}" if origin else part


def run_tables(run: Result, *, details: bool) -> list[Table]:
    """The run beside the baselines and the published figures; with `details`, its labels and confusions too."""
    title = f"{run.task.title}: {rows_title(run.record)}" + ("" if run.complete else " (partial)")
    metrics, said = run.metrics, [f"Warning: {warning}" for warning in notes.warnings(run)] + notes.cost([run])
    said += [f"Saved in {run.folder}"] if run.folder else []
    if not run.is_scored:
        return [Table(title, ["", *metrics.values()], [], said)]
    name = f"{run.name}, ranked" if run.record.method == "ranked" else run.name
    trained = run.record.method == "trained"
    systems = [(name if trained else f"{name} ({matcher})", scores) for matcher, scores in run.by_matcher.items()]
    systems[1:1] = [(f"  on {scores.n:,} {kind} documents", scores) for kind, scores in run.by_truncation.items()]
    rows = [score_row(*each, metrics) for each in (*systems, *run.baselines.items())]
    said = [INTERVALS, *notes.facts(run), *run.basis(), *said]
    main = Table(title, ["", *metrics.values()], rows + published_rows(run.published, metrics), said)
    return [main, *trust.tables(run), *(detail_tables(run) if details else ())]


def detail_tables(run: Result) -> list[Table]:
    """The scores of each label that occurs, and the commonest confusions."""
    labels = [
        (s.label, percent(s.precision), percent(s.recall), percent(s.f1, s.f1_ci), f"{s.support:,}", f"{s.predicted:,}")
        for s in sorted(run.labels, key=lambda s: -s.support)
        if s.support or s.predicted
    ]
    confusions = [(*names, f"{count:,}") for names, count in run.marks().confusions().most_common(CONFUSIONS)]
    return [
        Table("Labels", ("Label", "Precision", "Recall", "F1", "Support", "Predicted"), labels),
        Table(
            "Commonest confusions", ("Gold", "Predicted", "Examples"), confusions, [] if confusions else ["None."], 2
        ),
    ]
