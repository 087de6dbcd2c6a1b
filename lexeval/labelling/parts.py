"""Divide a corpus into parts for the engine. Each part is a run of its own, so memory does not grow with the corpus."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from lexeval.classification.experiments import workload_on
from lexeval.classification.run import ClassificationRun
from lexeval.classification.selection import Selection
from lexeval.engine.experiment import Experiment
from lexeval.engine.parts import Part, PartedWorkload
from lexeval.engine.workload import Workload
from lexeval.labelling.corpus import Corpus
from lexeval.labelling.like import Like
from lexeval.results.record import GroupRecord, Record
from lexeval.tasks import Example, Split
from lexeval.tasks.tables import SheetRow

ROWS = 5_000
CHARACTERS = 20_000_000
"""A part ends when it reaches either of these sizes."""


@dataclass(frozen=True, slots=True)
class Portion:
    """The rows of one part, in the corpus's order. A row has an example if it has a text."""

    name: str
    rows: Sequence[tuple[SheetRow, Example | None]]

    @property
    def examples(self) -> list[Example]:
        return [example for _, example in self.rows if example]


Receiver = Callable[[Portion, ClassificationRun | None], None]
"""Is given each portion with its run, or with None if it was not reached."""


def portions_of(like: Like, corpus: Corpus) -> Iterator[Portion]:
    """Read the corpus one part at a time. With `--batch` there is one part, because its answers come only later."""
    rows: list[tuple[SheetRow, Example | None]] = []
    number = 1
    texts = characters = 0
    for row, example in corpus.rows:
        if example and (texts >= ROWS or characters >= CHARACTERS) and not like.options.batch:
            yield Portion(f"part-{number:04}", rows)
            rows = []
            number += 1
            texts = characters = 0
        rows.append((row, example))
        if example:
            texts += 1
            characters += len(example.text)
    yield Portion(f"part-{number:04}", rows)


def needs_parts(like: Like, corpus: Corpus) -> bool:
    """Whether the corpus is too large for one run."""
    return len(list(islice(portions_of(like, corpus), 2))) > 1


def labelling_workload(like: Like, corpus: Corpus, receive: Receiver) -> Workload[ClassificationRun]:
    """The work of labelling a corpus. If it is in parts, `receive` is given each part's run as it ends."""
    first = _experiment(like, corpus, next(portions_of(like, corpus)))
    stem = "-".join(filter(None, ["classify", corpus.name, first.models["main"].model.name]))
    names = [portion.name for portion in portions_of(like, corpus)]
    if len(names) == 1:
        return Workload([first], like.options, stem)
    like.options.refuse("pilot", why=f"more than {ROWS:,} rows are asked in parts", fix="Price an `eval` first.")

    def read(folder: Path, record: Record) -> ClassificationRun:
        return ClassificationRun.read(folder, record.updated(matcher=like.options.matcher))

    def build(portion: Portion) -> Experiment[ClassificationRun]:
        experiment = _experiment(like, corpus, portion)
        if portion.name != names[0]:  # The first part answers the training rows for all of them.
            experiment = replace(experiment, training=None)
        # The parts share one trained baseline, so its weights belong in the folder above them.
        return replace(experiment, opened=lambda folder: experiment.opened(folder.parent))

    def parts() -> Iterator[Part[ClassificationRun]]:
        for portion in portions_of(like, corpus):
            examples = portion.examples
            yield Part(
                name=portion.name,
                label=f"rows {examples[0].id + 1:,}+ of {corpus.rows.rows:,}",
                size=len(examples),
                build=partial(build, portion),
                read=read,
                receive=partial(receive, portion),
            )

    group = GroupRecord(suite="classify", settings=first.record.settings, runs=names)
    return PartedWorkload([first], like.options, stem, group, parts=parts)


def _selection(like: Like, corpus: Corpus, portion: Portion) -> Selection:
    examples = portion.examples
    split = Split(examples, corpus.rows.head.origin, corpus.rows.revision)
    selection = Selection.of(like.task, split, examples, "test")
    return replace(selection, data=selection.data.updated(unlabelled=True, paper_rows=None), pool=like.pool)


def _experiment(like: Like, corpus: Corpus, portion: Portion) -> Experiment[ClassificationRun]:
    (experiment,) = workload_on([_selection(like, corpus, portion)], like.roles, like.options).experiments
    like.check(experiment.record)
    return replace(experiment, files={})
