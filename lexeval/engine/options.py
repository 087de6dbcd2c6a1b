"""The options of any run, whatever its suite."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike

from lexeval.models.access import AccessOptions
from lexeval.options import option


@dataclass(frozen=True, kw_only=True)
class RunOptions(AccessOptions):
    """The run."""

    out: str | PathLike[str] | None = option(
        None, "the folder for the run; give the same folder again to resume (default: under runs/)", "DIR"
    )
    name: str | None = option(None, "the run's name in tables (default: the model, and what sets the run apart)")
    pilot: int | None = option(
        None, "estimate the cost from this many real replies, which the run then reuses", least=2
    )
