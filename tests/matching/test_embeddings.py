"""The embedding step: when it runs, how it is batched, and what the real model makes of paraphrases."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from lexeval.errors import LexevalWarning, SetupError
from lexeval.matching import MATCHERS, Reply, match
from lexeval.matching.strict import NEAR, NEAR_AMONG_MANY
from lexeval.models import embeddings
from lexeval.tasks import LEXGLUE

LEDGAR = LEXGLUE["ledgar"]


def python(code, **env):
    env = {**os.environ, "PYTHONPATH": str(Path(embeddings.__file__).parents[1]), **env}
    return subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True, timeout=60)


def test_answers_that_words_settle_load_no_model():
    done = python(
        "import sys; from lexeval.matching import *; from lexeval.tasks import LEXGLUE\n"
        "for name in MATCHERS: match(LEXGLUE['ledgar'], [Reply('It is **Taxes**.'), Reply(None)], name)\n"
        "print({'torch', 'sentence_transformers', 'huggingface_hub'} & set(sys.modules))"
    )
    assert done.stdout == "set()\n", done.stderr


@pytest.mark.parametrize("matcher", MATCHERS)
def test_all_that_is_left_is_embedded_in_one_batch_and_each_text_once(batches, matcher):
    answers = ["Severabiltiy", "Taxes", "Countreparts", None, "Severabiltiy"] * 50
    found = match(LEDGAR, map(Reply, answers), matcher)
    [batch] = batches
    assert len(batch) == 2 + len(LEDGAR.columns)
    assert [LEDGAR.names(one.labels) for one in found] == [
        ["Severability"],
        ["Taxes"],
        ["Counterparts"],
        [],
        ["Severability"],
    ] * 50
    assert [one.method for one in found[:4]] == ["embedding", "exact", "embedding", "none"]


@pytest.mark.parametrize(
    ("task", "answer", "labels"),
    [
        ("ledgar", "Change of Control", ["Change In Control"]),
        ("ledgar", "**Confidential Information**", ["Confidentiality"]),
        ("ledgar", "Lawsuits", ["Litigations"]),
        ("scotus", "Free speech", ["First Amendment"]),
        ("ecthr_a", "Freedom of speech and property rights", ["Article 10", "Article P1-1"]),
        ("unfair_tos", "Arbitration, Limited liability", ["Limitation of liability", "Arbitration"]),
        ("eurlex", "- EU law\n- fisheries", ["European Union law", "fisheries"]),
    ],
)
def test_a_paraphrase_takes_the_nearest_label_and_records_how_near(task, answer, labels):
    [found] = match(LEXGLUE[task], [Reply(answer)])
    assert (LEXGLUE[task].names(found.labels), found.method) == (labels, "embedding")
    assert NEAR <= found.similarity < 1


@pytest.mark.parametrize("answer", ["Force Majeure", "Banana"])
def test_an_answer_near_no_label_is_unanswered(answer):
    [found] = match(LEDGAR, [Reply(answer)])
    assert (found.labels, found.method) == ((), "none")
    assert 0 < found.similarity < NEAR


@pytest.mark.parametrize("answer", ["Letters of Credit", "Audit Rights", "Conditions Precedent", "Currency"])
def test_among_many_labels_a_heading_that_is_only_related_is_unanswered(answer):
    [found] = match(LEDGAR, [Reply(answer)])
    assert (found.labels, found.method) == ((), "none")
    assert NEAR < found.similarity < NEAR_AMONG_MANY


@pytest.mark.parametrize(
    ("task", "answer", "label"),
    [("ledgar", "409A Compliance", "Compliance With Laws"), ("scotus", "Labor relations", "Unions")],
)
def test_a_shared_word_or_a_short_list_lets_a_farther_label_count(task, answer, label):
    [found] = match(LEXGLUE[task], [Reply(answer)])
    assert LEXGLUE[task].names(found.labels) == [label]
    assert found.similarity < NEAR_AMONG_MANY


def test_an_item_beside_a_named_label_has_to_be_nearer():
    alone, beside = match(
        LEXGLUE["unfair_tos"], map(Reply, ["Warranty disclaimer", "Arbitration, Warranty disclaimer"])
    )
    assert (alone.labels, beside.labels, beside.method) == ((0,), (7,), "rule")


def test_one_ordinal_never_becomes_another(read):
    assert read("scotus", "Fourth Amendment") == []


def test_any_texts_give_unit_rows_in_their_order():
    vectors = embeddings.embed(["tax", "", "\ud800", "lease " * 100_000, "tax"])
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert np.allclose(vectors[[0, 4]], embeddings.embed(["tax"]), atol=1e-5)
    assert embeddings.embed([]).shape == (0, vectors.shape[1])


def test_the_model_is_loaded_once_even_if_preloaded(monkeypatch):
    embeddings.embed([])
    encoder, opened = embeddings._models[embeddings.DEFAULT], []
    monkeypatch.setattr(embeddings, "_models", {})
    monkeypatch.setattr(embeddings, "_open", lambda name: opened.append(name) or encoder)
    embeddings.preload()
    embeddings.embed(["tax"])
    embeddings.embed(["fee"])
    assert opened == [embeddings.DEFAULT]


def test_a_folder_without_a_model_is_a_set_up_error(tmp_path):
    with pytest.raises(SetupError, match="cannot load the embedding model"):
        embeddings.embed(["tax"], model=str(tmp_path))


def test_an_unreachable_hub_is_an_error_that_names_the_way_round(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{closed.getsockname()[1]}"
        code = "from lexeval.models.embeddings import embed; embed(['tax'])"
        done = python(code, HF_ENDPOINT=hub, HF_HUB_CACHE=str(tmp_path), NO_PROXY="127.0.0.1")
    assert "SetupError: cannot load the embedding model" in done.stderr
    assert "HF_HOME" in done.stderr


def test_without_the_model_the_answers_that_need_it_are_marked_and_the_rest_are_read(monkeypatch):
    def embed(texts):
        raise SetupError("cannot load the embedding model")

    monkeypatch.setattr(embeddings, "embed", embed)
    replies = list(map(Reply, ["Arbitration", "Limited liability", "Arbitration, Limited liability"]))
    with pytest.warns(LexevalWarning, match="marked as doubtful: cannot load"):
        found = match(LEXGLUE["unfair_tos"], replies)
    assert [(one.labels, one.doubtful) for one in found] == [((7,), False), ((), True), ((7,), True)]
    with pytest.raises(SetupError):
        match(LEXGLUE["unfair_tos"], replies, "paper")
