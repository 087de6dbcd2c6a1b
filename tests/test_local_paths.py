"""A run or study folder names no local folder, can be moved, and still follows its labelled file."""

import json
import shutil
from pathlib import Path

import pytest

import lexeval
from lexeval._support.local_paths import StoredPaths, is_same_setting, relative_path, without_folders
from lexeval.results.gold import current_gold
from tests.helpers import write


def clauses(path, first="Rent"):
    labels = [first, *["Term", "Rent"] * 20]
    rows = [f"On {'Term' if i % 2 else 'Rent'} number {i},{label}\n" for i, label in enumerate(labels)]
    return write(path, "text,label\n" + "".join(rows)).resolve()


def evaluate(file, out):
    return lexeval.evaluate(file, model=lambda prompt: "Rent", out=out, progress=False)


def first_gold(folder):
    gold = current_gold(lexeval.load_run(folder))
    assert not gold.problem
    return gold.run.task.names(gold.run.rows[0].gold)


def test_no_file_of_a_study_or_its_reports_names_a_local_folder(tmp_path, server):
    private = tmp_path / "Users" / "alice smith" / "secret"
    train = write(private / "train.csv", clauses(private / "clauses.csv").read_text().replace("number", "clause"))
    template = write(private / "terse.txt", "{{ text }}")
    arms = [{"model": "m", "template": str(template), "price": "1,1"}, {"model": "baseline:svm"}]
    options = {"train_data": train, "budget": 1, "progress": False}
    lexeval.study(private / "clauses.csv", arms=arms, out=tmp_path / "sent" / "study", **options)
    for suffix in ("md", "csv"):
        lexeval.write_report(tmp_path / "sent" / "study", tmp_path / "sent" / f"report.{suffix}")
    for file in filter(Path.is_file, Path("sent").rglob("*")):
        for word in ("alice", "smith", "secret/", tmp_path.name):
            assert word.encode() not in file.read_bytes(), (file, word)

    asked = len(server.prompts)
    moved = shutil.move("sent/study", "moved")
    assert lexeval.study(Path(moved, "study.toml"), budget=1, progress=False).complete
    assert len(server.prompts) == asked


@pytest.mark.parametrize("data", ["data", "home/alice"])
def test_a_run_that_was_moved_alone_follows_its_labelled_file(data):
    evaluate(clauses(f"{data}/clauses.csv"), "runs/first")
    moved = shutil.move("runs/first", "far/away/from/here/first")
    clauses(f"{data}/clauses.csv", first="Term")
    assert first_gold(moved) == ["Term"]


def test_a_project_that_was_sent_to_another_machine_follows_its_own_file(monkeypatch, tmp_path):
    evaluate(clauses("project/data/clauses.csv"), "project/runs/first")
    assert json.loads(Path("project/runs/first/run.json").read_bytes())["lineage"]["gold"]["file"] == (
        "../../data/clauses.csv"
    )
    shutil.copytree("project", "theirs")
    monkeypatch.setenv("LEXEVAL_HOME", str(tmp_path / "their cache"))
    clauses("theirs/data/clauses.csv", first="Term")
    assert first_gold("theirs/runs/first") == ["Term"]
    shutil.rmtree("theirs/data")
    assert "the run's copy of their labels" in current_gold(lexeval.load_run("theirs/runs/first")).note


@pytest.mark.parametrize("edited", ["project", "copy"])
def test_two_copies_of_the_labelled_file_that_differ_leave_the_gold_unknown(edited):
    evaluate(clauses("project/data/clauses.csv"), "project/runs/first")
    shutil.copytree("project", "copy")
    assert first_gold("copy/runs/first") == ["Rent"]
    clauses(f"{edited}/data/clauses.csv", first="Term")
    assert "differs from the one it was made with" in current_gold(lexeval.load_run("copy/runs/first")).problem


def test_a_relative_path_is_not_stored_if_it_has_the_users_name(monkeypatch):
    monkeypatch.setenv("LOGNAME", "alice")
    assert relative_path(Path("scratch/alice-2/a.csv"), Path("runs/a")) is None
    assert relative_path(Path("scratch/data/a.csv"), Path("runs/a")) == "../../scratch/data/a.csv"


def test_files_and_models_with_the_same_name_stay_apart(tmp_path):
    files = [str(write(f"home/{user}/a.csv", "").resolve()) for user in ("alice", "bob")]
    model = f"hf:{tmp_path / 'home' / 'alice'}/a.csv"
    paths = StoredPaths(Path("run"))
    stored = [*map(paths.store, files), paths.store_setting(model)]
    assert stored == ["(elsewhere)/a.csv", "(elsewhere)/2/a.csv", "hf:(elsewhere)/a.csv"]
    assert list(map(StoredPaths(Path("moved"), paths.save()).original, stored)) == [*files, model]
    assert is_same_setting(stored[2], model)
    assert not is_same_setting(stored[2], model + "-2")
    assert not is_same_setting(*files)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"the test part of C:\Users\alice\a.csv", "the test part of a.csv"),
        ("../../home/alice/a.csv and ~/b.csv", "a.csv and b.csv"),
        ("hf:/home/alice/tuned, 2-shot", "hf:tuned, 2-shot"),
        ("hf:org/model at http://host/home/v1, yes / no", "hf:org/model at http://host/home/v1, yes / no"),
    ],
)
def test_a_sentence_keeps_only_the_names_of_files(text, expected):
    assert without_folders(text) == expected
