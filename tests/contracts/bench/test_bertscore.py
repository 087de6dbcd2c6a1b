"""BERTScore, on an encoder small enough for a test."""

import pytest

from lexeval.contracts.bench.bertscore import BertScore
from lexeval.errors import SetupError
from lexeval.models.embeddings import DEFAULT

FEE = "The Trust shall pay the Custodian a fee of two basis points a year."


@pytest.fixture(scope="module")
def scorer():
    return BertScore(DEFAULT)


@pytest.mark.parametrize(
    ("candidate", "expected"),
    [
        ("The custodian earns 2 basis points annually.", 0.779556),
        ("The laws of Maine govern this Agreement.", 0.447105),
    ],
)
def test_scores_are_those_of_the_authors_package(scorer, candidate, expected):
    """bert-score 0.3.13, with model_type=DEFAULT and num_layers=4."""
    assert scorer.f1(candidate, FEE) == pytest.approx(expected, abs=1e-4)


def test_no_text_scores_nothing(scorer):
    assert (scorer.f1("", FEE), scorer.f1("", ""), scorer.f1(FEE, FEE)) == (0, 0, 1)


def test_the_end_of_a_long_text_counts(scorer):
    start = FEE * 40
    assert scorer.f1(start + " Either party may terminate on notice." * 30, start + " Maine law governs." * 30) < 0.97


def test_a_missing_encoder_names_its_flag(tmp_path):
    with pytest.raises(SetupError, match="--encoder"):
        BertScore(str(tmp_path / "none"))
