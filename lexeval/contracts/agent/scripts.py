"""The script of each fixed question: a chain of tools, which is both run and shown as Python.

It is ours, so it needs no sandbox, and a custodian's thousands of contracts need not be copied in and out of one.
"""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from lexeval.contracts.agent import clause_tools, fact_tools, review_tool
from lexeval.contracts.agent.desk import Desk
from lexeval.contracts.agent.queries import CLAUSE_TASKS, Query
from lexeval.contracts.agent.records import ContractRecord
from lexeval.contracts.agent.toolbox import PREVIOUS
from lexeval.contracts.records import Contract

_BY_AGREEMENT = (*CLAUSE_TASKS, "termination", "current_term", "law", "funds", "review")


@dataclass(frozen=True, slots=True)
class _Step:
    """A tool that is given the result of the step before it, and the variable that takes its own."""

    variable: str
    tool: Callable[..., Any]
    options: Mapping[str, object] = field(default_factory=dict)


class Script:
    """Finds the contracts, or their masters, and then reads them."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._finding = [] if query.previous else [_Step("contracts", fact_tools.find_contracts, query.entities)]
        families = _Step("agreements", fact_tools.find_masters, {"unlinked": True})
        clauses = _Step("clauses", clause_tools.get_clauses, {"subject": query.clause})
        columns = query.questions if query.columns else {}
        narrowing, self._reading = {
            "explore": ([], []),
            "masters": ([_Step("masters", fact_tools.find_masters)], []),
            "master_dates": ([families], [_Step("", fact_tools.get_master_dates)]),
            "termination": ([families], [_Step("", fact_tools.get_termination_dates)]),
            "current_term": ([families], [_Step("", fact_tools.get_termination_dates)]),
            "due": ([_Step("due", fact_tools.find_due, {"within_days": query.days})], []),
            "law": ([families], [_Step("", fact_tools.get_governing_law)]),
            "funds": ([families], [_Step("", fact_tools.get_funds)]),
            "parties": ([], [_Step("", fact_tools.get_parties)]),
            "clause": ([], [clauses]),
            "summarise": ([], [clauses, _Step("", clause_tools.summarize_clauses)]),
            "compare": ([], [clauses, _Step("", clause_tools.compare_clauses)]),
            "review": ([], [_Step("", review_tool.review_contracts, {"columns": columns})]),
        }[query.task]
        self._finding += narrowing

    @property
    def code(self) -> str:
        """The same as a program, which a model might have written."""
        lines = []
        argument = PREVIOUS if self._query.previous else ""
        for step in (*self._finding, *self._reading):
            lines.append(f"{step.variable} = {_written(step, argument)}" if step.variable else _written(step, argument))
            argument = step.variable
        return "\n".join([*lines, argument]).rstrip()

    async def run(self, desk: Desk, previous: Sequence[ContractRecord], window: range | None = None) -> Any:
        """The last tool's result: for all that is found, or for the part of it in a `window`."""
        arguments: list[Any] = [list(previous)] if self._query.previous else []
        for step in self._finding:
            arguments = [await _call(step, desk, arguments)]
        contracts = arguments[0]
        task = self._query.task
        if task in _BY_AGREEMENT:  # so that no page parts a master from its amendments
            contracts = [each.id for each in await desk.in_thread(self._agreements, desk, contracts)]
            desk.evidence.select(contracts)
        if not window:
            return await self._read(desk, contracts)
        if task == "compare" and window.start:
            return await self._later_changes(desk, contracts[: window.start], contracts[window.start : window.stop])
        return await self._read(desk, contracts[window.start : window.stop])

    def _agreements(self, desk: Desk, contracts: Sequence[ContractRecord]) -> list[Contract]:
        return desk.signed(desk.heads(contracts, others=self._query.task in (*CLAUSE_TASKS, "review")))

    async def _read(self, desk: Desk, value: Any) -> Any:
        for step in self._reading:
            value = await _call(step, desk, [value])
        return value

    async def _later_changes(self, desk: Desk, before: list[str], own: list[str]) -> Any:
        """A later page of a comparison, whose first version is compared with the last of the pages before it."""
        (getting, comparing), last = self._reading, list[Any]()
        while before and not last:
            last = await _call(getting, desk, [[before.pop()]])
        shown = len(await _call(comparing, desk, [last]))
        return (await _call(comparing, desk, [last + await _call(getting, desk, [own])]))[shown:]


async def _call(step: _Step, desk: Desk, given: list[Any]) -> Any:
    desk.progress(f"Running {step.tool.__name__}")
    work = partial(step.tool, desk, *given, **step.options)
    return await (work() if inspect.iscoroutinefunction(step.tool) else desk.in_thread(work))


def _written(step: _Step, given: str) -> str:
    options = (f"{name}={_literal(value)}" for name, value in step.options.items())
    return f"{step.tool.__name__}({', '.join(filter(None, [given, *options]))})"


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
