"""The fixed questions, with no model."""

from dataclasses import replace
from datetime import date

import pytest

from lexeval.contracts import Agent, Query, ask
from lexeval.contracts.agent.queries import CLAUSE_TASKS, TASKS, TEXT_TASKS
from lexeval.contracts.agent.wording import read_query
from lexeval.errors import InputError
from tests.contracts.agent.scripted import FILES, MODEL, OTHER_TRUST, programs
from tests.contracts.drafts import BANK, TRUST, master


def files(store, answer):
    return [store.get(record["id"]).source for record in answer.value]


def test_exploring_lists_an_entitys_contracts_oldest_first(small):
    assert files(small, ask(Query("explore", trust=TRUST), small)) == ["master.txt", "first.txt", "second.txt"]
    assert len(ask(Query("explore", custodian=BANK), small).value) == len(FILES)
    assert files(small, ask(Query("explore", trust=OTHER_TRUST, custodian=BANK), small)) == ["other.txt", "orphan.txt"]


def test_an_amendment_whose_master_is_missing_is_no_master_but_gives_its_date(small):
    assert files(small, ask(Query("masters", trust=OTHER_TRUST), small)) == ["other.txt"]
    dates = ask(Query("master_dates", trust=OTHER_TRUST), small).value
    assert [record["master_date"] for record in dates] == ["2008-05-02", "2001-01-09"]


def test_a_termination_date_is_the_amendments_and_cites_it(small):
    answer = ask(Query("termination", trust=TRUST), small)
    assert [record["termination_date"] for record in answer.value] == ["2019-12-31"]
    assert [source.source for source in answer.sources] == ["second.txt"]
    assert "December 31, 2019" in answer.sources[0].text
    assert (answer.attempts, answer.cost_usd, answer.model) == (0, 0, None)


def test_an_evergreen_contract_has_no_termination_date(small):
    answer = ask(Query("termination", trust=OTHER_TRUST), small)
    assert (answer.value[0]["termination_date"], answer.value[0]["term"]) == (None, "until_terminated")
    assert "runs until terminated" in answer.answer and "current term end: not found" in answer.answer.splitlines()[1]
    assert "not found" not in answer.answer.splitlines()[0]


def test_parties_come_once_with_their_roles(small):
    parties = ask(Query("parties", custodian=BANK), small).value
    found = [(party["name"], party["role"], len(party["contract_ids"])) for party in parties]
    assert found == [(TRUST, "trust", 3), (OTHER_TRUST, "trust", 2), (BANK, "custodian", 5)]


@pytest.mark.parametrize(
    ("subject", "heading"),
    [("Fees", "Compensation"), ("GOVERNING_LAW", "Governing Law"), ("postage", "Compensation"), ("term", "Term")],
)
def test_a_clause_is_found_by_its_label_or_its_words(small, subject, heading):
    assert ask(Query("clause", subject, trust=OTHER_TRUST), small).value[0]["heading"] == heading


def test_a_clause_that_has_only_one_of_the_words_is_not_passed_off(small):
    answer = ask(Query("clause", "force majeure", trust=TRUST), small)
    assert (answer.value, answer.sources) == ([], ()) and "No clause on “force majeure”" in answer.answer
    assert all(ask(each, small).sources for each in answer.suggestions) and answer.suggestions


def test_with_no_model_a_comparison_is_a_diff_and_a_summary_an_extract(small):
    (change,) = ask(Query("compare", "fees", trust=TRUST), small).value
    assert (change["older_date"], change["newer_date"]) == ("2010-03-01", "2012-06-05")
    assert "two" in change["diff"].partition("[-")[2] and "one" in change["diff"].partition("{+")[2]
    summary = ask(Query("summarise", "termination", trust=TRUST), small)
    assert "five (5) years" in summary.answer and "December 31, 2019" in summary.answer
    assert "extract" in summary.notes[0]
    assert "nothing to compare" in ask(Query("compare", "governing law", trust=TRUST), small).answer


@pytest.mark.parametrize("task", TASKS)
def test_every_row_cites_a_true_passage(sample, task):
    answer = ask(
        Query(task, "fees" if task in CLAUSE_TASKS else None, custodian="Vantry Custody Bank"),
        sample,
        as_of="2020-01-01",
    )
    assert answer.rows and all(row.sources for row in answer.rows)
    assert all(sample.text(each.contract_id)[each.start : each.end] == each.text != "" for each in answer.sources)


@pytest.mark.parametrize("task", [task for task in TASKS if task not in TEXT_TASKS])
def test_the_code_that_is_shown_gives_the_same_answer_in_the_sandbox(small, server, task):
    direct = ask(Query(task, "fees" if task in CLAUSE_TASKS else None, custodian=BANK), small)
    server.answer = programs(direct.code)
    written = ask(direct.question, small, **MODEL)
    assert (written.attempts, written.value, written.sources) == (1, direct.value, direct.sources)


@pytest.mark.parametrize(
    ("question", "query"),
    [
        (f"Explore all contracts for {TRUST}", Query("explore", party=TRUST)),
        (f"  list   the agreements of {TRUST.upper()}. ", Query("explore", party=TRUST)),
        (f"What are the termination dates of {BANK}?", Query("termination", party=BANK)),
        (f"When do the contracts of {TRUST} expire?", Query("termination", party=TRUST)),
        (
            f"find master dates for trust {TRUST} and custodian {BANK}",
            Query("master_dates", trust=TRUST, custodian=BANK),
        ),
        (f"master agreements between {BANK} and {TRUST}", Query("masters", party=BANK, other_party=TRUST)),
        (f"Who are the parties to the contracts of “{TRUST}”?", Query("parties", party=TRUST)),
        ("Find the parties of Aldernay Funds Trust", Query("parties", party=TRUST)),
        (f"Summarize clause standard of care for {TRUST}", Query("summarise", "standard of care", party=TRUST)),
        (
            f"Please summarise the standard of care clause of {TRUST}",
            Query("summarise", "standard of care", party=TRUST),
        ),
        (f"compare the fee schedule of {TRUST}", Query("compare", "fee schedule", party=TRUST)),
        (f"Show the force majeure clause in {TRUST}", Query("clause", "force majeure", party=TRUST)),
        ("compare the fees clause of those contracts", Query("compare", "fees", previous=True)),
        (f"What are {TRUST}’s termination dates?", Query("termination", party=TRUST)),
        (f"Compare {BANK}'s governing law clause", Query("compare", "governing law", party=BANK)),
        (f"Which of {TRUST}'s contracts end first?", None),
        (f"Find the master of {TRUST}", Query("masters", party=TRUST)),
        ("When do those contracts end?", Query("termination", previous=True)),
        (f"When does the {TRUST} agreement end?", Query("termination", party=TRUST)),
        (f"When does {TRUST}'s agreement expire?", Query("termination", party=TRUST)),
        (f"When does the current term of {TRUST} end?", Query("termination", party=TRUST)),
        (f"What is the notice deadline for {TRUST} as of January 15, 2027?", Query("current_term", party=TRUST)),
        (f"What is the governing law of {TRUST}?", Query("law", party=TRUST)),
        ("Which law governs them?", Query("law", previous=True)),
        (f"Find the governing law clause of {TRUST}", Query("clause", "governing law", party=TRUST)),
        (f"Which funds does the agreement of {TRUST} cover?", Query("funds", party=TRUST)),
        (f"What is the current fees clause of {TRUST}?", Query("clause", "fees", party=TRUST)),
        (f"Show the fees clause of {TRUST} as amended", Query("clause", "fees", party=TRUST)),
        (f"What changed in the fees clause of {TRUST}?", Query("compare", "fees", party=TRUST)),
        (f"What are the current fees of {TRUST}?", Query("clause", "fees", party=TRUST)),
        (f"What is the longest clause of {TRUST}?", None),
        ("Which contracts are due for notice within 60 days?", Query("due", within=60)),
        ("What is due?", Query("due")),
        ("What's due in the next 30 days?", Query("due", within=30)),
        (f"Which contracts of {BANK} end or need notice within six weeks?", Query("due", party=BANK, within=42)),
        (f"What needs notice this quarter for {BANK}?", Query("due", party=BANK, within=44)),
        ("Which agreements expire in the next 3 months?", Query("due", within=89)),
        ("Which contracts end before 2030?", None),
        ("termination dates of all contracts", Query("termination")),
        (f"Which is the longest clause of {TRUST}?", None),
        (f"How many amendments has {TRUST} signed?", None),
    ],
)
def test_a_fixed_question_is_read_as_people_type_it(small, question, query):
    assert read_query(question, small, date(2027, 2, 15)) == query


@pytest.mark.parametrize("task", TASKS)
def test_a_querys_own_wording_reads_back(small, task):
    query = Query(task, "fees and expenses" if task in CLAUSE_TASKS else None, trust=TRUST, custodian=BANK)
    assert read_query(str(query), small) == (replace(query, within=90) if task == "due" else query)


@pytest.mark.parametrize(
    "question",
    [
        "Find the parties of Alderney Funds Group",
        f"Find the parties of {TRUST} II",
        f"Find the parties of {BANK} and Alderney Funds Group",
    ],
)
def test_an_unknown_name_gets_the_closest_and_no_answer(small, question):
    answer = ask(question, small)
    assert (answer.status, answer.value, answer.closest[0].name) == ("unknown_entity", None, TRUST)
    assert TRUST in answer.answer


def test_a_name_in_the_wrong_role_is_told_its_role(small):
    answer = ask(Query("explore", fund=BANK), small)
    assert answer.status == "unknown_entity" and "role is custodian" in answer.answer


def test_a_condition_after_a_name_is_never_dropped(small, server):
    question = f"List the contracts of {TRUST} signed after 2013"
    assert ask(question, small).status == "unknown_entity"
    server.answer = programs(f'[c for c in find_contracts(trust="{TRUST}") if (c["date"] or "") > "2014"]')
    assert files(small, ask(question, small, prefer_scripts=True, **MODEL)) == ["second.txt"]


def test_a_name_with_quotes_stays_a_name(stored):
    name = "O'Hara & Sons Series Trust"
    store = stored({"a.txt": master().replace(TRUST, name)})
    assert len(ask(f"Explore all contracts of {name}", store).value) == 1
    assert ask(Query("explore", trust='x") + open("y'), store).status == "unknown_entity"


def test_a_follow_up_is_about_the_last_answers_contracts(small):
    with Agent(small) as agent:
        with pytest.raises(InputError, match="no earlier answer"):
            agent.ask("compare the fees clause of those contracts")
        agent.ask(f"Find the master agreements of {BANK}")
        agent.ask("Find the parties of Nobody At All")
        clauses = agent.ask("Find the fees clause of those contracts")
    assert files(small, clauses) == ["other.txt", "master.txt"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda store: ask("Which trust pays most?", store), "needs a model"),
        (lambda store: ask("  ", store), "1 to 2,000 characters"),
        (lambda store: ask("x" * 2001, store), "1 to 2,000 characters"),
        (lambda store: ask("x", store, contxt=5), "Did you mean 'context'"),
        (lambda store: ask("x", store, attempts=0), "--attempts must be"),
        (lambda store: ask("x", store, context=2000), "Use --context 3584"),
        (lambda store: ask("x", store, price="1,2"), "Name one with --model"),
        (lambda store: ask("x", store, batch=True, **MODEL), "Remove --batch"),
        (lambda store: Query("sumarise", "fees"), "Did you mean 'summarise'"),
        (lambda store: Query("compare"), "needs a clause"),
        (lambda store: Query("explore", trust=[TRUST]), "one name as a str"),
    ],
)
def test_bad_input_names_its_fix(small, call, message):
    with pytest.raises(InputError, match=message):
        call(small)


def test_contract_text_stays_text_in_a_terminal_and_a_notebook(stored):
    store = stored({"a.txt": master().replace("reimburse postage", "reimburse 1 <img src=x> postage")})
    answer = ask("Find the fees clause of the whole store", store)
    assert "<img" in repr(answer) and "&lt;img" in answer._repr_html_() and "<img" not in answer._repr_html_()
