"""Which key goes to which server, and whose answers are reused."""

import sqlite3
import stat
import sys

import pytest

from lexeval._support.home import home
from lexeval.errors import InputError, SetupError
from lexeval.models.access import AccessOptions
from lexeval.models.resolve import destination
from tests.fake_openai import KEY, Server
from tests.money.conftest import Bench


@pytest.fixture
def other(server, tmp_path, monkeypatch):
    """A bench at a server that OPENAI_BASE_URL does not name, with all of OpenAI's variables set."""
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, f"secret-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: secret-team\nAuthorization: Bearer secret-token")
    with Server() as running:
        made = Bench(running, tmp_path)
        made.usual = {"base_url": running.url, "n": 2}
        yield made


@pytest.mark.parametrize("model", ["tester", "azure:tester", "openrouter:a/tester"])
def test_nothing_of_openais_goes_to_another_server(other, monkeypatch, model):
    for name in ("AZURE_OPENAI_API_KEY", "OPENROUTER_API_KEY"):
        monkeypatch.setenv(name, "theirs-0123456789")
    url = other.server.url.removesuffix("/v1" if "azure" in model else "")
    assert other.run(model=model, base_url=url).complete
    headers = str(other.server.calls[0].headers)
    assert KEY not in headers and "secret" not in headers and ("theirs" in headers) == (model != "tester")


def test_openai_base_url_gets_the_key_and_the_organisation(bench, server, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-ours")
    server.key = KEY
    assert bench.run(n=1, base_url=server.url + "/").complete and "org-ours" in server.calls[0].headers.values()


def test_another_servers_401_names_the_flag_that_gives_it_a_key(other):
    other.server.key = KEY
    with pytest.raises(SetupError, match=r"OPENAI_API_KEY goes only to OpenAI .* --api-key-env NAME"):
        other.run()
    assert other.run(api_key_env="OPENAI_API_KEY").complete and "secret" not in str(other.server.calls[0].headers)


def test_a_key_given_in_place_of_its_variable_is_not_shown(other):
    with pytest.raises(SetupError, match="not the key") as refusal:
        other.run(api_key_env="gsk_abc123")
    assert "abc123" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "variable"),
    [
        (None, "OPENAI_API_KEY"),
        ("https://eu.api.openai.com/v1", "OPENAI_API_KEY"),
        ("http://api.openai.com/v1", ""),
        ("https://api.openai.com.example.invalid/v1", ""),
        ("https://api.openai.com@example.invalid/v1", ""),
    ],
)
def test_only_openais_own_addresses_are_meant_to_get_its_key(url, variable):
    assert destination("gpt-6-luna", AccessOptions(base_url=url))[0] == variable


def test_each_query_has_its_own_answers_and_is_not_stored(bench, server):
    for name in "ABA":
        run = bench.run(n=1, out=None, base_url=f"{server.url}?deployment={name}&token=hunter2")
    assert [call.path for call in server.calls] == [f"/v1/chat/completions?deployment={n}&token=hunter2" for n in "AB"]
    assert "hunter2" not in (run.folder / "run.json").read_text()


def test_answers_are_reused_only_while_the_server_lists_the_same_model(bench, server):
    server.served = "small.gguf"
    for out in ("run", "again"):
        bench.run(n=4, out=out)
    assert len(server.calls) == 4
    server.served = "large.gguf"
    with pytest.raises(InputError, match=r"from small\.gguf, and the server now has another model"):
        bench.run(n=4)
    assert bench.run(n=4, out="new").record.served.models == ["large.gguf"] and len(server.calls) == 8


def test_a_server_that_lists_nothing_is_found_out_by_its_first_new_reply(bench, server):
    server.served, server.lists = "small.gguf", False
    bench.run(budget=0.02)
    server.served, sent = "large.gguf", len(server.calls)
    run = bench.run()
    assert "another model" in str(run.stopped) and len(server.calls) == sent + 1
    assert run.record.served.models == ["small.gguf"] and run.cost_usd == pytest.approx(server.bill)
    assert bench.run(cache=False).record.served.models == ["large.gguf"]


def test_no_temperature_is_sent_for_none(bench, server):
    assert bench.run(n=1, temperature="none").complete and "temperature" not in server.calls[0].body


def test_context_max_is_the_models_own_window(bench):
    bench.write(["Clause #0#. " + "The parties so agree. " * 2000])
    cut = [bench.run(model="gpt-6-luna", n="all", out=None, context=size).truncated for size in (4096, "max")]
    assert cut == [[True], [False]]
    with pytest.raises(InputError, match="context of tester is not known"):
        bench.run(context="max")


@pytest.mark.parametrize(
    ("param", "said"),
    [
        ("n=5", "Use --repeats"),
        ("max_completion_tokens=9000", "Use --max-output"),
        ('generationConfig={"maxOutputTokens": 9000}', "Use --max-output"),
        ("seed", "cannot read --param"),
        ('stop=["END"', "cannot read --param"),
    ],
)
def test_a_param_that_is_malformed_or_would_break_the_cap_is_refused(bench, server, param, said):
    with pytest.raises(InputError, match=said):
        bench.run(param=[param])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_the_cache_is_private(bench):
    bench.run(n=1, model="gpt-6-luna")
    files = [home(), *(file for file in home().iterdir() if file.stat().st_size)]
    assert len(files) > 2 and not any(file.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO) for file in files)


def test_a_truncated_cache_row_gives_one_line_and_a_way_out(bench, cli):
    bench.run(n=2, out="first")
    database = sqlite3.connect(home() / "answers.sqlite", isolation_level=None)
    database.execute("UPDATE replies SET reply = substr(reply, 1, 20)")
    database.close()
    done = cli(*bench.argv("--budget", 1, "-n", 2))
    assert done.code == 2 and done.err.count("\n") == 1 and "answers.sqlite" in done.err and "--no-cache" in done.err
    assert cli(*bench.argv("--budget", 1, "-n", 2, "--no-cache")).code == 0


@pytest.mark.parametrize("flags", [[], ["--no-cache"]], ids=str)
def test_a_home_that_cannot_be_written_gives_one_line_before_any_request(bench, server, cli, monkeypatch, flags):
    monkeypatch.setenv("LEXEVAL_HOME", str(bench.data / "home"))
    argv = bench.argv("--budget", 1, "--no-progress", *flags)
    argv[argv.index("--model") + 1] = "gpt-6-luna"
    done = cli(*argv)
    assert done.code == 2 and done.err.count("\n") == 1 and "LEXEVAL_HOME" in done.err and not server.calls
