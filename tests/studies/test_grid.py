import doctest
from importlib import import_module
from pathlib import Path

import pytest
from sklearn.metrics import f1_score

import lexeval
from tests.fake_openai import Error, Server
from tests.helpers import write
from tests.studies.conftest import LABELS, answer, asked, clauses, is_right, row_of


def by_name(done):
    return {arm["name"]: arm for arm in done.json["arms"]}


def test_each_arm_has_its_own_score_and_the_study_costs_the_bill(study, server):
    done = study("m50", "m90")
    assert (done.code, done.json["complete"], done.json["best"]["name"]) == (0, True, "m90")
    assert done.json["cost_usd"] == pytest.approx(server.bill)
    for model, arm in by_name(done).items():
        gold, given = zip(*((i % 3, (i + (not is_right(model, i))) % 3) for i in range(60)), strict=True)
        assert arm["accuracy"] == arm["micro_f1"] == pytest.approx(f1_score(gold, given, average="micro"))
        assert arm["macro_f1"] == pytest.approx(f1_score(gold, given, average="macro"))
        assert (arm["model"], arm["task"], arm["answered"]) == (model, "clauses", 60)
        assert lexeval.load_run(arm["run_dir"]).cost_usd == arm["cost_usd"]
    assert by_name(done)["m50"]["diff_ci"][1] < 0
    assert lexeval.load_run(done.json["run_dir"]).to_json() == done.json


def test_arms_with_and_without_demonstrations_get_the_same_rows(study):
    write("terse.txt", "{{ text }}\nLabel:")
    done = study("m80", flags=["--shots", 0, "--shots", 3, "--demo-tokens", 20])
    assert list(by_name(done)) == ["m80, 0-shot", "m80, 3-shot"]
    first, second = (lexeval.load_run(arm["run_dir"]).record.data.row_ids for arm in done.json["arms"])
    assert first == second
    assert len(first) < 60
    done = study("m80", "m60", flags=["--template", "basic", "--template", "terse.txt"])
    assert list(by_name(done)) == ["m80, basic", "m80, terse", "m60, basic", "m60, terse"]


def test_a_capped_study_is_even_and_resumes(study, server):
    done = study("m50", "m70", "m90", budget=0.01, flags=["--concurrency", 2])
    counts = [arm["answered"] for arm in done.json["arms"]]
    assert (done.code, done.json["complete"]) == (3, False)
    assert 0 < min(counts) >= max(counts) - 1
    assert server.bill <= 0.01
    assert len(set(asked(server, "m50")) ^ set(asked(server, "m90"))) <= 1
    done = study("m50", "m70", "m90")
    assert (done.code, len(server.calls)) == (0, 180)
    assert done.json["cost_usd"] == pytest.approx(server.bill)


@pytest.mark.parametrize("flags", [[], ["--out", "kept"]])
def test_an_added_arm_pays_only_for_itself_and_the_rest_keep_their_cost(study, server, flags):
    before = by_name(study("m50", "m90", flags=flags))
    after = by_name(study("m50", "m90", "m70", flags=flags))
    assert [call.body["model"] for call in server.calls[120:]] == ["m70"] * 60
    assert after["m90"]["cost_usd_per_1000"] == pytest.approx(before["m90"]["cost_usd"] / 60 * 1000)


def test_nothing_is_sent_without_a_budget(study, server):
    done = study("m50", "m90", budget=None)
    assert (done.code, server.calls) == (2, [])
    assert f"Models m50, m90 use 127.0.0.1:{server.port}. The API key in OPENAI_API_KEY is sent there." in done.err
    priced = study("m50", "m90", budget=None, flags=["--estimate"])
    assert (priced.code, priced.json["requests"], server.calls) == (0, 120, [])


@pytest.mark.parametrize("race", [False, True])
def test_one_providers_failure_does_not_stop_the_others(study, server, race):
    with Server(answer, fault=Error(401, "invalid_api_key")) as other:
        arms = [{"model": "m99", "base_url": other.url, "price": "1,2"}]
        given = {"model": ["m10", "m90"], "price": "1,2", "arms": arms, "race": race, "budget": 5, "progress": False}
        with pytest.warns(lexeval.LexevalWarning, match="m99"):
            result = lexeval.study("clauses.csv", **given)
        assert (result.complete, result.best, result["m99"].answered) == (False, "m90", 0)
        other.fault = None
        assert lexeval.study("clauses.csv", **given).complete
    assert len(set(asked(server, "m90"))) == len(asked(server, "m90"))


def test_an_arm_with_a_few_lucky_rows_does_not_lead(study, server):
    def fault(call):
        return (
            Error(401, "invalid_api_key") if call.body["model"] == "m100" and len(asked(server, "m100")) > 3 else None
        )

    server.fault = fault
    done = study("m100", "m80", flags=["--concurrency", 1])
    assert (done.code, done.json["best"]["name"], done.json["tied"]) == (3, "m80", ["m100"])
    assert by_name(done)["m100"]["accuracy"] == 1


def test_across_tasks_each_arm_has_a_mean_and_a_paired_test(study):
    clauses("more.csv", 21)
    done = study("m40", "m90", task="clauses.csv more.csv")
    means = {each["name"]: each for each in done.json["means"]}
    for name, mean in means.items():
        own = [sum(is_right(name, i) for i in range(n)) / n for n in (60, 21)]
        assert mean["score_ci"][0] < mean["score"] == pytest.approx(sum(own) / 2)
    assert means["m40"]["p_value"] < 0.01
    assert (len(done.json["arms"]), done.json["best"]) == (4, means["m90"])


def test_baselines_are_arms_on_the_same_rows(study):
    done = study("m60", "baseline:svm", "baseline:majority", "baseline:random")
    arms = by_name(done)
    runs = [lexeval.load_run(arm["run_dir"]) for arm in arms.values()]
    assert len({tuple(run.record.data.row_ids) for run in runs}) == 1
    assert len({tuple(labels) for labels in runs[2].predictions}) == 1
    assert (done.json["best"]["name"], arms["baseline:svm"]["cost_usd_per_1000"]) == ("baseline:svm", 0)


def test_one_study_holds_all_three_suites(server):
    tasks = [{"name": "ledgar", "data": "sample"}, "tax:usc", {"name": "contracts", "tasks": "masters"}]
    result = lexeval.study(tasks, model=["a", "b", "baseline:majority"], n=1, price="1,2", budget=5, progress=False)
    assert [arm["task"] for arm in result.to_json()["arms"]] == ["ledgar", "tax:usc", "contracts"] * 2 + ["ledgar"]
    assert [each["name"] for each in result.to_json()["means"]] == ["a", "b"]
    assert result.cost_usd == pytest.approx(server.bill)
    sent = len(server.calls)
    assert lexeval.study(result.folder / "study.toml", budget=5, progress=False).complete
    assert len(server.calls) == sent


def test_a_cascade_is_an_arm_beside_the_model_that_it_ends_in(study, server):
    def wavering(call):
        unsure = call.body["model"] == "m100" and row_of(call.prompt) % 4 == 0
        return LABELS[call.attempt % 3] if unsure else answer(call)

    server.answer = wavering
    cascade = ["--escalate-to", "m100big", "--escalate-below", 0.9]
    done = study("m100", "m100big", price=None, flags=["--price", "1,1", "--price", "50,50", *cascade])
    both, alone = done.json["arms"]
    assert (both["name"], alone["name"], both["accuracy"]) == ("m100, then m100big", "m100big", 1)
    assert alone["cost_usd_per_1000"] / 4 < both["cost_usd_per_1000"] < alone["cost_usd_per_1000"] / 2


def test_two_lambdas_are_two_arms():
    task = clauses("clauses.csv", 30)
    result = lexeval.study(task, model=[lambda _: "Term", lambda prompt: LABELS[row_of(prompt) % 3]], progress=False)
    assert result.to_pandas().accuracy.tolist() == pytest.approx([1 / 3, 1])
    with pytest.raises(lexeval.DataError, match="an object in Python"):
        lexeval.study(result.folder / "study.toml")


@pytest.mark.parametrize(("bar", "code"), [("0.7", 0), ("99%", 4)])
def test_fail_under_holds_the_best_arm_to_a_bar(study, bar, code):
    assert study("m40", "m90", flags=["--fail-under", bar]).code == code


@pytest.mark.parametrize("ending", ["html", "md", "tex", "csv"])
def test_a_studys_folder_makes_a_report(study, cli, ending):
    done = study("m40", "m90", "baseline:majority", flags=["--race"])
    assert cli("report", done.json["run_dir"], "-o", f"report.{ending}").code == 0
    text = Path(f"report.{ending}").read_text("utf-8")
    assert "baseline:majority" in text
    assert ending == "csv" or "The best is m90" in text


@pytest.mark.parametrize(
    ("models", "flags", "said"),
    [
        ([], [], "needs models"),
        (["m50"], ["--race"], "two arms"),
        (["m50", "baseline:svn"], [], "Did you mean 'svm'"),
        (["m50", "m60", "m70"], ["--price", "1,1"], "2 prices for 3 models"),
        (["m50"], ["--metric", "macro"], "macro_f1"),
        (["m50"], ["--context-from", "gold"], "None of the study's tasks"),
        (["m50"], ["--epochs", 3], "--epochs"),
        (["m50"], ["--context", 4096, "--context", 110], "in the arm 'm50, context 110' on clauses: "),
        (["m50", "m60"], ["--context", 110], "in the arms 'm50', 'm60' on clauses: "),
        (["m50"], ["--at-least", 80], "such as 0.8"),
        (["anthropic:a", "google:b"], ["--base-url", "http://127.0.0.1:1"], "one provider"),
    ],
)
def test_a_mistake_is_named_before_anything_is_sent(study, server, models, flags, said):
    done = study(*models, flags=flags)
    assert (done.code, server.calls) == (2, [])
    assert said in done.err


def test_the_example_in_the_docstring_runs():
    assert doctest.testmod(import_module("lexeval.studies.api")) == (0, 1)


@pytest.mark.parametrize("other", ["anthropic:claude-haiku-5-5", "local"])
@pytest.mark.parametrize("role", ["--reader", "--escalate-to"])
def test_a_second_model_is_not_sent_past_the_named_server(study, server, other, role):
    done = study("m80", other, flags=[role, "gpt-4o", "--base-url", server.url, "--estimate"], json=False)
    assert done.code == 2
    assert f"{role} gpt-4o would be asked at its provider's usual address" in done.err


def test_an_estimate_leaves_out_the_answers_that_its_own_pilot_bought(study, server):
    piloted = study("m80", "m60", flags=["--estimate", "--pilot", 5])
    assert len(server.calls) == 10
    assert piloted.json["requests"] == 110
