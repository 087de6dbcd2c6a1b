"""One query, put to the agent and to the baseline."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from lexeval.contracts.agent.answer import Answer
from lexeval.contracts.agent.answerer import Answerer
from lexeval.contracts.agent.turn import Turn
from lexeval.contracts.bench.baseline import Baseline, Probe, marked
from lexeval.contracts.bench.bertscore import BertScore
from lexeval.contracts.bench.items import RETRIEVAL, items, prose, tally
from lexeval.contracts.bench.known import KnownAnswers
from lexeval.contracts.bench.marks import Response, Trial, trial_of
from lexeval.contracts.bench.queryset import Case
from lexeval.engine.ask import Ask, Roles
from lexeval.engine.experiment import Call
from lexeval.errors import RequestError
from lexeval.models.ledger import Ledger
from lexeval.results.rows import Output, Row

_CORRECTION_TOKENS = 400


@dataclass(frozen=True, slots=True)
class BenchSolver:
    """Puts a query to the agent and to the baseline, and marks the answers to a retrieval task."""

    engine: Answerer
    baseline: Baseline
    probes: Mapping[Case, list[Probe]]
    known: KnownAnswers | None
    finished: Collection[Case] = ()
    """The queries that an earlier release finished. They keep the scores that it gave them."""

    @property
    def identity(self) -> Mapping[str, Any]:
        return asdict(self.engine.limits)

    async def plan(self, case: Case, models: Roles) -> Sequence[Call]:
        """Each repair follows a program of the greatest length, and a program asks for as many texts as the script."""
        if case in self.finished:
            return []
        ask, turn = Ask(models, Ledger()), case.turn()
        caller = self.engine.caller(ask)
        first = self.engine.first_request(turn, caller)
        growth, repairs = first.max_output + _CORRECTION_TOKENS, range(1, self.engine.limits.attempts)
        texts = await self.engine.rehearse(case.query, turn, ask)
        reading = self.baseline.requests(case.query, self.probes.get(case, ()), caller)
        calls = [Call(first, part="first programs")]
        calls += [Call(first, unknown=k * growth, part="repairs, if all are needed") for k in repairs]
        calls += [Call(request, part="summaries and comparisons") for request in texts]
        calls += [Call(request, part="baseline") for request in reading]
        return calls

    async def solve(self, case: Case, ask: Ask) -> Output:
        query, caller = case.query, self.engine.caller(ask)
        turn = replace(case.turn(), caller=caller)
        work: list[Any] = [self.engine.run_model(turn, caller), self._baseline(case, ask), self._reference(case, ask)]
        answer, baseline, reference = await Ask.gather(work)
        if turn.fault:
            raise RequestError(turn.fault)
        program = (answer.status, answer.code, answer.attempts, [asdict(repair) for repair in answer.repairs])
        trial = Trial(
            turn.question, query.task, case.kind, *program, Response(usd=caller.list_usd), baseline, reference
        )
        self._mark(case, answer, trial)
        return Output(answer.code, details=asdict(trial))

    def _mark(self, case: Case, answer: Answer, trial: Trial) -> None:
        task = case.query.task
        if task not in RETRIEVAL:
            trial.agent.text = prose(task, answer.value)
            return
        predicted = items(task, answer.value)
        trial.agent.tally = tally(task, case.truth, predicted)
        if self.known and (true := self.known.items(case.query)) is not None:
            trial.agent_on_known = Response(tally(task, true, predicted))
            trial.script_on_known = Response(tally(task, true, case.truth))

    async def _reference(self, case: Case, ask: Ask) -> str | None:
        if case.query.task in RETRIEVAL:
            return None
        turn = Turn(str(case.query), self.engine.caller(ask))
        answer = await self.engine.run_script(case.query, turn)
        if turn.fault:
            raise RequestError(turn.fault)
        return prose(case.query.task, answer.value) or None

    async def _baseline(self, case: Case, ask: Ask) -> Response | None:
        if not (probes := self.probes.get(case)):
            return None
        caller = self.engine.caller(ask)
        replies = await Ask.gather(map(caller.send, self.baseline.requests(case.query, probes, caller)))
        if case.query.task in RETRIEVAL:
            texts = ["" if reply.incomplete else reply.text for reply in replies]
            return Response(marked(case.query.task, probes, texts), usd=caller.list_usd)
        return Response(text=replies[0].text, usd=caller.list_usd)


class TextJudge:
    """Gives each text its BERTScore against the script's. It asks no model, and so costs nothing."""

    def __init__(self, encoder: str) -> None:
        self._encoder, self._turn = encoder, asyncio.Lock()
        self._scorer: BertScore | None = None

    async def load(self) -> BertScore:
        """The encoder, which is loaded once."""
        async with self._turn:
            self._scorer = self._scorer or await asyncio.to_thread(BertScore, self._encoder)
            return self._scorer

    async def plan(self, row: Row, output: Output | None, models: Roles) -> Sequence[Call]:
        return []

    async def solve(self, row: Row, output: Output, ask: Ask) -> Output:
        scorer, trial = await self.load(), trial_of(output)
        texts = {name: each.text for name, each in {"agent": trial.agent, "baseline": trial.baseline}.items() if each}
        async with self._turn:
            scores = {
                name: await asyncio.to_thread(scorer.f1, text, trial.reference or "") for name, text in texts.items()
            }
        return Output(f"{self._encoder}, layer {scorer.layer}", details=scores)
