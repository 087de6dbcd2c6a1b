"""The paper's grader: a second model says whether an answer settles on the right option."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from lexeval.engine.ask import Ask, Roles
from lexeval.engine.experiment import Call
from lexeval.errors import ServerError
from lexeval.models.base import Message, Request
from lexeval.prompts.jinja import shipped
from lexeval.results.rows import Output, Row
from lexeval.tax.experiment.templates import solved
from lexeval.tax.results.marks import Mark, question_of

GRADER = "grader"
_VERDICT_TOKENS = 512
_QUOTING = 1.25
"""The grader's prompt marks each line of an answer, and its vocabulary may be another."""


@dataclass(frozen=True, slots=True)
class Grader:
    """`max_output` is the user's output token limit for a verdict, and `output_limit` is the limit for answers."""

    max_output: int | None
    output_limit: int

    async def plan(self, row: Row, output: Output | None, models: Roles) -> Sequence[Call]:
        return [Call(self._request(row, output), GRADER, 0, 0 if output else int(_QUOTING * self.output_limit), GRADER)]

    async def solve(self, row: Row, output: Output, ask: Ask) -> Output:
        reply = await ask(self._request(row, output), role=GRADER)
        if reply.outcome == "blank":
            raise ServerError("the grader spent its whole output token limit on reasoning. Raise --grader-max-output.")
        return Output.of(reply)

    def _request(self, row: Row, output: Output | None) -> Request:
        response = Mark.of(row, output).text if output else ""
        prompt = shipped("tax/grader").render(**solved(question_of(row)), response=response).strip()
        return Request((Message("user", prompt),), self.max_output or _VERDICT_TOKENS, grows=not self.max_output)
