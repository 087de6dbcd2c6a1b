"""A label set as a user gives it: a list, a mapping to descriptions, one line, or a file."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from unicodedata import is_normalized

from lexeval.errors import DataError
from lexeval.tasks.cells import as_text, plain, split_names
from lexeval.tasks.examples import Label, Scheme
from lexeval.tasks.tables import READERS, fold, read_table, read_text

LabelsLike = str | os.PathLike[str] | Sequence[str | Label] | Mapping[str, str] | Scheme

MAX_LABELS = 1_000
MAX_NAME = 200


def read_labels(labels: LabelsLike) -> tuple[Label, ...]:
    """Return the labels in the order given, from a list, a mapping, a line of text, a file or a task."""
    if isinstance(labels, Scheme):
        return labels.labels
    if isinstance(labels, Mapping):
        label_set = [_label(name, description) for name, description in labels.items()]
    elif not isinstance(labels, str | os.PathLike):
        label_set = [label if isinstance(label, Label) else _label(label) for label in labels]
    elif isinstance(labels, os.PathLike) or Path(labels).suffix.lower() in (".txt", *READERS):
        label_set = _from_file(Path(labels))
    else:
        label_set = [described(name) for name in split_names(labels, (), ";\n" if ";" in labels else ",\n")]
    check_label_set(label_set, "--labels", least=1)
    return tuple(label_set)


def typed_labels(words: Sequence[str]) -> LabelsLike:
    """Read the words after `--labels`. A single word is a list or a file name; several words are one label each."""
    return words[0] if len(words) == 1 else [described(word.removesuffix(",")) for word in words]


def described(line: str) -> Label:
    """Read a label from `Name`, `Name=description` or `Name: description`."""
    return _label(*re.split(r"=|:\s|\t", line.strip(), maxsplit=1))


def check_label_set(labels: Sequence[Label], origin: str, *, least: int) -> None:
    """Raise `DataError` if there are too few or too many labels, or if a name is empty, too long or repeated."""
    if not least <= len(labels) <= MAX_LABELS:
        raise DataError(
            f"{origin} gives {len(labels):,} label(s), and a task takes {least} to {MAX_LABELS:,}. "
            "Check --label-column, or list the labels with --labels."
        )
    seen = set()
    for label in labels:
        if not 0 < len(label.name) <= MAX_NAME:
            raise DataError(f"{origin}: the label {label.name[:40]!r} must have 1 to {MAX_NAME} characters. Rename it.")
        if fold(label.name) in seen:
            raise DataError(f"{origin} lists {label.name!r} twice. Keep one.")
        seen.add(fold(label.name))


def _label(name: object, description: object = "") -> Label:
    return Label(*(" ".join(plain(as_text(each)).split()) for each in (name, description)))


def _from_file(path: Path) -> list[Label]:
    if path.suffix.lower() not in READERS:
        return [described(line) for line in read_text(path).splitlines() if line.strip()]
    table = read_table(path, ("label", "name", "description"))
    name, description = table.column("label", "name"), table.find("description") or ""
    return [_label(row.cells.get(name), row.cells.get(description)) for row in table.rows]


def spellings(names: Iterable[str]) -> tuple[Label, ...]:
    """Return one label for each name, in its most common spelling. The order does not depend on that of `names`."""
    counts = Counter(names)

    def preference(name: str) -> tuple[int, bool, bool, str]:
        return counts[name], is_normalized("NFKC", name), name not in (name.lower(), name.upper()), name

    best = {fold(name): name for name in sorted(counts, key=preference)}
    return tuple(Label(best[key]) for key in sorted(best))
