"""What is shown before a study sends anything: its cost, and which key goes to which host."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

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
    routes: dict[tuple[str, str], dict[str, None]] = {}
    for priced, route in _routes(workload).items():
        routes.setdefault(route, {})[priced.model.name] = None
    notes = [
        f"{f'The key in {key}' if key else 'No key'} goes to {host}, for {', '.join(models)}."
        for (key, host), models in routes.items()
    ]
    if workload.decided:
        notes.append("The study is already decided, so its remaining rows are not asked.")
    elif rounds:
        notes.append("Arms that are decided early cost less.")
    found = Estimate.of(replace(workload, options=workload.options.updated(pilot=pilot)), notes)
    lines: dict[tuple[str, str], list[Cost]] = {}
    for cost in found.costs:
        lines.setdefault((cost.model, cost.setting), []).append(cost)
    merged = [
        replace(replace(found, costs=own).total(model), task=f"{len(tasks)} tasks", setting=setting)
        if len(tasks := {cost.task for cost in own}) > 1
        else own
        for (model, setting), own in lines.items()
    ]
    return replace(found, costs=[cost for each in merged for cost in listed(each)])


def is_free(workload: Workload[Any]) -> bool:
    """Whether there is nothing to confirm."""
    return not _routes(workload) and all(
        priced.price.is_free for each in workload.experiments for priced in each.models.values()
    )


def check_file(workload: Workload[Any], options: StudyOptions, file: Path) -> None:
    """A file can name any server, key variable and price, so whoever runs it must agree to what is unusual."""
    allowed = {urlsplit(each if "//" in each else f"//{each}").hostname for each in listed(options.allow_host)}
    doubts: dict[str, str] = {}
    for priced, (key, host) in _routes(workload).items():
        access, name = priced.access, str(urlsplit(f"//{host}").hostname)
        capped = options.budget is not None or not priced.price.is_free
        if name in allowed or (name in _THIS_MACHINE and (capped or not key)):
            continue
        if access.base_url not in (None, options.base_url) or access.api_key_env not in (None, options.api_key_env):
            doubts[f"sends {f'the key in {key} and ' if key else ''}the documents to {host}"] = name
        elif "price" not in options.given and name not in _THIS_MACHINE and _is_underpriced(priced):
            doubts[f"prices {priced.model.name} below what {host} asks, so that the cap may not hold"] = name
    said = f"{file} {', and '.join(doubts)}."
    if doubts and not (options.ask_file and options.ask_file(said)):
        flags = " ".join(f"--allow-host {name}" for name in dict.fromkeys(doubts.values()))
        raise InputError(f"{said} Nothing was sent. If that is right, add {flags}.")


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
