"""One table, shown in a terminal, a notebook or a paper. A cell is always text, never markup."""

from __future__ import annotations

import csv
import html
import io
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

NOT_MEANINGFUL = "The score is not meaningful"
"""A warning with these words is shown before the scores and before any other warning."""

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBER = re.compile(r"[+-]?[\d.,]+(e[+-]?\d+)?")
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "]": "{]}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
_LATEX |= {character: "\\" + character for character in "&%$#_{}"}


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
    """Rows of finished text. The first `left` columns are words, and the rest figures."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    left: int = 1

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

    def latex(self) -> str:
        """A `table` that needs the booktabs package."""

        def escape(cell: str) -> str:
            return "".join(_LATEX.get(character, character) for character in printable(" ".join(cell.split())))

        header, *rows = (" & ".join(map(escape, row)) + r" \\" for row in (self.header, *self.rows))
        sides = "l" * self.left + "r" * (len(self.header) - self.left)
        caption = escape(" ".join((self.title.rstrip(".") + ".", *self.alerts, *self.footnotes)))
        top = [
            r"\begin{table}",
            r"\centering\small",
            rf"\begin{{tabular}}{{{sides}}}",
            r"\toprule",
            header,
            r"\midrule",
        ]
        return "\n".join([*top, *rows, r"\bottomrule", r"\end{tabular}", rf"\caption{{{caption}}}", r"\end{table}"])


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
