"""How a solver reaches its models. Every call that could cost anything is metered, cached and recorded."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Awaitable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from lexeval.errors import RequestError
from lexeval.models.access import RequestOptions
from lexeval.models.adapter import ModelAdapter
from lexeval.models.base import Completion, Request
from lexeval.models.batch import Pending
from lexeval.models.client import Client, Notice
from lexeval.models.ledger import Ledger
from lexeval.models.tokens import Tokenizer

T = TypeVar("T")
_KEPT = 0.75
"""The share of a rejected prompt that is tried next, if the server did not say how long it may be."""
_UNCERTAINTY = 0.1
"""How far the server's tokens for each of ours may differ between the parts of one prompt."""


@dataclass(frozen=True, slots=True)
class Overflow:
    """A request that did not fit the server's context."""

    request: Request
    surplus: int | None
    """The tokens, by our count, that its prompt must lose. None where the server gave no sizes."""


@dataclass(frozen=True, slots=True)
class Role:
    """A model and the role that it has in an experiment, such as `main` or `grader`."""

    client: Client
    sampling: RequestOptions
    refused: tuple[Overflow, ...] = ()
    """This example's requests that were too long for the server."""

    @property
    def model(self) -> ModelAdapter:
        return self.client.model

    @property
    def tokenizer(self) -> Tokenizer:
        return self.model.tokenizer

    @property
    def cuts(self) -> int:
        """How many different prompts were refused."""
        return len(self.surpluses)

    @property
    def surpluses(self) -> list[int | None]:
        """The `Overflow.surplus` of each different prompt that was refused, in order."""
        return list({overflow.request.messages: overflow.surplus for overflow in self.refused}.values())

    @property
    def window(self) -> int:
        """The tokens that a prompt and its reply may take together. It shrinks with each refusal."""
        window = self.sampling.window(self.model)
        for overflow in self.refused:
            size = self.prompt_tokens(overflow.request) + overflow.request.max_output
            window = min(window, size - overflow.surplus if overflow.surplus else int(_KEPT * size))
        return window

    def prompt_tokens(self, request: Request) -> int:
        """The request's prompt and chat framing, counted as they are when a document is truncated."""
        text = sum(message.tokens or self.tokenizer.count(message.content) for message in request.messages)
        return text + self.tokenizer.framing(len(request.messages))


Roles = Mapping[str, Role]


class TooLongError(RequestError):
    """The server found a prompt too long. The runner then runs the solver again with a smaller window."""


class Ask:
    """Asks about one example. With `saved_only`, a request that would have to be sent raises `Pending`."""

    def __init__(
        self, models: Roles, ledger: Ledger, *, repeat: int = 0, saved_only: bool = False, notice: Notice | None = None
    ) -> None:
        self.can_truncate = False
        """Whether a reply that ran into the server's context raises `TooLongError`, as a rejected prompt does."""
        self._before_incomplete: dict[str, Role] | None = None
        self.models = dict(models)
        self.ledger = ledger
        self.replies: list[tuple[str, Request, Completion]] = []
        """Each role, request and reply so far."""
        self._repeat = repeat
        self._saved_only = saved_only
        self._notice = notice

    async def __call__(self, request: Request, *, role: str = "main", sample: int = 0) -> Completion:
        """Return the saved reply to a request, or else send it.

        Args:
            request: What to ask.
            role: Which of the experiment's models to ask.
            sample: A number that gets the same request another reply, as votes need.
        """
        client = self.models[role].client
        sent = self.keyed(request, sample)
        if self._saved_only and not self.is_saved(sent, role):
            raise Pending
        if client.model.is_baseline and len(self.models) == 1:
            reply = await _ask_unrecorded(client.model, sent)
        else:
            reply = await client.ask(sent, self.ledger, self._notice)
        surplus = None
        if reply.outcome == "too_long" or (reply.filled_context and self.can_truncate):
            surplus = _surplus(self.models[role].prompt_tokens(sent), sent, reply)
        if surplus and reply.filled_context:
            self._before_incomplete = dict(self.models)
        if surplus or reply.outcome == "too_long":
            refused = (*self.models[role].refused, Overflow(sent, surplus))
            self.models[role] = replace(self.models[role], refused=refused)
            raise TooLongError(
                "the prompt is too long for the server, and cannot be truncated further. Give the server a longer "
                "context, or lower --context, --max-output or --shots."
            )
        self.replies.append((role, sent, reply))
        return reply

    @property
    def rejected_prompts(self) -> int:
        """How many different prompts the servers have found too long for this example."""
        return sum(len(role.surpluses) for role in self.models.values())

    def accept_incomplete(self) -> bool:
        """Go back to the last prompt that got an incomplete reply, and return whether there was one."""
        if self._before_incomplete is None:
            return False
        self.models = self._before_incomplete
        self._before_incomplete = None
        self.can_truncate = False
        return True

    def keyed(self, request: Request, sample: int = 0) -> Request:
        """The request as it is cached: told apart from other repeats and samples of it."""
        if self._repeat or sample:
            return replace(request, repeat=self._repeat, sample=sample or None)
        return request

    def is_saved(self, request: Request, role: str = "main") -> bool:
        """Whether this request's reply is available without sending anything."""
        return self.models[role].client.saved.answer(request, self.ledger) is not None

    def forget_refused(self) -> None:
        """Have the prompts that were too long sent again next time, when the server may have a longer context."""
        for role in self.models.values():
            for overflow in role.refused:
                role.client.saved.forget(overflow.request, self.ledger)

    @staticmethod
    async def gather(work: Iterable[Awaitable[T]]) -> list[T]:
        """Await calls together, so that they share a batch. A failure waits for the rest, which are paid for."""
        results = await asyncio.gather(*work, return_exceptions=True)
        for result in results:
            if isinstance(result, BaseException):
                raise result
        return results  # type: ignore[return-value]


async def _ask_unrecorded(baseline: ModelAdapter, request: Request) -> Completion:
    """Ask a baseline that is a run's only model. It is free and its answer is stored, so it needs no ledger entry.

    In a cascade its replies do go in the ledger, because an estimate reads there which rows will be escalated.
    """
    started = time.monotonic()
    reply = await baseline.complete(request)
    return replace(reply, usd=0.0, seconds=round(time.monotonic() - started, 3))


def _surplus(counted: int, request: Request, reply: Completion) -> int | None:
    """How many of a prompt's `counted` tokens must go to leave room for the reply. None if the sizes do not say."""
    if reply.filled_context and reply.usage:
        real, context = reply.usage.input, reply.usage.input + reply.usage.output
        wanted = max(request.max_output, 2 * reply.usage.output) if request.grows else request.max_output
        reply_room = min(wanted, context // 2)
        if reply_room <= reply.usage.output:  # a longer reply is not worth more of the document
            return None
    elif reply.stated_context:
        real, context = reply.stated_prompt or counted, reply.stated_context
        # A high output token limit must not crowd out the document, unless the server insists on room for all of it.
        reply_room = min(request.max_output, context // 4)
        if real + reply_room <= context:
            reply_room = request.max_output
    else:
        return None
    kept = counted * (context - reply_room) / real
    if kept >= counted:
        return None
    return math.ceil(counted - kept + _UNCERTAINTY * min(abs(kept), counted - kept))
