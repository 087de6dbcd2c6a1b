"""The tables of a run and of a grid."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lexeval._support.display import Table, percent
from lexeval.models.prices import dollars
from lexeval.scoring.measure import mcnemar
from lexeval.tax.results import marks
from lexeval.tax.results.marks import texts_of
from lexeval.tax.results.published import published

if TYPE_CHECKING:
    from lexeval.tax.results.run import TaxRun

NAMES = {None: "All", "cfr": "CFR exam", "usc": "US Code exam"}
PAPER_NOTE = "The paper's figures (Nay et al. 2024) are for its own questions, prompts and search, graded by GPT-4."
_RANKED_NOTE = "* In this run the model ranked the options instead of writing an answer."
_SOURCES = {
    "shown_section": "Section shown",
    "cited_any": "Cited any",
    "cited_section": "Right section",
    "cited_provision": "Right provision",
    "precision": "Precision",
}
_SOURCES_NOTE = "In percent of questions. 'Precision' is the share of all citations that lie in a right section."


def types_of(runs: Sequence[TaxRun]) -> list[str]:
    """Return the types of question that any of the runs has."""
    return list(dict.fromkeys(kind for run in runs for kind in run.types))


def exams_of(runs: Sequence[TaxRun]) -> list[str]:
    """Return the exams that any of the runs has."""
    return sorted({exam for run in runs for exam in run.exams})


def of_run(run: TaxRun, notes: Sequence[str]) -> list[Table]:
    """Return the accuracy by type, and then the tables on sources, the grader and the self-check that apply."""
    parts: list[str | None] = [*run.types]
    if len(run.types) > 1:
        parts += run.exams
    if len(run.exams) != 1 or not _exams_cover_all(run):
        parts.append(None)

    header = ["Questions", "n", "Accuracy [95%]", "Chance", "Unclear"]
    rows = []
    for part in parts:
        score = run.score(part)
        accuracy = percent(score.accuracy, score.interval)
        rows.append([_name(part), f"{score.n:,}", accuracy, percent(score.chance), f"{score.unclear:,}"])

    paper_cells = [_paper_cell(run, part) for part in parts]
    if any(paper_cells):
        header.append("Paper's GPT-4")
        notes = [PAPER_NOTE, *notes]
        for row, cell in zip(rows, paper_cells, strict=True):
            row.append(cell)

    tables = [Table(run.record.name, header, rows, notes)]
    if _has_sources(run):
        rows = [[_name(part), *_source_cells(run, part)] for part in parts]
        tables.append(Table("Sources", ["Questions", *_SOURCES.values()], rows, [_SOURCES_NOTE]))
    return tables + _grader_tables([run]) + _self_check_tables([run])


def of_grid(runs: Sequence[TaxRun], notes: Sequence[str]) -> list[Table]:
    """Return the accuracy by model and setting and by type, and then the other tables of `of_run`."""
    tables = [_overall(runs, notes), _by_type(runs)]
    rows = [[*_run_cells(run), *_source_cells(run, None)] for run in runs if _has_sources(run)]
    if rows:
        tables.append(Table("Sources", ["Model", "Setting", *_SOURCES.values()], rows, [_SOURCES_NOTE], left=2))
    return tables + _grader_tables(runs) + _self_check_tables(runs)


def _overall(runs: Sequence[TaxRun], more_notes: Sequence[str]) -> Table:
    exams = exams_of(runs)
    parts: list[str | None] = [*exams]
    if len(exams) != 1 or not all(map(_exams_cover_all, runs)):
        parts.append(None)

    header = ["Model", "Setting", *map(_name, parts), "p", "Unclear", "Cost"]
    rows = []
    paper_cells = []
    for run in runs:
        scores = [percent(score.accuracy, score.interval) for score in map(run.score, parts)]
        first = next(other for other in runs if other.model == run.model)
        rows.append(
            [*_run_cells(run), *scores, _p_value(first, run), f"{run.score().unclear:,}", dollars(run.cost_usd)]
        )
        paper_cells.append(" / ".join(filter(None, (_paper_cell(run, exam) for exam in exams))))
    chances = [percent(runs[0].score(part).chance) for part in parts]
    rows.append(["Chance", "", *chances, "", "", ""])

    notes = ["Brackets are 95% intervals. p is McNemar's exact test against the model's first row."]
    if any(run.record.method == "ranked" for run in runs):
        notes.append(_RANKED_NOTE)
    if any(paper_cells):
        header.append("Paper's GPT-4")
        notes.append(PAPER_NOTE)
        for row, cell in zip(rows, [*paper_cells, ""], strict=True):
            row.append(cell)
    size = max(len(run.questions) for run in runs)
    return Table(f"Accuracy on {size:,} tax questions", header, rows, [*notes, *more_notes], left=2)


def _by_type(runs: Sequence[TaxRun]) -> Table:
    types = types_of(runs)
    rows = [[*_run_cells(run), *(percent(run.score(kind).accuracy) for kind in types)] for run in runs]
    rows.append(["Chance", "", *(percent(runs[0].score(kind).chance) for kind in types)])
    return Table("Accuracy by type", ["Model", "Setting", *(kind.replace("_", " ") for kind in types)], rows, left=2)


def _grader_tables(runs: Sequence[TaxRun]) -> list[Table]:
    rows = []
    for run in runs:
        grading = run.grading
        if grading:
            row = [*_run_cells(run), grading["grader"], f"{grading['graded']:,}"]
            row += [percent(grading["agreement"]), percent(grading["agreement_on_clear"])]
            row += [f"{grading['unclear_credited']:,}", percent(grading["accuracy_without"])]
            rows.append(row)
    if not rows:
        return []
    header = ["Model", "Setting", "Grader", "Graded"]
    header += ["Agreement", "On clear ones", "Unclear credited", "Accuracy without"]
    note = "Agreement is between the grader and the chosen option. An unclear answer counts as a wrong choice."
    return [Table("Grader", header, rows, [note], left=3)]


def _self_check_tables(runs: Sequence[TaxRun]) -> list[Table]:
    rows = []
    for run in runs:
        changes = run.second_pass
        if changes:
            before = percent(changes["accuracy_before"])
            rows.append([*_run_cells(run), before, f"{changes['mended']:,}", f"{changes['spoilt']:,}"])
    if not rows:
        return []
    return [Table("Self-check", ("Model", "Setting", "Accuracy before", "Made right", "Made wrong"), rows, left=2)]


def _p_value(first: TaxRun, run: TaxRun) -> str:
    shared = run.marked.keys() & first.marked.keys()
    if run is first or run.questions != first.questions or not shared:
        return ""
    ours = [run.marked[place] for place in shared]
    theirs = [first.marked[place] for place in shared]
    p = mcnemar([mark.correct for mark in theirs], [mark.correct for mark in ours], texts_of(ours))
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _paper_cell(run: TaxRun, part: str | None) -> str:
    return percent(published("gpt-4", run.setting, part or ""))


def _exams_cover_all(run: TaxRun) -> bool:
    """Whether the exams cover every question, so that one exam's row is already the total."""
    return len(run.types) == 1 or sum(run.score(exam).n for exam in run.exams) == run.score().n


def _has_sources(run: TaxRun) -> bool:
    cited = marks.sources(run.marked_in())["cited_any"]
    return cited is not None and (cited > 0 or run.setting.context_from == "search")


def _source_cells(run: TaxRun, part: str | None) -> list[str]:
    shares = marks.sources(run.marked_in(part))
    return [percent(shares[name]) for name in _SOURCES]


def _run_cells(run: TaxRun) -> tuple[str, str]:
    footnote = "*" if run.record.method == "ranked" else ""
    return run.model, f"{run.setting}{footnote}"


def _name(part: str | None) -> str:
    return NAMES.get(part) or str(part)
