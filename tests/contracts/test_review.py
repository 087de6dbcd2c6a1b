"""The review table, through the real client."""

import csv
import json
import re
from pathlib import Path

import openpyxl
import pytest

from lexeval import InputError, LexevalWarning, contracts
from lexeval.contracts.reviewing.cells import Excerpt, cells_in_reply
from lexeval.contracts.reviewing.options import parse_columns
from lexeval.models.base import Completion
from tests.contracts.drafts import amendment, joined, master
from tests.fake_openai import Error

MODEL = {"model": "gpt-4o-mini", "price": "1,2", "progress": False, "budget": 1}
COLUMNS = {"cap": "Is liability capped, and at what amount?", "audit": "May the Trust audit the Custodian?"}
COMMAND = ["contracts", "review", "--store", "store", "--model", "gpt-4o-mini", "--price", "1,2", "--budget", "1"]
COMMAND += [part for name, question in COLUMNS.items() for part in ("--column", f"{name}={question}")]
CAP = "Liability is limited to $1,000,000 a year."
NEW_CAP = "Liability is limited to $5,000,000 a year."
FILLER = [f"The Custodian keeps book number {number} with care." for number in range(500)]


def last_cap(call):
    """Answer as a careful reader would: with the last cap in the text."""
    caps = list(re.finditer(r"Liability is limited to (\$[\d,]+) a year", call.prompt))
    cap = {"value": caps[-1][1], "quote": caps[-1][0]} if caps else None
    return json.dumps({"cap": cap, "audit": None})


@pytest.fixture(autouse=True)
def _reader(server):
    server.answer = last_cap


@pytest.fixture
def long_family(stored):
    return stored({"a.txt": joined(master(), CAP, " ".join(FILLER)), "b.txt": joined(amendment(), NEW_CAP)})


def test_a_master_and_its_amendment_share_one_request_and_one_row(stored, server, cli):
    store = stored({"a.txt": joined(master(), CAP), "b.txt": joined(amendment(), NEW_CAP)})
    (row,) = cli(*COMMAND, "--json").json["rows"]
    cap, audit = row["cells"]["cap"], row["cells"]["audit"]
    assert (row["id"], row["source"], len(server.calls)) == (store.find("a.txt").id, "a.txt", 1)
    assert (cap["status"], cap["value"], cap["source"]) == ("answered", "$5,000,000", "b.txt")
    assert store.text(cap["contract_id"])[cap["start"] : cap["end"]] == cap["quote"]
    assert (audit["status"], audit["value"], audit["quote"]) == ("not_stated", None, None)
    assert "$5,000,000" in cli(*COMMAND).out

    (earlier,) = contracts.review(store, COLUMNS, **MODEL, as_of=store.find("a.txt").day).rows
    assert earlier.cells["cap"].value == "$1,000,000"
    assert "b.txt is left out" in earlier.notes[0]


def test_every_sentence_of_a_long_family_is_read_and_the_amendment_wins(long_family, server, shared):
    most = contracts.estimate_review("store", COLUMNS, **MODEL, context=3000).max_cost_usd
    table = contracts.review("store", COLUMNS, **MODEL, context=3000)
    assert len(server.calls) > 3
    assert all(any(sentence in call.prompt for call in server.calls) for sentence in FILLER)
    assert all(call.prompt_tokens + call.output_limit <= 3000 for call in server.calls)
    cap = table.rows[0].cells["cap"]
    assert (cap.value, [other.value for other in cap.others]) == ("$5,000,000", ["$1,000,000"])
    assert long_family.text(cap.answer.contract_id)[cap.answer.start : cap.answer.end] == cap.quote
    assert table.cost_usd <= most
    assert contracts.estimate_review("store", COLUMNS, **MODEL, context=3000).max_cost_usd == 0


def test_an_amendment_in_a_later_window_is_read_beside_the_section_that_it_deletes(stored, server):
    deletion = "Section 9 of the Agreement is deleted"
    stored({"a.txt": joined(master(), f"9. Limits. {CAP}", *FILLER), "b.txt": joined(amendment(), f"{deletion}.")})

    def reader(call):
        if deletion in call.prompt and "9. Limits" in call.prompt:
            return json.dumps({"cap": {"value": "no longer", "quote": deletion}, "audit": None})
        return last_cap(call)

    server.answer = reader
    (row,) = contracts.review("store", COLUMNS, **MODEL, context=3000).rows
    assert (row.cells["cap"].value, row.source_of(row.cells["cap"])) == ("no longer", "b.txt")


def test_windows_that_differ_are_reconciled_in_a_batch_too(stored, server):
    stored({"a.txt": joined(master(), CAP, *FILLER, NEW_CAP)})
    (row,) = contracts.review("store", COLUMNS, **MODEL, context=3000, batch=True, wait=True).rows
    assert (row.cells["cap"].value, row.cells["cap"].others[0].value) == ("$5,000,000", "$1,000,000")


def test_a_failed_request_is_not_read_and_is_sent_again(stored, server):
    stored({"a.txt": joined(master(), CAP), "b.txt": master("May 2, 2001")})
    server.answer = lambda call: Error(500) if CAP in call.prompt else last_cap(call)
    with pytest.warns(LexevalWarning, match="failed"):
        table = contracts.review("store", COLUMNS, **MODEL, retries=0)
    assert [row.cells["audit"].status for row in table.rows] == ["not_stated", "not_read"]
    server.answer = last_cap
    assert contracts.review("store", COLUMNS, **MODEL).rows[1].cells["cap"].value == "$1,000,000"


def test_one_unusable_window_leaves_the_cells_not_read(long_family, server):
    server.answer = lambda call: "I cannot tell." if NEW_CAP in call.prompt else last_cap(call)
    cells = contracts.review("store", COLUMNS, **MODEL, context=3000).rows[0].cells
    assert [(cell.status, cell.value) for cell in cells.values()] == [("not_read", None)] * 2
    assert cells["cap"].others[0].value == "$1,000,000"


@pytest.mark.parametrize("out", [None, "mine"])
def test_adding_or_removing_a_contract_pays_only_for_what_is_new(stored, server, out):
    stored({"a.txt": joined(master(), CAP)})
    contracts.review("store", COLUMNS, **MODEL, out=out)
    stored({"older.txt": joined(master("May 2, 2001"), NEW_CAP)})
    table = contracts.review("store", COLUMNS, **MODEL, out=out)
    values = {row.contract.source: row.cells["cap"].value for row in table.rows}
    assert (values, len(server.calls)) == ({"a.txt": "$1,000,000", "older.txt": "$5,000,000"}, 2)
    (row,) = contracts.review("store", COLUMNS, **MODEL, out=out, contracts="a.txt").rows
    assert (row.cells["cap"].value, len(server.calls)) == ("$1,000,000", 2)


def test_the_cap_leaves_cells_not_read_and_the_same_call_resumes(stored, server):
    stored({f"{number}.txt": joined(master(), CAP, FILLER[number]) for number in range(8)})
    with pytest.warns(LexevalWarning, match="budget"):
        first = contracts.review("store", COLUMNS, **MODEL | {"budget": 0.004})
    assert 0 < first.replied < 8
    assert sum(row.cells["audit"].status == "not_read" for row in first.rows) == 8 - first.replied
    assert contracts.review("store", COLUMNS, **MODEL).complete
    assert len(server.calls) == 8


def test_a_models_text_is_no_formula_and_a_users_file_is_not_replaced(stored, server, cli):
    stored({"a.txt": joined(master(), CAP)})
    server.answer = lambda call: json.dumps({"cap": {"value": "=1+1", "quote": CAP}})
    Path("mine.csv").write_text("my notes")
    assert (cli(*COMMAND, "--csv", "mine.csv").code, server.calls) == (2, [])
    assert cli(*COMMAND, "--csv", "table.csv", "--xlsx", "table.xlsx").code == 0
    (row,) = csv.DictReader(Path("table.csv").read_text("utf-8-sig").splitlines())
    assert (row["cap"], row["audit status"]) == ("'=1+1", "not_read")
    cell = openpyxl.load_workbook("table.xlsx")["review"]["E2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ('Here:\n```json\n{"Cap": {"value": true, "quote": "LIABILITY is\\nlimited"}}\n```', "answered"),
        ('{"cap": null}', "not_stated"),
        ('{"cap": {"value": "not stated", "quote": ""}}', "not_stated"),
        ('{"cap": {"value": "$1,000", "quote": "limited to $1,000"}}', "not_read"),
        ('{"cap": {"value": "none", "quote": "Liability is unlimited."}}', "not_read"),
        ('{"cap": {"value": "no"}}', "not_read"),
        ('{"cap": {"value": null, "quote": "Liability is limited"}}', "not_read"),
        ('{"cap": {}}', "not_read"),
        ('{"cap": {"value": "$1', "not_read"),
        ('{"other": null}', "not_read"),
        ("{}", "not_read"),
        ("", "not_read"),
    ],
)
def test_only_an_explicit_null_is_not_stated(reply, status):
    assert cells_in_reply(Completion(reply), ["cap"], [Excerpt("id", "", 0, CAP)])["cap"].status == status


@pytest.mark.parametrize("columns", [[], ["cap"], ["=Why?"], ["cap=Why?", "CAP=How?"]])
def test_bad_columns_are_refused(columns):
    with pytest.raises(InputError, match="column"):
        parse_columns(columns)
