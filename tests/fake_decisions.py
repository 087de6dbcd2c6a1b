"""A loopback server with the decision APIs of OpenAI, Google, OpenRouter and TypeSafe. It keeps its own bill."""

import math
from dataclasses import dataclass

from tests.fake_openai import Call, Error, Server, count_tokens, respond

MODELS = {
    "openai-decisions:gpt-6-luna": ("OPENAI_API_KEY", 0.1),
    "google-decisions:gemini-decision-2": ("GOOGLE_API_KEY", 0.1),
    "openrouter-decisions:typesafe/jev-1.16": ("OPENROUTER_API_KEY", 0.042),
    "typesafe:jev-latest": ("TYPESAFE_API_KEY", 0.042),
    "system-one:jev-1.14.0": ("SYSTEM_ONE_API_KEY", 0.042),
}
"""A model of each provider, with the variable for its key and its list price for a million input tokens."""


@dataclass
class Question:
    """A question in any of the formats. `choices` maps names to descriptions, and is empty for a yes/no question."""

    instructions: str
    choices: dict

    @property
    def text(self):
        return "\n".join([self.instructions, *(f"{name} {about or ''}" for name, about in self.choices.items())])


def first_choice(text, question):
    """Give the first choice 0.9, and answer no to a yes/no question."""
    return {next(iter(question.choices)): 0.9} if question.choices else 0.1


class DecisionServer(Server):
    """Bills the text once, each question, and `overhead` tokens, at the first figure of `price`. Output is free.

    `decide(text, question)` returns the probability of yes, or those of some choices (the others share the rest), or
    None to refuse. `fault` is a function from a `Call` to an `Error` or None. A call's `prompt` is its text, and
    `body["questions"]` has its questions. Chat requests are answered too, as by `Server`.
    """

    def __init__(self, decide=first_choice, *, price=(0.1, 0.0), **settings):
        super().__init__(price=price, **settings)
        self.decide = decide
        self.overhead = 260
        self.max_questions = 400
        self.max_choices = 255
        self.context = math.inf

    def _add_routes(self, router):
        super()._add_routes(router)
        for path in ("/v1/decisions", "/v1beta/decisions", "/v1/systemone"):
            router.add_post(path, self._decisions)

    async def _decisions(self, request):
        wire = await request.json()
        text = wire.get("state", wire.get("input"))
        questions = _questions(wire["questions"])
        body = {"model": wire["model"], "messages": [{"role": "user", "content": text}], "questions": questions}
        call = Call(body, len(self.calls), 0, path=request.path_qs, headers=dict(request.headers), wire=wire)
        self.calls.append(call)
        texts = [text, *(question.text for question in questions.values())]
        call.prompt_tokens = self.overhead + sum(count_tokens("gpt-4o", each) + 4 for each in texts)
        error = (self.fault and self.fault(call)) or self._past_a_limit(call, questions)
        if error:
            return respond(error)

        call.usd = call.prompt_tokens * self.price[0] / 1e6
        call.answered = True
        answers = {name: _answer(question, self.decide(text, question)) for name, question in questions.items()}
        if request.path == "/v1/decisions":
            return respond(self._openai_body(call, answers))
        if request.path == "/v1beta/decisions":
            return respond({"answers": answers, "usage": {"total_input_tokens": call.prompt_tokens}})
        usage = {"input_tokens": call.prompt_tokens, "output_tokens": 20 * len(answers)}
        if "/" in wire["model"]:  # OpenRouter
            usage["cost"] = call.usd
        return respond({"model": self.served or wire["model"], "answers": answers, "usage": usage})

    def _past_a_limit(self, call, questions):
        if len(questions) > self.max_questions:
            return Error(400, message=f"A request takes at most {self.max_questions} questions.")
        if any(len(question.choices) > self.max_choices for question in questions.values()):
            return Error(422, message=f"A question takes at most {self.max_choices} choices.")
        if call.prompt_tokens > self.context:
            return Error(400, whole={"detail": {"error_type": "max_tokens_exceeded"}})
        return None

    def _openai_body(self, call, answers):
        if call.prompt_tokens >= 1024 and call.wire.get("prompt_cache_options") != {"mode": "explicit"}:
            call.cache_write_tokens = call.prompt_tokens
            call.usd *= 1.25
        listed = []
        for name, answer in answers.items():
            if answer["type"] == "noul":
                answer = {"type": "predicate", "probability": answer["noul"]}
            elif answer["type"] == "choice":
                pairs = answer["probabilities"].items()
                answer["probabilities"] = [{"value": value, "probability": share} for value, share in pairs]
            listed.append({"name": name, **answer})
        usage = {
            "input_tokens": call.prompt_tokens,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": call.cache_write_tokens},
            "output_tokens": 0,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": call.prompt_tokens,
        }
        return {"model": self.served or call.wire["model"], "answers": listed, "usage": usage}


def _questions(wire):
    if isinstance(wire, dict):
        return {name: Question(each["instructions"], each.get("criteria") or {}) for name, each in wire.items()}
    questions = {}
    for each in wire:
        choices = {choice["value"]: choice.get("description") for choice in each.get("choices", ())}
        questions[each["name"]] = Question(each["instructions"], choices)
    return questions


def _answer(question, decided):
    if decided is None:
        return {"type": "refusal"}
    if not question.choices:
        return {"type": "noul", "noul": decided}
    rest = (1 - sum(decided.values())) / max(len(question.choices) - len(decided), 1)
    probabilities = {name: decided.get(name, rest) for name in question.choices}
    # A provider's `confidence` is a statistic of its own, and not the probability of the choice.
    return {
        "type": "choice",
        "choice": max(decided, key=decided.get),
        "confidence": 0.5,
        "probabilities": probabilities,
    }
