"""The options that say how a user's own file is read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from lexeval.options import Options, option
from lexeval.tasks.examples import Files
from lexeval.tasks.label_set import LabelsLike, typed_labels


def typed_files(names: Sequence[str]) -> Files:
    """The values of a repeated flag. One file stays a plain path, as study files have it."""
    return names[0] if len(names) == 1 else names


@dataclass(frozen=True, kw_only=True)
class FileOptions(Options):
    """A file of your own."""

    text_column: str | None = option(None, "the column with the texts (default: text)")
    label_column: str | None = option(None, "the column with the labels (default: label or labels)")
    labels: LabelsLike | None = option(
        None,
        "the labels to choose from: 'A,B,C', or A B 'C=its description', or a file of labels, or a task file "
        "(default: those in the data)",
        "LABEL",
        many=True,
        read=typed_labels,
    )
    multi_label: bool | None = option(None, "whether a text may have several labels (default: detected from the file)")
    empty_labels: str | None = option(
        None,
        "what a row with no label means: skip it as unlabelled, or none of the labels applies "
        "(default: detected from the file)",
        choices=("skip", "none"),
    )
    choices_from: int | None = option(
        None,
        "the number of the first choice, 0 or 1, where labels are numbers (default: detected from the file)",
        most=1,
    )
    corrections: Files = option(
        None,
        "correct or add labels with the reviewed rows of a sheet from `pick`, `audit` or `classify`; "
        "may be repeated, and a later sheet overrides an earlier one",
        "SHEET",
        repeat=True,
        read=typed_files,
    )
