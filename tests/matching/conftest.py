import numpy as np
import pytest

from lexeval.matching import Reply, match, needs_embedding
from lexeval.models import embeddings
from lexeval.tasks import LEXGLUE, Label, Task


@pytest.fixture
def own():
    """Makes a user's task from label names."""
    return lambda kind, *names: Task("own", "Own", kind, tuple(map(Label, names)))


@pytest.fixture
def batches(monkeypatch):
    """Puts counts of letters in the embedding model's place, and keeps each batch that it is given."""
    given = []

    def embed(texts):
        given.append(texts)
        counts = np.array([[text.lower().count(chr(letter)) + 1e-6 for letter in range(97, 123)] for text in texts])
        return counts / np.linalg.norm(counts, axis=1, keepdims=True)

    monkeypatch.setattr(embeddings, "embed", embed)
    return given


@pytest.fixture
def read():
    """Gives the names that the strict matcher reads in an answer by its words alone."""

    def names(task, text, prompt="", choices=()):
        task, reply = LEXGLUE.get(task, task), Reply(text, tuple(choices), prompt)
        assert not needs_embedding(task, reply)
        [found] = match(task, [reply])
        assert found.method in (("exact", "rule") if found.labels else ("none",))
        return [(choices or task.columns)[column] for column in found.labels]

    return names
