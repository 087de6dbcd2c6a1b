"""Fine-tune an encoder, and keep the weights of the epoch that does best on the validation rows."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from lexeval._support.progress import progress_bar
from lexeval.errors import InputError, SetupError
from lexeval.models.local import hardware
from lexeval.scoring.metrics import Matrix
from lexeval.tasks import Example
from lexeval.training import checkpoint, weights
from lexeval.training.decision import Tuned, calibrated, targets, tune
from lexeval.training.job import WEIGHTS, Account, TrainingJob
from lexeval.training.labeller import Scoring
from lexeval.training.network import EncoderNetwork, pretrained, rebuild

_HEAD_RATE = 30
"""The new layer starts from nothing, so it learns this many times as fast as the encoder."""
_WARM_UP = 0.06
_THRESHOLDS = (0.0, -0.5, 0.5, -1.0, -1.5, -2.0)
_BATCHES_SORTED_TOGETHER = 16


def train(job: TrainingJob) -> Account:
    """Train for every epoch that is not in the folder's checkpoint yet."""
    options, chosen = job.fine_tuning, hardware.choose()
    with torch.random.fork_rng(devices=range(torch.cuda.device_count()) if chosen.device == "cuda" else []):
        torch.manual_seed(job.seed)
        try:
            tuner = Tuner(job, chosen)
            epochs, kept = tuner.run()
        except torch.OutOfMemoryError:
            raise SetupError(f"{options.encoder} ran out of memory. Lower --batch-size or --max-length.") from None
    summary = (
        f"{options.encoder} was fine-tuned on {len(job.rows.train):,} rows of {job.rows.origin}; epoch {kept + 1} of "
        f"{options.epochs} was chosen on {job.rows.tuned_on}. "
        f"It reads {tuner.network.max_length:,} tokens of each document."
    )
    details = {"max_length": tuner.network.max_length, "epoch": kept + 1, "validation": list(map(asdict, epochs))}
    return summary, asdict(chosen) | details


def scorer(kept: weights.Weights) -> Scoring:
    """The logit of each label."""
    chosen, settings = hardware.choose(), kept.about.settings
    network, size = rebuild(kept.arrays, settings["max_length"]).to(chosen.device), settings["batch_size"]
    return lambda rows: (_logits(network, chosen, rows, size), [*map(network.truncates, rows)])


class Tuner:
    """AdamW with a linear warm-up and decay. Each epoch has its own seed, so a resumed run equals an unbroken one."""

    def __init__(self, job: TrainingJob, chosen: hardware.Hardware) -> None:
        self.job, self.options, self.hardware = job, job.fine_tuning, chosen
        outputs = 1 if job.task.kind == "choice" else len(job.task.labels)
        self.network = EncoderNetwork(*pretrained(self.options.encoder), outputs, self.options.max_length)
        self._start_from_label_rates()
        self.network.to(chosen.device)
        parts = ((self.network.encoder, 1), (self.network.head, _HEAD_RATE))
        groups = [{"params": part.parameters(), "peak": self.options.learning_rate * rate} for part, rate in parts]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=0.01, fused=chosen.device != "mps")
        self.steps = math.ceil(len(job.rows.train) / self.options.batch_size)

    def run(self) -> tuple[list[Tuned], int]:
        """Each epoch's validation scores, and which epoch's weights are kept."""
        job = self.job
        saved = checkpoint.restore(job.folder, self.network, self.optimizer) or {"epochs": []}
        epochs, kept = [Tuned(**epoch) for epoch in saved["epochs"]], saved.get("kept")
        if kept is None or not (job.folder / WEIGHTS).exists():
            kept = max(len(epochs) - 1, 0)
            if epochs:  # the checkpoint's are the only weights at hand
                self._keep(self._validate(), epochs[kept])
        total, done = self.steps * self.options.epochs, self.steps * len(epochs)
        with progress_bar("fine-tuning", total, done=done, show=job.progress, unit="step") as bar:
            for epoch in range(len(epochs), self.options.epochs):
                self._train(epoch, bar)
                epochs.append(tuned := tune(job, logits := self._validate(), _THRESHOLDS))
                if epoch == 0 or tuned.merit > epochs[kept].merit:
                    kept = epoch
                    self._keep(logits, tuned)
                history = {"epochs": list(map(asdict, epochs)), "kept": kept}
                checkpoint.save(job.folder, self.network, self.optimizer, history)
                bar.set_postfix_str(f"validation {100 * tuned.micro_f1:.1f} / {100 * tuned.macro_f1:.1f}")
        return epochs, kept

    def _validate(self) -> Matrix:
        logits = _logits(self.network, self.hardware, self.job.rows.validation, self.options.batch_size)
        if not np.isfinite(logits).all():
            raise InputError(f"the training of {self.options.encoder} diverged. Lower --learning-rate.")
        return logits

    def _keep(self, logits: Matrix, tuned: Tuned) -> None:
        rule, network = calibrated(self.job, logits, tuned.threshold), self.network
        settings = {"max_length": network.max_length, "batch_size": self.options.batch_size}
        weights.write(self.job, "encoder", rule, network.arrays(), **settings)

    def _start_from_label_rates(self) -> None:
        """Or the first epoch would go on learning that rare labels are rare."""
        task, rows = self.job.task, self.job.rows.train
        if task.kind != "choice":
            rates = torch.tensor((targets(task, rows).sum(0) + 0.5) / (len(rows) + 1))
            self.network.head.bias.data.copy_(rates.logit() if task.kind == "multi" else rates.log())

    def _train(self, epoch: int, bar: Any) -> None:
        order = random.Random(f"epoch {epoch} {self.job.seed}")
        torch.manual_seed(order.getrandbits(63))
        self.network.train()
        for step, rows in enumerate(_batches(self.job.rows.train, self.options.batch_size, order)):
            along = (epoch * self.steps + step + 0.5) / (self.steps * self.options.epochs)
            for group in self.optimizer.param_groups:
                group["lr"] = group["peak"] * min(along / _WARM_UP, (1 - along) / (1 - _WARM_UP))
            self._loss(rows).backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            self.optimizer.step()
            self.optimizer.zero_grad()
            bar.update()

    def _loss(self, rows: Sequence[Example]) -> torch.Tensor:
        logits = _forward(self.network, self.hardware, rows)
        wanted = torch.tensor(targets(self.job.task, rows), dtype=torch.float32, device=logits.device)
        if self.job.task.kind == "multi":
            return functional.binary_cross_entropy_with_logits(logits, wanted, reduction="sum") / len(rows)
        return functional.cross_entropy(logits, wanted)


def _forward(network: EncoderNetwork, chosen: hardware.Hardware, rows: Sequence[Example]) -> torch.Tensor:
    with torch.autocast(chosen.device, torch.bfloat16, enabled=chosen.precision == "bfloat16"):
        logits: torch.Tensor = network(rows)
    return logits


@torch.no_grad()
def _logits(network: EncoderNetwork, chosen: hardware.Hardware, rows: Sequence[Example], batch_size: int) -> Matrix:
    network.eval()
    order, size = sorted(range(len(rows)), key=lambda i: len(rows[i].text)), 2 * batch_size
    batches = ([rows[i] for i in order[start : start + size]] for start in range(0, len(order), size))
    logits = np.concatenate([_forward(network, chosen, batch).cpu().numpy() for batch in batches], dtype=np.float64)
    return logits[np.argsort(order)]


def _batches(rows: Sequence[Example], size: int, order: random.Random) -> list[list[Example]]:
    """In a random order, with texts of like length together so that little of a batch is padding."""
    shuffled, span = order.sample(rows, len(rows)), size * _BATCHES_SORTED_TOGETHER
    batches = []
    for start in range(0, len(rows), span):
        alike = sorted(shuffled[start : start + span], key=lambda row: len(row.text))
        batches += [alike[i : i + size] for i in range(0, len(alike), size)]
    return order.sample(batches, len(batches))
