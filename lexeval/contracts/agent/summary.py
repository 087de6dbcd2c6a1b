"""The summary agent: in one request where the text fits the context, else in chunks that are then joined."""

import re
from collections.abc import Iterable, Iterator, Sequence

from lexeval.contracts.agent.caller import Caller
from lexeval.contracts.agent.prompts import render
from lexeval.contracts.extract.calendar import find_dates
from lexeval.contracts.names import name_key
from lexeval.engine.ask import Ask
from lexeval.errors import RequestError
from lexeval.models.tokens import Tokenizer
from lexeval.prompts.truncate import truncate

_SLACK = 16
"""Tokens merge differently where two texts meet."""
_BREAK = re.compile(r"\n\s*\n|(?<=[.;:])\s")
_SENTENCE = re.compile(r"\n\s*\n|(?<=[a-z)\"”]{2}[.;])\s+(?=[A-Z(\"“])")
_FIGURE = re.compile(r"\$\s?\d|\d\s?%|\b(?:percent|basis points?|days|months?|years?)\b", re.IGNORECASE)
_LEAST_SENTENCE = 8


async def summarise(caller: Caller, texts: Sequence[str], question: str = "") -> str:
    """One summary of these texts, for the `question` if there is one. Past the context they go in parallel chunks."""
    count = caller.tokenizer.count
    template = "summary"
    room = caller.room() - max(count(render(name, text="", question=question)) for name in ("summary", "join")) - _SLACK
    size = min(caller.context // 2, room)
    while count(whole := "\n\n".join(texts)) > room:
        parts = list(chunks(texts, size, caller.tokenizer))
        if template == "join" and len(parts) >= len(texts):
            raise RequestError("the partial summaries are too long to join. Raise --context, or lower --max-output.")
        caller.expect_texts(len(parts) + 1)
        texts = await Ask.gather(caller.text(render(template, text=part, question=question)) for part in parts)
        template, size = "join", room
    return await caller.text(render(template, text=whole, question=question))


def chunks(texts: Iterable[str], size: int, tokenizer: Tokenizer) -> Iterator[str]:
    """The texts packed in order into chunks of at most `size` tokens. Only a text longer than that is split."""
    held: list[str] = []
    used = 0
    for piece in (piece for text in texts for piece in _pieces(text, size - 2, tokenizer)):
        tokens = tokenizer.count(piece) + 2
        if held and used + tokens > size:
            yield "\n\n".join(held)
            held, used = [], 0
        held.append(piece)
        used += tokens
    if held:
        yield "\n\n".join(held)


def extract(text: str, names: Sequence[str]) -> str:
    """With no model: a clause's first sentence, and each other one that holds a name, a date, a sum or a period."""
    sentences = [" ".join(sentence.split()) for sentence in _SENTENCE.split(text)]
    first = next((each for each in sentences if len(each.split()) >= _LEAST_SENTENCE and each[-1] != ":"), None)
    kept = [each for each in sentences if each == first or _FIGURE.search(each) or _facts(each, names)]
    return " ".join(kept or sentences)


def with_facts(summary: str, text: str, names: Sequence[str]) -> str:
    """The summary, followed by any of these names and any date that the text has and it has lost."""
    kept = _facts(summary, names)
    lost = [fact for fact in _facts(text, names) if fact not in kept]
    return f"{summary}\n\nAlso in the text: {'; '.join(lost)}." if lost else summary


def _facts(text: str, names: Sequence[str]) -> dict[str, None]:
    flat = " ".join(text.split())
    words = f" {name_key.__wrapped__(flat)} "  # past its cache, which is for names
    named = [name for name in names if f" {name_key(name)} " in words]
    return dict.fromkeys([*named, *(mention.value.isoformat() for mention in find_dates(flat))])


def _pieces(text: str, size: int, tokenizer: Tokenizer) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = start + max(len(truncate(text[start : start + 16 * size], size, "end", tokenizer)), 1)
        if end < len(text):
            end = max((gap.end() for gap in _BREAK.finditer(text, (start + end) // 2, end)), default=end)
        yield text[start:end]
        start = end
