"""How often the 95% intervals hold the true score and how wide they are, and how often equal models are told apart.

Run: python benchmarks/statistics_coverage.py [TRIALS [FOLDER]]. Samples are drawn from a large simulated population
and, given the FOLDER of the answers of Chalkidis (2023), from those. The true score is the whole population's.
"""

import sys
from pathlib import Path

import numpy as np

import lexeval
from lexeval._support.display import Table, percent
from lexeval.scoring.measure import differences, measure
from lexeval.scoring.metrics import Tallies, value

METRICS = ("micro_f1", "macro_f1")
SIZES = (10, 50, 200, 1000)
POPULATION = 60_000


def rates_of(task):
    counts = np.array(lexeval.get_task(task).source.train_counts)
    return counts / counts.sum()


def single(rng, rates, skill, gold=None):
    """A model that is right with a chance for each label, and otherwise guesses."""
    gold = rng.choice(len(rates), POPULATION, p=rates) if gold is None else gold
    right = rng.random(len(gold)) < np.broadcast_to(skill, len(rates))[gold]
    given, columns = np.where(right, gold, rng.choice(len(rates), len(gold), p=rates)), np.eye(len(rates))
    return Tallies(given == gold, columns[gold], columns[given])


def multi(rng, rates, recall):
    """Each label is drawn by itself, and is given wrongly as often as it is missed. The last column is None."""
    gold = rng.random((POPULATION, len(rates))) < rates
    given = rng.random(gold.shape) < np.where(gold, recall, rates * (1 - recall))
    gold, given = (np.column_stack([side, ~side.any(1)]).astype(float) for side in (gold, given))
    return Tallies((gold == given).all(1), gold, given)


def populations(rng, folder):
    for name, rates in (
        ("2 labels", np.array([0.5, 0.5])),
        ("SCOTUS", rates_of("scotus")),
        ("LEDGAR", rates_of("ledgar")),
    ):
        yield f"{name}, 40 to 95% right", single(rng, rates, rng.uniform(0.4, 0.95, len(rates)))
        yield f"{name}, 99% right", single(rng, rates, 0.99)
    yield "3 labels, one in 2% of rows", single(rng, np.array([0.7, 0.28, 0.02]), np.array([0.9, 0.85, 0.6]))
    rates = rates_of("ledgar")
    yield "LEDGAR, worse on rare labels", single(rng, rates, np.interp(rates.argsort().argsort(), (0, 99), (0.4, 0.9)))
    for recall in (0.6, 0.97):
        yield f"8 rare labels, any number, {recall:.0%} found", multi(rng, np.geomspace(0.005, 0.04, 8), recall)
    for task in ("ledgar", "unfair_tos") if folder else ():
        table = lexeval.score(task, Path(folder) / f"{task}_zero_shot.jsonl")
        yield f"ChatGPT on {task}", table.marks().tallies


def covered(everyone, n, trials):
    """For each metric: the share covered, the mean width, and the range of 95 in 100 of the samples' scores."""
    rng = np.random.default_rng(n)
    found = [measure(everyone.only(rng.integers(len(everyone), size=n)), METRICS) for _ in range(trials)]
    for metric in METRICS:
        truth, (low, high) = value(everyone, metric), np.transpose([each.intervals[metric] for each in found])
        scatter = np.ptp(np.quantile([truth, *(each.values[metric] for each in found)], [0.025, 0.975]))
        yield from map(percent, (np.mean((low <= truth) & (truth <= high)), np.mean(high - low), scatter))


def told_apart(task, n, trials):
    rng, rates, found = np.random.default_rng(0), rates_of(task), []
    skill = rng.uniform(0.4, 0.95, len(rates))
    for _ in range(trials):
        gold = rng.choice(len(rates), n, p=rates)
        gaps = differences(single(rng, rates, skill, gold), single(rng, rates, skill, gold), METRICS).values()
        found.append([*(gap.p_value < 0.05 for gap in gaps), *(gap.ci[0] <= 0 <= gap.ci[1] for gap in gaps)])
    return [task, f"{n:,}", *map(percent, np.mean(found, 0))]


if __name__ == "__main__":
    trials, folder = int(sys.argv[1]) if sys.argv[1:] else 400, sys.argv[2] if sys.argv[2:] else None
    rows = [
        [name, f"{n:,}", *covered(everyone, n, trials)]
        for name, everyone in populations(np.random.default_rng(2), folder)
        for n in SIZES
    ]
    header = ("Population", "Rows", "Micro covered", "width", "scatter", "Macro covered", "width", "scatter")
    print(Table(f"Percent, over {trials} samples", header, rows).markdown(), flush=True)
    header = ("Label rates", "Rows", "Micro p < 0.05", "Macro p < 0.05", "Micro gap covered", "Macro gap covered")
    rows = [told_apart(task, 200, trials) for task in ("scotus", "ledgar")]
    print(Table(f"Two equally good models, percent of {trials} samples", header, rows).markdown())
