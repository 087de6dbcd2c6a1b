import re
import zlib
from collections import defaultdict

import numpy as np
import pytest

from lexeval import tax
from lexeval.models import embeddings
from tests.tax.toy_law import write_law


@pytest.fixture(scope="session")
def law_files(tmp_path_factory):
    return write_law(tmp_path_factory.mktemp("files"))


@pytest.fixture
def embedded(monkeypatch):
    """Embed by hashed words, which needs no model. The list holds each text that was embedded."""
    texts = []

    def embed(batch, *, model):
        texts.extend(batch := list(batch))
        rows = np.full((len(batch), 256), 1e-3, np.float32)
        for row, text in zip(rows, batch, strict=True):
            for word in re.findall(r"[a-z]{4,}", text.lower()):
                row[zlib.crc32(word.encode()) % 256] += 1
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    monkeypatch.setattr(embeddings, "embed", embed)
    return texts


@pytest.fixture
def law(law_files, tmp_path, embedded):
    return tax.index(*law_files, law=tmp_path / "law", progress=False)


@pytest.fixture(scope="session")
def real_law(shared, tmp_path_factory):
    files = (shared / "tax" / name for name in ("usc26.xml.zip", "cfr26_excerpts.jsonl"))
    return tax.index(*files, law=tmp_path_factory.mktemp("real"), progress=False)


@pytest.fixture(scope="session")
def exam():
    return tax.generate()


@pytest.fixture(scope="session")
def by_type(exam):
    groups = defaultdict(list)
    for question in exam:
        groups[question.type].append(question)
    return groups


@pytest.fixture(scope="session")
def asked(exam):
    """The exam question that a prompt asks."""
    known = {question.question: question for question in exam}
    return lambda prompt: known[re.search(r"(?m)^Question: (.*)", prompt)[1]]
