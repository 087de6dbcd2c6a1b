"""What is said beside the score of a run of any suite."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lexeval._support.display import NOT_MEANINGFUL, percent
from lexeval.models.notes import of_replies
from lexeval.models.prices import dollars
from lexeval.results.marks import READER

if TYPE_CHECKING:
    from lexeval.results.run import Run

SAMPLE = "This is the model-written, model-labelled sample: it shows that things work, and is no benchmark score."
RANKED = "The answers were ranked by likelihood, not generated."
_WRONG = {
    "refused": "refused",
    "filtered": "stopped by a content filter",
    "cut": "cut off before their end (raise --max-output, or the server's context if that is the limit)",
    "blank": "blank (raise --max-output)",
}


def warnings(run: Run) -> list[str]:
    """What could make the score mislead."""
    outcomes, said = run.outcomes, [SAMPLE] if run.record.data.is_sample else []
    if outcomes["not_sent"]:
        said.append(f"Partial: {run.answered:,} of {run.n:,} examples are scored; the rest have no answer yet.")
    if outcomes["failed"]:
        said.append(
            f"Incomplete: the requests for {outcomes['failed']:,} of {run.n:,} examples failed, so they are left out "
            "of the scores. The same command asks them again."
        )
    if run.unjudged and run.record.judge:
        said.append(f"Incomplete: {run.unjudged:,} answers still wait for {run.record.judge.name}.")
    if wrong := [f"{outcomes[name]:,} {words}" for name, words in _WRONG.items() if outcomes[name]]:
        said.append(f"Counted as wrong: {', '.join(wrong)}.")
    replies = [output for each in run.outputs for output in each if output and output.outcome == "ok"]
    if "server" in run.record.settings:
        said += of_replies(reply.parameters for reply in replies if reply.parameters)
    if len(models := sorted({reply.model for reply in replies if reply.model})) > 1:
        said.append(f"The answers come from more than one model: {', '.join(models[:5])}.")
    return mostly_unread(run) + said + run.record.notes + run.cautions()


def mostly_unread(run: Run) -> list[str]:
    """Return one warning if no label could be read from more than half of a run's answers, and none otherwise."""
    marks = run.marks()
    unread, scored = marks.read["none"], len(marks.places)
    if 2 * unread <= scored:
        return []
    return [
        f"{NOT_MEANINGFUL}: {unread:,} of {scored:,} answers could not be read, and count as wrong. Look at the raw "
        "answers to see why. They may be blank, refused, incomplete, or not in the form that the prompt asks for."
    ]


def facts(run: Run) -> list[str]:
    """How the answers were got and read."""
    said = ([RANKED] if run.record.method == "ranked" else []) + run.facts()
    asked, served = str(run.record.settings.get("model", "")), run.record.served.models if run.record.served else []
    if "server" in run.record.settings and len(served) == 1 and not served[0].startswith(asked):
        said.append(f"The server says that {served[0]} gave the answers, under the name {asked}.")
    if spread := run.spread:
        found = spread.to_json()
        each = (
            f"{title} {percent(found[f'{name}_mean'])} ± {percent(found[f'{name}_sd'])}"
            for name, title in run.metrics.items()
        )
        said.append(
            f"The table has the first of {len(run.outputs)} repeats. Over all (mean ± SD): {', '.join(each)}; "
            f"the labels change on {percent(spread.changed_share)}% of {spread.n:,} examples."
        )
    return said


def reading(run: Run, judge: str) -> list[str]:
    """How many answers were read in each way, and how far the doubtful ones could move the score."""
    marks, metric = run.marks(), run.main_metric
    by_model = f"by {run.record.judge.name}" if run.record.judge else ""
    ways = {
        "exact": "exactly",
        "rule": "by a rule",
        "embedding": "by embedding",
        READER: by_model,
        "none": "not at all",
    }
    said = "Answers read " + ", ".join(f"{words}: {marks.read[way]:,}" for way, words in ways.items() if words) + "."
    if doubtful := sum(marks.doubtful):
        low, high = map(percent, marks.doubt_range(metric))
        said += f" {run.metrics[metric]} would be {low} to {high} if the {doubtful:,} doubtful went either way"
        said += "." if run.record.judge else f"; {judge} reads them."
    return [said]


def averaged(run: Run) -> list[str]:
    """Which labels macro-F1 is the mean of, where some do not occur."""
    absent, count = run.scores.labels_absent, run.scores.labels_averaged
    if not absent:
        return []
    if run.marks().tallies.paper:
        return [f"Macro-F1 is over all {count:,} labels, as in the paper; {absent:,} do not occur here, and count 0."]
    others = "1 is" if absent == 1 else f"{absent:,} are"
    labels = "1 label" if count == 1 else f"{count:,} labels"
    return [f"Macro-F1 is over the {labels} in these rows' gold or answers; {others} in neither."]


def cost(runs: Sequence[Run]) -> list[str]:
    """What was billed, and apart from it what is held for requests that may have been."""
    usd, lost, count, pending, requests, unmetered = (
        sum(getattr(run.spend, name) for run in runs)
        for name in ("usd", "lost_usd", "lost_requests", "pending_usd", "requests", "unmetered_requests")
    )
    if not requests and all(run.record.method in ("given", "trained") for run in runs):
        return []
    said = f"Cost: {dollars(usd)} for {requests:,} requests"
    if count:
        said += f": {dollars(usd - lost)} billed, and {dollars(lost)} held for {count:,} that may have been billed"
    if unmetered:
        said += f". {unmetered:,} replies reported no usage, and count at their worst case"
    return [said + (f". Open batches may cost up to {dollars(pending)} more." if pending else ".")]
