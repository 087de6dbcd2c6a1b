"""Decision APIs, each through its real client against a server that keeps its own bill."""

import json
from pathlib import Path

import pytest

import lexeval
from lexeval.errors import InputError
from lexeval.models.providers.decisions import GoogleDecisions, OpenAIDecisions, TypeSafeDecisions
from tests.fake_batches import AnthropicBatches
from tests.fake_decisions import MODELS, DecisionServer
from tests.fake_openai import KEY, Error

OPENAI, GOOGLE, OPENROUTER, TYPESAFE, OWN = MODELS
TOPICS = ["Fees", "Term", "Notices"]


@pytest.fixture
def api(monkeypatch):
    with DecisionServer(by_keyword) as running:
        running.key = KEY
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        for variable, _ in MODELS.values():
            monkeypatch.setenv(variable, KEY)
        yield running


def by_keyword(text, question):
    """Give the labels that the document names. A document that says `maybe` gets a low confidence."""
    document = text.rpartition("\n\n")[2]
    chance = 0.6 if "maybe" in document else 0.96
    if question.choices:
        return {next((name for name in question.choices if name in document), next(iter(question.choices))): chance}
    return chance if question.instructions.split('"')[1] in document.split() else 0.02


def write(rows, name="task.jsonl"):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return name


def single(count=6, more=""):
    return write([{"text": f"Clause {i} on {TOPICS[i % 3]} {more}", "label": TOPICS[i % 3]} for i in range(count)])


def multi(names=TOPICS):
    pairs = [names[i : i + 2] for i in range(0, len(names), 2)]
    return write([{"text": f"Clause on {' '.join(pair)}", "labels": pair} for pair in pairs])


def evaluate(api, task, model=TYPESAFE, **options):
    api.price = (MODELS[model][1], 0)
    return lexeval.evaluate(task, model=model, base_url=api.url, **{"budget": 1, "progress": False, **options})


@pytest.mark.parametrize("model", MODELS)
def test_each_provider_answers_both_kinds_of_question_at_the_servers_bill(api, model):
    run = evaluate(api, single(), model)
    assert run.scores.micro_f1 == 1
    assert [len(call.body["questions"]) for call in api.calls] == [1] * 6
    output = run.outputs[0][0]
    assert output.details["chances"] == pytest.approx({"Fees": 0.96, "Term": 0.02, "Notices": 0.02})
    assert output.confidence == 0.96
    assert "ranked by likelihood" in str(run)

    several = evaluate(api, multi(), model)
    assert several.scores.micro_f1 == 1
    assert [len(call.body["questions"]) for call in api.calls[6:]] == [3, 3]
    assert run.cost_usd + several.cost_usd == pytest.approx(api.bill)


@pytest.mark.parametrize("model", MODELS)
def test_only_lexeval_retries_and_a_wrong_key_is_not_shown(api, model, cli):
    api.fault = lambda call: Error(500)
    command = ["eval", single(), "-n", 1, "--model", model, "--base-url", api.url, "--budget", 1, "--retries", 0]
    assert cli(*command).code != 0
    assert len(api.calls) == 1

    api.key = "another"
    result = cli(*command)
    assert MODELS[model][0] in result.err
    assert KEY not in result.err + result.out


def test_a_key_goes_only_to_its_own_provider(api, monkeypatch):
    api.key = None
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-secret")
    for variable, _ in MODELS.values():
        monkeypatch.setenv(variable, f"key-of-{variable}")
    for model, (own, _) in MODELS.items():
        evaluate(api, single(), model, n=1)
        headers = str(api.calls[-1].headers)
        assert [variable for variable, _ in MODELS.values() if variable in headers] == (
            [] if model == OPENAI else [own]
        )
        assert "org-secret" not in headers

    monkeypatch.delenv("SYSTEM_ONE_API_KEY")
    evaluate(api, single(), OWN, n=2, price="0,0")
    assert "Authorization" not in api.calls[-1].headers


def test_descriptions_and_demonstrations_reach_the_model(api):
    labels = {name: f"all about {name.lower()}" for name in TOPICS}
    train = write([{"text": "An earlier clause", "label": "Term"}], "train.jsonl")
    evaluate(api, single(), OPENAI, labels=labels, shots=1, train_data=train, n=1)
    assert "An earlier clause\nAnswer: Term" in api.calls[0].prompt
    assert api.calls[0].body["questions"]["label"].choices == labels

    evaluate(api, multi(), GOOGLE, labels=labels, n=1)
    assert "all about fees" in api.calls[1].body["questions"]["q0"].instructions


def test_a_multiple_choice_row_offers_its_own_choices(api):
    rows = [{"text": "It is red.", "choices": ["blue", "red", "blue"], "label": "red"}]
    assert evaluate(api, write(rows)).outputs[0][0].labels == (1,)
    assert list(api.calls[0].body["questions"]["label"].choices) == ["blue", "red"]


@pytest.mark.parametrize(("task", "questions", "choices"), [("ledgar", 1, 100), ("eurlex", 100, 0)])
def test_a_hundred_labels_take_one_request_and_write_no_cache(api, task, questions, choices):
    run = evaluate(api, task, OPENAI, data="sample", n=1)
    (call,) = api.calls
    assert [len(each.choices) for each in call.body["questions"].values()] == [choices] * questions
    assert len(run.outputs[0][0].details["chances"]) == 100
    assert call.cache_write_tokens == 0


def test_the_limits_are_those_of_pydantic_ai():
    from pydantic_ai.models import google_decisions, openai_decisions, typesafe

    for ours, theirs in [
        (OpenAIDecisions, openai_decisions.OpenAIDecisionsModel),
        (GoogleDecisions, google_decisions.GoogleDecisionsModel),
        (TypeSafeDecisions, typesafe.TypeSafeModel),
    ]:
        assert (ours.MAX_CHOICES, ours.max_questions) == (theirs.max_choice_options, theirs.max_questions)


@pytest.mark.parametrize(("model", "limit", "sizes"), [(OPENAI, 400, [200, 50]), (OWN, 64, [63, 63, 63, 61])])
def test_questions_past_a_limit_are_split_and_billed_in_full(api, model, limit, sizes):
    api.max_questions = limit
    task = multi([f"topic{number}" for number in range(250)])
    run = evaluate(api, task, model, n=1)
    assert [len(call.body["questions"]) for call in api.calls if call.answered] == sizes
    assert run.outputs[0][0].labels == run.rows[0].gold
    assert run.cost_usd == pytest.approx(api.bill)


def test_a_failure_in_a_later_part_does_not_lose_the_bill_of_the_first(api):
    api.fault = lambda call: Error(500, headers={"retry-after": "0"}) if call.number == 1 else None
    run = evaluate(api, multi([f"topic{number}" for number in range(250)]), OPENAI, n=1)
    assert run.outputs[0][0].labels == run.rows[0].gold
    assert run.cost_usd >= api.bill


def test_too_many_choices_are_explained(api, cli):
    task = write([{"text": f"Clause {i}", "label": f"topic {i % 256}"} for i in range(1024)], "many.jsonl")
    with pytest.raises(InputError, match="at most 255 choices"):
        evaluate(api, task)
    assert not api.calls

    api.max_choices = 2
    result = cli("eval", single(), "--model", OWN, "--base-url", api.url, "--price", "0,0")
    assert "does not take 3 choices" in result.err
    assert len(api.calls) == 1


@pytest.mark.parametrize("model", [OPENAI, OPENROUTER])
def test_a_refused_question_keeps_the_other_answers_and_is_paid_once(api, model):
    api.decide = lambda text, question: None if "Notices" in question.text else by_keyword(text, question)
    run = evaluate(api, multi(), model)
    partly, wholly = run.outputs[0]
    assert (len(partly.labels), partly.confidence) == (2, 0)
    assert partly.details["refused_labels"] == ["Notices"]
    assert "Notices" not in partly.details["chances"]
    assert wholly.outcome == "refused"
    assert "refused to answer about some label in 1 of" in str(run)
    assert run.cost_usd == pytest.approx(api.bill)

    assert evaluate(api, single(), model, n=1).outputs[0][0].outcome == "refused"
    assert len(api.calls) == 3


def test_a_long_document_is_truncated_to_the_context_and_again_if_the_server_rejects_it(api, shared):
    task = single(3, more="word " * 3000)
    run = evaluate(api, task, context=1000, n=1)
    assert run.rows[0].truncated
    assert 800 < api.calls[0].prompt_tokens - api.overhead <= 1000

    api.context = 2000
    run = evaluate(api, task, n=1)
    assert run.outputs[0][0].truncated
    assert run.outputs[0][0].labels == run.rows[0].gold


@pytest.mark.parametrize("model", [OPENAI, TYPESAFE])
def test_the_cap_holds_and_a_stopped_run_resumes_without_paying_twice(api, cli, model):
    api.price = (MODELS[model][1], 0)
    command = ["eval", single(24), "--model", model, "--base-url", api.url, "--json", "--budget"]
    cap = 3000 * api.price[0] / 1e6
    cli(*command, cap)
    assert 0 < len(api.calls) < 24
    assert api.bill <= cap

    assert cli(*command, 1).code == 0
    assert cli(*command, 1, "--out", "again", "--target-accuracy", 0.5).code == 0
    assert len(api.calls) == 24


def test_estimate_lists_two_decision_models_where_they_can_be_used(api):
    assert {OPENAI, TYPESAFE} <= lexeval.estimate(single()).prices.keys()
    assert TYPESAFE not in lexeval.estimate(single(), cot=True).prices

    estimate = lexeval.estimate("ledgar", data="sample", n=3, model=TYPESAFE)
    evaluate(api, "ledgar", data="sample", n=3)
    assert api.bill <= estimate.max_cost_usd
    assert estimate.costs[0].input_cost_usd == pytest.approx(api.bill, rel=0.5)


def test_a_cascade_escalates_low_confidence_rows_and_classify_repeats_it(api, cli):
    api.price = (0.042, 0)
    rows = [{"text": f"Clause on {name}", "label": name} for name in ("Fees", "Term")]
    task = write([*rows, {"text": "Term maybe", "label": "Notices"}])
    run = evaluate(api, task, escalate_to="gpt-6-luna", out="run")
    assert run.scores.micro_f1 == 1
    assert ["chat" in call.path for call in api.calls].count(True) == 1

    corpus = write([{"text": "New Fees"}, {"text": "Fees maybe"}], "corpus.jsonl")
    assert cli("classify", corpus, "--like", "run", "--budget", 1).code == 0
    assert len(api.calls) == 7
    assert "- Notices" in api.calls[-1].prompt


def test_the_guarantee_classify_audit_and_a_study_take_one_request_a_row(api, cli):
    rows = [{"text": f"Clause {i} on {TOPICS[i % 3]}", "label": TOPICS[i % 3]} for i in range(45)]
    task = write([*rows, {"text": "Mislabelled Fees", "label": "Term"}])
    evaluate(api, task, target_accuracy=0.7, out="run")
    assert "Mislabelled Fees" in cli("audit", "run", "--json").out
    assert len(api.calls) == 46

    corpus = write([{"text": "Clause 99 on Fees"}, {"text": "Clause 98 maybe Term"}], "corpus.jsonl")
    assert cli("classify", corpus, "--like", "run", "--budget", 1, "--json").json["accepted"] >= 1
    assert len(api.calls) == 48

    result = cli("study", task, "--model", OPENAI, "--model", "gpt-6-luna", "-n", 6, "--budget", 1, "--json")
    assert result.code == 0
    assert OPENAI in result.out


@pytest.mark.parametrize("options", [{"cot": True}, {"temperature": 1}, {"batch": True}])
def test_an_option_that_would_be_ignored_is_refused(api, options):
    with pytest.raises(InputError, match="would be ignored"):
        evaluate(api, single(), **options)


def test_a_decision_model_cannot_stand_in_for_one_that_writes(api):
    with pytest.raises(InputError, match="cannot write text"):
        lexeval.evaluate(single(), model="gpt-6-luna", reader=OPENAI, budget=1)
    assert not api.calls


def test_a_study_batches_the_arms_that_have_a_batch_api(api, monkeypatch):
    with AnthropicBatches() as claude:
        claude.price = (0.1, 0.5)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", claude.url.removesuffix("/v1"))
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        study = lexeval.study(single(), model=[OPENAI, "anthropic:claude-haiku-5-5"], batch=True, budget=1)
    assert [call.batch for call in api.calls] == [False] * 6
    assert [call.batch for call in claude.calls] == [True] * 6
    assert study.cost_usd == pytest.approx(api.bill + claude.bill)
    with pytest.raises(InputError, match="has no batch API"):
        lexeval.study(single(), model=[OPENAI, TYPESAFE], batch=True, budget=1)


def test_a_cascade_batches_only_its_language_model(api):
    run = lexeval.evaluate(single(more="maybe"), model=OPENAI, escalate_to="gpt-6-luna", batch=True, budget=1)
    assert run.escalated == 6
    assert [call.batch for call in api.calls] == [False] * 6 + [True] * 6


def test_an_estimate_with_batch_still_compares_the_current_models():
    plain = lexeval.estimate("ledgar", data="sample")
    batched = lexeval.estimate("ledgar", data="sample", batch=True)
    assert list(batched.prices) == list(plain.prices)
    assert batched.total(TYPESAFE) == plain.total(TYPESAFE)
    assert f"--batch does not apply to {TYPESAFE}" in " ".join(batched.notes)
    for saving in plain.savings:
        assert batched.total(saving.model).input_cost_usd == pytest.approx(saving.input_cost_with_flag_usd)


def test_the_estimate_of_a_decision_model_does_not_speak_of_replies():
    assert "reply" not in str(lexeval.estimate("ledgar", data="sample", model=TYPESAFE))


def test_a_study_batches_the_model_that_a_decision_model_or_a_baseline_escalates_to(api):
    models = ["baseline:svm", OPENAI]
    options = {"data": "sample", "escalate_to": "gpt-6-luna", "escalate_below": 0.99, "batch": True, "budget": 1}
    for model in models:
        lexeval.study("ledgar", model=model, n=3, seed=len(model), **options)
    chats = [call for call in api.calls if "questions" not in call.body]
    assert len(chats) >= 4
    assert all(call.batch for call in chats)


@pytest.mark.parametrize("first, second", [(OPENAI, "gpt-6.2-sol"), ("gpt-6.2-sol", OPENAI)])
def test_a_cascade_stays_at_the_given_address(api, first, second):
    with DecisionServer(by_keyword, answer="I cannot tell.") as gateway:
        run = {"model": first, "escalate_to": second, "escalate_below": 0.99, "samples": 2}
        lexeval.evaluate(single(3), base_url=gateway.url, budget=1, **run)
    assert {call.path for call in gateway.calls} == {"/v1/decisions", "/v1/chat/completions"}
    assert not api.calls


def test_a_study_stays_at_the_given_address(api):
    with DecisionServer(by_keyword) as gateway:
        lexeval.study(single(3), model=[OPENAI, "gpt-6.2-sol"], base_url=gateway.url, budget=1)
    assert {call.path for call in gateway.calls} == {"/v1/decisions", "/v1/chat/completions"}
    assert not api.calls


def test_a_grid_leaves_the_shared_prefix_out_where_there_are_no_shots(api):
    train = write([{"text": f"Example on {topic}", "label": topic} for topic in TOPICS], "train.jsonl")
    lexeval.study(single(3), model=OPENAI, train_data=train, shots=[0, 2], shared_prefix=True, budget=1)
    assert sorted("Example on" in prompt for prompt in api.prompts) == [False] * 3 + [True] * 3
