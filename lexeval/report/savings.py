"""What a run would save with another way of asking."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from lexeval._support.display import Table
from lexeval.engine.estimate import Cost
from lexeval.engine.experiment import PricedModel
from lexeval.errors import InputError, LexevalWarning, PriceError
from lexeval.models.prices import dollars
from lexeval.models.resolve import resolve

WORTH_MENTIONING = 0.2
"""The share of the prompts' cost that a flag must save before an estimate names it."""
BATCH = "--batch"
SHARED_PREFIX = "--shared-prefix"
_NOTES = {
    SHARED_PREFIX: (
        "--shared-prefix would lower the cost by letting the provider cache the start of the prompts. It changes the "
        "prompts, so the scores may change too."
    ),
    BATCH: "--batch would lower the replies' cost too, but they can take a day. The server must have a Batch API.",
}


@dataclass(frozen=True, slots=True)
class Saving:
    """What one model's prompts cost as they are, and what they would cost with a flag."""

    model: str
    flag: str
    input_cost_usd: float
    input_cost_with_flag_usd: float

    @property
    def share(self) -> float:
        """The share of the cost that is saved."""
        if not self.input_cost_usd:
            return 0.0
        return 1 - self.input_cost_with_flag_usd / self.input_cost_usd


def batch_savings(models: Sequence[PricedModel], costs: Sequence[Cost]) -> list[Saving]:
    """What `--batch` would save for each of these models that can use it, and does not yet."""
    savings = []
    for name, priced in {each.model.name: each for each in models}.items():
        usd = sum(cost.input_cost_usd for cost in costs if cost.model == name)
        if priced.access.batch or not (usd and priced.named and priced.price.input):
            continue
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", LexevalWarning)  # They were given when the model was first resolved.
                _, batch_price = resolve(priced.named, priced.access.updated(batch=True))
        except (InputError, PriceError):  # This provider has no batches.
            continue
        saving = Saving(name, BATCH, usd, usd * batch_price.input / priced.price.input)
        if saving.share > WORTH_MENTIONING:
            savings.append(saving)
    return savings


def savings_table(savings: Sequence[Saving]) -> Table:
    """A row for each model, with what its prompts would cost with each flag, and with both."""
    by_model: dict[str, dict[str, Saving]] = {}
    for saving in savings:
        by_model.setdefault(saving.model, {})[saving.flag] = saving
    flags = [flag for flag in _NOTES if any(saving.flag == flag for saving in savings)]
    columns = {f"With {flag}": [flag] for flag in flags}
    if any(len(by_flag) > 1 for by_flag in by_model.values()):
        columns["With both"] = flags

    rows = []
    for model, by_flag in by_model.items():
        usd = next(iter(by_flag.values())).input_cost_usd
        row = [model, dollars(usd)]
        for used in columns.values():
            if all(flag in by_flag for flag in used):
                share_left = math.prod(1 - by_flag[flag].share for flag in used)
                row.append(f"~{dollars(usd * share_left)} ({1 - share_left:.0%} less)")
            else:
                row.append("")
        rows.append(row)
    return Table("Cheaper ways to ask", ["Model", "Prompts", *columns], rows, [_NOTES[flag] for flag in flags])
