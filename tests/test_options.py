import pickle
import tomllib

import pytest

import lexeval
from lexeval.classification.options import EvalOptions, RowOptions
from tests.helpers import write
from tests.studies.conftest import answer, clauses

PAID = {"price": "1,2", "budget": 5, "progress": False}
PAID_FLAGS = ("--price", "1,2", "--budget", 5, "--no-progress")
TEXTS = ["Clause 100 is about payment."]


@pytest.fixture
def rows(server):
    server.answer = answer
    clauses("clauses.csv", 9)
    return "clauses.csv"


def arm_names(result):
    return [arm["name"] for arm in result.to_json()["arms"]]


def test_given_tells_the_default_and_none_from_not_given():
    options = EvalOptions("ledgar", shots=0, temperature=None, price=None)
    assert options.given == {"task": "ledgar", "temperature": None, "shots": 0}
    merged = options.over({"shots": 2, "temperature": 1, "seed": 7, "price": "1,2"})
    assert (merged.shots, merged.temperature, merged.seed, merged.price) == (0, None, 7, "1,2")
    assert options.updated(n=5).to(RowOptions).given == {"task": "ledgar", "n": 5}
    assert pickle.loads(pickle.dumps(options)).given == options.given


def test_a_default_value_is_accepted_where_the_option_has_no_effect(rows):
    assert lexeval.evaluate(rows, model="m90", demos="random", samples=5, reader=None, **PAID).complete
    with pytest.raises(lexeval.InputError, match="--demos would be ignored"):
        lexeval.evaluate(rows, model="m90", demos="nearest", **PAID)


@pytest.mark.parametrize(
    ("evaluated", "given"),
    [
        ({"shots": 2, "demo_tokens": 20}, {"shots": 0}),
        ({"temperature": 0.5}, {"temperature": 0.0}),
        ({"cot": True}, {"cot": False}),
        ({"system": "Be brief."}, {"system": None}),
        ({"template": "terse.txt"}, {"template": "basic"}),
        ({"param": {"top_p": 0.9}}, {"param": None}),
        ({}, {"matcher": "paper"}),
        ({}, {"shots": 1}),
        ({"confidence": True, "samples": 2}, {"samples": 5}),
        ({"reader": "m80"}, {"reader": None}),
        ({"escalate_to": "m80", "samples": 2}, {"escalate_to": None}),
    ],
)
def test_classify_does_not_replace_a_given_default_with_the_runs_value(rows, server, evaluated, given):
    write("terse.txt", "{{ text }}\nLabel:")
    run = lexeval.evaluate(rows, model="m90", **evaluated, **PAID)
    sent = len(server.calls)
    with pytest.raises(lexeval.InputError, match=f"the run had --{next(iter(given)).replace('_', '-')} "):
        lexeval.classify(TEXTS, like=run, **given, **PAID)
    assert len(server.calls) == sent


def test_classify_accepts_defaults_that_change_no_request(rows, server):
    run = lexeval.evaluate(rows, model="m90", seed=7, **PAID)
    lexeval.classify(TEXTS, like=run, model=None, shots=0, seed=42, template="basic", base_url=None, **PAID)
    assert TEXTS[0] in server.calls[-1].prompt


def test_classify_accepts_options_that_depend_on_the_runs_options(rows):
    cascade = {"escalate_below": 0.9, "escalation_price": "1,2", "samples": 2, "demo_tokens": 20}
    run = lexeval.evaluate(rows, model="m90", escalate_to="m80", shots=1, **cascade, **PAID)
    assert lexeval.classify(TEXTS, like=run, **cascade, **PAID).labels[0]
    for like in (run, rows):
        with pytest.raises(lexeval.InputError, match="there is no --reader"):
            lexeval.classify(TEXTS, like=like, reader_price="1,2", **PAID)


def test_classify_trains_a_baseline_that_it_adds_to_a_run(rows):
    run = lexeval.evaluate(rows, model="m90", confidence=True, samples=2, **PAID)
    assert lexeval.classify(TEXTS, like=run, escalate_to="baseline:svm", train_data=rows, **PAID).labels[0]


def test_classify_reads_demonstrations_for_a_model_that_it_adds_to_a_baseline(rows, server):
    run = lexeval.evaluate(rows, model="baseline:svm", progress=False)
    lexeval.classify(TEXTS, like=run, escalate_to="m90", escalate_below=1, shots=1, train_data=rows, **PAID)
    assert server.calls[-1].prompt.count("Clause ") == 2


def test_two_values_for_one_request_field_are_refused(rows, server):
    for command in (lexeval.evaluate, lexeval.study):
        with pytest.raises(lexeval.InputError, match="sets top_p more than once"):
            command(rows, model="m90", param=["top_p=0.9", "top_p=0.5"], **PAID)
    assert not server.calls


def test_a_study_and_its_file_take_none_for_no_request_fields(rows, server):
    result = lexeval.study(rows, model="m90", param=None, **PAID)
    lexeval.study(result.folder / "study.toml", **PAID)
    assert len(server.calls) == 9


def test_a_study_and_its_file_send_no_temperature_for_none(rows, server):
    result = lexeval.study(rows, model="m90", temperature=None, **PAID)
    lexeval.study(result.folder / "study.toml", model="m80", temperature=None, **PAID)
    lexeval.study(result.folder / "study.toml", cache=False, out="again", **PAID)
    assert len(server.calls) == 4 * 9
    assert not any("temperature" in call.body for call in server.calls)


def test_a_study_and_its_file_take_every_row_for_none():
    clauses("many.csv", 1002)
    result = lexeval.study("many.csv", model="baseline:majority", n=None, progress=False)
    again = lexeval.study(result.folder / "study.toml", out="again", progress=False)
    assert [each.to_json()["arms"][0]["answered"] for each in (result, again)] == [1002, 1002]


def test_a_default_beside_a_studys_file_overrides_the_file(rows, server):
    write("study.toml", 'task = "clauses.csv"\nmodel = "m90"\ntemperature = 0.7\nsystem = "Be brief."')
    lexeval.study("study.toml", temperature=0, system=None, **PAID)
    assert {(call.body["temperature"], len(call.messages)) for call in server.calls} == {(0, 1)}


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        (["--context", 4096, "--context", 2048], ["context 4096", "context 2048"]),
        (["--max-output", 20, "--max-output", 30], ["max output 20", "max output 30"]),
        (["--temperature", 0, "--temperature", "none"], ["temperature 0.0", "temperature none"]),
        (["--truncate", "end", "--truncate", "middle"], ["truncate end", "truncate middle"]),
        (["--no-cot", "--cot"], ["", "cot"]),
        (["--shots", 1, "--demo-tokens", 5, "--demo-tokens", 9], ["demo tokens 5", "demo tokens 9"]),
        (["--system", "You are a very good lawyer", "--system", "You are a very good judge"], [
            "system ... lawyer", "system ... judge"
        ]),
    ],
)  # fmt: skip
def test_a_repeated_flag_makes_a_grid_in_a_study(cli, rows, flags, names):
    done = cli("study", rows, "--model", "m90", *flags, *PAID_FLAGS, "--json")
    assert [arm["name"].removeprefix("m90").strip(", ") for arm in done.json["arms"]] == names
    assert len({arm["run_dir"] for arm in done.json["arms"]}) == 2
    with open(f"{done.json['run_dir']}/study.toml", "rb") as file:  # noqa: PTH123
        assert len(tomllib.load(file)["arm"]) == 2


def test_a_grid_over_second_models_has_each_cascade_and_the_model_alone(rows):
    result = lexeval.study(rows, model="m50", escalate_to=[None, "m80", "m90"], escalate_below=0.9, samples=2, **PAID)
    assert arm_names(result) == ["m50", "m50, samples 2, then m80", "m50, samples 2, then m90"]


@pytest.mark.parametrize(
    ("command", "flags", "fix"),
    [
        ("eval", ["--model", "a", "--model", "b"], "lexeval study"),
        ("eval", ["--context=4096", "--context", "max"], "lexeval study"),
        ("eval", ["--multi-label", "--no-multi-label"], "Give it once"),
        ("eval", ["--fail-under", 0.5, "--fail-under", 0.6], "Give it once"),
        ("study", ["--model", "a", "-n", 3, "-n", 4], "Give it once"),
    ],
)
def test_a_second_value_for_a_flag_is_refused(cli, rows, server, command, flags, fix):
    done = cli(command, rows, *flags, *PAID_FLAGS)
    assert (done.code, server.calls) == (2, [])
    assert "was given more than once" in done.err
    assert fix in done.err


def test_none_is_accepted_in_a_study_where_it_is_the_default_or_has_no_meaning(rows):
    tasks = [rows, {"name": "contracts", "tasks": "masters"}]
    assert lexeval.study(tasks, model="m90", n=None, reader=None, estimate=True, **PAID).to_json()["requests"] > 9
    assert lexeval.study(rows, model="m90", at_least=None, system=None, escalate_to=None, **PAID).complete


def test_a_grid_over_contexts_pays_for_every_arm(cli, rows, server):
    server.answer = "Notices"
    done = cli("study", rows, "--model", "gpt-6-luna", "--context", 4096, "--context", "max", *PAID_FLAGS, "--json")
    assert [arm["name"] for arm in done.json["arms"]] == ["gpt-6-luna, context 4096", "gpt-6-luna, context max"]
