import json
from pathlib import Path

import pytest

from tests.helpers import write

API = ("--model", "gpt-4o-mini", "--price", "1,2", "-n", "1")


def test_generate_prints_json_lines_that_eval_takes(cli, server):
    printed = cli("tax", "generate", "--exam", "CFR", "-n", 2, "--seed", 3).out
    rows = [*map(json.loads, printed.splitlines())]
    assert [list(row) for row in rows] == [["type", "question", "options", "answer", "explanation", "citations"]] * 6
    server.answer = lambda call: next(f"({row['answer'] + 1})" for row in rows if row["question"] in call.prompt)
    result = cli("tax", "eval", *API[:4], "--questions", write("exam.jsonl", printed), "--budget", 1, "--json")
    assert (result.code, result.json["n"], result.json["accuracy"]) == (0, 6, 1)
    assert result.json["by_type"] == {row["type"]: 1 for row in rows}
    assert result.json["cost_usd"] == pytest.approx(server.bill)


def test_the_law_is_indexed_searched_and_shown(cli, law_files, embedded):
    assert cli("tax", "index", *law_files, "--json").json["documents"] == 22 and not embedded
    (first,) = cli("tax", "search", "exempt canoes", "-k", 1, "--json").json
    assert (first["citation"], first["text"]) == ("4001(b)", "(b) Canoes are exempt from the levy.")
    assert cli("tax", "search", "exempt canoes").out.startswith("26 U.S.C. 4001(b): Excise on vessels\n")
    assert "ordinary loss" in cli("tax", "show", "1.83-1(b)(2)").out
    assert cli("tax", "show", "1.83-9").code == 2
    assert cli("tax", "hits", "-n", 2, "--json").json["retrievers"]["hybrid"]["usc_199A"]["section"] == 1


def test_an_estimate_needs_no_key_and_no_law(cli):
    one = cli("tax", "estimate", *API, "--context-from", "notes", "--json").json
    assert (one["n"], one["cost_usd"], one["accuracy"]) == (7, 0, None)
    assert one["max_cost_usd"] >= (one["prompt_tokens"] + 7 * 1024 * 2) / 1e6
    several = cli("tax", "estimate", "-n", 1, "--json").json
    assert len(several["costs"]) > 1 and several["max_cost_usd"] == several["costs"][0]["max_cost_usd"]


def test_one_command_estimates_runs_and_draws_a_grid(cli, server, law):
    argv = ("tax", "eval", *API, "--model", "gpt-4o", "--settings", "paper", "--law", law.folder, "--exam", "cfr")
    refused = cli(*argv)
    assert refused.code == 2 and "nothing was sent" in refused.err and not server.calls
    result = cli(*argv, "--budget", 5, "--out", "grid")
    assert result.code == 0 and len(server.calls) == 2 * 11 * 3
    assert "91.7" in next(
        line for line in result.out.splitlines() if "gold+cot+3-shot" in line and "Warning" not in line
    )
    assert Path("grid/accuracy.png").read_bytes().startswith(b"\x89PNG") and Path("grid/by_type.png").exists()
    assert cli("tax", "report", "grid", "--json").json["cost_usd"] == pytest.approx(server.bill)
    assert len(cli("tax", "report", "grid/gpt-4o-none", "grid/gpt-4o-gold", "--json").json["runs"]) == 2


def test_a_run_stopped_before_its_first_answer_exits_3_and_has_no_score(cli, server):
    result = cli("tax", "eval", *API, "--cot", "both", "--budget", "0.0001", "--json")
    assert (result.code, result.json["accuracy"], result.json["complete"]) == (3, None, False)
    assert "0 of 14 answered" in result.err and not server.calls
