"""The paired differences between runs, each averaged over pairs of runs and then over tasks."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from lexeval.errors import InputError
from lexeval.results.pairing import pair
from lexeval.results.run import Run
from lexeval.scoring.jackknife import Jackknife
from lexeval.scoring.mean_gaps import TextGap, distinct
from lexeval.scoring.metrics import METRICS, paired


class RunGaps:
    """Computes differences in the main metric. A run's own jackknife is reused for every run on the same rows."""

    def __init__(self) -> None:
        self._scores: dict[tuple[Run, str], Jackknife] = {}

    def of_pairs(self, pairs: Iterable[tuple[Run, Run]]) -> list[TextGap]:
        """Return the first run's score minus the second's, for each pair that has rows in common."""
        gaps = [self._between(a, b) for a, b in pairs]
        return [gap for gap in gaps if gap]

    def _between(self, a: Run, b: Run) -> TextGap | None:
        metric = a.main_metric
        if _on_same_rows(a, b):
            return TextGap(self._score(a, metric) - self._score(b, metric), distinct(a.marks().tallies.texts))
        try:
            pairing = pair(a, b)
        except InputError:
            return None
        places_a, places_b = zip(*pairing.places, strict=True)
        ours, theirs = paired(pairing.a.marks().only(places_a).tallies, pairing.b.marks().only(places_b).tallies)
        gap = Jackknife.of(ours, METRICS[metric]) - Jackknife.of(theirs, METRICS[metric])
        return TextGap(gap, distinct(ours.texts))

    def _score(self, run: Run, metric: str) -> Jackknife:
        if (run, metric) not in self._scores:
            self._scores[run, metric] = Jackknife.of(run.marks().tallies, METRICS[metric])
        return self._scores[run, metric]


def _on_same_rows(a: Run, b: Run) -> bool:
    ours, theirs = a.marks(), b.marks()
    same_gold = ours.columns == theirs.columns and ours.golds == theirs.golds
    return same_gold and np.array_equal(ours.tallies.texts, theirs.tallies.texts)
