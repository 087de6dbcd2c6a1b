"""The contracts in a file."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lexeval.contracts.extract.title import read_title
from lexeval.contracts.read import exhibits, submission
from lexeval.contracts.records import Source
from lexeval.documents.files import SUFFIXES, is_mail, mail_part_text, read_bytes, text_of
from lexeval.documents.mail import mail_parts
from lexeval.errors import DataError

_FEWEST_WORDS = 8
_LONGEST_COVER_NOTE = 1000  # characters
_FORM_COVER = re.compile(r"(?i:securities\s+and\s+exchange\s+commission\s+washington).{0,300}?\bFORM\s", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file, or an exhibit in one, that was left out, and why."""

    source: str
    path: str
    reason: str


def printable(path: str | Path) -> str:
    """A path as text that SQLite and JSON accept, even if its name is not valid UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


def skip(path: Path, reason: str) -> Skipped:
    """The record of leaving a file out."""
    return Skipped(printable(path.name), printable(path), reason)


def read_contracts(path: Path, *, all_exhibits: bool = False) -> Iterator[tuple[Source, str] | Skipped]:
    """The text of each contract in a file."""
    try:
        data = read_bytes(path, (*SUFFIXES, ".nc", ".sgml"))
        if is_mail(path):
            yield from _attachments(path, data)
        elif submission.is_submission(data):
            yield from _exhibits(path, data, all_exhibits)
        else:
            yield Source(printable(path.name), printable(path)), _checked(text_of(data))
    except DataError as error:
        yield skip(path, str(error))


def _attachments(path: Path, data: bytes) -> Iterator[tuple[Source, str] | Skipped]:
    """Each attachment of an e-mail message is a contract. So is its body, if it is titled as one or stands alone."""
    parts = mail_parts(data)
    if not parts:
        raise DataError("it is empty.")
    has_attachments = any(part.name for part in parts)
    for part in parts:
        name = part.name.encode(errors="replace").decode()
        try:
            text = mail_part_text(part)
            if name or not has_attachments or (len(text) > _LONGEST_COVER_NOTE and read_title(text).is_contract):
                yield Source(printable(path.name), printable(path), name or None), _checked(text)
        except DataError as error:
            yield skip(path, f"{name or 'the message'}: {error}")


def _exhibits(path: Path, data: bytes, all_exhibits: bool) -> Iterator[tuple[Source, str] | Skipped]:
    filing = submission.read_filing(data) if submission.header_of(data).strip() else None
    documents = list(submission.documents(data))
    # EDGAR serves a single exhibit inside its <DOCUMENT> tags: whoever saved that one file wants it.
    alone = filing is None and len(documents) == 1
    any_reported = False
    for document in documents:
        if not (alone or (exhibits.is_text_exhibit if all_exhibits else exhibits.may_be_wanted)(document)):
            continue
        try:
            text = document.text()
            if alone or exhibits.is_wanted(document, text) or (all_exhibits and read_title(text).is_contract):
                yield Source(printable(path.name), printable(path), document.type, filing), _checked(text)
                any_reported = True
        except DataError as error:
            yield skip(path, f"{document.type}: {error}")
            any_reported = True
    if not any_reported:
        wanted = "agreement" if all_exhibits else "custody or fund-services exhibit"
        hint = "" if all_exhibits else " Use --all-exhibits to include agreements of any kind."
        yield skip(path, f"no {wanted} among its {len(documents)} documents.{hint}")


def _checked(text: str) -> str:
    if len(text.split(maxsplit=_FEWEST_WORDS)) < _FEWEST_WORDS:
        raise DataError("it has too little text to be a contract." if text else "it is empty.")
    if _FORM_COVER.search(text, 0, 1500) or text.startswith("<SEC-DOCUMENT>"):
        raise DataError("it is a filing's main document or index, not a contract. Ingest the complete submission.")
    return text
