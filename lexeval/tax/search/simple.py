"""The two textbook retrievers: BM25, and the nearest embeddings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from lexeval.models import embeddings
from lexeval.prompts.vectors import Vectors, vectors
from lexeval.tax.law.store import LawFile
from lexeval.tax.search.keywords import KeywordIndex
from lexeval.tax.search.words import stems

OPENING = 800
"""The characters of each document that the default model embeds: its headings and its main rule."""


class Bm25:
    """The documents with the best BM25 scores."""

    def __init__(self, keywords: KeywordIndex) -> None:
        self._keywords = keywords

    def rank(self, questions: Sequence[str], k: int, progress: bool) -> Iterator[Sequence[int]]:
        for question in questions:
            scores = self._keywords.scores("documents", stems(question))
            yield [int(i) for i in np.argsort(-scores, kind="stable")[:k] if scores[i] > 0]


class Dense:
    """The documents nearest by cosine. The search is exact, like that of the paper's flat FAISS index."""

    def __init__(self, store: LawFile, model: str, progress: bool) -> None:
        self._embed = partial(vectors, model=model, folder=store.path.parent, what="embedding the questions")
        self._documents = embed_law(store, model, progress)

    def rank(self, questions: Sequence[str], k: int, progress: bool) -> Iterator[Sequence[int]]:
        for asked in self._embed(questions, progress=progress):
            yield np.argsort(-(self._documents @ asked), kind="stable")[:k].tolist()


def embed_law(store: LawFile, model: str, progress: bool) -> Vectors:
    """A row for each document. Any model but the default reads as much of it as it can."""
    longest = OPENING if model == embeddings.DEFAULT else None
    texts = [f"{document.heading}\n{document.text}"[:longest] for document in store.documents()]
    what = "embedding the law, first time only (--retriever keyword skips this)"
    return vectors(texts, model=model, folder=store.path.parent, what=what, progress=progress)
