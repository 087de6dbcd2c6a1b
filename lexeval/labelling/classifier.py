"""Label one text at a time, as an evaluated run did, in a service that keeps running."""

from __future__ import annotations

import asyncio
import hashlib
import json
import warnings
import weakref
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from lexeval.classification.experiments import items_and_rows, workload_on
from lexeval.classification.options import ClassifyOptions
from lexeval.classification.prompting import items
from lexeval.classification.run import ClassificationRun
from lexeval.classification.selection import Selection
from lexeval.engine.experiment import Experiment
from lexeval.engine.service import LoadedExperiment
from lexeval.errors import BudgetError, InputError, LexevalWarning, SetupError, unknown
from lexeval.labelling.like import Like, like_of
from lexeval.models.prices import dollars
from lexeval.prompts.vectors import SAVES_VECTORS
from lexeval.results.answers import ScoredAnswer, answers_of
from lexeval.results.evidence import Evidence
from lexeval.results.guarantee import Guarantee, RowStatus
from lexeval.results.loading import RunLike, one_run
from lexeval.results.stream import AnswerStream
from lexeval.tasks import Example, Split
from lexeval.tasks.cells import other_cells, own_text
from lexeval.tasks.choices import choices_of
from lexeval.tasks.reviewed import REVIEW, UNCHECKED
from lexeval.tasks.tables import Sheet, SheetRow

_MODEL_OPTIONS = ("model", "escalate_to", "reader", "solver", "price", "escalation_price", "reader_price")
_SERVER_OPTIONS = ("base_url", "api_key_env", "api_version", "param", "concurrency", "rpm", "tpm", "retries", "timeout")
_OPTIONS = (*_MODEL_OPTIONS, *_SERVER_OPTIONS, "target_accuracy", "progress")
_NO_TARGET = "There is no accuracy guarantee. To get one, evaluate with --target-accuracy."
_CALL = Sheet("the call of predict", (), ())


@dataclass(frozen=True, slots=True)
class Prediction:
    """What a `Classifier` says of one text.

    Attributes:
        labels: The names of its labels. A single-label task has one, or none if the answer names no label.
        confidence: From 0 to 1, or None if the run measured no confidence.
        status: `accepted` if the guarantee covers it, `review`, or `unchecked` if no guarantee applies.
        reason: Why it is not accepted. It is empty if it is.
    """

    labels: list[str]
    confidence: float | None
    status: str
    reason: str


class Classifier:
    """An evaluated run, loaded once to label new texts. Threads and event loops may share it.

    Args:
        run: A run of `evaluate`, or its folder.
        budget: The most that all the calls together may cost, in US dollars. A model with a price needs it.
        cache: Whether to use the answer cache, which keeps the model's replies on disk. By default nothing is stored.
        options: The options of `classify` that say how a model is reached, such as `base_url`, `price` and `timeout`,
            and `target_accuracy`. If the run's model was a function or an object, pass it again as `model`.

    >>> import lexeval
    >>> model = lambda prompt: "Notices"
    >>> run = lexeval.evaluate("ledgar", model=model, data="sample", progress=False)
    >>> with Classifier(run, model=model) as classifier:
    ...     classifier.predict("Notices go to the registered office.").labels
    ['Notices']
    """

    def __init__(self, run: RunLike, *, budget: float | None = None, cache: bool = False, **options: Any) -> None:
        like = _like(run, {**options, "budget": budget, "cache": cache})
        assert like.run
        self._like = like
        self._stream = None
        if like.target:
            self._stream = AnswerStream(Guarantee.of(Evidence.of(like.run), like.target))
            self._warn_if_withheld()

        # The experiment is planned once, on a row of the run. Each call then replaces only that row.
        first_row = like.run.rows[0]
        stand_in = Example(0, first_row.document or "A text.", (), first_row.choices, fields=first_row.fields)
        selection = Selection.of(like.task, Split.of([stand_in], "the texts"), [stand_in], "test", pool=like.pool)
        self._selection = replace(selection, data=selection.data.updated(unlabelled=True, paper_rows=None))
        (experiment,) = workload_on([self._selection], like.roles, like.options).experiments
        like.check(experiment.record)
        self._service = LoadedExperiment(replace(experiment, files={}), like.options)
        weakref.finalize(self, self._service.stop)

    @property
    def cost_usd(self) -> float:
        """What all the calls so far have cost, with failed attempts that may have been billed."""
        return self._service.session.budget.spent

    @property
    def guarantee(self) -> Guarantee | None:
        """The accuracy guarantee as it stands now, or None without a target. `withheld` says why it does not apply."""
        return self._stream.guarantee if self._stream else None

    def predict(self, text: str, *, choices: Sequence[str] = (), fields: Mapping[str, Any] | None = None) -> Prediction:
        """Label one text.

        Args:
            text: The text to label.
            choices: The answers to choose from, if the run's task has multiple-choice questions.
            fields: The other columns of the row, if the run's template shows them.

        Raises:
            BudgetError: The request could exceed the budget, so it was not sent.
            RequestError: The request failed, and its retries are used up.
            ServerError: The server cannot be reached, or refuses every request. The next call tries again.
        """
        return self._submit(text, choices, fields).result()

    async def apredict(
        self, text: str, *, choices: Sequence[str] = (), fields: Mapping[str, Any] | None = None
    ) -> Prediction:
        """`predict`, without blocking the running event loop."""
        return await asyncio.wrap_future(self._submit(text, choices, fields))

    def close(self) -> None:
        """Wait for the calls in progress, and free the model's connections or weights."""
        self._service.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _submit(self, text: str, choices: Sequence[str], fields: Mapping[str, Any] | None) -> Future[Prediction]:
        example = self._example(text, choices, fields or {})
        return self._service.submit(partial(self._predict, example))

    def _example(self, text: str, choices: Sequence[str], fields: Mapping[str, Any]) -> Example:
        """Read the arguments as `classify` reads a row of a table, so that both send the same prompt."""
        if not isinstance(text, str):
            raise InputError(
                f"predict takes one text as a str, not a {type(text).__name__}. For many texts, use lexeval.classify."
            )
        has_questions = self._like.task.kind == "choice"
        if has_questions and not choices:
            raise InputError("the run's task has multiple-choice questions. Pass this one's options as choices=.")
        if choices and not has_questions:
            raise InputError("the run's task has fixed labels, so choices= would be ignored. Drop it.")
        row = SheetRow(1, {"text": text, "choices": choices})
        offered = choices_of(_CALL, row, ["choices"]) if has_questions else ()
        document = own_text(_CALL, row, "text") if text.strip() else ""
        return Example(0, document, (), offered, fields=other_cells(SheetRow(1, dict(fields)), fields))

    async def _predict(self, example: Example) -> Prediction:
        if not example.text:
            return Prediction([], None, REVIEW, "there is no text")
        SAVES_VECTORS.set(False)  # This applies to the current task only. A text's embedding reveals much of the text.
        key = hashlib.sha256(json.dumps([example.text, example.choices, example.fields]).encode()).digest()
        try:
            run = await self._service.answer(key, partial(self._experiment, example))
        except BudgetError:
            cap = dollars(self._like.options.budget or 0)
            raise BudgetError(
                f"this text could take the classifier past its {cap} budget, of which {dollars(self.cost_usd)} is "
                "spent. Make a new Classifier with a new budget."
            ) from None

        answer = _answer_of(run)
        status, reason = self._decide(answer)
        task = self._like.task
        columns = [column for column in answer.labels if column < len(example.choices or task.labels)]
        return Prediction(list(task.names(columns, example.choices)), answer.confidence, status, reason)

    def _experiment(self, example: Example) -> Experiment[ClassificationRun]:
        experiment = self._service.experiment
        options = self._like.options
        selection = replace(self._selection, examples=[example])
        prompted = items(selection, experiment.models["main"].model, options, options.seed)
        prompted, rows = items_and_rows(selection, prompted, experiment.models, options)
        return replace(experiment, examples=prompted, rows=rows)

    def _decide(self, answer: ScoredAnswer) -> RowStatus:
        if self._stream is None:
            return RowStatus(REVIEW, answer.doubt) if answer.doubt else RowStatus(UNCHECKED, _NO_TARGET)
        before = self._stream.guarantee
        decision = self._stream.decide(answer)
        if self._stream.guarantee is not before:
            self._warn_if_withheld()
        return decision

    def _warn_if_withheld(self) -> None:
        if self.guarantee and self.guarantee.withheld:
            warnings.warn(f"the classifier accepts no text. {self.guarantee.withheld}", LexevalWarning, stacklevel=3)


def _like(run: RunLike, given: Mapping[str, Any]) -> Like:
    """Return the run's task, options and models. Only options that leave its requests unchanged may be given."""
    for name in given.keys() - {*_OPTIONS, "budget", "cache"}:
        hint = f"A Classifier asks as its run did, and takes only budget, cache, {', '.join(_OPTIONS)}."
        raise InputError(unknown("option", name, _OPTIONS, hint=hint))
    like = like_of(ClassifyOptions((), like=one_run(run), **given))
    if like.added_cascade is not None:
        raise InputError("the run had no cascade. Evaluate one with --escalate-to, and pass that run.")
    return like


def _answer_of(run: ClassificationRun) -> ScoredAnswer:
    try:
        (answer,) = answers_of(run)
    except SetupError:  # The paper's matcher needs the embedding model. The strict one sends the text to review.
        (answer,) = answers_of(run.rescore("strict"))
    return answer
