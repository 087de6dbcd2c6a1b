"""From the options of an evaluation to what the runner takes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lexeval.classification.confidence import ESCALATION, Cascade, ConfidenceSolver
from lexeval.classification.learning import LEARNER, LearningSolver, training_step
from lexeval.classification.lineage import lineage_of, pool_file, remember
from lexeval.classification.options import (
    ESCALATE_BELOW,
    ConfidenceOptions,
    EvalOptions,
    LearningOptions,
    MatchingOptions,
    PromptOptions,
)
from lexeval.classification.prompting import Item, OnePrompt, fixed_demonstrations, items, temperature_if_sent
from lexeval.classification.run import ClassificationRun
from lexeval.classification.scorer import Preloader, Reader
from lexeval.classification.selection import Selection, digest, select, tasks_of
from lexeval.classification.trained import (
    NamedBaseline,
    baseline_kind,
    for_task,
    keep_weights,
    learned_rows,
    rows_digest,
    share_of_own_file,
    training_note,
)
from lexeval.engine.experiment import Experiment, PricedModel, Solver, shuffled
from lexeval.engine.naming import run_name
from lexeval.engine.workload import Workload
from lexeval.errors import InputError
from lexeval.models.access import AccessOptions, RequestOptions
from lexeval.models.decision_api import DecisionApi
from lexeval.models.prices import FREE
from lexeval.models.resolve import ModelLike, same_provider
from lexeval.prompts.decision import has_own_instructions
from lexeval.results.marks import READER
from lexeval.results.record import GroupRecord, JudgeRecord, Record, TemplateRecord
from lexeval.results.rows import Row
from lexeval.tasks import TaskGroup
from lexeval.training.job import FineTuningOptions

_SETTINGS = ("seed", "shots", "demos", "demo_tokens", "truncate", "repeats", "structured")
PROMPT_OPTIONS = (*vars(PromptOptions()), *vars(MatchingOptions()), "generate", "base_url", "api_key_env", "param")
"""The options that have no effect unless some model of the run gets a prompt."""


def workload_of(options: EvalOptions, models: Sequence[ModelLike]) -> Workload[ClassificationRun]:
    """Plan a run of each model on each task that the options name, and make every check that costs nothing."""
    tasks, group = tasks_of(options)
    roles = roles_of(models, options, options)
    share = share_of_own_file(tasks[0], options, [*models, options.escalate_to], learn=options.learn)
    if share and "n" not in options.given:
        options = options.updated(n=share)
    selections = [select(task, options, pool=options.shots, prompts=options.prompts) for task in tasks]
    if share and options.n == share:
        selections = [replace(each, notes=[*each.notes, training_note(share)]) for each in selections]
    return workload_on(selections, roles, options, group)


def workload_on(
    selections: Sequence[Selection],
    roles: Sequence[dict[str, PricedModel]],
    options: EvalOptions,
    group: TaskGroup | None = None,
) -> Workload[ClassificationRun]:
    """Plan a run of each set of `roles` on rows that are already chosen."""
    built: dict[Any, list[list[Item]]] = {}
    experiments = []
    for models in roles:
        model = models["main"].model
        family = model.name if isinstance(model, DecisionApi) else model.tokenizer.name  # Each API has its own limits.
        kind = (family, model.decides, model.ranks, model.is_local, options.window(model))
        try:
            if kind not in built:  # models of one kind share their prompts
                built[kind] = [items(rows, model, options, options.seed) for rows in selections]
        except InputError:
            if isinstance(model, DecisionApi) and options.model is None:
                continue  # A list of current models leaves out one that cannot take this task or these options.
            raise
        for selection, prompted in zip(selections, built[kind], strict=True):
            ready = for_task(models, selection.task, selection.examples, options)
            experiments.append(experiment(selection, prompted, ready, options))

    first_model = roles[0]["main"].model.name
    if not group:
        return Workload(experiments, options, f"{selections[0].task.name}-{first_model}")
    record = GroupRecord(
        suite="lexglue" if group.name == "all" else "legalbench",
        settings={"task": group.name},
        runs=[each.place for each in experiments],
        skipped=dict(group.skipped),
    )
    return Workload(experiments, options, f"{group.name}-{first_model}", record)


def roles_of(
    models: Sequence[ModelLike], matching: MatchingOptions, access: AccessOptions
) -> list[dict[str, PricedModel]]:
    """For each model, the models of its run by role: itself as `main`, and any reader, second model or learner."""
    cascade = matching.to(ConfidenceOptions)
    if "encoder" not in map(baseline_kind, [*models, cascade.escalate_to]):
        matching.refuse(*vars(FineTuningOptions()), why="no model is baseline:encoder")

    learns = matching.to(LearningOptions).learn
    if learns and any(map(baseline_kind, models)):
        matching.refuse("learn", why="a baseline has no answers to combine with the small model")
    if not learns and set(map(baseline_kind, [*models, cascade.escalate_to])) <= {None, "random"}:
        matching.refuse("train_rows", why="no model is trained", fix="Add --learn, or use baseline:hybrid.")

    first_models = [_as_model(model) for model in models]
    helpers = {}
    mains = None
    for role, model, price in [
        (ESCALATION, cascade.escalate_to, cascade.escalation_price),
        (READER, matching.reader, matching.reader_price),
    ]:
        if model is None:
            continue
        judge = _as_model(model) if role == ESCALATION else model
        reached, helper = PricedModel.all(first_models, access, judge=judge, judge_price=price, part=role)
        assert helper
        helpers[role] = _free_if_baseline(helper)
        if mains is None and same_provider(model, model):  # the server options may be meant for this API model
            mains = reached
    if mains is None:
        mains, _ = PricedModel.all(first_models, access, judge=None, judge_price=None, part="")

    if learns:
        helpers[LEARNER] = PricedModel(NamedBaseline("hybrid"), FREE, mains[0].access.to(AccessOptions, price=None))
    roles = [{"main": _free_if_baseline(main), **helpers} for main in mains]
    unused = [name for name in PROMPT_OPTIONS if name != "temperature"]
    unused += temperature_if_sent(matching.to(RequestOptions))
    for each in roles:
        if _prompted_role(each) is None:
            matching.refuse(*unused, why=f"{each['main'].model.name} gets no prompt and writes no text")
    return roles


def experiment(
    selection: Selection, prompted: Sequence[Item], models: dict[str, PricedModel], options: EvalOptions
) -> Experiment[ClassificationRun]:
    """One model, or one cascade, on the items of one task."""
    task = selection.task
    solver, solver_settings = _solver(models, options)
    prompted, rows = items_and_rows(selection, prompted, models, options)

    def opened(folder: Path) -> None:
        remember(models)
        keep_weights(models, folder)

    return Experiment(
        record=_record(selection, prompted, models, options, solver_settings),
        examples=prompted,
        rows=rows,
        order=shuffled(len(prompted), options.seed),
        solver=solver,
        models=models,
        sampling=options,
        result=ClassificationRun,
        judge=Reader(task, options.output_limit) if READER in models else None,
        training=training_step(selection, models, options),
        place=task.name.rpartition(":")[2],
        replay=options.solver is not None,
        files=pool_file(selection) if options.shots else {},
        opened=opened,
        arrived=Preloader(task),
    )


def items_and_rows(
    selection: Selection, prompted: Sequence[Item], models: Mapping[str, PricedModel], options: EvalOptions
) -> tuple[list[Item], list[Row]]:
    """From the main model's items, make the items that the solver is given and the rows that a run keeps."""
    if ESCALATION in models:
        again = items(selection, models[ESCALATION].model, options, options.seed)
        prompted = [replace(item, escalated=other) for item, other in zip(prompted, again, strict=True)]
    rows = []
    for row, item in zip(selection.rows(), prompted, strict=True):
        rows.append(replace(row, prompt=item.prompt.text, truncated=item.prompt.truncated, span=item.prompt.span))
    return list(prompted), rows


def _as_model(model: ModelLike) -> ModelLike:
    kind = baseline_kind(model)
    return NamedBaseline(kind) if kind else model


def _free_if_baseline(priced: PricedModel) -> PricedModel:
    if not isinstance(priced.model, NamedBaseline):
        return priced
    return PricedModel(priced.model, FREE, priced.access.updated(price=None), named=priced.model.name)


def _prompted_role(models: dict[str, PricedModel]) -> str | None:
    """The role of the first model that gets prompts, which the run's prompt settings describe."""
    for role in ("main", ESCALATION):
        if role in models and models[role].model.reads_prompts:
            return role
    return None


def _record(
    selection: Selection,
    prompted: Sequence[Item],
    models: dict[str, PricedModel],
    options: EvalOptions,
    solver_settings: dict[str, Any],
) -> Record:
    task, main = selection.task, models["main"]
    name = options.name or _name(main, models.get(ESCALATION), options)
    demonstrations = selection.pool.examples if selection.pool else ()
    shared: dict[str, Any] = {
        "lineage": lineage_of(task, options, [*demonstrations, *learned_rows(models)], models),
        "target_accuracy": options.target_accuracy,
    }
    role = _prompted_role(models)
    if role is None:
        data = selection.data.revision if selection.data.unlabelled else rows_digest(selection.examples)
        settings = {"task": task.name, **main.settings(), "data": data, **solver_settings}
        return selection.record(name, settings, method="trained", **shared)

    model = models[role].model
    if role == ESCALATION:
        prompted = [item.escalated for item in prompted if item.escalated]
    builder = prompted[0].builder
    template = builder.template if builder else None
    prompt_texts = digest(f"{item.prompt.text}{item.example.gold}{item.prompt.ranking}" for item in prompted)
    question = prompted[0].question
    if question and not has_own_instructions(task, options.template):
        template = None  # The text is only the document, so there is no template for another model to reuse.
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
        **solver_settings,
        "prompt texts": prompt_texts,
    }
    if options.cot:
        settings["cot"] = True
    if LEARNER in models:
        settings["learn"] = models[LEARNER].settings()
        if "train_rows" in settings["learn"]:
            settings["train_rows"] = settings["learn"]["train_rows"]
    if options.shared_prefix:
        fixed = fixed_demonstrations(selection, options.shots, options.seed)
        settings["shared_prefix"] = True
        settings["demonstrations"] = [demo.fingerprint for demo in fixed]
    if question:
        settings["question"] = digest(
            [question.wording, *(f"{label.name} {label.description}" for label in task.labels)]
        )
    return selection.record(
        name,
        settings,
        method="ranked" if model.decides else "generated",
        matcher=options.matcher,
        template=template and TemplateRecord(name=template.name, source=template.source, form=task.form(template.name)),
        tokenizer=model.tokenizer.name,
        judge=JudgeRecord(name=models[READER].model.name) if READER in models else None,
        price=main.price,
        batch=main.access.batch,
        **shared,
    )


def _solver(models: dict[str, PricedModel], options: EvalOptions) -> tuple[Solver[Any], dict[str, Any]]:
    """How a row is asked, and the settings that say so."""
    own = options.solver
    if own:
        options.refuse("escalate_to", "samples", why="your solver decides what is asked")
        if not isinstance(own, Solver):
            raise InputError("a solver needs `identity`, `plan` and `solve`. See 'Your own solver' in docs/prompts.md.")
        return own, {"solver": {"name": type(own).__name__, **own.identity}}
    reasons = options.cot or options.reasoning_effort not in (None, "none")
    first: Solver[Item]
    if LEARNER in models:
        first = LearningSolver(options.samples)
        if ESCALATION not in models:
            options.refuse("samples", why="--learn has a confidence of its own")
    elif not options.wants_confidence or (models["main"].model.states_confidence and ESCALATION not in models):
        return OnePrompt(), {}
    else:
        first = ConfidenceSolver.of(models["main"].model, options.samples, reasons=reasons)
    stronger = models.get(ESCALATION)
    if stronger is None:
        return first, {"confidence": first.identity}
    below = ESCALATE_BELOW if options.escalate_below is None else options.escalate_below
    samples = options.samples if options.confidence or options.target_accuracy else 1
    cascade = Cascade(first, ConfidenceSolver.of(stronger.model, samples, reasons=reasons, role=ESCALATION), below)
    then = {"escalate_to": stronger.settings(), "escalate_below": below, "escalation_samples": samples}
    return cascade, {"confidence": first.identity, **then}


def _name(main: PricedModel, stronger: PricedModel | None, options: EvalOptions) -> str:
    traits: dict[str, Any] = {"escalate_to": stronger.model.name} if stronger else {}
    for name in ("shots", "demos", "shared_prefix", "template", "structured", "cot", "solver", "learn", "train_rows"):
        if getattr(options, name) != getattr(EvalOptions, name):
            traits[name] = getattr(options, name)
    return run_name(main.model.name, traits)
