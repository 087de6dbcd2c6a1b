"""`lexeval contracts bench`."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from lexeval.cli import flags
from lexeval.cli.output import say, show, show_run
from lexeval.contracts.agent.settings import PYTHON_ONLY
from lexeval.contracts.bench.options import BenchOptions

if TYPE_CHECKING:
    from lexeval.contracts.store.reader import Store


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    parser.add_argument("--estimate", action="store_true", help="show what is left to pay, and send nothing")
    flags.add_run(parser, BenchOptions, leave_out=PYTHON_ONLY)


def run(args: argparse.Namespace, store: Store) -> int:
    """Estimate or run the benchmark."""
    from lexeval.contracts.bench.running import benched, estimate_bench

    given: dict[str, Any] = flags.values(args, BenchOptions) | {"store": store}
    if args.estimate:
        show(estimate_bench(**given), args.json)
        return 0
    result = benched(BenchOptions(**given), lambda estimate: say(f"{estimate!r}\n"))
    return show_run(result, as_json=args.json, bar=args.fail_under)
