"""TF-IDF of 1- to 3-grams with a linear SVM for each label."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.svm import LinearSVC

from lexeval._support.progress import progress_bar
from lexeval.errors import DataError
from lexeval.scoring.metrics import Matrix
from lexeval.tasks import Example
from lexeval.training import weights
from lexeval.training.decision import calibrated, targets, tune
from lexeval.training.job import Account, TrainingJob
from lexeval.training.labeller import Scoring

MIN_DF = 5
_ROWS_FOR_EACH_DF = 200
"""A small pool has few n-grams in five texts, so `min_df` falls to 1 with its size."""
_MOST_FEATURES = 100_000
_NGRAMS = (1, 3)


@dataclass(frozen=True, slots=True)
class Penalty:
    """What is tuned. A `balanced` SVM weighs a label's rows as much as all the others together."""

    c: float
    balanced: bool


GRID = tuple(Penalty(c, balanced) for c, balanced in product((1.0, 10.0, 0.1), (False, True)))


def train(job: TrainingJob) -> Account:
    """Try each setting on the validation rows. Rows that were held out for that are learnt from afterwards."""
    rows, tried = job.rows, {}
    learnt = rows.train
    # Counting n-grams takes most of the time, so each text is counted once for both fits.
    ngrams, counts = _count_ngrams([*rows.train, *rows.validation], _min_df(rows.train))
    train_lines = len(_texts(rows.train))
    words = _fit_words(counts[:train_lines], _min_df(learnt))
    features = _features(learnt, words.vectors(counts[:train_lines]))
    validation = _features(rows.validation, words.vectors(counts[train_lines:]))
    with progress_bar("svm", len(GRID) + rows.held_out, show=job.progress, unit="fit") as bar:
        for setting in GRID:
            machine = _fit(job, features, learnt, setting)
            tried[setting] = machine, tune(job, machine.scores(validation, len(rows.validation)))
            bar.update()
        best = max(GRID, key=lambda setting: tried[setting][1].merit)
        machine, tuned = tried[best]
        rule = calibrated(job, machine.scores(validation, len(rows.validation)), tuned.threshold)
        if rows.held_out:
            learnt = [*rows.train, *rows.validation]
            words = _fit_words(counts, _min_df(learnt))
            machine = _fit(job, _features(learnt, words.vectors(counts)), learnt, best)
            bar.update()
    arrays = {"idf": words.tf_idf.idf_, **machine._asdict()}
    weights.write(job, "svm", rule, arrays, ngrams=ngrams[words.columns].tolist())
    summary = (
        f"TF-IDF + SVM was trained on {len(learnt):,} rows of {rows.origin}; C = {best.c:g} and "
        f"{'balanced' if best.balanced else 'equal'} weights were chosen on {rows.tuned_on}."
    )
    details = {
        **asdict(best),
        "min_df": _min_df(learnt),
        "ngrams": len(words.columns),
        "validation": {"micro_f1": tuned.micro_f1, "macro_f1": tuned.macro_f1},
    }
    return summary, details


def scorer(kept: weights.Weights) -> Scoring:
    """The margin of each label. All of a text is read."""
    words = TfidfVectorizer(vocabulary=kept.about.settings["ngrams"], ngram_range=_NGRAMS, sublinear_tf=True)
    words.idf_ = kept.arrays["idf"]
    # In any other type or order, each product with the features would first copy all the planes.
    planes = kept.arrays["planes"].astype(np.float64, order="F")
    machine = Machine(planes, kept.arrays["offsets"])

    def score(rows: Sequence[Example]) -> tuple[Matrix, list[bool]]:
        features = _features(rows, words.transform(_texts(rows)))
        return machine.scores(features, len(rows)), [False] * len(rows)

    return score


class _Words(NamedTuple):
    """The columns of the n-gram counts that are used, and their weighting."""

    columns: NDArray[np.intp]
    tf_idf: Any

    def vectors(self, counts: Any) -> Any:
        return self.tf_idf.transform(counts[:, self.columns])


def _min_df(rows: Sequence[Example]) -> int:
    return min(max(len(rows) // _ROWS_FOR_EACH_DF, 1), MIN_DF)


def _count_ngrams(rows: Sequence[Example], min_df: int) -> tuple[Any, Any]:
    """Return the n-grams that are in `min_df` texts or more, and their counts in each of `_texts(rows)`."""
    counter = CountVectorizer(ngram_range=_NGRAMS, min_df=min_df, dtype=np.float64)
    try:
        counts = counter.fit_transform(_texts(rows))
    except ValueError:
        raise _no_words_error(min_df) from None
    return counter.get_feature_names_out(), counts


def _fit_words(counts: Any, min_df: int) -> _Words:
    """Choose and weigh the n-grams as a `TfidfVectorizer` would, if it were fitted to the texts with these counts."""
    columns = np.flatnonzero(counts.getnnz(axis=0) >= min_df)
    if not len(columns):
        raise _no_words_error(min_df)
    totals = np.asarray(counts.sum(axis=0)).ravel()
    most_frequent = np.argsort(-totals[columns])[:_MOST_FEATURES]
    columns = np.sort(columns[most_frequent])
    return _Words(columns, TfidfTransformer(sublinear_tf=True).fit(counts[:, columns]))


def _no_words_error(min_df: int) -> DataError:
    return DataError(
        f"no word occurs in {min_df} or more of the training texts, so the SVM has nothing to learn from. "
        "Check --text-column, or use the encoder baseline."
    )


def _texts(rows: Sequence[Example]) -> list[str]:
    """Each row's text, followed by its choices."""
    return [text for row in rows for text in (row.text, *row.choices)]


def _features(rows: Sequence[Example], vectors: Any) -> Any:
    """Return a sparse line for each row, or for each choice. `vectors` are the TF-IDF vectors of `_texts(rows)`.

    Rows without choices keep their vectors. In a multiple-choice task, each choice gets its own n-grams, those that it
    shares with the row's text, and its cosine similarity to that text.
    """
    if not rows[0].choices:
        return vectors
    lines = np.arange(vectors.shape[0]).reshape(len(rows), -1)
    choices = vectors[lines[:, 1:].ravel()]
    shared = choices.multiply(vectors[np.repeat(lines[:, 0], len(rows[0].choices))])
    return sparse.hstack([choices, shared, sparse.csr_matrix(shared.sum(axis=1).reshape(-1, 1))], format="csr")


class Machine(NamedTuple):
    """One linear SVM for each label, or one for all choices."""

    planes: NDArray[np.floating]
    offsets: NDArray[np.float32]

    def scores(self, features: Any, rows: int) -> Matrix:
        """The margin of each label of each row."""
        return np.asarray(features @ self.planes.T + self.offsets).reshape(rows, -1)


def _fit(job: TrainingJob, features: Any, rows: Sequence[Example], setting: Penalty) -> Machine:
    wanted = targets(job.task, rows).reshape(features.shape[0], -1)
    planes = [_separate(features, column, setting, job.seed) for column in wanted.T]
    return Machine(*(np.array(part, dtype=np.float32) for part in zip(*planes, strict=True)))


def _separate(features: Any, wanted: Matrix, setting: Penalty, seed: int) -> tuple[Matrix, float]:
    if wanted.min() == wanted.max():
        return np.zeros(features.shape[1]), np.inf if wanted[0] else -np.inf
    classes = "balanced" if setting.balanced else None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the validation rows judge such a fit like any other
        fitted = LinearSVC(C=setting.c, class_weight=classes, dual=True, random_state=seed % 2**32).fit(
            features, wanted
        )
    return fitted.coef_[0], float(fitted.intercept_[0])
