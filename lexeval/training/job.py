"""What a trainer is given, and what it hands back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lexeval.errors import InputError
from lexeval.options import Options, option
from lexeval.tasks import Example, Task
from lexeval.training.rows import Rows

LEGAL_BERT = "nlpaueb/legal-bert-base-uncased"
CHECKPOINT = "checkpoint.safetensors"
WEIGHTS = "baseline.safetensors"

Account = tuple[str, dict[str, Any]]
"""A sentence on how a baseline was trained, and the facts behind it."""


@dataclass(frozen=True, kw_only=True)
class FineTuningOptions(Options):
    """The options of `--train encoder`."""

    encoder: str = option(LEGAL_BERT, "a BERT-like model on the Hugging Face hub, or its folder", "NAME")
    epochs: int = option(5, "the best one on the validation rows is kept", "N", least=1)
    learning_rate: float = option(3e-5, "a small encoder wants about 1e-4", "RATE", least=1e-9)
    batch_size: int = option(16, "rows in one step of training", "N", least=1)
    max_length: int = option(512, "tokens read from the start of a document", "N", least=8)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "encoder", str(self.encoder).strip().removeprefix("hf:"))
        if not self.encoder:
            raise InputError("--encoder is empty. Give a model on the Hugging Face hub, or its folder.")


@dataclass(frozen=True, slots=True)
class Job:
    """One baseline on one task. The `evaluated` rows come without their gold labels."""

    task: Task
    evaluated: Sequence[Example]
    rows: Rows
    seed: int
    folder: Path
    """Where the weights, and any unfinished work, are kept."""
    fine_tuning: FineTuningOptions = field(default_factory=FineTuningOptions)
    progress: bool = True


@dataclass(frozen=True, slots=True)
class Labelled:
    """What a baseline makes of one text. `labels` index the task's labels, or the row's choices."""

    labels: tuple[int, ...]
    confidence: float
    """The probability that exactly these labels are right."""
    chances: tuple[float, ...]
    """The probability of each label. They sum to 1 unless several may be given."""
    truncated: bool


@dataclass(frozen=True, slots=True)
class Predictions:
    """The result for each evaluated row, a sentence on how they were got, and the facts behind it."""

    rows: Sequence[Labelled]
    summary: str
    details: Mapping[str, Any]

    @property
    def labels(self) -> list[tuple[int, ...]]:
        return [row.labels for row in self.rows]

    @property
    def confidences(self) -> list[float]:
        return [row.confidence for row in self.rows]

    @property
    def truncated(self) -> list[bool]:
        return [row.truncated for row in self.rows]
