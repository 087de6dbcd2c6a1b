"""A trained baseline in its run's folder: one safetensors file, with what is not a number as JSON in its header."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from numpy.typing import NDArray
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from lexeval._support.files import replacing
from lexeval.errors import DataError, InputError
from lexeval.tasks import Task
from lexeval.training.decision import Decider
from lexeval.training.job import WEIGHTS, TrainingJob

FORMAT = 1


class About(BaseModel, frozen=True, ser_json_inf_nan="constants"):
    """What the weights are for. `settings` are the trainer's own."""

    trainer: Literal["svm", "encoder", "embedding", "hybrid"]
    kind: str
    labels: list[str]
    rule: Decider
    settings: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Weights:
    """The content of the file."""

    about: About
    arrays: Mapping[str, NDArray[Any]]


def write(job: TrainingJob, trainer: Any, rule: Decider, arrays: Mapping[str, NDArray[Any]], **settings: Any) -> None:
    """Keep a baseline in the job's folder."""
    about = About(trainer=trainer, kind=job.task.kind, labels=_names(job.task), rule=rule, settings=settings)
    content = save(
        {name: array.copy(order="C") for name, array in arrays.items()},
        {"format": str(FORMAT), "about": about.model_dump_json()},
    )
    with replacing(job.folder / WEIGHTS) as draft:
        draft.write_bytes(content)


def read(folder: Path, task: Task) -> Weights:
    """The baseline in a folder, if it was trained on this task's labels."""
    path = folder / WEIGHTS
    if not path.is_file():
        raise DataError(f"{folder} holds no trained weights. Run `lexeval baselines TASK --train NAME --out NEW`.")
    with naming(folder), safe_open(path, "np") as file:
        if (stored := int(file.metadata()["format"])) > FORMAT:
            raise DataError(f"{path} has format {stored}, and this lexeval reads {FORMAT}. Upgrade lexeval.")
        about = About.model_validate_json(file.metadata()["about"])
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 - not a dict
    if (about.kind, about.labels) != (task.kind, _names(task)):
        raise InputError(f"the baseline in {folder} was trained on other labels than {task.name}'s. Train it again.")
    return Weights(about, arrays)


@contextmanager
def naming(folder: Path) -> Iterator[None]:
    """Turn a failure to make sense of the file into an error that names it."""
    try:
        yield
    except InputError:
        raise
    except (SafetensorError, OSError, LookupError, TypeError, ValueError, RuntimeError):
        raise DataError(f"{folder / WEIGHTS} is damaged. Delete it, and train the baseline again.") from None


def _names(task: Task) -> list[str]:
    return [label.name for label in task.labels]
