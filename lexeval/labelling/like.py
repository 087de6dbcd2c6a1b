"""How texts are asked about: as an evaluated run was, as a task says, or as the options alone say."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from lexeval.classification.confidence import ESCALATION
from lexeval.classification.experiments import roles_of
from lexeval.classification.lineage import read_pool, recall
from lexeval.classification.options import ESCALATE_BELOW, REASONING_TOKENS, ClassifyOptions
from lexeval.classification.run import ClassificationRun
from lexeval.classification.score import aimed
from lexeval.engine.experiment import PricedModel
from lexeval.errors import InputError
from lexeval.models.resolve import is_local
from lexeval.options import flag_name
from lexeval.report.estimate import to_price
from lexeval.results.group import RunGroup
from lexeval.results.loading import one_run
from lexeval.results.marks import READER
from lexeval.results.record import Record
from lexeval.results.run import Run
from lexeval.tasks import LEXGLUE, Split, Task, get_task
from lexeval.tasks.layout import FileOptions
from lexeval.tasks.own import UserData
from lexeval.tasks.selection import train_pool
from lexeval.tasks.task import lender
from lexeval.tasks.unlabelled import task_of

_TAKEN = (
    "seed",
    "shots",
    "demos",
    "demo_tokens",
    "truncate",
    "structured",
    "cot",
    "context",
    "reasoning_effort",
    "system",
)
_NOT_ITS_WAY = {"task", "data", "n", "split", "repeats", "prompt texts", "device", "precision", "method"}
_MODELS = {
    "main": ("model", "price"),
    READER: ("reader", "reader_price"),
    ESCALATION: ("escalate_to", "escalation_price"),
}


@dataclass(frozen=True, slots=True)
class Like:
    """A task, and the options and models to ask with. A trained baseline has no `roles`."""

    task: Task
    options: ClassifyOptions
    roles: list[dict[str, PricedModel]] = field(default_factory=list)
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
        """Refuse to ask in another way than the run, which would then say nothing of the answers."""
        if not self.run:
            return
        theirs, ours = json.loads(json.dumps([self.run.record.settings, record.settings]))
        added = {"confidence", "escalate_to", "escalate_below", "escalation_samples"} - theirs.keys()
        for name in (name for name in {**theirs, **ours} if name not in _NOT_ITS_WAY | added):
            if name == "server" and ours.get(name) != theirs.get(name):
                raise InputError(
                    f"the run asked the server {theirs.get(name)}, and this would ask {ours.get(name)}. If you trust "
                    "the run's server, name it with --base-url, with its --api-key-env and --price."
                )
            if ours.get(name) != theirs.get(name):
                raise InputError(
                    f"the run had {flag_name(name)} {str(theirs.get(name))[:80]}, and this has "
                    f"{str(ours.get(name))[:80]}, so its figures would not hold. Ask as it did, or evaluate the new "
                    "way first. --like also takes a task, which brings only its labels and template."
                )


def like_of(options: ClassifyOptions) -> Like:
    """What `--like` or `--labels` names."""
    like = options.like
    if isinstance(like, Run | RunGroup) or (isinstance(like, str | PathLike) and Path(like).expanduser().is_dir()):
        return _of_run(one_run(like), options)
    if options.target_accuracy is not None and not options.corrections:
        raise InputError(
            "a threshold needs labelled rows. Run `eval` with --target-accuracy, and pass --like its run. "
            "Or pass --corrections a labelled sample from `lexeval pick`."
        )
    if isinstance(like, str | PathLike) and len(Path(like).parts) > 1 and not Path(like).expanduser().exists():
        raise InputError(f"there is no run or task file {like}. Check the path.")
    lent = lender(options.labels if like is None else like) or (None if like is None else get_task(like))
    if isinstance(lent, Task) and options.multi_label is None:
        task = lent
    else:
        layout = options.to(FileOptions, labels=lent or options.labels)
        task = replace(task_of(layout, "classify"), source=UserData(Split((), "the texts", ""), layout))
    own = task.source if isinstance(task.source, UserData) else None
    if options.shots and not (options.train_data or (task is lent and task.source)):
        raise InputError("--shots needs labelled rows to show. Add --train-data FILE.")
    pool = train_pool(task, None, options.train_data, ()) if options.shots else None
    models = to_price(options.model, options) if options.estimate else [options.model or "local"]
    return Like(task, options, roles_of(models, options, options), pool, None, own.layout.text_column if own else None)


def _of_run(found: Run, options: ClassifyOptions) -> Like:
    record = found.record
    if not isinstance(found, ClassificationRun):
        raise InputError(f"{found.name} on {record.task.title} is no run of a classification task. Pass one of `eval`.")
    if record.method == "given" or (record.method == "generated" and not record.template):
        raise InputError(f"{found.name} was scored on ready-made prompts or answers, so it has no template to take.")
    if record.asked:
        raise InputError(f"the labels have changed since {found.name} was asked. Evaluate it again on today's.")
    task, target = record.task.task(), options.target_accuracy or record.target_accuracy
    if options.corrections:  # a sample of the corpus needs no confidences from the run
        run = replace(found, record=record.updated(target_accuracy=target))
    else:
        run = aimed(replace(found), options.target_accuracy)
    if record.method == "trained":
        ignored = [
            name for name in options.changed() if name not in ("texts", "like", "output", "text_column", "clauses")
        ]
        spared = ("estimate", "progress", "budget", "ask_budget", "target_accuracy", "confidence", "corrections")
        if wrong := [name for name in ignored if name not in spared]:
            options.refuse(*wrong, why="a trained baseline labels as it was trained")
        return Like(task, options, run=run, text_column=record.lineage.text_column)
    taken = {name: value for name, value in _asked(run, options).items() if not options.changed(name)}
    if target and options.corrections and not record.settings.get("confidence"):
        taken["confidence"] = True
    options = replace(options, **taken, target_accuracy=None)
    pool = _pool(run, options) if options.shots else None
    task = replace(task, template=record.template.source if record.template else record.lineage.template)
    return Like(task, options, [_roles(record, options)], pool, run, record.lineage.text_column)


def _asked(run: ClassificationRun, options: ClassifyOptions) -> dict[str, Any]:
    """The options that give the run's settings."""
    record, settings = run.record, run.record.settings
    found = {name: settings[name] for name in _TAKEN if settings.get(name) is not None}
    usual = REASONING_TOKENS if settings.get("cot") else options.DEFAULT_OUTPUT_LIMIT
    found |= {"max_output": None if settings["max_output"] == usual else settings["max_output"]}
    found |= {"temperature": settings["temperature"], "matcher": record.matcher}
    if sure := settings.get("confidence"):
        sampled = settings.get("escalation_samples", 1 if options.escalate_to else 2) > 1
        found |= {"confidence": sampled, "samples": sure["samples"]}
    named = {role: name for role, (name, _) in record.lineage.models.items()} or {"main": settings["model"]}
    for role, name in named.items():
        if not name and getattr(options, _MODELS[role][0]) is None:
            raise InputError(f"the run's {role} model was a Python object. Pass it again, as {_MODELS[role][0]}=.")
        found[_MODELS[role][0]] = name
    if options.escalate_to is not None or ESCALATION in named:
        guarantee = run.trust and run.trust.guarantee
        found["escalate_below"] = settings.get("escalate_below", guarantee and guarantee.threshold)
    return found | {"generate": is_local(named["main"]) and record.method == "generated"}


def _roles(record: Record, options: ClassifyOptions) -> dict[str, PricedModel]:
    """Each model is reached as this user last reached it, unless the options say otherwise."""
    known = {role: recall(code) for role, (_, code) in record.lineage.models.items()}
    ours = known.pop("main", {})
    if options.base_url not in (None, ours.get("base_url")):
        ours = {}  # another server is not given the old one's key
    options = replace(options, **{name: value for name, value in ours.items() if not options.changed(name)})
    for role, reach in known.items():
        if getattr(options, paid := _MODELS[role][1]) is None and "price" in reach:
            options = replace(options, **{paid: reach["price"]})
    (roles,) = roles_of([options.model], options, options)
    for role, reach in known.items():
        if reach.keys() - {"price"} and not (each := roles[role]).access.base_url:
            reach["price"] = each.access.price
            roles[role] = PricedModel.of(each.named, replace(each.access, **reach))
    return roles


def _pool(run: ClassificationRun, options: ClassifyOptions) -> Split:
    """The run's own demonstrations. Where it did not keep them, `check` sees that they are the same."""
    record, origin = run.record, run.record.lineage
    if run.folder and (kept := read_pool(run.folder)):
        options.refuse("train_data", why="the run brings its demonstrations")
        return Split(kept, f"the demonstrations of {run.name}", record.settings["train_data"])
    if (task := LEXGLUE.get(record.task.name)) is None or task.labels != record.task.labels:
        raise InputError(f"{run.folder} does not hold its demonstrations. Run the same `eval` again, which is free.")
    return train_pool(task, origin.data, options.train_data or origin.train_data, ())
