"""Contracts as they stand today, and the nearest fixed questions, in a browser and with no model."""

# ruff: noqa: F811

import pytest
from icalendar import Calendar
from playwright.sync_api import expect

from lexeval.contracts import Store
from lexeval.contracts.agent.settings import ServeOptions
from lexeval.contracts.page.server import serving
from tests.browser import browser, page  # noqa: F401
from tests.contracts.agent.scripted import write_store
from tests.contracts.page.test_browser import ask

TRUST = "Alder Series Trust"
PARTIES = f'between {TRUST} (the "Trust") and Harbor Row Bank and Trust Company (the "Custodian")'


def amendment(name, day, change, of="March 1, 2015"):
    return f"""{name} AMENDMENT TO CUSTODY AGREEMENT

This Amendment is made as of {day} {PARTIES}, and amends the Custody Agreement dated as of {of} (the "Agreement").

1. {change}
"""


FILES = {
    "master.txt": f"""CUSTODY AGREEMENT

This Agreement is made as of March 1, 2015 {PARTIES}.

1. Appointment. The Trust appoints the Custodian to hold its assets.

2. Fees and Expenses. The Trust pays 1.0 basis point a year on net assets.

3. Term. This Agreement continues for two years from June 1, 2016 and then renews for two-year terms unless a party gives 60 days' notice.

4. Governing Law. This Agreement is governed by the laws of the State of New York.
""",  # noqa: E501
    "first.txt": amendment("FIRST", "May 1, 2019", 'In Section 2 of the Agreement, "1.0" is replaced with "0.6".'),
    "second.txt": amendment(
        "SECOND", "May 1, 2021", 'In Section 2 of the Agreement, "monthly" is replaced with "<b>".'
    ),
    "stray.txt": amendment("NINTH", "May 1, 2012", "Schedule B is deleted.", of="July 9, 2003"),
}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    options = ServeOptions(port=0, as_of="2027-01-15")
    with Store(write_store(tmp_path_factory.mktemp("today"), FILES)) as store, serving(store, options) as address:
        yield address


def test_a_clause_is_shown_as_amended_on_the_day_in_the_address(page, url):
    page.goto(url)
    ask(page, f"Find the fees clause of {TRUST}")
    expect(page.locator(".quote").first).to_contain_text("pays 0.6 basis point")
    expect(page.locator(".redline :is(del, ins)")).to_have_text(["1.0", "0.6"])
    expect(page.locator(".unapplied")).to_contain_text('"monthly" is replaced with "<b>"')
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save document").click()
    assert all(part in saved.value.path().read_text(encoding="utf-8") for part in ("<del>1.0</del>", "Not applied"))
    page.locator(".amended").get_by_role("button", name="First Amendment").click()
    expect(page.locator("aside mark")).to_contain_text('replaced with "0.6"')
    page.get_by_label("As of").fill("2018-01-01")
    page.reload()
    expect(page.locator("#answer .quote")).to_contain_text(["pays 1.0 basis point"])
    expect(page.locator(".timeline [aria-current]")).to_contain_text("not yet in force")
    page.go_back()
    expect(page.get_by_label("As of")).to_have_value("2027-01-15")
    page.get_by_role("button", name="not linked: stray.txt").click()
    expect(page.locator("aside h2")).to_contain_text("Ninth Amendment")


def test_what_is_due_is_listed_cited_and_saved_as_a_calendar(page, url):
    page.goto(url)
    page.get_by_label("Task").select_option("Find what is due")
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#answer h2")).to_contain_text("within 90 days")
    expect(page.locator("tbody tr")).to_have_count(0)
    page.get_by_label("Within days").fill("450")
    page.get_by_role("button", name="Run").click()
    expect(page.locator("tbody .date")).to_have_text(["2028-06-01", "2028-04-02"])
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save calendar").click()
    events = Calendar.from_ical(saved.value.path().read_bytes()).walk("VEVENT")
    assert [str(event.start) for event in events] == ["2028-04-02", "2028-06-01"]
    page.get_by_label("Open source 1").click()
    expect(page.locator(".timeline .end time")).to_have_text(["2028-04-02", "2028-06-01"])


def test_a_follow_up_says_whose_contracts_after_a_mistyped_question(page, url):
    page.goto(url)
    ask(page, f"Find the master of {TRUST}")
    expect(page.locator("tbody tr")).to_have_count(1)
    ask(page, "Explore all contracts of Zebulon Quarry")
    expect(page.locator("#answer .problem")).to_be_visible()
    ask(page, "When do those contracts end?")
    for _ in range(2):
        expect(page.locator("#answer h2 small")).to_contain_text(TRUST)
        expect(page.locator("tbody tr")).to_contain_text(["2028-06-01"])
        page.reload()


def test_a_question_near_a_fixed_one_is_answered_or_is_a_click_away(page, url):
    page.goto(url)
    ask(page, f"What is the governing law of {TRUST}?")
    expect(page.locator("tbody tr")).to_contain_text(["New York"])
    ask(page, f"Compare the feees clause of {TRUST}")
    expect(page.locator(".diff ins")).to_contain_text(["0.6"])
    ask(page, f"Is it fair what {TRUST} is charged in fees, all things considered?")
    page.locator(".choice", has_text="fees").first.click()
    expect(page.locator("#answer article").first).to_contain_text("0.6")


def test_a_day_that_cannot_be_is_named(page, url):
    page.goto(f"{url}#task=due&as_of=2027-02-30")
    expect(page.get_by_role("alert")).to_contain_text("as YYYY-MM-DD")


def test_a_questions_own_day_holds_in_the_timeline_and_a_follow_up(page, url):
    page.goto(url)
    ask(page, f"Find the master of {TRUST} as of 2018-01-01")
    expect(page.get_by_label("As of")).to_have_value("2018-01-01")
    page.get_by_label("Open source 1").click()
    expect(page.locator(".timeline")).to_contain_text("(as of 2018-01-01)")
    ask(page, "Find the fees clause of those contracts")
    expect(page.locator("#answer .quote").first).to_contain_text("pays 1.0 basis point")
    page.get_by_label("Or ask in words").fill("half a question")
    page.get_by_label("As of").fill("2020-01-01")
    expect(page.locator("#answer .quote").first).to_contain_text("pays 0.6 basis point")
    expect(page.get_by_label("Or ask in words")).to_have_value("half a question")
