"""A report as one HTML page that fetches nothing, and runs no script but its own."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from lexeval import __version__
from lexeval._support.display import Table, percent
from lexeval.prompts.jinja import Template
from lexeval.report import gallery
from lexeval.report.examples import packed
from lexeval.report.standings import MOST_TASKS
from lexeval.report.summary import Report

_HERE = Path(__file__).parent
_SCRIPTS = ("dom", "address", "labels", "rows", "app")
_PIXELS_AN_INCH = 100


def page(report: Report) -> str:
    """The whole page."""
    few = len(report.tasks) <= MOST_TASKS
    sections = [
        {"task": each.tasks[0], "tables": tables, "plots": _images(gallery.task_plots(report, each) if few else ())}
        for each, tables in zip(report.decisions, report.task_tables(), strict=True)
    ]
    script = "\n".join(['"use strict";', *(_read(f"{name}.js") for name in _SCRIPTS)])
    filters: dict[str, Any] = {"interval_columns": _interval_columns, "mean_first": _mean_first, "percent": percent}
    return Template("page.html", _read("page.html"), html=True, filters=filters).render(
        report=report,
        version=__version__,
        run_count=sum(len(task.runs) for task in report.tasks),
        overview=_images(gallery.overview_plots(report)),
        sections=sections,
        few=few,
        # With no "<" in it, no text can close the element that holds the data.
        data=json.dumps(packed(report), separators=(",", ":")).replace("<", r"\u003c"),
        style=_read("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _read(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")


def _interval_columns(table: Table) -> set[int]:
    """These leave room for an interval in every cell, so that the scores line up."""
    return {i for row in table.rows for i, cell in enumerate(row) if i >= table.left and " [" in cell}


def _mean_first(table: Table) -> Table:
    """Beside the names, the means are in view on any screen."""
    if table.header[-1] != "Mean":
        return table
    header, *rows = ([row[0], row[-1], *row[1:-1]] for row in (table.header, *table.rows))
    return replace(table, header=header, rows=rows)


def _images(plots: Iterable[tuple[str, Figure]]) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "width": round(figure.get_figwidth() * _PIXELS_AN_INCH),
            "height": round(figure.get_figheight() * _PIXELS_AN_INCH),
            "svg": base64.b64encode(gallery.save(figure, "svg")).decode(),
        }
        for name, figure in plots
    ]
