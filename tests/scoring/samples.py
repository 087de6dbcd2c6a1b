"""Simulated answers whose true scores are known."""

import numpy as np

from lexeval.scoring.arms import Lineup, MeanGap
from lexeval.scoring.metrics import Tallies

RATES = (0.4, 0.2, 0.15, 0.1, 0.1, 0.05)


def draw(rng, n, *accuracies, rates=RATES):
    """Gold with uneven label rates, and for each accuracy a model that otherwise guesses."""
    gold, columns = rng.choice(len(rates), n, p=rates), np.eye(len(rates))
    models = [np.where(rng.random(n) < right, gold, rng.integers(len(rates), size=n)) for right in accuracies]
    return [Tallies(given == gold, columns[gold], columns[given]) for given in models]


def credits(right, wrong):
    return Tallies(np.repeat([1.0, 0.0], [right, wrong]))


def on_one_task(arms, metric, places=None):
    return Lineup({"task": arms}, {"task": metric}, places and {"task": places})


def gap(lineup, first, second, comparisons=1):
    return MeanGap.of(lineup.gaps(first, second)).difference(comparisons)
