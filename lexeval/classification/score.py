"""Score existing answers: those of a stored run, or those in a file."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from lexeval.classification.options import RowOptions, ScoreOptions
from lexeval.classification.run import ClassificationRun
from lexeval.classification.run_set import RunSet
from lexeval.classification.scorer import Reader
from lexeval.classification.selection import Selection, select
from lexeval.engine import folder as folders
from lexeval.engine.experiment import Experiment, PricedModel
from lexeval.engine.stops import warn_if_stopped
from lexeval.engine.workload import Workload
from lexeval.errors import InputError
from lexeval.models.access import RequestOptions
from lexeval.models.session import lock_folder
from lexeval.options import takes
from lexeval.results.answers import CHANCES
from lexeval.results.gold import gold_record
from lexeval.results.loading import load_run
from lexeval.results.marks import READER
from lexeval.results.pairing import partners, regold
from lexeval.results.record import FORMAT, GoldRecord, GroupRecord, JudgeRecord, Record, read_record
from lexeval.results.rows import Output
from lexeval.results.trust import has_confidences
from lexeval.tasks import Task, get_task
from lexeval.tasks.layout import FileOptions
from lexeval.tasks.own import UserData
from lexeval.tasks.provenance import bias_warning
from lexeval.tasks.ready_made import read_answer_file
from lexeval.tasks.selection import label_counts

Scored = TypeVar("Scored", ClassificationRun, RunSet)


@takes(ScoreOptions)
def score(options: ScoreOptions) -> ClassificationRun | Any:
    """Score the answers in a run's folder again, or those in a file with `prediction` and `answer` columns.

    If the task is a file of your own, or `data` is given, a run is rescored against the current labels there.
    """
    return warn_if_stopped(rescored(options))


def rescored(options: ScoreOptions) -> ClassificationRun | RunSet:
    """Do the work of `score`. If the reader model stopped early, the caller has to report that."""
    scored = _scored(Path(options.answers).expanduser(), options)
    if options.target_accuracy is None:
        return scored
    if isinstance(scored, RunSet):
        scored.runs = [with_target_accuracy(run, options.target_accuracy) for run in scored.runs]
        for run in scored.runs:
            _save_target(run)
        return scored
    run = with_target_accuracy(scored, options.target_accuracy)
    _save_target(run)
    return run


def _save_target(run: ClassificationRun) -> None:
    """Keep the target and where the gold is, so that `report` and `classify --like` find the same threshold."""
    if run.folder is None:
        return
    with lock_folder(run.folder):
        stored = read_record(run.folder)
        assert isinstance(stored, Record)
        gold = run.record.lineage.gold
        if gold is not None and gold != stored.lineage.gold:
            # The count of removed rows is left out, as they may be put back.
            is_stored = run.record.data.revision == stored.data.revision
            stored = stored.updated(lineage=stored.lineage.updated(gold=gold.updated(is_stored=is_stored, removed=0)))
        stored.updated(target_accuracy=run.record.target_accuracy).write(run.folder)


def with_target_accuracy(run: ClassificationRun, target: float | None) -> ClassificationRun:
    """The run with a threshold for this accuracy, if one is given."""
    if target is None:
        return run
    if not has_confidences(run):
        raise InputError(
            f"{run.name} has no confidences to set a threshold on. Evaluate with --confidence. For a file of "
            "answers, add a column named 'confidence'."
        )
    return replace(run, record=run.record.updated(target_accuracy=target))


def _scored(path: Path, options: ScoreOptions) -> ClassificationRun | RunSet:
    if not path.is_dir():
        return _read_by_model(_of_file(path, options), options)
    options.refuse("out", "name", why="a run already has a folder and a name")
    scored = load_run(path, matcher=options.matcher)
    if read_record(path).suite == "study":
        raise InputError(
            f"{path} is a study. To read it, use `lexeval report` without --task. To score it on corrected labels, "
            "run the study again; saved answers are not paid for twice."
        )
    if not isinstance(scored, ClassificationRun | RunSet):
        raise InputError(f"{path} is not a run of a classification task. Use `lexeval report` to read it.")
    typed = options.task.name if isinstance(options.task, Task) else str(options.task)
    names = {typed, typed.lower(), typed.lower().replace("-", "_")}
    own_task = _own_task(options)
    if isinstance(scored, RunSet) and read_record(path).settings["task"] in names:
        options.refuse(
            "data", why="a set of runs can be rescored only against its stored labels", fix="Name one of its tasks."
        )
        return _read_by_model(scored, options)
    runs = {run.task.name: run for run in (scored.runs if isinstance(scored, RunSet) else [scored])}
    run = next((runs[name] for name in names & runs.keys()), scored if own_task or "all" in names else None)
    if not isinstance(run, ClassificationRun):
        raise InputError(f"{path} is a run of {', '.join(runs)}, not of {typed}. Give the run's own task instead.")
    run = _read_by_model(run, options)
    if not own_task and not options.data:
        return run
    return _with_current_gold(run, own_task or get_task(run.task.name, data=options.data), options)


def _own_task(options: ScoreOptions) -> Task | None:
    if not isinstance(options.task, Task) and not (Path(options.task).suffix or Path(options.task).is_file()):
        return None
    task = get_task(options.task, **options.to(FileOptions).given)
    return task if isinstance(task.source, UserData) else None


def _with_current_gold(run: ClassificationRun, task: Task, options: ScoreOptions) -> ClassificationRun:
    split = None if isinstance(task.source, UserData) else run.record.data.split
    current = select(task, options.to(RowOptions, split=split, n="all"))
    record, rows = current.record(run.name, {}), current.rows()
    gold = gold_record(task, options.task, options.to(FileOptions), options.data)
    if record.data.revision == run.record.data.revision and task.columns == run.task.columns:
        # Confirming the labels of an audit changes none of them, but does change how the rows were chosen.
        drawn = {row.id: row.provenance for row in rows}
        same = [replace(row, provenance=drawn.get(row.id, row.provenance)) for row in run.rows]
        return _with_gold(replace(run, rows=same), gold or run.record.lineage.gold, [])
    pairs = partners(run.record, run.rows, record, rows)
    if not pairs or task.kind != run.task.kind:
        raise InputError(
            f"{run.folder} is a run of {run.task.name}, not of {current.data.origin}. "
            "Give the task and the data that the run was made with."
        )
    moved, changes = regold(run, record, rows, pairs)
    notes = [f"Scored against the current labels of {current.data.origin}: {changes}."] if changes else []
    if gone := run.n - len(pairs):
        notes.append(f"{gone:,} of the run's {run.n:,} documents are not in {current.data.origin}, and are left out.")
    data = moved.record.data.updated(origin=current.data.origin, rows=current.data.rows)
    removed = {row.fingerprint for row in run.rows} - {row.fingerprint for row in rows}
    gold = (gold or GoldRecord()).updated(removed=len(removed))
    return _with_gold(replace(moved, record=moved.record.updated(data=data)), gold, notes)


def _with_gold(run: ClassificationRun, gold: GoldRecord | None, notes: list[str]) -> ClassificationRun:
    """The run with a record of where its gold is now, and with a warning if that gold biases its score."""
    notes = [*run.record.notes, *notes]
    bias = bias_warning(row.provenance for row in run.rows)
    if bias and bias not in notes:
        notes.append(bias)
    return replace(run, record=run.record.updated(lineage=run.record.lineage.updated(gold=gold), notes=notes))


def _of_file(path: Path, options: ScoreOptions) -> ClassificationRun:
    task = get_task(options.task, data=options.data, **options.to(FileOptions).given)
    file = read_answer_file(task, path)
    counts = label_counts(task, options.data or path, options.train_data) if task.source else None
    selection = Selection.of(task, file.split, file.split.examples, None, counts=counts)
    settings = {"answers": file.split.revision}
    record = selection.record(options.name or path.stem, settings, method="given", matcher=options.matcher)
    outputs: list[Output | None] = []
    for text, confidence, chances in zip(file.answers, file.confidences, file.chances, strict=True):
        if text is None:
            outputs.append(Output("", "null"))
        else:
            details = {} if chances is None else {CHANCES: chances}
            outputs.append(Output(text, confidence=confidence, details=details))
    run = with_target_accuracy(ClassificationRun(record, selection.rows(), [outputs]), options.target_accuracy)
    if not (options.out or options.reader):
        return run
    return folders.save(run, folders.place(options.out, f"{task.name}-{path.stem}", settings))


def _read_by_model(scored: Scored, options: ScoreOptions) -> Scored:
    """Have the `--reader` model read the doubtful answers of a stored run or set. Its replies are saved there."""
    if options.reader is None:
        return scored
    _, reader = PricedModel.all([], options, judge=options.reader, judge_price=options.reader_price, part=READER)
    assert reader and scored.folder
    experiments = []
    for run in scored.runs if isinstance(scored, RunSet) else [scored]:
        experiment = Experiment(
            record=run.record.updated(format=FORMAT, judge=JudgeRecord(name=reader.model.name)),
            examples=run.rows,
            rows=run.rows,
            order=range(run.n),
            solver=None,
            models={READER: reader},
            sampling=RequestOptions(),
            result=ClassificationRun,
            judge=Reader(run.task, 0),
            place=run.folder.name if run.folder else "",
        )
        experiments.append(experiment)
    group = read_record(scored.folder).updated(format=FORMAT)
    workload = Workload(
        experiments, options.updated(out=scored.folder), READER, group if isinstance(group, GroupRecord) else None
    )
    done = workload.run()
    if isinstance(scored, RunSet):
        return RunSet(done.runs, done.folder, done.stopped, scored.skipped)
    return done.runs[0]
