"""Loopback servers of Anthropic, Google and OpenRouter, each in its own format. They take `Server`'s settings.

A call's `body` is its translation into OpenAI's format, and its `wire` what really came.
"""

from dataclasses import replace
from typing import ClassVar

from tests.fake_openai import Error, Reply, Server, respond


def _text(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _parts(body):
    """A chat completion's text, finish reason and usage. Without a choice, there is no finish reason."""
    choice = (body["choices"] or [{"message": {}, "finish_reason": None}])[0]
    return choice["message"].get("content"), choice["finish_reason"], body["usage"]


class Anthropic(Server):
    """The Messages API."""

    prefix, key_variable = "anthropic:", "ANTHROPIC_API_KEY"
    STOPS: ClassVar = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}
    TYPES: ClassVar = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error"}
    region = "global"
    """The workspace's default. `us` costs 1.1 times as much."""

    def _charge(self, call, output, cached):
        super()._charge(call, output, cached)
        if self.region == "us":
            call.usd *= 1.1

    def _add_routes(self, router):
        router.add_post("/v1/messages", self._chat)

    def _asked(self, wire, request):
        system = [{"role": "system", "content": _text(wire["system"])}] if wire.get("system") else []
        turns = [{"role": each["role"], "content": each["content"]} for each in wire["messages"]]
        return {"model": wire["model"], "max_tokens": wire["max_tokens"], "messages": system + turns}

    def _respond(self, result):
        if isinstance(result, Error):
            kind = self.TYPES.get(result.status, "api_error" if result.status >= 500 else "invalid_request_error")
            whole = {"type": "error", "error": {"type": kind, "message": result.message}}
            return respond(replace(result, whole=result.whole or whole))
        text, finish, usage = _parts(result)
        cached, thinking = usage["prompt_tokens_details"]["cached_tokens"], usage["completion_tokens_details"]
        written = usage["prompt_tokens_details"]["cache_write_tokens"]
        blocks = [{"type": "thinking", "thinking": "Waivers?", "signature": "s"}] * bool(thinking["reasoning_tokens"])
        return respond(
            {
                "id": result["id"],
                "type": "message",
                "role": "assistant",
                "model": result["model"],
                "content": blocks + [{"type": "text", "text": text}] * bool(text),
                "stop_reason": self.STOPS.get(finish, None if finish == "error" else finish),
                "usage": {
                    "input_tokens": usage["prompt_tokens"] - cached - written,
                    "cache_read_input_tokens": cached,
                    "cache_creation_input_tokens": written,
                    "output_tokens": usage["completion_tokens"],
                    "output_tokens_details": {"thinking_tokens": thinking["reasoning_tokens"]},
                    "service_tier": "standard",
                    "inference_geo": self.region,
                },
            }
        )


class Google(Server):
    """The Gemini API. The finish reason `blocked` stands for a prompt that its filter stopped."""

    prefix, key_variable = "google:", "GEMINI_API_KEY"
    STOPS: ClassVar = {"stop": "STOP", "length": "MAX_TOKENS", "content_filter": "SAFETY", "error": "OTHER"}
    STATUS: ClassVar = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}

    def _add_routes(self, router):
        router.add_post("/v1beta/models/{model}:generateContent", self._chat)

    def _asked(self, wire, request):
        turns = [{"role": each["role"], "content": _text(each["parts"])} for each in wire["contents"]]
        if system := wire.get("systemInstruction"):
            turns.insert(0, {"role": "system", "content": _text(system["parts"])})
        output_limit = wire["generationConfig"]["maxOutputTokens"]
        return {"model": request.match_info["model"], "max_tokens": output_limit, "messages": turns}

    def _respond(self, result):
        if isinstance(result, Error):
            error = {"code": result.status, "message": result.message}
            error["status"] = self.STATUS.get(result.status, "UNAVAILABLE")
            if result.status == 401:
                error |= {"code": 400, "status": "INVALID_ARGUMENT", "details": [{"reason": "API_KEY_INVALID"}]}
            return respond(replace(result, status=error["code"], whole=result.whole or {"error": error}))
        text, finish, usage = _parts(result)
        thoughts = usage["completion_tokens_details"]["reasoning_tokens"]
        counts = {
            "promptTokenCount": usage["prompt_tokens"],
            "cachedContentTokenCount": usage["prompt_tokens_details"]["cached_tokens"],
            "candidatesTokenCount": usage["completion_tokens"] - thoughts,
            "thoughtsTokenCount": thoughts,
            "totalTokenCount": usage["total_tokens"],
        }
        body = {"modelVersion": result["model"], "usageMetadata": {name: n for name, n in counts.items() if n}}
        if finish == "blocked":
            body["promptFeedback"] = {"blockReason": "PROHIBITED_CONTENT"}
        elif finish:
            content = {"role": "model", "parts": [{"text": text}] * bool(text)}
            body["candidates"] = [{"content": content, "finishReason": self.STOPS[finish], **result.get("more", {})}]
        return respond(body)


class OpenRouter(Server):
    """States each reply's charge. With `own_key`, that is a fee, and the seller's charge is given apart."""

    prefix, key_variable, own_key = "openrouter:", "OPENROUTER_API_KEY", False

    def _completion(self, call, reply):
        body = super()._completion(call, reply)
        if usage := body.get("usage"):
            upstream = {"upstream_inference_cost": call.usd}
            usage |= {"cost": call.usd / 20 if self.own_key else call.usd, "is_byok": self.own_key}
            usage["cost_details"] = upstream
            call.usd *= 1.05 if self.own_key else 1
        return body

    def _respond(self, result):
        if isinstance(result, Error) and not result.whole:
            result = replace(result, whole={"error": {"code": result.status, "message": result.message}})
        return respond(result)


def thinking(tokens, answer):
    """An `answer` for a model that needs so many tokens: with fewer, a fragment comes back."""

    def reply(call):
        text = answer(call) if callable(answer) else answer
        if call.output_limit < tokens + 100:
            return Reply(
                "Waivers" if call.number % 2 else None, "length", tokens=tokens, reasoning=call.output_limit - 2
            )
        return Reply(text, reasoning=tokens)

    return reply
