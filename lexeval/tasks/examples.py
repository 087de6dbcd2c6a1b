"""Labels, examples and splits: what every reader gives."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Literal

from lexeval.tasks.provenance import GIVEN, Provenance

Kind = Literal["single", "multi", "choice"]
"""One label; any number of labels, or None; or one of the example's own choices."""

Data = str | PathLike[str] | None
"""The `--data` option: a folder, a file, `"sample"`, or None for the task's usual source."""

Files = str | PathLike[str] | Sequence[str | PathLike[str]] | None
"""An option that takes one file or several. Where they have the same text, the later file decides."""

NONE = "None"


def each_file(files: Files) -> list[str | PathLike[str]]:
    """The files of such an option, in order."""
    if not files:
        return []
    if isinstance(files, str | PathLike):
        return [files]
    return list(files)


@dataclass(frozen=True, slots=True)
class Label:
    """A label as the model sees it. `code` is the data set's own name for it, where that differs."""

    name: str
    description: str = ""
    code: str = ""

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Example:
    """One row: `id` counts from 0 in its split, and `gold` indexes the task's labels or the row's `choices`."""

    id: int
    text: str
    gold: tuple[int, ...]
    choices: tuple[str, ...] = ()
    fields: Mapping[str, str] = field(default_factory=dict)
    """Further columns, which a template may show."""
    quoted: str = ""
    """Where `text` is a ready-made prompt, the document within it."""
    parts: tuple[str, ...] = ()
    """Those of `fields` that belong to the question, as LegalBench's other slots do. An id or a note does not."""
    provenance: Provenance = GIVEN
    number: int | None = field(default=None, compare=False)
    """Its row in the file that it was read from, as error messages and the user's editor number it."""

    @property
    def fingerprint(self) -> str:
        """A digest of the document, which is the same whichever file it came from."""
        words = " ".join((self.quoted or self.text, *self.choices, *self.parts)).split()
        return hashlib.sha256(" ".join(words).encode(errors="replace")).hexdigest()[:16]

    @property
    def identity(self) -> str:
        """The normalised text, which copies share in any letter case. Copies must stay on one side of a split."""
        return " ".join(" ".join((self.text, *self.parts)).split()).casefold()


@dataclass(frozen=True, slots=True)
class Split:
    """The rows of one split. `revision` is the hub's commit or the file's SHA-256."""

    examples: Sequence[Example]
    origin: str
    revision: str
    is_sample: bool = False
    note: str = ""
    """What a user should know of how the rows were read or chosen."""
    _distinct: dict[str, Example] = field(default_factory=dict, init=False, compare=False, repr=False)
    derived: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)
    """What is slow to compute from the rows and is needed again, such as their embeddings."""

    def distinct(self) -> Mapping[str, Example]:
        """Return the first row with each text, by its `identity`. This is slow for long texts, so it is done once."""
        if not self._distinct:
            for example in self.examples:
                self._distinct.setdefault(example.identity, example)
        return self._distinct

    @staticmethod
    def of(examples: Sequence[Example], origin: str, note: str = "") -> Split:
        """Return a split whose revision depends only on its texts and gold labels, and not on the file's format."""
        content = "".join(f"{example.fingerprint}{example.gold}" for example in examples)
        return Split(examples, origin, hashlib.sha256(content.encode()).hexdigest(), note=note)


@dataclass(frozen=True, slots=True)
class Scheme:
    """A task without its rows: its name, its kind and its labels."""

    name: str
    title: str
    kind: Kind
    labels: tuple[Label, ...]

    def options(self, choices: Sequence[str] = ()) -> tuple[Label, ...]:
        """Return the answers that a prompt offers, in order.

        These are the row's choices, or else the labels. A multi-label task also offers None.
        """
        if self.kind == "choice":
            return tuple(map(Label, choices))
        if self.kind == "multi" and all(label.name.casefold() != "none" for label in self.labels):
            return (*self.labels, Label(NONE))
        return self.labels

    def names(self, indexes: Sequence[int], choices: Sequence[str] = ()) -> list[str]:
        """The names of these labels, or the texts of these choices."""
        return [choices[i] if self.kind == "choice" else self.labels[i].name for i in indexes]

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that F1 is computed over: a multi-label task gets one for None, unless a label is so named."""
        return tuple(label.name for label in (self.labels if self.kind == "choice" else self.options()))
