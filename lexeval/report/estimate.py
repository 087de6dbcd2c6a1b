"""What a study would cost."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from lexeval._support.display import Displayable, Table
from lexeval.engine.estimate import SUMMED, Cost, Projection
from lexeval.engine.workload import Workload
from lexeval.errors import InputError
from lexeval.models.access import AccessOptions
from lexeval.models.prices import Price, dollars
from lexeval.models.resolve import ModelLike, current_models
from lexeval.options import listed

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_MOST_LINES = 60


@dataclass(frozen=True, repr=False)
class Estimate(Displayable):
    """The cost of each run. Where the models are `alternatives`, the totals are the first one's."""

    costs: Sequence[Cost]
    prices: Mapping[str, Price]
    notes: Sequence[str] = ()
    alternatives: bool = False
    pilot: Projection | None = None
    keys: Mapping[str, Any] = field(default_factory=dict)
    """What else `--json` prints."""
    helpers: Mapping[tuple[str, str], tuple[str, Price]] = field(default_factory=dict)
    """The name and price of the model in each further role, such as `reader`, by the main model and the role."""

    @classmethod
    def of(
        cls,
        workload: Workload[Any],
        notes: Sequence[str] = (),
        *,
        alternatives: bool = False,
        **more: Any,
    ) -> Estimate:
        """Price what a study would send now. Only a pilot sends anything."""
        models = [each.models["main"] for each in workload.experiments if "main" in each.models]
        prices = {each.model.name: each.price for each in models}
        if workload.options.pilot and alternatives and len(prices) > 1:
            raise InputError("--pilot asks one model for real. Name it with --model.")
        pilot = workload.pilot() if workload.options.pilot else None
        quote = workload.quote(alternatives=alternatives)
        roles = (each.models for each in workload.experiments if "main" in each.models)
        helpers = {(of["main"].model.name, role): (it.model.name, it.price) for of in roles for role, it in of.items()}
        return cls(quote.costs, prices, [*notes, *quote.notes], alternatives, pilot, helpers=helpers, **more)

    def total(self, model: str | None = None) -> Cost:
        """The sum of all the runs, or of one model's."""
        model = model or (next(iter(self.prices)) if self.alternatives else None)
        own = [cost for cost in self.costs if model in (None, cost.model)]
        sizes, sums = (
            {cost.task: cost.n for cost in own},
            {name: sum(getattr(c, name) for c in own) for name in SUMMED},
        )
        task, name = next(iter(sizes)) if len(sizes) == 1 else "total", model or ", ".join(self.prices)
        approximate = any(cost.approximate for cost in own)
        can_grow = any(cost.limit_can_grow for cost in own)
        return Cost(task, name, "", sum(sizes.values()), **sums, approximate=approximate, limit_can_grow=can_grow)

    @property
    def n(self) -> int:
        return self.total().n

    @property
    def prompt_tokens(self) -> int:
        return self.total().prompt_tokens

    @property
    def max_cost_usd(self) -> float:
        return self.total().max_cost_usd

    @property
    def approximate(self) -> bool:
        return self.total().approximate

    def to_pandas(self) -> pd.DataFrame:
        """A row for each task, model and setting."""
        import pandas as pd

        return pd.DataFrame(map(asdict, self.costs))

    def plot(self) -> Figure:
        """Draw what each model would cost or, if there is only one, each of its parts."""
        from lexeval.report.plots import plot_costs

        title = f"Estimate for {self.total().requests:,} requests"
        if len(self.prices) > 1:
            return plot_costs({model: self.total(model) for model in self.prices}, title)
        return plot_costs({_what(cost): cost for cost in self.costs}, f"{title} to {self.total().model}")

    def to_json(self) -> dict[str, Any]:
        models = {name: {**asdict(self.total(name)), "price": asdict(price)} for name, price in self.prices.items()}
        lists = {"models": models, "costs": list(map(asdict, self.costs)), "notes": list(self.notes)}
        return {**asdict(self.total()), **self.keys, **lists, "pilot": self.pilot and asdict(self.pilot)}

    def tables(self) -> list[Table]:
        rows = []
        for model, price in self.prices.items():
            own, rates = [cost for cost in self.costs if cost.model == model], f"{price.input:g} / {price.output:g}"
            shown = own if len(self.costs) <= _MOST_LINES or len(own) == 1 else []
            for cost in shown:
                name, paid = self.helpers.get((model, cost.setting), (model, price))
                rows.append((name, _what(cost), f"{paid.input:g} / {paid.output:g}", *_figures(cost)))
            total = ("total", "") if shown else (f"{len(own)} parts (see --json)", rates)
            rows += [(model, *total, *_figures(self.total(model)))] if len(own) > 1 else []
        if len(self.prices) > 1 and not self.alternatives:
            rows.append(("all", "total", "", *_figures(self.total())))
        header = ("Model", "Task", "$/M in / out", "Requests", "Cut", "Prompt tokens", "Prompts", "At most")
        notes = [
            "'Prompts' is the cost of the input alone. 'At most' has every answer reach its output token limit.",
            "Answers that are already saved, or in an open batch, are not sent again and are left out.",
        ]
        if any(cost.limit_can_grow and cost.max_cost_usd for cost in self.costs):
            notes.append(self._growing_limit_note())
        if any(cost.approximate for cost in self.costs):
            notes.append(
                "~ marks approximate token counts, because the model's tokenizer is not available. 'At most' may then "
                "be 3 to 5 times too high."
            )
        prices = [*self.prices.values(), *(price for _, price in self.helpers.values())]
        origins = dict.fromkeys(price.origin.partition(":")[0] for price in prices)
        notes += [*self.notes, f"Prices: {', '.join(origins)}.", *([str(self.pilot)] if self.pilot else [])]
        return [
            Table("Estimate, with a pilot" if self.pilot else "Estimate (nothing was sent)", header, rows, notes, 2)
        ]

    def _growing_limit_note(self) -> str:
        note = (
            "A reply that reaches the limit is asked for again with a higher one, so a model that reasons can cost "
            "several times 'At most'. --budget still caps it."
        )
        if not self.pilot:
            note += " --pilot 20 prices the run from real replies."
        return note


def to_price(model: ModelLike | Sequence[ModelLike] | None, access: AccessOptions) -> list[ModelLike]:
    """The models that an estimate is for: those named, or else current ones. A price or server is for one alone."""
    if model is not None:
        return listed(model)
    return [*current_models()[: 1 if access.price is not None or access.base_url or access.batch else None]]


def _what(cost: Cost) -> str:
    return f"{cost.task}: {cost.setting}" if cost.setting else cost.task


def _figures(cost: Cost) -> tuple[str, ...]:
    about = "~" if cost.approximate else ""
    counts = (f"{cost.requests:,}", f"{cost.truncated:,}", f"{about}{cost.prompt_tokens:,}")
    return (*counts, about + dollars(cost.input_cost_usd), dollars(cost.max_cost_usd))
