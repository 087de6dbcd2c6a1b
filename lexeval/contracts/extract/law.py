"""The law that governs a contract."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from lexeval.contracts.extract.patterns import passage, sentence_end, sentence_start
from lexeval.contracts.records import Passage, Stated
from lexeval.documents.patterns import before, one_line, pattern

_LAW = re.compile(r"(?:law|Law|LAW)[sS]?\b")
_POLITY = r"(?:s[ti]ates?|commonwealth|province|territory|canton|emirate|kingdom|(?:\w+ )?republic) of"
# From "laws" to the place: "laws (and not the law of conflicts) of the United States and of the State of".
_OF = pattern(
    r"(?: ?\([^()]{0,150}\)|, [^.;]{0,150}?,| (?:and|or) (?:\w+ ){0,3}?\w+(?= of))??"
    r"(?: (?:then |as |from time to time )?(?:in (?:force|effect)|applicable|prevailing))?(?: (?:of|in)\b| ?:) ?"
    r"(?:the )?(?:(?:united states(?: of america)?|u\.?s\.?a?\.?|canada),? (?:and|in)\b[^.;]{0,80}?(?="
    + _POLITY
    + "))?"
    rf"(?P<polity>{_POLITY} (?:the )?)?"
)
_OF_THAT_PLACE = pattern(r" (?:of (?:that|such|said|the said) (?:state|commonwealth|province|jurisdiction)|thereof)\b")
_UNLISTED = re.compile(r"[A-Z][a-zà-ÿ]+(?:[ -][A-Z][a-zà-ÿ]+){0,2}")
_GOVERNS = pattern(
    r"\b(?:govern(?:s|ed|ing)?\b|constru(?:ed|ction)|interpret|controll?(?:ed|s|ing)?\b|(?:shall|will|to) apply|"
    r"applies|(?:enforced|determined|decided|resolved|adjudicated) (?:\w+ ){0,2}(?:under|accord|pursuant|by)|"
    r"(?:is|be|are) subject to|made under|(?:applicable|proper|choice of) law|application of)"
)
_SURELY = pattern(r"\bgovern(?:s|ed)?\b|construed|(?:governing|choice of) law")
_THE_CONTRACT = pattern(r"\b(?:this|the) (?:\w+ ){0,3}(?:agreement|contract|amendment|addendum)\b|\bhereof\b")
_HEADING = pattern(
    r"(?:governing|choice of|controlling) laws?\b|(?-i:Applicable|APPLICABLE) laws?\b|\blaws? (?:to apply|governing)"
)
_CONFLICTS = pattern(r"conflicts?[\s-]of[\s-]law|without (?:regard|giving|reference)")
# The law under which a party exists or that it must obey, and the law that a clause rules out.
_ANOTHER_LAW = pattern(
    r"(?:\b(?:organi[sz]ed|incorporated|existing|formed|established|chartered|registered|standing|created|constituted|"
    r"licensed|corporation|company|compl(?:y|iance|ies)|permitted|required|violat\w+)"
    r"(?: (?:under|and|by|virtue|of|in|accordance|with|pursuant|to|all|any|applicable|the)\b)+|"
    r"\b(?:other than|not by|instead of|rather than)(?: the)?) $"
)
# "... which is governed by Delaware law, this Agreement ...": the contract is the subject of another clause.
_GOVERNED_BY = pattern(r"\bgoverned by (?:the )?$")
_THEN_THE_CONTRACT = pattern(r"[,;] (?:(?:and|but) )?(?:[^.,;]{0,60}? governs? )?this (?:\w+ )?(?:agreement|contract)")
_SIDE_MATTER = pattern(r"\b(?:compl(?:y|iance)|arbitrat|guarant|letter of credit|patent|escrow|if\b)")
_LONGEST_CLAUSE = 2500
_ITEM = r"(?:(?:section|article) )?(?:\d{1,2}(?:\.\w{1,2})*[.)]?|\(?[a-z]{1,3}\)|[a-z]\.)"
_OWN_HEADING = pattern(
    rf"(?<!\S)(?:{_ITEM} )?(?P<title>(?-i:[A-Z])[^.:\n\t]{{0,30}}?\blaws?\b[^.:\n\t]{{0,50}})[.:]?\s*$|"
    rf"(?<=[.;:\n]\s){_ITEM}\s+$"
)
_NEXT_ITEM = pattern(rf"\n\n|\s+{_ITEM}\s")
_OF_LAW_OR_FORUM = pattern(r"\b(?:laws?|courts?|jurisdiction|venue|convention|forum|1940 act)\b")


def read_law(text: str) -> Stated[str] | None:
    """The state or country whose law the contract chooses. Of several choices, the plainest, and then the first."""
    return max(_choices(text), key=lambda each: each[0], default=(0, None))[1]


def law_clause(text: str, said: Passage, within: range) -> tuple[int, int, str]:
    """The start, end and heading of the choice of law, inside a clause that is also about other things."""
    lead = _OWN_HEADING.search(text, max(within.start, said.start - 120), said.start)
    start, end = max(within.start, lead.start() if lead else said.start), min(said.end, within.stop)
    while end < within.stop and end - start < _LONGEST_CLAUSE and not _NEXT_ITEM.match(text, end):
        following = min(sentence_end(text, end + 1, 1000), within.stop)
        if not _OF_LAW_OR_FORUM.search(text, end, following):
            break
        end = following
    cut = passage(text, start, end)
    return cut.start, cut.end, one_line(lead["title"] or "") if lead else ""


def places_named(words: str) -> list[str]:
    """The usual names of the states and countries in these words."""
    return [_name(match) for match in _places()[0].finditer(words)]


def _choices(text: str) -> Iterator[tuple[int, Stated[str]]]:
    for law in _LAW.finditer(text):
        if not (place := _place(text, law)):
            continue
        name, first, last = place
        if _ANOTHER_LAW.search(text, max(0, first - 70), first):
            continue
        start, end = sentence_start(text, first, 500), sentence_end(text, last - 1, 400)
        governed = _GOVERNED_BY.search(before(text, first, 30)) and not _THE_CONTRACT.search(text, start, first)
        if governed and _THEN_THE_CONTRACT.match(text, last, end):
            continue
        near = text[max(start, first - 250) : min(end, last + 120)]
        headed = bool(_HEADING.search(text, max(0, start - 80), law.end()))
        if not (_GOVERNS.search(near) or (headed and first - start < 120)):
            continue
        weight = (
            2 * headed
            + 2 * bool(_SURELY.search(near))
            + 2 * bool(_THE_CONTRACT.search(text, start, end))
            + bool(_CONFLICTS.search(text, start, end))
            - 2 * bool(_SIDE_MATTER.search(text, start, first))
            - (name == "United States")
        )
        if weight >= 2:
            yield weight, Stated(name, passage(text, start, end))


def _place(text: str, law: re.Match[str]) -> tuple[str, int, int] | None:
    """The place in "laws of the State of Ohio" or in "Ohio law", and the span of the phrase."""
    anywhere, leading = _places()
    if that := _OF_THAT_PLACE.match(text, law.end()):
        named = list(anywhere.finditer(text, sentence_start(text, law.start()), law.start()))
        return (_name(named[-1]), law.start(), that.end()) if named else None
    if of := _OF.match(text, law.end()):
        if listed := (of["polity"] and anywhere.match(text, of.start("polity"))) or anywhere.match(text, of.end()):
            return _name(listed), law.start(), listed.end()
        if of["polity"] and (unlisted := _UNLISTED.match(text, of.end())):
            return one_line(unlisted[0]), law.start(), unlisted.end()
    if re.search(r"[A-Z]\w+\.?\s(?:[a-z]+\s)?$", before(text, law.start(), 30)) and (
        listed := leading.search(text, max(0, law.start() - 45), law.start())
    ):
        return _name(listed), listed.start(), law.end()
    return None


def _name(found: re.Match[str]) -> str:
    return _names()[one_line(found["place"]).lower().replace("’", "'")]


@cache
def american_places() -> frozenset[str]:
    """The usual names of the United States and of its states."""
    return frozenset(each.strip().split("/")[0] for each in _table()["united_states"].split(","))


def _table() -> dict[str, str]:
    return tomllib.loads(files(__package__).joinpath("places.toml").read_text(encoding="utf-8"))


@cache
def _names() -> dict[str, str]:
    table = _table()
    spellings = [each.strip().split("/") for listed in table.values() for each in listed.split(",")]
    return {spelling.lower(): each[0] for each in spellings for spelling in each}


@cache
def _places() -> tuple[re.Pattern[str], re.Pattern[str]]:
    names = "|".join(sorted(_names(), key=len, reverse=True)).replace(".", r"\.").replace("'", "['’]")
    place = rf"\b(?P<place>{names})(?!\w)"
    return pattern(place), pattern(rf"{place} (?:(?:state|substantive|internal|domestic|federal) )?$")
