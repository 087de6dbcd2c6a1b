"""Ridge regression on several views at once, with a score for each training row from a fit that did not see it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, lapack

from lexeval.training.features import Views, similarities

Floats = NDArray[np.float32]

MOST_EXACT_ROWS = 5000
"""Up to this many rows, the solution uses a matrix of all pairs. Above it, memory grows only with the rows."""
_FOLDS = 3
_MOST_STEPS = 40
_TOLERANCE = 0.03


@dataclass(frozen=True, slots=True)
class RidgeSetting:
    """The share of each view in the similarity of two texts, and the strength of the regularisation."""

    shares: Mapping[str, float]
    penalty: float


def solve(views: Views, targets: Floats, setting: RidgeSetting, seed: int) -> tuple[dict[str, Floats], Floats]:
    """Fit the targets.

    Returns:
        For each view, the weight of each feature for each label. Then each row's held-out scores.
    """
    if len(targets) <= MOST_EXACT_ROWS:
        kernels = {view: similarities(views[view], views[view]) for view in setting.shares}
        row_weights, held_out = leave_one_out(kernels, targets, setting)
        return _feature_weights(views, row_weights, setting), held_out

    folds = np.random.default_rng(seed).permutation(len(targets)) % _FOLDS
    held_out = np.zeros_like(targets)
    for fold in range(_FOLDS):
        others = {view: views[view][folds != fold] for view in setting.shares}
        weights = _conjugate_gradients(others, targets[folds != fold], setting)
        held_out[folds == fold] = predict({view: views[view][folds == fold] for view in weights}, weights)
    return _conjugate_gradients(views, targets, setting), held_out


def predict(views: Views, weights: Mapping[str, Floats]) -> Floats:
    """The score of each row for each label."""
    return np.asarray(sum(views[view] @ weights[view] for view in weights))


def leave_one_out(kernels: Mapping[str, Floats], targets: Floats, setting: RidgeSetting) -> tuple[Floats, Floats]:
    """Return each row's weight in the fit, and its scores from a fit to all other rows. One inverse gives both."""
    system = setting.penalty * np.eye(len(targets), dtype=np.float32)
    for view, share in setting.shares.items():
        system += share * kernels[view]
    inverse_root, _ = lapack.strtri(cholesky(system, lower=True, overwrite_a=True), lower=True, overwrite_c=True)
    row_weights = inverse_root.T @ (inverse_root @ targets)
    inverse_diagonal = np.einsum("ij,ij->j", inverse_root, inverse_root)
    return row_weights, targets - row_weights / inverse_diagonal[:, None]


def _feature_weights(views: Views, row_weights: Floats, setting: RidgeSetting) -> dict[str, Floats]:
    return {view: share * (views[view].T @ row_weights) for view, share in setting.shares.items()}


def _conjugate_gradients(views: Views, targets: Floats, setting: RidgeSetting) -> dict[str, Floats]:
    """Solve for all labels in the same passes over the rows. SciPy's solvers take one label at a time."""
    row_weights = np.zeros_like(targets)
    residual = targets.copy()
    direction = targets.copy()
    error = (residual**2).sum(axis=0)
    small_enough = _TOLERANCE**2 * error.sum()
    for _ in range(_MOST_STEPS):
        change = predict(views, _feature_weights(views, direction, setting)) + setting.penalty * direction
        step = error / (direction * change).sum(axis=0).clip(1e-20)
        row_weights += step * direction
        residual -= step * change
        previous, error = error, (residual**2).sum(axis=0)
        if error.sum() <= small_enough:
            break
        direction = residual + error / previous.clip(1e-20) * direction
    return _feature_weights(views, row_weights, setting)
