"""Labelling a clause with one of the paper's twenty titles: by its heading where that tells, else by its words."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise

from lexeval.contracts.extract.law import law_clause, read_law
from lexeval.contracts.extract.patterns import passage
from lexeval.contracts.records import Passage
from lexeval.documents.patterns import one_line
from lexeval.documents.sections import Provision

_ENOUGH = 3.0
_OPENING_WORDS = 30
_WORDS_READ = 250
_LAW, _LONGEST_LAW = "governing law", 4000
_BROAD = ("miscellaneous", "duties and responsibilities", "other")


@dataclass(frozen=True, slots=True)
class _Cues:
    headings: tuple[tuple[re.Pattern[str], str], ...]
    phrases: dict[tuple[str, ...], list[tuple[list[str], str, float]]]


def label_clauses(text: str, sections: Sequence[Provision], law: Passage | None) -> Iterator[tuple[int, int, str, str]]:
    """The start, end, title and label of each clause. A choice of law inside another clause becomes its own."""
    middle = (law.start + law.end) // 2 if law else -1
    for section in sections:
        label, start, end = label_section(text, section), section.start, section.end
        if law and start <= middle < end and (label != _LAW or end - start > _LONGEST_LAW):
            first, last, heading = law_clause(text, law, range(start, end))
            if first - start < len(section.title) + 20:
                first, heading = start, section.title
            rest = "miscellaneous" if label == _LAW else label
            parts = (
                (start, first, section.title, rest),
                (first, last, heading, _LAW),
                (last, end, section.title, rest),
            )
            cuts = ((passage(text, left, right), title, its) for left, right, title, its in parts)
            yield from ((cut.start, cut.end, title, its) for cut, title, its in cuts if cut.text)
        elif law and label == _LAW and not start <= middle < end and not _is_about_law(text, section):
            yield start, end, section.title, "miscellaneous"
        else:
            yield start, end, section.title, label


def _is_about_law(text: str, section: Provision) -> bool:
    """Whether a clause does more than stand beside the choice of law, or use the word "construed"."""
    opening = one_line(text[section.start : section.start + 200]).lower()
    headed = label_heading(section.title) == _LAW and section.title.lower() in opening
    return headed or bool(read_law(text[section.start : section.end]))


def label_section(text: str, section: Provision) -> str:
    """A section's label, from its own heading, the heading above it, or its text."""
    if section.start == 0 and not section.attachment and section.title == "Preamble":
        return "recitals"
    own = label_heading(section.title)
    if section.attachment:
        fees = own in ("fee schedule", "fees and expenses") or re.search(
            r"(?i)basis\s+points?|\bbps\b", text[section.start : section.end]
        )
        return "fee schedule" if fees else own if own and own != "miscellaneous" else "other"
    parent = label_heading(section.parent)
    if parent == "definitions" or (own in (None, *_BROAD[:2]) and parent and parent not in _BROAD):
        return parent
    if own and own != "miscellaneous":
        return own
    if own and not re.search(r"(?i)miscellaneous|general", section.title):
        return own
    from_text = label_text(text[section.start : section.end])
    return own or (parent if from_text == "other" and parent else from_text)


@lru_cache(maxsize=4096)
def label_heading(heading: str) -> str | None:
    """The label that a heading gives away, if any."""
    heading = heading.lower()
    return next((label for rule, label in _cues().headings if rule.search(heading)), None)


def label_text(text: str) -> str:
    """The label whose phrases weigh most in a clause, or "other". A phrase counts once, and more near the start."""
    words = _stems(text[: _WORDS_READ * 8])[:_WORDS_READ]
    phrases = _cues().phrases
    phrase_weights: dict[tuple[str, str], float] = {}
    starts = [*enumerate(zip(words)), *enumerate(pairwise(words))]
    for place, start in [each for each in starts if each[1] in phrases]:
        for phrase, label, weight in phrases[start]:
            if words[place : place + len(phrase)] == phrase:
                factor = 1.5 if place < _OPENING_WORDS else 1.0 if place < 3 * _OPENING_WORDS else 0.6
                phrase_weights.setdefault((label, " ".join(phrase)), weight * factor)
    scores: dict[str, float] = defaultdict(float)
    for (label, _), weight in phrase_weights.items():
        scores[label] += weight
    label, score = max(scores.items(), key=lambda item: item[1], default=("other", 0))
    return label if score >= _ENOUGH else "other"


def _stems(text: str) -> list[str]:
    """Words cut to seven letters and without a plural s, which makes "indemnify" and "indemnities" one."""
    return [word.removesuffix("s")[:7] for word in re.findall(r"[a-z0-9]+", text.lower().replace("sub-", "sub"))]


@cache
def _cues() -> _Cues:
    table = tomllib.loads(files(__package__).joinpath("labels.toml").read_text(encoding="utf-8"))
    phrases: dict[tuple[str, ...], list[tuple[list[str], str, float]]] = {}
    for label, by_weight in table["phrases"].items():
        for weight, listed in by_weight.items():
            for stems in dict.fromkeys(tuple(_stems(phrase)) for phrase in listed.split(",")):
                phrases.setdefault(stems[:2], []).append((list(stems), label, float(weight)))
    return _Cues(tuple((re.compile(rule), label) for label, rule in table["headings"]), phrases)
