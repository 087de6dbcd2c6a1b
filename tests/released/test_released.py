"""What each release stored opens, resumes and is reused. `write.py` wrote the folders beside this file."""

import json
import shutil
from pathlib import Path

import pytest

import lexeval
from lexeval import contracts, tax
from lexeval.models import embeddings
from tests.helpers import read_jsonl
from tests.released.write import ASK

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/task.toml"))
CALLS = {
    "run": lambda **more: lexeval.evaluate("ledgar", data="sample", n=6, **more),
    "all": lambda **more: lexeval.evaluate("all", data="sample", n=1, **more),
    "own": lambda **more: lexeval.evaluate("task.toml", **more),
    "classified": lambda **more: lexeval.classify(["Rent is due.", "Pay by June."], ["Payment", "Term"], **more),
    "tax": lambda **more: tax.evaluate(exam="cfr", n=2, self_check=True, grader="house-grader", grade="all", **more),
    "tax-grid": lambda **more: tax.grid(exam="cfr", n=1, cot=[False, True], **more),
    "bench": lambda **more: contracts.run_bench("store", n=1, tasks="masters", baseline=False, **more),
}


@pytest.fixture(params=RELEASES, ids=lambda path: path.name, autouse=True)
def house(request, open_release):
    return open_release(request.param)


def charged(folder):
    return sum(
        line.get("usd", 0)
        for path in Path(folder).rglob("ledger.jsonl")
        for line in read_jsonl(path)
        if "reply" in line
    )


@pytest.mark.parametrize("name", ["run", "half", "all", "svm", "own", "tax", "tax-grid", "bench"])
def test_a_run_opens_whole_and_is_left_as_it_is(name):
    before = {path: path.read_bytes() for path in Path(name).rglob("*.json*")}
    found = lexeval.load_run(name)
    assert found.complete == (name != "half") and found.cost_usd == pytest.approx(charged(name))
    assert len(found.to_pandas()) and repr(found) and json.dumps(found.to_json())
    assert lexeval.write_report(name).path.stat().st_size
    assert {path: path.read_bytes() for path in Path(name).rglob("*.json*")} == before


@pytest.mark.parametrize("name", CALLS)
def test_a_finished_run_resumes_with_no_request_even_without_the_cache(house, name):
    Path("home/answers.sqlite").unlink()
    spent = charged(name)
    for _ in range(2):
        run = CALLS[name](out=name, **ASK)
        assert not house.calls and run.complete and run.cost_usd == pytest.approx(spent)


@pytest.mark.parametrize("name", CALLS)
def test_the_cache_answers_a_new_run(house, name):
    run = CALLS[name](out="new", **ASK)
    assert not house.calls and run.complete and run.cost_usd == 0


def test_a_capped_run_pays_only_for_the_rest(house):
    spent, left = charged("half"), 6 - len(read_jsonl("half/answers.jsonl"))
    run = lexeval.evaluate("unfair_tos", data="sample", n=6, out="half", **ASK)
    assert run.complete and 0 < len(house.calls) == left < 6 and run.cost_usd == pytest.approx(spent + house.bill)


@pytest.mark.parametrize("house", [Path(__file__).parent / "b021bc6"], indirect=True, ids=["b021bc6"])
def test_a_benchmark_of_format_1_is_found_without_its_name_and_asks_only_the_queries_that_it_lacks(house):
    Path("home/answers.sqlite").unlink()
    Path("runs").mkdir()
    folder = Path("bench").rename("runs/contracts-house-model-0123abcd")
    *kept, _ = (folder / "results.jsonl").read_text().splitlines(keepends=True)
    (folder / "results.jsonl").write_text("".join(kept))
    options = {"n": 1, "baseline": False, **ASK}  # all tasks, of which there are now more
    assert contracts.estimate_bench("store", **options).costs[0].requests <= 1
    run = contracts.run_bench("store", **options)
    assert (run.folder, run.complete, run.n) == (folder, True, 6)
    assert [trial.code for trial in run.trials[:5]] == [json.loads(line)["code"] for line in kept]
    assert {call.messages[1]["content"] for call in house.calls} <= {f"Question: {run.trials[5].question}"}


def test_an_old_run_is_paired_with_a_new_one():
    for name in ("run", "tax", "bench"):
        assert lexeval.compare(name, CALLS[name](out=f"new-{name}", **ASK)).to_json()["accuracy_diff"] == 0


def test_a_trained_baseline_is_not_trained_again():
    before = Path("svm/answers.jsonl").read_bytes()
    assert "svm" in lexeval.baselines("ledgar", data="sample", n=6, train="svm", out="svm", progress=False)
    assert Path("svm/answers.jsonl").read_bytes() == before


def test_vectors_and_the_law_index_are_reused(monkeypatch):
    texts, embed = [], embeddings.embed
    monkeypatch.setattr(
        embeddings, "embed", lambda batch, **how: texts.extend(batch := [*batch]) or embed(batch, **how)
    )
    lexeval.preview("ledgar", data="sample", n=2, shots=2, demos="nearest")
    assert tax.Law("law").search("a levy on a yacht")[0].citation.startswith("4001")
    assert set(texts) <= {"a levy on a yacht"}


def test_the_contract_store_opens_without_its_source_files():
    known = json.loads(Path("store/known.json").read_text())["contracts"]
    shutil.rmtree("store/documents")
    with contracts.Store("store") as store:
        assert set(store.ids()) == set(known)
