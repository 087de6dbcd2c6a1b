import json
import math
from pathlib import Path

import pytest

import lexeval
from lexeval.classification.chances import chances_under_schema
from lexeval.models.base import TokenChance
from tests.fake_openai import Reply
from tests.helpers import write

CASES = Path(__file__).with_name("logprobs_with_reasoning.jsonl").read_text("utf-8").splitlines()
LABELS = ["Payment", "Term", "Termination", "Agreements", "Amendments", "支付"]


def tokens(*pieces):
    """A piece is a certain token, or the likeliest tokens with the chosen one first."""
    tops = [piece if isinstance(piece, dict) else {piece: 1} for piece in pieces]
    logs = [{word: math.log(chance) for word, chance in top.items()} for top in tops]
    return [TokenChance(*next(iter(top.items())), top) for top in logs]


@pytest.fixture
def evaluate(cli, server):
    """Evaluate one row on a server that sends these fields of a choice."""

    def run(choice, *flags):
        server.answer = Reply("", edit=lambda body, call: body["choices"][0].update(choice))
        data = write("gold.csv", "text,label\nRent is due monthly.,Payment\n")
        model = ("--model", "mine", "--price", "1,2", "--budget", 1)
        done = cli("eval", data, "--labels", ",".join([*LABELS, "Notices"]), *model, "--confidence", "--json", *flags)
        return lexeval.load_run(done.json["run_dir"])

    return run


def samples_drawn(server):
    return sum(call.body.get("temperature") == 1 for call in server.calls)


def choice(pieces, content=None):
    listed = []
    for token in tokens(*pieces):
        top = [{"token": word, "logprob": logprob} for word, logprob in token.top.items()]
        listed.append({"token": token.token, "logprob": token.logprob, "top_logprobs": top})
    content = content or "".join(each["token"] for each in listed)
    return {"message": {"role": "assistant", "content": content}, "logprobs": {"content": listed}}


@pytest.mark.parametrize(("case", "expected"), list(zip(CASES, [0.99, 0.55, 0.9], strict=True)), ids=range(3))
def test_a_label_in_the_reasoning_does_not_give_the_confidence(evaluate, case, expected):
    assert evaluate(json.loads(case)["reply"]).examples()[0]["confidence"] == pytest.approx(expected)


EARLY, FINAL = {" Payment": 0.2}, {"Payment": 0.7}


@pytest.mark.parametrize(
    ("pieces", "content"),
    [
        (["[THINK]", "Maybe", EARLY, "[/THINK]", FINAL], None),
        (["<|channel>", "thought", EARLY, "<channel|>", FINAL, "<turn|>"], "Payment"),
        (["<|ponder|>", EARLY, " fits", "<|speak|>", FINAL], "Payment"),
        (["It could be", EARLY, " or Term.\n\nFinal answer: ", FINAL], None),
        ([EARLY, " or Term? Rent is money.\nAnswer: **", FINAL, "**"], None),
        ([FINAL, "\n\nThe clause is about the", EARLY, " of rent."], None),
        (['{"reason": "It is about', EARLY, '", "label": "', FINAL, '"}'], None),
        (["<think>", EARLY, "</think>", {"\\xe6\\x94": 0.7}, "\\xaf", "付"], "支付"),
    ],
)
def test_the_confidence_is_that_of_the_mention_which_is_the_answer(evaluate, server, pieces, content):
    assert evaluate(choice(pieces, content)).examples()[0]["confidence"] == pytest.approx(0.7)
    assert samples_drawn(server) == 0


@pytest.mark.parametrize("pieces", [["<think>", EARLY], ["Perhaps", EARLY, " fits."]])
def test_samples_are_drawn_if_only_the_reasoning_has_probabilities(evaluate, server, pieces):
    assert evaluate(choice(pieces, "Payment")).examples()[0]["confidence"] == 1
    assert samples_drawn(server) == 4


def test_tokens_that_a_grammar_forced_do_not_lower_the_confidence(evaluate, server):
    label = [{"Ag": 0.6, "Term": 0.2, "The": 0.2}, {"ree": 1e-3, "reements": 0.99}, {"ment": 5e-2}, {"s": 1e-2}]
    pieces = [{"```json\n": 1e-9}, '{"label": "', *label, {'"}': 0.03}, "\n```"]
    run = evaluate(choice(pieces, '{"label": "Agreements"}'), "--structured")
    assert run.examples()[0]["confidence"] == pytest.approx(0.6 / 0.8)
    assert samples_drawn(server) == 0


def test_samples_are_drawn_if_the_listed_tokens_say_little_of_the_allowed_ones(evaluate, server):
    pieces = ['{"label": "', {"Ag": 0.06, "j": 0.23, "This": 0.06}, "reements", '"}']
    assert evaluate(choice(pieces), "--structured").examples()[0]["confidence"] == 1
    assert samples_drawn(server) == 4


def test_under_a_schema_a_label_competes_with_one_that_it_begins():
    answer = tokens({' "Term': 0.8, ' "Pay': 0.1, ' "Termination': 0.1}, {'"}': 0.5, "ination": 0.5})
    assert chances_under_schema(answer, LABELS, ["Term"]) == pytest.approx(
        {"Term": 0.4, "Termination": 0.5, "Payment": 0.1}
    )


def test_under_a_schema_the_order_of_several_labels_is_no_doubt():
    answer = tokens({"Pay": 0.4, "Ag": 0.3, "Am": 0.1, "x": 0.2}, 'ment", "', {"Ag": 0.9, "Am": 0.1}, 'reements"]}')
    assert chances_under_schema(answer, LABELS, ["Payment", "Agreements"]) == pytest.approx(
        {"Payment": 0.875, "Agreements": 0.9, "Amendments": 0.125}
    )


def test_a_run_says_why_an_answer_has_no_confidence(evaluate):
    run = evaluate(choice(["Payment or Term"]))
    assert run.examples()[0]["confidence"] is None
    assert "1 of 1 answers have no confidence, because the answer does not name a label plainly." in run.cautions()
