"""`lexeval contracts ask`."""

import subprocess
import sys

import pytest

from lexeval.models.prices import dollars
from tests.contracts.agent.scripted import FLAGS, GOOD, QUESTION, programs
from tests.contracts.drafts import TRUST
from tests.fake_openai import Broken
from tests.helpers import write


@pytest.fixture
def ask(cli, small):
    return lambda *words: cli("contracts", "ask", *words, "--store", small.folder)


def test_json_has_the_documented_keys(ask, server):
    server.answer = programs("oops(", GOOD)
    result = ask(QUESTION, *FLAGS, "--json")
    assert (result.code, result.json["code"], result.json["attempts"]) == (0, GOOD, 2)
    assert "2019-12-31" in result.json["answer"] and result.json["sources"][0]["source"] == "second.txt"
    assert result.json["cost_usd"] == pytest.approx(server.bill)


def test_a_fixed_question_needs_no_key_and_the_next_can_refer_to_it(ask):
    first = ask("--task", "termination", "--trust", TRUST, "--dates", "dmy")
    assert first.code == 0 and "31/12/2019" in first.out and "find_contracts(" in first.out
    follow_up = ask("find", "the", "master", "dates", "of", "those", "contracts", "--json")
    assert [record["master_date"] for record in follow_up.json["value"]] == ["2010-03-01"]


def test_exit_codes(ask, server):
    unknown = ask("Find the parties of Alderney Funds Group", "--json")
    assert (unknown.code, unknown.json["closest"][0]["name"]) == (2, TRUST)
    assert [ask().code, ask("x", "--task", "explore").code, ask(QUESTION, "--model", "gpt-4o-mini").code] == [2, 2, 2]
    assert ask(QUESTION, "--model", "gpt-4o-mini", "--price", "1,2", "--budget", "0.0001").code == 3
    assert not server.calls
    server.answer = "No idea."
    assert ask(QUESTION, *FLAGS).code == 3


def test_a_models_text_cannot_drive_the_terminal(ask, server):
    server.answer = "Fees \x1b]0;owned\x07 fell."
    result = ask("--task", "summarise", "--clause", "fees", "--trust", TRUST, *FLAGS)
    assert "fell" in result.out and "\x1b" not in result.out


def test_tools_come_from_a_file(ask, server):
    write("mine.py", 'from os import getcwd\n\ndef double(n: int) -> int:\n    """Twice n."""\n    return 2 * n\n')
    server.answer = programs("double(len(find_contracts()))")
    assert ask(QUESTION, "--tools", "mine.py", *FLAGS, "--json").json["value"] == 10
    assert "getcwd" not in server.prompts[0]
    assert "cannot import the tools" in ask(QUESTION, "--tools", "missing.py", *FLAGS).err


def test_a_process_that_never_closes_its_agent_still_exits_cleanly(small):
    code = f"from lexeval.contracts import Agent\nagent = Agent({str(small.folder)!r}, model=lambda _: {GOOD!r})\n"
    code += "print(agent.ask('When?'))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "") and "2019-12-31" in done.stdout


def test_the_day_and_the_days_ahead_are_flags(ask):
    result = ask("--task", "due", "--within", "30", "--as-of", "2019-12-15", "--json")
    assert [record["current_term_end"] for record in result.json["value"]] == ["2019-12-31"]
    assert (result.json["as_of"], ask("--task", "due", "--as-of", "soon").code) == ("2019-12-15", 2)


def test_what_is_billed_and_what_is_held_are_shown_apart(ask, server):
    server.answer, server.fault = programs(GOOD), lambda call: None if call.attempt else Broken("html")
    result = ask(QUESTION, *FLAGS)
    assert f"{dollars(server.calls[-1].usd)} billed, and $" in result.out and "is reserved for requests" in result.out
