"""Text as the words that are searched. Amounts and dates say nothing of which rule applies, so they are left out."""

from __future__ import annotations

import re
import threading
from functools import cache, lru_cache
from typing import Any

from lexeval._support.extras import require

_WORD = re.compile(r"[a-z]{2,40}")
_FIGURE = re.compile(r"\$?\b\d(?:[\d,.]{0,20}\d)?%?")
_lock = threading.Lock()


def words(text: str) -> list[str]:
    """The lower-case words that are not stop words."""
    stop = _stop_words()
    return [word for word in _WORD.findall(text.lower()) if word not in stop]


def stems(text: str) -> list[str]:
    """`words`, stemmed."""
    return list(map(stem, words(text)))


@lru_cache(1 << 17)
def stem(word: str) -> str:
    """By the Snowball English stemmer."""
    with _lock:  # it keeps state
        return str(_stemmer().stemWord(word))


def without_figures(text: str) -> str:
    """`text` with no numbers, which would draw an embedding towards any other text that has many."""
    return " ".join(_FIGURE.sub("", text).split())


@cache
def _stemmer() -> Any:
    require("Stemmer", "tax")
    import Stemmer

    return Stemmer.Stemmer("english")


@cache
def _stop_words() -> frozenset[str]:
    require("bm25s", "tax")
    from bm25s.stopwords import STOPWORDS_EN_PLUS

    return frozenset(STOPWORDS_EN_PLUS)
