"""A reviewer's work stays on its own row, and nothing of it is lost or ignored without a message."""

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from openpyxl.worksheet.table import Table

import lexeval
from lexeval import DataError, InputError, Task
from lexeval._support.outputs import Target
from lexeval.errors import StoppedError
from lexeval.labelling.sheet import ReviewSheet
from lexeval.report.rows_file import write_rows
from lexeval.tasks.cell_values import same_value
from lexeval.tasks.examples import Example
from lexeval.tasks.exports import reviewed_rows
from lexeval.tasks.reviewed import ReviewColumns, version_1_mark
from lexeval.tasks.tables import Sheet, SheetRow, read_table
from tests.helpers import write

LABELS = ("Safe", "Risky", "Other")
BOILERPLATE = "Each party shall bear its own costs of this agreement."


def save(rows, path="out.csv", labels=LABELS, command="classify", notes=(), **values):
    """Write a sheet of these rows. A row's `model` is the model's label for it."""
    columns = tuple(name for name in rows[0] if name != "model")
    added = {"label": labels[0], "raw_answer": labels[0], "status": "accepted", "reason": "", **values}
    sheet = ReviewSheet(Sheet("new", columns, ()), list(added), command, multi=False, ranked=False, labels=labels)
    for number, row in enumerate(rows, 2):
        answer = {"label": row["model"], "raw_answer": row["model"]} if "model" in row else {}
        own = SheetRow(number, {name: row[name] for name in columns})
        sheet.add(own, Example(0, row["text"], ()).fingerprint, added | answer)
    sheet.save(Path(path), notes=lambda: notes)
    return sheet


def clauses(count=4):
    return [{"id": f"n{i}", "text": f"Clause {i} says so.", "model": LABELS[i % 2]} for i in range(count)]


def read(path="out.csv"):
    return [dict(row.cells) for row in read_table(path, ["row_key"]).rows]


def put(rows, path="out.csv"):
    columns = list({name: None for row in rows for name in row})
    write_rows(Path(path), Sheet("", (), ()), columns, [SheetRow(0, row) for row in rows])


def edit(place, path="out.csv", **cells):
    rows = read(path)
    rows[place] |= cells
    put(rows, path)


def column(name, path="out.csv"):
    return [row.get(name) for row in read(path)]


def gold(path="out.csv"):
    table = read_table(path, ["row_key"])
    return reviewed_rows(table, ReviewColumns.find(table.columns), "label")


def gold_labels(path="out.csv"):
    return {row.cells["id"]: row.cells["label"] for row in gold(path).rows}


def sort_only(columns, order, path="out.csv"):
    rows = read(path)
    put([row | {name: rows[other][name] for name in columns} for row, other in zip(rows, order, strict=True)], path)


def classify_papers():
    lexeval.classify("papers", LABELS, model=lambda prompt: "Safe", clauses=True, output="out.csv", progress=False)
    return [(row["source"], row["label"], row.get("note", "")) for row in read()]


def test_a_review_stays_with_its_document_when_another_has_the_same_clause():
    write("papers/Zenith.txt", f"1. Costs. {BOILERPLATE}\n")
    classify_papers()
    edit(0, label="Risky", note="see the side letter")
    write("papers/Acme.txt", f"1. Costs. {BOILERPLATE}\n")
    assert classify_papers() == [
        ("Acme.txt, part 1", "Safe", ""),
        ("Zenith.txt, part 1", "Risky", "see the side letter"),
    ]
    Path("papers/Zenith.txt").unlink()
    assert classify_papers()[0] == ("Acme.txt, part 1", "Safe", "")


def test_a_review_follows_a_clause_that_is_renumbered():
    term = "Term. This agreement ends on the last day of May."
    write("papers/a.txt", f"1. Costs. {BOILERPLATE}\n\n2. {term}\n")
    classify_papers()
    edit(1, label="Risky", note="short")
    write("papers/a.txt", f"1. Rent. The tenant shall pay it monthly.\n\n2. Costs. {BOILERPLATE}\n\n3. {term}\n")
    assert classify_papers()[1:] == [("a.txt, part 2", "Safe", ""), ("a.txt, part 3", "Risky", "short")]


def test_copies_that_differ_in_no_cell_are_told_apart_by_their_neighbours():
    save([{"text": text} for text in ["a", BOILERPLATE, "b", BOILERPLATE, "c"]])
    edit(1, label="Risky")
    save([{"text": text} for text in [BOILERPLATE, "z", "a", BOILERPLATE, "b", BOILERPLATE, "c"]])
    assert [place for place, label in enumerate(column("label")) if label == "Risky"] == [3]


def test_a_review_of_a_removed_row_is_kept_and_passes_to_no_copy():
    save([{"party": party, "text": BOILERPLATE} for party in ("Zenith", "Beta")])
    edit(0, label="Risky")
    edit(1, note="ask")
    sheet = save([{"party": party, "text": BOILERPLATE} for party in ("Acme", "Delta")])
    assert [(row["party"], row["label"], row["status"]) for row in read()] == [
        ("Acme", "Safe", "accepted"),
        ("Delta", "Safe", "accepted"),
        ("Zenith", "Risky", "reviewed"),
        ("Beta", "Safe", "unchecked"),
    ]
    assert "2 edited row(s)" in sheet.warnings[0]


@pytest.mark.parametrize(
    ("written", "saved", "same"),
    [
        ("01030", "1030", True),
        ("1.50", "1,5", True),
        ("1,000", 1000, True),
        ("50%", "0.5", True),
        (True, "TRUE", True),
        ("2024-01-05", "1/5/2024", True),
        ("2024-01-05", "05.01.24", True),
        ("2024-01-05T14:30:00", "1/5/24 2:30 PM", True),
        ("05/01/2024", "2024-01-05 00:00:00", True),
        ("1234567890123456789", "1.23457E+18", True),
        ("page\x0cbreak", "page\ufffdbreak", True),
        ("=1+1", "'=1+1", True),
        ("01030", "01031", False),
        ("01/02/2024", "02/01/2024", False),
        ("Acme", "ACME", False),
        ("0", "", False),
    ],
)
def test_cells_are_compared_by_value(written, saved, same):
    assert same_value(written, saved) is same


def test_only_the_edited_cell_hides_later_corrections_in_the_source():
    row = {"id": "n0", "zip": "01030", "city": "Agawam", "owner": "Ann", "text": BOILERPLATE}
    save([row])
    edit(0, zip="1030", owner="Bo", status="ok")
    save([row | {"city": "Feeding Hills"}])
    assert [read()[0][name] for name in ("zip", "city", "owner")] == ["01030", "Feeding Hills", "Bo"]
    save([row | {"city": "Feeding Hills", "zip": "01031"}])
    assert [(row["zip"], row["owner"], row["status"]) for row in read()] == [("01031", "Bo", "reviewed")]


def test_a_respelled_label_is_no_review():
    save([{"id": "n0", "text": "a"}], labels=("01", "02"))
    edit(0, label="1")
    with pytest.raises(DataError, match="is reviewed yet"):
        gold()


def test_reviews_are_tied_to_their_label_set():
    rows = [{"id": f"n{i}", "text": f"Clause {i}."} for i in range(3)]
    save(rows)
    edit(0, label="Risky", note="cap")
    edit(1, status="ok")
    assert not save(rows, labels=("Safe", "other", "Risky")).warnings
    assert "another set of labels" in save(rows, labels=("Safe", "Term")).warnings[0]
    assert not save(rows, labels=("Safe", "Term")).warnings
    assert [(row["label"], row["status"], row["earlier_review"], row["note"]) for row in read()] == [
        ("Safe", "review", "Risky", "cap"),
        ("Safe", "review", "Safe", ""),
        ("Safe", "accepted", "", ""),
    ]


def test_a_note_typed_as_the_reason_is_kept():
    save(clauses(), status="review", reason="the document was cut")
    edit(0, reason="ask Ann")
    edit(1, reason="the document was cut; read it whole", status="ok")
    for _ in range(2):
        sheet = save(clauses(), status="review", reason="the model only guessed")
        assert column("reason")[:3] == ["ask Ann", "the document was cut; read it whole", "the model only guessed"]
        assert "'ask Ann') have a note as their reason" in sheet.warnings[0]


@pytest.mark.parametrize("status", ["Ok.", "approved", " OK! ", "Verified", "✔️"])
def test_a_confirmation_is_understood_as_people_type_it(status):
    save(clauses())
    edit(1, status=status)
    assert gold_labels() == {"n1": "Risky"}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"status": "not ok"}, "'not ok') have a status that lexeval does not know"),
        ({"status": "ok?"}, "'ok?') have a status that lexeval does not know"),
        ({"checked": "ok"}, "a confirmation outside the status column"),
        ({"label": "Other", "status": "review"}, "a changed label and the status review"),
        ({"row_key": ""}, "have lost their row_key"),
    ],
)
def test_an_edit_that_is_no_review_gives_a_message(cells, message):
    save(clauses())
    edit(0, status="ok")
    edit(1, **cells)
    assert gold_labels() == {"n0": "Safe"}
    assert message in gold().note
    assert message in save(clauses()).warnings[0]
    assert gold_labels() == {"n0": "Safe"}


def test_a_label_that_the_task_lacks_gives_a_message():
    save(clauses())
    edit(0, label="Riksy")
    assert "such as 'Riksy'" in save(clauses()).warnings[0]


def test_a_confirmation_of_no_label_never_confirms_a_later_answer():
    rows = [{"id": "n0", "text": "a"}]
    save(rows, label=None, status="review")
    edit(0, status="ok")
    assert "confirmed but have no label" in save(rows).warnings[0]
    assert save(rows).statuses() == {("accepted", ""): 1}


def test_a_copy_saved_as_a_workbook_beside_the_sheet_is_pointed_out():
    save(clauses())
    edit(0, status="ok")
    put(read(), "out.xlsx")
    assert not save(clauses()).warnings
    edit(1, "out.xlsx", label="Other")
    assert "out.xlsx has 1 review(s) that are not in out.csv" in gold().note
    assert "out.xlsx has 1 review(s) that are not in out.csv" in save(clauses()).warnings[0]
    assert not save(clauses(), "out.xlsx").warnings
    assert column("status", "out.xlsx") == ["reviewed", "reviewed", "accepted", "accepted"]


def test_ok_beside_a_suggestion_keeps_the_label_and_says_so():
    def audit():
        return save(clauses(), command="audit", suggested="Other", status="review")

    audit()
    for place, status in enumerate(["ok", "keep", "Use suggested"]):
        edit(place, status=status)
    for _ in range(2):
        assert gold_labels() == {"n0": "Safe", "n1": "Risky", "n2": "Other"}
        assert "1 row(s) (first in row 2: 'ok') have ok beside a suggestion" in gold().note
        assert "have ok beside a suggestion" in audit().warnings[0]


def test_a_row_that_another_sheet_reviewed_follows_that_sheet():
    rows = [{"id": "n0", "text": "a"}]
    save(rows, label="Risky", status="reviewed")
    edit(0, note="seen")
    save(rows, label="Other", status="reviewed")
    assert gold_labels() == {"n0": "Other"}


def test_sorting_without_the_keys_turns_no_row_into_gold():
    save(clauses())
    edit(0, label="Other")
    sort_only(["id", "text", "label", "raw_answer", "status", "reason"], [3, 2, 1, 0])
    assert gold_labels() == {"n0": "Other"}
    assert "sorted without the column row_key" in save(clauses()).warnings[0]
    assert column("label") == ["Other", "Risky", "Safe", "Risky"]


def test_exchanged_labels_are_not_taken_for_a_column_that_was_left_out_of_a_sort():
    save(clauses(2))
    edit(0, label="Risky")
    edit(1, label="Safe")
    sort_only(["row_key"], [1, 0])
    assert gold_labels() == {"n0": "Risky", "n1": "Safe"}


@pytest.mark.parametrize("columns", [["text"], ["id", "text"], ["text", "label", "raw_answer"]])
def test_a_sort_that_tears_rows_apart_is_refused_and_the_sheet_is_left_alone(columns):
    save(clauses())
    sort_only(columns, [3, 2, 1, 0])
    before = read()
    for use in (gold, lambda: save(clauses())):
        with pytest.raises(DataError, match="Undo the sort"):
            use()
    assert read() == before


def version_1_sheet(rows):
    lines = []
    for row in rows:
        own = {name: cell for name, cell in row.items() if name != "model"}
        marks = version_1_mark([row["model"]]) + version_1_mark(own.values())
        added = {"label": row["model"], "raw_answer": row["model"], "status": "review"}
        key = f"c-{Example(0, row['text'], ()).fingerprint}-1-1{marks}"
        lines.append(own | added | {"reason": "the confidence is below the threshold", "row_key": key})
    put(lines)


def test_a_sheet_of_version_1_keeps_its_edits():
    rows = [{"zip": "01030", **row} for row in clauses()]
    version_1_sheet(rows)
    edit(0, label="Other", zip="1030", note="cap")
    edit(1, reason="ask Ann")
    edit(2, zip="99999")
    edit(3, zip="1030")
    sort_only([name for name in read()[0] if name != "row_key"], [3, 2, 1, 0])
    assert gold_labels() == {"n0": "Other"}
    save(rows)
    assert [(row["zip"], row["label"], row["status"], row["reason"], row["note"]) for row in read()] == [
        ("01030", "Other", "reviewed", "", "cap"),
        ("01030", "Risky", "accepted", "ask Ann", ""),
        ("99999", "Safe", "accepted", "", ""),
        ("01030", "Risky", "accepted", "", ""),
    ]


def test_a_sheet_of_version_1_shows_by_its_labels_that_they_were_others():
    version_1_sheet(clauses())
    edit(0, status="ok")
    save([{"id": row["id"], "text": row["text"]} for row in clauses()], labels=("Safe", "Term"))
    assert (column("status")[0], column("earlier_review")[0]) == ("review", "Safe")


_ROW = st.tuples(st.sampled_from(["Acme.txt", "Zenith.txt", "7.txt"]), st.sampled_from("abcd"))
_STEP = st.one_of(
    st.tuples(st.just("edit"), st.integers(0, 99), st.sampled_from([*LABELS, "ok", "note", "reason"])),
    st.tuples(st.just("sort"), st.randoms(use_true_random=False), st.booleans()),
    st.tuples(st.just("source"), st.lists(_ROW, min_size=1, max_size=7, unique=True), st.integers(0, 5)),
)


@settings(max_examples=25, phases=[Phase.generate])
@given(st.lists(_ROW, min_size=2, max_size=7, unique=True), st.lists(_STEP, min_size=4, max_size=12))
def test_random_edits_sorts_and_source_changes_keep_every_review_on_its_row(source, steps):
    reviews, notes = {}, {}

    def identity(row):
        return row["source"].partition(",")[0], row["text"][-1]

    def run(source, version):
        rows = [
            {
                "source": f"{document}, part {number}",
                "zip": f"0103{version}",
                "text": f"{number}. Costs fall on party {text}",
                "model": LABELS[(ord(text) + version) % 2],
            }
            for number, (document, text) in enumerate(source, 1)
        ]
        save(rows, path)
        written = read(path)
        assert sorted(map(identity, written)) == sorted({*source, *reviews, *(row for row, _ in notes)})
        assert {identity(row): row["label"] for row in written if row["status"] == "reviewed"} == reviews
        typed = {(identity(row), name): row[name] for row in written for name in ("note", "reason") if row.get(name)}
        assert typed == notes
        for row, wanted in zip(written, rows, strict=False):
            assert (row["zip"], row["text"]) == (wanted["zip"], wanted["text"])
            assert row["label"] == reviews.get(identity(row), wanted["model"])

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "out.csv")
        run(source, 0)
        for number, (kind, first, second) in enumerate(steps):
            rows = [row | {"zip": row["zip"].lstrip("0")} for row in read(path)]  # as a spreadsheet saves it
            if kind == "source":
                run(source := first, second)
                continue
            if kind == "sort":
                keys = [row["row_key"] for row in rows]
                first.shuffle(rows)
                if second:
                    rows = [row | {"row_key": key} for row, key in zip(rows, keys, strict=True)]
            elif second in ("note", "reason"):
                row = rows[first % len(rows)]
                row[second] = notes[identity(row), second] = f"note {number}"
            else:
                row = rows[first % len(rows)]
                if second in ("ok", row["label"]) or identity(row) in reviews:
                    row["status"] = "Ok."
                if second != "ok":
                    row["label"] = second
                reviews[identity(row)] = row["label"]
            put(rows, path)
        if reviews:
            assert {identity(row.cells): row.cells["label"] for row in gold(path).rows} == reviews
        run(source, 0)


def drop_down(book, sheet, cell):
    (rule,) = [rule for rule in sheet.data_validations.dataValidation if cell in rule.sqref]
    title, cells = rule.formula1.split("!")
    return [row[0].value for row in book[title.strip("'")][cells.replace("$", "")]]


def test_the_workbook_is_ready_for_a_lawyer_and_reads_back():
    labels = ["Safe", "Risky", "text", "status", "=1+1", *(f"Costs, fees and expenses {i}" for i in range(95))]
    save(clauses(), "out.xlsx", labels, notes=["At least 90% of the accepted rows are right."])
    book = openpyxl.load_workbook("out.xlsx")
    guide, sheet = [row[0] for row in book.worksheets[0].values], book["labels"]
    assert "At least 90% of the accepted rows are right." in guide
    assert {"accepted", "review", "unchecked", "reviewed"} <= {str(line).partition(":")[0] for line in guide}
    assert (sheet.freeze_panes, sheet.auto_filter.ref, sheet["B2"].alignment.wrap_text) == ("A2", "A1:G5", True)
    assert drop_down(book, sheet, "C5") == labels
    assert drop_down(book, sheet, "E2") == ["ok", "review"]
    sheet["C3"] = "text"
    book.save("out.xlsx")
    assert len(Task.from_file("out.xlsx", labels=labels).load().examples) == 1
    assert lexeval.classify("out.xlsx", LABELS, model=lambda prompt: "Safe", progress=False).labels == ["Safe"] * 4


def test_a_copied_workbook_keeps_its_formulas_or_says_which_became_values():
    book = openpyxl.Workbook()
    for row in [["text", "fee", "double"], ["Rent is due.", 3, "=B2*2"], ["It ends.", 4, 8]]:
        book.active.append(row)
    book.active.add_table(Table(displayName="Clauses", ref="A1:C3"))
    book.create_sheet("totals")["A1"] = "=SUM(Sheet!B2:B3)"
    book.save("plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("new.xlsx", "w") as calculated:
        for name in plain.namelist():  # Excel stores each formula's result, and openpyxl does not
            calculated.writestr(name, plain.read(name).replace(b"B2*2</f><v></v>", b"B2*2</f><v>6</v>"))
    sheet = lexeval.classify("new.xlsx", LABELS, model=lambda prompt: "Safe", output="out.xlsx")._sheet
    assert "the values of 1 formula(s)" in sheet.warnings[0]
    copy = openpyxl.load_workbook("out.xlsx")
    assert (copy["totals"]["A1"].value, copy["Sheet"]["C2"].value) == ("=SUM(Sheet!B2:B3)", 6)
    assert (copy.sheetnames[0], copy["Sheet"].tables["Clauses"].ref) == ("How to review", "A1:I3")
    assert column("label", "out.xlsx") == ["Safe", "Safe"]


def test_a_reviewers_formulas_are_pointed_out_and_backed_up():
    save(clauses(), "out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    book.create_sheet("mine")["A1"] = '=COUNTIF(labels!E:E,"ok")'
    book.save("out.xlsx")
    sheet = save(clauses(), "out.xlsx")
    assert "1 formula(s)" in sheet.warnings[0]
    assert openpyxl.load_workbook(sheet.backup)["mine"]["A1"].value.startswith("=COUNTIF")


def test_a_full_temporary_folder_gives_a_clear_error():
    sheet = ReviewSheet(Sheet("new", ("text",), ()), ["label", "status"], "classify", multi=False, ranked=False)
    sheet._store.execute("PRAGMA max_page_count = 10")
    with pytest.raises(StoppedError, match=r"disk is full\. Free some space"):
        sheet.add(SheetRow(2, {"text": "long " * 50_000}), "0" * 16, {"label": None, "status": "review"})


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_full_disk_gives_a_clear_error_and_keeps_the_earlier_sheet(name):
    resource = pytest.importorskip("resource")
    save(clauses(), name)
    before, limits = Path(name).read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        with pytest.raises(InputError, match=f"cannot write {name}: .*Free some space"):
            save(clauses(300), name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert Path(name).read_bytes() == before
    assert not list(Path().glob(".*"))


def test_the_draft_of_a_killed_process_is_removed_by_the_next_write():
    script = "from pathlib import Path; import os; from lexeval._support.files import replacing\n"
    script += "with replacing(Path('out.csv'), private=False): os._exit(1)"
    subprocess.run([sys.executable, "-c", script], check=False)
    (draft,) = Path().glob(".out.*")
    if os.name != "posix":
        os.utime(draft, (0, 0))
    mine = write(".out.2024.csv", "mine")
    with Target(Path("other.csv"), "classify").writing() as live:
        Target(Path("third.csv"), "classify").write("text")
        assert (draft.exists(), live.exists(), mine.exists()) == (False, True, True)
