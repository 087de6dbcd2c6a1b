"""An answer to take away, with its citations: as text, CSV, a document or a calendar."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from lexeval._support.display import csv_text
from lexeval.contracts.agent.answer import Answer, AnswerRow
from lexeval.contracts.agent.cells import PROSE, cell_text
from lexeval.contracts.agent.evidence import CONTRACT_ID, Citation, between
from lexeval.contracts.agent.values import strings
from lexeval.contracts.export import calendar_of
from lexeval.contracts.page.views import whose, with_deadlines
from lexeval.contracts.records import Contract
from lexeval.contracts.store.reader import Store
from lexeval.prompts.jinja import Template

ExportFormat = Literal["txt", "csv", "html", "ics"]
_CHANGE = re.compile(r"(\[-.*?-\]|\{\+.*?\+\})", re.DOTALL)
_CELL_LIMIT = 32_000
"""Excel breaks a row at a cell of over 32,767 characters."""


@dataclass(frozen=True)
class Export:
    """An answer, and its store."""

    answer: Answer
    store: Store

    def file(self, format: ExportFormat) -> tuple[str, str, bytes]:
        """A file's name, media type and content."""
        writers: dict[ExportFormat, tuple[str, Callable[[], str]]] = {
            "txt": ("text/plain", self._text),
            "csv": ("text/csv", self._csv),
            "html": ("text/html", self._html),
            "ics": ("text/calendar", self._calendar),
        }
        media_type, write = writers[format]
        stem = re.sub(r"[^a-z0-9]+", "-", self.answer.question.lower())[:80].strip("-") or "answer"
        return f"{stem}.{format}", media_type, write().encode(errors="replace")

    @property
    def keys(self) -> list[str]:
        """The columns."""
        return list(dict.fromkeys(key for row in self.answer.rows for key in map(_column, row.cells)))

    @property
    def origin(self) -> str:
        """Where the answer came from."""
        model = f"with the model {self.answer.model}" if self.answer.model else "with no model"
        store = self.store.folder.resolve().name
        return f"Answered by lexeval from the store {store}, {model}, and saved on {date.today()}."

    def cells(self, row: AnswerRow) -> dict[str, str]:
        """A row as text. An id means nothing outside the store, so the contract's parties and file take its place."""
        cells = {}
        for key, value in row.cells.items():
            text = cell_text(key, value, self.answer.dates)
            if key == "id" and text in self._contracts:
                cells[_column(key)] = between(self._contracts[text]) or self._contracts[text].source
            else:
                cells[_column(key)] = CONTRACT_ID.sub(self._describe, text)
        return cells

    @cached_property
    def _contracts(self) -> dict[str, Contract]:
        """The contracts whose ids are in the rows."""
        texts = strings([row.cells for row in self.answer.rows])
        ids = {id_ for text in texts for id_ in CONTRACT_ID.findall(text)}
        return {each.id: each for each in self.store.get_many(ids.intersection(self.store.ids()))}

    def _describe(self, match: re.Match[str]) -> str:
        contract = self._contracts.get(match[0])
        if contract is None:
            return match[0]
        return ", ".join(filter(None, [between(contract), contract.source]))

    def _text(self) -> str:
        answer = self.answer
        rows = (
            "\n".join(f"{heading(key)}: {text}" for key, text in self.cells(row).items() if text) + f" {marks(row)}"
            for row in answer.rows
        )
        sources = (f"[{n}] {place(each)}\n{each.text.strip()}" for n, each in enumerate(answer.sources, 1))
        parts = [answer.question, whose(answer), *rows, *answer.notes, "Sources" if answer.sources else "", *sources]
        return "\n\n".join(filter(None, [*parts, self.origin])) + "\n"

    def _csv(self) -> str:
        answer, keys = self.answer, self.keys
        lines = [[*keys, "source_files", "source_parties", "source_passages", "question", "notes"]]
        for row in answer.rows:
            cells = self.cells(row)
            sources = [answer.sources[number] for number in row.sources]
            files = "; ".join(dict.fromkeys(source.source for source in sources))
            parties = "; ".join(dict.fromkeys(source.between for source in sources))
            passages = "\n\n".join(f"[{_span(source)}] {source.text.strip()}" for source in sources)
            question = " ".join(filter(None, [answer.question, whose(answer)]))
            notes = " ".join(answer.notes) if row is answer.rows[0] else ""
            line = [*(cells.get(key, "") for key in keys), files, parties, passages, question, notes]
            lines.append([_fitted(text) for text in line])
        return "\ufeff" + csv_text(lines)  # without the mark, Excel garbles accents

    def _calendar(self) -> str:
        masters = self.store.get_many(with_deadlines(self.answer))
        return calendar_of(self.store.current_terms(masters, self.answer.as_of or None)).decode()

    def _html(self) -> str:
        source = (Path(__file__).parent / "document.html").read_text(encoding="utf-8")
        filters: dict[str, Callable[..., Any]] = {
            "heading": heading,
            "marks": marks,
            "place": place,
            "split_changes": _CHANGE.split,
        }
        is_prose = any(key in PROSE or key == "answer" for key in self.keys)
        return Template("document", source, html=True, filters=filters).render(
            export=self, answer=self.answer, about=whose(self.answer), is_prose=is_prose, prose=PROSE
        )


def _column(key: str) -> str:
    """The name of a cell's column. A column of ids is named for what is shown instead."""
    if key == "id":
        return "between"
    return key.removesuffix("_id")


def heading(key: str) -> str:
    """A column's name in words."""
    return key.replace("_ids", "s").replace("_", " ").capitalize()


def marks(row: AnswerRow) -> str:
    """The numbers of a row's sources."""
    return f"[{', '.join(str(number + 1) for number in row.sources)}]" if row.sources else ""


def place(source: Citation) -> str:
    """Enough to find a passage without lexeval."""
    return ", ".join(filter(None, [source.title, source.between, _span(source)]))


def _span(source: Citation) -> str:
    return f"{source.source}, characters {source.start}-{source.end}"


def _fitted(text: str) -> str:
    return (
        text
        if len(text) <= _CELL_LIMIT
        else text[:_CELL_LIMIT] + " [truncated to fit a cell; the full text is in the document]"
    )
