"""The look that all plots share. Neither pyplot nor Matplotlib's global settings are touched."""

from __future__ import annotations

import io
import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from lexeval._support.display import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart; the shapes do the same in print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
SHAPES = "os^vPX*h"
GREY, INK, RULE = "#7a7a7a", "#222222", "#e3e3e3"
TEXT = 9
ROW = 0.27
"""Inches for each row of a chart."""


class Plot(Figure):
    """A figure that Jupyter can display, although it was not made with pyplot."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


def canvas(width: float, height: float, title: str, note: str = "") -> Plot:
    """A figure of this size in inches, with more room for its title and for a note beneath."""
    lines = textwrap.wrap(note, int(width * 15))
    foot = 0.16 * len(lines) + 0.06
    total = height + 0.4 + foot
    figure = Plot(figsize=(width, total), facecolor="white")
    figure.set_layout_engine("constrained", rect=(0, foot / total, 1, 1 - foot / total), w_pad=0.08)
    figure.suptitle(plain(title, int(width * 10)), x=0.08 / width, ha="left", size=TEXT + 2, weight="bold", color=INK)
    figure.text(0.08 / width, 0.06 / total, "\n".join(map(plain, lines)), size=TEXT - 1, color="#555555", va="bottom")
    return figure


def plain(text: str, most: int = 400) -> str:
    """Return the text as one line that Matplotlib will not read as a formula, shortened in the middle if needed."""
    line = printable(" ".join(text.split()))
    if len(line) > most:
        line = line[: most - most // 3 - 1] + "…" + line[-(most // 3) :]
    return line.replace("$", r"\$")


def tidy(ax: Any, grid: str = "x") -> None:
    """Draw light grid lines along one axis, and remove the frame."""
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.spines["bottom"].set_color(GREY)
    ax.tick_params(labelsize=TEXT, length=0, pad=6, labelcolor=INK)
    ax.grid(axis=grid, color=RULE, linewidth=0.7)
    ax.set_axisbelow(True)


def name_rows(ax: Any, names: Sequence[str], *, room: int = 0) -> None:
    """Name the rows from the top down, leaving room for at least `room` of them."""
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(max(len(names), room) - 0.4, -0.6)
    tidy(ax)


def percent_axis(ax: Any, label: str, *, step: int = 20) -> None:
    """Make the x axis run from 0 to 100, so that no difference looks larger than it is."""
    ax.set_xlim(0, 100)
    ax.set_xticks(range(0, 101, step))
    ax.set_xlabel(f"{label} (%)", size=TEXT, color=INK)


def margin_text(ax: Any, row: float, text: str, colour: str = INK) -> None:
    """Write text to the right of a row."""
    place = {"xycoords": ax.get_yaxis_transform(), "xytext": (7, 0), "textcoords": "offset points"}
    ax.annotate(text, (1, row), va="center", size=TEXT, color=colour, annotation_clip=False, **place)


def legend(figure: Figure, keys: dict[str, Any], place: str = "outside right center") -> None:
    """One legend for all panels. The space keeps a name that starts with an underscore from being hidden."""
    names = [" " + plain(name, 44) for name in keys]
    figure.legend(list(keys.values()), names, loc=place, frameon=False, fontsize=TEXT, handletextpad=0.3)  # type: ignore[call-overload]
