"""Find option letters in an answer without relying on the words around them, so in any language."""

import re
from collections.abc import Callable

from lexeval.matching.masks import OUTSIDE, QUOTED, Mention

_LATIN = "A-Za-z\u00c0-\u024f\u1e00-\u1eff"
_CAPITAL = re.compile(rf"(?<![{_LATIN}\d&])(?<![A-Z]\.)(?<![{_LATIN}\d][-/'])[A-Z](?![{_LATIN}\d&+#])")
_PART_OF_A_WORD = re.compile(
    r"\.[A-Z]\b|\.\d|/[A-Z]"  # "U.S.", "B.2", "N/A"
    r"|-[A-Za-z\d]"  # "E-Mail"
    r"|'(?:[aeiouhyéèê]|(?:s|m|d|ll|ve)\b)"  # "C'est", "B's", "I'm"; but Turkish "B'dir" is "it is B"
)
_ONE_LETTER_WORDS = "AEIOUVWYZ"
"""Words of European languages, such as the English article, which take a capital at the start of a sentence."""
_SENTENCE_START = re.compile(r"""(?:\A|[.!?:\n"(¿¡])[ *_>#-]*\Z""")
_NEXT_WORD = re.compile(rf" [*_\"]*[{_LATIN}\d$€£]+")
_VERB = re.compile(r" (?:is|ist|est|es|è|é|jest|är|er)\b")
"""A verb that follows a subject, and cannot follow an article or a preposition."""
_NAMED_THING = re.compile(
    r"\b(?:annex|appendix|article|attachment|class|clause|company|exhibit|form|paragraph|part|party|person|plan"
    r"|regulation|schedule|section|series|state|title|type|mr|mrs|ms|dr|v)\.? \Z",
    re.IGNORECASE,
)
_WORD_BEFORE = re.compile(rf"\b[{_LATIN}]+ \Z")
_WORD_AFTER = re.compile(rf" [{_LATIN}]+|[^\W{_LATIN}]{{2}}")
_CONTEXT = 20
"""How many characters before a letter are looked at."""


def option_letters(text: str, column_of: Callable[[str], int | None], source: str = "") -> list[Mention]:
    """Return each place where an answer has the capital letter of an option on its own.

    `column_of` gives the column of a lower-case letter. `source` is the document, which may use letters as names.
    """
    mentions = []
    for capital in _CAPITAL.finditer(text):
        start, end = capital.span()
        column = column_of(capital[0].lower())
        if column is None or column == OUTSIDE:
            continue
        if not _is_word(text, start) and not _is_name(text, start, source):
            mentions.append(Mention(start, end, column, QUOTED))
    return mentions


def _is_word(text: str, start: int) -> bool:
    """Return whether the letter here is a word or a part of one, as in "A lease", "I think" or "C'est"."""
    letter, end = text[start], start + 1
    if _PART_OF_A_WORD.match(text, end):
        return True
    if letter not in _ONE_LETTER_WORDS or _VERB.match(text, end):
        return False
    if letter == "I":  # the English pronoun has a capital anywhere
        return text.startswith((" ", ","), end) and text[end + 1 : end + 3].isascii()
    starts_sentence = _SENTENCE_START.search(text, max(start - _CONTEXT, 0), start)
    next_word = _NEXT_WORD.match(text, end)
    in_a_heading = next_word and next_word[0].istitle()
    return bool(next_word and (starts_sentence or in_a_heading))


def _is_name(text: str, start: int, source: str) -> bool:
    """Return whether the letter here names a thing, as in "Schedule B", or in "B sold" if the document says that."""
    before, end = text[max(start - _CONTEXT, 0) : start], start + 1
    if _NAMED_THING.search(before):
        return True
    word_before, word_after = _WORD_BEFORE.search(before), _WORD_AFTER.match(text, end)
    if word_before and re.search(rf"{word_before[0]}{text[start]}\b", source):
        return True
    return bool(word_after and text[start : word_after.end()] in source)
