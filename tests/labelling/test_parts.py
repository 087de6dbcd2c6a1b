"""A corpus in parts is one piece of work: what holds for a run holds across all its parts."""

from pathlib import Path

import pytest

import lexeval
from lexeval import LexevalWarning
from lexeval.labelling import parts
from lexeval.results.record import read_record
from tests.classification.clauses import LABELS, answer, texts
from tests.fake_openai import Error


@pytest.fixture
def classify(server, monkeypatch):
    monkeypatch.setattr(parts, "ROWS", 4)
    server.answer = lambda call: answer(call.prompt)[1]
    defaults = {"model": "mine", "price": (1, 2), "budget": 1, "progress": False}
    return lambda rows, **options: lexeval.classify(rows, LABELS, **defaults | options)


def test_without_the_cache_a_text_in_several_parts_is_asked_once(classify, server):
    result = classify(texts(4) * 3, cache=False)
    assert (result.answered, len(server.calls)) == (12, 4)
    assert result.cost_usd == pytest.approx(server.bill)


def test_the_warning_about_paying_again_counts_every_part(classify):
    classify(texts(10))
    with pytest.warns(LexevalWarning) as caught:
        classify(texts(10), confidence=True)
    assert "10 of the answers may be paid for again" in str(caught[0].message)


def test_a_part_that_is_no_longer_used_still_counts_in_the_cost(classify, server):
    classify(texts(8), out="work")
    lexeval.classify(texts(3, 500), LABELS, model="mine", price=(1, 2), budget=1, out="work/part-0003")
    group = read_record(Path("work"))
    group.updated(runs=[*group.runs, "part-0003"]).write(Path("work"))
    result = classify(texts(8), out="work")
    assert (result.answered, len(server.calls)) == (8, 11)
    assert result.cost_usd == pytest.approx(server.bill)


def test_a_failed_row_does_not_stop_later_parts_and_is_counted_among_all_rows(classify, server):
    rows = texts(12)
    server.fault = lambda call: Error(400) if rows[1] in call.prompt else None
    with pytest.warns(LexevalWarning, match="1 of 12 examples failed"):
        assert classify(rows).answered == 11
    server.fault = None
    assert classify(rows).complete
    assert sum(call.answered for call in server.calls) == 12
