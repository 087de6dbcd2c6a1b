"""How often the guarantee of --target-accuracy fails, and how often corrected label shares hold the true ones.

Run: python benchmarks/confidence_threshold.py [FILE], where FILE is a CSV of `label` (0 or 1) and `proxy_score` (a
model's probability of 1), such as BARGAIN's court_opinion.csv. Each draw is judged on all the rows that it is from.
"""

import csv
import sys
from pathlib import Path

import numpy as np

from lexeval._support.display import Table, percent
from lexeval.scoring.curves import coverage_curve
from lexeval.scoring.metrics import Tallies
from lexeval.scoring.shares import label_shares
from lexeval.scoring.threshold import find_threshold

DRAWS, ROWS = 1000, 300


def opinions(path):
    """The gold, the model's answers and its confidences."""
    rows = csv.DictReader(Path(path).read_text("utf-8").splitlines())
    gold, score = np.transpose([(float(row["label"]), float(row["proxy_score"])) for row in rows])
    return gold.astype(int), (score > 0.5).astype(int), np.maximum(score, 1 - score)


def draws(n, size=ROWS):
    return (np.random.default_rng(seed).choice(n, size, replace=False) for seed in range(DRAWS))


def guarantee(name, confidence, right, target=0.9, size=ROWS, copies=1):
    """One row of the table. `copies` is the number of copies of each of the `size` texts that are drawn."""
    whole = coverage_curve(confidence, right)
    accuracies, coverages = whole.accuracy, whole.coverage
    failed, coverage = np.zeros((2, DRAWS))
    for draw, texts in enumerate(draws(len(right), size)):
        rows = np.repeat(texts, copies)
        threshold = find_threshold(confidence[rows], right[rows], target, rows).value
        if threshold is not None:
            level = np.searchsorted(-whole.thresholds, -threshold)
            failed[draw] = accuracies[level] < target - 1e-9
            coverage[draw] = coverages[level]
    best = coverages[accuracies >= target].max(initial=0)
    figures = target, failed.mean(), coverage.mean(), np.mean(coverage >= 0.5), best
    return [name, str(size), *map(percent, figures)]


def simulated():
    rng = np.random.default_rng(0)
    rank, luck = rng.random((2, 200_000))
    chance = 0.5 + 0.5 * np.sqrt(rank)
    yield guarantee("Calibrated", chance, luck < chance)
    yield guarantee("Share of five votes", rng.binomial(5, chance) / 5, luck < chance)
    yield guarantee("The top 5% err more", rank, luck < np.select([rank > 0.95, rank > 0.3], [0.85, 0.97], 0.6))
    yield guarantee("The top 75% are 97% right, the rest 65%", rank, luck < np.where(rank > 0.25, 0.97, 0.65), size=160)
    # These cases are the hardest, since every threshold is wrong, and only just.
    just_under = luck < 0.897
    yield guarantee("89.7% right at any confidence", rank, just_under)
    yield guarantee("The same, 5 copies of each text", rank, just_under, size=60, copies=5)
    yield guarantee("The same, 1 to 100 copies", rank, just_under, size=100, copies=100 // np.arange(1, 101))
    yield guarantee("The top 60% are 99% right, the rest 76%", rank, luck < np.where(rank > 0.4, 0.99, 0.76))


def shares(gold, given):
    corpus = Tallies.of_labels(gold[:, None], given[:, None], 2)
    counts, truth = corpus.predicted.sum(0), gold.mean()
    found = [label_shares(corpus.only(rows), "01", counts, len(gold))[1] for rows in draws(len(gold))]
    low, high = np.transpose([share.ci for share in found])
    figures = truth, given.mean(), np.mean([share.value for share in found]), np.mean((low <= truth) & (truth <= high))
    header = ("True share", "The model's", "Corrected, mean", "Covered", "Width")
    return Table(
        "The share of label 1, in percent", header, [list(map(percent, (*figures, np.mean(high - low))))], left=0
    )


if __name__ == "__main__":
    rows = []
    if sys.argv[1:]:
        gold, given, confidence = opinions(sys.argv[1])
        rows = [guarantee("Real", confidence, given == gold, target) for target in (0.85, 0.9, 0.95)]
        print(shares(gold, given).markdown())
    header = ("Confidences", "Texts", "Target", "Guarantee fails", "Coverage", "Covers half", "Best possible")
    print(Table(f"Percent, over {DRAWS:,} draws", header, [*rows, *simulated()]).markdown())
