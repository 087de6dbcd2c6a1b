"""How much evidence rows hold when some are copies of one text.

A model answers copies alike, so they count in a score as often as they occur, but as evidence only once. Throughout,
`texts` has a number for each row, which is the same for copies.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Texts = NDArray[np.int64]


def text_ids(texts: ArrayLike | None, rows: int) -> Texts:
    """`texts` as an array. If it is None, each of the `rows` is a text of its own."""
    if texts is None:
        return np.arange(rows)
    return np.asarray(texts, dtype=np.int64)


def first_copies(texts: Texts) -> NDArray[np.intp]:
    """The index of each text's first row, in the order of the rows."""
    return np.sort(np.unique(texts, return_index=True)[1])


def sum_by_text(values: NDArray[Any], texts: Texts) -> NDArray[np.float64]:
    """Add up the rows of `values` that belong to one text. The texts are in the order of their first rows."""
    _, first, text_of_row = np.unique(texts, return_index=True, return_inverse=True)
    values = np.asarray(values, dtype=np.float64)
    if len(first) == len(texts):
        return values
    sums = values[first]
    later_copies = np.delete(np.arange(len(texts)), first)
    np.add.at(sums, text_of_row[later_copies], values[later_copies])  # It is slow, so it gets as few rows as possible.
    return sums[np.argsort(first)]


def row_worth(trials: NDArray[Any], texts: Texts) -> NDArray[np.float64]:
    """How many independent trials one trial is worth: 1 without copies, and 1/30 if each text has 30.

    `trials` says how much each row counts in a share, with a column for each share if there are several. The result
    is Kish's effective sample size divided by the number of trials, so one text with most of the rows lowers it most.
    """
    totals = sum_by_text(trials, texts)
    copies = sum_by_text(trials > 0, texts)
    weighted = (totals * copies).sum(0)
    worth = np.ones(np.shape(weighted))
    np.divide(totals.sum(0), weighted, out=worth, where=weighted > 0)
    return worth
