"""What a study consists of: its tasks and its arms, each as the options that are its own."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import product
from pathlib import Path
from typing import Any

from lexeval.classification.options import RowOptions
from lexeval.errors import InputError, unknown
from lexeval.models.resolve import same_provider
from lexeval.options import flag_name, listed
from lexeval.studies.options import DecisionOptions
from lexeval.training import TRAINERS
from lexeval.training.job import FineTuningOptions

Keys = dict[str, Any]
CHANCE_BASELINES = ("random", "biased", "majority")
MOST_ARMS = 500

ROWS = {each.name for each in fields(RowOptions)} - {"task"} | {"prompts", "exam", "questions", "store", "tasks"}
"""What decides the rows. It belongs to a task, since all arms get the same."""
SERVER = ("base_url", "api_key_env", "api_version", "param", "price", "rpm", "tpm")
"""What belongs to one provider."""
DECIDING = {each.name for each in fields(DecisionOptions)}
RUNNING = {"budget", "ask_budget", "out", "cache", "progress", "batch", "wait", "pilot"}
"""What whoever pays decides, and never a file."""
GRID = (
    "shots",
    "template",
    "context_from",
    "cot",
    "self_check",
    "demos",
    "temperature",
    "reasoning_effort",
    "system",
    "escalate_below",
)
"""Where a list gives an arm for each value."""

_FINE_TUNING = {each.name for each in fields(FineTuningOptions)}
_CASCADE = ("escalate_to", "escalate_below", "escalation_price")
_NEEDS: dict[str, tuple[str, Any]] = {
    **dict.fromkeys(("demos", "demo_tokens", "shots_from"), ("shots", None)),
    **dict.fromkeys(("retriever", "k", "rewrite"), ("context_from", "search")),
    "notes": ("context_from", "notes"),
}
"""Options that are only for those arms of a grid in which another option is set, or has this value."""


@dataclass(frozen=True, slots=True)
class Design:
    """Every arm runs on every task. Where both set an option, the task's holds."""

    tasks: Sequence[Keys]
    arms: Sequence[Keys]
    deciding: Keys
    hashes: Mapping[str, str] = field(default_factory=dict)
    """What the data must be, by task."""


def only(keys: Mapping[str, Any], names: Any) -> Keys:
    """The options with these names."""
    return {name: value for name, value in keys.items() if name in names}


def without(keys: Mapping[str, Any], names: Any) -> Keys:
    """The options with other names."""
    return {name: value for name, value in keys.items() if name not in names}


def baseline_of(arm: Keys) -> str | None:
    """`svm` for the model `baseline:svm`."""
    model = arm["model"]
    if not (isinstance(model, str) and model.startswith("baseline:")):
        return None
    if (name := model.removeprefix("baseline:")) not in (*CHANCE_BASELINES, *TRAINERS):
        raise InputError(unknown("baseline", name, (*CHANCE_BASELINES, *TRAINERS)))
    return name


def model_name(arm: Keys) -> str:
    """As it was given, or the name of the function or object."""
    model = arm["model"]
    return model if isinstance(model, str) else str(getattr(model, "name", getattr(model, "__name__", "function")))


def design_of(tasks: Any, arms: Sequence[Mapping[str, Any]], shared: Mapping[str, Any]) -> Design:
    """Hand each shared option to the tasks or arms that it is for, and multiply out the grids."""
    named = [dict(each) if isinstance(each, Mapping) else {"name": each} for each in listed(tasks)]
    if not named or not all("name" in task for task in named):
        raise InputError("a study needs one task or more, each with a name, such as ledgar, tax or a file of your own.")
    for task in named:
        _refuse(task, {*SERVER, *DECIDING, *RUNNING, "model"}, "a task")
        if grid := [name for name in GRID if isinstance(task.get(name), list | tuple)]:
            raise InputError(f"a task takes one value for {grid[0]}. To compare several, list them in an arm.")
    return Design([only(shared, ROWS) | task for task in named], arms_of(arms, shared), only(shared, DECIDING))


def arms_of(arms: Sequence[Mapping[str, Any]], shared: Mapping[str, Any]) -> list[Keys]:
    """The shared `model`s and then the further arms, each under the shared options."""
    for arm in arms:
        if not isinstance(arm, Mapping) or "model" not in arm:
            raise InputError('each arm needs a model, as in model = "gpt-6-luna".')
        _refuse(arm, ROWS | DECIDING | RUNNING, "an arm")
    own, shared = _priced([{"model": model} for model in listed(shared.get("model", []))], shared)
    own += [{**arm, "model": model} for arm in arms for model in listed(arm["model"])]
    parts = _handed(own, without(shared, {"model", *ROWS, *DECIDING, *RUNNING}))
    return _grid([part | arm for part, arm in zip(parts, own, strict=True)])


def changed(arms: Sequence[Keys], shared: Keys) -> list[Keys]:
    """These arms with the shared options in place of their own."""
    arms, shared = _priced(arms, shared)
    return _grid([arm | part for arm, part in zip(arms, _handed(arms, shared, moving=True), strict=True)])


def _priced(arms: Sequence[Keys], shared: Mapping[str, Any]) -> tuple[list[Keys], Keys]:
    """Of a list of prices, each model takes its own."""
    prices = shared.get("price")
    if not isinstance(prices, list | tuple) or any(isinstance(each, int | float) for each in prices):
        return list(arms), dict(shared)
    if len(prices) == 1:
        return list(arms), {**shared, "price": prices[0]}
    if len(prices) != (models := sum(not baseline_of(arm) for arm in arms)):
        raise InputError(f"there are {len(prices)} prices for {models} models. Give one, or one for each.")
    left = iter(prices)
    return [arm if baseline_of(arm) else arm | {"price": next(left)} for arm in arms], without(shared, ["price"])


def _grid(arms: Sequence[Keys]) -> list[Keys]:
    """An arm that is there twice counts once."""
    if sum(math.prod(len(listed(arm[name])) for name in GRID if name in arm) for arm in arms) > MOST_ARMS:
        raise InputError(f"the grid has more than {MOST_ARMS} arms. Give fewer values.")
    cells = [each for arm in arms for each in _cells(arm)]
    for cell in (cell for cell in cells if "escalate_to" in cell):  # else it would be costed at the first model's price
        for last in (each for each in cells if each["model"] == cell["escalate_to"] and "price" in each):
            cell.setdefault("escalation_price", last["price"])
    return [cell for i, cell in enumerate(cells) if cell not in cells[:i]]


def _handed(arms: Sequence[Keys], shared: Keys, *, moving: bool = False) -> list[Keys]:
    """For each arm, the shared options that are for it. A server, key or price is for one provider's models.

    An arm that has a server of its own gets nothing of the shared one, unless that is `moving` it or every arm has one.
    """
    remote = [arm for arm in arms if same_provider(arm["model"], arm["model"])]
    remote = [arm for arm in remote if moving or "base_url" not in arm] or remote
    served = [arm for arm in remote if same_provider(arm["model"], "any-openai-compatible")] or remote
    server = only(shared, SERVER)
    if server and not all(same_provider(arm["model"], served[0]["model"]) for arm in served):
        raise InputError(
            f"{flag_name(next(iter(server)))} is for one provider, and these models are of several. Give it to its "
            "own arm in a study's file."
        )
    found = []
    for arm in arms:
        if baseline := baseline_of(arm):
            found.append(only(shared, _FINE_TUNING) if baseline == "encoder" else {})
        elif any(arm is each for each in served):
            found.append(without(shared, _FINE_TUNING))
        else:
            price = {} if isinstance(arm["model"], str) else only(shared, ["price"])
            found.append(without(shared, {*SERVER, *_FINE_TUNING}) | price)
    # The model that a cascade ends in runs by itself, to be compared with it.
    last = [arm["model"] == shared.get("escalate_to") for arm in arms]
    found = [without(part, _CASCADE) if alone else part for part, alone in zip(found, last, strict=True)]
    if "base_url" in server and served:
        for arm, part in zip(arms, found, strict=True):
            _check_helpers_reach_server(part | arm, served[0]["model"])
    if arms and (unused := [name for name in shared if not any(name in each for each in found)]):
        raise InputError(f"no arm has any use for {flag_name(unused[0])}, so it would be ignored. Drop it.")
    return found


def _check_helpers_reach_server(arm: Keys, served_model: Any) -> None:
    """Refuse a reader, grader or second model that --base-url is meant for, in an arm that does not get --base-url.

    It would be asked at its provider's usual address, which the user did not name.
    """
    if "base_url" in arm:
        return
    for role in ("reader", "grader", "escalate_to"):
        if role in arm and same_provider(arm[role], served_model):
            raise InputError(
                f"--base-url is not for {arm['model']}, so that arm's {flag_name(role)} {arm[role]} would be asked at "
                "its provider's usual address. Nothing was sent. To use your server for both, drop --base-url and set "
                "the provider's address variable, such as OPENAI_BASE_URL. Or give each arm its own server in a "
                "study's file."
            )


def names_of(arms: Sequence[Keys]) -> list[str]:
    """Each arm's own name, or else its model and what sets it apart."""
    asked = [arm for arm in arms if not baseline_of(arm)]
    names = []
    for arm in arms:
        twins = [each for each in arms if each["model"] == arm["model"]]
        apart = [key for key in arm if key != "name" and any(each.get(key) != arm[key] for each in twins)]
        apart += [key for key in only(arm, GRID) if any(each.get(key) != arm[key] for each in asked)]
        cascades = {each.get("escalate_below") for each in asked if "escalate_to" in each}
        apart = [key for key in (*apart, "escalate_to") if key != "escalate_below" or len(cascades) > 1]
        traits = (_trait(key, arm[key]) for key in arm if key in apart and key not in ("demo_tokens", "price"))
        names.append(str(arm.get("name") or ", ".join([model_name(arm), *filter(None, traits)])))
    own = [str(arm["name"]) for arm in arms if arm.get("name")]
    if twice := [name for name in own if names.count(name) > 1]:
        raise InputError(f"two arms are named {twice[0]!r}. Give each a name of its own, and no grid.")
    return [f"{name} #{names[: i + 1].count(name)}" if names.count(name) > 1 else name for i, name in enumerate(names)]


def _trait(key: str, value: Any) -> str:
    if key == "shots":
        return f"{value}-shot"
    if key == "escalate_to":
        return f"then {model_name({'model': value})}"
    if key == "escalate_below":
        return f"below {value}"
    if key == "template":
        return Path(value).stem
    if isinstance(value, bool):
        return key.replace("_", "-") if value else ""
    if key in ("demos", "context_from"):
        return str(value)
    if key == "system":
        return f"system {Path(value).stem if len(str(value).split()) == 1 else ' '.join(value.split()[:4])}"
    plain = isinstance(value, str | int | float) and not key.endswith(("_url", "_env", "_price"))
    return f"{key.replace('_', ' ')} {value}" if plain else ""


def _cells(arm: Keys) -> list[Keys]:
    varied = {name: listed(value) for name, value in only(arm, GRID).items()}
    if empty := [name for name, values in varied.items() if not values]:
        raise InputError(f"the list for {flag_name(empty[0])} is empty. Give it a value, or leave it out.")
    cells = [arm | dict(zip(varied, values, strict=True)) for values in product(*varied.values())]
    for name, (needed, wanted) in _NEEDS.items():
        fits = [cell.get(needed) == wanted if wanted else bool(cell.get(needed)) for cell in cells]
        cells = [cell if fit or not any(fits) else without(cell, [name]) for cell, fit in zip(cells, fits, strict=True)]
    return cells


def _refuse(keys: Mapping[str, Any], names: set[str], owner: str) -> None:
    for name in only(keys, names):
        where = "for the whole study" if name in DECIDING else "in an arm"
        where = "for a task, as all arms get the same rows" if name in ROWS else where
        where = f"as {flag_name(name)} when the study is run" if name in RUNNING else where
        raise InputError(f"{name} cannot be set for {owner}. Give it {where}.")
