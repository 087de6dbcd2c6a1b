"""How reliable a run's confidences are."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lexeval.results.evidence import Evidence
from lexeval.results.guarantee import Guarantee
from lexeval.scoring.curves import Calibration, CoverageCurve, calibration, coverage_curve

if TYPE_CHECKING:
    from lexeval.results.run import Run


@dataclass(frozen=True, slots=True)
class Trust:
    """Accuracy against coverage, calibration, and the guarantee if the run has a target accuracy.

    A row that must be reviewed in any case is not part of the `curve`.
    """

    curve: CoverageCurve
    calibration: Calibration
    sources: frozenset[str]
    guarantee: Guarantee | None

    @property
    def promise(self) -> Guarantee | None:
        """Another name for `guarantee`."""
        return self.guarantee


def trust_of(run: Run) -> Trust | None:
    """Measure a run's confidences. Return None if it has neither confidences nor a target accuracy."""
    target = run.record.target_accuracy
    if not (target or has_confidences(run)) or not run.is_scored:
        return None
    if "_trust" not in vars(run):  # the labelled file is read once, however often the run is shown
        evidence = Evidence.of(run, current=bool(target))
        right, texts = [row.right for row in evidence.rows], evidence.run.marks().tallies.texts
        usable = np.array([row.answer.usable_confidence for row in evidence.rows], dtype=float)
        confidence = np.array([row.answer.confidence for row in evidence.rows], dtype=float)
        guarantee = Guarantee.of(evidence, target) if target else None
        curve = coverage_curve(usable, right, texts)
        vars(run)["_trust"] = Trust(curve, calibration(confidence, right, texts=texts), evidence.sources, guarantee)
    trust: Trust = vars(run)["_trust"]
    return trust


def has_confidences(run: Run) -> bool:
    """Whether any answer of the run has a confidence."""
    return any(output and output.confidence is not None for output in run.outputs[0])
