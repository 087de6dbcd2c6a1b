"""A server's address, taken apart so that its secrets are sent and never stored."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from lexeval.errors import SetupError


@dataclass(frozen=True, slots=True)
class Address:
    """`url` may be shown and stored. `whole` has the user and password too."""

    url: str = ""
    whole: str = field(default="", repr=False)
    query: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    @staticmethod
    def of(typed_url: str, ending: str) -> Address:
        """`ending` matches what the client adds to the path, so that the endpoint's own address will do."""
        typed_url = typed_url.strip()
        if not typed_url:
            return Address()
        try:
            parts = urlsplit(typed_url)
            if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and typed_url.isprintable():
                path = re.sub(f"(?:{ending})$", "", parts.path.rstrip("/"))
                shown, query = parts.netloc.rpartition("@")[2], tuple(parse_qsl(parts.query, keep_blank_values=True))
                return Address(f"{parts.scheme}://{shown}{path}", f"{parts.scheme}://{parts.netloc}{path}", query)
        except ValueError:
            pass
        raise SetupError("--base-url is not a web address. Write it like http://localhost:8000/v1.")

    @property
    def host(self) -> str:
        """With its port."""
        return urlsplit(self.url).netloc

    @property
    def digest(self) -> str:
        """Stands for the query, which may choose the model and may hold a key."""
        return hashlib.sha256(repr(sorted(self.query)).encode()).hexdigest()[:12]
