"""What a model has to beat: chance baselines that never read the text, and classifiers trained on the task."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexeval._support.display import Displayable, Table
from lexeval.classification.experiments import roles_of, workload_on
from lexeval.classification.options import BaselineOptions, EvalOptions
from lexeval.classification.run import NO_LABEL_RATES, ClassificationRun, guessed, published_for
from lexeval.classification.selection import Selection, select, tasks_of
from lexeval.classification.trained import USUAL_ROWS, share_of_own_file, training_note
from lexeval.engine.stops import warn_if_stopped
from lexeval.engine.workload import Workload
from lexeval.models.resolve import BASELINE_PREFIX
from lexeval.options import takes
from lexeval.results import notes
from lexeval.results.group import RunGroup
from lexeval.results.run import INTERVALS, published_rows, rows_title, score_row, shown_metrics
from lexeval.scoring.measure import Scores

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Baselines(Displayable, Mapping[str, Scores]):
    """A mapping from each baseline's name to its scores on the same rows. `runs` has the trained baselines' runs."""

    def __init__(self, selection: Selection, runs: Mapping[str, ClassificationRun], messages: Sequence[str]) -> None:
        self.task = selection.task
        self.runs = dict(runs)
        self.record = selection.record("", {})
        self._messages = [*messages, *selection.notes]
        self._chance_baselines = guessed(self.record, selection.rows())
        self._scores = {**self._chance_baselines, **{name: run.scores for name, run in runs.items()}}

    def __getitem__(self, name: str) -> Scores:
        return self._scores[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._scores)

    def __len__(self) -> int:
        return len(self._scores)

    @property
    def warnings(self) -> list[str]:
        """What to know before publishing the scores."""
        warnings = []
        if self.record.data.is_sample:
            warnings.append(notes.SAMPLE)
        if not self.record.label_counts:
            warnings.append(NO_LABEL_RATES)
        already_shown = [*warnings, *self._messages]
        for run in self.runs.values():
            warnings += [f"{run.name}: {warning}" for warning in run.warnings if warning not in already_shown]
        return warnings

    def to_pandas(self) -> pd.DataFrame:
        """Return a data frame with a row for each baseline."""
        return BaselineSet([self]).to_pandas()

    def plot(self) -> Figure:
        """Draw the scores with their intervals."""
        from lexeval.report.plots import plot_entries
        from lexeval.report.standings import entries

        runs = {run.name: run for run in self.runs.values()}
        systems = entries(runs, self._chance_baselines, published_for(self.record))
        caveat = notes.SAMPLE if self.record.data.is_sample else ""
        return plot_entries(self.task.title, shown_metrics(self.record), systems, caveat)

    def to_json(self) -> dict[str, Any]:
        result = {name: scores.to_json() for name, scores in self.items()}
        for name, run in self.runs.items():
            result[name] |= {"run_dir": str(run.folder), "training": run.record.training}
        return result

    def tables(self) -> list[Table]:
        record = self.record
        metrics = shown_metrics(record)
        rows = [score_row(name, scores, metrics) for name, scores in self._chance_baselines.items()]
        rows += [score_row(run.name, run.scores, metrics) for run in self.runs.values()]
        rows += published_rows(published_for(record), metrics)

        messages = [INTERVALS, "A chance baseline is scored on its expected counts, not on one random draw."]
        if record.label_counts:
            messages.append(f"Label rates are from {record.label_counts.origin}.")
        if record.data.paper_rows is not None:
            messages.append(
                "The published SVM and Legal-BERT are on the whole test split, and ChatGPT on 1,000 rows of it."
            )
        messages += self._messages
        messages += [f"{run.facts()[0]} Saved in {run.folder}" for run in self.runs.values()]
        messages += [f"Warning: {warning}" for warning in self.warnings]
        return [Table(f"{self.task.title} baselines: {rows_title(record)}", ["", *metrics.values()], rows, messages)]


class BaselineSet(RunGroup[ClassificationRun], Mapping[str, Baselines]):
    """A mapping from each task's name to its baselines. `runs` has the trained baselines' runs on every task."""

    def __init__(self, tasks: Sequence[Baselines]) -> None:
        super().__init__([run for task in tasks for run in task.runs.values()])
        self._tasks = tasks

    def _members(self) -> list[tuple[str, Baselines]]:
        return [(baselines.task.name, baselines) for baselines in self._tasks]

    def _frame_rows(self) -> list[dict[str, Any]]:
        rows = []
        for task, scores in self.to_json().items():
            rows += [{"task": task, "baseline": name, **row} for name, row in scores.items()]
        return rows

    @property
    def warnings(self) -> list[str]:
        """The warnings of every task."""
        return [f"{baselines.task.title}: {warning}" for baselines in self._tasks for warning in baselines.warnings]

    def to_json(self) -> dict[str, Any]:
        return {task: baselines.to_json() for task, baselines in self._members()}

    def tables(self, *, details: bool = False) -> list[Table]:
        return [table for baselines in self._tasks for table in baselines.tables()]


@takes(BaselineOptions)
def baselines(options: BaselineOptions) -> Baselines | Any:
    """Score the chance baselines, and train and score any of `svm`, `encoder` and `embedding` that `train` names.

    Each trained baseline is saved as a run. A group of tasks gives the `Baselines` of each, by the task's name.

    >>> list(baselines("ledgar", data="sample"))
    ['random', 'biased', 'majority']
    """
    tasks, group = tasks_of(options)
    explanations = []
    if options.n is None:
        share = share_of_own_file(tasks[0], options, [BASELINE_PREFIX + name for name in options.trainers])
        if share:
            explanations.append(training_note(share))
        options = options.updated(n=share or USUAL_ROWS)
    selections = [select(task, options) for task in tasks]

    # Everything is planned first, so that bad input is refused before any training starts.
    planned = []
    for selection in selections:
        workloads = {}
        for trainer in options.trainers:
            out = Path(options.out) if options.out else None
            if out and len(options.trainers) > 1:
                out /= trainer
            if out and group:
                out /= selection.task.name
            workloads[trainer] = _workload(trainer, selection, options, out)
        planned.append(workloads)
    results = []
    for selection, workloads in zip(selections, planned, strict=True):
        runs = {trainer: warn_if_stopped(workload.run()).runs[0] for trainer, workload in workloads.items()}
        results.append(Baselines(selection, runs, explanations))
    return BaselineSet(results) if group else results[0]


def _workload(
    trainer: str, selection: Selection, options: BaselineOptions, out: Path | None
) -> Workload[ClassificationRun]:
    """The evaluation of one trained baseline, under its title."""
    titles = {"svm": "TF-IDF + SVM", "embedding": "Label embedding", "hybrid": "Small model"}
    title = titles.get(trainer) or f"{Path(options.encoder).name}, fine-tuned"
    evaluation = options.to(EvalOptions, out=out, name=title)
    models = [BASELINE_PREFIX + name for name in options.trainers]
    roles = roles_of(models, evaluation, evaluation)[options.trainers.index(trainer)]
    workload = workload_on([selection], [roles], evaluation)
    return replace(workload, stem=f"{selection.task.name}-{trainer}", key=workload.experiments[0].record.settings)
