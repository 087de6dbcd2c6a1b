"""Write a report, or one of its tables or figures, to a file."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexeval._support.display import Table, csv_text, printable
from lexeval._support.local_paths import relative_path
from lexeval._support.outputs import Target
from lexeval.errors import InputError, unknown
from lexeval.report.summary import Report

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = {"html": ".html", "markdown": ".md", "latex": ".tex", "csv": ".csv"}
FIGURE_FORMATS = {"pdf": ".pdf", "png": ".png", "svg": ".svg"}
_OTHER_ENDINGS = {".htm": "html", ".markdown": "markdown"}
_LATEX_PREAMBLE = r"% Needs \usepackage{booktabs,graphicx}"

OptionalPath = str | PathLike[str] | None


def write(report: Report, format: str, *, plots: OptionalPath) -> Report:
    """Write the report to its path, and with `plots` its main figures into that folder. Return what was written."""
    from lexeval.report.catalog import Catalog

    file = Target(report.path, "report").check()
    catalog = Catalog(report)
    if format == "latex":
        tables = catalog.paper_tables()
        file.write(_latex(tables))
        report = replace(report, selected=list(tables.values()))
    else:
        file.write(_text(report, format))
    if plots is not None:
        for name, figure in catalog.figures():
            _save_in_folder(figure, name, plots)
    return report


def write_only(report: Report, name: str, out: OptionalPath, format: str | None, *, plots: OptionalPath) -> Report:
    """Write the one table or figure that has this name. Return a report that has its path, and shows nothing else."""
    from lexeval.report.catalog import Catalog
    from lexeval.report.gallery import save

    exhibit = Catalog(report).find(name)
    if plots is not None and not (exhibit.is_figure and out is None):
        raise InputError("--only writes one table or figure. Use --out for its file, or else --plots for a figure.")
    formats, default = (FIGURE_FORMATS, "pdf") if exhibit.is_figure else (FORMATS, "latex")
    path, format = target(out, format, formats, stem=exhibit.name, default=default)
    content = exhibit.make()
    if content is None or (isinstance(content, Table) and not content.rows):
        raise InputError(f"these runs have nothing to show in {exhibit.name}. Choose another table or figure.")

    if isinstance(content, Table):
        Target(path, "report").write(_table_text(content, exhibit.name, format))
        return replace(report, path=path, selected=[content])
    if plots is None:
        Target(path, "report").write(save(content, format))
    else:
        path = _save_in_folder(content, exhibit.name, plots)
    return replace(report, path=path, selected=[])


def target(
    out: OptionalPath,
    named: str | None,
    formats: Mapping[str, str] = FORMATS,
    *,
    stem: str = "report",
    default: str = "html",
) -> tuple[Path, str]:
    """Return the path and the format from `--out` and `--format`. `stem` and `default` name a file in a folder."""
    by_ending = {ending: name for name, ending in formats.items()}
    by_ending |= {ending: name for ending, name in _OTHER_ENDINGS.items() if name in formats}
    format = named and by_ending.get(f".{named.lower()}", named.lower())
    if format and format not in formats:
        raise InputError(unknown("format", str(named), formats))
    path = Path("." if out is None else out).expanduser()
    if path.is_dir() or str(out).endswith("/"):
        return path / f"{stem}{formats[format or default]}", format or default
    implied = by_ending.get(path.suffix.lower())
    if format and implied != format and (implied or path.suffix.lower() in (".json", ".jsonl")):
        raise InputError(f"{path.name} does not match --format {format}. End it in {formats[format]}.")
    chosen = format or implied
    if not chosen:
        endings = ", ".join(formats.values())
        raise InputError(f"cannot tell the format of {path.name}. End its name in one of {endings}, or add --format.")
    return path, chosen


def _text(report: Report, format: str) -> str:
    if format == "html":
        from lexeval.report.web import page

        return page(report)
    if format == "csv":
        rows = report.rows()
        for row in rows:
            if row["run_dir"]:
                folder = Path(row["run_dir"])
                row["run_dir"] = relative_path(folder, report.path.parent) or folder.name
        return _csv([rows[0], *(row.values() for row in rows)])
    return "\n\n".join(table.markdown() for table in report.tables()) + "\n"


def _table_text(table: Table, name: str, format: str) -> str:
    if format == "latex":
        return _latex({name: table})
    if format == "csv":
        return _csv([table.header, *table.rows])
    if format == "html":
        return f'<!doctype html>\n<meta charset="utf-8">\n{table.html()}\n'
    return table.markdown() + "\n"


def _latex(tables: Mapping[str, Table]) -> str:
    return "\n\n".join([_LATEX_PREAMBLE, *(table.latex(f"tab:{name}") for name, table in tables.items())]) + "\n"


def _csv(rows: Iterable[Iterable[Any]]) -> str:
    return csv_text([printable(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def _save_in_folder(figure: Figure, name: str, folder: str | PathLike[str]) -> Path:
    """Save a figure as PNG and PDF, and return the path of the PDF."""
    from lexeval.report.gallery import save

    folder = Path(folder).expanduser()
    Target(folder / f"{name}.png", "report").write(save(figure, "png"))
    return Target(folder / f"{name}.pdf", "report").write(save(figure, "pdf"))
