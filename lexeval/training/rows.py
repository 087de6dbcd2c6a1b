"""The rows that a baseline learns from and is tuned on. None of them has the text of an evaluated row."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from lexeval.errors import DataError
from lexeval.tasks import Example, Task
from lexeval.tasks.examples import Files
from lexeval.tasks.lexglue import LexGlue
from lexeval.tasks.own import UserData
from lexeval.tasks.selection import train_pool
from lexeval.tasks.task import Data

LEAST = 5
"""Fewer distinct texts than this cannot be shared out between training and tuning."""
_LEAST_VALIDATION = 20
_HELD_OUT = 0.2


@dataclass(frozen=True, slots=True)
class Rows:
    """`held_out` says that `validation` was taken from the training rows, for want of a split of its own."""

    train: Sequence[Example] = ()
    validation: Sequence[Example] = ()
    origin: str = ""
    held_out: bool = False
    left_out: int = 0
    """How many rows were dropped for having an evaluated row's text."""

    @property
    def tuned_on(self) -> str:
        return f"{len(self.validation):,} {'held-out' if self.held_out else 'validation'} rows"

    @property
    def left_out_note(self) -> str:
        """A sentence to append to the account of a training. It is empty if no row was left out."""
        return f" Rows left out for having an evaluated text: {self.left_out:,}." if self.left_out else ""


def learning_rows(
    task: Task,
    evaluated: Sequence[Example],
    data: Data,
    train_data: Files,
    seed: int,
    split: str | None,
    size: int | None = None,
) -> Rows:
    """The train split and the validation split, or else the training rows with a fifth of them held out.

    With a `size`, that many labelled rows are used in all, so the validation split is not.
    """
    # Rows that the user gave for training are left out here, and not by the pool, so that they are counted.
    has_training_file = train_data or (isinstance(task.source, UserData) and task.source.train_data)
    pool = train_pool(task, data, train_data, () if has_training_file else evaluated, split=split, seed=seed)
    taken = {row.identity for row in evaluated}
    train = [row for row in pool.examples if row.identity not in taken]
    left_out = len(pool.examples) - len(train)
    _check(train, pool.origin, left_out, evaluating=bool(evaluated))
    if size is not None:
        train = _sample(train, size, seed, pool.origin, left_out)
    offered = _validation_split(task, data) if not train_data and size is None else ()
    validation = [row for row in offered if row.identity not in taken]
    if len(validation) >= _LEAST_VALIDATION:
        return Rows(train, validation, pool.origin, left_out=left_out + len(offered) - len(validation))
    return Rows(*_hold_out(train, seed), pool.origin, held_out=True, left_out=left_out)


def in_sampling_order(rows: Sequence[Example], seed: int) -> list[Example]:
    """The rows in a seeded random order, so that a smaller sample from its start is part of every larger one.

    A row's place depends only on its text, and not on the order of the file. Copies of a text come after all the rest.
    """
    copies: Counter[str] = Counter()
    places = []
    for row in rows:
        identity = row.identity
        draw = sha256(f"training {seed} {identity}".encode(errors="replace")).digest()
        places.append((copies[identity], draw))
        copies[identity] += 1
    return [rows[number] for number in sorted(range(len(rows)), key=places.__getitem__)]


def _sample(rows: Sequence[Example], size: int, seed: int, origin: str, left_out: int) -> list[Example]:
    if size > len(rows):
        raise DataError(
            f"--train-rows {size} needs {size:,} rows that are not evaluated, and {origin} has {len(rows):,}"
            f"{_besides(left_out)}. Lower it to {len(rows)}, or pass more labelled rows with --train-data FILE."
        )
    sample = in_sampling_order(rows, seed)[:size]
    if not sample[0].choices and len({row.gold for row in sample}) == 1:
        raise DataError(
            f"all {size} sampled rows have the same label, so there is nothing to learn. Raise --train-rows."
        )
    return sample


def _check(train: Sequence[Example], origin: str, left_out: int, *, evaluating: bool) -> None:
    fix = "Pass more labelled rows with --train-data FILE."
    if evaluating:
        fix = "Pass --train-data FILE or, with a file of your own, lower -n."
    count = len({row.identity for row in train})
    if count < LEAST:
        raise DataError(
            f"training needs {LEAST} texts that are not evaluated, and {origin} has {count}{_besides(left_out)}. {fix}"
        )
    if not train[0].choices and len({row.gold for row in train}) == 1:
        raise DataError(f"every training row of {origin} has the same label, so there is nothing to learn. {fix}")


def _besides(left_out: int) -> str:
    return f", besides {left_out:,} that are evaluated" if left_out else ""


def _validation_split(task: Task, data: Data) -> Sequence[Example]:
    if not isinstance(task.source, LexGlue) or data == "sample":
        return ()
    if data is not None:
        root = Path(data).expanduser()
        files = (*root.glob("*"), *root.glob(f"{task.name}/*"))
        if not any(file.name.lower().startswith("validation") for file in files):
            return ()
    return task.load("validation", data).examples


def _hold_out(rows: Sequence[Example], seed: int) -> tuple[list[Example], list[Example]]:
    """Copies of one text stay on one side."""
    texts = sorted({row.identity for row in rows})
    chosen = set(random.Random(f"validation {seed}").sample(texts, round(_HELD_OUT * len(texts))))
    train = [row for row in rows if row.identity not in chosen]
    validation = [row for row in rows if row.identity in chosen]
    return train, validation
