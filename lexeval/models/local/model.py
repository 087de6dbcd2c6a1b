"""The Model protocol over a causal language model in this process."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

from lexeval.errors import InputError
from lexeval.models.adapter import ModelAdapter
from lexeval.models.base import Completion, Request
from lexeval.models.local import hardware
from lexeval.models.local.checkpoint import DEFAULT_MODEL, Checkpoint, locate
from lexeval.models.local.tokenizer import LocalTokenizer

if TYPE_CHECKING:
    from lexeval.models.local.engine import Engine

METHOD = 1
"""Raised whenever the same request would get another answer, so that no stale one is taken from the cache."""


class LocalModel(ModelAdapter):
    """A causal language model, by its folder or as `REPO[@REVISION]`. Weights load at the first request.

    With `ranks`, classification ranks the labels by likelihood; without it, the model generates its answer.
    """

    concurrency = 16
    is_local = True

    def __init__(self, repo_or_folder: str | PathLike[str] = DEFAULT_MODEL, *, ranks: bool = True) -> None:
        self._source = str(repo_or_folder)
        self.name = "local" if self._source == DEFAULT_MODEL else f"hf:{self._source}"
        self.decides = self.ranks = ranks
        self.integers = self._source == DEFAULT_MODEL
        """Whether to multiply in integers where that is faster. Only this model is known to lose little by it."""
        self._engine: Engine | None = None
        self._failure: InputError | None = None
        self._thread: ThreadPoolExecutor | None = None
        self._waiting: dict[Future[Completion], Request] = {}

    @cached_property
    def identity(self) -> Mapping[str, Any]:
        """Everything but the request that decides an answer."""
        return {
            "model": str(self._checkpoint),
            "revision": self._checkpoint.revision,
            "device": self._hardware.device,
            "precision": self._hardware.precision,
            "method": METHOD,
        }

    @cached_property
    def tokenizer(self) -> LocalTokenizer:
        """The model's own vocabulary."""
        return LocalTokenizer(self._checkpoint)

    @cached_property
    def context_limit(self) -> int:
        """The most tokens that a prompt and its answer can take."""
        return self._checkpoint.context_limit()

    async def complete(self, request: Request) -> Completion:
        """Rank the request's candidates if it has any, or else generate a reply."""
        if request.schema is not None or request.reasoning_effort is not None:
            option = "a JSON schema" if request.schema is not None else "a reasoning effort"
            raise InputError(f"{self.name} cannot follow {option}. Drop that option, or use an API model.")
        answer: Future[Completion] = Future()
        self._waiting[answer] = request
        self._thread = self._thread or ThreadPoolExecutor(1, "lexeval-local")
        await asyncio.sleep(0)  # lets requests that were made together wait together
        self._thread.submit(self._serve, answer)
        return await asyncio.wrap_future(answer)

    async def aclose(self) -> None:
        """Drop waiting requests and free the weights. A later request loads them again."""
        for answer in list(self._waiting):
            answer.cancel()
        if thread := self._thread:
            self._thread = None
            await asyncio.to_thread(thread.shutdown)
        self._engine = self._failure = None

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        return locate(self._source)

    @cached_property
    def _hardware(self) -> hardware.Hardware:
        return hardware.choose(int8=self.integers)

    def _serve(self, answer: Future[Completion]) -> None:
        """In the model's thread: answer this request, and with it any that can share its batch."""
        waiting = {answer: self._waiting[answer]} | self._waiting.copy()
        del self._waiting[answer]
        if answer.done():
            return
        try:
            answers = self._load().complete({each: request for each, request in waiting.items() if not each.done()})
        except BaseException as error:  # raised again in the task that waits for it
            if answer.set_running_or_notify_cancel():
                answer.set_exception(error)
            return
        for each, completion in answers.items():
            if each.set_running_or_notify_cancel():
                each.set_result(completion)

    def _load(self) -> Engine:
        if self._failure:
            raise self._failure
        if self._engine is None:
            try:
                checkpoint = self._checkpoint
                from lexeval.models.local.engine import Engine

                self._engine = Engine(checkpoint, self._hardware)
            except InputError as error:
                self._failure = error
                raise
        return self._engine
