import re
from statistics import NormalDist

import numpy as np
import pytest

import lexeval
from lexeval.results.contrasts import contrasts_of
from lexeval.scoring.jackknife import Jackknife
from lexeval.scoring.mean_gaps import TextGap, mean_within_task
from lexeval.scoring.metrics import METRICS, Tallies
from tests.helpers import write, write_jsonl

LABELS = ("Rent", "Term")
ROWS = 100


def evaluate(name, right, *, task="clauses", **options):
    """Evaluate a model that is right on the rows whose number is below `right`."""
    rows = [{"text": f"Clause {i} of {task}.", "label": LABELS[i % 2]} for i in range(ROWS + 10)]
    data, train = write_jsonl(f"{task}.jsonl", rows[:ROWS]), write_jsonl("train.jsonl", rows[ROWS:])

    def model(prompt):
        row = min(int(number) for number in re.findall(r"Clause (\d+) ", prompt))
        return LABELS[(row + (row >= right)) % 2]

    model.__name__ = name
    if options.get("shots"):
        options["train_data"] = train
    return lexeval.evaluate(data, model=model, progress=False, **options)


def contrasts(*runs):
    by_task = {}
    for number, run in enumerate(runs):
        by_task.setdefault(run.task.name, {})[str(number)] = run
    return contrasts_of(by_task)


def test_a_factor_is_averaged_over_the_combinations_that_both_levels_have_and_then_over_tasks():
    runs = [evaluate("a", 40), evaluate("a", 60, shots=2), evaluate("b", 50), evaluate("b", 60, shots=2)]
    runs.append(evaluate("only few-shot", 100, shots=2))
    runs += [evaluate("a", 50, task="terms"), evaluate("a", 45, task="terms", shots=2)]
    shots = contrasts(*runs).to_json()["contrasts"][0]
    assert (shots["factor"], shots["a"], shots["b"], shots["pairs"]) == ("shots", 2, 0, 3)
    assert [task["difference"] for task in shots["tasks"]] == pytest.approx([0.15, -0.05])
    assert shots["difference"] == pytest.approx(0.05)


def test_the_notes_name_tasks_where_all_documents_fit_and_count_the_comparisons_that_are_not_shown():
    runs = []
    for task in ("clauses", "terms"):
        runs += [evaluate("a", 40, task=task), evaluate("a", 40, task=task, context=8000), evaluate("b", 60, task=task)]
    found = contrasts(*runs)
    assert "No document was truncated in clauses, terms," in found.table().notes[-1]
    assert "for 4 comparisons. The 2 comparisons between models are not shown" in found.task_table().notes[0]


def test_runs_that_differ_in_two_settings_are_not_contrasted():
    assert not contrasts(evaluate("a", 40), evaluate("a", 60, shots=2, context=8000)).contrasts


def test_chain_of_thought_is_a_factor_although_it_raises_the_output_limit():
    (cot,) = contrasts(evaluate("a", 40), evaluate("a", 60, cot=True)).contrasts
    assert cot.title == "cot: on minus off"
    assert cot.overall.difference.value == pytest.approx(0.2)


def test_runs_on_different_rows_are_paired_on_those_that_they_share():
    few = evaluate("a", 100, context=8000, n=20)
    (context,) = contrasts(evaluate("a", 50), few).contrasts
    assert context.overall.n == 20
    assert context.overall.difference.value == pytest.approx(sum(row.id >= 50 for row in few.rows) / 20)


@pytest.mark.parametrize(
    ("second", "ranking"), [((90, 30), "holds"), ((30, 90), "changes"), ((50, 51), "unknown"), ((51, 50), "unknown")]
)
def test_the_ranking_holds_across_templates_only_if_the_rows_show_it(second, ranking):
    template = write("short.txt", "{{ text }}\nChoose from {{ labels }}.")
    runs = [evaluate("a", 80), evaluate("b", 40)]
    runs += [evaluate(name, right, template=template) for name, right in zip("ab", second, strict=True)]
    wordings = contrasts(*runs).to_json()["wordings"]
    assert wordings["ranking"] == ranking
    assert wordings["models"][0]["scores"] == pytest.approx({"basic": 0.8, "short": second[0] / 100})
    assert wordings["models"][0]["range"] == pytest.approx(abs(80 - second[0]) / 100)


def gap(a, b):
    first, second = (Jackknife.of(Tallies(credit), METRICS["accuracy"]) for credit in (a, b))
    return TextGap(first - second, np.arange(len(a)))


def test_a_document_that_many_runs_answered_counts_once():
    a, b = np.random.default_rng(0).random((2, 6, 400)) < 0.6
    once = mean_within_task([gap(a[0], b[0])]).corrected(1)
    assert mean_within_task([gap(a[0], b[0])] * 6).corrected(1).ci == pytest.approx(once.ci)

    by_row = (a.astype(float) - b).mean(axis=0)
    reach = NormalDist().inv_cdf(0.975) * by_row.std() / 20
    mean = mean_within_task([gap(*pair) for pair in zip(a, b, strict=True)]).corrected(1)
    assert mean.ci == pytest.approx((by_row.mean() - reach, by_row.mean() + reach), abs=0.002)


def test_the_interval_and_the_p_value_agree():
    generator = np.random.default_rng(1)
    significant = 0
    for _ in range(200):
        a, b = generator.random((2, 60)) < [[0.7], [0.5]]
        difference = gap(a, b).corrected(int(generator.integers(1, 8)))
        assert (difference.p_value < 0.05) == (difference.ci[0] > 0 or difference.ci[1] < 0)
        significant += difference.p_value < 0.05
    assert 20 < significant < 180
