"""The parties that a contract names at its start."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from lexeval.contracts.extract.organisations import find_names, has_legal_form, is_organisation, tidy_name
from lexeval.contracts.extract.patterns import sentence_end, sentence_start
from lexeval.contracts.names import same_name
from lexeval.documents.patterns import before, pattern

_BETWEEN = pattern(
    r"\b(?:between|among(?:st)?)\b(?: and among)?|\b(?:made|entered into)(?: [^.()]{0,60}?)? by\b(?! and)"
)
_LIST_ENDS = pattern(
    r"\b(?:WHEREAS|Whereas|W ?I ?T ?N ?E ?S ?S|Witnesseth|RECITAL|Recital|BACKGROUND|NOW,? THEREFORE)|"
    r"\n1\.\s(?=[A-Z]\w+(?: \w+)?[.\n])",
    case=True,
)
# What comes before a name in a list of parties; after a firm slot, a name is a party even without a legal form.
_SLOT = pattern(
    r"(?:\b(?:between|among|amongst|and|by)\b[\s,:;-]{0,6}(?:the )?|[);][\s,.;]{0,4}|&\s|,\s|\.\s\s?|[\n\t]|"
    r"\bpart(?:y [a-d]|ies)[^:]{0,20}: ?)"
    r"(?:\(?\w{1,3}[.)] ?)?$"
)
_FIRM_SLOT = pattern(
    r"(?:\b(?:between|among|amongst)|[,;).\n] ?and|\band ?:)[\s,:;-]{0,6}(?:\(?\w{1,3}[.)] ?)?(?:each of )?(?:the )?$"
)
# What follows a party's name: a nickname in brackets, "a Delaware corporation", "having its office at".
_DESCRIBED = pattern(
    r"\s{0,2},? ?(?:\([^()]{0,60}[\"“”]|\((?:herein|the |\w+\))|(?:is )?an? [\w(]|having|"
    r"with (?:its|an?|offices|principal)|whose|located|herein|"
    r"organi[sz]ed|incorporated|d/?b/?a|on behalf|of \d)"
)
_NOT_A_PARTY = pattern(
    r"(?:\b(?:subsidiary|division|affiliate|series|laws?|state|commonwealth|securities|stock|shares?|units|behalf|"
    r"successor|unit|institution|"
    r"trustee) (?:of|to)(?: the)?|\b[dfa]/?[bk]/?a\.?|"
    r"\b(?:known|business|trading) as|\bformerly|\bas|\bgeneral partner|\bname:(?=\s)|\bsource:|\ban?|\beach|\bat|\bin|"
    r"\bc/o),? $"
)
# Capitalised words that name a role, a place or a document.
_GENERIC = pattern(
    r"(?:the )?(?:part(?:y|ies)(?: [a-d])?|company|funds?|trusts?|portfolios?|bank|custodian|agent|customer|client|"
    r"buyer|seller|"
    r"developer|licens(?:or|ee)|distributor|supplier|consultant|contractor|advis[eo]r|reseller|franchis(?:or|ee)|"
    r"an? \w+ company|"
    r"(?:exhibit|schedule|appendix|annex|section|article|suite|table|effective|source|page|investment company act|"
    r"board of|each|all|certain)\b.*|(?:registered |management )*investment compan(?:y|ies)|entities|"
    r".*\b(?:t?hereto|set forth)\b.*|.*\b(?:street|road|avenue|drive|floor|blvd|boulevard|act|date|amendment|manager|"
    r"administrator|"
    r"declaration of trust)\.?|(?:an? )?(?:\w+ ){0,2}limited liability company|"
    r"(?:de|delaware|nevada|california|maryland|massachusetts|new york) (?:corporation|company|(?:\w+ )?trust)|"
    r"united states.*)$"
)
_OF_FUNDS = pattern(r" (?:trust|funds?|portfolios?)(?: [ivx]{1,4})?$")
_A_COMPANY = pattern(r", an? (?:\w+ ){1,4}(?:corporation|company)")
_NICKNAME = pattern(r"(?<![\w,.])[\"“]([^\"“”()]{1,40}?)[,.]?[\"”]")
_JOINS = pattern(
    r"\b(?:joins?\b|(?:is|as|becomes?|made) (?:also |hereby )?an? (?:\w+ )?(?:party|signatory) (?:here|to this|for|"
    r"only|solely|with)|"
    r"(?:signs|executes|enters into|is (?:signing|executing))\b[^.]{0,30}\b(?:solely|only|for))"
)
_TABLE_ROW = pattern(r"[\n\t]([\"“][^\"“”\n]{1,30}[\"”]):?\s")
_LABELLED = pattern(
    r"(?:(?<!\bof\s)\bParty [A-D]|(?<![a-z]\s)\b(?i:(?:the )?(?:buyer|seller|licens(?:or|ee)|supplier|distributor|"
    r"less(?:or|ee)|"
    r"custodian|customer|client)))(?:/[\w-]+| ?\([^()]{0,30}\))? ?: ?",
    case=True,
)
_NICKNAMED = pattern(r" ?\((?:the |hereinafter )?[\"“]")


@dataclass(frozen=True, slots=True)
class Named:
    """A name, and the words that describe it, which run to `end`."""

    name: str
    start: int
    end: int
    description: str

    @property
    def nicknames(self) -> list[str]:
        """The short names that the contract gives it, in lower case."""
        return [nickname.lower() for nickname in _NICKNAME.findall(self.description)]


@dataclass(frozen=True, slots=True)
class Preamble:
    """The sentence that lists the parties."""

    start: int
    end: int
    parties: tuple[Named, ...]


def read_preamble(text: str, opening: int) -> Preamble:
    """The list after "between" or "among" that describes most parties; a cover only repeats their names."""
    if len(tabled := _tabled(text, opening)) >= 2:
        return Preamble(tabled[0].start, tabled[-1].end, tuple(tabled))
    lists = [_party_list(text, *between.span()) for between in islice(_BETWEEN.finditer(text, 0, opening), 12)]
    best = max(lists, key=lambda each: sum(1 + bool(party.nicknames) for party in each.parties[:2]), default=None)
    if best and len(best.parties) >= 2:
        return replace(best, parties=tuple(distinct([*best.parties, *_joining(text, best.end)])))
    others = [*_labelled(text, opening), *_described(text, opening)]
    if not (best and best.parties) and not others:
        later = (_party_list(text, *between.span()) for between in _BETWEEN.finditer(text, opening, opening + 1500))
        best = next((each for each in later if len(each.parties) >= 2), best)
    parties = distinct([*(best.parties if best else ()), *others])
    if not parties and text[opening : opening + 7].lower() == "whereas":  # no preamble: the first recital names them
        parties = distinct(_described(text, sentence_end(text, opening, 600)))
    return Preamble(best.start if best else 0, best.end if best else opening, tuple(parties))


def can_be_party(text: str, begin: int, name: str) -> bool:
    """Whether a name is more than a role or an address, and does not just describe another, as a parent's does."""
    return len(name) > 1 and not _GENERIC.match(name) and not _NOT_A_PARTY.search(before(text, begin, 40))


def distinct(parties: list[Named]) -> list[Named]:
    """Without repeats of a name, and without the nicknames of earlier parties."""
    kept: list[Named] = []
    for party in parties:
        short = party.name.lower().removeprefix("the ")
        nicknames = {nickname for other in kept for nickname in other.nicknames}
        if not set(short.split(" and ")) <= nicknames and not any(same_name(party.name, other.name) for other in kept):
            kept.append(party)
    return kept


def _party_list(text: str, cue: int, start: int) -> Preamble:
    limit = _LIST_ENDS.search(text, start, start + 3000)
    end = limit.start() if limit else min(len(text), start + 3000)
    spans: list[tuple[int, int]] = []
    stop = sentence_end(text, start + 6, end - start)
    for begin, finish in _names_outside_brackets(text, start, end):
        firm = bool(_FIRM_SLOT.search(text, max(cue, begin - 24), begin)) or begin - start < 4
        # Addresses and one-party paragraphs end in full stops too, so the list goes on until it has two sides.
        if begin > stop and (begin - stop > 250 or (len(spans) >= 2 and not (firm and begin - stop < 14))):
            break
        if _is_party(text, begin, finish, firm):
            spans.append((begin, finish))
            stop = max(stop, sentence_end(text, finish - 1, max(0, end - finish)))
    if len(spans) == 1 and (joint := re.search(r"\s(?:and|AND)\s(?!(?i:trust))", text[slice(*spans[0])])):
        begin, finish = spans[0]
        halves = (begin, begin + joint.start()), (begin + joint.end(), finish)
        spans = [half for half in halves if not _GENERIC.match(text[slice(*half)])]
    return Preamble(cue, min(stop, end), tuple(distinct(_with_descriptions(text, spans, min(stop, end)))))


def _is_party(text: str, begin: int, finish: int, firm: bool) -> bool:
    name, lead = tidy_name(text[begin:finish]), before(text, begin, 40)
    if not can_be_party(text, begin, name) or (re.match(r"\d+\s", name) and not is_organisation(name)):
        return False
    described = bool(_DESCRIBED.match(text, finish))
    if not is_organisation(name) and name.split(" and ")[0] in _NICKNAME.findall(
        before(text, begin, 3000).partition("(")[2]
    ):
        return False  # the nickname of a party that was named before
    if firm or (re.search(r"\band\s+$", lead) and has_legal_form(name)):
        return described or is_organisation(name) or len(name.split()) > 1
    if re.search(r"\band\s+$|\),?\s+$", lead) and described and len(name.split()) > 1:
        return True
    in_list = lead.rstrip().endswith(",") and _OF_FUNDS.search(name)
    return (
        bool(_SLOT.search(lead) or described)
        and bool(has_legal_form(name) or described or in_list)
        and is_organisation(name)
    )


def _names_outside_brackets(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    brackets = [
        bracket.span()
        for bracket in re.compile(r"\((?:[^()]|\([^()]{0,40}\)){0,300}\)|“[^“”]{0,60}”").finditer(text, start, end)
    ]
    for begin, finish in find_names(text, start, end):
        if not any(left < begin < right for left, right in brackets) and text[begin - 1 : begin] != '"':
            yield begin, finish


def _with_descriptions(text: str, spans: list[tuple[int, int]], end: int) -> list[Named]:
    parties = []
    for (begin, finish), following in zip(spans, [*(span[0] for span in spans[1:]), end], strict=False):
        description = text[finish : min(following, finish + 500)]
        parties.append(Named(tidy_name(text[begin:finish]), begin, finish + description.rfind(")") + 1, description))
    return parties


def _tabled(text: str, opening: int) -> list[Named]:
    """The organisations in a table of terms, where the nickname comes first: “Trust”  Peak Series Trust."""
    parties = []
    for row in _TABLE_ROW.finditer(text, 0, opening):
        span = next(
            find_names(text, row.end(), row.end() + len(text[row.end() : row.end() + 150].partition("\n")[0])), None
        )
        if span and span[0] == row.end() and is_organisation(name := tidy_name(text[slice(*span)])):
            parties.append(Named(name, *span, f" ({row[1]})"))
    return parties


def _joining(text: str, start: int) -> list[Named]:
    """Those that a sentence after the list adds: "X, LLC (the "Adviser") is a party for Section 2 only"."""
    parties = []
    for joins in _JOINS.finditer(text, start, start + 900):
        names = _names_outside_brackets(text, sentence_start(text, joins.start(), 400), joins.start())
        spans = [
            span
            for span in islice(names, 1)
            if is_organisation(name := text[slice(*span)]) and can_be_party(text, span[0], name)
        ]
        parties += _with_descriptions(text, spans, joins.start())
    return parties


def _labelled(text: str, opening: int) -> list[Named]:
    spans = (
        next(find_names(text, label.end(), label.end() + 150), None) for label in _LABELLED.finditer(text, 0, opening)
    )
    named = [
        span
        for span in spans
        if span and not (_GENERIC.match(text[slice(*span)]) or text[span[1] : span[1] + 1] == ":")
    ]
    return _with_descriptions(text, named, opening)


def first_named(text: str, opening: int) -> list[Named]:
    """The companies at the head of a contract that has no sentence to list them."""
    spans = [
        (begin, finish)
        for begin, finish in _names_outside_brackets(text, 0, min(opening, 1000))
        if has_legal_form(name := tidy_name(text[begin:finish]))
        and is_organisation(name)
        and can_be_party(text, begin, name)
    ]
    return distinct(_with_descriptions(text, spans, opening)) if len(spans) > 1 else []


def _described(text: str, opening: int) -> list[Named]:
    """Organisations given a description or a nickname, as in a letter or a power of attorney."""
    start = 0 if opening < 6000 else opening - 3000
    spans = []
    for begin, finish in _names_outside_brackets(text, start, opening):
        name = tidy_name(text[begin:finish])
        is_candidate = (
            is_organisation(name)
            or _A_COMPANY.match(text, finish)
            or (
                _NICKNAMED.match(text, finish)
                and re.search(r"(?:\),?\sand|greement\swith)\s$", before(text, begin, 20))
            )
        )
        if is_candidate and _DESCRIBED.match(text, finish) and can_be_party(text, begin, name):
            spans.append((begin, finish))
    return _with_descriptions(text, spans, opening)
