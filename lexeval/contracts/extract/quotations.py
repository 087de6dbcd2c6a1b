"""Checking that a model's quotation is in a contract."""

import re

from lexeval.contracts.extract.patterns import passage
from lexeval.contracts.records import Passage

_SHORTEST, _LONGEST = 8, 1500
_QUOTATION_MARKS = "[\"“”'‘’]"
_DASHES = "[-–—]"


def find_quotation(text: str, quote: object) -> Passage | None:
    """Return where a quotation stands, whatever its line breaks, case, and style of quotation marks and dashes."""
    if not isinstance(quote, str):
        return None
    words = quote.strip(' \n"“”.…').split()
    if not _SHORTEST <= len(" ".join(words)) <= _LONGEST:
        return None
    rule = r"\s+".join(map(re.escape, words))
    rule = re.sub(_QUOTATION_MARKS, _QUOTATION_MARKS, rule)
    rule = re.sub(r"\\-|[–—]", _DASHES, rule)
    # It must not start or end inside a word or a number: "$1,000" is no quotation of "$1,000,000".
    match = re.search(rf"(?<![^\W_])(?!(?<=\d[.,])\d){rule}(?![^\W_])(?!(?<=\d)[.,]\d)", text, re.IGNORECASE)
    return passage(text, *match.span()) if match else None
