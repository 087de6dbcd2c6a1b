"""Placeholders for the pages and parts of a document that could not be read.

A placeholder stays in the text, so that a person or a model sees the gap. It holds a hash of what is missing, so two
documents that differ only there are not taken for copies.
"""

import hashlib
import re

PLACEHOLDER = re.compile(r"\[Not read: ([^\[\]\n]{1,120}) \(content [0-9a-f]{12}\)\]")
OCR_ADVICE = 'Scans and garbled text need OCR: pip install "lexeval[ocr]". If it is installed, use a clearer copy.'
_MOST_NAMED = 30


def placeholder(name: str, content: bytes) -> str:
    """Return the paragraph that stands for a missing part, such as "page 2"."""
    return f"\n\n[Not read: {name} (content {hashlib.sha256(content).hexdigest()[:12]})]\n\n"


def unread_message(text: str) -> str | None:
    """Name the parts that are missing from a document's text and say what to do, or return None if it is whole."""
    names = list(dict.fromkeys(PLACEHOLDER.findall(text)))
    if not names:
        return None
    message = ", ".join(names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        message += f" and {len(names) - _MOST_NAMED} more"
    message += " could not be read."
    if any(name.startswith("page ") for name in names):
        message += f" {OCR_ADVICE}"
    if not all(name.startswith("page ") for name in names):
        message += " Save a picture or an embedded file as a PDF of its own."
    return message
