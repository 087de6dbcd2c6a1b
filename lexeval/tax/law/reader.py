"""Read a file of law in any supported format, as a stream of sections."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from lexeval._support.extras import require
from lexeval.errors import DataError
from lexeval.tasks.tables import MAX_BYTES, READERS, read_table
from lexeval.tax.law import ecfr, uslm
from lexeval.tax.law.markup import name_of
from lexeval.tax.law.section import Section

_FORMATS = "Give USLM or eCFR XML (zipped or not), or JSON Lines of {section, heading, text}."


def read_sections(path: Path) -> Iterator[Section]:
    """The sections in force in a file. A file with none is an error."""
    if not path.is_file():
        raise DataError(f"there is no file {path}. Check the path.")
    has_sections = False
    try:
        for section in _sections(path):
            if section.lines and section.number:
                has_sections = True
                yield section
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise DataError(f"{path} is not a valid zip file ({error}). Download it again.") from None
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror or error}.") from None
    if not has_sections:
        raise DataError(f"{path} contains no sections of law. {_FORMATS}")


def _sections(path: Path) -> Iterator[Section]:
    if path.suffix.lower() in READERS:
        yield from _rows(path)
    elif path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            members = [m for m in archive.infolist() if m.filename.lower().endswith(".xml")]
            _check_size(path, sum(member.file_size for member in members))
            for member in members:
                if member.flag_bits & 1:
                    raise DataError(f"{path} is locked with a password. Unzip it first.")
                if not Path(member.filename).name.startswith("._"):  # macOS adds these to a zip
                    with archive.open(member) as stream:
                        yield from _xml(stream, f"{path} ({member.filename})")
    else:
        _check_size(path, path.stat().st_size)
        with path.open("rb") as stream:
            yield from _xml(stream, str(path))


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(f"{path} is larger than the limit of 1 GiB (unpacked). Give one title at a time.")


def _rows(path: Path) -> Iterator[Section]:
    table = read_table(path, ("section", "heading", "text"))
    number, text = table.column("section", fix=_FORMATS), table.column("text", fix=_FORMATS)
    heading = table.find("heading")
    for row in table.rows:
        if not row.cells.get(number) or not isinstance(row.cells.get(text), str) or not row.cells[text].strip():
            raise table.error(row, "a section needs its number and its text. Fill both in.")
        name = row.cells.get(heading) if heading else ""
        yield ecfr.from_text(str(row.cells[number]), str(name or ""), row.cells[text])


def _xml(stream: IO[bytes], origin: str) -> Iterator[Section]:
    require("lxml", "tax")
    from lxml import etree

    elements = etree.iterparse(
        stream,
        tag=("{*}section", "DIV8"),
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        for _, element in elements:
            if next(element.iterancestors("{*}section", "DIV8"), None) is not None:
                continue  # quoted inside another section, which is still being read
            if name_of(element) == "DIV8":
                yield ecfr.read_section(element, _title(element))
            elif section := uslm.read_section(element):
                yield section
            element.clear()
    except etree.XMLSyntaxError as error:
        raise DataError(f"{origin} cannot be read as XML ({error.msg}). {_FORMATS}") from None


def _title(element: Any) -> str:
    # In govinfo's bulk files, DIV1's N is the volume, so the number is taken from the heading.
    for head in element.xpath("ancestor::DIV1/HEAD/text()"):
        if match := re.search(r"Title (\d+)", head):
            return match[1]
    named = re.search(r"title-(\d+)|(\d+) CFR", element.get("hierarchy_metadata", ""))
    return (named[1] or named[2]) if named else "26"
