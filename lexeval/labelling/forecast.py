"""The likely cost of labelling new texts, going by an evaluated run with the same settings."""

from __future__ import annotations

from dataclasses import replace
from statistics import fmean

from lexeval.classification.confidence import ESCALATION
from lexeval.classification.run import ClassificationRun
from lexeval.engine.experiment import PricedModel
from lexeval.models.prices import dollars
from lexeval.models.tokens import billed_tokens
from lexeval.report.estimate import Estimate
from lexeval.results.marks import READER

_ROWS_MEASURED = 1000


def with_forecast(estimate: Estimate, run: ClassificationRun, main: PricedModel) -> Estimate:
    """The estimate with a forecast: the new prompts at their own length, and replies that cost as the run's did."""
    first = next((cost for cost in estimate.costs if not cost.setting), None)
    prompts = [row.prompt for row in run.rows[:_ROWS_MEASURED] if row.prompt]
    if not (first and first.requests and prompts and run.cost_usd_per_1000):
        return estimate

    shares = _shares_of_rows(run)
    input_usd = sum(shares.get(cost.setting, 1.0) * cost.input_cost_usd for cost in estimate.costs)

    tokenizer = main.model.tokenizer
    framing = tokenizer.framing(1)
    old_length = fmean(billed_tokens(tokenizer, tokenizer.count(prompt)) for prompt in prompts) + framing
    new_length = (first.prompt_tokens - first.repeated_tokens) / first.requests + framing
    old_total_usd = first.requests * run.cost_usd_per_1000 / 1000
    if run.record.price and run.record.price.input:  # the price may have changed, as it does with --batch
        old_total_usd *= main.price.input / run.record.price.input
    old_input_usd = input_usd * old_length / new_length
    if run.record.settings.get("shared_prefix"):  # Only the documents differ, and those are not read from the cache.
        old_input_usd = input_usd + first.requests * (old_length - new_length) * main.price.input / 1e6
    replies_usd = max(old_total_usd - old_input_usd, 0)

    usd = input_usd + replies_usd
    if not estimate.total().limit_can_grow:
        usd = min(usd, estimate.max_cost_usd)
    note = f"With replies as long as the evaluated run's, these texts cost about {dollars(usd)}."
    for cost in estimate.costs:
        if cost.setting in shares:
            note += f" That assumes that {shares[cost.setting]:.0%} of rows need the {cost.setting}, as in that run."
    return replace(estimate, notes=[*estimate.notes, note], keys={**estimate.keys, "forecast_usd": usd})


def _shares_of_rows(run: ClassificationRun) -> dict[str, float]:
    """The share of the run's rows that used each optional step, by the name of its line in an estimate."""
    answers = [output for output in run.outputs[0] if output and not output.failed]
    escalated = sum("first_answer" in answer.details for answer in answers)
    judged = sum(verdict is not None for verdicts in run.verdicts[:1] for verdict in verdicts)
    count = max(len(answers), 1)
    return {ESCALATION: escalated / count, READER: judged / count}
