"""Results go to standard output, and everything else to standard error."""

from __future__ import annotations

import json
import sys
from typing import TYPE_CHECKING, Any

from lexeval.errors import StoppedError

if TYPE_CHECKING:
    from lexeval._support.display import Displayable

BELOW_THE_BAR = 4


def say(text: str) -> None:
    """Tell the person at the terminal."""
    from lexeval._support.display import printable

    print(printable(text), file=sys.stderr)


def print_json(value: Any) -> None:
    """Print one JSON value on one line."""
    print(json.dumps(value))


def show(shown: Displayable, as_json: bool) -> None:
    """Print a result as JSON or as its tables."""
    print(json.dumps(shown.to_json()) if as_json else repr(shown))


def show_run(run: Any, *, as_json: bool, details: bool = False, bar: float | None = None, **more: Any) -> int:
    """Print a run or a group of runs, and give the exit code. Someone who pipes the JSON still sees its warnings."""
    if as_json:
        print_json({**run.to_json(), **more})
        for warning in run.warnings:
            say(f"warning: {warning}")
    else:
        print("\n\n".join(table.text() for table in run.tables(details=details)))
    if run.stopped:
        raise run.stopped
    return 0 if bar is None else _against(run, bar)


def _against(result: Any, bar: float) -> int:
    """A group is held to the mean of its runs' scores. An unfinished run clears no bar."""
    runs = getattr(result, "runs", [result])
    if not result.complete:
        raise StoppedError("the run is not complete, so it cannot be held to --fail-under. Finish it first.")
    score = sum(run.scores.values[run.main_metric] for run in runs) / len(runs)
    if score < bar - 1e-12:
        say(f"{runs[0].metrics[runs[0].main_metric]} is {score:.4f}, which is below --fail-under {bar:g}.")
        return BELOW_THE_BAR
    return 0
