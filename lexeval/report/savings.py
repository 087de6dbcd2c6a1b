"""What a run would save with another way of asking."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from lexeval.engine.estimate import Cost
from lexeval.engine.experiment import PricedModel
from lexeval.errors import InputError, LexevalWarning, PriceError
from lexeval.models.prices import dollars
from lexeval.models.resolve import resolve

WORTH_MENTIONING = 0.2
"""The share of the prompts' cost that a flag must save before an estimate names it."""
BATCH = "--batch"
SHARED_PREFIX = "--shared-prefix"
_CAVEATS = {
    BATCH: "Replies get the same discount, but can take a day. The server must have a Batch API.",
    SHARED_PREFIX: "It changes the prompts, so the scores may change too.",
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

    def __str__(self) -> str:
        before = dollars(self.input_cost_usd)
        after = dollars(self.input_cost_with_flag_usd)
        return f"from {before} to about {after} for {self.model} ({self.share:.0%} less)"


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


def saving_notes(savings: Sequence[Saving]) -> list[str]:
    """A note for each flag, on what it would save."""
    notes = []
    for flag, caveat in _CAVEATS.items():
        amounts = [str(saving) for saving in savings if saving.flag == flag]
        if amounts:
            notes.append(f"{flag} would lower the cost of the prompts {'; '.join(amounts)}. {caveat}")
    return notes
