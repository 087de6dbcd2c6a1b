"""The names that runs and a study's arms have in tables."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lexeval._support.local_paths import without_folders


def run_name(model: Any, traits: Mapping[str, Any]) -> str:
    """Name a run after its model and the options that set it apart.

    >>> run_name("gpt-6-luna", {"shots": 2, "cot": True, "max_output": 50})
    'gpt-6-luna, 2-shot, cot, max output 50'
    """
    parts = [model_name(model)]
    for name, value in traits.items():
        description = _describe(name, value)
        if description:
            parts.append(description)
    return ", ".join(map(without_folders, parts))


def model_name(model: Any) -> str:
    """Return a model's name as it was typed, or the name of the function or object."""
    if isinstance(model, str):
        return model
    return str(getattr(model, "name", getattr(model, "__name__", "function")))


def _describe(name: str, value: Any) -> str:
    """Describe one option in a few words. An option that is off, or is an address or a price, has no description."""
    if name == "shots":
        return f"{value}-shot"
    if name == "train_rows":
        return f"{value} labels"
    if name == "escalate_to":
        return f"then {model_name(value)}"
    if name == "escalate_below":
        return f"below {value}"
    if name == "template":
        return Path(value).stem
    if name == "solver":
        return type(value).__name__.lower()
    if name in ("demos", "context_from", "setting"):
        return str(value)
    if name == "system":
        words = str(value).split()
        if len(words) == 1:
            return f"system {Path(value).stem}"
        return f"system {' '.join(words[:4])}"
    if isinstance(value, bool):
        return name.replace("_", "-") if value else ""
    if isinstance(value, str | int | float) and not name.endswith(("_url", "_env", "price")):
        return f"{name.replace('_', ' ')} {value}"
    return ""
