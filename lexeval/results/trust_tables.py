"""The tables and sentences on a run's confidences."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from lexeval._support.display import Table, percent
from lexeval.results.evidence import Evidence
from lexeval.results.guarantee import Guarantee
from lexeval.results.trust import Trust, trust_of
from lexeval.scoring.curves import Band
from lexeval.scoring.threshold import Threshold
from lexeval.tasks.parts import SHARES, is_test_part

if TYPE_CHECKING:
    from lexeval.results.run import Run

_COVERAGES = (0.25, 0.5, 0.75, 1.0)
_TEXT_SHOWN = 60


def figure(confidence: float) -> str:
    """Format a confidence, with enough digits to tell apart values near 1."""
    digits = next((digits for digits in range(2, 15) if 1 - confidence >= 10.0 ** (1 - digits)), 2)
    return f"{confidence:.{digits}f}"


def tables(run: Run) -> list[Table]:
    """Accuracy against coverage, any rows that block a threshold, and a multi-label task's thresholds."""
    if not (trust := trust_of(run)):
        return []
    curve, guarantee = trust.curve, trust.guarantee
    places = {min(int(curve.coverage.searchsorted(share)), len(curve.rows) - 1) for share in _COVERAGES} - {-1}
    levels = {float(curve.thresholds[place]) for place in places}
    chosen = guarantee.threshold if guarantee else None
    if chosen is not None:
        levels.add(chosen)
    rows = [
        (figure(level) + (" (the threshold)" if level == chosen else ""), *_band(curve.at(level)))
        for level in sorted(levels, reverse=True)
    ]
    shown = [Table("Confidence", ("At least", "Rows", "Coverage", "Accuracy"), rows, sentences(trust))]
    if guarantee and guarantee.by_label:
        pairs = [(name, *_side(pair.given), *_side(pair.withheld)) for name, pair in guarantee.by_label.items()]
        header = ("Label", "Given", "Threshold", "Not given", "Threshold")
        note = "Each count is the number of labelled rows that the threshold was chosen on."
        shown.append(Table("Thresholds for each label", header, pairs, [note]))
    return shown + blocker_tables(guarantee)


def blocker_tables(guarantee: Guarantee | None) -> list[Table]:
    """The confident errors without which there would be a threshold, if there are only a few."""
    if not guarantee or not guarantee.blockers:
        return []
    rows = []
    for row in map(guarantee.describe, guarantee.blockers):
        text = " ".join((row["text"] or f"(example {row['id']})").split())
        if len(text) > _TEXT_SHOWN:
            text = text[:_TEXT_SHOWN] + "..."
        rows.append((text, ", ".join(row["gold"]), ", ".join(row["predicted"]), figure(row["confidence"])))
    advice = (
        "There would be a threshold if these answers were right. Read each text, and change its label only if the "
        "label is wrong: agreeing with the model to get a threshold makes the guarantee false."
    )
    return [
        Table("Confident errors that block a threshold", ("Text", "Gold", "Answer", "Confidence"), rows, [advice], 3)
    ]


def sentences(trust: Trust) -> list[str]:
    """The guarantee, and what the figures rest on."""
    lines = [statement(trust.guarantee)] if trust.guarantee else []
    if sources := " and ".join(sorted(trust.sources - {""})):
        lines.append(f"Confidences are from {sources}.")
    if (error := trust.calibration.error) is not None:
        lines.append(f"On average, confidence and accuracy are {percent(error)} points apart.")
    if always := trust.curve.n - int(trust.curve.rows.max(initial=0)):
        lines.append(
            f"{always:,} row(s) always need review, for a truncated document, an unclear answer or no confidence."
        )
    if not trust.guarantee:
        lines.append("Add --target-accuracy 0.9 to find the confidence above which answers need no review.")
    return lines


def statement(guarantee: Guarantee) -> str:
    """What is guaranteed, or why nothing is, and what to do then."""
    if guarantee.withheld:
        return f"There is no accuracy guarantee. {guarantee.withheld}"
    evidence = guarantee.evidence
    lines = [_guaranteed(guarantee) if guarantee.holds else _no_threshold(guarantee)]
    if len(evidence.texts) < len(evidence.rows):
        lines.append(
            f"Rows with the same text count only once, so this is based on {len(evidence.texts):,} distinct texts."
        )
    if evidence.rivals > 1:
        lines.append(f"This allows for choosing among the study's {evidence.rivals:,} arms on the same rows.")
    if evidence.note:
        lines.append(evidence.note)
    return " ".join(lines)


def _guaranteed(guarantee: Guarantee) -> str:
    target, band = f"{100 * guarantee.target:g}%", guarantee.accepted
    if guarantee.threshold is not None:
        return (
            f"Of the answers with a confidence of {figure(guarantee.threshold)} or more, at least {target} are right, "
            f"with 95% confidence. That accepts {percent(band.coverage)}% of the {guarantee.chosen_on:,} labelled rows."
        )
    right = f", and {percent(band.accuracy)}% of those are wholly right" if band.rows else ""
    return (
        f"Where a label's threshold is met, giving it (or not giving it) is at least {target} right, with 95% "
        f"confidence. A row is accepted if all its thresholds are met. They were chosen on {guarantee.chosen_on:,} "
        f"labelled rows; of the others they accept {percent(band.coverage)}%{right}."
    )


def _no_threshold(guarantee: Guarantee) -> str:
    if guarantee.overall is None:
        fix = "Label more rows, or lower the target."
    elif guarantee.overall.rows_needed:
        fix = f"It would take about {guarantee.overall.rows_needed:,} labelled rows like these."
        fix += _how_to_extend(guarantee.evidence, guarantee.overall.rows_needed)
    else:
        fix = "Even the most confident answers fall short: lower the target, or try another model or prompt."
    return (
        f"No threshold can be shown to give {100 * guarantee.target:g}% on {guarantee.chosen_on:,} labelled rows. {fix}"
    )


def _how_to_extend(evidence: Evidence, rows_needed: int) -> str:
    """How large a sample from `pick` must be to give this many evaluated rows. It is empty for other rows."""
    if evidence.corpus is None:
        return ""
    size, only_a_part = rows_needed, ""
    if is_test_part(evidence.run.record.data.origin):
        size = math.ceil(rows_needed / SHARES["test"])
        only_a_part = f" Only the test part counts, which is {SHARES['test']:.0%} of the sample."
    if size >= evidence.corpus.size:
        return f"{only_a_part} That would mean labelling all {evidence.corpus.size:,} texts."
    return f"{only_a_part} Run `lexeval pick` again with -n {size} or more, and label the new rows."


def _band(band: Band) -> tuple[str, str, str]:
    return f"{band.rows:,}", percent(band.coverage), percent(band.accuracy, band.accuracy_ci)


def _side(threshold: Threshold) -> tuple[str, str]:
    if threshold.value is not None:
        return f"{threshold.n:,}", figure(threshold.value)
    return f"{threshold.n:,}", f"none (needs {threshold.rows_needed:,})" if threshold.rows_needed else "none"
