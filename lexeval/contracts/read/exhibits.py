"""Which exhibits of a filing are custody or fund-services contracts."""

import re

from lexeval.contracts.extract.title import cited_title, read_title
from lexeval.contracts.read.submission import Enclosure

_ITEM = re.compile(r"EX-99[.\s(-]*(?:(?:2[38]|B)(?=[.\s(]*[A-Z])[.\s(]*)?(2?[A-Z])(?![A-Z])", re.IGNORECASE)
_CUSTODY_ITEMS = ("G", "2J")  # of Form N-1A and Form N-2
_OTHER_CONTRACT_ITEMS = ("H", "2K")
_SUBJECT = re.compile(
    r"custod|\bcust\b|transfer\s+agen|administrat|accounting|servic(?:es?|ing)\b|securities\s+lending", re.IGNORECASE
)
_INSTRUMENT = re.compile(
    r"agreement|agreemt|agmt|contract|\bcontr\b|amendment|addendum|schedule|appendix", re.IGNORECASE
)
_NOT_WANTED = re.compile(
    r"\breins|\bplan\b|advis|opinion|consent\s+of|code\s+of\s+ethics|powers?\s+of\s+att", re.IGNORECASE
)
_BINARY = re.compile(r"\.(?:jpe?g|gif|png|zip|xlsx?|xsd|xml|json|js|css)$", re.IGNORECASE)


def may_be_wanted(document: Enclosure) -> bool:
    """Whether an exhibit's type and description leave it worth reading."""
    if not is_text_exhibit(document):
        return False
    label = f"{document.type} {document.description}"
    if re.search(r"\breins", label, re.IGNORECASE):
        return False
    item = _item(document)
    if item in _CUSTODY_ITEMS + _OTHER_CONTRACT_ITEMS or _SUBJECT.search(label):
        return True
    return item is None and bool(re.match(r"EX-(?:99|8|9|10)(?!\d)", document.type, re.IGNORECASE))


def is_wanted(document: Enclosure, text: str) -> bool:
    """Whether an exhibit is a custody or fund-services contract, by its own title first and its label second."""
    title = read_title(text)
    named = f"{title.text or ''} {cited_title(text) or '' if title.kind == 'amendment' else ''}"
    if _NOT_WANTED.search(named) and "custod" not in named.lower():
        return False
    if _item(document) in _CUSTODY_ITEMS and "custod" in text.lower():
        return True
    label = f"{document.type} {document.description}"
    return any(
        _SUBJECT.search(words) and _INSTRUMENT.search(words) and not _NOT_WANTED.search(words)
        for words in (named, label)
    )


def is_text_exhibit(document: Enclosure) -> bool:
    """Whether a document is an exhibit that holds text."""
    return document.type.upper().startswith("EX-") and not _BINARY.search(document.filename)


def _item(document: Enclosure) -> str | None:
    match = _ITEM.match(document.type)
    return match[1].upper() if match else None
