"""A document goes only to a provider that the user named."""

import pytest

import lexeval
from lexeval.errors import InputError, PriceError, SetupError
from lexeval.models.access import AccessOptions
from lexeval.models.providers.openai import OpenAIModel
from lexeval.models.resolve import resolve

USUAL = {"price": "1,2", "budget": 1, "data": "sample", "n": 2, "progress": False}


@pytest.fixture
def openai(server, monkeypatch):
    """A loopback server that stands at OpenAI's own address, so that the user has named no server."""
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.setattr(OpenAIModel, "URL", server.url)
    monkeypatch.setattr(OpenAIModel, "_at_provider", property(lambda model: model.url == server.url))
    return server


@pytest.mark.parametrize(
    ("model", "suggestion"),
    [
        ("ollama:llama3.1", "name the model llama3.1 and add --base-url http://localhost:11434/v1"),
        ("azure/gpt-6-luna", "Did you mean azure:gpt-6-luna?"),
        ("bedrock/amazon.nova-pro-v1:0", "Did you mean bedrock:amazon.nova-pro-v1:0?"),
        ("Antropic:claude-haiku-5-5", "Did you mean anthropic:claude-haiku-5-5?"),
        ("gemini/gemini-3.8-flash", "Did you mean google:gemini-3.8-flash?"),
        ("anthropic/claude-haiku-5-5", "Did you mean anthropic:claude-haiku-5-5?"),
        ("openai/gpt-6-luna", "Did you mean openai:gpt-6-luna or"),
        ("Qwen/Qwen3-8B", "or hf:Qwen/Qwen3-8B?"),
        *[(name, "--base-url") for name in ("llama3.1", "deepseek-chat", "gpt-oss-20b", "gpt-oss:20b", "gpt-j-6b")],
        ("ft:open-mistral-7b:org:id", "--base-url"),
    ],
)
def test_a_name_that_is_not_openais_is_not_sent_there(openai, model, suggestion):
    with pytest.raises(SetupError) as refusal:
        lexeval.evaluate("ledgar", model=model, **USUAL)
    assert suggestion in str(refusal.value) and f"openai:{model}" in str(refusal.value)
    assert not openai.calls


@pytest.mark.parametrize(
    "model", ["gpt-6-luna", "gpt-7.1-mini", "chat-latest", "ft:gpt-4.1-2025-04-14:org::id", "openai:new"]
)
def test_openais_own_names_and_fine_tunes_are_sent_and_not_stored(openai, model):
    assert lexeval.evaluate("ledgar", model=model, **USUAL).complete
    assert [call.body["store"] for call in openai.calls] == [False, False]


@pytest.mark.parametrize(
    "command",
    [
        "eval ledgar --data sample -n 2 --model llama3.1 --batch",
        "eval ledgar --data sample -n 2 --model llama3.1 --price 0,0",
        "eval ledgar --data sample -n 2 --model gpt-6-luna --reader llama3.1",
        "eval ledgar --data sample -n 20 --model gpt-6-luna --escalate-to llama3.1 --escalation-price 1,2"
        " --escalate-below 0.9",
        "study ledgar --data sample -n 2 --model gpt-6-luna --model llama3.1",
        "tax eval -n 1 --model gpt-6-luna --grader llama3.1",
    ],
)
def test_no_role_sends_anything_while_one_model_has_no_provider(openai, cli, command):
    price = [] if "--price" in command else ["--price", "1,2"]
    done = cli(*command.split(), *price, "--budget", 1)
    assert done.code == 2 and "write openai:llama3.1" in done.err, done.err
    assert not openai.calls and not openai.batches.files


def test_classify_follows_the_same_rule_and_keeps_a_runs_prefix(openai, cli, tmp_path):
    (tmp_path / "new.csv").write_text("text\nNotices go to the registered office.\n")
    lexeval.evaluate("ledgar", model="openai:new", out="run", **USUAL)
    command = ["classify", "new.csv", "--price", "1,2", "--budget", 1, "--like"]
    moved = cli(*command, "ledgar", "--model", "llama3.1")
    assert moved.code == 2 and "write openai:llama3.1" in moved.err and len(openai.calls) == 2
    assert cli(*command, "run").code == 0 and len(openai.calls) == 3


def test_the_prefix_shares_answers_and_the_folder_with_the_bare_name(openai):
    bare, prefixed = (lexeval.evaluate("ledgar", model=name, **USUAL) for name in ("gpt-6-luna", "openai:gpt-6-luna"))
    assert bare.folder == prefixed.folder and len(openai.calls) == 2


def test_an_estimate_needs_no_provider_and_a_missing_price_suggests_one(openai):
    assert lexeval.estimate("ledgar", model="llama3.1", price="1,2", data="sample").max_cost_usd > 0
    with pytest.raises(PriceError, match="Did you mean azure:legal"):
        resolve("azure/legal", AccessOptions())


@pytest.mark.parametrize("model", ["llama3.1:8b", "mistral:7b", "google/gemma-3-4b-it", "openai:azure/gpt-6-luna"])
def test_openai_base_url_names_the_provider(server, model):
    assert lexeval.evaluate("ledgar", model=model, **USUAL).complete


@pytest.mark.parametrize("model", ["ollama:llama3.1", "azure/gpt-6-luna", "bedrock/amazon.nova-pro-v1:0"])
def test_openai_base_url_does_not_overrule_a_provider_in_the_name_but_the_flag_does(server, model):
    with pytest.raises(InputError, match="names another provider"):
        lexeval.evaluate("ledgar", model=model, **USUAL)
    assert not server.calls
    assert lexeval.evaluate("ledgar", model=model, base_url=server.url, **USUAL).complete
