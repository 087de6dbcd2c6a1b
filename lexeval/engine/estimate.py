"""What calls cost at most, and what a pilot's real replies say that the whole run will cost."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, variance
from typing import Any

from lexeval.engine.arm import Arm
from lexeval.engine.ask import Role
from lexeval.engine.experiment import Call
from lexeval.errors import StoppedError
from lexeval.models.prices import dollars
from lexeval.models.prompt_cache import PrefixUsage
from lexeval.models.tokens import billed_tokens

_BYTES_PER_TOKEN = 5
SUMMED = (
    "requests",
    "truncated",
    "prompt_tokens",
    "max_output_tokens",
    "input_cost_usd",
    "max_cost_usd",
    "repeated_tokens",
    "cached_tokens",
)
"""The fields of `Cost` that add up over runs."""


@dataclass(frozen=True, slots=True)
class Cost:
    """One line of an estimate: a run, or one step of it such as its reader."""

    task: str
    model: str
    setting: str
    n: int
    requests: int
    truncated: int
    prompt_tokens: int
    """The tokens of the prompts' text, without the chat framing."""
    max_output_tokens: int
    input_cost_usd: float
    max_cost_usd: float
    """The cost if every reply reaches its output token limit."""
    approximate: bool
    repeated_tokens: int = 0
    """The part of `prompt_tokens` in prompts that the run repeats. Those are sent once, so this part costs nothing."""
    limit_can_grow: bool = False
    """Whether an incomplete reply is asked for again with a higher limit, which can cost more than the maximum."""
    cached_tokens: int = 0
    """The part of `prompt_tokens` that `input_cost_usd` expects to be read from the provider's prompt cache."""


@dataclass(frozen=True, slots=True)
class PaidAgain:
    """The requests that have an answer already, but one without the log-probabilities that are now needed."""

    count: int = 0
    max_usd: float = 0.0

    def __add__(self, other: PaidAgain) -> PaidAgain:
        return PaidAgain(self.count + other.count, self.max_usd + other.max_usd)

    def __str__(self) -> str:
        return (
            f"{self.count:,} of the answers may be paid for again, for at most {dollars(self.max_usd)}. "
            "They were first asked for without log-probabilities, which --confidence, --target-accuracy and "
            "--escalate-to need."
        )


@dataclass(slots=True)
class Plan:
    """The calls that may still be sent, by arm."""

    calls: dict[Arm[Any], list[Call]] = field(default_factory=dict)
    repeats: dict[Arm[Any], list[Call]] = field(default_factory=dict)
    """The calls that equal an earlier one of the same arm, and are not sent."""
    paid_again: PaidAgain = field(default_factory=PaidAgain)

    def add(self, arm: Arm[Any], call: Call, *, again: bool = False) -> None:
        """Add a call. `again` says that its answer was paid for once already."""
        self.calls.setdefault(arm, []).append(call)
        if again:
            usd = _max_usd(call, arm.models[call.role])
            if usd:
                self.paid_again += PaidAgain(1, usd)

    def costs(self, arms: Iterable[Arm[Any]]) -> list[Cost]:
        """The lines of an estimate: one for each arm's own calls, and one for each step that has a name."""
        lines = []
        for arm in arms:
            calls_by_part: dict[str, list[Call]] = {}
            for call in self.calls.get(arm, ()):
                calls_by_part.setdefault(call.part, []).append(call)
            if not calls_by_part:  # An arm with nothing to send has a line too.
                calls_by_part[""] = []
            for part, calls in calls_by_part.items():
                repeats = [call for call in self.repeats.get(arm, ()) if call.part == part]
                lines.append(_cost(arm, part, calls, repeats))
        return lines

    @property
    def max_usd(self) -> float:
        """The worst case of all the calls."""
        return sum(_max_usd(call, arm.models[call.role]) for arm, calls in self.calls.items() for call in calls)


@dataclass(frozen=True, slots=True)
class Quote:
    """What a workload would send now, with sentences on how earlier work changes that."""

    costs: list[Cost]
    notes: list[str]


async def calls_of(arm: Arm[Any], repeat: int, position: int) -> list[Call]:
    """The most that a row may still ask. A row with no answer yet is assumed to need the judge."""
    experiment = arm.experiment
    calls: list[Call] = []
    is_unanswered = arm.wants_answer(repeat, position)
    if experiment.solver and is_unanswered:
        calls += await experiment.solver.plan(experiment.examples[position], arm.models)
    if experiment.judge and (is_unanswered or arm.wants_verdict(repeat, position)):
        answer = None if calls else arm.outputs[repeat][position]
        calls += await experiment.judge.plan(experiment.rows[position], answer, arm.models)
    return calls


def merge_costs(costs: Iterable[Cost]) -> list[Cost]:
    """Add up the lines that different rows of the same run gave."""
    merged: dict[tuple[str, str], Cost] = {}
    for cost in costs:
        earlier = merged.get((cost.model, cost.setting))
        if earlier:
            sums = {name: getattr(earlier, name) + getattr(cost, name) for name in ("n", *SUMMED)}
            cost = replace(
                cost,
                approximate=earlier.approximate or cost.approximate,
                limit_can_grow=earlier.limit_can_grow or cost.limit_can_grow,
                **sums,
            )
        merged[cost.model, cost.setting] = cost
    return list(merged.values())


@dataclass(frozen=True, slots=True)
class Projection:
    """The cost of the whole run, projected from the real replies to `n` rows, with a 95% interval."""

    n: int
    cost_usd: float
    cost_usd_ci: tuple[float, float]
    spent_usd: float

    def __str__(self) -> str:
        low, high = map(dollars, self.cost_usd_ci)
        return (
            f"Going by {self.n:,} real answers, the whole run costs {dollars(self.cost_usd)} (95% interval {low} to "
            f"{high}). Those answers cost {dollars(self.spent_usd)}, and count towards the run."
        )


async def project(arms: Sequence[Arm[Any]]) -> Projection:
    """Project the whole cost. The prompts' cost is known, and the replies' cost is estimated from the answered rows."""
    from scipy.stats import t

    total = 0.0
    squared_margin = 0.0
    paid = 0.0
    answered = 0
    for arm in arms:
        size = len(arm.experiment.rows)
        repeats = len(arm.outputs)
        prompt_usd = await _prompt_usd_by_row(arm)
        real_usd = _real_usd_by_row(arm)
        reply_usd = [usd - prompt_usd[position] for position, usd in real_usd.items()]
        sample = len(reply_usd)
        if sample < min(size, 2):
            raise StoppedError("the pilot got fewer than two answers to go by. Raise --budget or --pilot.")
        total += repeats * (sum(prompt_usd) + size * fmean(reply_usd))
        if sample < size:
            standard_error = math.sqrt(variance(reply_usd) / sample * (1 - sample / size))
            squared_margin += (repeats * size * standard_error * t.ppf(0.975, sample - 1)) ** 2
        answered += sample
        paid += sum(real_usd.values())
    margin = math.sqrt(squared_margin)
    interval = max(total - margin, paid), max(total + margin, paid)
    return Projection(answered, max(total, paid), interval, sum(arm.ledger.spend.usd for arm in arms))


async def _prompt_usd_by_row(arm: Arm[Any]) -> list[float]:
    unanswered = Arm(arm.experiment, arm.models)
    inputs = _Inputs(arm)
    costs = [0.0] * len(arm.experiment.rows)
    for position in arm.experiment.order:  # The first row that is asked writes any shared prefix to the cache.
        calls = await calls_of(unanswered, 0, position)
        costs[position] = sum(map(inputs.add, calls))
    return costs


def _real_usd_by_row(arm: Arm[Any]) -> dict[int, float]:
    costs = {}
    for position, (output, verdict) in enumerate(zip(arm.outputs[0], arm.verdicts[0], strict=True)):
        if output and output.usd is not None:
            costs[position] = output.usd
            if verdict and verdict.usd:
                costs[position] += verdict.usd
    return costs


def _cost(arm: Arm[Any], part: str, calls: Sequence[Call], repeats: Sequence[Call]) -> Cost:
    experiment = arm.experiment
    inputs = _Inputs(arm)
    input_usd = sum(map(inputs.add, calls), 0.0)
    repeated_tokens = sum(_text_tokens(call, arm.models[call.role]) for call in repeats)
    max_usd = sum((_max_usd(call, arm.models[call.role]) for call in calls), 0.0)
    output_tokens = sum(call.request.max_output for call in calls)
    truncated = 0 if part else sum(row.truncated for row in experiment.rows)
    return Cost(
        task=experiment.record.task.name,
        model=next(iter(arm.models.values())).model.name,
        setting=part or experiment.setting,
        n=len(experiment.rows),
        requests=len(calls),
        truncated=truncated,
        prompt_tokens=inputs.tokens + repeated_tokens,
        max_output_tokens=output_tokens,
        input_cost_usd=input_usd,
        max_cost_usd=max_usd,
        approximate=any(not arm.models[call.role].tokenizer.exact for call in calls),
        repeated_tokens=repeated_tokens,
        cached_tokens=inputs.cached_tokens,
        limit_can_grow=any(call.request.grows and not call.request.ranking for call in calls),
    )


def _max_usd(call: Call, role: Role) -> float:
    """A call's worst case in US dollars."""
    meter = role.client.meter
    if not call.unknown or role.client.price.is_free:
        return meter.most(call.request)
    unknown = call.unknown * (1 if role.tokenizer.exact else _BYTES_PER_TOKEN)
    return meter.most(call.request, meter.prompt_tokens(call.request) + unknown)


class _Inputs:
    """Adds up the input of an arm's calls, in the order in which they are sent."""

    def __init__(self, arm: Arm[Any]) -> None:
        self.tokens = 0
        self.cached_tokens = 0
        self._roles = arm.models
        self._prefixes = {name: PrefixUsage(role.model) for name, role in arm.models.items()}

    def add(self, call: Call) -> float:
        """Count a call's tokens, and return what they cost with their chat framing."""
        role = self._roles[call.role]
        tokens = _text_tokens(call, role)
        framing = role.tokenizer.framing(len(call.request.messages))
        usage = self._prefixes[call.role].next_usage(call.request, tokens + framing)
        self.tokens += tokens
        self.cached_tokens += usage.cached
        return role.client.price.cost(usage)


def _text_tokens(call: Call, role: Role) -> int:
    """The tokens of a call's text, without the chat framing."""
    tokenizer = role.tokenizer
    counted = sum(message.tokens or tokenizer.count(message.content) for message in call.request.messages)
    return billed_tokens(tokenizer, counted) + role.model.added_tokens(call.request).likely
