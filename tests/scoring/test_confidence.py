import numpy as np
import pytest
from scipy.stats import binom
from sklearn.calibration import calibration_curve

from lexeval.scoring.audit import suspects
from lexeval.scoring.binomial import at_most
from lexeval.scoring.curves import calibration, coverage_curve
from lexeval.scoring.metrics import Tallies, matrix
from lexeval.scoring.shares import label_shares
from lexeval.scoring.threshold import find_threshold, label_thresholds
from tests.scoring.samples import RATES, draw


@pytest.mark.parametrize(("wrong", "n", "rate"), [(0, 29, 0.1), (12, 180, 0.1), (900, 20_000, 0.05), (5, 5, 0.3)])
def test_the_binomial_tail_is_scipys(wrong, n, rate):
    assert at_most(wrong, n, rate) == pytest.approx(binom.cdf(wrong, n, rate))


@pytest.mark.parametrize(("target", "n"), [(0.9, 29), (0.95, 59), (0.99, 299)])
def test_with_no_mistake_it_takes_the_rows_of_the_success_run_theorem(target, n):
    assert find_threshold(np.ones(n), np.ones(n), target).value == 1
    short = find_threshold(np.ones(n - 1), np.ones(n - 1), target)
    assert short.value is None and not short.accepts([1.0]).any()
    assert n <= short.rows_needed <= 1.03 * n
    assert find_threshold([], [], target).rows_needed == n


def test_no_number_of_rows_helps_a_model_that_misses_the_target():
    found = find_threshold(np.linspace(1, 0, 300), np.arange(300) % 3 > 0, 0.9)
    assert (found.value, found.rows_needed) == (None, None)


def test_a_target_of_100_percent_is_refused():
    with pytest.raises(ValueError, match="below 1"):
        find_threshold([1], [1], 1)


def test_equal_vote_shares_are_accepted_together_in_any_order():
    votes = np.repeat([1.0, 0.8, 0.6, np.nan], [150, 50, 90, 10])
    right = np.repeat([1, 0, 1, 0, 1, 0, 1], [147, 3, 45, 5, 45, 45, 10])
    for order in (np.arange(300), np.arange(300)[::-1]):
        found = find_threshold(votes[order], right[order], 0.9)
        assert (found.value, found.coverage) == (0.8, pytest.approx(200 / 300))
    assert found.accepts([0.8, 0.6, None]).tolist() == [True, False, False]


def test_a_few_sure_mistakes_do_not_end_the_search():
    assert find_threshold(np.linspace(1, 0, 300), np.arange(300) >= 3, 0.9).coverage == 1


def test_most_draws_of_160_rows_get_a_threshold_that_covers_half():
    rng = np.random.default_rng(0)
    covered = 0
    for confidence, luck in rng.random((200, 2, 160)):
        right = luck < np.where(confidence > 0.25, 0.97, 0.65)
        covered += find_threshold(confidence, right, 0.9).coverage >= 0.5
    assert covered >= 0.75 * 200


def test_the_confident_errors_that_block_a_threshold_are_named():
    confidence, right = np.linspace(0, 1, 50), np.arange(50) >= 5
    right[[45, 48]] = False
    confidence[:5] = np.nan
    assert find_threshold(confidence, right, 0.9).blocking == (48, 45)
    assert find_threshold(confidence[30:], right[30:], 0.9).blocking == ()  # too few rows, right or not
    assert find_threshold(confidence, np.arange(50) % 2, 0.9).blocking == ()  # too many errors


def test_a_smaller_risk_takes_more_rows():
    assert find_threshold(np.ones(43), np.ones(43), 0.9, risk=0.01).value is None
    assert find_threshold(np.ones(44), np.ones(44), 0.9, risk=0.01).value == 1  # 0.9 ** 44 < 0.01


def test_the_promise_breaks_at_most_5_times_in_100():
    # Right with chance 0.7 + 0.3c at confidence c: those above t are right 0.85 + 0.15t of the time, 0.9 at t = 1/3.
    rng = np.random.default_rng(0)
    samples = [rng.random(400) for _ in range(300)]
    found = [find_threshold(sure, rng.random(400) < 0.7 + 0.3 * sure, 0.9) for sure in samples]
    assert np.mean([each.value is not None and each.value < 1 / 3 for each in found]) <= 0.05
    assert np.mean([each.coverage for each in found]) > 0.25


def test_a_rare_labels_right_absences_do_not_vouch_for_its_uses():
    gold, given = np.zeros((300, 2)), np.zeros((300, 2))
    gold[:100, 0] = given[:100, 0] = gold[:4, 1] = given[:8, 1] = 1
    common, rare = label_thresholds(Tallies(np.ones(300), gold, given), np.full((300, 2), 0.9), 0.9)
    assert common.accepts([True, False], [0.9, 0.9]).tolist() == [True, True]
    assert rare.accepts([True, False], [0.9, 0.9]).tolist() == [False, True]


def test_accuracy_against_coverage():
    curve = coverage_curve([0.5, 0.9, 0.9, None, 0.7], [0, 1, 0, 1, 1])
    assert curve.thresholds.tolist() == [0.9, 0.7, 0.5]
    assert (curve.coverage.tolist(), curve.accuracy) == ([0.4, 0.6, 0.8], pytest.approx([1 / 2, 2 / 3, 2 / 4]))
    assert (curve.at(0.6).rows, curve.at(0.6).accuracy) == (3, pytest.approx(2 / 3))
    assert curve.at(0.95).accuracy is curve.at(None).accuracy is None


def test_calibration_equals_scikit_learns():
    rng = np.random.default_rng(0)
    sure, right = rng.random(500), rng.random(500) < 0.6
    accuracies, confidences = calibration_curve(right, sure, n_bins=10, strategy="quantile")
    found = calibration(sure, right)
    assert found.confidences == pytest.approx(confidences)
    assert [band.accuracy for band in found.bands] == pytest.approx(accuracies)
    assert found.error == pytest.approx(np.abs(accuracies - confidences).mean())
    assert calibration([None], [1]).error is None


def test_shares_undo_a_models_bias_and_are_narrower_than_the_samples_own():
    rng = np.random.default_rng(0)
    (corpus,) = draw(rng, 20_000, 0.8)
    given, truth = corpus.predicted.sum(0), corpus.gold.mean(0)
    found = [label_shares(corpus.only(rng.choice(20_000, 300)), "abcdef", given, 20_000) for _ in range(100)]
    low, high = np.moveaxis([[share.ci for share in each] for each in found], 2, 0)
    assert found[0][0].predicted < truth[0] - 0.03
    assert np.mean([[share.value for share in each] for each in found], 0) == pytest.approx(RATES, abs=0.01)
    assert np.mean((low <= truth) & (truth <= high)) >= 0.94
    assert np.mean((high - low)[:, 0]) < 0.75 * 2 * 1.96 * np.sqrt(0.4 * 0.6 / 300)


def test_a_label_that_the_sample_never_shows_may_be_none_of_its_predictions():
    unseen = label_shares(Tallies.of_labels([[0]] * 50, [[0]] * 50, 2), "ab", [900, 100], 1000)[1]
    assert unseen.ci[0] == 0 and 0.1 < unseen.ci[1] < 0.2


def test_flipped_labels_come_first_with_the_true_one_suggested():
    runs = draw(np.random.default_rng(0), 400, 0.9, 0.85, 0.8, 0.1)
    gold = runs[0].gold.copy()
    gold[:20] = np.roll(gold[:20], 1, axis=1)
    first = suspects(gold, [run.predicted for run in runs])[:20]
    assert sum(each.row < 20 and runs[0].gold[each.row, each.suggested].all() for each in first) >= 17


def test_a_sure_disagreement_outranks_an_unsure_one_and_no_answer_is_none():
    gold = matrix([[0], [1]] * 10, 2)
    given = gold.copy()
    given[[0, 2]], given[4] = [0, 1], 0
    found = suspects(gold, [given], [[0.6, 0.8, 0.99] + [0.8] * 17])
    assert [(each.row, each.suggested, each.agreeing) for each in found] == [(2, (1,), (0,)), (0, (1,), (0,))]


def test_a_missing_second_label_is_found():
    truth = matrix([[0, 1], [1], [2], [0]] * 10, 3)
    gold = truth.copy()
    gold[0, 1] = 0
    assert [(each.row, each.suggested) for each in suspects(gold, [truth, truth])] == [(0, (0, 1))]
