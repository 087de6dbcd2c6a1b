"""Running a program in Monty, a Python interpreter in another process that has no files, network or host imports."""

from __future__ import annotations

import asyncio
import inspect
import os
import re
import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from lexeval._support.extras import require
from lexeval.contracts.agent.desk import Desk, in_thread
from lexeval.contracts.agent.mistakes import Declined, Mistake
from lexeval.contracts.agent.records import ContractRecord
from lexeval.contracts.agent.settings import Limits
from lexeval.contracts.agent.title_tags import has_bare_titles, tagged, untagged
from lexeval.contracts.agent.toolbox import PREVIOUS, Tool, Toolbox
from lexeval.contracts.agent.values import plain, strings
from lexeval.contracts.store.entities import UnknownEntityError
from lexeval.errors import InputError, RequestError, SetupError, StoppedError
from lexeval.models.batch import Pending

require("pydantic_monty", "contracts")

from pydantic_monty import Monty, MontyCrashedError, MontyError, MontyTypingError, ResourceLimits  # noqa: E402

_WORKERS = 16
"""A program holds its worker while it waits for a summary, so there are more of them than cores."""
_LONGEST_PRINT = 100_000
_NOT_THE_PROGRAMS = (Mistake, Declined, UnknownEntityError, StoppedError, RequestError, SetupError, Pending)
_DIAGNOSTIC = re.compile(r"^[^:\n]*:(\d+):\d+: error\[[\w-]+\] (.*)", re.MULTILINE)
_KINDS: tuple[tuple[Any, str], ...] = (
    (RecursionError, "recursion"),
    (SyntaxError, "syntax"),
    (NameError, "undefined"),
    (TypeError | AttributeError, "type"),
    (LookupError | StopIteration, "lookup"),
    (OSError | ImportError, "access"),
    (RuntimeError, "unsupported"),
)
_QUOTE = 20


class Sandbox:
    """A pool of workers, started at first use.

    It is Monty's blocking pool, in threads: the threads of its async one can abort Python as it exits.
    """

    def __init__(self, toolbox: Toolbox) -> None:
        self.toolbox = toolbox
        self._pool: Monty | None = None
        self._open, self._lock = ExitStack(), threading.Lock()

    def close(self) -> None:
        """End the workers."""
        with self._lock:
            self._pool = None
            self._open.close()

    async def run(self, code: str, desk: Desk, limits: Limits, previous: Sequence[ContractRecord]) -> Any:
        """A program's answer as plain data. The type check only advises, because it rejects some valid programs."""
        program = _Program(desk, limits, asyncio.get_running_loop())
        try:
            return await in_thread(self._run, code, program, previous)
        finally:
            program.abandon()

    def _run(self, code: str, program: _Program, previous: Sequence[ContractRecord]) -> Any:
        try:
            value = self._execute(code, program, previous, type_check=True)
        except MontyTypingError as error:  # Nothing has run yet.
            advice = _type_advice(error.display())
            try:
                value = self._execute(code, program, previous, type_check=False)
            except Mistake as mistake:
                raise Mistake(mistake.kind, f"{str(mistake).rstrip('.')}. The type checker says: {advice}") from None
            program.desk.evidence.notes.append(f"The program ran, but the type checker had doubts about it: {advice}")
        if has_bare_titles(value, [list(previous), *program.results]):
            with suppress(Mistake):
                replay = self._execute(code, _Replay(program), tagged(list(previous)), type_check=False)
                if untagged(replay) == value:
                    program.desk.evidence.tagged_value = replay
        return value

    def _execute(self, code: str, program: _Program, previous: Sequence[ContractRecord], *, type_check: bool) -> Any:
        limits = program.limits
        bounds = ResourceLimits(
            max_feed_duration_secs=limits.seconds,
            max_memory=limits.memory_mb << 20,
            max_suspensions=2 * limits.tool_calls + 100,
        )
        names = {name: partial(program.call, name, tool) for name, tool in self.toolbox.tools.items()}
        session = self._workers().checkout(
            limits=bounds,
            type_check=type_check,
            type_check_stubs=self.toolbox.stubs,
            type_check_format="concise",
            os_policy={"sleep": "zero"},
        )
        try:
            with session:
                inputs = {PREVIOUS: list(previous)}
                value = session.feed_run(code, inputs=inputs, external_lookup=names, print_callback=program.print)
        except MontyTypingError:
            raise
        except MontyError as error:
            raise program.ended or self._mistake(error, program) from None
        if program.ended:
            raise program.ended
        if value is None and not program.printed and code.rpartition("\n")[2].startswith((" ", "\t")):
            raise Mistake("no_answer", "the program gives no value.")
        return plain(program.printed.strip() if value is None and program.printed else value, limits.output)

    def _workers(self) -> Monty:
        with self._lock:
            if self._pool is None:
                workers = max(_WORKERS, os.cpu_count() or 1)
                try:
                    self._pool = self._open.enter_context(Monty(max_processes=workers))
                except (OSError, RuntimeError, MontyError) as error:
                    raise SetupError(f"cannot start the sandbox: {error}. Reinstall pydantic-monty.") from None
            return self._pool

    def _mistake(self, error: MontyError, program: _Program) -> Mistake:
        crashed, cause = isinstance(error, MontyCrashedError), error.exception()
        if error.timed_out if isinstance(error, MontyCrashedError) else isinstance(cause, TimeoutError):
            return Mistake("time", f"the program ran for more than {program.limits.seconds:g} seconds.")
        if crashed or isinstance(cause, MemoryError):
            return Mistake("memory", f"the program took more than {program.limits.memory_mb} MB.")
        kind = next((kind for errors, kind in _KINDS if isinstance(cause, errors)), "value")
        frames = error.traceback() if hasattr(error, "traceback") else []
        detail = program.without_quotes(str(cause))
        return Mistake(kind, f"{type(cause).__name__}: {detail}", frames[-1].line if frames else None)


def _type_advice(diagnostics: str) -> str:
    problems = _DIAGNOSTIC.findall(diagnostics)
    return " ".join(f"line {line}: {message.rstrip('.')}." for line, message in problems[:3]) or diagnostics.strip()


class _Program:
    """The host's side of one run. Once it has `ended`, that stands, whatever the program catches."""

    def __init__(self, desk: Desk, limits: Limits, loop: asyncio.AbstractEventLoop) -> None:
        self.desk, self.limits, self._loop = desk, limits, loop
        self.ended: BaseException | None = None
        self.printed = ""
        self.results: list[Any] = []
        self._calls = 0
        self._waiting: Future[Any] | None = None

    def call(self, name: str, tool: Tool, /, *args: Any, **keywords: Any) -> Any:
        """In the sandbox's thread: have the event loop run a tool."""
        self._calls += 1
        if self._calls > self.limits.tool_calls:
            self._end(Mistake("tool_calls", f"the program called tools more than {self.limits.tool_calls:,} times."))
        self._end(self.ended)
        try:
            args, keywords = plain([args, keywords], self.limits.output, dates=True)
            self._waiting = asyncio.run_coroutine_threadsafe(self._call(name, tool, args, keywords), self._loop)
            self.results.append(result := plain(self._waiting.result(), self.limits.output, dates=True))
        except _NOT_THE_PROGRAMS as error:
            self._end(error)
        except Exception as error:  # a user's tool can fail in any way
            detail = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            self._end(Mistake("tool", f"{name} failed: {self.without_quotes(detail)}"))
        return result

    def print(self, stream: str, text: str) -> None:
        """Keep what the program prints, up to a limit."""
        if len(self.printed) + len(text) > (most := min(_LONGEST_PRINT, self.limits.output)):
            self._end(Mistake("output", f"the program printed more than {most:,} characters."))
        self.printed += text

    def abandon(self) -> None:
        """Let no tool run for a program that nobody waits for."""
        self.ended = self.ended or StoppedError("the question was dropped.")
        if self._waiting:
            self._waiting.cancel()

    def without_quotes(self, detail: str) -> str:
        """An error's text, unless it quotes a tool's result: that is how a contract's words would reach the model."""
        detail = detail[:300]
        probes = {detail[at : at + _QUOTE].lower() for at in range(0, len(detail) - _QUOTE + 1, _QUOTE // 4)}
        returned = "\n".join({text for text in strings(self.results) if len(text) >= _QUOTE}).lower()
        return "(withheld, as it quotes a contract)" if any(probe in returned for probe in probes) else detail

    async def _call(self, name: str, tool: Tool, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
        desk = self.desk
        desk.progress(f"Running {name}")
        first_arguments = [] if tool.takes is None else [desk if tool.takes is Desk else desk.store]
        work = partial(tool.function, *first_arguments, *args, **keywords)
        if not inspect.iscoroutinefunction(tool.function):
            return await desk.in_thread(work)
        return await (work() if tool.takes is Desk else desk.timed(work()))

    def _end(self, reason: BaseException | None) -> None:
        if reason:
            self.ended = self.ended or reason
            raise RuntimeError("the program has ended")


class _Replay(_Program):
    """A second run, which calls no tool. It is given the first run's results in order, with their titles tagged."""

    def __init__(self, first: _Program) -> None:
        super().__init__(first.desk, first.limits, first._loop)
        self._recorded = deque(first.results)

    def call(self, name: str, tool: Tool, /, *args: Any, **keywords: Any) -> Any:
        if not self._recorded:
            self._end(Mistake("tool_calls", "the program called more tools than in its first run."))
        return tagged(self._recorded.popleft())
