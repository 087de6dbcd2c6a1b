"""Several runs side by side."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexeval._support.display import Table, csv_text, urgent_first
from lexeval._support.outputs import Target
from lexeval.errors import DataError, InputError
from lexeval.results import loading, notes
from lexeval.results.group import RunGroup
from lexeval.tax.results import marks, tables
from lexeval.tax.results.run import TaxRun

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Grid(RunGroup[TaxRun]):
    """The runs of several models or settings."""

    def __iter__(self) -> Iterator[TaxRun]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    @property
    def run_dir(self) -> Path | None:
        return self.folder

    @property
    def warnings(self) -> list[str]:
        """What to know before publishing the scores."""
        differ = any(run.questions != self.runs[0].questions for run in self.runs)
        each = [f"{run.name}: {' '.join(run.warnings)}" for run in self.runs if run.warnings]
        return urgent_first((["The runs were not all given the same questions."] if differ else []) + each)

    def to_pandas(self) -> pd.DataFrame:
        """A row for each run's score on each type, each exam and all its questions."""
        import pandas as pd

        return pd.DataFrame(self._rows())

    def plot(self, *, by_type: bool = False) -> Figure:
        """Accuracy by setting and model for each exam, or each type, beside chance and the paper's models."""
        from lexeval.tax.results.figures import grid_figure

        return grid_figure(self._scripts, by_type=by_type)

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the two figures, the tables as Markdown and LaTeX, and the scores as CSV."""
        rows, shown, place = self._rows(), self.tables(), Path(folder).expanduser()
        texts = {
            "tables.md": "\n\n".join(table.markdown() for table in shown) + "\n",
            "tables.tex": "\n\n".join(table.latex() for table in shown) + "\n",
            "scores.csv": csv_text([rows[0], *(row.values() for row in rows)]),
        }
        files: dict[str, str | bytes] = {}
        for name, figure in {"accuracy.png": self.plot(), "by_type.png": self.plot(by_type=True)}.items():
            figure.savefig(image := io.BytesIO(), format="png", dpi=150)
            files[name] = image.getvalue()
        targets = {Target(place / name, "tax").check(): content for name, content in (files | texts).items()}
        return [target.write(content) for target, content in targets.items()]

    def tables(self, *, details: bool = False) -> list[Table]:
        said = [*(f"Warning: {each}" for each in self.warnings), *notes.cost(self.runs), *self.left_out_notes]
        return tables.of_grid(self._scripts, said + ([f"Saved in {self.folder}"] if self.folder else []))

    def to_json(self) -> dict[str, Any]:
        """`accuracy` and `by_type` pool every run's answers."""
        return {
            "n": max(run.n for run in self.runs),
            "accuracy": self._pooled(None),
            "by_type": {kind: self._pooled(kind) for kind in marks.parts(self._scripts)[1]},
            "answers_cut": sum(run.answers_cut for run in self.runs),
            "cost_usd": self.cost_usd,
            "left_out_usd": self.left_out_usd,
            "complete": self.complete,
            "run_dir": self.run_dir and str(self.run_dir),
            "runs": [run.to_json() for run in self.runs],
        }

    @property
    def _scripts(self) -> Sequence[marks.MarkedExam]:
        return [run.script for run in self.runs]

    def _pooled(self, part: str | None) -> float | None:
        scores = [run.score(part) for run in self.runs]
        n = sum(score.n for score in scores)
        return sum((score.accuracy or 0) * score.n for score in scores) / n if n else None

    def _rows(self) -> list[dict[str, Any]]:
        rows = []
        for run in self.runs:
            for part in (None, *run.script.exams, *run.script.types):
                score = run.score(part)
                low, high = score.interval or (None, None)
                names = {"model": run.model, "setting": str(run.setting), "part": part or "all"}
                rows.append(
                    {
                        **names,
                        "n": score.n,
                        "accuracy": score.accuracy,
                        "low": low,
                        "high": high,
                        "chance": score.chance,
                    }
                )
        return rows


def load_run(folder: str | PathLike[str], *more: str | PathLike[str]) -> TaxRun | Grid:
    """A stored run or grid, marked again for free. Several folders make one grid."""
    found = [loading.load_run(each) for each in (folder, *more)]
    if other := [each for each in found if not isinstance(each, TaxRun | Grid)]:
        raise DataError(f"{other[0].folder} is not a run of the tax suite. Use `lexeval report` on it.")
    runs: list[Any] = loading.all_runs(found)
    cells = [(run.model, run.setting) for run in runs]
    if twice := next((run for i, run in enumerate(runs) if cells[i] in cells[:i]), None):
        raise InputError(f"there are two runs of {twice.model} in {twice.setting}. Report them one at a time.")
    return found[0] if len(runs) == len(loading.all_runs(found[0])) else Grid(runs)  # type: ignore[return-value]
