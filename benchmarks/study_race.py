"""How often a race names the best arm and what it asks for, and how often it drops a best arm that has near equals.

Run: python benchmarks/study_race.py FOLDER [SEEDS], where FOLDER has MMLU-Pro's questions.jsonl and answers.jsonl.gz.
Without FOLDER, only the simulated arms race.
"""

import gzip
import json
import sys
from pathlib import Path

import numpy as np

from lexeval import get_task
from lexeval._support.display import Table, percent
from lexeval.scoring.arms import Lineup
from lexeval.scoring.metrics import Tallies, value
from lexeval.scoring.sequential import race, rounds

ROWS = 1000


def run(tasks, metric):
    """The arms left, the best first, and the share of the full grid's requests that were made."""
    names, sizes = list(tasks[0]), np.array([len(next(iter(arms.values()))) for arms in tasks])
    running, asked, had = names, 0, 0
    for size in rounds(sizes.max()):
        counts = np.minimum(sizes, size)
        asked, had = asked + (counts.sum() - had) * len(running), counts.sum()
        seen = {i: {name: arms[name].only(range(counts[i])) for name in running} for i, arms in enumerate(tasks)}
        lap = race(Lineup(seen, dict.fromkeys(seen, metric)), entered=len(names))
        running = [lap.best, *lap.tied]
        if not lap.tied:
            break
    return running, asked / (sizes.sum() * len(names))


def recorded(folder):
    """Each model's tallies, by the letters that the source read."""
    questions = [json.loads(line) for line in (folder / "questions.jsonl").read_text("utf-8").splitlines()]
    letters = {}
    with gzip.open(folder / "answers.jsonl.gz", "rt", encoding="utf-8") as file:
        for row in map(json.loads, file):
            letters.setdefault(row["model"], {})[row["id"]] = row["letter"]
    gold = [[ord(each["label"]) - 65] for each in questions]
    return {
        model: Tallies.of_labels(gold, [[ord(c) - 65 for c in given[each["id"]] or ""] for each in questions], 10)
        for model, given in letters.items()
    }


def replay(arms, metric, seeds):
    best, found = max(arms, key=lambda name: value(arms[name], metric)), []
    for seed in range(seeds):
        order = np.random.default_rng(seed).permutation(len(arms[best]))
        left, share = run([{name: tallies.only(order) for name, tallies in arms.items()}], metric)
        found.append((left[0] == best, share))
    named, shares = np.transpose(found)
    return [metric, percent(named.mean()), percent(shares.mean()), percent(shares.max())]


def answers(rng, rates, skills, n):
    """Arms that are right with a chance for each label and else guess. Half of the rows are as hard for all of them."""
    gold, hard, columns = rng.choice(len(rates), n, p=rates), rng.random(n), np.eye(len(rates))
    shared, arms = rng.random(n) < 0.5, {}
    for name, skill in enumerate(skills):
        right = np.where(shared, hard, rng.random(n)) < skill[gold]
        given = np.where(right, gold, rng.choice(len(rates), n, p=rates))
        arms[str(name)] = Tallies(given == gold, columns[gold], columns[given])
    return arms


def cases():
    for task in ("scotus", "ledgar"):
        counts = np.array(get_task(task).source.train_counts)
        rates, even = counts / counts.sum(), np.full(len(counts), 0.7)
        yield task, "2 equal", rates, [even, even]
        yield task, "5 equal", rates, [even] * 5
        yield task, "5, one a point ahead", rates, [even + 0.01] + [even] * 4
        yield task, "2, one better on rare labels", rates, [even - 0.1, np.where(rates > rates.mean(), 0.9, 0.35)]


def simulate(task, title, rates, skills, seeds):
    row, everyone = [task, title], answers(np.random.default_rng(seeds), rates, skills, 50_000)
    for metric in ("micro_f1", "macro_f1"):
        best = "0" if "rare" not in title else max(everyone, key=lambda name: value(everyone[name], metric))
        left = [run([answers(np.random.default_rng(seed), rates, skills, ROWS)], metric)[0] for seed in range(seeds)]
        row.append(percent(np.mean([best not in each for each in left])))
    return row


def unequal_tasks(seeds):
    """Two arms with the same mean: each is 20 points ahead on one task, and the tasks have 50 and 1,000 rows."""
    rates, skills, row = np.full(4, 0.25), [np.full(4, 0.8), np.full(4, 0.6)], ["2 tasks", "2 equal in the mean"]
    for metric in ("micro_f1", "macro_f1"):
        pairs = (
            [answers(rng, rates, skills, 50), answers(rng, rates, skills[::-1], ROWS)]
            for rng in map(np.random.default_rng, range(seeds))
        )
        row.append(percent(np.mean(["0" not in run(tasks, metric)[0] for tasks in pairs])))
    return row


if __name__ == "__main__":
    seeds = int(sys.argv[2]) if len(sys.argv) > 2 else 200
    if len(sys.argv) > 1:
        real = recorded(Path(sys.argv[1]))
        header = ("Metric", "Best named", "Requests, mean", "Requests, most")
        rows = [replay(real, metric, seeds) for metric in ("micro_f1", "macro_f1")]
        print(Table(f"{len(real)} real models, percent over {seeds} orders", header, rows).markdown())
    header = ("Label rates", "Arms", "Micro-F1", "Macro-F1")
    rows = [simulate(*case, seeds) for case in cases()] + [unequal_tasks(seeds)]
    print(Table(f"Percent of {seeds} races of {ROWS:,} rows that drop a given best arm", header, rows).markdown())
