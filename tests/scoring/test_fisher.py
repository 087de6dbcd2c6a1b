import pytest
from scipy.stats import hypergeom

from lexeval.scoring.binomial import fisher_tails


@pytest.mark.parametrize(
    ("hits", "n", "other_hits", "other_n"),
    [(0, 1, 0, 1), (5, 5, 9, 9), (0, 300, 40, 5000), (300, 300, 1, 2), (120, 300, 100_000, 1_000_000), (3, 10, 7, 12)],
)
def test_the_tails_are_those_of_scipys_hypergeometric_distribution(hits, n, other_hits, other_n):
    pooled = hypergeom(n + other_n, hits + other_hits, n)
    expected = (pooled.cdf(hits), pooled.sf(hits - 1))
    assert fisher_tails(hits, n, other_hits, other_n) == pytest.approx(expected, rel=1e-6, abs=0)
