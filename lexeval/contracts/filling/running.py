"""Running the model pass, and keeping what holds of it."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from lexeval._support.display import Displayable, Table
from lexeval.contracts.extract.readings import null_facts
from lexeval.contracts.filling.options import FillOptions
from lexeval.contracts.filling.solver import FACTS, Gaps, GapSolver, read_reply
from lexeval.contracts.opening import own_folder
from lexeval.contracts.options import PathName
from lexeval.contracts.store import writer
from lexeval.contracts.store.reader import Store
from lexeval.engine.experiment import Experiment, PricedModel
from lexeval.engine.stops import warn_if_stopped
from lexeval.engine.workload import Workload
from lexeval.errors import StoppedError
from lexeval.models.prices import dollars
from lexeval.options import takes
from lexeval.report.estimate import Estimate
from lexeval.results.marks import Scorer
from lexeval.results.record import DataRecord, Record, TaskRecord
from lexeval.results.rows import Row
from lexeval.results.run import Run


@dataclass(frozen=True, repr=False)
class Filled(Displayable):
    """The result of `fill`.

    The model `answered` for some of the `contracts` that had missing facts, and `unreadable` of its replies could
    not be used. For each fact, `asked` counts the requests for it, `kept` the values that were stored, and `dropped`
    the values that their quotation did not support.
    """

    contracts: int
    answered: int
    unreadable: int
    asked: Mapping[str, int]
    kept: Mapping[str, int]
    dropped: Mapping[str, int]
    cost_usd: float = 0.0
    run_dir: Path | None = None
    stopped: StoppedError | None = None

    def tables(self, *, details: bool = False) -> list[Table]:
        rows = [
            [fact, *(f"{each.get(fact, 0):,}" for each in (self.asked, self.kept, self.dropped))] for fact in self.asked
        ]
        title = f"A model read {self.answered:,} of {self.contracts:,} contracts, for {dollars(self.cost_usd)}."
        notes = ["A value is kept only if the model's quotation is in the contract and states that value."]
        if self.unreadable:
            notes.append(f"{self.unreadable:,} replies could not be used: they were incomplete, refused or not JSON.")
        return [Table(title, ["fact", "asked", "kept", "dropped"], rows, notes)]

    def to_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "stopped"}
        return fields | {"complete": self.answered == self.contracts, "run_dir": self.run_dir and str(self.run_dir)}


class _Replies(Run):
    @staticmethod
    def scorer(record: Record) -> Scorer:
        return cast(Scorer, None)  # there is no gold to score against


@takes(FillOptions)
def fill(options: FillOptions) -> Filled:
    """Ask a model for the facts that the rules did not find in `store`, for at most `budget` US dollars.

    A value is stored only if its quotation is in the contract and states it. The result counts the values that were
    kept and dropped. If the run stops early, its values so far are kept, with a warning. The same call resumes it.
    """
    return warn_if_stopped(filled(options))


@takes(FillOptions)
def estimate_fill(options: FillOptions) -> Estimate:
    """Return the estimated remaining cost of `fill` with the same arguments. No request is sent."""
    with _workload(options) as workload:
        return Estimate.of(workload)


def unfill(store: PathName) -> int:
    """Remove every fact that `fill` added to the store in this folder, and return how many contracts had any."""
    Store(folder := own_folder(store)).close()
    with writer.writing(folder) as db:
        return writer.forget_readings(db)


def filled(options: FillOptions) -> Filled:
    """The pass, whose early stop is left for the caller to pass on."""
    with _workload(options) as workload, writer.writing(own_folder(options.store)) as db:
        if not (examples := workload.experiments[0].examples):
            return Filled(0, 0, 0, {}, {}, {})
        return _keep(db, examples, workload.run().runs[0])


@contextmanager
def _workload(options: FillOptions) -> Iterator[Workload[_Replies]]:
    with Store(own_folder(options.store)) as store:
        main, solver = PricedModel.of(options.model, options.updated(generate=True)), GapSolver(store)
        examples = list(_gaps(store))
        asked = json.dumps([solver.identity, sorted((each.contract_id, each.facts) for each in examples)])
        record = Record(
            suite="contracts",
            settings=main.settings() | options.stored() | {"prompt texts": hashlib.sha256(asked.encode()).hexdigest()},
            name=options.name or main.model.name,
            task=TaskRecord(name="contract-facts", title="Contract facts", kind="credit"),
            data=DataRecord(
                origin=str(store.folder), rows=len(examples), row_ids=[*range(len(examples))], unlabelled=True
            ),
            price=main.price,
            batch=options.batch,
        )
        experiment = Experiment(
            record=record,
            examples=examples,
            rows=[Row(place, each.contract_id, fields={"facts": each.facts}) for place, each in enumerate(examples)],
            order=range(len(examples)),
            solver=solver,
            models={"main": main},
            sampling=options,
            result=_Replies,
        )
        yield Workload([experiment], options, f"contract-facts-{main.model.name}")


def _gaps(store: Store) -> Iterator[Gaps]:
    """By id, which no new date changes. A fact is not paid for where the text has none of its words."""
    for id_ in sorted(store.ids()):
        null = null_facts(store.get(id_))
        text = store.text(id_) if null else ""
        if facts := tuple(fact for fact in null if fact == "parties" or FACTS[fact].cue.search(text)):
            yield Gaps(id_, facts)


def _keep(db: sqlite3.Connection, examples: Sequence[Gaps], run: _Replies) -> Filled:
    asked, kept, dropped, unreadable = Counter[str](), Counter[str](), Counter[str](), 0
    for gaps, output in zip(examples, run.outputs[0], strict=True):
        if output and not output.failed:
            asked.update(gaps.facts)
            readings = read_reply(output.text) if output.outcome == "ok" else None
            unreadable += readings is None
            proposed = {
                fact: each for fact, each in (readings or {}).items() if fact in gaps.facts and each.get("value")
            }
            verified = writer.put_readings(db, gaps.contract_id, proposed) if proposed else set()
            kept.update(verified)
            dropped.update(proposed.keys() - verified)
    writer.finish(db)
    return Filled(len(examples), run.answered, unreadable, asked, kept, dropped, run.cost_usd, run.folder, run.stopped)
