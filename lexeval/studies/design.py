"""What a study consists of: its tasks and its arms, each with its own options."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from lexeval.classification.options import RowOptions
from lexeval.classification.trained import CHANCE_BASELINES, baseline_kind
from lexeval.engine import naming
from lexeval.errors import InputError
from lexeval.models.resolve import is_decision_api, same_provider, same_server
from lexeval.options import expand_grid, flag_name, listed
from lexeval.studies.options import DecisionOptions, StudyOptions
from lexeval.training import TRAINERS
from lexeval.training.job import FineTuningOptions

Keys = dict[str, Any]
"""Given options, by name."""

MOST_ARMS = 500

ROWS = {each.name for each in fields(RowOptions)} - {"task"} | {"prompts", "exam", "questions", "store", "tasks"}
"""The options that choose the rows. They belong to a task, because all arms get the same rows."""
SERVER = ("base_url", "api_key_env", "api_version", "param", "price", "rpm", "tpm")
"""The options that apply to one provider."""
DECIDING = {each.name for each in fields(DecisionOptions)}
"""The options that say how the best arm is chosen."""
RUNNING = {"budget", "ask_budget", "out", "cache", "progress", "batch", "wait", "pilot"}
"""The options that only the person who runs and pays for a study can set. A study's file cannot."""

_FINE_TUNING = {each.name for each in fields(FineTuningOptions)}
_CASCADE = ("escalate_to", "escalate_below", "escalation_price")
_NAMED_ACROSS_MODELS = (
    *("shots", "template", "demos", "shared_prefix", "cot", "system", "context_from", "self_check"),
    *("temperature", "reasoning_effort", "escalate_below"),
)
"""An arm's name shows these options if any two arms differ in them. It shows others only if one model's arms do."""
_APPLIES_IF: dict[tuple[str, ...], Callable[[Keys], Any]] = {
    ("demos", "demo_tokens", "shots_from"): lambda arm: arm.get("shots"),
    ("shared_prefix",): lambda arm: _can_share_prefix(arm),
    ("retriever", "k", "rewrite"): lambda arm: arm.get("context_from") == "search",
    ("notes",): lambda arm: arm.get("context_from") == "notes",
    ("reader_price",): lambda arm: arm.get("reader"),
    ("train_rows",): lambda arm: _is_trained(arm),
    _CASCADE: lambda arm: arm.get("escalate_to") not in (None, arm["model"]),
    ("samples",): lambda arm: arm.get("confidence") or arm.get("target_accuracy") or arm.get("escalate_to"),
}
"""Options that have an effect on only some arms of a grid, and the test for those arms."""


@dataclass(frozen=True, slots=True)
class Design:
    """The tasks and arms of a study. Every arm runs on every task, and a task's options override an arm's."""

    tasks: Sequence[Keys]
    arms: Sequence[Keys]
    deciding: Keys
    hashes: Mapping[str, str] = field(default_factory=dict)
    """The hash that each task's data must have."""

    def updated(self, given: Keys, added_arms: Sequence[Mapping[str, Any]]) -> Design:
        """Return the design of a study's file with the options that were given beside the file.

        Options that choose the rows or the decision apply to the whole study. If models or arms are added, the other
        options apply to those. Otherwise they override the options of the file's arms.
        """
        if "model" in given or added_arms:
            arms = [*self.arms, *_make_arms(added_arms, given)]
        else:
            arms, shared = _assign_prices(self.arms, without(given, ROWS | DECIDING))
            parts = _distribute_options(arms, shared, override_server=True)
            arms = _expand_arms([arm | part for arm, part in zip(arms, parts, strict=True)])
        rows = only(given, ROWS)
        chooses_other_rows = without(rows, ["data", "train_data", "store", "questions"])
        hashes = {} if chooses_other_rows else self.hashes
        return Design([task | rows for task in self.tasks], arms, self.deciding | only(given, DECIDING), hashes)


def only(keys: Mapping[str, Any], names: Any) -> Keys:
    """Return the options that have these names."""
    return {name: value for name, value in keys.items() if name in names}


def without(keys: Mapping[str, Any], names: Any) -> Keys:
    """Return the options that have other names."""
    return {name: value for name, value in keys.items() if name not in names}


def baseline_of(arm: Keys) -> str | None:
    """Return `svm` for an arm that has only the model `baseline:svm`. Return None for a cascade or any other model."""
    if arm.get("escalate_to") is not None:
        return None
    return baseline_kind(arm["model"])


def _is_trained(arm: Keys) -> bool:
    """Whether an arm, or any cell of its grid, has a model that learns from the training rows."""
    models = [arm["model"], *listed(arm.get("escalate_to"))]
    return any(listed(arm.get("learn"))) or any(baseline_kind(model) in TRAINERS for model in models)


def _can_share_prefix(arm: Keys) -> bool:
    """Whether --shared-prefix can change an arm's prompts. For a decision API it only fixes the demonstrations."""
    if is_decision_api(arm["model"]) and not arm.get("shots") and not arm.get("escalate_to"):
        return False
    return arm.get("demos") != "nearest"


def model_name(arm: Keys) -> str:
    """Return the name of an arm's model."""
    return naming.model_name(arm["model"])


def design_of(tasks: Any, arms: Sequence[Mapping[str, Any]], shared: Mapping[str, Any]) -> Design:
    """Pass each shared option to the tasks or arms that it applies to, and expand the grids."""
    named = [dict(each) if isinstance(each, Mapping) else {"name": each} for each in listed(tasks)]
    if not named or not all("name" in task for task in named):
        raise InputError("a study needs at least one task. Give each a name, such as ledgar or the path of your file.")
    for task in named:
        _refuse_misplaced(task, {*SERVER, *DECIDING, *RUNNING, "model"}, "a task")
        for name, value in only(task, StudyOptions.GRID).items():
            if isinstance(value, list | tuple):
                raise InputError(f"a task takes one value for {name}. To compare several, list them in an arm.")
    return Design([only(shared, ROWS) | task for task in named], _make_arms(arms, shared), only(shared, DECIDING))


def _make_arms(arms: Sequence[Mapping[str, Any]], shared: Mapping[str, Any]) -> list[Keys]:
    """Return the arms of the shared models and then the further arms. An arm's options override the shared ones."""
    for arm in arms:
        if not isinstance(arm, Mapping) or "model" not in arm:
            raise InputError('each arm needs a model, as in model = "gpt-6-luna".')
        _refuse_misplaced(arm, ROWS | DECIDING | RUNNING, "an arm")
    own, shared = _assign_prices([{"model": model} for model in listed(shared.get("model", []))], shared)
    for arm in arms:
        own += expand_grid(arm, ["model"])
    parts = _distribute_options(own, without(shared, {"model", *ROWS, *DECIDING, *RUNNING}))
    return _expand_arms([part | arm for part, arm in zip(parts, own, strict=True)])


def _assign_prices(arms: Sequence[Keys], shared: Mapping[str, Any]) -> tuple[list[Keys], Keys]:
    """Give each model its own price from a list of prices. Return the arms, and the options that are still shared."""
    prices = shared.get("price")
    if not isinstance(prices, list | tuple) or any(isinstance(each, int | float) for each in prices):
        return list(arms), dict(shared)
    if len(prices) == 1:
        return list(arms), {**shared, "price": prices[0]}
    priced = [dict(arm) for arm in arms]
    paid = [arm for arm in priced if not baseline_of(arm)]
    if len(prices) != len(paid):
        raise InputError(f"there are {len(prices)} prices for {len(paid)} models. Give one, or one for each.")
    for arm, price in zip(paid, prices, strict=True):
        arm["price"] = price
    return priced, without(shared, ["price"])


def _expand_arms(arms: Sequence[Keys]) -> list[Keys]:
    """Return an arm for each combination of listed values. An arm that occurs twice is kept once."""
    count = 0
    for arm in arms:
        count += math.prod(len(listed(value)) for value in only(arm, StudyOptions.GRID).values())
    if count > MOST_ARMS:
        raise InputError(f"the grid has more than {MOST_ARMS} arms. Give fewer values.")
    expanded = []
    for arm in arms:
        expanded += _expand_arm(arm)
    for cascade in expanded:
        # Without this, a cascade's second model would be charged at the first model's price.
        for arm in expanded:
            if arm["model"] == cascade.get("escalate_to") and "price" in arm:
                cascade.setdefault("escalation_price", arm["price"])
    return [arm for i, arm in enumerate(expanded) if arm not in expanded[:i]]


def _expand_arm(arm: Keys) -> list[Keys]:
    cells = []
    for cell in expand_grid(arm, StudyOptions.GRID):
        if "temperature" in cell and cell["temperature"] is None:
            cell["temperature"] = "none"  # the spelling that a name and a study's file can hold
        # By now an arm has overridden the shared options, so for the other options None is the same as the default.
        cells.append({name: value for name, value in cell.items() if value is not None})
    for names, applies in _APPLIES_IF.items():
        if any(applies(cell) for cell in cells):  # if it applies to none, the suite reports the unused option
            cells = [cell if applies(cell) else without(cell, names) for cell in cells]
    return cells


def _distribute_options(arms: Sequence[Keys], shared: Keys, *, override_server: bool = False) -> list[Keys]:
    """Return, for each arm, the shared options that apply to it.

    A server, key or price applies to one provider's models. An arm with a server of its own gets none of them, unless
    `override_server` is set or every arm has a server of its own.
    """
    remote = [arm for arm in arms if same_provider(arm["model"], arm["model"])]
    if not override_server:
        remote = [arm for arm in remote if "base_url" not in arm] or remote
    served = [arm for arm in remote if same_provider(arm["model"], "any-openai-compatible")] or remote
    server = only(shared, SERVER)
    if server and not all(same_provider(arm["model"], served[0]["model"]) for arm in served):
        raise InputError(
            f"{flag_name(next(iter(server)))} is for one provider, but these models come from several. Set it for "
            "one arm in a study's file."
        )
    parts = []
    for arm in arms:
        part = _options_for_arm(arm, shared, is_served=any(arm is each for each in served))
        if any(arm is each for each in remote) and same_server(arm["model"], served[0]["model"]):
            part |= only(server, ["base_url", "api_key_env"])  # a provider's decision API has its chat API's address
        if "base_url" in server and served:
            _check_helpers_reach_server(part | arm, served[0]["model"])
        parts.append(part)
    for name, value in shared.items():
        if arms and value is not None and not any(name in part for part in parts):
            raise InputError(f"no arm has any use for {flag_name(name)}, so it would be ignored. Drop it.")
    return parts


def _options_for_arm(arm: Keys, shared: Keys, *, is_served: bool) -> Keys:
    """Return the shared options that apply to one arm.

    A baseline outside a cascade gets only the options of training, which go to the arms that can use them.
    `is_served` says whether the shared server, key and price are meant for this arm's model.
    """
    baseline = baseline_kind(arm["model"])
    escalate_to = listed((shared | arm).get("escalate_to"))
    training = {}
    if "encoder" in [baseline, *map(baseline_kind, escalate_to)]:
        training = only(shared, _FINE_TUNING)
    if baseline not in CHANCE_BASELINES and _is_trained(shared | arm):
        training |= only(shared, ["train_rows"])
    starts_cascade = baseline in TRAINERS and escalate_to not in ([None], [arm["model"]])
    if baseline and not starts_cascade and "escalate_to" not in arm:
        return training
    part = without(shared, {*_FINE_TUNING, "train_rows"}) | training
    if baseline:
        part = without(part, ["learn"])
    if not is_served:
        part = without(part, SERVER)
        if not isinstance(arm["model"], str):  # a Python function can have a price
            part |= only(shared, ["price"])
    if listed(shared.get("escalate_to")) == [arm["model"]]:  # a cascade's second model runs alone, for comparison
        part = without(part, _CASCADE)
    return part


def _check_helpers_reach_server(arm: Keys, served_model: Any) -> None:
    """Refuse a reader, grader or second model that --base-url is meant for, in an arm that does not get --base-url.

    It would be asked at its provider's usual address, which the user did not name.
    """
    if "base_url" in arm:
        return
    for role in ("reader", "grader", "escalate_to"):
        for model in listed(arm.get(role) or []):
            if same_server(model, served_model):
                raise InputError(
                    f"--base-url is not for {arm['model']}, so that arm's {flag_name(role)} {model} would be asked at "
                    "its provider's usual address. Nothing was sent. To use your server for both, drop --base-url and "
                    "set the provider's address variable, such as OPENAI_BASE_URL. Or give each arm its own server in "
                    "a study's file."
                )


def names_of(arms: Sequence[Keys]) -> list[str]:
    """Return a different name for each arm: its own, or else its model and the options that set it apart."""
    own_names = Counter(str(arm["name"]) for arm in arms if arm.get("name"))
    for name, count in own_names.items():
        if count > 1:
            raise InputError(f"two arms are named {name!r}. Give each a name of its own, and no grid.")
    traits = [_traits(arm, arms) for arm in arms]
    short_names = [naming.run_name(arm["model"], own) for arm, own in zip(arms, traits, strict=True)]
    names = []
    for arm, own, short_name in zip(arms, traits, short_names, strict=True):
        namesakes = [other for other, name in zip(arms, short_names, strict=True) if name == short_name]
        names.append(str(arm.get("name") or naming.run_name(arm["model"], own | _finer_traits(arm, namesakes))))
    numbered = []
    for i, name in enumerate(names):
        if names.count(name) > 1:
            numbered.append(f"{name} #{names[: i + 1].count(name)}")
        else:
            numbered.append(name)
    return numbered


def _traits(arm: Keys, arms: Sequence[Keys]) -> Keys:
    """Return the options that an arm's name shows."""
    same_model = [other for other in arms if other["model"] == arm["model"]]
    prompted = [other for other in arms if not baseline_of(other)]
    thresholds = {other.get("escalate_below") for other in arms if "escalate_to" in other}
    traits = {}
    for name, value in without(arm, ["model", "name", "demo_tokens", "solver"]).items():
        if name == "escalate_below" and len(thresholds) < 2:
            continue
        rivals = prompted if name in _NAMED_ACROSS_MODELS else same_model
        if name in ("escalate_to", "learn", "train_rows") or any(other.get(name) != value for other in rivals):
            traits[name] = value
    return traits


def _finer_traits(arm: Keys, namesakes: Sequence[Keys]) -> Keys:
    """Return what tells an arm from others whose short names are the same."""
    traits = {}
    if "demo_tokens" in arm and any(other.get("demo_tokens") != arm["demo_tokens"] for other in namesakes):
        traits["demo_tokens"] = arm["demo_tokens"]
    prompts = {tuple(str(other.get("system", "")).split()) for other in namesakes}
    if len(prompts) > 1:
        shared_words = len(os.path.commonprefix(list(prompts)))  # noqa: RUF071 (these are lists of words)
        rest = str(arm.get("system", "")).split()[shared_words:]
        if shared_words and rest:
            traits["system"] = " ".join(["...", *rest])
    return traits


def _refuse_misplaced(keys: Mapping[str, Any], names: set[str], owner: str) -> None:
    for name in only(keys, names):
        if name in RUNNING:
            where = f"as {flag_name(name)} when the study is run"
        elif name in ROWS:
            where = "for a task, as all arms get the same rows"
        elif name in DECIDING:
            where = "for the whole study"
        else:
            where = "in an arm"
        raise InputError(f"{name} cannot be set for {owner}. Give it {where}.")
