"""Ask about a corpus a part at a time, under one cap. Each part is a run of its own, so memory stays flat."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from lexeval import training
from lexeval.classification.evaluate import estimate_of
from lexeval.classification.experiments import workload_on
from lexeval.classification.run import ClassificationRun
from lexeval.classification.selection import Selection
from lexeval.classification.trained import output_of
from lexeval.engine import folder as folders
from lexeval.engine.estimate import Cost
from lexeval.engine.runner import Runner
from lexeval.engine.workload import Workload
from lexeval.errors import BudgetError, InputError, ServerError, StoppedError
from lexeval.labelling.corpus import Corpus
from lexeval.labelling.forecast import with_forecast
from lexeval.labelling.like import Like
from lexeval.models.ledger import Ledger
from lexeval.models.meter import Excess
from lexeval.models.prices import FREE, dollars, suggested_budget
from lexeval.models.session import Interrupted, Session, lock_folder, run_sync
from lexeval.report.estimate import SUMMED, Estimate
from lexeval.results.group import left_out, spend_in
from lexeval.results.record import RECORD, GroupRecord, Record, read_record
from lexeval.results.rows import Output
from lexeval.tasks import Example, Split
from lexeval.tasks.tables import SheetRow

ROWS = 5_000
CHARACTERS = 20_000_000
_SUMMED = ("n", *SUMMED)


@dataclass(frozen=True, slots=True)
class Portion:
    """Rows in the corpus's order, each with its example if it has a text."""

    name: str
    rows: Sequence[tuple[SheetRow, Example | None]]

    @property
    def examples(self) -> list[Example]:
        return [example for _, example in self.rows if example]


class Labelling:
    """Iterating over it does the work, and gives each portion with its run, or None if it was not reached."""

    def __init__(self, like: Like, corpus: Corpus) -> None:
        self.like, self.corpus, self.options = like, corpus, like.options
        self.folder: Path | None = None
        self.stopped: StoppedError | None = None
        self.whole = len(list(islice(self.portions(), 2))) == 1
        if not self.whole:
            self.options.refuse(
                "pilot", why=f"more than {ROWS:,} rows are asked in parts", fix="Price an `eval` first."
            )
        self._spent: dict[str, float] = {}
        self._owed: dict[str, float] = {}
        self._excess: dict[str, Excess] = {}
        self._cap, self._halted, self._approved = self.options.budget, False, False

    def portions(self) -> Iterator[Portion]:
        """A batch is sent whole, since its answers come only later."""
        rows: list[tuple[SheetRow, Example | None]] = []
        number, texts, size = 1, 0, 0
        for row, example in self.corpus.rows:
            if example and (texts >= ROWS or size >= CHARACTERS) and not self.options.batch:
                yield Portion(f"part-{number:04}", rows)
                rows, number, texts, size = [], number + 1, 0, 0
            rows.append((row, example))
            texts, size = texts + bool(example), size + (len(example.text) if example else 0)
        yield Portion(f"part-{number:04}", rows)

    def estimate(self) -> Estimate:
        """The sum over the parts."""
        if not self.like.roles:
            name = self.like.run.name if self.like.run else ""
            return Estimate(
                [Cost(self.like.task.name, name, "", self.corpus.rows.texts, 0, 0, 0, 0, 0, 0, False)], {name: FREE}
            )
        portions = self.portions()
        workload = self._workload(first_portion := next(portions))
        stem, fresh, known = self._naming(workload)
        top = folders.resumable(
            self.options.out, stem, [workload.experiments[0].record.settings], fresh=fresh, known=known
        )
        if self.whole:
            first = estimate_of(self._placed(workload, top, stem))
        else:
            first = estimate_of(self._placed(workload, top and top / first_portion.name, stem))
        later = (self._placed(self._workload(each), top and top / each.name, stem).quote().costs for each in portions)
        sums: dict[tuple[str, str], Cost] = {}
        for cost in chain(first.costs, chain.from_iterable(later)):
            old = sums.get(key := (cost.model, cost.setting))
            sums[key] = replace(cost, **{name: getattr(cost, name) + getattr(old, name, 0) for name in _SUMMED})
        estimate = replace(first, costs=list(sums.values()))
        if self.like.run:
            return with_forecast(estimate, self.like.run, workload.experiments[0].models["main"])
        return estimate

    def _naming(self, workload: Workload[ClassificationRun]) -> tuple[str, bool, bool]:
        """The stem of the folder's name, whether the answers must be fresh, and whether the model is identifiable."""
        main = workload.experiments[0].models["main"]
        known = bool(main.identity)
        stem = "-".join(filter(None, ["classify", self.corpus.name, main.model.name]))
        return stem, not (self.options.cache and known), known

    def _placed(
        self, workload: Workload[ClassificationRun], folder: Path | None, stem: str
    ) -> Workload[ClassificationRun]:
        return replace(workload, options=replace(self.options, out=folder or self.options.out), stem=stem)

    def __iter__(self) -> Iterator[tuple[Portion, ClassificationRun | None]]:
        if not self.like.roles:
            yield from self._trained()
            return
        workload, answered = self._workload(next(self.portions())), 0
        with ExitStack() as held:
            fresh, known = self._place(workload, held)
            del workload
            for portion in self.portions():
                run = self._saved(portion)
                if not (self._halted or (run and run.record.complete and not (self.whole or self.options.reader))):
                    run = self._ask(portion, fresh) or run
                answered += run.answered if run else 0
                yield portion, run
            if not self.whole and self.folder:
                folders.update(self.folder, read_record(self.folder).updated(complete=self.stopped is None))
        self._explain(answered, known)

    def _selection(self, portion: Portion) -> Selection:
        rows, examples = self.corpus.rows, portion.examples
        found = Selection.of(self.like.task, Split(examples, rows.head.origin, rows.revision), examples, "test")
        return replace(found, data=found.data.updated(unlabelled=True, paper_rows=None), pool=self.like.pool)

    def _workload(self, portion: Portion) -> Workload[ClassificationRun]:
        workload = workload_on([self._selection(portion)], self.like.roles, self.options)
        self.like.check(workload.experiments[0].record)
        return replace(workload, experiments=[replace(each, files={}) for each in workload.experiments])

    def _trained(self) -> Iterator[tuple[Portion, ClassificationRun]]:
        run, task = self.like.run, self.like.task
        assert run and run.folder
        labeller = training.load(run.folder, task)
        for portion in self.portions():
            selection = self._selection(portion)
            pairs = list(
                zip(selection.rows(), labeller.label(selection.examples, progress=self.options.progress), strict=True)
            )
            outputs: list[Output | None] = [output_of(task, given, row.choices) for row, given in pairs]
            rows = [replace(row, truncated=given.truncated) for row, given in pairs]
            yield portion, ClassificationRun(selection.record(run.name, {}, method="trained"), rows, [outputs])

    def _place(self, workload: Workload[ClassificationRun], held: ExitStack) -> tuple[bool, bool]:
        """Find the folder, and what each part has spent and may still cost."""
        options, (first,) = self.options, workload.experiments
        settings = first.record.settings
        stem, fresh, known = self._naming(workload)
        self.folder = top = folders.place(options.out, stem, [settings], fresh=fresh, known=known)
        if self.whole:
            return fresh, known
        held.enter_context(lock_folder(top))
        names = [portion.name for portion in self.portions()]
        dropped = left_out(top, (top / name for name in names))  # the file may have become shorter
        for folder in dropped:
            self._spent[folder.name] = spend_in(folder).usd
        names += [folder.name for folder in dropped]
        group = GroupRecord(suite="classify", settings=settings, runs=names, fresh=fresh)
        folders.resumed(top, group, Ledger()).write(top)
        priced = not all(each.price.is_free for each in first.models.values())
        for portion in self.portions() if priced else ():
            folder = top / portion.name
            self._spent[portion.name] = spend_in(folder).usd
            if not ((folder / RECORD).exists() and read_record(folder).complete):
                left = self._placed(self._workload(portion), folder, stem).quote().costs
                self._owed[portion.name] = sum(cost.max_cost_usd for cost in left)
        return fresh, known

    def _saved(self, portion: Portion) -> ClassificationRun | None:
        if self.whole or not self.folder or not (self.folder / portion.name / RECORD).exists():
            return None
        record = read_record(self.folder / portion.name)
        assert isinstance(record, Record)
        return ClassificationRun.read(self.folder / portion.name, record.updated(matcher=self.options.matcher))

    def _ask(self, portion: Portion, fresh: bool) -> ClassificationRun | None:
        session = Session(replace(self.options, budget=self._cap))
        try:
            run = run_sync(session, self._advance(session, portion, fresh))
        except InputError as error:
            if not self._approved or portion.name == "part-0001":
                raise
            self.stopped, self._halted = StoppedError(str(error)), True  # the earlier parts are still written
            return None
        stop = (
            Interrupted("interrupted. Run it again to go on.")
            if session.interrupted and not run.stopped
            else run.stopped
        )
        only_some_rows = isinstance(stop, ServerError) and all(run.outputs[0]) and bool(run.answered)
        self.stopped, self._halted = stop or self.stopped, bool(stop) and not only_some_rows
        return run

    async def _advance(self, session: Session, portion: Portion, fresh: bool) -> ClassificationRun:
        assert self.folder
        workload, name = self._workload(portion), portion.name
        session.budget.book(sum(usd for part, usd in self._spent.items() if part != name))
        async with session:
            what = (
                self.folder.name if self.whole else f"rows {portion.examples[0].id + 1:,}+ of {self.corpus.rows.rows:,}"
            )
            runner = Runner(session, workload.experiments, what)
            (arm,) = runner.arms
            arm.open(session, self.folder if self.whole else self.folder / name, fresh=fresh)
            for role in arm.models.values():  # what a server was found to bill past the bound holds in every part
                if excess := self._excess.get(role.model.name):
                    role.client.meter.allow(excess)
            try:
                if not self._approved:
                    await runner.approve(elsewhere=sum(usd for part, usd in self._owed.items() if part != name))
                    self._cap, self._approved = session.budget.cap, True
                stop = await workload.drive(runner, approved=True)
                self._owed[name] = await runner.owed() if stop and not self.whole else 0.0
            finally:
                arm.close(session.budget.cap)
        self._spent[name] = arm.ledger.spend.usd
        self._excess |= arm.ledger.excess
        return arm.result(stop)

    def _explain(self, answered: int, known: bool) -> None:
        """Word a part's stop for the whole."""
        stop, progress = self.stopped, f"{answered:,} of {self.corpus.rows.texts:,} answered"
        if isinstance(stop, BudgetError) and not self.whole:
            stop = BudgetError(
                f"stopped at the {dollars(self._cap or 0)} budget with {progress}. Run it again with --budget "
                f"{suggested_budget(sum(self._spent.values()) + sum(self._owed.values()))} to finish; the saved "
                "answers are not "
                "paid for twice."
            )
        elif stop and not self.whole:
            stop = type(stop)(f"{str(stop).partition(' So far, ')[0]} In all, {progress}.")
        if stop and not known and self.options.out is None:
            stop = type(stop)(f"{stop} To resume, pass out={str(self.folder)!r}.")
        self.stopped = stop
