"""Keep two processes from paying for the same request at the same moment."""

from __future__ import annotations

import asyncio
import errno
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import BinaryIO

from lexeval._support.files import private_file
from lexeval._support.home import home

if sys.platform != "win32":
    import fcntl

_POLL = 0.05


class Claims:
    """A request in flight is a lock on one byte of an empty file, which the system frees if its process dies.

    A claim only saves money. Where the file cannot be locked, as on Windows, every claim is granted.
    """

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._file: BinaryIO | None = None

    @asynccontextmanager
    async def hold(self, key: str) -> AsyncIterator[None]:
        """Wait while another process has this request in flight, but not for one that is suspended."""
        place, deadline = int(key[:15], 16), time.monotonic() + self._patience
        while not self._lock(place, take=True):
            if time.monotonic() > deadline:
                self._patience = 0
                break
            await asyncio.sleep(_POLL)
        try:
            yield
        finally:
            self._lock(place, take=False)

    def close(self) -> None:
        """Give up every claim."""
        if self._file:
            with suppress(OSError):
                self._file.close()
            self._file = None

    def _lock(self, place: int, *, take: bool) -> bool:
        if sys.platform != "win32":
            try:
                self._file = self._file or open(home() / "answers.claims", "ab", opener=private_file)  # noqa: SIM115
                fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB if take else fcntl.LOCK_UN, 1, place)
            except OSError as error:
                return self._file is None or error.errno not in (errno.EACCES, errno.EAGAIN)
        return True
