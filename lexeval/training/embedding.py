"""The label nearest to the text by sentence embedding. Its only weights are the labels' vectors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from lexeval.models import embeddings
from lexeval.prompts.vectors import Vectors, vectors
from lexeval.scoring.metrics import Matrix
from lexeval.tasks import Example
from lexeval.training import weights
from lexeval.training.decision import calibrated, decider, tune
from lexeval.training.job import Account, TrainingJob
from lexeval.training.labeller import Scoring

_THRESHOLDS = tuple(step / 100 for step in range(100, -1, -1))
_SLOPE = 20.0
"""What the model multiplied cosines by in its own training. It serves where there are no rows to calibrate on."""


def train(job: TrainingJob) -> Account:
    """Where several labels may apply, the cosine that a label needs is tuned on the validation rows, if any."""
    task, model = job.task, embeddings.DEFAULT.partition("/")[2]
    labels = vectors([": ".join(filter(None, (label.name, label.description))) for label in task.labels])
    if job.rows.validation:
        cosines = _cosines(labels, job.rows.validation, progress=job.progress)
        rule = calibrated(job, cosines, tune(job, cosines, _THRESHOLDS).threshold)
        summary = (
            f"Label embedding gives each label whose cosine with the text under {model} is above {rule.threshold:.2f}, "
            f"which was chosen on {job.rows.tuned_on}."
        )
    else:
        rule = replace(decider(job, np.inf), several=False, slope=_SLOPE)
        what = "choice" if task.kind == "choice" else "label"
        summary = f"Label embedding gives the {what} nearest to the text under {model}, and uses no labelled row."
    weights.write(job, "embedding", rule, {"labels": labels})
    threshold = rule.threshold if job.rows.validation else None
    return summary, {"model": embeddings.DEFAULT, "max_length": embeddings.TOKENS, "threshold": threshold}


def scorer(kept: weights.Weights) -> Scoring:
    """The cosine of each text with each label, or with each of its choices."""
    cosines = partial(_cosines, kept.arrays["labels"])
    return lambda rows: (cosines(rows), [embeddings.truncates(row.text) for row in rows])


def _cosines(labels: Vectors, rows: Sequence[Example], *, progress: bool = False) -> Matrix:
    texts = vectors([row.text for row in rows], progress=progress).astype(np.float64)
    if not rows[0].choices:
        return texts @ labels.T
    choices = vectors([choice for row in rows for choice in row.choices], progress=progress)
    return np.asarray(np.einsum("rd,rcd->rc", texts, choices.reshape(len(rows), len(labels), -1)))
