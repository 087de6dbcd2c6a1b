"""Read a body of status 200 in the Chat Completions format."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

from lexeval.models.base import INTERRUPTED, Completion, Fault, TokenChance, Usage, outcome_of, stopped_at_limit
from lexeval.models.quoting import quoted
from lexeval.models.reasoning import has_reasoning

_MOST_TOKENS, _MOST_USD = 10**8, 10**6
_TICKS_A_DOLLAR = 10**10


def read_reply(body: Any) -> Completion:
    """The completion, or else the `Fault` of a reply that is missing or was broken off."""
    bill = read_bill(body)
    try:
        if not (choices := body["choices"]):
            raise Fault("the server answered with no choices.", "retry", True, bill=bill)
        message, finish = choices[0].get("message") or {}, choices[0].get("finish_reason")
        content = message.get("content") or ""
        text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        refusal = str(message.get("refusal") or "")
    except (KeyError, TypeError, AttributeError):
        raise Fault("the server answered with status 200, but not with a chat completion.", "retry", True) from None
    finish = quoted(finish) if isinstance(finish, str) else None
    if finish in INTERRUPTED:
        raise Fault(f"the server broke off its reply ({finish}).", "retry", True, bill=bill)
    native = choices[0].get("native_finish_reason")  # OpenRouter passes on the seller's own reason
    if isinstance(native, str) and stopped_at_limit(native):
        finish = quoted(native)
    text, model = (refusal or text).encode(errors="replace").decode(), quoted(str(body.get("model") or ""))
    outcome = "refused" if refusal else outcome_of(text, finish)
    return replace(bill, text=text, outcome=outcome, finish_reason=finish, model=model, logprobs=_chances(choices[0]))


def error_in(body: Any) -> Any:
    """The error that a body holds, at its top or in its choice."""
    return _at(body, "error") or _at(body, 0, "error") or _at(body, "choices", 0, "error")


def shows_reasoning(body: Any) -> bool:
    """Whether the model reasoned. Not every server counts the tokens of that."""
    message = _at(body, "choices", 0, "message")
    counted = _number(body, "usage", "completion_tokens_details", "reasoning_tokens") > 0
    written = _at(message, "reasoning_content") or _at(message, "reasoning")
    return counted or bool(written) or has_reasoning(str(_at(message, "content")))


def read_bill(body: Any) -> Completion:
    """A completion that holds only what the body says was used and charged."""
    usage, tier = _at(body, "usage"), _at(body, "service_tier")
    usd = max(_number(usage, "cost"), _number(usage, "cost", "total_cost"))
    if usd >= 0 and _at(usage, "is_byok"):  # with the user's own key at the seller, `cost` is only OpenRouter's fee
        usd += max(_number(usage, "cost_details", "upstream_inference_cost"), 0)
    if usd < 0:
        usd = _number(usage, "cost_in_usd_ticks") / _TICKS_A_DOLLAR
    tier = quoted(tier) if isinstance(tier, str) else None
    return believable(Completion("", usage=_usage(usage), usd=usd if usd >= 0 else None, tier=tier))


def believable(reply: Completion) -> Completion:
    """The reply, unless it reports a bill that no request can have."""
    if (reply.usage and reply.usage.input + reply.usage.output > _MOST_TOKENS) or (reply.usd or 0) > _MOST_USD:
        message = "the server reports an impossible number of tokens or dollars for one reply, so no cap can be kept."
        raise Fault(f"{message} Check --base-url, or have the server fixed.", "stop", True)
    return reply


def _usage(usage: Any) -> Usage | None:
    """None unless the report is whole, since a missing count must not pass for a free one."""

    def count(*path: str) -> int:
        return int(_number(usage, *path))

    prompt, answer = count("prompt_tokens"), count("completion_tokens")
    if prompt <= 0 or answer < 0:
        return None
    cached = min(max(count("prompt_tokens_details", "cached_tokens"), count("prompt_cache_hit_tokens"), 0), prompt)
    written = min(max(count("prompt_tokens_details", "cache_write_tokens"), 0), prompt - cached)
    reasoning = max(count("completion_tokens_details", "reasoning_tokens"), 0)
    # Some servers leave reasoning out of `completion_tokens`, and bill it all the same.
    output = max(answer + reasoning if reasoning > answer else answer, count("total_tokens") - prompt)
    return Usage(prompt, output, cached, reasoning or output - answer, written)


def _chances(choice: Any) -> tuple[TokenChance, ...] | None:
    with suppress(KeyError, TypeError, ValueError, AttributeError, OverflowError):
        tokens = []
        for each in choice["logprobs"]["content"]:
            top = {str(other["token"]): float(other["logprob"]) for other in each.get("top_logprobs") or ()}
            tokens.append(TokenChance(str(each["token"]), float(each["logprob"]), top))
        return tuple(tokens) or None
    return None


def _number(value: Any, *path: str) -> float:
    """-1 for anything but a number from 0, and a bound for one that is too large to count with."""
    value = _at(value, *path)
    return min(value, 10**18) if isinstance(value, int | float) and value >= 0 else -1


def _at(value: Any, *path: str | int) -> Any:
    with suppress(KeyError, IndexError, TypeError):
        for step in path:
            value = value[step]
        return value
    return None
