"""The page in a browser."""

# ruff: noqa: F811

import csv
import re

import pytest
from playwright.sync_api import expect

from lexeval.contracts.agent.settings import ServeOptions
from lexeval.contracts.page.server import serving
from lexeval.models.prices import dollars
from tests.browser import browser, page  # noqa: F401
from tests.contracts.agent.scripted import GOOD, MARKUP, MODEL, QUESTION, programs
from tests.contracts.drafts import BANK, TRUST
from tests.fake_openai import Broken, Error
from tests.firefox import ENTER, ESCAPE, TAB, firefox  # noqa: F401

expect.set_options(timeout=15_000)


@pytest.fixture(scope="module")
def free(small):
    with serving(small, ServeOptions(port=0)) as url:
        yield url


def ask(page, question):
    page.get_by_label("Or ask in words").fill(question)
    page.get_by_role("button", name="Ask", exact=True).click()


def test_from_an_entity_and_a_task_to_the_cited_passage_and_the_timeline(page, free):
    loaded = []
    page.on("request", lambda request: loaded.append(request.url))
    page.goto(free)
    page.get_by_label("Trust").fill("alder")
    expect(page.locator("#trust-names option").first).to_have_attribute("value", TRUST)
    page.get_by_label("Trust").fill(TRUST)
    page.get_by_label("Task").select_option("Find termination dates")
    page.get_by_role("button", name="Run").click()
    expect(page.locator("tbody tr")).to_contain_text(["2019-12-31"])
    expect(page.locator("#answer footer")).to_contain_text("cost $0.00")
    expect(page.locator(".code pre")).to_contain_text("get_termination_dates(")

    page.get_by_label("Open source 1").click()
    expect(page.locator("aside mark")).to_contain_text("until December 31, 2019")
    expect(page.locator(".timeline time")).to_have_text(["2010-03-01", "2012-06-05", "2014-07-01", "2019-12-31"])
    page.locator(".timeline .master button").click()
    expect(page.locator("aside h2")).to_contain_text("Custody Agreement")
    page.locator("#dates").select_option("dmy")
    expect(page.locator(".timeline [aria-current] time")).to_have_text("01/03/2010")
    expect(page.locator("tbody tr")).to_contain_text(["31/12/2019"])
    assert all(url.startswith(free.partition("?")[0]) for url in loaded)
    assert "token" not in page.url


def test_the_keyboard_alone_asks_opens_and_closes(page, free):
    page.goto(free)
    page.get_by_label("Or ask in words").press_sequentially(f"Find the termination dates of {TRUST}")
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Ask", exact=True)).to_be_focused()
    page.keyboard.press("Enter")
    page.get_by_label("Open source 1").press("Enter")
    expect(page.locator("aside mark")).to_contain_text("until December 31, 2019")
    page.keyboard.press("Escape")
    expect(page.locator("aside")).to_be_hidden()


def test_an_unknown_name_is_put_right_with_a_click_and_followed_up(page, free):
    page.goto(free)
    ask(page, "Explore all contracts of Alderney Funds Group")
    expect(page.locator(".problem")).to_contain_text("Did you mean")
    page.locator(".choice", has_text=TRUST).click()
    expect(page.locator("tbody tr")).to_have_count(3)
    ask(page, "compare the fees clause of those contracts")
    expect(page.locator(".diff ins").last).to_contain_text("one basis")
    expect(page.locator(".diff")).to_contain_text(MARKUP)


def test_a_passage_is_marked_exactly_and_a_contracts_markup_stays_text(page, free, small):
    page.goto(free)
    ask(page, f"Find the governing law clause of {TRUST}")
    page.get_by_label("Open source 1").click()
    (clause,) = small.clauses(small.find("master.txt").id, "governing law")
    assert page.locator("aside mark").text_content() == clause.text
    expect(page.locator("aside .text")).to_contain_text(MARKUP)
    expect(page.locator("#panes img")).to_have_count(0)


def test_a_models_progress_repairs_and_cost_are_shown(page, small, server):
    server.answer, server.latency = programs(f"nonsense('{MARKUP}')", GOOD, text=MARKUP), 0.4
    with serving(small, ServeOptions(port=0, **MODEL)) as url:
        page.goto(url)
        ask(page, QUESTION)
        expect(page.locator("#progress")).to_be_visible()
        expect(page.locator("#steps")).to_contain_text("Attempt 1 failed")
        expect(page.locator(".account")).to_contain_text("gpt-4o-mini, 2 attempts")
        expect(page.locator("#money")).to_contain_text(f"{server.bill:.4f}"[:5])
        expect(page.locator(".repair")).to_contain_text(MARKUP)
        ask(page, f"Summarise the fees clause of {TRUST}")
        expect(page.locator(".prose")).to_have_text(MARKUP)
        expect(page.locator("#panes img")).to_have_count(0)


def test_long_answers_come_in_pages_and_fit_a_phone(page, sample):
    page.set_viewport_size({"width": 380, "height": 700})
    with serving(sample, ServeOptions(port=0)) as url:
        page.goto(url)
        page.get_by_role("button", name="Run").click()
        page.get_by_role("button", name="Next").click()
        expect(page.locator(".pager")).to_contain_text(f"51–100 of {len(sample)}")
        assert page.evaluate("document.querySelector('main').scrollWidth") <= 380
    ask(page, "Explore all contracts of the store")
    expect(page.get_by_role("alert")).to_contain_text("not answering")


def sum_in(text):
    return float(re.search(r"\$([\d.]+)", text)[1])


def test_back_a_reload_and_a_link_give_the_same_view(page, free):
    page.goto(free)
    page.get_by_label("Trust").fill(TRUST)
    page.get_by_label("Task").select_option("Find master agreements")
    page.get_by_role("button", name="Run").click()
    page.locator("tbody .link").click()
    page.locator(".timeline li", has_text="2012-06-05").get_by_role("button").click()
    expect(page.locator("aside h2")).to_contain_text("Amendment")
    page.locator("#dates").select_option("dmy")
    other = page.context.new_page()
    other.goto(page.url)
    page.reload()
    for tab in (page, other):
        expect(tab.locator(".timeline [aria-current] time")).to_have_text("05/06/2012")
        expect(tab.locator("tbody tr")).to_contain_text(["01/03/2010"])
        expect(tab.get_by_label("Trust", exact=True)).to_have_value(TRUST)
    page.go_back()
    expect(page.locator(".timeline [aria-current] time")).to_have_text("2010-03-01")
    page.go_back()
    expect(page.locator("aside")).to_be_hidden()
    page.go_back()
    expect(page.locator("#answer")).to_contain_text("Choose a party")


def test_an_address_never_pays_even_after_a_restart(page, small, server):
    server.answer = programs(GOOD)
    with serving(small, ServeOptions(port=0, **MODEL, cache=False)) as url:
        page.goto(url)
        ask(page, QUESTION)
        expect(page.locator("tbody tr")).to_contain_text(["2019-12-31"])
        page.reload()
        expect(page.locator("tbody tr")).to_contain_text(["2019-12-31"])
    view = "#" + page.url.partition("#")[2]
    with serving(small, ServeOptions(port=0, **MODEL)) as url:
        page.goto(url + view)
        expect(page.locator("tbody tr")).to_contain_text(["2019-12-31"])
        page.goto(url + view.replace("When", "Say+when"))
        expect(page.locator("#answer")).to_contain_text("never sends a request")
        assert len(server.calls) == 1
        page.get_by_role("button", name="Ask the model").click()
        expect(page.locator("tbody tr")).to_contain_text(["2019-12-31"])


def test_an_answer_is_copied_and_saved_with_its_citations(page, free):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(free)
    ask(page, f"Find the termination dates of {TRUST}")
    page.get_by_role("button", name="Copy").click()
    expect(page.locator(".keep")).to_contain_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert all(part in copied for part in ("2019-12-31", "second.txt", "until December 31, 2019"))
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save CSV").click()
    (row,) = csv.DictReader(saved.value.path().read_text(encoding="utf-8-sig").splitlines(keepends=True))
    assert row["current_term_end"] == "2019-12-31" and "until December 31, 2019" in row["source_passages"]

    ask(page, f"Compare the fees clause of {TRUST}")
    expect(page.locator(".diff").first).to_be_visible()
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save document").click()
    page.set_content(saved.value.path().read_text(encoding="utf-8"))
    expect(page.locator("ins").last).to_contain_text("one basis")
    expect(page.locator("body")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)


def test_after_stop_the_header_reaches_the_bill(page, sample, server):
    server.latency = lambda call: 1.5 if call.number else 0
    with serving(sample, ServeOptions(port=0, **MODEL, concurrency=3)) as url:
        page.goto(url)
        ask(page, f"Compare the fees clause of {BANK}")
        expect(page.locator("#steps")).to_contain_text("has written 1 of")
        page.get_by_role("button", name="Stop").click()
        expect(page.get_by_role("alert")).to_contain_text("Stopped")
        expect(page.locator("#answer h2")).to_be_focused()
        with page.expect_response(lambda got: got.url.endswith("money?") and not got.json()["busy"]):
            pass
        expect(page.locator("#money")).to_contain_text(f"{dollars(server.bill)} billed")
        assert len(server.calls) > 1


def test_each_retry_is_told_and_what_may_have_been_billed_stands_apart(page, small, server):
    faults = [Broken("html"), Broken("hang")]
    server.answer, server.fault = programs(GOOD), lambda call: faults[call.attempt] if call.attempt < 2 else None
    with serving(small, ServeOptions(port=0, **MODEL, timeout=2, retries=2)) as url:
        page.goto(url)
        ask(page, QUESTION)
        expect(page.locator("#notices li").first).to_be_visible()
        expect(page.locator("tbody tr")).to_contain_text(["2019-12-31"])
        expect(page.locator(".notices p")).to_contain_text(["1 of 2", "2 of 2"])
        billed, held = page.locator("#money span").all_text_contents()
        assert sum_in(billed) == pytest.approx(server.calls[-1].usd, rel=0.01)
        assert sum_in(held) >= 0.99 * (server.bill - server.calls[-1].usd)
        expect(page.locator(".account")).to_contain_text("reserved for requests that may have been billed")


def test_a_hanging_model_blocks_no_other_tab_and_a_stopped_question_is_no_ones_contracts(page, small, server):
    server.fault = Broken("hang")
    with serving(small, ServeOptions(port=0, **MODEL, timeout=3, retries=5)) as url:
        page.goto(url)
        ask(page, f"Find the master of {TRUST}")
        expect(page.locator("tbody tr")).to_have_count(1)
        ask(page, QUESTION)
        other = page.context.new_page()
        other.goto(url)
        ask(other, f"Explore all contracts of {TRUST}")
        expect(other.locator("tbody tr")).to_have_count(3)
        expect(page.locator("#notices li").first).to_contain_text("3 s")
        page.get_by_role("button", name="Stop").click()
        expect(page.get_by_role("alert")).to_contain_text("Stopped")
        ask(page, "When do those contracts end?")
        expect(page.locator("#answer h2 small")).to_contain_text(TRUST)


@pytest.mark.parametrize(("status", "step"), [(500, "Ask again in a moment"), (400, "Reword the question")])
def test_a_failure_gives_the_next_step(page, small, server, status, step):
    server.answer = Error(status, message="refused")
    with serving(small, ServeOptions(port=0, **MODEL, retries=0)) as url:
        page.goto(url)
        ask(page, QUESTION)
        expect(page.locator("#answer .problem")).to_contain_text(re.compile(f"{status}.*{step}"))
        server.answer = programs(GOOD)
        page.get_by_role("button", name="Ask again").click()
        expect(page.locator("tbody tr")).to_contain_text(["2019-12-31"])


def test_on_a_phone_focus_enters_the_contract_stays_there_and_returns(page, free):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(free)
    ask(page, f"Find the termination dates of {TRUST}")
    source = page.get_by_label("Open source 1")
    assert (box := source.bounding_box())["x"] + box["width"] <= 390
    source.press("Enter")
    expect(page.locator("aside h2")).to_be_focused()
    for key in ["Shift+Tab"] * 6 + ["Tab"] * 12:
        page.keyboard.press(key)
        expect(page.locator("aside :focus")).to_have_count(1)
    page.locator(".timeline .master button").press("Enter")
    expect(page.locator("aside mark")).to_have_count(0)
    expect(page.locator(".timeline .master button")).to_be_focused()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("aside mark")).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect(source).to_be_focused()


def test_firefox_on_a_dark_phone(firefox, free):
    firefox.goto(free)
    firefox.click("#typed input")
    firefox.type(f"Find the termination dates of {TRUST}{ENTER}")
    firefox.click(".mark")
    firefox.until("$('aside mark').textContent.includes('until December 31, 2019') && $('aside h2:focus')")
    firefox.type(TAB * 2 + ENTER)
    firefox.until("$('.master[aria-current] :focus')")
    firefox.reload()
    firefox.until("$('.master[aria-current]')")
    firefox.back()
    firefox.until("$('aside mark')")
    firefox.type(ESCAPE)
    firefox.until("$('aside').hidden && $('main').scrollWidth <= 390")
    firefox.click(".keep button")
    firefox.until("$('.keep').textContent.includes('Copied')")
    firefox.until("getComputedStyle(document.body).backgroundColor === 'rgb(20, 24, 31)'")
