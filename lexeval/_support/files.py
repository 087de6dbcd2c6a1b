"""Writing files so that a kill or a full disk loses nothing already saved."""

from __future__ import annotations

import json
import os
import platform
import re
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from lexeval.errors import InputError, StoppedError

_DRAFT = re.compile(r"\..*\.lexeval-draft-(?P<machine>[0-9a-f]{8})-(?P<process>\d{1,9})(\.[^.]*)?")
_ABANDONED_AFTER_S = 3600
_tidied_folders: set[Path] = set()


def private_folder(folder: Path) -> None:
    """Make a folder for confidential text that only its user can enter. One that is there keeps its mode."""
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except FileExistsError:
        raise InputError(f"{folder} is a file, and a folder is needed. Choose another place.") from None
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}. Choose another place.") from None


def private_file(path: str | Path, flags: int = os.O_CREAT | os.O_RDWR) -> int:
    """An `opener` for `open`, with which only its owner can read a new file."""
    return os.open(path, flags, 0o600)


@contextmanager
def replacing(path: Path, *, private: bool = True) -> Iterator[Path]:
    """Give a path to write to, which takes the place of `path`, with its mode, only once it is whole.

    This is for lexeval's own stores. A file that a user named goes through `outputs.Target`.
    """
    path = path.resolve() if path.is_symlink() else path
    draft = path.with_name(f".{path.stem}.lexeval-draft-{_machine()}-{os.getpid()}{path.suffix}")
    if not private or path.parent not in _tidied_folders:  # a store's folder may be large, and is written to often
        _tidied_folders.add(path.parent)
        _remove_abandoned_drafts(path.parent)
    try:
        path.parent.mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)
        draft.touch(0o600 if private or path.exists() else 0o666)
        mode = (path if path.exists() else draft).stat().st_mode
        yield draft
        draft.chmod(mode)
        draft.replace(path)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"cannot write {path}: {cause}. Free some space, or choose another place.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _machine() -> str:
    return f"{zlib.crc32(platform.node().encode(errors='replace')):08x}"


def _remove_abandoned_drafts(folder: Path) -> None:
    """Delete the drafts that a killed process left. One from another machine is known only by its age."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if match := _DRAFT.fullmatch(entry.name):
                with suppress(OSError):
                    has_ended = match["machine"] == _machine() and _has_ended(int(match["process"]))
                    if has_ended or time.time() - entry.stat().st_mtime > _ABANDONED_AFTER_S:
                        Path(entry.path).unlink()


def _has_ended(process: int) -> bool:
    if os.name != "posix":  # on Windows, `os.kill` does not only ask
        return False
    try:
        os.kill(process, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def write_text(path: Path, text: str | Iterable[str]) -> None:
    """Replace a file with this text, or these pieces of it."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.writelines([text] if isinstance(text, str) else text)


def shallow(value: Any) -> dict[str, Any]:
    """A dataclass's fields by name. `dataclasses.asdict` copies them deeply, which takes ten times as long."""
    return {name: getattr(value, name) for name in value.__dataclass_fields__}


def read_journal(path: Path) -> Iterator[dict[str, Any]]:
    """Yield the records of a JSON Lines file. A line that a crash left incomplete is skipped."""
    try:
        with path.open("rb") as file:
            for line in file:
                try:
                    record = json.loads(line)
                except (ValueError, RecursionError):
                    continue
                if isinstance(record, dict):
                    yield record
    except FileNotFoundError:
        return
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path and its permissions.") from None


def append_journal(path: Path, *records: Mapping[str, Any]) -> None:
    """Append records as JSON Lines. Once this returns, they survive if the process is killed."""
    lines = "".join(json.dumps(record) + "\n" for record in records).encode()
    try:
        with open(path, "ab+", opener=private_file) as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                lines = lines if file.read(1) == b"\n" else b"\n" + lines
            file.write(lines)
    except OSError as error:
        raise StoppedError(
            f"cannot write {path}: {error.strerror}. Free some space and run it again; what was saved is kept."
        ) from None
