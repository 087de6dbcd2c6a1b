"""A benchmark's scores, beside the published ones."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lexeval._support.display import Table, percent
from lexeval.contracts.agent.queries import Task
from lexeval.contracts.bench.items import ANALYTICAL, RETRIEVAL
from lexeval.contracts.bench.marks import BenchScorer, Trial, trial_of
from lexeval.models.prices import dollars
from lexeval.results import notes
from lexeval.results.record import Record
from lexeval.results.run import Run
from lexeval.scoring.copies import Texts, sum_by_text
from lexeval.scoring.measure import credit_interval

PUBLISHED: dict[Task, tuple[float, float | None]] = {
    "explore": (0.944, 0.718),
    "masters": (1.0, 0.654),
    "master_dates": (0.933, 0.362),
    "termination": (0.954, 0.025),
    "parties": (1.0, 0.163),
    "summarise": (0.895, 0.681),
    "compare": (0.719, None),
}
"""LAW and its baseline in Watson et al. 2025: hit rates, and BERTScore F1 for the last two."""
_UNPUBLISHED = (None, None)


@dataclass(frozen=True, slots=True)
class Mean:
    """A mean over `n` queries, and its 95% interval."""

    mean: float
    ci: tuple[float, float]
    n: int


@dataclass(frozen=True, repr=False, eq=False)
class BenchResult(Run):
    """A benchmark's queries. Beside other runs, each earns the agent's hit rate or BERTScore F1."""

    @staticmethod
    def scorer(record: Record) -> BenchScorer:
        return BenchScorer()

    @cached_property
    def trials(self) -> list[Trial]:
        """The outcome of each answered query."""
        pairs = zip(self.outputs[0], self.verdicts[0], strict=True)
        return [trial_of(output, verdict) for output, verdict in pairs if output and not output.failed]

    @property
    def encoder(self) -> str | None:
        """The model that BERTScore was measured with."""
        names = (verdict.text for verdict in self.verdicts[0] if verdict)
        return next(names, self.record.judge.name if self.record.judge else None)

    def facts(self) -> list[str]:
        return ["Accuracy is the mean of the agent's hit rate on retrieval queries and its BERTScore F1 on the others."]

    def cautions(self) -> list[str]:
        unscored = sum(each.task not in RETRIEVAL and not each.reference for each in self.trials)
        warning = f"Analytical queries left out, as their script got no text to score against: {unscored:,}."
        return [warning] if unscored and warning not in self.record.notes else []

    def means(self, task: Task, system: str = "agent") -> dict[str, Mean]:
        """Return a system's mean of each metric: `agent`, `baseline`, `agent_on_known` or `script_on_known`."""
        trials = [trial for trial in self.trials if trial.task == task and getattr(trial, system)]
        marks = [getattr(trial, system) for trial in trials]
        texts = np.unique([" ".join(trial.question.casefold().split()) for trial in trials], return_inverse=True)[1]
        # Rates vary no more than ones and zeros with the same mean. A bootstrap would give 20 hits no width at all.
        hit_rates = [mark.tally and mark.tally.hit_rate for mark in marks]
        precisions = [mark.tally and mark.tally.precision for mark in marks]
        means = {
            "hit_rate": _score(hit_rates, texts, credit_interval),
            "precision": _score(precisions, texts, credit_interval),
            "bertscore_f1": _score([mark.f1 for mark in marks], texts, _bootstrap),
        }
        return {metric: mean for metric, mean in means.items() if mean}

    @property
    def repairs(self) -> Counter[tuple[str, str]]:
        """How many programs failed, by check and kind of mistake."""
        return Counter((each["check"], each["kind"]) for trial in self.trials for each in trial.repairs)

    def to_json(self) -> dict[str, Any]:
        """What `lexeval contracts bench --json` prints."""
        return {
            **super().to_json(),
            "encoder": self.encoder,
            "tasks": {task: self._task_json(task) for task in self._tasks},
            "repairs": [{"check": check, "kind": kind, "n": n} for (check, kind), n in self.repairs.most_common()],
            "notes": self.warnings,
        }

    def tables(self, *, details: bool = False) -> list[Table]:
        """Return the scores, the scores against the known facts, and the repairs with their cost."""
        rates = ("hit_rate", "precision")
        retrieval_rows = []
        analysis_rows = []
        known_rows = []
        for task in self._tasks:
            published = [percent(score) for score in PUBLISHED.get(task, _UNPUBLISHED)]
            if task not in RETRIEVAL:
                analysis_rows.append(self._row(task, ("agent", "baseline"), ["bertscore_f1"]) + published)
                continue
            retrieval_rows.append(self._row(task, ("agent", "baseline"), rates) + published)
            if self.means(task, "script_on_known"):
                known_rows.append(self._row(task, ("agent_on_known", "script_on_known"), rates))

        tables = [
            Table(
                f"Retrieval with {self.name}, against the scripts",
                ["task", "n", "agent: hit rate", "precision", "baseline: hit rate", "precision", "LAW", "its baseline"],
                retrieval_rows,
            ),
            Table(
                f"Analysis with {self.name}: BERTScore F1 by {self.encoder}, against the scripts",
                ["task", "n", "agent", "baseline", "LAW", "its baseline"],
                analysis_rows,
            ),
            Table(
                "Retrieval against the generator's known facts",
                ["task", "n", "agent: hit rate", "precision", "script: hit rate", "precision"],
                known_rows,
            ),
        ]
        return [*(table for table in tables if table.rows), self._effort_table()]

    @property
    def _tasks(self) -> list[Task]:
        return [task for task in RETRIEVAL + ANALYTICAL if any(trial.task == task for trial in self.trials)]

    def _row(self, task: Task, systems: Iterable[str], metrics: Sequence[str]) -> list[str]:
        scores = [self.means(task, system).get(metric) for system in systems for metric in metrics]
        cells = [percent(score.mean, score.ci) if score else "" for score in scores]
        return [task.replace("_", " "), str(scores[0].n if scores[0] else 0), *cells]

    def _effort(self, task: Task) -> dict[str, Any]:
        trials = [trial for trial in self.trials if trial.task == task]
        answered = [trial for trial in trials if trial.status == "answered"]
        repaired = sum(bool(trial.repairs) for trial in answered)
        return {
            "first_attempt": len(answered) - repaired,
            "repaired": repaired,
            "no_answer": len(trials) - len(answered),
            "agent_usd": math.fsum(trial.agent.usd for trial in trials),
            "baseline_usd": math.fsum(trial.baseline.usd for trial in trials if trial.baseline),
        }

    def _task_json(self, task: Task) -> dict[str, Any]:
        systems = ("agent", "baseline", "agent_on_known", "script_on_known")
        scores = {system: {name: asdict(each) for name, each in self.means(task, system).items()} for system in systems}
        return {
            "n": sum(trial.task == task for trial in self.trials),
            **{system: each for system, each in scores.items() if each},
            "published": dict(zip(("agent", "baseline"), PUBLISHED.get(task, _UNPUBLISHED), strict=True)),
            **self._effort(task),
        }

    def _effort_table(self) -> Table:
        rows = []
        for task in self._tasks:
            cells = [dollars(n) if key.endswith("usd") else f"{n:,}" for key, n in self._effort(task).items()]
            rows.append([task.replace("_", " "), *cells])
        counts = "; ".join(
            f"{kind.replace('_', ' ')} ({check}) {n:,}" for (check, kind), n in self.repairs.most_common()
        )
        messages = [
            f"Failed programs: {counts or 'none'}.",
            "Brackets are 95% intervals. LAW and its baseline are the figures of Watson et al. 2025 on their own "
            "contracts and model. The costs in the table include what cached replies cost when they were paid for.",
            *(f"Warning: {each}" for each in self.warnings),
            *notes.cost([self]),
            f"{len(self.trials):,} of {self.n:,} queries are saved in {self.folder}",
        ]
        header = ["task", "ran first time", "repaired", "no answer", "agent's cost", "baseline's cost"]
        return Table("Programs and cost", header, rows, messages)


def _score(
    values: Sequence[float | None], texts: Texts, interval: Callable[[list[float], Texts], tuple[float, float]]
) -> Mean | None:
    known = [value for value in values if value is not None]
    if not known:
        return None
    known_texts = texts[[value is not None for value in values]]
    return Mean(math.fsum(known) / len(known), interval(known, known_texts), len(known))


def _bootstrap(values: list[float], texts: Texts) -> tuple[float, float]:
    """Copies of a query are drawn together."""
    totals = sum_by_text(np.array(values), texts)
    copies = sum_by_text(np.ones(len(values)), texts)
    drawn = np.random.default_rng(0).choice(len(totals), (1000, len(totals)))
    means = totals[drawn].sum(1) / copies[drawn].sum(1)
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)
