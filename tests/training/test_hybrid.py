"""The small model."""

import random
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from lexeval import training
from lexeval.tasks import Example, Label, Task
from lexeval.training import hybrid, ridge
from lexeval.training.calibration import label_thresholds
from lexeval.training.job import TrainingJob
from lexeval.training.rows import Rows

LABELS = (Label("governing_law"), Label("Taxes"), Label("C7", "how notices are delivered"))
TASK = Task("own", "own", "single", LABELS)
WORDS = ["party", "shall", "may", "any", "such", "under", "this", "all", "each", "other"]


def rows_of(*pairs):
    return [Example(number, text, gold) for number, (text, gold) in enumerate(pairs)]


@pytest.mark.parametrize("most_exact_rows", [1000, 10])
def test_the_weights_are_those_of_scikit_learn(monkeypatch, most_exact_rows):
    monkeypatch.setattr(ridge, "MOST_EXACT_ROWS", most_exact_rows)
    rng = np.random.default_rng(0)
    features = rng.normal(size=(40, 60)).astype("f4") / 8
    targets = np.eye(4, dtype="f4")[rng.integers(3, size=40)]
    weights, held_out = ridge.solve({"view": features}, targets, ridge.RidgeSetting({"view": 1.0}, 0.5), 0)
    reference = Ridge(0.5, fit_intercept=False)
    assert weights["view"] == pytest.approx(reference.fit(features, targets).coef_.T, abs=0.05)
    if most_exact_rows > 40:
        assert held_out[0] == pytest.approx(reference.fit(features[1:], targets[1:]).predict(features[:1])[0], abs=1e-4)


def test_a_label_with_no_row_is_known_by_its_name_or_description():
    model = hybrid.fit(TASK, rows_of(("We withhold income tax.", (1,)), ("Prices include VAT.", (1,)))).model
    new = rows_of(("The laws of Ohio govern this.", ()), ("A notice is delivered by mail.", ()))
    assert model.probabilities(new).argmax(axis=1).tolist() == [0, 2]


def test_copies_do_not_leak_into_the_out_of_fold_probabilities():
    rng = random.Random(0)
    noise = [(" ".join(rng.sample(WORDS, 4)), (rng.randrange(3),)) for _ in range(60)]
    rows = rows_of(*noise, *((text.upper(), gold) for text, gold in noise))
    probabilities = hybrid.fit(TASK, rows).out_of_fold
    assert probabilities.shape == (120, 3)
    assert np.mean([row[example.gold[0]] for row, example in zip(probabilities, rows, strict=True)]) < 0.45


@pytest.mark.parametrize("kind", ["single", "multi"])
def test_stored_weights_give_the_same_probabilities_and_read_a_long_text_to_its_end(kind):
    task = Task("own", "own", kind, LABELS)
    rows = rows_of(("Ohio law governs.", (0,)), ("A levy is due.", (1,)), ("Send it by post.", (2,)), ("?!", (0,)))
    new = rows_of(("zzz " * 1500 + "A levy is due. Taxes.", ()), ("", ()))
    training.train("hybrid", TrainingJob(task, Rows(rows), 0, progress=False))
    decisions = list(training.load(Path(), task).label(new))
    expected = hybrid.fit(task, rows).model.probabilities(new)
    assert np.array([each.probabilities for each in decisions]) == pytest.approx(expected, abs=1e-5)
    assert (decisions[0].labels, decisions[0].truncated) == ((1,), False)


def test_the_choice_that_is_most_like_the_text_wins():
    task = Task("own", "own", "choice", (Label("A"), Label("B")))
    rows = [Example(0, "a tax is due", (1,), ("a cat", "a tax")), Example(1, "by mail", (0,), ("mail", "dog"))]
    new = Example(2, "the lease expires", (), ("a horse", "it expires"))
    assert hybrid.fit(task, rows).model.probabilities([new]).argmax() == 1


def test_each_label_gets_its_own_threshold():
    targets = np.repeat([[1.0, 1.0], [0.0, 0.0]], 300, axis=0)
    chances = np.repeat([[0.9, 0.3], [0.4, 0.01]], 300, axis=0)
    log_odds = np.log(chances / (1 - chances))
    assert ((log_odds > label_thresholds(log_odds, targets)) == targets).all()
