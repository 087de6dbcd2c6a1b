"""Whether a model name without a prefix may be sent to OpenAI, or to the server that OPENAI_BASE_URL names."""

from __future__ import annotations

import re
from difflib import get_close_matches
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from lexeval.models import prices, profiles

_OPENAI_FAMILY = re.compile(r"(gpt-\d(\.\d+)?o?|o\d|chatgpt)(-[\w.-]+)?")
_PREFIXES = {
    "anthropic": "anthropic",
    "claude": "anthropic",
    "azure": "azure",
    "azure-openai": "azure",
    "azure-ai": "azure",
    "google": "google",
    "google-gla": "google",
    "google-genai": "google",
    "gemini": "google",
    **dict.fromkeys(["aws", "bedrock", "bedrock-converse"], "bedrock"),
    **dict.fromkeys(["google-cloud", "google-vertex", "vertex", "vertex-ai"], "google-cloud"),
    "hf": "hf",
    "huggingface": "hf",
    "openai": "openai",
    "openrouter": "openrouter",
    "openai-decisions": "openai-decisions",
    "google-decisions": "google-decisions",
    "openrouter-decisions": "openrouter-decisions",
    "typesafe": "typesafe",
    "system-one": "system-one",
}
"""lexeval's prefix for each name that other tools give a provider."""
_MAKERS = ("anthropic", "google", "openai", "typesafe")
"""Gateways and vLLM write these before a slash, where they say who made a model and not who serves it."""
_OTHER_SERVICES = (
    *("cerebras", "fireworks", "fireworks-ai", "groq", "sagemaker", "together", "together-ai", "xai"),
    *("hosted-vllm", "litellm", "llama-cpp", "llamacpp", "lm-studio", "lmstudio", "ollama", "ollama-chat", "vllm"),
)
"""Services that lexeval reaches by `--base-url` alone."""


def is_openai_model(name: str) -> bool:
    """Whether this is known to be the name of a model that OpenAI serves, or of a fine-tune of one."""
    name = name.lower()
    if name.startswith("ft:"):
        name = name.split(":")[1]
    if ":" in name or "/" in name or "-oss" in name:
        return False
    return bool(_OPENAI_FAMILY.fullmatch(name)) or prices.is_sold_by(name, "openai")


@cache
def responses_only_models() -> frozenset[str]:
    """The models that OpenAI's SDK lists apart from its chat models. Reading the list avoids a slow import."""
    source = Path(str(distribution("openai").locate_file("openai/types/shared/all_models.py")))
    if not source.exists():
        return frozenset()  # the server's refusal of such a model is free, and is explained too
    return frozenset(re.findall(r'^ +"(.+)",$', source.read_text(), re.MULTILINE))


def objection_to(name: str, url: str, *, at_openai: bool) -> str:
    """Why a name with neither a prefix nor `--base-url` must not be sent to `url`, or "" if it may be."""
    if is_openai_model(name):
        return ""
    if at_openai:
        return (
            f"{name} is not known to be one of OpenAI's models, so nothing was sent. {_suggestion(name)} "
            f"If it is OpenAI's, write openai:{name}."
        )
    # OPENAI_BASE_URL is often set once and forgotten, so it does not overrule a provider that the name itself gives.
    if _provider_in(name) and profiles.seller_at(url) is None:
        return (
            f"{name} names another provider, so nothing was sent to OPENAI_BASE_URL. {_suggestion(name)} "
            f"If that server has a model of this name, write openai:{name}."
        )
    return ""


def _provider_in(name: str) -> tuple[str, str] | None:
    """The provider that a name such as `ollama:llama3.1` starts with, and the rest of the name."""
    parts = re.fullmatch(r"([^:/]+)([:/])(.+)", name)
    if not parts:
        return None
    written, separator, rest = parts.groups()
    close = get_close_matches(written.lower().replace("_", "-"), [*_PREFIXES, *_OTHER_SERVICES], n=1, cutoff=0.8)
    if not close or (separator == "/" and close[0] in _MAKERS):
        return None
    return close[0], rest


def _suggestion(name: str) -> str:
    """A sentence with the nearest name that says where the model is."""
    if named := _provider_in(name):
        provider, model = named
        if provider in _PREFIXES:
            return f"Did you mean {_PREFIXES[provider]}:{model}?"
        if provider.startswith("ollama"):
            return f"For Ollama, name the model {model} and add --base-url http://localhost:11434/v1."
        return f"For {provider}, name the model {model} and add --base-url with its OpenAI-compatible address."
    model = name.rpartition("/")[2]
    maker = profiles.maker_of(name)
    if maker in ("anthropic", "google") and "gemma" not in model:
        return f"Did you mean {maker}:{model}?"
    if is_openai_model(model):
        return f"Did you mean openai:{model} or openrouter:{name}?"
    if "/" in name:
        return f"Did you mean openrouter:{name} or hf:{name}? For another server, add --base-url."
    return "Add its provider's prefix (anthropic:, google:, openrouter:, azure: or hf:), or its server's --base-url."
