"""The runs of one model on all of LexGLUE, or on many tasks of LegalBench."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import TYPE_CHECKING, Any

from lexeval._support.display import Table, percent
from lexeval.classification.run import ClassificationRun
from lexeval.report.table_two import mean_pair, pair, printed
from lexeval.results import notes
from lexeval.results.group import RunGroup
from lexeval.scoring import published

if TYPE_CHECKING:
    import pandas as pd

_MEANS = ("accuracy", "micro_f1", "macro_f1")
_NAMED = 5


class RunSet(RunGroup[ClassificationRun], Mapping[str, ClassificationRun]):
    """Each task's run, by the task's name."""

    def __getitem__(self, task: str) -> ClassificationRun:
        return {run.task.name: run for run in self.runs}[task]

    def __iter__(self) -> Iterator[str]:
        return (run.task.name for run in self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    @property
    def means(self) -> dict[str, dict[str, float]]:
        """The `arithmetic` and `harmonic` mean of each metric; empty unless every task has a score."""
        if not all(run.is_scored for run in self.runs):
            return {}
        names = dict.fromkeys([*_MEANS, self.main_metric])
        each = {name: published.means([run.scores.values[name] for run in self.runs]) for name in names}
        return {kind: {name: each[name][kind] for name in names} for kind in ("arithmetic", "harmonic")}

    @property
    def categories(self) -> dict[str, float | None]:
        """For LegalBench, each category's mean balanced accuracy; None until all its tasks have a score."""
        return {
            name: fmean(run.scores.balanced_accuracy for run in runs) if all(run.is_scored for run in runs) else None
            for name, runs in self._by_category.items()
        }

    @property
    def main_metric(self) -> str:
        return self.runs[0].main_metric

    def to_pandas(self) -> pd.DataFrame:
        """A row for each task."""
        import pandas as pd

        metrics = [name + ending for name in self.runs[0].metrics for ending in ("", "_ci")]
        frame = pd.DataFrame([run.to_json() for run in self.runs])
        frame = frame[["task", "model", "n", "answered", *metrics, "answers_cut", "cost_usd"]]
        return frame.assign(category=[run.task.category for run in self.runs]) if self._by_category else frame

    def tables(self, *, details: bool = False) -> list[Table]:
        each = super().tables(details=True) if details else []
        return each + (self._legalbench() if self._by_category else [self._lexglue()])

    def to_json(self) -> dict[str, Any]:
        found = {
            "n": sum(run.n for run in self.runs),
            "answered": sum(run.answered for run in self.runs),
            "answers_cut": sum(run.answers_cut for run in self.runs),
            "complete": self.complete,
            **self.means.get("arithmetic", dict.fromkeys(_MEANS)),
            "means": self.means,
            "cost_usd": self.cost_usd,
            "left_out_usd": self.left_out_usd,
            "run_dir": str(self.folder),
            "stopped": self.stopped and str(self.stopped),
            "tasks": {run.task.name: run.to_json() for run in self.runs},
        }
        bench = {"categories": self.categories, "skipped": dict(self.skipped), "form": self._form}
        return found | bench if self._by_category else found

    @property
    def _by_category(self) -> dict[str, list[ClassificationRun]]:
        found: dict[str, list[ClassificationRun]] = {}
        for run in (run for run in self.runs if run.task.balanced):
            found.setdefault(run.task.category or "other", []).append(run)
        return found

    @property
    def _form(self) -> str:
        """A task whose own prompt has no demonstrations is zero-shot in either form."""
        forms = {run.form for run in self.runs}
        return "few-shot" if "few-shot" in forms else max(forms)

    def _lexglue(self) -> Table:
        columns = [*dict.fromkeys([self.runs[0].matcher, "strict", "paper"]), "random", "biased", "majority"]
        found = [{**run.by_matcher, **run.baselines} if run.is_scored else {} for run in self.runs]
        references = (published.ZERO_SHOT, published.LEGAL_BERT)
        rows = [
            [
                *(run.task.title, _answered(run)),
                *(pair(own.get(column)) for column in columns),
                *(printed(published.PUBLISHED[run.task.name][system]) for system in references),
            ]
            for run, own in zip(self.runs, found, strict=True)
        ]
        for kind in ("arithmetic", "harmonic"):
            ours = [mean_pair([each.get(column) for each in found], kind) for column in columns]
            theirs = [printed(published.HARMONIC_MEANS[name] if kind == "harmonic" else None) for name in references]
            rows.append([f"{kind.capitalize()} mean", "", *ours, *theirs])
        other = [run.task.title for run in self.runs if not run.record.data.paper_rows]
        said = [
            "Micro-F1 / macro-F1 in percent; --details adds intervals. * Published; ChatGPT's are under the paper "
            "matcher. An empty baseline lacks training label rates.",
            f"The rows differ from the paper's for {', '.join(other)}." if other else "These are the paper's rows.",
        ]
        header = ["Task", "Answered", *columns, "ChatGPT*", "Legal-BERT*"]
        return Table(self._title("LexGLUE"), header, rows, said + self._notes())

    def _legalbench(self) -> list[Table]:
        def score(run: ClassificationRun) -> str:
            return percent(run.scores.balanced_accuracy, run.scores.balanced_accuracy_ci) if run.is_scored else ""

        groups = self._by_category.items()
        tasks = [(_short(run.task.name), name, _answered(run), score(run)) for name, runs in groups for run in runs]
        means = [(name, f"{len(runs):,}", percent(self.categories[name])) for name, runs in groups]
        skipped = [(_short(name), reason) for name, reason in self.skipped.items()]
        said = ["Percent. Each is the mean of its tasks' balanced accuracy, as LegalBench's paper reports it."]
        said += [f"These are LegalBench's {self._form} prompts."] if self._form else []
        return [
            Table("Tasks", ("Task", "Category", "Answered", "Balanced accuracy"), tasks, left=2),
            *([Table("Not scored", ("Task", "Reason"), skipped, left=2)] if skipped else []),
            Table(self._title("LegalBench"), ("Category", "Tasks", "Mean"), means, said + self._notes()),
        ]

    def _title(self, what: str) -> str:
        return f"{what}: {self.runs[0].name}" + ("" if self.complete else " (partial)")

    def _notes(self) -> list[str]:
        tasks: dict[str, list[str]] = {}
        for run in self.runs:
            for warning in run.warnings:
                tasks.setdefault(warning, []).append(_short(run.task.title))
        cut = sum(sum(run.truncated) for run in self.runs), sum(run.answers_cut for run in self.runs)
        return [
            *([notes.RANKED] if self.runs[0].record.method == "ranked" else []),
            "Documents cut: {:,}. Answers cut off: {:,}.".format(*cut),
            *(f"Warning{_some(names) if len(names) < len(self) else ''}: {each}" for each, names in tasks.items()),
            *notes.cost(self.runs),
            *self.left_out_notes,
            f"Saved in {self.folder}",
        ]


def _answered(run: ClassificationRun) -> str:
    return f"{run.answered:,}" + (f" of {run.n:,}" if run.answered < run.n else "")


def _short(name: str) -> str:
    return name.rpartition(":")[2].strip()


def _some(names: list[str]) -> str:
    return f" ({', '.join(names[:_NAMED])}" + (f" and {len(names) - _NAMED} more)" if names[_NAMED:] else ")")
