"""The warnings and notes that are shown beside the score of a run."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean, stdev
from typing import TYPE_CHECKING

from lexeval._support.display import NOT_MEANINGFUL, percent
from lexeval.models.notes import of_replies
from lexeval.models.prices import dollars
from lexeval.results.marks import READER

if TYPE_CHECKING:
    from lexeval.results.run import Run

SAMPLE = "This is the model-written, model-labelled sample. It shows that things work, but gives no benchmark score."
RANKED = "The answers were ranked by likelihood, not generated."
BELOW_MAJORITY = "is below the majority baseline"
_WRONG_OUTCOMES = {
    "refused": "refused",
    "filtered": "stopped by a content filter",
    "cut": "incomplete (raise --max-output, or the server's context length if that is the limit)",
    "blank": "blank (raise --max-output)",
}
_MAX_MODELS_NAMED = 5


def warnings(run: Run) -> list[str]:
    """Return everything that could make the score misleading, with the most serious first."""
    messages = mostly_unread(run)
    if run.record.data.is_sample:
        messages.append(SAMPLE)
    messages += _missing_answers(run)

    outcomes = run.outcomes
    wrong = [f"{outcomes[name]:,} {words}" for name, words in _WRONG_OUTCOMES.items() if outcomes[name]]
    if wrong:
        messages.append(f"Counted as wrong: {', '.join(wrong)}.")

    replies = [output for repeat in run.outputs for output in repeat if output and output.outcome == "ok"]
    if "server" in run.record.settings:
        messages += of_replies(reply.parameters for reply in replies if reply.parameters)
    models = sorted({reply.model for reply in replies if reply.model})
    if len(models) > 1:
        messages.append(f"The answers come from more than one model: {', '.join(models[:_MAX_MODELS_NAMED])}.")
    return messages + run.record.notes + run.cautions()


def _missing_answers(run: Run) -> list[str]:
    outcomes = run.outcomes
    messages = []
    if outcomes["not_sent"]:
        messages.append(f"Partial: {run.answered:,} of {run.n:,} examples are scored. The rest have no answer yet.")
    if outcomes["failed"]:
        messages.append(
            f"Incomplete: the requests for {outcomes['failed']:,} of {run.n:,} examples failed, so they are left out "
            "of the scores. Run the same command again to retry them."
        )
    if run.unjudged and run.record.judge:
        messages.append(
            f"Incomplete: {run.record.judge.name} has not yet checked {run.unjudged:,} answers. Run the same command "
            "again to finish."
        )
    return messages


def mostly_unread(run: Run) -> list[str]:
    """Return one warning if no label could be read from more than half of a run's answers, and none otherwise."""
    marks = run.marks()
    unread = marks.read["none"]
    scored = len(marks.places)
    if 2 * unread <= scored:
        return []
    return [
        f"{NOT_MEANINGFUL}: {unread:,} of {scored:,} answers could not be read, and count as wrong. Look at the raw "
        "answers to see why. They may be blank, refused, incomplete, or not in the form that the prompt asks for."
    ]


def facts(run: Run) -> list[str]:
    """Return the notes that change how the score is read, such as which model really answered."""
    messages = []
    if run.record.method == "ranked":
        messages.append(RANKED)
    messages += run.facts()

    requested = str(run.record.settings.get("model", ""))
    served = run.record.served.models if run.record.served else []
    if "server" in run.record.settings and len(served) == 1 and not served[0].startswith(requested):
        messages.append(f"The server says that {served[0]} gave the answers, under the name {requested}.")

    if run.spread:
        summaries = []
        for name, title in run.metrics.items():
            values = run.spread.values[name]
            summaries.append(f"{title} {percent(fmean(values))} ± {percent(stdev(values))}")
        messages.append(
            f"The table has the first of {len(run.outputs)} repeats. Over all repeats (mean ± SD): "
            f"{', '.join(summaries)}. The labels change on {percent(run.spread.changed_share)}% of "
            f"{run.spread.n:,} examples."
        )
    return messages


def truncation(runs: Sequence[Run]) -> list[str]:
    """Return a note on how many documents were truncated, if any were."""
    truncated = sum(sum(run.truncated) for run in runs)
    if not truncated:
        return []
    total = sum(run.n for run in runs)
    message = f"{truncated:,} of {total:,} documents were truncated to fit the prompt."
    if any(run.record.tokenizer == "approximate" for run in runs):
        message += " Their token counts are approximate."
    return [message]


def how_read(run: Run) -> str:
    """Return a note on how many answers were matched to a label in each way."""
    counts = run.marks().read
    ways = {"exact": "exactly", "rule": "by a rule", "embedding": "by embedding"}
    if run.record.judge:
        ways[READER] = f"by {run.record.judge.name}"
    ways["none"] = "not at all"
    return "Answers read " + ", ".join(f"{words}: {counts[way]:,}" for way, words in ways.items()) + "."


def doubtful_answers(run: Run, judge_flag: str) -> list[str]:
    """Return a note on how far misread answers could move the score. `judge_flag` has a model read them."""
    marks = run.marks()
    doubtful = sum(marks.doubtful)
    if not doubtful:
        return []
    metric, title = next(iter(run.table_metrics().items()))
    low, high = marks.doubt_range(metric)
    answers = "1 answer was" if doubtful == 1 else f"{doubtful:,} answers were"
    message = f"{answers} unclear and may have been misread, so {title} could be {percent(low)} to {percent(high)}."
    if not run.record.judge:
        message += f" Add {judge_flag} to have a model read unclear answers."
    return [message]


def averaged(run: Run) -> list[str]:
    """Return a note on which labels macro-F1 averages over, if some labels do not occur."""
    absent = run.scores.labels_absent
    count = run.scores.labels_averaged
    if not absent:
        return []
    if run.marks().tallies.paper:
        return [f"Macro-F1 is over all {count:,} labels, as in the paper; {absent:,} do not occur here, and count 0."]
    others = "1 is" if absent == 1 else f"{absent:,} are"
    labels = "1 label" if count == 1 else f"{count:,} labels"
    return [f"Macro-F1 is over the {labels} in these rows' gold or answers; {others} in neither."]


def cost(runs: Sequence[Run]) -> list[str]:
    """Return a note on what these runs were billed, and on what may still be billed."""
    spends = [run.spend for run in runs]
    requests = sum(spend.requests for spend in spends)
    if not requests and all(run.record.method in ("given", "trained") for run in runs):
        return []

    total = dollars(sum(spend.usd for spend in spends))
    unpriced = any(run.record.is_unpriced for run in runs)
    pending_usd = sum(spend.pending_usd for spend in spends)
    if pending_usd:
        # `requests` includes those in open batches, which `total` does not cover yet.
        sentences = [
            f"Cost so far: {total}.",
            f"Open batches are not billed yet, and may cost up to {dollars(pending_usd)} more.",
        ]
    elif unpriced and not any(spend.usd for spend in spends):
        sentences = [f"Cost: unknown for {requests:,} requests."]
    else:
        sentences = [f"Cost: {total} for {requests:,} requests."]
    if unpriced:
        sentences.append("A function's cost is counted only if you pass price=(IN, OUT).")

    lost_requests = sum(spend.lost_requests for spend in spends)
    if lost_requests:
        lost_usd = sum(spend.lost_usd for spend in spends)
        sentences.append(
            f"That includes {dollars(lost_usd)} reserved for {lost_requests:,} requests that got no reply, but may "
            "have been billed."
        )
    unmetered = sum(spend.unmetered_requests for spend in spends)
    if unmetered:
        sentences.append(f"{unmetered:,} replies reported no token usage, and are counted at their maximum cost.")
    return [" ".join(sentences)]
