"""A task: its labels, where its rows come from, and the ways to make one of your own."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

from lexeval.errors import DataError, InputError
from lexeval.options import takes
from lexeval.tasks import own, tables, task_file
from lexeval.tasks.examples import NONE, Data, Kind, Label, Scheme, Split
from lexeval.tasks.label_set import LabelsLike, read_labels
from lexeval.tasks.layout import FileOptions

__all__ = ["NONE", "Data", "Label", "RowSource", "Task"]

ZERO_SHOT = "zero-shot"


class RowSource(Protocol):
    """Finds a task's rows."""

    def load(self, task: Scheme, split: str, data: Data) -> Split:
        """Read one split; raise `DataError` if it is not available."""


@dataclass(frozen=True)
class _FromFile(FileOptions):
    path: str | PathLike[str]


@dataclass(frozen=True)
class _FromPandas(FileOptions):
    frame: Any
    name: str = field(default="own", kw_only=True)


@dataclass(frozen=True)
class _FromDataset(FileOptions):
    dataset: Any
    name: str = field(default="own", kw_only=True)


@dataclass(frozen=True, slots=True)
class Task(Scheme):
    """A classification task."""

    source: RowSource | None = field(default=None, repr=False, compare=False)
    template: str = field(default="", repr=False)
    """The source of the task's own template, if it has one. It is used as the `basic` template."""
    balanced: bool = False
    """Whether the task's own metric is balanced accuracy."""
    category: str = ""
    """The kind of legal reasoning that LegalBench files it under."""
    templates: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    """The sources of the task's other templates, by name."""

    @staticmethod
    @takes(_FromFile)
    def from_file(options: _FromFile) -> Task:
        """Read your own task from a CSV, TSV, xlsx, JSON, JSON Lines, parquet or TOML file.

        The keyword options say how to read it. For example, `text_column` and `label_column` name its columns.
        """
        file = Path(options.path).expanduser()
        if file.suffix.lower() == ".toml":
            spec = task_file.read(file, options.to(FileOptions))
        else:
            spec = task_file.TaskFile(file.stem, file, options.to(FileOptions))
        layout = resolve_task_labels(spec.layout)
        scheme, source = own.read(own.read_sheet(spec.data, layout), spec.name, layout)
        return Task.of(scheme, replace(source, train_data=spec.train_data), spec.template)

    @staticmethod
    @takes(_FromPandas)
    def from_pandas(options: _FromPandas) -> Task:
        """Your own task, from a `pandas.DataFrame`."""
        layout = resolve_task_labels(options.to(FileOptions))
        return Task.of(*own.read(tables.from_pandas(options.frame), options.name, layout))

    @staticmethod
    @takes(_FromDataset)
    def from_dataset(options: _FromDataset) -> Task:
        """Your own task, from one split of a `datasets.Dataset`."""
        table = tables.from_dataset(options.dataset, "the data set")
        return Task.of(*own.read(table, options.name, resolve_task_labels(options.to(FileOptions))))

    @staticmethod
    def of(scheme: Scheme, source: RowSource, template: str = "") -> Task:
        """The task with these labels and rows."""
        return Task(scheme.name, scheme.title, scheme.kind, scheme.labels, source, template)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a task made from a file as a small TOML file that can be shared and rerun."""
        source = self.source
        if not isinstance(source, own.UserData) or source.path is None:
            raise InputError(
                "only a task read from a file can be saved. Write its rows to a file, and use Task.from_file."
            )
        labels = None if self.kind == "choice" else {label.name: label.description for label in self.labels}
        layout = source.layout.updated(labels=labels, multi_label=self.kind == "multi" if labels else None)
        spec = task_file.TaskFile(self.name, source.path, layout, source.train_data, self.template)
        task_file.write(spec, Path(path).expanduser())

    def load(self, split: str = "test", data: Data = None) -> Split:
        """Read every row of a split."""
        if self.source is None:
            raise DataError(f"the task {self.name!r} holds labels but no rows. Load it again from its file.")
        return self.source.load(self, split, data)

    def form(self, template: str) -> str:
        """Return `zero-shot` or `few-shot` for a template of a LegalBench task, and an empty string for any other."""
        if ZERO_SHOT not in self.templates or template not in ("basic", ZERO_SHOT):
            return ""
        return ZERO_SHOT if template == ZERO_SHOT or self.template == self.templates[ZERO_SHOT] else "few-shot"


def task_given_as_labels(labels: LabelsLike | None) -> Scheme | None:
    """If `labels` is a task or a task file, return that task. A task file that lists its labels needs no rows."""
    if not isinstance(labels, str | PathLike) or Path(labels).suffix.lower() != ".toml":
        return labels if isinstance(labels, Scheme) else None
    spec = task_file.read(Path(labels).expanduser(), FileOptions())
    if spec.layout.labels is None or spec.data.is_file():
        return Task.from_file(labels)
    kind: Kind = "multi" if spec.layout.multi_label else "single"
    return Task(spec.name, spec.name, kind, read_labels(spec.layout.labels), template=spec.template)


def resolve_task_labels(layout: FileOptions) -> FileOptions:
    """If the layout's `labels` name a task, replace them by that task's labels, and take its kind too."""
    task = task_given_as_labels(layout.labels)
    if task is None:
        return layout
    if task.kind == "choice":
        raise InputError(
            f"{task.name} cannot be used for --labels, because each of its rows has its own choices. List the labels "
            "instead."
        )
    multi = task.kind == "multi" if layout.multi_label is None else layout.multi_label
    return layout.updated(labels=task.labels, multi_label=multi)
