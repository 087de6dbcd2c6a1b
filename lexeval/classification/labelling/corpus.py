"""What is labelled: the rows of a table, or documents, whole or as clauses."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from lexeval.classification.options import ClassifyOptions
from lexeval.errors import DataError
from lexeval.files import read_journal
from lexeval.progress import progress_bar
from lexeval.tasks.layout import Layout
from lexeval.tasks.provenance import CorpusId
from lexeval.tasks.tables import READERS, Sheet, SheetRow, Stream
from lexeval.tasks.unlabelled import Unlabelled, stream_unlabelled

_CELL = 30_000
"""The characters of a document that a sheet shows: an Excel cell holds little more."""


@dataclass(frozen=True, slots=True)
class Corpus:
    """Rows to label. A document that cannot be read is a row with no text, and `unread` has the reason."""

    rows: Unlabelled
    name: str = ""
    documents: bool = False
    unread: dict[str, str] = field(default_factory=dict)

    @property
    def id(self) -> CorpusId:
        """What a random sample records of the corpus. Compare two of them by their `digest`."""
        return CorpusId(" ".join(self.name.split()) or "the texts", self.rows.digest, self.rows.texts)

    def source(self, row: SheetRow) -> str:
        """Where a row is from."""
        file = self.rows.head.file
        return str(row.cells["source"]) if self.documents else f"{file.name + ', ' if file else ''}row {row.number}"

    def shown(self, row: SheetRow) -> SheetRow:
        """The row as its sheet has it."""
        if self.documents and len(text := row.cells["text"]) > _CELL:
            return SheetRow(row.number, {**row.cells, "text": text[:_CELL] + " [...]"})
        return row


def sheet_beside(path: Path) -> Path:
    """The usual name of the output."""
    path = path.expanduser()
    if path.is_dir():
        return (folder := path.resolve() if path.name in ("", "..") else path).with_name(f"{folder.name}.labelled.csv")
    return path.with_name(f"{path.stem}.labelled{path.suffix if path.suffix.lower() in READERS else '.csv'}")


def open_corpus(options: ClassifyOptions, *, usual: str | None, questions: bool) -> Corpus:
    """Read and check everything once. A .txt file holds a text a line, unless it is split into clauses."""
    texts, path = options.texts, None
    if isinstance(texts, PathLike) or (isinstance(texts, str) and 0 < len(texts) < 250):
        path = Path(texts).expanduser()
    tables = [*READERS] if options.clauses else [*READERS, ".txt"]
    if not path or (not path.is_dir() and (path.suffix.lower() in tables or not path.exists())):
        rows = stream_unlabelled(texts, options.to(Layout), usual=usual, questions=questions)
        options.refuse("clauses", why=f"{rows.head.origin} has a text a row already", fix="Pass documents, or drop it.")
        return Corpus(rows, rows.head.file.stem if rows.head.file else "")
    options.refuse("text_column", why="documents have no columns")
    scratch, unread, found = TemporaryDirectory(prefix="lexeval-"), dict[str, str](), False
    with Path(scratch.name, "rows").open("w", encoding="utf-8") as file:  # so that each PDF is read only once
        for row in _documents(path, options, unread):
            file.write(json.dumps(row) + "\n")
            found |= bool(row["text"])
    if not found:
        first = next((f" {name}: {why}" for name, why in unread.items()), "")
        raise DataError(f"{path} has no PDF, Word, HTML or text document that can be read.{first}")
    head = Sheet(str(path), ("source", *["heading"] * options.clauses, "text"), ())

    def reopen() -> Stream:
        return head, (SheetRow(*each) for each in enumerate(read_journal(Path(scratch.name, "rows")), 1))

    return Corpus(stream_unlabelled(reopen, Layout(), questions=questions), path.resolve().stem, True, unread)


def _documents(path: Path, options: ClassifyOptions, unread: dict[str, str]) -> Iterator[dict[str, str]]:
    from lexeval.documents import find_files, read_text, split_sections

    output = options.output and Path(options.output).expanduser().resolve()
    runs = Path(options.out or "runs").expanduser().resolve()
    path = path.resolve() if path.is_dir() else path
    files = [file for file in find_files([path], leave_out=runs) if file != output]
    with progress_bar("reading", len(files), show=options.progress and len(files) > 20, unit="file") as bar:
        for file in files:
            name = (file.relative_to(path).as_posix() if path.is_dir() else file.name).encode(errors="replace").decode()
            try:
                if not (text := read_text(file)).strip():
                    raise DataError("it has no text. If it is a scan, run OCR on it first.")
            except DataError as error:
                text, unread[name] = "", str(error)
            if not (text and options.clauses):
                yield {"source": name, "text": text}
            for number, part in enumerate(split_sections(text) if text and options.clauses else (), 1):
                heading = " > ".join(filter(None, (part.parent, part.title)))
                yield {"source": f"{name}, part {number}", "heading": heading, "text": text[part.start : part.end]}
            bar.update()
