"""Fit a document into a prompt. Only the document is truncated, never the instructions."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from lexeval.errors import InputError
from lexeval.models.tokens import Tokenizer
from lexeval.prompts.prompt import Prompt, Side, Window

GAP = " [...] "
LEAST_DOCUMENT = 32
"""A prompt that leaves its document fewer tokens than this is refused."""
LEAST_BESIDE_DEMOS = 256
"""Demonstrations may not squeeze the document below this many tokens."""

# No real text averages this many characters a token, so a longer document is shortened before it is tokenised.
_CHARACTERS_PER_TOKEN = 64


class NoRoomError(InputError):
    """A prompt leaves too little room for its document."""

    needed = 0
    """The smallest context in which the prompt would fit."""


def truncate(text: str, tokens: int, side: Side, tokenizer: Tokenizer) -> str:
    """Keep about `tokens` tokens of `text`, dropping its end, start or middle."""
    most_characters = tokens * _CHARACTERS_PER_TOKEN
    if side == "end":
        return tokenizer.head(text[:most_characters], tokens)
    if side == "start":
        return tokenizer.tail(text[-most_characters:], tokens)
    half = max((tokens - tokenizer.count(GAP)) // 2, 1)
    return truncate(text, half, "end", tokenizer) + GAP + truncate(text, half, "start", tokenizer)


def fit(render: Callable[[str], str], document: str, tokenizer: Tokenizer, window: Window, *, shots: int = 0) -> Prompt:
    """Render a prompt, and truncate its document as far as the window requires.

    Args:
        render: Returns the whole prompt for a document.
        document: The text to show.
        tokenizer: The tokenizer of the model that will read the prompt.
        window: The context size, the tokens to leave for the answer, and which part of the document to drop.
        shots: How many demonstrations the prompt has.

    Raises:
        InputError: If the rest of the prompt leaves too little room for the document.
    """
    room = window.context - window.max_output - tokenizer.framing(1)
    if len(document) <= room * _CHARACTERS_PER_TOKEN:
        text = render(document)
        tokens = tokenizer.count(text)
        if tokens <= room:
            return Prompt(text, tokens, span=_span(text, document))

    least = LEAST_BESIDE_DEMOS if shots else LEAST_DOCUMENT
    fixed = tokenizer.count(render(""))
    keep = room - fixed
    while keep >= least:
        truncated = truncate(document, keep, window.truncate, tokenizer)
        text = render(truncated)
        tokens = tokenizer.count(text)
        if tokens <= room:
            return Prompt(text, tokens, truncated=True, span=_span(text, truncated))
        # Tokens merge differently at the document's edges, and a template may show the document more than once.
        keep = min(keep - 1, keep * (room - fixed) // (tokens - fixed))

    needed = window.context - room + fixed + least + tokenizer.count(GAP)
    advice = f", fewer than {shots} --shots, or --demo-tokens to shorten each demonstration" if shots else ""
    error = NoRoomError(
        f"the prompt takes {fixed:,} tokens without its document, and {window.reserved_for} may take "
        f"{window.max_output:,}. That leaves too little of a {window.context:,}-token context for the document. "
        f"Use --context {needed} or more{advice}."
    )
    error.needed = needed
    raise error


def fit_all(builders: Iterable[Callable[[], Prompt]]) -> list[Prompt]:
    """Build each prompt. If some do not fit, the error names a context in which all do."""
    prompts = []
    worst = None
    for build in builders:
        try:
            prompts.append(build())
        except NoRoomError as error:
            if worst is None or error.needed > worst.needed:
                worst = error
    if worst:
        raise worst
    return prompts


def _span(text: str, shown: str) -> tuple[int, int] | None:
    start = text.rfind(shown)
    return (start, start + len(shown)) if start >= 0 else None
