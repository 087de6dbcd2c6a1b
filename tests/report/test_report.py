import csv
from pathlib import Path

import pytest

import lexeval
from lexeval import baselines, write_report
from lexeval.tasks import LEXGLUE
from tests.helpers import write_jsonl


def table_rows(runs, title):
    """The cells of one table of a report in Markdown, by the first of each row."""
    (text,) = [part for part in write_report(runs, "r.md").path.read_text().split("### ") if part.startswith(title)]
    rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines() if line.startswith("|"))
    return {row[0]: row[1:] for row in rows}


def test_json_has_the_difference_that_compare_finds(sample_run, cli):
    a, b = sample_run(name="a"), sample_run(name="b", misses=6, wrong="Vesting")
    found = cli("report", a.folder, b.folder, "--format", "md", "--json").json
    assert found["micro_f1_diff"] == pytest.approx(6 / 24)
    assert found["p_value"] == pytest.approx(2 / 2**6, abs=0.01)
    assert Path(found["path"]).read_text().startswith("### LEDGAR: which run leads")
    assert cli("report", a.folder, a.folder, "-o", "one.csv", "--json").json["p_value"] is None


def test_table_two_has_a_run_under_its_task_beside_the_published_figures(sample_run):
    svm = baselines("ledgar", data="sample", train="svm", progress=False).runs["svm"]
    rows = table_rows([sample_run(misses=6, wrong="Vesting"), svm], "LexGLUE")
    ledgar = rows[""].index("LEDGAR")
    assert rows["model (strict matcher)"][ledgar].startswith("75.0 / ")
    assert rows["model (paper matcher)"][ledgar].endswith("‡")
    assert list(rows[""]) == ["LEDGAR"]
    assert rows["TF-IDF + SVM"][ledgar]
    assert rows["ChatGPT, zero-shot (published)"][ledgar] == "70.1 / 56.7"


def test_runs_of_all_seven_tasks_get_the_harmonic_mean(sample_run):
    runs = [sample_run(task, misses=12 * (task == "ledgar"), wrong="Vesting") for task in LEXGLUE]
    rows = table_rows(runs, "LexGLUE")
    assert rows["Legal-BERT (published)"][-1] == "78.9 / 70.8"
    mean = rows["model (strict matcher)"][-1]
    assert mean.startswith(f"{100 * 7 / (6 + 1 / 0.5):.1f} / ")
    assert mean.endswith("‡")


@pytest.mark.parametrize("together", [True, False])
def test_one_more_run_of_a_task_leaves_the_full_run_its_row_and_mean(sample_run, together):
    def model(prompt):
        return "None"

    options = {"model": model, "data": "sample", "progress": False}
    names = ["all"] if together else LEXGLUE
    full = [lexeval.evaluate(task, n=6, out=f"runs/full-{task}", **options) for task in names]
    alone = table_rows(full, "LexGLUE")["model (strict matcher)"]
    rows = table_rows([lexeval.evaluate("ledgar", n=3, out="runs/extra", **options), *full], "LexGLUE")
    assert rows["model (strict matcher)"] == alone
    assert all(alone)
    assert [bool(cell) for cell in rows["model (extra) (strict matcher)"]] == [
        task == "ledgar" for task in (*LEXGLUE, "")
    ]


def test_the_report_and_eval_count_absent_labels_alike(sample_run):
    run = sample_run(misses=1, wrong="Vesting")
    occurring = len({name for row in run.examples() for name in (*row["gold"], *row["predicted"])})
    said = f"the {occurring} labels in these rows' gold or answers; {100 - occurring} are in neither"
    drawn = run.plot("labels")
    for text in (repr(run), repr(write_report(run, "r.csv")), *(each.get_text() for each in drawn.texts[-1:])):
        assert said in " ".join(text.split())
    assert sum(len(ax.patches) for ax in drawn.axes) == occurring


def test_report_says_when_the_file_holds_text(sample_run, cli):
    folder = sample_run(n=2).folder
    assert "contains documents, prompts and answers" in cli("report", folder).err
    for flags in (["--no-examples"], ["-o", "r.md"]):
        result = cli("report", folder, *flags, "--json")
        assert "documents' text" not in result.err
        assert result.json["holds_text"] is False


def test_a_file_of_the_users_is_not_replaced(sample_run, cli):
    Path("clauses.csv").write_text("text,label\n")
    assert cli("report", sample_run(n=2).folder, "-o", "clauses.csv").code == 2
    assert Path("clauses.csv").read_text() == "text,label\n"


def test_csv_has_numbers_and_no_formula(sample_run, server):
    run = sample_run(name="=cmd()", misses=6, wrong="Vesting", server=server)
    with write_report(run, "scores.CSV").path.open(newline="") as file:
        first, *others = csv.DictReader(file)
    assert (first["system"], first["n"], float(first["micro_f1"])) == ("'=cmd()", "24", 0.75)
    assert float(first["micro_f1_low"]) < 0.75 < float(first["micro_f1_high"])
    assert float(first["cost_usd"]) == pytest.approx(server.bill)
    (bert,) = [row for row in others if row["system"] == "Legal-BERT (published)"]
    assert (bert["source"], bert["micro_f1"], bert["micro_f1_low"]) == ("published", "0.882", "")


def test_names_stay_text_in_latex_and_markdown(sample_run):
    run = sample_run(name=r"\input{x} 5% & <b>|</b>.")
    latex, markdown = (write_report(run, name).path.read_text() for name in ("r.tex", "r.md"))
    assert r"\textbackslash{}input\{x\} 5\% \& " in latex
    assert r"\input" not in latex
    assert latex.count(r"\resizebox") == latex.count(r"\end{tabular}}") == 2
    assert r"&lt;b&gt;\|&lt;/b&gt;" in markdown


def test_runs_of_one_name_are_told_apart_and_other_rows_are_pointed_out(sample_run):
    text = write_report([sample_run(out="monday"), sample_run(out="friday", n=10)], "r.md").path.read_text()
    assert "The runs are on different rows. The chance baselines use the rows of model (monday)." in text
    assert "model (friday) has too few rows to judge (10)." in text


def test_a_folder_of_runs_stands_for_each_of_them_once():
    baselines("all", data="sample", train="svm", out="study/svm", progress=False)
    lexeval.evaluate("all", model=lambda prompt: "", data="sample", n=2, out="study/silent", progress=False)
    report = write_report("study", "r.csv")
    assert [list(task.runs) for task in report.tasks] == [["lambda", "TF-IDF + SVM"]] * 7


def test_a_partial_run_is_marked(sample_run, server):
    with pytest.warns(lexeval.LexevalWarning):
        run = lexeval.evaluate(
            "ledgar", model="m", data="sample", price=server.price, budget=0.008, concurrency=1, progress=False
        )
    text = write_report(run.folder, "r.md").path.read_text()
    assert "§ The run is not complete." in text
    assert "| m (partial) |" in text
    assert f"Partial: {run.answered} of 24" in text


def test_tasks_of_ones_own_have_no_table_two_and_are_not_mixed_by_name():
    runs = []
    for labels in (["Rent", "Term"], ["Fair", "Unfair"]):
        file = write_jsonl(f"{labels[0]}/clauses.jsonl", [{"text": f"On {x}", "label": x} for x in labels])
        runs.append(lexeval.evaluate(file, model=lambda prompt, labels=labels: labels[0], progress=False))
    report = write_report(runs, "r.md")
    assert [task.title for task in report.tasks] == ["clauses #1", "clauses #2"]
    assert "published" not in report.path.read_text()


def test_a_file_of_answers_is_reported_under_the_matcher_named(cli):
    write_jsonl("given.jsonl", [{"answer": "Waivers", "prediction": "No Waivers"}])
    assert "add --task" in cli("report", "given.jsonl").err
    flags = ("given.jsonl", "--task", "ledgar", "-o", "r.csv", "--json")
    scores = [cli("report", *flags, "--matcher", name).json["scores"][0]["micro_f1"] for name in ("strict", "paper")]
    assert scores == pytest.approx([0, 2 / 3])


def test_plots_are_saved_inside_their_folder(sample_run):
    run = sample_run(name="../../up")
    write_report(run, "r.md", plots="figures")
    write_report(run, only="confusions-plot", plots="figures")
    assert [file.read_bytes()[1:4] for file in sorted(Path("figures").iterdir())] == [b"PDF", b"PNG"] * 2


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["-o", "r.docx"], "cannot tell the format"),
        (["-o", "r.csv", "--format", "latex"], "End it in .tex"),
        (["--format", "pdf"], "Choose from: html, markdown, latex, csv"),
        (["--matcher", "loose"], "no matcher named"),
        (["nowhere"], "not a run folder"),
        (["-o", "run/run.json/r.md"], "cannot write"),
        (["-o", "run/answers.jsonl", "--format", "csv"], "End it in .csv"),
    ],
)
def test_bad_options_name_the_fix(sample_run, cli, flags, said):
    result = cli("report", sample_run(out="run", n=2).folder, *flags)
    assert (result.code, result.out) == (2, "")
    assert said in result.err
