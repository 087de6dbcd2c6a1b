import random
import re

import pytest

from lexeval._support.display import csv_text
from tests.helpers import write

LABELS = ("Payment", "Term", "Notices")


def clauses(path, n, labels=LABELS):
    rows = [(f"Clause {i} is about {labels[i % 3].lower()} matters.", labels[i % 3]) for i in range(n)]
    return write(path, csv_text([("text", "label"), *rows]))


def row_of(prompt):
    return int(re.findall(r"Clause (\d+) ", prompt)[-1])


def is_right(model, row):
    """The model `m80` is right in about 80% of the rows."""
    return random.Random(f"{model} {row}").random() < int(re.search(r"\d+", model)[0]) / 100


def answer(call):
    row = row_of(call.prompt)
    return LABELS[(row + (not is_right(call.body["model"], row))) % 3]


def asked(server, model):
    return [row_of(call.prompt) for call in server.calls if call.body["model"] == model]


@pytest.fixture
def study(cli, server):
    """`lexeval study` on 60 clauses, against models whose skill is in their names."""
    server.answer = answer
    clauses("clauses.csv", 60)

    def run(*models, flags=(), task="clauses.csv", budget=5, price="1,2", json=True):
        named = [part for model in models for part in ("--model", model)]
        money = [*(["--budget", budget] if budget is not None else []), *(["--price", price] if price else [])]
        return cli("study", *task.split(), *named, *money, "--no-progress", *flags, *["--json"] * json)

    return run
