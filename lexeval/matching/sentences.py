"""Split a masked answer into sentences, each with its frame: a conclusion, an afterthought, a denial, or none."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from lexeval.matching import rules
from lexeval.matching.claims import Listing, Scale, listing
from lexeval.matching.masks import L
from lexeval.matching.words import Phrase, Rule

CUES = (rules.FINAL, rules.STATED, rules.BEST, rules.CHOSEN)
"""The frames of a conclusion."""

_BULLET = re.compile(r"(?:-+ ?|(?:option |choice |step )?\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})(?:[.):]| -) )+")
_SENTENCE = re.compile(r"(?:[^.!?( ]++| |\([^()]{0,300}\)|\(|(?<=\.[a-z]| v|vs)\.|[.!?](?=[^ .!?])){1,600}+\??")
"""One that runs on is cut, which keeps the work linear."""
_GROUP_HEADING = re.compile(rf"^{L}:\n(?=- ?{L}(?:$|[,:]| [-–—(]))", re.MULTILINE)
_NEAR = 4


@dataclass(slots=True)
class Sentence:
    """`phrase` is its words after any such as "The answer is", and `turn` counts the changes of mind before it."""

    phrase: Phrase
    starts_line: bool
    after_gap: bool
    bullet: bool
    turn: int = 0
    frame: Rule | None = None
    """From its own opening, or from the heading above it."""
    opens_frame: bool = False
    listed: Listing | None = None
    declines: bool = False
    guesses: bool = False


def sentences(text: str, scale: Scale) -> list[Sentence]:
    """The sentences of a plain, masked answer."""
    text = text.replace("answer is...", "answer is it.")  # a blank that was never filled in
    all_sentences = list(_split(_GROUP_HEADING.sub("group:\n", text)))
    repeated = [
        (sentence, cue)
        for sentence in all_sentences
        if scale.several and (cue := rules.PER_LABEL.opens(sentence.phrase))
    ]
    if len(repeated) > 1:
        for sentence, cue in repeated:
            sentence.phrase = sentence.phrase.cut(cue.end())
    turn, heading, under_heading = 0, None, False
    for sentence in all_sentences:
        sentence.guesses = bool(rules.GUESSED.find(sentence.phrase) or rules.NONE_FITS.find(sentence.phrase))
        if refusal := rules.REFUSED.find(sentence.phrase):
            end = rules.REFUSAL_END.find(sentence.phrase, refusal.end())
            sentence.declines, sentence.phrase = True, sentence.phrase.without(refusal.start(), (end or refusal).end())
        if revised := rules.REVISED.find(sentence.phrase):
            turn, heading, sentence.phrase = turn + 1, None, sentence.phrase.cut(revised.end())
        frame, phrase = _frame(sentence.phrase)
        is_heading = not phrase.shape or (phrase.shape.endswith(":") and "L" not in phrase.shape)
        listed = None if is_heading else listing(phrase, scale)
        if is_heading:
            heading = frame or (heading if under_heading else rules.GLOSS if phrase.shape else None)
        elif frame or (
            sentence.starts_line and not (under_heading or sentence.bullet or (listed and not sentence.after_gap))
        ):
            heading = None
        sentence.phrase, sentence.turn, sentence.listed, sentence.opens_frame = (
            phrase,
            turn,
            listed,
            bool(frame) or under_heading,
        )
        sentence.frame = frame or (heading if under_heading or sentence.starts_line else None)
        under_heading = is_heading and bool(heading)
    return all_sentences


def _split(text: str) -> Iterator[Sentence]:
    for above, line in pairwise(["", *text.split("\n")]):
        bullet, first = _BULLET.match(line), True
        for phrase in map(Phrase.of, _SENTENCE.findall(line, bullet.end() if bullet else 0)):
            cuts = rules.NEXT_ENTRY.regex.finditer(phrase.shape) if phrase.shape.startswith("L") else ()
            edges = [0, *(edge for cut in cuts for edge in cut.span()), len(phrase.shape)]
            for start, end in zip(edges[::2], edges[1::2], strict=True) if phrase.shape else ():
                yield Sentence(phrase.cut(start, end), first or start > 0, first and not above, first and bool(bullet))
                first = False


def _frame(phrase: Phrase) -> tuple[Rule | None, Phrase]:
    """What a sentence's opening makes of the rest, and that rest."""
    shape = phrase.shape
    frame, start = _last_cue(phrase)
    if not (frame or "L" in shape or shape.endswith(":")):
        return None, phrase
    supposed = rules.SUPPOSED.find(phrase)
    if supposed and "L" not in shape[: supposed.start()]:
        return rules.SUPPOSED, phrase.cut(start)
    head = phrase.cut(0, max(shape.find(":"), 0))
    if "L" not in head.shape and shape[len(head.shape) : len(head.shape) + 2] in (":", ":L"):
        if rules.DENYING.find(head) and (len(head.shape) < 2 * _NEAR or shape.endswith(":")):
            return rules.DENYING, phrase.cut(len(head.shape) + 1)
        if rules.ALTERNATIVES.find(head) and frame not in (rules.FINAL, rules.CHOSEN):
            return rules.ALTERNATIVES, phrase.cut(len(head.shape) + 1)
    return frame, phrase.cut(start)


def _last_cue(phrase: Phrase) -> tuple[Rule | None, int]:
    """The last words that announce an answer and are followed by one, and where they end."""
    shape = phrase.shape
    if "L" not in shape and ":" not in shape and len(shape) > 4 * _NEAR:
        return None, 0
    cues = [(cue is rules.FINAL, *each.span()[::-1], cue) for cue in CUES for each in cue.regex.finditer(shape)]
    last: tuple[Rule | None, int] = None, 0
    for _, end, start, cue in sorted(cues, key=lambda each: each[:2], reverse=True)[:_NEAR]:
        followed = (
            shape[end - 1] == ":" or "L" in shape[end : end + _NEAR].partition("<")[0] or len(shape) - end <= _NEAR
        )
        if followed and ("L" in shape[end:] or "L" not in shape[:start]):
            other = rules.ANOTHER.find(phrase.cut(max(start - _NEAR, 0), start))
            last = rules.ANOTHER if other else cue, end + (shape[end : end + 1] == ":")
            if not (other and "L" in shape[:start]):  # else the answer itself may come before this other one
                break
    return last
