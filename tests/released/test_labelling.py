"""Thresholds, studies, sheets and weights that a release stored still work, and are not paid for again."""

import csv
import re
from pathlib import Path

import pytest

import lexeval
from tests.released.write import ASK, AUTO_NAMED, clause_rows

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/gold.csv"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name, autouse=True)
def house(request, open_release):
    return open_release(request.param)


def forget_the_cache():
    Path("home/answers.sqlite").unlink()


def test_a_run_keeps_its_threshold_and_resumes_with_no_request(house):
    forget_the_cache()
    stored = lexeval.load_run("threshold").to_json()
    resumed = lexeval.evaluate("gold.csv", target_accuracy=0.8, out="threshold", **ASK).to_json()
    assert not house.calls
    assert stored["target_accuracy"] == 0.8
    assert stored["coverage"] >= 57 / 60  # the model is wrong on three clauses, and knows it
    assert resumed["threshold"] == stored["threshold"]


def test_a_raced_study_opens_and_resumes_with_no_request(house):
    forget_the_cache()
    assert lexeval.load_run("race").best == "house-model"
    resumed = lexeval.study("gold.csv", race=True, out="race", **{**ASK, "model": ["house-model", "weak-model"]})
    assert resumed.best == "house-model"
    assert not house.calls


def test_a_study_file_runs_from_the_cache(house):
    stored = Path("race/study.toml").read_text(encoding="utf-8")
    Path("moved.toml").write_text(re.sub(r'"[^"]*/gold.csv"', '"gold.csv"', stored), encoding="utf-8")
    assert lexeval.study("moved.toml", budget=1, progress=False).best == "house-model"
    assert not house.calls


def test_a_half_finished_sheet_keeps_its_edits_and_pays_only_for_the_rest(house):
    forget_the_cache()
    (folder,) = Path("runs").glob("classify-*")
    result = lexeval.classify("new.csv", like="threshold", output="new.labelled.csv", budget=1, progress=False)
    with Path("new.labelled.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["id"]: row for row in csv.DictReader(file)}
    assert (result.complete, result.folder, len(house.calls), len(rows)) == (True, folder, 6, 12)
    assert (rows["n0"]["label"], rows["n0"]["status"], rows["n0"]["note"]) == (
        "Term",
        "reviewed",
        "see the side letter",
    )
    assert (rows["n1"]["label"], rows["n1"]["status"]) == ("Term", "reviewed")
    assert rows["n2"]["status"] == "accepted"


def test_the_reviewed_rows_of_a_sheet_are_gold():
    prompts = lexeval.preview("new.labelled.csv", labels=["Notices", "Payment", "Term"])
    assert [row["gold"] for row in prompts] == [["Term"], ["Term"]]


def test_stored_weights_label_texts_as_they_did():
    (folder,) = Path("runs").glob("gold-svm-*")
    run = lexeval.load_run(folder)
    texts = [clause_rows([row["id"]])[0][0] for row in run.examples()]
    weights = {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    assert [[label] for label in lexeval.classify(texts, like=folder, progress=False)] == run.predictions
    assert {path: path.read_bytes() for path in weights} == weights


@pytest.mark.parametrize("name", AUTO_NAMED)
def test_a_call_that_names_no_folder_finds_its_own_again(house, name):
    forget_the_cache()
    before = set(Path("runs").iterdir())
    assert AUTO_NAMED[name](lexeval).folder in before
    assert set(Path("runs").iterdir()) == before
    assert not house.calls
