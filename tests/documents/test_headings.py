import pytest

import lexeval
from lexeval import documents
from lexeval.documents import is_bare
from tests.helpers import write

LEASE = "LEASE\n\n1. Payment. The tenant shall pay the rent monthly.\n\n2. Term. This lease ends in May 2030.\n"


@pytest.mark.parametrize(
    "text",
    [
        "12",
        "- 12 -",
        "Page 3 of 10",
        "19. Miscellaneous.",
        "ARTICLE IV\n\nTERM AND TERMINATION\n\n7",
        "ARTICLE V [Payments]\n\nPayments",
        "Exhibit B-1\n\nSource: BIRCH FUNDS INC, 10-K, 3/30/2020",
        "4.\tFees and Expenses..............12",
    ],
)
def test_headings_and_page_numbers_are_bare(text):
    assert is_bare(text)


@pytest.mark.parametrize(
    "text",
    [
        "9. Governing Law: Ohio",
        "9. Governing Law. Ohio.",
        "3. Territory\nWorldwide",
        "Quantity\t500",
        "2. Fee\n$500",
        "7. No refunds.",
        "8. Rent falls due monthly.",
        "5. SELLER DISCLAIMS IMPLIED WARRANTIES.",
        "TIME IS OF THE ESSENCE",
        "3. 租金按月支付。",
    ],
)
def test_a_short_clause_is_not_bare(text):
    assert not is_bare(text)


def test_a_job_that_was_begun_with_its_headings_resumes_in_its_folder(server, monkeypatch):
    write("papers/lease.txt", LEASE)
    options = {"labels": ["Notices", "Term"], "clauses": True, "model": "mine", "price": "0,0"}
    with monkeypatch.context() as earlier:
        earlier.setattr(documents, "is_bare", lambda text, title: False)
        begun = lexeval.classify("papers", **options)
    resumed = lexeval.classify("papers", **options)
    assert (resumed.folder, len(resumed), len(server.calls)) == (begun.folder, 3, 3)
    assert len(lexeval.classify("papers", **options, out="fresh")) == 2
