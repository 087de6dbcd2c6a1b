"""A run on the gold labels that the user's file has now, which may have been edited since the run."""

from __future__ import annotations

import filecmp
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexeval._support.local_paths import ELSEWHERE, without_folders
from lexeval.errors import InputError
from lexeval.results.migration import fingerprint
from lexeval.results.record import GoldRecord
from lexeval.results.rows import Row
from lexeval.tasks import Data, Example, Task
from lexeval.tasks.examples import each_file
from lexeval.tasks.layout import FileOptions
from lexeval.tasks.own import UserData
from lexeval.tasks.reviewed import KEY
from lexeval.tasks.tables import READERS, read_table

if TYPE_CHECKING:
    from lexeval.results.run import Run

_EVALUATE_AGAIN = "Evaluate again with a new --out. Cached answers cost nothing."


@dataclass(frozen=True, slots=True)
class CurrentGold:
    """What is known of a run's gold now.

    Attributes:
        run: The run with the current labels.
        note: What changed.
        problem: Why the current labels are not known, and what to do.
        labelled: The names of the labels of every text in the file, evaluated or not, by the text's digest.
    """

    run: Run
    note: str = ""
    problem: str = ""
    labelled: Mapping[str, Collection[str]] = field(default_factory=dict)


def gold_record(task: Task, named: Any, layout: FileOptions, data: Data = None) -> GoldRecord | None:
    """How to read a task's labels again. None unless they are from a file of the user's.

    Args:
        task: The task as it was read.
        named: What the user called the task. A task file is read again itself, as it may come to name other files.
        layout: The options that were given with a task file.
        data: Another file that was evaluated in place of the task's own.
    """
    source = task.source
    if not isinstance(source, UserData) or source.path is None:
        return None
    file = source.path
    if data is not None:
        file, layout = Path(data), source.layout.updated(labels=task.labels, corrections=None)
    elif isinstance(named, str | PathLike) and Path(named).suffix.lower() == ".toml":
        file = Path(named)
    else:
        layout = source.layout
    labels = None
    if layout.labels is not None and task.kind != "choice":
        labels = [label.name for label in task.labels]
    return GoldRecord(
        file=_absolute(file),
        text_column=layout.text_column,
        label_column=layout.label_column,
        labels=labels,
        multi_label=layout.multi_label,
        corrections=[_absolute(path) for path in each_file(layout.corrections)],
    )


def current_gold(run: Run) -> CurrentGold:
    """Read the run's labelled file again. If the file is gone, the labels that the run stored are the latest known."""
    gold = run.record.lineage.gold or _gold_of_an_earlier_version(run)
    if gold is None:
        return CurrentGold(run)
    if gold.removed:
        return CurrentGold(run, problem=_removed(gold.removed, run.record.data.origin))

    file = _locate(gold.file, run)
    score_again = "Name the labelled file with `lexeval score FILE RUN --target-accuracy SHARE`."
    for original, copy in gold.copies:
        if Path(original).is_file() and Path(copy).is_file() and not filecmp.cmp(original, copy, shallow=False):
            problem = (
                f"The run was moved, and {Path(copy).name} at its new place differs from the one it was made with."
            )
            return CurrentGold(run, problem=f"{problem} {score_again}")
    if file is not None:
        options = gold.model_dump(include={"text_column", "label_column", "labels", "multi_label"})
        corrections = [_locate(path, run) or path for path in gold.corrections]
        try:
            task = Task.from_file(file, corrections=corrections or None, **options)
        except InputError as error:
            return CurrentGold(
                run, problem=f"The current labels cannot be read: {without_folders(str(error))} {score_again}"
            )
        evaluated = {row.fingerprint for row in run.rows}
        if any(example.fingerprint in evaluated for example in task.load().examples):  # else it is another file
            return _relabelled(run, task, file.name)

    if not gold.is_stored:
        return CurrentGold(
            run, problem=f"The labels that the run was last scored on are gone, or were moved. {score_again}"
        )
    if gold.file:
        name = Path(gold.file).name
        return CurrentGold(run, note=f"The rows are no longer in {name}, so the run's copy of their labels is used.")
    return CurrentGold(run)


def _relabelled(run: Run, task: Task, name: str) -> CurrentGold:
    copies: dict[str, list[Example]] = {}
    for example in task.load().examples:
        copies.setdefault(example.fingerprint, []).append(example)
    if removed := {row.fingerprint for row in run.rows} - copies.keys():
        return CurrentGold(run, problem=_removed(len(removed), name))
    if task.kind != run.task.kind:
        return CurrentGold(run, problem=f"{name} is now another kind of task. {_EVALUATE_AGAIN}")

    columns = {label.name: column for column, label in enumerate(run.task.labels)}
    rows: list[Row] = []
    for row in run.rows:
        same_text = copies[row.fingerprint]
        example = next((each for each in same_text if each.id == row.id), same_text[0])
        names = [task.labels[column].name for column in example.gold]
        if unknown := [label for label in names if label not in columns]:
            problem = f"{name} now has the label {unknown[0]!r}, which the model was not offered. Evaluate again."
            return CurrentGold(run, problem=problem)
        gold = tuple(sorted(columns[label] for label in names))
        rows.append(replace(row, gold=gold, provenance=example.provenance))

    labelled = {}
    if task.kind != "choice":
        labelled = {fingerprint(first.text.casefold()): task.names(first.gold) for first, *_ in copies.values()}
    if rows == list(run.rows):
        return CurrentGold(run, labelled=labelled)
    changed = sum(old.gold != new.gold for old, new in zip(run.rows, rows, strict=True))
    note = f"This uses the current labels of {name}, of which {changed:,} have changed since the run."
    return CurrentGold(replace(run, rows=rows, _marks={}), note if changed else "", labelled=labelled)


def _removed(count: int, name: str) -> str:
    return f"{count:,} evaluated text(s) are no longer in {name}, so their labels are unknown. {_EVALUATE_AGAIN}"


def _absolute(path: str | PathLike[str]) -> str:
    return str(Path(path).expanduser().resolve())


def _locate(path: str, run: Run) -> Path | None:
    """A file where it was or, if the whole project was moved, under the same name in a folder above the run."""
    if not path:
        return None
    places = [Path(path)]
    if run.folder:
        above = run.folder.resolve().parents[:3]
        relative = Path(path).name if Path(path).is_absolute() or path.startswith(ELSEWHERE) else path
        places += [folder / relative for folder in above]
    return next((place for place in places if place.is_file()), None)


def _gold_of_an_earlier_version(run: Run) -> GoldRecord | None:
    """Version 0.2.0 recorded the file only as the user typed it, and a sheet of corrections only in a note."""
    record = run.record
    typed, *sheets = record.lineage.typed or [""]
    if record.method == "given" or record.data.paper_rows is not None or Path(typed).suffix.lower() not in READERS:
        return None
    # Nor did it record how reviewed rows were chosen, so the run's own copy of those cannot stand in for the files.
    was_reviewed = bool(sheets) or any(KEY in name for name in run.rows[0].fields)
    not_found = GoldRecord(is_stored=False) if was_reviewed else None
    file = _locate(typed, run)
    if file is None:
        return not_found
    text_column = record.lineage.text_column or "text"
    try:
        table = read_table(file, [text_column])
    except InputError:
        return GoldRecord(file=str(file))  # reading it again reports the error
    # The rows kept every column but those of the text and the label.
    others = [name for name in table.columns if name not in run.rows[0].fields and name != table.find(text_column)]
    labels = None if record.task.kind == "choice" else [label.name for label in record.task.labels]
    return GoldRecord(
        file=str(file),
        text_column=record.lineage.text_column,
        label_column=others[0] if len(others) == 1 else None,
        labels=labels,
        multi_label=record.task.kind == "multi" or None,
        corrections=sheets,
        is_stored=not was_reviewed,
    )
