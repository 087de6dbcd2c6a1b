"""How many labels the small model needs, with random and with picked rows, against the SVM.

    python benchmarks/few_labels.py DATA [--repeats 3]

DATA is a folder with lexglue/ledgar, lexglue/unfair_tos and contracts/cuad_clauses.jsonl. A score is accuracy, or
macro-F1 for UNFAIR-ToS. Each random figure is the mean of several draws.
"""

import argparse
import random
import statistics
import tempfile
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


def report(data: DataSet, repeats: int, further_rounds: list[int]) -> None:
    print(f"\n{data.name}: a pool of {len(data.pool):,} rows, scored on {len(data.test):,}")
    at_once = pick_more(data, [], 200)
    show("small model, 200 rows picked at once", *measure("hybrid", data, at_once))
    picked = pick_more(data, at_once[:100], 100)
    show("small model, 200 rows picked in two rounds", *measure("hybrid", data, picked))
    show("small model, all rows", *measure("hybrid", data, data.pool))
    for size in (400, 600, 200):
        show(f"SVM, {size} random rows", on_random_rows("svm", data, size, repeats))
    show("small model, 200 random rows", on_random_rows("hybrid", data, 200, repeats))
    for size in further_rounds:
        picked = pick_more(data, picked, size - len(picked))
        show(f"small model, {size:,} picked rows", *measure("hybrid", data, picked))
        show(f"small model, {size:,} random rows", on_random_rows("hybrid", data, size, repeats))
    show("SVM, all rows", *measure("svm", data, data.pool))


def show(title: str, score: float, calibration_error: float | None = None) -> None:
    line = f"{title:<44}{score:5.1f}"
    if calibration_error is not None:
        line += f"   calibration error {calibration_error:.1f}"
    print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", action="append", choices=LOADERS)
    arguments = parser.parse_args()
    for name in arguments.only or LOADERS:
        rounds = [500, 1000] if name == "ledgar" else []
        report(LOADERS[name](arguments.data), arguments.repeats, rounds)


if __name__ == "__main__":
    main()
