"""A score belongs to the model, and to the gold as it is now."""

from pathlib import Path

import pytest

import lexeval
from lexeval.errors import LexevalWarning
from tests.fake_openai import Error, Reply
from tests.helpers import write

PAID = {"model": "house-model", "price": "1,2", "budget": 1, "progress": False}
LABELS = ("Payment", "Term", "Notices")


def clauses(gold=lambda i: LABELS[i % 3]):
    return write("clauses.csv", "text,label\n" + "".join(f"Clause #{i}#,{gold(i)}\n" for i in range(60)))


def row(prompt):
    return int(prompt.split("#")[-2])


def right(prompt):
    return LABELS[row(prompt) % 3]


def test_a_model_does_not_differ_from_itself_because_its_server_failed(server):
    server.answer = lambda call: right(call.prompt)
    server.fault = lambda call: Error(503) if call.number % 3 == 2 else None
    with pytest.warns(LexevalWarning):
        unlucky = lexeval.evaluate(clauses(), retries=0, out="unlucky", concurrency=1, **PAID)
    server.fault = None
    found = lexeval.compare(unlucky, lexeval.evaluate("clauses.csv", **PAID)).to_json()
    assert (unlucky.scores.micro_f1, unlucky.scores.n, unlucky.complete) == (1, 40, False)
    assert (found["micro_f1_diff"], found["p_value"], found["n"]) == (0, 1, 40)


def test_no_answer_is_as_wrong_as_a_wrong_one():
    scores = [
        lexeval.evaluate(clauses(), model=lambda p, w=wrong: w(p) if row(p) < 15 else right(p), progress=False).scores
        for wrong in (lambda prompt: "", lambda prompt: LABELS[(row(prompt) + 1) % 3])
    ]
    assert [(each.micro_f1, each.accuracy) for each in scores] == [(0.75, 0.75)] * 2


def test_a_run_is_scored_on_the_gold_as_it_is_now(cli):
    lexeval.evaluate(clauses(), model=right, out="before", progress=False)
    clauses(lambda i: LABELS[(i + (i < 12)) % 3])
    result = cli("score", "clauses.csv", "before", "--json")
    assert result.json["accuracy"] == 0.8 and "12 of 60 examples has changed" in result.err
    lexeval.evaluate("clauses.csv", model=right, out="after", progress=False)
    compared = cli("compare", "before", "after")
    assert "gold of B" in compared.out and cli("compare", "before", "after", "--json").json["micro_f1_diff"] == 0
    lexeval.write_report(["before", "after"], out="both.md")
    assert "gold" in Path("both.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(("output_limit", "score", "cut"), [(None, 1, 0), (100, 0, 60)])
def test_a_fragment_of_reasoning_is_not_read_as_an_answer(server, output_limit, score, cut):
    def answer(call):
        thought = "It might be Payment. "
        return (
            Reply(thought, "length", tokens=100)
            if call.output_limit < 300
            else f"{thought}Answer: {right(call.prompt)}"
        )

    server.answer = answer
    template = write("think.txt", "Think aloud, and then choose from {{ options | join(', ') }}: {{ text }}")
    run = lexeval.evaluate(clauses(), template=template, max_output=output_limit, **PAID)
    assert (run.scores.accuracy, run.to_json()["answers_cut"]) == (score, cut)
    assert run.cost_usd == pytest.approx(server.bill)


def test_compare_fails_only_on_a_significant_drop(cli):
    for name, wrong in {"old": 0, "same": 1, "worse": 20}.items():
        lexeval.evaluate(clauses(), model=lambda p, k=wrong: right(p) * (row(p) >= k), out=name, progress=False)
    pairs = [("same", "old"), ("worse", "old"), ("old", "worse")]
    assert [cli("compare", *pair, "--fail-on-drop").code for pair in pairs] == [0, 4, 0]
