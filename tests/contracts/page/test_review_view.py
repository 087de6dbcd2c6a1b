"""The review table as a tool of the agent, and on the page."""

# ruff: noqa: F811

import json

import pytest
from playwright.sync_api import expect

from lexeval import InputError, contracts
from lexeval.contracts.agent.settings import ServeOptions
from lexeval.contracts.page.server import serving
from tests.browser import browser, page  # noqa: F401
from tests.contracts.drafts import amendment, joined, master

MODEL = {"model": "gpt-4o-mini", "price": "1,2", "budget": 1}
CAP = "Liability is limited to $5,000,000 a year"
REPLY = json.dumps({"cap": {"value": "<b>$5,000,000</b>", "quote": CAP}, "audit": None})


@pytest.fixture
def store(stored):
    return stored({"a.txt": master(), "b.txt": joined(amendment(), f"{CAP}.")})


def test_a_program_reviews_contracts_and_its_answer_cites_the_amendment_and_names_what_was_not_read(store, server):
    program = "cells = review_contracts(find_contracts(), {'cap': 'Any cap?', 'fee': 'What fee?'})\n"
    program += "[cell for cell in cells if cell['status'] == 'answered']"
    server.answer = lambda call: REPLY if "<contract>" in call.prompt else f"```python\n{program}\n```"
    answer = contracts.ask("Which contracts cap liability?", store, **MODEL)
    assert [(source.source, source.text) for source in answer.sources] == [("b.txt", CAP)]
    assert any("“fee” is unknown" in note and "a.txt" in note for note in answer.notes)
    with pytest.raises(InputError, match="needs a model"):
        contracts.ask(contracts.Query("review", columns="cap=Any cap?"), store)


def test_a_quotation_is_one_click_away_and_a_reload_sends_nothing(store, server, page):
    server.answer = lambda call: REPLY
    with serving(store, ServeOptions(port=0, **MODEL)) as url:
        page.goto(url)
        page.get_by_label("Task").select_option("review")
        page.get_by_label("Columns").fill("cap=Any cap?\n\naudit=May we audit?\nfee=What fee?")
        page.get_by_role("button", name="Run").click()
        expect(page.locator("tbody td + td")).to_have_text(["<b>$5,000,000</b>", "not stated", "not read"])
        page.reload()
        page.get_by_role("button", name="$5,000,000").click()
        expect(page.locator("aside mark")).to_have_text(CAP)
    assert len(server.calls) == 1
