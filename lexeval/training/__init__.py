"""Baselines that read the text. Each is a module with `train(job)` and `scorer(weights)`, imported when it is used."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from lexeval._support.extras import require_torch
from lexeval._support.local_paths import map_strings, without_folders
from lexeval.tasks import Task
from lexeval.training.job import TrainingJob

if TYPE_CHECKING:
    from lexeval.training.labeller import Labeller

TRAINERS = ("svm", "encoder", "embedding", "hybrid")


def train(trainer: str, job: TrainingJob) -> dict[str, Any]:
    """Train one of `TRAINERS`, and keep its weights in the job's folder.

    Returns:
        A sentence on how it was trained, under `summary`, and the facts behind that sentence.
    """
    summary, details = _module(trainer).train(job)
    rows = job.rows
    summary += rows.left_out_note
    sizes = {"train_rows": len(rows.train), "validation_rows": len(rows.validation), "left_out": rows.left_out}
    return dict(map_strings(without_folders, {"summary": summary, **sizes, **details}))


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
