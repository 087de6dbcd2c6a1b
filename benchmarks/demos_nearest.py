"""How often an example's gold label is among its demonstrations, nearest against random.

python benchmarks/demos_nearest.py ledgar --data ROWS.jsonl --train-data POOL.jsonl
"""

import argparse
from statistics import fmean

from scipy.stats import binomtest

import lexeval
from lexeval._support.display import Table, percent
from lexeval.prompts.demos import METHODS, choose
from lexeval.tasks.selection import pick, train_pool, without


def share(hits):
    ends = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    return percent(fmean(hits), (ends.low, ends.high))


def agrees(example, demo):
    """Whether the two have a label in common, or both have none."""
    return bool(set(example.gold) & set(demo.gold)) or example.gold == demo.gold


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task")
    parser.add_argument("--data")
    parser.add_argument("--train-data")
    parser.add_argument("-n", type=int, default=1000)
    parser.add_argument("--shots", type=int, default=8)
    parser.add_argument("--seed", type=int, default=42)
    args = parser.parse_args()

    task = lexeval.get_task(args.task)
    examples = task.load("test", args.data).examples
    examples = examples if args.n >= len(examples) else pick(examples, args.n, args.seed)
    pool = without(train_pool(task, args.data, args.train_data, examples), examples)
    rows = []
    for method in METHODS:
        chosen = choose(examples, pool, args.shots, method, args.seed)
        hits = [[agrees(example, demo) for demo in demos] for example, demos in zip(examples, chosen, strict=True)]
        mean = f"{fmean(map(sum, hits)):.2f}"
        rows.append([method, share([any(each) for each in hits]), share([each[-1] for each in hits]), mean])
    rows.append(["the whole pool", share([any(agrees(e, row) for row in pool.examples) for e in examples]), "", ""])
    title = (
        f"{task.title}: {args.shots} demonstrations from {len(pool.examples):,} rows, for {len(examples):,} examples"
    )
    header = ["", "Gold label among them", "In the last one", "Demonstrations with it"]
    print(Table(title, header, rows, ["Percent of examples, with 95% Wilson intervals."]).text())


if __name__ == "__main__":
    main()
