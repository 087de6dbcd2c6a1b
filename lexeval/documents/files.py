"""Finding documents, and reading each by what it holds."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from lexeval._support.text import decode
from lexeval.documents.mail import MailPart, mail_parts
from lexeval.documents.markup import plain_text
from lexeval.documents.pdf import pdf_text
from lexeval.documents.unread import PLACEHOLDER, placeholder, unread_message
from lexeval.documents.word import word_text
from lexeval.errors import DataError

SUFFIXES = (".txt", ".text", ".md", ".htm", ".html", ".xhtml", ".pdf", ".docx", ".docm", ".eml", "")
MAX_FILE_BYTES = 500_000_000
MAX_CHARACTERS = 5_000_000
_SAVE_AS = "Save it as .docx, PDF, HTML or text."
_DEEPEST_EMBEDDING = 3
_HIDDEN = (".", "~$")  # the second marks Word's note that a file is open


def find_files(paths: Iterable[Path], *, leave_out: Path | None = None) -> Iterator[Path]:
    """The given files and those in the given folders, in a fixed order, without hidden ones and `leave_out`."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        unreadable: list[OSError] = []
        for folder, folders, names in os.walk(path, onerror=unreadable.append):
            folders[:] = sorted(name for name in folders if name[0] != "." and Path(folder, name) != leave_out)
            yield from (Path(folder, name) for name in sorted(names) if not name.startswith(_HIDDEN))
        yield from (Path(error.filename) for error in unreadable)


def read_text(path: str | os.PathLike[str]) -> str:
    """A file's text, which may be empty. A DataError gives the cause and the fix, but not the file's name."""
    data = read_bytes(Path(path))
    if not is_mail(Path(path)):
        return text_of(data)
    texts = []
    for part in mail_parts(data):
        try:
            texts.append(mail_part_text(part))
        except DataError:
            name = re.sub(r"[\[\]\s]+", " ", part.name)[:80]
            texts.append(placeholder(f"the attachment {name}" if name else "the message", part.content).strip())
    return _within_limit("\n\n".join(texts).strip())


def is_mail(path: Path) -> bool:
    """Whether a file is an e-mail message. Only its name says so, because a text file may start with "From:" too."""
    return path.suffix.lower() == ".eml"


def mail_part_text(part: MailPart) -> str:
    """The tidied text of a message's body or attachment."""
    suffix = Path(part.name).suffix.lower()
    if suffix not in SUFFIXES or suffix == ".eml":
        raise DataError(f"{suffix} attachments are not read. {_SAVE_AS}")
    if suffix == ".pdf" and not _is_pdf(part.content):
        raise DataError("named .pdf, but not a PDF.")
    return text_of(part.content)


def read_bytes(path: Path, suffixes: tuple[str, ...] = SUFFIXES) -> bytes:
    """The content of a file whose name and size allow it to be a document."""
    suffix = path.suffix.lower()
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise DataError("not a regular file, or a folder that cannot be listed.")
        if suffix not in suffixes:
            raise DataError(f"{suffix.encode(errors='replace').decode()} files are not read. {_SAVE_AS}")
        if size > MAX_FILE_BYTES:
            raise DataError(f"larger than {MAX_FILE_BYTES // 10**6} MB. Split it into smaller files.")
        data = path.read_bytes()
    except OSError as error:
        raise DataError(f"cannot be read: {error.strerror}.") from None
    if data and suffix == ".pdf" and not _is_pdf(data):
        raise DataError("named .pdf, but not a PDF.")
    return data


def text_of(data: bytes, depth: int = 0) -> str:
    """The tidied text of a document in any of the formats. `depth` counts the documents that it is embedded in."""
    read_embedded = partial(_embedded_text, depth=depth + 1)
    if data.startswith(b"PK\x03\x04"):
        text = word_text(data, read_embedded)
    elif data.startswith((b"\xd0\xcf\x11\xe0", b"{\\rtf")):
        raise DataError(f"an old or password-protected Word file, or RTF. {_SAVE_AS}")
    else:
        text = pdf_text(data, read_embedded) if _is_pdf(data) else plain_text(decode(data))
    if PLACEHOLDER.match(text) and not PLACEHOLDER.sub("", text).strip():
        raise DataError(str(unread_message(text)))
    return _within_limit(text)


def _embedded_text(data: bytes, depth: int) -> str:
    """The text of a file inside a document, or a placeholder if it cannot be read."""
    if depth <= _DEEPEST_EMBEDDING:
        with suppress(DataError):
            if re.search(rb"(?im)^MIME-Version:", data[:1000]):  # a web archive
                return "\n\n".join(text_of(part.content, depth) for part in mail_parts(data) if not part.name)
            return text_of(data, depth)
    return placeholder("an embedded file", data)


def _within_limit(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise DataError(f"more than {MAX_CHARACTERS:,} characters of text. Split it into smaller files.")
    return text


def _is_pdf(data: bytes) -> bool:
    return b"%PDF-" in data[:1024]
