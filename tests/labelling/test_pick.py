"""A random sample of a corpus, and what its labelled rows may be used for."""

import shutil
from collections import Counter
from pathlib import Path

import pytest
from scipy.stats import chisquare

import lexeval
from lexeval import InputError, Task
from lexeval.report.rows_file import write_rows
from lexeval.tasks.selection import draw, train_pool
from lexeval.tasks.tables import Sheet, SheetRow, read_table
from tests.classification.clauses import LABELS, Knowing, labelled, texts, truth, unlabelled
from tests.helpers import read_jsonl, write, write_jsonl


def rows_of(path):
    return [dict(row.cells) for row in read_table(path, ["row_key"]).rows]


def save(path, rows):
    write_rows(Path(path), Sheet("", (), ()), list(rows[0]), [SheetRow(0, row) for row in rows])


def review(path, places=None, label=truth):
    """Label the rows at these places, or all, as a reviewer would."""
    rows = rows_of(path)
    for place in range(len(rows)) if places is None else places:
        rows[place] |= {"label": label(rows[place]["text"]), "status": "ok"}
    save(path, rows)
    return path


def kinds(task):
    return Counter(example.provenance.kind for example in task.load().examples)


def picked(corpus, **options):
    return [row["text"] for row in lexeval.pick(corpus, LABELS, **options).rows]


def test_the_command_writes_a_sheet_with_no_labels_and_sends_nothing(cli, server):
    result = cli("pick", unlabelled(50), "-n", 5, "--labels", "A,B", "--for", "measuring", "--json").json
    rows = rows_of("new.sample.csv")
    assert result["output"] == "new.sample.csv"
    assert result["rows"] == [{"text": row["text"], "source": row["source"]} for row in rows]
    assert [row["label"] for row in rows] == [""] * 5
    assert all(row["source"] == f"new.csv, row {int(row['id'][1:]) + 2}" for row in rows)
    assert not server.calls
    assert "--labels" in cli("pick", "new.csv").err


def test_the_sample_depends_on_the_seed_and_not_on_the_order_and_a_larger_one_extends_it():
    corpus = texts(200)
    assert picked(corpus, n=10) == picked(corpus[::-1], n=30)[:10]
    assert picked(corpus, n=10) != picked(corpus, n=10, seed=1)


def test_each_row_is_as_likely_to_come_first_and_a_repeated_text_is_listed_once():
    corpus = [*texts(5), *["Boilerplate."] * 5]
    first = Counter(picked(corpus, n=1, seed=seed)[0] for seed in range(300))
    assert chisquare([first[text] for text in corpus[:6]], [30] * 5 + [150]).pvalue > 0.01
    everything = lexeval.pick(corpus, LABELS, n=10)
    assert len(everything) == 6
    assert "only 6 different texts" in everything.warnings[0]


@pytest.mark.parametrize("output", ["sample.csv", "sample.xlsx", "sample.jsonl"])
def test_labels_are_kept_when_the_sample_is_extended_and_reach_the_run_as_random(output):
    corpus = lexeval.pick(unlabelled(80), LABELS, n=10, output=output).to_json()["corpus"]
    review(output)
    assert lexeval.pick("new.csv", LABELS, n=20, output=output).labelled == 10
    review(output, range(10, 14))
    run = lexeval.load_run(lexeval.evaluate(output, model=Knowing()).folder)
    (provenance,) = {row.provenance for row in run.rows}
    assert (run.n, provenance.kind) == (14, "random")
    assert (provenance.corpus.digest, provenance.corpus.size) == (corpus["digest"], 80)
    assert "biased" not in " ".join(run.warnings)


def test_a_sample_with_a_skipped_or_deleted_row_is_not_random_until_it_is_finished():
    lexeval.pick(unlabelled(80), LABELS, n=10, output="sample.csv")
    rows = rows_of(review("sample.csv", [0, 1, 3, 4, 5, 6]))
    save("sample.csv", rows[:4] + rows[5:])
    run = lexeval.evaluate("sample.csv", model=Knowing())
    assert {row.provenance.kind for row in run.rows} == {"incomplete"}
    for advice in ("biased", "Label row(s) 4 of sample.csv", "restore 1 deleted row"):
        assert advice in " ".join(run.warnings)

    lexeval.pick("new.csv", LABELS, n=10, output="sample.csv")
    review("sample.csv", [2, 4])
    assert {row.provenance.kind for row in lexeval.evaluate("sample.csv", model=Knowing()).rows} == {"random"}


def test_a_sample_whose_headers_were_retyped_is_still_checked_for_gaps():
    lexeval.pick(texts(20), LABELS, n=4, output="sample.csv")
    rows = rows_of(review("sample.csv", [0, 2]))
    save("sample.csv", [{name.replace("_", " ").title(): cell for name, cell in row.items()} for row in rows])
    assert kinds(Task.from_file("sample.csv")) == {"incomplete": 2}


def test_reviews_of_an_earlier_corpus_are_kept_but_are_no_part_of_the_new_sample():
    lexeval.pick(texts(20), LABELS, n=4, output="sample.csv")
    review("sample.csv")
    lexeval.pick(texts(20, 100), LABELS, n=6, output="sample.csv")
    task = Task.from_file(review("sample.csv"))
    assert (kinds(task), len(task.source.training)) == ({"random": 6}, 4)


def test_a_sample_that_lacks_labels_is_evaluated_with_the_whole_label_set():
    labels = {"Term": "how long it lasts", "Payment": "", "Other": "anything else"}
    like = lexeval.evaluate(labelled(6), labels={**labels, "Notices": ""}, model=Knowing())
    lexeval.pick(unlabelled(20), like=like.folder, n=3, output="sample.csv")
    review("sample.csv", label=lambda text: "term")
    assert Task.from_file("sample.csv").labels == like.task.labels
    assert len(Task.from_file("sample.csv", labels=["Term", "Rest"]).labels) == 2


@pytest.mark.parametrize("output", ["sample.csv", "sample.xlsx"])
def test_a_document_that_is_too_long_for_a_cell_is_evaluated_whole(output):
    long = "The fee = 5 - 1 + x.\n" * 3500 + "The end."
    write("papers/long.txt", long), write("papers/short.txt", "It ends."), write("papers/scan.pdf", "?")
    sample = lexeval.pick("papers", LABELS, n=5, output=output)
    assert "scan.pdf" in sample.warnings[-1]
    assert max(len(cell) for row in rows_of(output) for cell in row.values()) < 32_767
    examples = Task.from_file(review(output)).load().examples
    assert sorted(example.text for example in examples) == ["It ends.", long]


def test_the_input_is_never_replaced():
    with pytest.raises(InputError):
        lexeval.pick(unlabelled(5), LABELS, output="new.csv")
    assert "row_key" not in Path("new.csv").read_text(encoding="utf-8")


def classified(output="labelled.csv", count=6):
    lexeval.classify(unlabelled(count), LABELS, model=Knowing(), output=output)
    return output


def test_a_classify_sheet_is_a_selection_unless_every_row_was_reviewed():
    assert kinds(Task.from_file(review(classified(), range(4)), labels=LABELS)) == {"selected": 4}
    save("kept.csv", rows_of("labelled.csv")[:4])
    assert kinds(Task.from_file("kept.csv", labels=LABELS)) == {"selected": 4}
    assert kinds(Task.from_file(review("labelled.csv"), labels=LABELS)) == {"given": 6}


def test_a_run_that_stored_no_provenance_is_known_by_its_notes():
    run = lexeval.evaluate(review(classified(), range(4)), labels=LABELS, model=Knowing())
    rows = read_jsonl(run.folder / "examples.jsonl")
    for row in rows:
        del row["provenance"], row["identity"]
    write_jsonl(run.folder / "examples.jsonl", rows)
    assert {row.provenance.kind for row in lexeval.load_run(run.folder).rows} == {"selected"}


def test_labels_that_an_audit_changed_or_confirmed_are_selected():
    run = lexeval.evaluate(labelled(60), model=Knowing(), confidence=True)
    lexeval.audit(run, output="audit.csv")
    review("audit.csv", [0])
    again = lexeval.evaluate("gold.csv", corrections="audit.csv", model=Knowing(), confidence=True)
    assert Counter(row.provenance.kind for row in again.rows) == {"given": 59, "selected": 1}
    assert "biased" in " ".join(again.warnings)


def test_reviewed_rows_that_were_not_drawn_at_random_are_only_for_training():
    task = Task.from_file(labelled(30), corrections=review(classified(), range(4)))
    added = {row["text"] for row in rows_of("labelled.csv")[:4]}
    for split in (None, "test", "validation"):
        drawn = draw(task, split=split, pool=2)
        assert not added & {example.text for example in drawn.examples}
        assert added <= {example.text for example in drawn.pool.examples}
        assert "4 reviewed row(s) were not drawn at random" in drawn.note
    assert added <= {example.text for example in draw(task, split="train").examples}


def test_a_random_sample_given_as_corrections_is_evaluated():
    lexeval.pick(unlabelled(40), LABELS, n=5, output="sample.csv")
    assert kinds(Task.from_file(labelled(9), corrections=review("sample.csv"))) == {"given": 9, "random": 5}


def test_a_later_sheet_overrides_an_earlier_one_also_in_a_task_file(cli):
    lexeval.classify(texts(6), LABELS, model=Knowing(), output="first.csv")
    shutil.copy("first.csv", "second.csv")
    review("first.csv", [0, 1], lambda text: "Term")
    review("second.csv", [1, 2], lambda text: "Notices")
    task = Task.from_file(labelled(9), corrections=["first.csv", "second.csv"])
    task.save("task.toml")
    for each in (task, Task.from_file("task.toml")):
        assert [each.names(example.gold) for example in each.load().examples[:3]] == [["Term"], *[["Notices"]] * 2]
    shown = cli("prompts", "gold.csv", "--corrections", "second.csv", "--corrections", "first.csv").out.splitlines()
    assert [line.endswith('["Term"]}') for line in shown[:3]] == [True, True, False]


def test_a_later_training_file_overrides_an_earlier_one(cli, server):
    write("a.csv", "text,label\nPay.,Term\nEnd.,Term\n"), write("b.csv", "text,label\npay.,Payment\nWrite.,Notices\n")
    task = Task.from_file(labelled(9))
    pool = train_pool(task, None, ["a.csv", "b.csv"], ())
    assert {example.text: task.names(example.gold)[0] for example in pool.examples} == {
        "End.": "Term",
        "pay.": "Payment",
        "Write.": "Notices",
    }
    flags = ("--train-data", "a.csv", "--train-data", "b.csv", "--shots", 3, "--model", "mine", "--price", "0,0")
    assert cli("eval", "gold.csv", *flags).code == 0
    assert cli("classify", unlabelled(2), "--labels", ",".join(LABELS), *flags).code == 0
    assert all("End." in prompt and "Write." in prompt for prompt in server.prompts)


@pytest.mark.parametrize("output", ["sample.csv", "sample.xlsx"])
def test_a_sample_keeps_its_label_set_when_its_first_row_is_deleted(output):
    labels = {"Term": "how long it lasts", "Payment": "", "Other": "anything else"}
    lexeval.pick(unlabelled(20), labels, n=3, output=output)
    review(output, label=lambda text: "term")
    save(output, rows_of(output)[1:])
    assert {label.name: label.description for label in Task.from_file(output).labels} == labels


def test_a_sample_whose_label_set_was_cleared_asks_for_the_labels():
    lexeval.pick(unlabelled(20), LABELS, n=6, output="sample.csv")
    save("sample.csv", [row | {"label_set": ""} for row in rows_of(review("sample.csv"))])
    with pytest.raises(InputError, match=r"is empty in every row.* Pass --labels"):
        Task.from_file("sample.csv")
    assert len(Task.from_file("sample.csv", labels=LABELS).labels) == len(LABELS)


def test_too_few_demonstrations_advise_only_flags_that_classify_has():
    corpus = unlabelled(20)
    lexeval.pick(corpus, LABELS, n=3, output="sample.csv")
    with pytest.raises(InputError, match=r"needs 4 demonstrations.* --train-data with other") as error:
        lexeval.classify(corpus, LABELS, model=Knowing(), train_data=review("sample.csv"), shots=4)
    assert " -n" not in str(error.value)


def test_the_note_on_corrections_names_only_what_changed():
    lexeval.pick(["Alpha.", "Beta."], ["A", "B"], n=2, output="sample.csv")
    review("sample.csv", label=lambda text: "A")

    def note(rows):
        gold = write("gold.csv", f"text,label\nGamma.,A\nDelta.,B\n{rows}")
        return Task.from_file(gold, corrections="sample.csv").load().note

    assert note("") == "sample.csv adds 2 reviewed row(s)."
    assert note("Alpha.,B\n") == "sample.csv changes the label of 1 row(s) and adds 1 reviewed row(s)."
    assert note("Alpha.,A\nBeta.,A\n") == "sample.csv changes no label and adds no row."
