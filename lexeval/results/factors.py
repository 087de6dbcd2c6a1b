"""Read the grid that some runs form from their settings, whether they were made by one study or one by one."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lexeval.prompts.prefix import in_one_layout
from lexeval.results.run import Run

Level = str | int | float | bool | None
RunsByTask = Mapping[str, Mapping[str, Run]]

_MODEL_IDENTITY = ("server", "api", "query", "revision", "precision")
_NOT_FACTORS = frozenset(
    {"task", "data", "n", "split", "questions", "answers", "labels", "rates", "train", "tune", "train_data"}
    | {"prompt texts", "demonstrations", "device", *_MODEL_IDENTITY}
)
"""Settings that describe the rows, or that follow from the model or from other settings."""
_FOLLOWERS = {
    "shots": ("demos", "demo_tokens"),
    "cot": ("max_output",),
    "learn": ("confidence", "train_rows"),
    "reasoning_effort": ("max_output",),
    "escalate_to": ("confidence", "escalate_below", "escalation_samples"),
}
"""The settings that turning a factor on changes too."""


@dataclass(frozen=True, eq=False)
class GridCell:
    """A run, and its level of each factor. A factor that is off is left out."""

    run: Run
    levels: Mapping[str, Level]

    def others(self, *factors: str) -> frozenset[tuple[str, Level]]:
        """Return the levels of every factor but these."""
        return frozenset((name, level) for name, level in self.levels.items() if name not in factors)


@dataclass(frozen=True)
class FactorGrid:
    """The cells of each task. Of several runs with the same settings, the one with the most scored rows is used."""

    cells: Mapping[str, Sequence[GridCell]]

    @classmethod
    def of(cls, runs: RunsByTask) -> FactorGrid:
        model_names = _Namesakes()
        cells = {}
        for task, by_name in runs.items():
            template_names = _Namesakes()
            by_levels: dict[object, GridCell] = {}
            for run in by_name.values():
                if not run.is_scored:
                    continue
                cell = GridCell(run, _levels_of(run, model_names, template_names))
                same = by_levels.get(cell.others())
                if same is None or len(run.marks().places) > len(same.run.marks().places):
                    by_levels[cell.others()] = cell
            cells[task] = list(by_levels.values())
        return cls(cells)

    def factors(self) -> list[str]:
        """Return the settings that differ between the runs, with the model last."""
        names = dict.fromkeys(name for cells in self.cells.values() for cell in cells for name in cell.levels)
        varying = [name for name in names if len(self.levels(name)) > 1]
        return sorted(varying, key=lambda name: name == "model")

    def levels(self, factor: str) -> list[Level]:
        """Return a factor's levels: off first, then numbers from the smallest, then words as they first appear."""
        levels = dict.fromkeys(cell.levels.get(factor) for cells in self.cells.values() for cell in cells)
        return sorted(levels, key=_level_order)

    def matches(self, task: str, factor: str, a: Level, b: Level) -> list[tuple[GridCell, GridCell]]:
        """Return the pairs of cells that have the levels `a` and `b` of the factor, and differ in nothing else."""
        pairs = self._matches(task, factor, a, b, ignored=())
        if not pairs and b in (None, 0, "none"):
            return self._matches(task, factor, a, b, ignored=_FOLLOWERS.get(factor, ()))
        return pairs

    def _matches(
        self, task: str, factor: str, a: Level, b: Level, ignored: Sequence[str]
    ) -> list[tuple[GridCell, GridCell]]:
        partners = defaultdict(list)
        for cell in self.cells[task]:
            if cell.levels.get(factor) == b:
                partners[cell.others(factor, *ignored)].append(cell)
        pairs = []
        for cell in self.cells[task]:
            if cell.levels.get(factor) == a:
                pairs += [(cell, partner) for partner in partners[cell.others(factor, *ignored)]]
        return pairs


class _Namesakes:
    """Numbers different things that have one name, such as a model on two servers, so that they are not confused."""

    def __init__(self) -> None:
        self._identities: dict[str, list[object]] = defaultdict(list)

    def name(self, name: str, identity: object) -> str:
        known = self._identities[name]
        if identity not in known:
            known.append(identity)
        number = known.index(identity) + 1
        return name if number == 1 else f"{name} #{number}"


def _levels_of(run: Run, model_names: _Namesakes, template_names: _Namesakes) -> dict[str, Level]:
    record = run.record
    settings = {name: value for name, value in record.settings.items() if name not in _NOT_FACTORS}
    identity = [record.settings.get(name) for name in _MODEL_IDENTITY]
    settings["model"] = model_names.name(str(settings.get("model", run.name)), identity)
    settings["method"] = record.method
    settings["learn"] = bool(settings.get("learn"))
    settings["reader"] = record.judge and record.judge.name
    if record.method != "trained" and run.task.labels:
        settings["matcher"] = record.matcher
    if record.template:
        stem = Path(record.template.name).stem
        source = record.template.source
        if stem == record.template.name:  # --shared-prefix rearranges a built-in template, but is a factor of its own.
            source = in_one_layout(source)
        settings["template"] = template_names.name(stem, source)
    if not settings.get("shots"):
        for name in _FOLLOWERS["shots"]:
            settings.pop(name, None)
    return {name: _level(value) for name, value in settings.items() if value is not None and value is not False}


def _level(value: Any) -> Level:
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping) and "model" in value:
        return str(value["model"])
    return json.dumps(value, sort_keys=True)


def _level_order(level: Level) -> tuple[int, float]:
    if level is None or level == "none":
        return 0, 0
    if isinstance(level, str):
        return 2, 0
    return 1, level
