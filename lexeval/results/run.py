"""A run's rows and raw outputs, and the figures that follow from them."""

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
from lexeval.results.rows import Output, Outputs, Row, read_outputs, read_rows, text_numbers
from lexeval.results.trust import Trust, trust_of
from lexeval.scoring.measure import LabelScore, Scores, by_label
from lexeval.scoring.metrics import METRICS, applicable, value
from lexeval.tasks import Task

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

CONFUSIONS = 10
INTERVALS = "Percent, with 95% intervals."


@dataclass(frozen=True, slots=True)
class Repeats:
    """How each metric's `values` vary over the repeats, on the `n` rows that every repeat covers."""

    n: int
    values: Mapping[str, list[float]]
    changed_share: float
    """The share of rows whose labels were not the same each time."""
    reworded_share: float
    """The share of rows whose raw answer was not."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "values" or name not in (found := self.to_json()):
            raise AttributeError(name)
        return found[name]

    def to_json(self) -> dict[str, Any]:
        """Each metric's values, and their mean and standard deviation, as `micro_f1_mean` and `micro_f1_sd`."""
        found = {"n": self.n, "changed_share": self.changed_share, "reworded_share": self.reworded_share}
        for name, values in self.values.items():
            found |= {name: values, f"{name}_mean": fmean(values), f"{name}_sd": stdev(values)}  # type: ignore[dict-item]
        return found


@dataclass(frozen=True, repr=False, eq=False)
class Run(Displayable):
    """One model on one task. With repeats, all but `spread` describes the first. Each suite gives it a scorer."""

    record: Record
    rows: Sequence[Row]
    outputs: Outputs
    verdicts: Outputs = field(default_factory=list)
    folder: Path | None = None
    spend: Spend = field(default_factory=Spend)
    stopped: StoppedError | None = None
    """Why the run ended early, and how to finish it."""
    _marks: dict[tuple[str, int], Marks] = field(default_factory=dict)

    @staticmethod
    def scorer(record: Record) -> Scorer:
        """What marks the outputs of a run with this record."""
        raise NotImplementedError

    @classmethod
    def read(cls, folder: Path, record: Record) -> Self:
        """The run in a folder, finished or not."""
        (outputs, shown), (verdicts, later) = read_outputs(folder, record), read_outputs(folder, record, verdicts=True)
        spend = Ledger(folder).spend
        if missing := unrecorded(spend, record, shown, later):
            spend = replace(spend, answers_usd=spend.answers_usd + missing)
        return cls(record, read_rows(folder, record), outputs, verdicts, folder, spend)

    @cached_property
    def task(self) -> Task:
        return self.record.task.task()

    @property
    def name(self) -> str:
        """The model, and what sets this run of it apart."""
        sent = self.record.served.parameters if self.record.served else []
        unheeded = any("response_format" in (*each.get("dropped", ()), *each.get("ignored", ())) for each in sent)
        return self.record.name.replace(", structured", "") if unheeded else self.record.name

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
        """The rows that got a reply, a refusal included."""
        return self.n - self.outcomes["not_sent"] - self.outcomes["failed"]

    @property
    def answers_cut(self) -> int:
        """The answers that ran out of tokens. A fragment is not read, so they count as wrong."""
        return self.outcomes["cut"] + self.outcomes["blank"]

    @cached_property
    def complete(self) -> bool:
        """Whether every answer, and every verdict that was asked for, is in."""
        return all(output and not output.failed for each in self.outputs for output in each) and not self.unjudged

    @property
    def unjudged(self) -> int:
        """How many answers still wait for the judge."""
        if not self.record.judge:
            return 0
        doubts = self.scorer(self.record).doubts
        rows = (zip(self.rows, *each, strict=True) for each in zip(self.outputs, self.verdicts, strict=True))
        return sum(
            bool(out and not (out.failed or said) and doubts(row, out)) for each in rows for row, out, said in each
        )

    @property
    def cost_usd(self) -> float:
        """Of the whole run: resumed parts and billed retries included, answers taken from the cache not."""
        return self.spend.usd

    @cached_property
    def cost_usd_per_1000(self) -> float | None:
        """What 1,000 answers and their verdicts cost when they were bought, even if they are cached now."""
        price, answers = self.record.price, [output for output in self.outputs[0] if output and not output.failed]
        if answers and all(output.usd is not None for output in answers):
            judged = [verdict for each in self.verdicts[:1] for verdict in each if verdict]
            return 1000 * sum(each.usd or 0 for each in (*answers, *judged)) / len(answers)
        if self.record.method == "trained" or (price and price.is_free):
            return 0.0
        paid = min(len(Ledger(self.folder).replies), len(answers) * len(self.outputs))  # format 1 has no cost by answer
        return 1000 * self.spend.answers_usd / paid if paid else None

    @property
    def latency(self) -> float | None:
        """The median of the seconds that the model took for an answer."""
        seconds = [output.seconds for output in self.outputs[0] if output and output.seconds is not None]
        return median(seconds) if seconds else None

    @property
    def truncated(self) -> list[bool]:
        """For each row, whether its document was cut."""
        pairs = zip(self.rows, self.outputs[0], strict=True)
        return [output.truncated if output and output.prompt else row.truncated for row, output in pairs]

    def marks(self, matcher: str | None = None, repeat: int = 0) -> Marks:
        """The outputs as they are scored. A row that failed, or was never sent, is left out."""
        key = (matcher or self.matcher, repeat)
        if key not in self._marks:
            outputs = [None if output and output.failed else output for output in self.outputs[repeat]]
            verdicts = self.verdicts[repeat] if self.verdicts else [None] * self.n
            marks = self.scorer(self.record.updated(matcher=key[0])).score(self.rows, outputs, verdicts)
            texts = text_numbers(self.rows[place] for place in marks.places)
            self._marks[key] = replace(marks, tallies=replace(marks.tallies, texts=texts))
        return self._marks[key]

    def after(self, earlier: Run) -> Self:
        """This run, which takes over the marks of the same run some answers ago, so that no answer is read twice."""
        then, now = ([*zip(run.outputs[0], run.verdicts[0], strict=True)] for run in (earlier, self))
        same = [i for i, (old, new) in enumerate(zip(then, now, strict=True)) if old == new]
        fresh = [None if old == new else new[0] for old, new in zip(then, now, strict=True)]
        marks = earlier.marks().only(same).joined(replace(self, outputs=[fresh], _marks={}).marks())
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
        """The titles of the metrics that are shown, the task's main one first."""
        return shown_metrics(self.record)

    @property
    def main_metric(self) -> str:
        return next(iter(self.metrics))

    def rescore(self, matcher: str) -> Self:
        """The same answers under another matcher. Only classification has more than one."""
        return self

    @property
    def by_matcher(self) -> dict[str, Scores]:
        """The scores under each matcher, this run's first."""
        return {self.matcher: self.scores}

    @property
    def baselines(self) -> dict[str, Scores]:
        """The scores of guessers on the same rows."""
        return {}

    @property
    def published(self) -> dict[str, dict[str, float]]:
        """The published figures for the task, by system and metric."""
        return {}

    def facts(self) -> list[str]:
        """What the suite has to say of how the answers were got and read."""
        return []

    def basis(self) -> list[str]:
        """What the figures beside its own rest on."""
        return []

    def cautions(self) -> list[str]:
        """What the suite knows that could make the score mislead."""
        return []

    @cached_property
    def labels(self) -> list[LabelScore]:
        """Precision, recall, F1 and support of each label."""
        marks = self.marks()
        return by_label(marks.tallies, marks.columns) if marks.columns else []

    @cached_property
    def by_truncation(self) -> dict[str, Scores]:
        """The scores on `cut` and `whole` documents, where there are both."""
        places = {
            name: [i for i, cut in enumerate(self.truncated) if cut == (name == "cut")] for name in ("cut", "whole")
        }
        parts = {name: self.marks().only(own) for name, own in places.items()}
        return {name: part.scores for name, part in parts.items()} if all(p.places for p in parts.values()) else {}

    @cached_property
    def spread(self) -> Repeats | None:
        """None without repeats."""
        repeats = [self.marks(repeat=k) for k in range(len(self.outputs))]
        if len(repeats) < 2 or not (common := sorted(set.intersection(*(set(each.places) for each in repeats)))):
            return None
        repeats = [each.only(common) for each in repeats]
        changed = fmean(len({m.labels for m in row}) > 1 for row in zip(*(r.matches for r in repeats), strict=True))
        reworded = fmean(len({output.text for each in self.outputs if (output := each[i])}) > 1 for i in common)
        values = {name: [value(each.tallies, name) for each in repeats] for name in self.metrics}
        return Repeats(len(common), values, changed, reworded)

    def examples(self) -> list[dict[str, Any]]:
        """Each row with its prompt, raw answer, labels, gold, how it was read, and the columns of a user's file."""
        marks = self.marks()
        marked = dict(zip(marks.places, zip(marks.matches, marks.right, strict=True), strict=True))
        rows = zip(self.rows, self.outputs[0], self.truncated, strict=True)
        return [self._example(*each, *marked.get(place, (None, None))) for place, each in enumerate(rows)]

    def _example(
        self, row: Row, output: Output | None, cut: bool, found: Match | None, right: bool | None
    ) -> dict[str, Any]:
        given = [label for label in (found.labels if found else ()) if label < len(row.choices or self.task.labels)]
        example = {
            "id": row.id,
            "prompt": (output and output.prompt) or row.prompt,
            "document": row.document,
            "answer": output.text if output and output.outcome not in ("failed", "null") else None,
            "predicted": self.task.names(given, row.choices),
            "gold": self.task.names(row.gold, row.choices),
            "right": right,
            "method": found and found.method,
            "similarity": found and found.similarity,
            "contradictory": bool(found and found.contradictory),
            "rule": found and found.rule,
            "doubtful": bool(found and found.doubtful and found.rule != READER),
            "confidence": output and output.confidence,
            "truncated": cut,
            "outcome": output.outcome if output else "not_sent",
        }
        return example | {f"own_{name}" if name in example else name: cell for name, cell in row.fields.items()}

    @property
    def warnings(self) -> list[str]:
        """What to know before publishing the score."""
        return notes.warnings(self)

    @cached_property
    def trust(self) -> Trust | None:
        """What its confidences are worth, and the threshold for its target accuracy. None without either."""
        return trust_of(self)

    def to_pandas(self, what: str = "examples") -> pd.DataFrame:
        """A frame of the `examples`, the `labels` or the `confusions`."""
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
        """The run beside the baselines and the published figures; with `details`, its labels and confusions too."""
        title = f"{self.task.title}: {rows_title(self.record)}" + ("" if self.complete else " (partial)")
        metrics, said = self.metrics, [f"Warning: {warning}" for warning in notes.warnings(self)] + notes.cost([self])
        said += [f"Saved in {self.folder}"] if self.folder else []
        if not self.is_scored:
            return [Table(title, ["", *metrics.values()], [], said)]
        name = f"{self.name}, ranked" if self.record.method == "ranked" else self.name
        trained = self.record.method == "trained"
        systems = [(name if trained else f"{name} ({matcher})", scores) for matcher, scores in self.by_matcher.items()]
        systems[1:1] = [(f"  on {scores.n:,} {kind} documents", scores) for kind, scores in self.by_truncation.items()]
        rows = [score_row(*each, metrics) for each in (*systems, *self.baselines.items())]
        said = [INTERVALS, *notes.facts(self), *self.basis(), *said]
        main = Table(title, ["", *metrics.values()], rows + published_rows(self.published, metrics), said)
        return [main, *trust_tables.tables(self), *(self._detail_tables() if details else ())]

    def _detail_tables(self) -> list[Table]:
        """The scores of each label that occurs, and the commonest confusions."""
        labels = [
            (
                s.label,
                percent(s.precision),
                percent(s.recall),
                percent(s.f1, s.f1_ci),
                f"{s.support:,}",
                f"{s.predicted:,}",
            )
            for s in sorted(self.labels, key=lambda s: -s.support)
            if s.support or s.predicted
        ]
        confusions = [(*names, f"{count:,}") for names, count in self.marks().confusions().most_common(CONFUSIONS)]
        return [
            Table("Labels", ("Label", "Precision", "Recall", "F1", "Support", "Predicted"), labels),
            Table(
                "Commonest confusions",
                ("Gold", "Predicted", "Examples"),
                confusions,
                [] if confusions else ["None."],
                2,
            ),
        ]

    def to_json(self) -> dict[str, Any]:
        """Scores are null until something is answered."""
        record, marks = self.record, self.marks()
        unscored = dict.fromkeys(name + ending for name in applicable(record.task.kind) for ending in ("", "_ci"))
        result = {
            "task": record.task.name,
            "model": self.name,
            "method": record.method,
            **(self.scores.to_json() if self.is_scored else unscored),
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
            "warnings": notes.warnings(self),
        }
        if self.is_scored:
            ranges = {name: list(marks.doubt_range(name)) for name in self.metrics}
            result |= {"read": marks.read, "doubtful": sum(marks.doubtful), "doubt_range": ranges}
        if record.target_accuracy:
            result |= {"target_accuracy": record.target_accuracy, "threshold": None, "coverage": 0.0}
        if trust := trust_of(self):
            result |= {
                "calibration_error": trust.calibration.error,
                **(trust.guarantee.to_json() if trust.guarantee else {}),
            }
        if not (self.is_scored and marks.columns):
            return result
        groups = {"matchers": self.by_matcher, "baselines": self.baselines, "by_truncation": self.by_truncation}
        confusions = marks.confusions().most_common(CONFUSIONS)
        return {
            **result,
            **{name: {key: scores.to_json() for key, scores in group.items()} for name, group in groups.items()},
            "repeats": self.spread and self.spread.to_json(),
            "labels": list(map(asdict, self.labels)),
            "confusions": [{"gold": gold, "predicted": given, "count": count} for (gold, given), count in confusions],
        }


def score_row(name: str, scores: Scores, metrics: Iterable[str]) -> list[str]:
    """A system's scores with their intervals."""
    return [name, *(percent(scores.values[metric], scores.intervals[metric]) for metric in metrics)]


def published_rows(figures: Mapping[str, Mapping[str, float]], metrics: Iterable[str]) -> list[list[str]]:
    """Published figures, as far as there are any for these metrics."""
    return [[f"{name} (published)", *(percent(own.get(metric)) for metric in metrics)] for name, own in figures.items()]


def rows_title(record: Record) -> str:
    """Which rows a run is on."""
    data, n = record.data, len(record.data.row_ids)
    part = f"{n:,} examples" if data.rows == n else f"{n:,} of {data.rows:,} examples"
    origin = "the sample" if data.is_sample else data.origin
    return f"{part} from {origin}" if origin else part


def shown_metrics(record: Record) -> dict[str, str]:
    """The titles of a task's metrics, by name, its main one first."""
    names = [name for name in applicable(record.task.kind) if record.task.balanced or name != "balanced_accuracy"]
    names.sort(key=lambda name: {"balanced_accuracy": 0, "accuracy": 2}.get(name, 1))
    return {name: METRICS[name].title for name in filter(None, [record.metric, *names])}


def unrecorded(spend: Spend, record: Record, *shown: float) -> float:
    """What a run's record and answers show that it spent, beyond a ledger that was deleted or cut short."""
    missing = max(record.spend.usd if record.spend else 0, *shown) - spend.usd
    return missing if missing > 1e-9 else 0.0
