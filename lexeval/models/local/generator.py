"""Generate replies, several of a similar length at a time."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers import GenerationConfig

from lexeval.models.base import Completion, Request, Usage
from lexeval.models.local.encoder import Encoder, Tokens
from lexeval.models.local.network import quiet

BATCH_TOKENS = 8192
"""The most tokens, padding and answers included, in one batch; this bounds its memory."""
PADDING = 0.25
"""The most that a prompt is padded, as a share of the batch's longest, unless its output token limit is more."""


@dataclass(frozen=True, slots=True)
class Generation:
    """A request with its prompt's tokens, and the tokens that its answer may take."""

    request: Request
    prompt: Tokens
    output_limit: int


class Generator:
    """Decodes greedily, or samples from the whole distribution: a checkpoint's own sampling settings are not used."""

    def __init__(self, network: Any, encoder: Encoder, context_limit: int) -> None:
        self._network, self._encoder, self._context_limit = network, encoder, context_limit
        stops = network.generation_config.eos_token_id
        stops = [*(stops if isinstance(stops, list) else [stops]), encoder.tokenizer.eos_token_id]
        self._stops = sorted({stop for stop in stops if stop is not None})
        self._pad = next(iter(self._stops), 0)
        settings = {"eos_token_id": self._stops or None, "pad_token_id": self._pad}
        network.generation_config = GenerationConfig(**settings)  # type: ignore[no-untyped-call]

    def job(self, request: Request) -> Generation:
        """Tokenise a request. Its output token limit is 0 if the prompt leaves no room."""
        prompt = self._encoder.chat(request.messages) or (self._pad,)
        return Generation(request, prompt, max(min(request.max_output, self._context_limit - len(prompt)), 0))

    def batch(self, jobs: Sequence[Generation]) -> list[int]:
        """Which jobs to run now: the first, and those closest to it in length."""
        first = jobs[0]
        chosen, lengths = [0], [len(first.prompt)]
        for i in sorted(range(1, len(jobs)), key=lambda i: abs(len(jobs[i].prompt) - len(first.prompt))):
            longest, shortest = (pick(*lengths, len(jobs[i].prompt)) for pick in (max, min))
            width = longest + first.output_limit
            fits = width * (len(chosen) + 1) <= BATCH_TOKENS and jobs[i].output_limit == first.output_limit
            if fits and longest - shortest <= max(PADDING * longest, first.output_limit):
                chosen.append(i)
                lengths.append(len(jobs[i].prompt))
        return chosen

    def complete(self, jobs: Sequence[Generation], cancelled: Callable[[], bool]) -> Iterator[Completion]:
        """Answer one batch, giving up as soon as `cancelled()` is true."""
        if not jobs[0].output_limit:
            yield from (Completion("", "too_long") for _ in jobs)
            return
        width, device = max(len(job.prompt) for job in jobs), self._network.device
        tokens = [[self._pad] * (width - len(job.prompt)) + list(job.prompt) for job in jobs]
        mask = [[0] * (width - len(job.prompt)) + [1] * len(job.prompt) for job in jobs]
        with quiet(), torch.inference_mode():
            rows = self._network.generate(
                torch.tensor(tokens, device=device),
                attention_mask=torch.tensor(mask, device=device),
                max_new_tokens=jobs[0].output_limit,
                do_sample=False,
                logits_processor=[_Sampler(jobs)],
                stopping_criteria=[lambda *_, **__: torch.full((len(jobs),), cancelled(), device=device)],
            )
        for job, row in zip(jobs, rows[:, width:].tolist(), strict=True):
            yield self._completion(job, row)

    def _completion(self, job: Generation, row: list[int]) -> Completion:
        end = next((i for i, token in enumerate(row) if token in self._stops), len(row))
        text = self._encoder.tokenizer.decode(row[:end], skip_special_tokens=True).strip()
        stopped = end < len(row)
        return Completion(
            text,
            "ok" if text or stopped else "blank",
            Usage(len(job.prompt), end + stopped),
            "stop" if stopped else "length",
            parameters={"temperature": job.request.temperature or 0.0, "max_tokens": job.output_limit},
        )


class _Sampler:
    """Makes the best token a sample, by adding Gumbel noise that is seeded from each row's own request."""

    def __init__(self, jobs: Sequence[Generation]) -> None:
        self._rows = [
            (row, job.request.temperature, torch.Generator().manual_seed(_seed(job)))
            for row, job in enumerate(jobs)
            if job.request.temperature
        ]

    def __call__(self, _: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        for row, temperature, generator in self._rows:
            noise = -torch.empty(scores.shape[1]).exponential_(generator=generator).log()
            scores[row] += temperature * noise.to(scores.device)
        return scores


def _seed(job: Generation) -> int:
    return int.from_bytes(hashlib.sha256(repr((job.prompt, job.request.repeat)).encode()).digest()[:7])
