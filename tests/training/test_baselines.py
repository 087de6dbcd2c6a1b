import json
import random
from pathlib import Path

import pytest
from sklearn.metrics import f1_score

import lexeval
from lexeval import baselines
from tests.helpers import read_jsonl, write, write_jsonl


def test_json_has_each_guesser_and_nothing_else(cli):
    result = cli("baselines", "ledgar", "--data", "sample", "--json")
    assert list(result.json) == ["random", "biased", "majority"]
    assert result.json["random"]["micro_f1"] == pytest.approx(1 / 100)
    assert "model-written" in result.err
    assert not Path("runs").exists()


def test_all_gives_each_task(cli):
    found = cli("baselines", "all", "--data", "sample", "--json").json
    assert len(found) == 7
    assert found["case_hold"]["random"]["micro_f1"] == pytest.approx(1 / 5)
    assert len(baselines("all", data="sample").to_pandas()) == sum(map(len, found.values()))


def test_majority_on_the_papers_rows_is_always_answering_none(shared):
    majority = baselines("unfair_tos", data=shared / "lexglue")["majority"]
    assert (round(100 * majority.micro_f1, 1), round(100 * majority.macro_f1, 1)) == (88.4, 10.4)


def test_svm_matches_the_leaderboard_on_unfair_tos(shared, cli):
    svm = cli("baselines", "unfair_tos", "--data", shared / "lexglue", "-n", "all", "--train", "svm", "--json").json[
        "svm"
    ]
    assert svm["n"] == 1607
    assert abs(svm["micro_f1"] - 0.947) < 0.01
    assert svm["macro_f1"] >= 0.75
    assert svm["training"]["min_df"] == 5
    assert (
        svm["training"]["train_rows"] + svm["training"]["validation_rows"] + svm["training"]["left_out"] == 5532 + 2275
    )


@pytest.mark.parametrize("several", [False, True])
def test_svm_learns_a_file_of_ones_own_from_the_rows_that_are_not_evaluated(clauses, several, jobs):
    found = baselines(clauses(several=several), train="svm")
    assert found["svm"].n == found["majority"].n == 30
    assert found["svm"].micro_f1 > 0.9 > found["majority"].micro_f1
    assert "-n 30" in repr(found)
    (job,) = jobs
    assert sorted(row.id for row in (*job.rows.train, *job.rows.validation, *found.runs["svm"].rows)) == list(
        range(120)
    )


def test_svm_picks_the_choice_that_shares_words_with_the_context(holdings):
    assert baselines("case_hold", data=holdings(), train="svm")["svm"].micro_f1 > 0.9


def test_labels_that_the_text_does_not_tell_are_not_learnt_from_copies_of_evaluated_rows():
    rng = random.Random(0)
    rows = [{"text": f"clause w{i}x", "label": rng.choice("ABCD")} for i in range(120)]
    copies = [{**row, "text": row["text"].upper().replace(" ", "  ")} for row in rows]
    found = baselines(write_jsonl("twice.jsonl", rows + copies), train="svm", n=60)
    assert found["svm"].micro_f1 < 0.5
    assert found.runs["svm"].record.training["left_out"] > 30


def test_an_evaluated_validation_split_is_not_tuned_on(shared, jobs):
    folder = shared / "lexglue" / "unfair_tos"
    for split, rows in {"train": 300, "validation": 60}.items():
        write_jsonl(f"data/unfair_tos/{split}.jsonl", read_jsonl(folder / f"{split}.jsonl")[:rows])
    found = baselines("unfair_tos", data="data", split="validation", train="svm")
    (job,) = jobs
    assert job.rows.held_out
    evaluated = {row.document for row in found.runs["svm"].rows}
    assert not evaluated & {row.text for row in (*job.rows.train, *job.rows.validation)}


def test_train_data_leaves_the_whole_file_to_evaluate(clauses):
    found = baselines(clauses(rows=40), train="svm", train_data=clauses("train.jsonl", seed=1))
    assert found["svm"].n == 40
    assert found["svm"].micro_f1 > 0.9


def test_a_trained_baseline_is_a_run_like_any_other(clauses, cli):
    file = clauses()
    rows = read_jsonl(file)
    write_jsonl(file, [{**row, "label": "Term"} if i % 7 == 0 else row for i, row in enumerate(rows)])
    svm = cli("baselines", file, "--train", "svm", "--out", "svm", "--json").json["svm"]
    examples = lexeval.load_run("svm").to_pandas()
    gold, predicted = (examples[column].str[0] for column in ("gold", "predicted"))
    assert svm["macro_f1"] == pytest.approx(f1_score(gold, predicted, average="macro"))
    assert svm["macro_f1"] < 1
    model = lexeval.evaluate(file, model=lambda prompt: "Taxes", n=30, progress=False)
    compared = cli("compare", "svm", model.folder, "--json").json
    assert compared["n"] == 30
    assert compared["micro_f1_diff"] == pytest.approx(svm["micro_f1"] - model.scores.micro_f1)


def test_the_same_command_is_not_trained_twice_but_changed_rows_are(clauses, jobs):
    first, again = (baselines(clauses(), train="svm") for _ in range(2))
    assert len(jobs) == 1
    assert first.to_json() == again.to_json()
    assert baselines(clauses(seed=1), train="svm").runs["svm"].folder != first.runs["svm"].folder


def test_a_label_that_no_training_row_has_is_never_given(clauses):
    found = baselines(clauses(), train="svm", labels=["Absent", "Notices", "Taxes", "Term"])
    assert found.runs["svm"].labels[0].predicted == 0


def test_label_embedding_needs_no_labelled_row():
    texts = {"The tenant pays all taxes and duties.": "Taxes", "Send any letter to the address below.": "Notices"}
    file = write_jsonl("two.jsonl", [{"text": text, "label": label} for text, label in texts.items()])
    assert baselines(file, train="embedding")["embedding"].micro_f1 == 1


def test_label_embedding_tunes_a_threshold_where_a_text_may_have_no_label():
    found = baselines("unfair_tos", data="sample", train=["embedding", "svm"], out="both")
    given = found.runs["embedding"].to_pandas()["predicted"].map(len)
    assert 0 < (given == 0).sum() < len(given)
    assert 0 < found.runs["embedding"].record.training["threshold"] < 1
    assert sorted(path.name for path in Path("both").iterdir()) == ["embedding", "svm"]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--train", "smv"], "Did you mean 'svm'"),
        (["--train", "svm", "-n", "all"], "lower -n"),
        (["--train", "svm", "--epochs", "2"], "no --train encoder, so --epochs"),
        (["--train", "encoder", "--epochs", "0"], "--epochs must be"),
        (["--train", "encoder", "--encoder", " "], "--encoder is empty"),
        (["--out", "somewhere"], "--out would be ignored"),
    ],
)
def test_bad_options_name_the_fix(cli, clauses, flags, said):
    result = cli("baselines", clauses(), *flags)
    assert (result.code, result.out) == (2, "")
    assert said in result.err


def test_an_option_of_evaluate_that_has_no_effect_is_refused():
    with pytest.raises(lexeval.InputError, match="no option named 'shots'"):
        baselines("ledgar", data="sample", shots=8)


def test_texts_without_words_and_rows_of_one_label_are_explained(cli, clauses):
    write_jsonl("marks.jsonl", [{"text": "?" * (i + 1), "label": "AB"[i % 2]} for i in range(40)])
    assert "no word occurs" in cli("baselines", "marks.jsonl", "--train", "svm").err
    write_jsonl("same.jsonl", [{"text": f"tax {i}", "label": "Taxes"} for i in range(10)])
    assert "same label" in cli("baselines", clauses(), "--train", "svm", "--train-data", "same.jsonl").err


def test_another_run_or_a_users_file_is_never_overwritten(cli, clauses):
    cli("baselines", clauses(), "--train", "svm", "--out", "taken")
    assert "holds another run" in cli("baselines", clauses(seed=1), "--train", "svm", "--out", "taken").err
    mine = write("mine/examples.jsonl", json.dumps({"my": "row"}))
    assert cli("baselines", clauses(), "--train", "svm", "--out", "mine").code == 2
    assert read_jsonl(mine) == [{"my": "row"}]
