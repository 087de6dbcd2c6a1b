"""Evaluate a model, or see first what that would send and cost."""

from __future__ import annotations

import asyncio
import warnings
from typing import Any

from lexeval.classification.experiments import workload_of
from lexeval.classification.options import EstimateOptions, EvalOptions, PreviewOptions
from lexeval.classification.run import ClassificationRun
from lexeval.classification.run_set import RunSet
from lexeval.engine.stops import warn_if_stopped
from lexeval.engine.workload import Finished, Workload
from lexeval.errors import SetupError, StoppedError
from lexeval.models.prices import FREE
from lexeval.options import takes
from lexeval.report.estimate import Estimate, to_price


@takes(EvalOptions)
def evaluate(options: EvalOptions) -> ClassificationRun | Any:
    """Ask a model about a task's examples for at most `budget` US dollars, and score its answers.

    A group of tasks, such as `all`, gives a `RunSet`. A run that stops early comes back partial, with a warning; the
    same call resumes it.

    >>> evaluate("ledgar", model=lambda prompt: "Notices", data="sample", progress=False).answered
    24
    """
    workload = workload_of(options, [options.model])
    finished = workload.run()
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
    return estimate_of(workload_of(options, to_price(options.model, options)))


@takes(PreviewOptions)
def preview(options: PreviewOptions) -> list[dict[str, Any]]:
    """Each prompt that `evaluate` would send with these options. It needs no key and no price.

    >>> len(preview("ledgar", data="sample", n=3))
    3
    """
    with warnings.catch_warnings():
        if "model" not in options.given:  # the paper's model only lends its tokenizer
            warnings.filterwarnings("ignore", f"{options.model} was retired")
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
    """The run, whose early stop is left for the caller to pass on."""
    workload = workload_of(options, [options.model])
    return scored(workload, workload.run())


def estimate_of(workload: Workload[ClassificationRun]) -> Estimate:
    """What each of a workload's models would cost."""
    records = [each.record for each in workload.experiments]
    notes = {
        "These are the rows of the model-written sample, not the benchmark's.": records[0].data.is_sample,
        "The reader is priced as if every answer were doubtful.": records[0].judge,
        "The cascade is priced as if every row were escalated.": "escalate_to" in records[0].settings,
    }
    return Estimate.of(workload, list(filter(notes.get, notes)), alternatives=True)


def scored(workload: Workload[ClassificationRun], done: Finished[ClassificationRun]) -> ClassificationRun | RunSet:
    """a workload's run or set of runs, with its answers read."""
    try:
        for run in done.runs:
            run.marks()
    except SetupError as error:
        raise StoppedError(f"the answers are saved in {done.folder}, but not scored: {error}") from None
    return RunSet(done.runs, done.folder, done.stopped, workload.group.skipped) if workload.group else done.runs[0]
