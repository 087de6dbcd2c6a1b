"""Scored answers. They depend only on the raw outputs, so they can be computed again at no cost."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Protocol

from lexeval.matching import Match
from lexeval.results.rows import Output, Row
from lexeval.scoring.measure import Scores, measure
from lexeval.scoring.metrics import Interval, Tallies, applicable, value

UNANSWERED = "(unanswered)"
READER = "reader"
"""The role of a model that reads doubtful answers, and the `rule` of each match that a model settled."""


@dataclass(frozen=True)
class Marks:
    """The scored rows by their `places` in the run. Labels index `columns` or, without any, the row's choices."""

    places: Sequence[int]
    matches: Sequence[Match]
    golds: Sequence[tuple[int, ...]]
    tallies: Tallies
    columns: Sequence[str] = ()

    @cached_property
    def scores(self) -> Scores:
        return measure(self.tallies, applicable("single" if self.columns else "credit"))

    @property
    def right(self) -> list[bool]:
        """For each row, whether it is wholly right."""
        return [credit == 1 for credit in self.tallies.credit.tolist()]

    @property
    def read(self) -> dict[str, int]:
        """How many answers were read in each way."""
        counted = Counter(READER if match.rule == READER else match.method for match in self.matches)
        return {way: counted[way] for way in ("exact", "rule", "embedding", READER, "none")}

    @property
    def doubtful(self) -> list[bool]:
        """For each row, whether its answer may have been misread."""
        return [match.doubtful and match.rule != READER for match in self.matches]

    def doubt_range(self, metric: str) -> Interval:
        """The score if every doubtful answer were wrong, and if every one were right."""
        doubtful = self.doubtful
        tallies = self.tallies
        scores = [value(tallies, metric)]
        for right in (0, 1):
            credit = tallies.credit.copy()
            credit[doubtful] = right
            predicted = None
            if tallies.gold is not None and tallies.predicted is not None:
                predicted = tallies.predicted.copy()
                replacement = tallies.gold if right else predicted * (1 - tallies.gold)
                predicted[doubtful] = replacement[doubtful]
            scores.append(value(replace(tallies, credit=credit, predicted=predicted), metric))
        return min(scores), max(scores)

    def only(self, places: Sequence[int]) -> Marks:
        """Return the marks at these places, in this order. A place that is not scored is skipped."""
        index = {place: i for i, place in enumerate(self.places)}
        kept = [index[place] for place in places if place in index]
        matches, golds = [self.matches[i] for i in kept], [self.golds[i] for i in kept]
        return Marks([self.places[i] for i in kept], matches, golds, self.tallies.only(kept), self.columns)

    def joined(self, other: Marks) -> Marks:
        """Return these marks together with the other ones, in the order of the run's rows."""
        places, tallies = [*self.places, *other.places], self.tallies.joined(other.tallies)
        both = Marks(places, [*self.matches, *other.matches], [*self.golds, *other.golds], tallies, self.columns)
        return both.only(sorted(places))

    def confusions(self) -> Counter[tuple[str, str]]:
        """How often a gold label was missed, and another given wrongly in the same answer."""
        names = self.columns
        pairs: Counter[tuple[str, str]] = Counter()
        if not names:
            return pairs
        for match, gold in zip(self.matches, self.golds, strict=True):
            missed = [names[i] for i in gold if i not in match.labels]
            wrong = [names[i] for i in match.labels if i not in gold] if match.labels else [UNANSWERED]
            pairs.update(product(missed, wrong))
        return pairs


class Scorer(Protocol):
    """Marks the outputs of one suite."""

    @property
    def name(self) -> str:
        """What the tables call it."""

    @property
    def version(self) -> int:
        """Raised whenever the same outputs may get other marks."""

    def doubts(self, row: Row, output: Output) -> bool:
        """Whether a judge, if the run has one, is asked about this output."""

    def score(self, rows: Sequence[Row], outputs: Sequence[Output | None], verdicts: Sequence[Output | None]) -> Marks:
        """The marks of the rows that have an output."""
