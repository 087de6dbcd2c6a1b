"""No wrong deadline: a term is rolled forward, ended or open only when the text leaves no doubt."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from icalendar import Calendar

from lexeval.contracts import Contract, Dates, Period, Query, Term, ask
from lexeval.contracts.amended.records import NOT_CURRENT
from lexeval.contracts.business_days import last_day_for_notice
from lexeval.contracts.current import current_term
from lexeval.contracts.export import calendar_of
from lexeval.contracts.reviewing.reading import family_assignment
from tests.contracts.drafts import amendment, master, read

DAY = "2027-01-15"
FAMILIES = Path(__file__).parent / "cases" / "families"
YEARLY = (
    "This Agreement shall continue for three years. It renews automatically for successive one-year terms unless a "
    "party gives 90 days' notice."
)


def term_on(text, day=DAY):
    facts = read(text)
    contract = Contract("", None, "master", facts.dates, (), facts.term, (), law=facts.law, notice=facts.notice)
    return current_term([contract], day)


def family(*names):
    return {file.name: file.read_bytes() for name in names for file in FAMILIES.glob(f"{name}-*")}


@pytest.mark.parametrize(
    "renewal",
    [
        "It renews automatically for successive one-year terms, provided that the Trust meets the minimum balance.",
        "If the Trust is not in default, it renews automatically for successive one-year terms.",
        "It shall continue from year to year if such continuance is approved annually by the Board.",
        "It shall renew for successive one-year terms if agreed by both parties.",
        "It shall automatically renew for a period of two years.",
        "It shall renew for an additional term of five years unless a party gives notice.",
        "It renews automatically for successive one-year terms, up to a maximum of ten years.",
        "It renews automatically for successive one-year terms. In no event shall the term exceed ten years.",
        "It renews automatically for successive one-year terms, but shall not renew after March 1, 2020.",
        "It may be renewed for one-year terms unless a party gives notice of non-renewal.",
        "The Service Attachment renews automatically for successive one-year terms.",
        "Fees are fixed during each Renewal Term.",
        "It renews for successive one-year terms; provided that the Trust has met its duties under Section 4.",
        "It renews automatically for successive one-year terms (but no more than three).",
        "Unless terminated, the parties' obligations carry on for a further year at a time.",
        "It shall continue thereafter.",
        "It renews yearly unless a party gives notice, provided that the Trust has paid all fees.",
        "It renews yearly unless a party gives notice, for a maximum of five years.",
        "It rolls over unless cancelled.",
        "It shall renew for successive one-year terms upon the Trust's written notice.",
        "Each Order Form under this Agreement shall automatically renew for successive one-year terms.",
        "It renews automatically for successive one-year terms. Its total duration shall not exceed five years.",
        "It renews automatically for successive calendar years.",
        "Unless a party objects, a new one-year period begins on each expiry.",
    ],
)
def test_an_unclear_renewal_is_unknown_and_comes_with_its_passage(renewal):
    now = term_on(master(term=f"This Agreement shall continue for three years. {renewal}"))
    assert (now.status, now.end, now.notice_deadline) == ("unknown", None, None)
    assert renewal[:30] in now.check.passage.text


@pytest.mark.parametrize(
    ("wording", "status", "end"),
    [
        ("The insurance policy shall renew automatically for successive one-year terms.", "ended", "2013-03-01"),
        ("The Hosting Agreement shall renew automatically for successive one-year terms.", "ended", "2013-03-01"),
        ("It shall extend automatically on the same terms for an additional month.", "ended", "2013-04-01"),
        ("The Custody Agreement shall renew automatically for successive one-year terms.", "renewed", "2027-03-01"),
        ("Subject to Section 9, this Agreement renews for successive one-year terms.", "renewed", "2027-03-01"),
        ("It renews for one year at the end of the term until terminated.", "renewed", "2027-03-01"),
        ("It renews yearly unless a party, by notice, declines to go beyond a term.", "renewed", "2027-03-01"),
        ("Unless the Bank shall give notice this Agreement shall renew yearly.", "renewed", "2027-03-01"),
        ("If no notice is given, this Agreement shall renew for successive one-year terms.", "renewed", "2027-03-01"),
    ],
)
def test_explained_wording_needs_no_check(wording, status, end):
    now = term_on(master(term=f"This Agreement shall continue for three years. {wording}"))
    assert (now.status, str(now.end), now.check) == (status, end, None)


def test_a_right_to_terminate_does_not_make_a_contract_open_that_has_renewal_terms():
    text = master(term="Either party may terminate this Agreement on 30 days' notice. Fees rise in each Renewal Term.")
    assert term_on(text).status == "unknown"


def test_a_conditional_renewal_keeps_the_deadline_of_the_first_term():
    now = term_on(master(term=YEARLY.replace("It renews", "If sales double, it renews")), "2012-06-01")
    assert (now.status, now.notice_deadline, bool(now.check)) == ("running", date(2012, 12, 1), True)


@pytest.mark.parametrize(
    ("name", "status", "end"),
    [
        ("beyondcomcorp-952e36", "ended", "2001-09-21"),
        ("sphere3dcorp-bcb241", "ended", "2021-06-30"),
        ("etelosinc-ca514b", "renewed", "2027-07-01"),
    ],
)
def test_real_contracts(shared, name, status, end):
    now = term_on((shared / f"contracts/cuad/{name}.txt").read_text(encoding="utf-8"))
    assert (now.status, str(now.end)) == (status, end)


def test_due_lists_an_unclear_contract_under_check_with_its_passage(stored, cli):
    stored({"m.txt": master(term=YEARLY.replace("It renews", "If sales double, it renews"))})
    due, _, check = cli("contracts", "due", "--store", "store", "--as-of", DAY).out.partition("To check: 1")
    assert "2027-01-15: 0" in due and "m.txt" in check and "If sales double" in check
    assert "If sales double" in cli("contracts", "due", "--store", "store", "--as-of", DAY, "--json").err


def test_a_superseded_agreement_and_one_whose_renewals_were_ended_are_not_due(stored):
    store = stored(family("elm", "hazel"))
    assert store.due(700, DAY) == store.to_check(DAY) == []
    elm, hazel = (store.current_term(store.find(f"{name}-master.txt").id, DAY) for name in ("elm", "hazel"))
    assert (elm.status, elm.end) == ("ended", date(2024, 9, 1))
    assert elm.superseded_by == store.find("elm-restated-master.txt").id
    assert (hazel.status, hazel.end) == ("ended", date(2026, 3, 1))
    assert store.current_term(elm.master.id, "2024-01-01").status == "renewed"


@pytest.mark.parametrize(
    ("title", "words", "status"),
    [
        ("Custody Agreement", "It replaces the Custody Agreement dated March 1, 2010.", "ended"),
        ("Custody Agreement", "It supersedes all prior agreements.", "unknown"),
        ("Custody Agreement", "It supersedes only Section 2 of the agreement dated March 1, 2010.", "unknown"),
        ("Transfer Agency Agreement", "It supersedes all prior agreements on its subject.", "renewed"),
    ],
)
def test_a_later_master_ends_only_the_agreement_that_it_clearly_replaces(stored, title, words, status):
    store = stored({"old.txt": master(term=YEARLY), "new.txt": master("May 1, 2020", title=title) + words})
    assert store.current_term(store.find("old.txt").id, DAY).status == status


@pytest.mark.parametrize(
    ("change", "status", "end"),
    [
        ("The Agreement shall no longer renew automatically.", "ended", "2015-03-01"),
        ("The Agreement shall not be renewed beyond March 1, 2030.", "running", "2030-03-01"),
        ("The Agreement shall not renew after June 30, 2030.", "unknown", "None"),
        ("The parties waive the automatic renewal.", "unknown", "None"),
        ("Section 4 is amended so that the term runs with the Trust's fiscal year.", "unknown", "None"),
        ("Section 4 is amended so that a party must speak up a quarter ahead.", "unknown", "None"),
        ("Sections 3 through 5 are replaced by the text in Annex 1.", "unknown", "None"),
        ("The last day of services shall be December 31, 2023.", "unknown", "None"),
        (
            'Section 4 is replaced with the following: "4. Term. This Agreement continues until terminated."',
            "open",
            "None",
        ),
        (
            'Section 4 is replaced with the following: "4. Reports. The Custodian shall report weekly."',
            "unknown",
            "None",
        ),
    ],
)
def test_an_amendment_never_leaves_a_renewal_that_it_changed_running(stored, change, status, end):
    store = stored({"m.txt": master(term=YEARLY), "a.txt": amendment(change=change)})
    now = store.current_term(store.find("m.txt").id, DAY)
    assert (now.status, str(now.end), now.notice_deadline, bool(now.check)) == (status, end, None, status == "unknown")


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("birch", ["First $500 million\t1.25 basis points", "Wire transfer\t$6.00"]),
        ("oak", ["Safekeeping: 2 basis points a year", "Settlement: $9 per transaction"]),
    ],
)
def test_a_clause_brings_its_schedule_as_amended(stored, cli, name, lines):
    store = stored(family(name))
    clause, schedule = (row.cells for row in ask(Query("clause", clause="fees"), store, as_of=DAY).rows)
    assert clause["heading"] == "Compensation" and set(lines) <= set(schedule["text"].splitlines())
    shown = cli("contracts", "show", f"{name}-master.txt", "--store", "store", "--clause", "fees and expenses").out
    assert lines[1].split()[-1] in shown and "$14" not in shown and "$8.00" not in shown


def test_text_that_an_amendment_could_not_be_applied_to_is_not_shown_as_current(stored, cli):
    store = stored({"m.txt": master(), "a.txt": amendment(change="Section 2 is amended so as to halve the fee.")})
    (row,) = ask(Query("clause", clause="fees"), store, as_of=DAY).rows
    assert row.cells["text"].startswith(NOT_CURRENT) and "halve" in row.cells["not_applied"][0]["text"]
    (change,) = ask(Query("compare", clause="fees"), store, as_of=DAY).rows
    assert "current_text" not in change.cells
    shown = cli("contracts", "show", "m.txt", "--store", "store", "--clause", "fees and expenses").out
    assert shown.startswith(NOT_CURRENT) and "halve" in shown


def test_the_next_deadline_is_given_once_the_current_one_has_passed(stored, cli):
    stored({"m.txt": master(term=YEARLY)})
    (row,) = cli("contracts", "due", "--store", "store", "--as-of", DAY, "--within", 365, "--json").json
    assert (row["notice_deadline"], row["next_notice_deadline"]) == ("2026-12-01", "2027-12-02")
    assert "next 2027-12-02" in cli("contracts", "due", "--store", "store", "--as-of", DAY, "--within", 365).out


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("The term of the Agreement is extended until June 30, 2030.", ["2030-04-01", "2030-06-30"]),
        ("The Agreement shall terminate on January 10, 2027.", ["CANCELLED", "CANCELLED"]),
    ],
)
def test_a_later_calendar_moves_or_cancels_the_same_events(stored, cli, change, expected):
    def events():
        assert cli("contracts", "due", "--store", "store", "--as-of", DAY, "--ics", "due.ics").code == 0
        calendar = Calendar.from_ical(Path("due.ics").read_bytes())
        return {each["uid"]: str(each.get("status") or each.decoded("dtstart")) for each in calendar.walk("VEVENT")}

    stored({"m.txt": master(term=YEARLY)})
    before = events()
    assert list(before.values()) == ["2027-12-02", "2027-03-01"]
    stored({"a.txt": amendment("January 5, 2027", change=change)})
    assert events() == dict(zip(before, expected, strict=True))


@pytest.mark.parametrize(
    ("law", "expected"),
    [
        ("Delaware", "2026-11-23"),  # Thanksgiving and, in Delaware, the day after
        ("England and Wales", "2026-11-25"),
        ("Germany", "2026-11-25"),
        (None, "2026-11-24"),
        ("Ruritania", "2026-11-24"),
    ],
)
def test_business_days_leave_out_the_holidays_of_the_governing_law(law, expected):
    assert str(last_day_for_notice(Period(3, "business day"), date(2026, 11, 30), law)) == expected


def test_the_calendar_marks_a_date_that_a_model_read():
    contract = Contract("a", "Lease", "master", Dates(), (), Term("fixed", date(2027, 2, 1)), ())
    assert b"read by a model" not in calendar_of([current_term([contract], DAY)])
    assert b"read by a model" in calendar_of([current_term([replace(contract, read_by_model=("term_end",))], DAY)])


@pytest.mark.parametrize(
    ("notices", "deadline"),
    [
        ("the Bank gives 30 days' notice or the Trust gives 120 days' notice", "2026-11-01"),
        ("a party gives 30 days' notice in the initial term or 90 days' notice in a renewal term", "2026-12-01"),
        ("a party gives notice by October 1. Either party may terminate this Agreement on 30 days' notice", "None"),
    ],
)
def test_a_shorter_notice_never_makes_a_deadline_too_late(notices, deadline):
    now = term_on(master(term=YEARLY.replace("a party gives 90 days' notice", notices)))
    assert str(now.notice_deadline) == deadline


def test_an_end_date_in_another_clause_leaves_the_renewals_in_doubt():
    now = term_on(master(term=YEARLY) + "\n6. Outside Date. This Agreement shall terminate on December 31, 2024.\n")
    assert now.status == "unknown" and "December 31, 2024" in now.check.passage.text


def test_the_text_of_a_replaced_agreement_has_a_warning(stored, cli):
    store = stored(family("elm"))
    warning = "The text of elm-master.txt is out of date."
    assert warning in " ".join(ask(Query("clause", clause="fees"), store, as_of=DAY).notes)
    assert warning in family_assignment(store, store.find("elm-master.txt").id, {}, date(2027, 1, 15)).notes[0]
    show = ("contracts", "show", "elm-master.txt", "--store", "store", "--clause", "termination", "--as-of")
    assert cli(*show, DAY).out.startswith(warning)
    assert "out of date" not in cli(*show, "2024-01-01").out


def test_a_later_calendar_cancels_the_events_of_a_file_that_was_edited(stored, cli):
    due = ("contracts", "due", "--store", "store", "--as-of", DAY, "--ics", "due.ics")
    stored({"m.txt": master(term=YEARLY)})
    cli(*due)
    stored({"m.txt": master(term=YEARLY.replace("90", "120"))})
    for _ in range(2):
        cli(*due)
        events = Calendar.from_ical(Path("due.ics").read_bytes()).walk("VEVENT")
        states = sorted(str(each.get("status") or each.decoded("dtstart")) for each in events)
        assert states == ["2027-03-01", "2027-11-02", "CANCELLED", "CANCELLED"]
