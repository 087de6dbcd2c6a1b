"""Rank a request's candidates by calibrated likelihood."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from lexeval.errors import RequestError
from lexeval.models.base import Completion, Usage
from lexeval.models.local.encoder import Encoder, Tokens
from lexeval.models.local.network import PLAIN_TRANSFORMERS
from lexeval.models.local.tree import Node, PlainReader, TreeReader
from lexeval.models.ranking import Cue, Ranking

Scores = NDArray[np.float64]
Paths = list[list[list[Node]]]
"""The nodes of each spelling, after each cue."""
_NEVER = -1e9


@dataclass(frozen=True, slots=True)
class Tokenised:
    """A ranking as tokens: the prompt's parts, then for each cue its own tokens and its spellings'."""

    parts: list[Tokens]
    cues: list[Tokens]
    spellings: list[list[Tokens]]

    @property
    def length(self) -> int:
        """The tokens along the longest branch."""
        branches = (len(cue) + max(map(len, each)) for cue, each in zip(self.cues, self.spellings, strict=True))
        return sum(map(len, self.parts)) + max(branches)


class Ranker:
    """Ranks one example at a time, so that no score depends on another row."""

    def __init__(self, network: Any, encoder: Encoder, context_limit: int) -> None:
        self._encoder, self._context_limit = encoder, context_limit
        self._plain = PlainReader(network)
        reader = TreeReader if network.config.model_type in PLAIN_TRANSFORMERS else PlainReader
        # Calibration has its own reader, so that it does not push the demonstrations out of the other's cache.
        self._reader, self._calibrator = reader(network), reader(network)
        # A tree's mask would take the place of a sliding window's.
        self._tree_limit = getattr(network.config, "sliding_window", None) or context_limit
        self._spell = lru_cache(16_384)(encoder.continuation)
        self._baseline = lru_cache(16)(self._calibrate)

    def complete(self, ranking: Ranking) -> Completion:
        """The best candidates, or `too_long` if the prompt passes the model's context."""
        plans = [self._plan(ranking), *self._longest_stand_in(ranking)]
        if any(plan.length > self._context_limit for plan in plans):
            return Completion("", "too_long")
        usage = Usage(sum(map(len, plans[0].parts)) + len(plans[0].cues[0]))
        scores = self.scores(ranking)
        return Completion(ranking.answer(scores), usage=usage, finish_reason="ranked", chances=chances(ranking, scores))

    def scores(self, ranking: Ranking) -> list[float]:
        """Each candidate's score; minus infinity for one that was pruned."""
        first_baseline, baseline = self._baseline(replace(ranking, text="", demos=""))
        reader, paths = self._begin(ranking, self._reader)
        kept = np.ones(len(ranking.candidates), dtype=bool)
        if ranking.beam is not None and len(kept) > ranking.beam:
            reader.read(path[0] for cue in paths for path in cue)
            rough = _pool(ranking, _firsts(paths) - first_baseline)
            # Candidates that open alike tie here, so a tie takes one place.
            kept = rough >= np.unique(rough)[-ranking.beam :][0]
            kept |= [not candidate.spellings for candidate in ranking.candidates]
        wanted = np.flatnonzero(np.repeat(kept, [len(candidate.spellings) for candidate in ranking.candidates]))
        reader.read(cue[i][-1] for cue in paths for i in wanted)
        return [*map(float, np.where(kept, _pool(ranking, _totals(paths) - baseline), -np.inf))]

    def _calibrate(self, ranking: Ranking) -> tuple[Scores | float, Scores | float]:
        """What is taken off each spelling's log-likelihood: that of its first token, and that of all of it."""
        if not ranking.calibration:
            return 0.0, 0.0
        firsts, totals = [], []
        for text in ranking.calibration:
            reader, paths = self._begin(replace(ranking, text=text), self._calibrator)
            reader.read(path[-1] for cue in paths for path in cue)
            firsts.append(_firsts(paths))
            totals.append(_totals(paths))
        return ranking.weight * np.mean(firsts, axis=0), ranking.weight * np.mean(totals, axis=0)

    def _longest_stand_in(self, ranking: Ranking) -> list[Tokenised]:
        return [self._plan(replace(ranking, text=text, demos="")) for text in sorted(ranking.calibration, key=len)[-1:]]

    def _begin(self, ranking: Ranking, reader: PlainReader) -> tuple[PlainReader, Paths]:
        plan = self._plan(ranking)
        reader = reader if plan.length <= self._tree_limit else self._plain
        root = reader.begin(plan.parts)
        ends = [[root, *root.path(cue)][-1] for cue in plan.cues]
        return reader, [list(map(end.path, each)) for end, each in zip(ends, plan.spellings, strict=True)]

    def _plan(self, ranking: Ranking) -> Tokenised:
        """Tokenise each cue's prompt whole, as the model learnt to read text, and only then split it."""
        encode, shown = self._encoder.plain, ranking.instructions + ranking.demos
        wholes = [encode(shown + ranking.text + cue.before.rstrip(" ")) for cue in ranking.cues]
        trunk = wholes[0][: _shared(*wholes)]
        if not trunk:
            raise RequestError("there is no text to rank the labels after. Give the row its text.")
        ends = [_shared(encode(start), trunk[:-1]) if start else 0 for start in (ranking.instructions, shown)]
        parts = [trunk[start:end] for start, end in pairwise([0, ends[0], max(ends), len(trunk)])]
        cues = [whole[len(trunk) :] for whole in wholes]
        spellings = [self._spellings(ranking, cue) for cue in ranking.cues]
        return Tokenised(parts, cues, spellings)

    def _spellings(self, ranking: Ranking, cue: Cue) -> list[Tokens]:
        space = " " if cue.before.endswith(" ") else ""  # a space belongs to the word after it
        return [self._spell(space + word + cue.after) for each in ranking.candidates for word in each.spellings]


def chances(ranking: Ranking, scores: Sequence[float]) -> dict[str, float]:
    """The probability of each candidate that was not pruned.

    Where one is the answer, these sum to 1. Where several may be, each has its own, which passes a half if it is given.
    """
    own, alone = np.array(scores), np.array([candidate.alone for candidate in ranking.candidates])
    if ranking.margin is None:
        shares = softmax(own)
    else:
        *_, second, best = np.sort([_NEVER, _NEVER, *own[~alone]])
        lead = best - own[alone].max(initial=_NEVER)
        rival = np.where(own == best, second, best)
        shares = expit(np.where(alone, own - best, np.minimum(own - rival + ranking.margin, lead)))
    ranked = sorted(zip(ranking.candidates, map(float, shares), strict=True), key=lambda pair: pair[1])
    return {candidate.answer: share for candidate, share in ranked if share}


def _shared(*texts: Tokens) -> int:
    return sum(1 for _ in takewhile(lambda tokens: len(set(tokens)) == 1, zip(*texts, strict=False)))


def _firsts(paths: Paths) -> Scores:
    return np.array([[path[0].log_prob for path in cue] for cue in paths])


def _totals(paths: Paths) -> Scores:
    totals = []
    for cue in paths:
        totals.append([sum(node.log_prob for node in path) for path in cue])
    return np.array(totals)


def _pool(ranking: Ranking, scores: Scores) -> Scores:
    """From a score for each cue and spelling to one for each candidate."""
    if np.isnan(scores).any():
        raise RequestError("the model's likelihoods are not numbers. Try LEXEVAL_PRECISION=float32.")
    ends = np.cumsum([len(candidate.spellings) for candidate in ranking.candidates[:-1]], dtype=int)
    best = [own.max(axis=1).mean() if own.size else 0.0 for own in np.split(scores, ends, axis=1)]
    return np.array([score + candidate.bonus for score, candidate in zip(best, ranking.candidates, strict=True)])
