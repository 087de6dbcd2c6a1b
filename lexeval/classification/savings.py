"""Estimate what `--shared-prefix` would save, from a sample of the prompts that it would send."""

from __future__ import annotations

import math
import warnings
from collections import defaultdict
from dataclasses import replace
from statistics import fmean
from typing import Any

from lexeval.classification.prompting import Item, items
from lexeval.classification.selection import Selection
from lexeval.engine.estimate import Cost
from lexeval.engine.experiment import Experiment
from lexeval.engine.workload import Workload
from lexeval.errors import InputError, LexevalWarning
from lexeval.models.base import Message, Usage
from lexeval.models.prompt_cache import PrefixUsage
from lexeval.models.tokens import billed_tokens
from lexeval.report.estimate import Estimate
from lexeval.report.savings import SHARED_PREFIX, WORTH_MENTIONING, Saving

SAMPLED_ROWS = 200


def with_prefix_savings(estimate: Estimate, workload: Workload[Any]) -> Estimate:
    """Add to an estimate what the flag would save for each model, where that is worth mentioning."""
    if any(each.record.settings.get("shared_prefix") for each in workload.experiments):
        return estimate
    costs = {(cost.task, cost.model, cost.setting): cost for cost in estimate.costs}
    samples: dict[int, list[Item]] = {}
    saved: defaultdict[str, float] = defaultdict(float)
    for experiment in filter(_can_share_prefix, workload.experiments):
        name = experiment.models["main"].model.name
        cost = costs.get((experiment.record.task.name, name, experiment.setting))
        if cost is None or not cost.input_cost_usd:
            continue
        prompts = id(experiment.examples)  # Models of one kind share their prompts, and so their sample.
        if prompts not in samples:
            samples[prompts] = _sample_with_prefix(experiment)
        usd = _input_usd(experiment, samples[prompts], cost)
        if usd is not None:
            saved[name] += cost.input_cost_usd - usd

    savings = []
    for name, usd in saved.items():
        before = estimate.total(name).input_cost_usd
        saving = Saving(name, SHARED_PREFIX, before, before - usd)
        if saving.share > WORTH_MENTIONING:
            savings.append(saving)
    return replace(estimate, savings=[*savings, *estimate.savings])


def _can_share_prefix(experiment: Experiment[Any]) -> bool:
    """Whether the flag can be added to a run, and its provider would then charge less."""
    first = next(iter(experiment.examples), None)
    if not isinstance(first, Item) or first.builder is None or first.escalated:
        return False
    if first.options.solver or first.options.demos == "nearest":
        return False
    main = experiment.models["main"]
    return main.model.caches_prefix and main.price.cached is not None


def _sample_with_prefix(experiment: Experiment[Any]) -> list[Item]:
    """Some evenly spaced rows as the flag would prompt them. There are none if the flag cannot be used."""
    first: Item = experiment.examples[0]
    model = experiment.models["main"].model
    options = first.options.updated(shared_prefix=True)
    step = math.ceil(len(experiment.examples) / SAMPLED_ROWS)
    examples = [item.example for item in experiment.examples[::step]]
    rows = Selection(first.task, examples, experiment.record.data, pool=first.pool)
    seed = experiment.record.settings["seed"]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", LexevalWarning)  # They would be about a flag that was not given.
        try:
            return items(rows, model, options, seed)
        except InputError:  # The fixed demonstrations may be too long for the context.
            return []


def _input_usd(experiment: Experiment[Any], sample: list[Item], cost: Cost) -> float | None:
    """What all the run's prompts would cost with the flag. It is None if the provider would cache nothing."""
    if not sample:
        return None
    main = experiment.models["main"]
    tokenizer = main.model.tokenizer
    first = sample[0]
    request = first.options.request(Message("user", first.prompt.text, prefix=first.prefix))
    cached = PrefixUsage(main.model).cached_tokens(request)
    if not cached:
        return None
    system = sum(tokenizer.count(message.content) for message in request.messages[:-1])
    text = system + round(fmean(item.prompt.tokens for item in sample))
    tokens = billed_tokens(tokenizer, text) + tokenizer.framing(len(request.messages))
    write = Usage(tokens, cache_write=cached if main.model.marks_prefix else 0)
    # The flag changes every prompt, so the rows that are already answered would be paid for again.
    distinct = len({item.prompt.text for item in experiment.examples})
    requests = max(cost.requests, distinct * first.options.repeats)
    return main.price.cost(write) + (requests - 1) * main.price.cost(Usage(tokens, cached=cached))
