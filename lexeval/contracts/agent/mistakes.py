"""What can be wrong with a program, and how the model is told to fix it."""

from dataclasses import dataclass
from typing import Literal

Check = Literal["static", "tools", "run"]
"""Syntax and forbidden constructs; real tools with valid arguments; errors at run time."""

_LONGEST_DETAIL = 600
_CORRECTIONS: dict[str, tuple[Check, str]] = {
    "no_code": ("static", "Reply with one Python program in a ```python block."),
    "cut_off": ("static", "Write a shorter program, with no comments and no explanation."),
    "syntax": ("static", "Mend the syntax, and send nothing but the program."),
    "forbidden": ("static", "Use only the tools and plain Python. The tools need no import."),
    "no_answer": ("static", "End the program with an expression whose value is the answer."),
    "type": ("run", 'Records are dicts, read as record["key"]. Test a value for None before you compare it.'),
    "undefined": ("run", "Assign each name before you use it, and put text in quotes."),
    "no_previous": ("static", "Use find_contracts if the question names a party, and else cannot_answer."),
    "unknown_tool": ("tools", "Call only the tools that are listed."),
    "arguments": ("tools", "Follow the tool's signature."),
    "invented": ("tools", "Work the answer out from what the tools return. If they cannot tell, call cannot_answer."),
    "entity": ("run", "Copy the name from the question exactly. Pass it as party= if its role is not given."),
    "tool": ("run", "Give the tool what its description asks for."),
    "lookup": ("run", "A list may be empty, and a record has only the keys that are listed. Check before you index."),
    "value": ("run", "Check each value before you use it: it may be None, zero or empty."),
    "unsupported": ("run", "The sandbox runs only part of Python. Use plain loops, lists and dicts."),
    "access": ("run", "There are no files, network or environment. Everything comes from the tools."),
    "recursion": ("run", "Use a loop instead of recursion."),
    "time": ("run", "Loop only over what the tools return, and use no while loop."),
    "memory": ("run", "Keep only what the answer needs."),
    "tool_calls": ("run", "Pass the whole list to a tool once, instead of calling it in a loop."),
    "tool_time": ("run", "Narrow the contracts down before you pass them to a tool."),
    "model_calls": ("run", "Pass fewer clauses, such as those of the master agreements alone."),
    "output": ("run", "Return only what the question asks for, and print nothing."),
}


@dataclass(frozen=True, slots=True)
class Repair:
    """A program that failed, and what the model was told."""

    code: str
    check: Check
    kind: str
    problem: str
    correction: str


class Mistake(Exception):
    """A program cannot stand. Its wording holds no timings, so that a second run asks the model the same."""

    def __init__(self, kind: str, problem: str, line: int | None = None) -> None:
        problem = problem if len(problem) <= _LONGEST_DETAIL else problem[:_LONGEST_DETAIL] + "..."
        super().__init__(f"line {line}: {problem}" if line else problem)
        self.kind = kind

    def repair(self, code: str) -> Repair:
        """The record of this mistake in this program."""
        check, correction = _CORRECTIONS[self.kind]
        return Repair(code, check, self.kind, str(self), correction)


class Declined(Exception):
    """The program says that the tools cannot answer the question."""
