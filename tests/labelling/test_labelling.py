import json
import re
import shutil
from collections import Counter
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import lexeval
from lexeval import DataError, InputError, SetupError, Task
from lexeval.labelling import parts
from lexeval.report.rows_file import write_rows
from lexeval.tasks.tables import READERS, SheetRow, read_table
from tests.classification.clauses import LABELS, Knowing, answer, labelled, sureness, texts, truth, unlabelled
from tests.fake_openai import Error
from tests.helpers import write

API = ("--model", "mine", "--price", "1,2")


def sheet(path="new.labelled.csv"):
    return [dict(row.cells) for row in read_table(path, ["row_key"]).rows]


def edit(path, changes, **further):
    """Change cells by each row's id, and save the sheet in another order, as a reviewer would."""
    table = read_table(path, ["row_key"])
    rows = [SheetRow(0, {**row.cells, **changes.get(row.cells["id"], {})}) for row in table.rows[::-1]]
    write_rows(Path(path), type(table)("", (), ()), [*table.columns, *further], rows)


@pytest.fixture
def run():
    return lexeval.evaluate(labelled(300), model=Knowing(), target_accuracy=0.9)


def test_rows_are_marked_by_the_runs_threshold_least_sure_first(run):
    result = lexeval.classify(unlabelled(1000), like=run.folder, model=Knowing(), output="out.csv")
    rows, threshold = sheet("out.csv"), run.trust.promise.threshold
    assert [row["text"] for row in rows] == sorted(texts(1000, 10_000), key=sureness)
    assert all(row["status"] == ("accepted" if sureness(row["text"]) >= threshold else "review") for row in rows)
    assert {row["reason"] for row in rows} == {"", "the confidence is below the threshold"}
    assert all(row["source"] == f"new.csv, row {int(row['id'][1:]) + 2}" for row in rows)
    accepted = [row["label"] == truth(row["text"]) for row in rows if row["status"] == "accepted"]
    assert sum(accepted) / len(accepted) >= 0.9
    assert result.labels == [answer(text)[1] for text in texts(1000, 10_000)]

    real = Counter(map(truth, texts(1000, 10_000)))
    assert all(share.ci[0] < real[share.label] / 1000 < share.ci[1] for share in result.shares)
    assert result.shares[0].predicted > result.shares[0].ci[1]  # the model says Notices too often


@pytest.mark.parametrize("kept", [lambda text: truth(text) == "Term", lambda text: 0.7 < sureness(text) < 0.9])
def test_rows_that_are_no_sample_of_the_corpus_give_no_shares(run, kept):
    result = lexeval.classify(list(filter(kept, texts(600, 5000))), like=run, model=Knowing())
    assert result.shares == []
    assert "no random sample" in result.warnings[0]


def test_it_asks_as_the_run_did_though_its_files_are_gone(cli, server, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.setenv("MY_KEY", "mine-alone")
    server.key = "mine-alone"
    server.key, server.answer = "mine-alone", lambda call: answer(call.prompt)[1]
    reach = (*API, "--base-url", server.url, "--api-key-env", "MY_KEY", "--budget", 1)
    asking = ("--template", write("t.txt", "{{ fields.id }} {{ options | join }}: {{ text }}"), "--shots", 3)
    asking += ("--split", "test", "--seed", 7, "--system", "Be brief.", "--max-output", 20, "--temperature", 0.5)
    gold = labelled(30)
    assert cli("eval", gold, *reach, *asking, "--out", "run").code == 0
    first, evaluated = {json.dumps(call.body) for call in server.calls}, lexeval.load_run("run").examples()
    new = write("new.csv", "id,text\n" + "".join(f"{row['own_id']},{row['document']}\n" for row in evaluated))
    gold.unlink(), Path("t.txt").unlink(), server.calls.clear()
    done = cli("classify", new, "--like", "run", "--budget", 1, "--no-cache", "--json")
    assert {json.dumps(call.body) for call in server.calls} == first
    assert done.json["cost_usd"] == pytest.approx(server.bill)

    monkeypatch.setenv("LEXEVAL_HOME", "a colleague")
    server.calls.clear()
    refused = cli("classify", new, "--like", "run", "--budget", 1, "--price", "1,2")
    assert (refused.code, server.calls) == (2, [])
    assert "--base-url" in refused.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "Pass it again, as model="),
        ({"model": Knowing("other")}, "the run had --model cheap, and this has other"),
        ({"model": Knowing(), "temperature": 1.0}, "--temperature"),
        ({"model": Knowing(), "labels": "A,B"}, "--like brings its labels"),
    ],
)
def test_another_way_of_asking_is_refused(options, cause):
    run = lexeval.evaluate(labelled(9), model=Knowing())
    with pytest.raises(InputError, match=cause):
        lexeval.classify(["Clause 1."], like=run, **options)


@pytest.mark.parametrize("how", ["like", "labels"])
@pytest.mark.parametrize("as_file", [True, False])
def test_a_task_brings_its_labels_template_and_rows(how, as_file):
    labelled(9)
    toml = 'data = "gold.csv"\ntemplate = "{{ options[1].description }}: {{ text }}"\n'
    file = write("task.toml", toml + '[labels]\nNotices = ""\nPayment = "what is paid"\nTerm = ""\n')
    model = Knowing(right=True)
    result = lexeval.classify(["Clause 77."], model=model, shots=2, **{how: file if as_file else Task.from_file(file)})
    assert result.labels == [truth("Clause 77.")]
    assert model.prompts[0].endswith("what is paid: Clause 77.")
    assert model.prompts[0].count("Clause") == 3


def test_an_arm_of_a_study_with_its_cascade_can_be_repeated(cli, server):
    server.answer = lambda call: answer(call.prompt, True)[1] if call.body["model"] == "strong" else "I cannot say."
    flags = ("--escalate-to", "strong", "--escalation-price", "3,4", "--samples", 2, "--cot", "--budget", 1, "--json")
    (arm,) = cli("study", labelled(6), *API, *flags).json["arms"]
    server.calls.clear()
    command = ("classify", unlabelled(3), "--like", arm["run_dir"], "--budget", 1)
    assert re.search(r"strong +gold: escalation +3 / 4 +3 ", cli(*command, "--estimate").out)
    assert cli(*command, "--json").json["labels"] == list(map(truth, texts(3, 10_000)))
    assert Counter(call.body["model"] for call in server.calls) == {"mine": 6, "strong": 3}


def test_a_run_of_the_first_release_can_be_repeated():
    folder = Path(__file__).parents[1] / "released/b021bc6/run"
    reach = {"base_url": lexeval.load_run(folder).record.settings["server"], "price": "1,2"}
    assert lexeval.classify(["By post."], like=folder, estimate=True, **reach).n == 1


def test_a_trained_baseline_labels_too(cli):
    words = {"Notices": "write to the office", "Payment": "pay the rent", "Term": "the lease ends"}
    write("gold.csv", "text,label\n" + "".join(f"{words[truth(t)]} {t},{truth(t)}\n" for t in texts(240)))
    lexeval.baselines("gold.csv", train="svm", out="svm")
    new = write("new.csv", "text\n" + "\n".join(words.values()))
    done = cli("classify", new, "--like", "svm", "--target-accuracy", 0.9, "--json").json
    assert (done["labels"], done["cost_usd"], done["threshold"] > 0) == (LABELS, 0, True)


def test_a_cut_document_or_a_guess_is_marked_without_a_threshold(monkeypatch):
    def missing(*_):
        raise SetupError("no model")

    monkeypatch.setattr("lexeval.matching.matchers._nearest", missing)
    said = {"a": "None of the labels fit. The closest would be Term", "b": "Remuneration", "c": "Term", "d": "Term"}
    rows = [*"abc", "d" + " long" * 2000]
    with pytest.warns(lexeval.LexevalWarning, match="marked as doubtful"):
        result = lexeval.classify(rows, LABELS, model=lambda prompt: said[prompt.split('"')[1][0]], context=400)
    assert result.labels == ["Term", None, "Term", "Term"]
    assert result.statuses == ["review", "review", "unchecked", "review"]
    assert list(result.to_pandas()["reason"])[::3] == ["the model only guessed", "the document was truncated"]


def test_a_folder_of_documents_whole_or_as_clauses(cli, server):
    server.answer = lambda call: "Payment" if "rent" in call.prompt else "Term"
    lease = "LEASE\n\n1. Payment. The tenant shall pay the rent monthly.\n\n2. Term. This lease ends in May 2030.\n"
    write("papers/2024/lease.txt", lease), write("papers/b.html", "<p>It <b>ends</b>.</p>"), write("papers/c.pdf", "?")
    done = cli("classify", "papers", "--labels", "Payment,Term", *API, "--budget", 1, "--json").json
    rows = [(row["source"], row["label"], row["status"]) for row in sheet("papers.labelled.csv")]
    assert rows == [
        ("b.html", "Term", "unchecked"),
        ("c.pdf", "", "review"),
        ("2024/lease.txt", "Payment", "unchecked"),
    ]
    assert list(done["unread"]) == ["c.pdf"]
    result = lexeval.classify("papers/2024/lease.txt", LABELS, clauses=True, model="mine", price="0,0").to_pandas()
    assert result[["source", "heading", "label"]].to_numpy().tolist() == [
        ["lease.txt, part 2", "Payment", "Payment"],
        ["lease.txt, part 3", "Term", "Term"],
    ]


def test_questions_are_answered_with_their_own_choices():
    run = lexeval.evaluate(write("q.csv", "text,choices,label\na,p|q,q\nb,r|s,r\n"), model=(model := lambda p: "B"))
    assert lexeval.classify(write("new.csv", "text,choices\nc,t|u\n"), like=run, model=model).labels == ["u"]


def test_a_cascade_can_be_added_for_the_rows_below_the_threshold(run):
    strong = Knowing("strong", right=True)
    result = lexeval.classify(unlabelled(100), like=run, model=Knowing(), escalate_to=strong).to_pandas()
    assert sorted(strong.asked) == sorted(result["text"][result["status"] == "review"])
    assert all(sureness(text) < run.trust.promise.threshold for text in strong.asked)


@pytest.mark.parametrize("ending", READERS)
def test_a_reviewers_edits_survive_reruns_and_come_back_as_gold(ending):
    def again(count):
        return lexeval.classify(unlabelled(count), LABELS, model=Knowing(), confidence=True, output=out)

    labels = again(6).labels if (out := "out" + ending) else None
    other = next(name for name in LABELS if name != labels[0])
    changes = {"n0": {"label": other.lower()}, "n1": {"status": "OK"}, "n2": {"status": "ask Ann", "note": "hard"}}
    edit(out, changes | {"n5": {"status": "ok"}}, note="")
    for count in (8, 5):
        result = again(count)
        rows = {row["id"]: row for row in sheet(out)}
        assert result.labels[:3] == [other, *labels[1:3]]
        assert [rows[f"n{i}"]["status"] for i in range(4)] == ["reviewed", "reviewed", "ask Ann", "unchecked"]
        assert (rows["n2"]["note"], rows["n5"]["status"], len(rows)) == ("hard", "reviewed", max(count, 6))
    task = Task.from_file(out, labels=LABELS)
    gold = {example.fields["id"]: task.names(example.gold)[0] for example in task.load().examples}
    assert gold == {"n0": other, "n1": labels[1], "n5": labels[5]}
    grown = Task.from_file(labelled(9), corrections=out)
    assert (len(grown.load().examples), len(grown.source.training)) == (9, 3)


def test_a_changed_label_is_gold_whatever_its_status_says_unless_that_is_review():
    def again():
        return lexeval.classify(unlabelled(3), LABELS, model=lambda prompt: LABELS[0], output="out.csv")

    again()
    edit("out.csv", {f"n{i}": {"label": LABELS[1], "status": said} for i, said in enumerate(["fixed, AB", "review"])})
    assert again().statuses == ["fixed, AB", "review", "unchecked"]
    assert [each.fields["id"] for each in Task.from_file("out.csv", labels=LABELS).load().examples] == ["n0"]


def test_a_label_for_an_unreadable_file_does_not_pass_to_another():
    def again():
        lexeval.classify("papers", LABELS, model=lambda prompt: LABELS[0], output="out.csv")
        return {row["source"]: row["label"] for row in sheet("out.csv")}

    write("papers/a.txt", "Rent is due."), write("papers/c.pdf", "?")
    again()
    write("out.csv", Path("out.csv").read_text(encoding="utf-8").replace("c.pdf,,", f"c.pdf,,{LABELS[1]}"))
    write("papers/b.pdf", "?")
    assert again() == {"a.txt": LABELS[0], "b.pdf": "", "c.pdf": LABELS[1]}


def test_several_labels_make_the_round_trip():
    options = {"model": lambda prompt: "Term, Payment", "multi_label": True, "output": "out.xlsx"}
    lexeval.classify(unlabelled(3), LABELS, **options)
    with pytest.raises(DataError, match="is reviewed yet"):
        Task.from_file("out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    book.active["C2"], book.active["C3"] = "None", "notices, Term"
    book.save("out.xlsx")
    assert lexeval.classify("new.csv", LABELS, **options).labels == [[], ["Notices", "Term"], ["Payment", "Term"]]
    assert [example.gold for example in Task.from_file("out.xlsx", labels=LABELS).load().examples] == [(), (0, 2)]


@pytest.mark.parametrize("edited", [False, True])
def test_finished_labels_are_not_replaced_by_fewer(cli, server, edited):
    command = ("classify", unlabelled(20), "--labels", "Notices,Term", *API)
    assert cli(*command, "--budget", 1).code == 0
    edit("new.labelled.csv", {"n0": {"label": "Term"}}) if edited else None
    before = sheet()
    assert cli(*command, "--budget", 0.001, "--temperature", 1).code == 3
    assert sheet() == before


def test_someone_elses_file_is_left_alone(cli, server):
    write("new.labelled.csv", "text,label\nmine,Term\n")
    done = cli("classify", unlabelled(2), "--labels", "Notices,Term", *API, "--budget", 1)
    assert (done.code, server.calls) == (2, [])


def test_parts_share_one_estimate_and_cap_and_resume(cli, server, monkeypatch):
    server.answer = lambda call: answer(call.prompt)[1]
    command = ("classify", unlabelled(50), "--labels", ",".join(LABELS), *API, "--json", "--no-cache", "--out", "work")
    whole = cli(*command, "--estimate").json
    monkeypatch.setattr(parts, "ROWS", 12)
    most = cli(*command, "--estimate").json["max_cost_usd"]
    assert most == pytest.approx(whole["max_cost_usd"])
    assert cli(*command).code == 2

    server.fault = lambda call: Error(400) if "Clause 10003." in call.prompt else None
    stopped = cli(*command, "--budget", cap := most / 8)
    assert (stopped.code, len(sheet())) == (3, 50)
    assert 12 < stopped.json["answered"] < 49
    assert f"{stopped.json['answered']} of 50 answered" in stopped.err
    server.fault = None
    cli(*command, "--budget", cap)
    assert server.bill <= cap

    done = cli(*command, "--budget", most).json
    assert done["labels"] == [answer(text)[1] for text in texts(50, 10_000)]
    assert sum(call.answered for call in server.calls) == 50
    assert (done["complete"], done["cost_usd"]) == (True, pytest.approx(server.bill))


def test_an_audit_finds_flipped_labels_and_its_corrections_come_back(cli):
    frame, flipped = pd.read_csv(labelled(90)), [3, 40, 77]
    frame.loc[flipped, "label"] = [LABELS[LABELS.index(name) - 1] for name in frame["label"][flipped]]
    frame.to_csv("gold.csv", index=False)
    for model in (Knowing(), Knowing("strong", right=True), Knowing("stronger", right=True)):
        lexeval.evaluate("gold.csv", model=model, confidence=True, out=f"runs/{model.name}")
    lexeval.classify(["Clause 1."], LABELS, model=Knowing())  # its folder is passed over
    found = cli("audit", "runs", "--json").json
    assert sorted(row["id"] for row in found["suspects"][:3]) == flipped
    edit(found["output"], {row["id"]: {"label": row["suggested"]} for row in sheet(found["output"])[:3]})
    assert cli("audit", "runs").code == 0
    assert cli("score", "gold.csv", "runs/strong", "--corrections", found["output"], "--json").json["accuracy"] == 1

    Task.from_file("gold.csv", corrections=found["output"]).save("task.toml")
    assert lexeval.score("task.toml", "runs/strong").scores.accuracy == 1
    edit(found["output"], {"k3": {"label": "Paymnet"}})
    with pytest.raises(DataError, match="Did you mean 'Payment'"):
        Task.from_file("task.toml")


def test_tries_are_compared_after_a_label_is_renamed_and_other_is_added():
    first = lexeval.evaluate(labelled(60), model=Knowing(right=True), confidence=True)
    lines = Path("gold.csv").read_text().replace("Payment", "Fees").splitlines()
    shutil.move("gold.csv", "old.csv")
    write(
        "gold.csv",
        "\n".join(line.rpartition(",")[0] + ",Other" if i in (1, 2) else line for i, line in enumerate(lines)),
    )
    second = lexeval.evaluate("gold.csv", model=lambda prompt: answer(prompt, True)[1].replace("Payment", "Fees"))
    assert lexeval.compare(first, second).to_json()["micro_f1_diff"] == 0
    assert "'Payment' is read as 'Fees'" in repr(lexeval.compare(first, second))
    assert lexeval.score("gold.csv", first.folder).scores.accuracy == pytest.approx(58 / 60)
    assert list(second.to_pandas()["own_id"][:2]) == ["k0", "k1"]
