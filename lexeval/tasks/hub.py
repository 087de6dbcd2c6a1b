"""Reach the Hugging Face hub, or say within seconds that it cannot be reached."""

from __future__ import annotations

from pathlib import Path

from lexeval._support.download import HUB_TIMEOUT, probe_hub
from lexeval.errors import DataError, SetupError


def unreachable(what: str, error: Exception) -> SetupError:
    """The error for data that cannot be downloaded."""
    return SetupError(
        f"cannot download {what} ({type(error).__name__}). Check the connection, or pass --data with a folder or "
        "file of your own copy; for a LexGLUE task, --data sample needs no download."
    )


def download(repo: str, file: str, revision: str, missing: str = "") -> Path:
    """Return one file of a data set at a pinned commit, from the cache if it is there.

    `missing` is the message of the `DataError` to raise if the data set has no such file.
    """
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    if isinstance(cached := try_to_load_from_cache(repo, file, revision=revision, repo_type="dataset"), str):
        return Path(cached)
    if missing and cached is not None:  # the cache knows that the commit has no such file
        raise DataError(missing)
    try:
        probe = probe_hub(repo, file, repo_type="dataset", revision=revision)
        if probe.status_code >= 400 and probe.headers.get("X-Error-Code") != "EntryNotFound":
            probe.raise_for_status()
        return Path(hf_hub_download(repo, file, repo_type="dataset", revision=revision))
    except Exception as error:  # the hub's HTTP library, and so its exceptions, differ between releases
        if missing and isinstance(error, EntryNotFoundError) and not isinstance(error, FileNotFoundError):
            raise DataError(missing) from None
        raise unreachable(f"{repo} from the Hugging Face hub", error) from None


def fetch_text(url: str, what: str) -> str:
    """Download a small text file from outside the hub. `what` names it in the error message."""
    from huggingface_hub import get_session

    try:
        response = get_session().get(url, timeout=HUB_TIMEOUT)
        response.raise_for_status()
    except Exception as error:
        raise unreachable(what, error) from None
    return str(response.text)
