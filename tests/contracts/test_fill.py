"""The model pass, through the real client."""

import json
import sqlite3
from contextlib import closing
from datetime import date

import pytest

from lexeval import InputError, LexevalWarning, contracts
from lexeval.contracts.extract.readings import with_readings
from tests.contracts.drafts import SIDES, amendment, joined, master, read

TERM = "What is agreed here holds good to the close of 1 III 2013"
ROLLS = "and thereupon goes round again annually, save on sixty days' warning"
ODD = joined(
    "CUSTODY AGREEMENT",
    f"Done at Portland, 1 III 2010, by {SIDES}.",
    f"1. Term and renewal. {TERM} {ROLLS}.",
    "2. Disputes. Any judge is to look to the law books of Maine.",
)
REPLY = {
    "dated_date": {"value": "2010-03-01", "quote": "Done at Portland,\n1 III 2010"},
    "effective_date": None,
    "term_end": {"value": "2013-03-01", "quote": TERM},
    "renewal": {"value": "1 year", "quote": ROLLS},
    "notice": {"value": "60 days", "quote": "save on sixty days’ warning"},
    "governing_law": {"value": "New York", "quote": "The laws of New York govern this Agreement."},
}
MODEL = {"model": "gpt-4o-mini", "price": "1,2", "progress": False}


@pytest.fixture
def store(stored, server):
    server.answer = lambda call: f"Here it is:\n```json\n{json.dumps(REPLY if 'III' in call.prompt else {})}\n```"
    return stored({"odd.txt": ODD, "amendment.txt": amendment(), "form.txt": master("_______, 20__")})


def test_only_what_the_contract_bears_out_is_kept(store, server):
    most = contracts.estimate_fill("store", **MODEL).max_cost_usd
    assert not server.calls
    result = contracts.fill("store", **MODEL, budget=1)
    assert (sorted(result.kept), result.dropped) == (
        ["dated_date", "notice", "renewal", "term_end"],
        {"governing_law": 1},
    )
    assert result.cost_usd <= most
    odd = store.find("odd.txt")
    now = store.current_term(odd.id, "2027-01-15")
    assert (now.end, now.notice_deadline, now.law) == (date(2027, 3, 1), date(2026, 12, 31), None)
    assert odd.notice.passage.text == store.text(odd.id)[odd.notice.passage.start : odd.notice.passage.end]
    assert store.find("amendment.txt").master_id == odd.id
    assert not any("_______" in call.prompt for call in server.calls)


def test_a_second_pass_is_free_and_the_readings_outlive_new_rules_until_undone(store, server, cli):
    first = contracts.fill("store", **MODEL, budget=1)
    sent, filled = len(server.calls), store.find("odd.txt")
    assert (contracts.fill("store", **MODEL, budget=1).run_dir, len(server.calls)) == (first.run_dir, sent)
    with closing(sqlite3.connect("store/contracts.sqlite")) as db, db:
        db.execute("UPDATE contracts SET rules = 1")
    assert "were read by a model: dated_date, term_end" in cli("contracts", "show", "odd.txt", "--store", "store").out
    assert store.find("odd.txt") == filled
    assert cli("contracts", "fill", "--store", "store", "--undo", "--json").json == {"contracts": 1}
    assert (store.find("odd.txt").day, store.find("amendment.txt").master_id) == (None, None)


def test_the_cap_holds_and_the_pass_resumes(stored, server, cli):
    server.answer = lambda call: json.dumps(REPLY)
    stored({f"{n}.txt": f"{ODD}\n3. Copies. There are {n}." for n in range(8)})
    with pytest.warns(LexevalWarning, match="budget"):
        first = contracts.fill("store", **MODEL, budget=0.004)
    assert 0 < first.answered == first.kept["notice"] < 8
    assert first.cost_usd <= 0.004
    command = ["contracts", "fill", "--store", "store", "--model", "gpt-4o-mini", "--price", "1,2", "--json"]
    assert cli(*command, "--estimate").json["requests"] == 8 - first.answered
    assert (cli(*command).code, cli(*command, "--budget", "0.004").code) == (2, 3)
    done = cli(*command, "--budget", "1").json
    assert (done["complete"], done["kept"]["notice"], len(server.calls)) == (True, 8, 8)


def test_a_model_disputes_a_fact_that_the_rules_read_and_does_not_replace_it(stored, server, cli):
    term = "This Agreement shall continue for three years."
    rider = "Despite the above, all of this lapses on June 30, 2011"
    store = stored({"a.txt": joined(master(term=term), f"{rider}.")})
    before = store.find("a.txt")
    agreeing = {"dated_date": {"value": str(before.day), "quote": before.dates.dated.passage.text}}
    server.answer = lambda call: json.dumps(agreeing | {"term_end": {"value": "2011-06-30", "quote": rider}})
    (dispute,) = contracts.fill("store", **MODEL, budget=1).disputes
    assert (dispute.fact, dispute.by_rules, dispute.by_model) == ("term_end", str(before.term.end), "2011-06-30")
    assert store.find("a.txt") == before
    assert "a model reads 2011-06-30" in " ".join(cli("contracts", "show", "a.txt", "--store", "store").out.split())
    (now,) = store.to_check("2011-01-01")
    assert (now.end, now.check.passage.text) == (before.term.end, rider)

    server.answer = lambda call: json.dumps({"term_end": {"value": "3 years", "quote": term}})
    assert contracts.fill("store", **MODEL, budget=1, cache=False).disputes == []


def test_a_store_with_no_signed_contract_sends_nothing(stored, server):
    stored({"form.txt": master("_______, 20__")})
    assert (contracts.fill("store", **MODEL).contracts, server.calls) == (0, [])
    assert contracts.estimate_fill("store", **MODEL).max_cost_usd == 0
    with pytest.raises(InputError, match="read-only"):
        contracts.fill("sample", **MODEL)


@pytest.mark.parametrize(
    ("fact", "value", "quote", "holds"),
    [
        ("governing_law", "State of Maine", "the law books of MAINE", True),
        ("governing_law", "Ohio", "the law books of Maine", False),
        ("governing_law", "Maine", "Maine", False),
        ("governing_law", "Maine", "Any judge ... of Maine", False),
        ("notice", "90 days", "save on sixty days' warning", False),
        ("notice", {"days": 60}, "save on sixty days' warning", False),
        ("renewal", "2 years", ROLLS, False),
        ("dated_date", "2010-03-09", "Done at Portland, 1 III 2010", False),
        ("dated_date", "2010-03-01", None, False),
        ("term_end", "3 years", TERM, False),
        ("parties", ["Portland Bank"], "Done at Portland", False),
    ],
)
def test_a_value_must_be_in_its_quotation_and_that_in_the_contract(fact, value, quote, holds):
    contract = with_readings(read(ODD), {fact: {"value": value, "quote": quote}})
    assert contract.read_by_model == ((fact,) if holds else ())


def test_a_model_never_changes_what_the_rules_read():
    contract = read(master(), "The Trust was formed on May 2, 2001.")
    assert (
        with_readings(contract, {"dated_date": {"value": "2001-05-02", "quote": "formed on May 2, 2001"}}) == contract
    )


def test_a_model_may_name_parties():
    words = "Birchall Bank keeps the assets of Ottery Series Trust"
    readings = {"parties": {"value": ["Birchall Bank", "Ottery Series Trust", "Elm Bank", 3], "quote": words}}
    parties = with_readings(read("CUSTODY AGREEMENT", f"{words}."), readings).parties
    assert [(each.name, each.role) for each in parties] == [
        ("Birchall Bank", "custodian"),
        ("Ottery Series Trust", "trust"),
    ]
