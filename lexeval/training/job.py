"""What a trainer is given."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lexeval.errors import InputError
from lexeval.options import Options, option
from lexeval.tasks import Task
from lexeval.training.rows import Rows

LEGAL_BERT = "nlpaueb/legal-bert-base-uncased"
CHECKPOINT = "checkpoint.safetensors"
WEIGHTS = "baseline.safetensors"
STATUS = "baseline.training.json"
"""Says which baseline a folder's weights and checkpoint belong to, and whether its training has ended."""

Account = tuple[str, dict[str, Any]]
"""A sentence on how a baseline was trained, and the facts behind it."""


@dataclass(frozen=True, kw_only=True)
class FineTuningOptions(Options):
    """Fine-tuning an encoder (baseline:encoder)."""

    encoder: str = option(LEGAL_BERT, "the BERT-like model to fine-tune: a Hugging Face name, or a folder", "NAME")
    epochs: int = option(5, "the number of epochs; the best one on the validation rows is kept", "N", least=1)
    learning_rate: float = option(3e-5, "the learning rate; about 1e-4 suits a small encoder", "RATE", least=1e-9)
    batch_size: int = option(16, "the number of rows in one training step", "N", least=1)
    max_length: int = option(512, "the number of tokens read from the start of a document", "N", least=8)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "encoder", str(self.encoder).strip().removeprefix("hf:"))
        if not self.encoder:
            raise InputError("--encoder is empty. Give a model on the Hugging Face hub, or its folder.")


@dataclass(frozen=True, slots=True)
class TrainingJob:
    """One baseline on one task. It never sees the evaluated rows."""

    task: Task
    rows: Rows
    seed: int
    folder: Path = field(default_factory=Path)
    """Where the weights, and any unfinished work, are kept."""
    fine_tuning: FineTuningOptions = field(default_factory=FineTuningOptions)
    progress: bool = True
