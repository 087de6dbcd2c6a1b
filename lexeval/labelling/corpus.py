"""The texts to label: the rows of a table, whole documents, or the clauses of documents."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from lexeval._support.files import read_journal
from lexeval._support.progress import progress_bar
from lexeval.classification.options import ClassifyOptions
from lexeval.errors import DataError
from lexeval.results.record import read_record
from lexeval.tasks.layout import FileOptions
from lexeval.tasks.provenance import CorpusId
from lexeval.tasks.samples import CELL_LENGTH
from lexeval.tasks.tables import READERS, Sheet, SheetRow, Stream
from lexeval.tasks.unlabelled import Unlabelled, stream_unlabelled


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
        if self.documents and len(text := row.cells["text"]) > CELL_LENGTH:
            return SheetRow(row.number, {**row.cells, "text": text[:CELL_LENGTH] + " [...]"})
        return row


def sheet_beside(path: Path, role: str = "labelled") -> Path:
    """The usual name of the output: NAME.ROLE.EXT, which is a CSV file unless the input is a table."""
    path = path.expanduser()
    if path.is_dir():
        folder = path.resolve() if path.name in ("", "..") else path
        return folder.with_name(f"{folder.name}.{role}.csv")
    suffix = path.suffix if path.suffix.lower() in READERS else ".csv"
    return path.with_name(f"{path.stem}.{role}{suffix}")


def open_corpus(options: ClassifyOptions, *, usual: str | None, questions: bool) -> Corpus:
    """Read and check all the texts once. A .txt file holds one text per line, unless it is split into clauses."""
    texts = options.texts
    path = None
    if isinstance(texts, PathLike) or (isinstance(texts, str) and 0 < len(texts) < 250):
        path = Path(texts).expanduser()
    tables = [*READERS] if options.clauses else [*READERS, ".txt"]
    if path and (path.is_dir() or (path.exists() and path.suffix.lower() not in tables)):
        options.refuse("text_column", why="documents have no columns")
        return _open_documents(path, options, questions)
    rows = stream_unlabelled(texts, options.to(FileOptions), usual=usual, questions=questions)
    options.refuse(
        "clauses", why=f"{rows.head.origin} already has one text in each row", fix="Pass documents, or drop --clauses."
    )
    return Corpus(rows, rows.head.file.stem if rows.head.file else "")


def _open_documents(path: Path, options: ClassifyOptions, questions: bool) -> Corpus:
    scratch = TemporaryDirectory(prefix="lexeval-")
    unread: dict[str, str] = {}
    has_text = False
    with Path(scratch.name, "rows").open("w", encoding="utf-8") as file:  # so that each PDF is read only once
        for cells, bare in _documents(path, options, unread):
            file.write(json.dumps({"cells": cells, "bare": bare}) + "\n")
            has_text |= bool(cells["text"])
    if not has_text:
        first = next((f" {name}: {why}" for name, why in unread.items()), "")
        raise DataError(f"{path} has no PDF, Word, HTML or text document that can be read.{first}")
    columns = ("source", "heading", "text") if options.clauses else ("source", "text")

    def reopen(with_bare: bool) -> Stream:
        lines = read_journal(Path(scratch.name, "rows"))
        kept = (line["cells"] for line in lines if with_bare or not line["bare"])
        return Sheet(str(path), columns, ()), (SheetRow(number, cells) for number, cells in enumerate(kept, 1))

    rows = stream_unlabelled(partial(reopen, False), FileOptions(), questions=questions)
    if options.clauses and (begun := _begun_revisions(options) - {rows.revision}):
        # lexeval 0.2.0 made rows of bare headings too. A job that it began keeps them, so that its folder resumes.
        every_part = stream_unlabelled(partial(reopen, True), FileOptions(), questions=questions)
        if every_part.revision in begun:
            rows = every_part
    return Corpus(rows, path.resolve().stem, True, unread)


def _begun_revisions(options: ClassifyOptions) -> set[str]:
    """The revisions of the texts in the run folders that `classify` could resume with these options."""
    folders = [Path(options.out).expanduser()] if options.out else Path("runs").glob("classify-*")
    revisions = set()
    for folder in folders:
        with suppress(DataError):  # a folder that cannot be read is reported if it turns out to be this job's
            revisions.add(str(read_record(folder).settings.get("data")))
    return revisions


def _documents(path: Path, options: ClassifyOptions, unread: dict[str, str]) -> Iterator[tuple[dict[str, str], bool]]:
    """The cells of each document or clause, and whether it is only a heading or a page number."""
    from lexeval.documents import find_files, read_text, unread_message

    output = options.output and Path(options.output).expanduser().resolve()
    runs = Path(options.out or "runs").expanduser().resolve()
    path = path.resolve() if path.is_dir() else path
    files = [file for file in find_files([path], leave_out=runs) if file != output]
    with progress_bar("reading", len(files), show=options.progress and len(files) > 20, unit="file") as bar:
        for file in files:
            name = (file.relative_to(path).as_posix() if path.is_dir() else file.name).encode(errors="replace").decode()
            try:
                text = read_text(file)
                if not text.strip():
                    raise DataError("it has no text. If it is a scan, run OCR on it first.")
            except DataError as error:
                text = ""
                unread[name] = str(error)
            if text and options.clauses:
                yield from _clauses(name, text)
            if missing := unread_message(text):
                # A label for the whole document could depend on the missing pages, so a person has to look.
                text = ""
                unread[name] = missing
            if not (text and options.clauses):
                yield {"source": name, "text": text}, False
            bar.update()


def _clauses(name: str, text: str) -> Iterator[tuple[dict[str, str], bool]]:
    from lexeval.documents import is_bare, split_sections

    parts = split_sections(text)
    bare = [is_bare(text[part.start : part.end], part.title) for part in parts]
    if all(bare):  # no document is left out altogether
        bare = [False] * len(parts)
    for place, part in enumerate(parts):
        heading = " > ".join(filter(None, (part.parent, part.title)))
        cells = {"source": f"{name}, part {place + 1}", "heading": heading, "text": text[part.start : part.end]}
        yield cells, bare[place]
