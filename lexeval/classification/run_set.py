"""The runs of one model on all of LexGLUE, or on many tasks of LegalBench."""

from __future__ import annotations

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from lexeval._support.display import Table, percent
from lexeval.classification.run import ClassificationRun
from lexeval.report.table_two import mean_pair, pair, printed
from lexeval.results import notes
from lexeval.results.group import RunGroup
from lexeval.scoring import published

_MEANS = ("accuracy", "micro_f1", "macro_f1")
_KINDS_OF_MEAN = ("arithmetic", "harmonic")
_MAX_TASKS_NAMED = 5


class RunSet(RunGroup[ClassificationRun], Mapping[str, ClassificationRun]):
    """A mapping from each task's name to its run."""

    @property
    def means(self) -> dict[str, dict[str, float]]:
        """The `arithmetic` and `harmonic` mean of each metric. It is empty unless every task has a score."""
        if not all(run.is_scored for run in self.runs):
            return {}
        means: dict[str, dict[str, float]] = {kind: {} for kind in _KINDS_OF_MEAN}
        for metric in (*_MEANS, self.main_metric):
            by_kind = published.means([run.scores.values[metric] for run in self.runs])
            for kind in _KINDS_OF_MEAN:
                means[kind][metric] = by_kind[kind]
        return means

    @property
    def categories(self) -> dict[str, float | None]:
        """For LegalBench, each category's mean balanced accuracy. It is None until all its tasks have a score."""
        means: dict[str, float | None] = dict.fromkeys(self._by_category)
        for category, runs in self._by_category.items():
            if all(run.is_scored for run in runs):
                means[category] = fmean(run.scores.balanced_accuracy for run in runs)
        return means

    @property
    def main_metric(self) -> str:
        return self.runs[0].main_metric

    def _frame_rows(self) -> list[dict[str, Any]]:
        rows = super()._frame_rows()
        if self._by_category:
            for row, run in zip(rows, self.runs, strict=True):
                row["category"] = run.task.category
        return rows

    def tables(self, *, details: bool = False) -> list[Table]:
        tables = super().tables(details=True) if details else []
        if self._by_category:
            return tables + self._legalbench_tables()
        return [*tables, self._lexglue_table()]

    def to_json(self) -> dict[str, Any]:
        result = super().to_json()
        result["n"] = sum(run.n for run in self.runs)
        result["answered"] = sum(run.answered for run in self.runs)
        result["answers_cut"] = sum(run.answers_cut for run in self.runs)
        result |= self.means.get("arithmetic", dict.fromkeys(_MEANS))
        result["means"] = self.means
        result["tasks"] = {run.task.name: run.to_json() for run in self.runs}
        if self._by_category:
            result |= {"categories": self.categories, "skipped": dict(self.skipped), "form": self._form}
        return result

    @property
    def _by_category(self) -> dict[str, list[ClassificationRun]]:
        """The LegalBench runs in each category. It is empty for LexGLUE."""
        runs: dict[str, list[ClassificationRun]] = {}
        for run in self.runs:
            if run.task.balanced:
                runs.setdefault(run.task.category or "other", []).append(run)
        return runs

    @property
    def _form(self) -> str:
        """The form of the prompts. A task whose own prompt has no demonstrations is zero-shot in either form."""
        forms = {run.form for run in self.runs}
        return "few-shot" if "few-shot" in forms else max(forms)

    def _lexglue_table(self) -> Table:
        columns = [*dict.fromkeys([self.runs[0].matcher, "strict", "paper"]), "random", "biased", "majority"]
        references = (published.ZERO_SHOT, published.LEGAL_BERT)
        rows = []
        task_scores = []
        for run in self.runs:
            scores = {**run.by_matcher, **run.baselines} if run.is_scored else {}
            task_scores.append(scores)
            ours = [pair(scores.get(column)) for column in columns]
            theirs = [printed(published.PUBLISHED[run.task.name][system]) for system in references]
            rows.append([run.task.title, _answered(run), *ours, *theirs])
        for kind in _KINDS_OF_MEAN:
            ours = [mean_pair([scores.get(column) for scores in task_scores], kind) for column in columns]
            theirs = [printed(published.HARMONIC_MEANS[name]) if kind == "harmonic" else "" for name in references]
            rows.append([f"{kind.capitalize()} mean", "", *ours, *theirs])

        messages = [
            "Each cell is micro-F1 / macro-F1, in percent. Add --details for intervals. A baseline's cell is empty if "
            "there are no label rates from training rows.",
            "* Published scores. ChatGPT's use the paper matcher.",
        ]
        differing = [run.task.title for run in self.runs if not run.record.data.paper_rows]
        if differing:
            messages.append(f"The rows differ from the paper's for {', '.join(differing)}.")
        else:
            messages.append("These are the paper's rows.")
        header = ["Task", "Answered", *columns, "ChatGPT*", "Legal-BERT*"]
        return Table(self._title("LexGLUE"), header, rows, messages + self._notes())

    def _legalbench_tables(self) -> list[Table]:
        task_rows = []
        category_rows = []
        for category, runs in self._by_category.items():
            category_rows.append((category, f"{len(runs):,}", percent(self.categories[category])))
            for run in runs:
                score = percent(run.scores.balanced_accuracy, run.scores.balanced_accuracy_ci) if run.is_scored else ""
                task_rows.append((_short_name(run.task.name), category, _answered(run), score))

        tables = [Table("Tasks", ("Task", "Category", "Answered", "Balanced accuracy"), task_rows, left=2)]
        if self.skipped:
            skipped = [(_short_name(name), reason) for name, reason in self.skipped.items()]
            tables.append(Table("Not scored", ("Task", "Reason"), skipped, left=2))
        messages = ["Each score is the mean balanced accuracy of the tasks, in percent, as in LegalBench's paper."]
        if self._form:
            messages.append(f"These are LegalBench's {self._form} prompts.")
        messages += self._notes()
        return [*tables, Table(self._title("LegalBench"), ("Category", "Tasks", "Mean"), category_rows, messages)]

    def _title(self, benchmark: str) -> str:
        title = f"{benchmark}: {self.runs[0].name}"
        return title if self.complete else f"{title} (partial)"

    def _notes(self) -> list[str]:
        messages = []
        if self.runs[0].record.method == "ranked":
            messages.append(notes.RANKED)
        messages += notes.truncation(self.runs)
        for warning, runs in self._runs_by_warning().items():
            if len(runs) < len(self.runs):
                messages.append(f"Warning ({_task_names(runs)}): {warning}")
            else:
                messages.append(f"Warning: {warning}")
        return messages + self._cost_notes()


def _answered(run: ClassificationRun) -> str:
    if run.answered < run.n:
        return f"{run.answered:,} of {run.n:,}"
    return f"{run.answered:,}"


def _short_name(name: str) -> str:
    return name.rpartition(":")[2].strip()


def _task_names(runs: list[ClassificationRun]) -> str:
    names = ", ".join(_short_name(run.task.title) for run in runs[:_MAX_TASKS_NAMED])
    if len(runs) > _MAX_TASKS_NAMED:
        return f"{names} and {len(runs) - _MAX_TASKS_NAMED} more"
    return names
