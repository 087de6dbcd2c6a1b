"""Results go to standard output, and everything else to standard error."""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from lexeval.errors import StoppedError

if TYPE_CHECKING:
    from lexeval._support.display import Displayable

EXIT_BAD_INPUT = 2
EXIT_STOPPED = 3
EXIT_SCORE_TOO_LOW = 4


def say(text: str) -> None:
    """Print a message to standard error."""
    from lexeval._support.display import printable

    print(printable(text), file=sys.stderr)


def print_json(value: Any) -> None:
    """Print one JSON value on one line."""
    print(json.dumps(value))


def show(result: Displayable, as_json: bool) -> None:
    """Print a result as JSON or as tables."""
    if as_json:
        print_json(result.to_json())
    else:
        print(repr(result))


def show_with_warnings(result: Any, as_json: bool) -> None:
    """Print a result that has warnings. Its tables include them, but beside JSON they go to standard error."""
    show(result, as_json)
    if as_json:
        _say_warnings(result)


def show_run(
    run: Any,
    *,
    as_json: bool,
    details: bool = False,
    fail_under: float | None = None,
    extra_json: Mapping[str, Any] | None = None,
) -> int:
    """Print a run or a group of runs, and return the exit code. If the run stopped early, raise the cause."""
    if as_json:
        print_json({**run.to_json(), **(extra_json or {})})
        _say_warnings(run)
    else:
        print("\n\n".join(table.text() for table in run.tables(details=details)))
    if run.stopped:
        raise run.stopped
    if fail_under is None:
        return 0
    if not run.complete:
        raise StoppedError("the run is not complete, so --fail-under cannot be checked. Finish the run first.")
    runs = getattr(run, "runs", [run])
    mean_score = sum(each.scores.values[each.main_metric] for each in runs) / len(runs)
    return check_score(runs[0].metrics[runs[0].main_metric], mean_score, fail_under)


def check_score(name: str, score: float, fail_under: float) -> int:
    """Return the exit code for a score under `--fail-under`, and say so if the score is too low."""
    if score < fail_under - 1e-12:
        say(f"{name} is {score:.4f}, which is below --fail-under {fail_under:g}.")
        return EXIT_SCORE_TOO_LOW
    return 0


def _say_warnings(result: Any) -> None:
    for warning in result.warnings:
        say(f"warning: {warning}")
