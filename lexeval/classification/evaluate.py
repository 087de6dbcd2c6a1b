"""Evaluate a model, or see first what that would send and cost."""

from __future__ import annotations

import asyncio
import warnings
from typing import Any

from lexeval.classification.experiments import workload_of
from lexeval.classification.options import EstimateOptions, EvalOptions, PreviewOptions
from lexeval.classification.run import ClassificationRun
from lexeval.classification.run_set import RunSet
from lexeval.classification.savings import with_prefix_savings
from lexeval.engine.stops import warn_if_stopped
from lexeval.engine.workload import Finished, Workload
from lexeval.errors import SetupError, StoppedError
from lexeval.models.prices import FREE
from lexeval.models.resolve import current_decision_models
from lexeval.options import takes
from lexeval.report.estimate import Estimate, to_price


@takes(EvalOptions)
def evaluate(options: EvalOptions) -> ClassificationRun | Any:
    """Ask a model about a task's examples for at most `budget` US dollars, and score its answers.

    The arguments are the fields of `EvalOptions`. It returns the run or, for a group of tasks such as `all`, a
    `RunSet`. If the run stops early, it is returned with the answers so far and a warning. The same call resumes it.

    >>> evaluate("ledgar", model=lambda prompt: "Notices", data="sample", progress=False).answered
    24
    """
    workload = workload_of(options, [options.model])  # Choose the rows, resolve the model and build the prompts.
    finished = workload.run()  # Open the folder, check the budget, and ask for every answer that is missing.
    return warn_if_stopped(scored(workload, finished))


@takes(EvalOptions)
async def aevaluate(options: EvalOptions) -> ClassificationRun | Any:
    """`evaluate`, on the running event loop."""
    workload = await asyncio.to_thread(workload_of, options, [options.model])
    return warn_if_stopped(scored(workload, await workload.arun()))


@takes(EstimateOptions)
def estimate(options: EstimateOptions) -> Estimate:
    """Price a run on one model, a list of them, or else current ones. Only a `pilot` sends anything.

    >>> estimate("ledgar", model="gpt-6-luna", data="sample").n
    24
    """
    models = to_price(options.model, options)
    if options.model is None and len(models) > 1:
        models += current_decision_models()
    workload = workload_of(options, models)
    return with_prefix_savings(estimate_of(workload), workload)


@takes(PreviewOptions)
def preview(options: PreviewOptions) -> list[dict[str, Any]]:
    """Each prompt that `evaluate` would send with these options. It needs no key and no price.

    >>> len(preview("ledgar", data="sample", n=3))
    3
    """
    with warnings.catch_warnings():
        if "model" not in options.given:  # the paper's model only lends its tokenizer
            warnings.filterwarnings("ignore", f"{options.model} was retired")
            warnings.filterwarnings("ignore", "--shared-prefix is unlikely")
        workload = workload_of(options.updated(price=FREE), [options.model])
    return [
        {
            "task": item.task.name,
            "id": item.example.id,
            "prompt": item.prompt.text,
            "prompt_tokens": item.prompt.tokens,
            "approximate": not each.models["main"].model.tokenizer.exact,
            "truncated": item.prompt.truncated,
            "gold": item.task.names(item.example.gold, item.example.choices),
        }
        for each in workload.experiments
        for item in each.examples
    ]


def evaluated(options: EvalOptions) -> ClassificationRun | RunSet:
    """`evaluate` for the command line, which reports an early stop itself and wants no warning."""
    workload = workload_of(options, [options.model])
    return scored(workload, workload.run())


def estimate_of(workload: Workload[ClassificationRun]) -> Estimate:
    """What each of a workload's models would cost."""
    record = workload.experiments[0].record
    notes = []
    if record.data.is_sample:
        notes.append("These are the rows of the model-written sample, not the benchmark's.")
    if record.judge:
        notes.append("The reader is priced as if every answer were doubtful.")
    if "escalate_to" in record.settings:
        notes.append("The cascade is priced as if every row were escalated.")
    return Estimate.of(workload, notes, alternatives=True)


def scored(workload: Workload[ClassificationRun], done: Finished[ClassificationRun]) -> ClassificationRun | RunSet:
    """Score a workload's answers, and return its run or its set of runs."""
    try:
        for run in done.runs:
            run.marks()
    except SetupError as error:
        raise StoppedError(f"the answers are saved in {done.folder}, but not scored: {error}") from None
    if workload.group:
        return RunSet(done.runs, done.folder, done.stopped, workload.group.skipped)
    return done.runs[0]
