"""What one sentence of a masked answer says of the labels in it: as running prose, or as a list."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain

from lexeval.matching import rules
from lexeval.matching.masks import MARKED, QUOTED, WORD, is_plain
from lexeval.matching.words import Phrase

_REACH = 32
"""How many words before a label can bear on it."""
_LONGEST_ITEM, _LONGEST_PLAIN_ITEM = 6, 3
_BRACKETS = re.compile("<([^<>]*+(?:<[^<>]*+>[^<>]*+)*+)(?:>|$)")


@dataclass(frozen=True, slots=True)
class Scale:
    """What the reading needs to know of the labels."""

    count: int
    several: bool = False
    none: int | None = None
    polar: frozenset[int] = frozenset()
    """Labels such as Yes and No, which agree with the denials around them."""
    lettered: bool = False
    """Whether the labels only stand for options, so that "B: No" gives an option and not a verdict on it."""
    worked: bool = False
    """Whether labels also turn up as steps of a calculation, so that prose counts from its end."""


class Rank(IntEnum):
    """How firmly a label is put forward, from an everyday word that happens to be one, to "Final answer:"."""

    PASSING, ASIDE, MENTION, INTRODUCED, ENTRY, INFERRED, CONCLUSION, FINAL = range(8)


@dataclass(slots=True)
class Claim:
    """Labels that are put forward, or denied, together."""

    columns: tuple[int, ...]
    rank: Rank
    rule: str
    denied: bool = False
    hedged: bool = False
    strength: int = MARKED
    unknown: tuple[str, ...] = ()
    """Items of the same list that are no label."""
    upheld: bool = False
    """Whether the text under the label finds for it in so many words."""
    turn: int = 0
    """How many changes of mind come before it."""
    group: int = 0
    """The same for claims that make up one answer, as the lines of a list do."""


@dataclass(frozen=True, slots=True)
class Listing:
    """The list that opens a sentence."""

    items: Phrase
    unknown: tuple[str, ...]
    denied: tuple[int, ...]
    """The labels that a remark in brackets dismisses."""
    gloss: Phrase
    """The rest of the sentence."""


def in_prose(sentence: Phrase, scale: Scale) -> Iterator[Claim]:
    """A claim for each run of labels."""
    if "L" not in sentence.shape:
        return
    for match in rules.JOINED.regex.finditer(sentence.shape):
        start, end = match.span()
        run, before = sentence.cut(start, end), sentence.cut(max(start - _REACH, 0), start)
        clause = _last_clause(before)
        if polar := run.columns[0] in scale.polar:
            denied = clause.words[-1:] == ["not"]
        else:
            denied = _denies(clause) or bool(rules.DISMISSED.opens(sentence, end))
        rank = _rank(before, clause, sentence.cut(end, end + _REACH), run.strength)
        if scale.lettered and not scale.worked and rank == Rank.MENTION and run.strength < QUOTED:
            rank = rank if sentence.shape[end : end + 1] in ">" else Rank.PASSING  # "B sold it"
        hedged = bool(rules.HEDGED.find(sentence.cut(max(start - 1, 0), end + 4)))
        yield Claim(run.columns, rank, rank.name.lower(), denied, hedged, max(run.strength, MARKED * polar))


def is_denied(text: str, at: int) -> bool:
    """Whether the words before a place in a plain sentence deny the word there."""
    return _denies(_last_clause(Phrase.of(text[max(at - 6 * _REACH, 0) : at])))


def _last_clause(before: Phrase) -> Phrase:
    return before.cut(max((each.end() for each in rules.CLAUSE.regex.finditer(before.shape + "L")), default=0))


def _denies(clause: Phrase) -> bool:
    denials = list(rules.DENIED.regex.finditer(clause.shape))
    return bool(denials) and not rules.FACT_DENIED.opens(clause, denials[-1].end())


def _rank(before: Phrase, clause: Phrase, after: Phrase, strength: int) -> Rank:
    named = rules.NAMED.opens(after)
    if rules.CONCEDED.opens(after):
        return Rank.ASIDE
    if rules.PRAISED.opens(after):
        return Rank.CONCLUSION
    if strength == WORD and not named and rules.IN_PASSING.find(clause):
        return Rank.PASSING
    if rules.ASIDE.find(before):
        return Rank.ASIDE
    alone = not (clause.shape or after.shape)
    introduced = named or alone or strength == QUOTED or rules.INTRODUCED.find(clause)
    if rules.INFERRED.find(before) and (introduced or strength > WORD or not after.shape):
        return Rank.INFERRED
    return Rank.INTRODUCED if introduced else Rank.MENTION


def listing(sentence: Phrase, scale: Scale) -> Listing | None:
    """The labels and other short items with which a sentence opens, unless they are only its subject."""
    if sentence.shape.startswith("w" * (_LONGEST_ITEM + 1)):
        return None
    topic = rules.TOPIC.opens(sentence)
    sentence, denied = _without_brackets(sentence.cut(topic.end()) if topic else sentence, scale)
    gloss = rules.GLOSS.find(sentence)
    head, rest = (
        (sentence.cut(0, gloss.start()), sentence.cut(gloss.end())) if gloss else (sentence, sentence.cut(0, 0))
    )
    unknown, start, joint, wordy = list[str](), 0, "", False
    for separator in chain(rules.SEPARATOR.regex.finditer(head.shape), [None]):
        item = head.cut(start, separator.start() if separator else None).cut(0, _REACH)
        while filler := rules.FILLER.find(item):
            item = item.without(*filler.span())
        text = " ".join(item.words)
        if rules.SENTENCE.find(item) or len(item.words) > (_LONGEST_PLAIN_ITEM if is_plain(text) else _LONGEST_ITEM):
            head, rest = head.cut(0, start), sentence.cut(start)
            subject = joint != ";" and (item.shape[0] == "L" or (wordy and joint != ","))  # "X and Y do not apply"
            if "L" not in head.shape or (subject and head.columns[-1] not in scale.polar):
                return None
            break
        wordy = wordy or 0 < item.shape.count("L") < len(item.words)
        unknown += [text] if text and "L" not in item.shape else []
        start, joint = (separator.end(), separator[0]) if separator else (start, joint)
    return Listing(head, tuple(unknown), denied, head if wordy and not rest.shape else rest)


def _without_brackets(sentence: Phrase, scale: Scale) -> tuple[Phrase, tuple[int, ...]]:
    """Drop bracketed remarks, and the labels that they dismiss: "Jurisdiction (not applicable)"."""
    denied: tuple[int, ...] = ()
    for match in reversed(list(_BRACKETS.finditer(sentence.shape))):
        start, end = match.span()
        last, remark = sentence.cut(max(start - 1, 0), start).columns, sentence.cut(*match.span(1))
        if last and last[0] not in scale.polar and verdict_in([remark], last, scale) is False:
            start, denied = start - 1, last + denied
        if start or remark.shape != "L":
            sentence = sentence.without(start, end)
    return sentence, denied


def verdict_in(body: Sequence[Phrase], columns: tuple[int, ...], scale: Scale) -> bool | None:
    """Whether the text under a label finds for it or against it: at its start, or else the last time that it says."""
    if not body or rules.YES.opens(body[0]):
        return True if body else None
    if rules.NO.opens(body[0]) and not rules.TURN.find(body[0]):
        return False
    for sentence in reversed(body):
        own = [claim for claim in in_prose(sentence, scale) if claim.columns == columns and claim.rank > Rank.ASIDE]
        if own and (not rules.TURN.find(sentence) if own[-1].denied else own[-1].rank > Rank.MENTION):
            return not own[-1].denied
        if not set(sentence.columns) - set(columns) and rules.NO_AT_LAST.find(sentence):
            return False
        if rules.YES.find(sentence):
            return True
    return False if rules.UNADDRESSED.opens(body[0]) and not any(map(rules.TURN.find, body[:2])) else None
