import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from lexeval.cli import COMMANDS
from tests.helpers import write, write_jsonl

API = ("--model", "gpt-4o-mini", "--budget", "1")
SAMPLE = ("ledgar", "--data", "sample")


@pytest.mark.parametrize(
    ("argv", "cause"),
    [
        (("evl",), "Did you mean 'eval'"),
        (("eval",), "required: TASK"),
        (("eval", "ledger", *API), "Did you mean 'ledgar'"),
        (("eval", "ledgar", "--data", "gone.jsonl", *API), "no file or folder gone.jsonl"),
        (("eval", "gone.csv", *API), "no file gone.csv"),
        (("eval", "ledgar", "--data", "column.jsonl", *API), "no column 'text'"),
        (("eval", "ledgar", "--data", "range.jsonl", *API), "label 100 is out of range"),
        (("eval", *SAMPLE, "--model", "mystery", "--budget", "1"), "--price"),
        (("eval", *SAMPLE, "--model", "gpt-4o-mini"), "Add --budget"),
        (("eval", *SAMPLE, *API, "--price", "cheap"), "--price"),
        (("eval", *SAMPLE, "--model", "gpt-4o-mini", "--budget", "nan"), "--budget must be"),
        (("eval", *SAMPLE, *API, "-n", "0"), "-n must be"),
        (("eval", *SAMPLE, *API, "-n", "ten"), "not a whole number"),
        (("eval", *SAMPLE, *API, "--shot", "8"), "--shot"),
        (("eval", *SAMPLE, *API, "--matcher", "strikt"), "Did you mean 'strict'"),
        (("eval", *SAMPLE, *API, "--template", "fancy"), "ledgar has: basic"),
        (("eval", *SAMPLE, *API, "--demos", "nearest"), "no --shots"),
        (("eval", *SAMPLE, *API, "--labels", "A,B"), "a file of your own"),
        (("eval", *SAMPLE, "--temperature", "1"), "--temperature would be ignored"),
        (("eval", "all", "--data", "range.jsonl", *API), "one file cannot hold every task"),
        (("score", "ledgar", "range.jsonl"), "no column 'prediction'"),
        (("compare", "range.jsonl", "range.jsonl"), "add --task"),
        (("compare", "here", "there"), "not a run folder"),
        (("classify", "range.jsonl"), "Add --labels"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, tuple) else "",
)
def test_a_mistake_gives_one_message_and_no_request(cli, server, argv, cause):
    write_jsonl("column.jsonl", [{"body": "A clause.", "label": 1}])
    write_jsonl("range.jsonl", [{"text": "A clause.", "label": 100}])
    done = cli(*argv)
    assert (done.code, done.out, server.calls) == (2, "", [])
    assert done.err.startswith("error: ")
    assert done.err.count("\n") == 1
    assert cause in done.err


def test_a_missing_key_is_named(cli, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    done = cli("eval", *SAMPLE, *API)
    assert (done.code, server.calls) == (2, [])
    assert "OPENAI_API_KEY" in done.err


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(cli, capsys, command):
    with pytest.raises(SystemExit, match="0"):
        cli(command, "--help")
    assert capsys.readouterr().out.startswith(f"usage: lexeval {command}")


def test_a_run_from_prompts_to_comparison(cli, server):
    assert "ledgar" in cli("tasks").out
    assert len(cli("tasks", "scotus", "--json").json["labels"]) == 13
    prompts = [json.loads(line) for line in cli("prompts", *SAMPLE, *API).out.splitlines()]
    estimate = cli("estimate", *SAMPLE, *API, "--json").json
    assert estimate["prompt_tokens"] == sum(row["prompt_tokens"] for row in prompts)

    server.answer = lambda call: next(row["gold"][0] for row in prompts if row["prompt"] == call.prompt)
    done = cli("eval", *SAMPLE, *API, "--json")
    run = done.json
    assert (done.code, run["n"], run["answered"], run["complete"], run["micro_f1"]) == (0, 24, 24, True, 1)
    assert 0 < run["cost_usd"] < estimate["max_cost_usd"]
    assert "no benchmark score" in done.err
    assert cli("score", "ledgar", run["run_dir"], "--json").json["predictions"] == [row["gold"] for row in prompts]
    same = cli("compare", run["run_dir"], run["run_dir"], "--json").json
    assert (same["micro_f1_diff"], same["p_value"]) == (0, 1)


@pytest.mark.parametrize("labels", [["A,B=the second"], ["A", "B=the second"], ["A,", "B: the second"]])
def test_labels_as_people_type_them(cli, labels):
    found = cli("tasks", write("rows.csv", "text,label\nx,a\n"), "--labels", *labels, "--json").json["labels"]
    assert [(label["name"], label["description"]) for label in found] == [("A", ""), ("B", "the second")]


def test_a_terminal_does_not_obey_a_label(cli):
    file = write_jsonl("rows.jsonl", [{"text": "a", "label": "\x1b[2J[bold]x"}, {"text": "b", "label": "y"}])
    assert "\\x1b[2J[bold]x" in cli("tasks", file).out


@pytest.mark.parametrize(("typed", "code", "calls"), [(b"$0.50\n", 0, 2), (b"\n", 2, 0)])
def test_the_budget_is_asked_for_at_a_terminal(server, typed, code, calls):
    ours, theirs = pytest.importorskip("pty", exc_type=ImportError).openpty()
    os.write(ours, typed)
    command = [sys.executable, "-m", "lexeval", "eval", *SAMPLE, "-n", "2", "--model", "gpt-4o-mini"]
    done = subprocess.run(command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, timeout=120)
    assert b"This costs at most $" in os.read(ours, 4096)
    assert (done.returncode, len(server.calls)) == (code, calls)
    os.close(ours)
    os.close(theirs)


def test_make_passes_its_variables_as_single_arguments():
    rows = [{"text": f"Clause {number}.", "label": 1} for number in range(5)]
    data = write_jsonl("it's my `data`; really.jsonl", rows).resolve()
    make = ["make", "-sC", Path(__file__).parents[2], f"VENV={sys.prefix}", f"--old-file={sys.prefix}/.core"]
    variables = ["TASK=ledgar", f"DATA={data}", "N=3", "MODEL=gpt-4o", "ARGS=--json --repeats 2"]
    done = subprocess.run([*make, "estimate", *variables], capture_output=True, check=True)
    found = json.loads(done.stdout)
    assert (found["model"], found["n"], found["requests"]) == ("gpt-4o", 3, 6)
