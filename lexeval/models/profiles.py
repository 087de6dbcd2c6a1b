"""What kept libraries know of a model: its maker from genai-prices, and what it accepts from pydantic-ai."""

from __future__ import annotations

import json
import pkgutil
import re
from contextlib import suppress
from datetime import date
from functools import cache
from importlib.metadata import version
from typing import Any

from lexeval._support.files import append_journal, read_journal
from lexeval._support.home import home
from lexeval.errors import LexevalError

EFFORTS = ("none", "minimal", "low", "medium", "high")
SOURCES = {
    "anthropic": "pydantic_ai.providers.anthropic:AnthropicProvider.model_profile",
    "deepseek": "pydantic_ai.providers.deepseek:DeepSeekProvider.model_profile",
    "google": "pydantic_ai.providers.google:GoogleProvider.model_profile",
    "openai": "pydantic_ai.providers.openai:OpenAIProvider.model_profile",
    "x-ai": "pydantic_ai.profiles.grok:grok_model_profile",
}
"""Where each maker's profiles are, by its name in genai-prices."""
Profile = dict[str, Any]


@cache
def seller_at(url: str) -> str | None:
    """Who sells models at this address, if it is a known one."""
    return _find(None, url)


@cache
def maker_of(model: str) -> str | None:
    """Who makes the model of this name, which may have a prefix such as `openai/`."""
    return _find(model.rpartition("/")[2], None)


def profile_of(source: str, model: str) -> Profile:
    """The plain values of a model's profile. They are saved, since pydantic-ai takes seconds to import."""
    path, name = home() / "profiles.jsonl", f"{version('pydantic-ai-slim')} {version('openai')} {source} {model}"
    with suppress(LexevalError):
        if saved := next((line[name] for line in read_journal(path) if name in line), None):
            return dict(saved)
    fields = dict(pkgutil.resolve_name(source)(model) or {})
    fields["deprecation"] = fields.get("deprecation") and vars(fields["deprecation"])
    if source == SOURCES["openai"] and not fields["deprecation"]:
        fields["deprecation"] = {"retirement_date": _shutdown(model)}
    profile: Profile = json.loads(json.dumps(fields, default=_plain))
    with suppress(LexevalError, OSError):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        append_journal(path, {name: profile})
    return profile


def efforts_of(profile: Profile) -> list[str]:
    """The efforts to try for a model that reasons unless told otherwise, least first."""
    named = ("openai_reasoning_efforts", "grok_reasoning_efforts", "google_thinking_levels")
    if listed := [effort.lower() for name in named for effort in profile.get(name) or ()]:
        return [effort for effort in EFFORTS if effort in listed]
    if profile.get("thinking_always_enabled"):
        return list(EFFORTS[EFFORTS.index(profile.get("openrouter_lowest_reasoning_effort", "low")) : 3])
    return list(EFFORTS[:3]) if profile.get("thinking_enabled_by_default") else []


def retirement(model: str, profile: Profile) -> tuple[str, bool]:
    """A sentence if the provider has retired the model or will, and whether requests for it fail by now."""
    notice = profile.get("deprecation") or {}
    if not (day := notice.get("retirement_date")):
        return "", False
    past = day <= date.today().isoformat()
    sentence = f"{model} {'was' if past else 'will be'} retired on {day}"
    if past and notice.get("rerouted_to"):
        return f"{sentence}, and {notice['rerouted_to']} answers under its name.", False
    instead = f" Its provider recommends {notice['replacement']}." if notice.get("replacement") else ""
    return f"{sentence}.{instead} `lexeval estimate TASK` lists current models.", past


def _shutdown(model: str) -> str | None:
    """OpenAI's SDK documents the day on which an alias such as gpt-4o goes, where the profiles have only snapshots."""
    text = pkgutil.get_data("openai", "types/chat/completion_create_params.py") or b""
    notice_pattern = rf'"{re.escape(model)}"[^:]*: Announced shutdown date: (\d{{4}}-\d\d-\d\d)'
    match = re.search(notice_pattern, " ".join(text.decode().split()))
    return match[1] if match else None


def _find(model: str | None, url: str | None) -> str | None:
    from genai_prices.data_snapshot import get_snapshot

    with suppress(LookupError):
        return get_snapshot().find_provider(model, None, url).id
    return None


def _plain(value: object) -> object:
    if isinstance(value, frozenset | set):
        return sorted(each for each in value if isinstance(each, str))
    return value.isoformat() if isinstance(value, date) else None
