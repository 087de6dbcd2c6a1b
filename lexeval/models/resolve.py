"""From what a user calls a model to the model and its price."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from lexeval.errors import InputError, LexevalWarning, PriceError
from lexeval.models import prices
from lexeval.models.access import AccessOptions
from lexeval.models.adapter import ModelAdapter, UserModel
from lexeval.models.api import ApiModel
from lexeval.models.base import Model
from lexeval.models.batch_api import BatchApi
from lexeval.models.decision_api import DecisionApi
from lexeval.models.function import FunctionModel
from lexeval.models.providers import anthropic, azure, bedrock, google, google_cloud, openai, openrouter
from lexeval.models.providers.anthropic_batch import AnthropicBatchApi
from lexeval.models.providers.decisions import DECISION_APIS
from lexeval.models.providers.google_batch import GoogleBatchApi
from lexeval.models.providers.openai_batch import OpenAIBatchApi

BASELINE_PREFIX = "baseline:"
_DECISIONS = "-decisions"
"""What a chat provider's prefix ends in to name its decision API."""
ModelLike = str | Model | Callable[[str], Any]
PROVIDERS: dict[str, Callable[..., ApiModel]] = {
    "openai": openai.OpenAIModel,
    "anthropic": anthropic.ClaudeModel,
    "google": google.GeminiModel,
    "openrouter": openrouter.OpenRouterModel,
    "azure": azure.AzureModel,
    "bedrock": bedrock.BedrockModel,
    "google-cloud": google_cloud.vertex_model,
    **{api.PREFIX: api for api in DECISION_APIS},
}
"""By the prefix of a model's name. A name with none of these uses OpenAI's API, where `routing` allows that."""
BATCH_APIS: dict[type, Callable[[Any, int], BatchApi[Any]]] = {
    openai.OpenAIModel: OpenAIBatchApi,
    azure.AzureModel: OpenAIBatchApi,
    anthropic.ClaudeModel: AnthropicBatchApi,
    google.GeminiModel: GoogleBatchApi,
}
"""By a model's exact class, because a cloud or gateway that has a provider's format does not have its batches."""


def current_models() -> list[str]:
    """What `estimate` prices when no model is named: a cheap and a strong model of each of three providers."""
    return [
        *("gpt-6-luna", "gpt-6.2-sol"),
        *("anthropic:claude-haiku-5-5", "anthropic:claude-sonnet-5-6"),
        *("google:gemini-3.5-flash-lite", "google:gemini-3.8-flash"),
    ]


def current_decision_models() -> list[str]:
    """What `estimate` adds to those for a classification task."""
    return ["openai-decisions:gpt-6-luna", "typesafe:jev-latest"]


def is_local(model: ModelLike) -> bool:
    """Whether this names a model that runs in process."""
    return isinstance(model, str) and (model == "local" or model.startswith("hf:"))


def is_baseline(model: object) -> bool:
    """Whether this names a baseline, such as `baseline:svm`."""
    return isinstance(model, str) and model.strip().startswith(BASELINE_PREFIX)


def is_decision_api(model: ModelLike) -> bool:
    """Whether this names a model of a decision API."""
    return any(_provider(model) == api.PREFIX for api in DECISION_APIS)


def same_server(one: ModelLike, other: ModelLike) -> bool:
    """Whether both are API models at one address, as a provider's chat models and its decision models are."""
    first, second = _provider(one), _provider(other)
    if first is None or second is None:
        return False
    return first.removesuffix(_DECISIONS) == second.removesuffix(_DECISIONS)


def same_provider(one: ModelLike, other: ModelLike) -> bool:
    """Whether both are models of one API of one provider."""
    return _provider(one) is not None and _provider(one) == _provider(other)


def has_batches(model: ModelLike) -> bool:
    """Whether this names a model whose provider has a batch API."""
    provider = _provider(model)
    return provider is not None and PROVIDERS[provider] in BATCH_APIS


def access_for(model: ModelLike, main: ModelLike, access: AccessOptions) -> AccessOptions:
    """How a grader or a reader is reached, where `access` is for `main`. Another provider gets none of its server."""
    if _provider(model) and (same_provider(model, main) or not _provider(main)):
        return access
    if same_server(model, main):
        return access.updated(param=None)  # the two APIs take different fields
    away = access.updated(base_url=None, api_key_env=None, api_version=None, param=None)
    if _provider(model):
        return away
    return away.updated(rpm=None, tpm=None, batch=False, wait=False)


def destination(model: ModelLike, access: AccessOptions) -> tuple[str, str] | None:
    """The variable whose key is sent ("" for none) and the host that gets it; None for a model in this process."""
    reached = _api_model(model, access) if isinstance(model, str) and _provider(model) else model
    return (reached.key_variable, reached.address.host) if isinstance(reached, ApiModel) else None


def resolve(model: ModelLike, access: AccessOptions) -> tuple[ModelAdapter, prices.Price]:
    """The model and its price. Nothing is loaded or sent."""
    if is_baseline(model):
        raise InputError(
            f"{model} only chooses among the labels of a classification task, and cannot write text. Name a language "
            "model here."
        )
    if isinstance(model, str) and is_local(model):
        return _local(model, access), prices.FREE
    price = None if access.price is None else prices.given(access.price, batch=access.batch)
    if isinstance(model, str):
        model = _api_model(model, access, needs_key=not (price and price.is_free))
    if isinstance(model, DecisionApi):
        access.refuse("batch", why=f"{model.name} has no batch API")
    if access.batch and type(model) not in BATCH_APIS:
        raise InputError(
            "--batch needs an API model of OpenAI, Azure, Anthropic or the Gemini API, "
            "or a server with OpenAI's Batch API. Drop it."
        )
    if isinstance(model, ApiModel):
        return model, _priced(model, price, batch=access.batch)
    return _adapt(model), price or prices.UNPRICED


def _adapt(model: object) -> ModelAdapter:
    if isinstance(model, ModelAdapter):
        return model
    if isinstance(model, Model):
        return UserModel(model)
    if callable(model):
        return FunctionModel(model)
    raise InputError(f"a model is a name, a Model or a str -> str function, not a {type(model).__name__}.")


def _provider(model: ModelLike) -> str | None:
    if not isinstance(model, str) or is_local(model) or is_baseline(model):
        return None
    prefix, colon, _ = model.strip().partition(":")
    return prefix if colon and prefix in PROVIDERS else "openai"


def _api_model(given: str, access: AccessOptions, *, needs_key: bool = True) -> ApiModel:
    provider = _provider(given) or "openai"
    if not (name := given.strip().removeprefix(f"{provider}:").strip()):
        raise InputError("--model is empty. Give an API model's name, local, or hf:REPO_OR_FOLDER.")
    model = PROVIDERS[provider](
        name,
        base_url=access.base_url,
        api_key_env=access.api_key_env,
        api_version=access.api_version,
        param=access.fields,
        timeout=access.timeout,
        needs_key=needs_key,
    )
    if isinstance(model, openai.OpenAIModel) and name == given.strip() and not access.base_url:
        model.objection = model.objection_to_default()
    return model


def _priced(model: ApiModel, given: prices.Price | None, *, batch: bool) -> prices.Price:
    """Find the model's price, and warn of anything that the user should know before paying it."""
    retirement = "" if given and given.is_free else model.retirement()
    if retirement:
        warnings.warn(retirement, LexevalWarning, stacklevel=1)
    try:
        price = given or model.list_price(batch=batch)
    except PriceError as error:
        raise PriceError(f"{error} {model.objection}".strip()) from None
    if model.may_write_cache and price.input and not price.cache_write:
        price = replace(price, cache_write=prices.CACHE_WRITE_RATE * price.input)
    if model.bounded is False and not price.is_free:
        warnings.warn(
            f"{model.name} bills reasoning past --max-output, so it may exceed the estimate. "
            "Few requests are sent at first, "
            "and twice the longest reply so far is reserved for each. A reply that is far longer than any before it "
            "can pass the budget.",
            LexevalWarning,
            stacklevel=1,
        )
    return price


def _local(name: str, access: AccessOptions) -> ModelAdapter:
    fix = "Drop it, or name the server's model with --model."
    access.refuse("base_url", "api_key_env", "param", "batch", "rpm", "tpm", why=f"{name} runs in process", fix=fix)
    from lexeval.models.local import DEFAULT_MODEL, LocalModel

    return LocalModel(DEFAULT_MODEL if name == "local" else name.removeprefix("hf:"), ranks=not access.generate)
