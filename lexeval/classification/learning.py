"""`--learn`: ask the model about the training rows first, and then combine each answer with the small model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lexeval.classification.options import EvalOptions
from lexeval.classification.prompting import Item, OnePrompt, fixed_demonstrations, items
from lexeval.classification.selection import Selection
from lexeval.engine.ask import Ask, Roles
from lexeval.engine.experiment import Call, PricedModel, TrainingStep
from lexeval.matching import Reply, match
from lexeval.models.batch import Pending
from lexeval.results.answers import CHANCES, SOURCE
from lexeval.results.rows import Output
from lexeval.tasks import NONE
from lexeval.training.learner import Learner, ModelAnswer

LEARNER = "learner"
"""The role of the small model that the main model's answers are combined with."""
COMBINED = "the combination with the small model"
MODEL_ANSWER = "model_answer"
"""The key of an output's details that has the main model's own reply."""


@dataclass(frozen=True, slots=True)
class LearningSolver:
    """Asks the main model once, and has the learner decide. The confidence is the combination's, so it costs nothing.

    `samples` is only recorded, as `classify --like` reads it there for a cascade's second model.
    """

    samples: int

    @property
    def identity(self) -> Mapping[str, Any]:
        return {"from": COMBINED, "samples": self.samples}

    async def plan(self, item: Item, models: Roles) -> Sequence[Call]:
        return await OnePrompt().plan(item, models)

    async def solve(self, item: Item, ask: Ask) -> Output:
        learner = ask.models[LEARNER].model
        assert isinstance(learner, Learner)
        if not learner.is_ready:  # An estimate goes through the saved replies, but never trains.
            raise Pending
        output = await OnePrompt().solve(item, ask)

        names = item.label_names()
        decision = await learner.combine(item.example, answer_of(item, output))
        chances = dict(zip(names, decision.probabilities, strict=True))
        return Output(
            ", ".join(names[label] for label in decision.labels) or NONE,
            labels=tuple(decision.labels),
            confidence=decision.confidence,
            details={SOURCE: COMBINED, CHANCES: chances, MODEL_ANSWER: output.text},
            truncated=output.truncated,
        )


def answer_of(item: Item, output: Output) -> ModelAnswer:
    """Read the main model's answer. A refusal or an incomplete reply gives no label, so the small model decides."""
    if output.outcome != "ok":
        return ModelAnswer(())
    names = item.label_names()
    labels = output.labels
    if labels is None:
        reply = Reply(output.text, item.example.choices, item.prompt.text, item.example.text)
        labels = [column for column in match(item.task, [reply])[0].labels if column < len(names)]
    chances = output.details.get(CHANCES, {})
    return ModelAnswer(labels, [chances.get(name, 0.0) for name in names])


def training_step(selection: Selection, models: Mapping[str, PricedModel], options: EvalOptions) -> TrainingStep | None:
    """The requests for the training rows. There are none without `--learn`, or if a run has stored the learner."""
    learner = models[LEARNER].model if LEARNER in models else None
    if not isinstance(learner, Learner) or not learner.learned:
        return None

    if not selection.data.unlabelled:  # A corpus is scored as its replies arrive, since a budget may stop it early.
        learner.expect(selection.examples)
    examples = learner.rows_to_ask()
    pool = selection.pool
    if pool and options.shots and options.shared_prefix:
        # These rows must get the run's own demonstrations, and one that is shown with its answer teaches nothing.
        fixed = fixed_demonstrations(selection, options.shots, options.seed)
        pool = replace(pool, examples=fixed)
        shown = {demo.identity for demo in fixed}
        examples = [example for example in examples if example.identity not in shown]
    training = replace(selection, examples=examples, pool=pool)
    prompted = items(training, models["main"].model, options, options.seed)

    def receive(outputs: Mapping[int, Output]) -> None:
        learner.receive([(examples[place], answer_of(prompted[place], output)) for place, output in outputs.items()])

    return TrainingStep(prompted, training.rows(), OnePrompt(), LEARNER, receive)
