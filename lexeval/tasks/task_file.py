"""A task as a small TOML file. Paths in it are relative to the file, so a folder can be shared whole."""

from __future__ import annotations

import os
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from lexeval._support.outputs import Target
from lexeval.errors import DataError, InputError, unknown
from lexeval.tasks.examples import Files, each_file
from lexeval.tasks.layout import FileOptions
from lexeval.tasks.tables import read_text

FORMAT = 1
_KEYS: dict[str, tuple[type, ...]] = {
    "format": (int,),
    "name": (str,),
    "data": (str,),
    "train_data": (str, list),
    "corrections": (str, list),
    "text_column": (str,),
    "label_column": (str,),
    "multi_label": (bool,),
    "empty_labels": (str,),
    "choices_from": (int,),
    "template": (str,),
    "labels": (list, dict),
}


@dataclass(frozen=True, slots=True)
class TaskFile:
    """What a task file says."""

    name: str
    data: Path
    layout: FileOptions
    train_data: Files = None
    template: str = ""


def read(file: Path, overrides: FileOptions) -> TaskFile:
    """Read a task file. What `overrides` sets takes the place of the file's own."""
    spec = _parse(file)
    for key in spec.keys() & {"corrections", "train_data"}:
        spec[key] = _beside(file, spec[key])
    layout = overrides.over({each.name: spec[each.name] for each in fields(FileOptions) if each.name in spec})
    template = spec.get("template", "")
    if template and "{" not in template:
        template = "" if template == "basic" else read_text(file.parent / template)
    return TaskFile(spec.get("name") or file.stem, file.parent / spec["data"], layout, spec.get("train_data"), template)


def _beside(file: Path, names: str | list[Any]) -> Files:
    """The path, or the list of paths, that a task file names."""
    if isinstance(names, str):
        return file.parent / names
    return [file.parent / str(name) for name in names]


def _relative(paths: Files, file: Path) -> str | list[str]:
    """One path or several, as a task file names them."""
    names = [Path(os.path.relpath(path, file.parent)).as_posix() for path in each_file(paths)]
    return names[0] if len(names) == 1 else names


def write(task: TaskFile, file: Path) -> None:
    """Write a task file, unless that would replace one that was written or edited by hand."""
    import tomli_w

    if file.suffix.lower() != ".toml":
        raise InputError(f"a task file's name ends in .toml, and {file} does not. Rename it.")
    paths = {"data": task.data, "train_data": task.train_data, "corrections": task.layout.corrections}
    spec = {
        "format": FORMAT,
        "name": task.name,
        **{key: _relative(to, file) for key, to in paths.items() if to},
        **{each.name: getattr(task.layout, each.name) for each in fields(FileOptions) if each.name not in paths},
        "template": task.template or None,
    }
    text = tomli_w.dumps({key: value for key, value in spec.items() if value is not None}, multiline_strings=True)
    if not (file.is_file() and file.read_bytes() == text.encode()):
        Target(file, "Task.save").write(text)


def _parse(file: Path) -> dict[str, Any]:
    try:
        spec = {key.lower(): value for key, value in tomllib.loads(read_text(file)).items()}
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DataError(f"{file} is not valid TOML: {error}. Fix that line.") from None
    if spec.get("format", FORMAT) != FORMAT:
        raise DataError(f"{file} has format {spec['format']!r}, and this lexeval reads {FORMAT}. Upgrade lexeval.")
    for key, value in spec.items():
        if key not in _KEYS:
            raise DataError(f"{file}: {unknown('key', key, _KEYS)}")
        if not isinstance(value, _KEYS[key]):
            raise DataError(f"{file}: {key} must be a {' or '.join(kind.__name__ for kind in _KEYS[key])}. Fix it.")
    if "data" not in spec:
        raise DataError(f'{file} does not say where the rows are. Add a line such as data = "clauses.csv".')
    return spec
