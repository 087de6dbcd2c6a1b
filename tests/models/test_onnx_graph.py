from pathlib import Path

import numpy as np
import onnxruntime
import pytest

from lexeval.models import embeddings
from lexeval.models.onnx_graph import graph_without_weights


@pytest.fixture
def model_file():
    return Path(embeddings._exported("onnx/model.onnx")).resolve()


def test_mapped_weights_give_the_vectors_of_the_whole_file(model_file):
    assert len(graph_without_weights(model_file)) < model_file.stat().st_size / 100
    text = "This Agreement is governed by the laws of Delaware."
    model = embeddings._Onnx(embeddings._exported("tokenizer.json"), str(model_file))
    mapped = model.encode([text])
    model._session = onnxruntime.InferenceSession(model_file)
    np.testing.assert_allclose(mapped, model.encode([text]), atol=1e-6)


def test_an_incomplete_file_is_refused(model_file, tmp_path):
    incomplete = tmp_path / "model.onnx"
    with model_file.open("rb") as file:
        incomplete.write_bytes(file.read(200_000))
    with pytest.raises(ValueError, match="damaged"):
        graph_without_weights(incomplete)
