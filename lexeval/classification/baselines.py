"""What a model has to beat: guessers that never read the text, and classifiers trained on the task."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexeval._support.display import Displayable, Table
from lexeval.classification.options import BaselineOptions
from lexeval.classification.run import ClassificationRun, guessed, published_for
from lexeval.classification.selection import Selection, select, tasks_of
from lexeval.classification.trained import Training, learns
from lexeval.options import takes
from lexeval.results import notes
from lexeval.results.run import INTERVALS, published_rows, rows_title, score_row, shown_metrics
from lexeval.scoring.measure import Scores
from lexeval.tasks import Task
from lexeval.tasks.own import UserData

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

EVALUATED_SHARE = 0.25
"""Of a user's file that has to supply the training rows too, unless `n` says otherwise."""
_USUAL_ROWS = 1000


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
    (tasks, group), trainers, said = tasks_of(options), options.trainers, []
    if options.n is None:
        if share := share_of_own_file(tasks[0], options):
            said.append(f"The other rows of the file are for training. `-n {share}` gives a model these same rows.")
        options = replace(options, n=share or _USUAL_ROWS)
    selections = [select(task, options) for task in tasks]

    def placed(trainer: str, task: Task) -> BaselineOptions:
        inside = ([trainer] if len(trainers) > 1 else []) + ([task.name] if group else [])
        return replace(options, out=options.out and Path(options.out, *inside))

    planned = [{name: Training(name, rows, placed(name, rows.task)) for name in trainers} for rows in selections]
    found = [
        Baselines(rows, {name: training.run() for name, training in each.items()}, said)
        for rows, each in zip(selections, planned, strict=True)
    ]
    return BaselineSet({each.task.name: each for each in found}) if group else found[0]


def share_of_own_file(task: Task, options: BaselineOptions) -> int | None:
    """How many rows to evaluate where the default would leave too few of a user's one file to train on."""
    source = task.source
    if not isinstance(source, UserData) or options.data or options.train_data or options.split or source.train_data:
        return None
    share = max(round(EVALUATED_SHARE * len(source.rows.examples)), 1)
    return share if any(learns(name, task.kind) for name in options.trainers) and share < _USUAL_ROWS else None
