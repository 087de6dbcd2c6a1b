"""Guessers that never read the text. Each is the chance of giving each column, so its score needs no lucky draw."""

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
    """The scores of `random` and, given the labels' `counts` in so many training `rows`, `biased` and `majority`."""
    found = guesses(gold, multi=multi, counts=counts, rows=rows, unlabelled=unlabelled, paper=paper)
    texts = text_ids(texts, len(gold))
    return {name: measure(replace(tallies, texts=texts), metrics) for name, tallies in found.items()}


def guesses(
    gold: Matrix,
    *,
    multi: bool,
    counts: Sequence[int] | None = None,
    rows: int = 0,
    unlabelled: int = 0,
    paper: bool = False,
) -> dict[str, Tallies]:
    """Each guesser's expected tallies on these rows.

    In a multi-label task each label is drawn by itself. A column beyond the labels is None, given when no label is.
    """
    width = gold.shape[1]
    labels = len(counts) if counts is not None else width - 1 if multi else width
    rates = {"random": np.full(labels, 0.5) if multi else np.full(width, 1 / width)}
    if counts is not None:
        rates["biased"] = np.array(counts) / rows
        rates["majority"] = np.eye(width)[int(np.argmax([*counts, unlabelled][:width])), :labels]
    found = {}
    for name, rate in rates.items():
        chance = np.append(rate, np.prod(1 - rate) if multi else max(1 - rate.sum(), 0))[:width]
        credit = np.where(gold[:, :labels], rate, 1 - rate).prod(1) if multi else gold @ chance
        found[name] = Tallies(credit, gold, np.broadcast_to(chance, gold.shape), paper)
    return found
