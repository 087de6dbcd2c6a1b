import math
import random

import pytest

import lexeval
from lexeval import Completion, InputError, Task
from lexeval.classification.chances import chance_of, chances_of
from lexeval.models.base import TokenChance
from lexeval.scoring.threshold import find_threshold
from tests.classification.clauses import Knowing, labelled, sureness
from tests.fake_openai import Reply
from tests.helpers import read_jsonl, write, write_jsonl

API = ("--model", "mine", "--price", "1,2")


def tokens(*pairs):
    """Each token with the chances of the words in its place."""
    return [TokenChance(word, math.log(top[word]), {w: math.log(p) for w, p in top.items()}) for word, top in pairs]


def test_a_labels_chance_is_that_of_its_own_tokens():
    reply = tokens(("It", {"It": 0.5}), (" is", {" is": 0.5}), (" Pay", {" Pay": 0.6, " pay": 0.2, " Term": 0.2}))
    reply += tokens(("ment", {"ment": 0.9}), (".", {".": 0.3}))
    assert chance_of(reply, ["Payment"]) == pytest.approx(0.8 * 0.9)
    assert chance_of(reply, ["Notices"]) == pytest.approx(0.5 * 0.5 * 0.8 * 0.9 * 0.3)
    assert chance_of(tokens(("a", {"a": 0.1}), (" A", {" A": 0.7})), ["A"]) == pytest.approx(0.7)


def test_the_order_of_several_labels_is_no_doubt():
    reply = tokens(("Pay", {"Pay": 0.5, "Term": 0.4, "Not": 0.1}), ("ment", {"ment": 1}), (",", {",": 0.9}))
    reply += tokens((" Term", {" Term": 0.7, " Not": 0.3}))
    found = chances_of(reply, ["Payment", "Term", "Notices", "Audit"], ["Payment", "Term"])
    assert found == pytest.approx({"Payment": 0.9, "Term": 0.7, "Notices": 0.3})


def test_log_probabilities_take_one_request_a_row_and_give_a_threshold():
    model = Knowing()
    run = lexeval.evaluate(labelled(300), model=model, target_accuracy=0.9)
    rows = run.examples()
    assert len(model.asked) == 300
    assert [row["confidence"] for row in rows] == pytest.approx([sureness(row["document"]) for row in rows])
    expected = find_threshold([row["confidence"] for row in rows], [row["right"] for row in rows], 0.9)
    shown = lexeval.load_run(run.folder).to_json()
    assert (shown["threshold"], shown["coverage"]) == (expected.value, expected.coverage)
    assert 0.2 < shown["coverage"] < 1
    assert "at least 90% are right" in repr(run)
    assert len(run.plot("confidence").axes) == 2


@pytest.mark.parametrize("batch", [(), ("--batch", "--wait")])
def test_a_servers_log_probabilities_reach_the_sheet(cli, server, batch):
    def edit(body, call):
        body["choices"][0]["logprobs"] = {"content": [{"token": "Term", "logprob": -0.5, "top_logprobs": []}]}

    server.answer = Reply("Term", edit=edit)
    flags = ("--labels", "Payment,Term", *API, "--confidence", "--budget", 1, "-o", "out.jsonl", *batch)
    assert cli("classify", labelled(3), *flags).code == 0
    assert [call.body["logprobs"] for call in server.calls] == [True] * 3
    assert [row["confidence"] for row in read_jsonl("out.jsonl")] == pytest.approx([math.exp(-0.5)] * 3)


def test_too_few_rows_say_how_many_it_would_take():
    run = lexeval.evaluate(labelled(20), model=Knowing(right=True), target_accuracy=0.9)
    assert (run.to_json()["threshold"], run.to_json()["rows_needed"]) == (None, 29)  # 0.9 ** 29 < 0.05
    assert "about 29 labelled rows" in repr(run)


def test_without_probabilities_samples_are_priced_and_drawn(cli, server):
    server.answer = lambda call: "Term" if call.attempt >= 3 and call.body["temperature"] else "Payment"
    file, flags = labelled(4), (*API, "--json", "--cot", "--concurrency", 1)
    plain, sure = (cli("estimate", file, *flags, *more).json for more in ((), ("--confidence",)))
    assert sure["max_cost_usd"] == pytest.approx(5 * plain["max_cost_usd"])
    cli("eval", file, *flags, "--budget", 1)
    run = lexeval.load_run(cli("eval", file, *flags, "--budget", 1, "--confidence").json["run_dir"])
    assert sorted(call.body["temperature"] for call in server.calls) == [0] * 4 + [1] * 16  # the answers are reused
    assert [(row["predicted"], row["confidence"]) for row in run.examples()] == [(["Payment"], 0.6)] * 4


def test_a_server_that_drops_probabilities_falls_back_to_samples():
    class Dropping(Knowing):
        async def complete(self, request):
            return Completion((await super().complete(request)).text)

    run = lexeval.evaluate(labelled(5), model=(model := Dropping()), confidence=True, samples=3)
    assert (len(model.asked), run.trust.sources) == (15, {"agreement among samples"})


def test_a_cascade_sends_only_the_unsure_rows_on():
    cheap, strong = Knowing(), Knowing("strong", right=True)
    options = {"model": cheap, "escalate_to": strong, "escalate_below": 0.8}
    run = lexeval.evaluate(labelled(100), **options)
    unsure = {row["document"] for row in run.examples() if sureness(row["document"]) < 0.8}
    assert sorted(strong.asked) == sorted(unsure)
    assert all(row["right"] for row in run.examples() if row["document"] in unsure)
    assert (run.name, run.to_json()["escalated"]) == ("cheap, then strong", len(unsure))


def test_a_cascade_is_under_the_one_cap(cli, server):
    server.answer = lambda call: "Payment" if call.body["model"] == "strong" else "I cannot say."
    flags = (labelled(20), *API, "--escalate-to", "strong", "--samples", 2, "--cot", "--json")
    assert cli("estimate", *flags).json["requests"] == 60
    done = cli("eval", *flags, "--budget", 0.005, "--concurrency", 1)
    assert done.code == 3
    assert {call.body["model"] for call in server.calls} == {"mine", "strong"}
    assert done.json["cost_usd"] == pytest.approx(server.bill)
    assert server.bill <= 0.005


def test_a_file_of_answers_may_have_confidences(cli):
    rows = [
        {"prediction": "Term" if i < 30 else "Payment", "answer": "Payment", "confidence": i / 200} for i in range(200)
    ]
    done = cli("score", labelled(6), write_jsonl("answers.jsonl", rows), "--target-accuracy", 0.9, "--json").json
    assert 0.1 < done["threshold"] <= 0.15
    assert done["coverage"] == sum(row["confidence"] >= done["threshold"] for row in rows) / 200
    with pytest.raises(InputError, match="no confidences"):
        lexeval.score(labelled(6), write("a.csv", "prediction,answer\nTerm,Term\n"), target_accuracy=0.9)


def test_each_label_has_its_thresholds_chosen_on_rows_that_are_not_reported():
    luck, task = random.Random(0), Task.from_file(write("task.csv", "text,labels\na,Easy\nb,Hard\n"))
    rows = []
    for _ in range(600):
        gold = [name for name in ("Easy", "Hard") if luck.random() < 0.5]
        chances = {"Easy": 0.99 if "Easy" in gold else 0.01, "Hard": luck.random()}
        given = [name for name, chance in chances.items() if chance > 0.5]
        rows.append({"prediction": ", ".join(given) or "None", "answer": gold, "confidence": chances})
    run = lexeval.score(task, write_jsonl("answers.jsonl", rows), target_accuracy=0.9)
    shown = run.to_json()
    assert shown["threshold"] == {"Easy": {"given": 0.99, "withheld": 0.99}, "Hard": {"given": None, "withheld": None}}
    assert (shown["coverage"], run.trust.guarantee.chosen_on) == (0, pytest.approx(400, abs=30))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target_accuracy": 90}, "from 0 to 1"),
        ({"target_accuracy": 1}, "no sample can show 100%"),
        ({"samples": 3}, "no --confidence"),
        ({"escalate_below": 0.5}, "no --escalate-to"),
    ],
)
def test_a_wrong_option_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        lexeval.evaluate(labelled(6), model=Knowing(), **options)
