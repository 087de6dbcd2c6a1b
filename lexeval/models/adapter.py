"""The one interface through which lexeval uses any model. Every optional ability has its default here."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

from lexeval.models.base import Completion, Model, Request
from lexeval.models.tokens import Approximate, Tokenizer


class AddedTokens(NamedTuple):
    """The input tokens that a request is billed beyond its messages: the likely number, and the most."""

    likely: int = 0
    most: int = 0


class ModelAdapter(ABC):
    """A model as the rest of lexeval sees it. A subclass sets `name`, writes `complete`, and overrides what it has."""

    name: str
    """The name shown in tables."""
    decides: bool = False
    """True for a decision model, which answers `Request.question` with `Completion.decision`.

    A generative model answers `Request.messages` with text, which a matcher then has to read.
    """
    ranks: bool = False
    """True for a decision model that is a language model. Its question comes as a prompt, in `Request.ranking`."""
    is_baseline: bool = False
    """Whether it is one of lexeval's baselines, whose answers are not counted as requests."""
    states_confidence: bool = False
    """Whether each of its decisions comes with a confidence of its own."""
    uses_cache: bool = True
    """Whether its answers may go in the answer cache. That also needs an `identity`."""
    training: Mapping[str, Any] | None = None
    """How `prepare` trained it, with a sentence under `summary`. The run's record keeps this."""
    is_local: bool = False
    """Whether it is a language model that runs in this process, where long replies are slow."""
    gives_logprobs: bool = False
    """Whether it fills `Completion.logprobs` when a request asks for them."""
    concurrency: int | None = None
    """How many requests it takes at once. None leaves that to the user's option."""
    tier: str | None = None
    """The service tier that its requests ask for, which may change the price."""

    @property
    def reads_prompts(self) -> bool:
        """Whether a document reaches it inside a prompt, which has to fit its context."""
        return self.ranks or not self.decides

    @abstractmethod
    async def complete(self, request: Request) -> Completion:
        """Send the request once, and raise `Fault` if there is no reply."""

    @property
    def identity(self) -> Mapping[str, Any]:
        """Everything but the request that decides an answer. If it is empty, the answers are not cached."""
        return {}

    @property
    def tokenizer(self) -> Tokenizer:
        """What counts the tokens of its prompts."""
        return Approximate()

    @property
    def context_limit(self) -> int | None:
        """The most tokens that a prompt and its answer can take together, if that is known."""
        return None

    @property
    def bounded(self) -> bool | None:
        """Whether the output token limit also bounds the tokens billed for reasoning. None means unknown."""
        return True

    @property
    def highest_surcharge(self) -> float:
        """The most that `Completion.surcharge` can be. Only a reply tells whether it applies."""
        return 1.0

    @property
    def marks_prefix(self) -> bool:
        """Whether it marks `Message.prefix` for its provider's prompt cache. Writing a marked prefix costs extra."""
        return False

    @property
    def caches_prefix(self) -> bool:
        """Whether its provider is known to charge less for a prefix that it has seen, with or without a mark."""
        return self.marks_prefix

    def added_tokens(self, request: Request) -> AddedTokens:
        """What is billed beside the messages, such as the questions that a decision API is sent."""
        return AddedTokens()

    def serves(self, name: str) -> bool:
        """Whether the model that an earlier reply called `name` may still be the one that answers."""
        return True

    def check(self) -> object:
        """Raise `SetupError` if no request could be sent, for example because there is no API key."""
        return None

    def prepare(self) -> None:
        """Do any slow work that has to come before the first request, such as training. An estimate never calls it."""
        return

    def connect(self) -> object:
        """Get ready to send a request. It is called before any money is reserved for that request."""
        return None

    async def aclose(self) -> None:
        """Free its connections or weights. A later request opens them again."""
        return


class UserModel(ModelAdapter):
    """A user's own `Model` object, which may leave out any of the optional members."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.name = model.name
        self.decides = self.ranks = bool(self._member("ranks"))
        self.concurrency = self._member("concurrency")
        self.gives_logprobs = bool(self._member("gives_logprobs"))

    async def complete(self, request: Request) -> Completion:
        return await self._model.complete(request)

    @property
    def identity(self) -> Mapping[str, Any]:
        return self._member("identity") or super().identity

    @property
    def tokenizer(self) -> Tokenizer:
        return self._member("tokenizer") or super().tokenizer

    @property
    def context_limit(self) -> int | None:
        return self._member("context_limit") or super().context_limit

    async def aclose(self) -> None:
        close = self._member("aclose")
        if close is not None:
            await close()

    def _member(self, name: str) -> Any:
        return getattr(self._model, name, None)
