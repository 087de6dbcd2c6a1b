"""The review table, as text, JSON, CSV and a workbook."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from lexeval._support.display import Displayable, Table, csv_text
from lexeval._support.outputs import Target
from lexeval.contracts.options import PathName
from lexeval.contracts.records import Contract, sides
from lexeval.contracts.reviewing.cells import Cell
from lexeval.contracts.reviewing.options import Columns
from lexeval.errors import InputError, StoppedError
from lexeval.models.prices import dollars

_MOST_SHOWN = 50
_MOST_NOTES = 10
_QUOTE_WIDTH = 300


@dataclass(frozen=True, slots=True)
class ReviewRow:
    """One contract's `cells`, by column name.

    `documents` are the master and the amendments that were read with it. `replied` is false if a request about them
    failed or was never sent.
    """

    documents: tuple[Contract, ...]
    cells: Mapping[str, Cell]
    notes: tuple[str, ...]
    replied: bool

    @property
    def contract(self) -> Contract:
        """The master agreement, or the document itself if it has none."""
        return self.documents[0]

    def source_of(self, cell: Cell) -> str | None:
        """Return the name of the file that a cell quotes."""
        for document in self.documents:
            if cell.answer and document.id == cell.answer.contract_id:
                return document.source
        return None

    def to_dict(self) -> dict[str, Any]:
        """Return the row as plain values."""
        cells = {}
        for name, cell in self.cells.items():
            cells[name] = {
                "status": cell.status,
                **dict.fromkeys(["value", "quote", "contract_id", "start", "end"]),
                **(asdict(cell.answer) if cell.answer else {}),
                "source": self.source_of(cell),
                "reason": cell.reason,
                "others": [asdict(other) for other in cell.others],
            }
        return {
            "id": self.contract.id,
            "source": self.contract.source,
            "title": self.contract.title,
            "parties": [party.name for party in self.contract.parties],
            "amendments": [amendment.id for amendment in self.documents[1:]],
            "cells": cells,
            "notes": list(self.notes),
        }


@dataclass(frozen=True, repr=False)
class ReviewTable(Displayable):
    """The result of `review`: a row for each contract, and a column for each question.

    `stopped` says why the run ended early, if it did.
    """

    columns: Columns
    rows: Sequence[ReviewRow]
    cost_usd: float = 0.0
    run_dir: Path | None = None
    stopped: StoppedError | None = None

    @property
    def replied(self) -> int:
        """The number of rows whose requests all got a reply."""
        return sum(row.replied for row in self.rows)

    @property
    def complete(self) -> bool:
        """Whether no request is left to send. A cell can still be `not_read`, if its reply was unusable."""
        return self.replied == len(self.rows)

    def tables(self, *, details: bool = False) -> list[Table]:
        tables = []
        for name, question in self.columns.items():
            lines = []
            for row in self.rows[:_MOST_SHOWN]:
                cell = row.cells[name]
                evidence = textwrap.shorten(cell.quote or cell.reason or "", _QUOTE_WIDTH, placeholder=" ...")
                if row.source_of(cell) not in (None, row.contract.source):
                    evidence += f" ({row.source_of(cell)})"
                lines.append([row.contract.source, sides(row.contract), _shown(cell), evidence])
            tables.append(Table(f"{name}: {question}", ["file", "parties", "answer", "quotation"], lines, left=4))
        return [*tables, Table(self._summary(), [], [], self._notes())]

    def to_json(self) -> dict[str, Any]:
        return {
            "columns": dict(self.columns),
            "rows": [row.to_dict() for row in self.rows],
            "complete": self.complete,
            "cost_usd": self.cost_usd,
            "run_dir": str(self.run_dir) if self.run_dir else None,
        }

    def save(self, path: PathName) -> Path:
        """Write the table to a .csv or .xlsx file, and return its path. No cell becomes a formula."""
        target = table_target(path)
        if not self.complete and target.has_more_than(self.replied):
            raise InputError(f"{path} holds a more complete table, so it is left as it is. Finish the review first.")
        header, lines = self._grid()
        if target.path.suffix.lower() == ".csv":
            marked = "\ufeff" + csv_text([header, *lines])  # The mark tells Excel that it is UTF-8.
            return target.write(marked, done=self.replied)

        from lexeval.report.workbook import Guide, write_workbook
        from lexeval.tasks.tables.base import SheetRow

        questions = [f"{name}: {question}" for name, question in self.columns.items()]
        guide = Guide({"Questions": questions, "How it was made": [self._summary()]})
        rows = (SheetRow(number, dict(zip(header, line, strict=True))) for number, line in enumerate(lines, 2))
        with target.writing(done=self.replied) as draft:
            write_workbook(draft, header, rows, guide, title="review")
        return target.path

    def _grid(self) -> tuple[list[str], list[list[str | None]]]:
        header = ["id", "source", "parties", "notes"]
        for name in self.columns:
            for heading in (name, f"{name} status", f"{name} quote", f"{name} source"):
                while heading in header:
                    heading += " (column)"
                header.append(heading)
        lines = []
        for row in self.rows:
            notes = list(row.notes)
            values: list[str | None] = []
            for name, cell in row.cells.items():
                values += [_shown(cell), cell.status, cell.quote, row.source_of(cell)]
                if cell.reason:
                    notes.append(f"{name}: {cell.reason}.")
            parties = "; ".join(party.name for party in row.contract.parties)
            lines.append([row.contract.id, row.contract.source, parties, " ".join(notes), *values])
        return header, lines

    def _summary(self) -> str:
        counts = Counter(cell.status for row in self.rows for cell in row.cells.values())
        return (
            f"A model read {self.replied:,} of {len(self.rows):,} contracts, for {dollars(self.cost_usd)}. Cells: "
            f"{counts['answered']:,} answered, {counts['not_stated']:,} not stated, {counts['not_read']:,} not read."
        )

    def _notes(self) -> list[str]:
        row_notes = [note for row in self.rows for note in row.notes]
        notes = ["Each quotation was checked to be in the contract. The answers are the model's own."]
        if any(row.replied and cell.status == "not_read" for row in self.rows for cell in row.cells.values()):
            notes.append(
                "Some replies could not be used, and the same command would reuse them. To ask about a contract "
                "again, add --no-cache --contract FILE, or use a stronger model."
            )
        notes += row_notes[:_MOST_NOTES]
        if len(self.rows) > _MOST_SHOWN or len(row_notes) > _MOST_NOTES:
            notes.append("Only the first contracts and notes are shown. Use --json, --csv or --xlsx to get them all.")
        return notes


def table_target(path: PathName) -> Target:
    """Return the file to write a table to, after checking that it may be written."""
    if Path(path).suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"cannot tell the format of {path}. Give a name that ends in .csv or .xlsx.")
    return Target(Path(path).expanduser(), "contracts review").check()


def _shown(cell: Cell) -> str:
    return cell.value or f"({cell.status.replace('_', ' ')})"
