"""Anthropic's and Google's batches, each through its real client."""

from contextlib import ExitStack

import pytest

from lexeval.errors import SetupError
from lexeval.models.access import AccessOptions
from lexeval.models.resolve import resolve
from tests.fake_batches import AnthropicBatches, GoogleBatches
from tests.fake_openai import Broken, Error
from tests.money.conftest import Bench

CLAUDE, GEMINI = "anthropic:claude-haiku-4-5", "google:gemini-3.5-flash-lite"
each_provider = pytest.mark.parametrize("model", [CLAUDE, GEMINI], ids=["anthropic", "google"])


@pytest.fixture
def start(isolated, tmp_path, monkeypatch):
    with ExitStack() as stack:

        def start_server(model):
            server = stack.enter_context(AnthropicBatches() if model.startswith("anthropic") else GoogleBatches())
            server.key = "dummy-key-0123456789"
            monkeypatch.setenv(server.key_variable, server.key)
            bench = Bench(server, tmp_path)
            bench.usual = {"model": model, "base_url": server.url, "batch": True, "n": 6}
            return bench, server

        yield start_server


def first_time(call, fault):
    faults = [fault]
    return lambda name: faults.pop() if name == call and faults else None


@each_provider
def test_a_batch_costs_half_resumes_fills_the_cache_and_is_deleted(start, model):
    bench, server = start(model)
    price = resolve(model, AccessOptions())[1]
    server.price, server.ending = (price.input, price.output), None
    assert not bench.run(price=None).complete
    assert not bench.run(price=None, out="other").complete
    server.ending = "completed"
    assert bench.run(price=None, out="other").scores.accuracy == 1
    run = bench.run(price=None)
    assert run.scores.accuracy == 1 and run.cost_usd == pytest.approx(server.bill)
    assert bench.run(price=None, out="live", batch=False).complete
    assert server.sizes == [6] and [call.batch for call in server.calls] == [True] * 6 and not server.stored


@each_provider
def test_a_batch_sends_the_same_request_as_an_ordinary_call(start, model):
    bench, server = start(model)
    param = {"top_k": 3} if model == CLAUDE else {"generation_config": {"seed": 7}}
    options = {"n": 1, "param": param, "system": "Be brief.", "structured": True, "cache": False}
    bench.run(**options)
    bench.run(**options, batch=False, out="live")
    batched, live = (call.wire for call in server.calls)
    live.pop("stream", None)
    assert batched == live and not server.stored


@each_provider
def test_a_tight_budget_is_kept_by_submitting_in_parts(start, model):
    bench, server = start(model)
    budget = 0.8 * bench.estimate()
    run = bench.run(budget=budget)
    assert server.sizes[0] < 6 and 0 < server.bill <= budget and run.cost_usd == pytest.approx(server.bill)


@each_provider
@pytest.mark.parametrize("fault", [Broken("cut"), Broken("html")], ids=["cut", "html"])
def test_a_submission_whose_reply_was_lost_is_paid_for_once(start, model, fault):
    bench, server = start(model)
    server.ending, server.batch_fault = None, first_time("create", fault)
    assert not bench.run().complete
    server.ending = "completed"
    run = bench.run()
    assert run.complete and server.sizes == [6] and run.cost_usd == pytest.approx(server.bill) and not server.stored


def test_someone_elses_batch_of_the_same_size_is_neither_used_nor_deleted(start):
    bench, server = start(CLAUDE)
    wire = {"model": "other", "max_tokens": 9, "messages": [{"role": "user", "content": "Clause #0#."}]}

    def fail_once(name):
        if name == "create" and not server.jobs:
            server.add_job("theirs", {f"row-{number}": wire for number in range(6)})
            return Error(500)
        return None

    server.batch_fault = fail_once
    assert bench.run().scores.accuracy == 1
    assert server.sizes == [6, 6] and server.stored == {"theirs"}


@each_provider
def test_only_failed_and_expired_requests_are_submitted_again(start, model):
    bench, server = start(model)
    server.ending = "expired"

    def fail_once(call):
        server.ending = "completed"
        return Error(503) if call.number == 1 else None

    server.fault = fail_once
    run = bench.run()
    assert run.outcomes == {"ok": 6} and server.sizes == [6, 4] and run.cost_usd == pytest.approx(server.bill)


@each_provider
def test_a_cancelled_batch_keeps_its_answers_and_stops_the_run(start, model):
    bench, server = start(model)
    server.ending = "cancelled"
    assert not bench.run().complete and server.sizes == [6]
    server.ending = "completed"
    assert bench.run().complete and server.sizes == [6, 3]


@each_provider
def test_a_wrong_key_stops_the_run(start, model):
    bench, server = start(model)
    server.key = "another-key-0123456789"
    with pytest.raises(SetupError, match="refuses access"):
        bench.run()
    assert not server.jobs


def test_us_only_inference_is_charged_in_a_batch(start):
    bench, server = start(CLAUDE)
    server.region = "us"
    assert bench.run().cost_usd == pytest.approx(server.bill)


def test_a_batch_that_is_too_large_for_googles_queue_is_halved(start):
    bench, server = start(GEMINI)
    server.batch_fault = first_time("create", Error(429))
    assert bench.run().complete and server.sizes == [3, 3] and not server.stored


@each_provider
def test_a_few_requests_go_first_if_the_model_is_asked_to_reason(start, model):
    bench, server = start(model)
    assert bench.run(n=12, reasoning_effort="low", max_output=3000, context=8000).complete
    assert server.sizes == [8, 4]
