"""The old home of these names, until their last two importers have moved."""

from lexeval.report.api import compare
from lexeval.results.group import RunGroup
from lexeval.results.loading import one_run
from lexeval.results.run import Run

__all__ = ["Run", "RunGroup", "compare", "one_run"]
