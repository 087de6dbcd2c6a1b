"""The loop, driven by a loopback model that makes each kind of mistake."""

import asyncio
from dataclasses import dataclass
from datetime import date

import pytest

from lexeval.contracts import Agent, Store, ask
from lexeval.errors import InputError, SetupError
from tests.contracts.agent.scripted import GOOD, MODEL, OTHER_TRUST, QUESTION, block, programs
from tests.contracts.drafts import BANK, TRUST, master
from tests.fake_openai import Error, Reply

FOUND = f'contracts = find_contracts(trust="{TRUST}")\n'


@pytest.mark.parametrize(
    ("code", "check", "kind", "told"),
    [
        (Reply("I am sorry, but I do not know."), "static", "no_code", "no program"),
        (Reply(""), "static", "no_code", "no program"),
        (Reply("```python\nx = find_contracts(", "length"), "static", "cut_off", "shorter"),
        (FOUND + "for c in contracts print(c)", "static", "syntax", "line 2"),
        (FOUND + "(" * 500 + ")" * 500, "static", "syntax", "nested"),
        ("import os\n" + GOOD, "static", "forbidden", "os cannot be imported"),
        ("from lexeval.contracts import Store\n" + GOOD, "static", "forbidden", "lexeval.contracts cannot"),
        (FOUND + "contracts.__class__", "static", "forbidden", "__class__"),
        (FOUND + "eval('contracts')", "static", "forbidden", "eval()"),
        ("def find_contracts(trust):\n    return []\n" + GOOD, "static", "forbidden", "exists already"),
        (FOUND + "contracts[0].title", "run", "type", "no attribute `title`"),
        (FOUND + "contracts[0]['titel']", "run", "lookup", 'did you mean "title"'),
        (FOUND + "[c for c in contracts if c['master_id'] > 'a']", "run", "type", "None"),
        ("find_contracts(trust=name)", "run", "undefined", "`name`"),
        (FOUND + "for c in contracts:\n    c['id']", "static", "no_answer", "End the program"),
        ("get_parties(previous)", "static", "no_previous", "no last answer"),
        (FOUND + "get_termination_date(contracts)", "tools", "unknown_tool", "Did you mean get_termination_dates?"),
        (f'find_contracts(name="{TRUST}")', "tools", "arguments", "def find_contracts(*, fund"),
        (FOUND + "get_clauses(contracts)", "tools", "arguments", "subject"),
        (FOUND + "get_clauses(contracts, 5)", "run", "tool", "Expected `str`"),
        ("'2015-03-01'", "tools", "invented", "calls no tool"),
        (FOUND + "answer = '2015-03-01'", "tools", "invented", "owes nothing"),
        (f'find_contracts(fund="{TRUST}")', "run", "entity", "its role is trust"),
        ('find_contracts(trust="Alderney Fund Group")', "run", "entity", "exactly"),
        ('find_contracts(trust="Acme Series Trust")', "run", "entity", "exactly"),
        ("get_parties(['abc'])", "run", "tool", "no contract has the id 'abc'"),
        (FOUND + "contracts[9]", "run", "lookup", "line 2: IndexError"),
        (FOUND + "1 / (len(contracts) - 3)", "run", "value", "ZeroDivisionError"),
        (FOUND + "sorted(contracts, key=lambda c: len(get_parties([c])))", "run", "unsupported", "plain loops"),
        (FOUND + "def f(n):\n    return f(n + 1)\nf(0)", "run", "recursion", "Use a loop"),
    ],
)
def test_each_mistake_goes_back_with_its_own_correction(small, server, code, check, kind, told):
    server.answer = programs(code, GOOD)
    answer = ask(QUESTION, small, **MODEL)
    assert [(repair.check, repair.kind) for repair in answer.repairs] == [(check, kind)]
    assert told in server.calls[-1].messages[-1]["content"]
    assert (answer.attempts, answer.code, answer.value[0]["termination_date"]) == (2, GOOD, "2019-12-31")
    assert answer.cost_usd == pytest.approx(server.bill)


def test_repairs_are_bounded(small, server):
    server.answer = programs("nonsense()")
    answer = ask(QUESTION, small, attempts=4, **MODEL)
    assert (answer.status, answer.attempts, len(server.calls), answer.value, answer.sources) == (
        "failed",
        4,
        4,
        None,
        (),
    )


@pytest.mark.parametrize(
    "reply",
    [
        GOOD,
        f"```\n{GOOD}\n```",
        f"Sure: ```python\n    {GOOD}\n    ```\nThat is all.",
        f"<think>```python\nwrong()\n```</think>\n{block(GOOD)}\n```text\n[]\n```",
        block(f"x = 'é'; print({GOOD})  # done"),
        block(f"result = {GOOD}"),
        block(f"import datetime\nif True:\n    answer = list(filter(None, map(dict, {GOOD})))"),
    ],
)
def test_a_program_is_taken_however_a_model_wraps_it(small, server, reply):
    server.answer = reply
    answer = ask(QUESTION, small, **MODEL)
    assert (answer.attempts, answer.value[0]["termination_date"]) == (1, "2019-12-31")


@pytest.mark.parametrize(
    ("code", "cited"),
    [
        (f"[end['termination_date'] for end in {GOOD}]", ["second.txt"]),
        (f"{{end['id']: end['termination_date'] for end in {GOOD}}}", ["second.txt"]),
        (f"{{'ends': {GOOD}, 'count': 1}}", ["second.txt"]),
        (FOUND + "len(contracts)", ["master.txt", "first.txt", "second.txt"]),
        (FOUND + "contracts[1:2]", ["first.txt"]),
        (FOUND + "for c in contracts[:1]:\n    print('It is', c['id'])", ["master.txt"]),
    ],
)
def test_an_answer_of_any_shape_cites_what_it_rests_on(small, server, code, cited):
    server.answer = programs(code)
    answer = ask(QUESTION, small, **MODEL)
    assert [source.source for source in answer.sources] == cited
    assert "Sources" in repr(answer)


def test_the_users_unknown_name_is_not_left_to_the_model_to_guess(small, server):
    server.answer = programs(
        'try:\n    answer = find_contracts(trust="Alderney Group")\nexcept Exception:\n    answer = 0', GOOD
    )
    answer = ask("When does Alderney Group's custody end?", small, **MODEL)
    assert (answer.status, answer.closest[0].name, len(server.calls)) == ("unknown_entity", TRUST, 1)


def test_a_model_may_decline(small, server):
    server.answer = programs("cannot_answer('No share prices here.')")
    answer = ask("What is the share price?", small, **MODEL)
    assert (answer.status, answer.attempts) == ("declined", 1) and "No share prices" in answer.answer


def test_a_follow_up_shows_the_model_the_last_question_and_gives_it_the_contracts(small, server):
    with Agent(small, **MODEL) as agent:
        server.answer = programs(f'find_masters(find_contracts(trust="{OTHER_TRUST}"))')
        agent.ask(f"Masters of {OTHER_TRUST}?")
        server.answer = programs("get_master_dates(previous)")
        answer = agent.ask("When did those begin?")
    assert [record["master_date"] for record in answer.value] == ["2008-05-02"]
    assert f"Masters of {OTHER_TRUST}?" in server.prompts[1]


def test_those_contracts_are_all_of_a_partys_and_a_count_says_that_it_was_worked_out(small, server):
    with Agent(small, **MODEL) as agent:
        server.answer = programs(FOUND + "get_parties(contracts)")
        assert agent.ask(QUESTION).notes == ()
        server.answer = programs("len(previous)")
        answer = agent.ask("How many are those?")
    assert answer.value == 3 and "computed this answer" in answer.notes[0]


def test_the_same_question_is_not_paid_for_twice_and_one_cap_covers_all(small, server):
    server.answer = programs("nonsense()", GOOD)
    with Agent(small, **MODEL | {"budget": 0.02}) as agent:
        first, again = agent.ask(QUESTION), agent.ask(QUESTION)
        assert (again.value, again.cost_usd, len(server.calls)) == (first.value, 0, 2)
        statuses = [agent.ask(f"{QUESTION} {n}").status for n in range(12)]
        assert statuses[-1] == "stopped"
        assert 0.01 < agent.spent_usd == pytest.approx(server.bill) and server.bill <= 0.02


def test_nothing_is_sent_without_a_cap_or_for_a_fixed_question(small, server):
    with pytest.raises(InputError, match="needs a cap"):
        ask(QUESTION, small, model="gpt-4o-mini")
    assert ask(f"Find the parties of {BANK}", small, prefer_scripts=True, **MODEL).status == "answered"
    assert not server.calls


def test_a_failing_server_is_not_taken_for_a_failing_program(small, server):
    server.answer = Error(401, "invalid_api_key")
    with pytest.raises(SetupError):
        ask(QUESTION, small, **MODEL)
    server.answer = programs(FOUND + "summarize_clauses(get_clauses(contracts, 'fees'))", text=Error(400))
    answer = ask(QUESTION, small, **MODEL)
    assert (answer.status, answer.attempts, answer.repairs) == ("failed", 1, ())


def test_it_works_inside_a_running_event_loop(small):
    async def main():
        with Agent(small, model=lambda prompt: GOOD) as agent:
            return agent.ask(QUESTION).value, (await agent.aask(QUESTION)).value

    blocking, awaited = asyncio.run(main())
    assert blocking == awaited != []


@dataclass
class Size:
    id: str
    characters: int
    seen: date


def test_a_users_tool_is_in_the_manual_checked_run_and_cited(small, server):
    server.answer = programs(FOUND + "size_of(contracts[0])", FOUND + "size_of(contracts[0]['id'])")
    with Agent(small, **MODEL) as agent:

        @agent.register
        def size_of(store: Store, contract_id: str) -> Size:
            """The length of a contract.

            >>> size_of(find_contracts()[0]["id"])
            """
            return Size(contract_id, len(store.text(contract_id)), date(2020, 1, 2))

        answer = agent.ask(QUESTION)
    manual = (
        "def size_of(contract_id: str) -> Size\n    The length of a contract.\n    Example: size_of(find_contracts()"
    )
    assert manual in server.prompts[0] and "class Size(TypedDict): id: str; characters: int" in server.prompts[0]
    assert [repair.kind for repair in answer.repairs] == ["tool"]
    id_ = small.find("master.txt").id
    assert answer.value == {"id": id_, "characters": len(small.text(id_)), "seen": "2020-01-02"}
    assert [source.source for source in answer.sources] == ["master.txt"]


def test_a_tool_that_the_model_could_not_use_is_refused(small):
    def undocumented(x: int): ...

    def untyped(x):
        """Documented."""

    def get_parties(x: int):
        """Documented."""

    for tool, message in ((undocumented, "docstring"), (untyped, "a type for x"), (get_parties, "already a tool")):
        with pytest.raises(InputError, match=message):
            Agent(small, tools=[tool])


def test_every_example_in_the_manual_runs(stored, server):
    sides = 'Acme Series Trust (the "Trust"), on behalf of Acme Growth Fund (the "Fund"), '
    sides += 'and First Example Bank (the "Custodian")'
    with Agent(stored({"a.txt": master(sides=sides)}), **MODEL) as agent:
        server.answer = programs("find_contracts()")
        agent.ask("Everything?")
        manual = server.calls[0].messages[0]["content"]
        examples = [line.partition("Example: ")[2] for line in manual.splitlines() if "Example: " in line]
        for number, code in enumerate([*examples, manual.rpartition("```python")[2].strip("`\n")]):
            server.answer = programs(code)
            answer = agent.ask(f"Example {number}")
            assert (answer.status, answer.repairs) == ("declined" if "cannot" in code else "answered", ())
    assert len(examples) == 15
