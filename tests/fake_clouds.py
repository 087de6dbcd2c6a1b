"""Loopback servers of Amazon Bedrock and Vertex AI, each in its own format. They take `Server`'s settings."""

from dataclasses import replace
from typing import ClassVar

from tests.fake_openai import Error, Server, respond
from tests.fake_providers import Anthropic, Google


class Bedrock(Server):
    """The Converse API."""

    STOPS: ClassVar = {"stop": "end_turn", "length": "max_tokens", "content_filter": "guardrail_intervened"}
    TYPES: ClassVar = {400: "ValidationException", 403: "AccessDeniedException", 429: "ThrottlingException"}

    def _add_routes(self, router):
        router.add_post("/model/{model}/converse", self._chat)

    def _asked(self, wire, request):
        turns = list(wire["messages"])
        if wire.get("system"):
            turns.insert(0, {"role": "system", "content": wire["system"]})
        messages = [
            {"role": turn["role"], "content": "".join(part.get("text", "") for part in turn["content"])}
            for turn in turns
        ]
        output_limit = wire["inferenceConfig"]["maxTokens"]
        return {"model": request.match_info["model"], "max_tokens": output_limit, "messages": messages}

    def _respond(self, result):
        if isinstance(result, Error):
            headers = {"x-amzn-ErrorType": self.TYPES.get(result.status, "ServiceUnavailableException")}
            return respond(replace(result, whole={"message": result.message}, headers=headers))
        choice, usage = result["choices"][0], result["usage"]
        cached = usage["prompt_tokens_details"]["cached_tokens"]
        return respond(
            {
                "output": {"message": {"role": "assistant", "content": [{"text": choice["message"]["content"] or ""}]}},
                "stopReason": self.STOPS[choice["finish_reason"]],
                "usage": {
                    "inputTokens": usage["prompt_tokens"] - cached,
                    "cacheReadInputTokens": cached,
                    "outputTokens": usage["completion_tokens"],
                    "totalTokens": usage["total_tokens"],
                },
            }
        )


class VertexGemini(Google):
    def _add_routes(self, router):
        path = "/v1beta1/projects/{project}/locations/{location}/publishers/google/models/{model}:generateContent"
        router.add_post(path, self._chat)


class VertexClaude(Anthropic):
    def _add_routes(self, router):
        path = "/v1/projects/{project}/locations/{location}/publishers/anthropic/models/{model}:rawPredict"
        router.add_post(path, self._chat)

    def _asked(self, wire, request):
        return super()._asked({**wire, "model": request.match_info["model"]}, request)
