"""Run a matcher over many answers: words first, then one batch of embeddings for what is left."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from typing import Protocol

from lexeval.errors import InputError, LexevalWarning, SetupError, unknown
from lexeval.matching.reply import NO_MODEL, UNANSWERED, Match, Paraphrase, Reply
from lexeval.models import embeddings
from lexeval.tasks.task import Task


class Matcher(Protocol):
    """Reads the answers of one task."""

    def read(self, reply: Reply) -> Match | Paraphrase:
        """Return the labels that the answer's words give, or else the phrases to match by embedding."""

    def gold(self, gold: Sequence[int], choices: Sequence[str]) -> tuple[int, ...]:
        """The columns that an answer is scored against."""


VERSIONS = {"strict": 4, "paper": 1}
"""A matcher's version is increased whenever it would read some answer differently."""
MATCHERS = tuple(VERSIONS)
"""Each is a class of that name in a module of that name, imported on first use: compiling its patterns takes time."""


def match(task: Task, replies: Iterable[Reply], matcher: str = "strict", *, embed: bool = True) -> list[Match]:
    """Read the labels that each reply gives.

    Args:
        task: The task whose labels the replies should name.
        replies: The raw answers.
        matcher: `strict` reads an answer as a person would, and `paper` follows the rules of Chalkidis (2023).
        embed: Whether to match paraphrases with the embedding model. It is loaded only if some reply needs it.
    """
    readings = list(map(_matcher(task, matcher).read, replies))
    if not embed:
        return [(reading.found or UNANSWERED) if isinstance(reading, Paraphrase) else reading for reading in readings]
    pending = list(dict.fromkeys(reading for reading in readings if isinstance(reading, Paraphrase)))
    try:
        settled = dict(zip(pending, _nearest(pending), strict=True)) if pending else {}
    except SetupError as error:
        if matcher == "paper":  # without embeddings, it would not reproduce the paper's figures
            raise
        message = (
            f"some answers need the embedding model, which is not available, so they are marked as doubtful: {error}"
        )
        warnings.warn(message, LexevalWarning, stacklevel=2)
        settled = {reading: replace(reading.found or UNANSWERED, rule=NO_MODEL) for reading in pending}
    return [settled[reading] if isinstance(reading, Paraphrase) else reading for reading in readings]


def gold_columns(
    task: Task, gold: Sequence[int], choices: Sequence[str] = (), matcher: str = "strict"
) -> tuple[int, ...]:
    """The columns that a matcher scores against, for an example's gold labels."""
    return _matcher(task, matcher).gold(gold, choices)


def needs_embedding(task: Task, reply: Reply, matcher: str = "strict") -> bool:
    """Whether `match` would load the embedding model for this reply."""
    return isinstance(_matcher(task, matcher).read(reply), Paraphrase)


def preload(task: Task, reply: Reply, matcher: str) -> bool:
    """Return whether this reply needs the embedding model. If so, load it and embed the labels in the background."""
    reading = _matcher(task, matcher).read(reply)
    if not isinstance(reading, Paraphrase):
        return False
    embeddings.preload([text for _, text in reading.options])
    return True


@lru_cache(maxsize=32)
def _matcher(task: Task, name: str) -> Matcher:
    if name not in MATCHERS:
        raise InputError(unknown("matcher", name, MATCHERS))
    matcher: Matcher = getattr(import_module(f"lexeval.matching.{name}"), name.capitalize())(task)
    return matcher


def _nearest(pending: Sequence[Paraphrase]) -> list[Match]:
    """Match each paraphrase to the options whose embeddings are nearest, with one batch for all texts."""
    texts = dict.fromkeys(
        text for paraphrase in pending for text in (*paraphrase.pieces, *(text for _, text in paraphrase.options))
    )
    row = {text: i for i, text in enumerate(texts)}
    vectors = embeddings.embed(list(texts))
    matches = []
    for paraphrase in pending:
        cosines = (
            vectors[[row[text] for text in paraphrase.pieces]]
            @ vectors[[row[text] for _, text in paraphrase.options]].T
        )
        best = [
            (paraphrase.options[int(piece_cosines.argmax())][0], min(float(piece_cosines.max()), 1.0))
            for piece_cosines in cosines
        ]
        matches.append(_settle(paraphrase, best))
    return matches


def _settle(pending: Paraphrase, best: list[tuple[int, float]]) -> Match:
    """Combine the labels that an answer named with the `best` (column, cosine) of each of its other phrases."""
    named = pending.found
    near = [(column, cosine) for column, cosine in best if pending.is_near(column, cosine)]
    labels = {column for column, _ in near}
    if named:
        labels.update(named.labels)
        if len(labels) == len(named.labels):
            return named
    if not near:
        return Match((), "none", max(cosine for _, cosine in best))
    similarity = min(cosine for _, cosine in near)
    return Match(tuple(sorted(labels)), "embedding", similarity, bool(named and named.contradictory))
