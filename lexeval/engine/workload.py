"""A list of experiments under one budget. Every command that asks a model is one."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from lexeval._support.display import printable
from lexeval._support.files import private_folder
from lexeval.engine import folder as folders
from lexeval.engine.estimate import Plan, Projection, Quote, project
from lexeval.engine.experiment import Experiment
from lexeval.engine.options import RunOptions
from lexeval.engine.runner import Runner
from lexeval.errors import BudgetError, LexevalWarning, StoppedError
from lexeval.models.access import AccessOptions
from lexeval.models.prices import dollars, suggested_budget
from lexeval.models.session import Interrupted, Session, run_sync
from lexeval.results.group import left_out, spend_in
from lexeval.results.record import RECORD, GroupRecord, read_record
from lexeval.results.run import Run

T = TypeVar("T")
R = TypeVar("R", bound=Run)
Drive = Callable[[Runner[R]], Awaitable[StoppedError | None]]
"""Decides which arms advance how far, and returns what kept them from their end."""


@dataclass(frozen=True, slots=True)
class Finished(Generic[R]):
    """The runs of a study, whole or as far as they came."""

    runs: list[R]
    folder: Path
    stopped: StoppedError | None


def warn_if_stopped(result: T) -> T:
    """Pass an early stop on to a caller in Python. Ctrl-C stays Ctrl-C, so that a loop does not go on to spend."""
    stopped = getattr(result, "stopped", None)
    if isinstance(stopped, Interrupted):
        raise KeyboardInterrupt(str(stopped))
    if stopped:
        warnings.warn(str(stopped), LexevalWarning, stacklevel=4)
    return result


@dataclass(frozen=True)
class Workload(Generic[R]):
    """With a `group`, each experiment has a folder inside the study's. That one is named from `stem` and `key`."""

    experiments: Sequence[Experiment[R]]
    options: RunOptions
    stem: str
    group: GroupRecord | None = None
    key: Any = None
    """By default, the settings of every experiment."""
    decided: bool = False
    """Whether an earlier command reached the decision without the remaining rows, which are then not priced."""

    def resumed_folder(self) -> Path | None:
        """The folder of the earlier run that this one would continue, if there is one."""
        return folders.resumable(self.options.out, self.stem, self._key, fresh=self._fresh, known=self._known)

    def quote(self, *, alternatives: bool = False) -> Quote:
        """What each run would send now, and the most that this costs. Nothing is sent, and no folder is changed."""
        folder = self.resumed_folder()
        experiments = [replace(each, arrived=lambda row, output: None) for each in self.experiments]

        async def work(session: Session) -> Quote:
            async with session:
                runner = Runner(session, experiments, self.stem)
                if folder:
                    for arm in runner.arms:
                        arm.look_at(folder / arm.experiment.place if self.group else folder)
                plan = await runner.plan(upto=0 if self.decided else None, alternatives=alternatives)
                return Quote(plan.costs(runner.arms), _earlier_work_notes(plan, folder))

        return wait(self.options, work)

    @property
    def _known(self) -> bool:
        """Whether the settings tell every model from its namesakes."""
        return all(each.models["main"].identity for each in self.experiments if each.solver and each.models)

    @property
    def _fresh(self) -> bool:
        return not (self.options.cache and self._known)

    @property
    def _key(self) -> Any:
        return [each.record.settings for each in self.experiments] if self.key is None else self.key

    def pilot(self) -> Projection:
        """Ask the first rows of each run, in its own folder, and price the rest from their replies."""
        found = []

        async def drive(runner: Runner[R]) -> None:
            await runner.approve(self.options.pilot)
            stop = await runner.advance(upto=self.options.pilot)
            if stop and runner.session.halted:
                raise stop
            found.append(await project(runner.arms))

        wait(self.options, lambda session: self.arun(session, drive))
        return found[0]

    def run(self, drive: Drive[R] | None = None) -> Finished[R]:
        """Ask, from ordinary code or inside Jupyter's event loop."""
        session = Session(self.options)
        return run_sync(session, self.arun(session, drive))

    async def arun(self, session: Session | None = None, drive: Drive[R] | None = None) -> Finished[R]:
        """Ask, on the running event loop."""
        session, options = session or Session(self.options), self.options
        known, fresh = self._known, self._fresh
        top = folders.place(options.out, self.stem, self._key, fresh=fresh, known=known)
        _allow_files(len(self.experiments))
        async with session:
            runner = Runner(session, self.experiments, self.stem)
            group = self.group and _open_group(session, top, self.group.updated(fresh=fresh))
            runner.folder = top
            for arm in runner.arms:
                arm.open(session, top / arm.experiment.place if group else top, fresh=fresh)
            if group:
                for folder in left_out(top, (arm.folder for arm in runner.arms)):
                    session.count_earlier(folder, spend_in(folder))
            try:
                stop = await (drive or self.drive)(runner)
            finally:
                for arm in runner.arms:
                    arm.close(session.budget.cap)
            if group:
                whole = bool(group.study) or all(arm.record.complete for arm in runner.arms)  # a race ends early
                folders.update(top, read_record(top).updated(complete=stop is None and whole))
        if stop and not known and options.out is None:
            stop = type(stop)(f"{stop} To resume, pass out={str(top)!r}.")
        if session.interrupted and not isinstance(stop, Interrupted):  # the last answers came in meanwhile
            stop = Interrupted(str(stop or f"interrupted, though the run was complete. It is saved in {top}."))
        return Finished([arm.result(stop) for arm in runner.arms], top, stop)

    async def drive(self, runner: Runner[R], *, approved: bool = False) -> StoppedError | None:
        """Ask every row. After a pilot, go on only if the budget may be enough."""
        if not approved:
            await runner.approve()
        if self.options.pilot:
            if (stop := await runner.advance(upto=self.options.pilot)) and runner.session.halted:
                return stop
            projection, cap = await project(runner.arms), runner.session.budget.cap
            print(printable(str(projection)), file=sys.stderr)
            if cap is not None and cap < min(
                projection.cost_usd_ci[0], runner.session.budget.spent + await runner.owed()
            ):
                return BudgetError(
                    f"stopped after the pilot, as the {dollars(cap)} budget would not finish the run. Run it again "
                    f"with --budget {suggested_budget(projection.cost_usd_ci[1])}, or without --pilot to get as "
                    "far as it goes."
                )
        return await runner.advance()


def wait(access: AccessOptions, work: Callable[[Session], Coroutine[Any, Any, T]]) -> T:
    """Do work in a session of its own, from ordinary code. After Ctrl-C there is no result."""
    session = Session(access)
    found = run_sync(session, work(session))
    if session.interrupted:
        raise KeyboardInterrupt
    return found


def _earlier_work_notes(plan: Plan, folder: Path | None) -> list[str]:
    notes = []
    if plan.paid_again:
        notes.append(plan.paid_again_note)
    if folder:
        spends = [spend_in(each) for each in (folder, *left_out(folder, ()))]
        if usd := sum(spend.usd + spend.pending_usd for spend in spends):
            notes.append(f"{dollars(usd)} is already spent or reserved in {folder}. That counts against --budget too.")
    return notes


def _open_group(session: Session, top: Path, group: GroupRecord) -> GroupRecord:
    """A group can gain runs, and keeps those that are left out this time."""
    old = folders.earlier(top)
    private_folder(top)
    kept = [name for name in getattr(old, "runs", ()) if (top / name / RECORD).exists()]
    group = folders.resumed(top, group.updated(runs=list(dict.fromkeys([*kept, *group.runs]))), session.ledger(top))
    if isinstance(old, GroupRecord) and old.study:  # it stands until the new one is approved
        group = group.updated(study=old.study, complete=old.complete)
    group.write(top)
    return group


def _allow_files(arms: int) -> None:
    """Each arm holds its folder's lock, and macOS starts with room for 256 open files."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if arms > 1 and 0 <= soft < arms + 512:
            resource.setrlimit(resource.RLIMIT_NOFILE, (arms + 512, hard))
