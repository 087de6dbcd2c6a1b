import shutil
import tomllib
from pathlib import Path

import pytest

import lexeval
from tests.fake_openai import KEY, Server
from tests.helpers import write
from tests.studies.conftest import answer, clauses

HEAD = 'task = "clauses.csv"\n'


def scores(done):
    return [(arm["name"], arm["answered"], arm["macro_f1"]) for arm in done.json["arms"]]


def test_the_file_and_the_data_are_all_that_a_co_author_needs(study, server, monkeypatch):
    write("terse.txt", "Be brief. {{ text }}\nLabel:")
    write("system.txt", "You are a lawyer.")
    flags = ["--template", "terse.txt", "--template", "basic", "--system", "system.txt", "-n", 20, "--seed", 7]
    ours = study("m50", "m90", "baseline:random", flags=flags)
    prompts, file = sorted(server.prompts), Path(ours.json["run_dir"], "study.toml")
    stored = tomllib.loads(file.read_text())
    assert (stored["seed"], list(stored["hashes"]), "python" in stored["versions"]) == (7, ["clauses"], True)
    assert KEY not in file.read_text()
    Path("theirs").mkdir()
    for each in (file, "clauses.csv"):
        shutil.move(each, "theirs")
    Path("terse.txt").unlink()
    Path("system.txt").unlink()
    monkeypatch.setenv("LEXEVAL_HOME", "their home")
    server.calls.clear()
    theirs = study(task="theirs/study.toml", price=None, flags=["--out", "again"])
    assert (scores(theirs), sorted(server.prompts)) == (scores(ours), prompts)


def test_other_data_than_the_files_is_refused(study, server):
    file = study("m50").json["run_dir"] + "/study.toml"
    clauses("clauses.csv", 60, ("Term", "Payment", "Notices"))
    done = study(task=file, price=None)
    assert (done.code, len(server.calls)) == (2, 60)
    assert "[hashes]" in done.err


def test_an_arm_added_to_the_folders_own_file_joins_it_and_the_edit_is_kept(study, server):
    first = study("m50")
    file = Path(first.json["run_dir"], "study.toml")
    edited = file.read_text() + '\n# mine\n[[arm]]\nmodel = "m90"\nprice = "1,2"\n'
    file.write_text(edited)
    done = study(task=str(file), price=None)
    assert (done.json["run_dir"], len(server.calls), file.read_text()) == (first.json["run_dir"], 120, edited)
    assert [name for name, *_ in scores(study("m70", task=str(file)))] == ["m50", "m90", "m70"]


def test_each_arm_has_its_own_server_key_price_and_parameters(study, server, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "other-key-123456")
    with Server(answer, price=(3, 4, 3)) as other:
        own = f'base_url = "{other.url}"\napi_key_env = "OTHER_KEY"\nprice = [3, 4]\nparam = {{ top_p = 0.5 }}'
        write("s.toml", f'{HEAD}model = "m50"\nprice = "1,2"\n[[arm]]\nmodel = "m90"\nname = "ours"\n{own}')
        done = study(task="s.toml", price=None)
    assert [arm["cost_usd"] for arm in done.json["arms"]] == pytest.approx([server.bill, other.bill])
    assert f"127.0.0.1:{other.port}. The API key in OTHER_KEY is sent there." in done.err
    for each, key, top_p in ((server, KEY, None), (other, "other-key-123456", 0.5)):
        assert {(call.headers["Authorization"], call.body.get("top_p")) for call in each.calls} == {
            (f"Bearer {key}", top_p)
        }


def test_a_file_sends_no_key_until_whoever_runs_it_agrees(study, monkeypatch):
    monkeypatch.setenv("MINE", "my-key-123456")
    with Server(answer) as other:
        write("s.toml", f'{HEAD}[[arm]]\nmodel = "m90"\nbase_url = "{other.url}"\napi_key_env = "MINE"\nprice = "0,0"')
        done = study(task="s.toml", price=None, budget=None)
        assert (done.code, other.calls) == (2, [])
        assert "the key in MINE" in done.err
        assert study(task="s.toml", price=None, budget=None, flags=["--allow-host", "127.0.0.1"]).code == 0


def test_a_budget_does_not_agree_to_a_server_elsewhere(study, server, monkeypatch):
    monkeypatch.setattr("lexeval.studies.confirmation._THIS_MACHINE", ())
    file = write("s.toml", f'{HEAD}[[arm]]\nmodel = "m90"\nbase_url = "{server.url}"\nprice = "1,2"')
    done = study(task="s.toml", price=None)
    assert (done.code, server.calls) == (2, [])
    assert "--allow-host 127.0.0.1" in done.err
    assert lexeval.study(file, budget=1, progress=False, ask_file=lambda doubt: "to 127.0.0.1" in doubt).complete


@pytest.mark.parametrize("model", ["gpt-6-luna", "m90"])
def test_a_file_cannot_lift_the_cap_by_calling_a_model_free(study, server, monkeypatch, model):
    monkeypatch.setattr("lexeval.studies.confirmation._THIS_MACHINE", ())
    write("s.toml", f'{HEAD}model = "{model}"\nprice = "0,0"')
    done = study(task="s.toml", price=None)
    assert (done.code, server.calls) == (2, [])
    assert "the run may exceed its budget" in done.err


def test_a_price_at_the_top_is_for_arms_that_all_have_a_server_of_their_own(study, server):
    arms = "".join(f'[[arm]]\nmodel = "{model}"\nbase_url = "{server.url}"\n' for model in ("m90", "m40"))
    done = study(task=str(write("s.toml", f"price = [1, 2]\n{HEAD}{arms}")), price=None)
    assert (done.code, done.json["cost_usd"]) == (0, pytest.approx(server.bill))


def test_a_password_in_an_address_stays_out_of_the_file(study, server):
    url = server.url.replace("//", "//me:hunter2@") + "?deployment=b&api-key=hunter2"
    text = Path(study("m50", flags=["--base-url", url]).json["run_dir"], "study.toml").read_text()
    assert f'"{server.url}?deployment=b"' in text


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('model = "m50"\nbudget = 900', "--budget"),
        ('[[arm]]\nmodel = "m50"\nout = "elsewhere"', "--out"),
        ('[[arm]]\nmodel = "m50"\nn = 5', "same rows"),
        ('[[arm]]\nmodel = "m50"\nshot = 5', "Did you mean 'shots'"),
        ('[[arm]]\nmodel = "m50"\nbase_url = 5', "quotation marks"),
        ("[[arm]]\nmodel = 5", "quotation marks"),
        ('[[arm]]\nname = "a"', "needs a model"),
        ('[[arms]]\nmodel = "m50"', "Write 'arm'"),
        ('[[arm]]\nmodel = ["m50", "m60"]\nname = "a"', "two arms are named"),
        ('model = "m50"\nat_least = 80', "from 0 to 1"),
        ('model = "m50"\nformat = 2', "Upgrade"),
        (f'model = "m50"\nshots = {[*range(40)]}\ntemperature = {[*range(40)]}', "more than 500"),
        ('model = "m50"\napi_key_env = "sk-123"', "never the key"),
        ("model = m50", "not valid TOML"),
    ],
)
def test_a_mistake_in_the_file_is_named(study, server, text, said):
    write("s.toml", HEAD + text)
    done = study(task="s.toml")
    assert (done.code, server.calls) == (2, [])
    assert said in done.err
