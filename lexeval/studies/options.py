"""The options of a study."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar

from lexeval.classification.options import CLASSIFIER_HELP, EvalOptions
from lexeval.options import Options, option
from lexeval.suites import SUITE_GRID, SuiteOptions
from lexeval.training.job import FineTuningOptions

if TYPE_CHECKING:
    from lexeval.models.resolve import ModelLike


@dataclass(frozen=True, kw_only=True)
class DecisionOptions(Options):
    """The decision."""

    metric: str | None = option(None, "the metric to compare, such as macro_f1 (default: each task's main metric)")
    race: bool = option(False, "stop running an arm as soon as it is shown to be worse than another")
    at_least: float | None = option(
        None, "find the cheapest arm that is shown to reach this score", "SHARE", most=1, none_is_off=True
    )
    margin: float | None = option(
        None, "how much worse a cheaper arm may be, and still be recommended (default: 0.02)", "SHARE", most=1
    )


@dataclass(frozen=True, kw_only=True)
class StudyOptions(DecisionOptions, SuiteOptions, EvalOptions):
    """The study."""

    GRID: ClassVar[Collection[str]] = frozenset(
        {"shots", "template", "demos", "demo_tokens", "truncate", "cot", "structured", "repeats", "generate"}
        | {"shared_prefix", "context", "max_output", "temperature", "reasoning_effort", "system"}
        | {"confidence", "samples", "escalate_to", "escalate_below", "reader", "learn", "train_rows"}
        | SUITE_GRID
        | {declared.name for declared in fields(FineTuningOptions)}
    )
    """The options that change what a model is asked, or how it is trained. Each value in a list gives an arm."""

    task: Any = field(kw_only=False)
    """A task, a list of tasks, or a study's TOML file. A task may be a dict of its `name` and its own options."""
    model: ModelLike | Sequence[ModelLike] | None = option(  # type: ignore[assignment]
        None, f"{CLASSIFIER_HELP}; may be repeated", repeat=True
    )
    shots: int | Sequence[int] = option(0, "the number of demonstrations in each prompt; may be repeated")  # type: ignore[assignment]
    template: str | PathLike[str] | Sequence[str | PathLike[str]] = option(  # type: ignore[assignment]
        "basic", "the prompt template: a built-in name, or a file; may be repeated"
    )
    price: Any = option(
        None,
        "the price in USD per million tokens; give one, or one for each --model (default: looked up)",
        "IN,OUT",
        repeat=True,
    )
    arms: Sequence[Mapping[str, Any]] = ()
    """Further arms. Each is a dict of its `model` and its own options, as in a study's file."""
    estimate: bool = option(False, "only estimate the cost, and send nothing")
    allow_host: str | Sequence[str] = option(
        (), "let the study's file use this server, with the key and price that it names", "HOST", repeat=True
    )
    ask_file: Callable[[str], bool] | None = None
    """Called with a description of what a study's file needs beyond `allow_host`. Return True to allow it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.refuse("name", why="each arm has a name of its own", fix="Set it in the study's file.")
