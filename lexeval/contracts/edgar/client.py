"""A client that follows EDGAR's rules: it names its user, stays under ten requests a second, and stops if blocked."""

import re
import time
from typing import Self

import httpx2

from lexeval.documents.files import MAX_FILE_BYTES
from lexeval.errors import InputError, RequestError, ServerError, SetupError

ARCHIVES, SUBMISSIONS = "https://www.sec.gov", "https://data.sec.gov"
REQUESTS_PER_SECOND = 8
_WAITS = (0.5, 2.0, None)


class Edgar:
    """A connection to EDGAR, or to a mirror at `base_url` that serves both its hosts' paths."""

    def __init__(self, user: str, base_url: str | None = None) -> None:
        if not (
            user.isascii()
            and user.isprintable()
            and re.fullmatch(r"[^@]*\w[^@]* <?[^@\s]+@[^@\s]+\.[^@\s]+", user.strip()[:300])
        ):
            raise InputError(
                'EDGAR asks for your name and e-mail address, in ASCII: --user "Your Name you@example.org".'
            )
        if base_url and not re.fullmatch(r"https?://[^\s/]+(?:/\S*)?", base_url):
            raise InputError(f"{base_url!r} is not a URL. It must start with http:// or https://.")
        self.archives, self.submissions = ((base_url or host).rstrip("/") for host in (ARCHIVES, SUBMISSIONS))
        self._client = httpx2.Client(headers={"User-Agent": user.strip()}, timeout=60)
        self._next_request = 0.0
        self._welcome = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._client.close()

    def get(self, url: str) -> bytes | None:
        """The file at a URL, or None if there is none. A passing fault is tried twice more."""
        for wait in _WAITS:
            try:
                status, body = self._request(url)
            except httpx2.InvalidURL as error:
                raise InputError(f"{url!r} is not a URL: {error}") from None
            except httpx2.HTTPError as error:
                fault = str(error) or type(error).__name__
            else:
                if status == 200:
                    self._welcome = True
                    return body
                # A missing file is a 403 too, told apart by its XML body.
                if status == 404 or (status == 403 and b"<Code>AccessDenied</Code>" in body):
                    return None
                # The page for too many requests may say the same, but not of a name that has just been accepted.
                if status == 403 and b"undeclared automated tool" in body.lower() and not self._welcome:
                    raise SetupError(
                        f"EDGAR does not accept {self._client.headers['User-Agent']!r} as your identity (HTTP 403), "
                        'and waiting will not help. Give your real name or firm and e-mail address: --user "Your Name '
                        'you@your-firm.com".'
                    )
                if status in (403, 429):
                    raise ServerError(
                        f"EDGAR is blocking this address (HTTP {status}). Wait ten minutes, because trying sooner "
                        "prolongs the block. Then run the same command again. What was fetched is kept."
                    )
                if status < 500:
                    raise RequestError(f"{url} answered HTTP {status}.")
                fault = f"HTTP {status}"
            if wait:
                time.sleep(wait)
        raise RequestError(f"{url} failed {len(_WAITS)} times: {fault}.")

    def _request(self, url: str) -> tuple[int, bytes]:
        time.sleep(max(0.0, self._next_request - time.monotonic()))
        with self._client.stream("GET", url) as response:
            # Counted from the answer, so that no delay on the way can bunch requests up at the server.
            self._next_request = time.monotonic() + 1 / REQUESTS_PER_SECOND
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_FILE_BYTES:
                    raise RequestError(
                        f"{url} was not downloaded, because it is larger than lexeval's limit of "
                        f"{MAX_FILE_BYTES // 10**6} MB for one file."
                    )
        return response.status_code, bytes(body)
