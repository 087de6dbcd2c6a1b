"""The data sets of the benchmarks on few labels: a pool to label, and other rows to score on."""

import json
import random
from dataclasses import dataclass, replace
from pathlib import Path

from lexeval.tasks import Example, Label, Task, get_task


@dataclass(frozen=True)
class DataSet:
    name: str
    task: Task
    pool: list[Example]
    test: list[Example]


def ledgar(data: Path) -> DataSet:
    """The paper's 1,000 rows are scored. Every other LEDGAR text is in the pool."""
    folder = data / "lexglue" / "ledgar"
    test = _rows(folder / "paper_sample.jsonl")
    scored = {row.identity for row in test}
    pool = []
    for name in ("test", "extra", "train", "validation"):
        pool += [row for row in _rows(folder / f"{name}.jsonl") if row.identity not in scored]
    return DataSet("LEDGAR", get_task("ledgar"), _numbered(pool), test)


def unfair_tos(data: Path) -> DataSet:
    """The pool is the first 3,000 training rows, and the test split is scored."""
    folder = data / "lexglue" / "unfair_tos"
    pool = _rows(folder / "train.jsonl")[:3000]
    return DataSet("UNFAIR-ToS", get_task("unfair_tos"), pool, _rows(folder / "test.jsonl"))


def cuad(data: Path) -> DataSet:
    """The clauses that have exactly one kind. The pool and the scored rows come from different contracts."""
    contracts = _lines(data / "contracts" / "cuad_clauses.jsonl")
    names = sorted({name for contract in contracts for name in contract["clauses"]})
    random.Random(0).shuffle(contracts)
    cut = len(contracts) * 3 // 4
    test = _clauses(contracts[cut:], names)
    scored = {row.identity for row in test}
    pool = [row for row in _clauses(contracts[:cut], names) if row.identity not in scored]
    task = Task("cuad", "CUAD clauses", "single", tuple(Label(name) for name in names))
    return DataSet("CUAD", task, _numbered(pool[:2000]), test)


def _clauses(contracts: list[dict], names: list[str]) -> list[Example]:
    kinds: dict[str, set[int]] = {}
    for contract in contracts:
        for name, texts in contract["clauses"].items():
            for text in texts:
                kinds.setdefault(text, set()).add(names.index(name))
    return _numbered([Example(0, text, tuple(gold)) for text, gold in kinds.items() if len(gold) == 1])


def _rows(file: Path) -> list[Example]:
    rows = []
    for line in _lines(file):
        gold = line["labels"] if "labels" in line else [line["label"]]
        rows.append(Example(len(rows), line["text"], tuple(sorted(gold))))
    return rows


def _lines(file: Path) -> list[dict]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def _numbered(rows: list[Example]) -> list[Example]:
    return [replace(row, id=number) for number, row in enumerate(rows)]
