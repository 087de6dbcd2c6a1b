import asyncio
import json
from collections import Counter
from dataclasses import replace
from statistics import fmean, harmonic_mean

import pytest
from sklearn.metrics import f1_score

import lexeval
from lexeval import InputError
from lexeval.models.ledger import Spend
from lexeval.tasks import LEXGLUE
from tests.helpers import write_jsonl

SAMPLE = {"data": "sample", "progress": False}


def oracle(task, **options):
    """A model that knows the gold of each prompt."""
    rows = lexeval.preview(task, model="mine", data="sample", **options)
    return {row["prompt"]: ", ".join(row["gold"]) or "None" for row in rows}.__getitem__


def answers(rows, name="answers.jsonl"):
    return write_jsonl(name, [{"answer": gold, "prediction": said} for gold, said in rows])


def test_a_model_that_is_always_right_scores_100_on_every_task():
    runs = lexeval.evaluate("all", model=oracle("all"), **SAMPLE)
    assert {name: run.scores.micro_f1 for name, run in runs.items()} == dict.fromkeys(LEXGLUE, 1)
    macro = [run.scores.macro_f1 for run in runs.values()]
    assert runs.means["arithmetic"]["macro_f1"] == pytest.approx(fmean(macro))
    assert runs.means["harmonic"]["macro_f1"] == pytest.approx(harmonic_mean(macro))
    assert list(runs.to_pandas()["task"]) == list(LEXGLUE)
    shown = repr(lexeval.load_run(runs.folder))
    assert all(words in shown for words in ("Harmonic mean", "model-written, model-labelled", "differ from the paper"))


def test_multi_label_scores_have_a_column_for_none():
    rows = [("None", "None"), ("None", "Arbitration"), ("Arbitration, Jurisdiction", "Arbitration"), ("None", "")]
    run = lexeval.score("unfair_tos", answers(rows))
    blank = [0] * 6
    gold = [[*blank, 0, 0, 1], [*blank, 0, 0, 1], [*blank, 1, 1, 0], [*blank, 0, 0, 1]]
    given = [[*blank, 0, 0, 1], [*blank, 0, 1, 0], [*blank, 0, 1, 0], [*blank, 0, 0, 0]]
    assert run.scores.macro_f1 == pytest.approx(f1_score(gold, given, average="macro", labels=[6, 7, 8]))
    # The row with no answer gets a wrong label, in a column of its own.
    gold, given = [[*row, 0] for row in gold], [[*row, not any(row)] for row in given]
    assert run.scores.micro_f1 == pytest.approx(f1_score(gold, given, average="micro"))
    assert run.predictions == [[], ["Arbitration"], ["Arbitration"], []]
    assert run.shares["unanswered"] == 0.25


def test_a_null_answer_is_wrong_but_the_paper_leaves_it_out():
    run = lexeval.score("ledgar", answers([("Notices", "Notices"), ("Taxes", None)]))
    assert (run.scores.n, run.scores.micro_f1, run.scores.accuracy) == (2, 0.5, 0.5)
    assert (run.rescore("paper").scores.n, run.rescore("paper").scores.micro_f1) == (1, 1)


def test_the_table_has_both_matchers_the_baselines_and_the_published_figures():
    run = lexeval.evaluate("ledgar", model=lambda prompt: "Notices", **SAMPLE)
    names = [row[0] for row in run.tables()[0].rows]
    assert [name.rpartition(" ")[2] for name in names[:5]] == ["(strict)", "(paper)", "random", "biased", "majority"]
    assert all(name.endswith("(published)") for name in names[5:])
    assert "70.1" in run._repr_html_()
    assert "no benchmark score" in repr(run)
    assert "76 are in neither" in repr(run)


def test_missing_label_rates_are_said_to_be_missing():
    run = lexeval.evaluate("eurlex", model=oracle("eurlex"), **SAMPLE)
    assert list(run.baselines) == ["random"]
    assert "need label rates from training rows" in run.tables(details=True)[0].text()


def test_cut_and_whole_documents_are_scored_apart():
    data = write_jsonl("rows.jsonl", [{"text": "long " * 9000, "label": 0}, {"text": "short", "label": 1}])
    run = lexeval.evaluate("scotus", model=lambda prompt: "Civil Rights", data=data, progress=False)
    assert {kind: scores.micro_f1 for kind, scores in run.by_truncation.items()} == {"cut": 0, "whole": 1}
    assert "1 of 2 documents were truncated" in repr(run)
    assert run.to_pandas("confusions").values.tolist() == [["Criminal Procedure", "Civil Rights", 1]]


def test_repeats_ask_afresh_and_report_the_spread(server):
    data = write_jsonl("rows.jsonl", [{"text": text, "label": 0} for text in ("steady", "fickle")])
    asked = Counter()

    def answer(call):
        asked[call.prompt] += 1
        return "Unions" if "fickle" in call.prompt and asked[call.prompt] == 2 else "Criminal Procedure"

    server.answer = answer
    options = {"model": "gpt-4o-mini", "data": data, "repeats": 3}
    estimated = lexeval.estimate("scotus", **options).total().requests
    spread = lexeval.evaluate("scotus", budget=1, **options).spread
    assert sorted(spread.micro_f1) == [0.5, 1, 1]
    assert (spread.changed_share, spread.micro_f1_sd) == (0.5, pytest.approx(0.2887, abs=1e-4))
    assert len(server.calls) == estimated == 6


def test_evaluate_works_inside_a_running_loop():
    async def notebook():
        plain = lexeval.evaluate("ledgar", model=oracle("ledgar"), **SAMPLE)
        return plain, await lexeval.aevaluate("ledgar", model=oracle("ledgar"), **SAMPLE)

    assert [run.scores.micro_f1 for run in asyncio.run(notebook())] == [1, 1]


def test_a_stored_run_opens_whole():
    run = lexeval.evaluate("case_hold", model=oracle("case_hold"), **SAMPLE)
    loaded = lexeval.load_run(run.folder)
    assert loaded.examples() == run.examples()
    assert json.dumps(loaded.to_json()) == json.dumps(run.to_json())
    with pytest.raises(InputError, match="a run of case_hold, not of ledgar"):
        lexeval.score("ledgar", run.folder)


def test_runs_are_paired_by_example_on_the_rows_in_common():
    right = lexeval.evaluate("ledgar", model=oracle("ledgar"), **SAMPLE)
    wrong = lexeval.evaluate("ledgar", model=lambda prompt: "Vesting", n=10, seed=3, **SAMPLE)
    missed = {row["id"] for row in wrong.examples() if not row["right"]}
    found = lexeval.compare(right.folder, wrong)
    assert (found.n, found.micro_f1_diff) == (10, pytest.approx(len(missed) / 10))
    assert set(found.to_pandas()["id"]) == missed
    assert found.p_value == pytest.approx(2 / 2 ** len(missed), abs=0.003)
    assert "different rows (24 and 10)" in repr(found)


def test_runs_with_nothing_in_common_are_not_compared():
    ledgar = lexeval.evaluate("ledgar", model=oracle("ledgar"), **SAMPLE)
    other = write_jsonl("rows.jsonl", [{"text": "Another clause.", "label": 0}])
    with pytest.raises(InputError, match="no scored example in common"):
        lexeval.compare(ledgar, lexeval.evaluate("ledgar", model=lambda prompt: "Notices", data=other))
    with pytest.raises(InputError, match="different labels"):
        lexeval.compare(ledgar, lexeval.evaluate("scotus", model=oracle("scotus"), **SAMPLE))


def test_an_estimate_sums_its_tasks_and_needs_no_key():
    found = lexeval.estimate("all", model="mine", price=(2, 10), data="sample")
    frame = found.to_pandas()
    assert (found.n, found.approximate) == (7 * 24, True)
    assert found.max_cost_usd == pytest.approx(frame["max_cost_usd"].sum())
    assert found.max_cost_usd > (found.prompt_tokens * 2 + found.n * 100 * 10) / 1e6
    assert "approximate" in repr(found)


def test_all_of_legalbench_runs_under_one_cap_and_gives_its_categories(shared, server, cli):
    data = shared / "legalbench_suite"
    gold = {row["prompt"]: row["gold"][0] for row in lexeval.preview("legalbench:rhetoric", data=data, model="mine")}
    server.answer = lambda call: gold[call.prompt]
    command = ["eval", "legalbench:rhetoric", "--data", data, "--model", "mine", "--price", "1,2", "--json"]
    first = cli(*command, "--budget", 0.04)
    assert first.code == 3 and server.bill <= 0.04
    done = cli(*command, "--budget", 1).json
    assert (done["categories"], done["form"], len(done["tasks"])) == ({"rhetoric": 1}, "few-shot", 9)
    assert list(done["skipped"]) == ["legalbench:definition_extraction"] and len(server.calls) == len(gold)
    assert lexeval.load_run(done["run_dir"]).cost_usd == pytest.approx(server.bill)


def test_a_users_own_file_leads_with_accuracy_and_keeps_the_rest_for_details(tmp_path):
    path = tmp_path / "clauses.csv"
    path.write_text("text,label\nPay in ten days.,Fees\nPay monthly.,Fees\nWrite to us.,Notices\n", encoding="utf-8")
    run = lexeval.evaluate(path, model=lambda prompt: "Fees", out=tmp_path / "run")

    brief = run.tables()[0]
    assert brief.header == ["", "Accuracy", "Macro-F1"]
    assert brief.rows[0][1].startswith("66.7")
    assert "paper" not in brief.text() and "Answers read" not in brief.text()

    full = run.tables(details=True)[0]
    assert full.header == ["", "Accuracy", "Micro-F1", "Macro-F1"]
    assert "(paper)" in full.text() and "Answers read exactly: 3" in full.text()


def test_the_cost_of_an_open_batch_is_not_shown_as_nothing(tmp_path):
    run = lexeval.evaluate("ledgar", data="sample", n=2, model=lambda prompt: "Notices", out=tmp_path / "run")
    text = repr(replace(run, spend=Spend(pending_usd=0.5, requests=8)))
    assert "may cost up to $0.50 more" in text and "for 8 requests" not in text
