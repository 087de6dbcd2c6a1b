"""The options of the model pass."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal

from lexeval.contracts.options import PathName
from lexeval.engine.options import RunOptions
from lexeval.models.access import MODEL_HELP, RequestOptions
from lexeval.options import option

if TYPE_CHECKING:
    from lexeval.models.resolve import ModelLike


@dataclass(frozen=True, kw_only=True)
class FillOptions(RunOptions, RequestOptions):
    """The model."""

    DEFAULT_OUTPUT_LIMIT: ClassVar[int] = 1024

    store: PathName = field(kw_only=False)
    model: ModelLike = option("local", MODEL_HELP)
    context: int | Literal["max"] = option(
        6144,
        "the token limit for the prompt and answer together, or max for the model's context window",
        least=1,
        choices=["max"],
    )
