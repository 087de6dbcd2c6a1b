"""`lexeval audit`."""

import argparse

from lexeval.classification.options import AuditOptions
from lexeval.cli import flags, given
from lexeval.cli.output import show


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("runs", nargs="+", metavar="RUN", help="runs of one task, or a study")
    given.add_task(parser)
    flags.add_json(parser)
    flags.add_options(parser, AuditOptions)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from lexeval.labelling.audit import audit

    chosen = flags.values(args, AuditOptions)
    found = audit(given.runs(chosen.pop("runs"), args.task), **chosen)
    if "output" not in chosen:
        found.save(found.usual_name)
    show(found, args.json)
    return 0
