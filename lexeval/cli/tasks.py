"""`lexeval tasks`."""

from __future__ import annotations

import argparse
from dataclasses import asdict
from typing import Any

from lexeval._support.display import Table
from lexeval.cli import flags
from lexeval.cli.output import print_json
from lexeval.tasks import LEXGLUE, TaskGroup, expand, get_task
from lexeval.tasks.layout import FileOptions

_KINDS = {"single": "one label", "multi": "any labels, or None", "choice": "one of its own choices"}


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("task", nargs="?", metavar="TASK", help="show this task's labels; a file of your own too")
    parser.add_argument("--data", metavar="DIR", help="a LegalBench checkout")
    flags.add_json(parser)
    flags.add_options(parser, FileOptions)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    listed, table = _all() if args.task in (None, "all") else _labels(args)
    if args.json:
        print_json(listed)
    else:
        print(table.text())
    return 0


def _all() -> tuple[Any, Table]:
    from lexeval.prompts.template import built_in
    from lexeval.tasks.lexglue import LexGlue

    listed: list[dict[str, Any]] = [
        {
            "name": task.name,
            "title": task.title,
            "kind": task.kind,
            "labels": [label.name for label in task.labels],
            "test_rows": task.source.test_size,
            "templates": list(built_in(task)),
        }
        for task in LEXGLUE.values()
        if isinstance(task.source, LexGlue)
    ]
    rows = [
        (t["name"], _KINDS[t["kind"]], ", ".join(t["templates"]), str(len(t["labels"])), f"{t['test_rows']:,}")
        for t in listed
    ]
    note = "TASK may also be all, legalbench:NAME|all, or a file of your own. `lexeval tasks TASK` lists its labels."
    return listed, Table("LexGLUE", ("Task", "Answer", "Templates", "Labels", "Test rows"), rows, [note], left=3)


def _labels(args: argparse.Namespace) -> tuple[Any, Table]:
    if group := expand(args.task, args.data):
        return _group(group)
    task = get_task(args.task, data=args.data, **flags.values(args, FileOptions))
    rows = [(str(i), label.name, label.description) for i, label in enumerate(task.labels)]
    table = Table(f"{task.title}: {_KINDS[task.kind]}", ("Number", "Label", "Description"), rows, left=3)
    return {"name": task.name, "kind": task.kind, "labels": list(map(asdict, task.labels))}, table


def _group(group: TaskGroup) -> tuple[Any, Table]:
    rows = [(task.name, task.category, "") for task in group.tasks]
    rows += [(name, "", reason) for name, reason in group.skipped.items()]
    listed = {"tasks": {task.name: task.category for task in group.tasks}, "skipped": dict(group.skipped)}
    return listed, Table(group.name, ("Task", "Category", "Why it is not scored"), rows, left=3)
