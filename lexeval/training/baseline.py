"""The baselines as decision models: those that are trained on a task, and those that answer by chance."""

from __future__ import annotations

import asyncio
import json
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexeval import training
from lexeval._support.files import private_folder, write_text
from lexeval._support.local_paths import StoredPaths, is_same_setting, map_strings
from lexeval.models.adapter import ModelAdapter
from lexeval.models.base import Completion, Request
from lexeval.models.decision import LabelDecision, LabelQuestion
from lexeval.models.resolve import BASELINE_PREFIX
from lexeval.tasks import Example, Task
from lexeval.training.job import CHECKPOINT, STATUS, WEIGHTS, TrainingJob

if TYPE_CHECKING:
    from lexeval.training.labeller import Labeller

_STATUS_FORMAT = 1


class BaselineModel(ModelAdapter):
    """A free decision model in this process.

    Its answers stay out of the answer cache, because the same training can give other weights in another folder.
    """

    decides = True
    is_baseline = True
    uses_cache = False
    concurrency = 64

    def __init__(self, kind: str, identity: Mapping[str, Any]) -> None:
        self.name = BASELINE_PREFIX + kind
        self.kind = kind
        self._identity = identity

    @property
    def identity(self) -> Mapping[str, Any]:
        return self._identity

    @property
    def learned(self) -> Sequence[Example]:
        """The labelled rows that it is trained or tuned on."""
        return ()

    def keep_in(self, folder: Path) -> None:
        """Name the folder for its weights, if it has any. The first folder that is named is used."""


class ChanceBaseline(BaselineModel):
    """Draws each answer from the `rates` of its identity, without regard to what the text says."""

    def __init__(self, kind: str, identity: Mapping[str, Any], task: Task) -> None:
        super().__init__(kind, identity)
        self.training = {"summary": "This chance baseline ignores what a text says. Its answers are one seeded draw."}
        self._task_name = task.name

    async def complete(self, request: Request) -> Completion:
        import numpy as np

        question = request.question
        assert question
        # Each task and text has a draw of its own, so that the order of the requests does not matter.
        text_seed = zlib.crc32(json.dumps([self._task_name, question.text]).encode())
        generator = np.random.default_rng([self.identity["seed"] % 2**64, text_seed])
        rates = np.array(self.identity["rates"][: len(question.options)])
        labels: list[int] = []
        if question.kind == "multi":
            labels = np.flatnonzero(generator.random(len(rates)) < rates).tolist()
        elif rates.any():
            rates = rates / rates.sum()
            labels = [int(generator.choice(len(rates), p=rates))]
        return Completion("", decision=LabelDecision(labels, rates.tolist()))


class TrainedBaseline(BaselineModel):
    """Trains on its `job` just before its first request. With no job, it reads the weights in its folder."""

    states_confidence = True

    def __init__(self, kind: str, identity: Mapping[str, Any], task: Task, job: TrainingJob | None = None) -> None:
        super().__init__(kind, identity)
        self._task = task
        self._job = job
        self._folder: Path | None = None
        self._labeller: Labeller | None = None
        self._waiting: list[tuple[LabelQuestion, asyncio.Future[LabelDecision]]] = []

    @property
    def learned(self) -> Sequence[Example]:
        if self._job is None:
            return ()
        return [*self._job.rows.train, *self._job.rows.validation]

    def keep_in(self, folder: Path) -> None:
        self._folder = self._folder or folder

    def prepare(self) -> None:
        if self._labeller is not None:
            return
        assert self._folder
        if self._job is not None:
            self.training = self._train_once(replace(self._job, folder=self._folder))
        self._labeller = training.load(self._folder, self._task)

    async def complete(self, request: Request) -> Completion:
        """Requests that arrive together are scored together, which is many times faster."""
        assert request.question
        answer: asyncio.Future[LabelDecision] = asyncio.get_running_loop().create_future()
        self._waiting.append((request.question, answer))
        if len(self._waiting) == 1:
            asyncio.get_running_loop().call_soon(self._answer_waiting)
        return Completion("", decision=await answer)

    async def aclose(self) -> None:
        self._labeller = None

    def _answer_waiting(self) -> None:
        assert self._labeller
        waiting = [(question, answer) for question, answer in self._waiting if not answer.cancelled()]
        self._waiting = []
        try:
            decisions = list(self._labeller.label(_example_of(question) for question, _ in waiting))
        except Exception as error:  # raised again in each request that waits for it
            for _, answer in waiting:
                answer.set_exception(error)
            return
        for (_, answer), decision in zip(waiting, decisions, strict=True):
            answer.set_result(decision)

    def _train_once(self, job: TrainingJob) -> dict[str, Any]:
        """Train, unless the folder has the finished weights of this very baseline. Return the account of it."""
        status = _read_status(job.folder)
        if status and not is_same_setting(status.get("identity"), self.identity):
            (job.folder / CHECKPOINT).unlink(missing_ok=True)
        elif status.get("training") and (job.folder / WEIGHTS).exists():
            return dict(status["training"])
        private_folder(job.folder)
        self._write_status(job.folder, None)
        account = self._train(job)
        self._write_status(job.folder, account)
        (job.folder / CHECKPOINT).unlink(missing_ok=True)
        return account

    def _train(self, job: TrainingJob) -> dict[str, Any]:
        return training.train(self.kind, job)

    def _write_status(self, folder: Path, account: Mapping[str, Any] | None) -> None:
        identity = map_strings(StoredPaths(folder).store_setting, dict(self.identity))
        status = {"format": _STATUS_FORMAT, "identity": identity, "training": account}
        write_text(folder / STATUS, json.dumps(status, indent=1) + "\n")


def _read_status(folder: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((folder / STATUS).read_bytes()))
    return {}


def _example_of(question: LabelQuestion) -> Example:
    if question.kind != "choice":
        return Example(0, question.text, ())
    return Example(0, question.text, (), tuple(option.name for option in question.options))
