"""One table, shown in a terminal, a notebook or a paper. A cell is always text, never markup."""

from __future__ import annotations

import csv
import html
import io
import re
import shutil
import sys
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

NOT_MEANINGFUL = "The score is not meaningful"
"""A warning with these words is shown before the scores and before any other warning."""

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBER = re.compile(r"[+-]?[\d.,]+(e[+-]?\d+)?")
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "]": "{]}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
_LATEX |= {character: "\\" + character for character in "&%$#_{}"}
_LATEX |= {"†": r"\dag{}", "‡": r"\ddag{}", "§": r"\S{}", "¶": r"\P{}", "*": "{*}"}
_LATEX_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
"""Scales a table down if it is wider than the line."""


def printable(text: str) -> str:
    """Text whose control characters are spelt out, so that a terminal does not obey them."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def urgent_first(warnings: Iterable[str]) -> list[str]:
    """Return the warnings in their order, except that those which void a score come first."""
    return sorted(warnings, key=lambda warning: NOT_MEANINGFUL not in warning)


def percent(fraction: float | None, interval: Sequence[float] = ()) -> str:
    """`68.4`, or with an interval `68.4 [65.5, 71.2]`."""
    if fraction is None:
        return ""
    # Without the first rounding, floating-point error shows two equal scores as 91.2 and 91.3, and their gap as -0.0.
    value, *bounds = (f"{round(100 * each, 9):z.1f}" for each in (fraction, *interval))
    return f"{value} [{bounds[0]}, {bounds[1]}]" if bounds else value


def csv_text(rows: Iterable[Iterable[Any]], delimiter: str = ",") -> str:
    """CSV in which a text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def inert(cell: Any) -> Any:
        risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(cell)
        return "'" + cell if risky else cell

    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(map(inert, row) for row in rows)
    return out.getvalue()


@dataclass(frozen=True, slots=True)
class Table:
    """Rows of finished text. The first `left` columns are words, and the rest figures.

    `bold` has the row and the column of each cell that LaTeX sets in bold.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    left: int = 1
    bold: Collection[tuple[int, int]] = ()

    def with_best(self, columns: Iterable[int], rows: Iterable[int] | None = None) -> Table:
        """Return the table with the highest figure of each of these columns in bold, among `rows` or else all rows."""
        candidates = list(range(len(self.rows)) if rows is None else rows)
        bold = set(self.bold)
        for column in columns:
            figures = {}
            for row in candidates:
                figure = _NUMBER.match(self.rows[row][column])
                if figure:
                    figures[row] = float(figure[0].replace(",", ""))
            if len(figures) > 1:
                highest = max(figures.values())
                bold |= {(row, column) for row, figure in figures.items() if figure == highest}
        return replace(self, bold=bold)

    @property
    def alerts(self) -> list[str]:
        """The notes that a reader must see before the figures."""
        return [note for note in self.notes if NOT_MEANINGFUL in note]

    @property
    def footnotes(self) -> list[str]:
        """The notes that follow the figures."""
        return [note for note in self.notes if NOT_MEANINGFUL not in note]

    def text(self) -> str:
        """For a terminal."""
        import textwrap

        from rich import box, console, table, text

        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 160
        grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for i, name in enumerate(self.header):
            grid.add_column(text.Text(printable(name)), justify="left" if i < self.left else "right", overflow="fold")
        for row in self.rows:
            grid.add_row(*(text.Text(printable(cell)) for cell in row))
        out = io.StringIO()
        console.Console(file=out, width=width, color_system=None, force_jupyter=False).print(grid)
        lines = [line.rstrip() for line in out.getvalue().splitlines()] if self.rows else []
        wrapper = textwrap.TextWrapper(min(width, 120), break_long_words=False, break_on_hyphens=False)
        alerts = [wrapper.fill(printable(note)) for note in self.alerts]
        notes = [wrapper.fill(printable(note)) for note in self.footnotes]
        return "\n\n".join(filter(None, (*alerts, printable(self.title), "\n".join(lines), "\n".join(notes))))

    def html(self) -> str:
        """For a notebook or a page."""

        def line(tag: str, cells: Sequence[str]) -> str:
            sides = ["left" if i < self.left else "right" for i in range(len(cells))]
            pairs = zip(sides, map(html.escape, cells), strict=True)
            return (
                "<tr>" + "".join(f'<{tag} style="text-align:{side}">{cell}</{tag}>' for side, cell in pairs) + "</tr>"
            )

        body = "".join(line("td", row) for row in self.rows)
        grid = f"<table><thead>{line('th', self.header)}</thead><tbody>{body}</tbody></table>" if self.rows else ""
        alerts = "".join(f"<p><strong>{html.escape(note)}</strong></p>" for note in self.alerts)
        notes = "".join(f"<p><small>{html.escape(note)}</small></p>" for note in self.footnotes)
        title = f"<h4>{html.escape(self.title)}</h4>"
        # The classes keep MathJax from reading the text between two dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{alerts}{title}{grid}{notes}</div>'

    def markdown(self) -> str:
        """As GitHub reads it."""

        def escape(cell: str) -> str:
            plain = html.escape(printable(" ".join(cell.split())), quote=False)
            return re.sub(r"([\\`*|$~]|(?<!\w)_|_(?!\w)|\](?=[(\[:]))", r"\\\1", plain)

        rule = [":--" if i < self.left else "--:" for i in range(len(self.header))]
        rows = [map(escape, self.header), rule, *(map(escape, row) for row in self.rows)]
        grid = "\n".join("| " + " | ".join(row) + " |" for row in rows) if self.rows else ""
        parts = (f"### {escape(self.title)}", *map(escape, self.alerts), grid, *map(escape, self.footnotes))
        return "\n\n".join(filter(None, parts))

    def latex(self, label: str | None = None) -> str:
        """Return a `table` whose caption is the title, with the notes beneath it. It needs booktabs and graphicx."""
        sides = "l" * self.left + "r" * (len(self.header) - self.left)
        lines = [r"\begin{table}[tbp]", r"\centering\small", rf"\caption{{{_latex(self.title.rstrip('.'))}.}}"]
        if label:
            lines.append(rf"\label{{{label}}}")
        lines += [r"\smallskip", rf"{_LATEX_FIT}{{\begin{{tabular}}{{{sides}}}", r"\toprule"]
        lines += [" & ".join(map(_latex, self.header)) + r" \\", r"\midrule"]
        for row, cells in enumerate(self.rows):
            texts = [self._latex_cell(row, column) for column in range(len(cells))]
            lines.append(" & ".join(texts) + r" \\")
        lines += [r"\bottomrule", r"\end{tabular}}"]
        if self.notes:
            notes = _latex(" ".join((*self.alerts, *self.footnotes)))
            lines.append(rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {notes}}}")
        return "\n".join([*lines, r"\end{table}"])

    def _latex_cell(self, row: int, column: int) -> str:
        text = _latex(self.rows[row][column])
        if column >= self.left:
            text = re.sub(r"(?<!\w)-(?=\d)", "$-$", text)
        if (row, column) in self.bold:
            figure, space, rest = text.partition(" ")
            return rf"\textbf{{{figure}}}{space}{rest}"
        return text


def _latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in printable(" ".join(text.split())))


class Displayable:
    """A result that prints as its tables, in a terminal and in Jupyter."""

    def tables(self) -> list[Table]:
        """The tables that sum it up."""
        raise NotImplementedError

    def to_json(self) -> Any:
        """What `--json` prints."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n\n".join(table.text() for table in self.tables())

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self.tables())
