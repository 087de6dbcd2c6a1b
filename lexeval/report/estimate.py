"""The estimated cost of a run or a study."""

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
from lexeval.report.savings import Saving, batch_savings, savings_table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_MOST_LINES = 60


@dataclass(frozen=True, repr=False)
class Estimate(Displayable):
    """The cost of each run. If the models are `alternatives` to choose from, the totals are for the first."""

    costs: Sequence[Cost]
    prices: Mapping[str, Price]
    notes: Sequence[str] = ()
    alternatives: bool = False
    pilot: Projection | None = None
    keys: Mapping[str, Any] = field(default_factory=dict)
    """Extra keys for `--json`."""
    helpers: Mapping[tuple[str, str], tuple[str, Price]] = field(default_factory=dict)
    """The name and price of the model in each further role, such as `reader`, by the main model and the role."""
    savings: Sequence[Saving] = ()
    """What other flags would save, where that is more than a fifth."""

    @classmethod
    def of(
        cls,
        workload: Workload[Any],
        notes: Sequence[str] = (),
        *,
        alternatives: bool = False,
        **more: Any,
    ) -> Estimate:
        """Price the requests that remain to be sent. Nothing is sent, except for a pilot."""
        models = [each.models["main"] for each in workload.experiments if "main" in each.models]
        prices = {each.model.name: each.price for each in models}
        if workload.options.pilot and alternatives and len(prices) > 1:
            raise InputError("--pilot sends real requests to one model. Choose that model with --model.")
        pilot = workload.pilot() if workload.options.pilot else None
        quote = workload.quote(alternatives=alternatives)
        helpers = {}
        for experiment in workload.experiments:
            if "main" not in experiment.models:
                continue
            main_name = experiment.models["main"].model.name
            for role, priced in experiment.models.items():
                helpers[main_name, role] = (priced.model.name, priced.price)
        savings = batch_savings(models, quote.costs)
        notes = [*notes, *quote.notes, *_unbatched_notes(workload)]
        return cls(quote.costs, prices, notes, alternatives, pilot, helpers=helpers, savings=savings, **more)

    def total(self, model: str | None = None) -> Cost:
        """Return the sum of all the runs, or of the runs of one model."""
        if not model:
            model = next(iter(self.prices)) if self.alternatives else None
        costs = [cost for cost in self.costs if model in (None, cost.model)]
        rows_by_task = {cost.task: cost.n for cost in costs}
        sums = {name: sum(getattr(cost, name) for cost in costs) for name in SUMMED}
        task = next(iter(rows_by_task)) if len(rows_by_task) == 1 else "total"
        return Cost(
            task,
            model or ", ".join(self.prices),
            "",
            sum(rows_by_task.values()),
            **sums,
            approximate=any(cost.approximate for cost in costs),
            limit_can_grow=any(cost.limit_can_grow for cost in costs),
        )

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
        return plot_costs({_part_name(cost): cost for cost in self.costs}, f"{title} to {self.total().model}")

    def to_json(self) -> dict[str, Any]:
        models = {name: {**asdict(self.total(name)), "price": asdict(price)} for name, price in self.prices.items()}
        lists = {"models": models, "costs": list(map(asdict, self.costs)), "notes": list(self.notes)}
        lists["savings"] = list(map(asdict, self.savings))
        return {**asdict(self.total()), **self.keys, **lists, "pilot": self.pilot and asdict(self.pilot)}

    def tables(self) -> list[Table]:
        rows = []
        for model in self.prices:
            rows += self._model_rows(model)
        if len(self.prices) > 1 and not self.alternatives:
            rows.append(("all", "total", "", *_figures(self.total())))
        header = ("Model", "Task", "$/M in / out", "Requests", "Truncated", "Prompt tokens", "Prompts", "At most")
        title = "Estimate, with a pilot" if self.pilot else "Estimate (nothing was sent)"
        tables = [Table(title, header, rows, self._table_notes(), 2)]
        if self.savings:
            tables.append(savings_table(self.savings))
        return tables

    def _model_rows(self, model: str) -> list[tuple[str, ...]]:
        """Return a row for each of a model's costs and one for their total. A long table has only the totals."""
        price = self.prices[model]
        costs = [cost for cost in self.costs if cost.model == model]
        if len(self.costs) > _MOST_LINES and len(costs) > 1:
            return [(model, f"{len(costs)} parts (see --json)", _rates(price), *_figures(self.total(model)))]
        rows: list[tuple[str, ...]] = []
        for cost in costs:
            name, role_price = self.helpers.get((model, cost.setting), (model, price))
            rows.append((name, _part_name(cost), _rates(role_price), *_figures(cost)))
        if len(costs) > 1:
            rows.append((model, "total", "", *_figures(self.total(model))))
        return rows

    def _table_notes(self) -> list[str]:
        prices = [*self.prices.values(), *(price for _, price in self.helpers.values())]
        worst_case = "assumes that every reply reaches the output token limit"
        if all(price.input and not price.output for price in prices):
            worst_case = "allows for tokens that the provider may add to it"
        notes = [
            f"'Prompts' is the cost of the input alone. 'At most' {worst_case}. "
            "'Truncated' counts the documents that are too long to send whole.",
            "This estimate leaves out repeated prompts, and answers that are already saved or in an open batch.",
        ]
        if any(cost.limit_can_grow and cost.max_cost_usd for cost in self.costs):
            notes.append(self._growing_limit_note())
        if any(cost.cached_tokens for cost in self.costs):
            notes.append(
                "'Prompts' assumes that the shared prefix is read from the provider's cache after the first request. "
                "'At most' assumes that it never is. A budget a little above the real cost is enough to finish."
            )
        if any(cost.approximate for cost in self.costs):
            notes.append(
                "~ marks approximate token counts, because the model's tokenizer is not available. A related "
                "model's tokenizer is used if there is one. If there is none, 'At most' is 3 to 5 times too high."
            )
        origins = dict.fromkeys(price.origin.partition(":")[0] for price in prices)
        notes += self.notes
        notes.append(f"Prices: {', '.join(origins)}.")
        if self.pilot:
            notes.append(str(self.pilot))
        return notes

    def _growing_limit_note(self) -> str:
        note = (
            "A reply that reaches the limit is requested again with a higher limit, so a reasoning model can cost "
            "several times 'At most'. It never costs more than --budget."
        )
        if not self.pilot:
            note += " For a closer estimate, add --pilot 20, which pays for 20 real replies."
        return note


def to_price(model: ModelLike | Sequence[ModelLike] | None, access: AccessOptions) -> list[ModelLike]:
    """Return the models to estimate: those that were named, or else a few current ones."""
    if model is not None:
        return listed(model)
    if access.price is not None or access.base_url:  # these describe a single model
        return [*current_models()[:1]]
    return [*current_models()]


def _unbatched_notes(workload: Workload[Any]) -> list[str]:
    """Name the paid models that `--batch` does not apply to."""
    if not workload.options.batch:
        return []
    names = set()
    for experiment in workload.experiments:
        for priced in experiment.models.values():
            if priced.price.input and not priced.access.batch:
                names.add(priced.model.name)
    return [f"--batch does not apply to {name}, which is asked at its usual price." for name in sorted(names)]


def _rates(price: Price) -> str:
    return f"{price.input:g} / {price.output:g}"


def _part_name(cost: Cost) -> str:
    return f"{cost.task}: {cost.setting}" if cost.setting else cost.task


def _figures(cost: Cost) -> tuple[str, ...]:
    about = "~" if cost.approximate else ""
    counts = (f"{cost.requests:,}", f"{cost.truncated:,}", f"{about}{cost.prompt_tokens:,}")
    return (*counts, about + dollars(cost.input_cost_usd), dollars(cost.max_cost_usd))
