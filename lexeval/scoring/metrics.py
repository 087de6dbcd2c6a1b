"""The table of metrics. Each is a function of counts, which add up over rows, so one routine resamples them all."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexeval.scoring.copies import Texts, first_copies, row_worth, sum_by_text

Matrix = NDArray[np.float64]
Interval = tuple[float, float]
LABEL_KINDS = ("single", "multi", "choice")


def matrix(rows: Sequence[Iterable[int]], width: int) -> Matrix:
    """Return a matrix with a row for each example and a column for each label, with 1 where the example has it."""
    ones = np.zeros((len(rows), width))
    cells = [(i, column) for i, columns in enumerate(rows) for column in columns]
    ones[[i for i, _ in cells], [column for _, column in cells]] = 1
    return ones


def ratio(part: NDArray[Any], whole: NDArray[Any]) -> Matrix:
    """`part / whole`, and 0 where there is no whole."""
    quotient = np.zeros(np.shape(part))
    np.divide(part, whole, out=quotient, where=whole > 0, dtype=np.float64)
    return quotient


@dataclass(frozen=True, slots=True, eq=False)
class Tallies:
    """How each example was answered, with one row for each example.

    `credit` is from 0 (wrong) to 1 (right). `gold` and `predicted` have a column for each label. A cell is 1 where the
    label is given or, for a chance baseline, the probability that it is. With `paper`, the rules are those of Chalkidis
    (2023): a row with no prediction costs only recall, and macro-F1 counts 0 for a label that does not occur.

    `texts` has a number for each row, which is the same for copies of a text. Every interval and test takes copies as
    one piece of evidence. If it is left out, no row is a copy.
    """

    credit: Matrix
    gold: Matrix | None = None
    predicted: Matrix | None = None
    paper: bool = False
    texts: Texts = field(default_factory=lambda: np.zeros(0, dtype=np.int64))

    def __post_init__(self) -> None:
        object.__setattr__(self, "credit", np.asarray(self.credit, dtype=np.float64))
        if len(self.texts):
            object.__setattr__(self, "texts", np.asarray(self.texts, dtype=np.int64))
        else:
            object.__setattr__(self, "texts", np.arange(len(self.credit)))

    @classmethod
    def of_labels(
        cls, golds: Sequence[Iterable[int]], predictions: Sequence[Iterable[int]], width: int, paper: bool = False
    ) -> Tallies:
        """Make tallies from each row's gold and predicted columns. A row is right if the two are the same."""
        gold, predicted = matrix(golds, width), matrix(predictions, width)
        return cls((gold == predicted).all(1).astype(np.float64), gold, predicted, paper)

    def __len__(self) -> int:
        return len(self.credit)

    def only(self, rows: Sequence[int] | NDArray[Any]) -> Tallies:
        """These rows, in this order; or those that a mask marks."""
        index = np.asarray(rows) if len(rows) else np.zeros(0, dtype=int)
        gold, predicted = (None if labels is None else labels[index] for labels in (self.gold, self.predicted))
        return Tallies(self.credit[index], gold, predicted, self.paper, self.texts[index])

    def joined(self, other: Tallies) -> Tallies:
        """Return these rows followed by the `other` rows. Both must number their texts in the same way."""
        sides = zip((self.gold, self.predicted), (other.gold, other.predicted), strict=True)
        gold, predicted = (None if a is None or b is None else np.concatenate([a, b]) for a, b in sides)
        texts = np.concatenate([self.texts, other.texts])
        return Tallies(np.concatenate([self.credit, other.credit]), gold, predicted, self.paper, texts)

    def table(self) -> Matrix:
        """What each row adds to the counts, in the layout that `Counts.of` reads."""
        ones = np.ones(len(self))
        if self.gold is None or self.predicted is None:
            return np.column_stack([ones, self.credit, 0 * ones])
        blank = 0 * ones if self.paper else ~self.predicted.any(1)
        return np.column_stack([ones, self.credit, blank, self.gold * self.predicted, self.predicted, self.gold])

    def counts(self) -> Counts:
        """The sums over all rows."""
        return Counts.of(self.table().sum(0), self.paper)

    def table_by_text(self) -> Matrix:
        """What each distinct text adds to the counts, with all its copies. These are the units that are resampled."""
        return sum_by_text(self.table(), self.texts)

    @property
    def effective_rows(self) -> float:
        """How many independent rows these are worth. Without copies, it is their number."""
        return len(self) * float(row_worth(np.ones(len(self)), self.texts))


def paired(a: Tallies, b: Tallies) -> tuple[Tallies, Tallies]:
    """Two runs' tallies of the same rows, with the same copies. A file of answers may not hold the texts itself."""
    texts = min(a.texts, b.texts, key=lambda each: len(first_copies(each)))
    return replace(a, texts=texts), replace(b, texts=texts)


@dataclass(frozen=True, slots=True, eq=False)
class Counts:
    """Sums over rows, or over each of many resamples. `hits`, `predicted` and `support` end in an axis of labels."""

    rows: Matrix
    credit: Matrix
    blank: Matrix
    """Rows with no prediction, where that counts as a wrong one."""
    hits: Matrix
    predicted: Matrix
    support: Matrix
    paper: bool

    @classmethod
    def of(cls, sums: NDArray[Any], paper: bool) -> Counts:
        """From sums of the rows of `Tallies.table`."""
        hits, predicted, support = np.split(sums[..., 3:], 3, axis=-1)
        return cls(sums[..., 0], sums[..., 1], sums[..., 2], hits, predicted, support, paper)

    def scaled(self, rows: float, labels: Matrix) -> Counts:
        """These counts, with those of rows multiplied by `rows` and those of each label by its entry in `labels`."""
        by_row = (self.rows * rows, self.credit * rows, self.blank * rows)
        return Counts(*by_row, self.hits * labels, self.predicted * labels, self.support * labels, self.paper)

    @property
    def f1(self) -> Matrix:
        """The F1 score of each label."""
        return ratio(2 * self.hits, self.predicted + self.support)

    @property
    def averaged(self) -> Matrix:
        """1 for each label in the macro average. For a chance baseline, its expected count, up to 1."""
        return np.ones(self.hits.shape) if self.paper else np.minimum(self.predicted + self.support, 1)


@dataclass(frozen=True, slots=True)
class Metric:
    """A score from 0 to 1, where more is better, and the kinds of task that have it."""

    title: str
    of: Callable[[Counts], Matrix]
    kinds: tuple[str, ...] = LABEL_KINDS
    mistakes: Callable[[Counts], Matrix] | None = None
    """For a mean over labels: counts each label's mistakes, so that the interval allows for rare labels."""


def _accuracy(counts: Counts) -> Matrix:
    return ratio(counts.credit, counts.rows)


def _micro_f1(counts: Counts) -> Matrix:
    return ratio(2 * counts.hits.sum(-1), (counts.predicted + counts.support).sum(-1) + counts.blank)


def _macro_f1(counts: Counts) -> Matrix:
    return ratio(counts.f1.sum(-1), counts.averaged.sum(-1))


def _balanced_accuracy(counts: Counts) -> Matrix:
    return ratio(ratio(counts.hits, counts.support).sum(-1), (counts.support > 0).sum(-1))


METRICS: dict[str, Metric] = {
    "accuracy": Metric("Accuracy", _accuracy, (*LABEL_KINDS, "credit")),
    "micro_f1": Metric("Micro-F1", _micro_f1),
    "macro_f1": Metric("Macro-F1", _macro_f1, mistakes=lambda c: c.predicted + c.support - 2 * c.hits),
    "balanced_accuracy": Metric("Balanced accuracy", _balanced_accuracy, mistakes=lambda c: c.support - c.hits),
}


def applicable(kind: str) -> list[str]:
    """The metrics of a kind of task: `single`, `multi`, `choice`, or `credit` for one with no labels."""
    return [name for name, metric in METRICS.items() if kind in metric.kinds]


def value(tallies: Tallies, metric: str) -> float:
    """One score, with no interval."""
    return float(METRICS[metric].of(tallies.counts()))
