"""One experiment in progress: its folder, its ledger, and each output as it arrives."""

from __future__ import annotations

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from lexeval._support.files import append_journal, write_text
from lexeval.engine import folder as folders
from lexeval.engine.ask import Ask, Roles, TooLongError
from lexeval.engine.experiment import Experiment
from lexeval.errors import InputError, RequestError, ServerError, StoppedError
from lexeval.models.base import Fault
from lexeval.models.budget import Budget
from lexeval.models.ledger import FILE as LEDGER
from lexeval.models.ledger import Ledger
from lexeval.models.session import Session
from lexeval.results.record import Record, Served
from lexeval.results.rows import ANSWERS, VERDICTS, Output, Outputs, read_outputs, write_rows
from lexeval.results.run import Run, unrecorded

R = TypeVar("R", bound=Run)
_MOST_FAILED_TRAINING_ROWS = 0.05
"""The share of the training rows whose requests may fail, so that a few that always fail do not block a run."""


class RowJob(NamedTuple):
    """A row that still needs an answer or a verdict."""

    priority: tuple[bool, int, float]
    """Whether it failed before, its repeat, and how far through its arm it is. The lowest goes first."""
    arm: Arm[Any]
    repeat: int
    position: int


def jobs_of(arms: Sequence[Arm[Any]], upto: int | None, *, retry_failed: bool = True) -> list[RowJob]:
    """The jobs in the first `upto` rows of each arm. The arms take turns, so a budget leaves the same share of each."""
    jobs = [job for arm in arms for job in arm.jobs(upto, retry_failed=retry_failed)]
    return sorted(jobs, key=lambda job: job.priority)


def training_arms(jobs: Sequence[RowJob]) -> dict[Arm[Any], Arm[Any]]:
    """For each arm that must answer training rows before it can do its jobs, the arm that answers them."""
    return {job.arm: job.arm.training for job in jobs if job.arm.training}


class Arm(Generic[R]):
    """The state of one experiment. Until `open` gives it a folder, it keeps everything in memory."""

    def __init__(self, experiment: Experiment[R], models: Roles) -> None:
        self.experiment = experiment
        self.models = models
        self.record = experiment.record
        self.folder: Path | None = None
        self.ledger = Ledger()
        self.outputs: Outputs = [[None] * len(experiment.rows) for _ in range(self.record.repeats)]
        self.verdicts: Outputs = [list(repeat) for repeat in self.outputs]
        self.stopped: StoppedError | None = None
        """Why its server is no longer asked, while other arms go on."""
        self.last_error = ""
        self._scorer = experiment.result.scorer(self.record)
        self.training = self._training_arm()
        """The arm that answers the training rows, until their answers have been handed over."""

    def open(self, session: Session, folder: Path, *, fresh: bool) -> None:
        """Lock a folder and resume the work in it. A folder with a run of other settings is refused."""
        experiment = self.experiment
        folders.refuse_foreign_files(folder)
        session.lock(folder)
        old = folders.earlier(folder)
        files = folders.check_files(folder, old, experiment.files, experiment.inputs, experiment.products)
        self.folder = folder
        self._use_ledger(session.ledger(folder))
        record = self.record.updated(fresh=fresh, files=self.record.files | files)
        self.record = folders.resumed(folder, old, record, self.ledger)
        if isinstance(old, Record):
            self._resume(folder, old)
        if old is None or experiment.replay:  # The ledger and the cache give back the valid answers for free.
            for name in (ANSWERS, VERDICTS):
                (folder / name).unlink(missing_ok=True)

        append_journal(folder / LEDGER)  # This marks the folder as a run's, even if every answer is cached.
        write_rows(folder, experiment.rows)
        for name, text in experiment.files.items():
            write_text(folder / name, text)
        self.record.write(folder)
        experiment.opened(folder)

    def prepare(self, session: Session) -> None:
        """Get the models ready for their first request. Training is done on the caller's thread, for Ctrl-C to stop."""
        for role in self.models.values():
            session.in_caller(role.model.prepare)
        step = self.experiment.training
        trained = self.models.get(step.learner if step else "main")
        if trained and trained.model.training and self.folder:
            self.record = self.record.updated(training=dict(trained.model.training))
            folders.update(self.folder, self.record)

    def end_training(self) -> None:
        """Hand over the answers on the training rows, or stop this arm if too many of them are missing."""
        step, training = self.experiment.training, self.training
        assert step
        assert training
        answers = {place: output for place, output in enumerate(training.outputs[0]) if output and not output.failed}
        missing = len(step.rows) - len(answers)
        if training.stopped:
            self.stopped = training.stopped
        elif missing > _MOST_FAILED_TRAINING_ROWS * len(step.rows):
            self.stopped = ServerError(
                f"the requests for {missing:,} of {len(step.rows):,} training rows failed. The last error was: "
                f"{training.last_error} Run it again to try just those."
            )
        else:
            step.receive(answers)
            self.training = None

    def preview(self, folder: Path) -> None:
        """Load a folder as `open` would, but change nothing in it. This is for an estimate."""
        ledger = Ledger(folder)
        ledger.path = None
        self._use_ledger(ledger)
        old = folders.earlier(folder)
        settings = json.loads(json.dumps(self.record.settings))
        if isinstance(old, Record) and old.settings == settings and not self.experiment.replay:
            self.outputs, _ = read_outputs(folder, self.record)
            self.verdicts, _ = read_outputs(folder, self.record, verdicts=True)

    def size(self, upto: int | None = None) -> int:
        """How many answers the first `upto` rows need, over all the repeats."""
        return len(self.experiment.order[:upto]) * len(self.outputs)

    def jobs(self, upto: int | None, *, retry_failed: bool) -> Iterator[RowJob]:
        """A job for each of the first `upto` rows that has work left."""
        order = self.experiment.order
        # Failed rows go last, in a new order each time, so that a few that always fail do not block the rest.
        shuffler = random.Random(self.ledger.spend.requests)
        for repeat, outputs in enumerate(self.outputs):
            for turn, position in enumerate(order[:upto]):
                if not (self.wants_answer(repeat, position) or self.wants_verdict(repeat, position)):
                    continue
                output = outputs[position]
                if output is None or not output.failed:
                    yield RowJob((False, repeat, turn / len(order)), self, repeat, position)
                elif retry_failed:
                    yield RowJob((True, repeat, shuffler.random()), self, repeat, position)

    def wants_answer(self, repeat: int, position: int) -> bool:
        """Whether the solver has yet to answer a row."""
        output = self.outputs[repeat][position]
        return self.experiment.solver is not None and (output is None or output.failed)

    def wants_verdict(self, repeat: int, position: int) -> bool:
        """Whether a row has an answer that the judge has yet to read."""
        output = self.outputs[repeat][position]
        if not self.experiment.judge or output is None or output.failed or self.verdicts[repeat][position]:
            return False
        return self._scorer.doubts(self.experiment.rows[position], output)

    async def answer(self, repeat: int, position: int, *, saved_only: bool = False) -> None:
        """Get and save a row's answer, if it needs one. With `saved_only`, raise `Pending` rather than send anything.

        Each time that the server finds a prompt too long, the solver is run again with a smaller window.
        """
        solver = self.experiment.solver
        if solver is None or not self.wants_answer(repeat, position):
            return
        ask = Ask(self.models, self.ledger, repeat=repeat, saved_only=saved_only)
        ask.can_truncate = True
        too_long = None
        while True:
            rejected_before = ask.rejected_prompts
            try:
                output = await solver.solve(self.experiment.examples[position], ask)
            except TooLongError as error:
                too_long = error
                ask.replies.clear()
                if ask.rejected_prompts > rejected_before:
                    continue
            except InputError:
                if not too_long:  # After a rejection, this means that the prompt cannot be truncated further.
                    raise
            except RequestError as error:
                output = self._failure(ask, error)
                break
            else:
                output = _with_accounting(output, ask)
                break
            if not ask.accept_incomplete():
                role = next(role for role in ask.models.values() if role.refused)
                role.client.watch.gave_up(Fault(str(too_long), "skip"))
                output = self._failure(ask, too_long)
                break
        self._save(ANSWERS, self.outputs, repeat, position, output)
        if self.folder:
            self.experiment.arrived(self.experiment.rows[position], output)

    async def judge(self, repeat: int, position: int, *, saved_only: bool = False) -> None:
        """Get and save the verdict on a row's answer, if it needs one."""
        judge = self.experiment.judge
        output = self.outputs[repeat][position]
        if not (judge and self.record.judge and output and self.wants_verdict(repeat, position)):
            return
        ask = Ask(self.models, self.ledger, saved_only=saved_only)
        try:
            verdict = _with_accounting(await judge.solve(self.experiment.rows[position], output, ask), ask)
        except RequestError as error:
            self._failure(ask, error)
        else:
            self._save(VERDICTS, self.verdicts, repeat, position, verdict, judge=self.record.judge.name)

    def result(self, stopped: StoppedError | None = None) -> R:
        """The run so far."""
        outputs = [list(repeat) for repeat in self.outputs]
        verdicts = [list(repeat) for repeat in self.verdicts]
        rows = self.experiment.rows
        return self.experiment.result(self.record, rows, outputs, verdicts, self.folder, self.ledger.spend, stopped)

    def close(self, budget: Budget) -> None:
        """Record which models answered, with which parameters, and what was spent."""
        answers = [output for repeat in self.outputs for output in repeat if output and not output.failed]
        models = sorted({answer.model for answer in answers} - {""})
        parameters = sorted({json.dumps(answer.parameters, sort_keys=True) for answer in answers})
        served = Served(models=models, parameters=[json.loads(text) for text in parameters])
        self.record = self.record.updated(served=served, budget=budget.cap, spend=self.ledger.spend)
        run = self.result()
        self.record = self.record.updated(complete=run.complete)
        if self.folder:
            products = {name: make(run) for name, make in self.experiment.products.items()}
            folders.update(self.folder, self.record, products)

    def _training_arm(self) -> Arm[R] | None:
        """It has no folder. It shares this arm's ledger, which gives its replies back when a run is resumed."""
        step = self.experiment.training
        if step is None:
            return None
        experiment = replace(
            self.experiment,
            record=self.record.updated(settings={**self.record.settings, "repeats": 1}),
            examples=step.examples,
            rows=step.rows,
            order=range(len(step.rows)),
            solver=step.solver,
            judge=None,
            training=None,
        )
        arm = Arm(experiment, {name: role for name, role in self.models.items() if name == "main"})
        arm.ledger = self.ledger
        return arm

    def _use_ledger(self, ledger: Ledger) -> None:
        self.ledger = ledger
        if self.training:
            self.training.ledger = ledger
        for role in self.models.values():
            role.client.saved.share(ledger)

    def _resume(self, folder: Path, old: Record) -> None:
        """Load the saved outputs, and restore any spending that they show but the ledger has lost."""
        if old.settings == self.record.settings:
            self.record = self.record.updated(training=old.training)
        if not self.experiment.replay:
            folders.carry_over(folder, old)
        outputs, usd_in_answers = read_outputs(folder, self.record)
        verdicts, usd_in_verdicts = read_outputs(folder, self.record, verdicts=True)
        saved = [output for repeat in outputs for output in repeat if output]
        missing_usd = unrecorded(self.ledger.spend, old, usd_in_answers, usd_in_verdicts)
        if missing_usd:
            self.ledger.restore(missing_usd, len(saved))
        if self.experiment.replay:
            return
        self.outputs = outputs
        self.verdicts = verdicts
        if self.experiment.solver and "main" in self.models:
            self.models["main"].client.saved.check_served(output.model for output in saved if output.model)

    def _failure(self, ask: Ask, error: RequestError) -> Output:
        ask.forget_refused()
        self.last_error = str(error)
        return Output("", "failed", error=str(error))

    def _save(self, file: str, outputs: Outputs, repeat: int, position: int, output: Output, **more: str) -> None:
        if self.folder:
            line = output.line(self.experiment.rows[position], repeat, spent=self.ledger.closed_usd, **more)
            append_journal(self.folder / file, line)
        outputs[repeat][position] = output


def _with_accounting(output: Output, ask: Ask) -> Output:
    """Add to an output the cost and time of its replies, the model that gave them, and a truncated prompt."""
    if not isinstance(output, Output):
        raise InputError(f"the solver returned a {type(output).__name__}. Return lexeval.Output(text).")
    replies = [reply for _, _, reply in ask.replies]
    output = replace(output, usd=sum(reply.usd or 0 for reply in replies))
    if not replies:
        return output
    seconds = [reply.seconds for reply in replies if reply.seconds is not None]
    if seconds:
        output = replace(output, seconds=round(sum(seconds), 4))
    role, request, first = ask.replies[0]
    other_models = tuple(sorted({reply.model for reply in replies} - {first.model, ""}))
    output = replace(output, model=first.model, other_models=other_models, parameters=first.parameters)
    if ask.models[role].refused and output.prompt is None:
        output = replace(output, prompt=request.messages[-1].content, truncated=True)
    return output
