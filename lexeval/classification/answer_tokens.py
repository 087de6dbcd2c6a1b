"""Find the tokens with which a model gave its answer, among all those that it wrote.

A server reports log-probabilities for the reasoning too, and a model may mention a label long before it chooses one.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import accumulate

from lexeval.models.base import TokenChance
from lexeval.models.reasoning import answer_start

Span = tuple[int, int]
Reader = Callable[[str], Collection[str]]
"""Gives the names of the labels that a reply plainly chooses."""

_WORD = re.compile(r"[^\W_]+")
_SPECIAL_TOKEN = re.compile(r"<[^<>]{1,40}>|\[[/A-Z_ ]{1,40}\]")
_MOST_MENTIONS = 20
"""Each mention that is tried costs one more reading of the reply."""
_MOST_WORDS = 3
"""An answer that names no label, such as "Option 2", is taken whole only up to this length."""


def answer_tokens(
    tokens: Sequence[TokenChance], reply: str, spellings: Mapping[str, Sequence[str]], read: Reader
) -> list[TokenChance]:
    """The tokens from the place where the reply gives its labels to its end. Empty if that place is not clear.

    `spellings` has the ways to write each label that was offered, such as its name and its letter.
    """
    answer = reply[answer_start(reply) :].strip()
    written = "".join(token.token for token in tokens)
    after_reasoning = answer_start(written)
    offset = written.rfind(answer, after_reasoning)
    if offset < 0:
        # A token can hold part of a character. The tokens then do not spell the answer, but are still all of it.
        rest = tokens_in(tokens, (after_reasoning, len(written)))
        is_bare = any(answer in each for each in spellings.values())
        return rest if is_bare and not answer.isascii() and len(rest) <= len(answer.encode()) + 1 else []
    end = offset + len(answer)
    if not answer.startswith("{") and _WORD.search(_SPECIAL_TOKEN.sub("", written[end:])):
        return []  # More words follow, so these are the tokens of reasoning that the server took out of the reply.
    start = _start_of_labels(answer, spellings, read)
    return [] if start is None else tokens_in(tokens, (offset + start, end))


def mentions(text: str, spellings: Iterable[str]) -> list[Span]:
    """Where a text has any of these as whole words. The letter A is not the word a, so one letter keeps its case."""
    words = [f"(?i:{re.escape(each)})" if len(each) > 1 else re.escape(each) for each in spellings if each]
    return [match.span() for match in re.finditer(rf"(?<![^\W_])(?:{'|'.join(words)})(?![^\W_])", text)]


def tokens_in(tokens: Sequence[TokenChance], span: Span) -> list[TokenChance]:
    """The tokens that write any part of a span of their joined text."""
    ends = accumulate(len(token.token) for token in tokens)
    pairs = zip(tokens, ends, strict=True)
    return [token for token, end in pairs if end > span[0] and end - len(token.token) < span[1]]


def _start_of_labels(answer: str, spellings: Mapping[str, Sequence[str]], read: Reader) -> int | None:
    chosen = read(answer)
    starts = []
    for name in chosen:
        spans = _joined(answer, mentions(answer, spellings[name]))
        if not spans and len(_WORD.findall(answer)) <= _MOST_WORDS and not answer.startswith("{"):
            return 0
        others = [each for other, each in spellings.items() if other not in chosen]
        span = _deciding_mention(answer, spans, spellings[name], others[0] if others else (), read)
        if span is None:
            return None
        starts.append(span[0])
    return min(starts, default=None)


def _joined(answer: str, spans: Sequence[Span]) -> list[Span]:
    """An option's letter with its text, as in "B. The rent", is one mention."""
    joined: list[Span] = []
    for start, end in spans:
        if joined and joined[-1][1] - joined[-1][0] == 1 and not _WORD.search(answer, joined[-1][1], start):
            joined[-1] = (joined[-1][0], end)
        else:
            joined.append((start, end))
    return joined


def _deciding_mention(
    answer: str, spans: Sequence[Span], own: Sequence[str], other: Sequence[str], read: Reader
) -> Span | None:
    """The mention that the matcher took for the answer: with an `other` label in its place, it reads that one."""
    if len(spans) == 1:
        start, end = spans[0]
        return None if own[0] in read(answer[:start] + answer[end:]) else spans[0]
    if other:
        for start, end in reversed(spans[-_MOST_MENTIONS:]):
            replacement = other[-1] if end - start == 1 and other[-1] else other[0]
            if other[0] in read(answer[:start] + replacement + answer[end:]):
                return start, end
    if spans:
        # A label that stands alone at the start is the answer, and the rest explains it.
        start, end = spans[0]
        if not _WORD.search(answer, 0, start) and re.match(r"[*_\"' ]*[.\n]", answer[end:]):
            return start, end
    return None
