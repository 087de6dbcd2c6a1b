"""How many labels the small model needs, with random and with picked rows, against the SVM.

    python benchmarks/few_labels.py DATA [--repeats 3]

DATA is a folder with lexglue/ledgar, lexglue/unfair_tos and contracts/cuad_clauses.jsonl. A score is accuracy, or
macro-F1 for UNFAIR-ToS. Each random figure is the mean of several draws.
"""

import argparse
import random
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from few_labels_data import DataSet, cuad, ledgar, unfair_tos
from sklearn.metrics import f1_score

from lexeval import training
from lexeval.scoring.metrics import matrix
from lexeval.tasks import Example
from lexeval.training import acquisition
from lexeval.training.job import TrainingJob
from lexeval.training.rows import Rows

LOADERS = {"ledgar": ledgar, "cuad": cuad, "unfair_tos": unfair_tos}


def measure(trainer: str, data: DataSet, rows: list[Example]) -> tuple[float, float]:
    """Train as `--train-data` does. Return the score, and the calibration error over ten bins, in percent."""
    shuffled = random.Random(0).sample(rows, len(rows))
    fifth = len(rows) // 5
    with tempfile.TemporaryDirectory() as folder:
        job = TrainingJob(data.task, Rows(shuffled[fifth:], shuffled[:fifth], held_out=True), 42, Path(folder))
        training.train(trainer, replace(job, progress=False))
        decisions = list(training.load(job.folder, data.task).label(data.test))

    is_right = np.array([set(each.labels) == set(row.gold) for each, row in zip(decisions, data.test, strict=True)])
    confidences = np.array([each.confidence for each in decisions])
    bins = (10 * confidences).astype(int).clip(max=9)
    error = 100 * np.abs(np.bincount(bins, confidences - is_right)).sum() / len(bins)
    if data.task.kind != "multi":
        return 100 * is_right.mean(), error
    none, columns = [len(data.task.labels)], len(data.task.columns)
    gold = matrix([row.gold or none for row in data.test], columns)
    predicted = matrix([each.labels or none for each in decisions], columns)
    return 100 * f1_score(gold, predicted, average="macro", zero_division=0), error


def on_random_rows(trainer: str, data: DataSet, size: int, repeats: int) -> float:
    draws = [random.Random(seed).sample(data.pool, size) for seed in range(repeats)]
    return statistics.mean(measure(trainer, data, rows)[0] for rows in draws)


def pick_more(data: DataSet, labelled: list[Example], n: int) -> list[Example]:
    """One round of `pick --for training`, in which the pool's gold labels stand in for the reviewer."""
    known = {row.identity for row in labelled}
    unlabelled = {row.identity: row for row in data.pool if row.identity not in known}
    candidates = [replace(row, gold=()) for row in unlabelled.values()]
    suggestions = acquisition.most_useful(data.task, candidates, labelled, n)
    return labelled + [unlabelled[each.example.identity] for each in suggestions]


def report(data: DataSet, repeats: int, rounds: list[int]) -> None:
    print(f"\n{data.name}: a pool of {len(data.pool):,} rows, scored on {len(data.test):,}")
    at_once = pick_more(data, [], 200)
    print(f"200 rows picked at once: {measure('hybrid', data, at_once)[0]:.1f}")
    for size in (400, 600):
        print(f"SVM on {size} random rows: {on_random_rows('svm', data, size, repeats):.1f}")

    print("| Labels | SVM, random rows | Small model, random rows | Small model, picked rows | Calibration error |")
    picked = at_once[:100]
    for size in rounds:
        picked = pick_more(data, picked, size - len(picked))
        svm, small = (on_random_rows(trainer, data, size, repeats) for trainer in ("svm", "hybrid"))
        score, error = measure("hybrid", data, picked)
        print(f"| {size:,} | {svm:.1f} | {small:.1f} | {score:.1f} | {error:.1f} |", flush=True)

    results = {}
    for trainer in ("svm", "hybrid"):
        start = time.process_time()
        results[trainer] = (*measure(trainer, data, data.pool), time.process_time() - start)
    svm, small = results["svm"], results["hybrid"]
    print(f"| {len(data.pool):,} | {svm[0]:.1f} | {small[0]:.1f} | | {small[1]:.1f} |")
    print(f"CPU seconds to train on all rows and predict: SVM {svm[2]:.1f}, small model {small[2]:.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", action="append", choices=LOADERS)
    arguments = parser.parse_args()
    for name in arguments.only or LOADERS:
        rounds = [200, 500, 1000] if name == "ledgar" else [200]
        report(LOADERS[name](arguments.data), arguments.repeats, rounds)


if __name__ == "__main__":
    main()
