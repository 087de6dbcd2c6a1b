"""Files as labelling tools and Excel write them. Those in exports/ are model-written and model-labelled."""

import json
import unicodedata
from pathlib import Path

import pytest

from lexeval import DataError, Task
from lexeval.tasks import tables
from lexeval.tasks.layout import FileOptions
from lexeval.tasks.unlabelled import stream_unlabelled
from tests.helpers import write, write_jsonl

EXPORTS = Path(__file__).parent / "exports"
SIX = [{"Payment"}, {"Term"}, {"Notices"}, {"Payment", "Term"}, {"Notices", "Term"}, {"Payment"}]


def gold(task):
    return [set(task.names(example.gold, example.choices)) for example in task.load().examples]


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        *[(file.name, None) for kind in ("doccano", "labelstudio", "onehot") for file in EXPORTS.glob(f"{kind}_*")],
        ("multihot_vector.csv", "Payment,Term,Notices"),
        ("doccano_hash.csv", "Payment,Term,Notices"),
        ("onehot_columns.csv", "Payment,Term,Notices"),
    ],
)
def test_a_tools_export_gives_the_six_clauses(name, labels):
    task = Task.from_file(EXPORTS / name, labels=labels)
    assert (task.kind, {label.name for label in task.labels}) == ("multi", {"Payment", "Term", "Notices"})
    assert gold(task) == SIX
    assert task.load().examples[1].text == "This lease ends on 31 May 2030."


@pytest.mark.parametrize("name", ["excel_1252.csv", "excel_utf16.csv", "excel_utf16.txt"])
def test_excels_encodings(name):
    assert gold(Task.from_file(EXPORTS / name)) == [{"Paiement"}, {"Durée"}, {"Résiliation"}]


def test_only_an_accepted_label_is_gold():
    task = Task.from_file(EXPORTS / "prodigy_binary.jsonl")
    assert gold(task) == [{"PAYMENT"}, {"TERM"}]
    assert "Left out 2 row(s)" in task.load().note


def test_a_merged_cell_labels_each_of_its_rows():
    assert gold(Task.from_file(EXPORTS / "merged_labels.xlsx"))[:2] == [{"Payment"}, {"Payment"}]


def test_a_tsv_text_may_start_with_a_quotation():
    examples = Task.from_file(EXPORTS / "quotes.tsv").load().examples
    assert (len(examples), examples[0].text) == (3, '"Rent" means the monthly sum in Schedule 2.')


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("quotes_merge.tsv", "row 2: its quotation mark"),
        ("minus1.csv", "row 5: .*-1 .*names.*--labels"),
        ("multihot_vector.csv", "vectors of 3.*--labels"),
    ],
)
def test_what_can_be_read_two_ways_is_named(name, cause):
    with pytest.raises(DataError, match=cause):
        Task.from_file(EXPORTS / name)


def test_with_names_minus_one_is_unlabelled():
    task = Task.from_file(EXPORTS / "minus1.csv", labels="Payment,Term,Notices")
    assert gold(task) == SIX[:3]
    assert "Left out 1 row(s)" in task.load().note


@pytest.mark.parametrize("name", ["C#", "Form #2", "[Reserved]"])
def test_a_name_that_looks_like_a_list_stays_a_name(name):
    assert gold(Task.from_file(write("a.csv", f"text,label\na,{name}\nb,Term\n"))) == [{name}, {"Term"}]


def annotated(text, *opinions, **more):
    results = ([{"from_name": "topic", "type": "choices", "value": {"choices": [name]}}] for name in opinions)
    return {"data": {"text": text}, "annotations": [{"result": result, **more} for result in results]}


def test_label_studio_rows_that_are_skipped_or_disputed():
    rows = [annotated("a", "X", "X"), annotated("b", "Y"), annotated("c"), annotated("d", "X", was_cancelled=True)]
    assert gold(Task.from_file(write("a.json", json.dumps(rows)))) == [{"X"}, {"Y"}]
    with pytest.raises(DataError, match="row 5: its annotators disagree"):
        Task.from_file(write("a.json", json.dumps([*rows, annotated("e", "X", "Y")])))


def test_prodigys_choices():
    decisions = {"a": (["X"], "accept"), "b": (["X", "Y"], "accept"), "c": (["Y"], "reject")}
    rows = [{"text": text, "accept": names, "answer": answer} for text, (names, answer) in decisions.items()]
    assert gold(Task.from_file(write_jsonl("a.jsonl", rows))) == [{"X"}, {"X", "Y"}]


def test_decomposed_accents_are_the_same_text():
    files = (
        write(f"{form}.csv", unicodedata.normalize(form, "text,label\nrésilié,Durée\nb,X\n")) for form in ("NFC", "NFD")
    )
    first, second = map(Task.from_file, files)
    assert (first.labels, first.load().examples) == (second.labels, second.load().examples)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_long_file_is_decoded_block_by_block(encoding, monkeypatch):
    monkeypatch.setattr(tables.base, "BLOCK", 256)
    texts = [f"Le loyer n° {i} est dû.\nÀ régler." for i in range(100)]
    file = write("a.csv", ("text\r\n" + "".join(f'"{text}"\r\n' for text in texts)).encode(encoding))
    assert [example.text for _, example in stream_unlabelled(file, FileOptions())] == texts


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.jsonl",
            '{"text": "a", "choices": ["p", "q"], "label": 1}\n{"text": "b", "choices": ["r", "s", "t"], "label": 0}',
        ),
        ("a.csv", 'text,choices,label\na,"[""p"", ""q""]",B\nb,"[""r"", ""s"", ""t""]",A\n'),
        ("a.csv", "text,choices,label\na,p|q,q\nb,r|s|t,r\n"),
        ("a.csv", "Question;A;B;C;Answer\na;p;q;;(b)\nb;r;s;t;(a)\n"),
        ("a.csv", 'text,choices,label\na,"A. p\nB. q",2\nb,"A. r\nB. s\nC. t",1\n'),
    ],
)
def test_multiple_choice_files(name, content):
    task = Task.from_file(write(name, content))
    assert (task.kind, gold(task)) == ("choice", [{"q"}, {"r"}])
    assert task.load().examples[1].choices == ("r", "s", "t")


def test_a_label_that_names_no_choice():
    with pytest.raises(DataError, match="row 3: 'z' is none of its choices"):
        Task.from_file(write("a.csv", "text,choices,label\na,p|q,q\nb,r|s,z\n"))


@pytest.mark.parametrize(
    "text",
    [
        "text,label\na.,Payment\nb.,Term\nc.,-1\n",
        "text,label,answer\na.,Payment,accept\nb.,Payment,reject\nb.,Term,accept\nc.,Term,\n",
        "text,Payment,Term\na.,1,0\nb.,0,1\nc.,,\n",
        "text,Payment,Term\na.,x,\nb.,,✔️\n",
        "text,labels\na.,\"('Payment',)\"\nb.,{'Term'}\n",
        "text,label\na.,{'choices': ['Payment']}\nb.,Term\n",
    ],
)
def test_marks_and_undecided_rows_become_no_labels(text):
    task = Task.from_file(write("file.csv", text))
    assert ([label.name for label in task.labels], gold(task)) == (["Payment", "Term"], [{"Payment"}, {"Term"}])


def test_a_vector_may_hold_true_and_false():
    file = write_jsonl("file.jsonl", [{"text": "a", "labels": [True, False]}, {"text": "b", "labels": [True, True]}])
    assert gold(Task.from_file(file, labels="Payment,Term")) == [{"Payment"}, {"Payment", "Term"}]
    with pytest.raises(DataError, match="vectors of 2"):
        Task.from_file(file)


def test_a_stray_full_stop_in_prodigys_label_is_refused():
    with pytest.raises(DataError, match=r"is 'TERM\.' the label 'TERM'"):
        Task.from_file(write("file.csv", "text,label,answer\na,TERM,accept\nb,TERM.,accept\n"))
