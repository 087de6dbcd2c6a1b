"""Write runs as a report: one self-contained HTML page, or Markdown, LaTeX or CSV."""

from __future__ import annotations

import re
from os import PathLike
from pathlib import Path

from lexeval._support.display import Table, csv_text, printable
from lexeval._support.outputs import Target
from lexeval.errors import InputError, unknown
from lexeval.report.summary import Report

FORMATS = {"html": ".html", "markdown": ".md", "latex": ".tex", "csv": ".csv"}
_BY_ENDING = {ending: name for name, ending in FORMATS.items()} | {".htm": "html", ".markdown": "markdown"}


def write(report: Report, format: str, *, plots: str | PathLike[str] | None) -> None:
    """Write the report to its path, and with `plots` each plot as PDF and PNG into that folder."""
    Target(report.path, "report").check().write(_text(report, format))
    if plots is not None:
        _write_plots(report, Path(plots).expanduser())


def target(out: str | PathLike[str] | None, named: str | None) -> tuple[Path, str]:
    """Return the path and the format of a report, from `--out` and `--format`."""
    format = named and _BY_ENDING.get(f".{named.lower()}", named.lower())
    if format and format not in FORMATS:
        raise InputError(unknown("format", str(named), FORMATS))
    path = Path("." if out is None else out).expanduser()
    if path.is_dir() or str(out).endswith("/"):
        return path / f"report{FORMATS[format or 'html']}", format or "html"
    implied = _BY_ENDING.get(path.suffix.lower())
    if format and implied != format and (implied or path.suffix.lower() in (".json", ".jsonl")):
        raise InputError(f"{path.name} does not match --format {format}. End it in {FORMATS[format]}.")
    chosen = format or implied
    if not chosen:
        endings = ", ".join(FORMATS.values())
        raise InputError(f"cannot tell the format of {path.name}. End its name in one of {endings}, or add --format.")
    return path, chosen


def _text(report: Report, format: str) -> str:
    if format == "html":
        from lexeval.report.web import page

        return page(report)
    if format == "csv":
        rows = report.rows()
        lines = [list(rows[0])]
        for row in rows:
            lines.append([printable(cell) if isinstance(cell, str) else cell for cell in row.values()])
        return csv_text(lines)
    if format == "latex":
        return "\n\n".join([r"% Needs \usepackage{booktabs,graphicx}", *map(_latex, report.tables())]) + "\n"
    return "\n\n".join(table.markdown() for table in report.tables()) + "\n"


def _latex(table: Table) -> str:
    """A table that is wider than the line is scaled down to it."""
    return table.latex()


def _write_plots(report: Report, folder: Path) -> None:
    from lexeval.report.gallery import all_plots, save

    for number, (name, figure) in enumerate(all_plots(report), 1):
        stem = re.sub(r"[^\w.]+", "-", name.lower()).strip("-.")[:60]
        for kind in ("pdf", "png"):
            Target(folder / f"{number:02}-{stem}.{kind}", "report").write(save(figure, kind))
