"""The default retriever: rank sections on several kinds of evidence, then take their best documents.

Nothing here knows any section or question. The weights of the evidence are those of a softmax regression on
development questions, rounded; the other constants were picked on the same questions.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from lexeval.models import embeddings
from lexeval.prompts.vectors import Vectors, vectors
from lexeval.tax.law.citation import Cite, find_citations, parse_citation
from lexeval.tax.law.store import LawFile
from lexeval.tax.search.hierarchy import Hierarchy
from lexeval.tax.search.keywords import KeywordIndex, Scores
from lexeval.tax.search.simple import embed_law
from lexeval.tax.search.words import stem, stems, without_figures, words

_DOCUMENT, _PROFILE, _OUTLINE = 3.0, 3.5, 2.0
_NEAREST, _CENTRE = 9.0, 8.0
_CITERS, _SIZE = 0.7, -0.35
_NAMED = 3.0
_FROM_PARENT = 0.7
"""How much of the way a regulation is lifted towards its Code section."""
_FURTHER, _FIRST = 3.0, 2.0
"""What each further document of one section loses, and what a section's first, its general rule, gains."""
_AKIN, _MOST_AKIN, _AKIN_WEIGHT = 0.6, 3, 0.35
"""A word of the law stands in for a question's word above this cosine; so many do, at this weight."""


@dataclass(frozen=True, slots=True)
class _Wording:
    text: str
    akin: Sequence[str] = ()
    vector: Vectors | None = None


class Meaning:
    """The embeddings of the documents, of the sections' centres, and of the law's vocabulary."""

    def __init__(self, store: LawFile, layout: Hierarchy, keywords: KeywordIndex, progress: bool) -> None:
        # Questions' vectors are kept too, so that a resumed run finds the same law.
        self._embed, self._vocabulary = partial(vectors, folder=store.path.parent), keywords.vocabulary
        self.documents = embed_law(store, embeddings.DEFAULT, progress)
        sums = layout.sums(self.documents)
        self.centres = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        self._words = self._embed(self._vocabulary, what="embedding the law's words, once", progress=progress)

    def queries(self, questions: Sequence[str], progress: bool) -> list[_Wording]:
        """Each question with its vector, and with the words of the law that are nearest to its own."""
        asked = self._embed([*map(without_figures, questions)], what="embedding the questions", progress=progress)
        # Capitals mostly mark names, whose neighbours would be noise.
        plain = [words(" ".join(re.findall(r"\b[a-z]{3,}", question))) for question in questions]
        distinct = sorted(set().union(*plain))
        rows = self._embed(distinct, progress=False)
        akin = {word: self._akin(word, row) for word, row in zip(distinct, rows, strict=True)}
        return [
            _Wording(question, [term for word in own for term in akin[word]], vector)
            for question, own, vector in zip(questions, plain, asked, strict=True)
        ]

    def _akin(self, word: str, vector: Vectors) -> list[str]:
        if not self._vocabulary:
            return []
        cosines = self._words @ vector
        near = sorted(np.flatnonzero(cosines > _AKIN), key=lambda i: -cosines[i])
        return [term for term in dict.fromkeys(stem(self._vocabulary[i]) for i in near) if term != stem(word)][
            :_MOST_AKIN
        ]


class Hybrid:
    """With no `meaning`, this is the `keyword` retriever."""

    def __init__(self, layout: Hierarchy, keywords: KeywordIndex, meaning: Meaning | None) -> None:
        self._layout, self._keywords, self._meaning = layout, keywords, meaning
        self._prior = _CITERS * np.log1p(keywords.citers[layout.parent]) + _SIZE * np.log1p(keywords.sizes)

    def rank(self, questions: Sequence[str], k: int, progress: bool) -> Iterator[Sequence[int]]:
        queries = self._meaning.queries(questions, progress) if self._meaning else map(_Wording, questions)
        return (self._rank(query, k) for query in queries)

    def _rank(self, query: _Wording, k: int) -> list[int]:
        layout = self._layout
        documents, sections = self._evidence(query)
        named = [provision for citation in _named(query.text) if (provision := layout.within(citation))]
        for section in {layout.section_of[provision[0]] for provision in named}:
            sections[section] += _NAMED
        sections += _FROM_PARENT * np.maximum(sections[layout.parent] - sections, 0)
        # A provision that the question names is always given.
        first = [self._in_order(provision, documents)[0] for provision in named]
        scored = [
            (sections[section] - _FURTHER * place, i)
            for section in np.argsort(-sections, kind="stable")[:k]
            if documents.any()
            for place, i in enumerate(self._in_order(layout.documents(section), documents, first)[:k])
        ]
        return list(dict.fromkeys([*first, *(i for _, i in sorted(scored, key=lambda pair: -pair[0]))]))[:k]

    def _evidence(self, query: _Wording) -> tuple[Scores, Scores]:
        """A score for each document, and one for each section."""
        documents = _DOCUMENT * self._matches("documents", query)
        sections = self._prior + self._layout.best(documents)
        sections += _PROFILE * self._matches("profiles", query) + _OUTLINE * self._matches("outlines", query)
        if self._meaning and query.vector is not None:
            nearness = _NEAREST * (self._meaning.documents @ query.vector)
            sections += self._layout.best(nearness) + _CENTRE * (self._meaning.centres @ query.vector)
            documents += nearness
        return documents, sections

    def _matches(self, name: str, query: _Wording) -> Scores:
        """BM25 scores, as shares of the best."""
        own = set(stems(query.text))
        scores = self._keywords.scores(name, own) + _AKIN_WEIGHT * self._keywords.scores(name, set(query.akin) - own)
        return np.asarray(scores / (scores.max() or 1), np.float32)

    def _in_order(self, among: Sequence[int], scores: Scores, first: Sequence[int] = ()) -> list[int]:
        return sorted(among, key=lambda i: (i not in first, -scores[i] - _FIRST * (i == among[0])))


def _named(text: str) -> list[Cite]:
    """The provisions that a question names; a query such as `199A` is one itself."""
    whole = parse_citation(text) if len(text) < 100 else None
    return [whole] if whole else find_citations(text)
