"""The registry of suites. It is the only module below the command line that names a suite's code.

An entry refers to code as `module:name`, so a suite is imported only when one of its folders or tasks is used.
"""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from lexeval.options import Options, option

Json = dict[str, Any]


@dataclass(frozen=True)
class Suite:
    """What the core needs to know about one kind of run.

    Attributes:
        run_class: The subclass of `Run` or `RunGroup` that opens its folders.
        format_1: Its `Format1`, if its folders of format 1 had a layout of their own.
        study_task: Its `StudyTask`, if a study can have a task of the suite's name.
        has_variants: Whether that task may also be written as `name:variant`.
    """

    run_class: str
    format_1: str | None = None
    study_task: str | None = None
    has_variants: bool = False


@dataclass(frozen=True)
class Format1:
    """How to read a suite's run folders of format 1 as the current format.

    Attributes:
        file: The file that only this layout has.
        record: Converts the stored `run.json`, given the ids of the rows.
        rows: Reads the rows from the folder.
        answers: Reads the answers from the folder, if they are in `file` and not in the usual file of answers.
    """

    file: str
    record: Callable[[Json, list[int]], Json]
    rows: Callable[[Path], Iterator[Json]]
    answers: Callable[[Path], Iterator[Json]] | None = None


@dataclass(frozen=True)
class StudyTask:
    """How a study runs its arms on a suite's task.

    Attributes:
        options: The suite's option class.
        experiment: Makes one arm's `Experiment`. It takes the values that were given for those options, the task's
            variant (or ""), and an `ExitStack` for whatever must stay open until the study ends.
    """

    options: type[Options]
    experiment: Callable[..., Any]


SUITES = {
    "classification": Suite("lexeval.classification.run:ClassificationRun"),
    "lexglue": Suite("lexeval.classification.run_set:RunSet"),
    "legalbench": Suite("lexeval.classification.run_set:RunSet"),
    "study": Suite("lexeval.studies.result:StudyResult"),
    "tax": Suite(
        "lexeval.tax.results.run:TaxRun",
        format_1="lexeval.tax.migration:FORMAT_1",
        study_task="lexeval.tax.experiment.study_task:STUDY_TASK",
        has_variants=True,
    ),
    "tax-grid": Suite("lexeval.tax.results.grid:Grid"),
    "contracts": Suite(
        "lexeval.contracts.bench.result:BenchResult",
        format_1="lexeval.contracts.bench.migration:FORMAT_1",
        study_task="lexeval.contracts.bench.running:STUDY_TASK",
    ),
}
"""The suites, by the `suite` of a folder's `run.json`."""


@dataclass(frozen=True, kw_only=True)
class SuiteOptions(Options):
    """The tasks tax and contracts.

    These options of the suites are also flags and keywords of a study. The others are set in a study's file.
    """

    context_from: str | Sequence[str] | None = option(
        None, "where the law in a tax prompt comes from: none, search, gold or notes; may be repeated"
    )
    law: str | PathLike[str] | None = option(None, "the folder of the indexed law, for the tax task", "DIR")
    store: str | PathLike[str] | None = option(None, "the store for the contracts task (default: the sample)", "DIR")


SUITE_GRID = {"context_from", "self_check", "retriever", "k", "rewrite", "notes", "attempts", "model_calls"}
"""The suites' options that change what a model is asked. In a study, each value in a list gives an arm."""


def run_class(suite: str) -> Any:
    """Return the class that opens the folders of a suite."""
    return pkgutil.resolve_name(SUITES[suite].run_class)


def format_1(suite: str) -> Format1 | None:
    """Return how to read a suite's folders of format 1, or None if they have the usual layout."""
    entry = SUITES.get(suite)
    if entry is None or entry.format_1 is None:
        return None
    layout: Format1 = pkgutil.resolve_name(entry.format_1)
    return layout


def study_task(task: object) -> StudyTask | None:
    """Return how a study runs the task of this name, or None if it is a classification task."""
    if not isinstance(task, str):
        return None
    name, colon, _ = task.lower().partition(":")
    entry = SUITES.get(name)
    if entry is None or entry.study_task is None or (colon and not entry.has_variants):
        return None
    suite_task: StudyTask = pkgutil.resolve_name(entry.study_task)
    return suite_task
