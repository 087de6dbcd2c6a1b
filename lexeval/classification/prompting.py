"""Each row's prompt, worked out before anything is sent, and the solver that sends it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lexeval.classification.options import PromptOptions
from lexeval.classification.selection import Selection, span_of
from lexeval.engine.ask import Ask, Roles
from lexeval.engine.experiment import Call
from lexeval.matching import Reply, match
from lexeval.models.adapter import ModelAdapter
from lexeval.models.base import Completion, Message, Request
from lexeval.prompts import demos as demonstrations
from lexeval.prompts.build import Builder, answer_schema
from lexeval.prompts.prompt import Prompt, Window
from lexeval.prompts.template import load_template
from lexeval.prompts.truncate import cut
from lexeval.results.rows import Output
from lexeval.tasks import Example, Task

RECUT = 0.75
"""The share of a document that is kept each time a server finds its prompt too long, and gives no sizes."""


@dataclass(frozen=True, slots=True)
class Item:
    """What a solver is given: an example with its prompt. `builder` is None where that is ready-made or ranked."""

    task: Task
    example: Example
    prompt: Prompt
    options: PromptOptions
    demos: Sequence[Example] = ()
    builder: Builder | None = None
    escalated: Item | None = None
    """The same row as a cascade's second model is given it."""

    def request(self, models: Roles, role: str = "main", **changes: Any) -> Request:
        """The request for an answer, cut further if the server found it too long. `changes` are to its fields."""
        prompt = self.prompt
        for surplus in models[role].surpluses:
            prompt = self._shorter(prompt, surplus)
        schema = answer_schema(self.task, self.example.choices) if self.options.structured else None
        message = Message("user", prompt.text, prompt.tokens if role == "main" else None)
        return self.options.request(message, **{"schema": schema, "ranking": prompt.ranking, **changes})

    def read(self, reply: Completion) -> tuple[str, ...]:
        """The names of the labels that a reply gives in words; none for a refusal or a fragment."""
        text, choices = reply.text if Output.of(reply).outcome == "ok" else None, self.example.choices
        source = self.example.quoted or self.example.text
        (found,) = match(self.task, [Reply(text, choices, self.prompt.text, source)], embed=False)
        return tuple((choices or self.task.columns)[column] for column in found.labels)

    def _shorter(self, prompt: Prompt, surplus: int | None) -> Prompt:
        if not (builder := self.builder):
            return prompt
        tokenizer, output_limit = builder.tokenizer, self.options.output_limit
        fixed = tokenizer.count(builder.template.render(self.task, self.example, "", self.demos))
        kept = prompt.tokens - surplus if surplus else fixed + int((prompt.tokens - fixed) * RECUT)
        room = kept + output_limit + tokenizer.framing(1)
        return builder.one(self.example, self.demos, Window(room, output_limit, self.options.truncate))


class OnePrompt:
    """The usual solver: the reply to the row's prompt is its answer."""

    @property
    def identity(self) -> Mapping[str, Any]:
        return {}

    async def plan(self, item: Item, models: Roles) -> Sequence[Call]:
        return [Call(item.request(models))]

    async def solve(self, item: Item, ask: Ask) -> Output:
        return Output.of(await ask(item.request(ask.models)))


def items(rows: Selection, model: ModelAdapter, options: PromptOptions, seed: int) -> list[Item]:
    """Make the prompts for one model, refusing any option that it would ignore."""
    task, examples, tokenizer = rows.task, rows.examples, model.tokenizer
    ranks = _ranks(model, options)
    template = None if ranks or options.prompts else load_template(task, options.template, cot=options.cot)
    demos: Sequence[Sequence[Example]] = [()] * len(examples)
    if rows.pool and options.shots:
        demos = demonstrations.choose(examples, rows.pool, options.shots, options.demos, seed)
    if most := options.demo_tokens:
        demos = [[replace(d, text=cut(d.text, most, options.truncate, tokenizer)) for d in shown] for shown in demos]
    window = Window(options.window(model), options.output_limit, options.truncate)
    if builder := Builder(task, template, tokenizer) if template else None:
        prompts = builder.all(examples, demos, window)
    elif ranks:
        from lexeval.prompts.ranking import ranked_prompts

        prompts = ranked_prompts(task, examples, demos, tokenizer, window)
    else:
        prompts = [Prompt(example.text, tokenizer.count(example.text), span=span_of(example)) for example in examples]
    each = zip(examples, prompts, demos, strict=True)
    return [Item(task, example, prompt, options, shown, builder) for example, prompt, shown in each]


def _ranks(model: ModelAdapter, options: PromptOptions) -> bool:
    if model.is_local:
        options.refuse("structured", "reasoning_effort", why=f"{model.name} runs in process", fix="Use an API model.")
    if model.decides:
        options.refuse(
            *("prompts", "template", "temperature", "repeats", "max_output", "cot", "system"),
            why=f"{model.name} ranks the labels after a short prompt of its own",
            fix="Drop it, add --generate, or name an API model with --model.",
        )
    return model.decides
