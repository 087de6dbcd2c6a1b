from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexeval.contracts import CLAUSE_LABELS
from lexeval.contracts.extract.labels import label_heading, label_text
from tests.contracts.drafts import AGREED, SIDES, master, read

OPENING = f"CUSTODY AGREEMENT\n\nThis Agreement is made as of March 1, 2010 between {SIDES}.\n\n{AGREED}"
BODY = {
    "Duties of the Custodian": "The Custodian shall keep the assets apart from its own, as Section 3 requires.",
    "Compensation": "The Trust shall pay the fee within 30 days of each invoice that it receives.",
    "Indemnification": "The Trust shall make good any loss that follows from one of its instructions.",
    "Governing Law": "The laws of Maine apply to this Agreement and to every dispute under it.",
}
HEADINGS = {
    "account transactions": "Payment of Fund Monies",
    "authorized persons": "Persons Having Access to the Assets",
    "definitions": "Certain Definitions",
    "duties and responsibilities": "Duties of the Custodian",
    "evidence of authority": "Evidence of Authority",
    "fee schedule": "Schedule of Fees",
    "fees and expenses": "Compensation of the Custodian",
    "foreign custodian and subcustodian": "Foreign Sub-Custodians",
    "governing law": "Maine Law to Apply",
    "indemnification": "Indemnity",
    "instructions": "Proper Instructions",
    "limitations and scope of use or liability": "Limitation of Liability",
    "miscellaneous": "Counterparts",
    "nominees": "Registration of Securities",
    "proprietary information": "Confidentiality",
    "recitals": "Background",
    "standard of care liabilities": "Standard of Care",
    "subcustodians and securities depositories": "Use of Securities Depositories",
    "successor custodian": "Successor Custodian",
    "termination": "Effective Period, Termination and Amendment",
}


def titles(contract):
    return [title.lower() for _, _, title, _ in contract.clauses]


@pytest.mark.parametrize(
    ("layout", "gap"),
    [
        ("{n}. {title}. {text}", "\n\n"),
        ("{n}. {title}. {text}", " "),
        ("{n}.{title}. {text}", "\n\n"),
        ("{n}.\n\n{title}\n\n{text}", "\n\n"),
        ("Section {n}. {title}\n{text}", "\n"),
        ("ARTICLE {roman}\n\n{upper}\n\n{text}", "\n\n"),
        ("ARTICLE {roman} {upper} Section {n}.1 {text}", " "),
        ("{n}.0 {upper} {text}", "\n"),
        ("{title}\n\n{text}", "\n\n"),
    ],
)
def test_clauses_split_at_headings_in_each_layout(layout, gap):
    clauses = (
        layout.format(n=n, roman=roman, title=title, upper=title.upper(), text=text)
        for n, roman, (title, text) in zip(range(1, 5), ["I", "II", "III", "IV"], BODY.items(), strict=True)
    )
    contract = read(OPENING, gap.join(clauses))
    assert titles(contract) == ["preamble", *map(str.lower, BODY)]
    labels = [label for *_, label in contract.clauses]
    assert labels == [
        "recitals",
        "duties and responsibilities",
        "fees and expenses",
        "indemnification",
        "governing law",
    ]


@pytest.mark.parametrize(
    "entry", ["{n}. {title} ........ {n}", "{n}.\t{title}\t{n}", "{n}.\n{title}\n{n}", "{n}. {title}"]
)
def test_a_table_of_contents_gives_no_clauses(entry):
    contents = "\n".join(entry.format(n=n, title=title) for n, title in enumerate(BODY, 1))
    body = (f"{n}. {title}. {text}" for n, (title, text) in enumerate(BODY.items(), 1))
    contract = read("TABLE OF CONTENTS", contents, OPENING, *body)
    assert titles(contract) == ["preamble", *map(str.lower, BODY)]
    assert contract.text[contract.clauses[1][0] :].startswith("1. Duties of the Custodian. The")


def test_sub_sections_signatures_and_schedules_stand_alone():
    contract = read(
        master(),
        "6. Miscellaneous.",
        "(a) Confidentiality. Neither party shall tell others what it learns of the other's business.",
        "(b) Counterparts. This Agreement may be signed in several copies, which together are one.",
        "IN WITNESS WHEREOF, the parties have signed.",
        "SCHEDULE C\n\nCharges\n\nSafekeeping: 2 basis points a year",
    )
    assert [clause[2:] for clause in contract.clauses[-4:]] == [
        ("Confidentiality", "proprietary information"),
        ("Counterparts", "miscellaneous"),
        ("Signatures", "other"),
        ("SCHEDULE C Charges", "fee schedule"),
    ]


def test_each_of_the_papers_twenty_titles_has_a_heading_that_gives_it():
    assert (*map(label_heading, HEADINGS.values()), "other") == (*HEADINGS, "other") == CLAUSE_LABELS


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("This Agreement is to be construed under the laws of the State of Maine.", "governing law"),
        ("The Fund agrees to hold the Bank harmless from and against all claims.", "indemnification"),
        ("Either party may terminate this Agreement on sixty days' written notice.", "termination"),
        ("The Bank may act on oral instructions that are later confirmed in writing.", "instructions"),
        ("The Bank shall paint its door green.", "other"),
    ],
)
def test_a_clause_without_a_heading_is_labelled_by_its_words(text, label):
    assert label_text(text) == label


PIECES = [
    *master().split("\n\n"),
    "1.",
    "2.1",
    "ARTICLE II",
    "(a) Fees.",
    "EXHIBIT A",
    "IN WITNESS",
    "By:",
    "(",
    '"',
    "İ ſ",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=12), max_size=25), st.sampled_from([" ", "\n", "\n\n"]))
def test_clauses_cover_any_text_once_and_in_order(pieces, gap):
    contract = read(gap.join(pieces))
    spans = [clause[:2] for clause in contract.clauses]
    assert all(first[1] <= second[0] for first, second in pairwise(spans))
    assert "".join("".join(contract.text[slice(*span)] for span in spans).split()) == "".join(contract.text.split())
