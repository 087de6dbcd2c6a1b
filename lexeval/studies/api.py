"""Run a study."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from lexeval._support.display import printable
from lexeval.engine.event_loop import run_sync
from lexeval.engine.options import RunOptions
from lexeval.engine.stops import warn_if_stopped
from lexeval.engine.workload import Finished, Workload
from lexeval.errors import InputError, SetupError, StoppedError, unknown
from lexeval.models.session import Session
from lexeval.options import listed, takes
from lexeval.report.estimate import Estimate
from lexeval.results.record import RECORD, GroupRecord, StudyRecord, read_record
from lexeval.results.run import Run
from lexeval.scoring.metrics import applicable
from lexeval.studies import confirmation, study_file
from lexeval.studies.arms import StudyPlan, check_hashes
from lexeval.studies.design import RUNNING, Design, design_of, without
from lexeval.studies.options import DecisionOptions, StudyOptions
from lexeval.studies.result import StudyResult
from lexeval.studies.rounds import Contest

SUITE = "study"


@takes(StudyOptions)
def study(options: StudyOptions) -> StudyResult | Any:
    """Run every model and prompt on every task for at most `budget` US dollars, and say which is best.

    A list for `model`, or for any option that changes the requests, makes a grid with an arm for each combination.
    The task may be a list of tasks, or a study's TOML file. Keywords override the file's values.

    The result is a `StudyResult`, or an `Estimate` with `estimate=True`. A study that stops early returns its partial
    result with a warning, and the same call resumes it.

    >>> study("ledgar", model=[lambda prompt: "Notices", "baseline:random"], data="sample", progress=False).complete
    True
    """

    def show(estimate: Estimate) -> None:
        if options.progress:
            print(printable(repr(estimate)), file=sys.stderr)

    return warn_if_stopped(studied(options, show))


def studied(options: StudyOptions, show: Callable[[Estimate], None]) -> StudyResult | Estimate:
    """Run a study, and leave it to the caller to report an early stop. `show` gets the estimate before any request."""
    design, file = _design(options)
    if not design.arms:
        raise InputError(
            "a study needs models to compare. Add --model A --model B; `local` and baseline:svm need no key."
        )
    out = options.out
    if not out and file and _is_study_folder(file.parent):
        out = file.parent
    with ExitStack() as resources:
        plan = StudyPlan(design, {name: getattr(options, name) for name in RUNNING}, resources)
        record = _record(design, plan, options)
        if file:
            check_hashes(design.hashes, plan.hashes, file)
        in_rounds = record.race or record.at_least is not None
        running = options.to(RunOptions, out=out, price=None, progress=options.progress and not in_rounds)
        places = list(plan.experiments)
        group = GroupRecord(suite=SUITE, settings={}, runs=places, skipped=plan.skipped, study=record)
        workload = Workload(
            list(plan.experiments.values()), running, _folder_stem(list(plan.records)), group, key=sorted(places)
        )
        if in_rounds and _is_decided(workload, record):
            workload = replace(workload, decided=True)
        if not (options.estimate or confirmation.is_free(workload)):
            show(confirmation.estimate_of(workload, rounds=in_rounds))
        if file and (options.pilot or not options.estimate):
            confirmation.check_file(workload, options, file)
        if options.estimate:
            return confirmation.estimate_of(workload, rounds=in_rounds, pilot=options.pilot)
        ask = partial(_ask, workload=workload, plan=plan, design=design, progress=options.progress)
        finished, known_runs = run_sync(workload.options, ask)
        return _result(workload, finished, known_runs)


async def _ask(
    session: Session, *, workload: Workload[Any], plan: StudyPlan, design: Design, progress: bool
) -> tuple[Finished[Any], dict[str, Run]]:
    """Run the study. Also return, by folder name, the runs that were scored between rounds."""
    assert workload.group and workload.group.study
    known_runs: dict[str, Run] = {}
    async with workload.open(session) as runner:
        assert runner.group
        if not workload.decided:
            await runner.approve()
        for experiment in workload.experiments:
            if hasattr(experiment.judge, "load"):
                await experiment.judge.load()  # type: ignore[union-attr]
        record = _with_dropped_arms(workload.group.study, runner.group.study)
        runner.update_group(study=record, complete=False)
        study_file.write(design, plan.hashes, runner.folder)
        if record.race or record.at_least is not None:
            contest = Contest(runner, record, approved=not workload.decided)
            runner.stopped = await contest.run(progress=progress)
            known_runs = contest.runs
        else:
            runner.stopped = await runner.pilot(workload.options.pilot) or await runner.advance()
    return workload.finished(runner), known_runs


def _result(workload: Workload[Any], finished: Finished[Any], known_runs: dict[str, Run]) -> StudyResult:
    """Score the runs, and reuse the scores that the rounds have computed already."""
    runs = {experiment.place: run for experiment, run in zip(workload.experiments, finished.runs, strict=True)}
    try:
        for place, known in known_runs.items():
            runs[place] = runs[place].after(known)
        for run in runs.values():
            run.marks()
    except SetupError as error:
        raise StoppedError(f"the answers are saved in {finished.folder}, but not scored: {error}") from None
    assert finished.group
    return StudyResult(finished.group, runs, finished.folder, finished.stopped)


def _design(options: StudyOptions) -> tuple[Design, Path | None]:
    """Return the study's tasks and arms, and the file that they were read from, if any."""
    given = without(options.given, {"task", "arms", "estimate", "allow_host", "ask_file", *RUNNING})
    tasks = listed(options.task)
    if not any(map(study_file.is_study, tasks)):
        return design_of(tasks, options.arms, given), None
    if len(tasks) > 1:
        raise InputError("a study's file names its own tasks. Give the file alone, and add any further tasks in it.")
    file = Path(tasks[0]).expanduser()
    return study_file.read(file).updated(given, options.arms), file


def _folder_stem(tasks: list[str]) -> str:
    if len(tasks) < 4:
        return "-".join([SUITE, *tasks])
    return f"{SUITE}-{len(tasks)}-tasks"


def _record(design: Design, plan: StudyPlan, options: StudyOptions) -> StudyRecord:
    deciding = DecisionOptions.of(design.deciding)
    metric = deciding.metric and str(deciding.metric).lower().replace("-", "_")
    for task, record in plan.records.items():
        known = applicable(record.task.kind)
        if metric and metric not in known:
            raise InputError(unknown("metric", metric, known, hint=f"{task} has: {', '.join(known)}."))
    if deciding.race and len(design.arms) < 2:
        raise InputError("a race needs two arms or more. Add a --model, or drop --race.")
    if deciding.race or deciding.at_least is not None:
        options.refuse("pilot", why="--race and --at-least already run in small rounds")
    return StudyRecord(
        arms=plan.arms, metric=metric, race=deciding.race, at_least=deciding.at_least, margin=deciding.margin
    )


def _is_decided(workload: Workload[Any], record: StudyRecord) -> bool:
    """Return whether the folder contains this same study, already decided. Running it again sends no request."""
    folder = workload.resumed_folder()
    if folder is None:
        return False
    old = read_record(folder)
    if not (isinstance(old, GroupRecord) and old.complete and old.study):
        return False
    arms = [arm.updated(dropped_at=None) for arm in old.study.arms]
    if old.study.updated(arms=arms, margin=record.margin) != record:  # The margin does not change what is asked.
        return False
    for experiment in workload.experiments:
        own = folder / experiment.place
        if not (own / RECORD).exists():
            return False
        earlier = read_record(own)
        if earlier.settings != experiment.record.settings:
            return False
        if getattr(earlier, "matcher", None) != getattr(experiment.record, "matcher", None):
            return False
    return True


def _with_dropped_arms(record: StudyRecord, old: StudyRecord | None) -> StudyRecord:
    """Mark the arms that an earlier race in this folder dropped, provided that all its arms are still in the study."""
    if not record.race or old is None or old.metric != record.metric:
        return record
    dropped_at = {arm.place: arm.dropped_at for arm in old.arms}
    if not dropped_at.keys() <= {arm.place for arm in record.arms}:
        return record
    remaining = {arm.name for arm in record.arms if not dropped_at.get(arm.place)}
    arms = []
    for arm in record.arms:
        if arm.name in remaining:
            arms.append(arm)
        else:
            arms.append(arm.updated(dropped_at=dropped_at[arm.place]))
    return record.updated(arms=arms)


def _is_study_folder(folder: Path) -> bool:
    return (folder / RECORD).exists() and read_record(folder).suite == SUITE
