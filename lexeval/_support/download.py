"""Fetch a public file once, and check that the Hugging Face hub can be reached."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from lexeval._support.files import replacing
from lexeval._support.progress import progress_bar
from lexeval.errors import SetupError

_TIMEOUT = 30
HUB_TIMEOUT = 5
_WEB_PAGE = re.compile(rb"<(?:!doctype )?html", re.IGNORECASE)


class DownloadError(SetupError):
    """A file cannot be fetched. `status` is the server's, if it refused."""

    def __init__(self, url: str, reason: str, fix: str, status: int | None = None) -> None:
        super().__init__(f"cannot download {url} ({reason}). {fix}")
        self.reason, self.status = reason, status


def probe_hub(repo: str, file: str = "config.json", **location: Any) -> Any:
    """Ask the hub about a file once, and return its response. Its own downloader would retry for minutes.

    `location` has further arguments of `hf_hub_url`. The hub's token is sent, because a mirror may need it.
    """
    from huggingface_hub import get_session, hf_hub_url
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    return get_session().head(hf_hub_url(repo, file, **location), headers=build_hf_headers(), timeout=HUB_TIMEOUT)


def download(url: str, target: Path, *, fix: str = "Try again.", progress: bool = False) -> Path:
    """`target`, which is fetched from `url` unless it is there. Nothing is kept of a download that fails."""
    if target.is_file():
        return target
    from pooch import HTTPDownloader
    from requests import RequestException

    # pooch tests the bar's truth, which tqdm takes from its total.
    with replacing(target) as draft, progress_bar(target.name, 1, show=progress, unit="B") as bar:
        bar.unit_scale = True
        try:
            HTTPDownloader(bar, 1 << 16, timeout=_TIMEOUT, headers={"User-Agent": "lexeval"})(url, draft, None)
        except RequestException as error:
            status = None if error.response is None else error.response.status_code
            raise DownloadError(url, f"HTTP {status}" if status else type(error).__name__, fix, status) from None
        with draft.open("rb") as file:
            if _WEB_PAGE.search(file.read(256)):  # a proxy's or a hotel's page must not be kept as the file
                raise DownloadError(url, "the server sent a web page instead", fix)
    return target
