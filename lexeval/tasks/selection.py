"""Which rows are evaluated, which may be learnt from, and how common each label is."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lexeval.errors import DataError, InputError, SetupError, unknown
from lexeval.tasks import parts
from lexeval.tasks.examples import Data, Example, Files, Split, each_file
from lexeval.tasks.legalbench import LegalBench
from lexeval.tasks.lexglue import LexGlue
from lexeval.tasks.own import UserData
from lexeval.tasks.task import Task


@dataclass(frozen=True, slots=True)
class LabelCounts:
    """How many of `rows` training rows have each label."""

    counts: tuple[int, ...]
    rows: int
    unlabelled: int
    origin: str


@dataclass(frozen=True, slots=True)
class Drawn:
    """The `examples` to evaluate, out of the `split` of this `name`, and the `pool` of demonstrations."""

    split: Split
    name: str
    examples: Sequence[Example]
    pool: Split | None = None
    note: str = ""
    """What a user should know of how the rows were read or chosen."""


def draw(
    task: Task,
    *,
    split: str | None = None,
    data: Data = None,
    train_data: Files = None,
    n: int | None = None,
    seed: int = 42,
    pool: int = 0,
) -> Drawn:
    """`n` rows to evaluate (None for all), and a pool of at least `pool` demonstrations if any are wanted.

    With no `split`, a user's own file is evaluated whole; with one, only that part of it.
    """
    if split is None or not isinstance(task.source, UserData) or data is not None:
        rows = task.load(split or "test", data)
        examples = pick(rows.examples, n, seed)
        lent = train_pool(task, data, train_data, examples) if pool else None
        has_enough = lent is None or len({example.identity for example in lent.examples}) >= pool
        if (
            has_enough
            or not isinstance(task.source, UserData)
            or train_data
            or task.source.train_data
            or data is not None
        ):
            return Drawn(rows, split or "test", examples, lent, rows.note)
    return _draw_part(task, task.source, split, train_data, n, seed, pool)


def _draw_part(
    task: Task, own: UserData, split: str | None, train_data: Files, n: int | None, seed: int, pool: int
) -> Drawn:
    if split not in (None, *parts.SHARES):
        raise InputError(unknown("split", str(split), parts.SHARES))
    whole, elsewhere = own.rows, train_data or own.train_data
    found = parts.divide(whole.examples, seed)
    lent = {example.identity for example in (*found["train"], *own.training)}
    for example in sorted(found["validation"], key=lambda example: parts.key(example, seed)):
        if len(lent) < pool and not elsewhere:  # a small file's train part is filled up, never from held-out rows
            lent.add(example.identity)
    train = [example for example in whole.examples if example.identity in lent]
    wanted = found[split] if split else whole.examples
    rows = [example for example in wanted if example.identity not in lent]
    if split == "train":
        rows = [*train, *own.training]
    if not rows:
        raise DataError(f"{whole.origin} has no rows left to evaluate. Add rows, or drop --split or --shots.")
    examples, shown = pick(rows, n, seed), None
    if pool and elsewhere:
        shown = without(_own_training(task, own, train_data), [*examples, *found["test"]])
    elif pool:
        shown = Split.of([*train, *own.training], f"the train part of {whole.origin}")
    aside = "" if split else f"{len(train):,} rows of {whole.origin} are set aside as demonstrations, and not scored."
    origin, note = f"the {split} part of {whole.origin}" if split else whole.origin, f"{whole.note} {aside}".strip()
    return Drawn(Split.of(rows, origin, note), split or "test", examples, shown, note)


def pick(examples: Sequence[Example], n: int | None, seed: int) -> list[Example]:
    """`n` rows drawn as the paper draws them; every row, in order, if `n` is None or more than there are."""
    if n is None or n > len(examples):
        return list(examples)
    return [examples[i] for i in random.Random(seed).sample(range(len(examples)), n)]


def train_pool(
    task: Task, data: Data, train_data: Files, evaluated: Sequence[Example], *, split: str | None = None, seed: int = 42
) -> Split:
    """The rows to learn from. A user's task lends those that are neither evaluated nor, with a `split`, held out."""
    if isinstance(task.source, UserData):
        held_out = parts.divide(task.source.rows.examples, seed)["test"] if split and data is None else []
        return without(_own_training(task, task.source, train_data), [*evaluated, *held_out])
    if isinstance(task.source, LegalBench):
        raise InputError(f"{task.name} has its few train rows in its prompt already. Drop --shots and --train.")
    if train_data:
        return read_training(task, train_data)
    if _is_file(data):
        raise InputError(f"--data {data} is one file, so there is no train split. Add --train-data FILE.")
    return task.load("train", data)


def read_training(task: Task, files: Files) -> Split:
    """The rows of `--train-data`. Where several files have the same text, only the last file's rows of it are kept."""
    splits = [task.load("train", file) for file in each_file(files)]
    if len(splits) == 1:
        return splits[0]
    return _merged([split.examples for split in splits], " and ".join(split.origin for split in splits))


def _own_training(task: Task, own: UserData, train_data: Files) -> Split:
    """The training files of a user's task, or else its own rows; and then the reviewed rows that are for training."""
    files = train_data or own.train_data
    rows = read_training(task, files) if files else own.rows
    if not own.training:
        return rows
    return _merged([rows.examples, own.training], rows.origin)


def _merged(groups: Sequence[Sequence[Example]], origin: str) -> Split:
    """The rows of all the groups, where a later group replaces an earlier one's rows of the same text."""
    rows: list[Example] = []
    for group in groups:
        replaced = {(example.identity, example.choices) for example in group}
        rows = [example for example in rows if (example.identity, example.choices) not in replaced]
        rows += group
    return Split.of([replace(example, id=place) for place, example in enumerate(rows)], origin)


def without(pool: Split, evaluated: Sequence[Example]) -> Split:
    """The pool less every row whose text is evaluated."""
    taken = {example.fingerprint for example in evaluated}
    return replace(pool, examples=[example for example in pool.examples if example.fingerprint not in taken])


def label_counts(task: Task, data: Data, train_data: Files) -> LabelCounts | None:
    """Counts from `train_data`, or of the whole train split; None if neither is to be had."""
    source = task.source
    if isinstance(source, UserData):
        train_data = train_data or source.train_data
        if not train_data:
            return _count(task, source.rows)
    if train_data:
        return _count(task, read_training(task, train_data))
    if isinstance(source, LexGlue) and source.train_counts is not None:
        unlabelled = max(source.train_size - sum(source.train_counts), 0)  # a lower bound, as rows may have several
        return LabelCounts(source.train_counts, source.train_size, unlabelled, "the whole train split's known counts")
    if _is_file(data):
        return None
    try:
        counted = _count(task, task.load("train", data))
    except (DataError, SetupError):
        return None
    return None if isinstance(source, LexGlue) and counted.rows != source.train_size else counted


def _is_file(data: Data) -> bool:
    return data not in (None, "sample") and Path(str(data)).expanduser().is_file()


def _count(task: Task, split: Split) -> LabelCounts:
    counts = Counter(label for example in split.examples for label in example.gold)
    unlabelled = sum(not example.gold for example in split.examples)
    return LabelCounts(tuple(counts[i] for i in range(len(task.labels))), len(split.examples), unlabelled, split.origin)
