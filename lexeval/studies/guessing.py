"""A guesser as a run, so that it can be paired with the other arms row by row."""

from __future__ import annotations

from dataclasses import asdict

import numpy as np

from lexeval.classification.run import ClassificationRun
from lexeval.classification.selection import Selection, digest
from lexeval.errors import InputError
from lexeval.results.rows import Output
from lexeval.scoring.chance_baselines import guesses
from lexeval.tasks import NONE


def guessing_run(name: str, selection: Selection, seed: int) -> ClassificationRun:
    """One seeded draw of `random`, `biased` or `majority`. Each task has its own, or their luck would add up."""
    task, rows, counts = selection.task, selection.rows(), selection.counts
    rates = {key: value for key, value in asdict(counts).items() if key != "origin"} if counts else {}
    known = guesses(np.zeros((1, len(task.columns))), multi=task.kind == "multi", **rates)
    if name not in known:
        raise InputError(f"baseline:{name} needs the label rates of {task.name}. Add --train-data FILE, or drop it.")
    chances, rng = known[name].counts().predicted, np.random.default_rng([seed, int(digest([task.name]), 16)])
    outputs: list[Output | None] = []
    for row in rows:
        offered = chances[: len(row.choices or task.labels)]
        if task.kind == "multi":
            labels = np.flatnonzero(rng.random(len(offered)) < offered).tolist()
        else:
            labels = [int(rng.choice(len(offered), p=offered / offered.sum()))] if offered.any() else []
        outputs.append(Output(", ".join(task.names(labels, row.choices)) or NONE, labels=labels))
    data = digest(f"{row.id} {row.fingerprint} {row.gold}" for row in rows)
    settings = {"task": task.name, "model": name, "seed": seed, "data": data, "rates": chances.tolist()}
    summary = {"summary": "A guesser, which never reads the text, drawn once with the seed."}
    record = selection.record(f"baseline:{name}", settings, method="trained", training=summary)
    return ClassificationRun(record, rows, [outputs])
