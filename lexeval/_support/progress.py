"""One style of progress bar, always on standard error."""

from __future__ import annotations

import sys
from typing import Any


def progress_bar(what: str, total: int, *, done: int = 0, show: bool = True, unit: str = "answer") -> Any:
    """A tqdm bar, which is redrawn rarely where standard error is a log."""
    from tqdm import tqdm

    live = sys.stderr.isatty() or "ipykernel" in sys.modules
    return tqdm(desc=what, total=total, initial=done, unit=unit, mininterval=0.2 if live else 15, disable=not show)
