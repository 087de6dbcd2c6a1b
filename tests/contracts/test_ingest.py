import binascii
import multiprocessing
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from lexeval import DataError, InputError
from lexeval.contracts import Store, ingest, ingestion
from lexeval.contracts.store import writer
from lexeval.contracts.synthetic.documents import as_html, as_submission, as_text, write_documents
from lexeval.documents import files
from tests.contracts.drafts import BANK, TRUST, amendment, as_pdf, contents, master, roles
from tests.documents.made import docx, paragraph

ENVIRONMENT = {**os.environ, "PYTHONPATH": str(Path(ingestion.__file__).parents[2])}
TEXT = master(term="This Agreement shall continue for three years.").replace('"Trust"', "“Trust”")
PARAGRAPHS = TEXT.strip().split("\n\n")
ACCESSION = "0000000000-10-000001"


def filed(*exhibits, filer=TRUST, funds=()):
    return as_submission(ACCESSION, filer, funds, exhibits)


def uuencoded(data):
    lines = (binascii.b2a_uu(data[start : start + 45]).decode() for start in range(0, len(data), 45))
    return f"<PDF>\nbegin 644 g.pdf\n{''.join(lines)}`\nend\n</PDF>"


def in_cells(paragraph):
    number, _, rest = paragraph.partition(" ")
    return f"<TABLE><TR><TD><P>{number}</P></TD><TD><P>{rest}</P></TD></TR></TABLE>"


FORMS = {
    "plain.txt": TEXT,
    "wrapped.TXT": as_text(PARAGRAPHS),
    "windows.txt": TEXT.replace("\n", "\r\n").encode("cp1252"),
    "notepad.txt": TEXT.encode("utf-16"),
    "bom.txt": TEXT.encode("utf-8-sig"),
    "paged.txt": TEXT.replace("2. Comp", "<PAGE>\n\f2. Comp").replace("March 1", "March\xa01"),
    "page.htm": as_html(PARAGRAPHS).replace("<body>", "<head><title>May 9, 1999</title></head><script>x=1</script>"),
    "tables.html": "<HTML>" + "".join(in_cells(each) if each[0].isdigit() else f"<P>{each}" for each in PARAGRAPHS),
    "unclosed.htm": "<html>" + "<font>" * 5000 + "".join(f"<p>{each}</p>" for each in PARAGRAPHS),
    "word.docx": docx("".join(map(paragraph, PARAGRAPHS))),
    "printed.pdf": as_pdf(TEXT),
    "submission.txt": filed(("EX-99.G", as_html(PARAGRAPHS))),
    "submission.nc": filed(("EX-99.G", TEXT)).replace("\n", "\r"),
    "with-pdf.txt": filed(("EX-99.G", uuencoded(as_pdf(TEXT)))),
    "exhibit.htm": f"<DOCUMENT>\n<TYPE>EX-99\n<TEXT>\n{as_html(PARAGRAPHS)}</TEXT>\n</DOCUMENT>\n",
}


@pytest.mark.parametrize("name", FORMS)
def test_each_format_gives_the_same_facts_and_clauses(stored, name):
    store = stored({name: FORMS[name]})
    (contract,) = store
    row = contract.to_dict()
    assert (row["source"], row["dated_date"], row["termination_date"]) == (name, "2010-03-01", "2013-03-01")
    assert roles(contract) == {TRUST: "trust", BANK: "custodian"}
    headings = ["Preamble", "Duties of the Custodian", "Compensation", "Indemnification", "Term", "Governing Law"]
    assert [clause.title for clause in store.clauses(contract.id)] == headings


def test_accents_are_read_however_they_are_composed(stored):
    (contract,) = stored(
        {f"{n}.txt": master().replace("Alderney", f"Ald{e}rney") for n, e in enumerate(["e\u0301", "é"])}
    )
    assert contract.parties[0].name == "Aldérney Funds Trust"


def test_the_same_text_in_any_format_is_one_contract(stored):
    (contract,) = stored(FORMS)
    assert [source.name for source in contract.sources] == sorted(FORMS)


def test_one_text_under_several_filers_is_one_contract_of_them_all(stored):
    text = master(sides=f'each investment company that signs (the "Trust") and {BANK} (the "Custodian")')
    (contract,) = stored(
        {
            "a.txt": filed(("EX-99.G", f"Exhibit (g)(1)\n\n{text}")),
            "b.txt": filed(("EX-99.28(G)(I)", f"EX-99.g.4\n\n{text}"), filer="Birchmoor Series Trust"),
        }
    )
    assert roles(contract) == {BANK: "custodian", TRUST.upper(): "trust", "BIRCHMOOR SERIES TRUST": "trust"}


def test_the_header_adds_only_the_funds_that_the_text_names_whole(stored):
    text = amendment(change="Alderney Growth Fund II and Alderney Value Fund are added.")
    funds = ["Alderney Growth Fund", "Alderney Growth Fund II", "Alderney Value Fund", "Alderney Bond Fund"]
    (contract,) = stored({"a.txt": filed(("EX-99.G", text), funds=funds)})
    assert [party.name for party in contract.parties if party.role == "fund"] == funds[1:3]


@pytest.mark.parametrize(
    ("exhibit", "title", "kept"),
    [
        ("EX-99.G CUST AGREEMT", "Custody Agreement", True),
        ("EX-99.(G)(1)(C)", "Letter Agreement", True),
        ("EX-99.28(G-4)", "Custodian Contract", True),
        ("EX-99.G.(I).A", "Custody Agreement", True),
        ("EX-99.2J CUST CONTR", "Custody Agreement", True),
        ("EX-99", "Custody Agreement", True),
        ("EX-99.H OTH MAT CONT", "Transfer Agency Agreement", True),
        ("EX-99.(H)(2)", "Fund Accounting Agreement", True),
        ("EX-99.g REINS CONTRT", "Reinsurance Agreement", False),
        ("EX-99.G", "Reinsurance Agreement", False),
        ("EX-99.D ADVSR CONTR", "Investment Advisory Agreement", False),
        ("EX-99.H", "Expense Limitation Agreement", False),
        ("EX-99", "Distribution and Service Plan", False),
    ],
)
def test_only_custody_and_fund_services_exhibits_are_kept(stored, exhibit, title, kept):
    assert len(stored({"a.txt": filed((exhibit, master(title=title)))})) == kept


def test_all_exhibits_takes_other_agreements_from_a_file_read_before(stored):
    both = filed(("EX-99.G", TEXT), ("EX-99.D", master(title="Investment Advisory Agreement")))
    assert (len(stored({"a.txt": both})), len(stored({}, all_exhibits=True))) == (1, 2)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("empty.txt", b"", "empty"),
        ("short.txt", b"See attached.", "too little text"),
        ("binary.txt", bytes(range(256)) * 20, "not text"),
        ("word.docx", b"PK\x03\x04", "damaged"),
        ("fake.pdf", b"<html>Not found</html>", "not a PDF"),
        ("torn.pdf", b"%PDF-1.4\n1 0 obj", "damaged"),
        ("scan.pdf", as_pdf(""), "OCR"),
        ("cut.txt", filed(("EX-99.G", amendment())).encode()[:-200], "truncated"),
        ("none.txt", filed().encode(), "no custody or fund-services exhibit"),
        ("long.txt", b"word " * 1_000_001, "more than 5,000,000 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_reported_and_the_rest_are_read(folder, name, content, reason):
    (folder / name).write_bytes(content)
    (folder / "good.txt").write_bytes(TEXT.encode())
    result = ingest(folder, "store", workers=1)
    assert (result.ingested, [each.source for each in result.skipped]) == (1, [name])
    assert reason in result.skipped[0].reason


def test_odd_entries_of_a_folder_neither_hang_nor_crash(folder, monkeypatch):
    os.mkfifo(folder / "pipe.txt")
    (folder / "gone.txt").symlink_to("nowhere")
    (folder / "loop").symlink_to(folder)
    (folder / ".DS_Store").write_bytes(b"\0")
    (folder / "large.txt").write_bytes(b"x" * 5001)
    (folder / "deep").mkdir()
    (folder / "deep" / os.fsdecode(b"caf\xe9.txt")).write_bytes(TEXT.encode())
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 5000)
    result = ingest(folder, "store", workers=1)
    assert (result.ingested, [each.source for each in result.skipped]) == (1, ["gone.txt", "large.txt", "pipe.txt"])


def test_a_file_that_kills_its_worker_is_the_only_one_lost(folder, monkeypatch):
    for day in range(1, 7):
        (folder / f"{day}.txt").write_text(master(f"March {day}, 2010"))

    def crashing(path, all_exhibits):
        from lexeval.contracts.ingestion import _read

        return os._exit(1) if path.name == "3.txt" else _read(path, all_exhibits)

    monkeypatch.setattr(ingestion, "_read", crashing)
    result = ingest(folder, "store", workers=2)
    assert (result.ingested, [each.source for each in result.skipped]) == (5, ["3.txt"])


@pytest.mark.parametrize("method", sorted({"spawn", multiprocessing.get_all_start_methods()[0]}))
def test_a_script_needs_no_main_guard(folder, method):
    for day in range(1, 13):
        (folder / f"{day}.txt").write_text(master(f"March {day}, 2010"))
    Path("script.py").write_text(
        f"import multiprocessing, lexeval\nmultiprocessing.set_start_method({method!r}, force=True)\n"
        "print(lexeval.contracts.ingest('in', 'store', workers=2).ingested)"
    )
    done = subprocess.run([sys.executable, "script.py"], env=ENVIRONMENT, capture_output=True, text=True, check=True)
    assert (done.stdout.split(), done.stderr) == (["12"], "")


def test_a_second_run_reads_nothing_and_changes_nothing(stored, folder):
    first = contents(stored({"a.txt": TEXT, "b.txt": amendment()}))
    again = ingest([folder, folder / "a.txt"], "store")
    assert (again.ingested, again.duplicates, again.unchanged) == (0, 0, 2)
    assert contents(stored({})) == first


def test_an_edited_file_replaces_its_contract(stored):
    stored({"a.txt": TEXT, "b.txt": amendment()})
    store = stored({"a.txt": master("March 2, 2010").replace("postage", "stamps")})
    assert (len(store), store.find("b.txt").master_id) == (2, None)
    assert (len(store.search("postage")), len(store.search("stamps"))) == (0, 1)


def test_new_rules_read_known_files_again(stored, monkeypatch):
    first = contents(stored({"a.txt": TEXT}))
    with closing(sqlite3.connect("store/contracts.sqlite")) as db, db:
        db.execute("UPDATE contracts SET title = 'as the old rules read it'")
    for module in (ingestion, writer):
        monkeypatch.setattr(module, "RULES", module.RULES + 1)
    assert contents(stored({})) == first


def test_a_store_inside_the_folder_is_not_ingested(folder):
    (folder / "a.txt").write_bytes(TEXT.encode())
    assert [ingest(folder, store, workers=1).skipped for store in (folder / "store",) * 2] == [(), ()]


def committed(store):
    try:
        with Store(store) as opened:
            return len(opened)
    except DataError:
        return 0


def test_a_run_after_a_kill_leaves_the_same_store_as_one_never_stopped(folder):
    total = len(list(write_documents(folder, families=70, seed=1)))
    script = "import sys, time, lexeval; lexeval.contracts.ingest(*sys.argv[1:], workers=2, progress=stall)"
    stall = "import multiprocessing; multiprocessing.set_start_method('spawn')\n"
    stall += "stall = lambda done, total: done == 150 and time.sleep(60)\n"
    with subprocess.Popen([sys.executable, "-c", stall + script, folder, "killed"], env=ENVIRONMENT) as process:
        while not committed("killed") and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    with Store("killed") as store:
        assert 0 < len(store) < total
        assert not store.complete
    assert ingest(folder, "killed", workers=2).unchanged == 100
    ingest(folder, "whole", workers=1)
    with Store("killed") as resumed, Store("whole") as whole:
        assert (resumed.complete, len(resumed)) == (True, total)
        assert contents(resumed) == contents(whole)


def test_a_second_writer_is_turned_away(folder):
    with writer.writing(Path("store")), pytest.raises(InputError, match="another ingest or fetch is writing"):
        ingest(folder, "store")


def test_a_missing_path_is_an_error_that_makes_no_store():
    with pytest.raises(DataError, match="no such file or folder: nowhere"):
        ingest("nowhere", "store")
    assert not Path("store").exists()


def test_a_store_of_a_newer_format_is_refused_and_left_alone(stored, folder):
    stored({"a.txt": TEXT})
    with closing(sqlite3.connect("store/contracts.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    for use in (lambda: Store("store"), lambda: ingest(folder, "store")):
        with pytest.raises(DataError, match="newer lexeval"):
            use()


def test_another_programs_file_is_not_taken_for_a_store(folder):
    (folder / "contracts.sqlite").write_text("not a database, " * 20)
    with pytest.raises(DataError, match="not a contract store"):
        Store(folder)
