"""What calls cost at most, and what a pilot's real replies say that the whole run will cost."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean, variance
from typing import Any

from lexeval.engine.arm import Arm
from lexeval.engine.ask import Role
from lexeval.engine.experiment import Call
from lexeval.errors import StoppedError
from lexeval.models.base import Usage
from lexeval.models.prices import dollars
from lexeval.models.tokens import billed_tokens

_BYTES_PER_TOKEN = 5


@dataclass(frozen=True, slots=True)
class Cost:
    """One run, or a part of it. `prompt_tokens` is text alone; the maximum adds framing and the whole allowance."""

    task: str
    model: str
    setting: str
    n: int
    requests: int
    truncated: int
    prompt_tokens: int
    max_output_tokens: int
    input_cost_usd: float
    max_cost_usd: float
    approximate: bool
    repeated_tokens: int = 0
    """The part of `prompt_tokens` in prompts that the run repeats. Those are sent once, so this part costs nothing."""
    limit_can_grow: bool = False
    """Whether an incomplete reply is asked for again with a higher limit, which can cost more than the maximum."""


@dataclass(slots=True)
class Plan:
    """The calls that may still be sent, by arm."""

    calls: dict[Arm[Any], list[Call]] = field(default_factory=dict)
    repeats: dict[Arm[Any], list[Call]] = field(default_factory=dict)
    """The calls that equal an earlier one of the same arm, and are not sent."""
    paid_again: int = 0
    """How many of them have an answer already, which lacks log-probabilities."""
    paid_again_usd: float = 0.0

    def add(self, arm: Arm[Any], call: Call, *, again: bool = False) -> None:
        """Enter a call, which may be for an answer that is paid for `again`."""
        self.calls.setdefault(arm, []).append(call)
        if again and (usd := most(call, arm.models[call.role])):
            self.paid_again += 1
            self.paid_again_usd += usd

    def costs(self, arms: Iterable[Arm[Any]]) -> list[Cost]:
        """The lines of an estimate. An arm with nothing to send has one too."""
        return [cost for arm in arms for cost in costs(arm, self.calls.get(arm, ()), self.repeats.get(arm, ()))]

    @property
    def most_usd(self) -> float:
        """The worst case of all the calls."""
        return sum(most(call, arm.models[call.role]) for arm, calls in self.calls.items() for call in calls)

    @property
    def paid_again_note(self) -> str:
        """Why some answers cost money a second time."""
        return (
            f"{self.paid_again:,} of the answers may be paid for again, for at most {dollars(self.paid_again_usd)}. "
            "They were first asked for without log-probabilities, which --confidence, --target-accuracy and "
            "--escalate-to need."
        )


@dataclass(frozen=True, slots=True)
class Quote:
    """What a study would send now, with sentences on how earlier work changes that."""

    costs: list[Cost]
    notes: list[str]


async def calls_of(arm: Arm[Any], repeat: int, i: int) -> list[Call]:
    """The most that a row may still ask. An answer that is not written yet is taken to need the judge."""
    experiment, answer = arm.experiment, arm.outputs[repeat][i]
    calls: list[Call] = []
    unwritten = arm.wants_answer(repeat, i)
    if experiment.solver and unwritten:
        calls += await experiment.solver.plan(experiment.examples[i], arm.models)
    if experiment.judge and (unwritten or arm.wants_verdict(repeat, i)):
        calls += await experiment.judge.plan(experiment.rows[i], None if calls else answer, arm.models)
    return calls


def most(call: Call, role: Role) -> float:
    """A call's worst case in US dollars."""
    meter = role.client.meter
    if not call.unknown or role.client.price.is_free:
        return meter.most(call.request)
    unknown = call.unknown * (1 if role.tokenizer.exact else _BYTES_PER_TOKEN)
    return meter.most(call.request, meter.prompt_tokens(call.request) + unknown)


def costs(arm: Arm[Any], calls: Iterable[Call], repeats: Iterable[Call]) -> list[Cost]:
    """A line for the arm's own calls, and one for each part that is named."""
    sums: dict[str, list[Any]] = {}
    growing_parts = set()
    for call in calls:
        if call.request.grows and not call.request.ranking:
            growing_parts.add(call.part)
        role = arm.models[call.role]
        tokens, usd = _input(call, role)
        line = (1, tokens, call.request.max_output, usd, most(call, role), not role.tokenizer.exact)
        sums[call.part] = [a + b for a, b in zip(sums.get(call.part, [0] * 6), line, strict=True)]
    experiment, sums = arm.experiment, sums or {"": [0, 0, 0, 0.0, 0.0, False]}
    task, model, rows = experiment.record.task.name, next(iter(arm.models.values())).model.name, experiment.rows
    cut = sum(row.truncated for row in rows)
    repeated = Counter[str]()
    for call in repeats:
        repeated[call.part] += _input(call, arm.models[call.role])[0]
    return [
        Cost(
            task=task,
            model=model,
            setting=part or experiment.setting,
            n=len(rows),
            requests=count,
            truncated=0 if part else cut,
            prompt_tokens=tokens + repeated[part],
            max_output_tokens=output_tokens,
            input_cost_usd=input_usd,
            max_cost_usd=most_usd,
            approximate=bool(guessed),
            repeated_tokens=repeated[part],
            limit_can_grow=part in growing_parts,
        )
        for part, (count, tokens, output_tokens, input_usd, most_usd, guessed) in sums.items()
    ]


@dataclass(frozen=True, slots=True)
class Projection:
    """The cost of every answer, going by the real replies to `n` rows, with a 95% interval."""

    n: int
    cost_usd: float
    cost_usd_ci: tuple[float, float]
    spent_usd: float

    def __str__(self) -> str:
        low, high = map(dollars, self.cost_usd_ci)
        return (
            f"Going by {self.n:,} real answers, the whole run costs {dollars(self.cost_usd)} (95% interval {low} to "
            f"{high}). They took {dollars(self.spent_usd)}, and count towards the run."
        )


async def project(arms: Sequence[Arm[Any]]) -> Projection:
    """Every prompt's cost is known beforehand. What a reply costs beyond that is taken from the rows that have one."""
    from scipy.stats import t

    total = reach = paid = 0.0
    count = 0
    for arm in arms:
        blank, size = Arm(arm.experiment, arm.models), len(arm.experiment.rows)
        known = [sum(_input(c, arm.models[c.role])[1] for c in await calls_of(blank, 0, i)) for i in range(size)]
        real = {
            i: output.usd + ((verdict and verdict.usd) or 0)
            for i, (output, verdict) in enumerate(zip(arm.outputs[0], arm.verdicts[0], strict=True))
            if output and output.usd is not None
        }
        beyond, repeats = [usd - known[i] for i, usd in real.items()], len(arm.outputs)
        if len(beyond) < min(size, 2):
            raise StoppedError("the pilot got fewer than two answers to go by. Raise --budget or --pilot.")
        total += repeats * (sum(known) + size * fmean(beyond))
        if len(beyond) < size:
            error = math.sqrt(variance(beyond) / len(beyond) * (1 - len(beyond) / size))
            reach += (repeats * size * error * t.ppf(0.975, len(beyond) - 1)) ** 2
        count, paid = count + len(beyond), paid + sum(real.values())
    ends = max(total - math.sqrt(reach), paid), max(total + math.sqrt(reach), paid)
    return Projection(count, max(total, paid), ends, sum(arm.ledger.spend.usd for arm in arms))


def _input(call: Call, role: Role) -> tuple[int, float]:
    """The tokens of a call's text, and what they cost with their framing."""
    tokenizer, messages = role.tokenizer, call.request.messages
    counted = sum(message.tokens or tokenizer.count(message.content) for message in messages)
    tokens = billed_tokens(tokenizer, counted)
    return tokens, role.client.price.cost(Usage(tokens + tokenizer.framing(len(messages))))
