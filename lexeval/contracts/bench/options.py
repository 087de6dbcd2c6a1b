"""The options of the benchmark."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from os import PathLike
from typing import TYPE_CHECKING

from lexeval.contracts.agent.queries import task_named
from lexeval.contracts.agent.settings import AgentSampling, Limits
from lexeval.engine.options import RunOptions
from lexeval.models.access import MODEL_HELP
from lexeval.options import option

if TYPE_CHECKING:
    from lexeval.contracts.store.reader import Store
    from lexeval.models.resolve import ModelLike


@dataclass(frozen=True, kw_only=True)
class BenchOptions(RunOptions, AgentSampling, Limits):
    """Queries."""

    store: Store | str | PathLike[str] = field(default="sample", kw_only=False)
    model: ModelLike = option("local", MODEL_HELP)
    n: int = option(
        20, "the number of queries for each task and kind of party; summaries and comparisons get half as many", least=1
    )
    seed: int = option(42, "the random seed that chooses the queries")
    tasks: str | Sequence[str] | None = option(
        None,
        "the tasks to run, such as masters or compare (default: all)",
        "TASK",
        many=True,
        read=lambda names: [*map(task_named, names)],
    )
    as_of: date | str = option("2027-01-15", "count amendments and renewals up to this day", "DAY")
    baseline: bool = option(True, "also ask the same model with no tools, as a baseline")
    encoder: str = option("google-bert/bert-large-uncased", "the encoder model that BERTScore uses", "REPO_OR_FOLDER")
