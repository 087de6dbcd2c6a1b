"""`--learn` and `--train-rows`, on made-up texts in which only the model can tell some labels apart."""

import csv
import random
import re

import numpy as np
import pytest

import lexeval
from lexeval.errors import DataError, InputError, LexevalWarning
from lexeval.tasks import Example
from lexeval.training import combiner, features
from lexeval.training.decision import Decider
from lexeval.training.rows import in_sampling_order
from tests.fake_openai import Error

LABELS = ["Rent", "Notices", "Term", "Tax"]
WORDS = {"Rent": "monthly payment", "Notices": "registered letter", "Term": "other", "Tax": "other"}


@pytest.fixture(autouse=True)
def quick_embeddings(monkeypatch):
    monkeypatch.setattr(features, "embedding_view", lambda texts, **_: np.ones((len(texts), 1), np.float32))


def gold_of(number):
    return random.Random(number).choice(LABELS)


def text_of(number):
    return f"Clause {number} is about the {WORDS[gold_of(number)]}."


def write(path, numbers):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *((text_of(n), gold_of(n)) for n in numbers)])
    return path


class Confused:
    """Always swaps Term and Tax, and takes Notices for Rent. Alone it is right on a quarter of the rows."""

    __name__ = "confused"

    def __init__(self):
        self.asked = []

    def __call__(self, prompt):
        number = int(re.findall(r"Clause (\d+)", prompt)[-1])
        self.asked.append(number)
        return {"Term": "Tax", "Tax": "Term"}.get(gold_of(number), "Rent")


@pytest.fixture
def files(tmp_path):
    test, train = write(tmp_path / "test.csv", range(60)), write(tmp_path / "train.csv", range(50, 200))
    return {"task": test, "train_data": train, "progress": False}


def test_samples_are_nested_and_ignore_the_order_of_the_file():
    rows = [Example(n, text_of(n % 40), (0,)) for n in range(50)]
    order = [row.text for row in in_sampling_order(rows, 1)]
    assert order == [row.text for row in in_sampling_order(rows[::-1], 1)]
    assert len(set(order[:40])) == 40
    assert order != [row.text for row in in_sampling_order(rows, 2)]


def test_the_combination_corrects_confusions_and_is_reused_without_training(files, tmp_path):
    model = Confused()
    run = lexeval.evaluate(**files, model=model, learn=True, train_rows=60, out=tmp_path / "run")
    assert run.scores.accuracy == 1
    assert run.n == 60
    assert sorted(model.asked)[:60] == list(range(60))  # The ten texts in both files are not trained on.
    assert len(set(model.asked)) == len(model.asked) == 120

    model.asked.clear()
    labels = lexeval.classify([text_of(n) for n in range(500, 510)], like=run.folder, model=model, progress=False)
    assert list(labels) == [gold_of(n) for n in range(500, 510)]
    assert sorted(model.asked) == list(range(500, 510))


def test_classify_in_parts_asks_about_the_training_rows_once(files, monkeypatch):
    monkeypatch.setattr("lexeval.labelling.parts.ROWS", 4)
    model = Confused()
    texts = [text_of(n) for n in range(500, 510)]
    options = {"train_data": files["train_data"], "model": model, "learn": True, "train_rows": 50, "progress": False}
    assert lexeval.classify(texts, **options, estimate=True).total().requests == 60
    assert list(lexeval.classify(texts, **options)) == [gold_of(n) for n in range(500, 510)]
    assert len(model.asked) == 60


def test_training_rows_are_estimated_capped_and_not_paid_for_twice(files, tmp_path):
    model = Confused()
    options = {**files, "model": model, "learn": True, "train_rows": 40, "price": (100, 0), "out": tmp_path / "run"}
    estimate = lexeval.estimate(**options)
    assert {cost.setting: cost.requests for cost in estimate.costs} == {"training rows": 40, "": 60}
    assert not model.asked

    cap = estimate.max_cost_usd / 10
    with pytest.warns(LexevalWarning, match="budget"):
        stopped = lexeval.evaluate(**options, budget=cap)
    assert stopped.answered == 0
    assert 0 < stopped.cost_usd <= cap
    run = lexeval.evaluate(**options, budget=2 * estimate.max_cost_usd)
    assert run.complete
    assert len(model.asked) == 100
    assert run.cost_usd_per_1000 * 60 / 1000 == pytest.approx(0.6 * run.cost_usd, rel=0.05)


def test_demonstrations_and_a_cascade_work_with_it(files):
    options = {"shots": 2, "shared_prefix": True, "escalate_to": lambda prompt: "Rent", "escalate_below": 0.3}
    run = lexeval.evaluate(**files, model=Confused(), learn=True, train_rows=60, **options)
    assert (run.scores.accuracy, run.escalated) == (1, 0)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"model": Confused(), "train_rows": 20}, InputError, "no model is trained"),
        ({"model": "baseline:svm", "learn": True}, InputError, "a baseline has no answers"),
        ({"model": "baseline:svm", "train_rows": 141}, DataError, "Lower it to 140"),
        ({"model": Confused(), "learn": True, "pilot": 5}, InputError, "pilot without --learn"),
    ],
)
def test_options_that_cannot_work_are_refused(files, options, error, message):
    with pytest.raises(error, match=message):
        lexeval.evaluate(**files, **options)


def test_thresholds_rescue_a_model_whose_probabilities_are_all_too_high():
    generator = np.random.default_rng(0)
    targets = (generator.random((600, 3)) < 0.15).astype(float)
    stated = np.where(targets, 0.97, 0.6) + generator.uniform(-0.02, 0.02, targets.shape)
    small, given = np.full(targets.shape, 0.15), np.ones(targets.shape)
    facts = combiner.LabelFacts(targets[:300].sum(axis=0), np.zeros((3, 3)))
    opinions = combiner.Opinions(small[:300], given[:300], stated[:300])
    fitted = combiner.fit(opinions, targets[:300], facts, Decider(several=True, always=False, threshold=0.0))
    log_odds = fitted.log_odds(combiner.Opinions(small[300:], given[300:], stated[300:]))
    assert (fitted.rule.given(log_odds) == targets[300:]).all()


def test_a_study_draws_a_curve_for_each_trained_arm_and_says_where_it_crosses(files, tmp_path):
    def oracle(prompt):
        return gold_of(int(re.findall(r"Clause (\d+)", prompt)[-1]))

    models = ["baseline:hybrid", "baseline:majority", Confused()]
    arms = [{"model": oracle, "learn": False}, {"model": "baseline:hybrid", "escalate_to": oracle}]
    study = lexeval.study(**files, model=models, learn=[False, True], train_rows=[20, 60], arms=arms)
    curve = study.to_json()["learning_curve"]
    assert [line["name"] for line in curve["lines"]] == ["confused", "oracle"]
    crossings = {(each["curve"], each["line"]): (each["behind_at"], each["ahead_at"]) for each in curve["crossings"]}
    assert crossings["baseline:hybrid", "oracle"] == (60, None)
    assert crossings["baseline:hybrid", "confused"] == (None, 20)
    assert crossings["confused, learn", "oracle"][1] is None
    assert crossings["baseline:hybrid, then oracle", "confused"] == (None, 20)
    assert "is still behind oracle with 60 labels, the most that were tried." in " ".join(repr(study).split())
    assert "learn: on minus off" in repr(study)

    assert "Labelled training rows" in study.plot().axes[0].get_xlabel()
    report = lexeval.write_report(study.folder, out=tmp_path / "curve.md", only="learning-curve")
    assert "confused, learn" in report.path.read_text()


@pytest.fixture
def served(server, files):
    """The options of a run on a loopback server whose model is `Confused`."""
    server.answer = lambda call: Confused()(call.prompt)
    return {**files, "model": "gpt-4o-mini", "price": server.price, "learn": True, "train_rows": 60, "budget": 1}


def test_a_batch_of_training_rows_comes_first_and_the_bill_is_the_servers(server, served, monkeypatch):
    monkeypatch.setattr("lexeval.models.batch_rounds.FIRST_POLL", 0.01)
    run = lexeval.evaluate(**served, batch=True, wait=True)
    assert run.scores.accuracy == 1
    assert [len(server.batches.lines(made)) for made in server.batches.made.values()] == [60, 60]
    assert run.cost_usd == pytest.approx(server.bill)


def test_a_study_shares_its_requests_between_sizes_and_with_the_model_alone(server, served):
    options = served | {"learn": [True, False], "train_rows": [20, 60]}
    assert lexeval.study(**options, estimate=True).total().requests == 120
    study = lexeval.study(**options)
    assert len(study) == 3
    assert len(server.calls) == 120
    assert lexeval.study(**options, estimate=True).total().requests == 0


def test_a_run_waits_for_failed_training_rows_and_then_serves_with_its_guarantee(server, served, cli):
    def is_training_row(call):
        return int(re.findall(r"Clause (\d+)", call.prompt)[-1]) >= 60

    rejection = Error(400)
    server.fault = lambda call: rejection if is_training_row(call) and call.number % 8 == 7 else None
    with pytest.warns(LexevalWarning, match="of 60 training rows failed"):
        assert lexeval.evaluate(**served, target_accuracy=0.8).answered == 0
    server.fault = lambda call: None
    run = lexeval.evaluate(**served, target_accuracy=0.8)
    assert run.record.training["asked_rows"] == 60

    result = lexeval.Classifier(run.folder, budget=1).predict(text_of(500))
    assert (list(result.labels), result.status) == ([gold_of(500)], "accepted")
    new = write(run.folder.parent / "new.csv", range(501, 511))
    assert cli("classify", new, "--like", run.folder, "--budget", 1, "--json").code == 0
    assert "already trained" in cli("classify", new, "--like", run.folder, "--train-rows", 20).err


@pytest.mark.parametrize("task", ["unfair_tos", "case_hold"])
def test_it_takes_multi_label_and_multiple_choice_tasks(task):
    run = lexeval.evaluate(task, data="sample", model=lambda prompt: "None", learn=True, progress=False)
    assert run.complete
    assert all(0 <= output.confidence <= 1 for output in run.outputs[0])
