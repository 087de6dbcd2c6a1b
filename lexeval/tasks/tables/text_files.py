"""Read a text file, whole or line by line."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import TextIO

from lexeval._support.text import NOT_TEXT, encoding_of
from lexeval.errors import DataError
from lexeval.tasks.tables import base


@contextmanager
def open_text(path: str | PathLike[str]) -> Iterator[TextIO]:
    """Open a text file in its own encoding, with plain line breaks."""
    file = base.checked_file(path)
    try:
        with file.open("rb") as stream:
            # ASCII reads the same in every code page, so the first block with other bytes speaks for the file.
            # Memory then does not grow with the size of a file that is read line by line.
            sample = stream.read(base.BLOCK)
            while sample.isascii() and stream.peek(1):
                sample = stream.read(base.BLOCK)
            sample += stream.read(base.BLOCK)  # those bytes may have begun at the very end of the block
        try:
            encoding = encoding_of(sample)
        except DataError as error:
            raise DataError(f"{file} is {error}") from None
        with file.open(encoding=encoding) as text:
            yield text
    except UnicodeDecodeError:
        raise DataError(f"{file} is {NOT_TEXT}") from None
    except OSError as error:
        raise DataError(f"cannot read {file}: {error.strerror}.") from None


def read_text(path: str | PathLike[str]) -> str:
    """Return a text file's text."""
    with open_text(path) as text:
        return text.read()


def read_lines(path: str | PathLike[str]) -> Iterator[str]:
    """Yield a text file's lines. One that is too long is refused before the rest of it is read."""
    with open_text(path) as text:
        number = 0
        while line := text.readline(base.MAX_CELL + 1):
            number += 1
            if len(line) > base.MAX_CELL and not line.endswith("\n"):
                raise base.too_long(f"{path}, line {number}", "the line")
            yield line
