"""A trained baseline's kept weights, and the labels and confidences that they give."""

import random
from itertools import count, islice

import numpy as np
import pytest

import lexeval
from lexeval import baselines, training
from lexeval.tasks import get_task
from lexeval.training import weights
from lexeval.training.job import WEIGHTS
from tests.helpers import read_jsonl, write_jsonl


def trained(file, trainer="svm", **options):
    return baselines(file, train=trainer, **options).runs[trainer].folder


@pytest.mark.parametrize("trainer", ["svm", "embedding"])
def test_new_texts_get_the_likeliest_label_and_its_chance(clauses, trainer):
    file = clauses()
    labeller = training.load(trained(file, trainer), task := get_task(file))
    taxes, notice, empty, long = labeller.label(["the tax levy", "mail any notice", "", "tax " * 400])
    assert [task.labels[row.labels[0]].name for row in (taxes, notice)] == ["Taxes", "Notices"]
    assert sum(taxes.probabilities) == pytest.approx(1)
    assert taxes.confidence == taxes.probabilities[taxes.labels[0]] > empty.confidence
    assert (taxes.truncated, long.truncated) == (False, trainer == "embedding")


def test_each_of_several_labels_has_its_own_chance(clauses):
    file = clauses(rows=200, several=True)
    both, none = training.load(trained(file), get_task(file)).label(["tax levy the notice mail", "the party shall"])
    assert (both.labels, none.labels) == ((0, 1), ())
    assert [chance > 0.5 for chance in both.probabilities] == [True, True, False]
    assert both.confidence == pytest.approx(both.probabilities[0] * both.probabilities[1] * (1 - both.probabilities[2]))


def test_confidence_is_as_high_as_the_share_that_is_right(clauses):
    """Three labels in ten are drawn again, so the best that can be done is 0.7 + 0.3 / 3."""
    rng, rows = random.Random(0), read_jsonl(clauses(rows=1500))
    for row in rng.sample(rows, 450):
        row["label"] = rng.choice(["Notices", "Taxes", "Term"])
    file = write_jsonl("noisy.jsonl", rows)
    texts = [row["text"] for row in read_jsonl(clauses("new.jsonl", seed=1))]
    labelled = training.load(trained(file, n=10), get_task(file)).label(texts)
    assert np.mean([row.confidence for row in labelled]) == pytest.approx(0.8, abs=0.06)


def test_texts_are_read_as_they_are_needed(clauses):
    file, endless = clauses(), (f"tax levy {i}" for i in count())
    assert len(list(islice(training.load(trained(file), get_task(file)).label(endless), 3))) == 3


def test_weights_that_cannot_be_used_are_named_with_the_way_out(clauses, monkeypatch):
    folder, task = trained(file := clauses()), get_task(file)
    with pytest.raises(lexeval.InputError, match="trained on other labels"):
        training.load(folder, get_task("scotus"))
    with monkeypatch.context() as older, pytest.raises(lexeval.InputError, match="Upgrade lexeval"):
        older.setattr(weights, "FORMAT", 0)
        training.load(folder, task)
    (folder / WEIGHTS).write_bytes((folder / WEIGHTS).read_bytes()[:-9])
    with pytest.raises(lexeval.InputError, match=f"{WEIGHTS} is damaged. Delete it"):
        training.load(folder, task)
    (folder / WEIGHTS).unlink()
    with pytest.raises(lexeval.InputError, match="no trained weights"):
        training.load(folder, task)
