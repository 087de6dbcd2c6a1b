"""Where lexeval keeps what outlives a run."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    """The cache folder: `LEXEVAL_HOME`, or the platform's usual place."""
    return Path(os.environ.get("LEXEVAL_HOME") or platformdirs.user_cache_dir("lexeval")).expanduser()
