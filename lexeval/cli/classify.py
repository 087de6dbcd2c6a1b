"""`lexeval classify`."""

import argparse
from pathlib import Path

from lexeval.classification.options import NOT_FOR_CLASSIFY, ClassifyOptions
from lexeval.cli import flags
from lexeval.cli.output import say, show


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument(
        "texts", type=Path, metavar="FILE_OR_FOLDER", help="a table of texts, or PDF, Word, HTML or text documents"
    )
    flags.add_json(parser)
    flags.add_options(parser, ClassifyOptions, leave_out=NOT_FOR_CLASSIFY)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from lexeval.labelling.classify import classified
    from lexeval.labelling.corpus import sheet_beside
    from lexeval.tasks.tables import READERS

    given = flags.values(args, ClassifyOptions)
    if "output" not in given:
        named = Path(given.get("out", "")).suffix.lower() in READERS
        given["output"] = given.pop("out") if named else sheet_beside(args.texts)
    result = classified(ClassifyOptions(**given))
    show(result, args.json)
    for warning in getattr(result, "warnings", ()) if args.json else ():
        say(f"warning: {warning}")
    if stopped := getattr(result, "stopped", None):
        raise stopped
    return 0
