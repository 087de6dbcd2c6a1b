"""Encodings, limits, and workbooks with more formatting than data."""

import json
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from openpyxl.styles import Font

from lexeval._support.text import decode
from lexeval.errors import DataError
from lexeval.tasks import Task, tables

CLAUSES = {
    "cp1251": [("Арендная плата вносится ежемесячно.", "Оплата"), ("Договор действует один год.", "Срок")],
    "cp1250": [("Czynsz płatny jest co miesiąc.", "Płatność"), ("Umowa wygasa z końcem września.", "Okres")],
    "cp1252": [("Le loyer est dû à l’échéance.", "Règlement"), ("Le bail prend fin en février.", "Durée")],
    "cp1253": [("Το μίσθωμα καταβάλλεται κάθε μήνα.", "Πληρωμή"), ("Η σύμβαση λήγει τον Μάιο.", "Διάρκεια")],
    "cp932": [("賃料は毎月末日までに支払うものとする。", "支払"), ("本契約の期間は一年とする。", "期間")],
    "gbk": [("租金应于每月第一天支付。", "付款"), ("本合同的有效期为一年。", "期限")],
}


def texts_and_labels(file):
    task = Task.from_file(file)
    return [(example.text, *task.names(example.gold)) for example in task.load().examples]


@pytest.mark.parametrize("encoding", CLAUSES)
def test_a_csv_in_a_windows_code_page_is_read(encoding):
    lines = ["text;label", *(";".join(row) for row in CLAUSES[encoding])]
    Path("rows.csv").write_bytes("\r\n".join(lines).encode(encoding))
    assert texts_and_labels("rows.csv") == CLAUSES[encoding]


def test_the_cyrillic_export_of_excel_has_its_labels():
    task = Task.from_file(Path(__file__).parent / "cases" / "excel_cp1251.csv")
    assert [label.name for label in task.labels] == ["Оплата", "Срок", "Уведомления"]


def test_a_code_page_is_found_after_many_blocks_of_ascii(monkeypatch):
    monkeypatch.setattr(tables.base, "BLOCK", 512)
    text = "plain words only\n" * 60 + "Арендная плата вносится ежемесячно.\n" * 9
    Path("late.txt").write_bytes(text.encode("cp1251"))
    assert tables.read_text("late.txt") == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_bytes_are_decoded_without_their_byte_order_mark(encoding):
    assert decode("Durée".encode(encoding)) == "Durée"


def test_a_file_in_two_encodings_is_refused(monkeypatch):
    monkeypatch.setattr(tables.base, "BLOCK", 64)
    Path("mixed.txt").write_bytes("La durée du bail.\n".encode() * 9 + "La durée du bail.\n".encode("cp1252"))
    with pytest.raises(DataError, match="Save it as UTF-8"):
        tables.read_text("mixed.txt")


@pytest.mark.parametrize("line_end", [" ", "\n"])
@pytest.mark.parametrize("ending", ["csv", "tsv", "jsonl", "json", "parquet", "xlsx"])
def test_a_cell_past_the_limit_is_refused_and_one_below_it_is_read(ending, line_end, monkeypatch):
    frame = pd.DataFrame({"text": ["Short.", f"word{line_end}" * 200 + "end"], "label": ["A", "B"]})
    file = f"rows.{ending}"
    if ending in ("csv", "tsv"):
        frame.to_csv(file, index=False, sep="," if ending == "csv" else "\t")
    elif ending in ("json", "jsonl"):
        frame.to_json(file, orient="records", lines=ending == "jsonl")
    elif ending == "parquet":
        frame.to_parquet(file)
    else:
        frame.to_excel(file, index=False)

    monkeypatch.setattr(tables.base, "MAX_CELL", 2_000)
    assert texts_and_labels(file) == list(zip(frame.text, frame.label, strict=True))
    monkeypatch.setattr(tables.base, "MAX_CELL", 1_000)
    with pytest.raises(DataError, match=r"(row|line) [23]: .* limit of 1,000 characters"):
        Task.from_file(file)


def test_json_on_one_long_line_is_not_a_long_cell(monkeypatch):
    monkeypatch.setattr(tables.base, "MAX_CELL", 100)
    rows = [{"text": f"Clause {number}", "label": "AB"[number % 2]} for number in range(20)]
    Path("rows.json").write_text(json.dumps({"data": rows}))
    assert len(texts_and_labels("rows.json")) == 20


def save_workbook(rows, formatted_to=0):
    workbook = openpyxl.Workbook()
    for number, cells in rows.items():
        for column, value in enumerate(cells, 1):
            workbook.active.cell(number, column, value)
    for number in range(1, formatted_to + 1):
        workbook.active.cell(number, 1).font = Font(bold=True)
    workbook.save("rows.xlsx")


@pytest.mark.parametrize("block", [7, 100, 1_500, 1 << 21])
def test_rows_that_hold_only_formatting_are_not_parsed(block, monkeypatch):
    save_workbook({1: ("text", "label"), 2: ("First", "A"), 90: ("A narrow <row> " * 300, "B")}, formatted_to=200)
    parsed = []
    shown = tables.workbook._shown
    monkeypatch.setattr(tables.workbook, "_shown", lambda cell: parsed.append(cell) or shown(cell))
    monkeypatch.setattr(tables.base, "BLOCK", block)
    assert [row.number for row in tables.read_table("rows.xlsx", ["text", "label"]).rows] == [2, 90]
    assert len(parsed) == 90 + 3


def test_a_workbook_whose_rows_have_no_numbers_is_read_to_its_end():
    save_workbook({1: ("text", "label"), 2: ("First", "A"), 3: ("Second", "B")})
    with zipfile.ZipFile("rows.xlsx") as numbered, zipfile.ZipFile("bare.xlsx", "w") as bare:
        for name in numbered.namelist():
            bare.writestr(name, numbered.read(name).replace(b'<row r="3"', b"<row"))
    assert texts_and_labels("bare.xlsx") == [("First", "A"), ("Second", "B")]
