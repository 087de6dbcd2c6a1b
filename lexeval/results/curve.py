"""A leaderboard's learning curves: the score against the number of labels, and where it passes each other model."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from lexeval.results.factors import FactorGrid
from lexeval.results.run import Run

if TYPE_CHECKING:
    from lexeval.results.leaderboard import Leaderboard


@dataclass(frozen=True, slots=True)
class Crossing:
    """Where a curve passes a model that uses no labels. Nothing is read between or beyond the sizes that were run.

    Attributes:
        curve: The name of the curve.
        line: The name of the model's arm.
        behind_at: The most labels with which the curve is shown to be behind, if it is ever shown to be.
        ahead_at: The fewest labels from which it is shown to be ahead at every size, if there are any.
    """

    curve: str
    line: str
    behind_at: int | None
    ahead_at: int | None


@dataclass(frozen=True, slots=True)
class LearningCurves:
    """The arms that differ only in how many labels they were trained on, and the models that they are compared with.

    Attributes:
        curves: For each curve's name, the arm at each number of labels, from the fewest.
        lines: The arms whose models were not trained on labels.
        crossings: One for each curve and line.
    """

    curves: Mapping[str, Mapping[int, str]]
    lines: Sequence[str]
    crossings: Sequence[Crossing]

    @classmethod
    def of(cls, board: Leaderboard) -> LearningCurves:
        """Read the curves from a leaderboard. There are none unless some arms differ only in `--train-rows`."""
        runs = {name: board.runs_of(name)[0] for name in board.scores}
        names = {id(run): name for name, run in runs.items()}
        groups: dict[object, dict[int, str]] = defaultdict(dict)
        lines = []
        for cell in FactorGrid.of({"": runs}).cells[""]:
            name = names[id(cell.run)]
            sizes = {_labels_used(run) for run in board.runs_of(name)}
            if sizes == {0} and cell.run.record.method != "trained":
                lines.append(name)
            elif len(sizes) == 1 and sizes != {0}:
                groups[cell.others("train_rows")][sizes.pop()] = name

        curves = {}
        for points in groups.values():
            if len(points) > 1:
                fewest = min(points)
                name = points[fewest].replace(f", {fewest} labels", "")
                curves[points[fewest] if name in curves else name] = dict(sorted(points.items()))
        crossings = [_crossing(board, curve, points, line) for curve, points in curves.items() for line in lines]
        return cls(curves, lines, crossings)

    def to_json(self, board: Leaderboard) -> dict[str, Any] | None:
        """The curves with their scores and costs, or None if there are none."""
        if not self.curves:
            return None

        def figures(arm: str) -> dict[str, Any]:
            score = board.scores[arm]
            cost = board.costs.get(arm)
            return {"name": arm, "score": score.value, "score_ci": list(score.ci), "cost_usd_per_1000": cost}

        points = []
        for curve, arms in self.curves.items():
            points += [{"curve": curve, "train_rows": labels, **figures(arm)} for labels, arm in arms.items()]
        crossings = [asdict(crossing) for crossing in self.crossings]
        return {"points": points, "lines": [figures(line) for line in self.lines], "crossings": crossings}


def _labels_used(run: Run) -> int:
    """How many labelled rows a run's models were trained and tuned on."""
    settings = run.record.settings
    size = settings.get("train_rows") or settings.get("escalate_to", {}).get("train_rows")
    training = run.record.training or {}
    return int(size or training.get("train_rows", 0) + training.get("validation_rows", 0))


def _crossing(board: Leaderboard, curve: str, points: Mapping[int, str], line: str) -> Crossing:
    """Each size is a paired comparison, and the intervals are corrected for the number of sizes."""
    comparisons = len(points) * (board.rule.looks if board.rule else 1)
    behind_at = ahead_at = None
    for labels, arm in points.items():
        gap = board.gap(arm, line)
        low, high = gap.difference(comparisons).ci if gap else (0.0, 0.0)
        if high < 0:
            behind_at = labels
        if low <= 0:
            ahead_at = None
        elif ahead_at is None:
            ahead_at = labels
    return Crossing(curve, line, behind_at, ahead_at)
