"""How a study runs its arms on the task `tax` or `tax:EXAM`."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

from lexeval.engine.experiment import Experiment
from lexeval.errors import InputError
from lexeval.suites import StudyTask
from lexeval.tax.experiment.options import TaxOptions
from lexeval.tax.experiment.plan import workload_of
from lexeval.tax.results.run import TaxRun


def _arm_experiment(given: dict[str, Any], exam: str, resources: ExitStack) -> Experiment[TaxRun]:
    if exam:
        given = given | {"exam": exam}
    options = TaxOptions(**given)
    if len(options.cells) > 1:
        raise InputError("an arm can have only one setting. List context_from, cot, shots or self_check instead.")
    (experiment,) = workload_of(options, [given["model"]], grid=False).experiments
    return experiment


STUDY_TASK = StudyTask(TaxOptions, _arm_experiment)
