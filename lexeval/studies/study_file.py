"""A study as a TOML file. It may be someone else's, so it holds no budget, no folder and no key."""

from __future__ import annotations

import hashlib
import os
import re
import tomllib
import warnings
from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from lexeval._support.files import private_folder, write_text
from lexeval._support.home import home
from lexeval._support.local_paths import StoredPaths
from lexeval._support.outputs import Target
from lexeval._support.text import decode
from lexeval.engine.folder import versions
from lexeval.errors import DataError, InputError, LexevalWarning
from lexeval.models.prices import Price
from lexeval.options import flag_name, listed
from lexeval.studies.design import ROWS, RUNNING, Design, Keys, design_of, model_name, only, without

FORMAT = 1
_PYTHON = "python:"
_FILES = {"name", "labels", "corrections", "prompts", "questions", "shots_from", "template", "system"}
_FILES_OR_FOLDERS = {"data", "train_data", "law", "store", "notes"}
_INLINE = ("template", "system")
"""Files whose text is copied into the study's file, because a co-author needs them and they hold no documents."""
_NONE = "none"
_KEEPS_NONE = ("n", "temperature")
"""The options for which None differs from the default. TOML has no null, so the file spells it "none"."""
_HEADING = "# Run this study with: lexeval study THIS_FILE --budget USD\n"


def is_study(task: Any) -> bool:
    """Return whether `task` names a study's file, and not a task's."""
    path = Path(task).expanduser() if isinstance(task, str | os.PathLike) else Path()
    return path.suffix.lower() == ".toml" and bool(_parse(path).keys() & {"task", "arm", "model", "tasks", "arms"})


def read(path: Path) -> Design:
    """Read a study's file. Paths in it are relative to the file."""
    keys = _parse(path)
    file_format = keys.pop("format", FORMAT)
    if file_format != FORMAT:
        raise DataError(f"{path} has format {file_format!r}, and this lexeval reads {FORMAT}. Upgrade lexeval.")
    for name in only(keys, RUNNING):
        raise DataError(f"{path} sets {name}, which is for whoever runs it. Delete that line; use {flag_name(name)}.")
    for name in only(keys, ["tasks", "arms", "models"]):
        raise DataError(f"{path} has {name!r}. Write {name[:-1]!r}, even for several.")
    paths = StoredPaths(path.parent, keys.pop("paths", ""))
    made_with = keys.pop("versions", {})
    hashes = keys.pop("hashes", {})
    arms = listed(keys.pop("arm", []))
    tasks = [each if isinstance(each, dict) else {"name": each} for each in listed(keys.pop("task", []))]
    if not all(isinstance(each, dict) for each in (made_with, hashes, *arms)):
        raise DataError(f"{path}: write [[arm]], [hashes] and [versions] as tables. See docs/studies.md.")
    ours = versions().get("lexeval")
    if made_with.get("lexeval", ours) != ours:
        message = f"{path} was written by lexeval {made_with['lexeval']}, and this is {ours}, so scores may differ."
        warnings.warn(message, LexevalWarning, stacklevel=2)
    try:
        located = [_from_toml(without(arm, ["name"]), path, paths) | only(arm, ["name"]) for arm in arms]
        design = design_of([_from_toml(task, path, paths) for task in tasks], located, _from_toml(keys, path, paths))
    except InputError as error:
        raise DataError(f"{path}: {error}") from None
    return replace(design, hashes=hashes)


def write(design: Design, hashes: Mapping[str, str], folder: Path) -> Path:
    """Write `study.toml` in the folder. If the user has edited that file, write `study-2.toml` and so on."""
    import tomli_w

    tasks = [{"name": task["name"]} | task for task in design.tasks]
    shared = {
        key: value for key, value in only(tasks[0], ROWS).items() if all(_has(task, key, value) for task in tasks)
    }
    paths = StoredPaths(folder)
    top = {"format": FORMAT, "seed": 42, **_to_toml(design.deciding | shared, paths)}
    tables = [("task", _to_toml(without(task, shared), paths)) for task in tasks]
    tables += [
        ("arm", _to_toml({"model": arm["model"]} | without(arm, ["name"]), paths) | only(arm, ["name"]))
        for arm in design.arms
    ]
    if paths_key := paths.save():
        top["paths"] = paths_key
    parts = [tomli_w.dumps(top)]
    for kind, keys in tables:  # one at a time, or short ones would be written on one line
        text = tomli_w.dumps({kind: keys}, multiline_strings=True)
        parts.append(text.replace(f"[{kind}]", f"[[{kind}]]", 1))
    text = _HEADING + "\n".join([*parts, tomli_w.dumps({"hashes": dict(hashes), "versions": versions()})])
    targets = (Target(folder / ("study.toml" if k == 1 else f"study-{k}.toml"), "study") for k in count(1))
    for target in targets:
        if not target.path.exists() or target.is_ours:
            return target.write(text)
        if target.path.read_bytes() == text.encode(errors="replace"):
            break
    return target.path


def _has(task: Keys, name: str, value: Any) -> bool:
    return name in task and task[name] == value


def _parse(path: Path) -> Keys:
    try:
        return {key.lower(): value for key, value in tomllib.loads(decode(path.read_bytes())).items()}
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}. Check the path.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DataError(f"{path} is not valid TOML: {error}. Fix that line.") from None


def _from_toml(keys: Keys, file: Path, paths: StoredPaths) -> Keys:
    """Convert options from a file to Python values, and find the files that they name."""

    def find(name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [find(name, each) for each in value]
        if name == "n" and value == _NONE:
            return None
        if name in _INLINE and isinstance(value, dict):
            return _save_inline_text(name, value)
        if name in ("name", "model") and not isinstance(value, str):
            raise InputError(f"{name} must be a text in quotation marks, not {value!r}.")
        if isinstance(value, str) and value.startswith(_PYTHON):
            raise InputError(
                f"{name} {value!r} was an object in Python, which a file cannot hold. Replace or delete it."
            )
        if not isinstance(value, str):
            return value
        # If the study was moved without its data, that is where it was, or else beside the file.
        original = paths.original(value)
        places = [file.parent / value, file.parent / original, file.parent / re.split(r"[/\\]", value)[-1]]
        return next((str(each) for each in places if value != "sample" and _is_path(name, each)), original)

    keys = {name.lower().replace("-", "_"): value for name, value in keys.items()}
    return {name: find(name, value) for name, value in keys.items()}


def _save_inline_text(key: str, inline: Keys) -> str:
    name, text = inline.get("name"), inline.get("text")
    if not (isinstance(name, str) and isinstance(text, str) and name.isprintable()):
        raise InputError(
            f"`{key}` in the study file is a table, so it needs the strings `name` (on one line) and `text`. "
            f'Write {key} = {{name = "mine", text = "..."}}.'
        )
    folder = home() / "studies" / hashlib.sha256(text.encode()).hexdigest()[:16]
    private_folder(folder)
    write_text(path := folder / f"{Path(name).stem[:80] or key}.txt", text)
    return str(path)


def _to_toml(keys: Keys, paths: StoredPaths) -> Keys:
    """Convert options to values that TOML can hold."""

    def plain(name: str, value: Any) -> Any:
        if value is None:
            return _NONE
        if isinstance(value, list | tuple):
            return [plain(name, each) for each in value]
        if isinstance(value, Mapping):
            return {key: plain("", each) for key, each in value.items() if each is not None}
        if isinstance(value, Price):
            return f"{value.input:g},{value.output:g}"
        if isinstance(value, int | float):
            return value
        if not isinstance(value, str | os.PathLike):
            return _PYTHON + (model_name({"model": value}) if name in ("model", "name") else type(value).__name__)
        if (text := os.fspath(value)) != "sample" and _is_path(name, path := Path(os.path.expanduser(text))):  # noqa: PTH111
            return {"name": path.name, "text": decode(path.read_bytes())} if name in _INLINE else paths.store(path)
        return _without_secrets(text) if name.endswith("base_url") else paths.store_setting(text)

    return {name: plain(name, value) for name, value in keys.items() if value is not None or name in _KEEPS_NONE}


def _is_path(name: str, path: Path) -> bool:
    """Return whether this option names a path that exists. Unlike pathlib, `os.path` accepts a very long text."""
    return os.path.isfile(path) if name in _FILES else name in _FILES_OR_FOLDERS and os.path.exists(path)  # noqa: PTH110, PTH113


def _without_secrets(url: str) -> str:
    """Remove the credentials from an address. The rest of the query stays, because it may choose the model."""
    parts = urlsplit(url)
    secret = ("key", "token", "secret", "sig", "pass", "auth", "code")
    query = [pair for pair in parts.query.split("&") if not any(w in pair.partition("=")[0].lower() for w in secret)]
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="&".join(query)).geturl()
