"""Several runs of the tax exam, side by side."""

from __future__ import annotations

import io
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexeval._support.display import Table, csv_text, urgent_first
from lexeval._support.outputs import Target
from lexeval.errors import DataError, InputError
from lexeval.results import loading
from lexeval.results.group import RunGroup
from lexeval.tax.results import tables
from lexeval.tax.results.run import TaxRun

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Grid(RunGroup[TaxRun]):
    """The runs of several models or settings. Iterating gives the runs, and `grid[run.name]` is one of them."""

    def _members(self) -> list[tuple[str, TaxRun]]:
        return [(run.name, run) for run in self.runs]

    def __iter__(self) -> Iterator[TaxRun]:
        return iter(self.runs)

    @property
    def run_dir(self) -> Path | None:
        return self.folder

    @property
    def warnings(self) -> list[str]:
        """What to know before publishing the scores."""
        messages = []
        if any(run.questions != self.runs[0].questions for run in self.runs):
            messages.append("The runs were not all given the same questions.")
        messages += [f"{run.name}: {' '.join(run.warnings)}" for run in self.runs if run.warnings]
        return urgent_first(messages)

    def plot(self, *, by_type: bool = False) -> Figure:
        """Draw accuracy by setting and model, beside chance and the paper's models.

        There is a panel for each exam or, with `by_type`, for each type of question.
        """
        from lexeval.tax.results.figures import grid_figure

        return grid_figure(self.runs, by_type=by_type)

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the two figures, the tables as Markdown and LaTeX, and the scores as CSV. Return their paths."""
        files: dict[str, str | bytes] = {}
        for name, figure in {"accuracy.png": self.plot(), "by_type.png": self.plot(by_type=True)}.items():
            image = io.BytesIO()
            figure.savefig(image, format="png", dpi=150)
            files[name] = image.getvalue()
        shown = self.tables()
        files["tables.md"] = "\n\n".join(table.markdown() for table in shown) + "\n"
        files["tables.tex"] = "\n\n".join(table.latex() for table in shown) + "\n"
        rows = self._frame_rows()
        files["scores.csv"] = csv_text([rows[0], *(row.values() for row in rows)])

        # Every file is checked before any is written, so that a refusal leaves the folder as it was.
        place = Path(folder).expanduser()
        targets = {Target(place / name, "tax").check(): content for name, content in files.items()}
        return [target.write(content) for target, content in targets.items()]

    def tables(self, *, details: bool = False) -> list[Table]:
        warnings = [f"Warning: {warning}" for warning in self.warnings]
        return tables.of_grid(self.runs, warnings + self._cost_notes())

    def to_json(self) -> dict[str, Any]:
        """Return what `--json` prints. `accuracy` and `by_type` pool the answers of every run."""
        by_type = {kind: self._pooled_accuracy(kind) for kind in tables.types_of(self.runs)}
        return {
            "n": max(run.n for run in self.runs),
            "accuracy": self._pooled_accuracy(None),
            "by_type": by_type,
            "answers_cut": sum(run.answers_cut for run in self.runs),
            **super().to_json(),
            "runs": [run.to_json() for run in self.runs],
        }

    def _pooled_accuracy(self, part: str | None) -> float | None:
        scores = [run.score(part) for run in self.runs]
        n = sum(score.n for score in scores)
        if not n:
            return None
        return sum((score.accuracy or 0) * score.n for score in scores) / n

    def _frame_rows(self) -> list[dict[str, Any]]:
        """Return a row for each run's score on all its questions, on each exam and on each type."""
        rows = []
        for run in self.runs:
            for part in (None, *run.exams, *run.types):
                score = run.score(part)
                low, high = score.interval or (None, None)
                row = {
                    "model": run.model,
                    "setting": str(run.setting),
                    "part": part or "all",
                    "n": score.n,
                    "accuracy": score.accuracy,
                    "low": low,
                    "high": high,
                    "chance": score.chance,
                }
                rows.append(row)
        return rows


def load_run(folder: str | PathLike[str], *more: str | PathLike[str]) -> TaxRun | Grid:
    """Open a stored run or grid, and score it again at no cost. Several folders are joined into one grid."""
    results = []
    for path in (folder, *more):
        result = loading.load_run(path)
        if not isinstance(result, TaxRun | Grid):
            raise DataError(f"{result.folder} is not a run of the tax suite. Use `lexeval report` on it.")
        results.append(result)

    runs: list[Any] = loading.all_runs(results)
    seen = set()
    for run in runs:
        if (run.model, run.setting) in seen:
            raise InputError(f"there are two runs of {run.model} in {run.setting}. Report them one at a time.")
        seen.add((run.model, run.setting))
    if len(runs) == len(loading.all_runs(results[0])):
        return results[0]
    return Grid(runs)
