"""BM25 over the titles and texts of clauses, on SQLite's FTS5."""

import json
import re
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any

from lexeval.contracts.store.schema import CLAUSE_BITS, INDEX_COLUMNS

TITLE_WEIGHT = 3.0
MAX_QUERY_WORDS = 64
_STOP_WORDS = frozenset(
    str.split(
        "a an and any are as at be by for from in is it its not of on or shall such that the this to what which with"
    )
)
_RANKED = (
    f"SELECT rowid, -bm25(clause_index, {TITLE_WEIGHT}, 1.0) AS score FROM clause_index "
    "WHERE clause_index MATCH ? ORDER BY score DESC, rowid LIMIT ?"
)

Ranked = tuple[str, int, float]
"""A contract's id, a clause's number and its score."""


def query_words(query: str) -> list[str]:
    """The words to look for. Nothing but letters and digits is kept, so none can be an operator."""
    words = list(dict.fromkeys(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", query.lower()))))
    return ([word for word in words if word not in _STOP_WORDS] or words)[:MAX_QUERY_WORDS]


def index_rows(clauses: Iterable[Sequence[Any]], text: str) -> Iterator[tuple[int, str, str]]:
    """The number, title and body under which each clause is indexed. The title takes in the label."""
    for number, (start, end, title, label) in enumerate(clauses):
        yield number, title if label in ("other", title.lower()) else f"{title} {label}", text[start:end]


def rank(db: sqlite3.Connection, words: Sequence[str], contract_id: str | None, k: int) -> list[Ranked]:
    """The best `k` clauses of one contract, or of the whole store."""
    match = " OR ".join(f'"{word}"' for word in words)
    if contract_id is None:
        id_of = "SELECT id FROM contracts WHERE n = ?"
        return [
            (db.execute(id_of, (row >> CLAUSE_BITS,)).fetchone()[0], row % (1 << CLAUSE_BITS), score)
            for row, score in db.execute(_RANKED, (match, k)).fetchall()
        ]
    # FTS5 counts a word's rows over the whole index for every query, however few rows are asked for. Indexing the one
    # contract again takes milliseconds at any size of store, and keeps its ranking from shifting as the store grows.
    query = "SELECT clauses, text FROM texts JOIN contracts USING (n) WHERE id = ?"
    clauses, text = db.execute(query, (contract_id,)).fetchone()
    with closing(sqlite3.connect(":memory:")) as own:
        own.execute(f"CREATE VIRTUAL TABLE clause_index USING fts5({INDEX_COLUMNS})")
        rows = index_rows(json.loads(clauses), text)
        own.executemany("INSERT INTO clause_index (rowid, title, body) VALUES (?, ?, ?)", rows)
        return [(contract_id, number, score) for number, score in own.execute(_RANKED, (match, k))]
