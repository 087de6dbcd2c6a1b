"""`lexeval tasks`."""

from __future__ import annotations

import argparse
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from lexeval.cli import flags
from lexeval.cli.output import print_json

if TYPE_CHECKING:
    from lexeval._support.display import Table
    from lexeval.tasks import Task, TaskGroup

_KINDS = {"single": "one label", "multi": "any number of labels", "choice": "multiple choice"}


def list_tasks(args: argparse.Namespace) -> int:
    """List the LexGLUE tasks, the tasks of a group, or the labels of one task."""
    from lexeval.tasks import expand, get_task
    from lexeval.tasks.layout import FileOptions

    if args.task in (None, "all"):
        as_json, table = _lexglue_tasks()
    elif group := expand(args.task, args.data):
        as_json, table = _group_tasks(group)
    else:
        as_json, table = _labels(get_task(args.task, data=args.data, **flags.values(args, FileOptions)))
    if args.json:
        print_json(as_json)
    else:
        print(table.text())
    return 0


def _lexglue_tasks() -> tuple[Any, Table]:
    from lexeval._support.display import Table
    from lexeval.prompts.template import built_in
    from lexeval.tasks import LEXGLUE
    from lexeval.tasks.lexglue import LexGlue

    as_json = []
    rows = []
    for task in LEXGLUE.values():
        if not isinstance(task.source, LexGlue):
            continue
        templates = list(built_in(task))
        test_rows = task.source.test_size
        as_json.append(
            {
                "name": task.name,
                "title": task.title,
                "kind": task.kind,
                "labels": [label.name for label in task.labels],
                "test_rows": test_rows,
                "templates": templates,
            }
        )
        rows.append((task.name, _KINDS[task.kind], ", ".join(templates), str(len(task.labels)), f"{test_rows:,}"))
    note = (
        "A task can also be your own labelled file, `all`, `legalbench:NAME` or `legalbench:all`. "
        "To list a task's labels, run `lexeval tasks TASK`."
    )
    return as_json, Table("LexGLUE", ("Task", "Answer", "Templates", "Labels", "Test rows"), rows, [note], left=3)


def _labels(task: Task) -> tuple[Any, Table]:
    from lexeval._support.display import Table

    rows = [(str(number), label.name, label.description) for number, label in enumerate(task.labels)]
    table = Table(f"{task.title}: {_KINDS[task.kind]} for each text", ("Number", "Label", "Description"), rows, left=3)
    return {"name": task.name, "kind": task.kind, "labels": [asdict(label) for label in task.labels]}, table


def _group_tasks(group: TaskGroup) -> tuple[Any, Table]:
    from lexeval._support.display import Table

    rows = [(task.name, task.category, "") for task in group.tasks]
    rows += [(name, "", reason) for name, reason in group.skipped.items()]
    as_json = {"tasks": {task.name: task.category for task in group.tasks}, "skipped": dict(group.skipped)}
    return as_json, Table(group.name, ("Task", "Category", "Why it is not scored"), rows, left=3)
