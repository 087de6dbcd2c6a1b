"""Find the task, or the group of tasks, that a name or a file stands for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from lexeval.errors import DataError, InputError, unknown
from lexeval.options import flag_name, takes
from lexeval.tasks import legalbench
from lexeval.tasks.examples import Data
from lexeval.tasks.layout import FileOptions
from lexeval.tasks.lexglue import LEXGLUE
from lexeval.tasks.task import Task

TaskLike = str | PathLike[str] | Task


@dataclass(frozen=True)
class _TaskAndLayout(FileOptions):
    task: TaskLike
    data: Data = field(default=None, kw_only=True)


@takes(_TaskAndLayout)
def get_task(options: _TaskAndLayout) -> Task:
    """Return a task: a LexGLUE task by its name, a LegalBench task by `legalbench:<name>`, or a user's file.

    The options that describe a file, such as `text_column`, are refused for a built-in task.
    """
    task = options.task
    layout = options.to(FileOptions)
    name = "" if isinstance(task, Task) else str(task)
    builtin_name = name.lower().replace("-", "_")
    is_legalbench = builtin_name.startswith("legalbench:")
    if name and not is_legalbench and (Path(name).suffix or (builtin_name not in LEXGLUE and Path(name).is_file())):
        return Task.from_file(name, **layout.given)
    if layout.given:
        flag = flag_name(next(iter(layout.given)))
        raise InputError(f"{flag} describes a file of your own. Pass that file in place of the task, or drop {flag}.")
    if isinstance(task, Task):
        return task
    if _is_group(name):
        raise InputError(
            f"{name} is several tasks, and this takes one. Name one, such as ledgar or legalbench:hearsay."
        )
    if is_legalbench:
        return legalbench.legalbench(_bench_name(name), legalbench.checkout(options.data))
    if builtin_name not in LEXGLUE:
        raise InputError(unknown("task", name, LEXGLUE, hint="`lexeval tasks` lists them."))
    return LEXGLUE[builtin_name]


@dataclass(frozen=True, slots=True)
class TaskGroup:
    """The tasks that one name stands for."""

    name: str
    tasks: Sequence[Task]
    skipped: Mapping[str, str] = field(default_factory=dict)
    """Why each of its other tasks cannot be scored, by the task's name."""


def expand(name: TaskLike, data: Data = None, split: str | None = None) -> TaskGroup | None:
    """The tasks of `all`, `legalbench:all` or `legalbench:<category>`; None for anything else."""
    if not isinstance(name, str) or not _is_group(name):
        return None
    if name.lower() == "all":
        return TaskGroup("all", list(LEXGLUE.values()))
    from concurrent.futures import ThreadPoolExecutor

    wanted = _bench_name(name)
    folders = legalbench.checkout(data)
    categories = legalbench.categories()
    all_names = dict.fromkeys([*categories, *sorted(folders or ())])
    names = [each for each in all_names if wanted in ("all", categories.get(each))]
    with ThreadPoolExecutor(1 if folders else 8) as downloads:
        loaded = list(downloads.map(lambda each: _task_or_reason(each, folders, split), names))

    tasks = []
    skipped = {}
    for task_name, task_or_reason in zip(names, loaded, strict=True):
        if isinstance(task_or_reason, Task):
            tasks.append(task_or_reason)
        else:
            skipped[f"legalbench:{task_name}"] = task_or_reason
    if not tasks:
        reason = max(skipped.values(), key=len)
        raise DataError(f"no task of {name} can be scored: {reason.rstrip('.')}. Check --data and --split.")
    return TaskGroup(f"legalbench:{wanted}", tasks, skipped)


def _bench_name(name: str) -> str:
    return name.partition(":")[2].strip().lower()


def _is_group(name: str) -> bool:
    if name.lower().startswith("legalbench:"):
        return _bench_name(name) in ("all", *legalbench.categories().values())
    return name.lower() == "all"


def _task_or_reason(name: str, folders: Mapping[str, Path] | None, split: str | None) -> Task | str:
    """Return a LegalBench task, or the reason why it cannot be scored. A failed download raises an error instead."""
    if legalbench.is_generation(name):
        return "its answers are free text"
    if folders is not None and name not in folders:
        return "--data has no folder with its base_prompt.txt"
    try:
        task = legalbench.legalbench(name, folders)
    except DataError as error:
        return str(error)
    try:
        task.load(split or "test")
    except DataError:
        return f"it has no {split or 'test'} rows" + (" under --data" if folders else "")
    return task
