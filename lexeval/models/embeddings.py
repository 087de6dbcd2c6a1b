"""Sentence embeddings, from a model that is loaded on first use and only once."""

from __future__ import annotations

import atexit
import contextlib
import logging
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from lexeval._support.download import probe_hub
from lexeval._support.extras import require_torch
from lexeval._support.progress import progress_bar
from lexeval.errors import SetupError
from lexeval.models.onnx_graph import graph_without_weights
from lexeval.models.tokens import free_vocabularies

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DEFAULT = "sentence-transformers/all-MiniLM-L6-v2"
EXPORT, REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
"""The default model's weights as ONNX, which load in a fraction of the time that importing torch takes."""

TOKENS = 256
"""How much of a text the default model reads."""
_BATCH_TOKENS = 1024
_CHUNK = 256
_CHARS_PER_TOKEN = 32
"""Generous: text past this many characters for each token that a model reads is not worth tokenising."""


class _Loaded(NamedTuple):
    encode: Callable[[list[str]], Any]
    """From texts to unit rows."""
    truncates: Callable[[str], bool]
    tokens: int

    def start(self, text: str) -> str:
        """As much of a text as the model could read, without the lone surrogates that tokenizers refuse."""
        return text[: _CHARS_PER_TOKEN * self.tokens].encode(errors="replace").decode()


# One lock for loading and encoding: a fast tokenizer cannot be used by two threads at once.
_lock = threading.Lock()
_models: dict[str, _Loaded] = {}
_ahead: dict[str, NDArray[np.float32]] = {}
"""The default model's rows for the texts that were preloaded."""
# A process aborts if it exits while a thread is in onnxruntime, so the exit waits for that, though not for a download.
_starting = threading.Lock()
atexit.register(_starting.acquire, timeout=30)


def embed(texts: Iterable[str], *, model: str = DEFAULT, progress: bool = False) -> NDArray[np.float32]:
    """One unit row for each text. `model` is a sentence-transformers model on the hub, or its folder."""
    import numpy as np

    with _lock:
        loaded = _load(model)
        kept = list(map(loaded.start, texts))
        rows = {text: _ahead[text] for text in kept if text in _ahead and model == DEFAULT}
        missing = [text for text in dict.fromkeys(kept or [""]) if text not in rows]
        with progress_bar("embedding", len(missing), show=progress, unit="text") as bar:
            for start in range(0, len(missing), _CHUNK):
                chunk = missing[start : start + _CHUNK]
                rows.update(zip(chunk, loaded.encode(chunk), strict=True))
                bar.update(len(chunk))
    return np.array([rows[text] for text in kept or [""]], np.float32)[: len(kept)]


def truncates(text: str, *, model: str = DEFAULT) -> bool:
    """Whether the model stops reading before the end of this text."""
    with _lock:
        loaded = _load(model)
        return loaded.truncates(loaded.start(text))


def preload(texts: Sequence[str] = ()) -> None:
    """Load the default model in the background, and embed these few texts. It is `embed` that reports a failure."""

    def load() -> None:
        with _lock, contextlib.suppress(SetupError):
            if DEFAULT not in _models:
                free_vocabularies()  # Answers are arriving, so the prompts have been counted.
            loaded = _load(DEFAULT)
            if missing := [text for text in map(loaded.start, texts) if text not in _ahead]:
                with _starting:
                    _ahead.update(zip(missing, loaded.encode(missing), strict=True))

    threading.Thread(target=load, name="lexeval-embeddings", daemon=True).start()


def _load(name: str) -> _Loaded:
    if name not in _models:
        try:
            _models[name] = _open(name)
        except SetupError:
            raise
        except Exception as error:  # imports, the hub and a damaged folder each fail in ways of their own
            cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:160]}"
            files = f"{EXPORT} tokenizer.json onnx/model.onnx --revision {REVISION}" if name == DEFAULT else name
            raise SetupError(
                f"cannot load the embedding model {name} ({cause}). It needs the Hugging Face hub once; offline, run "
                f"`hf download {files}` elsewhere and point HF_HOME at a copy of that cache."
            ) from None
    return _models[name]


def _open(name: str) -> _Loaded:
    if name == DEFAULT:
        try:
            files = _exported("tokenizer.json"), _exported("onnx/model.onnx")
            with _starting:
                onnx = _Onnx(*files)
            return _Loaded(onnx.encode, onnx.truncates, TOKENS)
        except Exception:
            if not _cached(name, "model.safetensors"):  # an offline machine may have only the original
                raise
    require_torch(f"the embedding model {name}")
    model = _sentence_transformer(name)
    encode = partial(model.encode, normalize_embeddings=True, show_progress_bar=False)
    tokens = model.max_seq_length or 8192
    return _Loaded(encode, lambda text: len(model.tokenizer.encode(text, verbose=False)) > tokens, tokens)


class _Onnx:
    """The default model as sentence-transformers runs it: the mean of the tokens' vectors, at unit length."""

    def __init__(self, vocabulary: str, weights: str) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or onnxruntime reports its use to Microsoft
        import onnxruntime
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(vocabulary)
        self._tokenizer.enable_truncation(TOKENS)
        self._tokenizer.no_padding()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.add_session_config_entry("session.disable_prepacking", "1")  # loads in about half the time
        file = Path(weights).resolve()  # The hub's cache holds links, which onnxruntime refuses for external data.
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(file.parent))
        graph = graph_without_weights(file)
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def truncates(self, text: str) -> bool:
        return bool(self._tokenizer.encode(text).overflowing)

    def encode(self, texts: list[str]) -> NDArray[np.float32]:
        """Only texts of one length share a batch. Nothing is padded, so no row depends on another."""
        import numpy as np

        by_length: dict[int, dict[int, list[int]]] = {}
        for i, text in enumerate(texts):
            ids = self._tokenizer.encode(text).ids
            by_length.setdefault(len(ids), {})[i] = ids
        rows: dict[int, NDArray[np.float32]] = {}
        for length, alike in by_length.items():
            places, size = list(alike), _BATCH_TOKENS // length
            for batch in (places[start : start + size] for start in range(0, len(places), size)):
                tokens = np.array([alike[i] for i in batch], np.int64)
                masks = {"attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
                states = self._session.run(None, {"input_ids": tokens, **masks})[0]
                rows.update(zip(batch, states.mean(axis=1), strict=True))
        means = np.array([rows[i] for i in range(len(texts))])
        return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True), np.float32)


def _cached(repo: str, file: str, revision: str | None = None) -> str | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(repo, file, revision=revision)
    return path if isinstance(path, str) else None


def _exported(file: str) -> str:
    if path := _cached(EXPORT, file, REVISION):
        return path
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    probe_hub(EXPORT)
    with disable_progress_bars():  # they would break into the run's own
        return hf_hub_download(EXPORT, file, revision=REVISION)


def _sentence_transformer(name: str) -> Any:
    folder = Path(name).expanduser()
    if folder.is_dir():
        return _transformer(str(folder), offline=True)
    if _cached(name, "config.json"):
        with contextlib.suppress(OSError, ValueError, TypeError):  # an interrupted download leaves some of the files
            return _transformer(name, offline=True)
    probe_hub(name)
    return _transformer(name, offline=False)


def _transformer(name: str, *, offline: bool) -> Any:
    from sentence_transformers import SentenceTransformer

    with _quiet():
        return SentenceTransformer(name, local_files_only=offline)


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Hold back the libraries' notices and progress bars, and then give the user's settings back."""
    from transformers.utils import logging as bars

    loggers = map(logging.getLogger, ("transformers", "sentence_transformers", "huggingface_hub"))
    with contextlib.ExitStack() as restore:
        for logger in loggers:
            restore.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        if bars.is_progress_bar_enabled():
            restore.callback(bars.enable_progress_bar)
            bars.disable_progress_bar()  # type: ignore[no-untyped-call]
        yield
