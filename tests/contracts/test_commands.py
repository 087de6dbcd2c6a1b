import csv
from pathlib import Path

import pytest

from lexeval import contracts
from tests.contracts.drafts import BANK, TRUST, amendment, master


@pytest.fixture
def run(cli, stored):
    stored(
        {"master.txt": master(term="This Agreement shall continue for three years."), "=1+1\x1b[2J.txt": amendment()}
    )
    return lambda *argv: cli("contracts", *argv, "--store", "store")


def test_ingest_counts_contracts_and_gives_reasons(cli, folder):
    for name, text in {"a.txt": master(), "copy.txt": master(), "empty.txt": ""}.items():
        (folder / name).write_text(text)
    done = cli("contracts", "ingest", str(folder), "--store", "store", "--json")
    assert (done.code, done.json["ingested"], done.json["duplicates"]) == (0, 1, 1)
    assert [(each["source"], each["reason"]) for each in done.json["skipped"]] == [("empty.txt", "it is empty.")]
    assert "Unchanged files: 2. Skipped: 1" in cli("contracts", "ingest", str(folder), "--store", "store").out


def test_list_prints_the_facts_as_json_in_iso(run):
    first, second = run("list", "--json", "--dates", "dmy").json
    expected = {
        "source": "master.txt",
        "parties": [TRUST, BANK],
        "dated_date": "2010-03-01",
        "effective_date": "2010-03-01",
        "master_date": "2010-03-01",
        "termination_date": "2013-03-01",
        "is_amendment": False,
        "master_id": None,
    }
    assert first.items() >= expected.items()
    assert (second["is_amendment"], second["master_id"], second["effective_date"]) == (True, first["id"], None)


def test_list_filters_and_shows_the_papers_dates(run):
    out = run("list", "--kind", "amendment", "--custodian", BANK.lower(), "--dates", "dmy").out
    assert "Contracts: 1" in out
    assert "05/06/2014" in out


def test_facts_export_to_csv_that_runs_no_formula(run):
    assert run("list", "--csv", "out/facts.csv").code == 0
    with Path("out/facts.csv").open(encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    assert (first["parties"], first["termination_date"], first["master_id"]) == (f"{TRUST}; {BANK}", "2013-03-01", "")
    assert second["source"].startswith("'=1+1")


def test_show_gives_passages_the_family_and_clauses(run):
    amendment_id = run("list", "--json").json[1]["id"]
    out = run("show", amendment_id).out
    assert all(words in out for words in ("is made as of June 5, 2014", "2013-03-01 ended"))
    assert "\x1b" not in out
    assert run("show", "master.txt", "--clause", "Governing_Law").out.startswith("5. Governing Law. The laws of Maine")
    assert run("show", "master.txt", "--json").json["facts"]["term"]["end"] == "2013-03-01"


def test_search_and_parties(run):
    hit = run("search", "who", "pays", "postage?", "--contract", "master.txt", "--json").json[0]
    assert (hit["label"], hit["text"][:15]) == ("fees and expenses", "2. Compensation")
    assert "fees and expenses" in run("search", "postage").out
    assert run("parties", "tarnwatr", "--json").json == [{"name": BANK, "role": "custodian", "contracts": 2}]


def test_the_sample_says_that_it_is_synthetic(cli):
    made = cli("contracts", "sample", "--store", "mine", "--families", "3", "--json")
    listed = cli("contracts", "list", "--store", "mine", "--json")
    assert len(listed.json) == made.json["contracts"] >= 3
    assert "synthetic" in listed.err


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ("list --store nowhere", "no contract store in nowhere"),
        ("ingest --store new", "name the files or folders"),
        ("ingest nowhere --store new", "no such file or folder"),
        ("ingest in --store sample", "read-only"),
        ("ingest in --store in/master.txt", "Give --store a folder"),
        ("ingest in --store new --workers 0", "at least 1"),
        ("list --store store --trust Alderney", f"The closest: {TRUST}"),
        ("list --store store --csv in", "in is a folder"),
        ("show nothing --store store", "no contract has the id"),
    ],
)
def test_bad_input_exits_2_with_its_cause(run, cli, argv, message):
    done = cli("contracts", *argv.split())
    assert (done.code, done.out) == (2, "")
    assert message in done.err


def test_every_export_exists():
    assert all(getattr(contracts, name) for name in contracts.__all__)
    assert not hasattr(contracts, "nothing")
