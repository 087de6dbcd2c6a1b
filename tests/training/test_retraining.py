"""Which rows a run says it was trained on, and when its folder's weights may be used again."""

import pytest

import lexeval
from lexeval.errors import DataError, InputError
from tests.fake_openai import Server
from tests.training.test_learn import LABELS, Confused, files, gold_of, quick_embeddings, text_of, write  # noqa: F401


class Right(Confused):
    def __call__(self, prompt):
        super().__call__(prompt)
        return gold_of(self.asked[-1])


@pytest.fixture
def options(files, tmp_path):  # noqa: F811
    return {**files, "learn": True, "train_rows": 60, "out": tmp_path / "run"}


def test_new_answers_get_new_weights_and_the_old_run_keeps_its_own(options, tmp_path):
    lexeval.evaluate(**options, model=Confused())
    assert lexeval.evaluate(**options, model=Right(), cache=False).scores.accuracy == 1

    texts = [text_of(number) for number in range(500, 510)]
    labels = lexeval.classify(texts, like=tmp_path / "run-old", model=Confused(), progress=False)
    assert list(labels) == [gold_of(number) for number in range(500, 510)]


@pytest.fixture
def served(options):
    """Options for a server that has a confused model and a right one."""
    models = {"confused": Confused(), "right": Right()}
    with Server(answer=lambda call: models[call.body["model"]](call.prompt)) as server:
        yield {**options, "base_url": server.url, "price": (1, 2), "budget": 1}


def test_a_run_with_no_answer_does_not_keep_another_models_weights(served):
    folder = lexeval.evaluate(**served, model="confused").folder
    for name in ("answers.jsonl", "ledger.jsonl"):  # This is the folder of a run that stopped right after training.
        (folder / name).unlink()
    assert lexeval.evaluate(**served, model="right").scores.accuracy == 1


def test_other_training_rows_are_refused_in_plain_words(served):
    lexeval.evaluate(**served, model="confused")
    write(served["train_data"], range(200, 300))
    with pytest.raises(InputError, match="with other training rows"):
        lexeval.evaluate(**served, model="confused")


def test_training_rows_that_are_evaluated_are_counted(options):
    with pytest.raises(DataError, match="has 140, besides 10 that are evaluated"):
        lexeval.evaluate(**options | {"train_rows": 150}, model=Confused())
    run = lexeval.evaluate(**options, model=Confused())
    assert run.record.training["summary"].endswith("Rows left out for having an evaluated text: 10.")


def test_a_guarantee_can_be_logged_without_the_labelled_texts(options):
    run = lexeval.evaluate(**options, model=Confused(), target_accuracy=0.8)
    with lexeval.Classifier(run.folder, model=Confused()) as classifier:
        assert "target=0.8" in repr(classifier.guarantee)
        assert "Clause" not in repr(classifier.guarantee)


def test_a_cleared_guess_says_how_to_go_on(tmp_path):
    texts, sheet = [text_of(number) for number in range(20)], tmp_path / "picked.csv"
    picking = {"n": 4, "purpose": "training", "output": sheet, "progress": False}
    guess = lexeval.pick(texts, LABELS, **picking).rows[0]["guess"]
    sheet.write_bytes(sheet.read_bytes().replace(f",{guess},".encode(), b",,", 1))
    with pytest.raises(DataError, match="row 2: its label was cleared"):
        lexeval.pick(texts, LABELS, **picking)


def test_reviewed_rows_of_another_file_count_as_labelled(tmp_path):
    sheet = tmp_path / "picked.csv"
    picking = {"n": 3, "purpose": "training", "output": sheet, "progress": False}
    lexeval.pick([text_of(number) for number in range(20)], LABELS, **picking)
    sheet.write_bytes(sheet.read_bytes().replace(b",review,", b",ok,", 2))
    assert lexeval.pick(["Rent is due monthly.", "Send it by post."], LABELS, **picking).labelled == 2


def test_a_cascade_to_a_function_has_a_cost_only_if_the_function_has_a_price(files):  # noqa: F811
    cascade = {**files, "model": "baseline:hybrid", "escalate_to": Right(), "escalate_below": 0.9}
    assert lexeval.evaluate(**cascade).cost_usd_per_1000 is None
    run = lexeval.evaluate(**cascade, escalation_price=(1, 2), budget=1, out="priced")
    assert run.cost_usd > 0
    assert run.cost_usd_per_1000 == pytest.approx(1000 * run.cost_usd / 60)
