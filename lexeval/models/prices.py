"""What tokens cost: as the user states it, or as genai-prices knows it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any

from lexeval.errors import PriceError
from lexeval.models.base import Usage

BATCH_DISCOUNT = 0.5
CACHE_WRITE_RATE = 1.25
"""Times the input price, which is what OpenAI and Anthropic charge for a token written to the prompt cache."""
DEAREST_TIER = 2.5
"""Times the standard price, for a faster tier of a model whose price there is not listed."""
_RATES = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")
_OTHER_FEES = ("requests_kcount", "output_reasoning_mtok")


@dataclass(frozen=True, slots=True)
class Price:
    """US dollars per million tokens. `tiers` holds the prices for prompts past so many tokens."""

    input: float
    output: float
    cached: float | None = None
    cache_write: float | None = None
    origin: str = "given"
    tiers: tuple[tuple[int, Price], ...] = ()

    @property
    def is_free(self) -> bool:
        return not (self.input or self.output or self.cached or self.cache_write or self.tiers)

    def cost(self, usage: Usage) -> float:
        """The bill for one reply."""
        rate = next((price for start, price in reversed(self.tiers) if usage.input > start), self)
        return (
            (usage.input - usage.cached - usage.cache_write) * rate.input
            + usage.cached * (rate.input if rate.cached is None else rate.cached)
            + usage.cache_write * (rate.cache_write or CACHE_WRITE_RATE * rate.input)
            + usage.output * rate.output
        ) / 1e6

    def most(self, prompt: int, answer: int) -> float:
        """The most that a prompt and an answer of so many tokens can cost. Cache writes count if they have a price."""
        ways = [Usage(prompt, answer), Usage(prompt, answer, cached=prompt)]
        if self.cache_write:
            ways.append(Usage(prompt, answer, cache_write=prompt))
        return max(map(self.cost, ways))

    def times(self, rate: float, why: str) -> Price:
        """Every price, so many times as high."""
        cached, written = (each and each * rate for each in (self.cached, self.cache_write))
        tiers = tuple((start, price.times(rate, why)) for start, price in self.tiers)
        return Price(self.input * rate, self.output * rate, cached, written, f"{self.origin}, {why}", tiers)


FREE = Price(0, 0, origin="runs on this machine")
UNPRICED = Price(0, 0, origin="unknown for a function that has no price")
"""For a user's function or object. Nothing counts against the budget, but it may call a paid service."""


def dollars(usd: float) -> str:
    """A sum as people read it, with enough places that a small one is not shown as nothing."""
    usd = max(0, round(usd, 12))  # a sum that is reserved and then released leaves a rounding error
    places = 2 if usd == 0 or usd >= 1 else min(2 - math.floor(math.log10(usd)), 8)
    whole, _, fraction = f"{usd:,.{places}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def suggested_budget(usd: float) -> str:
    """A round `--budget` that is not below this sum."""
    places = 2 if usd >= 0.1 or usd <= 0 else 1 - math.floor(math.log10(usd))
    return f"{math.ceil(round(usd * 10**places, 9)) / 10**places:.{places}f}"


def given(price: str | Sequence[float] | Price, *, batch: bool = False) -> Price:
    """A list price from `IN,OUT` or `IN,OUT,CACHED`; a batch gets its discount on it."""
    rates: list[float] = []
    with suppress(ValueError, TypeError):
        if isinstance(price, Price):
            rates = [rate for rate in (price.input, price.output, price.cached) if rate is not None]
        else:
            rates = [float(rate) for rate in (price.replace("$", "").split(",") if isinstance(price, str) else price)]
    if len(rates) not in (2, 3) or not all(0 <= rate < math.inf for rate in rates):
        raise PriceError(
            f"cannot read the price {price!r}. Give --price IN,OUT in US dollars per million tokens, such as "
            "0.15,0.60; a third figure is for cached input."
        )
    if isinstance(price, Price):
        return price.times(BATCH_DISCOUNT, "halved for a batch") if batch else price
    first, second, *cached = (rate * (BATCH_DISCOUNT if batch else 1) for rate in rates)
    return Price(first, second, cached[0] if cached else None, origin="given, halved for a batch" if batch else "given")


def look_up(model: str, *, provider: str | None = None, batch: bool = False, input_only: bool = False) -> Price:
    """A model's price at that seller. If it varies over the day, this is the highest.

    A listing with no price for output is incomplete, unless the model is known to charge for `input_only`.
    """
    import genai_prices

    for seller, info in _listings(model, provider):
        now, context = datetime.now(UTC), {"processing": "batch"} if batch else {}
        day: list[Any] = [info.get_prices(now.replace(hour=hour), context) for hour in range(24)]
        if any(vars(day[0]).get(fee) for fee in _OTHER_FEES):
            raise PriceError(f"{model} has fees beside its tokens. Give a --price IN,OUT high enough to cover them.")
        origin = f"genai-prices {genai_prices.__version__}: {seller.id}, {info.id}{', batch' * batch}"
        prices = [_convert(each, origin) for each in day if each.input_mtok and (input_only or each.output_mtok)]
        if prices:
            return max(prices, key=lambda price: price.most(1, 1))
    raise PriceError(
        f"no price is known for the model {model!r}. Check its name, or give --price IN,OUT in US dollars per million "
        "tokens (0,0 for a server of your own)."
    )


def is_sold_by(model: str, provider: str) -> bool:
    """Whether that seller's own price list has the model."""
    return any(seller.id == provider for seller, _ in _listings(model, provider))


def window_of(model: str, provider: str | None) -> int | None:
    """The tokens that a model's context holds, if they are listed."""
    listed = [*_listings(model, provider), *_listings(model.rpartition("/")[2], None)]
    return next((info.context_window for _, info in listed if info.context_window), None)


def tier_rate(model: str, tier: str, usage: Usage) -> float:
    """How many times the standard price a reply costs in this service tier."""
    if pair := _tier_prices(model, tier):
        return pair[1].cost(usage) / standard if (standard := pair[0].cost(usage)) else 1.0
    return DEAREST_TIER if tier in ("priority", "fast") else 1.0


@cache
def _tier_prices(model: str, tier: str) -> tuple[Price, Price] | None:
    now = datetime.now(UTC)
    for _, info in _listings(model, None):
        if any(tier in variant.when.values() for variant in info.price_variants or ()):
            listed = info.get_prices(now, {"service_tier": tier, "speed": tier})
            return _convert(info.get_prices(now), ""), _convert(listed, "")
    return None


def _listings(model: str, provider: str | None) -> Iterator[tuple[Any, Any]]:
    from genai_prices.data_snapshot import get_snapshot

    # The maker's price stands in at a gateway, and at OpenAI's address, where an estimate that names no server points.
    # It never does at another known seller, who has prices of its own.
    for seller in (provider, None) if provider in ("openai", "azure") else (provider,):
        with suppress(LookupError):
            yield get_snapshot().find_provider_model(model, None, seller, None)


def _convert(listed: Any, origin: str) -> Price:
    rates = [getattr(listed, name) for name in _RATES]
    starts = sorted({tier.start for rate in rates for tier in getattr(rate, "tiers", ())})

    def past(start: int, tiers: tuple[tuple[int, Price], ...] = ()) -> Price:
        first, second, cached, written = (_rate(rate, start) for rate in rates)
        return Price(first or 0, second or 0, cached, written, origin, tiers)

    return past(-1, tuple((start, past(start)) for start in starts))


def _rate(rate: Any, start: int) -> float | None:
    if hasattr(rate, "tiers"):
        rate = next((tier.price for tier in reversed(rate.tiers) if tier.start <= start), rate.base)
    return None if rate is None else float(rate)
