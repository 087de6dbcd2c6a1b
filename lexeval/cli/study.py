"""`lexeval study`."""

import argparse
import sys

from lexeval.cli import flags
from lexeval.cli.output import BELOW_THE_BAR, say, show, show_run
from lexeval.studies.options import StudyOptions


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    tasks = "any task of `eval`, tax, tax:cfr, tax:usc or contracts; or a study's TOML file"
    parser.add_argument("task", nargs="+", metavar="TASK", help=tasks)
    flags.add_json(parser)
    parser.add_argument("--details", action="store_true", help="add a table for each task")
    bar = "exit with 4 if the best arm's score is below this, such as 0.8"
    parser.add_argument("--fail-under", type=flags.share, metavar="SHARE", help=bar)
    bar = "find the cheapest arm that is shown to reach this score"
    parser.add_argument("--at-least", type=flags.share, metavar="SHARE", default=argparse.SUPPRESS, help=bar)
    flags.add_options(parser, StudyOptions, leave_out=["name", "at_least"])
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from lexeval.studies.api import studied
    from lexeval.studies.result import StudyResult

    given = flags.values(args, StudyOptions)
    given |= {"ask_file": _ask_file} if "ask_budget" in given else {}
    result = studied(StudyOptions.of(given), lambda estimate: say(f"{estimate!r}\n"))
    if not isinstance(result, StudyResult):
        show(result, args.json)
        return 0
    show_run(result, as_json=args.json, details=args.details)
    best = result.findings.scores.get(result.best or "")
    if args.fail_under is None or (best and best.value >= args.fail_under - 1e-12):
        return 0
    say(f"The best score is {best.value if best else 0:.4f}, which is below --fail-under {args.fail_under:g}.")
    return BELOW_THE_BAR


def _ask_file(doubt: str) -> bool:
    say(f"{doubt} Go on? [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")
