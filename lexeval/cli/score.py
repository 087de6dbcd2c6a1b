"""`lexeval score`."""

import argparse

from lexeval.classification.options import ScoreOptions
from lexeval.cli import flags
from lexeval.cli.output import show_run


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    flags.add_task(parser)
    parser.add_argument("answers", metavar="FILE_OR_RUN", help="a run's folder, or a file with prediction and answer")
    flags.add_run(parser, ScoreOptions, leave_out=("pilot", "cache", "generate"))
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from lexeval.classification.run import ClassificationRun
    from lexeval.classification.score import rescored

    run = rescored(ScoreOptions(**flags.values(args, ScoreOptions)))
    more = {"predictions": run.predictions} if args.json and isinstance(run, ClassificationRun) else {}
    return show_run(run, as_json=args.json, details=args.details, bar=args.fail_under, **more)
