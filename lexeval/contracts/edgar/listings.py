"""Which filings exist: EDGAR's quarterly indexes, and each filer's pages of submissions."""

import html
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

import lxml.html
from dateutil.relativedelta import relativedelta

from lexeval.contracts.edgar.client import Edgar
from lexeval.contracts.read import submission
from lexeval.errors import InputError, RequestError

FIRST_DAY = date(1993, 1, 1)
_ACCESSION = r"\d{10}-\d\d-\d{6}"
_ROW_END = re.compile(rf"[|\s](\d{{4}}-?\d\d-?\d\d)[|\s]+edgar/data/(\d+)/({_ACCESSION})\.txt")


@dataclass(frozen=True, slots=True, order=True)
class Listed:
    """A filing in an index."""

    filed: date
    accession: str
    cik: int
    form: str


def read_cik(spelt: str) -> int:
    """The number in "1100663", "0001100663" or "CIK0001100663"."""
    if match := re.fullmatch(r"(?:CIK)?\s*([0-9]{1,10})", spelt.strip(), re.IGNORECASE):
        return int(match[1])
    raise InputError(f"{spelt!r} is not a CIK. That is a filer's number on EDGAR, of up to ten digits.")


def read_period(spelt: str) -> tuple[date, date]:
    """The first and last day of "2020", "2020Q1", "2020-03" or "2020-03-18"."""
    match = re.fullmatch(r"(\d{4})(?:[-\s]?Q(?:TR)?([1-4])|[-/](\d\d?)(?:[-/](\d\d?))?)?", spelt.strip(), re.IGNORECASE)
    try:
        if match:
            year, quarter, month, day = match.groups()
            if day:
                first = date(int(year), int(month), int(day))
                return first, first
            if month:
                first, months = date(int(year), int(month), 1), 1
            elif quarter:
                first, months = date(int(year), 3 * int(quarter) - 2, 1), 3
            else:
                first, months = date(int(year), 1, 1), 12
            return first, first + relativedelta(months=months, days=-1)
    except (ValueError, OverflowError):
        pass
    raise InputError(f"{spelt!r} is not a period. Write 2020, 2020Q1, 2020-03 or 2020-03-18.")


def read_index(content: str) -> Iterator[Listed]:
    """The rows of a `form.idx` or `master.idx`, read from their ends because long names overflow their column."""
    for line in content.splitlines():
        if row := _ROW_END.search(line):
            form = line.split("|")[-3] if line.count("|") >= 4 else re.split(r"\s\s", line, maxsplit=1)[0]
            yield Listed(date.fromisoformat(row[1]), row[3], int(row[2]), form.strip())


def quarters(since: date, until: date) -> Iterator[tuple[int, int]]:
    """The years and quarters that a period touches."""
    for index in range(since.year * 4 + (since.month - 1) // 3, until.year * 4 + (until.month - 1) // 3 + 1):
        yield index // 4, index % 4 + 1


def by_quarter(edgar: Edgar, year: int, quarter: int, form: str) -> list[Listed] | None:
    """A quarter's filings of one form, or None if it has no index."""
    url = f"{edgar.archives}/Archives/edgar/full-index/{year}/QTR{quarter}/master.idx"
    if (content := edgar.get(url)) is None:
        return None
    if b"-----" not in content[:2000]:
        raise RequestError(f"{url} is not an EDGAR index.")
    rows = b"\n".join(line for line in content.splitlines() if form.encode() in line)
    return [row for row in read_index(rows.decode("latin-1")) if row.form == form]


def by_filer(edgar: Edgar, cik: int, since: date, until: date) -> Iterator[Listed]:
    """A filer's filings, from its first page and from each older page that the period touches."""
    first = _page(edgar, f"CIK{cik:010}.json")
    if first is None:
        raise InputError(f"EDGAR has no filer with CIK {cik}. Look the filer up by name on sec.gov.")
    try:
        yield from _rows(first["filings"]["recent"], cik)
        for older in first["filings"].get("files", ()):
            touched = older["filingFrom"] <= until.isoformat() and older["filingTo"] >= since.isoformat()
            if touched and re.fullmatch(r"CIK[\w-]+\.json", older["name"]):
                yield from _rows(_page(edgar, older["name"]), cik)
    except (KeyError, TypeError, ValueError):
        raise RequestError(f"the submissions of CIK {cik} are incomplete, or not in EDGAR's format.") from None


def _page(edgar: Edgar, name: str) -> Any:
    content = edgar.get(f"{edgar.submissions}/submissions/{name}")
    try:
        return content and json.loads(content)
    except ValueError:
        raise RequestError(f"EDGAR's {name} is not JSON.") from None


def _rows(page: Any, cik: int) -> Iterator[Listed]:
    for accession, filed, form in zip(page["accessionNumber"], page["filingDate"], page["form"], strict=True):
        if re.fullmatch(_ACCESSION, accession):
            yield Listed(date.fromisoformat(filed), accession, cik, form)


def contents(edgar: Edgar, row: Listed) -> list[submission.Enclosure]:
    """A filing's documents without their texts; none if EDGAR has no list of them."""
    stem = f"{edgar.archives}/Archives/edgar/data/{row.cik}/{row.accession.replace('-', '')}/{row.accession}"
    if headers := edgar.get(f"{stem}-index-headers.html"):
        return list(submission.documents(html.unescape(headers.decode("latin-1")).encode()))
    # Older filings have only the page for people, whose columns are Seq, Description, Document, Type and Size.
    page = (edgar.get(f"{stem}-index.html") or b"").decode("latin-1")
    table = lxml.html.fromstring(f"<div>{page}</div>").xpath("//table[contains(@class, 'tableFile')]//tr")
    lines = ([cell.text_content().strip() for cell in line.xpath("td")] for line in table)
    return [submission.Enclosure(cells[3], cells[1], cells[2], b"") for cells in lines if len(cells) > 3 and cells[3]]
