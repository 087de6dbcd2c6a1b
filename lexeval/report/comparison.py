"""Two runs of any suite, paired by example."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lexeval._support.display import Displayable, Table, percent
from lexeval.errors import InputError
from lexeval.results.marks import Marks
from lexeval.results.pairing import pair
from lexeval.results.run import Run
from lexeval.scoring.arms import mean_gap
from lexeval.scoring.jackknife import Jackknife
from lexeval.scoring.measure import Difference, Scores, differences
from lexeval.scoring.metrics import METRICS, paired, value

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

SHOWN = 10


@dataclass(frozen=True, repr=False)
class Comparison(Displayable):
    """Differences are `a` less `b`, on the `n` examples that both have scored."""

    a: Run
    b: Run
    marks: tuple[Marks, Marks]
    notes: Sequence[str]
    exact: bool = True
    """Whether p-values come from permutations, and not from the quicker normal approximation."""

    @cached_property
    def differences(self) -> dict[str, Difference]:
        """For each of the task's metrics."""
        if not self.exact:
            return {name: mean_gap([self.gap(name)], 2) for name in self.a.metrics}
        return differences(self.marks[0].tallies, self.marks[1].tallies, list(self.a.metrics))

    def gap(self, metric: str) -> Jackknife:
        """A difference, with each example's part in it."""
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
        """In a suite with no labels, that of its one score."""
        return self._tested.value

    @property
    def macro_f1_diff(self) -> float | None:
        return self.differences["macro_f1"].value if "macro_f1" in self.differences else None

    @property
    def p_value(self) -> float:
        """Of `micro_f1_diff`."""
        return self._tested.p_value

    @property
    def dropped(self) -> bool:
        """Whether `a` is significantly below `b` in the task's main metric."""
        found = self.differences[self.a.main_metric]
        return found.value < 0 and found.p_value < 0.05

    @cached_property
    def differ(self) -> list[tuple[int, int, float]]:
        """Where the two gave other labels or earned other credit: the place in each, and `a`'s credit less `b`'s."""
        ours, theirs = (zip(m.places, m.matches, m.tallies.credit.tolist(), strict=True) for m in self.marks)
        return [
            (i, j, credit - their_credit)
            for (i, one, credit), (j, other, their_credit) in zip(ours, theirs, strict=True)
            if set(one.labels) != set(other.labels) or credit != their_credit
        ]

    @cached_property
    def differing(self) -> list[dict[str, Any]]:
        """Those examples, with both answers."""
        ours, theirs = self.a.examples(), self.b.examples()
        return [_side_by_side(ours[i], theirs[j]) for i, j, _ in self.differ]

    def to_pandas(self) -> pd.DataFrame:
        """The examples on which the runs differ."""
        import pandas as pd

        return pd.DataFrame(self.differing)

    def plot(self) -> Figure:
        """Draw the differences with their intervals."""
        from lexeval.report.plots import plot_differences

        found = {title: self.differences[name] for name, title in self.a.metrics.items()}
        title = f"{self.a.task.title}, {self.n:,} paired examples"
        return plot_differences(found, title, f"A is {self.a.name}; B is {self.b.name}.")

    def to_json(self, *, examples: bool = True) -> dict[str, Any]:
        result: dict[str, Any] = {"task": self.a.task.name, "n": self.n, "p_value": self.p_value}
        result |= {"micro_f1_diff": self.micro_f1_diff, "macro_f1_diff": self.macro_f1_diff}
        for name, found in self.differences.items():
            result |= {f"{name}_diff": found.value, f"{name}_diff_ci": found.ci, f"{name}_p_value": found.p_value}
        for side, run, scores in zip("ab", (self.a, self.b), self.scores, strict=True):
            result[side] = {"model": run.name, **scores.to_json()}
        if examples:
            result["differing"] = [{key: row[key] for key in row if key != "prompt"} for row in self.differing]
        return {**result, "matcher": self.a.matcher, "notes": self.notes}

    def table(self, a: str, b: str) -> Table:
        """The test of runs that have these names."""
        rows = [
            (
                title,
                *(percent(value(each.tallies, name)) for each in self.marks),
                *difference_cells(self.differences[name]),
            )
            for name, title in self.a.metrics.items()
        ]
        wins = Counter(lead > 0 for _, _, lead in self.differ if lead)
        right = "only A is right on {:,}, and only B on {:,}"
        if any(0 < abs(lead) < 1 for _, _, lead in self.differ):
            right = "A does better on {:,}, and B on {:,}"
        notes = [
            f"A is {a}; B is {b}. They differ on {len(self.differ):,} examples: "
            f"{right.format(wins[True], wins[False])}.",
            f"95% paired interval; two-sided paired {'permutation test' if self.exact else 'z-test'}.",
            *self.notes,
        ]
        title = f"{self.a.task.title}: {self.n:,} paired examples"
        title += f", {self.a.matcher} matcher" if self.marks[0].columns else ""
        return Table(title, ("", "A", "B", "A - B", "p"), rows, notes)

    def tables(self) -> list[Table]:
        examples = [
            (str(row["id"]), *(", ".join(row[key])[:50] or "-" for key in ("gold", "predicted_a", "predicted_b")))
            for row in self.differing[:SHOWN]
        ]
        listing = Table(f"The first {len(examples)} on which they differ", ("Row", "Gold", "A", "B"), examples, left=4)
        return [self.table(self.a.name, self.b.name), *([listing] if examples else [])]

    @property
    def _tested(self) -> Difference:
        return self.differences.get("micro_f1") or self.differences[self.a.main_metric]


def comparison(a: Run, b: Run, matcher: str | None = None) -> Comparison:
    """Both runs are read by one matcher: the one named, or else the first run's."""
    trained = "trained" in (a.record.method, b.record.method)  # the paper's matcher has a gold of its own
    a, b = (run.rescore(matcher or a.matcher) for run in (a, b))
    paired = pair(a.rescore("strict"), b.rescore("strict")) if trained else pair(a, b)
    ours, theirs = (
        run.marks().only(own) for run, own in zip((paired.a, paired.b), zip(*paired.places, strict=True), strict=True)
    )
    return Comparison(paired.a, paired.b, (ours, theirs), paired.notes)


def shared(a: Run, b: Run) -> Comparison | None:
    """None for runs of one task that have no example in common."""
    try:
        return comparison(a, b)
    except InputError:
        return None


def difference_cells(found: Difference) -> tuple[str, str]:
    """A difference with its sign and interval, and its p-value."""
    return ("+" if found.value > 0 else "") + percent(found.value, found.ci), f"{found.p_value:.4f}"


def _side_by_side(ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    sides = {
        f"{key}_{side}": row[key]
        for key in ("predicted", "right", "answer")
        for side, row in (("a", ours), ("b", theirs))
    }
    return {"id": ours["id"], "gold": ours["gold"], **sides, "prompt": ours["prompt"]}
