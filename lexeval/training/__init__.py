"""Baselines that read the text. Each is a module with `train(job)` and `scorer(weights)`, imported when it is used."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from lexeval._support.extras import require_torch
from lexeval.tasks import Task
from lexeval.training.job import Job, Predictions

if TYPE_CHECKING:
    from lexeval.training.labeller import Labeller

TRAINERS = ("svm", "encoder", "embedding")


def predict(trainer: str, job: Job) -> Predictions:
    """Train one of `TRAINERS`, keep its weights in the job's folder, and label the evaluated rows from those."""
    summary, details = _module(trainer).train(job)
    rows = list(load(job.folder, job.task).label(job.evaluated, progress=job.progress))
    if cut := sum(row.truncated for row in rows):
        summary += f" It reads {details['max_length']:,} tokens, which cuts {cut:,} evaluated documents."
    return Predictions(rows, summary, details)


def load(folder: Path, task: Task) -> Labeller:
    """The baseline that was trained in a run's folder, for a task with the same labels."""
    from lexeval.training import weights
    from lexeval.training.labeller import Labeller

    kept = weights.read(folder, task)
    with weights.naming(folder):
        return Labeller(task, kept.about.rule, _module(kept.about.trainer).scorer(kept))


def _module(trainer: str) -> ModuleType:
    if trainer == "encoder":
        require_torch("a fine-tuned encoder")
    return import_module(f"lexeval.training.{trainer}")
