"""A `Classifier` answers as `classify` does, for any thread, under one budget, and stores nothing."""

import asyncio
import gc
import random
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

import lexeval
from lexeval import BudgetError, Classifier, InputError, LexevalWarning
from lexeval.results.stream import AnswerStream
from tests.classification.clauses import LABELS, Knowing, answer, labelled, sureness, texts, truth
from tests.fake_decisions import DecisionServer
from tests.fake_openai import Error, Reply
from tests.helpers import write, write_jsonl
from tests.labelling.test_guarantee import another_label, evaluate, read, save, with_confidence

API = {"model": "mine", "price": (1, 2), "budget": 5}
NEW = texts(8, 10_000)


@pytest.fixture
def api(server):
    server.answer, with_confidence.names = with_confidence, {}
    return server


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_same_as_classify(asked=list, **options):
    """`asked` gives the requests so far. Returns the statuses."""
    before, stored = len(asked()), files()
    with Classifier("run", **options) as classifier:
        results = [classifier.predict(text) for text in NEW]
    assert files() == stored
    middle = len(asked())
    classified = lexeval.classify(NEW, like="run", cache=False, progress=False, **options)
    table = classified.to_pandas()
    assert sorted(map(str, asked()[before:middle])) == sorted(map(str, asked()[middle:]))
    assert [result.labels for result in results] == [[x] if isinstance(x, str) else x for x in classified]
    assert [result.status for result in results] == list(table.status)
    if "confidence" in table:
        assert [result.confidence for result in results] == pytest.approx(list(table.confidence), abs=1e-4)
    return set(table.status)


@pytest.mark.parametrize(
    "options",
    [
        {"shots": 2, "system": "Be brief."},
        {"shots": 2, "demos": "nearest"},
        {"escalate_to": "strong", "escalation_price": (3, 4)},
    ],
)
def test_an_api_model_is_asked_as_in_classify_and_nothing_is_stored(api, options):
    evaluate(labelled(12), **API, **options)
    assert_same_as_classify(lambda: [call.body for call in api.calls], budget=1)


def test_it_accepts_the_rows_that_classify_accepts():
    evaluate(labelled(200))
    assert assert_same_as_classify(model=Knowing()) == {"accepted", "review"}


def test_a_learned_combination_is_loaded_from_the_run():
    def model(prompt):
        return another_label(truth(answer(prompt)[0]))

    evaluate(labelled(80), model=model, learn=True, target_accuracy=None)
    assert_same_as_classify(model=model)
    with Classifier("run", model=model) as classifier:
        assert [classifier.predict(text).labels for text in NEW] == [[truth(text)] for text in NEW]


@pytest.mark.parametrize("model", ["baseline:svm", "baseline:hybrid"])
def test_a_trained_baseline_is_loaded_from_the_run(model):
    write("gold.csv", "text,label\n" + "".join(f"{text} On {truth(text)}.,{truth(text)}\n" for text in texts(48)))
    evaluate(model=model, target_accuracy=None)
    assert_same_as_classify()
    stored = files()

    async def predict_together():
        with Classifier("run") as classifier:
            return await asyncio.gather(*(classifier.apredict(f"{text} On Term.") for text in texts(40, 500)))

    assert {tuple(result.labels) for result in asyncio.run(predict_together())} == {("Term",)}
    assert files() == stored


def test_a_decision_api():
    with DecisionServer() as server:
        reach = {"base_url": server.url, "price": (0.1, 0), "budget": 1}
        evaluate(labelled(12), model="system-one:judge", target_accuracy=None, **reach)
        assert_same_as_classify(lambda: [call.wire for call in server.calls], budget=1)


def test_a_function_must_be_passed_again_and_may_give_several_labels():
    def model(prompt):
        return "Payment, Term" if truth(answer(prompt)[0]) == "Term" else "None"

    write_jsonl("gold.jsonl", [{"text": text, "labels": LABELS[i % 3 :]} for i, text in enumerate(texts(9))])
    evaluate("gold.jsonl", model=model, target_accuracy=None)
    with pytest.raises(InputError, match="Pass it again"):
        Classifier("run")
    assert assert_same_as_classify(model=model) == {"unchecked"}


def test_a_question_brings_its_choices():
    rows = [{"text": text, "choices": ["yes", "no", "maybe"], "label": "B"} for text in texts(4)]
    options = {"model": lambda prompt: "B"}
    evaluate(write_jsonl("gold.jsonl", rows), target_accuracy=None, **options)
    with Classifier("run", **options) as classifier:
        assert classifier.predict("Who pays?", choices=["the buyer", "the seller"]).labels == ["the seller"]
        with pytest.raises(InputError, match="choices="):
            classifier.predict("Who pays?")


def test_threads_share_the_request_for_one_text_and_the_budget(api):
    evaluate(labelled(5), **API, target_accuracy=None)
    billed, sent = api.bill, len(api.calls)
    api.latency = 0.3

    def status(text):
        try:
            return classifier.predict(text).status
        except BudgetError:
            return "over budget"

    with Classifier("run", budget=0.002) as classifier, ThreadPoolExecutor(8) as pool:
        assert set(pool.map(status, [NEW[0]] * 8)) == {"unchecked"}
        assert len(api.calls) == sent + 1
        api.latency = 0.005
        assert set(pool.map(status, texts(60, 100))) == {"unchecked", "over budget"}
    assert classifier.cost_usd == pytest.approx(api.bill - billed)
    assert 0.001 < api.bill - billed <= 0.002


def test_it_works_in_several_event_loops_and_survives_a_cancelled_call(api):
    evaluate(labelled(5), **API, target_accuracy=None)
    api.latency = 0.05

    async def use(text):
        leaving, staying = (asyncio.ensure_future(classifier.apredict(text)) for _ in range(2))
        await asyncio.sleep(0.01)
        leaving.cancel()
        assert (await staying).labels == classifier.predict(text).labels == [answer(text)[1]]

    with Classifier("run", budget=1) as classifier:
        asyncio.run(use(NEW[0]))
        asyncio.run(use(NEW[1]))
    with pytest.raises(InputError, match="closed"):
        classifier.predict(NEW[0])


def test_it_works_again_after_an_outage(api):
    evaluate(labelled(5), **API, target_accuracy=None)
    with Classifier("run", budget=1, retries=0) as classifier:
        for status in [500] * 15 + [401]:
            api.fault = lambda call, status=status: Error(status)
            with pytest.raises((lexeval.RequestError, lexeval.ServerError)):
                classifier.predict(NEW[0])
        api.fault = None
        assert classifier.predict(NEW[0]).labels == [answer(NEW[0])[1]]


def test_bad_input_is_refused_before_anything_is_sent(api):
    evaluate(labelled(5), **API, target_accuracy=None)
    api.calls.clear()
    refused = {"budget=": {}, "asks as its run did": {"shots": 2}, "the run had --model": {**API, "model": "other"}}
    for message, options in refused.items():
        with pytest.raises(InputError, match=message):
            Classifier("run", **options)
    with Classifier("run", budget=1) as classifier:
        assert classifier.predict(" \n") == lexeval.Prediction([], None, "review", "there is no text")
        with pytest.raises(InputError, match="one text"):
            classifier.predict(NEW)
    assert not api.calls


def test_the_cache_is_used_only_on_request(api):
    evaluate(labelled(5), **API, target_accuracy=None)
    api.calls.clear()
    with Classifier("run", budget=1, cache=True) as classifier:
        assert classifier.predict(NEW[0]) == classifier.predict(NEW[0])
    assert len(api.calls) == 1


def test_another_served_model_withdraws_the_guarantee(api):
    api.served = "large-v1"
    evaluate(labelled(150), **API)
    confident = max(NEW, key=sureness)
    with Classifier("run", budget=1) as classifier:
        assert classifier.predict(confident).status == "accepted"
        api.served = "small-v2"
        with pytest.warns(LexevalWarning, match="small-v2"):
            assert classifier.predict(confident).status == "unchecked"
        assert not classifier.guarantee.holds


def test_the_guarantee_rests_on_the_current_gold():
    evaluate(labelled(200))
    rows = read("gold.csv")
    for row in rows[::3]:
        row["label"] = another_label(row["label"])
    save("gold.csv", rows)
    with Classifier("run", model=Knowing()) as classifier:
        assert classifier.predict(max(NEW, key=sureness)).status == "review"


def test_texts_that_change_withdraw_the_guarantee():
    evaluate(labelled(200))
    with Classifier("run", model=Knowing()) as classifier:
        assert "accepted" in [classifier.predict(text).status for text in texts(60, 10_000)]
        with pytest.warns(LexevalWarning, match="differ from the labelled rows"):
            results = [classifier.predict("word " * 60 + text) for text in texts(50, 20_000)]
        assert results[-1].status == classifier.predict(max(NEW, key=sureness)).status == "unchecked"


def test_a_long_stream_raises_no_false_alarm_keeps_its_size_and_still_notices_a_change():
    guarantee = evaluate(labelled(200)).trust.guarantee
    stream, answers, draw = AnswerStream(guarantee), guarantee.evidence.answers, random.Random(0)

    def feed(count, among):
        return [stream.decide(replace(draw.choice(among), text=draw.randbytes(8).hex())).status for _ in range(count)]

    feed(2000, answers)
    tracemalloc.start()
    feed(1000, answers)
    size, _ = tracemalloc.get_traced_memory()
    feed(1000, answers)
    growth = tracemalloc.get_traced_memory()[0] - size
    tracemalloc.stop()
    assert stream.guarantee.holds and growth < 150_000

    boilerplate = replace(max(answers, key=lambda each: each.confidence), text="0" * 16)
    statuses = [stream.decide(boilerplate).status for _ in range(60)]
    assert (statuses[0], statuses[-1]) == ("accepted", "review")
    assert feed(150, [each for each in answers if each.labels == (2,)])[-1] == "unchecked"


def test_a_classifier_that_is_dropped_ends_its_thread():
    evaluate(labelled(5), target_accuracy=None)
    before = set(threading.enumerate())
    Classifier("run", model=Knowing()).predict(NEW[0])
    started = set(threading.enumerate()) - before
    gc.collect()
    for thread in started:
        thread.join(5)
        assert not thread.is_alive()


def test_a_server_that_was_said_to_be_free_is_not_asked_again_once_it_charges(api):
    evaluate(labelled(5), model="mine", price=(0, 0), target_accuracy=None)
    api.calls.clear()
    api.answer = lambda call: Reply("Term", edit=lambda body, call: body["usage"].update(cost=0.01))
    with Classifier("run") as classifier:
        classifier.predict(NEW[0])
        for text in NEW[1:4]:
            with pytest.raises(lexeval.ServerError, match="the server charged"):
                classifier.predict(text)
    assert len(api.calls) == 1
