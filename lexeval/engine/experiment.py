"""What a suite brings to the runner: examples, a solver, its models and a scorer."""

from __future__ import annotations

import random
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar, runtime_checkable

from lexeval.engine import folder as folders
from lexeval.engine.ask import Ask, Roles
from lexeval.engine.options import RunOptions
from lexeval.errors import LexevalWarning, PriceError
from lexeval.models.access import AccessOptions, RequestOptions
from lexeval.models.adapter import ModelAdapter
from lexeval.models.base import Request
from lexeval.models.local import DEFAULT_MODEL, LocalModel
from lexeval.models.prices import Price
from lexeval.models.resolve import ModelLike, access_for, has_batches, is_local, resolve, same_provider
from lexeval.results.record import Record
from lexeval.results.rows import Output, Row
from lexeval.results.run import Run

E_contra = TypeVar("E_contra", contravariant=True)
R_co = TypeVar("R_co", bound=Run, covariant=True)


@dataclass(frozen=True, slots=True)
class Call:
    """A request that a solver may make, for the estimate."""

    request: Request
    role: str = "main"
    sample: int = 0
    unknown: int = 0
    """The most tokens that its prompt can gain from replies that have not arrived yet."""
    part: str = ""
    """Its line in the estimate, if it has one of its own."""


@runtime_checkable
class Solver(Protocol[E_contra]):
    """How one example gets its answer. Given the same replies, it makes the same calls."""

    @property
    def identity(self) -> Mapping[str, Any]:
        """What sets its answers apart, as JSON."""

    async def plan(self, example: E_contra, models: Roles) -> Sequence[Call]:
        """The most that it may ask."""

    async def solve(self, example: E_contra, ask: Ask) -> Output:
        """The answer."""


class Judge(Protocol):
    """Gives a verdict on each stored output that the scorer doubts. It can be added to a finished run."""

    async def plan(self, row: Row, output: Output | None, models: Roles) -> Sequence[Call]:
        """The most that it may ask about an output, which may not be written yet."""

    async def solve(self, row: Row, output: Output, ask: Ask) -> Output:
        """The verdict."""


@dataclass(frozen=True, slots=True, eq=False)
class PricedModel:
    """A model, its price and how it is reached. Experiments that share one share its rate limits."""

    model: ModelAdapter
    price: Price
    access: AccessOptions
    named: str = ""
    """What the user called it; empty for a function or an object."""

    @classmethod
    def of(cls, model: ModelLike, access: AccessOptions) -> PricedModel:
        """Resolve a model's name, a function or a model object. Nothing is loaded or sent."""
        adapter, price = resolve(model, access)
        if isinstance(adapter, LocalModel) and isinstance(access, RunOptions) and access.out and access.cache:
            begun = [(each.get("model"), each.get("precision")) for each in folders.settings_in(access.out)]
            if (DEFAULT_MODEL, "float32") in begun:  # A run keeps the precision that it began with.
                adapter.integers = False
        return cls(adapter, price, access, model if isinstance(model, str) else "")

    @classmethod
    def all(
        cls, models: Sequence[ModelLike], access: AccessOptions, *, judge: ModelLike | None, judge_price: Any, part: str
    ) -> tuple[list[PricedModel], PricedModel | None]:
        """Resolve the models and their judge, whose role is called `part` in messages.

        The server, key and price in `access` apply only to the provider of the first API model. `--batch` applies
        to the models that have a batch API, and is refused if none has.
        """
        named = models if judge is None else [*models, judge]
        first = next((each for each in named if isinstance(each, str) and not is_local(each)), None)

        def access_of(model: ModelLike) -> AccessOptions:
            own = access
            if first is not None and not same_provider(model, first):
                own = replace(access_for(model, first, access), price=None if isinstance(model, str) else access.price)
            if own.batch and not has_batches(model) and any(map(has_batches, named)):
                own = own.updated(batch=False, wait=False)
            return own

        priced = [cls.of(model, access_of(model)) for model in models]
        if judge is None:
            return priced, None
        if judge_price is None and judge not in models:
            _warn_if_underpriced(judge, access_of(judge), part)
        price = access_of(judge).price if judge_price is None else judge_price
        return priced, cls.of(judge, replace(access_of(judge), price=price, generate=True))

    @property
    def identity(self) -> Mapping[str, Any]:
        """What tells the model apart from others of the same name. It is empty for a function."""
        return self.model.identity

    def settings(self) -> dict[str, Any]:
        """The model's settings that decide its answers."""
        return {"model": self.model.name, **self.identity}


@dataclass(frozen=True, slots=True)
class TrainingStep:
    """Examples that are answered before a run's own, so that one of its models can learn from the answers.

    They are metered, cached and recorded in the run's ledger, but they are not among its rows and are never scored.

    Attributes:
        examples: What the `solver` is given.
        rows: The same examples, as rows.
        solver: How one of them gets its answer.
        learner: The role of the model that learns. It is prepared only once the answers are there.
        receive: Is given the answers, by the position of their example. One whose request failed is left out.
    """

    examples: Sequence[Any]
    rows: Sequence[Row]
    solver: Solver[Any]
    learner: str
    receive: Callable[[Mapping[int, Output]], None]


@dataclass(frozen=True, eq=False, kw_only=True)
class Experiment(Generic[R_co]):
    """One run, before anything is sent. The solver is given the `examples`, and the folder keeps their `rows`."""

    record: Record
    examples: Sequence[Any]
    rows: Sequence[Row]
    order: Sequence[int]
    """The rows' positions in the order they are asked, such that a run which stops early is a fair sample."""
    solver: Solver[Any] | None
    """None where a judge is added to answers that are stored already."""
    models: Mapping[str, PricedModel]
    sampling: RequestOptions
    result: type[R_co]
    """The suite's kind of run, which has its scorer."""
    judge: Judge | None = None
    training: TrainingStep | None = None
    place: str = ""
    """The name of its folder inside that of a group."""
    setting: str = ""
    """What sets it apart in an estimate."""
    replay: bool = False
    """Solve every example again over the saved replies, since the solver's code may have changed."""
    files: Mapping[str, str] = field(default_factory=dict)
    """Further files for the folder, by name, which must not replace any of the user's `inputs`."""
    inputs: Sequence[str | PathLike[str]] = ()
    products: Mapping[str, Callable[[Any], str]] = field(default_factory=dict)
    """Further files that are made from the run when it ends."""
    opened: Callable[[Path], None] = lambda folder: None
    """Called once it has a folder, which an estimate never has."""
    arrived: Callable[[Row, Output], None] = lambda row, output: None
    """Called with each answer once it is saved in the folder."""

    @property
    def is_free(self) -> bool:
        """Whether none of its models has a price."""
        return all(model.price.is_free for model in self.models.values())


def shuffled(count: int, seed: int) -> list[int]:
    """A seeded random order of so many rows."""
    order = list(range(count))
    random.Random(f"order {seed}").shuffle(order)
    return order


def _warn_if_underpriced(judge: ModelLike, access: AccessOptions, part: str) -> None:
    if access.price is None or not isinstance(judge, str) or is_local(judge):
        return
    with suppress(PriceError):
        _, stated = resolve(judge, access)
        _, usual = resolve(judge, replace(access, price=None))
        if usual.input > stated.input or usual.output > stated.output:
            warnings.warn(
                f"the {part} is costed at --price, but {judge} lists at {usual.input:g},{usual.output:g}. If that is "
                f"what you pay, add --{part}-price, or the run can exceed its budget.",
                LexevalWarning,
                stacklevel=2,
            )
