import json
import shutil
import zipfile
from dataclasses import asdict
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import lexeval
from lexeval import DataError, InputError, Task
from lexeval.tasks import tables
from tests.helpers import write, write_jsonl

ROWS = [
    ('The "Buyer" pays, in euros; promptly.', "Payment"),
    ("It ends\nin May.", "Term"),
    ("Café rent is due.", "Payment"),
]
CLEAN = """text,label
"The ""Buyer"" pays, in euros; promptly.",Payment
"It ends
in May.",Term
Café rent is due.,Payment
"""
RECORDS = [{"text": text, "label": label} for text, label in ROWS]


def rows_of(task):
    return [(example.text, *task.names(example.gold)) for example in task.load().examples]


def separated(mark):
    return CLEAN.replace(",label", f"{mark}label").replace(",Payment", f"{mark}Payment").replace(",Term", f"{mark}Term")


SAVED = {
    "clean.csv": CLEAN,
    "mark.csv": "\ufeff" + CLEAN,
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "semicolons.csv": separated(";"),
    "tabs.tsv": separated("\t"),
    "title.csv": "Our clauses, March\n\n" + CLEAN,
    "excel.CSV": "\ufeffsep=;\r\nOur clauses;\r\n;\r\n" + separated(";").replace("\n", "\r\n") + ";\r\n",
    "empty rows.csv": CLEAN.replace("Term\n", "Term\n\n,\n") + "\n\n",
    "case.csv": CLEAN.replace("text,label", " TEXT , Label").replace("due.,Payment", "due., payment "),
    "pasted.csv": CLEAN.replace("is due.,P", "is\xa0due.,\uff30"),
    "list.jsonl": json.dumps(RECORDS),
    "rows.json": json.dumps(RECORDS, indent=1),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
    "rows.jsonl": "\r\n\r\n".join(map(json.dumps, RECORDS)),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_gives_the_same_rows(name):
    assert rows_of(Task.from_file(write(name, SAVED[name]))) == ROWS


def test_a_workbook_with_a_title_and_a_second_sheet():
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Clauses")
    for row in [["Our clauses"], [], [None, "Text", "Label"], *([None, *row] for row in ROWS)]:
        sheet.append(row)
    book.save("rows.xlsx")
    assert rows_of(Task.from_file("rows.xlsx")) == ROWS


def test_frames_data_sets_and_parquet():
    import datasets

    frame = pd.DataFrame(RECORDS)
    frame.to_parquet("rows.parquet")
    numbered = datasets.Dataset.from_list(RECORDS).class_encode_column("label")
    for task in (Task.from_pandas(frame), Task.from_file("rows.parquet"), Task.from_dataset(numbered)):
        assert rows_of(task) == ROWS


def test_labels_stay_as_typed():
    task = Task.from_file(write("rows.csv", "text,label\na,None\nb,NA\nc,007\nd,7\ne,null\n"))
    assert rows_of(task) == [("a", "None"), ("b", "NA"), ("c", "007"), ("d", "7"), ("e", "null")]
    answers = {"a": "None", "b": "NA", "c": "007", "d": "7", "e": "null"}
    run = lexeval.evaluate(task, model=lambda prompt: answers[prompt.split('"')[1]], progress=False)
    assert run.scores.micro_f1 == 1


@pytest.mark.parametrize("cell", ["Fees;Term", '"Term, Fees"', "fees | term", "\"['Fees', 'Term']\""])
def test_several_labels_in_a_cell(cell):
    task = Task.from_file(write("rows.csv", f"text,labels\na,{cell}\nb,Fees\nc,Term\nd,\n"))
    assert task.kind == "multi"
    assert rows_of(task) == [("a", "Fees", "Term"), ("b", "Fees"), ("c", "Term"), ("d",)]


def test_other_columns_and_a_label_set_with_descriptions():
    file = write("rows.csv", "Clause,Type\nPay now.,fees\n")
    write("labels.txt", "Term: how long it lasts\nFees: what is paid\n")
    (row,) = lexeval.preview(file, model="mine", text_column="clause", label_column="type", labels="labels.txt")
    assert "- Term - how long it lasts\n- Fees - what is paid\n" in row["prompt"]
    assert row["gold"] == ["Fees"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "clause,label\na,X\n", "no column 'text'.*--text-column"),
        ("a.csv", "text,label,labels\na,X,Y\n", "both 'label' and 'labels'"),
        ("a.csv", "text,label\na,X\nb,\nc,Y\n", "row 3: no label"),
        ("a.csv", "text,label\na,X\n,Y\n", "row 3: 'text' is empty"),
        ("a.csv", "text,label\na,X\nb, c,Y\n", "row 3: this row has more cells"),
        ("a.csv", 'text,label\na,X\n"b,Y\nc,Y\n', "row 3: a quote is not closed"),
        ("a.csv", 'text,label\na,X\nb,Y\nc,"X, Y"\n', "row 4: .* one label or several.*--multi-label"),
        ("a.csv", "text,label\na,X\nb,X\n", "gives 1 label"),
        ("a.csv", "text,label\n", "has no rows"),
        ("a.csv", "text,label\na,X\nb,Y\nc,x.\n", "row 4: is 'x.' the label 'x'"),
        ("a.csv", "text,labels\na,X\nb,None\nc,\n", "row 4: no label is given, while other rows say None"),
        ("a.csv", bytes(range(256)) * 4, "not text in Unicode"),
        ("a.jsonl", '{"text": "a", "label": "X"}\n{"text": "b",\n', "line 2: not valid JSON"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.xlsx", "text,label\n", "cannot be read as an Excel workbook"),
        ("a.parquet", "text,label\n", "cannot be read as parquet"),
        ("a.docx", "text,label\n", "cannot tell the format"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_wrong_or_ambiguous_is_named(name, content, cause):
    with pytest.raises(DataError, match=cause):
        Task.from_file(write(name, content))


def test_a_label_outside_the_given_set_is_named():
    with pytest.raises(DataError, match=r"row 3: no label named 'Term'\. Did you mean 'Terms'"):
        Task.from_file(write("rows.csv", CLEAN), labels=["Payment", "Terms"])


def test_input_past_the_limits_is_refused(monkeypatch):
    monkeypatch.setattr(tables.base, "MAX_BYTES", 10_000)
    monkeypatch.setattr(tables.base, "MAX_ROWS", 2)
    with zipfile.ZipFile("packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * 20_000)
    for file in ("packed.xlsx", write("long.csv", CLEAN), write_jsonl("long.jsonl", RECORDS)):
        with pytest.raises(DataError, match="Split it"):
            Task.from_file(file)


def test_demonstrations_never_use_an_evaluated_row():
    file = write_jsonl("rows.jsonl", [{"text": f"<{i % 20}>", "label": "XY"[i % 2]} for i in range(30)])
    rows = lexeval.preview(file, model="mine", n=8, shots=3)
    evaluated = {f"<{row['id'] % 20}>" for row in rows}
    for row in rows:
        assert row["prompt"].count("<") == 4
        assert sum(row["prompt"].count(text) for text in evaluated) == 1


def test_a_saved_task_can_be_moved_and_rerun(tmp_path):
    file = write("here/rows.csv", CLEAN.replace("text,", "Clause,"))
    task = Task.from_file(file, text_column="clause", labels={"Term": "how long", "Payment": ""})
    task.save("here/task.toml")
    before = lexeval.preview(task, model="mine")
    (tmp_path / "here").rename("there")
    assert lexeval.preview("there/task.toml", model="mine") == before


def test_a_task_file_brings_its_template():
    write("rows.csv", CLEAN)
    write("task.toml", 'data = "rows.csv"\ntemplate = "Is it {{ labels | join(\' or \') }}? {{ text }}"\n')
    assert lexeval.preview("task.toml", model="mine")[2]["prompt"] == "Is it Payment or Term? Café rent is due."


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ('format = 2\ndata = "rows.csv"', "Upgrade lexeval"),
        ('data = "rows.csv"\nlables = []', "Did you mean 'labels'"),
        ("data = 3", "data must be a str"),
        ("data = rows.csv", "not valid TOML"),
        ('name = "x"', "where the rows are"),
    ],
)
def test_a_bad_task_file_is_named(toml, cause):
    with pytest.raises(InputError, match=cause):
        Task.from_file(write("task.toml", toml))


def test_a_released_task_file_opens_with_the_rows_that_its_run_stored():
    released = Path(__file__).parents[1] / "released" / "b021bc6"
    for name in ("task.toml", "clauses.csv"):
        shutil.copy(released / name, name)
    task, record = Task.from_file("task.toml"), json.loads((released / "own" / "run.json").read_text())
    stored = map(json.loads, (released / "own" / "examples.jsonl").read_text().splitlines())
    assert [(e.fingerprint, list(e.gold)) for e in task.load().examples] == [
        (r["fingerprint"], r["gold"]) for r in stored
    ]
    assert task.load().revision == record["data"]["revision"]
    assert [asdict(label) for label in task.labels] == record["task"]["labels"]
    task.save("task.toml")
    assert Path("task.toml").read_text() == (released / "task.toml").read_text()


def test_saving_replaces_only_its_own_unedited_file():
    file = write("rows.csv", CLEAN)
    Task.from_file(file).save("task.toml")
    Task.from_file(file, labels={"Term": "how long", "Payment": ""}).save("task.toml")
    edited = Path("task.toml").read_text().replace("how long", "when it ends")
    write("task.toml", edited)
    with pytest.raises(InputError, match="left as it is"):
        Task.from_file(file).save("task.toml")
    assert Path("task.toml").read_text() == edited


def test_a_wrong_option_is_refused_by_name():
    with pytest.raises(InputError, match="Did you mean 'text_column'"):
        Task.from_file(write("rows.csv", CLEAN), text_colum="text")
