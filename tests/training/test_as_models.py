"""A baseline is a decision model, and works wherever a model does."""

from pathlib import Path

import pytest

import lexeval
from lexeval.labelling import parts
from lexeval.models.base import Completion
from lexeval.tasks import get_task
from lexeval.training.job import WEIGHTS
from tests.helpers import read_jsonl

NEW_TEXTS = ["the tax levy", "mail any notice", "the party shall"]


def learned_texts(job):
    return {row.text for row in (*job.rows.train, *job.rows.validation)}


def test_eval_gives_the_scores_of_baselines_and_stores_every_probability(cli, clauses, jobs):
    file = clauses()
    shown = cli("eval", file, "--model", "baseline:svm", "--json").json
    run = lexeval.load_run(shown["run_dir"])
    assert run.n == 30
    assert not learned_texts(jobs[0]) & {row.document for row in run.rows}
    for answer in read_jsonl(run.folder / "answers.jsonl"):
        chances = answer["details"]["chances"]
        assert sum(chances.values()) == pytest.approx(1)
        assert max(chances, key=chances.get) == answer["text"] == run.task.labels[answer["labels"][0]].name

    again = lexeval.evaluate(file, model="baseline:svm", target_accuracy=0.8)
    assert (again.folder, len(jobs)) == (run.folder, 1)
    assert "was trained on" in again.record.training["summary"]
    assert run.predictions == lexeval.baselines(file, train="svm").runs["svm"].predictions


def test_held_out_rows_are_not_trained_on(clauses, jobs):
    file = clauses()
    held_out = {row.document for row in lexeval.evaluate(file, model="baseline:majority", split="test").rows}
    lexeval.evaluate(file, model="baseline:svm", split="validation")
    assert held_out
    assert not held_out & learned_texts(jobs[0])


def test_an_estimate_does_not_train(clauses, jobs):
    file = clauses()
    assert lexeval.estimate(file, model="baseline:svm").max_cost_usd == 0
    assert lexeval.estimate(file, model="baseline:svm", escalate_to="gpt-6-luna").max_cost_usd > 0
    lexeval.classify(NEW_TEXTS, model="baseline:svm", train_data=file, estimate=True)
    assert not jobs
    assert not Path("runs").exists()


def test_classify_trains_once_on_the_training_file_for_all_parts(clauses, jobs, monkeypatch):
    monkeypatch.setattr(parts, "ROWS", 1)
    result = lexeval.classify(NEW_TEXTS[:2], model="baseline:svm", train_data=clauses())
    assert list(result) == ["Taxes", "Notices"]
    assert len(jobs) == 1
    assert (result.folder / WEIGHTS).exists()


def test_a_cascade_sends_only_low_confidence_rows_to_the_server(cli, clauses, server, jobs):
    file = clauses()
    alone = lexeval.evaluate(file, model="baseline:svm")
    confidences = sorted(output.confidence for output in alone.outputs[0])
    flags = ["--escalate-to", "strong", "--escalate-below", confidences[10], "--base-url", server.url]
    flags += ["--escalation-price", "1,2", "--budget", 1]
    shown = cli("eval", file, "--model", "baseline:svm", *flags, "--json").json
    assert shown["escalated"] == len(server.calls) == 10
    assert shown["cost_usd"] > 0

    labelled = lexeval.classify(NEW_TEXTS, like=shown["run_dir"], budget=1)
    assert labelled.escalated == len(server.calls) - 10 >= 1
    assert len(jobs) == 2


def test_a_cascade_can_be_added_to_a_stored_baseline_and_keeps_its_guarantee(clauses):
    run = lexeval.evaluate(clauses(rows=600), model="baseline:svm", target_accuracy=0.8)
    texts = [row["text"] for row in read_jsonl(clauses("new.jsonl", seed=1))]
    plain = lexeval.classify(texts, like=run)
    cascade = lexeval.classify(texts, like=run, escalate_to=lambda prompt: "Term")
    assert "accepted" in plain.statuses
    assert cascade.statuses.count("accepted") == plain.statuses.count("accepted")


def test_a_study_can_start_a_cascade_with_a_baseline(clauses):
    def strong(prompt):
        return "Term"

    arms = [{"model": "baseline:svm"}, {"model": "baseline:svm", "escalate_to": strong, "escalate_below": 1}]
    result = lexeval.study(clauses(), arms=arms)
    assert sorted(run.escalated for run in result.runs) == [0, 30]


@pytest.mark.parametrize("several", [False, True])
def test_a_chance_baseline_gives_the_same_answers_each_time(clauses, several):
    file = clauses(several=several)
    first, second = (lexeval.evaluate(file, model="baseline:random", out=out) for out in "ab")
    assert first.predictions == second.predictions
    assert {name for names in first.predictions for name in names} >= {label.name for label in get_task(file).labels}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--model", "baseline:svn"], "Did you mean 'svm'"),
        (["--model", "baseline:svm", "--shots", 2], "--shots would be ignored"),
        (["--model", "baseline:svm", "--epochs", 2], "no model is baseline:encoder"),
        (["--model", "baseline:svm", "-n", "all"], "lower -n"),
        (["--model", "gpt-6-luna", "--reader", "baseline:svm"], "cannot write text"),
    ],
)
def test_what_a_baseline_cannot_do_is_refused(cli, clauses, flags, message):
    result = cli("eval", clauses(), *flags)
    assert result.code == 2
    assert message in result.err


def test_the_papers_matcher_scores_a_ranked_label_as_it_scores_the_same_text():
    class Ranker:
        name, ranks = "ranker", True

        async def complete(self, request):
            return Completion("No Waivers", chances={"No Waivers": 1.0})  # this name contains the label Waivers

    options = {"data": "sample", "matcher": "paper"}
    ranked = lexeval.evaluate("ledgar", model=Ranker(), **options)
    written = lexeval.evaluate("ledgar", model=lambda prompt: "No Waivers", **options)
    assert ranked.predictions == written.predictions
    assert ranked.predictions[0] == ["No Waivers", "Waivers"]
    assert ranked.rescore("strict").predictions[0] == ["No Waivers"]


def test_a_cascade_counts_only_the_requests_that_the_server_got(server, clauses):
    options = {"escalate_to": "gpt-6-luna", "escalate_below": 1, "base_url": server.url, "budget": 1}
    run = lexeval.evaluate(clauses(), model="baseline:svm", **options)
    assert run.spend.requests == len(server.calls) > 0


def test_a_trained_baseline_writes_its_confidences(clauses):
    table = lexeval.classify(NEW_TEXTS[:2], model="baseline:svm", train_data=clauses()).to_pandas()
    assert table["confidence"].between(0, 1).all()
