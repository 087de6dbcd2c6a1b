"""Turn a study's design into experiments for the engine. Each suite makes the experiments on its own tasks."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import Field, dataclass, fields, replace
from itertools import product
from pathlib import Path
from typing import Any

from lexeval import suites
from lexeval.classification.confidence import ESCALATION
from lexeval.classification.experiments import PROMPT_OPTIONS, roles_of, workload_on
from lexeval.classification.options import EvalOptions, RowOptions
from lexeval.classification.selection import Selection, digest, select, tasks_of
from lexeval.classification.trained import CHANCE_BASELINES, baseline_kind, share_of_own_file
from lexeval.engine.experiment import Experiment, PricedModel
from lexeval.errors import DataError, InputError, PriceError, unknown
from lexeval.models.access import AccessOptions
from lexeval.models.adapter import UserModel
from lexeval.models.resolve import has_batches, same_provider
from lexeval.options import Options, base_type
from lexeval.results.record import ArmRecord, Record
from lexeval.results.rows import Row
from lexeval.studies.design import Design, Keys, baseline_of, model_name, names_of, only, without
from lexeval.studies.room import Prompted, check_room
from lexeval.training import TRAINERS


@dataclass(frozen=True, slots=True)
class _ArmGroup:
    """Arms that differ only in their model. `roles` has each arm's models."""

    names: Sequence[str]
    roles: Sequence[dict[str, PricedModel]]
    options: EvalOptions


@dataclass(frozen=True, slots=True)
class _TaskPlan:
    """The rows of a classification task, or of each task of a group, and the arms that will run on them."""

    selections: Sequence[Selection]
    groups: Sequence[_ArmGroup]

    def prompted(self) -> Iterator[Prompted]:
        for selection, group in product(self.selections, self.groups):
            for name, models in zip(group.names, group.roles, strict=True):
                for role in ("main", ESCALATION):
                    if role in models:
                        yield Prompted(name, models[role].model, group.options, selection)


class StudyPlan:
    """The experiment of every arm on every task. Making a plan checks all that can be checked without a request.

    Attributes:
        arms: One record for each arm on each task, in the order of the design's arms.
        experiments: The experiments, by the name of their folder.
        records: One record for each task, by the task's name.
        hashes: A digest of each task's data, by the task's name.
        skipped: Why each skipped task of a group cannot be scored.
    """

    def __init__(self, design: Design, run_options: Keys, resources: ExitStack) -> None:
        self.arms: list[ArmRecord] = []
        self.experiments: dict[str, Experiment[Any]] = {}
        self.records: dict[str, Record] = {}
        self.hashes: dict[str, str] = {}
        self.skipped: dict[str, str] = {}
        self._run_options = run_options
        self._resources = resources
        self._models: dict[Any, PricedModel] = {}
        self._arms_by_name = dict(zip(names_of(design.arms), design.arms, strict=True))

        _check_options(design)
        plans = [suites.study_task(task["name"]) or self._plan_classification_task(task) for task in design.tasks]
        check_room(each for plan in plans if isinstance(plan, _TaskPlan) for each in plan.prompted())
        for task, plan in zip(design.tasks, plans, strict=True):
            if isinstance(plan, _TaskPlan):
                self._add_classification_task(plan)
            else:
                self._add_suite_task(plan, task)

        names = list(self._arms_by_name)
        used_names = {arm.name for arm in self.arms}
        for name in names:
            if name not in used_names:
                raise InputError(f"{name} works only on classification tasks, and the study has none. Remove it.")
        self.arms.sort(key=lambda arm: names.index(arm.name))

    def _plan_classification_task(self, task: Keys) -> _TaskPlan:
        """Choose the rows and the models for a classification task, or for each task of a group such as `all`."""
        task_options = without(task, ["name"]) | {"task": task["name"]}
        row_options = RowOptions.of_shared(task_options)
        tasks, group = tasks_of(row_options)
        if group:
            self.skipped |= group.skipped

        models = [arm.get(role) for arm in self._arms_by_name.values() for role in ("model", "escalate_to")]
        learns = any(arm.get("learn") for arm in self._arms_by_name.values())
        test_rows = share_of_own_file(tasks[0], row_options, models, learn=learns)
        if test_rows and "n" not in task_options:
            task_options["n"] = test_rows
            row_options = row_options.updated(n=test_rows)

        options_by_arm = {}
        for name, arm in self._arms_by_name.items():
            # A baseline has no prompt, so the task's prompt options do not apply to it.
            applicable = without(task_options, PROMPT_OPTIONS) if baseline_of(arm) else task_options
            options_by_arm[name] = EvalOptions.of_shared(self._options_of(arm) | applicable)

        # Demonstrations may be taken from the user's file. Every arm leaves out those rows, so that the arms pair up.
        shots = max((options.shots for options in options_by_arm.values()), default=0)
        selections = [select(each, row_options, pool=shots, prompts=task_options.get("prompts")) for each in tasks]
        groups = []
        for names in self._arms_that_share_prompts():
            options = options_by_arm[names[0]]
            roles = _price_models([self._arms_by_name[name]["model"] for name in names], options)
            groups.append(_ArmGroup(names, roles, options))
        return _TaskPlan(selections, groups)

    def _add_classification_task(self, plan: _TaskPlan) -> None:
        for selection in plan.selections:
            self._record_task(selection.task.name, selection.record("", {}), selection.rows())
            if selection.pool:
                self.hashes[f"{selection.task.name} demonstrations"] = selection.pool.revision[:16]

        for group in plan.groups:
            self._add_arms(group, plan.selections)

    def _add_arms(self, group: _ArmGroup, selections: Sequence[Selection]) -> None:
        """Add arms that differ only in their model. Their prompts are built once."""
        by_task = []
        for selection in selections:
            with _naming(group.names[0], selection.task.name):
                by_task.append(workload_on([selection], group.roles, group.options).experiments)
        for place, name in enumerate(group.names):
            for selection, experiments in zip(selections, by_task, strict=True):
                self._add_experiment(name, selection.task.name, experiments[place])

    def _add_suite_task(self, suite_task: suites.StudyTask, task: Keys) -> None:
        """Add every arm, except the baselines, on a task of one of the registry's suites."""
        task_name = task["name"].lower()
        variant = task_name.partition(":")[2]
        option_names = {declared.name for declared in fields(suite_task.options)}
        is_first = True
        for name, arm in self._arms_by_name.items():
            if baseline_kind(arm["model"]):
                continue
            values = only(self._options_of(arm) | without(task, ["name"]), option_names)
            with _naming(name, task_name):
                experiment = suite_task.experiment(values, variant, self._resources)
            if is_first:
                self._record_task(task_name, experiment.record, experiment.rows)
                is_first = False
            self._add_experiment(name, task_name, experiment)

    def _options_of(self, arm: Keys) -> Keys:
        """Return an arm's options, together with those that apply to the whole study."""
        left_out = ["out", "pilot"]
        is_on_a_server = same_provider(arm["model"], arm["model"])
        # If no arm can use --batch, an API model keeps it, so that it is refused.
        some_arm_batches = any(map(_can_batch, self._arms_by_name.values()))
        if not _can_batch(arm) and (some_arm_batches or not is_on_a_server):
            left_out += ["batch", "wait"]
        return without(arm, ["name"]) | without(self._run_options, left_out)

    def _arms_that_share_prompts(self) -> list[list[str]]:
        """Group the names of the arms that have the same provider and differ only in their model."""
        groups: list[list[str]] = []
        for name, arm in self._arms_by_name.items():
            for group in groups:
                if _differ_only_in_model(arm, self._arms_by_name[group[0]]):
                    group.append(name)
                    break
            else:
                groups.append([name])
        return groups

    def _record_task(self, task: str, record: Record, rows: Sequence[Row]) -> None:
        if task in self.records:
            raise InputError(f"the study has two tasks named {task}. Give each task once, or rename one of the files.")
        self.records[task] = record
        self.hashes[task] = record.data.revision[:16] or digest(row.fingerprint for row in rows)

    def _add_experiment(self, name: str, task: str, experiment: Experiment[Any]) -> None:
        main = experiment.models["main"]
        record = experiment.record.updated(name=name)
        identity: Any = record.settings
        if record.method != "trained":
            identity = [record.settings, record.matcher, record.judge and record.judge.name, main.identity or name]
        model = model_name(self._arms_by_name[name])
        folder = _folder_name(task, model, identity)
        self.arms.append(ArmRecord(name=name, model=model, task=task, place=folder))

        models = {role: self._shared_model(priced) for role, priced in experiment.models.items()}
        setting = name.removeprefix(main.model.name).strip(", ")
        experiment = replace(experiment, record=record, place=folder, models=models, setting=setting)
        self.experiments.setdefault(folder, experiment)

    def _shared_model(self, priced: PricedModel) -> PricedModel:
        """Return one object for all the arms that use a model, so that it is loaded once and has one rate limit."""
        if not (priced.identity and priced.model.uses_cache):
            return priced
        self._check_identity(priced)
        key = (json.dumps(priced.settings(), sort_keys=True), priced.price, repr(priced.access.to(AccessOptions)))
        return self._models.setdefault(key, priced)

    def _check_identity(self, priced: PricedModel) -> None:
        """Refuse two model objects that the cache cannot tell apart, since one would be given the other's answers."""
        if not isinstance(priced.model, UserModel):
            return
        for other in self._models.values():
            if other.identity == priced.identity and other.model.name != priced.model.name:
                raise InputError(
                    f"{other.model.name} and {priced.model.name} have the same `identity`, so they would share their "
                    "answers. Add the model's name to each identity."
                )


@contextmanager
def _naming(arm: str, task: str) -> Iterator[None]:
    """Add the arm and the task to the message of an error."""
    try:
        yield
    except InputError as error:
        error.args = (f"in the arm '{arm}' on {task}: {error}",)
        raise


def check_hashes(expected: Mapping[str, str], actual: Mapping[str, str], file: Path) -> None:
    """Raise an error if a task's data differs from the data that the study's file was written for."""
    for task, expected_hash in expected.items():
        if task in actual and actual[task] != expected_hash:
            raise DataError(
                f"the data of {task} differs from the data that {file} was written for. Point --data at the original "
                "data. Or, to continue with this data, delete the task's line under [hashes] in that file."
            )


def _check_options(design: Design) -> None:
    """Raise an error for an option that none of the study's tasks has, because it would be ignored."""
    known: dict[str, Field[Any]] = {}
    for task in design.tasks:
        suite_task = suites.study_task(task["name"])
        option_class: type[Options] = suite_task.options if suite_task else EvalOptions
        known |= {declared.name: declared for declared in fields(option_class)}
    for values in [*design.tasks, *design.arms]:
        for name, value in without(values, ["name", "model"]).items():
            if name not in known:
                raise InputError(unknown("option", name, known, hint="None of the study's tasks has it."))
            _check_type(known[name], value)
        variable = values.get("api_key_env", "_")
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable) and variable not in os.environ:
            raise InputError(
                "api_key_env must be the name of an environment variable, such as MY_KEY, and never the key itself."
            )


def _check_type(declared: Field[Any], value: Any) -> None:
    """Raise an error for a number or a list where text belongs. The option classes check numbers themselves."""
    flag = declared.metadata.get("flag")
    if not flag or base_type(declared) in ("int", "float", "bool"):
        return
    takes_list = flag.many or flag.repeat or declared.name.endswith("price")
    if isinstance(value, int | float) or (isinstance(value, list | dict) and not takes_list):
        raise InputError(f"{declared.name} must be text in quotation marks, not {value!r}.")


def _can_batch(arm: Keys) -> bool:
    return any(has_batches(arm[role]) for role in ("model", "escalate_to", "reader") if arm.get(role))


def _differ_only_in_model(arm: Keys, other: Keys) -> bool:
    if not same_provider(arm["model"], other["model"]):
        return False
    return without(arm, ["model", "name"]) == without(other, ["model", "name"])


def _price_models(models: Sequence[Any], options: EvalOptions) -> list[dict[str, PricedModel]]:
    try:
        return roles_of(models, options, options)
    except PriceError:
        for model in models:
            if model in (*CHANCE_BASELINES, *TRAINERS):
                raise InputError(f"{model} is not a model. For the baseline, write --model baseline:{model}.") from None
        raise


def _folder_name(task: str, model: str, identity: Any) -> str:
    """Name an arm's folder from what decides its answers, so that adding or removing other arms does not change it."""
    words = [re.sub(r"[^\w.]+", "-", text)[-50:].strip("-.") for text in (task, model)]
    code = digest([json.dumps(identity, sort_keys=True)])[:8]
    return "-".join([*filter(None, words), code])
