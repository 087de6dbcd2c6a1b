"""Tasks and their examples: LexGLUE, LegalBench and users' own files."""

from lexeval.tasks.catalogue import TaskGroup, TaskLike, expand, get_task
from lexeval.tasks.examples import NONE, Data, Example, Label, Split
from lexeval.tasks.lexglue import LEXGLUE
from lexeval.tasks.task import Task

__all__ = [
    "LEXGLUE",
    "NONE",
    "Data",
    "Example",
    "Label",
    "Split",
    "Task",
    "TaskGroup",
    "TaskLike",
    "expand",
    "get_task",
]
