"""What a model has to beat: guessers that never read the text, and classifiers trained on the task."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexeval._support.display import Displayable, Table
from lexeval.classification.experiments import roles_of, workload_on
from lexeval.classification.options import BaselineOptions, EvalOptions
from lexeval.classification.run import ClassificationRun, guessed, published_for
from lexeval.classification.selection import Selection, select, tasks_of
from lexeval.classification.trained import USUAL_ROWS, share_of_own_file, training_note
from lexeval.engine.stops import warn_if_stopped
from lexeval.engine.workload import Workload
from lexeval.models.resolve import BASELINE_PREFIX
from lexeval.options import takes
from lexeval.results import notes
from lexeval.results.run import INTERVALS, published_rows, rows_title, score_row, shown_metrics
from lexeval.scoring.measure import Scores

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Baselines(Displayable, Mapping[str, Scores]):
    """Each baseline's scores on the same rows, by its name. `runs` has the trained ones as runs."""

    def __init__(self, selection: Selection, runs: Mapping[str, ClassificationRun], said: Sequence[str]) -> None:
        self.task, self.runs, self._said = selection.task, dict(runs), [*said, *selection.notes]
        self.record = selection.record("", {})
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
        said = [notes.SAMPLE] if self.record.data.is_sample else []
        if not self.record.label_counts:
            said.append("There are no training label rates, so no biased or majority baseline. Pass --train-data.")
        known = [*said, *self._said]
        return said + [
            f"{run.name}: {each}" for run in self.runs.values() for each in run.warnings if each not in known
        ]

    def to_pandas(self) -> pd.DataFrame:
        """A row for each baseline."""
        import pandas as pd

        return pd.DataFrame([{"task": self.task.name, "baseline": name, **row} for name, row in self.to_json().items()])

    def plot(self) -> Figure:
        """Draw the scores with their intervals."""
        from lexeval.report.plots import plot_entries
        from lexeval.report.standings import entries

        found = entries(
            {run.name: run for run in self.runs.values()}, self._chance_baselines, published_for(self.record)
        )
        caveat = notes.SAMPLE if self.record.data.is_sample else ""
        return plot_entries(self.task.title, shown_metrics(self.record), found, caveat)

    def to_json(self) -> dict[str, Any]:
        result = {name: scores.to_json() for name, scores in self.items()}
        for name, run in self.runs.items():
            result[name] |= {"run_dir": str(run.folder), "training": run.record.training}
        return result

    def tables(self) -> list[Table]:
        record, metrics = self.record, shown_metrics(self.record)
        systems = [*self._chance_baselines.items(), *((run.name, run.scores) for run in self.runs.values())]
        rows = [score_row(*each, metrics) for each in systems] + published_rows(published_for(record), metrics)
        said = [f"{INTERVALS} A guesser is scored on its expected counts, not on one draw."]
        said += [f"Label rates are from {record.label_counts.origin}."] if record.label_counts else []
        if record.data.paper_rows is not None:
            said.append(
                "The published SVM and Legal-BERT are on the whole test split, and ChatGPT on 1,000 rows of it."
            )
        said += [*self._said, *(f"{run.facts()[0]} Saved in {run.folder}" for run in self.runs.values())]
        said += [f"Warning: {warning}" for warning in self.warnings]
        return [Table(f"{self.task.title} baselines: {rows_title(record)}", ["", *metrics.values()], rows, said)]


class BaselineSet(Displayable, dict[str, Baselines]):
    """The baselines of each LexGLUE task, by the task's name."""

    @property
    def warnings(self) -> list[str]:
        """Those of each task."""
        return [f"{each.task.title}: {warning}" for each in self.values() for warning in each.warnings]

    def to_pandas(self) -> pd.DataFrame:
        """A row for each task and baseline."""
        import pandas as pd

        return pd.concat([each.to_pandas() for each in self.values()], ignore_index=True)

    def to_json(self) -> dict[str, Any]:
        return {name: each.to_json() for name, each in self.items()}

    def tables(self) -> list[Table]:
        return [table for each in self.values() for table in each.tables()]


@takes(BaselineOptions)
def baselines(options: BaselineOptions) -> Baselines | Any:
    """Score the guessers, and those of `svm`, `encoder` and `embedding` that `train` names, each saved as a run.

    A group of tasks gives the `Baselines` of each, by the task's name.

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
    found = []
    for selection, workloads in zip(selections, planned, strict=True):
        runs = {trainer: warn_if_stopped(workload.run()).runs[0] for trainer, workload in workloads.items()}
        found.append(Baselines(selection, runs, explanations))
    return BaselineSet({each.task.name: each for each in found}) if group else found[0]


def _workload(
    trainer: str, selection: Selection, options: BaselineOptions, out: Path | None
) -> Workload[ClassificationRun]:
    """The evaluation of one trained baseline, under its title."""
    titles = {"svm": "TF-IDF + SVM", "embedding": "Label embedding"}
    title = titles.get(trainer) or f"{Path(options.encoder).name}, fine-tuned"
    evaluation = options.to(EvalOptions, out=out, name=title)
    models = [BASELINE_PREFIX + name for name in options.trainers]
    roles = roles_of(models, evaluation, evaluation)[options.trainers.index(trainer)]
    workload = workload_on([selection], [roles], evaluation)
    return replace(workload, stem=f"{selection.task.name}-{trainer}", key=workload.experiments[0].record.settings)
