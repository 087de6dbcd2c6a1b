"""How likely a model found each label, from the log-probabilities of its answer's tokens."""

from __future__ import annotations

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from lexeval.classification.answer_tokens import mentions, tokens_in
from lexeval.models.base import TokenChance

_NOTICEABLE = 0.01
"""A server that gives this much to tokens that the schema forbids, or less to the one that it chose, reports the
probabilities from before the schema was applied."""
_MOST_DOUBT = 0.1
"""How far the tokens that such a server does not list may be able to move a confidence."""


def chance_of(tokens: Sequence[TokenChance], spellings: Iterable[str], others: Sequence[str] = ()) -> float:
    """The chance of the words that first name an answer, or else of the whole reply.

    `others` are the labels that the answer also gives. A token that starts one of them would only change their order.
    """
    first, *rest = _naming(tokens, spellings) or tokens
    return math.prod([_chance(first, others), *(_chance(token, ()) for token in rest)])


def chances_of(tokens: Sequence[TokenChance], names: Sequence[str], chosen: Sequence[str]) -> dict[str, float]:
    """For a multi-label answer: the probability of each chosen label, and of each that nearly took one's place."""
    chances = {name: chance_of(tokens, [name], chosen) for name in chosen}
    not_chosen = [name for name in names if name not in chosen]
    for chosen_name in chosen:
        naming = _naming(tokens, [chosen_name])
        if not naming:
            continue
        top = naming[0].top
        rivals = [rival for rival in top if not _starts(rival, chosen)]
        for name in not_chosen:
            chance = sum(math.exp(min(top[rival], 0)) for rival in rivals if _starts(rival, [name]))
            if chance:
                chances[name] = max(chances.get(name, 0), min(chance, 1))
    return chances


def chances_under_schema(
    tokens: Sequence[TokenChance], names: Sequence[str], chosen: Sequence[str]
) -> dict[str, float] | None:
    """Return the probability of each chosen label and its rivals, for a JSON answer whose schema allows only `names`.

    llama.cpp reports probabilities from before the schema is applied, so a token that the schema forced can have almost
    no probability. Each step is therefore renormalised over the tokens that the schema allows. Another chosen label in
    a label's place would only change their order, so its probability is added to that label's.

    Returns None if the reported tokens are not enough to work out the probabilities.
    """
    chances: dict[str, float] = {}
    for name in chosen:
        in_its_place = _chances_in_place_of(name, tokens, names)
        if in_its_place is None:
            return None
        chances[name] = min(sum(in_its_place.get(each, 0.0) for each in chosen), 1.0)
        for rival, chance in in_its_place.items():
            if rival not in chosen:
                chances[rival] = max(chances.get(rival, 0.0), chance)
    return chances


def _chances_in_place_of(name: str, tokens: Sequence[TokenChance], names: Sequence[str]) -> dict[str, float] | None:
    """Follow the tokens that spell a label until no other label is possible, adding up what each step gave away."""
    text = "".join(token.token for token in tokens)
    closed = {each: json.dumps(each, ensure_ascii=False)[1:] for each in names}  # with the closing quotation mark
    spans = [span for span in mentions(text, [name]) if text.startswith('"', span[1])]
    if not spans:
        return None
    start, end = spans[0]
    before = tokens_in(tokens, (0, start + 1))[:-1]
    lead = text[sum(len(token.token) for token in before) : start]  # the first token may begin before the label
    endings = {each: _bare(lead + closed[each]) for each in names}
    chances: dict[str, float] = defaultdict(float)
    written, reached = "", 1.0
    for token in tokens_in(tokens, (start, end + 1)):
        top = {word: math.exp(min(logprob, 0)) for word, logprob in {**token.top, token.token: token.logprob}.items()}
        possible = {word: _labels_after(_bare(written + word), endings, _bare(lead)) for word in top if word}
        allowed = sum(top[word] for word in possible if possible[word])
        forbidden = sum(top.values()) - allowed
        unlisted = max(1 - sum(top.values()), 0.0)
        is_before_schema = forbidden > _NOTICEABLE or top[token.token] < _NOTICEABLE
        if not allowed or (is_before_schema and reached * unlisted > _MOST_DOUBT * (allowed + unlisted)):
            return None
        going_on = 0.0
        for word, labels in possible.items():
            share = reached * top[word] / (allowed + unlisted)
            if _bare(word) == _bare(token.token) and len(labels) > 1:
                going_on += share
            elif len(labels) == 1:
                chances[labels[0]] += share
        written, reached = written + token.token, going_on
        if not reached:
            break
    return dict(chances)


def _labels_after(written: str, endings: dict[str, str], lead: str) -> list[str]:
    """The labels that can follow from what is written. None do if it has not reached the label yet."""
    if len(written) <= len(lead):
        return []
    return [name for name, ending in endings.items() if ending.startswith(written) or written.startswith(ending)]


def _naming(tokens: Sequence[TokenChance], spellings: Iterable[str]) -> list[TokenChance]:
    spans = mentions("".join(token.token for token in tokens), spellings)
    return tokens_in(tokens, spans[0]) if spans else []


def _chance(token: TokenChance, others: Sequence[str]) -> float:
    """The same word in another letter case is the same answer."""
    tops = {**token.top, token.token: token.logprob}
    same = (logprob for word, logprob in tops.items() if _bare(word) == _bare(token.token) or _starts(word, others))
    return min(sum(math.exp(min(logprob, 0)) for logprob in same), 1.0)


def _starts(word: str, names: Iterable[str]) -> bool:
    return bool(bare := _bare(word)) and any(name.casefold().startswith(bare) for name in names)


def _bare(word: str) -> str:
    return word.strip().casefold()
