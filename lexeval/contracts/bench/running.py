"""Run the benchmark: draw the queries, and hand them to the runner."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import asdict
from typing import Any

from lexeval.contracts.agent.answerer import Answerer
from lexeval.contracts.agent.queries import Task
from lexeval.contracts.agent.settings import Limits
from lexeval.contracts.agent.toolbox import Toolbox
from lexeval.contracts.bench.baseline import Baseline
from lexeval.contracts.bench.begun import NOTE, Begun, find_begun
from lexeval.contracts.bench.items import ANALYTICAL, RETRIEVAL
from lexeval.contracts.bench.known import KnownAnswers
from lexeval.contracts.bench.options import BenchOptions
from lexeval.contracts.bench.queryset import KINDS, Case, draw, wanted
from lexeval.contracts.bench.result import BenchResult
from lexeval.contracts.bench.trial import BenchSolver, TextJudge
from lexeval.contracts.current import read_day
from lexeval.contracts.opening import open_store
from lexeval.contracts.store.reader import Store
from lexeval.contracts.synthetic import known_facts
from lexeval.engine.ask import Ask, Role
from lexeval.engine.event_loop import run_sync
from lexeval.engine.experiment import Experiment, PricedModel, shuffled
from lexeval.engine.stops import warn_if_stopped
from lexeval.engine.workload import Workload
from lexeval.errors import InputError, unknown
from lexeval.models.ledger import Ledger
from lexeval.models.session import Session
from lexeval.options import takes
from lexeval.report.estimate import Estimate
from lexeval.results.migration import fingerprint
from lexeval.results.record import DataRecord, JudgeRecord, Record, TaskRecord
from lexeval.results.rows import Row
from lexeval.suites import StudyTask

_NOTES = [
    "This estimate assumes that the model's program asks for as many summaries as the built-in script does. "
    "A program that asks for more will cost more, up to the budget."
]


@takes(BenchOptions)
def run_bench(options: BenchOptions) -> BenchResult:
    """Score a model both as the agent and as the baseline, for at most `budget` US dollars, and return the scores.

    If the run stops early, it is returned with the answers so far and a warning. The same call resumes it.
    """
    return warn_if_stopped(benched(options))


@takes(BenchOptions)
def estimate_bench(options: BenchOptions) -> Estimate:
    """Return the estimated remaining cost of `run_bench` with the same arguments. No request is sent."""
    with bench_workload(options) as workload:
        return Estimate.of(workload, _NOTES)


def benched(options: BenchOptions, announce: Callable[[Estimate], None] | None = None) -> BenchResult:
    """The run, whose early stop is left for the caller to pass on. `announce` gets the estimate before any request."""

    async def ask(session: Session) -> BenchResult:
        (experiment,) = workload.experiments
        async with workload.open(session) as runner:
            if announce:
                main = experiment.models["main"]
                announce(Estimate(await runner.costs(), {main.model.name: main.price}, _NOTES))
            await runner.approve()
            if isinstance(experiment.judge, TextJudge):
                await experiment.judge.load()  # If it cannot be loaded, that shows before anything is spent.
            runner.stopped = await runner.pilot(options.pilot) or await runner.advance()
        return workload.finished(runner).runs[0]

    with bench_workload(options) as workload:
        return run_sync(workload.options, ask)


@contextmanager
def bench_workload(options: BenchOptions) -> Iterator[Workload[BenchResult]]:
    main, as_of = PricedModel.of(options.model, options.updated(generate=True)), read_day(options.as_of)
    settings = main.settings() | options.stored() | asdict(options.to(Limits)) | {"as_of": as_of.isoformat()}
    settings |= {"n": options.n, "seed": options.seed, "tasks": _tasks(options), "baseline": options.baseline}
    with nullcontext(options.store) if isinstance(options.store, Store) else open_store(options.store) as store:
        engine, begun = Answerer(store, Toolbox(), options.to(Limits), as_of), find_begun(options, settings, store)
        if begun:
            options, settings = options.updated(out=begun.folder), begun.run.record.settings
        with closing(engine.sandbox):
            experiment = run_sync(
                options,
                lambda session: _experiment(session, engine, main, settings, options, begun),
                keep_partial=False,
            )
            yield Workload([experiment], options, f"contracts-{main.model.name}", key=experiment.record.settings)


def _arm_experiment(given: dict[str, Any], variant: str, resources: ExitStack) -> Experiment[BenchResult]:
    """Make the experiment of one arm of a study. A study scores only the agent, so the baseline is off by default."""
    options = BenchOptions.of_shared({"baseline": False} | given)
    (experiment,) = resources.enter_context(bench_workload(options)).experiments
    return experiment


STUDY_TASK = StudyTask(BenchOptions, _arm_experiment)


async def _experiment(
    session: Session,
    engine: Answerer,
    main: PricedModel,
    settings: dict[str, Any],
    options: BenchOptions,
    begun: Begun | None,
) -> Experiment[BenchResult]:
    store, tasks, finished = engine.store, settings["tasks"], set(begun.finished if begun else ())
    cases = await (begun.cases(engine, options) if begun else draw(engine, tasks, options.n, options.seed))
    if not cases:
        raise InputError(
            "no query can be drawn, because the store has no fund, trust or custodian for these tasks. Run "
            "`lexeval contracts parties` to see the parties and their roles."
        )
    baseline, facts = Baseline(engine, options.seed), known_facts(store)
    probes = {case: await baseline.probes(case) for case in cases if options.baseline and case.truth}
    names = (name for case in cases for name in case.query.entities.values())
    known = KnownAnswers(facts, names, read_day(options.as_of)) if facts.keys() == set(store.ids()) else None
    solver = BenchSolver(engine, baseline, probes, known, finished)
    async with session:
        caller = engine.caller(Ask({"main": Role(session.client(main.model, main.price), options)}, Ledger()))
        turns = {turn.manual: turn for turn in (case.turn() for case in cases)}
        manuals = [engine.first_request(turn, caller).messages[0].content for turn in turns.values()]
    asked = [*manuals, *([str(case.query), sorted(case.truth)] for case in cases)]
    requested = len(KINDS) * sum(wanted(task, options.n) for task in tasks)
    has_text_tasks = bool(set(tasks) & set(ANALYTICAL))
    notes = []
    if store.synthetic:
        notes.append("The contracts are synthetic, so these figures say nothing of real ones.")
    if len(cases) < requested:
        notes.append(
            f"The store has too few suitable parties for all {requested:,} queries. Fewer were asked, "
            "because no query is repeated."
        )
    if begun:
        notes.append(NOTE)
    record = Record(
        suite="contracts",
        settings={"prompt texts": hashlib.sha256(json.dumps(asked).encode()).hexdigest()} | settings,
        name=options.name or main.model.name,
        task=TaskRecord(name="contracts", title="Contracts benchmark", kind="credit"),
        data=DataRecord(origin=str(store.folder), rows=len(cases), row_ids=[*range(len(cases))]),
        judge=JudgeRecord(name=options.encoder) if has_text_tasks else None,
        notes=notes,
        price=main.price,
        batch=options.batch,
    )
    return Experiment(
        record=record,
        examples=cases,
        rows=[_row(i, case) for i, case in enumerate(cases)],
        order=shuffled(len(cases), options.seed),
        solver=solver,
        models={"main": main},
        sampling=options,
        result=BenchResult,
        judge=TextJudge(options.encoder) if has_text_tasks else None,
        replay=not begun,
        products={"results.jsonl": lambda run: "".join(json.dumps(asdict(each)) + "\n" for each in run.trials)},
    )


def _tasks(options: BenchOptions) -> list[Task]:
    known = RETRIEVAL + ANALYTICAL
    if options.tasks is None:
        return list(known)
    requested = [options.tasks] if isinstance(options.tasks, str) else options.tasks
    names = [name.strip() for each in requested for name in each.split(",") if name.strip()]
    if wrong := [name for name in names or [""] if name not in known]:
        raise InputError(unknown("benchmark task", wrong[0], known))
    return [task for task in known if task in names]


def _row(place: int, case: Case) -> Row:
    text, fields = str(case.query), {"task": case.query.task, "kind": case.kind}
    return Row(place, fingerprint(text), prompt=text, span=(0, len(text)), fields=fields)
