"""From a name such as `baseline:svm` to a model for one task, with the rows that it may learn from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexeval.classification.confidence import ESCALATION
from lexeval.classification.learning import LEARNER
from lexeval.classification.selection import digest
from lexeval.engine.experiment import PricedModel
from lexeval.errors import InputError, unknown
from lexeval.models import embeddings
from lexeval.models.base import Completion, Request
from lexeval.models.resolve import BASELINE_PREFIX, is_baseline
from lexeval.tasks import Example, Task
from lexeval.tasks.own import UserData
from lexeval.tasks.selection import label_counts
from lexeval.training import TRAINERS
from lexeval.training.baseline import BaselineModel, ChanceBaseline, TrainedBaseline
from lexeval.training.job import FineTuningOptions, TrainingJob
from lexeval.training.learner import Learner
from lexeval.training.rows import Rows, learning_rows

if TYPE_CHECKING:
    from lexeval.classification.options import EvalOptions, RowOptions
    from lexeval.results.record import Record

CHANCE_BASELINES = ("random", "biased", "majority")
USUAL_ROWS = 1000
EVALUATED_SHARE = 0.25
"""The share of a user's file that is evaluated by default, if the same file has to supply the training rows."""
_IDENTITY = (
    *("model", "embedding", *vars(FineTuningOptions()), "revision"),
    *("seed", "labels", "train", "tune", "train_rows", "rates"),
)
"""The settings of a run that may belong to its baseline."""
_SETTING_OF_ROLE = {ESCALATION: "escalate_to", LEARNER: "learn"}


class NamedBaseline(BaselineModel):
    """A baseline that has no task yet. `for_task` replaces it before anything is asked."""

    def __init__(self, kind: str) -> None:
        super().__init__(kind, {"model": kind})

    async def complete(self, request: Request) -> Completion:
        raise InputError(f"{self.name} has no task to decide on. Use it as --model or --escalate-to.")


def baseline_kind(model: object) -> str | None:
    """`svm` for the model `baseline:svm`, and None for a model that is not a baseline."""
    if not is_baseline(model):
        return None
    kind = str(model).strip().removeprefix(BASELINE_PREFIX).strip().lower()
    if kind not in (*CHANCE_BASELINES, *TRAINERS):
        raise InputError(unknown("baseline", kind, (*CHANCE_BASELINES, *TRAINERS)))
    return kind


def for_task(
    models: Mapping[str, PricedModel], task: Task, evaluated: Sequence[Example], options: EvalOptions
) -> dict[str, PricedModel]:
    """Give each baseline among the models its task and its training rows. Nothing is trained yet.

    No training row has the text of an `evaluated` row, or of a row that `--split` holds out.
    """
    ready = dict(models)
    for role, priced in models.items():
        if not isinstance(priced.model, NamedBaseline):
            continue
        if priced.model.kind in CHANCE_BASELINES:
            ready[role] = replace(priced, model=_chance_baseline(priced.model.kind, task, evaluated, options))
        else:
            identity, job = _identity_and_job(priced.model.kind, task, evaluated, options)
            ready[role] = replace(priced, model=_trained_model(role, identity, task, job))
    return ready


def from_run(
    models: Mapping[str, PricedModel], task: Task, record: Record, folder: Path | None
) -> dict[str, PricedModel]:
    """Replace each baseline among the models with the one that a run has stored. It is not trained again."""
    ready = dict(models)
    for role, priced in models.items():
        settings = record.settings if role == "main" else record.settings.get(_SETTING_OF_ROLE.get(role, role), {})
        if not isinstance(priced.model, NamedBaseline) or settings.get("model") != priced.model.kind:
            continue
        identity = {name: value for name, value in settings.items() if name in _IDENTITY}
        if priced.model.kind in CHANCE_BASELINES:
            ready[role] = replace(priced, model=ChanceBaseline(priced.model.kind, identity, task))
            continue
        assert folder
        ready[role] = replace(priced, model=_trained_model(role, identity, task, None))
        keep_weights({role: ready[role]}, folder)
    return ready


def keep_weights(models: Mapping[str, PricedModel], folder: Path) -> None:
    """Have each baseline keep its weights in a run's folder. One that is not the main model gets a folder inside it."""
    for role, priced in models.items():
        if isinstance(priced.model, BaselineModel):
            priced.model.keep_in(folder if role == "main" else folder / role)


def learned_rows(models: Mapping[str, PricedModel]) -> list[Example]:
    """The rows that the baselines among the models are trained or tuned on."""
    rows: list[Example] = []
    for priced in models.values():
        if isinstance(priced.model, BaselineModel):
            rows += priced.model.learned
    return rows


def share_of_own_file(task: Task, options: RowOptions, models: Sequence[object], *, learn: bool = False) -> int | None:
    """How many rows of a user's file to evaluate, if the default would leave a baseline or `learn` too few rows."""
    source = task.source
    if not isinstance(source, UserData) or options.data or options.train_data or options.split or source.train_data:
        return None
    if not learn and not any(kind in TRAINERS and _learns(kind, task) for kind in map(baseline_kind, models)):
        return None
    share = max(round(EVALUATED_SHARE * len(source.rows.examples)), 1)
    return share if share < USUAL_ROWS else None


def training_note(share: int) -> str:
    """Why only some rows of a user's file are evaluated."""
    return f"The other rows of the file are used for training. To evaluate another model on these rows, add -n {share}."


def rows_digest(examples: Sequence[Example]) -> str:
    """A short hash of the rows' ids, texts and gold labels."""
    return digest(f"{row.id} {row.fingerprint} {row.gold}" for row in examples)


def _chance_baseline(kind: str, task: Task, evaluated: Sequence[Example], options: EvalOptions) -> ChanceBaseline:
    import numpy as np

    from lexeval.scoring.chance_baselines import expected_tallies

    counts = label_counts(task, options.data, options.train_data)
    known: dict[str, Any] = {}
    if options.train_rows and kind != "random":
        sample = _training_rows(kind, task, evaluated, options)
        golds = [row.gold for row in (*sample.train, *sample.validation)]
        rows_by_label = [sum(label in gold for gold in golds) for label in range(len(task.labels))]
        known = {"counts": rows_by_label, "rows": len(golds), "unlabelled": golds.count(())}
    elif counts:
        known = {"counts": counts.counts, "rows": counts.rows, "unlabelled": counts.unlabelled}
    tallies = expected_tallies(np.zeros((1, len(task.columns))), multi=task.kind == "multi", **known)
    if kind not in tallies:
        raise InputError(f"baseline:{kind} needs the label rates of {task.name}. Add --train-data FILE, or drop it.")
    identity = {"model": kind, "seed": options.seed, "rates": tallies[kind].counts().predicted.tolist()}
    return ChanceBaseline(kind, identity, task)


def _trained_model(role: str, identity: Mapping[str, Any], task: Task, job: TrainingJob | None) -> TrainedBaseline:
    if role == LEARNER:
        return Learner(identity, task, job)
    return TrainedBaseline(identity["model"], identity, task, job)


def _identity_and_job(
    kind: str, task: Task, evaluated: Sequence[Example], options: EvalOptions
) -> tuple[dict[str, Any], TrainingJob]:
    rows = _training_rows(kind, task, evaluated, options)
    fine_tuning = options.to(FineTuningOptions)
    identity: dict[str, Any] = {"model": kind}
    if kind == "encoder":
        identity |= _encoder_settings(fine_tuning)
    elif kind in ("embedding", "hybrid"):
        identity["embedding"] = embeddings.DEFAULT
    identity["seed"] = options.seed
    identity["labels"] = digest(map(repr, task.labels))
    identity["train"] = rows_digest(rows.train)
    identity["tune"] = rows_digest(rows.validation)
    if options.train_rows and rows.train:
        identity["train_rows"] = options.train_rows
    job = TrainingJob(task, rows, options.seed, fine_tuning=fine_tuning, progress=options.progress)
    return identity, job


def _learns(kind: str | None, task: Task) -> bool:
    """Whether a trained baseline has any use for labelled rows."""
    return kind != "embedding" or task.kind == "multi"


def _training_rows(kind: str, task: Task, evaluated: Sequence[Example], options: EvalOptions) -> Rows:
    if not _learns(kind, task):
        return Rows()
    try:
        return learning_rows(
            task, evaluated, options.data, options.train_data, options.seed, options.split, options.train_rows
        )
    except InputError:
        if kind == "embedding" and not (options.train_data or options.train_rows):  # it can do without, and says so
            return Rows()
        raise


def _encoder_settings(fine_tuning: FineTuningOptions) -> dict[str, Any]:
    """A model in a folder counts as another model once one of its files changes."""
    folder = Path(fine_tuning.encoder).expanduser()
    files = sorted(file for file in folder.glob("*") if file.is_file())
    stamps = digest(f"{file.name} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in files)
    return {**asdict(fine_tuning), "revision": stamps if files else None}
