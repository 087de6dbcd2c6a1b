"""The indexed law: look a provision up by its citation, or search for the ones that a question turns on."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

from lexeval._support.display import Displayable, Table
from lexeval._support.home import home
from lexeval.errors import InputError, unknown
from lexeval.models import embeddings
from lexeval.options import check_number
from lexeval.tax.law.citation import parse_citation
from lexeval.tax.law.section import Document
from lexeval.tax.law.store import FILE, LawFile
from lexeval.tax.search.hierarchy import Hierarchy
from lexeval.tax.search.hybrid import Hybrid, Meaning
from lexeval.tax.search.keywords import KeywordIndex
from lexeval.tax.search.simple import Bm25, Dense

DEFAULT_RETRIEVER = "hybrid"
RETRIEVERS = ("hybrid", "keyword", "bm25", "dense", "paper")
LONGEST_QUESTION = 10_000
"""The characters of a question that are searched for."""

_MODELS = {"dense": embeddings.DEFAULT, "paper": "sentence-transformers/gtr-t5-large"}


class Retriever(Protocol):
    def rank(self, questions: Sequence[str], k: int, progress: bool) -> Iterator[Sequence[int]]:
        """For each question, the numbers of at most `k` documents, best first."""


def check_retriever(name: str) -> None:
    """Refuse a name that is no retriever's."""
    if name not in RETRIEVERS and not (str(name).startswith("dense:") and name.removeprefix("dense:").strip()):
        raise InputError(unknown("retriever", str(name), [*RETRIEVERS, "dense:MODEL"]))


def law_folder(folder: str | PathLike[str] | None) -> Path:
    """`folder`, or the usual place in lexeval's cache."""
    return home() / "tax" / "law" if folder is None else Path(folder).expanduser()


class Law(Displayable):
    """The indexed law in a folder that `index` wrote. By default, that folder is in lexeval's cache.

    `len(law)` is the number of documents.
    """

    def __init__(self, folder: str | PathLike[str] | None = None) -> None:
        self.folder = law_folder(folder)
        self._store = LawFile(self.folder / FILE)
        self.digest = self._store.digest
        self._retrievers: dict[str, Retriever] = {}
        self._lock = threading.RLock()

    def __len__(self) -> int:
        return self._store.document_count

    def provision(self, citation: str) -> Document | None:
        """Return the provision with a citation such as `83(b)(1)` or `26 CFR 1.1015-4(a)`, or None if it is absent."""
        parsed = parse_citation(citation)
        return self._store.provision(parsed) if parsed else None

    def search(
        self, question: str, k: int = 4, *, retriever: str = DEFAULT_RETRIEVER, progress: bool = True
    ) -> list[Document]:
        """Search the law for the documents that are most relevant to a question.

        Args:
            question: The text to search for. Only its first 10,000 characters are used.
            k: The greatest number of documents to return.
            retriever: "hybrid", "keyword", "bm25", "dense", "paper", or "dense:MODEL" for another embedding model.
            progress: Whether to show progress while the law is embedded.

        Returns:
            The documents, best first.
        """
        return self.search_all([question], k, retriever=retriever, progress=progress)[0]

    def search_all(
        self, questions: Sequence[str], k: int = 4, *, retriever: str = DEFAULT_RETRIEVER, progress: bool = True
    ) -> list[list[Document]]:
        """Return the result of `search` for each question. This is faster, because they are embedded together."""
        check_number("k", 0 if k is None else k, 1)
        if not all(question.strip() for question in questions):
            raise InputError("the question is empty. Give some words to search for.")
        if not questions:
            return []
        with self._lock:
            self.prepare(retriever, progress=progress)
            ranked = self._retrievers[retriever].rank([text[:LONGEST_QUESTION] for text in questions], k, progress)
            return [self._store.fetch(ids) for ids in ranked]

    def prepare(self, retriever: str = DEFAULT_RETRIEVER, *, progress: bool = True) -> None:
        """Build a retriever's indexes and embeddings now, so that its first search does not have to."""
        check_retriever(retriever)
        with self._lock:
            if retriever not in self._retrievers:
                self._retrievers[retriever] = self._open(retriever, progress)

    def to_json(self) -> dict[str, Any]:
        titles = Counter(
            f"{title} {'U.S.C.' if source == 'usc' else 'CFR'}" for source, title, *_ in self._store.names()
        )
        return {
            "documents": len(self),
            "sections": self._store.section_count,
            "titles": titles,
            "law": str(self.folder),
        }

    def tables(self) -> list[Table]:
        rows = [(title, f"{count:,}") for title, count in self.to_json()["titles"].items()]
        return [Table(f"{len(self):,} documents in {self.folder}", ("Title", "Sections"), rows)]

    def _open(self, name: str, progress: bool) -> Retriever:
        if name == "bm25":
            return Bm25(self._keywords)
        if name in ("keyword", "hybrid"):
            meaning = Meaning(self._store, self._layout, self._keywords, progress) if name == "hybrid" else None
            return Hybrid(self._layout, self._keywords, meaning)
        return Dense(self._store, _MODELS.get(name) or name.removeprefix("dense:"), progress)

    @cached_property
    def _layout(self) -> Hierarchy:
        return Hierarchy(self._store)

    @cached_property
    def _keywords(self) -> KeywordIndex:
        return KeywordIndex(self._store, self._layout)
