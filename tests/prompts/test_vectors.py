import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import lexeval
from lexeval import tax
from lexeval.errors import DataError
from lexeval.models import embeddings
from lexeval.prompts.vectors import FILE, vectors
from lexeval.tasks import LEXGLUE
from tests.tax.toy_law import write_law

RELEASED = Path(__file__).parents[1] / "released/b021bc6"


@pytest.fixture
def embedded(monkeypatch):
    texts, embed = [], embeddings.embed
    monkeypatch.setattr(embeddings, "embed", lambda batch, **how: texts.extend(batch) or embed(batch, **how))
    return texts


def test_each_text_is_embedded_once_whatever_it_comes_with(embedded):
    first, second = vectors(["rent", "levy", "rent"]), vectors(["waiver", "levy"])
    assert sorted(embedded) == ["levy", "rent", "waiver"]
    assert (first[1] == second[1]).all() and (first[0] == first[2]).all()


def test_the_released_vectors_of_demonstrations_are_reused_and_equal_todays(embedded):
    shutil.copytree(RELEASED / "home", "home")
    lexeval.preview("ledgar", data="sample", n=2, shots=2, demos="nearest")
    pool = [row.text for row in LEXGLUE["ledgar"].load("train", "sample").examples]
    saved = vectors(pool)
    assert embedded == []
    assert np.allclose(saved, embeddings.embed(pool), atol=1e-5)  # sentence-transformers made the saved ones


def test_the_released_law_opens_and_is_searched_with_no_new_embedding(embedded):
    law = tax.Law(shutil.copytree(RELEASED / "law", "law"))
    for retriever in ("hybrid", "dense", "keyword"):
        assert law.search("a levy on a yacht", retriever=retriever)[0].citation.startswith(("4001", "4002", "48."))
    assert embedded == []


@pytest.mark.skipif(sys.platform == "win32", reason="has no modes")
def test_the_law_and_the_vectors_are_private():
    tax.index(*write_law(Path("files")), law="law", progress=False).search("a levy on a yacht")
    vectors(["rent"])
    made = [Path("law"), Path("home"), Path("home") / FILE, *Path("law").glob("[!.]*")]
    assert [path for path in made if path.stat().st_mode & 0o077] == []


def test_a_damaged_cache_is_named_with_the_way_out():
    vectors(["rent", "levy"])
    with closing(sqlite3.connect(f"home/{FILE}")) as database, database:
        database.execute("UPDATE vectors SET vector = substr(vector, 1, 8) WHERE rowid = 1")
    with pytest.raises(DataError, match=f"{FILE} is damaged. Delete it"):
        vectors(["rent", "levy"])
    Path("home", FILE).write_bytes(b"\1" * 4096)
    with pytest.raises(DataError, match=f"{FILE}.*delete it"):
        vectors(["rent"])
