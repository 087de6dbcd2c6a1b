"""An answer says what it left out, and each row cites its own evidence."""

import pytest

from lexeval.contracts import Agent, Query, Store, ask
from tests.contracts.agent.scripted import MODEL, OTHER_SIDES, OTHER_TRUST, programs, write_store
from tests.contracts.drafts import SIDES, TRUST, master

THIRD_TRUST = "Corran Income Trust"
FILES = {
    "maine.txt": master(term="This Agreement shall continue until June 30, 2027."),
    "ohio.txt": master(
        "May 2, 2011", sides=OTHER_SIDES, term="This Agreement shall continue until May 1, 2028."
    ).replace("laws of Maine", "laws of Ohio"),
    "lawless.txt": master("May 2, 2012", sides=SIDES.replace(TRUST, THIRD_TRUST)).partition("5. Governing Law")[0],
}
LAWS = "get_governing_law(find_contracts())"
IN_MAINE = f"for law in {LAWS} if law['governing_law'] == 'Maine'"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with Store(write_store(tmp_path_factory.mktemp("omissions"), FILES)) as opened:
        yield opened


def files(citations):
    return [each.source for each in citations]


def test_a_filter_names_the_contracts_whose_fact_is_unknown(store, server):
    server.answer = programs(f"[law {IN_MAINE}]")
    answer = ask("Which contracts are under Maine law?", store, **MODEL)
    assert (files(answer.sources), files(answer.unjudged)) == (["maine.txt"], ["lawless.txt"])
    assert "governing law is unknown" in answer.notes[-1] and "lawless.txt" in answer.notes[-1]
    assert answer.to_json()["unjudged"][0]["source"] == "lawless.txt"


def test_an_empty_answer_names_them_too(store, server):
    server.answer = programs(f"[law for law in {LAWS} if law['governing_law'] == 'Texas']")
    assert "lawless.txt" in ask("Which contracts are under Texas law?", store, **MODEL).answer


def test_an_unknown_fact_that_the_program_does_not_read_is_not_reported(store, server):
    server.answer = programs(f"len({LAWS})")
    assert ask("How many agreements are there?", store, **MODEL).unjudged == ()


@pytest.mark.parametrize(
    ("subject", "note"), [("postage", "only mentions those words"), ("force majeure", "No clause on “force majeure”")]
)
def test_a_missing_clause_and_a_substitute_are_named(store, subject, note):
    answer = ask(Query("clause", subject, trust=TRUST), store)
    assert files(answer.unjudged) == ["maine.txt"]
    assert any(note in each and "maine.txt" in each for each in answer.notes)
    assert ask(Query("clause", "fees", trust=TRUST), store).unjudged == ()


@pytest.mark.parametrize(
    "code",
    [
        f"[law['id'] {IN_MAINE}]",
        f"[law['title'] {IN_MAINE}]",
        f"sorted(['The ' + law['title'] + ' is in Maine' {IN_MAINE}])",
        "names = []\nfor name in list_parties('trust'):\n"
        "    if get_governing_law(find_contracts(trust=name))[0]['governing_law'] == 'Maine':\n"
        "        names.append(name)\nnames",
    ],
)
def test_a_list_of_names_cites_its_own_contracts_and_a_follow_up_means_them(store, server, code):
    server.answer = programs(code)
    with Agent(store, **MODEL) as agent:
        answer = agent.ask("Which are under Maine law?")
        assert files(answer.sources) == ["maine.txt"] and "Maine" in answer.sources[0].text
        assert files(agent.ask(Query("explore", previous=True)).sources) == ["maine.txt"]


def test_each_listed_party_cites_a_contract_that_names_it(store, server):
    server.answer = programs("list_parties('trust')")
    answer = ask("Which trusts are there?", store, **MODEL)
    assert len(answer.rows) == 3
    for row in answer.rows:
        assert row.cells["value"] in answer.sources[row.sources[0]].text


def test_rows_that_cannot_be_traced_cite_nothing_and_say_so(store, server):
    server.answer = programs("[len(contract['title']) for contract in find_contracts()]")
    answer = ask("How long are the titles?", store, **MODEL)
    assert (answer.sources, answer.contract_ids) == ((), ())
    assert "3 of the 3 rows" in answer.notes[0]


def test_the_question_reaches_the_summary(store, server):
    server.answer = programs("summarize_clauses(get_clauses(find_contracts(), 'fees'))")
    ask("Who pays for postage?", store, **MODEL)
    assert "Question: Who pays for postage?" in server.calls[-1].messages[0]["content"]


@pytest.mark.parametrize("question", ["Explore all contracts of birchwood", Query("explore", trust="birchwood")])
def test_a_partial_name_with_one_match_is_accepted_and_named(store, question):
    answer = ask(question, store)
    assert files(answer.sources) == ["ohio.txt"]
    assert f"“birchwood” was read as “{OTHER_TRUST}”" in answer.notes[0]


def test_a_partial_name_with_several_matches_is_refused(store):
    assert ask(Query("explore", trust="Trust"), store).status == "unknown_entity"


def test_a_valid_program_runs_although_the_type_checker_doubts_it(store, server):
    server.answer = programs("sorted([c['date'] for c in find_contracts() if c['date'] > '2011'])")
    answer = ask("Which dates are after 2010?", store, **MODEL)
    assert (answer.attempts, answer.value) == (1, ["2011-05-02", "2012-05-02"])
    assert any("type checker" in note for note in answer.notes)


@pytest.mark.parametrize(
    ("question", "as_of", "expected"),
    [
        ("Which contracts expire in 2027?", "2027-01-02", {"maine.txt"}),
        ("Which contracts expire in 2028?", "2027-01-02", {"ohio.txt"}),
        ("Which contracts expire next year?", "2027-01-02", {"ohio.txt"}),
        ("Which contracts end in 2027?", "2029-01-02", {"maine.txt"}),
        (f"What is due in June 2027 for {TRUST}?", "2026-01-02", {"maine.txt"}),
        ("What is due in May 2027?", "2026-01-02", set()),
    ],
)
def test_a_year_or_a_month_is_a_period_and_not_a_party(store, question, as_of, expected):
    answer = ask(question, store, as_of=as_of)
    assert (answer.status, set(files(answer.sources))) == ("answered", expected)
