"""The one writer of files that a user asked for. It replaces nothing but its own unedited output."""

from __future__ import annotations

import hashlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from lexeval._support.files import private_folder, replacing, write_text
from lexeval._support.home import home
from lexeval.errors import InputError

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Target:
    """A file for `command` to write. What was written is remembered by its digest, in lexeval's cache folder."""

    path: Path
    command: str

    def check(self, *inputs: str | PathLike[str] | None, merged: bool = False) -> Target:
        """Refuse, before anything is paid for, a path that is an input, holds something else, or cannot be written."""
        path = self.path
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file.")
        if path.exists() and any(each and Path(each).exists() and path.samefile(each) for each in inputs):
            raise InputError(f"{path} is an input of this command, and would be replaced. Give another name.")
        if path.exists() and not (merged or self.is_ours):
            raise InputError(
                f"{path} exists, and is not the unedited output of `lexeval {self.command}`, so it is left as it is. "
                "Give another name, or delete it first."
            )
        try:
            with tempfile.TemporaryFile(dir=next(each for each in path.resolve().parents if each.exists())):
                pass
            if path.exists():
                path.open("ab").close()  # a read-only file, or on Windows one that Excel has open
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}. Choose another place.") from None
        return self

    @property
    def is_ours(self) -> bool:
        """Whether the file is there, as this command left it."""
        return self._done() is not None

    def has_more_than(self, done: int) -> bool:
        """Whether the file holds more finished rows than this. Unfinished work must not take its place."""
        return (self._done() or 0) > done

    @contextmanager
    def writing(self, *, done: int = 0, merged: bool = False) -> Iterator[Path]:
        """Yield a temporary path to write to, which replaces the file once it is complete.

        `done` is the number of finished rows in it. Pass `merged` if it keeps every edit that was made to the old file.
        """
        if not merged:
            self.check()
        with replacing(self.path, private=False) as draft:
            yield draft
            digest = _digest(draft)
        with suppress(InputError):  # without the note, the file is merely not replaced the next time
            private_folder(home())
            note = {"format": FORMAT, "command": self.command, "sha256": digest, "done": done}
            write_text(self._note, json.dumps(note))

    def write(self, content: bytes | str | Iterable[str], *, done: int = 0) -> Path:
        """Write bytes, a text or its pieces."""
        with self.writing(done=done) as draft, draft.open("wb") as file:
            pieces = [content] if isinstance(content, bytes | str) else content
            file.writelines(each if isinstance(each, bytes) else each.encode(errors="replace") for each in pieces)
        return self.path

    @property
    def _note(self) -> Path:
        return home() / "outputs" / f"{hashlib.sha256(os.fsencode(self.path.resolve())).hexdigest()[:32]}.json"

    def _done(self) -> int | None:
        with suppress(OSError, ValueError, LookupError, TypeError):
            note = json.loads(self._note.read_bytes())
            if note["command"] == self.command and self.path.is_file() and note["sha256"] == _digest(self.path):
                return int(note["done"])
        return None


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
