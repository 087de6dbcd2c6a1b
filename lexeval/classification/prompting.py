"""Each row's prompt, worked out before anything is sent, and the solver that sends it."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from lexeval.classification.options import ConfidenceOptions, PromptOptions
from lexeval.classification.selection import Selection, span_of
from lexeval.engine.ask import Ask, Roles
from lexeval.engine.experiment import Call
from lexeval.errors import InputError, LexevalWarning
from lexeval.matching import Reply, gold_columns, match
from lexeval.models.access import RequestOptions
from lexeval.models.adapter import ModelAdapter
from lexeval.models.base import Completion, Message, Request
from lexeval.models.decision import Demonstration, LabelDecision, LabelQuestion, Option
from lexeval.models.decision_api import DecisionApi
from lexeval.models.prompt_cache import minimum_prefix, prefix_tokens
from lexeval.prompts import demos as demonstrations
from lexeval.prompts.build import Builder, answer_schema
from lexeval.prompts.decision import has_own_instructions, question_wording, text_template
from lexeval.prompts.prompt import Prompt, Window
from lexeval.prompts.template import load_template
from lexeval.prompts.truncate import fit_all, truncate
from lexeval.results.answers import CHANCES, REFUSED, SOURCE
from lexeval.results.rows import Output
from lexeval.tasks import NONE, Example, Split, Task

KEPT_SHARE = 0.75
"""The share of a document that is kept each time a server finds its prompt too long, and gives no sizes."""
STATED = "the trained baseline"
PROBABILITIES = "the labels' probabilities"
"""The sources of a confidence that a decision model states itself: a baseline, and a decision API."""


@dataclass(frozen=True, slots=True)
class Item:
    """What a solver is given: an example with its prompt. `builder` is None unless a template made that."""

    task: Task
    example: Example
    prompt: Prompt
    options: PromptOptions
    demos: Sequence[Example] = ()
    builder: Builder | None = None
    escalated: Item | None = None
    """The same row as a cascade's second model is given it."""
    question: LabelQuestion | None = None
    """What a decision model is asked, unless that model ranks."""
    prefix: str = ""
    """The start that the prompt shares with all the others, if the provider should cache it."""
    pool: Split | None = None
    """The rows that `demos` were chosen from."""

    def request(self, models: Roles, role: str = "main", **changes: Any) -> Request:
        """The request for an answer, with these `changes` to its fields. It is shorter if the server required that."""
        prompt = self.prompt
        for surplus in models[role].surpluses:
            prompt = self._shorter(prompt, surplus)
        if self.question:
            message = Message("user", prompt.text, prompt.tokens)
            question = self.question._replace(text=prompt.text)
            return replace(Request((message,), max_output=0, temperature=None, question=question), **changes)
        schema = answer_schema(self.task, self.example.choices) if self.options.structured else None
        message = Message("user", prompt.text, prompt.tokens if role == "main" else None, self.prefix)
        return self.options.request(message, **{"schema": schema, "ranking": prompt.ranking, **changes})

    def output(self, reply: Completion) -> Output:
        """A reply as the row's answer. A decision is stored with its labels and probabilities, and needs no matcher."""
        output = Output.of(reply)
        decision = self._decision(reply)
        if decision is None or output.outcome != "ok":
            return output
        names = self.label_names()
        details: dict[str, Any] = {}
        from_api = bool(self.question and self.question.wording)
        if decision.confidence is not None:
            details[SOURCE] = PROBABILITIES if from_api else STATED
        refused = [names[position] for position in decision.refused]
        if refused:
            details[REFUSED] = refused
        if from_api:
            pairs = zip(names, decision.probabilities, strict=True)
            details[CHANCES] = {name: probability for name, probability in pairs if name not in refused}
        elif any(decision.probabilities):  # A zero may only mean that the label was not scored.
            pairs = zip(names, decision.probabilities, strict=True)
            details[CHANCES] = {name: probability for name, probability in pairs if probability}
        return replace(
            output,
            text=reply.text or ", ".join(names[label] for label in decision.labels) or NONE,
            labels=tuple(decision.labels),
            confidence=decision.confidence,
            details=details,
            truncated=decision.truncated,
        )

    def read(self, reply: Completion) -> tuple[str, ...]:
        """The names of the labels that a reply gives. A refusal or an incomplete reply gives none."""
        output = self.output(reply)
        choices = self.example.choices
        if output.labels is not None:
            columns = gold_columns(self.task, output.labels, choices)
        else:
            text = reply.text if output.outcome == "ok" else None
            document = self.example.quoted or self.example.text
            columns = match(self.task, [Reply(text, choices, self.prompt.text, document)], embed=False)[0].labels
        return tuple((choices or self.task.columns)[column] for column in columns)

    def label_names(self) -> Sequence[str]:
        """The row's own choices, or else the names of the task's labels."""
        return self.example.choices or [label.name for label in self.task.labels]

    def _decision(self, reply: Completion) -> LabelDecision | None:
        if self.prompt.ranking:
            return self.prompt.ranking.decision(reply.text, reply.chances or {}, len(self.label_names()))
        return reply.decision

    def _shorter(self, prompt: Prompt, surplus: int | None) -> Prompt:
        builder = self.builder
        if builder is None:
            return prompt
        tokenizer = builder.tokenizer
        output_limit = self.options.output_limit
        fixed = tokenizer.count(builder.template.render(self.task, self.example, "", self.demos))
        kept = prompt.tokens - surplus if surplus else fixed + int((prompt.tokens - fixed) * KEPT_SHARE)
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
        return item.output(await ask(item.request(ask.models)))


def items(rows: Selection, model: ModelAdapter, options: PromptOptions, seed: int) -> list[Item]:
    """Make each row's prompt or question for one model. An option that a local model would ignore is refused."""
    task, examples, tokenizer = rows.task, rows.examples, model.tokenizer
    _refuse_ignored_options(model, options)
    demos = _demonstrations(rows, model, options, seed)
    if not model.reads_prompts:
        return _questions(rows, demos, model, options)
    if isinstance(model, DecisionApi):
        return _api_questions(rows, demos, model, options)

    window = Window(options.window(model), options.output_limit, options.truncate)
    builder = None
    prefix = ""
    if model.ranks:
        from lexeval.prompts.ranking import ranked_prompts

        prompts = ranked_prompts(task, examples, demos, tokenizer, window)
    elif options.prompts:
        prompts = [_bare_prompt(example, model) for example in examples]
    else:
        template = load_template(task, options.template, cot=options.cot, shared_prefix=options.shared_prefix)
        builder = Builder(task, template, tokenizer)
        prompts = builder.all(examples, demos, window)
        if options.shared_prefix and examples:
            prefix = _usable_prefix(builder.prefix(examples[0], demos[0], prompts), task, model, options)
    each = zip(examples, prompts, demos, strict=True)
    return [
        Item(task, example, prompt, options, shown, builder, prefix=prefix, pool=rows.pool)
        for example, prompt, shown in each
    ]


def _usable_prefix(prefix: str, task: Task, model: ModelAdapter, options: PromptOptions) -> str:
    """Return the prefix to mark for the provider's cache. Warn if the provider will probably not cache it."""
    if options.structured and task.kind == "choice":
        reason = "--structured sends each row's own choices before its prompt. Drop --structured."
        prefix = ""
    else:
        tokens = prefix_tokens(model, options.request(Message("user", prefix, prefix=prefix)))
        if tokens >= minimum_prefix(model):
            return prefix
        reason = (
            f"the prompts share only their first {tokens:,} tokens, and the provider caches a prefix of "
            f"{minimum_prefix(model):,} tokens or more. More --shots make it longer. In a template of your own, put "
            "{{ text }} last."
        )
    if model.caches_prefix:
        message = f"--shared-prefix is unlikely to lower the cost of {model.name} on {task.name}, because {reason}"
        warnings.warn(message, LexevalWarning, stacklevel=1)
    return prefix


def _demonstrations(
    rows: Selection, model: ModelAdapter, options: PromptOptions, seed: int
) -> Sequence[Sequence[Example]]:
    """The demonstrations for each row."""
    if not (rows.pool and options.shots):
        return [()] * len(rows.examples)
    limit = options.demo_tokens

    def truncated(demo: Example) -> Example:
        if not limit:
            return demo
        return replace(demo, text=truncate(demo.text, limit, options.truncate, model.tokenizer))

    if options.shared_prefix:
        fixed = list(map(truncated, fixed_demonstrations(rows, options.shots, seed)))
        return [fixed] * len(rows.examples)
    chosen = demonstrations.choose(rows.examples, rows.pool, options.shots, options.demos, seed)
    return [list(map(truncated, shown)) for shown in chosen]


def fixed_demonstrations(rows: Selection, shots: int, seed: int) -> list[Example]:
    """The one set of demonstrations that `--shared-prefix` shows. Texts that are not scored do not affect it."""
    if not (rows.pool and shots):
        return []
    evaluated = () if rows.data.unlabelled else rows.examples
    return demonstrations.choose_fixed(evaluated, rows.pool, shots, seed)


def _questions(
    rows: Selection, demos: Sequence[Sequence[Example]], model: ModelAdapter, options: PromptOptions
) -> list[Item]:
    task = rows.task
    labels = tuple(Option(label.name, label.description) for label in task.labels)
    made = []
    for example, shown in zip(rows.examples, demos, strict=True):
        offered = tuple(map(Option, example.choices)) or labels
        solved = tuple(Demonstration(demo.text, tuple(task.names(demo.gold, demo.choices))) for demo in shown)
        question = LabelQuestion(example.text, task.kind, offered, solved)
        made.append(Item(task, example, _bare_prompt(example, model), options, shown, question=question))
    return made


def _api_questions(
    rows: Selection, demos: Sequence[Sequence[Example]], model: DecisionApi, options: PromptOptions
) -> list[Item]:
    """Make each row's question for a decision API. Its text has the demonstrations, and is truncated like a prompt."""
    task = rows.task
    labels = tuple(Option(label.name, label.description) for label in task.labels)
    wording = question_wording(task, after_instructions=has_own_instructions(task, options.template))
    builder = Builder(task, text_template(task, options.template), model.tokenizer)
    context = options.window(model)
    questions = []
    jobs = []
    for example, shown in zip(rows.examples, demos, strict=True):
        offered = tuple(map(Option, example.choices)) or labels
        question = LabelQuestion("", task.kind, offered, wording=wording)
        _refuse_too_many_choices(model, question)
        questions.append(question)
        question_tokens = context - model.room_for_text(question, context)
        window = Window(context, question_tokens, options.truncate, reserved_for="the question")
        jobs.append(partial(builder.one, example, shown, window))
    prompts = fit_all(jobs)

    made = []
    for example, prompt, shown, question in zip(rows.examples, prompts, demos, questions, strict=True):
        made.append(Item(task, example, prompt, options, shown, builder, question=question._replace(text=prompt.text)))
    return made


def _refuse_too_many_choices(model: DecisionApi, question: LabelQuestion) -> None:
    if question.kind != "multi" and model.MAX_CHOICES and len(question.options) > model.MAX_CHOICES:
        raise InputError(
            f"{model.name} takes at most {model.MAX_CHOICES} choices, and this task has {len(question.options):,}. "
            "Merge some labels, or name a language model with --model."
        )


def _bare_prompt(example: Example, model: ModelAdapter) -> Prompt:
    return Prompt(example.text, model.tokenizer.count(example.text), span=span_of(example))


def temperature_if_sent(options: RequestOptions) -> list[str]:
    """The option to refuse for a model that takes no temperature. A request for none is accepted."""
    return [] if options.temperature in (None, "none") else ["temperature"]


def _refuse_ignored_options(model: ModelAdapter, options: PromptOptions) -> None:
    if model.is_local:
        options.refuse("structured", "reasoning_effort", why=f"{model.name} runs in process", fix="Use an API model.")
    if isinstance(model, DecisionApi):
        options.refuse("prompts", why=f"{model.name} is given the document and the labels separately")
    if isinstance(model, DecisionApi) and options.to(ConfidenceOptions).escalate_to is None:
        options.refuse(
            *("max_output", "cot", "system", "structured", "reasoning_effort"),
            *temperature_if_sent(options),
            why=f"{model.name} gives probabilities and writes no text",
            fix="Drop it, or name a language model with --model.",
        )
    if model.decides and not options.shots and options.to(ConfidenceOptions).escalate_to is None:
        options.refuse("shared_prefix", why=f"{model.name} has no prompt cache, and there are no --shots")
    if model.ranks:
        options.refuse(
            *("prompts", "template", "repeats", "max_output", "cot", "system"),
            *temperature_if_sent(options),
            why=f"{model.name} ranks the labels after a short prompt of its own",
            fix="Drop it, add --generate, or name an API model with --model.",
        )
