"""The worker pool, which works on several rows at once until they are done or the session halts."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator, Sequence
from typing import Any

from lexeval._support.progress import progress_bar
from lexeval.engine.arm import Arm, RowJob, jobs_of, training_arms
from lexeval.errors import InputError, ServerError, StoppedError
from lexeval.models.batch import Pending
from lexeval.models.batch_rounds import advance_batches
from lexeval.models.prices import dollars
from lexeval.models.session import Session

GRACE_SECONDS = 5.0
"""How long Ctrl-C waits for the replies in flight, which are paid for either way."""
_POLL_SECONDS = 0.1


class WorkerPool:
    """Does the jobs of some arms in order, with as many workers as the fastest model allows."""

    def __init__(self, session: Session, arms: Sequence[Arm[Any]], label: str) -> None:
        self._session = session
        self._arms = arms
        self._label = label
        self._waiting: list[RowJob] = []
        """The jobs that need a reply from a batch, and are done again once it has ended."""

    async def run(self, upto: int | None = None, *, retry_failed: bool = True) -> StoppedError | None:
        """Work on the first `upto` rows of each arm. Return what halted the session, if anything did."""
        session = self._session
        jobs = jobs_of(self._arms, upto, retry_failed=retry_failed)
        spent_before = session.budget.spent
        stop = await self._answer_training_rows(jobs)
        if stop:
            return stop
        for arm in dict.fromkeys(job.arm for job in jobs):
            if not arm.training:
                arm.prepare(session)
        bar = self._progress_bar(len(jobs), upto)
        size = max((client.concurrency for client in session.clients), default=1)
        session.shared.can_wait = True
        try:
            while jobs:
                queue = iter(jobs)
                self._waiting = []
                workers = [asyncio.create_task(self._work(queue, bar)) for _ in range(min(size, len(jobs)))]
                await self._supervise(workers)
                jobs = self._waiting
                if not jobs or session.halted:
                    break
                await advance_batches(session.clients, session.shared)
        except StoppedError as error:
            session.halt(error)
        except InputError as error:
            if session.budget.spent == spent_before:
                raise
            session.shared.halt = StoppedError(str(error))  # An InputError would mean that nothing was spent.
        finally:
            session.shared.can_wait = False
            bar.close()

        stop = session.shared.halt
        failed = [client.failure is not None for client in session.clients]
        if isinstance(stop, ServerError) and any(failed) and not all(failed) and not session.interrupted:
            session.shared.halt = None  # It ends these jobs, but the other servers may still be given others.
        return stop

    async def _answer_training_rows(self, jobs: Sequence[RowJob]) -> StoppedError | None:
        """Answer the training rows that these jobs wait for. Return an error if no job can be done."""
        waiting = training_arms(jobs)
        if not waiting:
            return None
        stop = await WorkerPool(self._session, list(waiting.values()), "training rows").run()
        if stop and not isinstance(stop, ServerError):
            return stop
        for arm, training in waiting.items():
            training.stopped = training.stopped or stop
            arm.end_training()
        if self._session.halted or all(arm.stopped for arm in self._arms):
            return stop or self._arms[0].stopped
        return None

    def _progress_bar(self, left: int, upto: int | None) -> Any:
        total = sum(arm.size(upto) for arm in self._arms)
        in_batches = any(client.access.batch for client in self._session.clients)
        show = self._session.access.progress and left > 0 and not in_batches
        return progress_bar(self._label, total, done=total - left, show=show)

    async def _work(self, queue: Iterator[RowJob], bar: Any) -> None:
        """One worker, which takes jobs from the queue that all of them share."""
        for job in queue:
            try:
                if not job.arm.stopped:
                    await job.arm.answer(job.repeat, job.position)
                    await job.arm.judge(job.repeat, job.position)
            except Pending:
                self._waiting.append(job)
            except ServerError as error:
                self._stop_arms_like(job.arm, error)
            except StoppedError as error:
                self._session.halt(error)
            else:
                bar.set_postfix_str(f"{dollars(self._session.budget.spent)} spent", refresh=False)
                bar.update()
            if self._session.halted:
                return

    def _stop_arms_like(self, failed: Arm[Any], error: ServerError) -> None:
        """Stop the arms that use the same models. One provider's failure does not stop the others."""
        for arm in self._arms:
            if arm.experiment.models == failed.experiment.models:
                arm.stopped = error
        if all(arm.stopped for arm in self._arms):
            self._session.halt(error)

    async def _supervise(self, workers: list[asyncio.Task[None]]) -> None:
        """Wait for the workers. After a halt, wait only for the requests that are in flight."""
        session = self._session
        running = set(workers)
        grace = GRACE_SECONDS
        failure: BaseException | None = None
        try:
            while running and grace > 0:
                finished, running = await asyncio.wait(running, timeout=_POLL_SECONDS)
                for worker in finished:
                    failure = failure or worker.exception()
                if failure:
                    session.halt(StoppedError("stopped by an error."))
                if session.halted and not session.budget.in_flight:
                    break
                if session.interrupted or failure:
                    grace -= _POLL_SECONDS
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)
        if failure:
            raise failure
