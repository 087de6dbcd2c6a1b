"""A run: its rows and raw outputs, and the scores and tables that follow from them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean, median, stdev
from typing import TYPE_CHECKING, Any, Self

from lexeval._support.display import Displayable, Table, percent
from lexeval.errors import InputError, StoppedError, unknown
from lexeval.matching import Match
from lexeval.models.ledger import Ledger, Spend
from lexeval.results import notes, trust_tables
from lexeval.results.marks import READER, Marks, Scorer
from lexeval.results.record import Record
from lexeval.results.rows import Outputs, Row, read_outputs, read_rows, text_numbers
from lexeval.results.trust import Trust, trust_of
from lexeval.scoring.measure import LabelScore, Scores, by_label
from lexeval.scoring.metrics import METRICS, applicable, value
from lexeval.tasks import Task

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

CONFUSIONS = 10
INTERVALS = "Scores are percentages, with 95% confidence intervals in brackets."


@dataclass(frozen=True, slots=True)
class Repeats:
    """How each metric's `values` vary over the repeats, on the `n` rows that every repeat covers."""

    n: int
    values: Mapping[str, list[float]]
    changed_share: float
    """The share of rows whose labels were not the same each time."""
    reworded_share: float
    """The share of rows whose raw answer was not the same each time."""

    def __getattr__(self, name: str) -> Any:
        """Give each key of `to_json` as an attribute, such as `micro_f1_sd`."""
        if name.startswith("_") or name == "values" or name not in self.to_json():
            raise AttributeError(name)
        return self.to_json()[name]

    def to_json(self) -> dict[str, Any]:
        """Return each metric's values, with their mean and standard deviation as `micro_f1_mean` and `micro_f1_sd`."""
        summary: dict[str, Any] = {
            "n": self.n,
            "changed_share": self.changed_share,
            "reworded_share": self.reworded_share,
        }
        for name, values in self.values.items():
            summary[name] = values
            summary[f"{name}_mean"] = fmean(values)
            summary[f"{name}_sd"] = stdev(values)
        return summary


@dataclass(frozen=True, repr=False, eq=False)
class Run(Displayable):
    """One model's answers on one task, with their scores, tables and plots.

    Each suite has a subclass that supplies the scorer. If the run has repeats, `spread` describes all of them, and
    everything else describes the first.

    Attributes:
        record: The settings of the run, as stored in `run.json`.
        rows: The evaluated examples.
        outputs: For each repeat, the model's output for each row. It is None where there is no answer yet.
        verdicts: The judge's outputs, in the same form.
        folder: Where the run is saved.
        spend: What its requests cost.
        stopped: Why the run ended early, and how to finish it.
    """

    record: Record
    rows: Sequence[Row]
    outputs: Outputs
    verdicts: Outputs = field(default_factory=list)
    folder: Path | None = None
    spend: Spend = field(default_factory=Spend)
    stopped: StoppedError | None = None
    _marks: dict[tuple[str, int], Marks] = field(default_factory=dict)

    @staticmethod
    def scorer(record: Record) -> Scorer:
        """Return the scorer for a run with this record."""
        raise NotImplementedError

    @classmethod
    def read(cls, folder: Path, record: Record) -> Self:
        """Read the run in a folder, whether or not it is finished."""
        outputs, answers_usd = read_outputs(folder, record)
        verdicts, verdicts_usd = read_outputs(folder, record, verdicts=True)
        spend = Ledger(folder).spend
        missing = unrecorded(spend, record, answers_usd, verdicts_usd)
        if missing:
            spend = replace(spend, answers_usd=spend.answers_usd + missing)
        return cls(record, read_rows(folder, record), outputs, verdicts, folder, spend)

    @cached_property
    def task(self) -> Task:
        return self.record.task.task()

    @property
    def name(self) -> str:
        """The model's name, with the options that set this run apart."""
        parameters = self.record.served.parameters if self.record.served else []
        for sent in parameters:
            if "response_format" in (*sent.get("dropped", ()), *sent.get("ignored", ())):
                return self.record.name.replace(", structured", "")
        return self.record.name

    @property
    def matcher(self) -> str:
        return self.record.matcher

    @property
    def n(self) -> int:
        return len(self.rows)

    @property
    def outcomes(self) -> Counter[str]:
        """How many rows ended in each way."""
        return Counter(output.outcome if output else "not_sent" for output in self.outputs[0])

    @property
    def answered(self) -> int:
        """How many rows got a reply. A refusal counts as a reply."""
        return self.n - self.outcomes["not_sent"] - self.outcomes["failed"]

    @property
    def answers_cut(self) -> int:
        """How many replies are incomplete because they reached the output token limit. They count as wrong."""
        return self.outcomes["cut"] + self.outcomes["blank"]

    @cached_property
    def complete(self) -> bool:
        """Whether every answer has arrived, and every verdict that the judge owes."""
        return all(output and not output.failed for each in self.outputs for output in each) and not self.unjudged

    @property
    def unjudged(self) -> int:
        """How many answers still wait for the judge."""
        if not self.record.judge:
            return 0
        scorer = self.scorer(self.record)
        waiting = 0
        for outputs, verdicts in zip(self.outputs, self.verdicts, strict=True):
            for row, output, verdict in zip(self.rows, outputs, verdicts, strict=True):
                if output and not output.failed and not verdict and scorer.doubts(row, output):
                    waiting += 1
        return waiting

    @property
    def cost_usd(self) -> float:
        """What the whole run cost, including resumed parts and billed retries. Cached answers cost nothing."""
        return self.spend.usd

    @cached_property
    def cost_usd_per_1000(self) -> float | None:
        """What 1,000 answers and their verdicts cost when they were paid for, even if they are cached now."""
        if self.record.is_unpriced:
            return None
        answers = [output for output in self.outputs[0] if output and not output.failed]
        if answers and all(output.usd is not None for output in answers):
            verdicts = filter(None, self.verdicts[0] if self.verdicts else [])
            return 1000 * sum(output.usd or 0 for output in (*answers, *verdicts)) / len(answers)
        price = self.record.price
        if self.record.method == "trained" or (price and price.is_free):
            return 0.0
        # Format 1 stores no cost with each answer, so the total is divided by the number of paid replies.
        paid_replies = min(len(Ledger(self.folder).replies), len(answers) * len(self.outputs))
        if not paid_replies:
            return None
        return 1000 * self.spend.answers_usd / paid_replies

    @property
    def latency(self) -> float | None:
        """The median time that the model took to answer, in seconds."""
        seconds = [output.seconds for output in self.outputs[0] if output and output.seconds is not None]
        return median(seconds) if seconds else None

    @property
    def truncated(self) -> list[bool]:
        """For each row, whether its document was truncated."""
        truncated = []
        for row, output in zip(self.rows, self.outputs[0], strict=True):
            if output and (output.prompt or output.truncated):
                truncated.append(output.truncated)
            else:
                truncated.append(row.truncated)
        return truncated

    def marks(self, matcher: str | None = None, repeat: int = 0) -> Marks:
        """Return the scored outputs of one repeat. A row that failed, or was never sent, is left out."""
        key = (matcher or self.matcher, repeat)
        if key not in self._marks:
            outputs = [None if output and output.failed else output for output in self.outputs[repeat]]
            verdicts = self.verdicts[repeat] if self.verdicts else [None] * self.n
            marks = self.scorer(self.record.updated(matcher=key[0])).score(self.rows, outputs, verdicts)
            texts = text_numbers(self.rows[place] for place in marks.places)
            self._marks[key] = replace(marks, tallies=replace(marks.tallies, texts=texts))
        return self._marks[key]

    def after(self, earlier: Run) -> Self:
        """Return this run, reusing the scores of an earlier state of it for the answers that have not changed."""
        unchanged = []
        new_outputs = list(self.outputs[0])
        for place, output in enumerate(self.outputs[0]):
            if output == earlier.outputs[0][place] and self.verdicts[0][place] == earlier.verdicts[0][place]:
                unchanged.append(place)
                new_outputs[place] = None
        new_marks = replace(self, outputs=[new_outputs], _marks={}).marks()
        marks = earlier.marks().only(unchanged).joined(new_marks)
        return replace(self, _marks={(self.matcher, 0): marks})

    @property
    def is_scored(self) -> bool:
        return bool(self.marks().places)

    @property
    def scores(self) -> Scores:
        """Every metric that the task has, with its interval."""
        if not self.is_scored:
            raise InputError(f"{self.name} has no answers to score yet. Finish the run first.")
        return self.marks().scores

    @property
    def metrics(self) -> dict[str, str]:
        """The title of each metric, by name, with the task's main metric first."""
        return shown_metrics(self.record)

    @property
    def main_metric(self) -> str:
        return next(iter(self.metrics))

    def table_metrics(self, *, details: bool = False) -> dict[str, str]:
        """Return the title of each metric in the run's own table, by name, in the order of the columns."""
        return self.metrics

    def table_scores(self, *, details: bool = False) -> dict[str, Scores]:
        """Return the model's scores in the run's own table, by the name of their row."""
        return {self.name: self.scores}

    def rescore(self, matcher: str) -> Self:
        """Return the same answers scored under another matcher. Only classification has more than one."""
        return self

    @property
    def by_matcher(self) -> dict[str, Scores]:
        """The scores under each matcher, this run's first."""
        return {self.matcher: self.scores}

    @property
    def baselines(self) -> dict[str, Scores]:
        """The scores of the chance baselines on the same rows."""
        return {}

    @property
    def published(self) -> dict[str, dict[str, float]]:
        """The published figures for the task, by system and metric."""
        return {}

    def facts(self) -> list[str]:
        """Return the suite's notes that change how the score is read. They are always shown."""
        return []

    def detail_notes(self) -> list[str]:
        """Return the suite's other notes, which `--details` shows."""
        return []

    def cautions(self) -> list[str]:
        """Return the suite's warnings about what could make the score misleading."""
        return []

    @cached_property
    def labels(self) -> list[LabelScore]:
        """Precision, recall, F1 and support of each label."""
        marks = self.marks()
        return by_label(marks.tallies, marks.columns) if marks.columns else []

    @cached_property
    def by_truncation(self) -> dict[str, Scores]:
        """The scores on truncated (`cut`) and on `whole` documents. It is empty unless the run has both."""
        places: dict[str, list[int]] = {"cut": [], "whole": []}
        for place, truncated in enumerate(self.truncated):
            places["cut" if truncated else "whole"].append(place)
        parts = {name: self.marks().only(part) for name, part in places.items()}
        if not all(part.places for part in parts.values()):
            return {}
        return {name: part.scores for name, part in parts.items()}

    @cached_property
    def spread(self) -> Repeats | None:
        """How the scores vary over the repeats. None if there are no repeats, or they share no answered row."""
        if len(self.outputs) < 2:
            return None
        repeats = [self.marks(repeat=repeat) for repeat in range(len(self.outputs))]
        common = sorted(set.intersection(*(set(marks.places) for marks in repeats)))
        if not common:
            return None
        repeats = [marks.only(common) for marks in repeats]

        changed = reworded = 0
        for position, place in enumerate(common):
            outputs = [repeat[place] for repeat in self.outputs]
            changed += len({marks.matches[position].labels for marks in repeats}) > 1
            reworded += len({output.text for output in outputs if output}) > 1
        values = {}
        for name in self.metrics:
            values[name] = [value(marks.tallies, name) for marks in repeats]
        return Repeats(len(common), values, changed / len(common), reworded / len(common))

    def examples(self) -> list[dict[str, Any]]:
        """Return each row with its prompt, raw answer, predicted and gold labels, and the columns of a user's file."""
        marks = self.marks()
        matches = dict(zip(marks.places, marks.matches, strict=True))
        right = dict(zip(marks.places, marks.right, strict=True))
        examples = []
        for place, truncated in enumerate(self.truncated):
            examples.append(self._example(place, truncated, matches.get(place), right.get(place)))
        return examples

    def _example(self, place: int, truncated: bool, match: Match | None, right: bool | None) -> dict[str, Any]:
        row = self.rows[place]
        output = self.outputs[0][place]
        predicted = []
        if match:
            predicted = [label for label in match.labels if label < len(row.choices or self.task.labels)]
        example = {
            "id": row.id,
            "prompt": (output and output.prompt) or row.prompt,
            "document": row.document,
            "answer": output.text if output and output.outcome not in ("failed", "null") else None,
            "predicted": self.task.names(predicted, row.choices),
            "gold": self.task.names(row.gold, row.choices),
            "right": right,
            "method": match and match.method,
            "similarity": match and match.similarity,
            "contradictory": bool(match and match.contradictory),
            "rule": match and match.rule,
            "doubtful": bool(match and match.doubtful and match.rule != READER),
            "confidence": output and output.confidence,
            "truncated": truncated,
            "outcome": output.outcome if output else "not_sent",
        }
        user_columns = {f"own_{name}" if name in example else name: cell for name, cell in row.fields.items()}
        return example | user_columns

    @property
    def warnings(self) -> list[str]:
        """What to know before publishing the score."""
        return notes.warnings(self)

    @cached_property
    def trust(self) -> Trust | None:
        """How reliable its confidences are, and the threshold for its target accuracy. None if it has neither."""
        return trust_of(self)

    def to_pandas(self, what: str = "examples") -> pd.DataFrame:
        """Return a data frame of the `examples`, the `labels` or the `confusions`."""
        import pandas as pd

        if what == "examples":
            return pd.DataFrame(self.examples())
        if what == "labels":
            return pd.DataFrame(map(asdict, self.labels))
        if what != "confusions":
            raise InputError(unknown("frame", what, ("examples", "labels", "confusions")))
        counted = self.marks().confusions().most_common()
        return pd.DataFrame([(*pair, count) for pair, count in counted], columns=["gold", "predicted", "count"])

    def plot(self, kind: str = "scores") -> Figure:
        """Draw the `scores` beside the baselines, the F1 of the `labels`, the `confusions`, or the `confidence`."""
        from lexeval.report.plots import plot_run

        return plot_run(self, kind)

    def tables(self, *, details: bool = False) -> list[Table]:
        """Return the scores beside the baselines and the published results, and the tables on confidence.

        With `details`, also give every note, the scores of each label and the most common errors.
        """
        tables = [self._scores_table(details)]
        if self.is_scored:
            tables += trust_tables.tables(self)
            if details:
                tables += [self._labels_table(), self._confusions_table()]
        return tables

    def table_notes(self, *, details: bool = False) -> list[str]:
        """Return the notes under the scores: how to read them, the warnings, the cost and the folder."""
        messages = []
        if self.is_scored:
            messages += notes.facts(self)
            if details:
                messages += self.detail_notes()
        messages += [f"Warning: {warning}" for warning in self.warnings]
        messages += notes.cost([self])
        if self.folder:
            messages.append(f"Saved in {self.folder}")
        return messages

    def _scores_table(self, details: bool) -> Table:
        title = f"{self.task.title}: {rows_title(self.record)}"
        if not self.complete:
            title += " (partial)"
        metrics = self.table_metrics(details=details)
        header = ["", *metrics.values()]
        messages = self.table_notes(details=details)
        if not self.is_scored:
            return Table(title, header, [], messages)

        first, *others = self.table_scores(details=details).items()
        rows = [score_row(*first, metrics)]
        for kind, scores in self.by_truncation.items():
            documents = "truncated" if kind == "cut" else "whole"
            rows.append(score_row(f"  on {scores.n:,} {documents} documents", scores, metrics))
        for name, scores in (*others, *self.baselines.items()):
            rows.append(score_row(name, scores, metrics))
        rows += published_rows(self.published, metrics)
        return Table(title, header, rows, [INTERVALS, *messages])

    def _labels_table(self) -> Table:
        rows = []
        for score in sorted(self.labels, key=lambda score: -score.support):
            if score.support or score.predicted:
                rates = [percent(score.precision), percent(score.recall), percent(score.f1, score.f1_ci)]
                rows.append([score.label, *rates, f"{score.support:,}", f"{score.predicted:,}"])
        return Table("Labels", ("Label", "Precision", "Recall", "F1", "Support", "Predicted"), rows)

    def _confusions_table(self) -> Table:
        confusions = self.marks().confusions().most_common(CONFUSIONS)
        rows = [(gold, predicted, f"{count:,}") for (gold, predicted), count in confusions]
        messages = [] if rows else ["No label was confused with another."]
        return Table("Most common confusions", ("Gold", "Predicted", "Examples"), rows, messages, left=2)

    def to_json(self) -> dict[str, Any]:
        """Return what `--json` prints. The scores are None until something is answered."""
        record = self.record
        marks = self.marks()
        result = {
            "task": record.task.name,
            "model": self.name,
            "method": record.method,
            **self._scores_json(),
            "n": self.n,
            "answered": self.answered,
            "scored": len(marks.places),
            "complete": self.complete,
            "outcomes": dict(self.outcomes),
            "answers_cut": self.answers_cut,
            "truncated": sum(self.truncated),
            "cost_usd": self.cost_usd,
            "cost_usd_per_1000": self.cost_usd_per_1000,
            "latency": self.latency,
            "spend": asdict(self.spend),
            "run_dir": self.folder and str(self.folder),
            "is_sample": record.data.is_sample,
            "stopped": self.stopped and str(self.stopped),
            "warnings": self.warnings,
        }
        if self.is_scored:
            result["read"] = marks.read
            result["doubtful"] = sum(marks.doubtful)
            result["doubt_range"] = {name: list(marks.doubt_range(name)) for name in self.metrics}
        if record.target_accuracy:
            result |= {"target_accuracy": record.target_accuracy, "threshold": None, "coverage": 0.0}
        if self.trust:
            result["calibration_error"] = self.trust.calibration.error
            if self.trust.guarantee:
                result |= self.trust.guarantee.to_json()
        if self.is_scored and marks.columns:
            result |= self._breakdown_json()
        return result

    def _scores_json(self) -> dict[str, Any]:
        if self.is_scored:
            return self.scores.to_json()
        return dict.fromkeys(name + ending for name in applicable(self.record.task.kind) for ending in ("", "_ci"))

    def _breakdown_json(self) -> dict[str, Any]:
        """Return the keys that only a task with labels has."""
        breakdown: dict[str, Any] = {}
        groups = {"matchers": self.by_matcher, "baselines": self.baselines, "by_truncation": self.by_truncation}
        for key, group in groups.items():
            breakdown[key] = {name: scores.to_json() for name, scores in group.items()}
        breakdown["repeats"] = self.spread and self.spread.to_json()
        breakdown["labels"] = [asdict(score) for score in self.labels]
        breakdown["confusions"] = [
            {"gold": gold, "predicted": predicted, "count": count}
            for (gold, predicted), count in self.marks().confusions().most_common(CONFUSIONS)
        ]
        return breakdown


def score_row(name: str, scores: Scores, metrics: Iterable[str]) -> list[str]:
    """Return a table row with a system's scores and their intervals."""
    return [name, *(percent(scores.values[metric], scores.intervals[metric]) for metric in metrics)]


def published_rows(published: Mapping[str, Mapping[str, float]], metrics: Iterable[str]) -> list[list[str]]:
    """Return a table row for each published system. A metric that was not published gets an empty cell."""
    rows = []
    for name, scores in published.items():
        rows.append([f"{name} (published)", *(percent(scores.get(metric)) for metric in metrics)])
    return rows


def rows_title(record: Record) -> str:
    """Describe the rows of a run, as in `100 of 2,000 examples from clauses.csv`."""
    data = record.data
    n = len(data.row_ids)
    title = f"{n:,} examples" if data.rows == n else f"{n:,} of {data.rows:,} examples"
    origin = "the sample" if data.is_sample else data.origin
    return f"{title} from {origin}" if origin else title


def shown_metrics(record: Record) -> dict[str, str]:
    """Return the title of each metric of a task, by name, with its main metric first."""
    names = [name for name in applicable(record.task.kind) if record.task.balanced or name != "balanced_accuracy"]
    names.sort(key=lambda name: {"balanced_accuracy": 0, "accuracy": 2}.get(name, 1))
    is_users_task = record.data.paper_rows is None and not record.task.balanced
    if is_users_task and record.task.kind != "multi" and record.matcher == "strict":
        names.insert(0, "accuracy")  # Micro-F1 is the same number here, under a less familiar name.
    if record.metric:
        names.insert(0, record.metric)
    return {name: METRICS[name].title for name in names}


def unrecorded(spend: Spend, record: Record, *totals_usd: float) -> float:
    """Return how much more the record or the answers say was spent than the ledger, which may have been deleted."""
    missing = max(record.spend.usd if record.spend else 0, *totals_usd) - spend.usd
    return missing if missing > 1e-9 else 0.0
