"""A list of experiments under one budget. Every command that asks a model makes one and runs it."""

from __future__ import annotations

from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from lexeval.engine import folder as folders
from lexeval.engine.estimate import PaidAgain, Projection, Quote, project
from lexeval.engine.event_loop import run_sync
from lexeval.engine.experiment import Experiment
from lexeval.engine.options import RunOptions
from lexeval.engine.runner import Runner
from lexeval.errors import StoppedError
from lexeval.models.prices import dollars
from lexeval.models.session import Interrupted, Session
from lexeval.results.group import left_out, spend_in
from lexeval.results.record import RECORD, GroupRecord
from lexeval.results.run import Run

R = TypeVar("R", bound=Run)
_SPARE_OPEN_FILES = 512


@dataclass(frozen=True, slots=True)
class Finished(Generic[R]):
    """The runs of a workload, complete or as far as they came."""

    runs: list[R]
    folder: Path
    stopped: StoppedError | None
    group: GroupRecord | None
    """The group's record as it was last written."""
    left_out_usd: float
    """What the group's earlier runs that took no part in this work have cost."""


@dataclass(frozen=True)
class Workload(Generic[R]):
    """Experiments that are priced, run and resumed together."""

    experiments: Sequence[Experiment[R]]
    options: RunOptions
    stem: str
    """The readable start of the folder's name."""
    group: GroupRecord | None = None
    """With a group, each experiment has its own folder inside the workload's."""
    key: Any = None
    """What the end of the folder's name is a digest of. By default, the settings of every experiment."""
    decided: bool = False
    """Whether an earlier command reached the decision without the remaining rows, which are then not priced."""

    def run(self) -> Finished[R]:
        """Ask about every row, from ordinary code or inside Jupyter's event loop."""
        return run_sync(self.options, self.arun)

    async def arun(self, session: Session | None = None) -> Finished[R]:
        """Ask about every row, on the running event loop."""
        async with self.open(session or Session(self.options)) as runner:
            await runner.approve()
            runner.stopped = await runner.pilot(self.options.pilot) or await runner.advance()
        return self.finished(runner)

    @asynccontextmanager
    async def open(self, session: Session) -> AsyncIterator[Runner[R]]:
        """Enter a session, lock and load the folders, and give a runner. On leaving, record what was spent."""
        _raise_open_file_limit(len(self.experiments))
        async with session:
            runner = self._start(session)
            for arm in runner.arms:
                arm.open(session, self._folder_of(arm.experiment, runner.folder), fresh=self._fresh)
            with ExitStack() as closing:
                for arm in runner.arms:
                    closing.callback(arm.close, session.budget)
                yield runner
            if runner.group:
                may_end_early = runner.group.study is not None  # A race does not ask every row.
                is_complete = may_end_early or all(arm.record.complete for arm in runner.arms)
                runner.update_group(complete=runner.stopped is None and is_complete)

    def finished(self, runner: Runner[R]) -> Finished[R]:
        """The runs of a runner that `open` gave, after it has been closed."""
        stop = self._final_stop(runner)
        return Finished(
            [arm.result(stop) for arm in runner.arms], runner.folder, stop, runner.group, runner.left_out_usd
        )

    def resumed_folder(self) -> Path | None:
        """The folder of the earlier run that this one would continue, if there is one."""
        return folders.resumable(self.options.out, self.stem, self._key, fresh=self._fresh, known=self._identifiable)

    def quote(self, *, alternatives: bool = False) -> Quote:
        """What each run would send now, and the most that this costs. Nothing is sent, and no folder is changed.

        Args:
            alternatives: Whether only one of the models will be run, so that they share no replies.
        """
        return run_sync(self.options, partial(self._quote, alternatives=alternatives), keep_partial=False)

    def pilot(self) -> Projection:
        """Ask the first rows of each run, in its own folder, and price the rest from their replies."""
        return run_sync(self.options, self._pilot, keep_partial=False)

    async def _quote(self, session: Session, *, alternatives: bool) -> Quote:
        folder = self.resumed_folder()
        async with session:
            runner = Runner(session, self.experiments, self.stem)
            if folder:
                for arm in runner.arms:
                    arm.preview(self._folder_of(arm.experiment, folder))
            plan = await runner.plan(upto=0 if self.decided else None, alternatives=alternatives)
            return Quote(plan.costs(runner.arms), earlier_work_notes(plan.paid_again, folder))

    async def _pilot(self, session: Session) -> Projection:
        async with self.open(session) as runner:
            await runner.approve(self.options.pilot)
            stop = await runner.advance(upto=self.options.pilot)
            if stop and session.halted:
                raise stop
            return await project(runner.arms)

    def _start(self, session: Session) -> Runner[R]:
        """Choose the folder, and make a runner for it. A group's own folder is locked and written now."""
        runner = Runner(session, self.experiments, self.stem)
        top = folders.place(self.options.out, self.stem, self._key, fresh=self._fresh, known=self._identifiable)
        runner.folder = top
        if self.group:
            runner.group = _open_group(session, top, self.group.updated(fresh=self._fresh))
            places = set(self._places)
            for name in runner.group.runs:
                if name not in places and (top / name / RECORD).exists():
                    spend = spend_in(top / name)
                    session.count_earlier(top / name, spend)
                    runner.left_out_usd += spend.usd
        return runner

    def _final_stop(self, runner: Runner[R]) -> StoppedError | None:
        stop = runner.stopped
        if stop and not self._identifiable and self.options.out is None:
            stop = type(stop)(f"{stop} To resume, pass out={str(runner.folder)!r}.")
        if runner.session.interrupted and not isinstance(stop, Interrupted):  # The last answers arrived meanwhile.
            reason = stop or f"interrupted, though the run was complete. It is saved in {runner.folder}."
            stop = Interrupted(str(reason))
        return stop

    def _folder_of(self, experiment: Experiment[R], top: Path) -> Path:
        return top / experiment.place if self.group else top

    @property
    def _places(self) -> list[str]:
        """The names of the folders that this work uses inside the group's."""
        return [experiment.place for experiment in self.experiments]

    @property
    def _identifiable(self) -> bool:
        """Whether the settings tell every model that answers from others of its name. They cannot for a function."""
        for experiment in self.experiments:
            if not experiment.solver:
                continue
            judge = experiment.record.judge
            for role, priced in experiment.models.items():
                only_judges = role != "main" and judge is not None and priced.model.name == judge.name
                if not priced.identity and not only_judges:
                    return False
        return True

    @property
    def _fresh(self) -> bool:
        """Whether the answers must be new, and not come from the cache or a finished run."""
        return not (self.options.cache and self._identifiable)

    @property
    def _key(self) -> Any:
        if self.key is not None:
            return self.key
        return [experiment.record.settings for experiment in self.experiments]


def earlier_work_notes(paid_again: PaidAgain, folder: Path | None) -> list[str]:
    """Sentences for an estimate, on the answers that are paid for again and the money already spent in a folder."""
    notes = []
    if paid_again.count:
        notes.append(str(paid_again))
    if folder:
        spends = [spend_in(each) for each in (folder, *left_out(folder, ()))]
        usd = sum(spend.usd + spend.pending_usd for spend in spends)
        if usd:
            notes.append(f"{dollars(usd)} is already spent or reserved in {folder}. That counts against --budget too.")
    return notes


def _open_group(session: Session, top: Path, group: GroupRecord) -> GroupRecord:
    """Lock a group's folder and write its record. A group can gain runs, and keeps those left out this time."""
    folders.refuse_foreign_files(top)
    session.lock(top)
    old = folders.earlier(top)
    if isinstance(old, GroupRecord):
        kept = [name for name in old.runs if (top / name / RECORD).exists()]
        group = group.updated(runs=list(dict.fromkeys([*kept, *group.runs])))
    group = folders.resumed(top, old, group, session.ledger(top))
    if isinstance(old, GroupRecord) and old.study:  # The earlier study stands until the new one is approved.
        group = group.updated(study=old.study, complete=old.complete)
    group.write(top)
    return group


def _raise_open_file_limit(arms: int) -> None:
    """Each arm keeps its folder's lock open, and macOS starts with room for only 256 open files."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if arms > 1 and 0 <= soft < arms + _SPARE_OPEN_FILES:
            resource.setrlimit(resource.RLIMIT_NOFILE, (arms + _SPARE_OPEN_FILES, hard))
