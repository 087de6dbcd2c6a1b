"""The function behind each command. Each imports what it needs when it runs, so that `--help` is instant."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lexeval.cli import flags
from lexeval.cli.output import EXIT_SCORE_TOO_LOW, check_score, print_json, say, show, show_run, show_with_warnings
from lexeval.errors import InputError


def prompts(args: Namespace) -> int:
    """Run `lexeval prompts`."""
    from lexeval.classification.evaluate import preview
    from lexeval.classification.options import PreviewOptions

    rows = preview(**flags.values(args, PreviewOptions))
    for row in rows:
        print_json(row)
    truncated = sum(row["truncated"] for row in rows)
    if truncated:
        say(f"{truncated:,} of {len(rows):,} documents were truncated. Raise --context to send more of them.")
    return 0


def estimate(args: Namespace) -> int:
    """Run `lexeval estimate`."""
    from lexeval.classification.evaluate import estimate
    from lexeval.classification.options import EstimateOptions

    show(estimate(**flags.values(args, EstimateOptions)), args.json)
    return 0


def evaluate(args: Namespace) -> int:
    """Run `lexeval eval`."""
    from lexeval.classification.evaluate import evaluated
    from lexeval.classification.options import EvalOptions

    run = evaluated(EvalOptions(**flags.values(args, EvalOptions)))
    return show_run(run, as_json=args.json, details=args.details, fail_under=args.fail_under)


def study(args: Namespace) -> int:
    """Run `lexeval study`."""
    from lexeval.studies.api import studied
    from lexeval.studies.options import StudyOptions
    from lexeval.studies.result import StudyResult

    keywords = flags.values(args, StudyOptions)
    if flags.is_interactive():
        keywords["ask_file"] = _confirm
    result = studied(StudyOptions.of(keywords), lambda estimate: say(f"{estimate!r}\n"))
    if not isinstance(result, StudyResult):
        show(result, args.json)
        return 0
    show_run(result, as_json=args.json, details=args.details)
    if args.fail_under is None:
        return 0
    best = result.leaderboard.scores.get(result.best or "")
    if best is None:
        say(f"No arm has a score, so none reaches --fail-under {args.fail_under:g}.")
        return EXIT_SCORE_TOO_LOW
    return check_score("The best score", best.value, args.fail_under)


def score(args: Namespace) -> int:
    """Run `lexeval score`."""
    from lexeval.classification.options import ScoreOptions
    from lexeval.classification.run import ClassificationRun
    from lexeval.classification.score import rescored

    run = rescored(ScoreOptions(**flags.values(args, ScoreOptions)))
    extra_json = {}
    if args.json and isinstance(run, ClassificationRun):
        extra_json["predictions"] = run.predictions
    return show_run(run, as_json=args.json, details=args.details, fail_under=args.fail_under, extra_json=extra_json)


def baselines(args: Namespace) -> int:
    """Run `lexeval baselines`."""
    from lexeval.classification.baselines import baselines
    from lexeval.classification.options import BaselineOptions

    show_with_warnings(baselines(**flags.values(args, BaselineOptions)), args.json)
    return 0


def compare(args: Namespace) -> int:
    """Run `lexeval compare`."""
    from lexeval import compare

    first, second = _given_runs([args.a, args.b], args.task)
    comparison = compare(first, second, matcher=args.matcher)
    show(comparison, args.json)
    if args.fail_on_drop and comparison.dropped:
        say(f"{comparison.a.name} (A) is significantly below {comparison.b.name} (B).")
        return EXIT_SCORE_TOO_LOW
    return 0


def report(args: Namespace) -> int:
    """Run `lexeval report`."""
    from lexeval.report.api import ReportOptions, write_report

    keywords = flags.values(args, ReportOptions)
    keywords["runs"] = _given_runs(args.runs, args.task)
    written = write_report(**keywords)
    show(written, args.json)
    if "plots" in args and "only" not in args:
        say(f"Wrote {written.path}, and the plots in {args.plots}")
    else:
        say(f"Wrote {written.path}")
    if written.holds_text:
        say("The report contains documents, prompts and answers. To share it without them, add --no-examples.")
    return 0


def pick(args: Namespace) -> int:
    """Run `lexeval pick`."""
    from lexeval.classification.options import PickOptions
    from lexeval.labelling.corpus import sheet_beside
    from lexeval.labelling.picking import pick

    keywords = flags.values(args, PickOptions)
    role = "training" if keywords.get("purpose") == "training" else "sample"
    keywords.setdefault("output", sheet_beside(args.texts, role))
    show_with_warnings(pick(**keywords), args.json)
    return 0


def classify(args: Namespace) -> int:
    """Run `lexeval classify`."""
    from lexeval.classification.options import ClassifyOptions
    from lexeval.labelling.classified import Classified
    from lexeval.labelling.classify import classified
    from lexeval.labelling.corpus import sheet_beside
    from lexeval.tasks.tables import READERS

    keywords = flags.values(args, ClassifyOptions)
    if "output" not in keywords:
        out_is_a_sheet = Path(keywords.get("out", "")).suffix.lower() in READERS
        keywords["output"] = keywords.pop("out") if out_is_a_sheet else sheet_beside(args.texts)
    result = classified(ClassifyOptions(**keywords))
    if not isinstance(result, Classified):
        show(result, args.json)
        return 0
    show_with_warnings(result, args.json)
    if result.stopped:
        raise result.stopped
    return 0


def audit(args: Namespace) -> int:
    """Run `lexeval audit`."""
    from lexeval.classification.options import AuditOptions
    from lexeval.labelling.audit import audit

    keywords = flags.values(args, AuditOptions)
    result = audit(_given_runs(keywords.pop("runs"), args.task), **keywords)
    if "output" not in keywords:
        result.save(result.usual_name)
    show(result, args.json)
    return 0


def paper(args: Namespace) -> int:
    """Run `lexeval paper`."""
    from lexeval.classification.options import PaperOptions
    from lexeval.classification.paper import paper

    show(paper(**flags.values(args, PaperOptions)), args.json)
    return 0


def _given_runs(paths: Sequence[str], task: str | None) -> list[Any]:
    """Return the run folders unchanged or, if there is a task, each folder or file of answers scored on that task."""
    if task:
        from lexeval.classification.score import score

        return [score(task, path) for path in paths]
    for path in paths:
        if Path(path).is_file():
            raise InputError(f"{path} is a file, not a run's folder. If it is a file of answers, add --task TASK.")
    return list(paths)


def _confirm(question: str) -> bool:
    say(f"{question} Continue? [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")
