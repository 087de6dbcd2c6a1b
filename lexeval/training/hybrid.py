"""The small model: ridge regression on words, character n-grams and embeddings, which also reads the labels' names.

Each label's name and description are training examples. A label's log-odds are a weighted sum of its ridge score and
of the text's similarity to the label in each view. All of these are linear, so they are stored as one set of weights.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse

from lexeval.errors import DataError
from lexeval.models import embeddings
from lexeval.scoring.metrics import Matrix, matrix
from lexeval.tasks import Example
from lexeval.tasks.examples import Label, Scheme
from lexeval.training import features, ridge, weights
from lexeval.training.calibration import Calibrator, calibrate, label_thresholds
from lexeval.training.decision import Decider
from lexeval.training.features import CHARACTERS, EMBEDDING, WORDS, NgramVocabulary, Views
from lexeval.training.job import Account, TrainingJob
from lexeval.training.labeller import Scoring
from lexeval.training.ridge import Floats, RidgeSetting

VERSION = 1
"""The version of the features. Weights of one version mean nothing with the features of another."""

_SHARES = (
    {WORDS: 0.35, CHARACTERS: 0.35, EMBEDDING: 0.3},
    {WORDS: 0.45, CHARACTERS: 0.45, EMBEDDING: 0.1},
    {WORDS: 0.2, CHARACTERS: 0.2, EMBEDDING: 0.6},
    {WORDS: 0.5, CHARACTERS: 0.5},
    {WORDS: 1.0},
)
SETTINGS = tuple(RidgeSetting(shares, penalty) for shares, penalty in product(_SHARES, (0.3, 0.1, 1.0)))
_CHOOSING_ROWS = 1500
_LEAST_GAIN = 3.0
"""How much lower another setting's total log loss must be than the first's. A smaller gain is noise."""
_RIDGE_SLOPE = 8.0
_SIMILARITY_SLOPES = {WORDS: 3.0, CHARACTERS: 6.0, EMBEDDING: 6.0}


@dataclass(frozen=True, slots=True)
class HybridModel:
    """A trained small model.

    Attributes:
        vocabularies: The n-grams of each n-gram view that it uses.
        weights: For each view, the weight of each feature for each label. In a multiple-choice task, it is the one
            weight of the similarity between the text and a choice.
        offsets: What is added to each label's log-odds.
        rule: Turns log-odds into labels and probabilities.
    """

    vocabularies: Mapping[str, NgramVocabulary]
    weights: Mapping[str, Floats]
    offsets: Floats
    rule: Decider

    def log_odds(self, rows: Sequence[Example]) -> Matrix:
        """The log-odds of each label of each row."""
        texts = _texts_and_choices(rows)
        views = features.ngram_views(self.vocabularies, texts)
        if EMBEDDING in self.weights:
            views[EMBEDDING] = features.embedding_view(texts)
        if rows[0].choices:
            return np.asarray(sum(self.weights[view] * _choice_cosines(views[view], len(rows)) for view in views))
        return np.asarray(ridge.predict(views, self.weights) + self.offsets)

    def probabilities(self, rows: Sequence[Example]) -> Matrix:
        """The calibrated probability of each label of each row."""
        return self.rule.chances(self.log_odds(rows))

    def arrays(self) -> dict[str, Any]:
        """Everything but the rule, for a safetensors file. `from_arrays` reads it."""
        arrays: dict[str, Any] = {"offsets": self.offsets}
        for view, view_weights in self.weights.items():
            arrays[f"{view}.weights"] = view_weights
        for view, vocabulary in self.vocabularies.items():
            arrays[f"{view}.hashes"] = vocabulary.hashes
            arrays[f"{view}.idf"] = vocabulary.idf
        return arrays

    @staticmethod
    def from_arrays(arrays: Mapping[str, Any], rule: Decider) -> HybridModel:
        """The model whose `arrays` these are."""
        views = [view for view in (WORDS, CHARACTERS, EMBEDDING) if f"{view}.weights" in arrays]
        vocabularies = {}
        for view in views:
            if view != EMBEDDING:
                vocabularies[view] = NgramVocabulary(arrays[f"{view}.hashes"], arrays[f"{view}.idf"])
        return HybridModel(vocabularies, {view: arrays[f"{view}.weights"] for view in views}, arrays["offsets"], rule)


@dataclass(frozen=True, slots=True)
class HybridFit:
    """A model, with what cross-validation showed.

    Attributes:
        model: The model that was trained on all the rows.
        setting: The views and the penalty that were chosen. A multiple-choice task has none to choose.
        out_of_fold: The probability of each label of each training row, from a regression that saw neither the row nor
            a copy of it. Only the setting and the calibration's few numbers were fit to all rows.
    """

    model: HybridModel
    setting: RidgeSetting | None
    out_of_fold: Matrix


def fit(task: Scheme, rows: Sequence[Example], *, seed: int = 0, progress: bool = False) -> HybridFit:
    """Train on labelled rows. With no rows, the model goes by the labels' names and descriptions alone."""
    if task.kind == "choice":
        return _fit_choices(task, rows, progress)
    several = task.kind == "multi"
    generator = np.random.default_rng(seed % 2**64)
    texts, targets, places = _merge_copies(rows, len(task.labels))
    label_texts = [label_text(label) for label in task.labels]
    all_texts = [*texts, *label_texts]
    all_targets = np.vstack([targets, np.eye(len(label_texts), dtype=np.float32)])
    vocabularies, views = features.fit_ngrams(all_texts)

    # The setting is chosen on a sample, so the other rows are embedded only if embeddings turn out to help.
    sample = [*np.sort(generator.permutation(len(texts))[:_CHOOSING_ROWS]), *range(len(texts), len(all_texts))]
    sample_views = {view: views[view][sample] for view in views}
    sample_views[EMBEDDING] = features.embedding_view([all_texts[place] for place in sample], progress=progress)
    setting = _choose_setting(sample_views, all_targets[sample], several)
    views[EMBEDDING] = sample_views[EMBEDDING]
    if EMBEDDING in setting.shares and len(sample) < len(all_texts):
        views[EMBEDDING] = features.embedding_view(all_texts, progress=progress)

    ridge_weights, held_out = ridge.solve(views, all_targets, setting, seed % 2**64)
    label_vectors = {view: _dense(views[view][len(texts) :]).T for view in setting.shares}
    cosines = [views[view] @ label_vectors[view] for view in setting.shares]
    signals = np.array([held_out, *cosines])[:, : len(texts)]
    calibration = _calibrate(signals, targets, setting, several)
    log_odds = calibration.log_odds(signals)

    combined = {}
    for view, slope in zip(setting.shares, calibration.slopes[1:], strict=True):
        combined[view] = np.ascontiguousarray(calibration.slopes[0] * ridge_weights[view] + slope * label_vectors[view])
    always = not several or (bool(rows) and all(row.gold for row in rows))
    rule = Decider(several, always, label_thresholds(log_odds, targets) if several else 0.0)
    used = {view: vocabulary for view, vocabulary in vocabularies.items() if view in setting.shares}
    model = HybridModel(used, combined, calibration.offsets, rule)
    return HybridFit(model, setting, rule.chances(log_odds)[places])


def label_text(label: Label) -> str:
    """A label as ordinary words, with its description: `governing_law` and `GoverningLaw` become two words."""
    name = re.sub(r"_|(?<=[a-z])(?=[A-Z][a-z])", " ", label.name)
    return f"{name}: {label.description}" if label.description else name


def train(job: TrainingJob) -> Account:
    """Cross-validation needs no held-out rows, so those are learnt from too. A validation split is not used."""
    rows = [*job.rows.train, *job.rows.validation] if job.rows.held_out else job.rows.train
    fitted = fit(job.task, rows, seed=job.seed, progress=job.progress)
    model = fitted.model
    weights.write(job, "hybrid", model.rule, model.arrays(), version=VERSION)

    names = {WORDS: "words", CHARACTERS: "character n-grams", EMBEDDING: "embeddings"}
    summary = (
        f"The small model was trained on {len(rows):,} rows of {job.rows.origin}. "
        f"Its features are: {', '.join(names[view] for view in model.weights)}."
    )
    details: dict[str, Any] = {"features": list(model.weights), "train_rows": len(rows), "validation_rows": 0}
    if EMBEDDING in model.weights:
        details["model"] = embeddings.DEFAULT
    if fitted.setting:
        summary += " They were chosen by cross-validation on those rows."
        details |= {"shares": dict(fitted.setting.shares), "penalty": fitted.setting.penalty}
        if unseen := len(job.task.labels) - len({label for row in rows for label in row.gold}):
            summary += f" {unseen:,} label(s) have no training row, and are known only by name and description."
    return summary, details


def scorer(kept: weights.Weights) -> Scoring:
    """The log-odds of each label. The n-gram views read all of a text."""
    if kept.about.settings["version"] != VERSION:
        raise DataError("this baseline:hybrid was trained by a newer version of lexeval. Upgrade lexeval.")
    model = HybridModel.from_arrays(kept.arrays, kept.about.rule)
    return lambda rows: (model.log_odds(rows), [False] * len(rows))


def _merge_copies(rows: Sequence[Example], labels: int) -> tuple[list[str], Floats, list[int]]:
    """Return the distinct texts, their mean targets, and each row's place among them.

    A copy that stayed in the training rows would give away the label of a held-out row.
    """
    numbers: dict[str, int] = {}
    texts: list[str] = []
    places = []
    for row in rows:
        places.append(numbers.setdefault(row.identity, len(numbers)))
        if len(numbers) > len(texts):
            texts.append(row.text)
    targets = np.zeros((len(texts), labels), np.float32)
    copies = np.zeros((len(texts), 1), np.float32)
    for row, place in zip(rows, places, strict=True):
        targets[place, list(row.gold)] += 1
        copies[place] += 1
    return texts, targets / copies, places


def _choose_setting(views: Views, targets: Floats, several: bool) -> RidgeSetting:
    """The setting with the lowest leave-one-out log loss. The last rows are the labels' own texts."""
    rows = len(targets) - targets.shape[1]
    kernels = {view: features.similarities(vectors, vectors) for view, vectors in views.items()}
    losses = []
    for setting in SETTINGS:
        _, held_out = ridge.leave_one_out(kernels, targets, setting)
        signals = np.array([held_out[:rows], *(kernels[view][:rows, rows:] for view in setting.shares)])
        losses.append(_calibrate(signals, targets[:rows], setting, several).loss)
    losses[0] -= _LEAST_GAIN
    return SETTINGS[int(np.argmin(losses))]


def _calibrate(signals: Floats, targets: Floats, setting: RidgeSetting, several: bool) -> Calibrator:
    usual_slopes = [_RIDGE_SLOPE, *(_SIMILARITY_SLOPES[view] for view in setting.shares)]
    return calibrate(signals, targets, usual_slopes, several=several)


def _fit_choices(task: Scheme, rows: Sequence[Example], progress: bool) -> HybridFit:
    """Each row has its own choices, so all that is learnt is how much each view's similarity to a choice counts."""
    texts = _texts_and_choices(rows)
    vocabularies, views = features.fit_ngrams(texts)
    views[EMBEDDING] = features.embedding_view(texts, progress=progress)
    signals = np.array([_choice_cosines(vectors, len(rows)) for vectors in views.values()])
    targets = matrix([row.gold for row in rows], len(task.labels))
    calibration = calibrate(signals, targets, [_SIMILARITY_SLOPES[view] for view in views], several=False)
    slopes = dict(zip(views, calibration.slopes[:, None], strict=True))
    model = HybridModel(vocabularies, slopes, calibration.offsets, Decider(several=False, always=True, threshold=0.0))
    return HybridFit(model, None, model.rule.chances(calibration.log_odds(signals)))


def _texts_and_choices(rows: Sequence[Example]) -> list[str]:
    return [row.text for row in rows] + [choice for row in rows for choice in row.choices]


def _choice_cosines(vectors: Any, rows: int) -> Floats:
    """The cosine of each row's text with each of its choices, given the vectors of `_texts_and_choices`."""
    choices = vectors[rows:]
    texts = vectors[np.repeat(np.arange(rows), choices.shape[0] // rows)]
    products = choices.multiply(texts) if sparse.issparse(choices) else choices * texts
    return np.asarray(products.sum(axis=1)).reshape(rows, -1)


def _dense(vectors: Any) -> Floats:
    return np.asarray(vectors.toarray() if sparse.issparse(vectors) else vectors)
