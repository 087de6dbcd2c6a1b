"""The tables and messages that a person reads on the command line."""

from pathlib import Path

import pytest

from lexeval import contracts
from lexeval.cli import main
from lexeval.contracts.reviewing.cells import Cell, not_read
from lexeval.contracts.reviewing.table import ReviewRow, ReviewTable

FAMILIES = Path(__file__).parent / "cases" / "families"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("display") / "store"
    contracts.ingest([FAMILIES], folder)
    return str(folder)


def test_an_answers_table_tells_contracts_of_one_title_apart(folder):
    answer = contracts.ask("What is due within 365 days?", folder, as_of="2027-01-15")
    table = answer.tables()[0]
    column = table.header.index("between")
    assert [row[column].split()[0] for row in table.rows] == ["Birchwood", "Oakmere"]


def test_show_takes_a_usual_name_for_a_clause(folder, capsys):
    main(["contracts", "show", "birch-master.txt", "--clause", "fees", "--as-of", "2027-01-15", "--store", folder])
    assert "1.25 basis points" in capsys.readouterr().out


def test_show_does_not_present_a_notice_period_as_a_deadline(folder, capsys):
    main(["contracts", "show", "hazel-master.txt", "--as-of", "2027-01-15", "--store", folder])
    output = capsys.readouterr().out
    assert "60 days" in output
    assert "notice by" not in output


@pytest.mark.parametrize(("cell", "advised"), [(not_read("the reply was not JSON"), True), (Cell("not_stated"), False)])
def test_a_review_says_how_to_replace_an_unusable_reply(folder, cell, advised):
    with contracts.open_store(folder) as store:
        master = store.find("oak-master.txt")
    row = ReviewRow(documents=(master,), cells={"cap": cell}, notes=(), replied=True)
    table = ReviewTable({"cap": "Is liability capped?"}, [row])
    assert ("--no-cache" in " ".join(table.tables()[-1].notes)) == advised
