"""Running a review on the engine, which gives it the estimate, the budget, the cache and resuming."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any, cast

from lexeval.contracts.current import read_day
from lexeval.contracts.opening import open_store
from lexeval.contracts.options import ContractFilter
from lexeval.contracts.reviewing.cells import Cell, not_read
from lexeval.contracts.reviewing.options import Columns, ReaderOptions, ReviewOptions, parse_columns
from lexeval.contracts.reviewing.reading import PROMPT, Assignment, ContractReading, family_assignment
from lexeval.contracts.reviewing.table import ReviewRow, ReviewTable
from lexeval.contracts.store.reader import Store
from lexeval.engine.ask import Ask, Roles
from lexeval.engine.experiment import Call, Experiment, PricedModel
from lexeval.engine.stops import warn_if_stopped
from lexeval.engine.workload import Workload
from lexeval.options import listed, takes
from lexeval.report.estimate import Estimate
from lexeval.results.marks import Scorer
from lexeval.results.record import DataRecord, Record, TaskRecord
from lexeval.results.rows import Output, Row
from lexeval.results.run import Run


@takes(ReviewOptions)
def review(options: ReviewOptions) -> ReviewTable:
    """Have a model answer the questions in `columns` for each contract in `store`, for at most `budget` US dollars.

    The model reads each master agreement in full, with its amendments. An answer counts only if its quotation is in
    the contract. If the run stops early, the rest of the cells are `not_read`, with a warning. The same call resumes.
    """
    return warn_if_stopped(run_review(options))


@takes(ReviewOptions)
def estimate_review(options: ReviewOptions) -> Estimate:
    """Return the estimated remaining cost of `review` with the same arguments. No request is sent."""
    with _planned(options) as plan:
        return plan.estimate()


def run_review(options: ReviewOptions) -> ReviewTable:
    """Run a review, and leave an early stop for the caller to report."""
    with _planned(options) as plan:
        return plan.run()


@dataclass(frozen=True)
class ReviewSolver:
    """Reads one assignment. Its texts come from the store only then, so a large store takes little memory."""

    store: Store
    columns: Columns

    @property
    def identity(self) -> Mapping[str, Any]:
        return {"prompt": PROMPT, "columns": dict(self.columns)}

    async def plan(self, example: Assignment, models: Roles) -> Sequence[Call]:
        return ContractReading(self.store, example, models["main"]).calls()

    async def solve(self, example: Assignment, ask: Ask) -> Output:
        cells = await ContractReading(self.store, example, ask.models["main"]).cells(ask)
        return Output(json.dumps({name: asdict(cell) for name, cell in cells.items()}))


class _UnscoredRun(Run):
    @staticmethod
    def scorer(record: Record) -> Scorer:
        return cast(Scorer, None)  # There is no gold to score against.


@dataclass(frozen=True)
class ReviewPlan:
    """A review before anything is sent. `task` names its run, and `columns` has every question of its assignments."""

    store: Store
    task: str
    columns: Columns
    assignments: Sequence[Assignment]
    options: ReaderOptions

    def estimate(self) -> Estimate:
        """Return the cost of the requests that have no saved reply."""
        return Estimate.of(self._workload())

    def run(self) -> ReviewTable:
        """Send the requests, and return the table as far as the replies go."""
        if not self.assignments:
            return ReviewTable(self.columns, [])
        run = self._workload().run().runs[0]
        rows = []
        for assignment, output in zip(self.assignments, run.outputs[0], strict=True):
            cells = _cells_of(output, assignment.columns)
            replied = output is not None and not output.failed
            rows.append(ReviewRow(assignment.documents, cells, assignment.notes, replied))
        return ReviewTable(self.columns, rows, run.cost_usd, run.folder, run.stopped)

    def _workload(self) -> Workload[_UnscoredRun]:
        options = self.options
        main = PricedModel.of(options.model, options.updated(generate=True))
        count = len(self.assignments)
        rows = []
        for position, assignment in enumerate(self.assignments):
            rows.append(Row(position, " ".join(document.id for document in assignment.documents)))
        record = Record(
            suite="contracts",
            settings=main.settings() | options.stored() | {"column": dict(self.columns)},
            name=options.name or main.model.name,
            task=TaskRecord(name=self.task, title=self.task.replace("-", " ").capitalize(), kind="credit"),
            data=DataRecord(origin=str(self.store.folder), rows=count, row_ids=list(range(count)), unlabelled=True),
            price=main.price,
            batch=options.batch,
        )
        experiment = Experiment(
            record=record,
            examples=self.assignments,
            rows=rows,
            order=range(count),
            solver=ReviewSolver(self.store, self.columns),
            models={"main": main},
            sampling=options,
            result=_UnscoredRun,
            replay=True,  # The cells are made again from the saved replies, so a folder can gain contracts.
        )
        key = [record.settings, sorted(row.fingerprint for row in rows)]
        return Workload([experiment], options, f"{self.task}-{main.model.name}", key=key)


def _cells_of(output: Output | None, columns: Columns) -> dict[str, Cell]:
    if output is None:
        return dict.fromkeys(columns, not_read("the run stopped before this contract was read; run it again"))
    if output.failed:
        return dict.fromkeys(columns, not_read(f"a request failed: {output.error.rstrip('.')}"))
    return {name: Cell.from_dict(stored) for name, stored in json.loads(output.text).items()}


@contextmanager
def _planned(options: ReviewOptions) -> Iterator[ReviewPlan]:
    if isinstance(options.store, Store):
        yield _plan(options.store, options)
    else:
        with open_store(options.store) as store:
            yield _plan(store, options)


def _plan(store: Store, options: ReviewOptions) -> ReviewPlan:
    columns = parse_columns(options.columns)
    as_of = read_day(options.as_of)
    outlines = store.listing(**asdict(options.to(ContractFilter)))
    if options.contracts:
        named = {store.find(name).id for name in listed(options.contracts)}
        outlines = [outline for outline in outlines if outline.id in named]
    heads = dict.fromkeys(outline.master_id or outline.id for outline in outlines)
    assignments = [family_assignment(store, head, columns, as_of) for head in heads]
    return ReviewPlan(store, "contract-review", columns, assignments, options)
