"""Choose the rows to evaluate and the rows to learn from, and count how common each label is."""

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
    """How many training rows have each label. `rows` is their total, and `unlabelled` counts those with none."""

    counts: tuple[int, ...]
    rows: int
    unlabelled: int
    origin: str


@dataclass(frozen=True, slots=True)
class Drawn:
    """The rows that `draw` chose.

    Attributes:
        split: All the rows that could have been evaluated.
        name: The name of that split, such as `test`.
        examples: The rows to evaluate.
        pool: The rows that may be used as demonstrations, if any were asked for.
    """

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
    """Choose the rows to evaluate, and a pool of demonstrations.

    Args:
        task: The task to take the rows from.
        split: The split to evaluate. By default it is the test split of a benchmark, or the whole of a user's file.
        data: Where the rows are, if not in the task's usual source.
        train_data: Files to take the demonstrations from.
        n: How many rows to evaluate, or None for all.
        seed: The seed of the random sample.
        pool: The fewest distinct demonstrations that are needed. With 0, no pool is loaded.
    """
    own_file = task.source if isinstance(task.source, UserData) and data is None else None
    if own_file is not None:
        _check_has_rows(own_file.rows)
    if own_file is not None and split is not None:
        return _draw_part(task, own_file, split, train_data, n, seed, pool)

    rows = task.load(split or "test", data)
    _check_has_rows(rows)
    examples = pick(rows.examples, n, seed)
    if not pool:
        return Drawn(rows, split or "test", examples, None, rows.note)

    demos = train_pool(task, data, train_data, examples)
    has_too_few = len({example.identity for example in demos.examples}) < pool
    if has_too_few and own_file is not None and not (train_data or own_file.train_data):
        return _draw_part(task, own_file, split, train_data, n, seed, pool)
    return Drawn(rows, split or "test", examples, demos, rows.note)


def _check_has_rows(rows: Split) -> None:
    if not rows.examples:
        raise DataError(
            f"the rows of {rows.origin} are only for training, so a score on them would be biased. Pass that file as "
            "--train-data, and evaluate on a random sample from `lexeval pick`."
        )


def _draw_part(
    task: Task, own: UserData, split: str | None, train_data: Files, n: int | None, seed: int, pool: int
) -> Drawn:
    """Divide a user's file into train, validation and test parts, and keep its train part for demonstrations."""
    if split not in (None, *parts.SHARES):
        raise InputError(unknown("split", str(split), parts.SHARES))
    whole = own.rows
    has_train_files = bool(train_data or own.train_data)
    by_part = parts.divide(whole.examples, seed)

    train_texts = {example.identity for example in (*by_part["train"], *own.training)}
    if not has_train_files:
        # A small file's train part is filled up from its validation part, and never from its test part.
        for example in sorted(by_part["validation"], key=lambda example: parts.key(example, seed)):
            if len(train_texts) < pool:
                train_texts.add(example.identity)
    train = [example for example in whole.examples if example.identity in train_texts]

    if split == "train":
        rows = [*train, *own.training]
    else:
        candidates = by_part[split] if split else whole.examples
        rows = [example for example in candidates if example.identity not in train_texts]
    if not rows:
        raise DataError(f"{whole.origin} has no rows left to evaluate. Add rows, or drop --split or --shots.")
    examples = pick(rows, n, seed)

    demos = None
    if pool and has_train_files:
        demos = without(_own_training(task, own, train_data), [*examples, *by_part["test"]])
    elif pool:
        demos = Split.of([*train, *own.training], f"the train part of {whole.origin}")

    origin = whole.origin
    note = whole.note
    if split:
        origin = parts.origin_of(split, whole.origin)
    else:
        note += f" {len(train):,} rows of {whole.origin} are set aside as demonstrations, and not scored."
    note = note.strip()
    return Drawn(Split.of(rows, origin, note), split or "test", examples, demos, note)


def pick(examples: Sequence[Example], n: int | None, seed: int) -> list[Example]:
    """Return `n` random rows, drawn as in Chalkidis (2023). If `n` is None or too large, return every row in order."""
    if n is None or n > len(examples):
        return list(examples)
    return [examples[i] for i in random.Random(seed).sample(range(len(examples)), n)]


def train_pool(
    task: Task, data: Data, train_data: Files, evaluated: Sequence[Example], *, split: str | None = None, seed: int = 42
) -> Split:
    """Return the rows to learn from, for demonstrations or for training.

    From a user's own file, these are the rows that are not `evaluated`. If a `split` is named, the file's test part is
    left out too.
    """
    if isinstance(task.source, UserData):
        held_out = parts.divide(task.source.rows.examples, seed)["test"] if split and data is None else []
        return without(_own_training(task, task.source, train_data), [*evaluated, *held_out])
    if isinstance(task.source, LegalBench):
        raise InputError(f"{task.name} already shows all its training rows in its prompt. Drop --shots and --train.")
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
    """Return the pool without any row whose text is evaluated."""
    evaluated_texts = {example.fingerprint for example in evaluated}
    return replace(pool, examples=[example for example in pool.examples if example.fingerprint not in evaluated_texts])


def label_counts(task: Task, data: Data, train_data: Files) -> LabelCounts | None:
    """Count the labels in `train_data`, or else in the whole train split. Return None if neither is available."""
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
