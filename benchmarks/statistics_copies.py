"""Whether intervals and tests keep their error rates when texts have copies.

Run: python benchmarks/statistics_copies.py. Each draw has 100 texts, and two models that are equally good. A text's
number of copies does not depend on how it is answered.
"""

import numpy as np

from lexeval._support.display import Table, percent
from lexeval.scoring.arms import Lineup
from lexeval.scoring.measure import by_label, differences, measure
from lexeval.scoring.metrics import Tallies, value
from lexeval.scoring.sequential import at_least, race, rounds
from lexeval.scoring.shares import label_shares

DRAWS, TEXTS = 200, 100
RATES = (0.5, 0.3, 0.2)
METRICS = ["accuracy", "macro_f1"]
COPIES = {
    "5 of each text": lambda rng: np.full(TEXTS, 5),
    "20 of one text in ten": lambda rng: np.where(np.arange(TEXTS) % 10, 1, 20),
    "200 of one text": lambda rng: np.where(np.arange(TEXTS), 1, 200),
    "Zipf, up to 200": lambda rng: np.minimum(rng.zipf(1.8, TEXTS), 200),
}


def two_models(rng, texts):
    gold, columns = rng.choice(len(RATES), texts, p=RATES), np.eye(len(RATES))
    answers = np.where(rng.random((2, texts)) < 0.75, gold, rng.integers(len(RATES), size=(2, texts)))
    return [Tallies(given == gold, columns[gold], columns[given]) for given in answers]


def misses(interval, truth):
    return not interval[0] <= truth <= interval[1]


def errors(a, b, truth, counts):
    """Whether each kind of conclusion is wrong for one draw."""
    scores = measure(a, METRICS)
    share = label_shares(a, "abc", counts.predicted, int(counts.rows))[0]
    dropped = reached = False
    for size in rounds(len(a))[::-3]:
        arms = Lineup({"task": {"a": a.only(range(size)), "b": b.only(range(size))}}, {"task": "accuracy"})
        dropped = dropped or "a" in race(arms, entered=2).dropped
        reached = reached or at_least(arms, truth["accuracy"], costs={"a": 1, "b": 1}).cheapest is not None
    return [
        *(misses(scores.intervals[name], truth[name]) for name in METRICS),
        misses(by_label(a, "abc")[2].f1_ci, counts.f1[2]),
        misses(share.ci, RATES[0]),
        differences(a, b, ["accuracy"])["accuracy"].p_value < 0.05,
        dropped,
        reached,
    ]


def error_rates(copies):
    rng = np.random.default_rng(0)
    population = two_models(rng, 100_000)[0]
    truth = {name: value(population, name) for name in METRICS}
    counts = population.counts()
    wrong = []
    for _ in range(DRAWS):
        rows = rng.permutation(np.repeat(np.arange(TEXTS), copies(rng)))
        models = [each.only(rows) for each in two_models(rng, TEXTS)]
        wrong.append(errors(*models, truth, counts))
    return [percent(rate) for rate in np.mean(wrong, 0)]


if __name__ == "__main__":
    header = ("Copies", "Accuracy", "Macro-F1", "A label's F1", "True share", "compare", "Race", "--at-least")
    table = [[name, *error_rates(copies)] for name, copies in COPIES.items()]
    print(Table(f"Percent wrong in {DRAWS} draws", header, table).markdown())
