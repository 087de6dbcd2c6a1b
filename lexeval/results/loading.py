"""Open the runs that are stored in folders."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from lexeval import suites
from lexeval.errors import DataError, InputError
from lexeval.results.group import RunGroup
from lexeval.results.record import RECORD, GroupRecord, Record, read_record
from lexeval.results.run import Run

RunLike = Run | RunGroup[Any] | str | PathLike[str]
RunsLike = RunLike | Iterable[RunLike]


def load_run(path: str | PathLike[str], *, matcher: str | None = None) -> Run | Any:
    """Open a stored run or group of runs, of any suite, whether or not it is finished. This sends no request.

    Args:
        path: The folder of the run or the group.
        matcher: Score the answers with this matcher, in place of the one that the run used.
    """
    folder = Path(path).expanduser()
    record = read_record(folder)
    if _is_unlabelled(record):
        raise DataError(f"{folder} holds answers about unlabelled texts, with no gold to score. Use a run of `eval`.")
    if record.suite not in suites.SUITES:
        raise DataError(f"{folder} is a run of an unknown kind, {record.suite!r}. Upgrade lexeval.")
    kind = suites.run_class(record.suite)
    if isinstance(record, Record):
        run = kind.read(folder, record)
        return run.rescore(matcher) if matcher else run
    group = kind.read(folder, record, one_run)
    if matcher:
        group.runs = [run.rescore(matcher) for run in group.runs]
    return group


def one_run(run: RunLike) -> Run:
    """Return the run, or open it if it is a folder. A group of runs is refused."""
    result = run if isinstance(run, Run | RunGroup) else load_run(run)
    if isinstance(result, RunGroup):
        example = f", such as {result.runs[0].folder}" if result.runs else ""
        raise InputError(f"{result.folder or 'this group'} holds several runs. Name one{example}.")
    return result


def opened(runs: RunsLike) -> list[Run | RunGroup[Any]]:
    """Return the runs and groups, opening those that are folders. A folder of run folders stands for all of them."""
    arguments = [runs] if isinstance(runs, Run | RunGroup | str | PathLike) else list(runs)
    if not arguments:
        raise InputError("no run was given. Pass at least one run, or its folder.")
    results: list[Run | RunGroup[Any]] = []
    for argument in arguments:
        if isinstance(argument, Run | RunGroup):
            results.append(argument)
        elif isinstance(argument, str | PathLike):
            results += _runs_in(Path(argument).expanduser())
        else:
            raise InputError(f"a {type(argument).__name__} is not a run. Pass runs, or their folders.")
    return results


def all_runs(runs: RunsLike) -> list[Run]:
    """Return each run once. A group stands for its runs."""
    distinct: dict[object, Run] = {}
    for result in opened(runs):
        members = result.runs if isinstance(result, RunGroup) else [result]
        for run in members:
            identity = (run.folder.resolve(), run.record.created) if run.folder else id(run)
            distinct[identity] = run
    return list(distinct.values())


def _runs_in(folder: Path) -> list[Run | Any]:
    if (folder / RECORD).exists():
        return [load_run(folder)]
    inside = sorted(path.parent for path in (*folder.glob(f"*/{RECORD}"), *folder.glob(f"*/*/{RECORD}")))
    inside = [path for path in inside if path.parent not in inside]  # A group brings its own runs.
    scored = [path for path in inside if not _is_unlabelled(read_record(path))]
    return [load_run(path) for path in scored or [folder]]  # with no run inside, `load_run` gives the error


def _is_unlabelled(record: Record | GroupRecord) -> bool:
    return record.data.unlabelled if isinstance(record, Record) else record.suite == "classify"
