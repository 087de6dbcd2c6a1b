"""Measure the review table against the clauses that CUAD's lawyers and law students marked.

    python benchmarks/contracts_review.py DATA --model gpt-6-luna --budget 1
    python benchmarks/contracts_review.py DATA --write-prompts prompts.jsonl
    python benchmarks/contracts_review.py DATA --replies replies.jsonl

DATA holds `contracts/cuad/*.txt` and `contracts/cuad_clauses.jsonl`. A line of the prompts has a `key` and a `prompt`,
and a line of the replies has that `key` and a `reply`. Writing the prompts does not read the labels.
"""

import argparse
import hashlib
import json
import random
import tempfile
from collections import Counter
from pathlib import Path

from scipy.stats import binomtest

from lexeval import contracts

# Each column's category in CUAD, and a question that is answered only if the contract has such a clause.
CATEGORIES = {
    "cap": ("Cap On Liability", "What limits a party's liability for breach, in amount, kind of damages or time?"),
    "assignment": ("Anti-Assignment", "What consent or notice is needed to assign the contract, or is it forbidden?"),
    "control": (
        "Change Of Control",
        "What consent, notice or right to terminate follows from a party's change of control, such as a merger or a "
        "sale of its stock or of substantially all its assets?",
    ),
    "exclusivity": ("Exclusivity", "What exclusive right or commitment to deal exclusively does a party have?"),
    "insurance": ("Insurance", "What insurance must a party maintain for the benefit of the other?"),
}
COLUMNS = {name: question for name, (_, question) in CATEGORIES.items()}
SHARED_WORDS = 6
"""A quotation is of a marked passage if the two share this many consecutive words."""


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--model")
    source.add_argument("--replies", type=Path)
    source.add_argument("--write-prompts", type=Path)
    parser.add_argument("--base-url")
    parser.add_argument("--price")
    parser.add_argument("--budget", type=float)
    parser.add_argument("-n", type=int, default=20, help="the number of contracts to draw")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--min-bytes", type=int, default=0, help="draw only among contracts of at least this size")
    parser.add_argument("--max-bytes", type=int, default=10**9, help="draw only among contracts up to this size")
    args = parser.parse_args()

    files = sorted((args.data / "contracts" / "cuad").glob("*.txt"))
    eligible = [file for file in files if args.min_bytes <= file.stat().st_size <= args.max_bytes]
    drawn = random.Random(args.seed).sample(eligible, args.n)
    print(f"Drew {len(drawn)} of {len(eligible)} contracts, with seed {args.seed}.")
    prompts = {}
    replies = {line["key"]: line["reply"] for line in read_lines(args.replies)} if args.replies else {}

    def saved_reply(prompt):
        key = hashlib.sha256(prompt.encode()).hexdigest()[:8]
        prompts[key] = prompt
        return replies.get(key, "")

    with tempfile.TemporaryDirectory() as folder:
        contracts.ingest(drawn, Path(folder) / "store", workers=1)
        options = {name: vars(args)[name] for name in ("base_url", "price", "budget") if vars(args)[name] is not None}
        model = args.model or saved_reply
        table = contracts.review(Path(folder) / "store", COLUMNS, model=model, out=Path(folder) / "run", **options)

    if args.write_prompts:
        with args.write_prompts.open("x", encoding="utf-8") as file:
            file.writelines(json.dumps({"key": key, "prompt": prompt}) + "\n" for key, prompt in prompts.items())
        return
    if prompts.keys() - replies.keys():
        print(f"Prompts with no reply: {len(prompts.keys() - replies.keys())}.")
    labels = {line["id"]: line["clauses"] for line in read_lines(args.data / "contracts" / "cuad_clauses.jsonl")}
    report(table, labels)


def read_lines(path):
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file if line.strip()]


def report(table, labels):
    """Print recall and precision for each column. A cell that was not read counts as finding nothing."""
    counts = {name: Counter() for name in [*CATEGORIES, "all"]}
    for row in table.rows:
        ids = [Path(source.name).stem for document in row.documents for source in document.sources]
        if not any(id_ in labels for id_ in ids):
            print(f"Left out, because it has no labels: {row.contract.source}.")
            continue
        for name, (category, _) in CATEGORIES.items():
            marked = [passage for id_ in ids for passage in labels.get(id_, {}).get(category, [])]
            cell = row.cells[name]
            answered = cell.status == "answered"
            for count in (counts[name], counts["all"]):
                count["marked"] += bool(marked)
                count["answered"] += answered
                count["both"] += answered and bool(marked)
                count["same passage"] += answered and any(overlaps(cell.quote, passage) for passage in marked)
                count["not read"] += cell.status == "not_read"
            if answered != bool(marked):
                print(f"{row.contract.source}, {name}: {cell.status}, but CUAD marks {len(marked)} passages.")
    for name, count in counts.items():
        print(
            f"{name}: recall {share(count['both'], count['marked'])}; "
            f"precision {share(count['both'], count['answered'])}; "
            f"{count['same passage']} quote a marked passage; {count['not read']} not read"
        )


def overlaps(quote, passage):
    words = quote.lower().split()
    passage = " ".join(passage.lower().split())
    starts = range(max(len(words) - SHARED_WORDS, 0) + 1)
    return any(" ".join(words[start : start + SHARED_WORDS]) in passage for start in starts)


def share(count, total):
    if not total:
        return "undefined"
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count} of {total}, {count / total:.1%} [{100 * low:.0f}, {100 * high:.0f}]"


if __name__ == "__main__":
    main()
