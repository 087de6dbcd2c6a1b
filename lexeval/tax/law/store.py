"""The indexed law on disk: one SQLite file of sections, and of the documents that they are split into."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from lexeval.errors import DataError, SetupError
from lexeval.tax.law.citation import Cite
from lexeval.tax.law.section import Document, Line, Section

FORMAT = 1
FILE = "law.sqlite"

_SCHEMA = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE about (digest TEXT, documents INTEGER, sections INTEGER);
CREATE TABLE sections (id INTEGER PRIMARY KEY, source TEXT, title TEXT, number TEXT COLLATE NOCASE, heading, lines);
CREATE TABLE documents (id INTEGER PRIMARY KEY, section INTEGER, citation TEXT, heading TEXT, text TEXT);
CREATE INDEX by_number ON sections (number);
"""
_SECTIONS = "SELECT source, title, number, heading, lines FROM sections"
_DOCUMENTS = "SELECT citation, d.heading, text, source, title FROM documents d JOIN sections s ON s.id = d.section"


class LawFile:
    """Reads a law file. Sections and documents are numbered from 0; `digest` changes whenever their text does."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise SetupError(
                f"there is no indexed law in {path.parent}. Run `lexeval tax index` to download and index it, or give "
                "--law DIR. `--context-from none` and `notes` need no law."
            )
        self.path = path
        ((stored,),) = self._rows("PRAGMA user_version")
        if stored > FORMAT:
            raise DataError(f"{path} has format {stored}, and this lexeval reads {FORMAT}. Upgrade lexeval.")
        ((digest, documents, sections),) = self._rows("SELECT * FROM about")
        self.digest, self.document_count, self.section_count = str(digest), int(documents), int(sections)

    def sections(self) -> Iterator[Section]:
        """Every section."""
        return map(_section, self._rows(f"{_SECTIONS} ORDER BY id"))

    def documents(self) -> Iterator[Document]:
        """Every document."""
        return (Document(*row) for row in self._rows(f"{_DOCUMENTS} ORDER BY d.id"))

    def fetch(self, ids: Sequence[int]) -> list[Document]:
        """The documents with these numbers, in this order."""
        query = f"{_DOCUMENTS} JOIN json_each(?) wanted ON wanted.value = d.id ORDER BY wanted.key"
        return [Document(*row) for row in self._rows(query, json.dumps([*map(int, ids)]))]

    def names(self) -> list[tuple[str, str, str, str]]:
        """The source, title, number and heading of each section."""
        return list(self._rows("SELECT source, title, number, heading FROM sections ORDER BY id"))

    def places(self) -> list[tuple[int, str]]:
        """The section and citation of each document."""
        return list(self._rows("SELECT section, citation FROM documents ORDER BY id"))

    def provision(self, citation: Cite) -> Document | None:
        """The cited text; from Title 26, where several titles have such a section."""
        rows = self._rows(f"{_SECTIONS} WHERE number = ? ORDER BY title != '26', id", citation.section)
        return next(filter(None, (_section(row).provision(citation.path) for row in list(rows))), None)

    def _rows(self, query: str, *values: str) -> Iterator[Any]:
        # A connection for each query lets any thread read, and leaves nothing to close.
        try:
            with closing(sqlite3.connect(f"{self.path.resolve().as_uri()}?mode=ro", uri=True)) as database:
                yield from database.execute(query, values)
        except sqlite3.Error as error:
            raise DataError(f"{self.path} is damaged ({error}). Delete it, and run `lexeval tax index`.") from None


def write(path: Path, sections: Iterable[Section]) -> None:
    """Write a new law file."""
    digest, documents, count = hashlib.sha256(), 0, 0
    path.write_bytes(b"")
    try:
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript(_SCHEMA)
            for section in sections:
                row = (count, section.source, section.title, section.number, section.heading, json.dumps(section.lines))
                database.execute("INSERT INTO sections VALUES (?, ?, ?, ?, ?, ?)", row)
                digest.update(json.dumps(row).encode())
                for _, document in section.documents():
                    cells = (documents, count, document.citation, document.heading, document.text)
                    database.execute("INSERT INTO documents VALUES (?, ?, ?, ?, ?)", cells)
                    documents += 1
                count += 1
            database.execute("INSERT INTO about VALUES (?, ?, ?)", (digest.hexdigest()[:16], documents, count))
    except sqlite3.Error as error:
        raise OSError(0, str(error)) from None
    except UnicodeEncodeError:
        raise DataError(
            "a section contains half of a surrogate pair, which is not text. Fix its \\u escapes."
        ) from None


def _section(row: Any) -> Section:
    source, title, number, heading, lines = row
    return Section(source, title, number, heading, tuple(Line(tuple(path), *rest) for path, *rest in json.loads(lines)))
