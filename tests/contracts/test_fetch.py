from collections import Counter
from datetime import date
from pathlib import Path

import pytest

from lexeval import InputError, ServerError
from lexeval.contracts import Store, fetch
from lexeval.contracts.edgar import client, listings
from tests.contracts.drafts import BANK, SIDES, TRUST, amendment, master, roles
from tests.contracts.fake_edgar import INDEX_HEAD, FakeEdgar

USER = "Ada Reed ada@example.org"
Q1 = {"since": date(2020, 1, 1), "until": date(2020, 3, 31)}
Q1_INDEX = "/Archives/edgar/full-index/2020/QTR1/master.idx"
RATE = client.REQUESTS_PER_SECOND


@pytest.fixture
def edgar(monkeypatch):
    monkeypatch.setattr(client, "REQUESTS_PER_SECOND", 10_000)
    monkeypatch.setattr(client, "_WAITS", (0.001, 0.001, None))
    with FakeEdgar() as server:
        monkeypatch.setenv("LEXEVAL_EDGAR_URL", server.url)
        server.fetch = lambda **options: fetch("store", **{"user": USER, "base_url": server.url, **options})
        yield server


def three_filings(edgar):
    return [edgar.file(f"2020-02-0{day}", [("EX-99.G", master(f"March {day}, 2010"))]) for day in (1, 2, 3)]


def size():
    with Store("store") as store:
        return len(store)


def test_a_period_gives_the_custody_exhibits_with_their_trust_and_funds(edgar):
    for_all = SIDES.replace('"Trust"),', '"Trust"), on behalf of each of its series,')
    exhibits = [("EX-99.G", master(sides=for_all)), ("EX-99.D", master(title="Investment Advisory Agreement"))]
    edgar.file("2020-02-03", exhibits, ciks=(7, 8), funds=["Alderney Growth Fund"])
    unwanted = [
        edgar.file("2020-02-04", [("EX-99.J", "Consent of the auditors")]),
        edgar.file("2020-02-05", [("EX-99.G", amendment())], form="485APOS"),
        edgar.file("2020-01-31", [("EX-99.G", amendment())]),
    ]
    result = edgar.fetch(since=date(2020, 2, 1), until=date(2020, 2, 29))
    assert (result.listed, result.fetched, result.exhibits, result.failed) == (2, 2, 1, ())
    assert {agent for _, agent, _ in edgar.requests} == {USER}
    assert not set(unwanted) & set(edgar.asked())
    with Store("store") as store:
        (contract,) = store
    assert roles(contract) == {TRUST: "trust", BANK: "custodian", "Alderney Growth Fund": "fund"}
    assert "prospectus" not in Path(contract.sources[0].path).read_text()


def test_a_filers_older_pages_are_read_as_far_as_the_period_goes(edgar):
    for year in (2005, 2012, 2020):
        edgar.file(f"{year}-06-01", [("EX-99.G", master(f"March 1, {year}"))])
    assert edgar.fetch(ciks=[7], since=date(2010, 1, 1)).fetched == 2
    assert "/submissions/CIK0000000007-submissions-001.json" not in edgar.asked()
    assert (edgar.fetch(ciks=[7]).fetched, size()) == (1, 3)


def test_a_later_run_takes_only_what_is_new(edgar):
    three_filings(edgar)
    edgar.fetch(ciks=[7])
    edgar.asked()
    new = edgar.file("2020-03-09", [("EX-99.G", amendment())])
    result = edgar.fetch(**Q1)
    assert (result.fetched, result.ingested.ingested) == (1, 1)
    assert [path for path in edgar.asked() if path.endswith(".txt")] == [new]
    assert (edgar.fetch(**Q1).fetched, edgar.asked()) == (0, [])


def test_requests_stay_under_ten_a_second(edgar, monkeypatch):
    monkeypatch.setattr(client, "REQUESTS_PER_SECOND", RATE)
    three_filings(edgar), three_filings(edgar)
    edgar.fetch(**Q1)
    times = [time for *_, time in edgar.requests]
    assert min(eleventh - first for first, eleventh in zip(times, times[10:], strict=False)) > 1


@pytest.mark.parametrize("status", [403, 429])
def test_a_block_stops_the_run_at_once_and_the_next_resumes(edgar, status):
    first, second, _ = three_filings(edgar)
    edgar.faults[second] = [status]
    with pytest.raises(ServerError, match=r"blocking this address.*Wait ten minutes"):
        edgar.fetch(**Q1)
    asked = edgar.asked()
    assert (asked[-1], asked.count(second), size()) == (second, 1, 1)
    assert (edgar.fetch(**Q1).fetched, size()) == (2, 3)
    assert first not in edgar.asked()


def test_a_quarter_with_no_index_is_not_a_block(edgar):
    three_filings(edgar)
    result = edgar.fetch(since=date(2019, 12, 1), until=date(2020, 3, 31))
    assert (result.fetched, [each.source for each in result.failed]) == (3, ["2019Q4"])


def test_a_passing_fault_is_retried_and_a_failed_filing_is_left_for_the_next_run(edgar):
    first, second, third = three_filings(edgar)
    edgar.faults = {first: [503, 500], second: [500] * 3}
    whole, edgar.files[third] = edgar.files[third], edgar.files[third][:-100]
    result = edgar.fetch(**Q1)
    assert (result.fetched, [each.path for each in result.failed]) == (1, [edgar.url + second, edgar.url + third])
    edgar.files[third] = whole
    assert (edgar.fetch(**Q1).fetched, size()) == (2, 3)


def test_a_server_that_keeps_failing_stops_the_run(edgar):
    paths = three_filings(edgar) + three_filings(edgar)
    edgar.faults = {path: [500] * 3 for path in paths}
    with pytest.raises(ServerError, match="failed 3 times"):
        edgar.fetch(**Q1)
    assert paths[-1] not in edgar.asked()


def test_a_limit_leaves_the_rest_for_later(edgar):
    three_filings(edgar)
    results = [edgar.fetch(**Q1, limit=2) for _ in range(2)]
    assert [(each.fetched, each.remaining) for each in results] == [(2, 1), (1, 0)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"user": "", "ciks": [7]}, "name and e-mail"),
        ({"user": "ada@example.org", "ciks": [7]}, "name and e-mail"),
        ({"user": "Ada Reed", "ciks": [7]}, "name and e-mail"),
        ({"user": f"{USER}\r\nX: 1", "ciks": [7]}, "name and e-mail"),
        ({}, "say which filings"),
        ({"since": date(2020, 2, 1), "until": date(2020, 1, 1)}, "is empty"),
        ({"ciks": [7], "limit": 0}, "--limit must be"),
        ({"ciks": ["Alderney"]}, "not a CIK"),
        ({"ciks": [7], "opensearch": "not a url"}, "needs a URL"),
    ],
)
def test_bad_options_send_nothing(edgar, options, message):
    with pytest.raises(InputError, match=message):
        edgar.fetch(**options)
    assert edgar.asked() == []


def test_a_rejected_identity_is_not_taken_for_a_block(edgar, cli):
    edgar.rejected.add(USER)
    done = cli("contracts", "fetch", "--cik", "7", "--store", "store", "--user", USER)
    assert (done.code, len(edgar.asked())) == (2, 1)
    assert "waiting will not help" in done.err


def test_an_old_filing_is_not_downloaded_unless_its_index_page_lists_a_wanted_exhibit(edgar):
    wanted = edgar.file("2009-02-03", [("EX-99.G", master())])
    unwanted = edgar.file("2009-02-04", [("EX-99.J", "Consent of the auditors")])
    assert edgar.fetch(ciks=[7]).exhibits == 1
    assert {wanted, unwanted} & set(edgar.asked()) == {wanted}


def test_an_unknown_filer_is_named(edgar):
    with pytest.raises(InputError, match="no filer with CIK 99"):
        edgar.fetch(ciks=["CIK0000000099"])


def test_periods_may_be_given_as_text(edgar):
    three_filings(edgar)
    assert edgar.fetch(since="2020-02-02", until="2020Q1").fetched == 2


@pytest.mark.parametrize(
    ("spelt", "first", "last"),
    [
        ("2020", "2020-01-01", "2020-12-31"),
        ("2020q2", "2020-04-01", "2020-06-30"),
        ("2020-02", "2020-02-01", "2020-02-29"),
    ],
)
def test_a_period_runs_from_its_first_day_to_its_last(spelt, first, last):
    assert tuple(map(str, listings.read_period(spelt))) == (first, last)


def test_the_command_fetches_and_exits_3_when_blocked(edgar, cli, monkeypatch):
    monkeypatch.setenv("EDGAR_IDENTITY", USER)
    edgar.faults[three_filings(edgar)[1]] = [429]
    command = ["contracts", "fetch", "--cik", "0000000007", "--period", "2020Q1", "--store", "store", "--json"]
    assert cli(*command).code == 3
    done = cli(*command)
    assert (done.code, done.json["fetched"], done.json["ingested"], done.json["contracts"]) == (0, 2, 2, 3)
    assert "not a period" in cli(*command[:4], "--store", "store", "--period", "2020-13").err


@pytest.mark.parametrize(
    ("name", "rows", "of_485bpos"),
    [
        ("form.20200318.idx", 4084, 86),
        ("form.2021QTR1.excerpt.idx", 10, 0),
    ],
)
def test_real_indexes_are_read_whole(shared, name, rows, of_485bpos):
    forms = Counter(
        row.form for row in listings.read_index((shared / "contracts/edgar/index" / name).read_text("latin-1"))
    )
    assert (forms.total(), forms["485BPOS"]) == (rows, of_485bpos)


def test_real_pages_of_submissions_are_followed(shared, edgar):
    edgar.files = {
        f"/submissions/{file.name}": file.read_bytes() for file in shared.glob("contracts/edgar/submissions/*")
    }
    with client.Edgar(USER, edgar.url) as connection:
        assert len(list(listings.by_filer(connection, 1009672, date.min, date.max))) == 1205


def test_among_real_filings_only_the_synthetic_one_has_a_custody_exhibit(shared, edgar):
    real = shared / "contracts/edgar"
    accessions = set()
    for file in [*real.glob("filings/*.txt"), *real.glob("485bpos/*-index-headers.html")]:
        accession = file.name[:20]
        folder = "" if file.suffix == ".txt" else f"{accession.replace('-', '')}/"
        edgar.files[f"/Archives/edgar/data/9/{folder}{file.name}"] = file.read_bytes()
        accessions.add(accession)
    rows = "".join(f"9|A FILER|485BPOS|2020-01-02|edgar/data/9/{accession}.txt\n" for accession in accessions)
    edgar.files[Q1_INDEX] = (INDEX_HEAD + rows).encode()
    edgar.file("2020-02-03", [("EX-99.G", master())])
    result = edgar.fetch(**Q1)
    assert (result.listed, result.exhibits, size()) == (10, 1, 1)
    # Of the 485BPOS filings only the lists of documents are at hand, so those worth opening are missing.
    assert {each.source for each in result.failed} < {file.name[:20] for file in real.glob("485bpos/*-headers.html")}
