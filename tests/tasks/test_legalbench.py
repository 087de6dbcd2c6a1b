import csv
import json
import re
from dataclasses import replace

import pytest
from sklearn.metrics import balanced_accuracy_score

import lexeval
from lexeval import InputError
from lexeval.tasks import expand, get_task
from lexeval.tasks.legalbench import without_demonstrations
from tests.helpers import write

PROMPT = "Rule: {a} and {% b %} stay.\n\nPolicy: {{policy}}\nClaim: {{claim}}\nCovered?"
ROWS = "index\tanswer\tclaim\tpolicy\n0\tYes\tFire.\tAll fires, {{ too }}.\n1\tNo\tFlood.\tNothing that is wet.\n"
ROWS += "2\tNo\tTheft.\tNothing that is stolen.\n3\tNo\tHail.\tNothing from the sky.\n"


@pytest.fixture
def checkout():
    write("bench/tasks/cover/base_prompt.txt", PROMPT)
    write("bench/tasks/cover/test.tsv", ROWS)
    return "bench"


@pytest.mark.parametrize("name", ["abercrombie", "hearsay", "unfair_tos"])
def test_real_prompts_are_the_base_prompt_filled_in(name, shared):
    folder = shared / "legalbench" / name
    with (folder / "train.tsv").open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    base = (folder / "base_prompt.txt").read_text().rstrip("\n")
    found = lexeval.preview(f"legalbench:{name}", data=folder.parent, split="train")
    assert [(row["prompt"], row["gold"]) for row in found] == [
        (base.replace("{{text}}", row["text"].strip()), [row["answer"]]) for row in rows
    ]


def test_every_slot_is_filled_and_nothing_else_is_syntax(checkout):
    first = lexeval.preview("legalbench:cover", data=checkout, model="mine")[0]
    assert first["prompt"] == "Rule: {a} and {% b %} stay.\n\nPolicy: All fires, {{ too }}.\nClaim: Fire.\nCovered?"


def test_slots_in_single_braces(checkout):
    write("bench/tasks/cover/base_prompt.txt", "{policy} {claim}")
    assert (
        lexeval.preview("legalbench:cover", data=checkout, model="mine")[1]["prompt"] == "Nothing that is wet. Flood."
    )


def test_it_is_scored_by_balanced_accuracy_beside_f1(checkout):
    run = lexeval.evaluate("legalbench:cover", data=checkout, model=lambda p: "No." if "Hail" in p else "Yes.")
    expected = balanced_accuracy_score(["Yes", "No", "No", "No"], ["Yes", "Yes", "Yes", "No"])
    assert run.scores.balanced_accuracy == pytest.approx(expected)
    assert run.scores.micro_f1 == 0.5
    assert "Balanced accuracy" in repr(lexeval.load_run(run.folder))


@pytest.mark.parametrize(
    ("task", "options", "cause"),
    [
        ("legalbench:rule_qa", {}, "rule_qa is a generation task"),
        ("legalbench:covr", {}, "Did you mean 'cover'"),
        ("legalbench:../cover", {}, "not the name of a LegalBench task"),
        ("legalbench:cover", {"split": "train"}, "no train split, only test"),
        ("legalbench:cover", {"shots": 2}, "Drop --shots"),
    ],
)
def test_what_cannot_run_is_refused_by_name(checkout, task, options, cause):
    with pytest.raises(InputError, match=cause):
        lexeval.preview(task, data=checkout, model="mine", **options)


@pytest.mark.parametrize("train", ["", "index\tanswer\tclaim\tpolicy\n"])
def test_a_train_split_with_no_rows_is_passed_over(checkout, train):
    write("bench/tasks/cover/train.tsv", train)
    assert len(get_task("legalbench:cover", data=checkout).load().examples) == 4


def test_a_group_lists_what_cannot_be_scored(checkout):
    for name, split in {"hearsay": "test", "abercrombie": "train", "overruling": "test"}.items():
        write(f"bench/tasks/{name}/base_prompt.txt", PROMPT)
        write(f"bench/tasks/{name}/{split}.tsv", ROWS)
    write("bench/tasks/diversity_1/base_prompt.txt", "{{facts}}")
    write("bench/tasks/diversity_1/test.tsv", ROWS)
    group = expand("LegalBench:Conclusion", checkout)
    assert [(task.name, task.category) for task in group.tasks] == [("legalbench:hearsay", "conclusion")]
    assert len(group.skipped) == 11
    assert "no test rows" in group.skipped["legalbench:abercrombie"]
    assert "no column 'facts'" in group.skipped["legalbench:diversity_1"]
    assert "free text" in group.skipped["legalbench:successor_liability"]
    assert "no folder" in group.skipped["legalbench:diversity_2"]
    assert len(expand("legalbench:all", checkout).tasks) == 3
    assert len(expand("all").tasks) == 7
    assert expand("legalbench:hearsay", checkout) is None
    with pytest.raises(InputError, match="no task of legalbench:issue can be scored"):
        expand("legalbench:issue", checkout)


def test_the_whole_suite_has_the_papers_categories(shared):
    root = shared / "legalbench_suite"
    listed = json.loads((root / "categories.json").read_text())
    group = expand("legalbench:all", root)
    expected = {f"legalbench:{name}": category for category, names in listed.items() for name in names}
    assert (len(group.tasks), len(group.skipped)) == (153, 9)  # this copy lacks the test rows of one task
    assert all(task.category == expected[task.name] for task in group.tasks)


def test_zero_shot_keeps_the_instructions_and_names_the_answers(checkout):
    shown = "Is it covered?\n\nPolicy: Fire.\n\nOnly.\nClaim: Hail.\nCovered? No\n\n"
    write("bench/tasks/cover/base_prompt.txt", shown + "Policy: {{policy}}\nClaim: {{claim}}\nCovered?")
    task = get_task("legalbench:cover", data=checkout)
    row = lexeval.preview(replace(task, template=task.templates["zero-shot"]), model="mine")[1]
    assert row["prompt"] == (
        "Is it covered?\nAnswer with one of: No, Yes.\n\nPolicy: Nothing that is wet.\nClaim: Flood.\nCovered?"
    )
    assert [task.form(name) for name in ("basic", "zero-shot", "mine.txt")] == ["few-shot", "zero-shot", ""]


def test_no_real_prompt_keeps_a_demonstration_in_its_zero_shot_form(shared):
    folders = sorted((shared / "legalbench_suite" / "tasks").iterdir())
    assert len(folders) == 162
    for folder in folders:
        prompt = (folder / "base_prompt.txt").read_text().strip()
        instructions, question = without_demonstrations(prompt) or ("", prompt)
        bare, cue = f"{instructions}\n{question}", prompt.splitlines()[-1].strip()
        assert re.findall(r"\{\{.*?\}\}", bare) == re.findall(r"\{\{.*?\}\}", prompt), folder.name
        assert not re.search(rf"^(?:{re.escape(cue)}|A:|Answer:|Label:) *\S", bare, re.MULTILINE), folder.name
        if instructions:  # what was cut starts and ends as a solved example does
            cut = prompt[len(instructions) : -len(question)].strip()
            assert cut.startswith(question.partition("{{")[0].strip()), folder.name
            assert re.search(r"^[\w ]{1,24}[:?] *\S", cut.splitlines()[-1]), folder.name


def test_the_right_option_as_its_whole_line_scores_100(shared):
    from lexeval.matching import Reply, match

    lettered = [
        task for task in expand("legalbench:all", shared / "legalbench_suite").tasks if task.labels[0].description
    ]
    assert len(lettered) >= 34  # MAUD
    for task in lettered:
        lines = [Reply(f"Option {label.name}: {label.description}") for label in task.labels]
        found = [each.labels for each in match(task, lines, embed=False)]
        assert found == [(i,) for i in range(len(lines))], task.name


def test_a_quotation_that_does_not_span_its_cell(checkout):
    write("bench/tasks/cover/test.tsv", ROWS + '4\tYes\t"Cookies" are small files.\t"All" of it\n')
    last = lexeval.preview("legalbench:cover", data=checkout, model="mine")[4]
    assert 'Policy: "All" of it\nClaim: "Cookies" are small files.' in last["prompt"]
