"""One experiment under way: its folder, its account, and each output as it arrives."""

from __future__ import annotations

import json
import random
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Generic, TypeVar

from lexeval._support.files import append_journal, private_folder, write_text
from lexeval.engine import folder as folders
from lexeval.engine.ask import Ask, Roles, TooLongError
from lexeval.engine.experiment import Experiment
from lexeval.errors import InputError, RequestError, StoppedError
from lexeval.models.base import Fault
from lexeval.models.ledger import FILE as LEDGER
from lexeval.models.ledger import Ledger
from lexeval.models.session import Session
from lexeval.results.record import Record, Served
from lexeval.results.rows import ANSWERS, VERDICTS, Output, Outputs, read_outputs, write_rows
from lexeval.results.run import Run, unrecorded

R = TypeVar("R", bound=Run)


class Arm(Generic[R]):
    """Until `open` gives it a folder, it keeps everything in memory."""

    def __init__(self, experiment: Experiment[R], models: Roles) -> None:
        self.experiment, self.models, self.record = experiment, models, experiment.record
        self.folder: Path | None = None
        self.ledger = Ledger()
        self.outputs: Outputs = [[None] * len(experiment.rows) for _ in range(self.record.repeats)]
        self.verdicts: Outputs = [list(each) for each in self.outputs]
        self.stopped: StoppedError | None = None
        """Why its server is asked no more, while other arms go on."""
        self.last_error = ""
        self._scorer = experiment.result.scorer(self.record)

    def open(self, session: Session, folder: Path, *, fresh: bool) -> None:
        """Lock the folder and take up what it holds, unless that is work with other settings."""
        experiment, old = self.experiment, folders.earlier(folder)
        files = folders.check_files(folder, experiment.files, experiment.inputs, experiment.products)
        private_folder(folder)
        self.folder, self.ledger = folder, session.ledger(folder)
        self._share_ledger()
        self.record = folders.resumed(
            folder, self.record.updated(fresh=fresh, files=self.record.files | files), self.ledger
        )
        if isinstance(old, Record) and not experiment.replay:
            folders.carry_over(folder, old)
        outputs, shown = read_outputs(folder, self.record)
        verdicts, later = read_outputs(folder, self.record, verdicts=True)
        if isinstance(old, Record) and (missing := unrecorded(self.ledger.spend, old, shown, later)):
            self.ledger.restore(missing, sum(map(bool, (output for each in outputs for output in each))))
        if old is None or experiment.replay:  # the ledger and the cache give back, for free, those that still hold
            for name in (ANSWERS, VERDICTS):
                (folder / name).unlink(missing_ok=True)
        else:
            self.outputs, self.verdicts = outputs, verdicts
            if experiment.solver and (main := self.models.get("main")):
                main.client.check_served(output.model for each in outputs for output in each if output and output.model)
        append_journal(folder / LEDGER)  # marks the folder as a run's, even if every answer comes from the cache
        write_rows(folder, experiment.rows)
        for name, text in experiment.files.items():
            write_text(folder / name, text)
        self.record.write(folder)
        experiment.opened()

    def _share_ledger(self) -> None:
        for role in self.models.values():
            role.client.share(self.ledger)

    def look_at(self, folder: Path) -> None:
        """Take up what a folder holds, as `open` would, but only in memory. This is for an estimate."""
        self.ledger = Ledger(folder)
        self.ledger.path = None
        self._share_ledger()
        old = folders.earlier(folder)
        settings = json.loads(json.dumps(self.record.settings))
        if isinstance(old, Record) and old.settings == settings and not self.experiment.replay:
            self.outputs, _ = read_outputs(folder, self.record)
            self.verdicts, _ = read_outputs(folder, self.record, verdicts=True)

    def open_rows(self, upto: int | None = None) -> Iterator[tuple[tuple[bool, int, float], int, int]]:
        """The rank, repeat and place of each of the first `upto` rows that has work left."""
        order = self.experiment.order
        # Failed rows go last, in a new order each time, so that a few that always fail do not block the rest.
        luck = random.Random(self.ledger.spend.requests)
        for repeat, outputs in enumerate(self.outputs):
            for turn, i in enumerate(order[:upto]):
                if self.wants_answer(repeat, i) or self.wants_verdict(repeat, i):
                    failed = (output := outputs[i]) is not None and output.failed
                    yield (failed, repeat, luck.random() if failed else turn / len(order)), repeat, i

    def wants_answer(self, repeat: int, i: int) -> bool:
        output = self.outputs[repeat][i]
        return self.experiment.solver is not None and (output is None or output.failed)

    def wants_verdict(self, repeat: int, i: int) -> bool:
        output = self.outputs[repeat][i]
        if not self.experiment.judge or output is None or output.failed or self.verdicts[repeat][i]:
            return False
        return self._scorer.doubts(self.experiment.rows[i], output)

    async def work(self, repeat: int, i: int, *, saved_only: bool = False) -> None:
        """Get a row its answer, and then its verdict."""
        row, judge = self.experiment.rows[i], self.experiment.judge
        if self.wants_answer(repeat, i):
            answer = await self._solve(i, Ask(self.models, self.ledger, repeat=repeat, saved_only=saved_only))
            self._keep(ANSWERS, self.outputs, repeat, i, answer)
            self.experiment.arrived(row, answer)
        if judge and self.record.judge and (output := self.outputs[repeat][i]) and self.wants_verdict(repeat, i):
            ask = Ask(self.models, self.ledger, saved_only=saved_only)
            try:
                verdict = _accounted(await judge.solve(row, output, ask), ask)
            except RequestError as error:
                ask.forget_refused()
                self.last_error = str(error)
            else:
                self._keep(VERDICTS, self.verdicts, repeat, i, verdict, judge=self.record.judge.name)

    def result(self, stopped: StoppedError | None = None) -> R:
        """The run so far."""
        outputs, verdicts = ([list(each) for each in kind] for kind in (self.outputs, self.verdicts))
        rows, spend = self.experiment.rows, self.ledger.spend
        return self.experiment.result(self.record, rows, outputs, verdicts, self.folder, spend, stopped)

    def close(self, budget: float | None) -> None:
        """Record what was served and spent."""
        replies = [output for each in self.outputs for output in each if output and not output.failed]
        sent = sorted({json.dumps(output.parameters, sort_keys=True) for output in replies})
        served = Served(models=sorted({each.model for each in replies} - {""}), parameters=list(map(json.loads, sent)))
        self.record = self.record.updated(served=served, budget=budget, spend=self.ledger.spend)
        self.record = self.record.updated(complete=(run := self.result()).complete)
        if self.folder:
            folders.update(self.folder, self.record, {name: of(run) for name, of in self.experiment.products.items()})

    async def _solve(self, i: int, ask: Ask) -> Output:
        """Each time that the server finds a prompt too long, the solver is run again with a smaller window."""
        solver, failure = self.experiment.solver, None
        assert solver
        ask.can_truncate = True
        while True:
            cuts = sum(role.cuts for role in ask.models.values())
            try:
                output = await solver.solve(self.experiment.examples[i], ask)
            except TooLongError as error:
                failure = error
                ask.replies.clear()
                if sum(role.cuts for role in ask.models.values()) > cuts:
                    continue
            except InputError:
                if not failure:  # with a failure, it is that nothing more can be cut
                    raise
            except RequestError as error:
                return self._failed(ask, error)
            else:
                return _accounted(output, ask)
            if ask.accept_incomplete():
                continue
            next(role for role in ask.models.values() if role.refused).client.watch.gave_up(Fault(str(failure), "skip"))
            return self._failed(ask, failure)

    def _failed(self, ask: Ask, error: RequestError) -> Output:
        ask.forget_refused()
        self.last_error = str(error)
        return Output("", "failed", error=str(error))

    def _keep(self, file: str, outputs: Outputs, repeat: int, i: int, output: Output, **more: str) -> None:
        if self.folder:
            line = output.line(self.experiment.rows[i], repeat, spent=self.ledger.closed_usd, **more)
            append_journal(self.folder / file, line)
        outputs[repeat][i] = output


def _accounted(output: Output, ask: Ask) -> Output:
    """An output with what its replies cost and took, the model that gave them, and a prompt that had to be cut."""
    if not isinstance(output, Output):
        raise InputError(f"the solver returned a {type(output).__name__}. Return lexeval.Output(text).")
    replies = [reply for _, _, reply in ask.replies]
    output = replace(output, usd=sum(reply.usd or 0 for reply in replies))
    if seconds := [reply.seconds for reply in replies if reply.seconds is not None]:
        output = replace(output, seconds=round(sum(seconds), 4))
    with suppress(IndexError):
        role, request, reply = ask.replies[0]
        others = tuple(sorted({each.model for each in replies} - {reply.model, ""}))
        output = replace(output, model=reply.model, other_models=others, parameters=reply.parameters)
        if ask.models[role].refused and output.prompt is None:
            output = replace(output, prompt=request.messages[-1].content, truncated=True)
    return output
