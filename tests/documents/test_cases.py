"""Whole files, from their bytes to their facts. The files in cases/ are model-written, with invented names."""

import shutil
from datetime import date
from pathlib import Path

import pypdfium2
import pytest

import lexeval
from lexeval.contracts import Store, ingest
from lexeval.contracts.extract.facts import extract
from lexeval.contracts.records import value_of
from lexeval.documents import read_text, scans

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr(scans, "has_ocr", lambda: False)


def facts_of(name):
    ingest(CASES / name, "store", workers=1)
    with Store("store") as store:
        (contract,) = store
    facts = (value_of(contract.dates.dated), contract.term.end, value_of(contract.notice), value_of(contract.law))
    return tuple(fact and str(fact) for fact in facts)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("footer_in_sentence.pdf", ("2022-03-09", "2025-03-09", "120 days", "Ohio")),
        ("superscript_note.docx", ("2022-06-01", "2025-06-01", "60 days", None)),
        ("ticked_options.docx", ("2024-04-03", "2029-04-03", None, "Oregon")),
        ("legacy_dropdowns.docx", ("2023-03-01", "2026-03-01", None, "Ohio")),
        ("altchunk_html.docx", ("2023-01-12", "2026-01-12", "90 days", "Ohio")),
        ("two_columns.pdf", ("2021-04-06", "2024-04-06", "90 days", "Maryland")),
        ("uk_day_first.txt", ("2024-04-03", "2027-04-02", None, "England and Wales")),
        ("mail_attachment.eml", ("2025-01-30", "2028-01-30", "90 days", "Ohio")),
    ],
)
def test_a_file_gives_the_facts_that_a_person_reads(name, expected):
    assert facts_of(name) == expected


def test_a_fee_is_kept_apart_from_its_note_mark():
    assert "Outgoing wire\t$15 [2]" in read_text(CASES / "superscript_note.docx")


def test_a_scanned_page_is_read_with_ocr():
    pytest.importorskip("rapidocr")
    assert facts_of("partly_scanned.pdf") == ("2022-05-03", "2025-05-03", "90 days", "Ohio")


def test_without_ocr_every_ingest_names_the_page_and_the_term_is_unknown(without_ocr, cli):
    for _ in range(2):
        result = ingest(CASES / "partly_scanned.pdf", "store", workers=1)
        assert "partly_scanned.pdf: page 2 could not be read" in result.warnings[0]
    with Store("store") as store:
        (contract,) = store
        assert store.current_term(contract.id, date(2027, 1, 15)).status == "unknown"
    assert "page 2" in cli("contracts", "ingest", CASES / "partly_scanned.pdf", "--store", "store", "--workers", 1).out


def test_without_ocr_a_garbled_file_is_skipped_with_advice(without_ocr):
    (skipped,) = ingest(CASES / "garbled_font.pdf", "store", workers=1).skipped
    assert "page 1" in skipped.reason and "lexeval[ocr]" in skipped.reason


def test_without_ocr_classify_sends_the_file_to_review(without_ocr):
    Path("papers").mkdir()
    for name in ("partly_scanned.pdf", "two_columns.pdf"):
        shutil.copy(CASES / name, "papers")
    result = lexeval.classify("papers", ["Lease", "Custody"], model=lambda prompt: "Custody")
    assert result.statuses == ["review", "unchecked"]
    assert "page 2" in result.to_pandas()["reason"][0]
    assert any("page 2" in warning for warning in result.warnings)


def test_two_files_that_differ_only_in_a_scan_are_not_copies(without_ocr):
    with pypdfium2.PdfDocument(CASES / "partly_scanned.pdf") as pdf:
        pdf[1].set_rotation(180)
        pdf.save("other.pdf")
    assert ingest([CASES / "partly_scanned.pdf", "other.pdf"], "store", workers=1).ingested == 2


def dated_contract(law, more=""):
    return (
        "SERVICES AGREEMENT\n\nThis Agreement is dated 03/04/2024 and is between Alder Limited and Birch Limited.\n\n"
        f"1. Term. This Agreement shall continue for three (3) years from the date hereof. {more}\n\n"
        f"2. Law. This Agreement is governed by the laws of {law}."
    )


@pytest.mark.parametrize(
    ("law", "more", "dated"),
    [
        ("Ohio", "", date(2024, 3, 4)),
        ("Singapore", "", date(2024, 4, 3)),
        ("Ohio", "Dates are written DD/MM/YYYY.", date(2024, 4, 3)),
        ("England", "Fees are due on 05/25/2024.", date(2024, 3, 4)),
        ("England", "Dates in this Agreement are in US format.", date(2024, 3, 4)),
        ("England", "Dates follow the convention of the Bank.", None),
        ("Ontario", "", None),
        ("Ohio", "Birch Limited is registered in England.", None),
        ("Ohio", "Fees are due on 05/25/2024 and 25/06/2024.", None),
    ],
)
def test_a_numeric_date_has_the_order_of_its_contract(law, more, dated):
    contract = extract(dated_contract(law, more))
    assert value_of(contract.dates.dated) == dated
    assert contract.term.end == (dated and dated.replace(year=2027))


def test_a_date_in_doubt_is_shown_in_both_readings():
    Path("a.txt").write_text(dated_contract("Ontario"), encoding="utf-8")
    assert "03/04/2024 is 2024-03-04 or 2024-04-03" in ingest("a.txt", "store", workers=1).warnings[0]
