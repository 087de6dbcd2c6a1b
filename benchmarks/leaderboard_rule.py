"""How often is an arm recommended that is worse than the best by more than the margin? It must be at most 5%.

Every case is at the boundary: one expensive arm is truly best, and all the others are cheaper and worse by the margin.
Recommending any of those is an error. Run `python benchmarks/leaderboard_rule.py [TRIALS]`.
"""

import sys
from functools import cache, partial

import numpy as np

from lexeval.scoring.arms import Lineup, MeanGap
from lexeval.scoring.metrics import Tallies
from lexeval.scoring.recommendation import RecommendationRule
from lexeval.scoring.sequential import race, rounds

MARGIN = 0.02
ROWS = (20, 100, 200, 300, 500, 1000)
ACCURACY = 0.75
LABEL_SHARES = np.array([0.4, 0.3, 0.15, 0.1, 0.05])


def is_wrong(scores, gap, arms, looks=1):
    """Apply the rule to the arms in `scores`. Arm 0 is the best and the most expensive."""
    costs = {name: 1 / (1 + int(name)) for name in scores}
    leader = max(scores, key=lambda name: (scores[name], -costs[name]))
    rule = RecommendationRule(leader, [name for name in scores if name != leader], gap, costs, MARGIN, arms, looks)
    return rule.choose(rule.tied()) not in (None, "0")


def draw(rng, trials, arms, rows, gains):
    """Return which rows each arm gets right. Another arm wins `gains` of the rows from the best, and loses more."""
    best = rng.random((trials, 1, rows), dtype=np.float32) < ACCURACY
    chance = rng.random((trials, arms - 1, rows), dtype=np.float32)
    others = np.where(best, chance >= (gains + MARGIN) / ACCURACY, chance < gains / (1 - ACCURACY))
    return np.concatenate([best, others], axis=1).astype(np.float32)


def stored_gap(values, variances, rows, first, second):
    return MeanGap(values[int(first)][int(second)], variances[int(first)][int(second)], 1 / rows, rows)


def accuracy_errors(rng, trials, rows, *, arms, gains):
    """The gaps of all trials are computed at once, by the formula that the jackknife reduces to for accuracy."""
    right = draw(rng, trials, arms, rows, gains)
    scores = right.sum(2, dtype=float) / rows
    values = scores[:, :, None] - scores[:, None, :]
    differing = scores[:, :, None] + scores[:, None, :] - 2 * (right @ right.transpose(0, 2, 1)).astype(float) / rows
    variances = (differing - values**2) / rows + 2 / rows**2
    errors = 0
    for own_scores, own_values, own_variances in zip(scores.tolist(), values.tolist(), variances.tolist(), strict=True):
        named = {str(arm): score for arm, score in enumerate(own_scores)}
        errors += is_wrong(named, partial(stored_gap, own_values, own_variances, rows), arms)
    return errors / trials


def lineup_of(tallies, metric="accuracy"):
    return Lineup({"task": tallies}, {"task": metric})


def is_wrong_on(lineup, arms, looks=1):
    gap = cache(lambda first, second: MeanGap.of(lineup.gaps(first, second)))
    return is_wrong({name: lineup.score(name) for name in lineup.names}, gap, arms, looks)


def copies_errors(rng, trials, rows):
    """Every text has five copies, which an arm answers alike."""
    texts = np.arange(rows) // 5
    errors = 0
    for right in draw(rng, trials, 2, rows // 5, 0):
        errors += is_wrong_on(lineup_of({str(arm): Tallies(right[arm][texts], texts=texts) for arm in (0, 1)}), 2)
    return errors / trials


def macro_f1_errors(rng, trials, rows):
    """The best arm is always right. The other takes some rows of the rarest label for the commonest."""
    missed = np.linspace(0, 1, 10001)
    common, rare = LABEL_SHARES[0], LABEL_SHARES[-1]
    loss = (2 - 2 * (1 - missed) / (2 - missed) - 2 * common / (2 * common + rare * missed)) / len(LABEL_SHARES)
    rate = missed[np.searchsorted(loss, MARGIN)]
    labels = np.eye(len(LABEL_SHARES))
    errors = 0
    for gold in rng.choice(len(labels), (trials, rows), p=LABEL_SHARES):
        worse = np.where((gold == len(labels) - 1) & (rng.random(rows) < rate), 0, gold)
        answers = {"0": gold, "1": worse}
        tallies = {name: Tallies(given == gold, labels[gold], labels[given]) for name, given in answers.items()}
        errors += is_wrong_on(lineup_of(tallies, "macro_f1"), 2)
    return errors / trials


def race_errors(rng, trials, rows):
    """A race of two arms, in which a recommendation after any round counts."""
    sizes = rounds(rows)
    errors = 0
    for right in draw(rng, trials, 2, rows, 0.05):
        for size in sizes:
            lineup = lineup_of({str(arm): Tallies(right[arm][:size]) for arm in (0, 1)})
            lap = race(lineup, entered=2)
            if lap.dropped:
                errors += lap.best != "0"
                break
            if is_wrong_on(lineup, 2, len(sizes) if size < rows else 1):
                errors += 1
                break
    return errors / trials


def main(trials):
    cases = []
    for arms in (2, 6, 20):
        for title, gains in (("near-identical", 0), ("differ on 12%", 0.05), ("differ on 38%", 0.18)):
            cases.append((f"{arms} arms, {title}", trials, partial(accuracy_errors, arms=arms, gains=gains)))
    cases.append(("2 arms, 5 copies of each text", trials // 5, copies_errors))
    cases.append(("2 arms, macro-F1", trials // 5, macro_f1_errors))
    cases.append(("2 arms, a race", trials // 20, race_errors))
    rng = np.random.default_rng(0)
    print(f"{'Wrong recommendations (%), by rows':36}{'trials':>7}", *(f"{rows:6}" for rows in ROWS))
    for title, count, errors in cases:
        print(f"{title:36}{count:7}", *(f"{100 * errors(rng, count, rows):6.1f}" for rows in ROWS), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
