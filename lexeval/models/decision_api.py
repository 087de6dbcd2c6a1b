"""A decision API, through pydantic-ai's `DecisionModel.decide`. It gives probabilities, and charges only for input."""

from __future__ import annotations

import json
import math
import re
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, cast

from lexeval.errors import InputError
from lexeval.models import prices
from lexeval.models.adapter import AddedTokens
from lexeval.models.api import Sent, sendable
from lexeval.models.base import Completion, Fault, Request, Usage
from lexeval.models.decision import LabelDecision, LabelQuestion, Option
from lexeval.models.direct import DirectModel, record_wire
from lexeval.models.quoting import quoted
from lexeval.models.refusal import Refusal
from lexeval.models.replies import believable, read_bill
from lexeval.models.tokens import Tokenizer, most_tokens, tokenizer_for

if TYPE_CHECKING:
    import httpx2
    from pydantic_ai.models.decision import DecisionModel, DecisionRequest

Questions = Mapping[str, Mapping[str, Any]]
"""The questions of one HTTP request, by name, as the System One format writes them."""
Probabilities = dict[str, float | None]
"""Each option's probability, by its name. It is None if the model refused to answer about that option."""

YES_ABOVE = 0.5
_CHOICE = "label"
"""The name of the one question of a single-label task. A yes/no question is named by its label's position."""
_MOST_FOR_A_REQUEST = 512
_MOST_FOR_A_QUESTION = 16
_MOST_FOR_AN_OPTION = 4
"""No provider says how it lays out the questions, so the budget allows this many tokens beyond their text."""
_TOO_LONG = re.compile(
    r"(state|input|request|prompt) (is )?too (long|large)|(exceed|too many).{0,80}(token|context)|token.{0,80}exceed",
    re.IGNORECASE,
)
"""Providers word this differently. TypeSafe says only `max_tokens_exceeded`."""
_PAST_A_LIMIT = re.compile(r"too (many|long)|at most|more than|exceed|limit|max|between|\d\s*(-|–|to)\s*\d", re.I)
_OF_CHOICES = re.compile(r"choices|options|criteria|candidates", re.IGNORECASE)


class DecisionApi(DirectModel):
    """A provider sets the class variables and writes `_open`. Its `name` has the prefix, and `model_id` does not."""

    PREFIX: ClassVar[str]
    MAX_CHOICES: ClassVar[int | None] = None
    REQUEST_TOKENS: ClassVar[int] = 0
    """The tokens that the provider is known to add to each request."""
    max_questions: int | None = None
    """How many questions one HTTP request takes. It is lowered if the server rejects that many."""
    decides = True
    states_confidence = True

    def __init__(self, name: str, **reach: Any) -> None:
        super().__init__(f"{self.PREFIX}:{name}", **reach)
        self.model_id = name
        for field in ("state", "input", "questions"):
            if field in self.param:
                raise InputError(f"--param cannot set {field}, because the budget depends on it. Drop it.")

    @abstractmethod
    def _open(self, key: str, http: httpx2.AsyncClient) -> DecisionModel[Any]:
        """pydantic-ai's model, on this HTTP client and without retries."""

    @property
    def identity(self) -> Mapping[str, Any]:
        return {**super().identity, "model": self.model_id, "api": self.PREFIX}

    @property
    def reads_prompts(self) -> bool:
        return True

    @property
    def tokenizer(self) -> Tokenizer:
        return tokenizer_for(self.model_id)

    @cached_property
    def context_limit(self) -> int | None:
        return prices.window_of(self.model_id, self.seller)

    @property
    def bounded(self) -> bool:
        return True

    def list_price(self, *, batch: bool = False) -> prices.Price:
        return prices.look_up(self.model_id, provider=self.seller, input_only=True)

    def retirement(self) -> str:
        return ""

    def room_for_text(self, question: LabelQuestion, context: int) -> int:
        """The tokens that the text may take. It shares `context` with one question, and the model's limit with all."""
        sizes = _sizes(self.tokenizer, question._replace(text=""))
        room = context - sizes.longest
        if self.context_limit:
            room = min(room, self.context_limit - sizes.total - self.REQUEST_TOKENS)
        return room

    def added_tokens(self, request: Request) -> AddedTokens:
        question = self._question_of(request)
        sizes = _sizes(self.tokenizer, question._replace(text=""))
        requests = math.ceil(sizes.count / (self.max_questions or sizes.count))
        likely = sizes.total + requests * self.REQUEST_TOKENS
        most = sizes.most + requests * _MOST_FOR_A_REQUEST
        most += sizes.count * _MOST_FOR_A_QUESTION + len(question.options) * _MOST_FOR_AN_OPTION
        if requests > 1:  # Each further request has the text again.
            likely += (requests - 1) * self.tokenizer.count(question.text)
            most += (requests - 1) * most_tokens(self.tokenizer, question.text)
        return AddedTokens(likely, most)

    def refusal(self, status: int, body: Any, wait: float | None = None) -> Refusal:
        refusal = super().refusal(status, body, wait)
        if refusal.of_the_request and _TOO_LONG.search(f"{refusal.code} {refusal.message}"):
            return replace(refusal, code="context_length_exceeded")
        return refusal

    def _question_of(self, request: Request) -> LabelQuestion:
        if request.question is None:
            raise InputError(
                f"{self.name} only chooses among the labels of a classification task, and cannot write text. Name a "
                "language model here."
            )
        return request.question

    def _optional_fields(self) -> Sent:
        """The fields that lexeval adds to a request, unless the server has rejected them."""
        return {}

    def _sent(self, body: Mapping[str, Any]) -> Sent:
        return self._optional_fields()

    async def _send(self, request: Request) -> Completion:
        question = self._question_of(request)
        questions = list(_questions(question).items())
        size = self.max_questions or len(questions)
        replies: list[Completion] = []
        probabilities: Probabilities = {}
        for start in range(0, len(questions), size):
            try:
                reply, answered = await self._ask(request, dict(questions[start : start + size]))
            except Fault as fault:
                if replies:  # The earlier parts were billed, so this attempt counts at its worst case.
                    raise replace(fault, billed=True, bill=None) from None
                raise
            replies.append(reply)
            if reply.outcome != "ok":
                return _with_total_bill(replies)
            probabilities.update(answered)

        reply = _with_total_bill(replies)
        decision = _decision(question, probabilities)
        return replace(reply, outcome="refused") if decision is None else replace(reply, decision=decision)

    async def _ask(self, request: Request, questions: Questions) -> tuple[Completion, Probabilities]:
        """Send one HTTP request. Return its bill and outcome, with the probabilities that it gave."""
        from pydantic_ai.exceptions import ContentFilterError

        question = self._question_of(request)
        model = cast("DecisionModel[Any]", self.connect())
        fields = self._optional_fields()
        settings: Any = {"extra_body": {**fields, **self.param} or None}
        wire = record_wire()
        try:
            response = await model.decide(_library_request(question.text, questions), settings)
            answers = {name: vars(answer) for name, answer in response.answers.items()}
        except ContentFilterError as error:
            if not wire[-1].is_success:
                return self._failed(error, wire, request), {}
            answers = _answers_beside_a_refusal(wire[-1].json())
        except Exception as error:  # An SDK that is given a body of another shape raises whatever it runs into.
            self._meet_limits(wire, questions)
            return self._failed(error, wire, request), {}

        body = wire[-1].json()
        reply = replace(_bill(body), model=quoted(str(body.get("model") or self.model_id)))
        try:
            probabilities = _probabilities(question, questions, answers)
        except (KeyError, ValueError):
            raise Fault("the server's answers do not match the questions.", "retry", True, bill=reply) from None
        return self._finished(reply, request, fields), probabilities

    def _meet_limits(self, wire: Sequence[Any], questions: Questions) -> None:
        """Raise the right `Fault` if the server rejected the number of questions or of choices."""
        if len(wire) < 2 or wire[-1].status_code not in (400, 422):
            return
        body = wire[-1].text
        with suppress(ValueError):
            body = wire[-1].json()
        refusal = self.refusal(wire[-1].status_code, body)
        explanation = f"{refusal.param} {refusal.message}"
        if refusal.completion() or not _PAST_A_LIMIT.search(explanation):
            return
        if _CHOICE in questions and _OF_CHOICES.search(explanation):
            raise Fault(
                f"the server does not take {len(questions[_CHOICE]['criteria'])} choices in one question "
                f"({quoted(refusal.message)}). Raise its limit, or name another model.",
                "stop",
            )
        if len(questions) > 1 and "questions" in explanation.lower():
            half = math.ceil(len(questions) / 2)
            self.max_questions = min(half, self.max_questions or half)
            raise Fault(f"the server does not take {len(questions)} questions in one request.", "again")


class _QuestionSizes:
    """The tokens of the questions about one text."""

    def __init__(self, tokenizer: Tokenizer, question: LabelQuestion) -> None:
        counts = []
        self.most = 0
        for each in _questions(question).values():
            choices = [f"{name}: {description or ''}" for name, description in each.get("criteria", {}).items()]
            counts.append(tokenizer.count("\n".join([each["instructions"], *choices])))
            self.most += most_tokens(tokenizer, json.dumps(each, ensure_ascii=False))
        self.count = len(counts)
        self.longest = max(counts)
        self.total = sum(counts)


_sizes = cast("Callable[[Tokenizer, LabelQuestion], _QuestionSizes]", lru_cache(64)(_QuestionSizes))
"""The rows of a task share their questions, so those are counted once."""


def _questions(question: LabelQuestion) -> dict[str, dict[str, Any]]:
    """One choice question or, if several labels may apply, a yes/no question for each."""
    if question.kind != "multi":
        criteria = {sendable(option.name): sendable(option.description) or None for option in question.options}
        return {_CHOICE: {"type": "choice", "instructions": question.wording, "criteria": criteria}}
    questions = {}
    for position, option in enumerate(question.options):
        questions[f"{_CHOICE}_{position}"] = {"type": "noul", "instructions": _yes_or_no(question.wording, option)}
    return questions


def _yes_or_no(wording: str, option: Option) -> str:
    text = wording.replace("{label}", option.name)
    if option.description:
        text += f"\n{option.name}: {option.description}"
    return sendable(text)


def _library_request(text: str, questions: Questions) -> DecisionRequest:
    from pydantic_ai.models.decision import ChoiceQuestion, DecisionRequest, NoulQuestion

    kinds: dict[str, Any] = {"choice": ChoiceQuestion, "noul": NoulQuestion}
    typed = {name: kinds[question["type"]](**question) for name, question in questions.items()}
    return DecisionRequest(state=sendable(text), questions=typed)


def _answers_beside_a_refusal(body: Any) -> dict[str, Any]:
    """The answers in a reply that refused some question. pydantic-ai checks them, and then raises an error."""
    answers = body["answers"]
    if isinstance(answers, dict):
        return answers
    return {answer["name"]: {**answer, "noul": answer.get("probability")} for answer in answers}  # OpenAI's format


def _probabilities(question: LabelQuestion, asked: Questions, answers: Mapping[str, Any]) -> Probabilities:
    """Raises `KeyError` or `ValueError` if the answers do not fit the questions. Not every client checks that."""
    probabilities: Probabilities = {}
    if question.kind == "multi":
        for position, option in enumerate(question.options):
            name = f"{_CHOICE}_{position}"
            if name in asked:
                probabilities[option.name] = None if answers[name]["type"] == "refusal" else answers[name]["noul"]
    elif answers[_CHOICE]["type"] != "refusal":
        by_name = answers[_CHOICE]["probabilities"]
        # The model's choice comes first, so that it wins when rounding has made two probabilities equal.
        for option in sorted(question.options, key=lambda option: option.name != answers[_CHOICE]["choice"]):
            probabilities[option.name] = by_name[sendable(option.name)]
    if not all(value is None or 0 <= value <= 1 for value in probabilities.values()):
        raise ValueError
    return probabilities


def _decision(question: LabelQuestion, probabilities: Probabilities) -> LabelDecision | None:
    """The labels that these probabilities give. It is None if a refusal leaves no answer."""
    known = {name: value for name, value in probabilities.items() if value is not None}
    names = [option.name for option in question.options]
    values = [known.get(name, 0.0) for name in names]
    if not known:
        return None
    if question.kind != "multi":
        best = max(known, key=known.__getitem__)
        return LabelDecision([names.index(best)], values, known[best])

    labels = [position for position, value in enumerate(values) if value > YES_ABOVE]
    refused = [position for position, name in enumerate(names) if name not in known]
    if not refused:
        return LabelDecision(labels, values, min(max(value, 1 - value) for value in values))
    if not labels:  # "No label applies" would be a claim about the refused ones too.
        return None
    return LabelDecision(labels, values, confidence=0.0, refused=refused)


def _bill(body: Any) -> Completion:
    """What a reply says that it used and cost. Output tokens are left out, because they are free."""
    usage = body.get("usage") or {}
    tokens = int(usage.get("input_tokens") or usage.get("total_input_tokens") or 0)
    details = usage.get("input_tokens_details") or {}
    cached = min(max(details.get("cached_tokens") or 0, 0), tokens)
    written = min(max(details.get("cache_write_tokens") or 0, 0), tokens - cached)
    used = Usage(tokens, cached=cached, cache_write=written) if tokens > 0 else None
    return believable(Completion("", usage=used, usd=read_bill(body).usd))


def _with_total_bill(replies: Sequence[Completion]) -> Completion:
    """The last reply, with the bill of them all. If a part of that is unknown, so is the whole."""
    usages = [reply.usage for reply in replies if reply.usage]
    costs = [reply.usd for reply in replies if reply.usd is not None]
    tokens = sum(usage.input for usage in usages)
    cached = sum(usage.cached for usage in usages)
    written = sum(usage.cache_write for usage in usages)
    total = Usage(tokens, cached=cached, cache_write=written)
    return replace(
        replies[-1],
        usage=total if len(usages) == len(replies) else None,
        usd=sum(costs) if len(costs) == len(replies) else None,
    )
