"""The one loop of every suite: any number of arms under one cap, advancing evenly."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from lexeval.engine.arm import Arm
from lexeval.engine.ask import Ask, Role
from lexeval.engine.estimate import Cost, Plan, calls_of
from lexeval.engine.experiment import Experiment, PricedModel
from lexeval.errors import BudgetError, LexevalWarning, NothingAnsweredError, ServerError, SetupError, StoppedError
from lexeval.models.batch import Pending
from lexeval.models.client import Client
from lexeval.models.prices import dollars, suggested_budget
from lexeval.models.session import Session
from lexeval.results.run import Run

R = TypeVar("R", bound=Run)


class _Open(NamedTuple):
    """A row with work left. By `rank`, arms advance together, so that a cap leaves the same share of each."""

    rank: tuple[bool, int, float]
    arm: Arm[Any]
    repeat: int
    i: int


class Runner(Generic[R]):
    """Each method takes the `arms` that are meant, by default all, and with `upto` only the first rows of each."""

    def __init__(self, session: Session, experiments: Sequence[Experiment[R]], what: str) -> None:
        self.session, self._what = session, what
        self.folder: Path | None = None
        """That of the whole study, once it is open."""
        self._clients: dict[PricedModel, Client] = {}
        self.arms = [
            Arm(each, {name: Role(self._client(priced), each.sampling) for name, priced in each.models.items()})
            for each in experiments
        ]

    async def plan(
        self, arms: Sequence[Arm[R]] | None = None, upto: int | None = None, *, alternatives: bool = False
    ) -> Plan:
        """The calls that may still be sent, once each row is taken as far as its saved replies go.

        Arms share their replies, unless their models are `alternatives`, of which only one will be run.
        """
        plan = Plan()
        planned: dict[tuple[object, str], Arm[R]] = {}
        for _, arm, repeat, i in self._open(self.arms if arms is None else arms, upto):
            ask = Ask(arm.models, arm.ledger, repeat=repeat)
            calls = await calls_of(arm, repeat, i)
            if calls and ask.is_saved(ask.keyed(calls[0].request, calls[0].sample), calls[0].role):
                with suppress(Pending):
                    await arm.work(repeat, i, saved_only=True)
                calls = await calls_of(arm, repeat, i)
            for call in calls:
                if call.unknown:  # its text depends on replies that are not in yet
                    plan.add(arm, call)
                    continue
                client, request = arm.models[call.role].client, ask.keyed(call.request, call.sample)
                if not (step := client.unsent(request, arm.ledger)):
                    continue
                client.expect(request)
                name = (_sharing_group(arm, client, alternatives=alternatives), client.name(request))
                if name not in planned:
                    planned[name] = arm
                    plan.add(arm, replace(call, request=step), again=client.pays_again(request, arm.ledger))
                elif planned[name] is arm:
                    plan.repeats.setdefault(arm, []).append(call)
        return plan

    async def costs(self) -> list[Cost]:
        """The most that each arm's remaining calls cost."""
        return (await self.plan()).costs(self.arms)

    async def owed(self, arms: Sequence[Arm[R]] | None = None, upto: int | None = None) -> float:
        """The most that finishing can still cost."""
        return (await self.plan(_priced(arms or self.arms), upto)).most_usd

    async def approve(self, upto: int | None = None, *, elsewhere: float = 0.0) -> None:
        """Before the first request: say what is paid for again, and see that the rest has its keys and a budget.

        `elsewhere` is the most that later work under the same cap can cost.
        """
        plan = await self.plan(_priced(self.arms), upto)
        if plan.paid_again:
            warnings.warn(plan.paid_again_note, LexevalWarning, stacklevel=2)
        self.session.approve(plan.most_usd + elsewhere)

    async def advance(
        self, arms: Sequence[Arm[R]] | None = None, upto: int | None = None, *, failed: bool = True
    ) -> StoppedError | None:
        """Do the open work, with or without the rows that `failed`. Returns what kept it from its end, in words."""
        arms = arms or self.arms
        jobs = self._open(arms, upto, failed=failed)
        total = sum(len(arm.experiment.order[:upto]) * len(arm.outputs) for arm in arms)

        async def work(job: _Open) -> None:
            try:
                if not job.arm.stopped:
                    await job.arm.work(job.repeat, job.i)
            except ServerError as error:  # one provider's failure does not stop the others
                for arm in arms:
                    arm.stopped = error if arm.experiment.models == job.arm.experiment.models else arm.stopped
                if all(arm.stopped for arm in arms):
                    raise

        stop = await self.session.each(jobs, work, what=self._what, done=total - len(jobs))
        left = len(self._open(arms, upto, failed=failed))
        return await self._explain(stop, arms, left, total) if left else None

    def _client(self, priced: PricedModel) -> Client:
        if priced not in self._clients:
            self._clients[priced] = self.session.client(priced.model, priced.price, priced.access)
        return self._clients[priced]

    def _open(self, arms: Sequence[Arm[R]], upto: int | None, *, failed: bool = True) -> list[_Open]:
        jobs = [_Open(rank, arm, repeat, i) for arm in arms for rank, repeat, i in arm.open_rows(upto)]
        return sorted((job for job in jobs if failed or not job.rank[0]), key=lambda job: job.rank)

    async def _explain(self, stop: StoppedError | None, arms: Sequence[Arm[R]], left: int, total: int) -> StoppedError:
        budget, progress = self.session.budget, f"{total - left:,} of {total:,} answered"
        if isinstance(stop, BudgetError):
            return BudgetError(
                f"stopped at the {dollars(budget.cap or 0)} budget with {progress}. Run it again with --budget "
                f"{suggested_budget(budget.spent + await self.owed(arms))} to finish; the saved answers are not "
                "paid for twice."
            )
        outputs = (output for arm in self.arms for repeat in arm.outputs for output in repeat if output)
        is_fruitless = not budget.spent and all(output.failed for output in outputs)
        failure = NothingAnsweredError if is_fruitless else ServerError
        if stop is None and (broken := next((arm for arm in arms if arm.stopped), None)):
            return failure(f"{broken.record.name}: {broken.stopped} The others went on. So far, {progress}.")
        if stop is None:
            return failure(
                f"the requests for {left:,} of {total:,} examples failed for good, the last with: "
                f"{max(arm.last_error for arm in arms)} They are not scored. Run it again to try just those."
            )
        if isinstance(stop, ServerError) and not budget.spent and not any(any(arm.outputs[0]) for arm in self.arms):
            raise SetupError(str(stop))
        kind = failure if isinstance(stop, ServerError) else type(stop)
        return kind(f"{stop} So far, {progress}.")


def _priced(arms: Sequence[Arm[R]]) -> list[Arm[R]]:
    return [arm for arm in arms if not all(role.client.price.is_free for role in arm.models.values())]


def _sharing_group(arm: Arm[Any], client: Client, *, alternatives: bool) -> object:
    """Equal requests are sent once within a group. Arms share the replies of a model that can be identified."""
    if not client.model.identity:
        return arm, client
    return arm.experiment.models.get("main") if alternatives else None
