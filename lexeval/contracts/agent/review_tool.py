"""The tool with which the model reads whole contracts. Its signature and docstring are the model's manual."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from lexeval.contracts.agent.caller import Caller
from lexeval.contracts.agent.desk import Desk
from lexeval.contracts.agent.evidence import Place, named, title_of
from lexeval.contracts.agent.records import ContractRecord
from lexeval.contracts.records import Contract, Passage
from lexeval.contracts.reviewing.cells import Cell
from lexeval.contracts.reviewing.options import Columns, parse_columns
from lexeval.contracts.reviewing.reading import ContractReading, family_assignment
from lexeval.engine.ask import Ask
from lexeval.errors import InputError


class ReviewCell(TypedDict):
    id: str
    title: str
    column: str
    status: Literal["answered", "not_stated", "not_read"]
    value: str | None
    quote: str | None


async def review_contracts(
    desk: Desk, contracts: Sequence[ContractRecord | str], columns: dict[str, str]
) -> list[ReviewCell]:
    """Have a model read each whole agreement, with its amendments, and answer the question of each column. Use it for
    what no other tool gives as a field, such as a cap, a fee or whether something is allowed. Ask all the questions in
    one call. `value` is free text, so ask for the form that you need. "not_read" means unknown, never "no".

    >>> review_contracts(find_contracts(trust="Acme Series Trust"), {"cap": "Is liability capped, and at what amount?"})
    """
    caller = desk.caller
    if caller is None:
        raise InputError("a review needs a model to read the contracts. Add --model.")
    questions = parse_columns(columns)
    readings = await desk.in_thread(_readings, desk, caller, contracts, questions)
    tables = await Ask.gather(reading.cells(caller.send_for_text) for _, reading in readings)

    records = []
    unread: dict[str, list[Contract]] = {}
    for (master, _), cells in zip(readings, tables, strict=True):
        for name, cell in cells.items():
            record = ReviewCell(
                id=master.id,
                title=title_of(master.title),
                column=name,
                status=cell.status,
                value=cell.value,
                quote=cell.quote,
            )
            records.append((record, [_place(master, cell)]))
            if cell.reason:
                unread.setdefault(f"“{name}” is unknown, because {cell.reason}", []).append(master)
    for why, masters in unread.items():
        desk.evidence.notes.append(f"{why}. This applies to: {named(masters)}.")
    return desk.evidence.note(records)


def _readings(
    desk: Desk, caller: Caller, contracts: Sequence[ContractRecord | str], columns: Columns
) -> list[tuple[Contract, ContractReading]]:
    """Plan each agreement's requests. Work past the question's limit is refused before any of it is paid for."""
    desk.evidence.dated = True
    readings = []
    requests = 0
    for master in desk.each(desk.signed(desk.heads(contracts, others=True))):
        assignment = family_assignment(desk.store, master.id, columns, desk.as_of)
        desk.evidence.notes += assignment.notes
        reading = ContractReading(desk.store, assignment, caller.role)
        requests += len(reading.calls())
        caller.expect_texts(requests)
        readings.append((master, reading))
    return readings


def _place(master: Contract, cell: Cell) -> Place:
    if cell.answer is None:
        return Place(master.id)
    return Place(cell.answer.contract_id, Passage(cell.answer.start, cell.answer.end, cell.answer.quote))
