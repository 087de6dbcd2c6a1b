"""Renewals, notice, the governing law and what is due. The expected days are counted by hand from the calendar."""

import csv
from datetime import date, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from icalendar import Calendar

from lexeval.contracts import Contract, Dates, Period, Term
from lexeval.contracts.current import current_term
from tests.contracts.drafts import SIDES, TRUST, amendment, master, read

TWO_YEARS = (
    "This Agreement shall continue for two years and then renews for successive two-year terms unless a party gives "
    "sixty (60) days' written notice."
)


def standing(store, as_of, name="m.txt"):
    row = store.current_term(store.find(name).id, as_of).to_dict()
    return row["current_term_end"], row["notice_days"], row["notice_deadline"]


@pytest.mark.parametrize(
    ("as_of", "end", "deadline"),
    [
        ("2017-01-01", "2018-06-01", "2018-04-02"),
        ("2018-06-01", "2018-06-01", "2018-04-02"),
        ("2018-06-02", "2020-06-01", "2020-04-02"),
        ("2027-01-15", "2028-06-01", "2028-04-02"),
    ],
)
def test_renewals_roll_forward(stored, as_of, end, deadline):
    assert standing(stored({"m.txt": master("June 1, 2016", term=TWO_YEARS)}), as_of) == (end, 60, deadline)


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        (".", ("2013-03-01", None, None)),
        (". It shall not renew automatically.", ("2013-03-01", None, None)),
        (". The parties may renew it for one-year terms by mutual written agreement.", ("2013-03-01", None, None)),
        (". It may be renewed for successive one-year terms upon mutual consent. The Board shall review the fees "
         "before renewing the Agreement, and no renewal shall be for more than one year.", ("2013-03-01", None, None)),
        (" and shall automatically renew for one additional year.", ("2014-03-01", None, None)),
        (" and renews for up to two (2) additional one-year terms.", ("2015-03-01", None, None)),
        (" and from year to year thereafter, unless ended on three months' notice.", ("2027-03-01", 90, "2026-12-01")),
        (". Thereafter it renews annually. Either party may stop a renewal by notice given at least one hundred "
         "twenty (120) days before the term ends.", ("2027-03-01", 120, "2026-11-01")),
        (". It is then extended automatically for successive periods of 18 months unless notice of non-renewal is "
         "given not more than 180 days nor less than 90 days before expiry.", ("2028-03-01", 90, "2027-12-02")),
        (". Unless a party gives 10 business days' notice, it renews for further one-year terms.",
         ("2027-03-01", 10, "2027-02-12")),  # 15 February is a public holiday
        (". A party may end it on 30 days' notice of a breach. It renews for successive one-year terms unless a party "
         "gives 90 days' notice.", ("2027-03-01", 90, "2026-12-01")),
        (" and renews for successive one-year terms. The insurer shall give 30 days' notice of non-renewal of the "
         "policy.", ("2027-03-01", None, None)),
        (" and renews for successive one-year terms unless a party gives [***] days' "
         "notice.", ("2027-03-01", None, None)),
        (", with automatic one year renewals unless cancelled 60 days prior to renewal.",
         ("2027-03-01", 60, "2026-12-31")),
        (", renewing automatically on each anniversary unless a party opts out on 30 days' notice.",
         ("2027-03-01", 30, "2027-01-30")),
        (", and thereafter until either party gives twelve months' notice.", (None, 365, None)),
        (" and renews yearly. A party that does not want it to renew shall give 30 days' notice.",
         ("2027-03-01", 30, "2027-01-30")),
        (" and renews yearly. Notice is due 30 days before a term ends.", ("2027-03-01", 30, "2027-01-30")),
        (" and renews yearly. New fees need notice 30 days before a term ends.", ("2027-03-01", None, None)),
        (". The Trust has options to extend it for successive terms of five years.", ("2013-03-01", None, None)),
        (" and is renewable for one-year terms.", ("2013-03-01", None, None)),
        (". If the Trust notifies the Custodian of its wish to renew, the term is automatically extended by one year.",
         ("2013-03-01", None, None)),
        (". If neither party objects within 30 days before it ends, it renews automatically every year.",
         ("2027-03-01", 30, "2027-01-30")),
        (" and thereafter until terminated on 60 days' notice.", (None, 60, None)),
        (". Upon expiry of the initial term, this Agreement will automatically extend for successive 12-month periods "
         "unless either party notifies the other in writing no later than six (6) months prior to the end of the "
         "then-current term.", ("2027-03-01", 180, "2026-09-01")),
        (' (the "Initial Term"). After the Initial Term it shall automatically renew for successive one-year terms '
         '(each, a "Renewal Term") unless a written notice of non-renewal is delivered by the non-renewing party no '
         "later than ninety (90) days prior to the expiration of the Initial Term or any Renewal Term.",
         ("2027-03-01", 90, "2026-12-01")),
        (" and shall be renewed for consecutive terms of equal length unless cancelled on 45 days' notice.",
         ("2028-03-01", 45, "2028-01-16")),
        (" and shall renew automatically for like periods, subject to two weeks' "
         "notice.", ("2028-03-01", 14, "2028-02-16")),
        (". It then renews for a first term of three years and thereafter for successive two-year terms.",
         ("2028-03-01", None, None)),
        (". It renews for an additional five (5) year term. After that it renews from year to year unless a party "
         "gives 90 days' notice.", ("2027-03-01", 90, "2026-12-01")),
        (", then for one renewal term of two years, and after that until either party gives 90 days' notice.",
         (None, 90, None)),
        (" and renews yearly. Either party may terminate by notice given at least 60 but not more than 120 days before "
         "a term ends.", ("2027-03-01", 60, "2026-12-31")),
        (" and six months.", ("2013-09-01", None, None)),
        (", which begins when the conversion is complete.", (None, None, None)),
    ],
)  # fmt: skip
def test_each_kind_of_renewal(stored, rest, expected):
    store = stored({"m.txt": master(term=f"This Agreement shall continue for three years{rest}")})
    assert standing(store, "2027-01-15") == expected


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("The fee is lowered.", ("2028-06-01", 60, "2028-04-02")),
        ("The term of the Agreement is extended until December 31, 2021.", ("2027-12-31", 60, "2027-11-01")),
        ("The Agreement shall terminate on December 31, 2020.", ("2020-12-31", None, None)),
        ('Section 4 now reads: "This Agreement shall continue until February 28, 2027, and then renews yearly unless '
         "the Trust gives 30 days' notice.\"", ("2027-02-28", 30, "2027-01-29")),
        ('Section 4 is replaced in its entirety with: "This Agreement shall continue until terminated on 90 days\' '
         'notice."', (None, 90, None)),
        ("Notice of non-renewal must be given at least 180 days before a term "
         "ends.", ("2028-06-01", 180, "2027-12-04")),
        ("The Agreement shall terminate effective December 31, 2020.", ("2020-12-31", None, None)),
        ("The Agreement is terminated as of the close of business on December 31, 2020.", ("2020-12-31", None, None)),
        ("The parties hereby terminate the Agreement, effective December 31, 2020.", ("2020-12-31", None, None)),
        ("The Agreement will end on December 31, 2020.", ("2020-12-31", None, None)),
        ("The Agreement shall no longer renew and shall expire on December 31, 2020.", ("2020-12-31", None, None)),
        ("The current term shall expire on December 31, 2021.", ("2027-12-31", 60, "2027-11-01")),
        ("Whereas the Agreement expires on June 1, 2020; the Agreement is extended to December 31, 2021.",
         ("2027-12-31", 60, "2027-11-01")),
        ("The expiration date of the current term is moved up by a quarter.", (None, 60, None)),
        ("Section 4 is deleted in its entirety.", (None, None, None)),
    ],
)  # fmt: skip
def test_an_amendment_counts_from_its_own_day(stored, change, expected):
    changed = amendment("May 1, 2019", "June 1, 2016", change=change)
    store = stored({"m.txt": master("June 1, 2016", term=TWO_YEARS), "a.txt": changed})
    assert standing(store, "2027-01-15") == standing(store, "2027-01-15", "a.txt") == expected
    assert standing(store, "2019-04-30") == ("2020-06-01", 60, "2020-04-02")


@pytest.mark.parametrize(
    "change",
    [
        "With respect to Oak Income Fund only, the Agreement shall terminate on September 30, 2020.",
        "The Agreement is hereby terminated as of July 1, 2020 as it relates to Oak Income Fund.",
        "As to Oak Value Fund, the initial term shall be two years from the date hereof.",
        "This Amendment shall remain in effect until December 31, 2020.",
        "The term of this Amendment is one year from the date hereof.",
        "The Fee Waiver Agreement shall terminate on July 31, 2020.",
        "The lending service renews for one-year terms unless a party gives 30 days' notice of non-renewal.",
    ],
)
def test_the_term_of_a_part_is_not_the_agreements(stored, change):
    changed = amendment("May 1, 2019", "June 1, 2016", change=change)
    store = stored({"m.txt": master("June 1, 2016", term=TWO_YEARS), "a.txt": changed})
    assert standing(store, "2027-01-15") == ("2028-06-01", 60, "2028-04-02")
    assert store.doubts(90, "2027-01-15") == [
        "a.txt gives a term or notice for something other than the whole agreement."
    ]


def test_a_deleted_renewal_lets_the_running_term_end(stored):
    term = "This Agreement shall continue for two years. It then renews for successive two-year terms."
    changed = amendment("May 1, 2019", "June 1, 2016", change="The last sentence of Section 4 is deleted.")
    store = stored({"m.txt": master("June 1, 2016", term=term), "a.txt": changed})
    assert standing(store, "2027-01-15") == ("2020-06-01", None, None)


def test_a_termination_agreement_ends_its_master(stored):
    ending = amendment("May 1, 2019", "June 1, 2016", change="The Agreement shall terminate on December 31, 2020.")
    ending = ending.replace("AMENDMENT TO CUSTODY", "TERMINATION").replace("Amendment", "Termination Agreement")
    store = stored({"m.txt": master("June 1, 2016", term=TWO_YEARS), "a.txt": ending})
    assert standing(store, "2027-01-15") == ("2020-12-31", None, None)


@pytest.mark.parametrize(
    "term",
    [
        "The Prior Agreement shall terminate on June 30, 2016.",
        "This Agreement has a three-year initial term, starting on the date on which assets are first delivered.",
        "This Agreement shall continue until the end of the month in which the third anniversary of its date falls.",
    ],
)
def test_an_end_that_cannot_be_counted_is_null(term):
    assert read(master(term=term)).term.end is None


@pytest.mark.parametrize(
    ("clause", "law"),
    [
        ("Except for the Trust's liability, which is governed by Delaware law, this Agreement is governed by the laws "
         "of Ohio.", "Ohio"),
        ("Although the Trust is governed by Delaware law, the laws of Ohio govern this Agreement.", "Ohio"),
        ("The Trust is governed by the laws of Delaware, and this Agreement binds only its assets.", None),
    ],
)  # fmt: skip
def test_the_law_of_a_party_is_not_the_agreements(clause, law):
    found = read(master().replace("The laws of Maine govern this Agreement.", clause)).law
    assert (found and found.value) == law


def test_an_unsigned_form_changes_nothing(stored):
    form = amendment("________, 20__", "June 1, 2016", change="The Agreement shall terminate on December 31, 2020.")
    store = stored({"m.txt": master("June 1, 2016", term=TWO_YEARS), "a.txt": form})
    assert (store.find("a.txt").unsigned, standing(store, "2027-01-15")[0]) == (True, "2028-06-01")


@given(
    st.dates(date(1990, 1, 1), date(2030, 1, 1)),
    st.integers(0, 20_000),
    st.integers(1, 40),
    st.sampled_from(["day", "week", "month", "year"]),
)
def test_the_end_is_the_first_that_is_not_past(first, later, count, unit):
    term, day = Term("renews", first, 12, renewal=Period(count, unit)), first + timedelta(later)
    now = current_term([Contract("", None, "master", Dates(), (), term, ())], day)
    assert now.end == first + term.renewal.delta * now.renewals >= day
    assert not now.renewals or first + term.renewal.delta * (now.renewals - 1) < day


@pytest.mark.parametrize(
    ("clause", "law"),
    [
        ("This Agreement is construed under the laws of The Commonwealth of Massachusetts.", "Massachusetts"),
        ("New York law governs this Agreement.", "New York"),
        ("THIS AGREEMENT IS GOVERNED BY THE INTERNAL LAWS (NOT THE LAW OF CONFLICTS) OF THE STATE OF OHIO.", "Ohio"),
        ("This Agreement is made in Iowa, and is construed under the laws of that State.", "Iowa"),
        ("This Agreement is subject to English law.", "England"),
        ("This Agreement is governed by the laws of the Province of Ontario and the laws of Canada.", "Ontario"),
        ("This Agreement is governed by the laws of West Virginia.", "West Virginia"),
        ("The Trust is organized under the laws of the State of Delaware.", None),
        ("This Agreement is governed by the laws of the State of [_____].", None),
        ("Any suit on this Agreement shall be brought in the courts of Texas.", None),
    ],
)
def test_the_law_is_the_one_that_is_chosen(clause, law):
    contract = read(
        master().replace("5. Governing Law. The laws of Maine govern this Agreement.", f"5. General. {clause}")
    )
    assert (contract.law and contract.law.value) == law


def test_a_choice_of_law_among_other_things_is_a_clause_of_its_own():
    law = "This Agreement is governed by the laws of Maine. Its courts have jurisdiction."
    text = master().replace(
        "Governing Law. The laws of Maine govern this Agreement.",
        f"Miscellaneous. Headings are only for convenience. {law} No waiver is implied.",
    )
    contract = read(text)
    assert [contract.text[a:b] for a, b, _, label in contract.clauses if label == "governing law"] == [law]


@pytest.fixture
def due(stored, cli):
    def of(trust, dated, term):
        return master(dated, sides=SIDES.replace(TRUST, f"{trust} Trust"), term=term)

    stored(
        {
            "notice.txt": of("Ash", "May 1, 2015", TWO_YEARS),
            "ends.txt": of("Birch", "February 1, 2024", "This Agreement shall continue for three years."),
            "later.txt": of("Cedar", "June 1, 2016", TWO_YEARS),
            "over.txt": of("Elm", "February 1, 2020", "This Agreement shall continue for three years."),
            "unknown.txt": of("Fir", "May 1, 2015", "This Agreement shall continue for three years from the Launch."),
            "stray.txt": amendment(change="The term of the Agreement is extended until February 2, 2027."),
        }
    )
    return lambda *more: cli("contracts", "due", "--as-of", "2027-01-15", "--store", "store", *more)


def test_due_lists_what_ends_or_needs_notice_and_names_what_it_cannot_count(due):
    rows = [(row["source"], row["current_term_end"], row["notice_deadline"]) for row in due("--json").json]
    assert rows == [("ends.txt", "2027-02-01", None), ("notice.txt", "2027-05-01", "2027-03-02")]
    assert [len(due("--within", days, "--json").json) for days in (16, 17, 45, 46)] == [0, 1, 1, 2]
    assert all(words in due().out for words in ("2027-03-02", "not found: unknown.txt", "not found: stray.txt"))


def test_due_writes_csv_and_a_calendar_that_updates_its_events(due):
    def events():
        assert due("--csv", "due.csv", "--ics", "due.ics").code == 0
        return Calendar.from_ical(Path("due.ics").read_bytes()).walk("VEVENT")

    first = events()
    assert [str(event.decoded("dtstart")) for event in first] == ["2027-02-01", "2027-03-02", "2027-05-01"]
    assert "sixty (60) days" in first[1]["description"]
    assert [event["uid"] for event in events()] == [event["uid"] for event in first]
    with Path("due.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [(row["notice_days"], row["governing_law"]) for row in csv.DictReader(file)] == [
            ("", "Maine"),
            ("60", "Maine"),
        ]


@pytest.mark.parametrize("wrong", ["--as-of 15/01/2027", "--as-of 2027-02-30", "--within -1", "--csv a --ics a"])
def test_due_refuses_bad_options(due, wrong):
    assert (done := due(*wrong.split())).code == 2
    assert wrong.split()[0] in done.err


def test_show_gives_the_passages_behind_the_deadline(due, cli):
    shown = cli("contracts", "show", "later.txt", "--store", "store", "--as-of", "2027-01-15", "--json").json
    assert (shown["notice_deadline"], list(shown["grounds"])) == ("2028-04-02", ["term", "renewal", "notice", "law"])
    assert "sixty (60) days" in shown["grounds"]["notice"]["text"]
