import shutil
from fractions import Fraction
from pathlib import Path

import pytest

import lexeval
from lexeval import baselines, training
from lexeval.tasks import get_task
from lexeval.training.job import CHECKPOINT, WEIGHTS
from tests.helpers import read_jsonl, write_jsonl


@pytest.fixture
def fine_tune(tiny_encoder):
    def run(task, **options):
        defaults = {"encoder": tiny_encoder, "epochs": 4, "learning_rate": 3e-3, "batch_size": 8, "progress": False}
        return baselines(task, train="encoder", **{**defaults, **options}).runs["encoder"]

    return run


@pytest.mark.parametrize("several", [False, True])
def test_it_learns_one_label_or_several(fine_tune, clauses, several):
    run = fine_tune(clauses(rows=200, several=several), epochs=8)
    assert run.scores.micro_f1 > 0.9
    assert run.name == "tiny-bert, fine-tuned"
    assert not (run.folder / CHECKPOINT).exists()


def test_it_learns_to_choose(fine_tune, holdings):
    assert fine_tune("case_hold", data=holdings(telltale="right"), epochs=2).scores.micro_f1 > 0.9


def test_the_encoders_own_weights_are_trained_and_a_stopped_run_goes_on_to_the_same_end(
    fine_tune, clauses, monkeypatch
):
    import torch

    from lexeval.training import checkpoint

    weights, save = [], checkpoint.save

    def save_and_stop(folder, network, *state):
        save(folder, network, *state)
        weights.append(network.encoder.encoder.layer[0].output.dense.weight.detach().clone())
        if len(weights) == 4:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint, "save", save_and_stop)
    whole = fine_tune(clauses(), epochs=3, out="whole")
    with pytest.raises(KeyboardInterrupt):
        fine_tune(clauses(), epochs=3, out="broken")
    assert not lexeval.load_run("broken").complete
    with pytest.raises(lexeval.InputError, match="--epochs was 3"):
        fine_tune(clauses(), epochs=2, out="broken")
    resumed = fine_tune(clauses(), epochs=3, out="broken")
    assert len(weights) == 6
    assert not torch.equal(weights[0], weights[2])
    assert torch.equal(weights[2], weights[5])
    assert resumed.record.training == whole.record.training


def test_the_labels_are_those_of_the_best_epoch_and_not_the_last(fine_tune, clauses, monkeypatch):
    from lexeval.training.encoder import Tuner

    train = Tuner._train

    def ruin_the_last(self, epoch, bar):
        train(self, epoch, bar)
        if epoch == 3:
            self.network.head.weight.data.neg_()

    monkeypatch.setattr(Tuner, "_train", ruin_the_last)
    run = fine_tune(clauses(rows=200))
    assert run.record.training["validation"][3]["micro_f1"] < 0.5
    assert run.scores.micro_f1 > 0.9


def test_documents_past_the_models_positions_are_cut_and_counted(fine_tune, clauses):
    rows = read_jsonl(clauses("train.jsonl", rows=20, seed=1))
    file = write_jsonl(
        "long.jsonl", [{**row, "text": row["text"] + " the" * 40 * (i < 3)} for i, row in enumerate(rows)]
    )
    run = fine_tune(file, train_data=clauses(), epochs=1)
    assert run.truncated == [i < 3 for i in range(20)]
    assert "truncated" in repr(run)
    assert "reads 24 tokens" in " ".join(run.tables(details=True)[0].notes)


def _as_pytorch_bin(encoder, name, **more):
    """A copy in the only format that Legal-BERT is published in."""
    import torch
    from safetensors.torch import load_file

    folder = Path(shutil.copytree(encoder, name, ignore=shutil.ignore_patterns("*.safetensors")))
    torch.save(load_file(encoder / "model.safetensors") | more, folder / "pytorch_model.bin")
    return folder


def test_a_pytorch_bin_trains_as_its_safetensors_do_and_is_not_needed_afterwards(fine_tune, clauses, tiny_encoder):
    file, old = clauses(), _as_pytorch_bin(tiny_encoder, "old")
    runs = [fine_tune(file, encoder=encoder, epochs=2) for encoder in (tiny_encoder, old)]
    shutil.rmtree(old)
    texts = ["the tax levy", "mail any notice" + " the" * 40]
    new, again = (list(training.load(run.folder, get_task(file)).label(texts)) for run in runs)
    assert new == again
    assert [row.truncated for row in new] == [False, True]
    assert new[0].labels == (1,)


def test_a_checkpoint_from_before_weights_were_kept_is_resumed(fine_tune, clauses, monkeypatch):
    from lexeval.training import checkpoint

    save, saved = checkpoint.save, []

    def save_as_released(folder, network, optimizer, history):
        save(folder, network, optimizer, {"epochs": history["epochs"], "labels": []})
        saved.append(len(history["epochs"]))
        if saved == [1, 2]:
            (folder / WEIGHTS).unlink()
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint, "save", save_as_released)
    with pytest.raises(KeyboardInterrupt):
        fine_tune(clauses())
    assert fine_tune(clauses()).scores.micro_f1 > 0.9
    assert saved == [1, 2, 3, 4]


def test_a_model_that_cannot_be_used_leaves_the_folder_free(cli, clauses, tiny_encoder):
    _as_pytorch_bin(tiny_encoder, "objects", not_a_tensor=Fraction(1, 3))
    shutil.copytree(tiny_encoder, "wordless", ignore=shutil.ignore_patterns("tokenizer*", "vocab*"))
    for encoder, said in {
        "./nowhere": "no model folder",
        "objects": "more than tensors",
        "wordless": "wordless",
    }.items():
        result = cli("baselines", clauses(), "--train", "encoder", "--encoder", encoder, "--out", "out")
        assert result.code == 2
        assert said in result.err


def test_training_that_diverges_is_not_scored(fine_tune, clauses):
    with pytest.raises(lexeval.InputError, match="Lower --learning-rate"):
        fine_tune(clauses(), learning_rate=1e20, epochs=1)
