"""Choose the demonstrations: for each example, or one set for a whole run."""

from __future__ import annotations

import random
from collections.abc import Sequence
from hashlib import sha256

from lexeval.errors import DataError
from lexeval.tasks import Example, Split


def choose(examples: Sequence[Example], pool: Split, shots: int, method: str, seed: int) -> list[list[Example]]:
    """Choose the demonstrations for each example. The choice never depends on the other examples.

    Args:
        examples: The rows that the model will be asked about.
        pool: The labelled rows to choose from.
        shots: How many demonstrations each example gets. They are distinct texts, and differ from the example's.
        method: `nearest` for the most similar texts, with the most similar last. Otherwise they are drawn at random.
        seed: The seed of the random draw.
    """
    distinct = pool.distinct()
    rows = list(distinct.values())

    usable = len(rows)
    if any(example.identity in distinct for example in examples):
        usable -= 1
    if usable < shots:
        raise _too_few(pool, shots, usable)

    count = min(shots + 1, len(rows))  # one extra, in case the example's own text is drawn
    if method == "nearest":
        drawn = _nearest(examples, pool, count)
    else:
        drawn = [random.Random(f"{seed} {example.fingerprint}").sample(range(len(rows)), count) for example in examples]

    demos = []
    for example, order in zip(examples, drawn, strict=True):
        own_row = distinct.get(example.identity)
        others = [rows[place] for place in order if rows[place] is not own_row]
        demos.append(others[:shots][::-1])
    return demos


def choose_fixed(evaluated: Sequence[Example], pool: Split, shots: int, seed: int) -> list[Example]:
    """Choose one set of demonstrations for a whole run, with as many different labels as possible.

    The pool is gone through in a random order, and a row is taken if it has a label that is not shown yet. That is
    repeated until there are enough. A row's place in the order depends only on its text and the seed, so the set stays
    the same when other rows enter or leave the pool.

    Args:
        evaluated: The rows that are scored. None of their texts is chosen.
        pool: The labelled rows to choose from.
        shots: How many demonstrations to choose.
        seed: The seed of the random order.
    """

    def place(row: Example) -> bytes:
        return sha256(f"{seed} {row.text}".encode(errors="replace")).digest()

    seen = {example.identity for example in evaluated}
    candidates = []
    for row in sorted(pool.examples, key=place):
        identity = row.identity
        if identity not in seen:
            seen.add(identity)
            candidates.append(row)
    if len(candidates) < shots:
        raise _too_few(pool, shots, len(candidates))

    chosen: list[Example] = []
    while len(chosen) < shots:
        shown: set[int | None] = set()
        passed_over = []
        for row in candidates:
            labels = row.gold or (None,)  # A row with no label shows the answer None.
            if len(chosen) < shots and not shown.issuperset(labels):
                chosen.append(row)
                shown.update(labels)
            else:
                passed_over.append(row)
        candidates = passed_over
    return sorted(chosen, key=place)


def _too_few(pool: Split, shots: int, usable: int) -> DataError:
    return DataError(
        f"--shots {shots} needs {shots} demonstrations, and {pool.origin} has {usable} that can be used. A text "
        f"that the model is asked about cannot be a demonstration. Lower --shots to {usable}, or pass --train-data "
        "with other labelled texts."
    )


def _nearest(examples: Sequence[Example], pool: Split, count: int) -> list[list[int]]:
    """Return, for each example, the indexes of the `count` most similar distinct rows, most similar first."""
    import numpy as np

    from lexeval.prompts.vectors import vectors

    if "vectors" not in pool.derived:
        pool.derived["vectors"] = vectors([row.text for row in pool.distinct().values()])
    pool_vectors = pool.derived["vectors"]
    nearest = []
    for vector in vectors([example.text for example in examples]):
        similarities = pool_vectors @ vector
        nearest.append(np.argsort(-similarities, kind="stable")[:count].tolist())
    return nearest
