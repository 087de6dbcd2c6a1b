"""A leaderboard's conclusions in words, and the cells that its tables share."""

from __future__ import annotations

from collections.abc import Sequence

from lexeval._support.display import Table, percent
from lexeval.models.prices import dollars
from lexeval.results.leaderboard import Leaderboard

MAX_NAMED = 5


def recommendation(board: Leaderboard) -> list[str]:
    """Say which arm to use and why, or that the rows do not show it. Then name what was not compared."""
    sentences = []
    if board.recommended:
        sentences.append(_reason(board, board.recommended))
    elif board.tied:
        sentences += _not_enough_evidence(board)
    for name in board.too_few_rows[:MAX_NAMED]:
        sentences.append(f"{name} has too few rows to judge ({board.rows[name]:,}).")
    if board.too_few_rows[MAX_NAMED:]:
        sentences.append(f"So have {len(board.too_few_rows) - MAX_NAMED:,} more.")
    if board.unpaired:
        sentences.append(
            f"{board.best} has no example in common with {listed(board.unpaired)}, so they cannot be compared."
        )
    return sentences + _missing_tasks(board)


def at_least(board: Leaderboard) -> list[str]:
    """Say which arm is the cheapest to reach the score that a study asked for, and which arms are undecided."""
    outcome = board.bar
    if outcome is None:
        return []
    bar = percent(board.at_least)
    if outcome.cheapest:
        name = outcome.cheapest
        sentences = [f"The cheapest arm that is shown to reach {bar} is {name}: {figures(board, name)}."]
        unpriced = [name for name in board.scores if name not in board.costs and outcome.arms[name].status != "below"]
        if unpriced:
            sentences.append(f"The cost of {listed(unpriced)} is unknown, so another arm may be cheaper.")
    elif outcome.open:
        sentences = [f"No arm is shown to reach {bar}."]
    else:
        sentences = [f"No arm is shown to reach {bar}. Every one is shown to be below it."]

    status = "cheaper and undecided" if outcome.cheapest else "undecided"
    undecided = [name for name in outcome.open if name in board.scores]
    for name in undecided[:MAX_NAMED]:
        more_rows = outcome.arms[name].more_rows
        need = "a million more rows would not settle it"
        if more_rows:
            side = "reach it" if board.scores[name].value >= (board.at_least or 0) else "fall short"
            need = f"about {more_rows:,} more rows at its score would show it to {side}"
        sentences.append(f"{name} is {status}: {need}.")
    return sentences


def figures(board: Leaderboard, name: str) -> str:
    """Return an arm's score and, if it is known, its cost, as part of a sentence."""
    text = f"{metric_name(board)} {score_cell(board, name)}"
    if len(board.tasks) > 1:
        text = f"mean {text}"
    usd = board.costs.get(name)
    if usd is None:
        return text
    return f"{text}, at {dollars(usd)} for 1,000 documents" if usd else f"{text}, at no cost"


def standing(board: Leaderboard, name: str) -> str:
    """Return a few words on how an arm compares with the best. They are empty if there is nothing to compare."""
    if name in board.dropped:
        return "dropped"
    if not board.gaps:
        return ""
    if name == board.best:
        words = "best"
    elif name in board.too_few_rows:
        words = "too few rows"
    elif name in board.unpaired:
        words = "not compared"
    else:
        words = "tied" if name in board.tied else "behind"
    return f"{words}, recommended" if name == board.recommended else words


def metric_title(board: Leaderboard) -> str:
    """Return the title of the metric that is compared, such as `Micro-F1` or `Micro-F1 or accuracy`."""
    titles = []
    for task in board.tasks:
        run = next(iter(board.runs[task].values()))
        titles.append(run.metrics[board.metrics[task]])
    first, *others = dict.fromkeys(titles)
    return " or ".join([first, *(title[0].lower() + title[1:] for title in others)])


def metric_name(board: Leaderboard) -> str:
    """Return the metric's title as it is written inside a sentence."""
    title = metric_title(board)
    return title[0].lower() + title[1:]


def score_cell(board: Leaderboard, name: str) -> str:
    """Format an arm's score with its interval. The cell is empty if the arm has no score."""
    score = board.scores.get(name)
    return percent(score.value, score.ci) if score else ""


def cost_cell(usd: float | None) -> str:
    """Format a cost. The cell is empty if the cost is unknown."""
    if usd is None:
        return ""
    return dollars(usd) if usd else "free"


def arm_cost_cell(board: Leaderboard, name: str) -> str:
    """Format an arm's cost. Beside known costs, an unknown one is spelled out so that it is not read as free."""
    if board.costs and name not in board.costs:
        return "unknown"
    return cost_cell(board.costs.get(name))


def seconds_cell(seconds: float | None) -> str:
    """Format a time. The cell is empty if the time is unknown."""
    return "" if seconds is None else f"{seconds:.2f} s"


def filled(table: Table) -> Table:
    """Return the table without its empty columns."""
    kept = [i for i in range(len(table.header)) if any(row[i] for row in table.rows)]
    header, *rows = ([row[i] for i in kept] for row in (table.header, *table.rows))
    return Table(table.title, header, rows, table.notes, table.left)


def listed(names: Sequence[str]) -> str:
    """Join the first few names, and count the rest."""
    separator = "; " if any("," in name for name in names) else ", "
    text = separator.join(names[:MAX_NAMED])
    if len(names) > MAX_NAMED:
        text += f", and {len(names) - MAX_NAMED} more"
    return text


def _reason(board: Leaderboard, name: str) -> str:
    within = f"it is shown to be within {_margin(board)} of the best"
    if name != board.best:
        costs = f"{arm_cost_cell(board, name)} against {arm_cost_cell(board, str(board.best))}"
        return f"Use {name}: {within}, and it is cheaper ({costs} for 1,000 documents)."
    if board.tied:
        return f"Use {name}: {within}, and no run that is tied with it is cheaper."
    return f"Use {name}: its lead is real."


def _not_enough_evidence(board: Leaderboard) -> list[str]:
    assert board.rule
    if board.rule.is_within_margin(board.rule.leader) and not board.more_rows:
        reason = f"{board.best} is shown to be at most {_margin(board)} behind any other run"
        return [f"No run is recommended. {reason}, but is not known to be cheaper."]
    sentences = [
        "There is not enough evidence to recommend a run: the lead is not shown, and no cheaper run is shown to be "
        f"within {_margin(board)} of the best."
    ]
    if board.more_rows:
        over = ", over all the tasks," if len(board.tasks) > 1 else ""
        sentences.append(f"At these scores, about {board.more_rows:,} more rows for each run{over} would settle it.")
    elif not board.unpaired:
        sentences.append("At these scores, a million more rows would not settle it.")
    unpriced = [name for name in (board.rule.leader, *board.tied) if name not in board.costs]
    if unpriced:
        sentences.append(f"The cost of {listed(unpriced)} is unknown.")
    return sentences


def _missing_tasks(board: Leaderboard) -> list[str]:
    sentences = []
    lacking = [name for name in board.scores if board.missing[name]]
    if lacking:
        sentences.append(f"The runs are compared on the {len(board.tasks):,} tasks that they share.")
    for name in lacking[:MAX_NAMED]:
        sentences.append(f"{name} has no score on {listed(board.missing[name])}.")
    left_out = [name for name in board.missing if name not in board.names]
    if left_out:
        sentences.append(f"Left out of the mean for lack of tasks: {listed(left_out)}.")
    return sentences


def _margin(board: Leaderboard) -> str:
    points = f"{100 * board.margin:g}"
    return "1 point" if points == "1" else f"{points} points"
