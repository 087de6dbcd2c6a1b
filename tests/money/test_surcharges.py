"""Charges beyond the price of plain tokens, and the request fields that avoid them."""

import math
import random

import pytest

import lexeval
from lexeval.models.providers.openai import OpenAIModel
from lexeval.models.tokens import billed_tokens, tokenizer_for
from tests.fake_openai import Broken, Error, Reply

CLAUDE = "anthropic:claude-haiku-5-5"
NO_CACHE = {"mode": "explicit"}


@pytest.fixture
def long_prompts(at, monkeypatch):
    """Makes a bench whose prompts are long enough to be written to the cache."""

    def start(model, **options):
        bench, server = at(model, **options)
        bench.write([f"Clause #{i}#. " + "The parties so agree. " * 200 for i in range(16)])
        server.writes_cache = True
        if model.startswith("azure:"):
            monkeypatch.setenv("AZURE_OPENAI_API_KEY", server.key)
            bench.usual["base_url"] = server.url.removesuffix("/v1")
        return bench, server

    return start


@pytest.mark.parametrize(("seed", "model"), list(enumerate(["gpt-5.6-luna", "azure:legal", "gateway-alias", CLAUDE])))
def test_the_cap_holds_with_surcharges_under_random_faults(long_prompts, model, seed):
    bench, server = long_prompts(model)
    server.writes_cache, server.region = "always" if model != CLAUDE else False, "us"
    server.answer = Reply("Notices", tokens=math.inf)
    luck, step = random.Random(seed), bench.estimate() / 4
    faults = [Broken("reset"), Error(429), Error(504, billed=True), Reply("Notices", "error", tokens=math.inf)]
    server.fault = lambda call: luck.choice(faults) if call.number and luck.random() < 0.2 else None
    for budget in (step * luck.uniform(0.9, 1.1), 2 * step):
        run = bench.run(budget=budget)
        assert 0.5 * budget < server.bill <= budget
        assert run.cost_usd >= server.bill - 1e-12


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("model", ["gpt-5.6-luna", "azure:legal"])
def test_cache_writes_are_in_the_estimate_and_the_cost_is_the_bill(long_prompts, model, batch):
    bench, server = long_prompts(model, n=4, batch=batch, wait=batch)
    server.writes_cache, server.answer = "always", Reply("Notices", tokens=math.inf)
    most = bench.estimate()
    assert bench.run().cost_usd == pytest.approx(server.bill)
    assert server.bill <= most and all(call.cache_write_tokens for call in server.calls)


@pytest.mark.parametrize("region", ["us", "global"])
def test_claudes_cost_is_the_bill_in_either_region(at, region):
    bench, server = at(CLAUDE, n=4)
    server.region = region
    server.fault = lambda call: Reply("Notices", "error") if call.number == 1 else None
    assert bench.run().cost_usd == pytest.approx(server.bill)
    assert bench.estimate(out=None, cache=False) == pytest.approx(
        1.1 * bench.estimate(out=None, cache=False, param=["inference_geo=global"])
    )


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("model", ["gpt-6-luna", "gpt-7", "azure:legal"])
def test_the_cache_write_that_is_never_read_is_turned_off(long_prompts, model, batch):
    bench, server = long_prompts(model, n=3, batch=batch, wait=batch)
    assert bench.run().complete
    assert [call.cache_write_tokens for call in server.calls] == [0, 0, 0]


def test_cache_writes_are_turned_off_once_a_model_of_unknown_name_reports_one(long_prompts):
    bench, server = long_prompts("gateway-alias", n=3)
    assert bench.run().cost_usd == pytest.approx(server.bill)
    assert [call.cache_write_tokens > 0 for call in server.calls] == [True, False, False]


@pytest.mark.parametrize(("model", "fields"), [("gpt-4o-mini", {"store"}), ("tester", set())])
def test_a_field_is_not_sent_where_it_is_not_known(at, model, fields):
    bench, server = at(model)
    bench.run(n=1)
    assert server.calls[0].body.keys() & {"store", "prompt_cache_options"} == fields


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize(
    ("field", "rejection"),
    [
        ("prompt_cache_options", Error(400, "invalid_parameter", "prompt_cache_options.mode")),
        ("prompt_cache_options", Error(400, message="Unrecognized request argument supplied: prompt_cache_options")),
        ("store", Error(422, whole={"detail": [{"loc": ["body", "store"], "msg": "Extra inputs are not permitted"}]})),
    ],
)
def test_a_server_that_rejects_a_field_is_asked_without_it(long_prompts, field, rejection, batch):
    bench, server = long_prompts("gpt-6-luna", n=3, batch=batch, wait=batch)
    server.fault = lambda call: rejection if field in call.body else None
    run = bench.run()
    assert run.outcomes == {"ok": 3} and run.cost_usd == pytest.approx(server.bill)
    assert len(server.calls) == (6 if batch else 4)


def test_the_fields_change_no_cache_key_folder_or_record(at, monkeypatch):
    bench, server = at("gpt-6-luna", n=2, out=None)
    with monkeypatch.context() as patch:
        patch.setattr(OpenAIModel, "_may_be_stored", False)
        patch.setattr(OpenAIModel, "_takes_cache_options", False)
        before = bench.run()
    assert bench.run().folder == before.folder and len(server.calls) == 2
    assert bench.run(cache=False).record.served == before.record.served
    assert "store" not in server.calls[0].body and server.calls[-1].body["prompt_cache_options"] == NO_CACHE


def test_the_users_own_values_of_the_fields_are_kept(at):
    bench, server = at("gpt-6-luna")
    bench.run(n=1, param={"store": True, "prompt_cache_options": {"mode": "implicit"}})
    assert (server.calls[0].body["store"], server.calls[0].body["prompt_cache_options"]) == (True, {"mode": "implicit"})


@pytest.mark.parametrize(
    ("models", "tokens"),
    [
        (["claude-haiku-5-5", "claude-opus-4-7", "anthropic/claude-opus-4.8", "claude-sonnet-5"], 135),
        (["claude-haiku-4-5-20251001", "claude-sonnet-4-20250514", "anthropic/claude-opus-4.6", "llama3.1"], 100),
        (["claude-3-5-haiku-latest"], 100),
    ],
)
def test_only_claudes_newer_vocabulary_is_billed_more_and_no_count_of_a_prompt_changes(models, tokens):
    for tokenizer in map(tokenizer_for, models):
        assert billed_tokens(tokenizer, 100) == tokens
        assert (tokenizer.name, tokenizer.count("The parties so agree.")) == ("approximate", 5)


def test_claudes_estimate_has_the_larger_count():
    newer, earlier = (
        lexeval.estimate("ledgar", model=model, price="1,2", data="sample").prompt_tokens
        for model in (CLAUDE, "anthropic:claude-haiku-4-5")
    )
    assert newer / earlier == pytest.approx(1.35, abs=0.01)
