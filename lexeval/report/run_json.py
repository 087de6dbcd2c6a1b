"""A run of any suite as `--json` prints it."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from lexeval.report import notes
from lexeval.report.run_tables import CONFUSIONS
from lexeval.results.result import Result
from lexeval.results.trust import trust_of
from lexeval.scoring.metrics import applicable


def run_json(run: Result) -> dict[str, Any]:
    """Scores are null until something is answered."""
    record, marks = run.record, run.marks()
    unscored = dict.fromkeys(name + ending for name in applicable(record.task.kind) for ending in ("", "_ci"))
    result = {
        "task": record.task.name,
        "model": run.name,
        "method": record.method,
        **(run.scores.to_json() if run.is_scored else unscored),
        "n": run.n,
        "answered": run.answered,
        "scored": len(marks.places),
        "complete": run.complete,
        "outcomes": dict(run.outcomes),
        "answers_cut": run.answers_cut,
        "truncated": sum(run.truncated),
        "cost_usd": run.cost_usd,
        "cost_usd_per_1000": run.cost_usd_per_1000,
        "latency": run.latency,
        "spend": asdict(run.spend),
        "run_dir": run.folder and str(run.folder),
        "is_sample": record.data.is_sample,
        "stopped": run.stopped and str(run.stopped),
        "warnings": notes.warnings(run),
    }
    if run.is_scored:
        ranges = {name: list(marks.doubt_range(name)) for name in run.metrics}
        result |= {"read": marks.read, "doubtful": sum(marks.doubtful), "doubt_range": ranges}
    if record.target_accuracy:
        result |= {"target_accuracy": record.target_accuracy, "threshold": None, "coverage": 0.0}
    if trust := trust_of(run):
        result |= {
            "calibration_error": trust.calibration.error,
            **(trust.guarantee.to_json() if trust.guarantee else {}),
        }
    if not (run.is_scored and marks.columns):
        return result
    groups = {"matchers": run.by_matcher, "baselines": run.baselines, "by_truncation": run.by_truncation}
    confusions = marks.confusions().most_common(CONFUSIONS)
    return {
        **result,
        **{name: {key: scores.to_json() for key, scores in group.items()} for name, group in groups.items()},
        "repeats": run.spread and run.spread.to_json(),
        "labels": list(map(asdict, run.labels)),
        "confusions": [{"gold": gold, "predicted": given, "count": count} for (gold, given), count in confusions],
    }
