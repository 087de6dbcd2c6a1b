"""What every provider must do alike, each through its real client at a server of its own format."""

import asyncio
import json
import math
import random

import pytest

import lexeval
from lexeval.errors import BudgetError, InputError, SetupError
from lexeval.models.access import AccessOptions
from lexeval.models.base import Message, Request
from lexeval.models.resolve import resolve
from tests.fake_openai import Broken, Error, Reply
from tests.fake_providers import thinking
from tests.helpers import read_jsonl

LUNA, CLAUDE, GEMINI = "gpt-6-luna", "anthropic:claude-haiku-5-5", "google:gemini-3.5-flash-lite"
ROUTED = "openrouter:deepseek/deepseek-v4-flash"
each_provider = pytest.mark.parametrize("model", [LUNA, CLAUDE, GEMINI, ROUTED], ids=lambda name: name[:6])


@each_provider
def test_a_name_and_a_budget_are_enough_and_the_cost_is_the_bill(at, model):
    bench, server = at(model, price=None)
    price = resolve(model, AccessOptions())[1]
    server.price, right = (price.input, price.output, price.cached), server.answer
    server.answer = lambda call: Reply(right(call), cached=5 * call.number)
    run = bench.run(n=12)
    assert run.scores.accuracy == 1 and run.cost_usd == pytest.approx(server.bill, rel=1e-9)
    assert bench.run(n=12, out="again", budget=None).complete and len(server.calls) == 12
    assert not any(server.key.encode() in file.read_bytes() for file in run.folder.iterdir())


@each_provider
def test_the_allowance_grows_for_a_model_that_needs_700_tokens(at, model):
    bench, server = at(model)
    server.answer, server.latency = thinking(700, server.answer), 0.01
    run = bench.run(n=24)
    assert (run.scores.accuracy, run.answers_cut, run.complete) == (1, 0, True)
    assert len(server.calls) <= 40 and run.cost_usd == pytest.approx(server.bill)


@each_provider
def test_an_allowance_that_the_user_gave_is_kept_and_a_fragment_is_not_read(at, model):
    bench, server = at(model)
    server.answer = Reply("Notices", "length", tokens=math.inf)
    run = bench.run(n=6, max_output=50)
    assert {call.output_limit for call in server.calls} == {50} and (run.answers_cut, run.scores.accuracy) == (6, 0)


@each_provider
@pytest.mark.parametrize("failure", [Reply(choices=False), Reply("Waivers", "error")], ids=["empty", "broken off"])
def test_a_failure_inside_a_200_is_paid_for_and_neither_scored_nor_cached(at, model, failure):
    bench, server = at(model)
    server.fault = lambda call: failure if call.number == 2 else None
    run = bench.run(n=6, retries=0)
    assert run.outcomes == {"ok": 5, "failed": 1} and run.scores.accuracy == 1 and not run.complete
    assert run.cost_usd == pytest.approx(server.bill) and run.spend.lost_usd == 0
    assert bench.run(n=6, out="again").outcomes == {"ok": 6} and len(server.calls) == 7


@each_provider
def test_an_error_with_status_200_is_retried_for_nothing(at, model):
    bench, server = at(model)
    error = Error(200, whole={"type": "error", "error": {"code": 503, "type": "overloaded_error", "message": "Busy."}})
    server.fault = lambda call: error if call.number == 1 else None
    run = bench.run(n=3)
    assert run.outcomes == {"ok": 3} and run.cost_usd == pytest.approx(server.bill)


@each_provider
def test_a_filtered_row_counts_as_wrong_and_the_run_goes_on(at, model):
    bench, server = at(model)
    server.fault = lambda call: Reply(None, "content_filter") if call.number == 0 else None
    run = bench.run(n=5)
    assert run.complete and run.outcomes == {"ok": 4, "filtered": 1} and run.scores.accuracy == 0.8


@each_provider
def test_a_limit_by_the_minute_is_waited_out_without_a_retry_after(at, model):
    """The tests' pauses are 125 times shorter than real ones, and so is this minute."""
    bench, server = at(model)
    server.fault = lambda call: Error(429) if call.number and call.time < server.calls[1].time + 60 / 125 else None
    assert bench.run(n=4).outcomes == {"ok": 4}


@each_provider
def test_a_wrong_key_names_its_variable_and_is_not_shown(at, model, monkeypatch):
    bench, server = at(model, api_key_env="THEIRS")
    with pytest.raises(SetupError, match="export THEIRS="):
        bench.run()
    monkeypatch.setenv("THEIRS", "not-the-right-one")
    with pytest.raises(SetupError, match=r"provided: \[key\].* Check THEIRS"):
        bench.run()
    monkeypatch.setenv("THEIRS", server.key)
    assert bench.run(n=2).complete


@each_provider
def test_a_system_prompt_and_a_further_field_are_sent_and_tell_answers_apart(at, model):
    bench, server = at(model, n=2, out=None, system="Be brief.")
    for param in ('labels={"team": "tax"}', 'labels={"team": "funds"}', 'labels={"team": "tax"}'):
        assert bench.run(param=[param]).complete
    assert [call.wire["labels"]["team"] for call in server.calls] == ["tax", "tax", "funds", "funds"]
    assert all(call.messages[0] == {"role": "system", "content": "Be brief."} for call in server.calls)


@each_provider
def test_a_schema_is_sent_in_the_providers_own_way(at, model):
    bench, server = at(model)
    server.answer = lambda call: json.dumps({"label": "Waivers" if bench.row(call) % 2 else "Notices"})
    run = bench.run(n=3, structured=True)
    assert run.scores.accuracy == 1 and '"enum": [' in json.dumps(server.calls[0].wire)
    assert run.name.endswith("structured") and run.record.served.parameters[0]["response_format"] == "json_schema"


@each_provider
@pytest.mark.parametrize("seed", range(2))
def test_the_cap_holds_under_random_faults_tiers_and_lost_ledgers(at, model, seed):
    bench, server = at(model)
    luck, step = random.Random(seed), bench.estimate() / 3
    faults = [*map(Broken, ("reset", "html", "cut", "half_json")), Error(429), Error(503), Error(504, billed=True)]
    faults += [Reply("Notices", "error", tokens=math.inf), Reply(choices=False)]

    def answer(call):
        if model == LUNA and call.body.get("service_tier") != "default":  # the project's own tier is priority
            return Reply("Notices", tokens=math.inf, rate=2, edit=lambda body, _: body.update(service_tier="priority"))
        return Reply("Notices", tokens=math.inf, rate=luck.choice([0.5, 1, 3]) if model == ROUTED else 1)

    server.answer, server.latency = answer, lambda call: luck.random() / 200
    server.fault = lambda call: luck.choice(faults) if luck.random() < 0.3 else None
    for budget in (step, step, 2 * step, 100 * step):
        run = bench.run(budget=budget, retries=20)
        assert server.bill <= run.cost_usd + 1e-12 <= budget + 2e-12
        assert run.complete or isinstance(run.stopped, BudgetError) or "may have been billed" in str(run.stopped)
        if luck.random() < 0.5:
            (run.folder / "ledger.jsonl").unlink()
    assert run.complete


@each_provider
def test_a_count_that_cannot_be_true_gives_one_line(at, model):
    bench, server = at(model)
    server.answer = Reply("Notices", edit=lambda body, _: body["usage"].update(completion_tokens=10**400))
    stopped = str(bench.run().stopped)
    assert "impossible number" in stopped and "\n" not in stopped and len(server.calls) == 1


@pytest.mark.parametrize("model", [CLAUDE, GEMINI], ids=lambda name: name[:6])
def test_a_reply_that_never_ends_times_out(at, model):
    bench, server = at(model)
    bench.run(n=1, out="warm")
    server.fault = lambda call: Broken("drip") if call.number == 1 else None
    run = bench.run(n=2, timeout=1)
    assert run.complete and run.spend.lost_requests >= 1


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (CLAUDE, "prompt is too long: 5000 tokens > 4000 maximum"),
        (GEMINI, "The input token count (5000) exceeds the maximum number of tokens allowed (4000)."),
        (ROUTED, "This endpoint's maximum context length is 4000 tokens."),
    ],
    ids=range(3),
)
def test_a_prompt_that_is_too_long_is_cut_further(at, model, message):
    bench, server = at(model)
    bench.write(["Clause #0#. " + "The parties so agree. " * 200, "Clause #1#."])
    server.fault = lambda call: Error(400, message=message) if len(call.prompt) > 4000 else None
    run = bench.run(n="all")
    assert run.scores.accuracy == 1 and run.truncated == [True, False]


@pytest.mark.parametrize(
    ("model", "path", "least"),
    [
        (LUNA, ["reasoning_effort"], "none"),
        ("gpt-6.2-sol", ["reasoning_effort"], "low"),
        ("openrouter:openai/gpt-6-luna", ["reasoning", "effort"], "none"),
        (CLAUDE, ["thinking", "type"], "disabled"),
        ("anthropic:claude-sonnet-5-6", ["output_config", "effort"], "low"),
        ("google:gemini-3.8-flash", ["generationConfig", "thinkingConfig", "thinking_level"], "LOW"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_least_effort_is_asked_for_at_once_unless_the_user_names_one(at, model, path, least):
    bench, server = at(model, n=1, out=None)
    efforts = [bench.run(**more).record.served.parameters[0] for more in ({}, {"reasoning_effort": "high"})]
    value = server.calls[0].wire
    for name in path:
        value = value[name]
    assert value == least and len(server.calls) == 2 and "high" in json.dumps(server.calls[1].wire).lower()
    assert [each["reasoning_effort"] for each in efforts] == [least.lower().replace("disabled", "none"), "high"]


@pytest.mark.parametrize("model", [LUNA, GEMINI], ids=lambda name: name[:6])
def test_log_probabilities_come_with_the_reply_and_are_stored(at, model):
    def edit(body, call):
        if call.body.get("logprobs"):
            top = [{"token": "Notices", "logprob": -0.1}, {"token": "Wa", "logprob": -3.0}]
            body["choices"][0]["logprobs"] = {"content": [{**top[0], "top_logprobs": top}]}
        elif call.wire["generationConfig"]["responseLogprobs"]:
            top = [{"token": "Notices", "logProbability": -0.1}, {"token": "Wa", "logProbability": -3.0}]
            body["more"] = {"logprobsResult": {"chosenCandidates": top[:1], "topCandidates": [{"candidates": top}]}}

    _, server = at(model)
    server.answer = Reply("Notices", edit=edit)
    found, _ = resolve(model, AccessOptions(base_url=server.url))

    async def ask():
        try:
            request = Request((Message("user", "Which?"),), logprobs=True)
            reply, server.answer = await found.complete(request), "Notices"
            return reply, await found.complete(request)
        finally:
            await found.aclose()

    reply, without = asyncio.run(ask())
    assert [(each.token, each.logprob, each.top) for each in reply.logprobs] == [
        ("Notices", -0.1, {"Notices": -0.1, "Wa": -3.0})
    ]
    assert reply.from_json(reply.to_json(), None) == reply
    assert "logprobs" in without.parameters["ignored"] and not found.gives_logprobs


def test_a_batch_is_refused_where_there_is_no_batch_api():
    with pytest.raises(InputError, match="--batch needs"):
        resolve(ROUTED, AccessOptions(batch=True))


@pytest.mark.parametrize("model", ["gpt-6.2-sol", CLAUDE, GEMINI, ROUTED], ids=lambda name: name[:6])
def test_four_providers_give_the_score_of_the_papers_answers_and_each_cost_is_its_bill(at, shared, cli, model):
    """ChatGPT's 1,000 real answers are replayed with faults mixed in. gpt-6.2-sol cannot stop reasoning."""
    data, paper = shared / "lexglue" / "ledgar" / "paper_sample.jsonl", shared / "paper" / "ledgar_zero_shot.jsonl"
    prompts = lexeval.preview("ledgar", data=data, model="unknown", n="all")
    answers = {each["prompt"]: row["prediction"] or "" for each, row in zip(prompts, read_jsonl(paper), strict=True)}
    faults = [Error(429), Error(500), Error(503), Reply(choices=False), Reply("Waivers", "error")]
    (_, server), price, luck = at(model), resolve(model, AccessOptions())[1], random.Random(model)
    server.price = (price.input, price.output, price.cached)
    server.answer = lambda call: Reply(answers[call.prompt], cached=128 * (call.number % 2))
    if "sol" in model:
        server.answer = thinking(700, lambda call: answers[call.prompt])
    server.fault = lambda call: luck.choice(faults) if call.attempt < 2 and luck.random() < 0.1 else None
    done = cli("eval", "ledgar", "--data", data, "--model", model, "--base-url", server.url, "--budget", 50, "--json")
    assert (done.code, done.json["answered"], done.json["answers_cut"]) == (0, 1000, 0)
    assert done.json["cost_usd"] == pytest.approx(server.bill, rel=1e-9) and len(server.calls) > 1050
    replayed = lexeval.score("ledgar", paper).scores
    assert (done.json["micro_f1"], done.json["macro_f1"]) == pytest.approx((replayed.micro_f1, replayed.macro_f1))
