import re

import pytest

from tests.fake_openai import Reply
from tests.studies.conftest import asked, clauses, row_of


@pytest.fixture
def study(study):
    clauses("clauses.csv", 300)
    return study


def test_a_race_stops_paying_for_losers_and_names_the_twins(study, server):
    done = study("m20", "m85", "m85b", flags=["--race"])
    arms = {arm["name"]: arm for arm in done.json["arms"]}
    assert (done.code, done.json["complete"]) == (0, True)
    assert {done.json["best"]["name"], *done.json["tied"]} == {"m85", "m85b"}
    assert arms["m20"]["partial"]
    assert arms["m20"]["dropped_at"] == len(asked(server, "m20")) < 50
    assert arms["m85"]["answered"] == 300
    sent = len(server.calls)
    shown = study("m20", "m85", "m85b", flags=["--race"], json=False)
    assert re.search(r"m20 +\d+ \(partial\).*dropped", shown.out)
    assert len(server.calls) == sent


def test_a_race_ends_when_one_is_left_and_a_newcomer_meets_only_that_one(study, server):
    flags = ["--race", "--out", "race"]
    assert study("m20", "m40", "m75", flags=flags).json["best"]["answered"] < 150
    sent = len(server.calls)
    assert study("m20", "m40", "m75", "m99", "m10", flags=flags).json["best"]["name"] == "m99"
    assert {call.body["model"] for call in server.calls[sent:]} <= {"m75", "m99", "m10"}


def test_a_capped_race_resumes_to_the_same_end(study, server, monkeypatch):
    models = "m30", "m60", "m80"
    capped = study(*models, flags=["--race"], budget=0.012)
    assert (capped.code, capped.json["complete"]) == (3, False)
    resumed = study(*models, flags=["--race"], budget=re.search(r"--budget ([\d.]+\d)", capped.json["stopped"])[1])
    assert resumed.code == 0
    assert resumed.json["cost_usd"] == pytest.approx(server.bill)
    monkeypatch.setenv("LEXEVAL_HOME", "another")
    whole = study(*models, flags=["--race", "--out", "whole"])
    assert [arm["answered"] for arm in whole.json["arms"]] == [arm["answered"] for arm in resumed.json["arms"]]


def test_rows_that_fail_are_not_paid_for_in_every_round_and_do_not_end_the_race(study, server):
    server.fault = lambda call: call.body["model"] == "m85" and row_of(call.prompt) % 16 == 0 and Reply(choices=False)
    flags = ["--race", "--retries", 0]
    done = study("m85", "m85b", flags=flags)
    assert (done.code, [arm["answered"] for arm in done.json["arms"]]) == (3, [281, 300])
    assert max(map(asked(server, "m85").count, range(300))) == 2
    server.fault = None
    done = study("m85", "m85b", flags=flags)
    assert (done.code, [arm["answered"] for arm in done.json["arms"]]) == (0, [300, 300])


def test_without_the_race_the_same_folder_is_filled_up(study, server):
    study("m20", "m90", flags=["--race"])
    done = study("m20", "m90")
    assert [(arm["answered"], arm["dropped_at"]) for arm in done.json["arms"]] == [(300, None)] * 2
    assert len(server.calls) == 600


def test_at_least_names_the_cheapest_that_is_shown_to_reach_it(study, server):
    prices = ["--price", "5,5", "--price", "1,1", "--price", "20,20"]
    done = study("m90", "m40", "m99", price=None, flags=["--at-least", 0.75, *prices])
    assert (done.code, done.json["cheapest"]["name"]) == (0, "m90")
    assert [arm["at_least"] for arm in done.json["arms"]] == ["reaches", "below", "reaches"]
    assert len(server.calls) < 300


def test_at_least_says_how_many_more_rows_would_settle_it(study):
    done = study("m40", "m80", flags=["--at-least", 0.76])
    assert (done.code, done.json["complete"], done.json["cheapest"]) == (0, True, None)
    assert f"about {done.json['more_rows']:,} more rows" in " ".join(done.json["verdict"])
    assert [arm["partial"] for arm in done.json["arms"]] == [True, False]


def test_over_several_tasks_the_race_is_for_the_mean(study, server):
    clauses("more.csv", 30)
    done = study("m30", "m90", task="clauses.csv more.csv", flags=["--race"])
    assert (done.json["best"]["name"], done.json["best"]["task"], done.json["tied"]) == ("m90", "mean", [])
    assert len(server.calls) < 150


@pytest.mark.parametrize("decision", [["--race"], ["--at-least", 0.6]])
def test_a_decided_study_is_quoted_nothing_and_needs_no_budget(study, server, decision):
    flags = [*decision, "--out", "decided"]
    assert study("m20", "m90", flags=flags).code == 0
    sent = len(server.calls)
    assert sent < 600
    assert study("m20", "m90", flags=[*flags, "--estimate"]).json["max_cost_usd"] == 0
    assert study("m20", "m90", flags=flags, budget=None).code == 0
    assert len(server.calls) == sent
    for change in (["--model", "m91"], ["--metric", "macro_f1"], ["--matcher", "paper"]):
        assert study("m20", "m90", flags=[*flags, *change, "--estimate"]).json["max_cost_usd"] > 0
