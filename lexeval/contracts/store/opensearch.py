"""The clause index on an OpenSearch server. Facts and texts stay in SQLite; the server holds only what ranks."""

import hashlib
import json
import sqlite3
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self
from urllib.parse import urlsplit

from lexeval._support.extras import require
from lexeval.contracts.store.schema import setting
from lexeval.contracts.store.search import TITLE_WEIGHT, Ranked, index_rows
from lexeval.errors import InputError, LexevalError, ServerError, SetupError

require("opensearchpy", "contracts")

from opensearchpy import OpenSearch, OpenSearchException, helpers  # noqa: E402

_CONTRACTS_PER_STEP = 100
_WORDS = {"type": "text", "analyzer": "clauses"}
_LAYOUT = {
    "settings": {
        "index": {"number_of_shards": 1, "auto_expand_replicas": "0-1"},
        "analysis": {
            "analyzer": {"clauses": {"tokenizer": "words", "filter": ["lowercase", "asciifolding", "porter_stem"]}},
            "tokenizer": {"words": {"type": "pattern", "pattern": r"[^\p{L}\p{N}]+"}},
        },
    },
    "mappings": {
        "properties": {"contract": {"type": "keyword"}, "number": {"type": "integer"}, "title": _WORDS, "body": _WORDS}
    },
}


class ClauseIndex:
    """One store's index on a server. Each store has its own, so stores can share a server."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise InputError("--opensearch needs a URL such as http://127.0.0.1:9200.")
        self._shown = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"  # without the password
        self._client = OpenSearch(url, timeout=60, max_retries=1)
        self._name = ""
        with self._reporting(SetupError):
            self._client.info()

    @classmethod
    def for_reading(cls, url: str, db: sqlite3.Connection) -> Self:
        """Connect, and refuse an index that lacks some of the store's contracts."""
        index = cls(url)
        index._name = setting(db, "opensearch index") or ""
        with index._reporting(SetupError):
            there = index._name and index._client.indices.exists(index=index._name)
        if not there or setting(db, "opensearch behind"):
            index.close()
            raise SetupError(
                f"{index._shown} does not have this store's current clauses. "
                "Send them with `lexeval contracts ingest --store DIR --opensearch URL`."
            )
        return index

    def close(self) -> None:
        """Close the connections."""
        self._client.close()

    def push(self, db: sqlite3.Connection) -> None:
        """Bring the index level with the store. It resumes where an earlier push stopped."""
        self._name = setting(db, "opensearch index") or ""
        # The name holds the store's place, so that a copy of a store never writes to the index of its original.
        place = db.execute("SELECT CAST(file AS BLOB) FROM pragma_database_list").fetchone()[0]
        prefix = f"lexeval-clauses-{hashlib.sha256(place).hexdigest()[:8]}"
        with self._reporting(ServerError):
            if not (self._name.startswith(prefix) and self._client.indices.exists(index=self._name)):
                # A new name for each new index: a server that has an older one is then seen to be behind.
                self._name = f"{prefix}-{uuid.uuid4().hex[:8]}"
                db.execute(
                    "INSERT OR REPLACE INTO meta VALUES ('opensearch index', ?), ('opensearch behind', 'yes')",
                    (self._name,),
                )
                db.execute("UPDATE contracts SET pushed = 0")
                db.commit()
                self._client.indices.create(index=self._name, body=_LAYOUT)
            self._client.indices.refresh(index=self._name)
            while ids := [id_ for (id_,) in db.execute("SELECT id FROM retired LIMIT ?", (_CONTRACTS_PER_STEP,))]:
                self._client.delete_by_query(index=self._name, body={"query": {"terms": {"contract": ids}}})
                db.executemany("DELETE FROM retired WHERE id = ?", [(id_,) for id_ in ids])
                db.commit()
            waiting = [n for (n,) in db.execute("SELECT n FROM contracts WHERE NOT pushed")]
            for start in range(0, len(waiting), _CONTRACTS_PER_STEP):
                step = waiting[start : start + _CONTRACTS_PER_STEP]
                helpers.bulk(
                    self._client, self._documents(db, step), chunk_size=2000, max_chunk_bytes=10_000_000, max_retries=5
                )
                db.executemany("UPDATE contracts SET pushed = 1 WHERE n = ?", [(n,) for n in step])
                db.commit()
            self._client.indices.refresh(index=self._name)
        db.execute("DELETE FROM meta WHERE key = 'opensearch behind'")
        db.commit()

    def rank(self, words: Sequence[str], contract_id: str | None, k: int) -> list[Ranked]:
        """The best `k` clauses of one contract, or of the whole store."""
        match = {
            "multi_match": {
                "query": " ".join(words),
                "fields": [f"title^{TITLE_WEIGHT}", "body"],
                "type": "most_fields",
            }
        }
        within = [{"term": {"contract": contract_id}}] if contract_id else []
        body = {
            "query": {"bool": {"must": match, "filter": within}},
            "size": k,
            "sort": ["_score", "contract", "number"],
            "_source": False,
        }
        with self._reporting(ServerError):
            hits = self._client.search(index=self._name, body=body)["hits"]["hits"]
        return [(hit["sort"][1], hit["sort"][2], hit["sort"][0]) for hit in hits]

    def _documents(self, db: sqlite3.Connection, rows: Sequence[int]) -> Iterator[dict[str, Any]]:
        for n in rows:
            id_, clauses, text = db.execute(
                "SELECT id, clauses, text FROM contracts JOIN texts USING (n) WHERE n = ?", (n,)
            ).fetchone()
            for number, title, body in index_rows(json.loads(clauses), text):
                yield {
                    "_index": self._name,
                    "_id": f"{id_}-{number}",
                    "contract": id_,
                    "number": number,
                    "title": title,
                    "body": body,
                }

    @contextmanager
    def _reporting(self, kind: type[LexevalError]) -> Iterator[None]:
        try:
            yield
        except OpenSearchException as error:
            status = getattr(error, "status_code", None)
            cause = f"answered {status}" if isinstance(status, int) else f"failed ({type(error).__name__})"
            raise kind(
                f"OpenSearch at {self._shown} {cause}. Check the server and the URL, then run the command again."
            ) from None
