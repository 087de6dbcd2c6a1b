"""Where `classify` gets its labels, prompt and models: from an evaluated run, a task, or the options alone."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from lexeval.classification.confidence import ESCALATION
from lexeval.classification.experiments import roles_of
from lexeval.classification.lineage import read_pool, recall
from lexeval.classification.options import ESCALATE_BELOW, REASONING_TOKENS, ClassifyOptions
from lexeval.classification.run import ClassificationRun
from lexeval.classification.score import with_target_accuracy
from lexeval.classification.trained import for_task, from_run
from lexeval.engine.experiment import PricedModel
from lexeval.errors import InputError
from lexeval.models.resolve import BASELINE_PREFIX, is_local
from lexeval.options import flag_name
from lexeval.report.estimate import to_price
from lexeval.results.group import RunGroup
from lexeval.results.loading import one_run
from lexeval.results.marks import READER
from lexeval.results.record import Record
from lexeval.results.run import Run
from lexeval.tasks import LEXGLUE, Split, Task, get_task
from lexeval.tasks.examples import each_file
from lexeval.tasks.layout import FileOptions
from lexeval.tasks.own import UserData
from lexeval.tasks.selection import read_training, train_pool
from lexeval.tasks.task import task_given_as_labels
from lexeval.tasks.unlabelled import task_of
from lexeval.training.job import FineTuningOptions

_STORED_AS_OPTIONS = (
    "seed",
    "shots",
    "demos",
    "demo_tokens",
    "shared_prefix",
    "truncate",
    "structured",
    "cot",
    "context",
    "reasoning_effort",
    "system",
)
_MAY_DIFFER = {"task", "data", "n", "split", "repeats", "prompt texts", "device", "precision", "method"}
_MODELS = {
    "main": ("model", "price"),
    READER: ("reader", "reader_price"),
    ESCALATION: ("escalate_to", "escalation_price"),
}


@dataclass(frozen=True, slots=True)
class Like:
    """A task, and the options and models to ask with."""

    task: Task
    options: ClassifyOptions
    roles: list[dict[str, PricedModel]]
    pool: Split | None = None
    run: ClassificationRun | None = None
    text_column: str | None = None

    @property
    def target(self) -> float | None:
        """The accuracy to guarantee, if any."""
        return self.run.record.target_accuracy if self.run else self.options.target_accuracy

    @property
    def added_cascade(self) -> float | None:
        """The confidence below which rows are escalated, if that is done here and was not done in the run."""
        if self.run is None or self.options.escalate_to is None or "escalate_to" in self.run.record.settings:
            return None
        return ESCALATE_BELOW if self.options.escalate_below is None else self.options.escalate_below

    def check(self, record: Record) -> None:
        """Refuse settings that differ from the run's, because its scores would then say nothing about the answers."""
        if not self.run:
            return
        theirs, ours = json.loads(json.dumps([self.run.record.settings, record.settings]))
        may_be_added = {"confidence", "escalate_to", "escalate_below", "escalation_samples"} - theirs.keys()
        may_differ = _MAY_DIFFER | may_be_added
        if self.run.record.method == "trained":
            may_differ |= ours.keys() - theirs.keys()  # the prompt settings of an added cascade's second model
        if not theirs.get("shots"):
            may_differ.add("seed")  # it only chooses the demonstrations
        # These three options change other settings too, so they are the ones to report.
        for name in dict.fromkeys(["shots", "cot", "shared_prefix", *theirs, *ours]):
            if name in may_differ or ours.get(name) == theirs.get(name):
                continue
            if name == "server":
                raise InputError(
                    f"the run sent its requests to {theirs.get(name)}, but this command would send them to "
                    f"{ours.get(name)}. If you trust the run's server, give its address as --base-url, together with "
                    "its --api-key-env and --price."
                )
            both_measure_confidence = name == "confidence" and theirs.get(name) and ours.get(name)
            if both_measure_confidence and theirs[name]["samples"] != ours[name]["samples"]:
                raise _differs("samples", theirs[name]["samples"], ours[name]["samples"])
            raise _differs(name, theirs.get(name), ours.get(name))


def _differs(name: str, theirs: object, ours: object) -> InputError:
    """Return the error for an option whose value here is not the run's."""
    return InputError(
        f"the run had {flag_name(name)} {str(theirs)[:80]}, and this has {str(ours)[:80]}, so the run's scores would "
        "not apply. Use the run's value, or evaluate the new value first. --like also takes a task, which brings only "
        "its labels and template."
    )


def like_of(options: ClassifyOptions) -> Like:
    """Return the task, options and models that `--like` or `--labels` stands for."""
    like = options.like
    if isinstance(like, Run | RunGroup) or (isinstance(like, str | PathLike) and Path(like).expanduser().is_dir()):
        return _of_run(one_run(like), options)
    options.refuse_unused()
    if options.target_accuracy is not None and not options.corrections:
        raise InputError(
            "--target-accuracy needs labelled rows, to find the confidence above which answers need no review. "
            "Run `eval` with --target-accuracy, and pass its folder as --like. "
            "Or label a sample from `lexeval pick`, and pass it as --corrections."
        )
    if like is None and options.labels is None:
        like = next(iter(each_file(options.train_data)))  # the labelled rows bring their labels
    if isinstance(like, str | PathLike) and len(Path(like).parts) > 1 and not Path(like).expanduser().exists():
        raise InputError(f"there is no run or task file {like}. Check the path.")
    labels_task = task_given_as_labels(options.labels) if like is None else task_given_as_labels(like) or get_task(like)
    if isinstance(labels_task, Task) and options.multi_label is None:
        task = labels_task
    else:
        layout = options.to(FileOptions, labels=labels_task or options.labels)
        task = replace(task_of(layout, "classify"), source=UserData(Split((), "the texts", ""), layout))
    text_column = task.source.layout.text_column if isinstance(task.source, UserData) else None
    if options.shots and not (options.train_data or (task is labels_task and task.source)):
        raise InputError("--shots needs labelled rows to show. Add --train-data FILE.")
    pool = train_pool(task, None, options.train_data, ()) if options.shots else None
    models = to_price(options.model, options) if options.estimate else [options.model or "local"]
    roles = [for_task(each, task, (), options) for each in roles_of(models, options, options)]
    return Like(task, options, roles, pool, None, text_column)


def _of_run(source: Run, options: ClassifyOptions) -> Like:
    record = source.record
    if not isinstance(source, ClassificationRun):
        raise InputError(
            f"{source.name} on {record.task.title} is not a run of a classification task. Pass a run of `eval`."
        )
    if record.method == "given" or (record.method == "generated" and not record.template):
        raise InputError(f"{source.name} was scored on ready-made prompts or answers, so it has no template to reuse.")
    if record.asked:
        raise InputError(
            f"the labels have changed since {source.name} was run. Evaluate it again with the current labels."
        )
    task = record.task.task()
    target = options.target_accuracy or record.target_accuracy
    if options.corrections:  # a sample of the corpus needs no confidences from the run
        run = replace(source, record=record.updated(target_accuracy=target))
    else:
        run = with_target_accuracy(replace(source), options.target_accuracy)
    if record.starts_with_baseline:
        refused = ["seed", "train_rows", *vars(FineTuningOptions())]
        if options.escalate_to is None and not record.settings.get("shots"):
            refused.append("train_data")
        options.refuse(*refused, why="the run's baseline is already trained")
    if "learn" in record.settings:
        unused = ["train_rows"] if record.settings.get("shots") else ["train_rows", "train_data"]
        options.refuse(*unused, why="the run's small model is already trained")
    stored = _stored_options(run, options)
    _refuse_other_steps(record, stored, options)
    options = options.over(stored).updated(target_accuracy=None)
    if target and options.corrections and not record.settings.get("confidence"):
        options = options.updated(confidence=True)
    options.refuse_unused()
    pool = _pool(run, options) if options.shots else None
    fixed = record.settings.get("demonstrations")
    if pool and fixed:  # The run chose them to avoid its own rows, so choosing again could give others.
        pool = replace(pool, examples=[example for example in pool.examples if example.fingerprint in fixed])
    task = replace(task, template=_template(record, options))
    roles = from_run(_roles(record, options), task, record, run.folder)
    roles = for_task(roles, _reading_files(task, options), (), options)
    return Like(task, options, [roles], pool, run, record.lineage.text_column)


def _reading_files(task: Task, options: ClassifyOptions) -> Task:
    """Return a run's task, which has only its labels, with the means to read the rows of `--train-data`."""
    built_in = LEXGLUE.get(task.name)
    if built_in is not None and built_in.labels == task.labels:
        return replace(task, source=built_in.source)
    layout = options.to(FileOptions, labels=task)
    return replace(task, source=UserData(Split((), "the run", ""), layout))


def _refuse_other_steps(record: Record, stored: dict[str, Any], options: ClassifyOptions) -> None:
    """Refuse options that add or remove a step of the run, before any work is done for that step."""
    given = options.given
    for name in ("escalate_to", "reader"):
        if stored.get(name) and name in given and given[name] is None:
            raise _differs(name, stored[name], None)
    if given.get("learn", stored["learn"]) != stored["learn"]:
        raise _differs("learn", stored["learn"], options.learn)
    if given.get("matcher", record.matcher) != record.matcher:
        raise _differs("matcher", record.matcher, options.matcher)
    if options.shots and stored.get("shots") == 0 and record.method != "trained":
        raise _differs("shots", 0, options.shots)


def _template(record: Record, options: ClassifyOptions) -> str:
    """Return the text that the template `basic` stands for: the run's template, unless the user asked for `basic`."""
    if record.template is None:
        return record.lineage.template
    if options.given.get("template") == "basic" and record.template.name != "basic":
        return record.lineage.template
    return record.template.source


def _stored_options(run: ClassificationRun, options: ClassifyOptions) -> dict[str, Any]:
    """Return the options that reproduce the run's settings."""
    record = run.record
    settings = record.settings
    given = options.given
    stored = {name: settings[name] for name in _STORED_AS_OPTIONS if settings.get(name) is not None}
    stored["matcher"] = record.matcher
    stored["learn"] = "learn" in settings
    if "temperature" in settings:
        stored["temperature"] = settings["temperature"]
    if given.get("shots") == 0:
        stored.pop("demos", None)
        stored.pop("demo_tokens", None)
    default_limit = REASONING_TOKENS if settings.get("cot") else options.DEFAULT_OUTPUT_LIMIT
    if settings.get("max_output", default_limit) != default_limit:
        stored["max_output"] = settings["max_output"]
    if settings.get("confidence"):
        # A cascade measures its first model's confidence even without --confidence.
        escalation_samples = settings.get("escalation_samples", 1 if options.escalate_to else 2)
        stored["confidence"] = escalation_samples > 1
        if given.get("confidence", True) and ("escalate_to" in settings or not stored["learn"]):
            stored["samples"] = settings["confidence"]["samples"]
    names = {role: name for role, (name, _) in record.lineage.models.items()}
    if not names:  # earlier releases did not always record them
        names["main"] = BASELINE_PREFIX + settings["model"] if record.method == "trained" else settings["model"]
    for role, name in names.items():
        option, _ = _MODELS[role]
        if not name and option not in given:
            raise InputError(f"the run's {role} model was a Python object. Pass it again, as {option}=.")
        stored[option] = name
    if (stored | given).get("escalate_to") is not None:
        guarantee = run.trust and run.trust.guarantee
        stored["escalate_below"] = settings.get("escalate_below", guarantee and guarantee.threshold)
    stored["generate"] = is_local(names["main"]) and record.method == "generated"
    return stored


def _roles(record: Record, options: ClassifyOptions) -> dict[str, PricedModel]:
    """Return the run's models, with the server, key and price that this user last used, unless others are given."""
    known = {role: recall(code) for role, (_, code) in record.lineage.models.items()}
    ours = known.pop("main", {})
    if options.base_url not in (None, ours.get("base_url")):
        ours = {}  # another server is not given the old one's key
    options = options.over(ours)
    for role, access in known.items():
        _, price_option = _MODELS[role]
        if "price" in access:
            options = options.over({price_option: access["price"]})
    (roles,) = roles_of([options.model], options, options)
    for role, access in known.items():
        if access.keys() - {"price"} and not roles[role].access.base_url:
            each = roles[role]
            access["price"] = each.access.price
            roles[role] = PricedModel.of(each.named, each.access.updated(**access))
    return roles


def _pool(run: ClassificationRun, options: ClassifyOptions) -> Split:
    """Return the run's demonstrations. If it did not save them they are read again, and `check` compares them."""
    record, origin = run.record, run.record.lineage
    if record.method == "trained":  # the demonstrations are for an added cascade's second model
        if not options.train_data:
            raise InputError("--shots needs labelled rows to show. Add --train-data FILE.")
        return read_training(_reading_files(record.task.task(), options), options.train_data)
    if run.folder and (kept := read_pool(run.folder)):
        options.refuse("train_data", why="the run brings its demonstrations")
        return Split(kept, f"the demonstrations of {run.name}", record.settings["train_data"])
    task = LEXGLUE.get(record.task.name)
    if task is None or task.labels != record.task.labels:
        raise InputError(f"{run.folder} does not contain its demonstrations. Run the same `eval` again, which is free.")
    return train_pool(task, origin.data, options.train_data or origin.train_data, ())
