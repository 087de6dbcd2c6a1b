"""What only one provider does, as its documents or its users report it."""

import json
import math
import random
import warnings

import pytest

import lexeval
from lexeval.errors import InputError, LexevalWarning, SetupError
from lexeval.models.access import AccessOptions
from lexeval.models.base import Message, Request
from lexeval.models.prices import Price
from lexeval.models.resolve import current_decision_models, current_models, resolve
from lexeval.models.window import ServerWindow
from tests.fake_openai import Error, Reply
from tests.fake_providers import thinking
from tests.helpers import write_jsonl

ROUTED = "openrouter:deepseek/deepseek-v4-flash"


def sent(run):
    (parameters,) = run.record.served.parameters
    return parameters


def in_tier(name, rate):
    return Reply("Notices", tokens=math.inf, rate=rate, edit=lambda body, _: body.update(service_tier=name))


def test_estimate_lists_models_of_three_providers_that_none_has_retired():
    with warnings.catch_warnings():
        warnings.simplefilter("error", LexevalWarning)
        estimate = lexeval.estimate("ledgar", data="sample")
    assert len(estimate.prices) == len(current_models()) + len(current_decision_models())
    assert {resolve(name, AccessOptions())[0].SELLER for name in current_models()} == {"openai", "anthropic", "google"}


@pytest.mark.parametrize(
    ("model", "day"),
    [("gpt-3.5-turbo", "2026-10-23"), ("gpt-4o-mini", "2027-01-14"), ("anthropic:claude-1.0", "2024-11-06")],
)
def test_a_retired_name_is_said_to_be(model, day):
    with pytest.warns(LexevalWarning, match=f"retired on {day}"):
        lexeval.estimate("ledgar", data="sample", model=model, price="1,1")


@pytest.mark.filterwarnings("ignore::lexeval.errors.LexevalWarning")
def test_a_retired_model_is_refused_at_its_provider_and_explained_elsewhere(at):
    with pytest.raises(SetupError, match="gpt-5-mini was retired on 2026-12-11"):
        resolve("gpt-5-mini", AccessOptions())[0].check()
    bench, server = at("gpt-5-mini")
    server.fault = Error(404, "model_not_found")
    with pytest.raises(SetupError, match="was retired on 2026-12-11"):
        bench.run()


@pytest.mark.parametrize("task", ["ledgar", "unfair_tos", "case_hold", "ecthr_b"])
@pytest.mark.parametrize("model", ["gpt-6-luna", "openrouter:openai/gpt-6-luna"])
def test_the_estimate_for_a_model_of_a_known_family_is_within_15_percent(at, shared, model, task):
    # A cache write is priced like plain input here, so that the estimate differs from the bill by its counts alone.
    bench, server = at(model, data=shared / "lexglue", n=15, price=Price(1, 2, cache_write=1))
    server.answer = Reply(refusal="No.", tokens=math.inf)
    most = bench.estimate(task)
    assert bench.run(task).complete and most / 1.15 < server.bill <= most


def test_another_makers_model_is_not_sent_to_openai():
    with pytest.raises(SetupError, match="Did you mean anthropic:claude-haiku-5-5"):
        resolve("claude-haiku-5-5", AccessOptions())[0].check()


def test_the_default_tier_is_asked_for(at):
    bench, server = at("gpt-6-luna")
    server.answer = lambda call: in_tier(*(("default", 1) if "service_tier" in call.body else ("priority", 2)))
    assert bench.run(budget=bench.estimate()).complete and {c.body["service_tier"] for c in server.calls} == {"default"}


@pytest.mark.parametrize(
    ("model", "tier", "rate"), [("gpt-6-luna", "priority", 2), ("gpt-6-luna", "flex", 0.5), ("tester", "priority", 2.5)]
)
def test_a_reply_is_charged_at_the_tier_that_it_names(at, model, tier, rate):
    bench, server = at(model)
    server.answer, budget = in_tier(tier, rate), bench.estimate() / 3
    run = bench.run(budget=budget)
    assert run.cost_usd == pytest.approx(server.bill) and server.bill <= budget
    # Without its vocabulary the estimate is so high that a third of it finishes a run at half the price.
    assert run.complete or server.bill > 0.8 * budget


def test_a_tier_that_the_user_asks_for_is_in_the_estimate(at):
    bench, _ = at("gpt-6-luna")
    assert bench.estimate(param=["service_tier=priority"]) == pytest.approx(2 * bench.estimate())


@pytest.mark.parametrize(("model", "rate"), [("gpt-6-luna", 1.1), ("gpt-5.4-mini", 1.1), ("gpt-5.2", 1)])
def test_a_regional_endpoint_costs_a_tenth_more_for_models_since_march_2026(model, rate):
    usual, regional = (resolve(model, AccessOptions(base_url=url))[1] for url in (None, "https://eu.api.openai.com/v1"))
    assert regional.most(1000, 100) == pytest.approx(rate * usual.most(1000, 100))


def test_a_spent_allowance_that_comes_as_a_400_grows_or_names_the_flag(at):
    bench, server = at("gpt-6.2-sol", out=None)
    spent = "Could not finish the message because max_tokens or model output limit was reached."
    server.fault = lambda call: Error(400, message=spent, billed=True) if call.output_limit < 700 else None
    run = bench.run(n=24)
    assert run.outcomes == {"ok": 24} and len(server.calls) <= 40 and run.cost_usd >= server.bill
    assert "--max-output" in str(bench.run(max_output=90).stopped)


def test_an_allowance_stops_growing_at_the_models_own_limit(bench, server):
    server.fault = lambda call: Error(400, "invalid_value", "max_tokens") if call.output_limit > 2000 else None
    server.answer = lambda call: Reply("Notices and", "length") if bench.row(call) == 3 else "Notices"
    run = bench.run()
    assert run.complete and run.outcomes == {"ok": 39, "cut": 1}


def test_a_label_with_a_quotation_mark_or_a_line_break_can_be_in_a_strict_schema(server):
    labels = ['The "Notice" clause', "Other\nterms"]
    data = write_jsonl("rows.jsonl", [{"text": f"Clause #{i}#.", "label": label} for i, label in enumerate(labels)])

    def answer(call):
        enum = call.body["response_format"]["json_schema"]["schema"]["properties"]["label"]["enum"]
        if any(mark in label for label in enum for mark in '"\n'):
            return Error(400, param="response_format")
        return json.dumps({"label": next(each for each in enum if ("Notice" in each) == ("#0#" in call.prompt))})

    server.answer = answer
    run = lexeval.evaluate(data, model="tester", price="0,0", structured=True, progress=False)
    assert run.scores.accuracy == 1 and {"label": labels[0]} in [json.loads(row["answer"]) for row in run.examples()]


def test_azures_default_version_takes_a_reasoning_model(bench, server, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-0123456789")
    old = "Model o is enabled only for api versions 2024-12-01-preview and later"
    server.fault = lambda call: (
        Error(400, "BadRequest", message=old) if call.path.split("=")[1] < "2024-12-01" else None
    )
    bench.usual = {"model": "azure:gpt-6-luna", "base_url": server.url.removesuffix("/v1"), "n": 2}
    with pytest.raises(SetupError, match="drop --api-version"):
        bench.run(api_version="2024-10-21")
    assert bench.run().complete


def test_a_batch_waits_for_its_file(bench, server):
    server.batches.pending = 3
    assert bench.run(batch=True).complete and len(server.batches.made) == 1


def test_a_queue_that_is_full_on_creation_gets_smaller_batches(bench, server):
    def full(name):
        lines = name == "create" and list(server.batches.files.values())[-1].count(b"\n")
        return Error(400, "token_limit_exceeded") if lines > 12 else None

    server.batches.fault = full
    run = bench.run(batch=True)
    assert run.complete and run.cost_usd == pytest.approx(server.bill) and len(server.batches.made) == 4


@pytest.mark.parametrize("seed", range(2))
def test_a_batch_whose_creation_outlasts_the_timeout_is_made_once(bench, server, seed):
    luck, budget = random.Random(seed), bench.estimate(batch=True)
    server.answer, server.batches.making = Reply("Notices", tokens=math.inf), 1 + luck.random() / 2
    server.batches.fault = lambda name: Error(503) if name != "create" and luck.random() < 0.2 else None
    first = bench.run(batch=True, timeout=0.5, budget=budget, retries=4)
    assert first.complete or "being made" in str(first.stopped)
    assert bench.run(batch=True, timeout=0.5, budget=budget, wait=True).complete
    assert len(server.batches.made) == 1 and server.bill <= budget


@pytest.mark.parametrize("model", ["anthropic:claude-sonnet-5-6", "anthropic:claude-sonnet-4-6", "claude-sonnet-4-6"])
def test_claude_runs_without_the_temperature_that_it_refuses(at, model):
    bench, server = at(model)
    refusal = Error(400, message="`temperature` is deprecated for this model.")
    server.fault = lambda call: refusal if "temperature" in call.wire else None
    run = bench.run(n=4)
    assert run.complete and len(server.calls) <= 5 and sent(run)["dropped"] == ["temperature"]
    assert "temperature" not in sent(run) and any("not deterministic" in each for each in run.warnings)


def test_a_thinking_budget_above_the_allowance_grows_it(at):
    bench, server = at("anthropic:claude-haiku-4-5")
    refusal = Error(400, message="`max_tokens` must be greater than `thinking.budget_tokens`.")
    server.fault = lambda call: refusal if call.output_limit <= call.wire["thinking"]["budget_tokens"] else None
    run = bench.run(n=4, reasoning_effort="low")
    assert run.outcomes == {"ok": 4} and run.cost_usd == pytest.approx(server.bill)


def test_what_anthropics_compatible_endpoint_ignores_is_recorded(at):
    bench, _ = at("claude-haiku-4-5")
    run = bench.run(n=3, structured=True, reasoning_effort="high")
    assert sent(run) == {"max_tokens": 100, "temperature": 0, "ignored": ["reasoning_effort", "response_format"]}
    assert "structured" not in run.name and "structured" not in lexeval.load_run("run").name


@pytest.mark.parametrize("model", ["google:gemini-3.5-flash", "gemini-3.5-flash", "openrouter:google/gemini-3.5-flash"])
def test_gemini_is_not_recorded_at_a_temperature_that_it_ignores(at, model):
    run = at(model)[0].run(n=2)
    assert "temperature" not in sent(run) and sent(run)["ignored"] == ["temperature"]


def test_an_old_gemini_name_shows_the_model_that_answered(at):
    bench, server = at("google:gemini-2.5-flash")
    server.served = "gemini-3.5-flash-lite"
    run = bench.run(n=2)
    assert "gemini-3.5-flash-lite" in str(run) and sent(run)["ignored"] == ["temperature"]


@pytest.mark.parametrize("model", ["gemini-3.5-flash", "google:gemini-3.5-flash"])
def test_geminis_list_of_errors_is_read_with_its_delay(at, model):
    bench, server = at(model)
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.4s"}]
    whole = [{"error": {"code": 429, "message": "Slow down.", "status": "RESOURCE_EXHAUSTED", "details": details}}]
    server.fault = lambda call: Error(429, whole=whole) if call.number == 0 else None
    assert bench.run(n=2).complete and server.calls[1].time - server.calls[0].time >= 0.4


@pytest.mark.parametrize(
    ("model", "reply"),
    [
        ("google:gemini-3.5-flash", Reply(None, "blocked")),
        (
            "gemini-3.5-flash",
            Reply(None, "content_filter: PROHIBITED_CONTENT", edit=lambda body, _: body["choices"][0].pop("message")),
        ),
        (ROUTED, Error(403, message="Your input was flagged.")),
        ("tester", Error(403, whole={"error": {"code": 403, "message": "No.", "metadata": {"reasons": ["violence"]}}})),
    ],
    ids=range(4),
)
def test_a_flagged_input_is_that_rows_refusal(at, model, reply):
    bench, server = at(model)
    server.fault = lambda call: reply if call.number == 0 else None
    run = bench.run(n=4)
    assert run.complete and run.outcomes == {"ok": 3, "filtered": 1} and run.cost_usd == pytest.approx(server.bill)


def test_openrouter_needs_the_maker_in_a_name():
    with pytest.raises(InputError, match="openrouter:MAKER/gpt-6-luna"):
        resolve("openrouter:gpt-6-luna", AccessOptions())


def test_openrouters_403_for_a_spent_key_is_no_rows_refusal(at):
    bench, server = at(ROUTED)
    server.fault = Error(403, message="Key limit exceeded.")
    with pytest.raises(SetupError, match="Key limit exceeded"):
        bench.run()


@pytest.mark.parametrize(
    "failure",
    [
        Error(200, whole={"error": {"code": 502, "message": "The seller is down."}}),
        Reply(
            "Waivers", "error", edit=lambda body, _: body["choices"][0].update(error={"message": "The seller is down."})
        ),
    ],
    ids=["top", "choice"],
)
def test_openrouters_error_inside_a_200_keeps_its_message(at, failure):
    bench, server = at(ROUTED)
    server.fault = lambda call: failure if call.number == 1 else None
    run = bench.run(n=3, retries=0)
    assert "The seller is down" in str(run.stopped) and run.cost_usd == pytest.approx(server.bill)
    assert bench.run(n=3).outcomes == {"ok": 3}


@pytest.mark.parametrize("own_key", [False, True])
def test_a_reply_that_states_its_charge_is_charged_at_that(at, own_key):
    bench, server = at(ROUTED)
    server.own_key, server.answer, budget = own_key, Reply("Notices", tokens=math.inf, rate=3), bench.estimate()
    assert bench.run(budget=budget).cost_usd == pytest.approx(server.bill) and 0.8 * budget < server.bill <= budget


def test_a_server_that_charges_is_not_run_as_a_free_one(at):
    bench, server = at(ROUTED)
    assert "--price is 0,0" in str(bench.run(price="0,0", budget=None).stopped) and len(server.calls) == 1


def test_deepseeks_interrupted_reply_is_asked_again_and_its_temperature_is_not_believed(at):
    bench, server = at("deepseek-v4-flash")
    server.answer = thinking(20, server.answer)
    server.fault = lambda call: Reply("Wai", "insufficient_system_resource") if call.number == 1 else None
    run = bench.run(n=4, max_output=200)
    assert run.scores.accuracy == 1 and run.cost_usd == pytest.approx(server.bill)
    assert sent(run) == {"max_tokens": 200, "ignored": ["reasoning_effort", "temperature"]}


def test_a_model_that_no_profile_knows_is_brought_to_its_least_effort(bench, server):
    def fault(call):
        if (effort := call.body.get("reasoning_effort")) in ("none", "minimal"):
            return Error(400, "unsupported_value", "reasoning_effort")
        return None if effort else Reply("Waivers", reasoning=50)

    server.fault = fault
    run = bench.run()
    assert sent(run)["reasoning_effort"] == "low" and len(server.calls) == 43 and run.scores.accuracy == 1
    assert run.cost_usd == pytest.approx(server.bill) and run.spend.lost_usd == 0


@pytest.mark.parametrize("model", ["grok-4.3", "tester"])
@pytest.mark.parametrize("seed", range(3))
def test_the_cap_holds_where_the_output_limit_does_not_bound_reasoning(at, model, seed):
    bench, server = at(model)
    luck, server.latency = random.Random(seed), 0.005
    server.answer = lambda call: Reply(
        "Notices", reasoning=luck.randint(3000, 5000) if call.number > 1 else 20, unbounded=True
    )
    server.fault = lambda call: Error(503) if call.number > 1 and luck.random() < 0.1 else None
    for budget in (0.09, 0.18):
        run = bench.run(budget=budget)
        assert run.cost_usd == pytest.approx(server.bill) and budget / 2 < server.bill <= budget
    assert any("may exceed the estimate" in each for each in bench.warnings) == (model != "tester")


def test_groqs_413_is_a_rate_limit_and_cuts_no_document(bench, server):
    server.fault = lambda call: Error(413, "rate_limit_exceeded", type="tokens") if call.number in (1, 2) else None
    run = bench.run(n=4)
    assert run.complete and not any(run.truncated)


@pytest.mark.parametrize("context", [600, 1024])
def test_a_server_that_cuts_prompts_silently_is_noticed(bench, server, context):
    bench.write([f"Clause #{i}#. " + "The parties so agree. " * words for i, words in enumerate([1, 300, 400, 2])])
    server.count = lambda model, text: min(int(1.3 * len(text.split())), context - 7)
    server.fault = lambda call: "Amendments" if call.prompt_tokens == context else None
    run = bench.run(n="all", price="0,0")
    assert run.truncated == [False, True, True, False] and run.scores.accuracy == 1


def test_whole_prompts_are_not_taken_for_cut_ones(shared):
    window, prompts = ServerWindow(), lexeval.preview("all", model="gpt-5.2", data=shared / "lexglue", n=100)
    assert not any(window.was_truncated(Request((Message("user", p["prompt"]),)), p["prompt_tokens"]) for p in prompts)
