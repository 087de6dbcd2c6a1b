"""The rows that `pick --for training` chooses, and what they may be used for."""

import random
from pathlib import Path

import pytest

import lexeval
from lexeval import InputError, Task
from lexeval.report.rows_file import write_rows
from lexeval.tasks import get_task
from lexeval.tasks.selection import read_training
from lexeval.tasks.tables import Sheet, SheetRow, read_table
from lexeval.training import acquisition
from tests.helpers import write_jsonl

CUES = {
    "Notices": "notices mail address letter courier delivery writing recipient",
    "Taxes": "taxes levy duty withholding revenue assessment excise income",
    "Terms": "terms expire renew year period anniversary duration commence",
}
LABELS = list(CUES)


def corpus(count, seed=0):
    """Texts, each with its true label."""
    rng = random.Random(seed)
    labels = rng.choices(LABELS, k=count)
    return {" ".join(rng.sample(CUES[label].split(), 4)): label for label in labels}


def rows_of(path):
    return [dict(row.cells) for row in read_table(path, ["row_key"]).rows]


def review(path, truth, count, without=()):
    rows = rows_of(path)
    for row in rows[:count]:
        row |= {"label": truth[row["text"]], "status": "ok"}
    columns = [column for column in rows[0] if column not in without]
    write_rows(Path(path), Sheet("", (), ()), columns, [SheetRow(0, row) for row in rows])
    return [row["text"] for row in rows[:count]]


def pick(texts, labels=LABELS, **options):
    return lexeval.pick(list(texts), labels, purpose="training", progress=False, **options)


def test_from_no_labels_it_writes_guesses_that_are_not_gold(cli):
    truth = corpus(40)
    file = write_jsonl("new.jsonl", [{"text": text} for text in truth])
    result = cli("pick", file, "--for", "training", "-n", 6, "--labels", ",".join(LABELS), "--json").json
    rows = rows_of(result["output"])
    assert result["output"] == "new.training.jsonl"
    assert [row["label"] for row in rows] == [truth[row["text"]] for row in result["rows"]]
    assert {row["label"] for row in rows} == set(LABELS)
    for task in (get_task("ledgar"), Task.from_file(write_jsonl("own.jsonl", labelled(truth)))):
        with pytest.raises(InputError, match="is reviewed yet"):
            read_training(task, result["output"])


def labelled(truth):
    return [{"text": text, "label": label} for text, label in truth.items()]


@pytest.mark.parametrize("output", ["picked.csv", "picked.xlsx"])
def test_picking_again_keeps_the_reviewed_rows_and_adds_new_ones(output):
    truth = corpus(40)
    pick(truth, n=6, output=output)
    done = review(output, truth, 4)
    again = pick(truth, n=5, output=output, train_data=output)
    assert [row["text"] for row in rows_of(output)] == done + [row["text"] for row in again.rows]
    assert (len(again), again.labelled, again.warnings) == (5, 4, [])
    learnt = read_training(get_task("ledgar"), output).examples
    assert [(row.text, row.provenance.kind) for row in learnt] == [(text, "training") for text in done]


@pytest.mark.parametrize("deleted", [(), ("row_key",), ("random_draw",)])
def test_picked_rows_train_a_model_and_are_never_scored(deleted):
    truth = corpus(40)
    pick(truth, n=9, output="picked.csv")
    review("picked.csv", truth, 9, deleted)
    for task, options in (("picked.csv", {}), ("picked.csv", {"split": "train"}), ("ledgar", {"data": "picked.csv"})):
        with pytest.raises(InputError, match="only for training"):
            lexeval.evaluate(task, model=lambda prompt: "Taxes", **options)
    test = write_jsonl("test.jsonl", labelled(corpus(12, seed=1)))
    run = lexeval.evaluate(test, model="baseline:hybrid", train_data="picked.csv", progress=False)
    assert run.scores.accuracy == 1


def test_labelled_texts_and_near_duplicates_are_skipped():
    notice = "All notices under this agreement must be in writing and sent by registered mail to the address of {}."
    tax = "The company may withhold from any payment all federal, state and local taxes that the law requires of {}."
    term = "This agreement expires after one year."
    train = write_jsonl("train.jsonl", labelled({tax.format("it"): "Taxes", term: "Terms"}))
    texts = [notice.format("A"), notice.format("B"), tax.format("us"), term.upper(), "It renews each May."]
    sample = pick(texts, n=5, train_data=train)
    assert sorted(row["text"][:9] for row in sample.rows) == ["All notic", "It renews"]
    assert "near-duplicates" in sample.warnings[0]
    assert len(pick([term], None, train_data=train, output="none.csv")) == 0


def test_a_rare_label_is_found_outside_the_random_shortlist(monkeypatch):
    monkeypatch.setattr(acquisition, "RANDOM_CANDIDATES", 10)
    rare = "Any dispute goes to binding arbitration."
    sample = pick([*corpus(600), rare], [*LABELS, "Arbitration"], n=8)
    assert {row["text"]: row["guess"] for row in sample.rows}[rare] == "Arbitration"


def test_a_confirmed_guess_of_several_labels_or_none_is_read_back():
    texts = ["Notices about taxes are sent by mail.", "The cat sat on a red mat."]
    guesses = [row["guess"] for row in pick(texts, multi_label=True, output="picked.csv").rows]
    rows = [row | {"status": "ok"} for row in rows_of("picked.csv")]
    write_rows(Path("picked.csv"), Sheet("", (), ()), list(rows[0]), [SheetRow(0, row) for row in rows])
    task = Task.from_file("picked.csv")
    assert [task.names(row.gold) for row in task.source.training] == guesses
    assert sorted(guesses) == [[], ["Notices", "Taxes"]]


def test_it_does_not_replace_a_random_sample():
    texts = list(corpus(10))
    lexeval.pick(texts, LABELS, output="sample.csv")
    with pytest.raises(InputError, match="left as it is"):
        pick(texts, output="sample.csv")
    with pytest.raises(InputError, match="--for training"):
        lexeval.pick(texts, LABELS, train_data="sample.csv")


def test_a_sample_that_draws_picked_texts_is_scored_without_them():
    truth = corpus(30)
    file = write_jsonl("new.jsonl", [{"text": text} for text in truth])
    lexeval.pick(file, LABELS, n=9, purpose="training", output="picked.csv")
    picked = review("picked.csv", truth, 9)
    lexeval.pick(file, LABELS, n=25, output="sample.csv")
    sampled = review("sample.csv", truth, 25)
    result = lexeval.classify(
        file, model="baseline:hybrid", train_data="picked.csv", corrections="sample.csv", target_accuracy=0.8
    )
    assert result.to_json()["guarantee"]["evidence"]["distinct_texts"] == len(set(sampled) - set(picked)) < 25


def test_picks_fall_in_the_random_sample_no_more_often_than_by_chance(monkeypatch):
    monkeypatch.setattr(acquisition, "RANDOM_CANDIDATES", 30)
    monkeypatch.setattr(acquisition, "search_by_label", lambda *arguments: [])
    texts = list(corpus(600))
    sampled = {row["text"] for row in lexeval.pick(texts, LABELS, n=30).rows}
    picked = {row["text"] for row in pick(texts, n=10).rows}
    assert len(picked) == 10
    assert len(picked & sampled) <= 3
