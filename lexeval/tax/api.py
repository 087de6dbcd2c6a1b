"""Price and run tax exams."""

from __future__ import annotations

import asyncio

from lexeval.engine.stops import warn_if_stopped
from lexeval.engine.workload import Workload
from lexeval.options import listed, takes
from lexeval.report.estimate import Estimate, to_price
from lexeval.tax.experiment.options import TaxOptions
from lexeval.tax.experiment.plan import workload_of
from lexeval.tax.results.grid import Grid
from lexeval.tax.results.run import TaxRun


@takes(TaxOptions)
def estimate(options: TaxOptions) -> Estimate:
    """Return the estimated cost of `evaluate` or `grid` with the same arguments. No request is sent.

    With no model, the estimate compares several current models.

    >>> estimate(model="gpt-6-luna", exam="cfr", context_from="notes").n
    300
    """
    return estimate_of(workload_of(options, to_price(options.model, options), grid=None), options)


@takes(TaxOptions)
def evaluate(options: TaxOptions) -> TaxRun:
    """Run one model on the exam in one setting, for at most `budget` US dollars, and return the scored run.

    If the run stops early, it is returned with the answers so far and a warning. The same call resumes it.

    >>> evaluate(model=lambda prompt: "Answer: (1)", exam="usc", n=30, progress=False).by_type["usc_basis"]
    0.2
    """
    return warn_if_stopped(planned(options, grid=False).run().runs[0])


@takes(TaxOptions)
async def aevaluate(options: TaxOptions) -> TaxRun:
    """Do the same as `evaluate`, on the running event loop."""
    workload = await asyncio.to_thread(planned, options, grid=False)
    return warn_if_stopped((await workload.arun()).runs[0])


@takes(TaxOptions)
def grid(options: TaxOptions) -> Grid:
    """Run `evaluate` for each model in each setting, under one budget, and return all the runs.

    Give lists for `context_from`, `cot`, `shots` or `self_check` to try every combination, or name the `settings`:
    `"paper"` for the paper's eleven, or a list such as `["none", "gold+cot+3-shot"]`.

    >>> len(grid(model=lambda prompt: "(1)", n=1, context_from=["none", "notes"], cot=[False, True], progress=False))
    4
    """
    done = planned(options, grid=True).run()
    return warn_if_stopped(Grid(done.runs, done.folder, done.stopped))


def planned(options: TaxOptions, *, grid: bool | None) -> Workload[TaxRun]:
    """The study of the models that the options name, or else of `local`."""
    return workload_of(options, listed("local" if options.model is None else options.model), grid=grid)


def estimate_of(workload: Workload[TaxRun], options: TaxOptions) -> Estimate:
    """What a run or a grid would send now."""
    notes = []
    if options.grader and options.grade == "unclear":
        notes.append("The grader is priced as if every answer were unclear. It reads only those that are.")
    if any(each.record.settings.get("rewrite") for each in workload.experiments):
        notes.append(
            "The model writes each search query, so the results are not known yet. 'At most' assumes that they fill "
            "the context. Use --no-rewrite to search for the question itself."
        )
    unscored: dict[str, object] = {"accuracy": None, "by_type": {}, "cost_usd": 0.0}
    return Estimate.of(workload, notes, alternatives=options.model is None, keys=unscored)
