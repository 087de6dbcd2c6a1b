"""Chance baselines, which never read the text. Their scores are expected values, so they need no random draw."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lexeval.scoring.copies import Texts, text_ids
from lexeval.scoring.measure import Scores, measure
from lexeval.scoring.metrics import Matrix, Tallies


def chance_baselines(
    gold: Matrix,
    *,
    multi: bool,
    counts: Sequence[int] | None = None,
    rows: int = 0,
    unlabelled: int = 0,
    metrics: Sequence[str],
    paper: bool = False,
    texts: Texts | None = None,
) -> dict[str, Scores]:
    """Return the scores of `random` and, if the training labels' `counts` are known, of `biased` and `majority`.

    Args:
        gold: A matrix with a row for each example, and 1 in the column of each gold label.
        multi: Whether a text may have several labels.
        counts: How many training rows have each label.
        rows: The number of training rows.
        unlabelled: How many of them have no label.
        metrics: The names of the metrics to compute.
        paper: Whether to follow the scoring rules of Chalkidis (2023).
        texts: A number for each row, which is the same for copies of a text.
    """
    expected = expected_tallies(gold, multi=multi, counts=counts, rows=rows, unlabelled=unlabelled, paper=paper)
    texts = text_ids(texts, len(gold))
    return {name: measure(replace(tallies, texts=texts), metrics) for name, tallies in expected.items()}


def expected_tallies(
    gold: Matrix,
    *,
    multi: bool,
    counts: Sequence[int] | None = None,
    rows: int = 0,
    unlabelled: int = 0,
    paper: bool = False,
) -> dict[str, Tallies]:
    """Return each chance baseline's expected tallies on these rows. The arguments are those of `chance_baselines`.

    In a multi-label task each label is drawn independently. The extra column, None, is given when no label is drawn.
    """
    width = gold.shape[1]
    if counts is not None:
        labels = len(counts)
    elif multi:
        labels = width - 1
    else:
        labels = width

    rates = {"random": np.full(labels, 0.5) if multi else np.full(width, 1 / width)}
    if counts is not None:
        rates["biased"] = np.array(counts) / rows
        most_common = int(np.argmax([*counts, unlabelled][:width]))
        rates["majority"] = np.eye(width)[most_common, :labels]

    tallies = {}
    for name, rate in rates.items():
        if multi:
            chance = np.append(rate, np.prod(1 - rate))[:width]
            credit = np.where(gold[:, :labels], rate, 1 - rate).prod(1)
        else:
            chance = np.append(rate, max(1 - rate.sum(), 0))[:width]
            credit = gold @ chance
        tallies[name] = Tallies(credit, gold, np.broadcast_to(chance, gold.shape), paper)
    return tallies
