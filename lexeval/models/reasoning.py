"""Separate a reply's answer from the reasoning that a model marks up in the same text."""

import re

_TAG_NAME = r"(?:\w{1,10}:)?(?:think|thinking|thought|reasoning|scratchpad|analysis)"

_OPENERS = (
    rf"[<◁]{_TAG_NAME}[>▷]",  # DeepSeek, Qwen, Kimi, Seed and most others
    r"\[think\]",  # Mistral
    r"<unused94>",  # MedGemma
    r"<\|inner_prefix\|>",  # Apertus
    r"<\|channel>(?:thought)?",  # Gemma
    r"<\|channel\|>(?:analysis|commentary)",  # gpt-oss
    r"\A\s*+(?-i:analysis(?=[A-Z]))",  # gpt-oss, from a server that drops special tokens
    r"<\|start_thinking\|>",  # Cohere
    r"<\|begin_of_thought\|>",  # OpenThoughts
)
_CLOSERS = (
    rf"[<◁]/{_TAG_NAME}[>▷]",
    r"\[/think\]",
    r"<unused95>",
    r"<\|inner_suffix\|>",
    r"<channel\|>",
    r"<\|channel\|>final(?: ?<\|constrain\|>\w{0,20})? ?<\|message\|>",
    r"(?-i:assistantfinal)",
    r"<\|end_thinking\|>",
    r"<\|end_of_thought\|>",
    r"\[begin final response\]",  # Apriel, whose chat template opens the reasoning
    # Granite. Any model may write the first phrase, so it marks reasoning only together with the second.
    r"\A\s*+here(?: is|'s) my thought process:.*?here(?: is|'s) my response:",
)
_MARKUP = re.compile(
    # The lookahead only saves time: it names the first character of every opener and closer.
    rf"(?:\A|(?=[<◁\[a]))(?:(?P<opener>{'|'.join(_OPENERS)})|{'|'.join(_CLOSERS)})",
    re.IGNORECASE | re.DOTALL,
)


def without_reasoning(reply: str) -> str:
    """Return the parts of a reply that are not reasoning. This is empty if the model never finished reasoning.

    >>> without_reasoning("<think>Is it Term?</think>Payment")
    'Payment'
    """
    return "\n".join(reply[start:end] for start, end in _answer_spans(reply))


def answer_start(reply: str) -> int:
    """Return the index in a reply at which its answer starts, or the reply's length if it has no answer."""
    spans = _answer_spans(reply)
    return spans[0][0] if spans else len(reply)


def has_reasoning(reply: str) -> bool:
    """Return whether a reply has any model's markup for reasoning."""
    return _MARKUP.search(reply) is not None


def _answer_spans(reply: str) -> list[tuple[int, int]]:
    """Return the start and end of each stretch of text that is outside the reasoning and is not blank."""
    spans: list[tuple[int, int]] = []
    position = 0
    is_reasoning = False
    for markup in _MARKUP.finditer(reply):
        opens = markup["opener"] is not None
        if opens and not is_reasoning:
            spans.append((position, markup.start()))
        elif not opens and not is_reasoning:
            # A chat template can open the reasoning in the prompt, so everything up to here was reasoning.
            spans.clear()
        position = markup.end()
        is_reasoning = opens
    if not is_reasoning:
        spans.append((position, len(reply)))
    return [(start, end) for start, end in spans if reply[start:end].strip()]
