"""A leaderboard's learning curves as a table, with a sentence on each crossing."""

from __future__ import annotations

from lexeval._support.display import Table, percent
from lexeval.models.prices import dollars
from lexeval.report import conclusion
from lexeval.results.curve import Crossing
from lexeval.results.leaderboard import Leaderboard

ONE_DRAW = "The intervals cover the choice of evaluated rows. Another --seed would also draw other training rows."


def curve_table(board: Leaderboard) -> Table | None:
    """Return a row for each point and each line, or None if the runs form no curve."""
    learning = board.learning
    if not learning.curves:
        return None
    rows = []
    for curve, arms in learning.curves.items():
        rows += [[curve, f"{labels:,}", *_figures(board, arm)] for labels, arm in arms.items()]
    rows += [[line, "none", *_figures(board, line)] for line in learning.lines]

    notes = [_sentence(board, crossing) for crossing in learning.crossings]
    if not learning.lines and len(board.scores) == len(board.names):
        notes.append("To see where a curve passes a language model, add that model as an arm without --learn.")
    notes.append(ONE_DRAW)
    header = ["", "Labels", "Rows scored", conclusion.metric_title(board), "Cost of 1,000"]
    return Table("Learning curve", header, rows, notes)


def _figures(board: Leaderboard, arm: str) -> list[str]:
    score = board.scores[arm]
    low, high = score.ci
    with_interval = f"{percent(score.value)} [{percent(low)}, {percent(high)}]"
    return [f"{board.rows[arm]:,}", with_interval, conclusion.arm_cost_cell(board, arm)]


def _sentence(board: Leaderboard, crossing: Crossing) -> str:
    curve, line = crossing.curve, crossing.line
    behind_at, ahead_at = crossing.behind_at, crossing.ahead_at
    arms = board.learning.curves[curve]
    if behind_at and ahead_at:
        finding = f"{curve} passes {line} between {behind_at:,} and {ahead_at:,} labels."
    elif ahead_at == min(arms):
        finding = f"{curve} is already ahead of {line} with {ahead_at:,} labels, the fewest that were tried."
    elif ahead_at:
        finding = f"{curve} is ahead of {line} from {ahead_at:,} labels. With fewer, the gap may be chance."
    elif behind_at == max(arms):
        finding = f"{curve} is still behind {line} with {behind_at:,} labels, the most that were tried."
    elif behind_at:
        finding = f"{curve} is behind {line} with {behind_at:,} labels. With the most labels, the gap may be chance."
    else:
        finding = f"With {max(arms):,} labels, the gap between {curve} and {line} may be chance."
    labels = ahead_at or max(arms)
    if line in board.costs and _cost(board, arms[labels]) == _cost(board, line):
        return f"{finding} Both cost {_cost(board, line)} for 1,000 documents."
    return (
        f"{finding} The cost of 1,000 documents is {_cost(board, arms[labels])} with {labels:,} labels, against "
        f"{_cost(board, line)} for {line}."
    )


def _cost(board: Leaderboard, arm: str) -> str:
    usd = board.costs.get(arm)
    if usd is None:
        return "an unknown amount"
    return dollars(usd) if usd else "$0"
