"""The tables of a run and of a grid."""

from __future__ import annotations

from collections.abc import Sequence

from lexeval._support.display import Table, percent
from lexeval.models.prices import dollars
from lexeval.scoring.measure import mcnemar
from lexeval.tax.results import marks
from lexeval.tax.results.marks import MarkedExam, texts_of
from lexeval.tax.results.published import published

NAMES = {None: "All", "cfr": "CFR exam", "usc": "US Code exam"}
PAPER_NOTE = "The paper's figures (Nay et al. 2024) are for its own questions, prompts and search, graded by GPT-4."
_RANKED_NOTE = "the model ranked the options instead of writing an answer."
_SOURCES = {
    "shown_section": "Section shown",
    "cited_any": "Cited any",
    "cited_section": "Right section",
    "cited_provision": "Right provision",
    "precision": "Precision",
}
_SOURCES_NOTE = "In percent of questions. 'Precision' is the share of all citations that lie in a right section."


def of_run(run: MarkedExam, notes: Sequence[str]) -> list[Table]:
    """Accuracy by type; then the sources, the grader and the self-check, where the run has them."""
    parts = [
        *run.types,
        *(exam for exam in run.exams if len(run.types) > 1),
        *[None] * (len(run.exams) != 1 or not _all_known(run)),
    ]
    paper = any(published("gpt-4", run.setting, part or "") is not None for part in parts)
    rows = []
    for part in parts:
        score = run.score(part)
        row = [
            _name(part),
            f"{score.n:,}",
            percent(score.accuracy, score.interval),
            percent(score.chance),
            f"{score.unclear:,}",
        ]
        rows.append(row + [percent(published("gpt-4", run.setting, part or ""))] * paper)
    header = ["Questions", "n", "Accuracy [95%]", "Chance", "Unclear"] + ["Paper's GPT-4"] * paper
    found = [Table(run.record.name, header, rows, [*([PAPER_NOTE] if paper else []), *notes])]
    if _has_sources(run):
        rows = [[_name(part), *_source_cells(run, part)] for part in parts]
        found.append(Table("Sources", ["Questions", *_SOURCES.values()], rows, [_SOURCES_NOTE]))
    return found + _extras([run])


def of_grid(grid: Sequence[MarkedExam], notes: Sequence[str]) -> list[Table]:
    """Accuracy by model and setting, and by type; then the sources, the grader and the self-check."""
    found = [_overall(grid, notes), _by_type(grid)]
    if rows := [[*_cell(run), *_source_cells(run, None)] for run in grid if _has_sources(run)]:
        found.append(Table("Sources", ["Model", "Setting", *_SOURCES.values()], rows, [_SOURCES_NOTE], 2))
    return found + _extras(grid)


def _overall(grid: Sequence[MarkedExam], more: Sequence[str]) -> Table:
    exams = marks.parts(grid)[0]
    parts = [*exams, *[None] * (len(exams) != 1 or not all(map(_all_known, grid)))]
    paper = [exam for exam in exams if any(published("gpt-4", run.setting, exam) is not None for run in grid)]
    rows = []
    for run in grid:
        scores = [percent(score.accuracy, score.interval) for score in map(run.score, parts)]
        theirs = " / ".join(filter(None, (percent(published("gpt-4", run.setting, exam)) for exam in paper)))
        first = next(other for other in grid if other.model == run.model)
        rest = [_p_value(first, run), f"{run.score().unclear:,}", dollars(run.cost_usd)]
        rows.append([*_cell(run), *scores, *rest, *[theirs] * bool(paper)])
    header = ["Model", "Setting", *map(_name, parts), "p", "Unclear", "Cost", *["Paper's GPT-4"] * bool(paper)]
    rows.append([*["Chance", "", *(percent(grid[0].score(part).chance) for part in parts)], *[""] * (3 + bool(paper))])
    notes = ["Brackets are 95% intervals. p is McNemar's exact test against the model's first row."]
    notes += [f"* In this run {_RANKED_NOTE}"] * any(run.ranked for run in grid) + [PAPER_NOTE] * bool(paper)
    size = max(len(run.questions) for run in grid)
    return Table(f"Accuracy on {size:,} tax questions", header, rows, [*notes, *more], 2)


def _by_type(grid: Sequence[MarkedExam]) -> Table:
    types = marks.parts(grid)[1]
    rows = [[*_cell(run), *(percent(run.score(kind).accuracy) for kind in types)] for run in grid]
    rows.append(["Chance", "", *(percent(grid[0].score(kind).chance) for kind in types)])
    return Table("Accuracy by type", ["Model", "Setting", *(kind.replace("_", " ") for kind in types)], rows, left=2)


def _extras(runs: Sequence[MarkedExam]) -> list[Table]:
    graded = [
        [
            *_cell(run),
            g["grader"],
            f"{g['graded']:,}",
            percent(g["agreement"]),
            percent(g["agreement_on_clear"]),
            f"{g['unclear_credited']:,}",
            percent(g["accuracy_without"]),
        ]
        for run in runs
        if (g := run.grading)
    ]
    checked = [
        [*_cell(run), percent(c["accuracy_before"]), f"{c['mended']:,}", f"{c['spoilt']:,}"]
        for run in runs
        if (c := run.second_pass)
    ]
    header = (
        "Model",
        "Setting",
        "Grader",
        "Graded",
        "Agreement",
        "On clear ones",
        "Unclear credited",
        "Accuracy without",
    )
    note = "Agreement is between the grader and the chosen option, an unclear answer being a wrong one."
    found = [
        Table("Grader", header, graded, [note], 3),
        Table("Self-check", ("Model", "Setting", "Accuracy before", "Put right", "Made wrong"), checked, left=2),
    ]
    return [table for table in found if table.rows]


def _p_value(first: MarkedExam, run: MarkedExam) -> str:
    ours, theirs = run.marks, first.marks
    both = ours.keys() & theirs.keys()
    if run is first or run.questions != first.questions or not both:
        return ""
    texts = texts_of([ours[i] for i in both])
    p = mcnemar([theirs[i].correct for i in both], [ours[i].correct for i in both], texts)
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _all_known(run: MarkedExam) -> bool:
    """Whether the exams cover every question, so that one exam's row is already the total."""
    return len(run.types) == 1 or sum(run.score(exam).n for exam in run.exams) == run.score().n


def _has_sources(run: MarkedExam) -> bool:
    cited = marks.sources(run.of())["cited_any"]
    return cited is not None and (cited > 0 or run.setting.context_from == "search")


def _source_cells(run: MarkedExam, part: str | None) -> list[str]:
    shares = marks.sources(run.of(part))
    return [percent(shares[name]) for name in _SOURCES]


def _cell(run: MarkedExam) -> tuple[str, str]:
    return run.model, str(run.setting) + "*" * run.ranked


def _name(part: str | None) -> str:
    return NAMES.get(part) or str(part)
