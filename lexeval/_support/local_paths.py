"""Keep the user's folders out of files that may be sent to other people.

A sentence names a file without its folder. A path that must be opened again is stored relative to the file that holds
it, or as `(elsewhere)/NAME` if the relative path could identify the user. The full paths stay in the user's cache
folder, so a run that was moved on its own still finds its data on this machine.
"""

from __future__ import annotations

import getpass
import hashlib
import json
import os
import re
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from lexeval._support.files import private_folder, write_text
from lexeval._support.home import home
from lexeval.errors import InputError

ELSEWHERE = "(elsewhere)"
MODEL_PREFIX = "hf:"
_SEPARATOR = re.compile(r"[/\\]")
_FOLDER_IN_TEXT = re.compile(r"""(?:(?<![^\s("'])|(?<=hf:))(?!hf:)[^\s("']+[/\\]""")
_OUTSIDE_WORKING_FOLDER = re.compile(r"(?:~[^/\\]*|\.\.|[A-Za-z]:)?[/\\]")
_LONGEST_PATH = 1024


class StoredPaths:
    """The paths in one file, which is in `folder`. `key` is what `save` returned when that file was written."""

    def __init__(self, folder: Path, key: object = "") -> None:
        self._folder = folder.resolve()
        self._originals: dict[str, str] = {}
        if isinstance(key, str) and re.fullmatch("[0-9a-f]+", key):
            with suppress(OSError, ValueError, TypeError):
                self._originals = dict(json.loads((_cache() / f"{key}.json").read_bytes()))

    def store(self, path: str | os.PathLike[str]) -> str:
        """Return the form in which to store the path of a file or folder."""
        target = Path(path).expanduser().resolve()
        relative = relative_path(target, self._folder)
        if relative is None:
            return self._hide(str(target), "")
        if not relative.startswith("../"):
            relative = f"./{relative}"
        self._originals[relative] = str(target)
        return relative

    def store_setting(self, value: str) -> str:
        """Hide the folders in a setting that is a path, such as a local model. Any other text is left as it is."""
        path = value.removeprefix(MODEL_PREFIX)
        if _is_private(path) and os.path.exists(os.path.expanduser(path)):  # noqa: PTH110, PTH111 (it may be long)
            return self._hide(value, value.removesuffix(path))
        return value

    def original(self, stored: str) -> str:
        """Return what a stored path stood for when it was written, if this user wrote it."""
        return self._originals.get(stored, stored)

    def places(self, stored: str) -> list[str]:
        """Return where a stored path may be now: where it was, and where it is if it moved along with the folder."""
        places = []
        if stored in self._originals:
            places.append(self._originals[stored])
        if stored.startswith(("./", "../")):
            places.append(os.path.normpath(self._folder / stored))
        return list(dict.fromkeys(places)) or [stored]

    def find(self, stored: str) -> str:
        """Return the first of `places` that exists, or else the first."""
        places = self.places(stored)
        return next(filter(os.path.exists, places), places[0])

    def save(self) -> str:
        """Keep the full paths in the cache folder, and return the key to them. It is empty if there are none."""
        if not self._originals:
            return ""
        content = json.dumps(self._originals, sort_keys=True)
        with suppress(InputError, OSError):
            private_folder(home())
            salt = _cache() / "salt"  # Without it, the key would confirm a guess at the paths.
            if not salt.exists():
                write_text(salt, secrets.token_hex())
            key = hashlib.sha256(salt.read_bytes() + content.encode()).hexdigest()[:16]
            if not (_cache() / f"{key}.json").exists():
                write_text(_cache() / f"{key}.json", content)
            return key
        return ""

    def _hide(self, original: str, prefix: str) -> str:
        name = Path(original).name
        if _names_a_user([name]) and Path(original).is_dir():
            name = "folder"
        stored = f"{prefix}{ELSEWHERE}/{name}"
        number = 1
        while self._originals.setdefault(stored, original) != original:  # another file has the same name
            number += 1
            stored = f"{prefix}{ELSEWHERE}/{number}/{name}"
        return stored


def relative_path(target: Path, folder: Path) -> str | None:
    """Return the path from a folder to a file, or None if it would show folders that are outside the project."""
    target, folder = target.resolve(), folder.resolve()
    if target.anchor != folder.anchor:  # another drive on Windows
        return None
    common = Path(os.path.commonpath([target, folder]))
    shown = (target if target.is_dir() else target.parent).relative_to(common).parts
    is_in_project = len(shown) <= 1 or target.is_relative_to(Path.cwd())
    if shown and (not is_in_project or common == common.parent or _names_a_user(shown)):
        return None
    return Path(os.path.relpath(target, folder)).as_posix()


def without_folders(text: str) -> str:
    """Shorten each path in a sentence to its last name, unless it is a plain path inside the working folder.

    >>> without_folders("Trained on /home/alice/train.csv and data/more.csv with nlpaueb/legal-bert.")
    'Trained on train.csv and data/more.csv with nlpaueb/legal-bert.'
    """
    pieces = []
    done = 0
    while match := _FOLDER_IN_TEXT.search(text, done):
        start, end = match.span()
        if not _is_private(match[0]):
            pieces.append(text[done:end])
            done = end
            continue
        # A folder's name may contain spaces, so only the disk can tell where the path ends.
        for separator in _SEPARATOR.finditer(text, end, start + _LONGEST_PATH):
            if os.path.isdir(os.path.expanduser(text[start : separator.end()])):  # noqa: PTH111, PTH112
                end = separator.end()
        pieces.append(text[done:start])
        done = end
    return "".join([*pieces, text[done:]])


def map_strings(function: Callable[[str], str], value: Any) -> Any:
    """Apply a function to each string in a JSON value, but not to its keys."""
    if isinstance(value, str):
        return function(value)
    if isinstance(value, list):
        return [map_strings(function, each) for each in value]
    if isinstance(value, dict):
        return {key: map_strings(function, each) for key, each in value.items()}
    return value


def is_same_setting(stored: Any, current: Any) -> bool:
    """Compare two JSON values. A stored path whose folder is not known on this machine is compared by its name."""
    if f"{ELSEWHERE}/" not in json.dumps(stored):
        return bool(stored == current)
    stored, current = (map_strings(lambda text: Path(text).name, value) for value in (stored, current))
    return bool(stored == current)


def _is_private(path: str) -> bool:
    if "://" in path:
        return False
    return bool(_OUTSIDE_WORKING_FOLDER.match(path)) or _names_a_user(_SEPARATOR.split(path)[:-1])


def _names_a_user(folders: Sequence[str]) -> bool:
    """Return whether any of these folder names is that of the home folders, or contains this user's name."""
    users = []
    with suppress(OSError, KeyError, RuntimeError):  # a container's user may have no name
        users.append(Path.home().name)
        users.append(getpass.getuser())
    for folder in folders:
        if folder.casefold() in ("home", "users"):
            return True
        if any(user and re.search(rf"(?<![a-z]){re.escape(user)}(?![a-z])", folder, re.IGNORECASE) for user in users):
            return True
    return False


def _cache() -> Path:
    return home() / "paths-1"
