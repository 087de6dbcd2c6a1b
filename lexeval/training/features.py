"""Three views of a text, each a unit vector: its words, the character n-grams of its words, and its embedding."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher

from lexeval.models import embeddings
from lexeval.prompts.vectors import Vectors, vectors

WORDS, CHARACTERS, EMBEDDING = "words", "characters", "embedding"

Views = dict[str, Any]
"""For each view, a matrix with a row for each text. Only the embedding's is dense."""

_WORD = re.compile(r"\w+")
_HASHER = FeatureHasher(2**22, input_type="string", dtype=np.float32, alternate_sign=False)
_GRAM_LENGTHS = (3, 4, 5)
_MOST_NGRAMS = 60_000
_BATCH_CHARACTERS = 2_000_000
_LONG_TEXT = 4000
_PASSAGE_CHARACTERS = 1000
_PASSAGES = 4
_LEAST_TO_CACHE = 32
"""The vectors of fewer texts are not saved, so that a single prediction does not touch the disk."""


@dataclass(frozen=True, slots=True)
class NgramVocabulary:
    """The sorted hashes of the n-grams that one view uses, and their inverse document frequencies."""

    hashes: NDArray[np.int32]
    idf: NDArray[np.float32]

    @staticmethod
    def of(counts: Any) -> NgramVocabulary:
        """Keep the n-grams that occur in the most texts."""
        frequencies = np.zeros(counts.shape[1], np.int32)
        np.add.at(frequencies, counts.indices, 1)
        seen = np.flatnonzero(frequencies)
        hashes = np.sort(seen[np.argsort(-frequencies[seen], kind="stable")[:_MOST_NGRAMS]])
        idf = 1 + np.log((1 + counts.shape[0]) / (1 + frequencies[hashes]))
        return NgramVocabulary(hashes.astype(np.int32), idf.astype(np.float32))

    def tf_idf(self, counts: Any) -> Any:
        """Turn counts into TF-IDF vectors.

        An unknown n-gram counts towards a vector's length as the rarest known one does. Otherwise a new text would
        score higher than a held-out training text, and the probabilities would be too confident.
        """
        columns = np.searchsorted(self.hashes, counts.indices).clip(max=len(self.hashes) - 1)
        values = 1 + np.log(counts.data)
        is_known = self.hashes[columns] == counts.indices
        values *= np.where(is_known, self.idf[columns], self.idf.max())
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        values /= np.sqrt(np.bincount(rows, values**2))[rows]
        entries = (values[is_known], (rows[is_known], columns[is_known]))
        return sparse.csr_matrix(entries, shape=(counts.shape[0], len(self.hashes)))


def fit_ngrams(
    texts: Sequence[str], wanted: Sequence[str] = (WORDS, CHARACTERS)
) -> tuple[dict[str, NgramVocabulary], Views]:
    """Learn the vocabularies of these texts. Return them, and the texts' `wanted` n-gram views."""
    vocabularies = {}
    views = {}
    for view in wanted:
        counts = [_count(view, batch) for batch in _batches(texts)]
        vocabularies[view] = NgramVocabulary.of(sparse.vstack(counts, format="csr"))
        views[view] = sparse.vstack([vocabularies[view].tf_idf(batch) for batch in counts], format="csr")
    return vocabularies, views


def ngram_views(vocabularies: Mapping[str, NgramVocabulary], texts: Sequence[str]) -> Views:
    """The views of new texts, for each of these vocabularies. All of each text is read."""
    views = {}
    for view, vocabulary in vocabularies.items():
        parts = [vocabulary.tf_idf(_count(view, batch)) for batch in _batches(texts)]
        views[view] = sparse.vstack(parts, format="csr")
    return views


def embedding_view(texts: Sequence[str], *, progress: bool = False) -> Vectors:
    """The embedding of each text. A long document gets the mean of passages from its start to its end."""
    passages = [_passages(text) for text in texts]
    flat = [passage for group in passages for passage in group]
    if len(texts) < _LEAST_TO_CACHE:
        embedded = np.array([_embed_one(passage) for passage in flat])
    else:
        embedded = vectors(flat, progress=progress)
    starts = np.cumsum([0, *map(len, passages)])[:-1]
    sums = np.add.reduceat(embedded, starts)
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-9), np.float32)


def similarities(first: Any, second: Any) -> NDArray[np.float32]:
    """The cosine of each row of one matrix with each row of another, in the same view."""
    if not sparse.issparse(first):
        return np.asarray(first @ second.T)
    # The most common n-grams make most of the work, and a dense product does it many times faster.
    is_common = second.getnnz(axis=0) > max(second.shape[0] / 20, 50)
    if first.shape[0] < 100 or is_common.sum() > 10_000:
        return np.asarray((first @ second.T).toarray())
    common = first[:, is_common].toarray() @ second[:, is_common].toarray().T
    return np.asarray(common + (first[:, ~is_common] @ second[:, ~is_common].T).toarray())


@lru_cache(maxsize=512)
def _embed_one(passage: str) -> Any:
    """A study's arms ask about the same few rows in turn, so the latest embeddings are kept in memory."""
    return embeddings.embed([passage])[0]


def _passages(text: str) -> list[str]:
    if len(text) <= _LONG_TEXT:
        return [text]
    starts = np.linspace(0, len(text) - _PASSAGE_CHARACTERS, _PASSAGES).astype(int)
    return [text[start : start + _PASSAGE_CHARACTERS] for start in starts]


def _batches(texts: Sequence[str]) -> list[list[str]]:
    batches: list[list[str]] = [[]]
    size = 0
    for text in texts:
        if size > _BATCH_CHARACTERS:
            batches.append([])
            size = 0
        batches[-1].append(text)
        size += len(text)
    return batches


def _count(view: str, texts: Sequence[str]) -> Any:
    """How often each text has each hashed n-gram. A text with no word counts as one empty word."""
    tokenised = [_WORD.findall(text.casefold()) or [""] for text in texts]
    if view == WORDS:
        return _HASHER.transform([*words, *map(" ".join, pairwise(words))] for words in tokenised)

    # Each distinct word is split into n-grams once, and not each time that it occurs.
    numbers: dict[str, int] = {}
    columns: list[int] = []
    counts: list[int] = []
    starts = [0]
    for words in tokenised:
        for word, count in Counter(words).items():
            columns.append(numbers.setdefault(word, len(numbers)))
            counts.append(count)
        starts.append(len(columns))
    word_counts = sparse.csr_matrix((counts, columns, starts), dtype=np.float32)
    grams = _HASHER.transform(map(_character_ngrams, numbers))
    # A sparse product takes time for every column, so it is done on the columns that are in use.
    hashes, places = np.unique(grams.indices, return_inverse=True)
    product = word_counts @ sparse.csr_matrix((grams.data, places, grams.indptr))
    return sparse.csr_matrix((product.data, hashes[product.indices], product.indptr), (len(texts), grams.shape[1]))


def _character_ngrams(word: str) -> list[str]:
    padded = f" {word} "
    grams = []
    for length in _GRAM_LENGTHS:
        grams += [padded[start : start + length] for start in range(len(padded) - length + 1)]
    return grams or [padded]
