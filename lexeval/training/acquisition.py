"""Choose the unlabelled texts that would teach the small model most.

The chosen texts are as similar as possible to the texts that the model is uncertain about (facility location). They
come from a shortlist, so that only the shortlist is embedded, and memory does not grow with the corpus.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import norm

from lexeval.scoring.metrics import Matrix, matrix
from lexeval.tasks import Example
from lexeval.tasks.examples import Scheme
from lexeval.training import features, hybrid
from lexeval.training.features import CHARACTERS, EMBEDDING, WORDS, Views
from lexeval.training.ridge import Floats

RANDOM_CANDIDATES = 3000
_SEARCHED_CANDIDATES = 1000
_MOST_FOR_A_LABEL = 30
_BATCH = 500
_SHARES = {WORDS: 0.35, CHARACTERS: 0.35, EMBEDDING: 0.3}
_PREDICTION_SHARE = 0.3
"""How much of two texts' similarity comes from the model's giving them the same labels."""
_NEAR_DUPLICATE = 0.9
"""The cosine of two texts' character n-grams, from which they count as the same text with small changes."""
_ROWS_FOR_EACH_NEW_LABEL = 2
"""At most one pick in this many goes to a label that has no example yet."""


@dataclass(frozen=True, slots=True)
class Suggestion:
    """A text to label, and the labels that the current model gives it."""

    example: Example
    guess: tuple[int, ...]


def search_by_label(
    task: Scheme, corpus: Iterable[Example], sample: Sequence[Example], labelled: Sequence[Example]
) -> list[Example]:
    """The texts whose words best match each label's name and labelled rows. A random sample would miss a rare label.

    Args:
        task: The labels.
        corpus: All the unlabelled texts. They are read once, a batch at a time.
        sample: A random sample of them, which shows how common each word is.
        labelled: The rows that have a label already.
    """
    label_texts = [hybrid.label_text(label) for label in task.labels]
    known = [*label_texts, *(row.text for row in labelled)]
    vocabularies, views = features.fit_ngrams([*known, *(row.text for row in sample)], [WORDS])
    targets = matrix([row.gold for row in labelled], len(label_texts))
    queries = views[WORDS][: len(label_texts)]
    if labelled:
        means = sparse.csr_matrix((targets / targets.sum(axis=0).clip(1)).T)
        queries = queries + means @ views[WORDS][len(label_texts) : len(known)]

    kept_for_each = min(max(_SEARCHED_CANDIDATES // len(label_texts), 1), _MOST_FOR_A_LABEL)
    best: list[Example] = []
    scores = np.zeros((0, len(label_texts)))
    rows = iter(corpus)
    while batch := list(islice(rows, _BATCH)):
        # Copies of one text must not take all of a label's places.
        kept_texts = {row.identity for row in best}
        new = [row for identity, row in {row.identity: row for row in batch}.items() if identity not in kept_texts]
        if not new:
            continue
        words = features.ngram_views(vocabularies, [row.text for row in new])[WORDS]
        best += new
        scores = np.vstack([scores, (words @ queries.T).toarray()])
        top = np.argsort(-scores, axis=0, kind="stable")[:kept_for_each]
        kept = np.unique(top[np.take_along_axis(scores, top, axis=0) > 0])
        best, scores = [best[place] for place in kept], scores[kept]
    return best


def most_useful(
    task: Scheme,
    candidates: Sequence[Example],
    labelled: Sequence[Example],
    n: int,
    *,
    seed: int = 0,
    progress: bool = False,
) -> list[Suggestion]:
    """Up to `n` candidates, the most useful first. None is a near-duplicate of another, or of a labelled row."""
    if not candidates:
        return []
    texts = [row.text for row in candidates]
    vocabularies, views = features.fit_ngrams([*texts, *(row.text for row in labelled)])
    views = {view: views[view][: len(texts)] for view in vocabularies}
    views[EMBEDDING] = features.embedding_view(texts, progress=progress)
    model = hybrid.fit(task, labelled, seed=seed, progress=progress).model
    log_odds = model.log_odds(candidates)
    chances = model.rule.chances(log_odds)

    profiles = _profiles(chances)
    similarity, is_copy = _compare(views, views, profiles, profiles)
    coverage = np.zeros(len(texts), np.float32)
    is_excluded = np.zeros(len(texts), bool)
    for start in range(0, len(labelled), _BATCH):
        batch = labelled[start : start + _BATCH]
        batch_views = features.ngram_views(vocabularies, [row.text for row in batch])
        batch_views[EMBEDDING] = features.embedding_view([row.text for row in batch], progress=progress)
        to_batch, copies_batch = _compare(views, batch_views, profiles, _profiles(model.probabilities(batch)))
        coverage = np.maximum(coverage, to_batch.max(axis=1))
        is_excluded |= copies_batch.any(axis=1)

    weights = _uncertainty(chances, several=model.rule.several, has_labels=bool(labelled))
    first = _examples_of_new_labels(np.where(is_excluded[:, None], 0, chances), labelled)
    chosen = _cover(similarity, coverage, weights, is_copy, is_excluded, first[: n // _ROWS_FOR_EACH_NEW_LABEL], n)
    guesses = model.rule.given(log_odds)
    return [Suggestion(candidates[place], tuple(np.flatnonzero(guesses[place]).tolist())) for place in chosen]


def _profiles(chances: Matrix) -> Floats:
    """Unit vectors that are close for texts with similar predictions."""
    return np.asarray(np.sqrt(chances / chances.sum(axis=1, keepdims=True)), np.float32)


def _compare(first: Views, second: Views, first_profiles: Floats, second_profiles: Floats) -> tuple[Floats, Matrix]:
    """Return the similarity of each pair of texts, and whether they are near-duplicates."""
    characters = features.similarities(first[CHARACTERS], second[CHARACTERS])
    similarity = _SHARES[CHARACTERS] * characters
    for view in (WORDS, EMBEDDING):
        similarity += _SHARES[view] * features.similarities(first[view], second[view])
    similarity *= 1 - _PREDICTION_SHARE
    similarity += _PREDICTION_SHARE * first_profiles @ second_profiles.T
    # A vector lacks the n-grams that are outside the vocabulary, so it may be shorter than 1.
    lengths = np.outer(norm(first[CHARACTERS], axis=1), norm(second[CHARACTERS], axis=1))
    return similarity, characters > _NEAR_DUPLICATE * lengths


def _uncertainty(chances: Matrix, *, several: bool, has_labels: bool) -> Floats:
    """How much it matters that each text has a similar labelled text."""
    if several:
        return np.asarray((chances * (1 - chances)).sum(axis=1) ** 2, np.float32)
    if not has_labels:
        return np.ones(len(chances), np.float32)
    second, best = np.sort(chances, axis=1)[:, -2:].T
    return np.asarray((1 - best + second) ** 2, np.float32)


def _examples_of_new_labels(chances: Matrix, labelled: Sequence[Example]) -> list[int]:
    """For each label with no labelled row, its most likely text, if that label is also the text's best guess."""
    seen = {label for row in labelled for label in row.gold}
    places = []
    for label in np.argsort(-chances.max(axis=0), kind="stable"):
        place = int(chances[:, label].argmax())
        if label not in seen and chances[place].argmax() == label:
            places.append(place)
    return places


def _cover(
    similarity: Floats,
    coverage: Floats,
    weights: Floats,
    is_copy: Matrix,
    is_excluded: Matrix,
    first: Sequence[int],
    n: int,
) -> list[int]:
    """Take the texts in `first`, and then always the one that adds the most weighted coverage.

    A text's gain can only fall as others are taken, so it is computed again only when it reaches the top of the queue.
    """

    def gain(place: int) -> float:
        return np.inf if place in first else float((similarity[place] - coverage).clip(0) @ weights)

    queue = [(-gain(place), place) for place in range(len(similarity))]
    heapq.heapify(queue)
    chosen: list[int] = []
    while queue and len(chosen) < n:
        _, place = heapq.heappop(queue)
        if is_excluded[place]:
            continue
        current = gain(place)
        if queue and current < -queue[0][0]:
            heapq.heappush(queue, (-current, place))
            continue
        chosen.append(place)
        coverage = np.maximum(coverage, similarity[place])
        is_excluded = is_excluded | is_copy[place]
    return chosen
