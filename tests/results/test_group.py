"""Every group of runs is iterated, counted, indexed and turned into a data frame in the same way."""

import pytest

import lexeval
from lexeval import tax

SAMPLE = {"data": "sample", "n": 4, "progress": False}


def notices(prompt):
    return "Notices"


def first_option(prompt):
    return "1"


def test_a_study_of_one_task_maps_each_arm_to_its_run():
    study = lexeval.study("ledgar", model=[notices, first_option], **SAMPLE)

    assert list(study) == ["notices", "first_option"]
    assert len(study) == len(study.to_pandas()) == 2
    assert list(study.values()) == study.runs
    assert study["notices"] is study["notices", "ledgar"]
    assert "other" not in study
    with pytest.raises(KeyError, match="first_option"):
        study["other"]


def test_an_arm_of_a_study_of_several_tasks_maps_each_task_to_its_run():
    study = lexeval.study(["ledgar", "unfair_tos"], model=[notices, first_option], **SAMPLE)
    arm = study["notices"]

    assert list(study) == ["notices", "first_option"]
    assert list(arm) == list(arm.to_pandas().task) == list(arm.to_json()["tasks"]) == ["ledgar", "unfair_tos"]
    assert arm["unfair_tos"] is study["notices", "unfair_tos"]
    assert (arm.cost_usd, arm.complete) == (0, True)
    assert "LEDGAR" in repr(arm)


def test_a_tax_grid_gives_its_runs_and_is_indexed_by_their_names():
    grid = tax.grid(model=[notices, first_option], n=4, progress=False)

    assert len(grid) == 2
    assert [grid[run.name] for run in grid] == grid.runs


def test_the_baselines_of_several_tasks_are_a_group():
    baselines = lexeval.baselines("all", data="sample")

    assert list(baselines) == list(baselines.to_pandas().task.unique())
    assert len(baselines) == 7
    assert "majority" in baselines["ledgar"]
    assert baselines.cost_usd == 0
