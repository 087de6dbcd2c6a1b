import datetime

import openpyxl
import pandas as pd
import pytest

import lexeval
from lexeval import InputError
from lexeval.tasks.tables import READERS, read_table
from tests.helpers import read_jsonl, write, write_jsonl

LABELS = ["Payment", "Term"]
API = ("--labels", "Payment,Term", "--model", "mine", "--price", "1,2")


def model(prompt):
    return "Payment." if "pay" in prompt else "Term" if "ends" in prompt else "I can't help with that."


def test_labels_line_up_with_the_texts():
    texts = ["They pay.", None, "It ends.", "Hello.", "They pay."]
    for given in (texts, pd.Series(texts), pd.DataFrame({"Text": texts})):
        result = lexeval.classify(given, LABELS, model=model)
        assert list(result) == ["Payment", None, "Term", None, "Payment"]
        assert list(result.to_pandas()["raw_answer"])[::2] == ["Payment.", "Term", "Payment."]


def test_several_labels_are_written_so_that_they_read_back():
    said = {"a": "Term and Payment", "b": "None"}
    result = lexeval.classify(said, LABELS, model=lambda p: said[p.split('"')[1]], multi_label=True, output="out.csv")
    assert result.labels == [["Payment", "Term"], []]
    assert list(pd.read_csv("out.csv", keep_default_na=False)["labels"]) == ["Payment; Term", "None"]


def test_the_labels_of_a_lexglue_task_can_be_borrowed():
    assert lexeval.classify(["By post."], "ledgar", model=lambda prompt: "notices")[0] == "Notices"


@pytest.mark.parametrize("ending", READERS)
def test_every_format_is_written(ending):
    lexeval.classify(['They pay, "all".', "It\nends."], LABELS, model=model).save("out" + ending)
    rows = read_table("out" + ending, ["text"]).rows
    assert [(row.cells["text"], row.cells["label"]) for row in rows] == [
        ('They pay, "all".', "Payment"),
        ("It\nends.", "Term"),
    ]


def test_a_csv_keeps_its_columns_and_separator_and_no_cell_is_a_formula(cli, server):
    server.answer = "=Payment"
    file = write("rows.csv", "id;text;label\n007;=1+1 to pay;old\n-5;;\n")
    assert cli("classify", file, *API, "--budget", 1).code == 0
    lines = file.with_name("rows.labelled.csv").read_text(encoding="utf-8-sig").splitlines()
    assert [line.rpartition(";")[0] for line in lines] == [
        "id;text;label;predicted_label;raw_answer;status;reason;source",
        "007;'=1+1 to pay;old;Payment;'=Payment;unchecked;;rows.csv, row 2",
        "-5;;;;;review;there is no text;rows.csv, row 3",
    ]


def test_a_workbook_keeps_its_cells_and_no_text_is_a_formula():
    book, day = openpyxl.Workbook(), datetime.datetime(2020, 3, 1)
    for row in [["Our clauses"], ["text", "fee", "signed"], [], ["=pay", 2.5, day]]:
        book.active.append(row)
    book.active["A4"].data_type = "s"
    book.save("rows.xlsx")
    lexeval.classify("rows.xlsx", LABELS, model=lambda prompt: "=Payment", output="out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert [cell.value for cell in sheet[2][:5]] == ["text", "fee", "signed", "label", "raw_answer"]
    assert [cell.value for cell in sheet[4][:5]] == ["=pay", 2.5, day, "Payment", "=Payment"]
    assert "f" not in {cell.data_type for cell in sheet[4]}


def test_it_is_estimated_capped_and_cached(cli, server):
    server.answer = "Payment"
    file = write_jsonl("rows.jsonl", [{"text": f"They pay {i}."} for i in range(20)])
    command = ("classify", file, *API, "--json", "--output", "out.jsonl")
    most = cli(*command, "--estimate").json["max_cost_usd"]
    assert not server.calls

    stopped = cli(*command, "--budget", most / 10)
    assert stopped.code == 3
    assert 0 < server.bill <= most / 10
    assert sum(row["label"] == "Payment" for row in read_jsonl("out.jsonl")) == len(server.calls) < 20

    assert cli(*command, "--budget", most).json["labels"] == ["Payment"] * 20
    assert len(server.calls) == 20
    with pytest.raises(InputError, match="no gold to score"):
        lexeval.load_run(stopped.json["run_dir"])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--output", "rows.csv"), "is an input"),
        (("--output", "out.docx"), "cannot tell the format"),
        (("--shots", 2), "--train-data"),
        (("--text-column", "body"), "no column 'body'"),
    ],
)
def test_a_mistake_is_found_before_any_request(cli, server, flags, cause):
    done = cli("classify", write("rows.csv", "text\nThey pay.\n"), *API, "--budget", 1, *flags)
    assert (done.code, server.calls) == (2, [])
    assert cause in done.err
