"""Labels that can be read in two ways stop with both readings, and either can be chosen."""

import json
from pathlib import Path

import pytest

from lexeval.cli import main
from lexeval.errors import DataError
from lexeval.tasks import Task

CASES = Path(__file__).parent / "cases"


def golds(task):
    return [example.gold for example in task.load().examples]


def write_rows(rows):
    Path("rows.jsonl").write_text("\n".join(json.dumps({"text": f"Row {i}", **row}) for i, row in enumerate(rows)))
    return "rows.jsonl"


def questions(labels):
    return write_rows({"choices": ["p", "q", "r"], "label": label} for label in labels)


def test_numbers_that_could_start_at_0_or_1_stop_with_both_readings():
    with pytest.raises(DataError, match=r"From 0, this row's 2 is '\$6,500'; from 1, it is '\$6,000'.*--choices-from"):
        Task.from_file(CASES / "choices_from_1.jsonl")


def test_either_first_number_can_be_chosen_and_is_saved():
    assert golds(Task.from_file(CASES / "choices_from_1.jsonl", choices_from=0)) == [(2,), (3,), (1,)]
    Task.from_file(CASES / "choices_from_1.jsonl", choices_from=1).save("task.toml")
    assert golds(Task.from_file("task.toml")) == [(1,), (2,), (0,)]


@pytest.mark.parametrize("labels", [[1, 2], ["1", "2"], [1.0, 2.0], ["A", 2]])
def test_numbers_are_ambiguous_however_they_are_stored(labels):
    with pytest.raises(DataError, match="could start at 0 or at 1"):
        Task.from_file(questions(labels))


@pytest.mark.parametrize("labels", [[0, 2], [1, 3], ["1", "3"], ["A", 3], [0, "r"]])
def test_a_zero_or_the_last_number_settles_where_they_start(labels):
    assert golds(Task.from_file(questions(labels))) == [(0,), (2,)]


@pytest.mark.parametrize(("labels", "first"), [([0, 3], None), ([1, 0], 1), ([1, 3], 0)])
def test_a_number_outside_the_choices_is_refused(labels, first):
    with pytest.raises(DataError, match=r"row 2: .* is none of its choices"):
        Task.from_file(questions(labels), choices_from=first)


def test_doccanos_empty_lists_stop_with_both_readings():
    with pytest.raises(DataError, match=r"empty in 12 of 30 rows.*--empty-labels skip.*--empty-labels none"):
        Task.from_file(CASES / "doccano_unlabelled.jsonl")


def test_unlabelled_rows_can_be_left_out():
    task = Task.from_file(CASES / "doccano_unlabelled.jsonl", empty_labels="skip")
    assert (task.kind, len(golds(task))) == ("single", 18)
    assert "Left out 12 row(s) with no label" in task.load().note
    task.save("task.toml")
    assert golds(Task.from_file("task.toml")) == golds(task)


@pytest.mark.parametrize("choice", [{"empty_labels": "none"}, {"multi_label": True}])
def test_empty_lists_can_be_scored_as_none(choice):
    task = Task.from_file(CASES / "doccano_unlabelled.jsonl", **choice)
    assert (task.kind, golds(task).count(())) == ("multi", 12)


def test_a_multi_label_export_of_doccano_is_ambiguous_too():
    file = write_rows({"id": i, "label": names, "Comments": []} for i, names in enumerate([["X", "Y"], ["X"], []]))
    with pytest.raises(DataError, match="empty in 1 of 3 rows"):
        Task.from_file(file)
    assert golds(Task.from_file(file, empty_labels="skip")) == [(0, 1), (0,)]


@pytest.mark.parametrize(("column", "first"), [("label", ["X", "Y"]), ("labels", ["X"])])
def test_in_a_plainly_multi_label_file_an_empty_list_is_none(column, first):
    assert golds(Task.from_file(write_rows({column: names} for names in (first, ["Y"], []))))[2] == ()


def test_the_flags_choose_a_reading():
    for name, flags in [
        ("choices_from_1", ["--choices-from", "1"]),
        ("doccano_unlabelled", ["--empty-labels", "skip"]),
    ]:
        assert main(["tasks", str(CASES / f"{name}.jsonl")]) == 2
        assert main(["tasks", str(CASES / f"{name}.jsonl"), *flags]) == 0
