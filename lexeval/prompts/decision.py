"""The text and the question that a decision API is given for a task."""

from __future__ import annotations

import tomllib
from functools import cache
from os import PathLike
from pathlib import Path

from lexeval.prompts.jinja import TEMPLATES, shipped
from lexeval.prompts.template import Instructions, compiled, folder_of, load_template
from lexeval.tasks import Task


def has_own_instructions(task: Task, template: str | PathLike[str]) -> bool:
    """Whether the task or the user brings a template. Only that template then says what is being asked."""
    return bool(task.template) or str(template) != "basic"


def text_template(task: Task, template: str | PathLike[str]) -> Instructions:
    """The template of the text to decide on. By default, that is the document after any demonstrations."""
    if has_own_instructions(task, template):
        return load_template(task, template)
    return compiled("decision", shipped("decision").source)


def question_wording(task: Task, *, after_instructions: bool) -> str:
    """The task's question. In a multi-label task, `{label}` stands for each label's name.

    Args:
        task: The task.
        after_instructions: Whether the text is a whole prompt, so that the question only has to point to it.
    """
    folder = TEMPLATES / "own" / task.kind if after_instructions else folder_of(task)
    return _wordings(folder)["after_instructions" if after_instructions else "question"]


@cache
def _wordings(folder: Path) -> dict[str, str]:
    return tomllib.loads((folder / "decide.toml").read_text(encoding="utf-8"))
