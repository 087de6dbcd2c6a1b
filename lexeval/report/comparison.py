"""Two runs of any suite, paired by example."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lexeval._support.display import Displayable, Table, percent
from lexeval.errors import InputError
from lexeval.results.marks import Marks
from lexeval.results.pairing import paired_marks
from lexeval.results.run import Run
from lexeval.scoring.arms import MeanGap
from lexeval.scoring.jackknife import Jackknife
from lexeval.scoring.measure import Difference, Scores, differences
from lexeval.scoring.metrics import METRICS, paired, value

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_EXAMPLES_SHOWN = 10


@dataclass(frozen=True, repr=False)
class Comparison(Displayable):
    """A paired test of two runs. Differences are `a` minus `b`, on the `n` examples that both runs have scored."""

    a: Run
    b: Run
    marks: tuple[Marks, Marks]
    notes: Sequence[str]
    exact: bool = True
    """Whether p-values come from a permutation test, instead of the faster normal approximation."""

    @cached_property
    def differences(self) -> dict[str, Difference]:
        """The difference in each of the task's metrics, with its interval and p-value."""
        if not self.exact:
            return {name: MeanGap.of([self.gap(name)]).difference(1) for name in self.a.metrics}
        return differences(self.marks[0].tallies, self.marks[1].tallies, list(self.a.metrics))

    def gap(self, metric: str) -> Jackknife:
        """Return the difference in one metric, with each example's contribution to it."""
        ours, theirs = paired(self.marks[0].tallies, self.marks[1].tallies)
        return Jackknife.of(ours, METRICS[metric]) - Jackknife.of(theirs, METRICS[metric])

    @property
    def n(self) -> int:
        return len(self.marks[0].places)

    @property
    def scores(self) -> tuple[Scores, Scores]:
        return self.marks[0].scores, self.marks[1].scores

    @property
    def micro_f1_diff(self) -> float:
        """The difference in micro-F1 or, for a task without labels, in its only score."""
        return self._tested.value

    @property
    def macro_f1_diff(self) -> float | None:
        return self.differences["macro_f1"].value if "macro_f1" in self.differences else None

    @property
    def p_value(self) -> float:
        """The p-value of `micro_f1_diff`."""
        return self._tested.p_value

    @property
    def dropped(self) -> bool:
        """Whether `a` is significantly below `b` in the task's main metric."""
        difference = self.differences[self.a.main_metric]
        return difference.value < 0 and difference.p_value < 0.05

    @cached_property
    def differ(self) -> list[tuple[int, int, float]]:
        """The examples on which the runs' labels or credit differ.

        Each is its position in `a`, its position in `b`, and `a`'s credit minus `b`'s.
        """
        in_a, in_b = (zip(m.places, m.matches, m.tallies.credit.tolist(), strict=True) for m in self.marks)
        examples = []
        for (i, match_a, credit_a), (j, match_b, credit_b) in zip(in_a, in_b, strict=True):
            if set(match_a.labels) != set(match_b.labels) or credit_a != credit_b:
                examples.append((i, j, credit_a - credit_b))
        return examples

    @cached_property
    def differing(self) -> list[dict[str, Any]]:
        """The examples on which the runs differ, with both answers."""
        ours, theirs = self.a.examples(), self.b.examples()
        return [_side_by_side(ours[i], theirs[j]) for i, j, _ in self.differ]

    def to_pandas(self) -> pd.DataFrame:
        """The examples on which the runs differ."""
        import pandas as pd

        return pd.DataFrame(self.differing)

    def plot(self) -> Figure:
        """Draw the differences with their intervals."""
        from lexeval.report.plots import plot_differences

        by_title = {title: self.differences[name] for name, title in self.a.metrics.items()}
        title = f"{self.a.task.title}, {self.n:,} paired examples"
        return plot_differences(by_title, title, f"A is {self.a.name}; B is {self.b.name}.")

    def to_json(self, *, examples: bool = True) -> dict[str, Any]:
        result: dict[str, Any] = {"task": self.a.task.name, "n": self.n, "p_value": self.p_value}
        result |= {"micro_f1_diff": self.micro_f1_diff, "macro_f1_diff": self.macro_f1_diff}
        for name, difference in self.differences.items():
            result[f"{name}_diff"] = difference.value
            result[f"{name}_diff_ci"] = difference.ci
            result[f"{name}_p_value"] = difference.p_value
        for side, run, scores in zip("ab", (self.a, self.b), self.scores, strict=True):
            result[side] = {"model": run.name, **scores.to_json()}
        if examples:
            result["differing"] = [{key: row[key] for key in row if key != "prompt"} for row in self.differing]
        return {**result, "matcher": self.a.matcher, "notes": self.notes}

    def table(self, a: str, b: str) -> Table:
        """Return the table of the test, in which the runs are called `a` and `b`."""
        rows = []
        for metric, metric_title in self.a.metrics.items():
            scores = [percent(value(marks.tallies, metric)) for marks in self.marks]
            rows.append((metric_title, *scores, *difference_cells(self.differences[metric])))
        test = "permutation test" if self.exact else "z-test"
        notes = [
            f"A is {a}; B is {b}. They differ on {len(self.differ):,} examples: {self._wins()}.",
            f"Brackets are 95% intervals of the difference, and p is from a two-sided paired {test}.",
            *self.notes,
        ]
        title = f"{self.a.task.title}: {self.n:,} paired examples"
        if self.marks[0].columns:
            title += f", {self.a.matcher} matcher"
        return Table(title, ("", "A", "B", "A - B", "p"), rows, notes)

    def tables(self) -> list[Table]:
        tables = [self.table(self.a.name, self.b.name)]
        rows = []
        for example in self.differing[:_EXAMPLES_SHOWN]:
            labels = [", ".join(example[key])[:50] or "-" for key in ("gold", "predicted_a", "predicted_b")]
            rows.append((str(example["id"]), *labels))
        if rows:
            title = f"The first {len(rows)} examples on which they differ"
            tables.append(Table(title, ("Row", "Gold", "A", "B"), rows, left=4))
        return tables

    def _wins(self) -> str:
        """Say on how many examples each run does better."""
        leads = [lead for _, _, lead in self.differ]
        a_wins = sum(lead > 0 for lead in leads)
        b_wins = sum(lead < 0 for lead in leads)
        has_partial_credit = any(0 < abs(lead) < 1 for lead in leads)
        if has_partial_credit:
            return f"A does better on {a_wins:,}, and B on {b_wins:,}"
        return f"only A is right on {a_wins:,}, and only B on {b_wins:,}"

    @property
    def _tested(self) -> Difference:
        return self.differences.get("micro_f1") or self.differences[self.a.main_metric]


def comparison(a: Run, b: Run, matcher: str | None = None) -> Comparison:
    """Compare two runs under the same matcher: the one named, or else the first run's."""
    paired, marks = paired_marks(a.rescore(matcher or a.matcher), b.rescore(matcher or a.matcher))
    return Comparison(paired.a, paired.b, marks, paired.notes)


def shared(a: Run, b: Run) -> Comparison | None:
    """Compare two runs of one task, or return None if they have no example in common."""
    try:
        return comparison(a, b)
    except InputError:
        return None


def difference_cells(difference: Difference) -> tuple[str, str]:
    """Format two table cells: a difference with its sign and interval, and its p-value."""
    sign = "+" if round(difference.value, 12) > 0 else ""
    return sign + percent(difference.value, difference.ci), f"{difference.p_value:.4f}"


def _side_by_side(ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    sides = {
        f"{key}_{side}": row[key]
        for key in ("predicted", "right", "answer")
        for side, row in (("a", ours), ("b", theirs))
    }
    return {"id": ours["id"], "gold": ours["gold"], **sides, "prompt": ours["prompt"]}
