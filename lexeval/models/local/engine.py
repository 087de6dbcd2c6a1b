"""A loaded model, which ranks or generates as each request asks."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace

import torch

from lexeval._support.local_paths import without_folders
from lexeval.errors import RequestError
from lexeval.models.base import Completion, Request
from lexeval.models.local import network
from lexeval.models.local.checkpoint import Checkpoint
from lexeval.models.local.encoder import Encoder
from lexeval.models.local.generator import Generator
from lexeval.models.local.hardware import Hardware
from lexeval.models.local.ranker import Ranker
from lexeval.models.local.tokenizer import load_pretrained

Answer = Future[Completion]


class Engine:
    """The weights and the tokenizer of one checkpoint. It is for one thread at a time."""

    def __init__(self, checkpoint: Checkpoint, hardware: Hardware) -> None:
        self._name = without_folders(str(checkpoint))
        loaded = network.load(checkpoint, hardware), Encoder(load_pretrained(checkpoint)), checkpoint.context_limit()
        self.ranker, self.generator = Ranker(*loaded), Generator(*loaded)

    def complete(self, waiting: Mapping[Answer, Request]) -> dict[Answer, Completion]:
        """Answer the first of the waiting requests, and any others that share its batch."""
        try:
            return {answer: replace(done, model=self._name) for answer, done in self._complete(waiting).items()}
        except torch.OutOfMemoryError:
            raise RequestError("the device ran out of memory. Lower --context or --concurrency.") from None

    def _complete(self, waiting: Mapping[Answer, Request]) -> dict[Answer, Completion]:
        (first, request), *others = waiting.items()
        if request.ranking is not None:
            return {first: self.ranker.complete(request.ranking)}
        jobs = {first: self.generator.job(request)}
        for answer, other in others:
            if other.ranking is None:
                with suppress(RequestError):  # raised again when its own turn comes
                    jobs[answer] = self.generator.job(other)
        batch = [list(jobs)[i] for i in self.generator.batch(list(jobs.values()))]
        done = self.generator.complete([jobs[answer] for answer in batch], lambda: all(map(Future.cancelled, batch)))
        return dict(zip(batch, done, strict=True))
