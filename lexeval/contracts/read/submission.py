"""EDGAR's complete submissions: a header, then documents in SGML."""

import binascii
import html
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from lexeval._support.text import decode
from lexeval.contracts.records import Filing
from lexeval.documents.files import text_of
from lexeval.errors import DataError

_OPENING = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:-----BEGIN PRIVACY-ENHANCED|<(?:SEC|IMS)-(?:DOCUMENT|HEADER)>|<SUBMISSION>|"
    rb"<DOCUMENT>\s*<TYPE>)"
)


@dataclass(frozen=True, slots=True)
class Enclosure:
    """One document of a submission. `block` is all of it, tags included; `whole` is false if the file ends inside."""

    type: str
    description: str
    filename: str
    block: bytes
    whole: bool = True

    def text(self) -> str:
        """Its plain text."""
        if not self.whole:
            raise DataError("the submission is truncated inside this exhibit. Download it again.")
        body = self.block.partition(b"<TEXT>")[2].removesuffix(b"</DOCUMENT>").rstrip().removesuffix(b"</TEXT>")
        return text_of(_uudecoded(body) if body.lstrip().startswith(b"<PDF>") else body)


def is_submission(data: bytes) -> bool:
    """Whether a file opens as a submission does, in any of EDGAR's styles."""
    return bool(_OPENING.match(data))


def header_of(data: bytes) -> bytes:
    """Everything before the first document."""
    end = data.find(b"<DOCUMENT>")
    return data if end < 0 else data[:end]


def read_filing(data: bytes) -> Filing:
    """The filers and funds that a submission's header names, in the `KEY: value` or the tagged style."""
    header = decode(header_of(data))

    def values(*labels: str) -> tuple[str, ...]:
        matches = re.findall(rf"(?:{'|'.join(labels)})[ \t]*([^\r\n<]*)", header)
        return tuple(dict.fromkeys(html.unescape(value).strip() for value in matches if value.strip()))

    filed = None
    with suppress(ValueError, IndexError):
        filed = date.fromisoformat(values("FILED AS OF DATE:", "<FILING-DATE>")[0])
    return Filing(
        accession=next(iter(values("ACCESSION NUMBER:", "<ACCESSION-NUMBER>")), None),
        form=next(iter(values("CONFORMED SUBMISSION TYPE:", "<TYPE>")), None),
        filed=filed,
        filers=values("COMPANY CONFORMED NAME:", "<CONFORMED-NAME>"),
        ciks=tuple(int(cik) for cik in values("CENTRAL INDEX KEY:", "<CIK>") if re.fullmatch(r"\d{1,10}", cik)),
        funds=values("<SERIES-NAME>"),
    )


def documents(data: bytes) -> Iterator[Enclosure]:
    """The documents of a submission, in order."""
    start = data.find(b"<DOCUMENT>")
    while start >= 0:
        following = data.find(b"<DOCUMENT>", start + 1)
        limit = len(data) if following < 0 else following
        end = data.find(b"</DOCUMENT>", start, limit)
        block = data[start:limit] if end < 0 else data[start : end + len(b"</DOCUMENT>")]
        tags = block[:2000].partition(b"<TEXT>")[0].decode("latin-1")
        fields = {tag: value.strip() for tag, value in re.findall(r"<([A-Z]+)>([^\r\n<]*)", tags)}
        whole = end >= 0 or following >= 0
        yield Enclosure(fields.get("TYPE", ""), fields.get("DESCRIPTION", ""), fields.get("FILENAME", ""), block, whole)
        start = following


def _uudecoded(body: bytes) -> bytes:
    lines = [line for line in body.splitlines() if line.strip() not in (b"", b"<PDF>", b"</PDF>", b"end")]
    try:
        return b"".join(binascii.a2b_uu(line) for line in lines[1:])
    except binascii.Error:
        raise DataError("it is a PDF whose uuencoding is damaged. Download the submission again.") from None
