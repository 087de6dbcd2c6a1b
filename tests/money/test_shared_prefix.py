import json
import math
import os
from pathlib import Path

import pytest

import lexeval
from lexeval.errors import LexevalWarning
from lexeval.prompts.demos import choose_fixed
from lexeval.tasks import LEXGLUE, Example, Split
from tests.fake_decisions import DecisionServer
from tests.fake_openai import Error, Reply
from tests.fake_providers import Anthropic, OpenRouter

LABELS = ["Notices", "Waivers", "Payments", "Taxes"]
PRICE = (2.0, 10.0, 0.1)
SOL = "gpt-6.2-sol"


def write(name, texts):
    rows = ({"text": text, "label": LABELS[max(i % 8 - 4, 0)]} for i, text in enumerate(texts))
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


@pytest.fixture
def options(server):
    """Short clauses, and demonstrations of which four fill over 1,024 tokens. Most of both are notices."""
    server.price = PRICE
    train = write("train.jsonl", [f"Example {i}. " + "The parties so agree. " * 60 for i in range(16)])
    data = write("test.jsonl", [f"Clause {i}. It is agreed." for i in range(24)])
    rows = {"data": data, "train_data": train, "shots": 4}
    return {"model": SOL, "price": PRICE, "budget": 1, "progress": False, "shared_prefix": True, **rows}


def writes(server):
    return sum(call.cache_write_tokens > 0 for call in server.calls)


@pytest.mark.parametrize("name", LEXGLUE)
def test_every_built_in_task_has_its_labels_and_demonstrations_before_the_document(name):
    rows = lexeval.preview(name, data="sample", shots=2, shared_prefix=True, model=lambda prompt: "", n=3)
    shared = os.path.commonprefix([row["prompt"] for row in rows])  # noqa: RUF071
    assert shared.count("\nAnswer: ") == 2
    if name != "case_hold":
        assert all(f"- {label.name}\n" in shared for label in LEXGLUE[name].labels)
        assert rows[0]["prompt"].endswith('"\nAnswer:')


def test_the_fixed_demonstrations_have_different_labels_and_are_never_evaluated():
    rows = [Example(i, f"Text {i}", (max(i - 36, 0),)) for i in range(40)]
    pool = Split.of(rows, "the pool")
    chosen = choose_fixed([], pool, 4, seed=1)
    assert {demo.gold for demo in chosen} == {(0,), (1,), (2,), (3,)}
    copy = Example(0, chosen[0].text.upper(), (0,))
    assert {choose_fixed([copy], pool, 4, seed=1)[i].id for i in range(4)} >= {demo.id for demo in chosen[1:]}
    assert chosen[0] not in choose_fixed([copy], pool, 39, seed=1)
    with pytest.raises(lexeval.InputError, match="has 39 that can be used"):
        choose_fixed([copy], pool, 40, seed=1)


def test_the_prefix_is_written_once_and_the_estimate_foresees_the_bill(server, options, shared):
    estimate = lexeval.estimate("ledgar", **options).total()
    plain = lexeval.estimate("ledgar", **{**options, "shared_prefix": False})
    server.answer = Reply("Notices", tokens=0)
    run = lexeval.evaluate("ledgar", **options)
    assert writes(server) == 1
    assert all(call.cache_read_tokens for call in server.calls[1:])
    assert run.cost_usd == pytest.approx(server.bill)
    assert estimate.input_cost_usd == pytest.approx(server.bill, rel=0.02)
    prefix, batch = plain.savings
    assert (prefix.flag, batch.flag, batch.share) == ("--shared-prefix", "--batch", 0.5)
    assert prefix.input_cost_with_flag_usd == pytest.approx(server.bill, rel=0.02)
    assert "--shared-prefix would lower" in " ".join(str(plain).split())
    cheaper = plain.tables()[1]
    assert cheaper.header[-1] == "With both"
    assert float(cheaper.rows[0][-1].split()[0].strip("~$")) == pytest.approx(server.bill / 2, rel=0.02)


def test_a_study_of_both_layouts_measures_the_flag_and_not_a_second_template():
    study = lexeval.study("ledgar", data="sample", model=lambda prompt: "Notices", shared_prefix=[False, True])
    result = study.to_json()
    assert [(each["factor"], each["pairs"]) for each in result["contrasts"]] == [("shared_prefix", 1)]
    assert result["wordings"] is None


def test_a_budget_a_little_above_the_real_cost_finishes(server, options):
    usd = lexeval.estimate("ledgar", **options).total()
    budget = usd.input_cost_usd + 1.2 * usd.max_cost_usd / usd.requests
    with pytest.warns(LexevalWarning, match="is over the"):
        assert lexeval.evaluate("ledgar", **{**options, "budget": budget}).complete
    assert server.bill <= budget < usd.max_cost_usd / 4


@pytest.mark.filterwarnings("ignore::lexeval.errors.LexevalWarning")
@pytest.mark.parametrize("reads", [True, False])
def test_claude_gets_cache_control_and_the_cap_holds_when_every_read_misses(options, monkeypatch, reads):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    with Anthropic(Reply("Notices", tokens=math.inf), price=PRICE) as claude:
        claude.region, claude.reads_cache = "us", reads
        claude.count = lambda model, text: len(text.encode())  # the most that lexeval allows for
        reach = {"model": "anthropic:claude-sonnet-5-6", "base_url": claude.url, "budget": 0.12, "max_output": 5}
        run = lexeval.evaluate("ledgar", **{**options, **reach})
    assert claude.calls[0].wire["messages"][0]["content"][0]["cache_control"]["type"] == "ephemeral"
    assert run.complete == reads
    assert writes(claude) == (1 if reads else len(claude.calls))
    assert run.cost_usd == pytest.approx(claude.bill)
    assert claude.bill <= 0.12


def test_claude_at_openrouter_gets_cache_control(options, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "dummy")
    with OpenRouter(price=PRICE) as router:
        reach = {"model": "openrouter:anthropic/claude-sonnet-5.6", "base_url": router.url, "n": 2}
        lexeval.evaluate("ledgar", **{**options, **reach})
    assert "cache_control" in router.calls[0].wire["messages"][0]["content"][0]


def test_a_server_that_rejects_the_mark_is_asked_without_it(server, options):
    rejection = Error(400, "unknown_parameter", "messages[0].content[0].prompt_cache_breakpoint")
    server.fault = lambda call: rejection if call.prefix else None
    assert lexeval.evaluate("ledgar", **options).complete
    assert len(server.calls) == 25


def test_a_study_warms_each_prefix_once_and_can_vary_the_flag(server, options):
    server.latency = 0.02
    study = lexeval.study("ledgar", **{**options, "shots": [4, 5], "shared_prefix": [False, True], "n": 8})
    assert len(server.calls) == 32
    assert writes(server) == 2
    assert "gpt-6.2-sol, 5-shot, shared-prefix" in str(study)


def test_like_sends_the_runs_own_prefix(server, options):
    first = lexeval.preview(
        "ledgar", data=options["data"], train_data="train.jsonl", shots=4, shared_prefix=True, model=SOL
    )
    rows = [json.loads(line) for line in Path("train.jsonl").read_text().splitlines()]
    shown = next(row for row in rows if row["text"].strip() in first[0]["prompt"] and row["label"] == "Notices")
    with Path(options["data"]).open("a") as file:  # The run now has to avoid its first choice.
        file.write(json.dumps(shown) + "\n")
    run = lexeval.evaluate("ledgar", **options)
    prefix = server.calls[0].prefix
    assert shown["text"].strip() not in prefix[0]
    lexeval.classify(["A new text.", "Another text."], like=run, budget=1, progress=False)
    assert [call.prefix for call in server.calls[25:]] == [prefix, prefix]
    with pytest.raises(lexeval.InputError, match="--shared-prefix"):
        lexeval.classify(["A new text."], like=run, shared_prefix=False, budget=1)


def test_an_own_file_lends_its_demonstrations_and_like_reuses_them(server, options):
    own = write("own.jsonl", [f"Clause {i}. " + "The parties so agree. " * 60 for i in range(24)])
    run = lexeval.evaluate(own, **{name: value for name, value in options.items() if "data" not in name})
    prefix = server.calls[0].prefix
    assert all(call.prompt.split('"')[-2] not in prefix[0] for call in server.calls)
    lexeval.classify(["A new text."], like=run, budget=1, progress=False)
    assert {call.prefix for call in server.calls} == {prefix}


def test_an_own_template_is_kept_and_its_prefix_ends_before_the_first_line_that_varies(server, options):
    Path("mine.txt").write_text("Classify this.\n{{ text }}\nLabels: {{ options | join(', ') }}")
    lexeval.evaluate("ledgar", template="mine.txt", **options)
    assert all(call.prefix[0].endswith("Classify this.\n") for call in server.calls)
    assert writes(server) == 1


def test_a_decision_api_gets_the_fixed_demonstrations_and_refuses_the_flag_without_any(options):
    with DecisionServer() as decider:
        reach = {"model": "openai-decisions:gpt-6-luna", "base_url": decider.url, "n": 3, "context": 8192}
        lexeval.evaluate("ledgar", **{**options, **reach})
    assert len({prompt.partition("Clause")[0] for prompt in decider.prompts}) == 1
    assert decider.prompts[0].count("Example: ") == 4
    with pytest.raises(lexeval.InputError, match="has no prompt cache"):
        lexeval.estimate("ledgar", model=reach["model"], data="sample", shared_prefix=True)


def test_a_short_prefix_gets_a_warning_and_no_promise_of_savings(options):
    short = {"model": SOL, "data": "sample"}
    with pytest.warns(LexevalWarning, match="caches a prefix of 1,024 tokens"):
        assert lexeval.estimate("unfair_tos", shared_prefix=True, **short).total().cached_tokens == 0
    assert [saving.flag for saving in lexeval.estimate("unfair_tos", **short).savings] == ["--batch"]
    with pytest.raises(lexeval.InputError, match="Drop one of them"):
        lexeval.estimate("ledgar", demos="nearest", **options)
