"""Pages, marks and options are read as a person reads them."""

import pytest

from lexeval.documents.files import text_of
from lexeval.documents.scans import is_garbled
from tests.documents.made import docx, paragraph, printed


def column(x, y, *lines):
    return [(x, y - 14 * index, line) for index, line in enumerate(lines)]


def test_running_headers_and_footers_do_not_interrupt_a_sentence():
    def page(number, *lines):
        margins = [(72, 760, "Custody Agreement"), (72, 40, f"ACME-00{number + 40}"), (300, 54, f"- {number} -")]
        return [*margins, *column(72, 700, *lines)]

    text = text_of(printed(page(1, "at least 120"), page(2, "days before", "30"), page(3, "June")))
    assert text.split("\n") == ["Custody Agreement", "at least 120", "days before", "30", "June"]


def test_a_line_of_the_body_that_two_pages_share_is_kept():
    page = column(72, 720, "Fee 10", "Wire 12", "Check 14", "Other 16", "20")
    assert text_of(printed(page, page)).count("\n") == 9


def test_a_note_mark_stays_out_of_a_number_and_its_note_out_of_the_sentence():
    first = [*column(72, 714, "Either party", "may give"), (72, 686, "at least 60"), (138, 690, "1", 6)]
    first += [(72, 103, "1", 5), (76, 100, "Calendar days.", 8)]
    text = text_of(printed(first, column(72, 700, "days' notice.")))
    assert text == "Either party\nmay give\nat least 60\ndays' notice.\n\n[1] Calendar days."


def test_a_table_that_was_drawn_by_columns_is_read_by_rows():
    page = [*column(72, 700, "Service", "Wire", "Check"), *column(300, 700, "Fee", "$15", "$4")]
    assert text_of(printed(page)) == "Service\tFee\nWire\t$15\nCheck\t$4"


def test_columns_in_capitals_are_not_taken_for_a_table():
    left, right = (
        ["THERE IS NO", "WARRANTY OF", "ANY KIND, AND"],
        ["NEITHER PARTY", "IS LIABLE FOR", "LOST PROFITS", "AT ALL."],
    )
    assert text_of(printed([*column(72, 700, *left), *column(300, 700, *right)])).split("\n") == left + right


def test_a_wrapped_cell_stays_whole():
    page = [*column(72, 700, "Governing", "Law"), *column(200, 700, "This is governed by the", "laws of Ohio.")]
    assert text_of(printed(page)) == "Governing\nLaw\nThis is governed by the\nlaws of Ohio."


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("60<sup>1</sup> days from the 1<sup>st</sup>", "60 days from the 1st"),
        ('Ohio<span style="vertical-align: super">(2)</span> law', "Ohio law"),
        ("90 m<sup>2</sup> at 2<sup>1</sup>/2%", "90 m² at 2 1/2%"),
        ("at least ☒ 60 ☐ 90 days", "at least 60 days"),
        ("the laws of ☐ Ohio ☒ New York.", "the laws of New York."),
        ("the laws of ☒ Ohio ☐ New York.", "the laws of Ohio."),
        ("Renews ☐ Ends ☒", "Renews ☐ Ends ☒"),
        ("☐ one year<br>☐ two years", "☐ one year\n☐ two years"),
        ("<input type=checkbox> one year<br><input type=checkbox checked> two years", "☒ two years"),
    ],
)
def test_marks_and_options(page, expected):
    assert text_of(f"<p>{page}</p>".encode()) == expected


def test_a_text_file_keeps_its_marks_and_page_numbers():
    text = "☐ one year\n☒ 60¹ days\nPage 1 of 2"
    assert text_of(text.encode()) == text


def test_an_embedded_file_that_is_missing_leaves_a_placeholder():
    assert "[Not read: a linked file" in text_of(docx(paragraph("Fees:") + "<w:altChunk/>"))


@pytest.mark.parametrize(
    "text",
    [
        "Niniejsza umowa zostaje zawarta na czas nieokreślony i może być wypowiedziana przez każdą ze stron.",
        "Настоящий договор вступает в силу с момента его подписания и действует в течение трёх лет.",
        "By: ____________________ Name: ____________________ Title: ____________________",
        "Growth Fund GRWFX 12345X101\nTrust Shares Bond Fund BNDFX 12345X202\nStrategic Income Fund STRFX 12345X303",
    ],
)
def test_other_languages_and_lists_are_not_taken_for_garbled_text(text):
    assert not is_garbled(text)
