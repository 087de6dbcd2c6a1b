"""Later reviews never make a guarantee out of nothing, and they end one that they disprove."""

import openpyxl
import pytest

import lexeval
from lexeval.errors import DataError
from tests.classification.clauses import LABELS, Knowing, labelled, texts, truth, unlabelled
from tests.labelling.test_guarantee import (
    another_label,
    assert_withheld,
    classify,
    evaluate,
    labelled_sample,
    read,
    save,
)


@pytest.mark.parametrize("command", ["audit", "classify"])
def test_sampled_rows_that_a_later_sheet_changes_stay_in_the_sample(command):
    sample = labelled_sample(unlabelled(400))
    evaluate(sample)
    if command == "audit":
        lexeval.audit("run", output="later.csv")
        rows = [{**row, "status": "use suggested"} for row in read("later.csv")]
    else:
        classify("new.csv", model=Knowing(), output="later.csv")
        rows = [{**row, "status": "ok"} for row in read("later.csv") if row["label"] != truth(row["text"])]
    save("later.csv", rows)
    assert_withheld(classify("new.csv", corrections=[sample, "later.csv"]), "Label a random sample")


def test_a_note_under_no_header_is_named_as_the_reason_why_a_sheet_is_not_read():
    def label(output):
        return lexeval.classify(texts(3), LABELS, model=Knowing(), output=output)

    label("out.xlsx")
    workbook = openpyxl.load_workbook("out.xlsx")
    workbook.worksheets[1]["M3"] = "ask Ann"
    workbook.save("out.xlsx")
    with pytest.raises(DataError, match=r"row 3: .* name the extra column"):
        label("out.xlsx")
    assert any("out.xlsx is not used" in warning for warning in label("out.csv").warnings)


@pytest.mark.parametrize("option", ["output", "corrections"])
def test_more_overturned_labels_than_the_target_allows_end_the_guarantee(option):
    evaluate(labelled(300))
    classify(output="out.csv")
    rows = read("out.csv")
    accepted = [row for row in rows if row["status"] == "accepted"]
    allowed = len(accepted) // 10
    for row in accepted[:allowed]:
        row["label"] = another_label(row["label"])
    save("out.csv", rows)
    assert classify(**{option: "out.csv"}).statuses.count("accepted") == len(accepted) - allowed

    accepted[allowed]["label"] = another_label(accepted[allowed]["label"])
    save("out.csv", rows)
    for _ in range(2):
        result = classify(**{option: "out.csv"})
        assert_withheld(result, f"Reviewers changed {allowed + 1} of the {len(accepted)} labels")
        assert result.statuses.count("reviewed") == allowed + 1


def test_classify_keeps_the_labels_of_an_audit_sheet():
    evaluate(labelled(60))
    lexeval.audit("run", output="audit.csv")
    rows = [{**row, "status": "keep"} for row in read("audit.csv")]
    save("audit.csv", rows)
    result = classify([row["text"] for row in rows], corrections="audit.csv")
    assert result.labels == [row["label"] for row in rows]
    assert set(result.statuses) == {"reviewed"}
