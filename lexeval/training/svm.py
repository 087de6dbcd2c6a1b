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
from sklearn.feature_extraction.text import TfidfVectorizer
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
_TF_IDF = {"ngram_range": (1, 3), "sublinear_tf": True}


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
    words, features = _fit_words(learnt)
    validation = _features(words, rows.validation)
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
            words, features = _fit_words(learnt)
            machine = _fit(job, features, learnt, best)
            bar.update()
    arrays = {"idf": words.idf_, **machine._asdict()}
    weights.write(job, "svm", rule, arrays, ngrams=words.get_feature_names_out().tolist())
    summary = (
        f"TF-IDF + SVM was trained on {len(learnt):,} rows of {rows.origin}; C = {best.c:g} and "
        f"{'balanced' if best.balanced else 'equal'} weights were chosen on {rows.tuned_on}."
    )
    details = {
        **asdict(best),
        "min_df": words.min_df,
        "ngrams": len(words.vocabulary_),
        "validation": {"micro_f1": tuned.micro_f1, "macro_f1": tuned.macro_f1},
    }
    return summary, details


def scorer(kept: weights.Weights) -> Scoring:
    """The margin of each label. All of a text is read."""
    words = TfidfVectorizer(vocabulary=kept.about.settings["ngrams"], **_TF_IDF)
    words.idf_ = kept.arrays["idf"]
    # In any other type or order, each product with the features would first copy all the planes.
    planes = kept.arrays["planes"].astype(np.float64, order="F")
    machine = Machine(planes, kept.arrays["offsets"])
    return lambda rows: (machine.scores(_features(words, rows), len(rows)), [False] * len(rows))


def _fit_words(rows: Sequence[Example]) -> tuple[Any, Any]:
    """Fit a TF-IDF vectorizer to the training rows. Return it and the rows' features."""
    min_df = min(max(len(rows) // _ROWS_FOR_EACH_DF, 1), MIN_DF)
    words = TfidfVectorizer(min_df=min_df, max_features=_MOST_FEATURES, **_TF_IDF)
    try:
        return words, _features_from_vectors(rows, words.fit_transform(_texts(rows)))
    except ValueError:
        raise DataError(
            f"no word occurs in {min_df} or more of the training texts, so the SVM has nothing to learn from. "
            "Check --text-column, or use the encoder baseline."
        ) from None


def _features(words: Any, rows: Sequence[Example]) -> Any:
    """A sparse line for each row, or for each choice of each row."""
    return _features_from_vectors(rows, words.transform(_texts(rows)))


def _texts(rows: Sequence[Example]) -> list[str]:
    return [row.text for row in rows] + [choice for row in rows for choice in row.choices]


def _features_from_vectors(rows: Sequence[Example], vectors: Any) -> Any:
    """Return the features for `vectors`, which are the TF-IDF vectors of `_texts(rows)`.

    Rows without choices keep their vectors. In a multiple-choice task, each choice gets its own n-grams, those that it
    shares with the row's text, and its cosine similarity to that text.
    """
    if not rows[0].choices:
        return vectors
    choices = vectors[len(rows) :]
    shared = choices.multiply(vectors[np.repeat(np.arange(len(rows)), len(rows[0].choices))])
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
