"""Each row of the table of faults in docs/money.md, and random schedules of the faults that cost money."""

import asyncio
import itertools
import json
import math
import random
import socket
from collections import Counter
from pathlib import Path

import pytest

import lexeval
from lexeval.cli import main
from lexeval.errors import BudgetError, ServerError, SetupError
from lexeval.models import throttle
from lexeval.models.ledger import Ledger
from tests.fake_openai import KEY, Broken, Error, Reply
from tests.money.conftest import with_logprobs

BLANK = Reply(None, "length", reasoning=100)
TOO_LONG = Error(400, "context_length_exceeded", "messages")
ADAPTED = {"max_completion_tokens": 100, "reasoning_effort": "none", "dropped": ["temperature"]}


def reasoning_model(call):
    if "max_tokens" in call.body:
        return Error(400, "unsupported_parameter", "max_tokens")
    return Error(400, "unsupported_value", "temperature") if "temperature" in call.body else None


@pytest.mark.parametrize("fault", [Error(429, "rate_limit_exceeded"), Error(500), Error(503), Error(529)], ids=str)
def test_a_refusal_for_now_is_retried_for_nothing(bench, server, fault):
    server.fault = lambda call: fault if call.attempt == 0 and bench.row(call) % 4 == 0 else None
    run = bench.run()
    assert run.complete and run.scores.micro_f1 == 1 and len(server.calls) == 50
    assert run.cost_usd == pytest.approx(server.bill) and run.spend.lost_requests == 0


@pytest.mark.parametrize("how", ["reset", "html", "cut", "half_json", "hang", "drip", 502, 504])
def test_a_reply_lost_on_the_way_is_retried_and_reported_apart(bench, server, how):
    fault = Broken(how) if isinstance(how, str) else Error(how, billed=True)
    server.fault = lambda call: fault if call.number in (1, 2) else None
    run = bench.run(n=4, timeout=1.5 if how in ("hang", "drip") else 60)
    lost = [call.usd for call in server.calls if not call.answered]
    assert run.complete and run.spend.lost_requests >= len(lost) == 2
    assert run.spend.lost_usd >= sum(lost) and run.cost_usd >= server.bill
    assert "may have been billed" in " ".join(str(run).split())


@pytest.mark.parametrize("retries", [0, 2])
def test_retries_are_bounded_and_the_sdk_adds_none(bench, server, retries):
    server.fault = lambda call: Error(500) if bench.row(call) == 3 else None
    bench.run(retries=retries)
    assert Counter(bench.rows_sent)[3] == 1 + retries


@pytest.mark.parametrize("headers", [{"Retry-After": "0.4"}, {"retry-after-ms": "400", "Retry-After": "0"}], ids=str)
def test_retry_after_holds_back_every_request(bench, server, headers):
    server.fault = lambda call: Error(429, headers=headers) if call.number == 0 else None
    assert bench.run(n=5).complete
    assert server.calls[1].time - server.calls[0].time >= 0.4


def test_a_retry_after_of_hours_stops_the_run(bench, server):
    server.fault = lambda call: Error(429, headers={"Retry-After": "7200"}) if call.number > 4 else None
    assert "asks to wait 7,200 s" in str(bench.run(concurrency=1).stopped) and len(server.calls) == 6


def test_rate_limits_lower_the_concurrency(bench, server):
    bench.write([f"Clause #{i}#." for i in range(120)])
    server.latency = lambda call: 0.01 * (call.in_flight <= 4)
    server.fault = lambda call: Error(429) if call.in_flight > 4 else None
    assert bench.run(concurrency=32).complete
    assert max(call.in_flight for call in server.calls[-60:]) <= 12 and len(server.calls) < 240


@pytest.mark.parametrize(("option", "limit"), [("rpm", 600), ("tpm", 60 * 10 * 500)])
def test_rpm_and_tpm_space_the_requests(bench, server, option, limit):
    """Each limit allows ten a second at most, as a request counts over 500 tokens."""
    bench.run(n=8, max_output=500 if option == "tpm" else 100, **{option: limit})
    assert server.calls[-1].time - server.calls[1].time >= 0.4


def test_concurrency_is_reached_and_never_passed(bench, server):
    async def until_full(call):
        while call.number and max(each.in_flight for each in server.calls) < 6:
            await asyncio.sleep(0.005)
        return 0

    server.latency = until_full
    assert bench.run(concurrency=6).complete
    assert max(call.in_flight for call in server.calls) == 6


@pytest.mark.parametrize(
    ("fault", "fix"),
    [
        (Error(429, "insufficient_quota"), "Add credit"),
        (Error(401, "invalid_api_key"), "Check OPENAI_API_KEY"),
        (Error(404, "model_not_found"), "Check --model"),
        (Error(400, "unsupported_parameter", "reasoning_effort"), "drop --reasoning-effort"),
        (Error(400, "decimal_above_max_value", "temperature"), "drop --temperature"),
    ],
    ids=lambda value: getattr(value, "code", ""),
)
def test_a_fault_of_the_set_up_costs_one_request_and_names_the_fix(bench, server, capsys, fault, fix):
    server.fault = fault
    assert main(bench.argv("--budget", 1)) == 2
    assert fix in capsys.readouterr().err and len(server.calls) == 1


def test_quota_running_out_midway_keeps_the_answers_and_marks_none_wrong(bench, server):
    server.fault = lambda call: (
        Error(500) if call.number == 9 else Error(429, "insufficient_quota") if call.number > 9 else None
    )
    run = bench.run(concurrency=4)
    assert isinstance(run.stopped, ServerError) and "Add credit" in str(run.stopped)
    assert run.outcomes == {"ok": 9, "not_sent": 31} and len(server.calls) <= 14


def test_the_wording_of_an_error_decides_nothing(bench, server):
    words = "insufficient_quota: maximum context length exceeded; use max_completion_tokens; content_filter"
    server.fault = lambda call: Error(429, "rate_limit_exceeded", message=words) if call.number == 0 else None
    assert bench.run(n=3).outcomes == {"ok": 3}
    assert server.calls[1].body == server.calls[0].body


def test_a_server_that_is_not_there_is_a_fault_of_the_set_up(bench):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(SetupError, match=r"cannot reach .* Check the connection and --base-url"):
            bench.run(base_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
    assert not any(json.loads(line)["usd"] for line in bench.lines("ledger.jsonl") if '"settle"' in line)


def test_an_outage_that_bills_is_not_tried_with_every_request(bench, server):
    server.latency, server.fault = 0.02, lambda call: Broken("reset") if call.number else None
    run = bench.run(concurrency=32)
    assert "too many requests in a row failed" in str(run.stopped)
    assert len(server.calls) < 70


def test_rejected_parameters_are_adapted_once_recorded_and_warned_of(bench, server):
    server.fault = reasoning_model
    run = bench.run()
    assert run.complete and len(server.calls) == 42
    assert json.loads(Path("run/run.json").read_text())["served"]["parameters"] == [ADAPTED]
    assert sum("not deterministic" in warning for warning in bench.warnings) == 1
    assert any("not deterministic" in warning for warning in run.warnings)
    assert bench.run(out="again").complete and len(server.calls) == 42


def test_a_server_that_rejects_both_names_of_the_allowance_is_never_asked_without_one(bench, server):
    server.fault = lambda call: Error(400, param=next(name for name in call.body if name.startswith("max_")))
    with pytest.raises(SetupError, match="--max-output"):
        bench.run()
    assert len(server.calls) == 2


@pytest.mark.parametrize("blank", [BLANK, Reply("<think>The clause is", "length")], ids=["null", "think"])
def test_blank_answers_under_the_users_allowance_stop_the_run_after_three(bench, server, blank):
    server.answer = blank
    run = bench.run(max_output=100)
    assert len(server.calls) == 1 + 3 and run.cost_usd == pytest.approx(server.bill)
    assert "--max-output" in str(run.stopped) and "--reasoning-effort" in str(run.stopped)


def test_blank_answers_from_a_slow_server_stop_the_run_too(bench, server, monkeypatch):
    monkeypatch.setattr(throttle, "PATIENCE", 0.2)
    server.answer, server.latency = BLANK, 0.3
    assert "--max-output" in str(bench.run(concurrency=8, max_output=100).stopped) and len(server.calls) <= 14


def test_a_rare_blank_is_counted_and_the_run_goes_on(bench, server):
    server.fault = lambda call: BLANK if call.number % 10 == 5 else None
    assert bench.run(concurrency=1, max_output=100).outcomes == {"ok": 36, "blank": 4}


def test_a_larger_allowance_mends_blank_answers(bench, server):
    server.fault = lambda call: BLANK if call.output_limit < 500 else None
    bench.run(out=None)
    assert bench.run(out=None, max_output=500, reasoning_effort="low").scores.micro_f1 == 1
    assert server.calls[-1].body["reasoning_effort"] == "low"


@pytest.mark.parametrize(
    "refusal", [TOO_LONG, Error(400, type="exceed_context_size_error"), Error(400, param="input_tokens")], ids=range(3)
)
def test_a_document_too_long_for_the_server_is_cut_further(bench, server, refusal):
    bench.write(["Clause #0#. " + "The parties so agree. " * 200, "Clause #1#."])
    server.fault = lambda call: refusal if len(call.prompt) > 4000 else None
    run = bench.run(n="all")
    tried = [call.prompt for call in server.calls if bench.row(call) == 0]
    assert run.complete and run.scores.micro_f1 == 1 and run.truncated == [True, False]
    assert len(tried) > 1 and all(len(a) > len(b) for a, b in itertools.pairwise(tried))
    assert tried[-1][-1000:] == tried[0][-1000:] and run.examples()[0]["prompt"] == tried[-1]
    assert run.cost_usd == pytest.approx(server.bill)
    sent = len(server.calls)
    assert bench.run(n="all", out="again", budget=None).truncated == [True, False] and len(server.calls) == sent


def test_prompts_that_never_fit_stop_the_run_and_are_tried_again_at_a_longer_context(bench, server):
    server.fault = TOO_LONG
    run = bench.run()
    assert "too long for the server" in str(run.stopped) and run.answered == 0 and run.outcomes["not_sent"] > 20
    server.fault = None
    run = bench.run()
    assert run.scores.micro_f1 == 1 and run.complete and not any(run.truncated)


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (Reply(None, "content_filter"), "filtered"),
        (Error(400, "content_filter", "prompt"), "filtered"),
        (Reply(refusal="I cannot help with Notices."), "refused"),
    ],
    ids=["filter", "azure", "refusal"],
)
def test_a_filter_or_refusal_is_recorded_and_counted_wrong(bench, server, reply, outcome):
    server.fault = lambda call: reply if bench.row(call) < 10 else None
    run = bench.run()
    assert run.complete and run.outcomes == {"ok": 30, outcome: 10} and len(server.calls) == 40
    assert run.scores.micro_f1 == run.scores.accuracy == 30 / 40 and run.cost_usd >= server.bill - 1e-12
    assert any(warning.startswith("Counted as wrong: 10") for warning in run.warnings)


@pytest.mark.parametrize("fault", [Error(500), Error(400)], ids=["500", "400"])
def test_rows_that_fail_for_good_are_not_scored_and_a_rerun_tries_just_them(bench, server, fault):
    server.fault = lambda call: fault if bench.row(call) in (3, 4) else None
    run = bench.run(retries=1)
    assert not run.complete and run.outcomes == {"ok": 38, "failed": 2}
    assert (run.scores.n, run.scores.micro_f1, run.complete) == (38, 1, False)
    assert "2 of 40 examples failed" in str(run.stopped)
    server.fault = None
    server.calls.clear()
    assert bench.run().scores.micro_f1 == 1 and sorted(bench.rows_sent) == [3, 4]


def test_a_few_failures_in_a_row_do_not_stop_a_server_that_has_worked(bench, server):
    server.fault = lambda call: Error(500) if 5 <= call.number < 15 else None
    assert bench.run(retries=0, concurrency=1).outcomes == {"ok": 30, "failed": 10}


def test_rows_that_always_fail_do_not_keep_a_rerun_from_the_others(bench, server):
    server.fault = lambda call: Error(500) if bench.row(call) % 4 == 0 else None
    runs = [bench.run(retries=0, concurrency=1) for _ in range(3)]
    assert runs[-1].answered == 30
    server.calls.clear()
    for _ in range(4):
        bench.run(retries=0, concurrency=1)
    assert len(set(bench.rows_sent)) > 3


def test_a_key_that_the_server_echoes_reaches_no_message_or_file(bench, server, capsys, tmp_path):
    server.fault = lambda call: Error(400, message=f"\x1b[2JBad key {KEY}") if call.number == 1 else None
    server.answer = Reply(refusal=f"Your key is {KEY}")
    assert main(bench.argv("--budget", 1, "-n", 3)) == 3
    server.key = "another"
    assert main(bench.argv("--budget", 1, "-n", 3)) == 3
    printed = "".join(capsys.readouterr())
    assert (
        "Bad key [key]" in printed and "provided: [key]" in printed and KEY not in printed and "\x1b[2J" not in printed
    )
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def random_faults(server, luck):
    def fault(call):
        faults = [Error(429), Error(500), Error(504, billed=True)]
        if not call.batch:
            faults.append(Broken("reset"))
        return luck.choice(faults) if luck.random() < 0.15 else None

    server.fault = fault
    server.batches.fault = lambda name: luck.choice([Error(500), Broken("reset")]) if luck.random() < 0.1 else None
    server.batches.ending = lambda made: luck.choice([None, None, "completed", "expired"])


@pytest.mark.parametrize("seed", range(3))
def test_a_folders_cap_holds_while_its_arms_change_at_random(bench, server, seed):
    luck, budget = random.Random(seed), 3 * bench.estimate(n=6)
    server.answer = Reply("Notices", tokens=math.inf)
    random_faults(server, luck)
    for _ in range(4):
        models = luck.sample("abcdef", 2)
        batched = any(Ledger(folder).batched for folder in Path("st").glob("*/"))
        study = bench.study(*models, n=6, budget=budget, retries=20, batch=batched or luck.random() < 0.3)
        assert server.bill <= study.cost_usd + 1e-12 <= budget + 2e-12
    assert isinstance(bench.study("y", "z", budget=budget, retries=20).stopped, BudgetError) and server.bill <= budget


@pytest.mark.parametrize("model", ["gpt-6-luna", "anthropic:claude-haiku-5-5"])
def test_a_folders_cap_holds_under_surcharges_and_random_faults(at, model):
    """OpenAI writes every long prompt to its cache, and Anthropic answers from the US only. Both cost extra."""
    bench, server = at(model)
    bench.write([f"Clause #{i}#. " + "The parties so agree. " * 250 for i in range(12)])
    if model.startswith("anthropic"):
        server.region = "us"
    else:
        server.writes_cache = "always"
    server.answer = Reply("Notices", tokens=math.inf)
    budget = bench.estimate(n=5)
    random_faults(server, random.Random(0))
    for max_output in (50, 60, 70):
        study = bench.study(model, max_output=max_output, budget=budget, retries=20)
        assert server.bill <= study.cost_usd + 1e-12 <= budget + 2e-12
    assert isinstance(study.stopped, BudgetError) and server.bill > 0


@pytest.mark.parametrize("seed", range(3))
def test_no_answer_is_paid_for_twice_while_runs_change_at_random(bench, server, seed):
    """Rows are added, and runs go to new folders, with and without batches and log-probabilities."""
    luck, commands = random.Random(seed), []
    server.answer = with_logprobs(bench)
    random_faults(server, luck)
    for number in range(6):
        options = {"n": 4 + 2 * number, "batch": luck.random() < 0.7, "confidence": luck.random() < 0.3}
        commands.append(options | {"out": f"run-{number}", "retries": 20})
        quoted, before = bench.estimate(**commands[-1]), len(server.calls)
        bench.run(**commands[-1])
        assert quoted > 0 or len(server.calls) == before
    server.batches.ending = "completed"
    luck.shuffle(commands)
    assert all(bench.run(**options).complete for options in commands)

    answered = [call for call in server.calls if call.answered]
    assert len({(call.prompt, "logprobs" in call.body) for call in answered}) == len(answered)
    spends = [lexeval.load_run(options["out"]).spend for options in commands]
    assert sum(spend.answers_usd for spend in spends) == pytest.approx(sum(call.usd for call in answered))
    assert sum(spend.usd for spend in spends) >= server.bill - 1e-12
    assert not any(spend.pending_usd for spend in spends) and all(bench.estimate(**each) == 0 for each in commands)
    files = {
        made.get(f"{kind}_file_id") for made in server.batches.made.values() for kind in ("input", "output", "error")
    }
    assert not files & server.batches.stored
