"""Prompts and replies that do not fit a server's context."""

import math

import pytest

from lexeval.models.refusal import Refusal
from tests.fake_openai import Error, Reply

CONTEXT = 1024
CLAUDE, ROUTED = "anthropic:claude-haiku-5-5", "openrouter:deepseek/deepseek-v4-flash"
LIMIT = "This model's maximum context length is 1024 tokens. However, "


def llama_cpp(bench, reply_tokens, start="At first sight Taxes, but"):
    """Rejects a prompt that fills the context, and ends a reply with `length` at either limit, as llama.cpp does."""

    def answer(call):
        if call.prompt_tokens >= CONTEXT:
            error = {"type": "exceed_context_size_error", "n_prompt_tokens": call.prompt_tokens, "n_ctx": CONTEXT}
            return Error(400, whole={"error": error})
        room = min(CONTEXT - call.prompt_tokens, call.output_limit)
        if room < reply_tokens:
            return Reply(start, "length", tokens=room)
        return Reply("Waivers" if bench.row(call) % 2 else "Notices", tokens=reply_tokens)

    return answer


def write_documents(bench, sentences):
    bench.write([f"Clause #{i}#. " + "The parties so agree. " * count for i, count in enumerate(sentences)])
    bench.server.count = lambda model, text: len(text) // 5


def test_the_stated_sizes_make_each_long_row_fit_at_the_second_try(bench, server):
    write_documents(bench, range(200, 1000, 100))
    server.answer = llama_cpp(bench, reply_tokens=90)
    run = bench.run(n="all")
    assert run.scores.accuracy == 1 and all(run.truncated) and len(server.calls) == 16
    assert min(call.prompt_tokens for call in server.calls) > CONTEXT * 2 / 3
    assert bench.run(n="all", out="again").scores.accuracy == 1 and len(server.calls) == 16


@pytest.mark.parametrize(("max_output", "start"), [(None, "Taxes, but"), (100, "<think>Taxes")])
def test_a_reply_that_runs_into_the_context_truncates_the_document(bench, server, max_output, start):
    write_documents(bench, range(130, 160, 3))
    server.answer = llama_cpp(bench, reply_tokens=90, start=start)
    run = bench.run(n="all", max_output=max_output)
    assert any(CONTEXT - 90 < call.prompt_tokens < CONTEXT for call in server.calls)
    assert (run.scores.accuracy, run.answers_cut) == (1, 0) and {call.output_limit for call in server.calls} == {100}
    assert run.cost_usd == pytest.approx(server.bill)


def test_a_long_reply_gets_more_of_the_context(bench, server):
    write_documents(bench, [300, 400])
    server.answer = llama_cpp(bench, reply_tokens=250)
    assert bench.run(n="all").scores.accuracy == 1


def test_a_reply_that_never_ends_is_incomplete_after_a_few_tries(bench, server):
    write_documents(bench, [1, 300])
    server.answer = llama_cpp(bench, reply_tokens=math.inf)
    run = bench.run(n="all")
    assert run.complete and run.outcomes == {"cut": 2} and len(server.calls) <= 9


@pytest.mark.parametrize(
    ("message", "prompt"),
    [
        ("request (1500 tokens) exceeds the available context size (1024 tokens), try increasing it", 1500),
        (LIMIT + "your messages resulted in 1500 tokens.", 1500),
        (LIMIT + "you requested 1600 tokens (1500 in the messages, 100 in the completion).", 1500),
        (LIMIT + "your request has 1500 input tokens.", 1500),
        (LIMIT + "you requested 100 output tokens and your prompt contains at least 925 input tokens", None),
        (LIMIT + "you requested about 1600 tokens (1500 of text input, 100 in the output).", 1500),
        ("The decoder prompt (length 1500) is longer than the maximum model length of 1024.", 1500),
        ("prompt is too long: 1,500 tokens > 1,024 maximum", 1500),
        ("input length and `max_tokens` exceed context limit: 1500 + 100 > 1024", 1500),
        ("The input token count (1500) exceeds the maximum number of tokens allowed (1024).", 1500),
    ],
)
def test_the_sizes_are_read_from_each_servers_wording(message, prompt):
    reply = Refusal.of(400, {"error": {"message": message}}).completion()
    assert (reply.outcome, reply.stated_context, reply.stated_prompt) == ("too_long", 1024, prompt)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        *[("tester", reason) for reason in ("model_context_window_exceeded", "model_length", "MAX_TOKENS", "limit")],
        (CLAUDE, "model_context_window_exceeded"),
    ],
)
def test_any_finish_reason_that_names_a_limit_marks_an_incomplete_reply(at, model, reason):
    bench, server = at(model)
    server.answer = Reply("At first sight this is Notices, but the", reason)
    run = bench.run(n=2)
    assert run.complete and run.outcomes == {"cut": 2} and run.cost_usd == pytest.approx(server.bill)


def test_the_sellers_own_finish_reason_counts_at_openrouter(at):
    bench, server = at(ROUTED)
    server.answer = Reply("Notices or", edit=lambda body, _: body["choices"][0].update(native_finish_reason="length"))
    assert bench.run(n=2, max_output=50).outcomes == {"cut": 2}


@pytest.mark.parametrize("rows", [2, 40])
def test_the_exit_code_is_2_where_nothing_was_answered_or_spent(bench, server, cli, rows):
    server.answer = Error(400, "context_length_exceeded")
    done = cli(*bench.argv("--budget", 1, "-n", rows))
    assert done.code == 2 and "longer context" in done.err
