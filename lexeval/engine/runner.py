"""The one loop of every suite. It advances any number of arms evenly, under one budget."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from lexeval._support.display import printable
from lexeval.engine import folder as folders
from lexeval.engine.arm import Arm, jobs_of, training_arms
from lexeval.engine.ask import Ask, Role
from lexeval.engine.estimate import Cost, Plan, calls_of, project
from lexeval.engine.experiment import Experiment, PricedModel
from lexeval.engine.stops import Progress, explain_stop
from lexeval.engine.workers import WorkerPool
from lexeval.errors import BudgetError, LexevalWarning, StoppedError
from lexeval.models.batch import Pending
from lexeval.models.client import Client
from lexeval.models.prices import dollars, suggested_budget
from lexeval.models.session import Session
from lexeval.results.record import GroupRecord
from lexeval.results.run import Run

R = TypeVar("R", bound=Run)
TRAINING_ROWS = "training rows"
"""The name of their line in an estimate."""


class Runner(Generic[R]):
    """Plans and does the work of some arms.

    Where a method takes `arms`, the default is all of them. `upto` limits each arm to its first rows.
    """

    def __init__(self, session: Session, experiments: Sequence[Experiment[R]], label: str) -> None:
        self.session = session
        self.label = label
        """What the progress bar is called."""
        self.folder = Path()
        """The folder of the whole workload, once it is open."""
        self.group: GroupRecord | None = None
        """The record in that folder, if each arm has a folder inside it."""
        self.left_out_usd = 0.0
        """What the group's earlier runs that have no arm here have cost."""
        self.stopped: StoppedError | None = None
        """Why the work ended early. Whoever advances the arms sets it."""
        self._clients: dict[PricedModel, Client] = {}
        self.arms = [self.new_arm(experiment) for experiment in experiments]

    def new_arm(self, experiment: Experiment[R]) -> Arm[R]:
        """Make an arm for an experiment. Arms with the same model share its client, and so its rate limits."""
        roles = {}
        for name, priced in experiment.models.items():
            if priced not in self._clients:
                self._clients[priced] = self.session.client(priced.model, priced.price, priced.access)
            roles[name] = Role(self._clients[priced], experiment.sampling)
        return Arm(experiment, roles)

    def update_group(self, **changes: Any) -> None:
        """Change the group's record, in memory and in its folder."""
        assert self.group
        self.group = self.group.updated(**changes)
        folders.update(self.folder, self.group)

    async def plan(
        self, arms: Sequence[Arm[R]] | None = None, upto: int | None = None, *, alternatives: bool = False
    ) -> Plan:
        """The calls that may still be sent, once each row is taken as far as its saved replies go.

        Arms share their replies, unless their models are `alternatives`, of which only one will be run.
        """
        plan = Plan()
        first_askers: dict[tuple[object, str], Arm[R]] = {}
        jobs = jobs_of(self.arms if arms is None else arms, upto)
        payers = {training: arm for arm, training in training_arms(jobs).items()}
        for _, arm, repeat, position in [*jobs_of(list(payers), None), *jobs]:
            ask = Ask(arm.models, arm.ledger, repeat=repeat)
            calls = await calls_of(arm, repeat, position)
            if calls and ask.is_saved(ask.keyed(calls[0].request, calls[0].sample), calls[0].role):
                with suppress(Pending):
                    await arm.answer(repeat, position, saved_only=True)
                    await arm.judge(repeat, position, saved_only=True)
                calls = await calls_of(arm, repeat, position)
            if arm in payers:
                calls = [replace(call, part=TRAINING_ROWS) for call in calls]
                arm = payers[arm]
            for call in calls:
                if call.unknown:  # Its text depends on replies that have not arrived yet.
                    plan.add(arm, call)
                    continue
                client = arm.models[call.role].client
                request = ask.keyed(call.request, call.sample)
                unsent = client.saved.unsent(request, arm.ledger)
                if not unsent:
                    continue
                client.saved.expect(request)
                key = (_sharing_group(arm, client, alternatives=alternatives), client.saved.common_key(request))
                if key not in first_askers:
                    first_askers[key] = arm
                    plan.add(arm, replace(call, request=unsent), again=client.saved.pays_again(request, arm.ledger))
                elif first_askers[key] is arm:
                    plan.repeats.setdefault(arm, []).append(call)
        return plan

    async def costs(self) -> list[Cost]:
        """The most that each arm's remaining calls cost."""
        plan = await self.plan()
        return plan.costs(self.arms)

    async def remaining_usd(self, arms: Sequence[Arm[R]] | None = None, upto: int | None = None) -> float:
        """The most that finishing can still cost."""
        plan = await self.plan(_priced(arms or self.arms), upto)
        return plan.max_usd

    async def approve(self, upto: int | None = None) -> None:
        """Before the first request, warn of answers that are paid for again, and check the keys and the budget."""
        plan = await self.plan(_priced(self.arms), upto)
        if plan.paid_again.count:
            warnings.warn(str(plan.paid_again), LexevalWarning, stacklevel=2)
        self.session.approve(plan.max_usd)

    async def pilot(self, rows: int | None) -> StoppedError | None:
        """Ask the first `rows` of each arm and print the projected cost. Return an error if the run should end here."""
        if not rows:
            return None
        stop = await self.advance(upto=rows)
        if stop and self.session.halted:
            return stop
        projection = await project(self.arms)
        print(printable(str(projection)), file=sys.stderr)
        budget = self.session.budget
        low, high = projection.cost_usd_ci
        if budget.cap is not None and budget.cap < min(low, budget.spent + await self.remaining_usd()):
            return BudgetError(
                f"stopped after the pilot, as the {dollars(budget.cap)} budget would not finish the run. Run it again "
                f"with --budget {suggested_budget(high)}, or without --pilot to get as far as it goes."
            )
        return None

    async def advance(
        self, arms: Sequence[Arm[R]] | None = None, upto: int | None = None, *, retry_failed: bool = True
    ) -> StoppedError | None:
        """Do the remaining work. Return an error that says why it was not finished, or None if it was."""
        arms = arms or self.arms
        halt = await WorkerPool(self.session, arms, self.label).run(upto, retry_failed=retry_failed)
        progress = self.progress(arms, upto, retry_failed=retry_failed)
        if isinstance(halt, BudgetError) and progress.left:
            progress = replace(progress, remaining_usd=await self.remaining_usd(arms))
        return explain_stop(halt, progress, self.session.budget)

    def progress(self, arms: Sequence[Arm[R]], upto: int | None = None, *, retry_failed: bool = True) -> Progress:
        """How far these arms have come."""
        outputs = [output for arm in self.arms for repeat in arm.outputs for output in repeat if output]
        answers = [output for output in outputs if not output.failed]
        total = sum(arm.size(upto) for arm in arms)
        stopped = [f"{arm.record.name}: {arm.stopped}" for arm in arms if arm.stopped]
        return Progress(
            total=total,
            left=len(jobs_of(arms, upto, retry_failed=retry_failed)),
            has_output=bool(outputs),
            has_answer=bool(answers),
            last_error=max((arm.last_error for arm in arms), default=""),
            stopped_arm=stopped[0] if stopped else "",
        )


def _priced(arms: Sequence[Arm[R]]) -> list[Arm[R]]:
    return [arm for arm in arms if not arm.experiment.is_free]


def _sharing_group(arm: Arm[Any], client: Client, *, alternatives: bool) -> object:
    """Equal requests are sent once within a group. Arms share the replies of a model that can be identified."""
    if not client.model.identity:
        return arm, client
    return arm.experiment.models.get("main") if alternatives else None
