"""A run whose answers are mostly unread says so before its score, wherever it is shown."""

from pathlib import Path

import pytest

import lexeval

WARNING = "The score is not meaningful: 3 of 4 answers could not be read"


def run_with(unread):
    Path("rows.csv").write_text("text,label\n" + "".join(f"Row {i},{'XY'[i % 2]}\n" for i in range(4)))

    def model(prompt):
        return "I can't help with that." if any(f"Row {i}" in prompt for i in range(unread)) else "Y"

    return lexeval.evaluate("rows.csv", model=model, out="run")


def test_a_run_says_it_first():
    run = run_with(unread=3)
    assert repr(run).startswith(f"Warning: {WARNING}")
    assert repr(run).count(WARNING) == 1
    assert run.to_json()["warnings"][0].startswith(WARNING)
    for shown in (run._repr_html_(), run.tables()[0].markdown()):
        assert shown.index(WARNING) < shown.index("25.0")


def test_a_report_says_it_first():
    report = lexeval.write_report(run_with(unread=3), out="report.html")
    assert WARNING in report.to_json()["warnings"][0]
    assert WARNING in repr(report).partition("\n")[0]
    page = Path("report.html").read_text(encoding="utf-8")
    assert page.index(WARNING) < page.index('<p class="headline">')


@pytest.mark.parametrize("unread", [0, 2])
def test_a_run_with_half_its_answers_read_is_not_voided(unread):
    assert "not meaningful" not in repr(run_with(unread))
