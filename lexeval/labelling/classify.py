"""Label unlabelled texts, under the same estimate, cap and cache as an evaluation."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from lexeval.classification.evaluate import estimate_of
from lexeval.classification.options import ClassifyOptions
from lexeval.classification.savings import with_prefix_savings
from lexeval.engine.stops import warn_if_stopped
from lexeval.errors import InputError, StoppedError
from lexeval.labelling.classified import Classified
from lexeval.labelling.corpus import Corpus, open_corpus
from lexeval.labelling.forecast import with_forecast
from lexeval.labelling.like import Like, like_of
from lexeval.labelling.parts import labelling_workload, needs_parts, portions_of
from lexeval.options import takes
from lexeval.report.estimate import Estimate
from lexeval.tasks.examples import each_file


@takes(ClassifyOptions)
def classify(options: ClassifyOptions) -> Classified | Any:
    """Label texts, a table or a folder of documents, `like` an evaluated run or with `labels`.

    It has the options of `evaluate`. With `estimate`, it only prices the work.

    >>> list(classify(["Rent is due monthly."], ["Payment", "Term"], model=lambda prompt: "Payment", progress=False))
    ['Payment']
    """
    return warn_if_stopped(classified(options))


def classified(options: ClassifyOptions) -> Classified | Estimate:
    """`classify` without its warning. The labels are written as far as they go, even if the work stops early."""
    like = like_of(options)
    corpus = open_corpus(options, usual=like.text_column, questions=like.task.kind == "choice")
    if options.like is None:
        like = _fitted_to(like, corpus)
    if options.estimate:
        return _estimate(like, corpus)
    result = Classified(like, corpus)
    output = Path(options.output).expanduser() if options.output else None
    if output:
        result.check(output, *each_file(options.train_data), *each_file(options.corrections))

    in_parts = needs_parts(like, corpus)
    with result.receiving(in_parts=in_parts) as receive:
        finished = labelling_workload(like, corpus, receive).run()
        if not in_parts:
            receive(next(portions_of(like, corpus)), finished.runs[0])
        result.folder = finished.folder
        result.stopped = finished.stopped
        result.cost_usd += finished.left_out_usd

    try:
        if output:
            result.save(output)
    except InputError as error:
        raise StoppedError(f"{result.stopped or ''} {error} The answers are saved.".strip()) from None
    return result


def _estimate(like: Like, corpus: Corpus) -> Estimate:
    """The most that labelling costs. With an evaluated run to go by, it also has a forecast."""
    workload = labelling_workload(like, corpus, receive=lambda portion, run: None)
    estimate = estimate_of(workload)
    if like.run:
        return with_forecast(estimate, like.run, workload.experiments[0].models["main"])
    return with_prefix_savings(estimate, workload)


def _fitted_to(like: Like, corpus: Corpus) -> Like:
    """Name an unnamed task after the corpus, and remove the corpus's own texts from the demonstrations."""
    if like.task.name == "classify":
        name = "-".join(filter(None, ["classify", corpus.name]))
        like = replace(like, task=replace(like.task, name=name, title=name))
    if not like.pool:
        return like
    usable = {example.fingerprint for example in like.pool.examples}
    usable.difference_update(example.fingerprint for _, example in corpus.rows if example)
    demonstrations = [example for example in like.pool.examples if example.fingerprint in usable]
    return replace(like, pool=replace(like.pool, examples=demonstrations))
