"""Pair the same documents in two runs, even if labels were corrected, renamed or added between the runs."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from lexeval.errors import InputError
from lexeval.results.marks import Marks
from lexeval.results.record import AskedLabels, Record, now
from lexeval.results.rows import Row
from lexeval.results.run import Run

R = TypeVar("R", bound=Run)
Pairs = list[tuple[int, int]]


@dataclass(frozen=True, slots=True)
class Pairing(Generic[R]):
    """Two runs on one gold and one set of labels, and the places of the examples that both have scored."""

    a: R
    b: R
    places: Pairs
    notes: Sequence[str]


def pair(a: R, b: R) -> Pairing[R]:
    """Pair the scored examples of two runs. If their gold labels differ, those of the later run are used."""
    pairs = partners(a.record, a.rows, b.record, b.rows)
    notes = []
    same_labels = sorted(a.task.columns) == sorted(b.task.columns)
    if a.record.task.kind != b.record.task.kind or a.record.suite != b.record.suite or not (same_labels or pairs):
        raise InputError(f"{a.task.name} and {b.task.name} have different labels. Compare runs of one task.")
    shorter = range(min(a.n, b.n))  # a file of answers may have its documents truncated, or none at all
    from_file = a.record.task.kind != "credit" and None in (a.record.data.split, b.record.data.split)
    if from_file and len(pairs) < len(shorter) and not changed_gold(a, b, [(i, i) for i in shorter]):
        pairs = [(i, i) for i in shorter]
        notes.append("Rows are paired by their order, in which their gold labels agree.")
    scored = set(a.marks().places), set(b.marks().places)
    pairs = [(i, j) for i, j in pairs if i in scored[0] and j in scored[1]]
    if not pairs:
        raise InputError("the runs have no scored example in common. Run both with the same --data, -n and --seed.")
    if max(map(len, scored)) > len(pairs):
        notes.append(
            f"The runs are scored on different rows ({len(scored[0]):,} and {len(scored[1]):,}), and are compared on "
            f"the {len(pairs):,} that they have in common."
        )
    if a.task.columns == b.task.columns and not changed_gold(a, b, pairs):
        return Pairing(a, b, pairs, notes)
    if a.record.created < b.record.created:
        later = "B"
        a, changes = regold(a, b.record, b.rows, pairs)
        pairs = [(k, j) for k, (_, j) in enumerate(pairs)]
    else:
        later = "A"
        b, changes = regold(b, a.record, a.rows, [(j, i) for i, j in pairs])
        pairs = [(i, k) for k, (i, _) in enumerate(pairs)]
    if changes:
        notes.append(f"Both are scored on the gold of {later}, the later run: {changes}.")
    return Pairing(a, b, pairs, notes)


def paired_marks(a: R, b: R) -> tuple[Pairing[R], tuple[Marks, Marks]]:
    """Pair two runs, and also return the marks of each on the examples that both have scored."""
    if "trained" in (a.record.method, b.record.method):  # The paper's matcher changes the gold labels.
        a, b = a.rescore("strict"), b.rescore("strict")
    pairing = pair(a, b)
    places_a, places_b = zip(*pairing.places, strict=True)
    return pairing, (pairing.a.marks().only(places_a), pairing.b.marks().only(places_b))


def partners(ours: Record, rows: Sequence[Row], theirs: Record, others: Sequence[Row]) -> Pairs:
    """The places of the same documents. Copies of a document are paired by their gold first, and then in order."""
    keys: list[Callable[[Record, Row], Hashable]] = [lambda record, row: (row.fingerprint, _gold(record, row))]
    if ours.data.revision != theirs.data.revision:
        keys.append(lambda _, row: row.fingerprint)
    partner_of: dict[int, int] = {}
    for key in keys:
        waiting, taken = defaultdict[Hashable, deque[int]](deque), set(partner_of.values())
        for j in sorted(set(range(len(others))) - taken, key=lambda j: others[j].id):
            waiting[key(theirs, others[j])].append(j)
        for i in sorted(set(range(len(rows))) - partner_of.keys(), key=lambda i: rows[i].id):
            if rows[i].fingerprint and (same := waiting.get(key(ours, rows[i]))):
                partner_of[i] = same.popleft()
    return sorted(partner_of.items())


def changed_gold(a: Run, b: Run, pairs: Pairs) -> int:
    """How many of these examples have one gold in `a` and another in `b`."""
    return sum(_gold(a.record, a.rows[i]) != _gold(b.record, b.rows[j]) for i, j in pairs)


def regold(run: R, today: Record, rows: Sequence[Row], pairs: Pairs) -> tuple[R, str]:
    """Return the paired rows of a run with the labels and gold of `today`, and a description of what changed."""
    golds = [(_gold(run.record, run.rows[i]), _gold(today, rows[j])) for i, j in pairs]
    old, new = run.task.columns, today.task.task().columns
    renamed = _renamed(golds, set(old) - set(new))
    columns: list[int | None] = []
    for name in old:
        current_name = renamed.get(name, name)
        columns.append(new.index(current_name) if current_name in new else None)
    asked = run.record.asked
    if asked:
        columns = [None if column is None else columns[column] for column in asked.columns]
    kept = [replace(run.rows[i], gold=rows[j].gold, provenance=rows[j].provenance) for i, j in pairs]
    data = run.record.data.updated(revision=today.data.revision, row_ids=[row.id for row in kept])
    record = run.record.updated(task=today.task, data=data, label_counts=today.label_counts, created=now())
    if old != new:
        record = record.updated(
            asked=AskedLabels(task=asked.task if asked else run.record.task, columns=tuple(columns))
        )
    outputs = [[repeat[i] for i, _ in pairs] for repeat in run.outputs]
    verdicts = [[repeat[i] for i, _ in pairs] for repeat in run.verdicts]
    changes = [f"{before!r} is read as {after!r}" for before, after in renamed.items()]
    if corrected := sum({renamed.get(name, name) for name in before} != after for before, after in golds):
        changes.append(f"the gold of {corrected:,} of {len(pairs):,} examples has changed")
    if added := [repr(name) for name in new if name not in old and name not in renamed.values()]:
        changes.append(f"{run.name} was not offered {', '.join(added)}")
    return replace(run, record=record, rows=kept, outputs=outputs, verdicts=verdicts, _marks={}), "; ".join(changes)


def _gold(record: Record, row: Row) -> frozenset[str]:
    return frozenset(row.choices[i] if row.choices else record.task.labels[i].name for i in row.gold)


def _renamed(golds: Sequence[tuple[frozenset[str], frozenset[str]]], gone: set[str]) -> dict[str, str]:
    """Return the new name of each label that is gone: the label that most of its rows have gained."""
    new_names = {}
    for name in sorted(gone):
        own = [after - before for before, after in golds if name in before]
        for gained, count in Counter(label for labels in own for label in labels).most_common(1):
            if 2 * count > len(own):
                new_names[name] = gained
    return new_names
