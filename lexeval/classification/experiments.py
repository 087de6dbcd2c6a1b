"""From the options of an evaluation to what the runner takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from lexeval.classification.confidence import ESCALATION, Cascade, ConfidenceSolver
from lexeval.classification.lineage import lineage_of, pool_file, remember
from lexeval.classification.options import ESCALATE_BELOW, EvalOptions, MatchingOptions
from lexeval.classification.prompting import Item, OnePrompt, items
from lexeval.classification.run import ClassificationRun
from lexeval.classification.scorer import Preloader, Reader
from lexeval.classification.selection import Selection, digest, select, tasks_of
from lexeval.engine.experiment import Experiment, PricedModel, Solver, shuffled
from lexeval.engine.naming import run_name
from lexeval.engine.workload import Workload
from lexeval.errors import InputError
from lexeval.models.access import AccessOptions
from lexeval.models.resolve import ModelLike
from lexeval.results.marks import READER
from lexeval.results.record import GroupRecord, JudgeRecord, TemplateRecord
from lexeval.tasks import TaskGroup

_SETTINGS = ("seed", "shots", "demos", "demo_tokens", "truncate", "repeats", "structured")


def workload_of(options: EvalOptions, models: Sequence[ModelLike]) -> Workload[ClassificationRun]:
    """Each model on each task that the options name. All that can be checked for free is checked."""
    tasks, group = tasks_of(options)
    roles = roles_of(models, options, options)
    selections = [select(task, options, pool=options.shots, prompts=options.prompts) for task in tasks]
    return workload_on(selections, roles, options, group)


def workload_on(
    selections: Sequence[Selection],
    roles: Sequence[dict[str, PricedModel]],
    options: EvalOptions,
    group: TaskGroup | None = None,
) -> Workload[ClassificationRun]:
    """The same on rows that are chosen already."""
    built: dict[Any, list[list[Item]]] = {}
    experiments = []
    for models in roles:
        model = models["main"].model
        kind = (model.tokenizer.name, model.decides, model.is_local, options.window(model))
        if kind not in built:  # models of one kind share their prompts
            built[kind] = [items(rows, model, options, options.seed) for rows in selections]
        experiments += [experiment(*each, models, options) for each in zip(selections, built[kind], strict=True)]
    stem = f"{group.name if group else selections[0].task.name}-{roles[0]['main'].model.name}"
    if not group:
        return Workload(experiments, options, stem)
    suite, runs = "lexglue" if group.name == "all" else "legalbench", [each.place for each in experiments]
    record = GroupRecord(suite=suite, settings={"task": group.name}, runs=runs, skipped=dict(group.skipped))
    return Workload(experiments, options, stem, record)


def roles_of(
    models: Sequence[ModelLike], reading: MatchingOptions, access: AccessOptions
) -> list[dict[str, PricedModel]]:
    """Each model as `main`, with the reader and a cascade's stronger model if there are any."""
    stronger, price = getattr(reading, "escalate_to", None), getattr(reading, "escalation_price", None)
    others, named = {}, [*models, *filter(None, [stronger, reading.reader])]
    found = PricedModel.all(named, access, judge=None, judge_price=None, part="")[0][: len(models)]
    for role, model, paid in ((READER, reading.reader, reading.reader_price), (ESCALATION, stronger, price)):
        others[role] = model and PricedModel.all(models, access, judge=model, judge_price=paid, part=role)[1]
    return [{"main": each} | {role: model for role, model in others.items() if model} for each in found]


def experiment(
    selection: Selection, prompted: Sequence[Item], models: dict[str, PricedModel], options: EvalOptions
) -> Experiment[ClassificationRun]:
    """One model on the prompts of one task."""
    task, main, reader = selection.task, models["main"], models.get(READER)
    (solver, asking), template = _solver(models, options), (builder := prompted[0].builder) and builder.template
    if stronger := models.get(ESCALATION):
        again = items(selection, stronger.model, options, options.seed)
        prompted = [replace(item, escalated=other) for item, other in zip(prompted, again, strict=True)]
    settings = {
        **main.settings(),
        "task": task.name,
        "data": selection.data.revision,
        "n": len(prompted),
        "template": template and digest([template.source]),
        "train_data": selection.pool.revision if selection.pool and options.shots else None,
        "split": options.split or "test",
        **{name: getattr(options, name) for name in _SETTINGS},
        **options.stored(),
        **({"cot": True} if options.cot else {}),
        **asking,
        "prompt texts": digest(f"{item.prompt.text}{item.example.gold}{item.prompt.ranking}" for item in prompted),
    }
    record = selection.record(
        options.name or _name(main, stronger, options),
        settings,
        method="ranked" if main.model.decides else "generated",
        matcher=options.matcher,
        template=template and TemplateRecord(name=template.name, source=template.source, form=task.form(template.name)),
        tokenizer=main.model.tokenizer.name,
        judge=reader and JudgeRecord(name=reader.model.name),
        lineage=lineage_of(task, options, selection.pool.examples if selection.pool else (), models),
        target_accuracy=options.target_accuracy,
        price=main.price,
        batch=main.access.batch,
    )
    pairs = zip(selection.rows(), (item.prompt for item in prompted), strict=True)
    return Experiment(
        record=record,
        examples=prompted,
        rows=[replace(row, prompt=each.text, truncated=each.truncated, span=each.span) for row, each in pairs],
        order=shuffled(len(prompted), options.seed),
        solver=solver,
        models=models,
        sampling=options,
        result=ClassificationRun,
        judge=Reader(task, options.output_limit) if reader else None,
        place=task.name.rpartition(":")[2],
        replay=options.solver is not None,
        files=pool_file(selection) if options.shots else {},
        opened=partial(remember, models),
        arrived=Preloader(task),
    )


def _solver(models: dict[str, PricedModel], options: EvalOptions) -> tuple[Solver[Any], dict[str, Any]]:
    """How a row is asked, and the settings that say so."""
    if own := options.solver:
        options.refuse("escalate_to", "samples", why="your solver decides what is asked")
        if not isinstance(own, Solver):
            raise InputError("a solver needs `identity`, `plan` and `solve`. See 'Your own solver' in docs/prompts.md.")
        return own, {"solver": {"name": type(own).__name__, **own.identity}}
    if not options.wants_confidence:
        return OnePrompt(), {}
    reasons = options.cot or options.reasoning_effort not in (None, "none")
    first = ConfidenceSolver.of(models["main"].model, options.samples, reasons=reasons)
    if not (stronger := models.get(ESCALATION)):
        return first, {"confidence": first.identity}
    below = ESCALATE_BELOW if options.escalate_below is None else options.escalate_below
    samples = options.samples if options.confidence or options.target_accuracy else 1
    cascade = Cascade(first, ConfidenceSolver.of(stronger.model, samples, reasons=reasons, role=ESCALATION), below)
    then = {"escalate_to": stronger.settings(), "escalate_below": below, "escalation_samples": samples}
    return cascade, {"confidence": first.identity, **then}


def _name(main: PricedModel, stronger: PricedModel | None, options: EvalOptions) -> str:
    traits: dict[str, Any] = {"escalate_to": stronger.model.name} if stronger else {}
    for name in ("shots", "demos", "template", "structured", "cot", "solver"):
        if getattr(options, name) != getattr(EvalOptions, name):
            traits[name] = getattr(options, name)
    return run_name(main.model.name, traits)
