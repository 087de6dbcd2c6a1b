"""What a run keeps beside its record: `examples.jsonl`, `answers.jsonl` and a judge's `verdicts.jsonl`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from lexeval import suites
from lexeval._support.files import read_journal, shallow, write_text
from lexeval.errors import DataError, LexevalError
from lexeval.models.base import Completion
from lexeval.results import migration
from lexeval.results.record import Record
from lexeval.scoring.copies import Texts
from lexeval.tasks.provenance import GIVEN, Provenance
from lexeval.tasks.samples import noted_provenance

EXAMPLES, ANSWERS, VERDICTS = "examples.jsonl", "answers.jsonl", "verdicts.jsonl"


@dataclass(frozen=True, slots=True)
class Row:
    """An evaluated example. `fingerprint` pairs it with the same document in another run."""

    id: int
    fingerprint: str
    gold: tuple[int, ...] = ()
    choices: tuple[str, ...] = ()
    prompt: str = ""
    truncated: bool = False
    span: tuple[int, int] | None = None
    """Where the document is in the prompt."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """The further columns of a user's file, or what else a suite knows of the example."""
    identity: str = ""
    """The fingerprint of the text in lower case, if the suite stores it. Read it through `text_key`."""
    provenance: Provenance = GIVEN
    """How the row came to be labelled."""
    number: int | None = field(default=None, compare=False)
    """Its row in the user's file, as a spreadsheet numbers it, if that is known."""

    @property
    def document(self) -> str | None:
        """As the model was to see it; None if the run did not store where it is."""
        return self.span and self.prompt[self.span[0] : self.span[1]]


def text_key(row: Row) -> str:
    """Sixteen hexadecimal digits that are the same for copies of a text, whatever their white space and letter case."""
    if row.identity:
        return row.identity
    if not row.fingerprint:  # a file of answers may hold no texts
        return migration.fingerprint(f"row {row.id}")
    # Where no identity is stored, the prompt may hold the whole text. The fingerprint shows whether it does.
    parts = (row.document or "", *row.choices)
    if migration.fingerprint(*parts) == row.fingerprint:
        return migration.fingerprint(*(part.casefold() for part in parts))
    return migration.fingerprint(row.fingerprint)


def text_numbers(rows: Iterable[Row]) -> Texts:
    """Each row's `text_key` as a number, which is the form that the statistics take."""
    return np.array([int(text_key(row), 16) >> 1 for row in rows], dtype=np.int64)


@dataclass(frozen=True, slots=True)
class Output:
    """A solver's answer to one example, as `text`. The runner adds the model, the cost and the time."""

    text: str
    outcome: str = "ok"
    """One of `ok`, `refused`, `filtered`, `cut` (an incomplete reply), `blank` (the output token limit was reached
    before any text), `failed` (see `error`) and `null` (a file of answers has none for this row)."""
    labels: Sequence[int] | None = None
    """The labels, where they need no reading from the text."""
    confidence: float | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    """Any JSON that the solver wants kept."""
    prompt: str | None = None
    """The prompt, where it was not the row's."""
    truncated: bool = False
    error: str = ""
    model: str = ""
    other_models: Sequence[str] = ()
    """Any further models that its replies name, such as the second model of a cascade."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    usd: float | None = None
    """What its replies cost when they were paid for, by this run or an earlier one."""
    seconds: float | None = None

    @classmethod
    def of(cls, reply: Completion, **more: Any) -> Output:
        """One reply as the answer. A refusal stays a refusal, and an incomplete reply gets the outcome `cut`."""
        return cls(reply.text, "cut" if reply.outcome == "ok" and reply.incomplete else reply.outcome, **more)

    @property
    def failed(self) -> bool:
        """Whether the server failed, which says nothing of the model."""
        return self.outcome == "failed"

    def line(self, row: Row, repeat: int, **more: Any) -> dict[str, Any]:
        """The stored form."""
        kept = {name: value for name, value in shallow(self).items() if value not in (None, {}, ())}
        return {"id": row.id, "repeat": repeat, **kept, **more}


Outputs = list[list[Output | None]]
"""For each repeat, each row's output; None where there is none yet."""


def write_rows(folder: Path, rows: Iterable[Row]) -> None:
    """Write every row."""
    write_text(folder / EXAMPLES, map(_row_line, rows))


def _row_line(row: Row) -> str:
    stored = shallow(row)
    if stored.pop("provenance") != GIVEN:
        stored["provenance"] = asdict(row.provenance)
    return json.dumps(stored, default=dict) + "\n"


def read_rows(folder: Path, record: Record) -> list[Row]:
    """Read every row, which must be those that the record lists."""
    old_layout = suites.format_1(record.suite) if record.format == 1 else None
    with _intact(folder / EXAMPLES):
        lines = old_layout.rows(folder) if old_layout else read_journal(folder / EXAMPLES)
        rows: list[Row] = list(map(_adapter(Row).validate_python, lines))
    if [row.id for row in rows] != record.data.row_ids:
        raise DataError(f"{folder / EXAMPLES} lacks rows. Run the same command again: it is rewritten at no cost.")
    # Rows that have no identity were stored before a provenance was.
    if (noted := noted_provenance(record.notes)).is_biased and not any(row.identity for row in rows):
        rows = [replace(row, provenance=noted) for row in rows]
    return rows


def read_outputs(folder: Path, record: Record, *, verdicts: bool = False) -> tuple[Outputs, float]:
    """The answers or the judge's verdicts so far, and the most that any line shows the run to have spent.

    A later line for a row stands in place of an earlier one.
    """
    path, saved, spent = folder / (VERDICTS if verdicts else ANSWERS), {}, 0.0
    old_layout = suites.format_1(record.suite) if record.format == 1 else None
    with _intact(path):
        if old_layout and old_layout.answers and not verdicts:
            lines = old_layout.answers(folder)
        else:
            lines = map(migration.answer, read_journal(path))
        for line in lines:
            spent = max(spent, line.get("spent", 0))
            if not verdicts or (record.judge and line["judge"] == record.judge.name):
                saved[line["id"], line["repeat"]] = _adapter(Output).validate_python(line)
    return [[saved.get((id_, repeat)) for id_ in record.data.row_ids] for repeat in range(record.repeats)], spent


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


@contextmanager
def _intact(path: Path) -> Iterator[None]:
    try:
        yield
    except LexevalError:
        raise
    except (LookupError, TypeError, ValueError):
        raise DataError(
            f"{path} holds a line that lexeval did not write. Delete the file and run the same command again: it is "
            "rebuilt at no cost."
        ) from None
