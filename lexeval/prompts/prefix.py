"""The layout in which all the prompts of a run start alike, so that a provider can cache that start."""

from __future__ import annotations

from collections.abc import Sequence
from os.path import commonprefix

from lexeval.prompts.jinja import shipped

STAND_IN = "\ue000"
"""A document that no real one starts like. A prompt for it shows where the document begins."""
_DOCUMENT = '"{{ text }}"\n'
_OPENING = "Answer the following question about the text at the end.\n"


def document_last(source: str) -> str:
    """Rearrange a built-in template: its question and labels, then the demonstrations, then the document.

    A built-in template has a line that introduces the document, the document, and a question that ends in a colon.
    """
    introduction, _, question = source.partition(_DOCUMENT)
    question = question.strip().removesuffix(":")
    return f"{_OPENING}{question}.\n\n{shipped('demos').source}{introduction}{_DOCUMENT}Answer:"


def in_one_layout(source: str) -> str:
    """Return the same text for a built-in template, whether or not `document_last` has rearranged it."""
    return source if source.startswith(_OPENING) else document_last(source)


def shared_start(prompts: Sequence[str]) -> str:
    r"""The whole lines that all the prompts start with. It is empty if those lines are blank.

    >>> shared_start(["Labels: A, B\nText: one", "Labels: A, B\nText: other"])
    'Labels: A, B\n'
    """
    common = commonprefix(list(prompts))  # noqa: RUF071 (these are not paths)
    lines = common[: common.rfind("\n") + 1]
    return lines if lines.strip() else ""
