"""No saved answer is paid for twice, and a run folder never mixes two runs."""

import json
import platform
import shutil
from pathlib import Path

import pytest

import lexeval
from lexeval._support.files import append_journal
from lexeval.errors import DataError, InputError, SetupError
from lexeval.models.session import lock_folder
from tests.fake_openai import Error, Server


def test_a_repeated_run_needs_no_request_key_or_budget(bench, server, monkeypatch):
    first = bench.run()
    monkeypatch.delenv("OPENAI_API_KEY")
    again, elsewhere = bench.run(budget=None), bench.run(budget=None, out="elsewhere")
    assert len(server.calls) == 40 and first.examples() == again.examples() == elsewhere.examples()
    assert (again.cost_usd, elsewhere.cost_usd) == (pytest.approx(server.bill), 0)


def test_a_run_folder_resumes_without_the_cache(bench, server, tmp_path):
    bench.run(budget=0.03)
    shutil.rmtree(tmp_path / "home")
    assert bench.run().complete and len(server.calls) == 40


@pytest.mark.parametrize("cache", [True, False])
def test_equal_prompts_are_sent_once_even_when_in_flight_together(bench, server, cache):
    bench.write([f"Clause #{i % 4}#." for i in range(40)])
    server.latency = 0.03
    most = bench.estimate()
    run = bench.run(cache=cache, budget=most + 1e-9)
    assert run.answered == 40 and sorted(bench.rows_sent) == [0, 1, 2, 3] and bench.warnings == []


def test_a_larger_run_pays_only_for_its_new_rows(bench, server):
    bench.run(n=10, out=None)
    assert bench.run(n="all", out=None).complete and len(server.calls) == 40


@pytest.mark.parametrize(
    "change",
    [{"model": "other"}, {"temperature": 0.5}, {"max_output": 99}, {"reasoning_effort": "low"}, {"structured": True}],
    ids=str,
)
def test_the_cache_key_covers_the_model_and_every_parameter(bench, server, change):
    bench.run(n=3)
    bench.run(n=3, out="other", **change)
    assert len(server.calls) == 6


def test_the_cache_key_covers_the_server(bench, server):
    bench.run(n=3)
    with Server() as other:
        bench.run(n=3, out="other", base_url=other.url)
    assert len(other.calls) == 3


def test_repeats_are_asked_anew_and_then_saved(bench, server):
    bench.run(n=3)
    bench.run(n=3, repeats=3, out="thrice")
    bench.run(n=3, repeats=3, out="again")
    assert len(server.calls) == 9


@pytest.mark.parametrize("out", ["run", None])
def test_no_cache_asks_afresh_and_keeps_the_earlier_run(bench, server, out):
    first = bench.run(out=out)
    server.answer = "Notices"
    fresh = bench.run(out=out, cache=False)
    assert len(server.calls) == 80 and fresh.scores.micro_f1 == 0.5
    assert lexeval.load_run("run-old" if out else first.folder).scores.micro_f1 == 1


def test_an_unfinished_no_cache_run_resumes_under_the_same_cap(bench, server):
    for budget in (0.03, 0.03):
        bench.run(cache=False, budget=budget)
    assert server.bill <= 0.03
    assert bench.run(cache=False).complete and len(server.calls) == 40


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"model": "other"}, '--model was "tester", and is now "other"'),
        ({"temperature": 0.5}, "--temperature was 0.0, and is now 0.5"),
        ({"n": 5}, "-n was 4, and is now 5"),
        ({"seed": 1}, "--seed was 42, and is now 1"),
        ({"max_output": 50}, "--max-output was 100, and is now 50"),
        ({"task": "scotus", "data": "sample"}, 'the task was "ledgar", and is now "scotus"'),
        ({"task": "all", "data": "sample"}, 'the task was "ledgar", and is now "all"'),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_resuming_with_other_requests_is_refused_by_name(bench, server, change, named):
    bench.run(n=4)
    before = {file: file.read_bytes() for file in Path("run").glob("*.json*")}
    with pytest.raises(InputError) as refusal:
        bench.run(**{"n": 4, **change})
    assert named in str(refusal.value)
    assert len(server.calls) == 4 and before == {file: file.read_bytes() for file in Path("run").glob("*.json*")}


def test_resuming_after_the_data_changed_is_refused(bench):
    bench.run()
    bench.data.write_text(bench.data.read_text().replace("#7#.", "#7#!"))
    with pytest.raises(InputError, match="before its rows changed"):
        bench.run()


def test_what_changes_no_request_may_change_and_the_old_price_is_kept(bench, server):
    bench.run(budget=0.03)
    run = bench.run(concurrency=2, rpm=1e6, tpm=1e12, matcher="paper", price="2,4")
    assert run.complete and len(server.calls) == 40
    record = json.loads(Path("run/run.json").read_text())
    assert (record["price"]["input"], record["earlier"][0]["price"]["input"]) == (2, 1)


def test_a_misspelt_model_can_be_put_right_in_the_same_folder(bench, server):
    server.fault = lambda call: Error(404, "model_not_found") if call.body["model"] != "tester" else None
    with pytest.raises(SetupError):
        bench.run(model="testr")
    assert bench.run().complete


def test_a_folder_filled_from_the_cache_is_not_taken_for_an_empty_one(bench):
    bench.run(out="first")
    bench.run()
    with pytest.raises(InputError, match="--model was"):
        bench.run(model="other")


def test_answers_whose_record_was_deleted_never_pass_for_another_models(bench, server):
    bench.run()
    Path("run/run.json").unlink()
    assert bench.run().scores.micro_f1 == 1 and len(server.calls) == 40
    Path("run/run.json").unlink()
    server.answer = "Notices"
    assert bench.run(model="other").scores.micro_f1 == 0.5


def test_a_users_own_files_are_not_overwritten(bench):
    Path("answers.jsonl").write_text("mine")
    with pytest.raises(InputError, match=r"answers.jsonl would be overwritten"):
        bench.run(out=".")
    assert Path("answers.jsonl").read_text() == "mine"


@pytest.mark.parametrize("cache", [True, False])
def test_a_folder_in_use_is_left_alone(bench, cache):
    bench.run(n=2)
    with lock_folder(Path("run")), pytest.raises(InputError, match="another lexeval is working in run"):
        bench.run(n=2, cache=cache)
    assert not Path("run-old").exists()


@pytest.mark.parametrize("torn", [["answers.jsonl"], ["ledger.jsonl"], ["answers.jsonl", "ledger.jsonl"]], ids=str)
@pytest.mark.parametrize("cache", [True, False])
def test_a_torn_last_record_loses_nothing(bench, server, torn, cache):
    bench.run(budget=0.03, concurrency=1, cache=cache)
    for name in torn:
        Path("run", name).write_bytes(Path("run", name).read_bytes()[:-20])
    run = bench.run(cache=cache)
    assert run.scores.micro_f1 == 1 and run.complete and len(server.calls) == 40
    assert server.bill - 1e-12 <= run.cost_usd < 1.01 * server.bill
    assert lexeval.load_run("run").examples() == run.examples()


def test_a_foreign_line_is_named_and_its_advice_works(bench, server):
    bench.run()
    append_journal(Path("run/answers.jsonl"), {"note": "checked"})
    with pytest.raises(DataError, match=r"answers.jsonl holds a line .* Delete the file"):
        bench.run()
    Path("run/answers.jsonl").unlink()
    assert bench.run().complete and len(server.calls) == 40


@pytest.mark.parametrize("name", ["run.json", "ledger.jsonl"])
def test_a_newer_format_is_refused(bench, name):
    bench.run(n=2)
    Path("run", name).write_text(Path("run", name).read_text().replace('"format": ', '"format": 9'))
    with pytest.raises(DataError, match="Upgrade lexeval"):
        bench.run(n=2)


def test_a_ledger_whose_format_is_no_number_is_named(bench):
    bench.run(n=2)
    Path("run/ledger.jsonl").write_text('{"format": "one"}\n')
    with pytest.raises(DataError, match=r"ledger\.jsonl holds a line"):
        bench.run(n=2)


def test_a_damaged_cache_is_named_before_anything_is_sent(bench, server, tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/answers.sqlite").write_text("not a database" * 100)
    with pytest.raises(SetupError, match=r"answers.sqlite .* move the file away"):
        bench.run()
    assert not server.calls


def test_the_record_holds_what_is_needed_to_repeat_the_run(bench, server):
    bench.run(n=5, budget=3)
    record = json.loads(Path("run/run.json").read_text())
    assert (record["format"], record["complete"], record["budget"]) == (2, True, 3)
    assert sorted(record["data"]["row_ids"]) == sorted(bench.rows_sent) and record["data"]["revision"]
    template = Path(lexeval.__file__).parents[1] / "templates/ledgar/basic.txt"
    assert record["template"]["source"] == template.read_text().rstrip()
    assert record["served"] == {"models": ["tester-served"], "parameters": [{"max_tokens": 100, "temperature": 0}]}
    assert [record["price"][rate] for rate in ("input", "output", "cached")] == list(server.price)
    assert record["versions"]["python"] == platform.python_version() and {"lexeval", "openai"} <= set(
        record["versions"]
    )
    assert {json.loads(line)["prompt"] for line in bench.lines("examples.jsonl")} == set(server.prompts)
