"""The default embedding model, run through onnxruntime."""

import subprocess
import sys
import threading

import numpy as np
import pytest

from lexeval.models import embeddings

TEXTS = ["Governing Laws", "", "  Société  Anonyme §83(b) 条 [SEP]\n", "The Tenant shall pay the rent. " * 80]


def test_a_machine_with_only_the_original_weights_gets_the_same_rows_from_sentence_transformers(monkeypatch):
    pytest.importorskip("sentence_transformers")
    exported = embeddings.embed(TEXTS)
    embeddings._sentence_transformer(embeddings.DEFAULT)  # downloads them
    monkeypatch.setattr(embeddings, "_models", {})
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert np.allclose(embeddings.embed(TEXTS), exported, atol=1e-5)


def test_preloaded_texts_get_the_same_rows_and_are_not_embedded_again(monkeypatch):
    expected, loaded, asked = embeddings.embed(TEXTS), embeddings._models[embeddings.DEFAULT], []
    watched = loaded._replace(encode=lambda texts: asked.append(texts) or loaded.encode(texts))
    monkeypatch.setattr(embeddings, "_models", {embeddings.DEFAULT: watched})
    monkeypatch.setattr(embeddings, "_ahead", {})
    monkeypatch.setattr(threading.Thread, "start", threading.Thread.run)
    embeddings.preload(TEXTS[1:])
    assert np.array_equal(embeddings.embed(TEXTS), expected)
    assert [len(texts) for texts in asked] == [3, 1]


def python(program):
    start = (
        "import os, sys, time; os.environ.pop('ORT_DISABLE_TELEMETRY', 0); from lexeval.models.embeddings import *\n"
    )
    done = subprocess.run([sys.executable, "-c", start + program], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_it_loads_no_torch_and_sends_no_telemetry():
    assert python("embed(['a']); print('torch' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])") == "False 1\n"


def test_a_process_may_end_while_the_model_loads():
    python("preload(['a'])\nwhile 'onnxruntime' not in sys.modules: time.sleep(0.001)")
