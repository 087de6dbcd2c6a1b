import csv
import re
from pathlib import Path

import pytest

import lexeval
from lexeval import write_report
from lexeval.errors import InputError
from lexeval.report.catalog import Catalog
from tests.helpers import write_jsonl

LABELS = ("Rent", "Term")


def evaluate(task, name, right, **options):
    """Evaluate a model that is right on the rows whose number is below `right`. Three of the 20 rows are long."""
    rows = [{"text": f"Clause {i} of {task}. " + "word " * 900 * (i < 3), "label": LABELS[i % 2]} for i in range(20)]

    def model(prompt):
        row = int(re.search(r"Clause (\d+) ", prompt)[1])
        return LABELS[(row + (row >= right)) % 2]

    model.__name__ = name
    name = f"{name}, {options['context']}"
    return lexeval.evaluate(write_jsonl(f"{task}.jsonl", rows), model=model, name=name, progress=False, **options)


@pytest.fixture
def grid():
    return [
        evaluate(task, "a", right + gain, context=context)
        for task, right in (("leases", 10), ("loans", 12))
        for context, gain in ((500, 0), (8000, 4))
    ]


def test_latex_has_a_few_labelled_tables_with_the_best_in_bold_and_short_captions(grid):
    pilot = evaluate("leases", "pilot", 20, context=8000, n=4)
    latex = write_report([*grid, pilot], "paper.tex").path.read_text()
    assert re.findall(r"\\label\{tab:(.*)\}", latex) == ["results", "ranking", "contrasts", "contrasts-by-task"]
    assert max(map(len, re.findall(r"\\caption\{(.*)\}", latex))) < 100
    assert re.search(r"a, 500 & 50.0 & 60.0 & .* & 6 of 40 \\\\", latex)
    assert r"a, 8000 & \textbf{70.0} & \textbf{80.0} & " in latex
    assert r"pilot, 8000 & 100.0\dag{} &" in latex
    assert "arithmetic mean" in latex


def test_the_csv_counts_truncated_documents_and_the_json_has_the_contrasts(grid):
    report = write_report(grid, "r.csv")
    with report.path.open(newline="") as file:
        assert [row["truncated"] for row in csv.DictReader(file) if row["source"] == "model"] == ["3", "0"] * 2
    (contrast,) = report.to_json()["contrasts"]
    assert (contrast["factor"], contrast["a"], contrast["b"]) == ("context", 8000, 500)
    assert contrast["difference"] == pytest.approx(0.2)


def test_only_writes_one_table_or_figure_and_a_wrong_name_lists_the_valid_ones(grid, cli):
    folders = [run.folder for run in grid]
    assert "+20.0" in cli("report", *folders, "--only", "contrasts").out
    assert Path("contrasts.tex").read_text().count(r"\begin{table}") == 1
    assert "3 of 20" in write_report(grid, "t.md", only="truncation").path.read_text()
    assert write_report(grid, only="labels-plot-loans-a-500").path.read_bytes().startswith(b"%PDF")
    with pytest.raises(InputError, match=r"Choose from: results, ranking, contrasts, .*confusions-plot-loans-a-500"):
        write_report(grid, only="table1")
    with pytest.raises(InputError, match=r"one of \.pdf, \.png, \.svg"):
        write_report(grid, "f.tex", only="scores-plot")


def test_a_system_has_one_marker_in_every_figure(sample_run, server):
    runs = [sample_run(task, name=name, server=server, n=4) for task in ("ledgar", "scotus") for name in ("z", "b")]
    catalog = Catalog(write_report(runs, "r.csv"))
    markers = []
    for name in ("scores-plot", "cost-plot", "cost-plot-scotus"):
        (legend,) = catalog.find(name).make().legends
        keys = zip(legend.get_texts(), legend.legend_handles, strict=True)
        styles = {text.get_text().strip(): (key.get_marker(), key.get_color()) for text, key in keys}
        markers.append((styles["z"], styles["b"]))
    assert len(set(markers)) == 1
