"""What an error response means. Its status, `code`, `type` and `param` decide; its words only where those do not."""

from __future__ import annotations

import json
import math
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from lexeval.models.base import Completion, Fault, Usage
from lexeval.models.quoting import quoted

_TOO_LONG = {"context_length_exceeded", "string_above_max_length", "exceed_context_size_error"}
_FILTERED = {"content_filter", "content_policy_violation", "invalid_prompt"}
_NO_CREDIT = {"insufficient_quota", "billing_hard_limit_reached", "billing_not_active"}
_OUT_OF_RANGE = {"invalid_value", "integer_above_max_value", "integer_below_min_value", "decimal_above_max_value"}
_WORDS = {
    "too long": r"maximum context length|prompt is too long|exceeds? (the )?(available )?context (size|limit|window)"
    r"|longer than the (maximum model|model's context) length|input token count.* exceeds the maximum",
    "output limit reached": r"output limit was reached",
    "output limit below thinking": r"greater than\W+thinking\.budget_tokens",
    "flagged": r"flagged|moderation",
    "out of range": r"range|too large|less than|greater than|between|at most|maximum",
    "api version": r"api.versions?\b",
}
_CONTEXT_SIZE = re.compile(
    r"context (?:length|size)(?: is| of)?(?: only)? \(?(\d{1,9})|maximum model length of (\d{1,9})"
    r"|limit of (\d{1,9}) tokens|> (\d{1,9})|tokens allowed \(?(\d{1,9})"
)
_PROMPT_SIZE = re.compile(
    r"(?:resulted in|too long:|context limit:|token count|\(length) \(?(\d{1,9})"
    r"|(?:request|input) \((\d{1,9}) tokens\)"
    r"|(?<!at least )\b(\d{1,9}) (?:in the messages|in your prompt|input tokens|of text input)"
)
"""As llama.cpp, vLLM, SGLang, OpenAI, OpenRouter, Anthropic and Gemini word them. "At least" gives no real count."""
_SPELLINGS = {
    "reasoning_effort": r"reasoning|effort|thinking",
    "response_format": r"response_format|schema",
    "logprobs": r"logprobs",
}
FLAGS = {
    "max_tokens": "--max-output",
    "max_completion_tokens": "--max-output",
    "reasoning_effort": "--reasoning-effort",
    "response_format": "--structured",
    "temperature": "--temperature",
    "model": "--model",
}


@dataclass(frozen=True, slots=True)
class Refusal:
    """An error response. `wait` is the pause that it asks for."""

    status: int
    code: str
    type: str
    param: str
    message: str
    wait: float | None = None
    context_size: int | None = None
    prompt_size: int | None = None
    """The tokens that the server's context holds and that the prompt has, if the response states them."""

    @staticmethod
    def of(status: int, body: Any, wait: float | None = None) -> Refusal:
        """From a body with or without its `error` wrapper, or the list that Gemini puts around it."""
        body = body[0] if isinstance(body, list) and body else body
        error = body.get("error", body) if isinstance(body, dict) else body
        fields = error if isinstance(error, dict) else {"message": error}
        code, kind, param, message = (str(fields.get(name) or "") for name in ("code", "type", "param", "message"))
        message = message or str(fields.get("detail") or "")  # as FastAPI words a field that it rejects
        details = json.dumps([fields.get("details"), fields.get("metadata")])
        if wait is None and (delay := re.search(r'"retryDelay": "(\d{1,9}(\.\d+)?)s"', details)):
            wait = float(delay[1])
        if status == 403 and re.search(r'"(flagged_input|reasons)":', details):
            kind = "content_filter"
        if "API_KEY_INVALID" in details:
            status = 401
        context_size = _size(fields.get("n_ctx"), _CONTEXT_SIZE, message)
        prompt_size = _size(fields.get("n_prompt_tokens"), _PROMPT_SIZE, message)
        return Refusal(status, code, kind, param, message, wait, context_size, prompt_size)

    @property
    def of_the_request(self) -> bool:
        """Whether the server found fault with what was sent."""
        return self.status in (400, 422)

    @property
    def limited(self) -> bool:
        """Whether it is a rate limit. Groq's is a 413."""
        return self.status == 429 or "rate_limit_exceeded" in (self.code, self.type)

    @property
    def out_of_range(self) -> bool:
        """Whether a parameter is taken, but not at that value."""
        return self.code in _OUT_OF_RANGE or (not self.param and self._says("out of range"))

    def completion(self) -> Completion | None:
        """What became of this one example, if the refusal is about it alone. Without a usage, it may be billed."""
        names = {self.code, self.type}
        if self.limited:
            return None
        too_long = Completion("", "too_long", Usage(), stated_context=self.context_size, stated_prompt=self.prompt_size)
        if self.status == 413 or names & _TOO_LONG or self.param in ("input_tokens", "input_text"):
            return too_long
        if names & _FILTERED or (self.status == 403 and self._says("flagged")):
            return Completion("", "filtered", Usage() if self.status == 403 else None)  # Azure bills its 400
        if self.of_the_request and self._says("too long"):
            return too_long
        if self.of_the_request and (self._says("output limit reached") or self._says("output limit below thinking")):
            return Completion("", "blank", None if self._says("output limit reached") else Usage(), "length")
        return None

    def culprit(self, suspects: Iterable[str]) -> str:
        """The parameter that is refused: as `param` has it, or else the first of these that the message names."""
        if self.of_the_request and self.param.endswith(".prompt_cache_breakpoint"):  # it is inside a message
            return "prompt_cache_breakpoint"
        if not self.of_the_request or self.param:
            return self.param.partition(".")[0] if self.of_the_request else ""
        matches = {
            name: re.search(_SPELLINGS.get(name, rf"\b{re.escape(name)}\b"), self.message, re.I) for name in suspects
        }
        return min(((hit.start(), name) for name, hit in matches.items() if hit), default=(0, ""))[1]

    def fault(self, model: str, key_advice: str, culprit: str = "") -> Fault:
        """What to do about it."""
        explanation = self._said()
        if self.status == 402 or {self.code, self.type} & _NO_CREDIT:
            return Fault(
                f"the account's quota is used up ({explanation}). Add credit, or raise its billing limit.", "stop"
            )
        if self.status in (401, 403):
            return Fault(f"the server refuses access to {model} ({explanation}). {key_advice}", "stop")
        if self.status in (404, 405) or self.code == "model_not_found" or 300 <= self.status < 400:
            return Fault(f"the server has no model {model!r} ({explanation}). Check --model and --base-url.", "stop")
        if self.limited:
            fix = "Lower --context or --max-output" if self.status == 413 else "Set --rpm or --tpm"
            message = f"the server answered {explanation}. {fix} to fit the account's limit."
            return Fault(message, "retry", retry_after=self.wait, limited=True)
        if self.status in (408, 409) or self.status >= 500:
            late = self.status in (408, 504, 524)
            # A gateway's error says nothing of what the model behind it went on to do.
            billed = late or self.status in (502, 520)
            return Fault(f"the server answered {explanation}.", "retry", billed, self.wait, late=late)
        if culprit:
            fix = f"Change or drop {FLAGS.get(culprit, f'--param {quoted(culprit)}')}."
            return Fault(f"the server rejects {quoted(culprit)} ({explanation}). {fix}", "stop")
        if self._says("api version"):
            return Fault(f"the server rejects the API version ({explanation}). Change or drop --api-version.", "stop")
        return Fault(f"the server rejected the request ({explanation}).", "skip")

    def _says(self, what: str) -> bool:
        return bool(re.search(_WORDS[what], self.message, re.IGNORECASE))

    def _said(self) -> str:
        code = "" if self.code in ("", str(self.status)) else f" {quoted(self.code)}"
        return f"HTTP {self.status}{code}" + (f": {quoted(self.message)}" if self.message.strip() else "")


def _size(field: object, pattern: re.Pattern[str], message: str) -> int | None:
    """A number of tokens from a field of the response, or else from its message."""
    if isinstance(field, int) and 0 < field < 10**9:
        return field
    if match := pattern.search(re.sub(r"(?<=\d),(?=\d{3})", "", message)):
        return int(match[match.lastindex or 0]) or None
    return None


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds to wait, from `Retry-After` as seconds or a date, or OpenAI's `retry-after-ms`."""
    for name, scale in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) / scale):
                return seconds
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return None
