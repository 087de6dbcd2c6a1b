"""How far each model's score depends on the prompt's template, and whether the ranking of the models does."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, product
from statistics import fmean, stdev
from typing import Any, Literal

import numpy as np

from lexeval._support.display import Table, percent
from lexeval.results.factors import FactorGrid
from lexeval.results.run import Run
from lexeval.results.run_gaps import RunGaps
from lexeval.scoring.copies import Texts
from lexeval.scoring.mean_gaps import mean_over_tasks, mean_within_task
from lexeval.scoring.measure import Difference
from lexeval.scoring.metrics import value

Block = Mapping[tuple[str, str], Run]
"""The runs of one task that differ only in their model and template, by those two."""
RankingStatus = Literal["holds", "changes", "unknown"]


@dataclass(frozen=True)
class Wordings:
    """Each model's score under each template, averaged over the other factors and then over the tasks.

    Attributes:
        scores: The scores by model, and then by template.
        gaps: For each pair of models, the first one's score minus the second's under each template.
        tasks: The tasks on which every model has every template.
    """

    scores: Mapping[str, Mapping[str, float]]
    gaps: Mapping[tuple[str, str], Sequence[Difference]]
    tasks: Sequence[str]

    @property
    def same_order(self) -> bool:
        """Whether no two models change places between templates, significantly or not."""
        for gaps in self.gaps.values():
            values = [round(gap.value, 12) for gap in gaps]
            if min(values) < 0 < max(values):
                return False
        return True

    @property
    def reversed_pairs(self) -> list[tuple[str, str]]:
        """The pairs of models in which each is significantly better than the other under some template."""
        pairs = []
        for models, gaps in self.gaps.items():
            if any(gap.ci[0] > 0 for gap in gaps) and any(gap.ci[1] < 0 for gap in gaps):
                pairs.append(models)
        return pairs

    @property
    def ranking(self) -> RankingStatus | None:
        """What the rows show about the ranking across templates. It is None for a single model."""
        if not self.gaps:
            return None
        if self.reversed_pairs:
            return "changes"
        if self.same_order and all(gap.p_value < 0.05 for gaps in self.gaps.values() for gap in gaps):
            return "holds"
        return "unknown"

    def table(self) -> Table:
        """Return a row for each model, with its score under each template and their spread."""
        templates = list(next(iter(self.scores.values())))
        rows = []
        for model, by_template in self.scores.items():
            scores = list(by_template.values())
            spread = [max(scores) - min(scores), stdev(scores)]
            rows.append([model, *map(percent, [*scores, *spread])])
        scope = self.tasks[0] if len(self.tasks) == 1 else f"the arithmetic mean of {len(self.tasks)} tasks"
        notes = [f"Scores are the main metric on {scope}, in percent, averaged over the other settings."]
        if self.ranking:
            notes.append(self._sentence())
        table = Table("Scores under each prompt template", ["Model", *templates, "Range", "SD"], rows, notes)
        return table.with_best(range(1, len(templates) + 1))

    def _sentence(self) -> str:
        if self.ranking == "holds":
            return "The ranking holds: the order is the same under every template, and every gap is significant."
        if self.ranking == "changes":
            pairs = "; ".join(f"{a} and {b}" for a, b in self.reversed_pairs)
            return f"The ranking does not hold. These models change places significantly: {pairs}."
        if self.same_order:
            return "The order is the same under every template, but some gaps are not significant."
        return "The order differs between templates, but these rows do not show that this is more than chance."

    def to_json(self) -> dict[str, Any]:
        models = []
        for model, by_template in self.scores.items():
            scores = list(by_template.values())
            spread = {"range": max(scores) - min(scores), "sd": stdev(scores)}
            models.append({"model": model, "scores": dict(by_template), **spread})
        return {"models": models, "ranking": self.ranking, "same_order": self.same_order, "tasks": list(self.tasks)}


def wordings_of(grid: FactorGrid, run_gaps: RunGaps) -> Wordings | None:
    """Compare the models that were run with several templates, on the templates that all of them have."""
    models, templates = _models_and_templates(grid)
    if len(templates) < 2:
        return None
    blocks = _complete_blocks(grid, list(product(models, templates)))
    if not blocks:
        return None

    scores = {model: {each: _mean_score(blocks, model, each) for each in templates} for model in models}
    pairs = list(combinations(models, 2))
    gaps: dict[tuple[str, str], list[Difference]] = defaultdict(list)
    for (a, b), template in product(pairs, templates):
        by_task = []
        for task_blocks in blocks.values():
            parts = run_gaps.of_pairs((block[a, template], block[b, template]) for block in task_blocks)
            if parts:
                by_task.append(mean_within_task(parts))
        if by_task:
            gaps[a, b].append(mean_over_tasks(by_task).corrected(len(pairs) * len(templates)))
    return Wordings(scores, dict(gaps), list(blocks))


def _models_and_templates(grid: FactorGrid) -> tuple[list[str], list[str]]:
    used: dict[str, set[str]] = defaultdict(set)
    for cells in grid.cells.values():
        for cell in cells:
            if "template" in cell.levels:
                used[str(cell.levels["model"])].add(str(cell.levels["template"]))
    models = [model for model, own in used.items() if len(own) > 1]
    if not models:
        return [], []
    shared = set.intersection(*(used[model] for model in models))
    return models, [str(template) for template in grid.levels("template") if template in shared]


def _complete_blocks(grid: FactorGrid, wanted: Sequence[tuple[str, str]]) -> dict[str, list[Block]]:
    """Return each task's blocks that have a run for every wanted model and template, with rows in common."""
    complete: dict[str, list[Block]] = {}
    for task, cells in grid.cells.items():
        blocks: dict[object, dict[tuple[str, str], Run]] = defaultdict(dict)
        for cell in cells:
            key = (str(cell.levels["model"]), str(cell.levels.get("template")))
            if key in wanted:
                blocks[cell.others("model", "template")][key] = cell.run
        for block in blocks.values():
            if len(block) == len(wanted) and len(_shared_texts(block)):
                complete.setdefault(task, []).append(block)
    return complete


def _shared_texts(block: Block) -> Texts:
    return reduce(np.intersect1d, [run.marks().tallies.texts for run in block.values()])


def _mean_score(blocks: Mapping[str, Sequence[Block]], model: str, template: str) -> float:
    """Score the rows that all the runs of a block have, so that the spread is not one between samples of rows."""
    task_scores = []
    for task_blocks in blocks.values():
        scores = []
        for block in task_blocks:
            run = block[model, template]
            tallies = run.marks().tallies
            scores.append(value(tallies.only(np.isin(tallies.texts, _shared_texts(block))), run.main_metric))
        task_scores.append(fmean(scores))
    return fmean(task_scores)
