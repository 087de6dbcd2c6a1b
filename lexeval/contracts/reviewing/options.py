"""The options of `review` and `fill`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, ClassVar, Literal

from lexeval.contracts.options import ContractFilter, PathName
from lexeval.engine.options import RunOptions
from lexeval.errors import InputError
from lexeval.models.access import MODEL_HELP, RequestOptions
from lexeval.options import option

if TYPE_CHECKING:
    from lexeval.contracts.store.reader import Store
    from lexeval.models.resolve import ModelLike

Columns = Mapping[str, str]
"""The question of each column, by the column's name."""

MOST_COLUMNS = 50
TOKENS_PER_CELL = 200
"""Room in a reply for one value and its quotation."""
_EXAMPLE = '"cap=Is liability capped, and at what amount?"'


@dataclass(frozen=True, kw_only=True)
class ReaderOptions(RunOptions, RequestOptions):
    """The model."""

    DEFAULT_OUTPUT_LIMIT: ClassVar[int] = 1024

    model: ModelLike = option("local", MODEL_HELP)
    context: int | Literal["max"] = option(
        16384,
        "the token limit for the prompt and answer together, or max for the model's context window",
        least=1,
        choices=["max"],
    )


@dataclass(frozen=True, kw_only=True)
class FillOptions(ReaderOptions):
    """The store."""

    store: PathName = field(kw_only=False)


@dataclass(frozen=True, kw_only=True)
class ReviewOptions(ReaderOptions, ContractFilter):
    """The table."""

    store: Store | PathName = field(default="sample", kw_only=False)
    columns: Columns | Sequence[str] | str = field(default=(), kw_only=False)
    """The questions by name, or texts of the form NAME=QUESTION."""
    contracts: Sequence[str] | str = ()
    """The ids or file names of the contracts to read. The default is all that match the filters."""
    as_of: date | str | None = option(None, "read the amendments up to this day (default: today)", "YYYY-MM-DD")

    @property
    def output_limit(self) -> int:
        """The output token limit, which by default has room for every column."""
        needed = TOKENS_PER_CELL * len(parse_columns(self.columns))
        return self.max_output or max(self.DEFAULT_OUTPUT_LIMIT, needed)


def parse_columns(definitions: Columns | Sequence[str] | str) -> dict[str, str]:
    """Check a table's columns, and return their questions by name.

    >>> parse_columns(["cap = Is liability capped?"])
    {'cap': 'Is liability capped?'}
    """
    if isinstance(definitions, str):
        definitions = [definitions]
    if isinstance(definitions, Mapping):
        pairs = list(definitions.items())
    else:
        pairs = []
        for text in definitions:
            name, _, question = str(text).partition("=")
            pairs.append((name, question))
    if not 1 <= len(pairs) <= MOST_COLUMNS:
        raise InputError(f"a review needs 1 to {MOST_COLUMNS} columns. For example: --column {_EXAMPLE}.")

    columns: dict[str, str] = {}
    for name, question in pairs:
        if not (isinstance(name, str) and isinstance(question, str) and name.strip() and question.strip()):
            raise InputError(f"the column {name!r} needs a name and a question, as in {_EXAMPLE}.")
        name = " ".join(name.split())
        if name.casefold() in map(str.casefold, columns):
            raise InputError(f"two columns are named {name!r}. Give each its own name.")
        columns[name] = " ".join(question.split())
    return columns
