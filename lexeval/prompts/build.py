"""Build the prompt for each example, so that it fits the model's context."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from lexeval.models.tokens import Tokenizer
from lexeval.prompts.prefix import STAND_IN, shared_start
from lexeval.prompts.prompt import Prompt, Window
from lexeval.prompts.template import Instructions
from lexeval.prompts.truncate import fit, fit_all
from lexeval.tasks import Example, Task


@dataclass(frozen=True, slots=True)
class Builder:
    """Makes the prompts of one task for one model."""

    task: Task
    template: Instructions
    tokenizer: Tokenizer

    def one(self, example: Example, demos: Sequence[Example], window: Window) -> Prompt:
        """The prompt for an example."""
        render = partial(self.template.render, self.task, example, demos=demos)
        return fit(render, example.text, self.tokenizer, window, shots=len(demos))

    def all(self, examples: Sequence[Example], demos: Sequence[Sequence[Example]], window: Window) -> list[Prompt]:
        """The prompt for each example."""
        return fit_all(partial(self.one, *pair, window) for pair in zip(examples, demos, strict=True))

    def prefix(self, example: Example, demos: Sequence[Example], prompts: Sequence[Prompt]) -> str:
        """The start that all the prompts share. It ends before the document, even if the documents start alike."""
        without_document = self.template.render(self.task, example, STAND_IN, demos)
        return shared_start([without_document, *(prompt.text for prompt in prompts)])


def answer_schema(task: Task, choices: Sequence[str]) -> dict[str, Any]:
    """A JSON schema that allows only the task's labels."""
    label = {"type": "string", "enum": list(dict.fromkeys(option.name for option in task.options(choices)))}
    field = {"labels": {"type": "array", "items": label}} if task.kind == "multi" else {"label": label}
    return {"type": "object", "properties": field, "required": list(field), "additionalProperties": False}
