"""Convert the paths in `run.json` between the form that is stored, which names no local folder, and full paths."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from lexeval._support.local_paths import StoredPaths, map_strings, without_folders
from lexeval.suites import Json

_SETTINGS = ("settings", "tokenizer", "judge", "served")
"""The parts of a record that may name a model or a template by its path."""


def for_storing(record: Json, folder: Path) -> Json:
    """Return a record as it is stored in this folder."""
    paths = StoredPaths(folder)

    def store_file(path: str) -> str:
        if Path(path).is_absolute() or (without_folders(path) != path and Path(path).exists()):
            return paths.store(path)
        return without_folders(path)

    stored = _converted(record, store_file, paths.store_setting)
    # A reviewer's machine has no full paths to save, and must not lose the author's key.
    return stored | {"paths": paths.save() or record["paths"]}


def as_read(stored: Json, folder: Path) -> Json:
    """Return a stored record with its paths as they are on this machine."""
    paths = StoredPaths(folder, stored.get("paths"))
    record = _converted(stored, paths.find, paths.original)
    if "data" not in record:  # a group of runs
        return record

    lineage = record.setdefault("lineage", {})
    if lineage.get("gold"):
        gold = stored["lineage"]["gold"]
        files = [gold.get("file", ""), *gold.get("corrections", [])]
        lineage["gold"]["copies"] = [places for places in map(paths.places, files) if len(places) > 1]
    elif not lineage.get("typed"):
        lineage["typed"] = _typed_files(record)
    return record


def _converted(record: Json, file: Callable[[str], str], setting: Callable[[str], str]) -> Json:
    record = _with_mapped(record, _SETTINGS, setting)
    if record.get("lineage"):
        lineage = _with_mapped(record["lineage"], ("data", "train_data", "typed"), file)
        lineage = _with_mapped(lineage, ("models",), setting)
        if lineage.get("gold"):
            lineage["gold"] = _with_mapped(lineage["gold"], ("file", "corrections"), file)
        record["lineage"] = lineage
    return record


def _with_mapped(part: Json, keys: tuple[str, ...], function: Callable[[str], str]) -> Json:
    return {**part, **{key: map_strings(function, part[key]) for key in keys if key in part}}


def _typed_files(record: Json) -> list[str]:
    """Version 0.2.0 recorded the data's path only in `origin`, and a sheet of corrections only in a note."""
    files = [re.sub(r"^the \w+ part of ", "", record["data"].get("origin", ""))]
    for note in record.get("notes", []):
        if match := re.search(r"(?:^|\. )(.+?) corrects [\d,]+ label", note):
            files.append(match[1].rpartition(". ")[2])
    return files
