"""`run.json`: what a run is, and all that decides its requests."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, field_validator

from lexeval._support.files import write_text
from lexeval._support.local_paths import map_strings, without_folders
from lexeval.errors import DataError
from lexeval.models.ledger import Spend
from lexeval.models.prices import UNPRICED, Price
from lexeval.models.resolve import is_baseline
from lexeval.results import migration, record_paths
from lexeval.tasks import Label, Task
from lexeval.tasks.selection import LabelCounts

T = TypeVar("T")
FORMAT = 2
RECORD = "run.json"
Shown = Annotated[str, AfterValidator(without_folders)]
"""A text that reports show. It names files without their local folders."""


def now() -> str:
    """The time, as a record has it."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Stored(BaseModel):
    """A part of a record."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    def updated(self, **changes: Any) -> Self:
        """A copy with these changes."""
        return self.model_copy(update=changes)


class TaskRecord(Stored):
    """A task as it was when the run was made. The kind `credit` has no labels: each row earns from 0 to 1."""

    name: str
    title: str
    kind: Literal["single", "multi", "choice", "credit"]
    balanced: bool = False
    category: str = ""
    labels: tuple[Label, ...] = ()

    @classmethod
    def of(cls, task: Task) -> TaskRecord:
        """The record of a task."""
        return cls(**{name: getattr(task, name) for name in cls.model_fields})

    def task(self) -> Task:
        """The task, without its rows."""
        kind = "choice" if self.kind == "credit" else self.kind
        return Task(self.name, self.title, kind, self.labels, balanced=self.balanced, category=self.category)


class DataRecord(Stored):
    """Which `row_ids` of a split of `rows` were drawn. `paper_rows` is None unless the task is one of LexGLUE's."""

    origin: Shown = ""
    revision: str = ""
    split: str | None = None
    rows: int
    row_ids: list[int]
    is_sample: bool = False
    paper_rows: bool | None = None
    unlabelled: bool = False


class TemplateRecord(Stored):
    """A template as it was used."""

    name: Shown
    source: str
    form: str = ""
    """For LegalBench, `few-shot` or `zero-shot`."""


class JudgeRecord(Stored):
    """Who gives verdicts on the answers, and on which: the `unclear` ones, or `all`."""

    name: str
    scope: str = "unclear"


class AskedLabels(Stored):
    """The labels that the model was offered, where they have changed since, and the column that each now is."""

    task: TaskRecord
    columns: tuple[int | None, ...]


class GoldRecord(Stored):
    """Where a run's gold is, and how it is read, so that a guarantee can follow later edits to it."""

    file: str = ""
    """Empty where the gold was in memory."""
    text_column: str | None = None
    label_column: str | None = None
    labels: list[str] | None = None
    multi_label: bool | None = None
    corrections: list[str] = []
    is_stored: bool = True
    """Whether the run's rows hold this gold as it then was. They do not once `score` has named another."""
    removed: int = 0
    """How many evaluated texts were left out, because the gold no longer has them."""
    copies: list[list[str]] = Field(default=[], exclude=True)
    """If the run was moved or copied: for each file, where it was and where the same relative path now leads."""


class Lineage(Stored):
    """What `classify --like` needs beside the settings."""

    models: dict[str, tuple[str, str]] = {}
    """For each role, the model as the user named it, and a digest of all that identifies it."""
    priced: list[str] = []
    """The roles whose models were given a price. A run's `price` is only that of its main model."""
    text_column: str | None = None
    template: str = ""
    """The task's own, which a model that ranks is given."""
    data: str | None = None
    train_data: str | list[str] | None = None
    gold: GoldRecord | None = None
    typed: list[str] = []
    """For a run that has no `gold`, its data and its sheets of corrections as the user typed them."""
    learned: list[str] = []
    """The fingerprints of the rows of a random sample that were trained on or shown, and so cannot test the model."""
    picked: list[str] = []
    """The fingerprints of the rows that were only for training. A sample is scored without them."""


class Served(Stored):
    """The models as the server named them, and the parameters that were really sent."""

    models: list[str] = []
    parameters: list[dict[str, Any]] = []


class Head(Stored):
    """What every folder's record has. A folder resumes only with the same `settings`."""

    format: int = FORMAT
    suite: str
    settings: dict[str, Any]
    fresh: bool = False
    """Whether its answers could not come from the cache."""
    complete: bool = False
    created: str = Field(default_factory=now)
    versions: dict[str, str] = {}
    earlier: list[dict[str, Any]] = []
    """Prices and versions that changed between resumes."""
    paths: str = ""
    """The key to the record's full paths, which are kept only in the cache folder of the user who made it."""

    def write(self, folder: Path) -> None:
        """Write `run.json`."""
        stored = record_paths.for_storing(self.model_dump(mode="json"), folder)
        write_text(folder / RECORD, json.dumps(stored, indent=1) + "\n")


class ArmRecord(Stored):
    """One arm of a study on one task, whose run is in the folder `place`."""

    name: str
    model: Shown
    task: str
    place: str
    dropped_at: int | None = None
    """The rows of each task after which a race dropped it."""


class StudyRecord(Stored):
    """A study's arms, and what it is to decide. Without a `metric`, each task has its main one."""

    arms: list[ArmRecord]
    metric: str | None = None
    race: bool = False
    at_least: float | None = None
    margin: float | None = None

    def by_task(self, runs: Mapping[str, T]) -> dict[str, dict[str, T]]:
        """Regroup runs that are keyed by their folder's name: first by task, then by the arm's name."""
        by_task: dict[str, dict[str, T]] = {}
        for arm in self.arms:
            if arm.place in runs:
                by_task.setdefault(arm.task, {})[arm.name] = runs[arm.place]
        return by_task


class GroupRecord(Head):
    """A folder of run folders. `skipped` has the tasks that cannot be scored, each with the reason."""

    runs: list[str]
    skipped: dict[str, Shown] = {}
    study: StudyRecord | None = None


class Record(Head):
    """One run. Its answers were `generated`, `ranked`, `trained`, or `given` in a file."""

    name: Shown
    method: Literal["generated", "ranked", "trained", "given"] = "generated"
    matcher: str = "strict"
    metric: str | None = None
    """The metric that a study ranks its arms by, if it is not the task's main metric."""
    task: TaskRecord
    asked: AskedLabels | None = None
    data: DataRecord
    label_counts: LabelCounts | None = None
    template: TemplateRecord | None = None
    tokenizer: str | None = None
    judge: JudgeRecord | None = None
    lineage: Lineage = Lineage()
    target_accuracy: float | None = None
    training: dict[str, Any] | None = None
    notes: list[Shown] = []
    """Warnings to show beside its score."""
    files: dict[str, str] = {}
    """The digest of each further file that the suite wrote in the folder."""
    price: Price | None = None
    batch: bool = False
    served: Served | None = None
    budget: float | None = None
    spend: Spend | None = None

    @field_validator("label_counts")
    @classmethod
    def _counts_without_folders(cls, counts: LabelCounts | None) -> LabelCounts | None:
        return counts and replace(counts, origin=without_folders(counts.origin))

    @field_validator("training")
    @classmethod
    def _training_without_folders(cls, training: Any) -> Any:
        return map_strings(without_folders, training)

    def updated(self, **changes: Any) -> Self:
        """A copy with these changes. It is not validated, so local folders are removed from its texts here."""
        for name in changes.keys() & {"name", "notes", "training"}:
            changes[name] = map_strings(without_folders, changes[name])
        return super().updated(**changes)

    @property
    def starts_with_baseline(self) -> bool:
        """Whether a baseline gives the first answer to every row, alone or in a cascade."""
        first_model, _ = self.lineage.models.get("main", ("", ""))
        return self.method == "trained" or is_baseline(first_model)

    @property
    def is_unpriced(self) -> bool:
        """Whether a user's function or object gave answers and has no price, so that the run's cost is unknown."""
        if self.price is None or self.price.origin.startswith("given") or self.method == "trained":
            return False
        # A function has no name in the lineage. Older runs stored it as free, and do not say which roles have a price.
        unnamed = {role for role, (name, _) in self.lineage.models.items() if not name} - set(self.lineage.priced)
        if "main" in unnamed:
            return self.price.is_free
        return self.price == UNPRICED or bool(unnamed)

    @property
    def repeats(self) -> int:
        return int(self.settings.get("repeats", 1))


def read_record(folder: Path) -> Record | GroupRecord:
    """Read `run.json`, of any released format."""
    path = folder / RECORD
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise DataError(
                f"{folder} has format {stored['format']}, and this lexeval reads {FORMAT}. Upgrade lexeval."
            )
        stored = migration.record(stored, folder) if stored["format"] == 1 else stored
        return (GroupRecord if "runs" in stored else Record).model_validate(record_paths.as_read(stored, folder))
    except OSError as error:
        if not path.is_file():
            raise DataError(f"{folder} is not a run folder: it has no {RECORD}. Check the path.") from None
        raise DataError(
            f"cannot read {error.filename}: {error.strerror}. Restore it, or choose another --out."
        ) from None
    except DataError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        part = f" at {'.'.join(map(str, error.errors()[0]['loc']))!r}" if isinstance(error, ValidationError) else ""
        raise DataError(
            f"{path} is damaged{part}. Delete it and run the same command again; nothing is paid for twice."
        ) from None
