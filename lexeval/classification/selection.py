"""The rows of a run, and what it records of them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any

from lexeval.classification.options import RowOptions
from lexeval.errors import InputError
from lexeval.options import flag_name
from lexeval.results.migration import fingerprint
from lexeval.results.record import DataRecord, Record, TaskRecord
from lexeval.results.rows import Row
from lexeval.scoring.published import has_paper_gold
from lexeval.tasks import Example, Split, Task, TaskGroup, expand, get_task
from lexeval.tasks.examples import each_file
from lexeval.tasks.layout import FileOptions
from lexeval.tasks.lexglue import LexGlue
from lexeval.tasks.provenance import bias_warning
from lexeval.tasks.ready_made import read_prompts
from lexeval.tasks.selection import LabelCounts, draw, label_counts, pick

SUITE = "classification"


@dataclass(frozen=True, slots=True)
class Selection:
    """The evaluated rows of a task, and the `pool` for their demonstrations."""

    task: Task
    examples: Sequence[Example]
    data: DataRecord
    counts: LabelCounts | None = None
    pool: Split | None = None
    notes: Sequence[str] = ()

    @classmethod
    def of(cls, task: Task, split: Split, examples: Sequence[Example], name: str | None, **more: Any) -> Selection:
        """These rows of a split. `name` is None for a file of ready-made prompts or answers."""
        source = task.source
        ids = [example.id for example in examples]
        is_paper = None
        if isinstance(source, LexGlue):
            whole_test = name == "test" and len(split.examples) == source.test_size
            same_ids = whole_test and set(ids) == {example.id for example in pick(split.examples, 1000, 42)}
            is_paper = same_ids or has_paper_gold(task.name, (example.gold for example in examples))
        origin: dict[str, Any] = {"origin": split.origin, "revision": split.revision, "is_sample": split.is_sample}
        data = DataRecord(**origin, split=name, rows=len(split.examples), row_ids=ids, paper_rows=is_paper)
        return cls(task, examples, data, **more)

    def rows(self) -> list[Row]:
        """Rows that show their documents in place of prompts."""
        return [_row_of(example) for example in self.examples]

    def record(self, name: str, settings: dict[str, Any], **more: Any) -> Record:
        """The record of a run on these rows."""
        about = {"task": TaskRecord.of(self.task), "data": self.data, "label_counts": self.counts}
        return Record(suite=SUITE, name=name, settings=settings, **{"notes": list(self.notes), **about, **more})


def _row_of(example: Example) -> Row:
    parts = (example.quoted or example.text, *example.choices, *example.parts)
    identity = fingerprint(*(part.casefold() for part in parts)) if example.text else ""
    return Row(
        example.id,
        example.fingerprint if example.text else "",
        example.gold,
        example.choices,
        prompt=example.text,
        span=span_of(example),
        fields=example.fields,
        identity=identity,
        provenance=example.provenance,
        number=example.number,
    )


def span_of(example: Example) -> tuple[int, int]:
    """Where the document is in an example's text, which may be a whole prompt."""
    start = example.text.index(example.quoted)
    return start, start + len(example.quoted or example.text)


def tasks_of(options: RowOptions) -> tuple[Sequence[Task], TaskGroup | None]:
    """The tasks that the options name, and their group if they are one."""
    layout = options.to(FileOptions).given
    if not (group := expand(options.task, options.data, options.split)):
        return [get_task(options.task, data=options.data, **layout)], None
    options.refuse("prompts", *layout, why=f"{group.name} is several tasks", fix="Name one task.")
    for name in ("data", "train_data"):
        if any(Path(path).expanduser().is_file() for path in each_file(getattr(options, name))):
            raise InputError(f"one file cannot hold every task. Pass {flag_name(name)} a folder, or name one task.")
    return group.tasks, group


def select(task: Task, options: RowOptions, *, pool: int = 0, prompts: str | PathLike[str] | None = None) -> Selection:
    """Read the rows, and draw those to evaluate, with a pool for so many demonstrations."""
    data = options.data
    train_data = options.train_data
    size = options.size
    if prompts:
        split = read_prompts(task, prompts)
        examples = pick(split.examples, size if size and size < len(split.examples) else None, options.seed)
        return Selection.of(task, split, examples, None, counts=label_counts(task, prompts, train_data))
    drawn = draw(task, split=options.split, data=data, train_data=train_data, n=size, seed=options.seed, pool=pool)
    notes = [drawn.note, bias_warning(example.provenance for example in drawn.examples)]
    more = {"counts": label_counts(task, data, train_data), "pool": drawn.pool, "notes": list(filter(None, notes))}
    return Selection.of(task, drawn.split, drawn.examples, drawn.name, **more)


def digest(texts: Iterable[str]) -> str:
    """A short hash of texts."""
    total = sha256()
    for text in texts:
        total.update(text.encode(errors="replace") + b"\0")
    return total.hexdigest()[:16]
