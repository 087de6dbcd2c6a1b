"""Time and memory of the small model on 60,000 rows, and of picking 200 of 100,000.

    python benchmarks/few_labels_scale.py DATA train
    python benchmarks/few_labels_scale.py DATA pick

Each text joins the halves of two LEDGAR clauses of one label. Random vectors stand in for the embeddings, whose time
grows with the number of tokens and would hide everything else. It needs Linux, for the peak memory.
"""

import random
import resource
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from few_labels_data import DataSet, ledgar

import lexeval
from lexeval.tasks import Example
from lexeval.training import features, hybrid


def random_vectors(texts: list[str], progress: bool = False) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((len(texts), 384), np.float32) / 384**0.5


def spliced(data: DataSet, count: int) -> list[Example]:
    generator = random.Random(0)
    by_label = defaultdict(list)
    for row in data.pool:
        by_label[row.gold].append(row.text)
    rows = []
    for number, row in enumerate(generator.choices(data.pool, k=count)):
        other = generator.choice(by_label[row.gold])
        rows.append(Example(number, f"{number}. {row.text[: len(row.text) // 2]} {other[len(other) // 2 :]}", row.gold))
    return rows


def main() -> None:
    data, job = ledgar(Path(sys.argv[1])), sys.argv[2]
    features.embedding_view = random_vectors
    rows = spliced(data, 60_000 if job == "train" else 100_000)
    start = time.process_time()
    if job == "train":
        print(hybrid.fit(data.task, rows).setting)
    else:
        lexeval.pick([row.text for row in rows], like="ledgar", n=200, purpose="training")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{job}, {len(rows):,} rows: {time.process_time() - start:.0f} CPU seconds, peak memory {peak:.1f} GB")


if __name__ == "__main__":
    main()
