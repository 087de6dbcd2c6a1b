import json

import pytest

from lexeval import tax
from lexeval.errors import DataError
from tests.helpers import write, write_jsonl


def test_a_generated_exam_reads_back(exam):
    assert tax.read_questions(write_jsonl("exam.jsonl", (q.to_dict() for q in exam[::50]))) == exam[::50]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("own.csv", 'question,options,answer\nHow much?,"$0|$1,000",1\n'),
        ("own.csv", "My exam\n\nQuestion;Option A;Option B;Answer\nHow much?;$0;$1,000;B\n"),
        ("own.csv", "question,options,answer\nHow much?,\"['$0', '$1,000']\",(2)\n"),
        ("own.tsv", "question\tanswer\nHow much? (1) $0 (2) $1,000\t$1,000\n"),
        ("own.json", json.dumps([["How much? (1) $0 (2) $1,000", "(2) $1,000"]])),
    ],
)
def test_a_question_is_read_however_it_was_saved(name, text):
    assert tax.read_questions(write(name, text)) == [tax.Question("own", "How much?", ("$0", "$1,000"), 1)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"options": ["a"], "answer": 0}, "needs 2 to 26 options"),
        ({"options": ["a", "b"], "answer": 2}, "not one of the 2 options"),
        ({"options": ["a", "a"], "answer": 0}, "listed twice"),
        ({"options": ["1", "0"], "answer": "1"}, "both an index and another option's text"),
    ],
)
def test_a_bad_row_is_named(row, cause):
    with pytest.raises(DataError, match=f"row 1: .*{cause}"):
        tax.read_questions(write_jsonl("own.jsonl", [{"question": "How much?", **row}]))


def test_a_type_is_one_type_in_any_letter_case():
    rows = "".join(f"{kind},Why?,a|b,1.0\n" for kind in ("Gifts", "gifts ", "USC_199a"))
    questions = tax.read_questions(write("own.csv", "type,question,options,answer\n" + rows))
    assert [(q.type, q.answer) for q in questions] == [("Gifts", 1), ("Gifts", 1), ("usc_199A", 1)]
