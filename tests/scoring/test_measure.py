import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta, binom, binomtest
from sklearn import metrics

from lexeval.scoring.binomial import LEAN, share_interval
from lexeval.scoring.chance_baselines import chance_baselines
from lexeval.scoring.measure import by_label, differences, mcnemar, measure, wilson
from lexeval.scoring.metrics import METRICS, Tallies, value
from lexeval.scoring.published import HARMONIC_MEANS, PUBLISHED, ZERO_SHOT, means
from tests.scoring.samples import RATES, draw

WIDTH, F1 = 6, ("micro_f1", "macro_f1")
label = st.integers(0, WIDTH - 1)


@given(st.lists(st.tuples(st.sets(label), st.sets(label)), min_size=1, max_size=30))
def test_the_papers_f1_equals_scikit_learns(rows):
    tallies = Tallies.of_labels(*zip(*rows, strict=True), WIDTH, paper=True)
    scores, sides = measure(tallies, list(METRICS)), (tallies.gold, tallies.predicted)
    for average in ("micro", "macro"):
        assert scores.values[f"{average}_f1"] == pytest.approx(
            metrics.f1_score(*sides, average=average, zero_division=0)
        )
    assert all(0 <= low <= scores.values[name] <= high <= 1 for name, (low, high) in scores.intervals.items())
    theirs = metrics.precision_recall_fscore_support(*sides, zero_division=0)
    assert np.allclose(
        [(s.precision, s.recall, s.f1, s.support) for s in by_label(tallies, "abcdef")], np.transpose(theirs)
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.tuples(label, label), min_size=1, max_size=30))
def test_single_label_scores_equal_scikit_learns_defaults(rows):
    gold, predicted = zip(*rows, strict=True)
    tallies = Tallies.of_labels([[i] for i in gold], [[i] for i in predicted], WIDTH)
    assert value(tallies, "macro_f1") == pytest.approx(metrics.f1_score(gold, predicted, average="macro"))
    assert value(tallies, "balanced_accuracy") == pytest.approx(metrics.balanced_accuracy_score(gold, predicted))


def test_no_answer_is_a_wrong_answer_except_by_the_papers_rules():
    rows = [[0]] * 300, [[0]] * 234 + [[]] * 66, 2
    strict = measure(Tallies.of_labels(*rows), ["accuracy", "micro_f1"])
    assert (strict.accuracy, strict.micro_f1, strict.micro_f1_ci) == (0.78, 0.78, pytest.approx(strict.accuracy_ci))
    assert value(Tallies.of_labels(*rows, paper=True), "micro_f1") == pytest.approx(2 * 0.78 / 1.78)


def test_ten_of_ten_is_not_certain():
    rows = [[0], [1]] * 5
    scores = measure(Tallies.of_labels(rows, rows, 2), list(METRICS))
    assert all(0.6 < low < 0.8 and high == 1 for low, high in scores.intervals.values())


def test_absent_labels_are_in_neither_the_macro_figure_nor_far_from_its_interval():
    gold = [[i] for i in range(24)]
    answers = gold[:14] + [[i] for i in range(15, 25)]
    strict, paper = (measure(Tallies.of_labels(gold, answers, 100, paper), F1) for paper in (False, True))
    assert (strict.macro_f1, strict.labels_averaged, strict.labels_absent) == (pytest.approx(14 / 25), 25, 75)
    assert 0.2 < strict.macro_f1_ci[0] < 0.5 and 0.6 < strict.macro_f1_ci[1] < 0.85
    assert paper.macro_f1 == pytest.approx(0.14)
    assert 0.05 < paper.macro_f1_ci[0] < 0.14 < paper.macro_f1_ci[1] < 0.25


@pytest.mark.parametrize("n", [10, 50, 200, 1000])
def test_a_share_is_covered_93_times_in_100_whatever_it_is(n):
    low, high = np.transpose([share_interval(right, n) for right in range(n + 1)])
    shares = np.linspace(0.5, 0.9999, 500)[:, None]
    assert (binom.pmf(range(n + 1), n, shares) * ((low <= shares) & (shares <= high))).sum(1).min() >= 0.93
    assert low[n // 2] == pytest.approx(beta.ppf(0.025, n / 2 + 1 - LEAN, n / 2 + LEAN), abs=1e-4)
    assert (high - low)[n // 2] <= np.ptp(binomtest(n // 2, n).proportion_ci())


@pytest.mark.parametrize(("n", "skill", "rates"), [(10, 0.6, RATES), (300, 0.6, RATES), (200, 0.99, (0.6, 0.39, 0.01))])
def test_macro_f1_is_covered(n, skill, rates):
    rng = np.random.default_rng(0)
    (everyone,) = draw(rng, 50_000, skill, rates=rates)
    truth = metrics.f1_score(everyone.gold.argmax(1), everyone.predicted.argmax(1), average="macro")
    found = [measure(*draw(rng, n, skill, rates=rates), ["macro_f1"]).macro_f1_ci for _ in range(150)]
    assert np.mean([low <= truth <= high for low, high in found]) >= 0.95 - 2 * np.sqrt(0.95 * 0.05 / len(found))


def test_with_enough_rows_an_interval_is_as_wide_as_samples_scatter():
    rng = np.random.default_rng(0)
    scatter = 2 * 1.96 * np.std([value(*draw(rng, 1000, 0.6), "macro_f1") for _ in range(400)])
    assert np.ptp(measure(*draw(rng, 1000, 0.6), ["macro_f1"]).macro_f1_ci) == pytest.approx(scatter, rel=0.15)


def test_the_order_of_rows_changes_no_interval():
    (tallies,) = draw(np.random.default_rng(0), 100, 0.6)
    first, second = (measure(each, F1) for each in (tallies, tallies.only(range(99, -1, -1))))
    assert (*first.micro_f1_ci, *first.macro_f1_ci) == pytest.approx((*second.micro_f1_ci, *second.macro_f1_ci))


def test_no_rows_say_nothing():
    assert measure(Tallies.of_labels([], [], 3), F1).macro_f1_ci == (0, 1)


def test_wilsons_interval_and_mcnemars_test_are_scipys():
    assert wilson(7, 20) == pytest.approx(tuple(binomtest(7, 20).proportion_ci(method="wilson")))
    assert mcnemar([True] * 9 + [False] * 3, [False] * 9 + [True, True, False]) == pytest.approx(
        binomtest(2, 11).pvalue
    )


def test_equally_good_models_differ_at_most_5_times_in_100():
    rng = np.random.default_rng(0)
    found = [differences(*draw(rng, 40, 0.6, 0.6), ["macro_f1"])["macro_f1"] for _ in range(250)]
    assert np.mean([gap.p_value < 0.05 for gap in found]) <= 0.08
    assert np.mean([gap.ci[0] <= 0 <= gap.ci[1] for gap in found]) >= 0.93


def test_the_p_value_of_accuracy_is_mcnemars():
    first, second = draw(np.random.default_rng(0), 300, 0.7, 0.6)
    lead, micro = first.credit - second.credit, differences(first, second, F1)["micro_f1"]
    assert micro.value == pytest.approx(lead.mean())
    assert micro.p_value == pytest.approx(binomtest(int((lead > 0).sum()), int((lead != 0).sum())).pvalue, abs=0.01)
    same = differences(first, first, F1)["micro_f1"]
    assert same.p_value == 1 and same.ci[0] < 0 < same.ci[1]


@pytest.mark.parametrize("name", ["random", "biased"])
def test_a_guessers_score_is_that_of_really_guessing(name):
    rng = np.random.default_rng(0)

    def guess(rates):
        given = rng.random((50_000, 3)) < rates
        return np.column_stack([given, ~given.any(1)]).astype(float)

    gold, drawn = guess([0.3, 0.1, 0.05]), guess({"random": 0.5, "biased": [0.2, 0.1, 0.1]}[name])
    ours = chance_baselines(gold, multi=True, counts=[20, 10, 10], rows=100, unlabelled=65, metrics=F1)[name]
    assert ours.micro_f1 == pytest.approx(metrics.f1_score(gold, drawn, average="micro"), abs=0.01)
    assert ours.macro_f1 == pytest.approx(metrics.f1_score(gold, drawn, average="macro"), abs=0.01)


def test_the_published_tasks_give_the_published_average():
    for side, printed in enumerate(HARMONIC_MEANS[ZERO_SHOT]):
        found = means([systems[ZERO_SHOT][side] for systems in PUBLISHED.values()])
        assert found["harmonic"] == pytest.approx(printed, abs=0.1)
