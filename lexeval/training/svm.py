"""TF-IDF of 1- to 3-grams with a linear SVM for each label.

Only training imports scikit-learn, because that import takes longer than labelling thousands of texts does.
"""

from __future__ import annotations

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise, product, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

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
_WORD = re.compile(r"\w\w+")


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
    arrays = {"idf": words.idf, **machine._asdict()}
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
    columns = {ngram: column for column, ngram in enumerate(kept.about.settings["ngrams"])}
    idf = kept.arrays["idf"]
    # In any other type or order, each product with the features would first copy all the planes.
    planes = kept.arrays["planes"].astype(np.float64, order="F")
    machine = Machine(planes, kept.arrays["offsets"])

    def score(rows: Sequence[Example]) -> tuple[Matrix, list[bool]]:
        features = _features(rows, _tf_idf(_count_known(_texts(rows), columns), idf))
        return machine.scores(features, len(rows)), [False] * len(rows)

    return score


class _Words(NamedTuple):
    """The columns of the n-gram counts that are used, and their weighting."""

    columns: NDArray[np.intp]
    idf: Matrix

    def vectors(self, counts: Any) -> Any:
        return _tf_idf(counts[:, self.columns], self.idf)


def _ngrams(text: str) -> list[str]:
    """The text's words of two characters or more, in lower case, and then their pairs and triples."""
    words = _WORD.findall(text.lower())
    pairs = map(" ".join, pairwise(words))
    triples = map(" ".join, zip(words, words[1:], words[2:], strict=False))
    return [*words, *pairs, *triples]


def _count_known(texts: Sequence[str], columns: Mapping[str, int]) -> Any:
    """Count the n-grams that have a column, with a sparse line for each text."""
    lines = []
    for text in texts:
        line = np.fromiter(map(columns.get, _ngrams(text), repeat(-1)), np.int32)
        lines.append(line[line >= 0])
    starts = np.cumsum([0, *map(len, lines)])
    counts = sparse.csr_matrix((np.ones(starts[-1]), np.concatenate(lines), starts), (len(texts), len(columns)))
    counts.sum_duplicates()
    return counts


def _tf_idf(counts: Any, idf: Matrix) -> Any:
    """Turn counts into TF-IDF vectors of unit length, with the logarithm of each count."""
    vectors = counts.copy()
    vectors.data = (1 + np.log(vectors.data)) * idf[vectors.indices]
    lengths = np.sqrt(np.asarray(vectors.power(2).sum(axis=1)).ravel())
    vectors.data /= np.repeat(lengths, np.diff(vectors.indptr))
    return vectors


def _min_df(rows: Sequence[Example]) -> int:
    return min(max(len(rows) // _ROWS_FOR_EACH_DF, 1), MIN_DF)


def _count_ngrams(rows: Sequence[Example], min_df: int) -> tuple[Any, Any]:
    """Return the n-grams that are in `min_df` texts or more, and their counts in each of `_texts(rows)`."""
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(analyzer=_ngrams, min_df=min_df, dtype=np.float64)
    try:
        counts = counter.fit_transform(_texts(rows))
    except ValueError:
        raise _no_words_error(min_df) from None
    return counter.get_feature_names_out(), counts


def _fit_words(counts: Any, min_df: int) -> _Words:
    """Choose and weigh the n-grams as a `TfidfVectorizer` would, if it were fitted to the texts with these counts."""
    texts_with = counts.getnnz(axis=0)
    columns = np.flatnonzero(texts_with >= min_df)
    if not len(columns):
        raise _no_words_error(min_df)
    totals = np.asarray(counts.sum(axis=0)).ravel()
    most_frequent = np.argsort(-totals[columns])[:_MOST_FEATURES]
    columns = np.sort(columns[most_frequent])
    return _Words(columns, 1 + np.log((1 + counts.shape[0]) / (1 + texts_with[columns])))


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
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    if wanted.min() == wanted.max():
        return np.zeros(features.shape[1]), np.inf if wanted[0] else -np.inf
    classes = "balanced" if setting.balanced else None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the validation rows judge such a fit like any other
        fitted = LinearSVC(C=setting.c, class_weight=classes, dual=True, random_state=seed % 2**32).fit(
            features, wanted
        )
    return fitted.coef_[0], float(fitted.intercept_[0])
