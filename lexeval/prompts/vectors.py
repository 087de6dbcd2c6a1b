"""Embed texts, and save each vector as it is made. A large set takes minutes, so the work can be resumed."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from contextvars import ContextVar
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lexeval._support.files import private_file, private_folder
from lexeval._support.home import home
from lexeval._support.progress import progress_bar
from lexeval.errors import DataError
from lexeval.models import embeddings

FILE = "vectors-1.sqlite"
_CHUNK = 128
_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)"
_WANTED = "SELECT key, vector FROM vectors WHERE key IN (SELECT value FROM json_each(?))"
_BLOCK = 1024

Vectors = NDArray[np.float32]

SAVES_VECTORS = ContextVar("saves_vectors", default=True)
"""Where this is false, `vectors` neither reads nor writes the disk."""


def vectors(
    texts: Sequence[str],
    *,
    model: str = embeddings.DEFAULT,
    folder: Path | None = None,
    what: str = "embedding",
    progress: bool = True,
) -> Vectors:
    """Return a unit-length vector for each text, and embed only the texts that are not saved yet.

    Args:
        texts: The texts to embed.
        model: The name of the embedding model.
        folder: Where the vectors are saved. By default, it is lexeval's cache folder.
        what: The title of the progress bar.
        progress: Whether to show that bar.
    """
    if not SAVES_VECTORS.get():
        return embeddings.embed(texts, model=model)
    path = (folder or home()) / FILE
    keys = [_key(model, text) for text in texts]
    private_folder(path.parent)
    try:
        if not path.exists():
            os.close(private_file(path))
        with closing(sqlite3.connect(path, timeout=60)) as database:
            database.execute(_SCHEMA)
            saved = dict(database.execute(_WANTED, [json.dumps(keys)]))
            saved |= _read_version_1_blocks(path.with_suffix(""), model, texts)
            # Texts of one length share a batch, so that little of it is padding.
            missing = sorted(
                {(-len(text), key, text) for key, text in zip(keys, texts, strict=True) if key not in saved}
            )
            show = progress and len(missing) > _CHUNK
            with progress_bar(what, len(saved) + len(missing), done=len(saved), show=show, unit="text") as bar:
                for start in range(0, len(missing), _CHUNK):
                    chunk = {key: text for _, key, text in missing[start : start + _CHUNK]}
                    saved |= _embed_and_save(database, chunk, model)
                    bar.update(len(chunk))
    except (sqlite3.Error, OSError) as error:
        raise DataError(f"cannot use {path} ({error}). Make it writable or, if it is damaged, delete it.") from None
    try:
        return np.array([np.frombuffer(saved[key], "<f4") for key in keys], np.float32)
    except (ValueError, TypeError):
        raise DataError(f"{path} is damaged. Delete it, and the texts will be embedded again.") from None


def _key(model: str, *texts: str) -> str:
    return hashlib.sha256(json.dumps([model, *texts]).encode()).hexdigest()[:32]


def _embed_and_save(database: sqlite3.Connection, texts: dict[str, str], model: str) -> dict[str, bytes]:
    rows = embeddings.embed(texts.values(), model=model).astype("<f4")
    made = {key: row.tobytes() for key, row in zip(texts, rows, strict=True)}
    with database:
        database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", made.items())
    return made


def _read_version_1_blocks(folder: Path, model: str, texts: Sequence[str]) -> dict[str, bytes]:
    """Read the vectors that lexeval 0.1 saved, in one file for each block of texts, named by the block's digest."""
    saved: dict[str, bytes] = {}
    for start in range(0, len(texts) if folder.is_dir() else 0, _BLOCK):
        block = texts[start : start + _BLOCK]
        with suppress(OSError, ValueError, EOFError):
            rows = np.load(folder / f"{_key(model, *block)}.npy", allow_pickle=False).astype("<f4")
            saved |= {_key(model, text): row.tobytes() for text, row in zip(block, rows, strict=True)}
    return saved
