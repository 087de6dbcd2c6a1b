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
    """The run or group of runs in a folder, of any suite, finished or not, under another matcher if one is named."""
    folder = Path(path).expanduser()
    record = read_record(folder)
    if _is_unlabelled(record):
        raise DataError(f"{folder} holds answers that have no gold to score, as `classify` gives. Use a run of `eval`.")
    if record.suite not in suites.SUITES:
        raise DataError(f"{folder} is a run of an unknown kind, {record.suite!r}. Upgrade lexeval.")
    kind = suites.run_class(record.suite)
    found = kind.read(folder, record, one_run) if isinstance(record, GroupRecord) else kind.read(folder, record)
    if matcher and isinstance(found, RunGroup):
        found.runs = [run.rescore(matcher) for run in found.runs]
    return found.rescore(matcher) if matcher and isinstance(found, Run) else found


def one_run(run: RunLike) -> Run:
    """A run, or the one in a folder."""
    found = run if isinstance(run, Run | RunGroup) else load_run(run)
    if isinstance(found, RunGroup):
        raise InputError(f"{found.folder} holds several runs. Name one, such as {found.runs[0].folder}.")
    return found


def opened(runs: RunsLike) -> list[Run | RunGroup[Any]]:
    """Runs and groups of runs. A folder of run folders stands for all of them."""
    given = [runs] if isinstance(runs, Run | RunGroup | str | PathLike) else list(runs)
    if wrong := [each for each in given if not isinstance(each, Run | RunGroup | str | PathLike)]:
        raise InputError(f"a {type(wrong[0]).__name__} is not a run. Pass runs, or their folders.")
    if not given:
        raise InputError("no run was given. Pass at least one run, or its folder.")
    return [run for each in given for run in ([each] if isinstance(each, Run | RunGroup) else _inside(Path(each)))]


def all_runs(runs: RunsLike) -> list[Run]:
    """Each run once. A group stands for its runs."""
    listed = [run for each in opened(runs) for run in (each.runs if isinstance(each, RunGroup) else [each])]
    return list({(run.folder.resolve(), run.record.created) if run.folder else id(run): run for run in listed}.values())


def _inside(folder: Path) -> list[Run | Any]:
    folder = folder.expanduser()
    inside = [] if (folder / RECORD).exists() else [*folder.glob(f"*/{RECORD}"), *folder.glob(f"*/*/{RECORD}")]
    scored = sorted(each.parent for each in inside if not _is_unlabelled(read_record(each.parent)))
    return [load_run(each) for each in scored or [folder]]


def _is_unlabelled(record: Record | GroupRecord) -> bool:
    return record.data.unlabelled if isinstance(record, Record) else record.suite == "classify"
