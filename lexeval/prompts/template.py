"""The templates that turn a task's examples into prompts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path

from lexeval.errors import InputError, unknown
from lexeval.prompts.jinja import TEMPLATES, Template, shipped
from lexeval.prompts.prefix import document_last
from lexeval.tasks import LEXGLUE, NONE, Example, Task
from lexeval.tasks.tables import read_text

_VARIABLES = ("text", "document", "options", "labels", "demos", "fields")


@dataclass(frozen=True, slots=True)
class Demo:
    """A demonstration as a template sees it."""

    text: str
    answer: str
    choices: tuple[str, ...]


class Instructions:
    """A task's template. If it does not use `demos` itself, the demonstrations are put before it."""

    def __init__(self, name: str, source: str, *, cot: bool = False) -> None:
        self.name = name
        self.source = source
        used = Template(name, source, _VARIABLES).uses
        if not used & {"text", "document"}:
            raise InputError(f"template {name} never shows the document. Put {{{{ text }}}} where it belongs.")
        front = "" if "demos" in used else shipped("demos").source
        self._whole = Template(name, front + source)
        self._ending = f"\n\n{shipped('cot').render()}" if cot else ""

    def render(self, task: Task, example: Example, text: str, demos: Sequence[Example] = ()) -> str:
        """The prompt for `example`, with `text` as its document."""
        options = task.options(example.choices)
        shown = []
        for demo in demos:
            answer = ", ".join(task.names(demo.gold, demo.choices)) or NONE
            shown.append(Demo(demo.text, answer, demo.choices))
        values = {"text": text, "document": text, "options": options, "labels": options}
        prompt = self._whole.render(**values, demos=shown, fields=example.fields)
        return prompt.rstrip() + self._ending if self._ending else prompt


def folder_of(task: Task) -> Path:
    """Where a task's templates are: in a folder of its name, or else in that of its kind."""
    own = LEXGLUE.get(task.name) == task and (TEMPLATES / task.name).is_dir()
    return TEMPLATES / (task.name if own else f"own/{task.kind}")


def built_in(task: Task) -> dict[str, str]:
    """Return the source of each of a task's templates, by name. If the task has its own template, that is `basic`."""
    sources = dict(_shipped_sources(folder_of(task)))
    sources.update(task.templates)
    if task.template:
        sources["basic"] = task.template
    return sources


def load_template(
    task: Task, template: str | PathLike[str] = "basic", *, cot: bool = False, shared_prefix: bool = False
) -> Instructions:
    """Load one of the task's templates by its name, or a user's template from its file.

    With `cot`, the end of the prompt tells the model to reason before it answers. With `shared_prefix`, a built-in
    template shows its labels before the document. Any other template is used as it is written.
    """
    name = str(template)
    known = built_in(task)
    if name not in known and not Path(name).suffix and not Path(name).expanduser().is_file():
        hint = f"{task.name} has: {', '.join(known)}. You can also pass a template file of your own."
        raise InputError(unknown("template", name, known, hint=hint))
    source = known.get(name) or read_text(name).rstrip()
    is_tasks_own = name in task.templates or (name == "basic" and bool(task.template))
    # A multiple-choice row's options are its own, so they cannot be in the prefix.
    if shared_prefix and name in known and not is_tasks_own and task.kind != "choice":
        source = document_last(source)
    return compiled(name, source, cot=cot)


@lru_cache(maxsize=32)
def compiled(name: str, source: str, *, cot: bool = False) -> Instructions:
    """Compile a template once. That takes far longer than filling it in."""
    return Instructions(name, source, cot=cot)


@cache
def _shipped_sources(folder: Path) -> dict[str, str]:
    return {file.stem: read_text(file).rstrip() for file in sorted(folder.glob("*.txt"))}
