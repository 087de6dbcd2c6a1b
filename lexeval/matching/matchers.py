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
        """Settle an answer by its words, or say what to embed."""

    def gold(self, gold: Sequence[int], choices: Sequence[str]) -> tuple[int, ...]:
        """The columns that an answer is scored against."""


VERSIONS = {"strict": 4, "paper": 1}
"""Raised whenever a matcher would read some answer differently."""
MATCHERS = tuple(VERSIONS)
"""Each is a class of that name in a module of that name, imported on first use: compiling its patterns takes time."""


def match(task: Task, replies: Iterable[Reply], matcher: str = "strict", *, embed: bool = True) -> list[Match]:
    """The labels that each reply gives. The embedding model is loaded only if some reply needs it and `embed` is on."""
    readings = list(map(_matcher(task, matcher).read, replies))
    if not embed:
        return [(one.found or UNANSWERED) if isinstance(one, Paraphrase) else one for one in readings]
    pending = list(dict.fromkeys(reading for reading in readings if isinstance(reading, Paraphrase)))
    try:
        settled = dict(zip(pending, _nearest(pending), strict=True)) if pending else {}
    except SetupError as error:
        if matcher == "paper":  # its figures are the paper's only with every step
            raise
        unread = f"some answers were read by their words alone, and are marked as doubtful: {error}"
        warnings.warn(unread, LexevalWarning, stacklevel=2)
        settled = {one: replace(one.found or UNANSWERED, rule=NO_MODEL) for one in pending}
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
    """Whether this reply needs the embedding model. If so, it is loaded in the background and given the labels."""
    if isinstance(reading := _matcher(task, matcher).read(reply), Paraphrase):
        embeddings.preload([text for _, text in reading.options])
    return isinstance(reading, Paraphrase)


@lru_cache(maxsize=32)
def _matcher(task: Task, name: str) -> Matcher:
    if name not in MATCHERS:
        raise InputError(unknown("matcher", name, MATCHERS))
    matcher: Matcher = getattr(import_module(f"lexeval.matching.{name}"), name.capitalize())(task)
    return matcher


def _nearest(pending: Sequence[Paraphrase]) -> list[Match]:
    texts = dict.fromkeys(text for one in pending for text in (*one.pieces, *(text for _, text in one.options)))
    row = {text: i for i, text in enumerate(texts)}
    vectors = embeddings.embed(list(texts))
    matches = []
    for one in pending:
        cosines = vectors[[row[text] for text in one.pieces]] @ vectors[[row[text] for _, text in one.options]].T
        best = [(one.options[int(each.argmax())][0], min(float(each.max()), 1.0)) for each in cosines]
        matches.append(_settle(one, best))
    return matches


def _settle(pending: Paraphrase, best: list[tuple[int, float]]) -> Match:
    found = pending.found
    near = [(column, cosine) for column, cosine in best if pending.is_near(column, cosine)]
    labels = {column for column, _ in near}.union(found.labels if found else ())
    if found and len(labels) == len(found.labels):
        return found
    if not near:
        return Match((), "none", max(cosine for _, cosine in best))
    return Match(
        tuple(sorted(labels)), "embedding", min(cosine for _, cosine in near), bool(found and found.contradictory)
    )
