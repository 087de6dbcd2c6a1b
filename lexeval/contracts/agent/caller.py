"""One question's line to the metered client."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence

from lexeval.contracts.agent.mistakes import Mistake
from lexeval.contracts.agent.settings import least_context
from lexeval.engine.ask import Ask, TooLongError
from lexeval.errors import InputError, RequestError, SetupError, StoppedError
from lexeval.models.base import Completion, Message, Request

Progress = Callable[[str], None]


class NoReplyError(RequestError):
    """The model was reached, and refused or wrote nothing. Unlike other failures, that is its answer."""


class Caller:
    """Sends a question's requests and counts those for text. Once `stopped` is set, it uses only cached replies."""

    def __init__(self, ask: Ask, most_texts: int) -> None:
        self.ask, self.role = ask, ask.models["main"]
        self.name, self.tokenizer, self.context = self.role.model.name, self.role.tokenizer, self.role.window
        if self.context < least_context(self.role.sampling):
            raise InputError(f"{self.name} has a context of only {self.context:,} tokens. Lower --max-output.")
        self.stopped = asyncio.Event()
        self.progress: Progress = lambda step: None
        self.replies = 0
        self.list_usd = 0.0
        """What the replies cost when they were paid for, whether by this run or an earlier one."""
        self._most_texts, self._texts, self._written = most_texts, 0, 0
        self._slots = asyncio.Semaphore(self.role.client.concurrency)

    def room(self, messages: int = 1) -> int:
        """The tokens that the context leaves for the text of so many messages."""
        return self.context - self.role.sampling.output_limit - self.tokenizer.framing(messages)

    def request(self, messages: Sequence[Message]) -> Request:
        """The request for these messages."""
        return self.role.sampling.request(*messages)

    async def send(self, request: Request) -> Completion:
        """The model's reply."""
        async with self._slots:
            if self.stopped.is_set() and not self.ask.is_saved(request):
                raise StoppedError("stopped at your request.")
            try:
                reply = await self.ask(request)
            except TooLongError:
                self.ask.forget_refused()
                raise RequestError(f"the model's context is under {self.context:,} tokens. Lower --context.") from None
            except InputError as error:  # the user's to fix, which a tool must not pass on to the model
                raise SetupError(str(error)) from None
        self.replies += 1
        self.list_usd += self.role.client.price.cost(reply.usage) if reply.usage else 0.0
        return reply

    def expect_texts(self, count: int) -> None:
        """Refuse work of this many requests before any of it is paid for, if the question has too few left."""
        if self._texts + count > self._most_texts:
            raise Mistake("model_calls", f"this takes more than the {self._most_texts:,} requests allowed for texts.")

    async def send_for_text(self, request: Request) -> Completion:
        """Send a tool's request, which counts against the question's limit."""
        self.expect_texts(1)
        self._texts += 1
        reply = await self.send(request)
        self._written += 1
        self.progress(f"The model has written {self._written} of {self._texts} texts")
        return reply

    async def text(self, prompt: str) -> str:
        """The text that the model writes for a prompt."""
        reply = await self.send_for_text(self.request([Message("user", prompt)]))
        if reply.outcome != "ok" or not reply.text.strip():
            why = "empty" if reply.outcome == "ok" else reply.outcome
            raise NoReplyError(f"the model wrote no text ({why}). Try a higher --max-output, or another model.")
        return f"{reply.text.strip()} [cut off at --max-output]" if reply.incomplete else reply.text.strip()


class Rehearsal(Ask):
    """Sends nothing: it keeps the requests, and makes each reply that is not saved as long as it can be."""

    def __init__(self, ask: Ask) -> None:
        super().__init__(ask.models, ask.ledger)
        self.requests: list[Request] = []

    async def __call__(self, request: Request, *, role: str = "main", sample: int = 0) -> Completion:
        self.requests.append(request)
        client, length = self.models[role].client, request.max_output
        key = client.saved.key(request)
        filler = self.models[role].tokenizer.head(f"{key[:8]} " + "agreement " * length, length)
        return client.saved.get(key, self.ledger) or Completion(filler)
