"""Solvers that give each answer a confidence, and that pass low-confidence rows to a stronger model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Any

from lexeval.classification.answer_tokens import answer_tokens
from lexeval.classification.chances import chance_of, chances_of, chances_under_schema
from lexeval.classification.prompting import PROBABILITIES, Item
from lexeval.engine.ask import Ask, Roles
from lexeval.engine.experiment import Call, Solver
from lexeval.matching import Match, Reply, match
from lexeval.models.adapter import ModelAdapter
from lexeval.models.base import Completion, Request
from lexeval.models.reasoning import without_reasoning
from lexeval.results.answers import CHANCES, ESCALATED, SOURCE
from lexeval.results.rows import Output

ESCALATION = "escalation"
RANKING = "the ranking"
LOGPROBS = "log-probabilities"
AGREEMENT = "agreement among samples"
NO_CONFIDENCE = "no_confidence"
"""The key of an output's details that says why it has no confidence."""
VOTE_TEMPERATURE = 1.0


@dataclass(frozen=True, slots=True)
class ConfidenceSolver:
    """The usual answer with its confidence. It samples further answers only if the model gives no probabilities."""

    source: str
    samples: int
    role: str = "main"

    @classmethod
    def of(cls, model: ModelAdapter, samples: int, *, reasons: bool, role: str = "main") -> ConfidenceSolver:
        """The solver with the best source of confidence that this model has. `reasons` says that it reasons first."""
        if model.ranks:
            source = RANKING
        elif model.decides:
            source = PROBABILITIES
        elif model.gives_logprobs and not reasons:  # after its reasoning, a label's probability says little
            source = LOGPROBS
        else:
            source = AGREEMENT
        return cls(source, samples, role)

    @property
    def identity(self) -> Mapping[str, Any]:
        return {"from": self.source, "samples": self.samples}

    async def plan(self, item: Item, models: Roles) -> Sequence[Call]:
        lost = self.source == LOGPROBS and not models[self.role].model.gives_logprobs
        further = range(1, self.samples if lost or self.source == AGREEMENT else 1)
        votes = [Call(self._vote(item, models), self.role, k, part="samples") for k in further]
        return [Call(self._request(item, models), self.role), *votes]

    async def solve(self, item: Item, ask: Ask) -> Output:
        first = ask(self._request(item, ask.models), role=self.role)
        reply, *votes = await ask.gather([first, *(self._votes(item, ask) if self.source == AGREEMENT else ())])
        output = item.output(reply)
        if output.outcome != "ok":
            return _without_confidence(output, "the reply was refused, empty or incomplete")
        if output.confidence is not None:
            return output
        if output.labels is not None and CHANCES in output.details and (output.labels or item.task.kind == "multi"):
            return with_confidence(output, item, output.labels, output.details[CHANCES], self.source)
        labels = read(item, reply.text)
        if labels is None:
            return _without_confidence(output, "the answer does not name a label plainly")
        if reply.chances:
            return with_confidence(output, item, labels, reply.chances, self.source)
        if self.source == LOGPROBS and (chances := _from_logprobs(item, reply, labels)):
            return with_confidence(output, item, labels, chances, LOGPROBS)
        if self.source in (RANKING, PROBABILITIES):
            return _without_confidence(output, "the model gave no probability for its answer")
        if self.samples < 2:
            reason = "the model gave no probability, and is sampled only with --confidence and 2 or more --samples"
            return _without_confidence(output, reason)
        votes = votes or await ask.gather(self._votes(item, ask))
        return with_confidence(output, item, labels, _agreement(item, [reply, *votes]), AGREEMENT)

    def _request(self, item: Item, models: Roles) -> Request:
        return item.request(models, self.role, logprobs=True if self.source == LOGPROBS else None)

    def _vote(self, item: Item, models: Roles) -> Request:
        request = item.request(models, self.role)
        if request.temperature is None:
            return request
        return replace(request, temperature=request.temperature or VOTE_TEMPERATURE)

    def _votes(self, item: Item, ask: Ask) -> list[Any]:
        return [ask(self._vote(item, ask.models), role=self.role, sample=k) for k in range(1, self.samples)]


@dataclass(frozen=True, slots=True)
class Cascade:
    """The `first` model answers, and `then` another where that one's confidence is `below` a level."""

    first: Solver[Item]
    then: ConfidenceSolver
    below: float

    @property
    def identity(self) -> Mapping[str, Any]:
        return {"below": self.below}

    async def plan(self, item: Item, models: Roles) -> Sequence[Call]:
        assert item.escalated
        later = await self.then.plan(item.escalated, models)
        return [*await self.first.plan(item, models), *(replace(call, part=ESCALATION) for call in later)]

    async def solve(self, item: Item, ask: Ask) -> Output:
        assert item.escalated
        first = await self.first.solve(item, ask)
        if first.confidence is not None and first.confidence >= self.below:
            return first
        output = await self.then.solve(item.escalated, ask)
        details = {
            **output.details,
            SOURCE: ESCALATED,
            "first_answer": first.text,
            "first_confidence": first.confidence,
        }
        sent = item.escalated.request(ask.models, ESCALATION).messages[-1].content
        truncated = output.truncated or item.escalated.prompt.truncated or bool(ask.models[ESCALATION].cuts)
        has_own_prompt = sent != item.prompt.text or bool(ask.models["main"].cuts)
        return replace(output, details=details, prompt=sent if has_own_prompt else None, truncated=truncated)


def read(item: Item, text: str | None) -> tuple[int, ...] | None:
    """The labels that an answer gives in plain words; None if it leaves a doubt."""
    reading: Match = match(item.task, [Reply(text, item.example.choices, item.prompt.text)], embed=False)[0]
    return reading.labels if reading.labels and not reading.doubtful else None


def with_confidence(
    output: Output, item: Item, labels: Sequence[int], chances: Mapping[str, float], source: str
) -> Output:
    """With several labels, a row's confidence is that of its least confident label."""
    if item.task.kind != "multi":
        name = (item.example.choices or item.task.columns)[labels[0]]
        confidence = chances.get(name, chances.get(output.text))
        return replace(output, confidence=confidence, details={**output.details, SOURCE: source})
    own = [chances.get(label.name, 0.0) for label in item.task.labels]
    least = min(chance if i in labels else 1 - chance for i, chance in enumerate(own))
    kept = {label.name: chance for label, chance in zip(item.task.labels, own, strict=True) if chance}
    return replace(output, confidence=least, details={SOURCE: source, CHANCES: kept})


def _without_confidence(output: Output, reason: str) -> Output:
    return replace(output, details={NO_CONFIDENCE: reason})


def _from_logprobs(item: Item, reply: Completion, labels: Sequence[int]) -> dict[str, float] | None:
    """Each label's chance, from the tokens of the answer itself. None if those are missing or do not tell."""
    names = item.example.choices or item.task.columns
    codes = ascii_uppercase if item.example.choices else [label.code for label in item.task.labels]
    spellings = {name: [name, *codes[column : column + 1]] for column, name in enumerate(names)}

    def read_names(text: str) -> list[str]:
        return [names[column] for column in read(item, text) or ()]

    tokens = answer_tokens(reply.logprobs or (), reply.text, spellings, read_names)
    answered = [names[column] for column in labels]
    if not tokens:
        return None
    # A server may ignore the schema, and then its answer is not JSON.
    if item.options.structured and without_reasoning(reply.text).lstrip().startswith(("{", "```")):
        return chances_under_schema(tokens, names, answered)
    if item.task.kind == "multi":
        return chances_of(tokens, names, answered)
    return {answered[0]: chance_of(tokens, spellings[answered[0]])}


def _agreement(item: Item, replies: Sequence[Completion]) -> dict[str, float]:
    """A sample that gives no answer agrees with nothing."""
    counts = Counter(name for reply in replies for name in item.read(reply))
    return {name: count / len(replies) for name, count in counts.items()}
