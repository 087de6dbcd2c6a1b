"""A trained baseline as a run like any other."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from lexeval import training
from lexeval._support.files import private_folder
from lexeval.classification.lineage import lineage_of
from lexeval.classification.options import BaselineOptions
from lexeval.classification.run import ClassificationRun
from lexeval.classification.selection import Selection, digest
from lexeval.engine import folder as folders
from lexeval.errors import InputError
from lexeval.models import embeddings
from lexeval.results.answers import CHANCES, SOURCE
from lexeval.results.record import RECORD, Record
from lexeval.results.rows import EXAMPLES, Output, write_rows
from lexeval.tasks import NONE, Task
from lexeval.training.job import CHECKPOINT, FineTuningOptions, Job, Labelled, Predictions
from lexeval.training.rows import Rows, learning_rows


class Training:
    """One baseline on one task. Making it checks all that can be checked without training."""

    def __init__(self, trainer: str, selection: Selection, options: BaselineOptions) -> None:
        self.trainer, self.selection, task = trainer, selection, selection.task
        rows, fine_tuning = _rows(trainer, selection, options), options.to(FineTuningOptions)
        names = {"svm": "TF-IDF + SVM", "embedding": "Label embedding"}
        name = names.get(trainer) or f"{Path(fine_tuning.encoder).name}, fine-tuned"
        own = {"encoder": _encoder_settings(fine_tuning), "embedding": {"embedding": embeddings.DEFAULT}}
        settings = {
            "task": task.name,
            "model": trainer,
            **own.get(trainer, {}),
            "seed": options.seed,
            "labels": digest(map(repr, task.labels)),
            **{
                part: digest(f"{row.id} {row.fingerprint} {row.gold}" for row in examples)
                for part, examples in {"data": selection.examples, "train": rows.train, "tune": rows.validation}.items()
            },
        }
        folder = folders.place(options.out, f"{task.name}-{trainer}", settings)
        self.begun = folders.earlier(folder)
        if self.begun and self.begun.settings != settings:
            raise InputError(f"{folder} holds another run. Choose another --out.")
        lineage = lineage_of(task, options, [*rows.train, *rows.validation])
        self.record = selection.record(name, settings, method="trained", lineage=lineage)
        blind = [replace(example, gold=()) for example in selection.examples]
        self.job = Job(task, blind, rows, options.seed, folder, fine_tuning, options.progress)

    def run(self) -> ClassificationRun:
        """Train, unless the folder has this very run already."""
        folder = self.job.folder
        if isinstance(self.begun, Record) and self.begun.complete:
            return ClassificationRun.read(folder, self.begun)
        # An unfinished run claims its folder, so that its checkpoint is never resumed with other settings.
        private_folder(folder)
        self.record.updated(training={"summary": "Training is unfinished."}).write(folder)
        write_rows(folder, self.selection.rows())
        try:
            predictions = training.predict(self.trainer, self.job)
        except InputError:
            _release(folder)
            raise
        run = folders.save(self._run_of(predictions), folder)
        (folder / CHECKPOINT).unlink(missing_ok=True)
        return run

    def _run_of(self, predictions: Predictions) -> ClassificationRun:
        task, learnt, summary = self.selection.task, self.job.rows, predictions.summary
        if learnt.left_out:
            summary += f" Rows left out for having an evaluated text: {learnt.left_out:,}."
        sizes = {
            "train_rows": len(learnt.train),
            "validation_rows": len(learnt.validation),
            "left_out": learnt.left_out,
        }
        pairs = list(zip(self.selection.rows(), predictions.rows, strict=True))
        outputs: list[Output | None] = [output_of(task, given, row.choices) for row, given in pairs]
        record = self.record.updated(training={"summary": summary, **sizes, **predictions.details})
        return ClassificationRun(record, [replace(row, truncated=given.truncated) for row, given in pairs], [outputs])


def output_of(task: Task, given: Labelled, choices: Sequence[str]) -> Output:
    """What a baseline made of a row, as a model's answer."""
    details: dict[str, Any] = {SOURCE: "the trained baseline"}
    if task.kind == "multi":
        details[CHANCES] = {label.name: chance for label, chance in zip(task.labels, given.chances, strict=True)}
    return Output(", ".join(task.names(given.labels, choices)) or NONE, "ok", given.labels, given.confidence, details)


def learns(trainer: str, kind: str) -> bool:
    """Whether a baseline has any use for labelled rows."""
    return trainer != "embedding" or kind == "multi"


def _rows(trainer: str, selection: Selection, options: BaselineOptions) -> Rows:
    if not learns(trainer, selection.task.kind):
        return Rows()
    try:
        return learning_rows(selection.task, selection.examples, options.data, options.train_data, options.seed)
    except InputError:
        if trainer == "embedding" and options.train_data is None:  # it can do without, and says so
            return Rows()
        raise


def _encoder_settings(fine_tuning: FineTuningOptions) -> dict[str, Any]:
    """A model in a folder is another model once a file in it changes."""
    folder = Path(fine_tuning.encoder).expanduser()
    files = sorted(file for file in folder.glob("*") if file.is_file())
    stamps = digest(f"{file.name} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in files)
    return {**asdict(fine_tuning), "revision": stamps if files else None}


def _release(folder: Path) -> None:
    """Leave nothing of a training that could not start, so that the corrected command can use the folder."""
    if not (folder / CHECKPOINT).exists():
        with suppress(OSError):
            (folder / RECORD).unlink()
            (folder / EXAMPLES).unlink()
            folder.rmdir()
