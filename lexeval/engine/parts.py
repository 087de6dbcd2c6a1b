"""Run an experiment that is too large for memory as a series of parts, in one session and under one budget."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from lexeval.engine import folder as folders
from lexeval.engine.estimate import Cost, PaidAgain, Quote, merge_costs
from lexeval.engine.experiment import Experiment
from lexeval.engine.runner import Runner
from lexeval.engine.stops import Progress, explain_stop
from lexeval.engine.workers import WorkerPool
from lexeval.engine.workload import Finished, Workload, earlier_work_notes
from lexeval.errors import InputError, LexevalWarning, ServerError, StoppedError
from lexeval.models.ledger import Ledger, Spend
from lexeval.models.session import Session
from lexeval.results.group import spend_in
from lexeval.results.record import Record
from lexeval.results.run import Run

R = TypeVar("R", bound=Run)


@dataclass(frozen=True)
class Part(Generic[R]):
    """Some of the rows, which make a run of their own."""

    name: str
    """The name of its folder."""
    label: str
    """What its progress bar is called."""
    size: int
    build: Callable[[], Experiment[R]]
    """Makes its prompts, which is slow. It is not called for a part that is already complete."""
    read: Callable[[Path, Record], R]
    """Reads its saved run."""
    receive: Callable[[R | None], None]
    """Is given its run as far as that came, or None if it was never started. It runs on the caller's thread."""


@dataclass
class _Survey:
    """What the parts would send now."""

    costs: list[Cost] = field(default_factory=list)
    paid_again: PaidAgain = field(default_factory=PaidAgain)
    remaining_usd: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class PartedWorkload(Workload[R]):
    """A workload whose parts are built, run and dropped one after another, so that memory does not grow.

    Its only experiment is that of the first part, which names the folder. Its group lists the parts' names.
    """

    parts: Callable[[], Iterator[Part[R]]]

    async def arun(self, session: Session | None = None) -> Finished[R]:
        """Ask about every part. Each run goes to its part's `receive`, and none is kept in the result."""
        session = session or Session(self.options)
        async with session:
            runner = self._start(session)
            spends = self._count_spending(runner)
            remaining_usd = await self._approve(runner)
            halt: StoppedError | None = None
            progress = Progress()
            has_begun = False
            for part in self.parts():
                run = self._saved_run(part, runner.folder)
                own = _saved_progress(part, run, remaining_usd.get(part.name, 0.0))
                if not session.halted and not self._is_done(run.record if run else None):
                    session.uncount(spends[part.name])
                    try:
                        run, own, stop = await self._ask(runner, part)
                    except InputError as error:
                        if not has_begun:
                            raise
                        stop = StoppedError(str(error))  # The earlier parts are paid for, and must still be used.
                        session.halt(stop)
                    halt = stop or halt
                    has_begun = True
                progress += own
                session.in_caller(partial(part.receive, run))
            runner.stopped = explain_stop(session.shared.halt or halt, progress, session.budget)
            runner.update_group(complete=runner.stopped is None)
        return Finished([], runner.folder, self._final_stop(runner), runner.group, runner.left_out_usd)

    async def _ask(self, runner: Runner[R], part: Part[R]) -> tuple[R, Progress, StoppedError | None]:
        """Work on one part, and return its run, its progress and what halted it. Then free its memory."""
        session = runner.session
        arm = runner.new_arm(part.build())
        runner.arms = [arm]
        arm.open(session, runner.folder / part.name, fresh=self._fresh)
        try:
            halt = await WorkerPool(session, [arm], part.label).run()
            progress = runner.progress([arm])
            if progress.left:
                progress = replace(progress, remaining_usd=await runner.remaining_usd())
        finally:
            arm.close(session.budget)
        session.release(arm.ledger, arm.folder)

        if halt and not isinstance(halt, ServerError):
            return arm.result(), progress, halt
        # A few rows that always fail must not keep the later parts from being asked.
        if all(arm.outputs[0]) and progress.has_answer:
            session.forget_failures()
        else:
            halt = halt or ServerError(arm.last_error)
            session.halt(halt)
        return arm.result(), progress, halt

    def _count_spending(self, runner: Runner[R]) -> dict[str, Spend]:
        """Count what every part has spent before against the budget, and return it by part."""
        spends = {}
        for name in self._places:
            spends[name] = spend_in(runner.folder / name)
            runner.session.count(spends[name])
            if not self.options.cache:
                runner.session.release(Ledger(runner.folder / name), None)
        return spends

    async def _approve(self, runner: Runner[R]) -> dict[str, float]:
        """Check the keys and the budget for all the parts. Return the most that each can still cost."""
        if self.experiments[0].is_free:
            return {}
        # A session of its own keeps the previews from changing the real budget.
        survey = await self._survey(Session(self.options), runner.folder, skip_done=True, halted_by=runner.session)
        if survey.paid_again.count:
            warnings.warn(str(survey.paid_again), LexevalWarning, stacklevel=2)
        if not runner.session.halted:
            runner.session.approve(sum(survey.remaining_usd.values()))
        return survey.remaining_usd

    async def _quote(self, session: Session, *, alternatives: bool) -> Quote:
        folder = self.resumed_folder()
        survey = await self._survey(session, folder, skip_done=False, halted_by=session)
        return Quote(merge_costs(survey.costs), earlier_work_notes(survey.paid_again, folder))

    async def _survey(self, session: Session, top: Path | None, *, skip_done: bool, halted_by: Session) -> _Survey:
        """Plan each part without changing its folder. Ctrl-C in the session `halted_by` ends this early."""
        survey = _Survey()
        async with session:
            runner = Runner[R](session, [], self.stem)
            for part in self.parts():
                if halted_by.halted:
                    break
                if skip_done and top and self._is_done(folders.earlier(top / part.name)):
                    continue
                arm = runner.new_arm(part.build())
                if top:
                    arm.preview(top / part.name)
                plan = await runner.plan([arm])
                survey.costs += plan.costs([arm])
                survey.paid_again += plan.paid_again
                survey.remaining_usd[part.name] = plan.max_usd
                session.release(arm.ledger, None)
        return survey

    def _saved_run(self, part: Part[R], top: Path) -> R | None:
        record = folders.earlier(top / part.name)
        return part.read(top / part.name, record) if isinstance(record, Record) else None

    def _is_done(self, record: object) -> bool:
        """Whether a part with this saved record needs no work. A judge may have been added since it was completed."""
        return isinstance(record, Record) and record.complete and self.experiments[0].judge is None

    @property
    def _places(self) -> list[str]:
        assert self.group
        return list(self.group.runs)


def _saved_progress(part: Part[R], run: R | None, remaining_usd: float) -> Progress:
    """The progress of a part that this command has not worked on."""
    answered = run.answered if run else 0
    return Progress(part.size, part.size - answered, remaining_usd, has_output=answered > 0, has_answer=answered > 0)
