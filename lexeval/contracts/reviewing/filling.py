"""`fill`: a review whose columns are the store's own facts, and whose answers are written back to the store."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from lexeval._support.display import Displayable, Table
from lexeval.contracts.extract.readings import Dispute, facts_of_kind, null_facts
from lexeval.contracts.opening import own_folder
from lexeval.contracts.options import PathName
from lexeval.contracts.reviewing.cells import UNQUOTED
from lexeval.contracts.reviewing.options import FillOptions
from lexeval.contracts.reviewing.reading import Assignment
from lexeval.contracts.reviewing.running import ReviewPlan
from lexeval.contracts.reviewing.table import ReviewRow
from lexeval.contracts.store import writer
from lexeval.contracts.store.reader import Store
from lexeval.engine.stops import warn_if_stopped
from lexeval.errors import StoppedError
from lexeval.models.prices import dollars
from lexeval.options import takes
from lexeval.report.estimate import Estimate

FACT_COLUMNS = {
    "dated_date": "the day that this document bears, else that of its last signature; YYYY-MM-DD",
    "effective_date": "the day on which this document says that it takes effect; YYYY-MM-DD",
    "master_date": "the date of the original agreement that it amends; YYYY-MM-DD",
    "term_end": "the last day of the initial term, or of the term that an amendment sets, as YYYY-MM-DD; or, if only "
    'its length from the start is given, that length, such as "3 years"',
    "renewal": 'the length of each renewal, only if it renews by itself, again and again; such as "1 year"',
    "notice": "the notice that stops a renewal or, if it has no fixed end, that ends it without cause; "
    'such as "90 days"',
    "governing_law": "the state or country whose law governs it",
    "parties": "the full names of those between whom it is made, separated by semicolons",
}
_MOST_SHOWN = 50


@dataclass(frozen=True, repr=False)
class Filled(Displayable):
    """The result of `fill`.

    The model `answered` for some of the `contracts`, and for `unreadable` of them a reply could not be used. For each
    fact that the rules did not find, `asked` counts the contracts, `kept` the values that were stored, and `dropped`
    the values that their quotation did not support. `disputes` has the facts that the model and the rules differ on.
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
    disputes: Sequence[Dispute] = ()

    def tables(self, *, details: bool = False) -> list[Table]:
        rows = []
        for fact in self.asked:
            rows.append([fact, *(f"{counts.get(fact, 0):,}" for counts in (self.asked, self.kept, self.dropped))])
        title = f"A model read {self.answered:,} of {self.contracts:,} contracts, for {dollars(self.cost_usd)}."
        notes = ["A value is kept only if the model's quotation is in the contract and states that value."]
        if self.unreadable:
            notes.append(f"For {self.unreadable:,} contracts a reply was incomplete, refused or not in the right form.")
        tables = [Table(title, ["fact", "missing", "kept", "dropped"], rows, notes)]
        if self.disputes:
            sentences = [str(dispute) for dispute in self.disputes[:_MOST_SHOWN]]
            tables.append(Table(f"Facts to check: {len(self.disputes):,}", [], [], sentences))
        return tables

    def to_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "stopped"}
        return fields | {
            "complete": self.answered == self.contracts,
            "run_dir": str(self.run_dir) if self.run_dir else None,
            "disputes": [dispute.to_dict() for dispute in self.disputes],
        }


@takes(FillOptions)
def fill(options: FillOptions) -> Filled:
    """Have a model read the facts of each signed contract in `store`, for at most `budget` US dollars.

    A value counts only if its quotation is in the contract and states it. It is stored as the fact if the rules found
    none, and as a dispute if they found another. If the run stops early, its values so far are kept, with a warning.
    The same call resumes it.
    """
    return warn_if_stopped(run_fill(options))


@takes(FillOptions)
def estimate_fill(options: FillOptions) -> Estimate:
    """Return the estimated remaining cost of `fill` with the same arguments. No request is sent."""
    with Store(own_folder(options.store)) as store:
        return _plan(store, options).estimate()


def unfill(store: PathName) -> int:
    """Remove every fact and dispute that `fill` added to a store. Return how many contracts had any."""
    folder = own_folder(store)
    Store(folder).close()  # This refuses a folder that holds no store.
    with writer.writing(folder) as db:
        return writer.forget_readings(db)


def run_fill(options: FillOptions) -> Filled:
    """Run `fill`, and leave an early stop for the caller to report."""
    folder = own_folder(options.store)
    asked, kept, dropped = Counter[str](), Counter[str](), Counter[str]()
    unreadable = 0
    with Store(folder) as store, writer.writing(folder) as db:
        table = _plan(store, options).run()
        for row in table.rows:
            if not row.replied:
                continue
            missing = null_facts(row.contract)
            stored = _store_answers(db, row)
            asked.update(missing)
            for fact in missing:
                cell = row.cells[fact]
                if fact in stored:
                    kept[fact] += 1
                elif cell.answer or cell.reason == UNQUOTED:
                    dropped[fact] += 1
            if any(cell.reason not in (None, UNQUOTED) for cell in row.cells.values()):
                unreadable += 1
        writer.finish(db)
        disputed = store.disputes()
    return Filled(
        contracts=len(table.rows),
        answered=table.replied,
        unreadable=unreadable,
        asked=asked,
        kept=kept,
        dropped=dropped,
        cost_usd=table.cost_usd,
        run_dir=table.run_dir,
        stopped=table.stopped,
        disputes=disputed,
    )


def _plan(store: Store, options: FillOptions) -> ReviewPlan:
    """Each document is read alone, because these facts are its own. The order is by id, which no new date changes."""
    assignments = []
    for contract in store.get_many(sorted(store.ids())):
        columns = {fact: FACT_COLUMNS[fact] for fact in facts_of_kind(contract)}
        if columns:
            assignments.append(Assignment((contract,), columns))
    return ReviewPlan(store, "contract-facts", FACT_COLUMNS, assignments, options)


def _store_answers(db: Connection, row: ReviewRow) -> set[str]:
    readings = {}
    for fact, cell in row.cells.items():
        if cell.answer:
            value = cell.answer.value.split(";") if fact == "parties" else cell.answer.value
            readings[fact] = {"value": value, "quote": cell.answer.quote}
    return writer.put_readings(db, row.contract.id, readings) if readings else set()
