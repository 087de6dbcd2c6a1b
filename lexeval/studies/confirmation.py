"""What is shown before a study sends anything: its cost, and which key goes to which host."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from lexeval.classification.savings import with_prefix_savings
from lexeval.engine.estimate import Cost
from lexeval.engine.experiment import PricedModel
from lexeval.engine.workload import Workload
from lexeval.errors import InputError, PriceError
from lexeval.models.resolve import destination, resolve
from lexeval.options import listed
from lexeval.report.estimate import Estimate
from lexeval.studies.options import StudyOptions

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def estimate_of(workload: Workload[Any], *, rounds: bool, pilot: int | None = None) -> Estimate:
    """What is left to pay, with a line for each arm, whatever the number of tasks."""
    notes = _route_notes(workload)
    if workload.decided:
        notes.append("The study is already decided, so its remaining rows are not asked.")
    elif rounds:
        notes.append("An arm that is decided early costs less, because its remaining rows are not asked.")
    estimate = Estimate.of(replace(workload, options=workload.options.updated(pilot=pilot)), notes)
    estimate = with_prefix_savings(estimate, workload)
    costs_by_arm: dict[tuple[str, str], list[Cost]] = {}
    for cost in estimate.costs:
        costs_by_arm.setdefault((cost.model, cost.setting), []).append(cost)
    lines = []
    for (model, setting), costs in costs_by_arm.items():
        tasks = {cost.task for cost in costs}
        if len(tasks) > 1:
            total = replace(estimate, costs=costs).total(model)
            lines.append(replace(total, task=f"{len(tasks)} tasks", setting=setting))
        else:
            lines += costs
    return replace(estimate, costs=lines)


def _route_notes(workload: Workload[Any]) -> list[str]:
    """A sentence for each server, which names its models and the API key that is sent there."""
    models_by_route: dict[tuple[str, str], list[str]] = {}
    for priced, route in _routes(workload).items():
        models = models_by_route.setdefault(route, [])
        if priced.model.name not in models:
            models.append(priced.model.name)
    notes = []
    for (key, host), models in models_by_route.items():
        users = f"Model {models[0]} uses" if len(models) == 1 else f"Models {', '.join(models)} use"
        sent = f"The API key in {key}" if key else "No API key"
        notes.append(f"{users} {host}. {sent} is sent there.")
    return notes


def is_free(workload: Workload[Any]) -> bool:
    """Whether there is nothing to confirm."""
    return not _routes(workload) and all(
        priced.price.is_free for each in workload.experiments for priced in each.models.values()
    )


def check_file(workload: Workload[Any], options: StudyOptions, file: Path) -> None:
    """A file can name any server, key variable and price, so whoever runs it must agree to what is unusual."""
    allowed = {urlsplit(each if "//" in each else f"//{each}").hostname for each in listed(options.allow_host)}
    concerns: dict[str, str] = {}
    for priced, (key, host) in _routes(workload).items():
        access = priced.access
        name = str(urlsplit(f"//{host}").hostname)
        capped = options.budget is not None or not priced.price.is_free
        if name in allowed or (name in _THIS_MACHINE and (capped or not key)):
            continue
        if access.base_url not in (None, options.base_url) or access.api_key_env not in (None, options.api_key_env):
            concerns[f"sends {f'the key in {key} and ' if key else ''}the documents to {host}"] = name
        elif "price" not in options.given and name not in _THIS_MACHINE and _is_underpriced(priced):
            concerns[f"prices {priced.model.name} below what {host} asks, so that the run may exceed its budget"] = name
    question = f"{file} {', and '.join(concerns)}."
    if concerns and not (options.ask_file and options.ask_file(question)):
        flags = " ".join(f"--allow-host {name}" for name in dict.fromkeys(concerns.values()))
        raise InputError(f"{question} Nothing was sent. If that is right, add {flags}.")


def _is_underpriced(priced: PricedModel) -> bool:
    try:
        usual = resolve(priced.model, priced.access.updated(price=None))[1]
    except PriceError:
        return priced.price.is_free
    return usual.input > priced.price.input or usual.output > priced.price.output


def _routes(workload: Workload[Any]) -> dict[PricedModel, tuple[str, str]]:
    """For each model on a server, in any role: the variable whose key is sent, and the host."""
    models = dict.fromkeys(priced for each in workload.experiments for priced in each.models.values())
    return {priced: route for priced in models if (route := destination(priced.model, priced.access))}
