"""The options of a study."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

from lexeval.classification.options import EvalOptions
from lexeval.models.access import MODEL_HELP
from lexeval.options import Options, option
from lexeval.training.job import FineTuningOptions

if TYPE_CHECKING:
    from lexeval.models.resolve import ModelLike


@dataclass(frozen=True, kw_only=True)
class DecisionOptions(Options):
    """The decision."""

    metric: str | None = option(None, "such as macro_f1 or accuracy (default: each task's main one)")
    race: bool = option(False, "stop asking an arm once it is shown to be behind")
    at_least: float | None = option(None, "find the cheapest arm that is shown to reach this score", "SHARE", most=1)


@dataclass(frozen=True, kw_only=True)
class OtherSuites(Options):
    """The tasks tax and contracts."""

    context_from: str | Sequence[str] | None = option(None, "none, search, gold or notes; may be repeated", repeat=True)
    law: str | PathLike[str] | None = option(None, "the indexed law's folder", "DIR")
    store: str | PathLike[str] | None = option(None, "the contracts (default: the sample)", "DIR")


@dataclass(frozen=True, kw_only=True)
class StudyOptions(DecisionOptions, OtherSuites, FineTuningOptions, EvalOptions):
    """The study."""

    task: Any = field(kw_only=False)
    """A task, a list of them, or a study's TOML file. A task may be a dict of its `name` and its own options."""
    model: ModelLike | Sequence[ModelLike] | None = option(  # type: ignore[assignment]
        None, f"{MODEL_HELP}; or baseline:NAME; may be repeated", repeat=True
    )
    shots: int | Sequence[int] = option(0, "demonstrations in each prompt; may be repeated", repeat=True)  # type: ignore[assignment]
    template: str | PathLike[str] | Sequence[str | PathLike[str]] = option(  # type: ignore[assignment]
        "basic", "a built-in template, or a file; may be repeated", repeat=True
    )
    price: Any = option(
        None, "USD per million tokens; once, or once for each --model (default: looked up)", "IN,OUT", repeat=True
    )
    arms: Sequence[Mapping[str, Any]] = ()
    """Further arms, each a dict of its `model` and its own options, as in the file."""
    estimate: bool = option(False, "only price it")
    allow_host: str | Sequence[str] = option(
        (), "agree to this server, and its key and price, in the study's file", "HOST", repeat=True
    )
    ask_file: Callable[[str], bool] | None = None
    """Called with what a study's file asks for that `allow_host` does not allow; true agrees to it."""
    given: frozenset[str] = field(default=frozenset(), init=False, repr=False)
    """The options that the caller named. The others are left to the file, or to each suite's default."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.refuse("name", why="each arm has a name of its own", fix="Set it in the study's file.")

    @classmethod
    def of(cls, given: Mapping[str, Any], *arguments: Any) -> Self:
        options = super().of(given, *arguments)
        object.__setattr__(options, "given", frozenset(name for name, value in given.items() if value is not None))
        return options
