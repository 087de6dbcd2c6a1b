import json
import threading

import pytest
import tiktoken
from hypothesis import given
from hypothesis import strategies as st

from lexeval.models import tokens
from lexeval.models.tokens import Approximate, most_tokens, tokenizer_for


@pytest.fixture(params=["unknown", "gpt-4o-mini", "gpt-3.5-turbo"], scope="module")
def tokenizer(request):
    if request.param != "unknown":
        request.getfixturevalue("shared")
    return tokenizer_for(request.param)


@given(text=st.text(), keep=st.integers(0, 20))
def test_a_cut_never_splits_a_character(tokenizer, text, keep):
    assert text.startswith(tokenizer.head(text, keep)) and text.endswith(tokenizer.tail(text, keep))
    assert tokenizer.head(text, tokenizer.count(text)) == text


@given(text=st.text())
def test_no_vocabulary_counts_more_than_is_held_for_an_unknown_one(tokenizer, text):
    assert tokenizer.count(text) <= most_tokens(Approximate(), text)


def test_a_special_tokens_spelling_is_ordinary_text(tokenizer):
    assert tokenizer.count("<|endoftext|>") > 1


@pytest.mark.parametrize("name", ["ledgar", "unfair_tos", "case_hold"])
def test_the_approximate_count_is_a_little_high_on_real_text(shared, name):
    lines = next((shared / "lexglue" / name).glob("*.jsonl")).read_text().splitlines()[:200]
    texts = [row.get("text") or row["context"] for row in map(json.loads, lines)]
    assert 1 <= sum(map(Approximate().count, texts)) / sum(map(tokenizer_for("gpt-4").count, texts)) < 1.3


@pytest.mark.parametrize("how", ["fails", "hangs"])
def test_a_vocabulary_that_cannot_be_downloaded_gives_way_to_the_approximate_one(monkeypatch, how):
    done = threading.Event()

    def download(name):
        if how == "hangs":
            done.wait()
        raise OSError

    monkeypatch.setattr(tiktoken, "get_encoding", download)
    monkeypatch.setattr(tokens, "DOWNLOAD_TIMEOUT", 0.05)
    assert not tokens._vocabulary.__wrapped__("o200k_base").exact
    done.set()


def test_a_tokenizer_still_counts_after_its_vocabulary_is_freed(shared):
    tokenizer = tokens.tokenizer_for("gpt-4")
    tokens.free_vocabularies()
    assert not tiktoken.registry.ENCODINGS
    assert tokenizer.count("tiktoken is great!") == 6  # the example in OpenAI's cookbook
