"""The model behind `--learn`: the small model, and a combiner that is tuned on another model's answers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lexeval._support.local_paths import without_folders
from lexeval.errors import DataError
from lexeval.models.base import Request
from lexeval.models.decision import LabelDecision, LabelQuestion, Option
from lexeval.tasks import Example, Task
from lexeval.training.baseline import TrainedBaseline
from lexeval.training.job import TrainingJob
from lexeval.training.rows import in_sampling_order

if TYPE_CHECKING:
    from lexeval.training.calibration import Array
    from lexeval.training.combiner import Combiner, Opinions

MOST_ASKED = 1000
"""The other model is asked about at most this many training rows. The combiner has few weights, and needs no more."""
_VERSION = 1
"""The version of the combiner's signals. Weights of one version mean nothing with the signals of another."""


@dataclass(frozen=True, slots=True)
class ModelAnswer:
    """The other model's answer on one text: the positions of its labels, and any probability for each label."""

    labels: Sequence[int]
    probabilities: Sequence[float] = ()


class Learner(TrainedBaseline):
    """Is trained once `receive` has given it the other model's answers. With no job, it reads its folder."""

    def __init__(self, identity: Mapping[str, Any], task: Task, job: TrainingJob | None = None) -> None:
        super().__init__("hybrid", identity, task, job)
        self._answers: Sequence[tuple[Example, ModelAnswer]] = ()
        self._combiner: Combiner | None = None
        self._expected: Sequence[Example] = ()
        self._probabilities: dict[tuple[str, tuple[str, ...]], Sequence[float]] = {}

    @property
    def is_ready(self) -> bool:
        """Whether `prepare` has trained or loaded it."""
        return self._labeller is not None

    def rows_to_ask(self) -> list[Example]:
        """The distinct training texts that the other model should answer. A larger `--train-rows` only adds to them."""
        if self._job is None:
            return []
        distinct: dict[str, Example] = {}
        for row in in_sampling_order(self.learned, self._job.seed)[:MOST_ASKED]:
            distinct.setdefault(row.identity, row)
        return list(distinct.values())

    def receive(self, answers: Sequence[tuple[Example, ModelAnswer]]) -> None:
        """Take the other model's answers on rows of `rows_to_ask`."""
        self._answers = answers

    def expect(self, examples: Sequence[Example]) -> None:
        """Have `prepare` score these rows in one batch. That caches their embeddings for a study's other arms."""
        self._expected = examples

    def prepare(self) -> None:
        from lexeval.training import weights
        from lexeval.training.combiner import Combiner

        super().prepare()
        if self._combiner is not None:
            return
        assert self._folder
        kept = weights.read(self._folder, self._task)
        with weights.naming(self._folder):
            if kept.about.settings["combiner"] != _VERSION:
                raise DataError("this run of --learn was trained by a newer version of lexeval. Upgrade lexeval.")
            self._combiner = Combiner.from_arrays(kept.arrays, kept.about.rule)

        assert self._labeller
        for example, decision in zip(self._expected, self._labeller.label(self._expected), strict=True):
            self._probabilities[example.text, example.choices] = decision.probabilities

    async def combine(self, example: Example, answer: ModelAnswer) -> LabelDecision:
        """Decide an example's labels, given the other model's answer to it."""
        assert self._combiner
        probabilities = self._probabilities.get((example.text, example.choices))
        if probabilities is None:
            question = LabelQuestion(example.text, self._task.kind, tuple(map(Option, example.choices)))
            reply = await self.complete(Request((), max_output=0, question=question))
            assert reply.decision
            probabilities = reply.decision.probabilities
        log_odds = self._combiner.log_odds(_opinions([probabilities], [answer]))
        return next(self._combiner.rule.label(log_odds.astype("float64"), [False]))

    def _train(self, job: TrainingJob) -> dict[str, Any]:
        from lexeval.scoring.metrics import matrix
        from lexeval.training import combiner, hybrid, weights

        if not self._answers:
            raise DataError(f"the weights in {job.folder} are missing. Run it again with another --out.")
        rows = self.learned
        small = hybrid.fit(job.task, rows, seed=job.seed, progress=job.progress)

        places = {row.identity: place for place, row in enumerate(rows)}
        asked = [places[row.identity] for row, _ in self._answers]
        opinions = _opinions(small.out_of_fold[asked], [answer for _, answer in self._answers])
        targets = matrix([row.gold for row in rows], len(job.task.labels)).astype(float)
        facts = combiner.LabelFacts(targets.sum(axis=0), _label_similarity(job.task))
        fitted = combiner.fit(opinions, targets[asked], facts, small.model.rule)
        arrays = small.model.arrays() | fitted.arrays()
        weights.write(job, "hybrid", small.model.rule, arrays, version=hybrid.VERSION, combiner=_VERSION)

        summary = (
            f"The answers are combined with the small model, which was trained on {len(rows):,} rows of "
            f"{job.rows.origin}. The combination was tuned on the model's answers to {len(asked):,} of those rows."
            f"{job.rows.left_out_note}"
        )
        sizes = {"train_rows": len(rows), "validation_rows": 0, "asked_rows": len(asked), "left_out": job.rows.left_out}
        return {"summary": without_folders(summary), **sizes}


def _opinions(small_probabilities: Any, answers: Sequence[ModelAnswer]) -> Opinions:
    import numpy as np

    from lexeval.training.combiner import Opinions

    small = np.array(small_probabilities, dtype=float)
    given = np.zeros(small.shape)
    stated = np.zeros(small.shape)
    for row, answer in enumerate(answers):
        given[row, list(answer.labels)] = 1
        if answer.probabilities:
            stated[row] = answer.probabilities
    return Opinions(small, given, stated)


def _label_similarity(task: Task) -> Array:
    """The cosine of each label's name with each other label's. A wrong answer is often a label with a similar name."""
    import numpy as np

    from lexeval.training import features, hybrid

    if task.kind == "choice":
        return np.zeros((len(task.labels), len(task.labels)))
    vectors = features.embedding_view([hybrid.label_text(label) for label in task.labels])
    similarity = np.asarray(vectors @ vectors.T, dtype=float)
    np.fill_diagonal(similarity, 0)
    return similarity
