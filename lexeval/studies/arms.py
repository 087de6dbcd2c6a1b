"""From a design to what the runner takes. Each suite makes its own experiments."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import Field, fields, replace
from pathlib import Path
from typing import Any, TypeVar

from lexeval import suites
from lexeval.classification.experiments import PROMPT_OPTIONS, roles_of, workload_on
from lexeval.classification.options import EvalOptions, RowOptions
from lexeval.classification.selection import digest, select, tasks_of
from lexeval.classification.trained import CHANCE_BASELINES, baseline_kind, share_of_own_file
from lexeval.engine.experiment import Experiment, PricedModel
from lexeval.errors import DataError, InputError, PriceError, unknown
from lexeval.models.access import AccessOptions
from lexeval.models.resolve import same_provider
from lexeval.options import Options, base_type
from lexeval.results.record import ArmRecord, Record
from lexeval.results.rows import Row
from lexeval.studies.design import Design, Keys, baseline_of, model_name, names_of, only, without
from lexeval.training import TRAINERS

Kind = TypeVar("Kind", bound=Options)


class StudyPlan:
    """Every arm on every task, by the place of its folder. Making it checks all that can be checked for free."""

    def __init__(self, design: Design, running: Keys, resources: ExitStack) -> None:
        self.arms: list[ArmRecord] = []
        self.experiments: dict[str, Experiment[Any]] = {}
        self.records: dict[str, Record] = {}
        """One for each task."""
        self.hashes: dict[str, str] = {}
        self.skipped: dict[str, str] = {}
        self._running, self._resources, self._models = running, resources, dict[Any, PricedModel]()
        self._named = dict(zip(names_of(design.arms), design.arms, strict=True))
        self._check(design)
        for task in design.tasks:
            suite_task = suites.study_task(task["name"])
            if suite_task:
                self._add_suite_task(suite_task, task)
            else:
                self._classification(task)
        if idle := [name for name in self._named if all(arm.name != name for arm in self.arms)]:
            raise InputError(f"{idle[0]} is for classification, and the study has no such task. Drop it.")
        order = list(self._named)
        self.arms.sort(key=lambda arm: order.index(arm.name))

    def _check(self, design: Design) -> None:
        """An option must be of use to one of the suites, since each is given only its own."""
        kinds = [_option_class(task) for task in design.tasks]
        known = {each.name: each for kind in kinds for each in fields(kind)}
        for keys in [*design.tasks, *design.arms]:
            for name, value in without(keys, ["name", "model"]).items():
                if name not in known:
                    raise InputError(unknown("option", name, known, hint="None of the study's tasks has it."))
                _check_type(known[name], value)
            if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", key := keys.get("api_key_env", "_")) and key not in os.environ:
                raise InputError("api_key_env is the name of a variable, such as MY_KEY, and never the key itself.")

    def _classification(self, keys: Keys) -> None:
        own = without(keys, ["name"]) | {"task": keys["name"]}
        tasks, group = tasks_of(rows := _made(RowOptions, own))
        self.skipped |= group.skipped if group else {}
        models = [arm.get(role) for arm in self._named.values() for role in ("model", "escalate_to")]
        share = share_of_own_file(tasks[0], rows, models)
        if share and "n" not in own:
            own["n"] = share
            rows = rows.updated(n=share)
        asking = {}
        for name, arm in self._named.items():
            # A task's prompt options are for the arms that have a prompt.
            task_keys = without(own, PROMPT_OPTIONS) if baseline_of(arm) else own
            asking[name] = _made(EvalOptions, self._keys(arm) | task_keys)
        # The pool of demonstrations may take rows from a user's file, and so takes them from every arm.
        shots = max((each.shots for each in asking.values()), default=0)
        selections = [select(task, rows, pool=shots, prompts=own.get("prompts")) for task in tasks]
        for each in selections:
            self._task(each.task.name, each.record("", {}), each.rows())
            self.hashes |= {f"{each.task.name} demonstrations": each.pool.revision[:16]} if each.pool else {}
        for names in self._alike():
            models, options = [self._named[name]["model"] for name in names], asking[names[0]]
            made = iter(workload_on(selections, self._roles(models, options), options).experiments)
            for name in names:
                for each in selections:
                    self._add(name, each.task.name, next(made))

    def _add_suite_task(self, suite_task: suites.StudyTask, task: Keys) -> None:
        """Add every arm on a task of one of the registry's suites."""
        task_name = task["name"].lower()
        variant = task_name.partition(":")[2]
        option_names = {declared.name for declared in fields(suite_task.options)}
        is_first = True
        for name, arm in self._named.items():
            if baseline_kind(arm["model"]):
                continue
            given = only(self._keys(arm) | without(task, ["name"]), option_names)
            made = suite_task.experiment(given, variant, self._resources)
            if is_first:
                self._task(task_name, made.record, made.rows)
                is_first = False
            self._add(name, task_name, made)

    def _keys(self, arm: Keys) -> Keys:
        """An arm's options with those of the run. Only a model on a server has batches."""
        remote = same_provider(arm["model"], arm["model"])
        return without(arm, ["name"]) | without(self._running, ["out", "pilot", *(() if remote else ("batch", "wait"))])

    def _alike(self) -> Iterator[list[str]]:
        """The arms that differ only in a model of one provider, and so may share their prompts."""
        left = dict(self._named)
        while left:
            first = left.pop(name := next(iter(left)))
            same = [
                other
                for other, arm in left.items()
                if same_provider(arm["model"], first["model"])
                and without(arm, ["model", "name"]) == without(first, ["model", "name"])
            ]
            left = without(left, same)
            yield [name, *same]

    @staticmethod
    def _roles(models: Sequence[Any], options: EvalOptions) -> list[dict[str, PricedModel]]:
        try:
            return roles_of(models, options, options)
        except PriceError:
            for name in (model for model in models if model in (*CHANCE_BASELINES, *TRAINERS)):
                raise InputError(f"{name} is not a model. For the baseline, write --model baseline:{name}.") from None
            raise

    def _task(self, task: str, record: Record, rows: Sequence[Row]) -> None:
        if task in self.records:
            raise InputError(f"the study has two tasks named {task}. Give each once, or rename one of the files.")
        self.records[task] = record
        self.hashes[task] = record.data.revision[:16] or digest(row.fingerprint for row in rows)

    def _add(self, name: str, task: str, made: Experiment[Any]) -> None:
        main, record = made.models["main"], made.record.updated(name=name)
        apart = [record.settings, record.matcher, record.judge and record.judge.name, main.identity or name]
        place = self._place(name, task, record.settings if record.method == "trained" else apart)
        models = {role: self._shared(priced) for role, priced in made.models.items()}
        setting = name.removeprefix(main.model.name).strip(", ")
        self.experiments.setdefault(place, replace(made, record=record, place=place, models=models, setting=setting))

    def _place(self, name: str, task: str, settings: Any) -> str:
        """Named from what decides the answers, so that it stays when other arms come and go."""
        model = model_name(self._named[name])
        words = (re.sub(r"[^\w.]+", "-", each)[-50:].strip("-.") for each in (task, model))
        place = "-".join([*filter(None, words), digest([json.dumps(settings, sort_keys=True)])[:8]])
        self.arms.append(ArmRecord(name=name, model=model, task=task, place=place))
        return place

    def _shared(self, priced: PricedModel) -> PricedModel:
        """One model is loaded once and has one rate limit, in however many arms it is."""
        key = json.dumps(priced.settings(), sort_keys=True), priced.price, repr(priced.access.to(AccessOptions))
        return self._models.setdefault(key, priced) if priced.identity and priced.model.uses_cache else priced


def check_hashes(wanted: Mapping[str, str], found: Mapping[str, str], file: Path) -> None:
    """Refuse data that is not what the study's file was written for."""
    for task in (task for task in wanted if wanted[task] != found.get(task, wanted[task])):
        raise DataError(
            f"the data of {task} is not what {file} was written for. Point --data at that data or, to go on with "
            "this, delete the task's line under [hashes]."
        )


def _option_class(task: Keys) -> type[Options]:
    suite_task = suites.study_task(task["name"])
    return suite_task.options if suite_task else EvalOptions


def _made(kind: type[Kind], keys: Keys, **more: Any) -> Kind:
    return kind.of_shared(keys | more)


def _check_type(declared: Field[Any], value: Any) -> None:
    """Options check their numbers themselves. A file can also have a number or a list where a text belongs."""
    if base_type(declared) in ("int", "float", "bool") or not (flag := declared.metadata.get("flag")):
        return
    several = flag.many or flag.repeat or declared.name.endswith("price")
    if isinstance(value, int | float) or (isinstance(value, list | dict) and not several):
        raise InputError(f"{declared.name} must be a text in quotation marks, not {value!r}.")
