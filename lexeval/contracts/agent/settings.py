"""The agent's options."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import wraps
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, Concatenate, Literal, ParamSpec, TypeVar

from lexeval.errors import InputError
from lexeval.models.access import MODEL_HELP, AccessOptions, RequestOptions
from lexeval.options import Options, option, takes

if TYPE_CHECKING:
    from lexeval.contracts.store.reader import Store
    from lexeval.models.resolve import ModelLike

First = TypeVar("First")
T = TypeVar("T")
P = ParamSpec("P")
Group = TypeVar("Group", bound=Options)

LONGEST_QUESTION = 2000
PYTHON_ONLY = ("seconds", "tool_seconds", "memory_mb", "tool_calls", "output", "generate")
"""The options that have no flag."""
_LEAST_ROOM = 512


@dataclass(frozen=True, kw_only=True)
class Limits(Options):
    """Limits on one question. `attempts` and `model_calls` apply to the question, and the rest to each program."""

    attempts: int = option(3, "how many programs the model may write for one question", least=1)
    seconds: float = option(5.0, "how many seconds a program may run, not counting its tool calls", least=0.001)
    tool_seconds: float = option(
        30.0, "how many seconds a program may spend in tools, not counting waits for the model", least=0.001
    )
    memory_mb: int = option(256, "how many megabytes of memory a program may use", least=1)
    tool_calls: int = option(1000, "how many tool calls a program may make", least=1)
    model_calls: int = option(200, "how many requests one question may send for summaries, comparisons and reviews")
    output: int = option(8_000_000, "the character limit for the answer, and for a tool's arguments or result", least=1)


@dataclass(frozen=True, kw_only=True)
class AgentSampling(RequestOptions):
    """Requests."""

    DEFAULT_OUTPUT_LIMIT: ClassVar[int] = 1024

    context: int | Literal["max"] = option(
        16384,
        "the token limit for the prompt and answer together, or max for the model's context window",
        least=1,
        choices=["max"],
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.context != "max" and self.context < (least := least_context(self)):
            raise InputError(
                f"a context of {self.context:,} tokens cannot hold two summaries of {self.output_limit:,} and the one "
                f"that joins them. Use --context {least} or more, or a lower --max-output."
            )


@dataclass(frozen=True, kw_only=True)
class AgentOptions(AccessOptions, AgentSampling, Limits):
    """The agent."""

    store: Store | str | PathLike[str] = field(default="sample", kw_only=False)
    model: ModelLike | None = option(None, MODEL_HELP)
    tools: Iterable[Callable[..., Any]] = option((), "add the public functions of this Python file as tools", "FILE")
    as_of: date | str | None = option(None, "count amendments and renewals up to this day (default: today)", "DAY")
    prefer_scripts: bool = option(
        False, "answer a fixed question with its built-in script, instead of asking the model for a program"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.batch:
            raise InputError("a question is answered at once, so it cannot wait for a batch. Remove --batch.")
        if self.model is None and (self.base_url or self.price is not None):
            raise InputError("--base-url and --price need a model. Name one with --model.")


@dataclass(frozen=True, kw_only=True)
class ServeOptions(AgentOptions):
    """The page."""

    port: int = option(8765, "the port to listen on at 127.0.0.1; 0 picks a free port", most=65535)


def least_context(sampling: RequestOptions) -> int:
    """Room for two summaries and the one that joins them."""
    return 3 * sampling.output_limit + _LEAST_ROOM


def then_takes(kind: Callable[P, Group]) -> Callable[[Callable[[First, Group], T]], Callable[Concatenate[First, P], T]]:
    """`takes`, for a function with one parameter before its options, such as `self`."""

    def decorate(function: Callable[[First, Group], T]) -> Callable[Concatenate[First, P], T]:
        own = inspect.signature(function)
        first = next(iter(own.parameters.values()))
        make: Any = takes(kind)(wraps(function)(lambda options: options))

        @wraps(make)
        def call(*arguments: Any, **given: Any) -> T:
            if first.name in given:
                arguments = (given.pop(first.name), *arguments)
            return function(arguments[0], make(*arguments[1:], **given))

        vars(call).update(__signature__=own.replace(parameters=[first, *make.__signature__.parameters.values()]))
        return call

    return decorate
