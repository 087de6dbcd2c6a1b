"""`lexeval pick`."""

import argparse
from pathlib import Path

from lexeval.classification.options import PickOptions
from lexeval.cli import flags
from lexeval.cli.output import say, show


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument(
        "texts", type=Path, metavar="FILE_OR_FOLDER", help="a table of texts, or PDF, Word, HTML or text documents"
    )
    parser.add_argument(
        "--for",
        dest="purpose",
        type=str.lower,
        choices=["measuring"],
        default=argparse.SUPPRESS,
        help="what the labels are for (default: measuring, which draws a random sample)",
    )
    flags.add_json(parser)
    flags.add_options(parser, PickOptions, leave_out=["purpose"])
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from lexeval.labelling.corpus import sheet_beside
    from lexeval.labelling.picking import pick

    given = flags.values(args, PickOptions)
    given.setdefault("output", sheet_beside(args.texts, "sample"))
    sample = pick(**given)
    show(sample, args.json)
    if args.json:
        for warning in sample.warnings:
            say(f"warning: {warning}")
    return 0
